"""Per database, a pure Dialect and a Session. No other code knows an engine."""
