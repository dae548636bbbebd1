"""Reading back the feed rows that loads have rejected, and which of them have loaded since."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vaultflow.core.compile.business.scd2.compiler import Scd2Compiler
from vaultflow.core.compile.context import Context, FeedUse
from vaultflow.core.compile.dimensional.base import DimensionalCompiler
from vaultflow.core.compile.kinds import Compiler, compiler_for
from vaultflow.core.compile.loaded_since import (
    given_an_identity,
    stored_as_rejected,
    stored_in_mart,
)
from vaultflow.core.compile.own_tables import REJECTS
from vaultflow.core.compile.stored_rejects import (
    CONTENT,
    REASON,
    REJECT,
    REJECTED_ON,
    feed_owner,
    filed,
)
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.rejected_rows import RejectedRows
from vaultflow.core.engines.database import Database
from vaultflow.core.feeds.reader import read_as
from vaultflow.core.feeds.reading import describe_feed
from vaultflow.core.ledger.loads import ledger_name
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.feeds import OF_FILES, Feed
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.model.types import TEXT, Kind
from vaultflow.core.model.vault.tables import Reference
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.state import Run
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column, Table, shortened
from vaultflow.core.sql.trees import Query, col, cols, select, stage

Rejects = dict[str, Any]


def place_of(run: Run, model: Model) -> tuple[str, str]:
    """The database and the schema that keep a model's rejects."""
    database = run.target(model)
    return database.identity, (model.settings.schema_name or database.default_schema).lower()


