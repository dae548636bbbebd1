"""A small database as the SQL statements that make it again."""

import re
import subprocess

from support import engines, postgres


def statements(url):
    dump = {"duckdb": _duckdb, "postgresql": _postgresql, "mariadb": _mariadb}
    return [statement.rstrip(";\n") for statement in dump[engines.engine_of(url)](url)]


def _fetch(cursor, query):
    cursor.execute(query)
    return cursor.fetchall()


def _insert(table, rows):
    """Sorted, so that two recordings differ only where their rows do."""
    listed = ",\n".join(sorted(f"  ({', '.join(row)})" for row in rows))
    return [f"INSERT INTO {table} VALUES\n{listed}"] if listed else []


def _duckdb(url):
    def literal(text):
        return "NULL" if text is None else "'" + text.replace("'", "''") + "'"

    with engines.cursor(url) as cursor:
        for name, create in _fetch(cursor, "SELECT table_name, sql FROM duckdb_tables ORDER BY 1"):
            rows = _fetch(cursor, f'SELECT CAST(COLUMNS(*) AS TEXT) FROM "{name}"')
            yield create
            yield from _insert(f'"{name}"', (map(literal, row) for row in rows))
        for objects in ("duckdb_indexes", "duckdb_views"):
            yield from (sql for (sql,) in _fetch(cursor, f"SELECT sql FROM {objects} ORDER BY 1"))


def _postgresql(url):
    command = [postgres.programs() / "pg_dump", "--no-owner", "--rows-per-insert=1000", url]
    dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    # Without the comments, and the lines that only set up psql's own session.
    dump = re.sub(r"(?m)^(--|\\|SET |SELECT pg_catalog\.set_config).*\n", "", dump)
    return [statement.strip() for statement in dump.split(";\n") if statement.strip()]


def _mariadb(url):
    with engines.cursor(url) as cursor:
        found = sorted(_fetch(cursor, "SHOW FULL TABLES"))
        for name in (name for name, kind in found if kind != "VIEW"):
            yield _fetch(cursor, f"SHOW CREATE TABLE `{name}`")[0][1]
            rows = _fetch(cursor, f"SELECT * FROM `{name}`")
            yield from _insert(f"`{name}`", (map(cursor.connection.escape, row) for row in rows))
        for name in (name for name, kind in found if kind == "VIEW"):
            yield _fetch(cursor, f"SHOW CREATE VIEW `{name}`")[0][1]
