"""Model to layouts and Pipelines. Pure: no connection, clock or file."""
