"""The actions as Prefect flows. Each is imported on first use, so a run pays only for its own."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Wave",
    "accept_source_changes",
    "begin_vault_update",
    "business_vault_update",
    "data_vault_update",
    "dimensional_publish",
    "dimensional_update",
    "end_vault_update",
    "erase_person",
    "export_architecture",
    "export_dbt_sources",
    "export_docs",
    "export_lineage",
    "harvest_source_metadata",
    "list_catalog_versions",
    "measure_data_quality",
    "rebuild_tables",
    "replay_rejects",
    "resource_group_update",
    "tag_catalog_version",
    "undo_load",
    "validate_resource_definitions",
    "verify_warehouse",
]

# The updates come first, so that looking for one imports none of the others.
_MODULES = (
    "group_update",
    "model_updates",
    "waves",
    "publish",
    "verify",
    "quality",
    "exports",
    "catalog",
    "undo",
    "erase",
    "replay",
    "rebuild",
)

if TYPE_CHECKING:
    from vaultflow.flows.catalog import (
        accept_source_changes,
        harvest_source_metadata,
        list_catalog_versions,
        tag_catalog_version,
        validate_resource_definitions,
    )
    from vaultflow.flows.erase import erase_person
    from vaultflow.flows.exports import (
        export_architecture,
        export_dbt_sources,
        export_docs,
        export_lineage,
    )
    from vaultflow.flows.group_update import resource_group_update
    from vaultflow.flows.model_updates import (
        business_vault_update,
        data_vault_update,
        dimensional_update,
    )
    from vaultflow.flows.publish import dimensional_publish
    from vaultflow.flows.quality import measure_data_quality
    from vaultflow.flows.rebuild import rebuild_tables
    from vaultflow.flows.replay import replay_rejects
    from vaultflow.flows.undo import undo_load
    from vaultflow.flows.verify import verify_warehouse
    from vaultflow.flows.waves import Wave, begin_vault_update, end_vault_update
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
