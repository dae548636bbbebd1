"""The checks of a Business Vault model that need no database."""

from collections.abc import Iterator
from itertools import pairwise

from vaultflow.core.compile.business.scd2_checks import check_parents, check_scd2
from vaultflow.core.compile.vault.checks import check_vault, custom_pipelines
from vaultflow.core.model.base import Finding, VaultflowError, choices, error, repeated, warning
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import (
    Bridge,
    BusinessTable,
    Calendar,
    IdentityMap,
    Pit,
    Scd2,
    SourceQuery,
    SqlTable,
)
from vaultflow.core.model.business.timeline import Timeline, pit_legs, pointer_name
from vaultflow.core.model.graph import built_by, tables_in
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub, Link, LinkedTable, Satellite, VaultTable

MAX_HORIZON_DAYS = 36_500


def check_business(model: BusinessModel) -> Iterator[Finding]:
    for vault in model.vaults:
        # These stop a load of the raw vault, but not the reading of its tables.
        of_loads = {
            *vault.feed_problems.values(),
            *(custom_pipelines(t).finding for t in vault.tables),
        }
        yield from (finding for finding in check_vault(vault) if finding not in of_loads)
    if model.settings.open_start >= model.settings.open_end:
        yield error(model.at, "the open start is not before the open end", "Correct the sentinels.")
    raw = {table_id: table for vault in model.vaults for table_id, table in _raw_tables(vault)}
    for table in model.tables:
        if model.owns(table) and (other := raw.get(model.id_of(table))):
            problem = f"{table} would replace {other} of the raw vault"
            yield error(table.at, problem, "Give it another table_name.")
        try:
            yield from _check_table(model, table)
        except VaultflowError as failure:
            yield failure.finding


def _raw_tables(vault: VaultModel) -> Iterator[tuple[TableId, VaultTable]]:
    for table in vault.tables:
        if not isinstance(table, LinkedTable):
            yield vault.id_of(table), table
        if isinstance(table, Satellite) and table.status:
            yield vault.id_of(table.but(table_name=table.status.table_name)), table
    for linked in vault.linked.values():
        yield from _raw_tables(linked)


def _check_table(model: BusinessModel, table: BusinessTable) -> Iterator[Finding]:
    match table:
        case Scd2():
            yield from check_scd2(Timeline(model, table))
        case Pit():
            yield from _check_pit(model, table)
        case Bridge():
            yield from _check_bridge(model, table)
        case SqlTable():
            yield from _check_sql_table(model, table)
        case SourceQuery():
            yield from _check_source_query(table)
        case Calendar():
            yield from _check_calendar(table)
        case IdentityMap():
            yield from _check_identity_map(model, table)


def _check_pit(model: BusinessModel, pit: Pit) -> Iterator[Finding]:
    if not pit.hub:
        raise VaultflowError(f"{pit} has no hub", "Add exactly one.", pit.at)
    if not pit.inputs:
        raise VaultflowError(f"{pit} has no input", "Add a satellite or a source query.", pit.at)
    hub, _ = model.raw(pit.hub, Hub, pit)
    legs = pit_legs(model, pit)
    yield from check_parents(pit, legs, hub)
    for name in repeated(pointer_name(leg, pit) for leg in legs):
        yield error(pit.at, f"{pit} has two pointers named '{name}'", "List each input once.")
    if not pit.pointer_suffix:
        yield error(pit.at, f"{pit} has an empty pointer suffix", "Set one, such as _ldts.")
    if not 0 <= pit.horizon_days <= MAX_HORIZON_DAYS:
        problem = f"{pit} has a horizon of {pit.horizon_days} days"
        yield error(pit.at, problem, f"Give a number from 0 to {MAX_HORIZON_DAYS:,}.")


