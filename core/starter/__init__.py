"""`init`: a new YAML project from a database or a folder of files."""
