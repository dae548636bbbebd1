"""The Model as YAML: one reader, one writer and one schema, all driven by its annotations."""
