"""`convert`: a Hop project as a YAML project that compiles to the same SQL."""
