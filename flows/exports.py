"""The exports of lineage, diagrams, the site and dbt sources. None opens a database."""

from vaultflow.core.export import architecture, dbt_sources, lineage
from vaultflow.core.export.site import export as site
from vaultflow.flows.actions import action_flow

export_lineage = action_flow(__name__, "export_lineage", lineage.export_lineage, task="lineage")
export_architecture = action_flow(
    __name__, "export_architecture", architecture.export_architecture, task="architecture"
)
export_docs = action_flow(__name__, "export_docs", site.export_docs, task="docs")
export_dbt_sources = action_flow(
    __name__, "export_dbt_sources", dbt_sources.export_dbt_sources, task="dbt-sources"
)
