"""Tables, queries and joins on a connection that has an engine, as SQL for that engine."""

from collections.abc import Generator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from vaultflow.core.compile.changed_keys import with_changed_rows
from vaultflow.core.compile.convert import convert
from vaultflow.core.engines.database import Database
from vaultflow.core.feeds.cursors import comparable_cursor, in_any_zone, within
from vaultflow.core.feeds.reader import Chunk, Reader, numbered, read_as
from vaultflow.core.model.feeds import Field, Format, QuerySource, TableSource
from vaultflow.core.model.portions import CursorRange
from vaultflow.core.model.sources import AliasedColumn, JoinSource
from vaultflow.core.model.types import TEXT, TIMES, Family, Kind
from vaultflow.core.sql import trees
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, col, select, sub, users_query, verbatim


class Selectable(NamedTuple):
    """Something to select from, with its columns."""

    columns: tuple[Column, ...]
    source: Expr
    # The columns that repeat a name: ("id", "_vf_again_1") for `SELECT a.id, b.id`.
    repeats: tuple[tuple[str, str], ...] = ()


class DatabaseReader(Reader):
    """Converts in SQL what it can, so that a feed on the target's connection stays there."""

    @cached_property
    def database(self) -> Database:
        source = (self.feed.source.parts() or (self.feed.source,))[0]
        assert isinstance(source, TableSource | QuerySource)
        return self.connections.database(source.connection, self.feed.at)

    @cached_property
    def rows(self) -> Selectable:
        return self._in_range(self._all_rows(), self.database)

    def _in_range(self, rows: Selectable, database: Database) -> Selectable:
        """The column is compared as it is, so that an index on it can serve."""
        wanted = self.feed.portion
        if not isinstance(wanted, CursorRange) or not (
            own := comparable_cursor(self, rows.columns)
        ):
            return rows
        cursor = col(own.name)
        where = within(cursor, wanted)
        if own.type.family is Family.INSTANT:
            local = database.dialect.local(cursor)
            where = trees.all_of(within(cursor, in_any_zone(wanted)), within(local, wanted))
        # A user who may read only the declared columns may not select all.
        declared = {field.column.lower() for field in self.feed.fields} | {own.name.lower()}
        used = [col(column.name) for column in rows.columns if column.name.lower() in declared]
        is_part = isinstance(self.feed.source, TableSource) and len(used) < len(rows.columns)
        selected = select(used if is_part else [trees.STAR], rows.source, where=where)
        return rows._replace(source=sub(selected, "source"))

    def _all_rows(self) -> Selectable:
        source = self.feed.source
        if isinstance(source, TableSource):
            found = self._table(source)
            return Selectable(found.columns, trees.table(found.relation))
        if isinstance(source, JoinSource):
            tables = {
                joined.alias: self._table(part)
                for joined in source.tables
                if isinstance(part := joined.feed.source, TableSource)
            }
            return joined_rows(self, self.database, source, tables)
        assert isinstance(source, QuerySource)
        sql, dialect = source.sql, self.database.dialect
        for marked in sorted(source.marked, key=lambda marked: marked.is_changed):
            relation = self._relation(marked.table)
            if marked.is_changed:
                sql = with_changed_rows(sql, marked.text, relation, dialect)
            else:
                sql = sql.replace(marked.text, dialect.relation_sql(relation))
        return query_rows(self.database, sql)

    def _relation(self, table: TableSource) -> Relation:
        """A table that the query's template names, as the query's own connection sees it."""
        owner = self.connections.database(table.connection, self.feed.at)
        schema = table.schema_name or owner.default_schema
        if owner.identity == self.database.identity:
            return self._table(table.but(schema_name=schema)).relation
        there = DatabaseReader(self.feed.but(source=table, portion=None), self.connections)._table(
            table
        )
        if relation := owner.seen_from(self.database, there.relation):
            return relation
        raise self.across_connections(table)

    def rows_for(self, target: Database) -> Selectable | None:
        """The rows as the target's own SQL reads them, if it can."""
        if target is self.database:
            return self.rows
        if not isinstance(self.feed.source, TableSource):
            return None
        found = self._table(self.feed.source)
        relation = self.database.seen_from(target, found.relation)
        return (
            self._in_range(Selectable(found.columns, trees.table(relation)), target)
            if relation
            else None
        )

    def _table(self, source: TableSource) -> Table:
        schema = source.schema_name or self.database.default_schema
        with self.database.session() as session:
            found = session.tables_of(schema, source.table)
            # A partition is described only when it is asked for by name.
            found = found or session.describe_schema(schema, source.table)
            if found:
                # Of names that differ only in case: the exact one, or else the engine's usual case.
                spelled = (source.table, self.database.dialect.fold(source.table))
                return max(found, key=lambda t: [t.relation.name == name for name in spelled])
            known = [other.relation.name for other in session.describe_schema(schema)]
        raise self.no_table(f"{schema}.{source.table}", source, known)

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        found = self.pick(self.rows.columns, names)
        read_in = self.database.dialect.feed_type
        return [Column(column.name, read_in(column.type).portable()) for column in found]

    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        return stream(self, self.database, self.rows, names)

    def dump(self, columns: Sequence[Column]) -> Generator[bytes, None, None]:
        """Described columns in the engine's own format."""
        dialect = self.database.dialect
        query = _copied(self, self.database, self.rows, [c.name for c in columns])
        typed = {c.name: dialect.cast(col(c.name), c.type) for c in columns}
        with self.database.session() as session:
            yield from session.dump(dialect.render(select(typed, sub(query, "c"))))

    def with_fields(self, fields: Sequence[Field]) -> "DatabaseReader":
        """A reader whose columns are these fields."""
        columns, query = converted(self, self.database, self.rows, fields)
        reader = DatabaseReader(self.feed, self.connections)
        reader.rows = Selectable(columns, sub(query, "fields"))
        return reader

    def follows_formats(self, fields: Sequence[Field]) -> bool:
        """Whether a field's format has a say in its values, which SQL then cannot give."""
        live = self.describe([field.column for field in fields])
        for field, column in zip(fields, live, strict=True):
            if column.type.family is not Family.TEXT:
                matters = field.type.kind is Kind.STRING and field.format.mask is not None
            elif field.type.kind in (None, Kind.STRING):
                matters = field.format.trim is not None
            else:
                matters = field.format != Format()
            if matters:
                return True
        return False


