"""The harvest, the schema gate, accepting changes, and catalog versions."""

from vaultflow.core.catalog.accept import accept_changes
from vaultflow.core.catalog.gate import validate
from vaultflow.core.catalog.harvest import harvest
from vaultflow.core.catalog.versions import list_versions, tag_version
from vaultflow.flows.actions import action_flow

harvest_source_metadata = action_flow(
    __name__, "harvest_source_metadata", harvest, task="harvest", with_report=True
)
validate_resource_definitions = action_flow(
    __name__, "validate_resource_definitions", validate, task="gate", with_report=True
)
accept_source_changes = action_flow(
    __name__, "accept_source_changes", accept_changes, task="accept"
)
tag_catalog_version = action_flow(__name__, "tag_catalog_version", tag_version, task="tag")
list_catalog_versions = action_flow(
    __name__, "list_catalog_versions", list_versions, task="versions"
)
