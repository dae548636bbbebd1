"""The tables and views of a schema, as feeds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.database import Database
from vaultflow.core.engines.foreign import ForeignSession, foreign_session
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.feeds import Feed, ParentKey, TableSource
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import ForeignKey, Keys, Relation, Table
from vaultflow.core.starter.found import MOST_COUNTED, Found, declared_type, named_fields
from vaultflow.core.starter.names import Names
from vaultflow.core.starter.rights import readable


@dataclass
class _Schema:
    """What can be read of it, and a line for each table that has lost something."""

    tables: list[Table]
    left_out: list[str]
    keys: dict[Relation, Keys]
    partition_keys: dict[Relation, Keys] = field(default_factory=dict)
    counted_rows: dict[Relation, int] = field(default_factory=dict)

    def count_rows(self, count: Callable[[Relation, str], int]) -> "_Schema":
        """`count` is given a column that can be read. The other tables are read whole anyway."""
        for table in self.tables:
            if self.keys.get(table.relation, Keys()).primary:
                with suppress(DatabaseError):  # Then no test is drafted on its rows.
                    self.counted_rows[table.relation] = count(table.relation, table.columns[0].name)
        return self


def discover_tables(
    connections: Connections, name: str, schema: str | None
) -> tuple[list[Found], list[str]]:
    """Also says what it has left out."""
    if connections.has_engine(name):
        found = _of_engine(connections.database(name), schema)
    else:
        with foreign_session(connections.address_of(name, None), connections.mask) as foreign:
            found = _of_foreign(foreign, schema)
    where = f"the schema '{schema}'" if schema else "the default schema"
    if found.left_out and not found.tables:
        problem = f"no table of {where} can be read. {found.left_out[0]}"
        raise VaultflowError(problem, "Grant this user SELECT on them, or connect as another.")
    if not found.tables:
        others = {relation.schema for relation in found.keys if relation.schema} - {"pg_catalog"}
        hint = choices(schema or "", others, "schemas") if others else "Check the user's rights."
        raise VaultflowError(f"{where} has no tables", f"Name another with --schema. {hint}")
    names, feeds = Names(), []
    for table in sorted(found.tables, key=lambda table: table.relation.name):
        relation = table.relation
        source = TableSource(
            connection=name, schema_name=schema and relation.schema, table=relation.name
        )
        feeds.append(_of_table(names.new(relation.name), source, table, found))
    return feeds, found.left_out


def _of_engine(database: Database, schema: str | None) -> _Schema:
    def probe(relation: Relation, names: Sequence[str]) -> None:
        query = sql.select(sql.cols(names), sql.table(relation)).limit(0)
        with database.session() as session:
            session.query(database.dialect.render(query))

    def count(relation: Relation, name: str) -> int:
        first = sql.select([sql.col(name)], sql.table(relation), limit=MOST_COUNTED)
        query = sql.select([sql.fn("COUNT", sql.lit(1))], sql.sub(first, "counted"))
        with database.session() as session:
            return int(session.query(database.dialect.render(query)).values[0][0])

    with database.session() as session:
        tables = _sources(session.describe_schema(schema or database.default_schema))
        keys, partition_keys = session.describe_keys(), session.describe_partition_keys()
    return _Schema(*readable(tables, probe), keys, partition_keys).count_rows(count)


def _of_foreign(session: ForeignSession, schema: str | None) -> _Schema:
    def count(relation: Relation, name: str) -> int:
        """These databases do not agree on how to limit a query."""
        batches = session.read(session.table_sql(relation, [name]), MOST_COUNTED)
        return len(next(batches, [()])[0])

    described = [session.describe_table(schema, name) for name in session.table_names(schema)]
    tables, left_out = readable(_sources(described), session.probe)
    keys = {table.relation: session.describe_keys(table.relation) for table in tables}
    return _Schema(tables, left_out, keys).count_rows(count)


def _sources(tables: list[Table]) -> list[Table]:
    return [t for t in tables if t.columns and not t.relation.name.startswith("vaultflow_")]


def _of_table(name: str, source: TableSource, table: Table, schema: _Schema) -> Found:
    """A key with a column that cannot be read is as none."""
    fields = named_fields({column.name: declared_type(column.type) for column in table.columns})
    by_column, relation = {field.column: field.name for field in fields}, table.relation
    keys = schema.keys.get(relation, Keys())
    of_partitions = schema.partition_keys.get(relation, Keys()).foreign
    foreign = (
        ParentKey(
            fields=tuple(by_column[column] for column in key.columns),
            parent=key.parent,
            parent_columns=key.parent_columns,
            parent_schema=None if key.parent_schema == relation.schema else key.parent_schema,
            constraint=key.name,
        )
        for key in (_as_spelled(key, schema.tables) for key in (*keys.foreign, *of_partitions))
        if by_column.keys() >= set(key.columns)
    )
    primary = keys.primary if by_column.keys() >= set(keys.primary) else ()
    feed = Feed(
        name=name,
        source=source,
        fields=fields,
        primary_key=tuple(by_column[column] for column in primary),
        foreign_keys=tuple(foreign),
        # The schema gate would miss these keys on the table itself.
        guessed_keys=bool(of_partitions),
        full_snapshot=True,
    )
    rows = schema.counted_rows.get(relation, 0)
    return Found(feed, relation.name, table.is_view, declares_key=bool(primary), counted_rows=rows)


def _as_spelled(key: ForeignKey, tables: list[Table]) -> ForeignKey:
    """SQLite gives a parent in the letter case in which the constraint was written."""
    alike = [
        table
        for table in tables
        if table.relation.name.lower() == key.parent.lower()
        and table.relation.schema == key.parent_schema
    ]
    if len(alike) != 1:
        return key
    (parent,) = alike
    exact = {column.name for column in parent.columns}
    spelled = {name.lower(): name for name in exact}
    columns = (n if n in exact else spelled.get(n.lower(), n) for n in key.parent_columns)
    return replace(key, parent=parent.relation.name, parent_columns=tuple(columns))
