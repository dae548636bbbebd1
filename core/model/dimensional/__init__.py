"""The dimensional layer's values."""
