"""What an engine does at run time, on one thread's line to its database."""

import logging
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from vaultflow.core.engines.dialect import Command, Dialect
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.types import SqlType
from vaultflow.core.sql.pipeline import Change, Prepare
from vaultflow.core.sql.tables import Column, ForeignKey, Keys, Relation, Table

if TYPE_CHECKING:
    import pyarrow as pa

    from vaultflow.core.engines.database import Database

log = logging.getLogger("vaultflow")

# Every work table's name starts with this, so that a run can remove what a killed one left.
WORK_PREFIX = "vaultflow_work_"


class DatabaseError(VaultflowError):
    """The engine refused a statement or a connection."""


class QueryResult(NamedTuple):
    names: list[str]
    values: list[tuple[Any, ...]]


class Dependents(NamedTuple):
    """Statements that take away, and put back, what stops a relation from being altered."""

    before: list[str]
    after: list[str]


class Remade(NamedTuple):
    """What takes the place of a relation: a TABLE or a VIEW, and the names of its columns."""

    kind: str
    columns: Sequence[str]


class ViewOptions(NamedTuple):
    """What a view was given beside its query, as the words before VIEW and after its name."""

    before: str = ""
    after: str = ""
    # It shows each reader what that reader's own rights allow.
    as_invoker: bool = False


_described: ContextVar[dict[tuple[object, str], list[Table]] | None] = ContextVar(
    "vaultflow_described", default=None
)


@contextmanager
def unchanging_tables() -> Iterator[None]:
    """While nothing runs DDL, `Session.tables_of` describes each schema once."""
    known = _described.get()
    token = _described.set({} if known is None else known)
    try:
        yield
    finally:
        _described.reset(token)


def described_keys(rows: Iterable[Sequence[Any]]) -> dict[Relation, Keys]:
    """From the rows of a `keys_query`."""
    found: dict[Relation, Keys] = {}
    for schema, table, name, own, parent, home, other in rows:
        keys = found.get(relation := Relation(table, schema), Keys())
        if parent:
            foreign = ForeignKey(name, tuple(own), parent, home, tuple(other))
            found[relation] = replace(keys, foreign=(*keys.foreign, foreign))
        else:
            found[relation] = replace(keys, primary=tuple(own))
    return found


def described_tables(
    dialect: Dialect, columns: Iterable[Sequence[Any]], indexes: Iterable[Sequence[Any]] = ()
) -> list[Table]:
    """The tables behind a catalog's rows, of which there is one for each column and index."""
    found: defaultdict[tuple[Relation, bool], list[Column]] = defaultdict(list)
    collated: defaultdict[Relation, frozenset[str]] = defaultdict(frozenset)
    for schema, table, is_view, column, spelling, is_collated in columns:
        relation = Relation(table, schema)
        found[relation, is_view].append(Column(column, dialect.parse_type(spelling)))
        if is_collated:
            collated[relation] |= {column}
    indexed: defaultdict[Relation, tuple[tuple[str, ...], ...]] = defaultdict(tuple)
    for schema, table, names in indexes:
        indexed[Relation(table, schema)] += (tuple(names),)
    return [
        Table(name, tuple(own), is_view=is_view, indexes=indexed[name], collated=collated[name])
        for (name, is_view), own in found.items()
    ]


