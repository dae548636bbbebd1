"""The tables and views of a schema, as feeds."""

from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.foreign import foreign_session
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.feeds import Feed, ParentKey, TableSource
from vaultflow.core.sql.tables import Keys, Relation, Table
from vaultflow.core.starter.found import Found, declared_type, named_fields
from vaultflow.core.starter.names import Names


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
