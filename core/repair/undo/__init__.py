"""Taking back a load."""
