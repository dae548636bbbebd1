"""The actions as Prefect flows. Each is imported on first use, so a run pays only for its own."""

from importlib import import_module
from typing import TYPE_CHECKING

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

_MODULES = {
    "catalog": (
        "harvest_source_metadata",
        "list_catalog_versions",
        "tag_catalog_version",
        "validate_resource_definitions",
    ),
    "exports": ("export_architecture", "export_lineage"),
    "group_update": ("resource_group_update",),
    "model_updates": ("business_vault_update", "data_vault_update", "dimensional_update"),
    "publish": ("dimensional_publish",),
    "verify": ("verify_warehouse",),
    "waves": ("Wave", "begin_vault_update", "end_vault_update"),
}

if TYPE_CHECKING:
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
else:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
