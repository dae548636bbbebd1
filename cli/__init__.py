"""The `vaultflow` command."""
