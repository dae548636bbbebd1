"""Dimensions: their checks, audits and load."""
