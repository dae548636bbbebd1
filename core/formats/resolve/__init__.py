"""Completes a model for a run with its feeds, its options and the files that it refers to."""
