"""The tables of a schema, or the CSV and Parquet files of a folder, as feeds."""

from dataclasses import dataclass, field
from pathlib import Path

from vaultflow.core.catalog.shapes import declared_as
from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.foreign import foreign_session
from vaultflow.core.feeds.csv_files import CsvReader
from vaultflow.core.feeds.csv_layout import SAMPLE_ROWS, HeaderError, find_layout
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.feeds import Feed, Field, ParentKey, TableSource
from vaultflow.core.model.sources import CsvSource, ParquetSource
from vaultflow.core.model.types import DataType, Family, Kind, SqlType
from vaultflow.core.model.vault.settings import VaultSettings
from vaultflow.core.sql.tables import Keys, Relation, Table
from vaultflow.core.starter.names import Names

_SUFFIXES = (".csv", ".tsv", ".parquet")
LOAD_DATE, RECORD_SOURCE = VaultSettings().load_date_column, VaultSettings().record_source_column


@dataclass
class Found:
    """A feed as it was discovered, with what a person has to decide about it."""

    feed: Feed
    # What foreign keys call it.
    table: str
    is_view: bool = False
    # By field name; under "" for the whole feed.
    decisions: dict[str, str] = field(default_factory=dict)


def named_fields(columns: dict[str, DataType]) -> tuple[Field, ...]:
    """Under plain names that the vault's own columns do not have."""
    names = Names([LOAD_DATE.lower(), RECORD_SOURCE.lower()])
    fields = (
        Field(name=names.new(column), type=declared, source_name=column)
        for column, declared in columns.items()
    )
    return tuple(f.but(source_name=None) if f.name == f.column else f for f in fields)


def discover_tables(connections: Connections, name: str, schema: str | None) -> list[Found]:
    keys: dict[Relation, Keys] = {}
    if connections.has_engine(name):
        database = connections.database(name)
        with database.session() as session:
            tables = session.describe_schema(schema or database.default_schema)
            keys = session.describe_keys()
    else:
        with foreign_session(connections.address_of(name, None), connections.mask) as foreign:
            tables = [foreign.describe_table(schema, t) for t in foreign.table_names(schema)]
    tables = [t for t in tables if t.columns and not t.relation.name.startswith("vaultflow_")]
    if not tables:
        others = {relation.schema for relation in keys if relation.schema} - {"pg_catalog"}
        hint = choices(schema or "", others, "schemas") if others else "Check the user's rights."
        where = f"the schema '{schema}'" if schema else "the default schema"
        raise VaultflowError(f"{where} has no tables", f"Name another with --schema. {hint}")
    names = Names()
    return [
        _of_table(
            names.new(table.relation.name), name, table, keys.get(table.relation, Keys()), schema
        )
        for table in sorted(tables, key=lambda table: table.relation.name)
    ]


def _of_table(name: str, connection: str, table: Table, keys: Keys, schema: str | None) -> Found:
    fields = named_fields({column.name: declared_type(column.type) for column in table.columns})
    by_column, relation = {field.column: field.name for field in fields}, table.relation
    foreign = (
        ParentKey(
            fields=tuple(by_column[column] for column in key.columns),
            parent=key.parent,
            parent_columns=key.parent_columns,
            parent_schema=None if key.parent_schema == relation.schema else key.parent_schema,
            constraint=key.name,
        )
        for key in keys.foreign
    )
    feed = Feed(
        name=name,
        source=TableSource(
            connection=connection, schema_name=schema and relation.schema, table=relation.name
        ),
        fields=fields,
        primary_key=tuple(by_column[column] for column in keys.primary),
        foreign_keys=tuple(foreign),
        full_snapshot=True,
    )
    return Found(feed, relation.name, is_view=table.is_view)


def declared_type(live: SqlType) -> DataType:
    if live.family is Family.OTHER:
        return DataType(kind=Kind.STRING)
    declared = declared_as(live)
    return declared.but(scale=None) if declared.kind is Kind.INTEGER else declared


def discover_files(
    place: Path, encoding: str, connections: Connections
) -> tuple[list[Found], list[str]]:
    """Also gives the names of the entries that are no such files. A CSV's fields are still text."""
    if not place.exists():
        problem = "--from names no folder that exists, and no database URL"
        raise VaultflowError(problem, "A URL is written as postgresql://user@host/database.")
    entries = sorted(place.iterdir()) if place.is_dir() else [place]
    entries = [entry for entry in entries if not entry.name.startswith((".", "~$"))]
    files = [entry for entry in entries if entry.is_file() and entry.suffix.lower() in _SUFFIXES]
    if not files:
        problem = f"{place} has no file that ends in {', '.join(_SUFFIXES)}"
        raise VaultflowError(problem, "Name the folder that holds them, or a database URL.")
    names = Names()
    found = [_of_file(names.new(file.stem), file, encoding, connections) for file in files]
    return found, [entry.name for entry in entries if entry not in files]


def _of_file(name: str, file: Path, encoding: str, connections: Connections) -> Found:
    feed = Feed(
        name=name, source=ParquetSource(file=str(file)), full_snapshot=True, at=Location(file=file)
    )
    if file.suffix.lower() == ".parquet":
        columns = open_reader(feed, connections).describe(None)
        types = {column.name: declared_type(column.type) for column in columns}
        return Found(feed.but(fields=named_fields(types)), name)
    source = CsvSource(file=str(file), encoding=encoding)
    head = CsvReader(feed.but(source=source), connections).head(file)
    try:
        header, _ = find_layout(head, source, None)
        if header is None:
            raise HeaderError("the file is empty", "Remove it, or add its header.", 1)
    except HeaderError as failure:
        at = Location(file=file, line=failure.line)
        raise VaultflowError(failure.problem, failure.remedy, at) from None
    # Each load sees for itself whether a blank follows the delimiter.
    source = source.but(delimiter=header.syntax.written.rstrip(" "))
    names = [cell.strip() for cell in header.record.cells]
    fields = named_fields(dict.fromkeys(filter(None, names), DataType(kind=Kind.STRING)))
    found = Found(feed.but(source=source, fields=fields), name)
    rows = header.rows_from(header.record.end, SAMPLE_ROWS)
    filled = {n for row in rows for n, cell in enumerate(row) if cell.strip()}
    if unnamed := [n for n in filled if not names[n]]:
        found.decisions[""] = (
            f"column {min(unnamed) + 1} of the file has no name, and is not loaded. "
            "To load it, name it there and add it to the fields."
        )
    return found
