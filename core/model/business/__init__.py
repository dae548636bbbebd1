"""The Business Vault's values."""
