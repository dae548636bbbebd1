"""The table kinds of the raw Data Vault."""
