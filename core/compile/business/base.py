"""What the Business Vault's compilers share: reading inputs on any connection, and writing rows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar

from vaultflow.core.compile.accidents import DELETED_ROWS, STORED_ROWS, refuse_mass_deletion
from vaultflow.core.compile.audits import Wording
from vaultflow.core.compile.compiler import TableCompiler, TableInput, as_input
from vaultflow.core.compile.context import FeedUse
from vaultflow.core.compile.convert import comparable, convert
from vaultflow.core.compile.vault.layouts import cycle_columns, hash_column
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.functions import Functions
from vaultflow.core.engines.registry import functions_of
from vaultflow.core.model.base import Finding, VaultflowError, error
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import BusinessTable, RebuiltTable, SourceQuery
from vaultflow.core.model.feeds import Feed, TableSource
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.types import BIGINT, DataType, Family, SqlType
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub, Link, VaultTable
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import TARGET, Change, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Column, KeyReference, Layout, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, col, cols, op, select, stage, table

T = TypeVar("T", bound=BusinessTable)

_BEFORE = "_vf_rows_before"
_REBUILD = "The table is derived: make it anew with `vaultflow rebuild`."


def working_type(dialect: Dialect, declared: DataType) -> SqlType:
    return comparable(dialect.native(declared.stored()))


def working_name(position: int, name: str) -> str:
    """A user's column on its way through the SQL, named so that it clashes with no other."""
    return f"_vf_{position + 1}_{re.sub('[^a-z0-9]+', '_', name.lower())[:40]}"


class Need(NamedTuple):
    """Columns of a raw vault table with its `owner`, or of a source query."""

    table: VaultTable | SourceQuery
    owner: VaultModel | None
    columns: tuple[str, ...]


@dataclass(frozen=True)
class InputRows:
    """An input as the target's SQL reads it: a table, or else the query of a feed."""

    dialect: Dialect
    title: str
    table: Table
    query: Query | None = None

    def source(self, alias: str) -> Expr:
        if self.query:
            return stage("source_rows", self.query, alias)
        return table(self.table.relation, alias)

    def typed(self, name: str, alias: str) -> tuple[Expr, SqlType]:
        return col(self.table[name].name, alias), self.table[name].type

    def value(self, name: str, wanted: SqlType, alias: str) -> Expr:
        label = f"column '{name}' of {self.title}"
        return convert(self.dialect, *self.typed(name, alias), wanted, label)


