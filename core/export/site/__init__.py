"""The static site for analysts."""
