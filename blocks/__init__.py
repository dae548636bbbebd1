"""Settings and connections as Prefect blocks."""

from vaultflow.blocks.settings import UpdateSettings

__all__ = ["UpdateSettings"]
