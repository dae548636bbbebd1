"""Renderings of a RunResult: tables, reports, metrics."""
