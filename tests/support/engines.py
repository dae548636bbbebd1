"""The four engines behind one way to talk to them. Tests write PostgreSQL's SQL."""

import re
from contextlib import closing, contextmanager

import duckdb
import psycopg
import sqlglot
from sqlglot import exp

from support import mariadb, postgres, trino

ENGINES = ("duckdb", "postgresql", "mariadb", "trino")
SERVERS = {"postgresql": postgres, "mariadb": mariadb, "trino": trino}

_TYPE = exp.DataType.Type
_TYPES = {
    "mysql": {_TYPE.TIMESTAMP: "DATETIME(6)", _TYPE.VARBINARY: "LONGBLOB", _TYPE.TEXT: "LONGTEXT"},
    "trino": {_TYPE.TIMESTAMP: "TIMESTAMP(6)", _TYPE.SMALLINT: "INTEGER", _TYPE.CHAR: "VARCHAR"},
}
_TYPES["mysql"] |= {_TYPE.TIMESTAMPTZ: "TIMESTAMP(6)"}
_TYPES["trino"] |= {_TYPE.TIMESTAMPTZ: "TIMESTAMP(6) WITH TIME ZONE"}


def engine_of(url):
    scheme = url.partition(":")[0]
    return "mariadb" if scheme == "mysql" else scheme


def spelled(sql, engine):
    """One statement for that engine. What sqlglot cannot read is sent as it is."""
    dialect = {"mariadb": "mysql", "trino": "trino"}.get(engine)
    if dialect is None:
        return sql

    def respelled(node):
        if isinstance(node, exp.DataType) and node.this in _TYPES[dialect]:
            is_cast = isinstance(node.parent, exp.Cast) and node.this is not _TYPE.TIMESTAMP
            return node if is_cast and dialect == "mysql" else exp.var(_TYPES[dialect][node.this])
        if isinstance(node, exp.Cast) and node.to.this is _TYPE.TIMESTAMP:
            written = exp.alias_(node.this, "x")
            written.set("alias", exp.var(_TYPES[dialect][_TYPE.TIMESTAMP]))
            return exp.Anonymous(this="CAST", expressions=[written])
        is_time = node.is_string and re.fullmatch(r"\d{4}-\d\d-\d\d( [\d:.]+)?", node.name)
        if is_time and dialect == "trino" and not isinstance(node.parent, exp.Cast):
            return exp.var(f"TIMESTAMP '{node.name}'")  # Trino reads no text as a time.
        return node

    if sql.startswith("CREATE INDEX"):
        return sql
    try:
        tree = sqlglot.parse_one(sql, "postgres")
    except sqlglot.errors.SqlglotError:
        return sql
    return sql if isinstance(tree, exp.Command) else tree.transform(respelled).sql(dialect)


def spelled_source(sql, engine):
    """A model's SQL is respelled only for its casts, since it may hold templates and hints."""
    if engine not in ("mariadb", "trino"):
        return sql
    if engine == "trino":
        sql = re.sub(r"(?<!TIMESTAMP )'\$\{DM_LOAD_(FROM|TO)\}'", r"TIMESTAMP \g<0>", sql)
    casts = r"CAST\((?:[^()]|\([^()]*\))*\)|TIMESTAMP '[^'$]*'"
    return re.sub(casts, lambda found: spelled(found[0], engine), sql)


@contextmanager
def cursor(url):
    engine = engine_of(url)
    if engine == "duckdb":
        connection = duckdb.connect(url.removeprefix("duckdb:///"))
    elif engine == "postgresql":
        connection = psycopg.connect(url, autocommit=True)
    else:
        connection = SERVERS[engine].connect(url)
    with closing(connection), closing(connection.cursor()) as opened:
        yield opened