def query_rows(database: Database, sql: str) -> Selectable:
    """A user's query. Its columns are renamed by position if two have one name."""
    sql = database.dialect.without_ending(sql)
    with database.session() as session:
        columns = session.describe_query(sql)
        written = session.written_names(sql, columns)
    seen: dict[str, Column] = {}
    for position, column in enumerate(columns):
        name = f"_vf_again_{position}" if column.name.lower() in seen else column.name
        seen[name.lower()] = Column(name, column.type)
    names = [column.name for column in seen.values()]
    renamed = names if names != [column.name for column in columns] else ()
    first = tuple(column for column in columns if seen.get(column.name.lower()) == column)
    lower = [name.lower() for name in written]
    repeats = tuple(
        (names[lower.index(name)], names[position])
        for position, name in enumerate(lower)
        if name in lower[:position]
    )
    return Selectable(
        tuple(dict.fromkeys(first)), sub(users_query(sql), "source", renamed), repeats
    )


def _refuse_ambiguous(
    reader: Reader, database: Database, rows: Selectable, used: Sequence[Column]
) -> None:
    """A join's key may come twice, since the later one is the same or NULL."""
    dialect = database.dialect
    for name, again in rows.repeats:
        if all(column.name != name for column in used):
            continue
        first, later = dialect.cast(col(name), TEXT), dialect.cast(col(again), TEXT)
        differs = trees.any_of(trees.is_null(first.copy()), trees.not_(trees.eq(first, later)))
        query = select([col(again)], rows.source.copy())
        query = query.where(trees.all_of(trees.not_(trees.is_null(col(again))), differs)).limit(1)
        with database.session() as session:
            if session.query(dialect.render(query)).values:
                raise reader.fault(
                    f"needs the column '{name}', and its query has two of that name that differ",
                    "List the columns in the query, and rename or leave out one of the two.",
                )


def converted(
    reader: Reader, database: Database, rows: Selectable, fields: Sequence[Field]
) -> tuple[tuple[Column, ...], Query]:
    """The fields under their own names and in their declared types."""
    dialect, columns, values = database.dialect, [], {}
    live = reader.pick(rows.columns, [field.column for field in fields])
    _refuse_ambiguous(reader, database, rows, live)
    for field, column in zip(fields, live, strict=True):
        source = dialect.feed_type(column.type)
        wanted = dialect.native(read_as(field, source))
        label = f"field '{field.name}' of feed '{reader.feed.name}'"
        value = dialect.feed_value(col(column.name), column.type, wanted, label)
        values[field.name] = convert(dialect, value, source, wanted, label)
        columns.append(Column(field.name, wanted))
    return tuple(columns), select(values, rows.source)


def stream(
    reader: Reader, database: Database, rows: Selectable, names: Sequence[str]
) -> Generator[Chunk, None, None]:
    first = 0
    with database.session() as session:
        for batch in session.read(database.dialect.render(_copied(reader, database, rows, names))):
            yield Chunk(batch.columns, numbered(first))
            first += len(batch)


def _copied(reader: Reader, database: Database, rows: Selectable, names: Sequence[str]) -> Query:
    columns, query = converted(reader, database, rows, [Field(name=name) for name in names])
    values: dict[str, Expr] = {}
    for column in columns:
        value = values[column.name] = col(column.name)
        if column.type.family in TIMES:
            # Arrow has no infinity, and would carry it as some date.
            message = trees.concat(
                f"field '{column.name}' of feed '{reader.feed.name}' holds ",
                database.dialect.cast(value, TEXT),
                ", which cannot be copied to another connection\nTurn it into a date in a view.",
            )
            endless = trees.not_(trees.fn("ISFINITE", value))
            refusal = database.dialect.fail(message, column.type)
            values[column.name] = trees.case((endless, refusal), otherwise=value)
    return select(values, sub(query, "f"))


def joined_rows(
    reader: Reader, database: Database, source: JoinSource, tables: Mapping[str, Table]
) -> Selectable:
    """`tables` holds the stored table behind each alias."""

    def column(alias: str, name: str) -> Expr:
        return col(reader.pick(tables[alias].columns, [name])[0].name, alias)

    def of(aliased: AliasedColumn) -> Expr:
        return column(aliased.alias, aliased.column)

    driving, *others = source.tables
    joins = []
    for joined in others:
        other = trees.table(tables[joined.alias].relation, joined.alias)
        on = trees.all_of(*(trees.eq(of(a), column(joined.alias, b)) for a, b in joined.on))
        side = None if joined.kind == "INNER" else joined.kind
        joins.append(exp.Join(this=other, on=on, side=side))
    query = select(
        {name: of(aliased) for name, aliased in source.columns.items()},
        trees.table(tables[driving.alias].relation, driving.alias),
        *joins,
        where=verbatim(source.where) if source.where else None,
    )
    return query_rows(database, database.dialect.render(query))
