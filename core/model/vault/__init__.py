"""The raw Data Vault's values."""
