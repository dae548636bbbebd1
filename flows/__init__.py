"""The actions as Prefect flows."""

from vaultflow.flows.group_update import resource_group_update
from vaultflow.flows.model_updates import (
    business_vault_update,
    data_vault_update,
    dimensional_update,
)
from vaultflow.flows.publish import dimensional_publish
from vaultflow.flows.waves import Wave, begin_vault_update, end_vault_update

__all__ = [
    "Wave",
    "begin_vault_update",
    "business_vault_update",
    "data_vault_update",
    "dimensional_publish",
    "dimensional_update",
    "end_vault_update",
    "resource_group_update",
]
