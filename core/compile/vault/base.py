"""What the loads of the raw vault share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any, TypeVar

from vaultflow.core.compile.accidents import latest_date
from vaultflow.core.compile.compiler import TableCompiler, loader_name
from vaultflow.core.compile.context import FeedUse
from vaultflow.core.compile.definitions import TIME_ZONE
from vaultflow.core.compile.hashing import Hasher
from vaultflow.core.compile.own_tables import keep_rejects
from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.compile.vault.feed_steps import first_steps
from vaultflow.core.compile.vault.layouts import text_column, timestamp_column
from vaultflow.core.model.base import Finding, VaultflowError, choices, error
from vaultflow.core.model.feeds import Feed, Source
from vaultflow.core.model.hop_hints import for_hop
from vaultflow.core.model.tables import TableId, Writes
from vaultflow.core.model.types import DataType, Kind, text
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Attribute, Hub, Link, Ownership, Satellite, VaultTable
from vaultflow.core.sql import tables
from vaultflow.core.sql.increments import AWAITED
from vaultflow.core.sql.pipeline import FEED, READ, Guard, Pipeline, Step
from vaultflow.core.sql.tables import Column, KeyReference, Layout, Relation, Way, columns_of
from vaultflow.core.sql.trees import Operand, Query, op, row_count, scalar, select, table

V = TypeVar("V", bound=VaultTable)

_AWAITED_NOTICE = (
    "rows that lack a parent: {count}. Until they have one, each load reads from the same mark."
)


def custom_pipelines(table: VaultTable) -> VaultflowError:
    return VaultflowError(
        f"{table} is loaded by custom Hop pipelines, which cannot run here",
        f"In vaultflow.yaml, set tables.{table.name}.replacement to 'generated' to load it as its "
        "model describes, or to 'external' if something else loads it.",
        table.at,
    )


class VaultCompiler(TableCompiler[VaultModel, V]):
    keeps_rejects = True

    def own_fields(self, feed: Feed) -> Iterable[str | None]:
        """The fields of a feed that its load reads, besides the record source."""
        raise NotImplementedError

    @property
    def stores_record_source(self) -> bool:
        return True

    def fields_read(self, feed: Feed) -> tuple[str, ...]:
        names = [*self.own_fields(feed), feed.operation.field if feed.operation else None]
        names.append(feed.cursor)
        if self.stores_record_source:
            names.append(feed.record_source_field)
        return tuple({name.lower(): name for name in names if name}.values())

    # Checks

    def check_model(self) -> Iterator[Finding]:
        own = self.table
        yield from self.check_structure()
        if not self.model.owns(own):
            return
        if own.ownership is Ownership.CUSTOM:
            raise custom_pipelines(own)
        if not own.feed_names:
            raise VaultflowError(f"{own} has no feed", "Name its record source.", own.at)
        yield from self.check_load()
        for name in own.feed_names:
            yield from self.check_feed(self.model.feed(name))

    def check_structure(self) -> Iterator[Finding]:
        """The checks that also hold for a table that something else loads."""
        return iter(())

    def check_load(self) -> Iterator[Finding]:
        return iter(())

    def check_feed(self, feed: Feed) -> Iterator[Finding]:
        if self.stores_record_source and not (feed.record_source or feed.record_source_field):
            hint = for_hop(feed.at, " (Hop: sourceIndicator)")
            remedy = f"Set its record source{hint} or that field."
            yield error(feed.at, f"feed '{feed.name}' has no record source", remedy)
        known = [field.name for field in feed.fields]
        for name in self.fields_read(feed):
            if not feed.field(name):
                problem = f"{self.table} needs field '{name}', which feed '{feed.name}' lacks"
                yield error(self.table.at, problem, choices(name, known, "fields"))

    # The layout, in the plugin's column order

    def inputs(self) -> Mapping[str, Feed | None]:
        if not self.model.owns(self.table):
            return {}
        return {name: self.model.feeds.get(name) for name in self.table.feed_names}

    @cached_property
    def all_feeds(self) -> list[Feed]:
        """Of any record source group. One whose record is missing has only its name."""
        return [feed or Feed(name=name, source=Source()) for name, feed in self.inputs().items()]

    def fed(
        self, column: Column, fields: Callable[[Feed], Iterable[str | None]], way: Way = Way.COPIED
    ) -> Column:
        """A column that these fields of each feed fill."""
        for feed in self.all_feeds:
            column = column.made_from(columns_of(feed.name, *fields(feed), way=way))
        return column

    def attribute_column(self, own: Attribute) -> Column:
        return self.fed(tables.declared_column(own.name, own.type), lambda _: [own.source])

    def record_source_column(self) -> Column:
        name = self.model.record_source_column(self.table)
        column = text_column(name, self.model.settings.record_source_length)
        column = replace(column, stated=DataType(kind=Kind.STRING))
        return self.fed(column, lambda feed: [feed.record_source_field])

    def load_date_column(self) -> Column:
        column = timestamp_column(self.model.settings.load_date_column)
        return self.fed(column, lambda feed: [feed.timestamp])

    def parent_key(self, column: str, parent: Hub | Link, owner: VaultModel) -> KeyReference:
        enforced = self.model.settings.foreign_keys and owner.has_primary_key(parent)
        return KeyReference(column, parent, owner.settings, parent.hash_key, enforced)

    def laid_out(
        self, name: str, columns: Iterable[Column], key: Sequence[str], suffix: str, **more: Any
    ) -> Layout:
        """`suffix` ends the name of the key's index."""
        uses = (columns_of(feed.name, *self.fields_read(feed)) for feed in self.all_feeds)
        return Layout(
            name,
            self.model.settings.schema_name,
            tuple(columns),
            unique=tuple(key),
            primary_key=tuple(key) if self.declares_key else (),
            uses=tuple(used for of_feed in uses for used in of_feed),
            indexes=(tables.index(name, suffix, key),),
            **more,
        )

    @property
    def declares_key(self) -> bool:
        return self.model.settings.primary_keys

    # What the ledger holds it to

    def definition(self) -> dict[str, str]:
        return {TIME_ZONE: self.context.time_zone}

    def is_undated(self) -> bool:
        return not all(feed.timestamp for feed in self.selected_feeds())

    def stamp_column(self) -> str:
        return self.model.settings.load_date_column

    # The load

    @cached_property
    def hasher(self) -> Hasher:
        return Hasher(self.model.settings.hashing, self.dialect)

    def selected_feeds(self) -> list[Feed]:
        group = self.context.settings.record_source_group
        feeds = [self.model.feed(name) for name in self.table.feed_names]
        return [feed for feed in feeds if not group or feed.group == group]

    def feeds(self) -> Sequence[FeedUse]:
        if self.table.ownership is Ownership.CUSTOM:
            raise custom_pipelines(self.table)
        return [FeedUse(feed, self.fields_read(feed)) for feed in self.selected_feeds()]

    def feed_rows(self) -> list[FeedRows]:
        found, loader = [], loader_name(self.model, self.table)
        for use in self.feeds():
            increment = self.context.feeds[use.feed.name].increments.get(loader)
            found.append(FeedRows(use.feed, use.fields or (), self.context, self.hasher, increment))
        return found

    def _check_stored_keys(self) -> Iterator[Finding]:
        """A key column that DDL adds is NULL in the stored rows, so all would be loaded again."""
        for layout in (own for own in self.layouts() if not own.on_demand):
            stored = self.context.stored(layout.name, layout.schema)
            for name in (name for own in layout.indexes for name in own.columns):
                if stored and not stored.is_empty and not stored.find(name):
                    problem = f"{stored.relation} has rows, and lacks the key column '{name}'"
                    remedy = "Restore the column's name in the model, or rename it in the database."
                    yield error(self.table.at, problem, remedy)

    def check(self) -> Iterator[Finding]:
        if self.table.writes is not Writes.REPLACE:
            yield from self._check_stored_keys()
        column = self.target.find(self.model.record_source_column(self.table))
        for feed in self.selected_feeds():
            constant = "" if feed.record_source_field else feed.record_source or ""
            if column and constant and not column.type.holds(text(len(constant))):
                problem = f"the record source of feed '{feed.name}' does not fit {column.type}"
                in_hop = for_hop(self.table.at, "recordSourceFieldLength")
                setting = in_hop or "record_source_length"
                yield error(feed.at, problem, f"Shorten it, or raise {setting}.")

    def stamps(self, load_date: Operand, model: VaultModel | None = None) -> dict[str, Operand]:
        """The load date and cycle id of a row written to this model, or to a linked one."""
        settings = (model or self.model).settings
        cycle = {settings.load_cycle.column: self.context.cycle_id} if settings.load_cycle else {}
        return {settings.load_date_column: load_date, **cycle}

    def refuse_future(self, rows: FeedRows, scratch: str, when: Query) -> list[Step]:
        """A row dated far ahead would stay current, and block its key's loads until that day."""
        if not rows.feed.timestamp:
            return []
        ahead = op(rows.load_date(), ">", latest_date(self.context))
        guard = Guard(
            select(rows.carried(), table(scratch, FEED), where=ahead),
            f"feed '{rows.feed.name}' has rows dated more than a day ahead",
            f"Correct their {rows.feed.timestamp}, or the project's time_zone.",
            title="Refuse rows from the future",
            when=when,
        )
        return [guard]

    def keep_held_back(self, rows: FeedRows, scratch: str = "_vf_held_back") -> list[Step]:
        return keep_rejects(self.context, self.table, rows.held_back, rows.columns, scratch)

    def looks_up(self) -> frozenset[Relation] | None:
        """The parents that decide which of its rows are orphans. None for any that it reads."""
        return frozenset()

    def finish(self, prefix: str, steps: Sequence[Step], **more: Any) -> Pipeline | None:
        if not steps:
            return None
        feeds = self.feed_rows()
        if counts := [row_count(rows.source) for rows in feeds]:
            total = reduce(lambda left, right: op(left, "+", right), map(scalar, counts))
            more["tallies"] = {READ: counts[0] if len(counts) == 1 else select([total])}
        if any(rows.increment for rows in feeds):
            more["notices"] = {**more.get("notices", {}), AWAITED: _AWAITED_NOTICE}
        pipeline = self.assemble(
            prefix,
            [*(step for rows in feeds for step in first_steps(rows)), *steps],
            looks_up=self.looks_up(),
            increments=tuple(rows.increment for rows in feeds if rows.increment),
            starts_afresh=self.target.is_empty,
            **more,
        )
        parents = frozenset(self.model.reads(self.table))
        return replace(pipeline, reads=pipeline.reads | self._inferring(parents))

    def _inferring(self, parents: frozenset[TableId]) -> set[TableId]:
        """The tables that add to the hubs in which this one looks its keys up, and so go first."""
        model = self.model
        if not isinstance(self.table, Link | Satellite):
            return set()
        policy = model.orphan_policy(self.table)
        unchecked = policy is OrphanPolicy.PASS and not model.settings.foreign_keys
        if unchecked or policy is OrphanPolicy.INFER:
            return set()
        return {
            model.id_of(other)
            for other in filter(model.owns, model.tables)
            if isinstance(other, Link | Satellite)
            and model.orphan_policy(other) is OrphanPolicy.INFER
            and not parents.isdisjoint(model.reads(other))
        }
