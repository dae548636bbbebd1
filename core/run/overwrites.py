"""No table is loaded over its own input, a feed's source, or the table of another model."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlglot import exp

from vaultflow.core.compile.own_tables import REJECTS
from vaultflow.core.ledger.tables import COPY_PREFIX, LEDGER_TABLES
from vaultflow.core.model.base import Finding, Location, VaultflowError, error
from vaultflow.core.model.feeds import QuerySource, Source, TableSource
from vaultflow.core.model.graph import named_tables, source_refs
from vaultflow.core.model.hop_hints import rename_remedy
from vaultflow.core.model.tables import Layer, Model, ModelTable, Writes
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.run.opening import other_models
from vaultflow.core.run.recipes import stamped_content
from vaultflow.core.run.state import Run

_OWN_TABLES = {REJECTS, *LEDGER_TABLES}


class Name(NamedTuple):
    """A table as a model spells it, in lower case. An empty part is the connection's default."""

    connection: str
    catalog: str
    schema: str
    table: str


class Claim(NamedTuple):
    """A stored table that a model's table keeps its rows in."""

    name: Name
    table: ModelTable
    model: Model


def check_overwrites(run: Run, *, live: bool) -> list[Finding]:
    """Without `live`, two names are one table only if they are spelled alike."""
    check = _Check(run, live)
    loaded = [c for model in run.models for c in _claims(model) if model.owns(c.table)]
    findings = [finding for claim in loaded for finding in check.own_input(claim)]
    # Opening the whole project takes time, which a load that only adds history need not spend.
    only_adds = all(claim.table.writes is Writes.HISTORY for claim in loaded)
    models = run.models if only_adds else [*run.models, *other_models(run)]
    findings += check.own_tables(loaded, models)
    findings += check.other_tables(loaded, models)
    findings += check.feed_sources(loaded, models)
    return list(dict.fromkeys(findings))


class _Check:
    def __init__(self, run: Run, live: bool) -> None:
        self.run, self.live = run, live
        self.used = {model.settings.target for model in run.models}
        sources = (feed.source for model in run.models for feed in model.feeds.values())
        self.used |= {name.connection for source in sources for name, _ in _inputs(source)}

    def own_input(self, claim: Claim) -> Iterator[Finding]:
        """A table that keeps its rows may ask what it has, as in WHERE day > (SELECT MAX ...)."""
        table = claim.table
        for source in claim.model.sources(table):
            for name, is_only_asked in _inputs(source):
                may_read = is_only_asked and table.writes is not Writes.REPLACE
                if not may_read and self._same(claim.name, name):
                    problem = f"{table} would overwrite '{name.table}', which is its own source"
                    yield error(table.at, problem, rename_remedy(table.at))

    def own_tables(self, loaded: list[Claim], models: list[Model]) -> Iterator[Finding]:
        logs = {name for model in models for name in _logs(model)}
        for name, table, _ in loaded:
            is_own = name.table in _OWN_TABLES or name.table.startswith(COPY_PREFIX)
            if is_own or any(self._same(name, log) for log in logs):
                problem = f"{table} would be stored as '{name.table}', which is vaultflow's own"
                yield error(table.at, problem, rename_remedy(table.at))

    def other_tables(self, loaded: list[Claim], models: list[Model]) -> Iterator[Finding]:
        by_name: dict[str, list[Claim]] = defaultdict(list)
        for claim in (claim for model in models for claim in _claims(model)):
            by_name[claim.name.table].append(claim)
        for claim in loaded:
            for other in by_name[claim.name.table]:
                if _clashes(claim, other) and self._same(claim.name, other.name):
                    problem = (
                        f"{claim.table} would overwrite '{claim.name.table}', which holds "
                        f"{other.table} of {other.model.path.name}"
                    )
                    yield error(claim.table.at, problem, rename_remedy(claim.table.at))

    def feed_sources(self, loaded: list[Claim], models: list[Model]) -> Iterator[Finding]:
        """The later layers read what the warehouse builds. A raw vault's feed must say so.

        `ref()` says so for the table that it names, and for no other.
        """
        by_name: dict[str, list[Claim]] = defaultdict(list)
        for claim in loaded:
            if claim.table.writes is not Writes.HISTORY:
                by_name[claim.name.table].append(claim)
        vaults = (model for model in models if model.layer is Layer.DATA_VAULT)
        feeds = (f for model in vaults for f in model.feeds.values() if not f.reads_warehouse)
        for feed in feeds:
            refs = source_refs(feed.source)
            for name, _ in _inputs(feed.source):
                others = (c for c in by_name[name.table] if c.model.id_of(c.table) not in refs)
                for claim in (c for c in others if self._same(c.name, name)):
                    yield error(
                        claim.table.at,
                        f"{claim.table} would overwrite '{name.table}', which is the source of "
                        f"feed '{feed.name}'",
                        f"{rename_remedy(claim.table.at)} If the feed is meant to read it, add to "
                        "vaultflow.yaml:\n"
                        f"    feeds: {{{feed.name}: {{reads_warehouse: true}}}}",
                    )

    def _same(self, target: Name, other: Name) -> bool:
        if target.table != other.table:
            return False
        if target == other or not self.live:
            return target == other
        connections = self.run.connections
        with suppress(VaultflowError):  # A connection that fails is reported where it is used.
            ours = theirs = connections.database(target.connection)
            if not connections.reaches(other.connection, ours):
                # No connection is opened for a model that the run leaves out.
                if other.connection not in self.used or not connections.has_engine(
                    other.connection
                ):
                    return False
                theirs = connections.database(other.connection)
            catalog = Path((theirs.address.url.database or "").partition("/")[0] or theirs.identity)
            return (
                ours.identity == theirs.identity
                and other.catalog in ("", catalog.name.lower(), catalog.stem.lower())
                and (target.schema or ours.default_schema.lower())
                == (other.schema or theirs.default_schema.lower())
            )
        return False


