"""The catalog's part in an update: its check, the schema gate before, and the publish after."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from weakref import WeakKeyDictionary

from vaultflow.core.actions.results import ActionFailed, brief
from vaultflow.core.actions.scope import Scope
from vaultflow.core.catalog.publish import ModelRecords
from vaultflow.core.catalog.records import upsert
from vaultflow.core.engines.connections import Connections
from vaultflow.core.formats.project import Project
from vaultflow.core.lineage.graph import Lineage
from vaultflow.core.model.base import Finding, VaultflowError, error, warning
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.state import Run, log
from vaultflow.core.run.update import Actions

# Traced once for a run, not for each of its models.
_lineages: WeakKeyDictionary[Project, Lineage] = WeakKeyDictionary()


def publishes(run: Run) -> bool:
    """A run that loads nothing publishes only on request."""
    if (asked := run.settings.publish_to_catalog) is not None:
        return asked
    group = Scope(run).group
    named = group is not None and bool(run.settings.data_catalog_connection or group.catalog)
    return named and not run.request.do_not_update_target_database


def check_catalog(run: Run) -> list[Finding]:
    """For a run whose models are open."""
    return list(_check(Scope(run))) if run.models else []


def _check(scope: Scope) -> Iterator[Finding]:
    run = scope.run
    if rule_sets := run.project.home.names("data-quality-rule-set"):
        problem = f"vaultflow does not evaluate data quality rule sets: {brief(rule_sets)}"
        yield warning(None, problem, "Run them in Hop, or as before_sql and after_sql.")
    if not publishes(run):
        return
    if not scope.catalog_name:
        remedy = "Set data_catalog_connection, or the group's dataCatalogConnection."
        at = scope.group.at if scope.group else scope.models[0].at
        yield error(at, "publish_to_catalog is on, but no catalog is named", remedy)
        return
    try:
        log.debug("Publishing to %s, under '%s'.", scope.catalog, scope.project_key)
    except VaultflowError as failure:
        yield failure.finding


def schema_gate(run: Run) -> None:
    """Compare the live sources with the catalog, before anything is checked or written."""
    from vaultflow.core.catalog.gate import validate  # It imports pyarrow.

    assert run.settings.schema_gate is not None
    # Its own, and read-only: the run has yet to say which of its connections it writes to.
    shared = run.connections
    with closing(Connections(shared.address_of, shared.time_zone, shared.mask)) as connections:
        read_only = replace(run, connections=connections)
        result = validate(read_only, failure_severity=run.settings.schema_gate)
    if result.failure:
        raise ActionFailed.of(result)
    for finding in result.findings:
        (log.info if finding.severity == "INFO" else log.warning)("%s", finding)
    log.info("%s.", result.headline)


def publish(run: Run, inspector: TargetInspector) -> None:
    """Write the model's layouts, lineage and registry entry to the catalog, where they differ."""
    scope = Scope(run)
    scope.lineage = _lineages[run.project] = _lineages.get(run.project) or scope.lineage
    written = upsert(dict(ModelRecords(scope, inspector).all()), scope.name)
    log.info("%s: %d catalog records changed.", inspector.model.path.name, written)


ACTIONS = Actions(check=check_catalog, gate=schema_gate, publishes=publishes, publish=publish)
