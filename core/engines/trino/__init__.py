"""Trino, with Iceberg tables."""
