"""A dimensional model with its feeds, its linked files and its tables' write modes."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.feeds import find_feed
from vaultflow.core.formats.resolve.queries import rendered
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.date_generator import Calendar, CalendarRows
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.sources import RecordRows, SqlRows
from vaultflow.core.model.feeds import Feed, QuerySource
from vaultflow.core.model.tables import Layer, ModelTable, TableId, is_yaml
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Satellite

_DIRECTIVE = re.compile(r"^[ \t]*--[ \t]*vaultflow:(.*)$", re.MULTILINE | re.IGNORECASE)
_WRITE_MODE = re.compile(
    r"(?P<plain>replace|append|grow)(?P<empty>,? +allow_empty)?"
    r"|merge,? +key: *\[?(?P<key>[^][]+)\]?",
    re.IGNORECASE,
)
# A feed is resolved for its lineage. A load puts its own time in this one's place.
_SOME_TIME = datetime(2000, 1, 1)


def open_dimensional(project: Project, path: Path, at: Location | None = None) -> DimensionalModel:
    return project.opened(path, DimensionalModel, at, _resolve)


def _resolve(project: Project, model: DimensionalModel) -> DimensionalModel:
    linked: dict[str, DimensionalModel] = {}
    feeds: dict[str, Feed] = {}
    names: dict[str, str] = {}
    problems = dict(model.feed_problems)
    tables: list[ModelTable] = []
    for table in model.tables:
        if isinstance(table, dm.DimensionAlias) and (written := table.model):
            if path := project.linked_file(model, written, table.at):
                linked[written] = open_dimensional(project, path, table.at)
            else:
                table = table.but(model=None)
        if isinstance(table, dm.SourcedTable):
            table = with_options(project, table)
        try:
            if isinstance(table, dm.SourcedTable) and table.name not in problems:
                table, feed = _with_feed(project, model, table)
                if feed:
                    names[table.name] = _add(feeds, feed)
        except VaultflowError as failure:
            # Only a load of this table needs its feed; a model that refers to it does not.
            problems[table.name] = failure.finding
        tables.append(table)
    vaults = _vaults(project)
    model = model.but(
        tables=tuple(tables),
        linked=linked,
        feeds=feeds,
        feed_names=names,
        feed_problems=problems,
        satellites=_satellites(vaults),
        special_hash_keys=tuple(
            (vault.settings.hashing, record.hash_key)
            for vault in vaults
            for record in vault.settings.special_records
            if record.hash_key
        ),
    )
    return model.but(tables=tuple(_with_lookup_date(model, table) for table in model.tables))


def _with_lookup_date(model: DimensionalModel, table: ModelTable) -> ModelTable:
    """A fact that keeps its rows needs their dates, to move them when a history is corrected."""
    if not (isinstance(table, dm.Fact) and (field := table.lookup_date_field)):
        return table
    if not table.keeps_rows or any(dm.same_name(field, name) for name in table.columns):
        return table
    with suppress(VaultflowError):  # The check reports a wrong role.
        if any(model.dimension(role.dimension, table).dimension.mirrors for role in table.roles):
            return table.but(degenerates=(*table.degenerates, field), adds_lookup_date=True)
    return table


def _with_feed(
    project: Project, model: DimensionalModel, table: dm.SourcedTable
) -> tuple[dm.SourcedTable, Feed | None]:
    """The table's SQL comes back rendered, for each load to fill in its period."""
    source, settings, strategy = table.source, model.settings, table.strategy
    match source:
        case SqlRows(sql=""):
            remedy = "Fill in its SQL, or make it logical by giving it no source."
            raise VaultflowError(f"{table} has no source SQL", remedy, table.at)
        case SqlRows():
            connection = source.connection or settings.source or settings.target
            query = QuerySource(connection=connection, sql=source.sql, sources=source.sources)
            query = rendered(
                project, query, str(table), table.at, strategy.set_by_load, may_follow=True
            )
            table = table.but(source=source.but(sql=query.sql))
            period = strategy.first_period(_SOME_TIME)
            query = query.but(sql=strategy.bound(query.sql, period, project.variables, table.at))
            return table, Feed(name=table.name, source=query, at=table.at)
        case RecordRows(record=""):
            raise VaultflowError(f"{table} names no catalog record", "Name one.", table.at)
        case RecordRows():
            catalog = source.catalog or settings.catalog
            return table, find_feed(project, source.record, catalog, table.at, source.namespace)
        case Calendar():
            rows = CalendarRows(calendar=source, now=_SOME_TIME)
            if source.more_years:
                query = QuerySource(connection=settings.target, sql=source.more_years)
                query = rendered(project, query, str(table), table.at)
                expanded = project.variables.expand_code(query.sql, table.at)
                rows = rows.but(more_years=query.but(sql=expanded))
            return table, Feed(name=table.name, source=rows, at=table.at)
    return table, None