class Session(ABC):
    """One thread's line to the database. Outside `transaction`, each statement commits."""

    tables: tuple[str, ...] = ()
    # Gives a row for each key: schema, table, and a ForeignKey's fields. A primary has no parent.
    keys_query: ClassVar[str]
    work_table_sql: ClassVar[str] = "CREATE TABLE {}"
    lender: "Database"
    # Where an engine without temporary tables keeps its scratch, and what the load writes to.
    home_schema: str | None = None
    changed: Collection[Relation] = ()
    last_progress = 0.0
    # How far the running statement has come, if the engine tells.
    percent: float | None = None
    cancelled = False
    # Whether CREATE OR REPLACE VIEW may take columns away, or change them.
    reshapes_views: ClassVar[bool] = True

    def advance(self) -> None:
        """Called before each statement and batch, which is also where a cancel takes hold."""
        self.last_progress = time.monotonic()
        if self.cancelled:
            raise DatabaseError("the run was cancelled")

    @abstractmethod
    def execute(self, sql: str) -> int:
        """Run a statement and give the number of rows that it wrote."""

    def run(self, command: Command) -> int:
        """As `execute`, inside a transaction."""
        return self.execute(command.sql)

    def apply(self, step: Prepare | Change) -> int:
        """Run a step inside a transaction, and count its rows."""
        counts = [self.run(command) for command in self.lender.dialect.commands(step)]
        return counts[0] if isinstance(step, Prepare) else counts[-1]

    def execute_script(self, sql: str) -> None:
        """Run a user's statements."""
        self.execute(sql)

    @abstractmethod
    def query(self, sql: str) -> QueryResult: ...

    @abstractmethod
    def cancel(self) -> None:
        """Stop the running statement, from another thread."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def describe_schema(self, schema: str, name: str | None = None) -> list[Table]:
        """The tables and views of a schema, or those of one name; both in any letter case.

        Partitions are left out unless they are named.
        """

    def tables_of(self, schema: str, name: str | None = None) -> list[Table]:
        """As `describe_schema`, but from memory under `unchanging_tables`."""
        if (known := _described.get()) is None:
            return self.describe_schema(schema, name)
        if (key := (self.lender, schema.lower())) not in known:
            known[key] = self.describe_schema(schema)
        return [t for t in known[key] if name is None or t.relation.name.lower() == name.lower()]

    def _key_rows(self) -> Iterable[Sequence[Any]]:
        return self.query(self.keys_query).values

    def describe_keys(self) -> dict[Relation, Keys]:
        """Of every table that has a primary or foreign key."""
        return described_keys(self._key_rows())

    def describe_partition_keys(self) -> dict[Relation, Keys]:
        """The foreign keys that partitions declare for themselves, by their partitioned table."""
        return {}

    def has_schema(self, schema: str) -> bool:
        names = self.query("SELECT schema_name FROM information_schema.schemata").values
        return any(name.lower() == schema.lower() for (name,) in names)

    @abstractmethod
    def describe_query(self, sql: str) -> tuple[Column, ...]: ...

    @abstractmethod
    def read(self, sql: str) -> Iterator["pa.RecordBatch"]:
        """Stream a query's rows. Decimals may arrive as text."""

    @abstractmethod
    def bulk_load(self, relation: Relation, batches: Iterable["pa.RecordBatch"]) -> int:
        """Append batches whose columns are in the table's order, and count their rows."""

    def dump(self, sql: str) -> Iterator[bytes]:
        """Stream a query's rows in the engine's own format, if its Database has a `dump_format`."""
        raise NotImplementedError

    def restore(self, relation: Relation, dumped: Iterable[bytes]) -> int:
        """Append a `dump` whose columns have exactly the table's types, and count its rows."""
        raise NotImplementedError

    def create_work_table(self, relation: Relation, columns: Sequence[Column]) -> None:
        dialect = self.lender.dialect
        name, definitions = dialect.relation_sql(relation), map(dialect.column_sql, columns)
        self.execute(f"DROP TABLE IF EXISTS {name}")
        self.execute(self.work_table_sql.format(f"{name} ({', '.join(definitions)})"))

    def private_sql(self, relations: Iterable[Relation]) -> list[str]:
        """Statements that take new tables from the roles that could only read them."""
        return []

    def unwritable(self, relations: Iterable[Relation]) -> list[Relation]:
        """Those that the engine can tell this role may not add rows to."""
        return []

    def dependents(self, relation: Relation, remade: Remade | None = None) -> Dependents:
        """What blocks a change of column type, or is lost when the relation is remade."""
        return Dependents([], [])

    @abstractmethod
    def is_defined_as(self, view: Relation, sql: str) -> bool:
        """Whether the view is what this query would give now. No reader has to be waited for.

        An engine keeps a query in its own words, so a trial view is made to compare with.
        """

    def written_names(self, sql: str, described: Sequence[Column]) -> list[str]:
        """The names that a query gives its columns, before the engine tells equal ones apart."""
        return [column.name for column in described]

    def view_options(self, view: Relation) -> ViewOptions:
        return ViewOptions()

    def retype_sql(
        self, table: Table, column: Column, wanted: SqlType, using: str | None = None
    ) -> list[str]:
        """The statements that widen a column, or with `using`, convert it."""
        dialect = self.lender.dialect
        alter = f"ALTER TABLE {dialect.relation_sql(table.relation)}"
        change = f"ALTER COLUMN {dialect.quote(column.name)} TYPE {dialect.type_sql(wanted)}"
        return [f"{alter} {change}" + (f" USING {using}" if using else "")]

    def remake_sql(self, stored: Table, query: str) -> list[str]:
        """The statements that put a new table in the place of a table or view, as one change."""
        name = self.lender.dialect.relation_sql(stored.relation)
        drop = f"DROP {'VIEW' if stored.is_view else 'TABLE'} {name}"
        return [drop, f"CREATE TABLE {name} AS {query}"]

    @contextmanager
    def loading(self, schema: str | None, changed: Collection[Relation] = ()) -> Iterator[None]:
        """The transaction of a load into a schema that the run has locked."""
        self.home_schema, self.changed = schema, changed
        with self.transaction():
            yield

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Read one snapshot, and commit whole or not at all. Scratch tables end with it."""

    def change_structure(self, statements: Sequence[str]) -> None:
        """Run all of the DDL or none."""
        with self.transaction():
            self.limit_lock_waits()
            for statement in statements:
                self.execute(statement)

    def limit_lock_waits(self) -> None:  # noqa: B027 - only some engines make readers queue
        """Make this transaction fail, rather than keep readers queueing behind its DDL."""

    def refresh_statistics(self, relation: Relation, written: int) -> None:  # noqa: B027
        """Tell the planner about a table, if `written` rows have changed it much."""
