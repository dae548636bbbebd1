"""The data catalog: published records, versions, harvests and the schema gate."""
