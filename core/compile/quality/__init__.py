"""Data tests: their checks, their SQL, and what its numbers say."""
