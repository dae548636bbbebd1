"""What compilers produce and engines consume: SQL trees, tables and Pipelines."""
