"""The compilers of the Business Vault: one for each kind of table."""
