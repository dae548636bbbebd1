"""Satellites: their checks, layout and load."""
