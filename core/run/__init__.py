"""The update path: check, describe, DDL, compile, stage, load."""
