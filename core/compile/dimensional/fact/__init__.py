"""Facts: their checks and write modes."""
