"""What a compiler is given: the model, the engine's Dialect, and what was found at the target."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.duck.dialect import DuckDialect
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.project.connections import TypeMapping
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Model, ModelTable, TableId
from vaultflow.core.model.variables import Variables
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.increments import Increment
from vaultflow.core.sql.pipeline import StagedFeed
from vaultflow.core.sql.tables import Column, Layout, Relation, Table, shortened
from vaultflow.core.sql.trees import Expr, Query

if TYPE_CHECKING:
    from vaultflow.core.compile.erasure import Mask

_ANY_TIME = datetime(2000, 1, 1)


@dataclass(frozen=True)
class FeedUse:
    """A feed and the fields that a table needs of it; None is all of them."""

    feed: Feed
    fields: tuple[str, ...] | None = None


def with_tested_parts(uses: Sequence[FeedUse]) -> list[FeedUse]:
    parts = (part for use in uses for part in use.feed.tested_parts)
    return [*uses, *(FeedUse(part, part.tested_fields) for part in parts)]


def merged_uses(uses: Iterable[FeedUse]) -> list[FeedUse]:
    """One for each feed, with the fields that any needs."""
    merged: dict[str, FeedUse] = {}
    for use in uses:
        earlier = merged.get(use.feed.name, use)
        if earlier.fields is None or use.fields is None:
            merged[use.feed.name] = FeedUse(use.feed)
        else:
            fields = {name.lower(): name for name in (*earlier.fields, *use.fields)}
            merged[use.feed.name] = FeedUse(use.feed, tuple(fields.values()))
    return list(merged.values())


@dataclass(frozen=True)
class FoundFeed:
    """A feed as the target's SQL reads it. Its query names the columns as the feed does."""

    columns: tuple[Column, ...]
    query: Query
    staged: StagedFeed | None = None
    # It may have more columns, as has a `SELECT *` that no database was asked about.
    is_partial: bool = False
    # Of an incremental feed, by the loader's name.
    increments: Mapping[str, Increment] = field(default_factory=dict)
    # Of a feed with tests: the feed as they see it, with all of its rows.
    delivered: "FoundFeed | None" = None
    # The rows that a test rejects, in the same columns. Their keys are not absent from a snapshot.
    rejected: Query | None = None

    def source(self, alias: str) -> Expr:
        """To select from, by column name. A query that only lists columns is its table."""
        listed, stored = sql.cols(self.query.named_selects), self.query.find(exp.Table)
        if stored is not None and self.query == sql.select(listed, stored.copy()):
            return sql.table(Relation(stored.name, stored.db, stored.catalog), alias)
        return sql.stage("feed", self.query, alias)


@dataclass(frozen=True)
class Context:
    dialect: Dialect
    load_date: datetime
    # The clock when the run began, in the project's zone.
    now: datetime
    settings: Settings
    variables: Variables
    # The schema of tables that name none, and the one that holds vaultflow's own tables.
    default_schema: str
    home_schema: str
    # A work table's place, and the start of its name.
    work_prefix: Relation
    # The names of the connections that reach the target, whose tables its SQL can read.
    target_names: frozenset[str] = frozenset()
    time_zone: str = "UTC"
    name_case: str | None = None
    type_mapping: TypeMapping | None = None
    cycle_id: int | None = None
    # This run may delete any share of a table.
    allow_deletes: bool = False
    # Every table of the schemas that the model touches, by lower-case schema and name.
    tables: Mapping[tuple[str, str], Table] = field(default_factory=dict)
    # By feed name. A feed that cannot be described yet is absent, unless data is to be loaded.
    feeds: Mapping[str, FoundFeed] = field(default_factory=dict)
    # Where the values of erased people would be, by a feed's name or a table's id.
    masks: Mapping[str | TableId, Sequence["Mask"]] = field(default_factory=dict)
    # The layouts of the wave's earlier models, which may not have been created yet.
    upstream: Mapping[TableId, Layout] = field(default_factory=dict)
    # The rows that each compiler's probes returned, by table and probe name.
    answers: Mapping[tuple[str, str], list[tuple[Any, ...]]] = field(default_factory=dict)
    # What the last `Note` of each table has kept in the ledger, by table.
    marks: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The tables whose other writers are noticed without a scan, and whose changed keys are kept.
    watched: frozenset[Relation] = frozenset()
    # The feeds hold only deltas, and the table is as its last load left it.
    reads_deltas: bool = False
    # The feeds hold only rows that were rejected before, and so are no snapshots.
    is_replay: bool = False

    @classmethod
    def offline(cls, model: Model) -> "Context":
        """For checks and layouts without a database: nothing is stored, and no feed described."""
        return cls(
            dialect=DuckDialect(),
            load_date=_ANY_TIME,
            now=_ANY_TIME,
            settings=Settings(),
            variables=Variables(),
            default_schema="main",
            home_schema=model.settings.schema_name or "main",
            work_prefix=Relation(""),
            target_names=frozenset({model.settings.target}),
        )

    def spell(self, name: str) -> str:
        """The name that a new object gets."""
        return self.dialect.spell(name, self.name_case)

    def derived_name(self, name: str) -> str:
        return shortened(self.spell(name), self.dialect.max_name_bytes)

    def stored(self, name: str, schema: str | None) -> Table | None:
        return self.tables.get(((schema or self.default_schema).lower(), name.lower()))

    def relation(self, name: str, schema: str | None) -> Relation:
        """Where a table is, or will be."""
        if stored := self.stored(name, schema):
            return stored.relation
        if schema and schema != self.home_schema:  # That one is spelled as the database has it.
            schema = self.spell(schema)
        return Relation(self.spell(name), schema or self.default_schema)

    def relation_for(self, model: Model, table: ModelTable) -> Relation:
        """Where a model's table keeps its own rows."""
        schema, name = next(model.stored_as(table))
        return self.relation(name, schema)

    def new_columns(self, layout: Layout) -> list[Column]:
        """A layout's columns as DDL would create them."""
        stored = self.stored(layout.name, layout.schema)
        columns = list(map(self._new_column, layout.columns))
        if stored is None:
            return self.dialect.storable(columns)
        missing = [column for column in columns if not stored.find(column.name)]
        added = {c.name: c for c in self.dialect.storable(missing, stored.columns)}
        return [added.get(column.name, column) for column in columns]

    def _new_column(self, column: Column) -> Column:
        mapped = self.type_mapping and self.type_mapping.sql_for(column.name, column.declared)
        sql_type = self.dialect.parse_type(mapped) if mapped else self.dialect.native(column.type)
        return Column(self.spell(column.name), sql_type, column.declared)

    def table(self, layout: Layout) -> Table:
        """A layout as it is stored. Columns that are missing appear as DDL would create them."""
        stored = self.stored(layout.name, layout.schema)
        if stored is None:
            columns = tuple(self.new_columns(layout))
            relation = self.relation(layout.name, layout.schema)
            return Table(relation, columns, exists=False, is_empty=True)
        if all(stored.find(column.name) for column in layout.columns):
            return stored
        missing = [column for column in self.new_columns(layout) if not stored.find(column.name)]
        return replace(stored, columns=(*stored.columns, *missing))

    def work_table(self, name: str) -> Relation:
        """A table that other tasks of this run can see. The run removes it."""
        full_name = shortened(self.work_prefix.name + name.lower(), self.dialect.max_name_bytes)
        return replace(self.work_prefix, name=full_name)
