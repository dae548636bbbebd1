"""Files to Model."""
