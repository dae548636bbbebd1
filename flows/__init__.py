"""The actions as Prefect flows."""

from vaultflow.flows.catalog import (
    harvest_source_metadata,
    list_catalog_versions,
    tag_catalog_version,
    validate_resource_definitions,
)
from vaultflow.flows.exports import export_architecture, export_lineage
from vaultflow.flows.group_update import resource_group_update
from vaultflow.flows.model_updates import (
    business_vault_update,
    data_vault_update,
    dimensional_update,
)
from vaultflow.flows.publish import dimensional_publish
from vaultflow.flows.verify import verify_warehouse
from vaultflow.flows.waves import Wave, begin_vault_update, end_vault_update

__all__ = [
    "Wave",
    "begin_vault_update",
    "business_vault_update",
    "data_vault_update",
    "dimensional_publish",
    "dimensional_update",
    "end_vault_update",
    "export_architecture",
    "export_lineage",
    "harvest_source_metadata",
    "list_catalog_versions",
    "resource_group_update",
    "tag_catalog_version",
    "validate_resource_definitions",
    "verify_warehouse",
]