class BusinessCompiler(TableCompiler[BusinessModel, T]):
    prefix: ClassVar[str]
    priority: ClassVar[int]
    # Its keys are those of its inputs, so an orphan is found there.
    wording = Wording(repeated_remedy=_REBUILD, orphans=None, validity_remedy=_REBUILD)

    def needs(self) -> Sequence[Need]:
        return ()

    def inputs(self) -> Mapping[str, TableInput]:
        queries = [need.table.name for need in self.needs() if need.owner is None]
        return {name: as_input(self.model.feeds[name]) for name in queries}

    def input_of(self, read: VaultTable | SourceQuery, owner: VaultModel | None) -> TableId | str:
        """What origins call it."""
        if isinstance(read, VaultTable) and owner:
            return self.model.raw_place(read, owner).id
        return read.name

    def feeds(self) -> Sequence[FeedUse]:
        found = ((self._feed(need), need.columns) for need in self.needs())
        return [FeedUse(feed, columns) for feed, columns in found if feed]

    def check(self) -> Iterator[Finding]:
        for need in self.needs():
            try:
                if not self._feed(need):
                    stored = self._stored(need)
                    for name in need.columns:
                        stored[name]
            except VaultflowError as failure:
                problem = f"{self.table} cannot read {need.table}: {failure.problem}"
                yield error(self.table.at, problem, failure.remedy)

    def build(self, steps: Iterable[Step], **more: Any) -> Pipeline:
        return self.assemble(self.prefix, steps, priority=self.priority, **more)

    # Inputs

    def rows(self, need: Need) -> InputRows:
        if feed := self._feed(need):
            return self.feed_rows(feed, str(need.table))
        return InputRows(self.dialect, str(need.table), self._stored(need))

    def feed_rows(self, feed: Feed, title: str) -> InputRows:
        found = self.context.feeds[feed.name]
        return InputRows(
            self.dialect, title, Table(Relation(feed.name), found.columns), found.query
        )

    def _feed(self, need: Need) -> Feed | None:
        """None for a table that the target's SQL reads directly."""
        if isinstance(need.table, SourceQuery):
            return self.model.feeds[need.table.name]
        assert need.owner is not None
        place = self.model.raw_place(need.table, need.owner)
        if place.connection in self.context.target_names:
            return None
        source = TableSource(
            connection=place.connection, schema_name=place.schema, table=place.name
        )
        return Feed(name=".".join(filter(None, place)), source=source, at=need.table.at)

    def _stored(self, need: Need) -> Table:
        assert need.owner is not None and isinstance(need.table, VaultTable)
        place = self.model.raw_place(need.table, need.owner)
        if place.id in self.context.upstream:  # This run gives it the columns that it lacks.
            return self.context.table(self.compiler_of(need.owner, need.table).layout())
        if stored := self.context.stored(place.name, place.schema):
            return stored
        problem = f"{self.context.relation(place.name, place.schema)} does not exist"
        raise VaultflowError(problem, f"Load {need.owner.path.name} first, or run their group.")

    # The table itself

    @cached_property
    def functions(self) -> Functions:
        return functions_of(self.dialect)

    @cached_property
    def content(self) -> list[Column]:
        """The stored columns that its inputs decide: all of the layout but the load cycle."""
        cycle = cycle_columns(self.model.settings)
        return [self.target[column.name] for column in self.layout().columns if column not in cycle]

    @cached_property
    def key_type(self) -> SqlType:
        return comparable(self.dialect.native(self.model.vault_settings.hashing.key_type))

    def key_column(self, name: str) -> Column:
        return hash_column(name, self.model.vault_settings.hashing)

    def laid_out(
        self,
        columns: Iterable[Column],
        key: Sequence[str],
        parents: Mapping[str, tuple[Hub | Link, VaultModel]],
        **more: Any,
    ) -> Layout:
        """`parents` gives the hub or link that a hash key column refers to."""
        settings, place = self.model.settings, self.model.place(self.table)
        references = []
        for column, (parent, owner) in parents.items():
            possible = owner.settings.target == settings.target and owner.has_primary_key(parent)
            enforced = settings.foreign_keys and possible
            references.append(
                KeyReference(column, parent, owner.settings, parent.hash_key, enforced)
            )
        return Layout(
            place.name,
            place.schema,
            (*columns, *cycle_columns(settings)),
            unique=tuple(key),
            primary_key=tuple(key) if settings.primary_keys else (),
            references=tuple(references),
            **more,
        )

    def fitted(self, values: Mapping[str, tuple[Expr, SqlType]]) -> dict[str, Expr]:
        """Values under the names, and in the types, that the table has in the database."""
        keys, fitted = {self.target[name].name for name in self.layout().unique}, {}
        for name, typed in values.items():
            column = self.target[name]
            value = convert(self.dialect, *typed, column.type, f"column '{column.name}'")
            if self.dialect.seeks and column.name in keys and column.type.family is Family.TEXT:
                # Under the collation that it was sorted by, no index would find its stored rows.
                value = self.dialect.uncollated(value)
            fitted[column.name] = value
        return fitted

    def rows_in(self, scratch: str, where: Expr | None = None) -> Query:
        """The `content` of a scratch table, which `where` calls TARGET."""
        return select(cols(c.name for c in self.content), table(scratch, TARGET), where=where)

    def add(self, rows: Query, title: str, when: Query | None = None) -> Change:
        """Insert rows of `content`, with this run's load cycle."""
        if cycle := self.model.settings.load_cycle:
            cycle_id = {cycle.column: self.dialect.constant(self.context.cycle_id, BIGINT)}
            rows = select(cols(rows.named_selects, "n") | cycle_id, stage("new_rows", rows, "n"))
        return Change(self.target, "add", rows, title=title, when=when)

    def replace(self, rows: Query, when: Query | None = None) -> list[Step]:
        changes: list[Step] = [
            Change(self.target, "remove", title="Delete all rows", when=when),
            self.add(rows, "Insert the new rows", when),
        ]
        # Counting afterwards spares a copy of the rows. A refusal rolls the changes back.
        stored = table(self.target.relation)
        lost = op(col("n"), "-", sql.row_count(stored))
        guards = self.refuse_shrinking(lost, col("n"), table(_BEFORE), when=when)
        if self.target.is_empty or not guards:
            return changes
        size = select({"n": sql.count()}, stored)
        return [Prepare(_BEFORE, size, title="Count the stored rows", when=when), *changes, *guards]

    def refuse_shrinking(
        self,
        lost: Expr,
        before: Expr,
        source: Expr,
        *,
        where: Expr | None = None,
        when: Query | None = None,
    ) -> list[Step]:
        """`source` gives both numbers of rows. A row that is replaced by another is not lost."""
        assert isinstance(self.table, RebuiltTable)
        return refuse_mass_deletion(
            self.context,
            select({DELETED_ROWS: lost, STORED_ROWS: before}, source, where=where),
            self.table.max_deleted_share,
            "its inputs now give so few rows that it would lose a share of its own",
            f"tables.{self.table.name}",
            when,
        )


AnyCompiler: TypeAlias = BusinessCompiler[Any]