@dataclass
class KeptRejects:
    """One table of rejects, with the models that file theirs in it."""

    run: Run
    models: Sequence[Model]
    # Why some are shown as open without having been compared with their tables.
    warnings: list[str] = field(default_factory=list)
    _contexts: dict[int, Context] = field(default_factory=dict)
    _columns: dict[tuple[int, str], tuple[Column, ...]] = field(default_factory=dict)

    @cached_property
    def database(self) -> Database:
        return self.run.target(self.models[0])

    @cached_property
    def stored(self) -> Table | None:
        with self.database.session() as session:
            found = session.describe_schema(place_of(self.run, self.models[0])[1], REJECTS)
        return next(iter(found), None)

    @cached_property
    def tables(self) -> list[tuple[Model, ModelTable]]:
        return [(model, own) for model in self.models for own in model.tables if model.owns(own)]

    @cached_property
    def owners(self) -> dict[str, list[str]]:
        """For each table or feed that has rejects, the names that they are filed under."""
        if not self.stored:
            return {}
        names = {own.table_name: own.name for _, own in self.tables}
        names |= {own.name: own.name for _, own in self.tables}
        column = col(self.stored["table_name"].name)
        found: dict[str, list[str]] = {}
        for (name,) in self.ask(select([column], sql.table(self.stored.relation), distinct=True)):
            found.setdefault(names.get(name, name), []).append(name)
        return dict(sorted(found.items()))

    def ask(self, query: Query) -> list[tuple[Any, ...]]:
        tables = [table for own in self._contexts.values() for table in own.tables.values()]
        digests = {algorithm for model in self.models for algorithm in model.digests}
        with self.database.hashing(digests, install=False), self.database.session() as session:
            return session.query(self.database.dialect.among(tables).render(query)).values

    def compiler(self, model: Model, table: ModelTable) -> Compiler:
        if id(model) not in self._contexts:
            inspector = TargetInspector(self.run, model, list(filter(model.owns, model.tables)))
            inspector.look_at_tables()
            self._contexts[id(model)] = inspector.context
        return compiler_for(model, table, self._contexts[id(model)])

    def rows_of(self, compiler: VaultCompiler[Any], feed: Feed) -> RejectedRows:
        model = compiler.model
        if (key := (id(model), feed.name)) not in self._columns:
            tested = feed.tested_fields
            names = [own.name for own in feed.fields] if tested is None else list(tested)
            for table in filter(model.owns, model.tables):
                reader = self.compiler(model, table)
                if isinstance(reader, VaultCompiler) and feed.name in reader.table.feed_names:
                    names += reader.fields_read(feed)
            self._columns[key] = self._columns_of(compiler, feed, names)
        return RejectedRows(compiler, feed, self._columns[key])

    def _columns_of(self, compiler: Compiler, feed: Feed, names: list[str]) -> tuple[Column, ...]:
        """A source decides how many digits a number has, but it may be gone by now."""
        dialect = compiler.dialect
        fields = {own.name: own for own in map(feed.field, names) if own}
        types = {name: dialect.native(read_as(own, TEXT)) for name, own in fields.items()}
        if any(own.type.kind in (None, Kind.NUMBER, Kind.DECIMAL) for own in fields.values()):
            use = FeedUse(feed, tuple(fields))
            with suppress(VaultflowError):
                found = describe_feed(use, self.run.connections, self.database, compiler.context)
                live = {own.full_name or own.name: own.type.portable() for own in found.columns}
                types |= {name: dialect.native(live[name]) for name in types.keys() & live.keys()}
        return tuple(
            Column(shortened(name, dialect.max_name_bytes), sql_type, full_name=name)
            for name, sql_type in types.items()
            if name not in OF_FILES
        )

    # What has loaded since

    def _loaded(self, owner: str) -> list[Query]:
        """Each gives the REJECT of some that are resolved."""
        found = []
        for model, table in self.tables:
            if table.name == owner:
                compiler = self.compiler(model, table)
                found += [*self._loaded_into(compiler), *self._no_longer_held_back(compiler)]
        return found or self._loaded_of_feed(owner)

    def _loaded_into(self, compiler: Compiler) -> list[Query]:
        may_reject = compiler.keeps_rejects or isinstance(compiler, Scd2Compiler)
        if not (may_reject and compiler.target.exists):
            return []
        if isinstance(compiler, Scd2Compiler):
            return list(given_an_identity(compiler)) if self._follows_map(compiler) else []
        if not isinstance(compiler, VaultCompiler) or isinstance(compiler.table, Reference):
            return [stored_as_rejected(compiler)]
        by_feed = {feed.name: self.rows_of(compiler, feed) for feed in compiler.all_feeds}
        alike = dict.fromkeys(tuple(rows.twins) for rows in by_feed.values())
        return [_in_all([by_feed[name].loaded() for name in names]) for names in alike]

    def _no_longer_held_back(self, compiler: Compiler) -> list[Query]:
        """A mart keeps those with its feed's fields, and not with its own columns."""
        if not (isinstance(compiler, DimensionalCompiler) and compiler.has_rejecting_feed):
            return []
        if not compiler.target.exists:
            return []
        feed = compiler.feed
        columns = self._columns_of(compiler, feed, [own.name for own in feed.fields])
        held = stored_in_mart(compiler, feed, columns, held_back=True)
        return [held] if held else []

    def _follows_map(self, compiler: Scd2Compiler) -> bool:
        """Whether the timeline was last built after its identity map."""
        model, identities = compiler.model, compiler.timeline.identity_map
        if not identities:
            return False
        own, of_map = (
            ledger_of(self.run, model).newest(ledger_name(compiler.context.relation_for(model, t)))
            for t in (compiler.table, identities)
        )
        return bool(own and of_map and own.recorded_at >= of_map.recorded_at)

    def _loaded_of_feed(self, owner: str) -> list[Query]:
        """A row that a test has rejected must be in every table of its feed."""
        found = []
        for model, table in self.tables:
            for feed in model.feeds_of(table):
                if any(feed_owner(part.name) == owner for part in feed.tested_parts):
                    return []  # One row of it does not tell what the other feed made of it.
                if feed_owner(feed.name) == owner:
                    compiler = self.compiler(model, table)
                    if not (held := self._held_of_feed(compiler, feed)):
                        return []
                    found.append(held)
        return [_in_all(found)] if found else []

    def _held_of_feed(self, compiler: Compiler, feed: Feed) -> Query | None:
        if not compiler.target.exists:
            return None
        if isinstance(compiler, VaultCompiler):
            return self.rows_of(compiler, feed).loaded()
        assert isinstance(compiler, DimensionalCompiler)
        columns = self._columns_of(compiler, feed, [own.name for own in feed.fields])
        return stored_in_mart(compiler, feed, columns)

    # The listing

    def listed(self, owner: str, samples: int) -> list[Rejects]:
        """For each reason: how many rows are open and resolved, and the newest `samples` rows."""
        try:
            rows = self.ask(self._listing(owner, samples, self._loaded(owner)))
        except VaultflowError as failure:
            cause = self.run.mask(failure.problem)
            self.warnings.append(f"the rejects of {owner} all count as open, since {cause}")
            rows = self.ask(self._listing(owner, samples, []))
        groups: dict[str, Rejects] = {}
        # The open ones come last, so that the newest date is theirs if there are any.
        for reason, is_open, _, count, newest, content in sorted(rows):
            empty = {"rows": 0, "samples": [], "resolved": 0, "resolved_samples": []}
            place = {"connection": self.database.address.name, "table": owner, "reason": reason}
            group = groups.setdefault(reason, place | empty)
            group |= {"newest": newest, "rows" if is_open else "resolved": count}
            group["samples" if is_open else "resolved_samples"].append(content)
        return list(groups.values())

    def _listing(self, owner: str, samples: int, loaded: Sequence[Query]) -> Query:
        assert self.stored is not None
        joins, is_open = [], sql.lit(1)
        if loaded:
            each_once = select(cols([REJECT]), _together(loaded), distinct=True)
            same = sql.eq(col(REJECT, "d"), col(REJECT, "r"))
            joins = [sql.join(stage("resolved", each_once, "d"), same, side="LEFT")]
            is_open = sql.case((sql.is_null(col(REJECT, "d")), 1), otherwise=0)
        rejects = filed(self.stored, self.owners[owner])
        marked = sql.extended(rejects, "r", {"is_open": is_open}, *joins)
        group, date = (col(REASON), col("is_open")), col(REJECTED_ON)
        columns = {
            **cols([REASON, "is_open"]),
            "position": sql.row_number(group, (sql.desc(date), sql.desc(col(REJECT)))),
            "rows": sql.over(sql.count(), group),
            "newest": sql.over(sql.fn("MAX", date), group),
            CONTENT: col(CONTENT),
        }
        ranked = stage("ranked", select(columns, stage("marked", marked, "r")), "r")
        return select(cols(columns), ranked, where=sql.op(col("position"), "<=", samples))


def _together(queries: Sequence[Query]) -> sql.Expr:
    parts = (select(cols([REJECT]), stage("some", own, "s"), distinct=True) for own in queries)
    return stage("together", sql.union_all(parts), "u")


def _in_all(queries: Sequence[Query]) -> Query:
    is_in_each = sql.eq(sql.count(), len(queries))
    return select(cols([REJECT]), _together(queries), group_by=[col(REJECT)], having=is_in_each)


def kept_rejects(run: Run, others: Sequence[Model] = ()) -> Iterator[KeptRejects]:
    """Of the run's models. `others` count where they share a target and a schema with those."""
    places: dict[tuple[str, str], list[Model]] = {}
    for model in filter(run.wanted, run.models):
        places.setdefault(place_of(run, model), []).append(model)
    for place, models in places.items():
        targets = {model.settings.target for model in models}
        near = (own for own in others if own.settings.target in targets)
        yield KeptRejects(run, [*models, *(own for own in near if place_of(run, own) == place)])
