"""The exports of lineage and diagrams. Neither opens a database."""

from vaultflow.core.export import architecture, lineage
from vaultflow.flows.actions import action_flow

export_lineage = action_flow(__name__, "export_lineage", lineage.export_lineage, task="lineage")
export_architecture = action_flow(
    __name__, "export_architecture", architecture.export_architecture, task="architecture"
)
