"""Making a table anew, and giving its facts the new keys."""
