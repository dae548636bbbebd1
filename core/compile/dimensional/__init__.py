"""The loads of dimensions, facts and bridges."""
