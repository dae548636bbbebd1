"""The catalog's part in an update: its check, the harvest and the gate, and the publish."""

import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from weakref import WeakKeyDictionary

from vaultflow.core.actions.results import ActionFailed
from vaultflow.core.actions.scope import Scope
from vaultflow.core.catalog.publish import ModelRecords
from vaultflow.core.catalog.records import upsert
from vaultflow.core.engines.connections import Connections
from vaultflow.core.formats.project import Project
from vaultflow.core.lineage.graph import Lineage
from vaultflow.core.model.base import Finding, VaultflowError, error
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
    """Harvest the live sources, or compare them with the catalog, before anything is checked."""
    # They import pyarrow.
    from vaultflow.core.catalog.gate import validate
    from vaultflow.core.catalog.harvest import harvest

    # Its own, which write only a harvest: the run has yet to say which of its connections write.
    shared, harvest_id = run.connections, None
    with closing(Connections(shared.address_of, shared.time_zone, shared.mask)) as connections:
        own = replace(run, connections=connections)
        if run.settings.harvest_sources and run.loads:
            harvested = harvest(own)
            log.log(
                logging.WARNING if harvested.errors else logging.INFO, "%s.", harvested.headline
            )
            harvest_id = harvested.id
        if not run.settings.schema_gate:
            return
        result = validate(
            own,
            "HARVEST_RUN" if harvest_id else "LIVE_SOURCE",
            harvest_run_id=harvest_id,
            failure_severity=run.settings.schema_gate,
        )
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
    say = log.info if written else log.debug
    say("%s: %d catalog records changed.", inspector.model.path.name, written)


ACTIONS = Actions(check=check_catalog, gate=schema_gate, publishes=publishes, publish=publish)