def _clashes(claim: Claim, other: Claim) -> bool:
    """Models may share a table that each only adds to, or that both define alike."""
    ours, theirs = claim.table, other.table
    if ours is theirs:
        return False
    if ours.writes is Writes.HISTORY and theirs.writes is not Writes.HISTORY:
        return False  # The other one is at fault, and is refused when it loads.
    if claim.model.layer is not other.model.layer or ours.kind != theirs.kind:
        return True
    if other.model.owns(theirs) and ours.compared_columns != theirs.compared_columns:
        # Each would empty the other's attributes, in a new version of every key on every load.
        return True
    if not other.model.owns(theirs) or Writes.REPLACE not in (ours.writes, theirs.writes):
        return False
    return _definition(ours) != _definition(theirs)


def _definition(table: ModelTable) -> object:
    return stamped_content(table.but(name="", tests=()), (Location,))


def _logs(model: Model) -> Iterator[Name]:
    """The tables that a model's loads keep beside the model's."""
    settings = model.settings
    names = [settings.load_cycle.control_table] if settings.load_cycle else []
    if isinstance(model, VaultModel):
        names.append(model.settings.quarantine_table)
    for name in names:
        yield Name(settings.target, "", (settings.schema_name or "").lower(), name.lower())


def _claims(model: Model) -> Iterator[Claim]:
    for table in model.tables:
        for schema, name in model.stored_as(table):
            place = Name(model.settings.target, "", (schema or "").lower(), name.lower())
            yield Claim(place, table, model)


def _inputs(source: Source) -> Iterator[tuple[Name, bool]]:
    """Each table that a source reads, and whether it is only asked, and gives no rows."""
    if isinstance(source, TableSource):
        schema = (source.schema_name or "").lower()
        yield Name(source.connection, "", schema, source.table.lower()), False
    elif isinstance(source, QuerySource):
        for table in named_tables(source.sql):
            parts = (part.lower() for part in (table.catalog, table.db, table.name))
            yield Name(source.connection, *parts), _is_only_asked(table)
    for part in source.parts():
        yield from _inputs(part)


def _is_only_asked(table: exp.Table) -> bool:
    """By a WHERE clause, or for one value, as in WITH last AS (SELECT MAX(day) FROM f_sale)."""
    if table.find_ancestor(exp.Where):
        return True
    query = table.find_ancestor(exp.Select)
    if query is None or query.parent_select is None or query.args.get("group"):
        return False
    return all(value.find(exp.Max) and not value.find(exp.Window) for value in query.expressions)
