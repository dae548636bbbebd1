"""Queries that find what a warehouse must not hold, and what its loads have rejected."""
