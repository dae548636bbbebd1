"""SCD2 tables: their checks, layout and build."""
