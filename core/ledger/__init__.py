"""What a warehouse remembers of its loads, in tables beside its own."""
