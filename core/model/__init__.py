"""Frozen values that describe a project and its tables, and their checks."""
