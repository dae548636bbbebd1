"""What MariaDB says of its tables and results, as vaultflow's values."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from pymysql.constants import FIELD_TYPE, FLAG

from vaultflow.core.engines.maria.calls import text_sql
from vaultflow.core.engines.maria.dialect import MariaDialect
from vaultflow.core.model.types import Family
from vaultflow.core.sql.tables import Column, Relation, Table

Ask: TypeAlias = Callable[[str], Sequence[Sequence[Any]]]

_BINARY_CHARSET = 63
_SPELLINGS = {
    FIELD_TYPE.TINY: "tinyint",
    FIELD_TYPE.SHORT: "smallint",
    FIELD_TYPE.INT24: "mediumint",
    FIELD_TYPE.LONG: "int",
    FIELD_TYPE.LONGLONG: "bigint",
    FIELD_TYPE.FLOAT: "float",
    FIELD_TYPE.DOUBLE: "double",
    FIELD_TYPE.DATE: "date",
    FIELD_TYPE.TIME: "time",
    FIELD_TYPE.YEAR: "year",
    FIELD_TYPE.NULL: "longtext",
}


def tables(ask: Ask, dialect: MariaDialect, schema: str, name: str | None) -> list[Table]:
    return [own for where in _filters(ask, schema, name) for own in _tables(ask, dialect, where)]


def comments(ask: Ask, schema: str, name: str | None) -> Iterator[Sequence[Any]]:
    """In the form of `Comments._rows`, and without views."""
    for where in _filters(ask, schema, name):
        found = ask(
            f"""SELECT table_schema, table_name, FALSE, '', table_comment
            FROM information_schema.tables {where} AND table_type NOT IN ('VIEW', 'TEMPORARY')"""
        )
        names = {table for _, table, *_ in found}
        columns = ask(
            f"""SELECT table_schema, table_name, FALSE, column_name, column_comment
            FROM information_schema.columns {where}"""
        )
        yield from (row for row in (*found, *columns) if row[1] in names)


def plain_indexes(ask: Ask, table_sql: str) -> dict[str, list[str]]:
    """The columns of each index that enforces nothing, by its name."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    plain = "Non_unique = 1 AND Index_type = 'BTREE'"
    for _, _, index, _, column, *_ in ask(f"SHOW INDEX FROM {table_sql} WHERE {plain}"):
        found[index].append(column)
    return found


def _filters(ask: Ask, schema: str, name: str | None) -> Iterator[str]:
    """The server opens only the schemas that are named exactly."""
    named = f" AND LOWER(table_name) = LOWER({text_sql(name)})" if name else ""
    for (spelled,) in ask("SHOW DATABASES"):
        if spelled.lower() == schema.lower():
            yield f"WHERE table_schema = {text_sql(spelled)}{named}"


def _tables(ask: Ask, dialect: MariaDialect, where: str) -> Iterator[Table]:
    columns: defaultdict[str, list[Column]] = defaultdict(list)
    for table, column, spelling, collation in ask(
        f"""SELECT table_name, column_name, column_type, collation_name
        FROM information_schema.columns {where} ORDER BY ordinal_position"""
    ):
        if collation not in (None, dialect.exact_collation):
            spelling += f" COLLATE {collation}"
        columns[table].append(Column(column, dialect.parse_type(spelling)))
    indexes: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for table, index, column in ask(
        f"""SELECT table_name, index_name, column_name FROM information_schema.statistics
        {where} AND index_type = 'BTREE' ORDER BY seq_in_index"""
    ):
        indexes[table][index].append(column or "")
    for schema, table, kind in ask(
        f"""SELECT table_schema, table_name, table_type FROM information_schema.tables
        {where} AND table_type <> 'TEMPORARY'"""
    ):
        relation, found = Relation(table, schema), tuple(columns[table])
        own = tuple(map(tuple, indexes[table].values()))
        texts = (column for column in found if column.type.family is Family.TEXT)
        collated = frozenset(c.name for c in texts if " COLLATE " in (c.type.spelling or ""))
        yield Table(relation, found, is_view=kind == "VIEW", indexes=own, collated=collated)


def about(ask: Ask, columns: str, listing: str, relation: Relation, *tests: str) -> Sequence[Any]:
    """A relation's one row in a table of information_schema."""
    schema, name = text_sql(relation.schema or ""), text_sql(relation.name)
    where = " AND ".join([f"table_schema = {schema}", f"table_name = {name}", *tests])
    (row,) = ask(f"SELECT {columns} FROM information_schema.{listing} WHERE {where}")
    return row


def keys(ask: Ask) -> Iterator[Sequence[Any]]:
    """In the form of `Session.keys_query`."""
    found: defaultdict[tuple[Any, ...], list[Sequence[str]]] = defaultdict(list)
    for *key, own, other in ask(
        """SELECT table_schema, table_name, constraint_name, referenced_table_name,
            referenced_table_schema, column_name, referenced_column_name
        FROM information_schema.key_column_usage
        WHERE constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL
        ORDER BY ordinal_position"""
    ):
        found[tuple(key)].append((own, other))
    for (schema, table, name, parent, home), pairs in found.items():
        own, other = zip(*pairs, strict=True)
        yield schema, table, name, own, parent, home, other


def result_spelling(field: Any) -> str:
    """The column type that the protocol's description of a result's column stands for."""
    code, is_unsigned = field.type_code, bool(field.flags & FLAG.UNSIGNED)
    if code in (FIELD_TYPE.TINY, FIELD_TYPE.BIT) and field.length == 1:
        return "tinyint(1)"
    if code in _SPELLINGS:
        is_whole = _SPELLINGS[code].endswith("int")
        return f"{_SPELLINGS[code]} unsigned" if is_unsigned and is_whole else _SPELLINGS[code]
    if code in (FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL):
        digits = field.length - bool(field.scale) - (not is_unsigned)
        return f"decimal({max(digits, field.scale, 1)},{field.scale})"
    if code in (FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP):
        name = "datetime" if code == FIELD_TYPE.DATETIME else "timestamp"
        return f"{name}({min(field.scale, 6)})"
    if field.charsetnr == _BINARY_CHARSET:
        return "longblob"
    is_sized = code in (FIELD_TYPE.VAR_STRING, FIELD_TYPE.STRING) and field.length
    return f"varchar({field.length // 4})" if is_sized else "longtext"