def _add(feeds: dict[str, Feed], feed: Feed) -> str:
    """Tables that read one record share its feed. Any other feed gets a name of its own."""
    name = feed.name
    while any(n.lower() == name.lower() and f != feed.but(name=name) for n, f in feeds.items()):
        name += "_"
    feeds[name] = feed.but(name=name)
    return name


def with_options(project: Project, table: dm.SourcedTable) -> dm.SourcedTable:
    """The table with all that vaultflow.yaml and its SQL say of it."""
    if isinstance(table, dm.WrittenTable):
        table = _with_write_mode(project, table)
    options = project.options.of_table(table.name)
    if isinstance(table, dm.Dimension):
        asked = [line.strip().lower() for line in _directives(table)]
        if "replace" in asked and not is_yaml(table.at.file):  # YAML has a key for it.
            table = table.but(write_mode="replace")
        if options.write_mode in ("append", "grow"):
            problem = (
                f"tables.{table.name} has the write mode {options.write_mode}, which is a fact's"
            )
            raise VaultflowError(problem, "Write merge or replace.", project.options_at)
        table = table.but(**options.stated("write_mode", "end_field", "max_deleted_share"))
    return table.but(**options.stated("conflicts", "max_days_ahead"))


def _directives(table: dm.SourcedTable) -> list[str]:
    return _DIRECTIVE.findall(table.source.sql) if isinstance(table.source, SqlRows) else []


def _with_write_mode(project: Project, table: dm.WrittenTable) -> dm.WrittenTable:
    """vaultflow.yaml beats the table's own mode, which beats a comment in its SQL."""
    lines = _directives(table)
    if lines and not table.write_mode:
        line = lines[0].strip()
        found = _WRITE_MODE.fullmatch(line)
        if not found or len(lines) > 1:
            raise VaultflowError(
                f"the SQL of {table} says '-- vaultflow: {line}', which is not its one write mode",
                "Keep one line, with 'replace', 'grow', 'append' or 'merge key: [column, ...]'.",
                table.at,
            )
        table = table.but(
            write_mode=(found["plain"] or "merge").lower(),
            merge_key=tuple(map(str.strip, found["key"].split(","))) if found["key"] else (),
            allow_empty=bool(found["empty"]),
        )
    options = project.options.of_table(table.name)
    if options.write_mode or options.key:
        table = table.but(write_mode=options.write_mode or table.write_mode, merge_key=options.key)
    table = table.but(**options.stated("allow_empty", "earlier_rows", "max_deleted_share"))
    needs_mode = isinstance(table, dm.Fact) and not isinstance(table, dm.AccumulatingSnapshot)
    if needs_mode and table.write_mode is None and not is_yaml(table.at.file):
        # Hop's files have no place for a mode, and its usual strategy reloads the whole source.
        table = table.but(write_mode="grow")
    return table


def _vaults(project: Project) -> list[VaultModel]:
    vaults = []
    for path in project.model_files():
        if Layer.of(path) is Layer.DATA_VAULT:
            with suppress(VaultflowError):  # A broken vault fails its own check.
                vaults.append(project.read(path, VaultModel))
    return vaults


def _satellites(vaults: list[VaultModel]) -> dict[TableId, tuple[str, ...]]:
    found: dict[TableId, tuple[str, ...]] = {}
    for vault in vaults:
        dates = vault.settings.load_date_column, vault.settings.load_end_date_column
        for table in vault.tables:
            if isinstance(table, Satellite):
                found[vault.id_of(table)] = tuple(filter(None, dates))
    return found
