"""Repairs: undoing a load, rebuilding a table, erasing a person, and replaying rejects."""
