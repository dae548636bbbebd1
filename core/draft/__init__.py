"""Dimensional Publish: a draft star from a Data Vault, for a person to review."""
