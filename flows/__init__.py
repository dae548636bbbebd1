"""The actions as Prefect flows."""

from vaultflow.flows.group_update import resource_group_update
from vaultflow.flows.model_updates import (
    business_vault_update,
    data_vault_update,
    dimensional_update,
)

__all__ = [
    "business_vault_update",
    "data_vault_update",
    "dimensional_update",
    "resource_group_update",
]
