"""Effectivity: when each pair of a link holds."""
