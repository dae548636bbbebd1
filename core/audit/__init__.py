"""`verify`: queries that find what a warehouse must not hold."""