def _check_bridge(model: BusinessModel, bridge: Bridge) -> Iterator[Finding]:
    keys, at = [name.lower() for name in model.bridge_keys(bridge)], bridge.at
    if len(keys) < 2:
        yield error(at, f"{bridge} has fewer than two key columns", "Add a link, or two hubs.")
    if (bridge.weight_column or "").lower() in keys:
        yield error(at, f"the weight of {bridge} is named like a key column", "Rename it.")
    if bridge.sql:
        return
    if (first := model.bridge_link(bridge)) is None:
        raise VaultflowError(f"{bridge} has neither a link nor SQL", "Add one of them.", at)
    link, owner = first
    in_link = {role.column.lower() for role in owner.roles(link)}
    if lacking := [key for key in keys if key not in in_link]:
        problem = f"{bridge} has the key '{lacking[0]}', which its first {link} lacks"
        yield error(at, problem, "Give the bridge SQL that joins its links.")


def _check_sql_table(model: BusinessModel, table: SqlTable) -> Iterator[Finding]:
    rendering = model.renderings.get(table.name)
    if rendering is None or not rendering.sql.strip("; \n"):
        raise VaultflowError(f"{table} has no SQL", "Fill in its SQL.", table.at)
    for name in repeated(f"{item.source}.{item.table}" for item in table.sources):
        yield warning(table.at, f"{table} declares the source {name} twice", "Keep one.")
    for item in table.sources:
        if item not in rendering.sources:
            problem = f"{table} does not use its source {item.source}.{item.table}"
            yield warning(table.at, problem, "Remove it, or name it with source().")
    named, built = tables_in(rendering.sql, model.settings.target), built_by(model)
    if model.id_of(table) in named:
        yield error(table.at, f"{table} reads itself", "Read another table, or rename this one.")
    referred = {model.id_of(table), *(place.id for place in rendering.refs.values())}
    for other in (built[read] for read in sorted(named & built.keys() - referred)):
        problem = f"{table} names {other} without ref()"
        yield warning(table.at, problem, f"Write {{{{ ref('{other.name}') }}}}.")


def _check_source_query(query: SourceQuery) -> Iterator[Finding]:
    names = [column.name.lower() for column in query.columns]
    for name in (query.hash_key, query.timestamp):
        if names and name and name.lower() not in names:
            problem = f"{query} uses '{name}', which is not among its columns"
            yield error(query.at, problem, choices(name, names, "columns"))
    for name in repeated(names):
        yield error(query.at, f"{query} lists the column '{name}' twice", "Keep one.")


def _check_calendar(calendar: Calendar) -> Iterator[Finding]:
    if not calendar.windows:
        yield warning(calendar.at, f"{calendar} has no entries", "Add one for each source.")
    windows = sorted(calendar.windows, key=lambda window: (window.source_id, window.start))
    for window in windows:
        if window.end and window.end <= window.start:
            problem = f"an entry of '{window.source_id}' in {calendar} does not end after its start"
            yield error(calendar.at, problem, "Correct its dates.")
    for one, other in pairwise(windows):
        if one.source_id == other.source_id and (one.end is None or other.start < one.end):
            problem = f"two entries of '{one.source_id}' in {calendar} overlap at {other.start}"
            yield error(calendar.at, problem, "End one where the next starts.")


def _check_identity_map(model: BusinessModel, table: IdentityMap) -> Iterator[Finding]:
    model.raw(table.hub, Hub, table)
    if table.external:
        return
    if not (table.link and table.master_column and table.duplicate_column):
        remedy = "Name its same-as link, and its master and duplicate columns."
        raise VaultflowError(f"{table} lacks its same-as link or a column of it", remedy, table.at)
    link, _ = model.raw(table.link, Link, table)
    if table.master_column.lower() == table.duplicate_column.lower():
        problem = f"{table} has one column for the master and the duplicate"
        yield error(table.at, problem, "Name the link's two hash columns.")
    if table.effectivity_satellite:
        satellite, owner = model.raw(table.effectivity_satellite, Satellite, table)
        if owner.parent(satellite)[0].name != link.name:
            problem = f"{table} uses {satellite}, which does not belong to {link}"
            yield error(table.at, problem, "Name a satellite of that link.")
        if not (table.from_column and table.to_column):
            problem = f"{table} names {satellite} without both of its columns"
            yield error(table.at, problem, "Name that satellite's from and to columns.")
