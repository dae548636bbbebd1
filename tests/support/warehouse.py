"""A project folder with real databases behind its connections `Vault` and `CRM`."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import duckdb
import pytest
from sqlalchemy import make_url

from support import engines, hop, mariadb
from support.engines import engine_of
from vaultflow.core.catalog.steps import ACTIONS
from vaultflow.core.ledger.tables import COPY_PREFIX, LEDGER_TABLES
from vaultflow.core.model.settings import Settings
from vaultflow.core.run import preview
from vaultflow.core.run.results import RunFailed, State
from vaultflow.core.run.state import Request, started
from vaultflow.core.run.update import update

SQL_TYPES = {"String": "TEXT", "Integer": "BIGINT", "Number": "DOUBLE PRECISION"}
SQL_TYPES |= {"BigNumber": "DECIMAL(30,8)", "Date": "TIMESTAMP", "Timestamp": "TIMESTAMP"}
SQL_TYPES |= {"Boolean": "BOOLEAN", "Binary": "BYTEA"}
ROOTS = {"hdv": "data-vault-model", "hbv": "business-vault-model", "hdm": "dimensional-model"}
SQL = ("sourceSql", "sqlQuery")
# The defaults that the pitfalls assume: trimmed, upper-cased, joined by ||, MD5 as hex.
VAULT = {"trimBusinessKeys": True, "generateUnknownRecord": False, "generateInvalidRecord": False}


def day(number):
    return datetime(2024, 1, number)


def bag(rows):
    """Rows for comparing in any order, with duplicates counting."""
    return Counter(map(tuple, rows))


class Threads:
    """Runs an update's steps without Prefect, which only the flow tests need."""

    def __init__(self, pool):
        self.pool = pool

    def call(self, label, step, *arguments):
        return self.pool.submit(step, *arguments).result()

    def submit(self, label, step, *arguments, after):
        return self.pool.submit(step, *arguments)


class Warehouse:
    def __init__(self, folder, engine, urls):
        self.folder, self.engine, self.urls = folder, engine, urls
        self.stays_open, self._open = False, {}
        # For the tests in which keys are only one more check.
        self.has_keys = engine != "trino"
        if folder.exists():
            return
        self.write("project-config.json", "{}")
        storage = {"FILE": {"storageDirectory": "${PROJECT_HOME}/catalog-data"}}
        self.metadata("data-catalog", "local-catalog", enabled=True, catalog=storage)

    # The project

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def metadata(self, kind, name, **keys):
        return self.write(f"metadata/{kind}/{name}.json", json.dumps({"name": name, **keys}))

    def options(self, **sections):
        """Write vaultflow.yaml."""
        self.write("vaultflow.yaml", json.dumps(sections, indent=1))

    def group(self, name, *models):
        lists = {
            "hdv": "data_vault_model",
            "hbv": "business_vault_model",
            "hdm": "dimensional_model",
        }
        entries = {key: [m for m in models if m.endswith(end)] for end, key in lists.items()}
        self.metadata("resource-definition-group", name, **entries)

    def model(self, path, *tables, config=None, **elements):
        """Write a model file of the layer that its suffix names."""
        suffix = path.rpartition(".")[2]
        usual = {"targetDatabase": "Vault", **(VAULT if suffix == "hdv" else {})}
        tables = [
            table | {k: engines.spelled_source(table[k], self.engine) for k in SQL if table.get(k)}
            for table in tables
        ]
        content = {"configuration": usual | (config or {}), "tables": {"table": list(tables)}}
        return self.write(path, hop.xml(ROOTS[suffix], content | elements))

    def record(self, name, fields, source=None, **keys):
        """Write a catalog source. `fields` are specs for `hop.typed`, or whole fields."""
        fields = [hop.catalog_field(f) if isinstance(f, str) else f for f in fields]
        described = {"sourceIndicator": name, "deliveryType": "FULL_SNAPSHOT", "fields": fields}
        record = {"name": name, "type": "DV_SOURCE", "dvSource": described | (source or {}), **keys}
        path = f"catalog-data/hop/{self.folder.name}/sources/{name}.json"
        return self.write(path, json.dumps(record, indent=1))

    def feed(self, name, fields, rows=(), on="Vault", **source):
        """A catalog source, and the table of the same name behind it."""
        self.record(name, fields, source, physicalTable={"databaseMetaName": on, "tableName": name})
        columns = (f'"{f["name"]}" {SQL_TYPES[f["dataType"]]}' for f in map(hop.typed, fields))
        create = f'CREATE TABLE "{name}" ({", ".join(columns)})'
        self.execute(f'DROP TABLE IF EXISTS "{name}"', create, on=on)
        self.fill(name, rows, on=on)

    # The databases

    def cursor(self, on="Vault"):
        url = self.urls[on]
        if self.stays_open and url.startswith("duckdb") and url not in self._open:
            self._open[url] = duckdb.connect(url.removeprefix("duckdb:///"))
        return engines.cursor(url)

    def close(self):
        """Let another process have the DuckDB files."""
        while self._open:
            self._open.popitem()[1].close()

    def execute(self, *statements, on="Vault"):
        with self.cursor(on) as cursor:
            for statement in statements:
                cursor.execute(engines.spelled(statement, engine_of(self.urls[on])))

    def fill(self, table, rows, on="Vault"):
        """Replace a table's rows."""
        rows, engine = list(rows), engine_of(self.urls[on])
        mark, name = "?" if engine in ("duckdb", "trino") else "%s", f'"{table}"'
        with self.cursor(on) as cursor:
            cursor.execute(engines.spelled(f"DELETE FROM {name}", engine))
            if not rows:
                return
            marks = [mark] * len(rows[0])
            if engine == "trino":  # It converts nothing by itself.
                columns = cursor.execute(f"SHOW COLUMNS FROM {name}").fetchall()
                marks = [f"CAST(? AS {column[1]})" for column in columns]
                if len(rows[0]) < len(marks):
                    marks[len(rows[0]) :] = ["NULL"] * (len(marks) - len(rows[0]))
            listed = ", ".join([f"({', '.join(marks)})"] * len(rows))
            insert = engines.spelled(f"INSERT INTO {name} SELECT", engine).partition(" SELECT")[0]
            cursor.execute(f"{insert} VALUES {listed}", [v for row in rows for v in row])

    def rows(self, query, on="Vault"):
        with self.cursor(on) as cursor:
            cursor.execute(engines.spelled(query, engine_of(self.urls[on])))
            return list(map(tuple, cursor.fetchall()))

    def bag(self, query, on="Vault"):
        return bag(self.rows(query, on))

    def value(self, query, on="Vault"):
        ((value,),) = self.rows(query, on)
        return value

    def other_schema(self):
        """A name of this test's own. On Trino and MariaDB, tests share their server's schemas."""
        return f"{self.schema()}_ops"

    def schema(self, on="Vault"):
        """The connection's default."""
        usual = {"duckdb": "main", "postgresql": "public"}.get(engine_of(self.urls[on]))
        return usual or make_url(self.urls[on]).database.rpartition("/")[2]

    def tables(self, on="Vault"):
        """All but the ledger's, and those that hold rows for undo."""
        own = f"table_schema LIKE '{self.schema(on)}%'"
        if engine_of(self.urls[on]) in ("duckdb", "postgresql"):
            own = "table_schema NOT IN ('pg_catalog', 'information_schema')"
        query = f"SELECT table_name FROM information_schema.tables WHERE {own}"
        names = {name for (name,) in self.rows(query, on)} - LEDGER_TABLES
        return {name for name in names if not name.lower().startswith(COPY_PREFIX)}

    def reset(self):
        """Empty every database, between the examples of a property test."""
        self.close()
        for name, url in self.urls.items():
            if url.startswith("duckdb"):
                (self.folder.parent / f"{name}.duckdb").unlink(missing_ok=True)
                continue
            schema, cascade = self.schema(name), "" if url.startswith("mysql") else " CASCADE"
            create = mariadb.CREATE if url.startswith("mysql") else "CREATE SCHEMA {}"
            with self.cursor(name) as cursor:
                cursor.execute(f"DROP SCHEMA {schema}{cascade}")
                cursor.execute(create.format(schema))

    # Runs

    def _request(self, what, **parameters):
        kind = "model" if "." in what else "group"
        return Request(project=str(self.folder), **{kind: what}, **parameters)

    def update(self, what, load_date=None, settings=None, *, retry_of=None, **parameters):
        """Load a model file or a group through the update path. Raises RunFailed as a flow does."""
        request = self._request(what, load_date=load_date, **parameters)
        staging = {"pipeline_staging_folder": str(self.folder.parent / "staging")}
        chosen = Settings(**staging | (settings or {}))
        with started(request, chosen, {}, writes=True) as run, ThreadPoolExecutor(8) as pool:
            run.retry_of = retry_of
            result = update(run, Threads(pool), ACTIONS)
        if result.state is State.FAILED:
            raise RunFailed(result)
        return result

    def refused(self, what, load_date=None, *, match, **arguments):
        """Require the update to fail with a message that the pattern finds, and give its result."""
        with pytest.raises(RunFailed, match=match) as failure:
            self.update(what, load_date, **arguments)
        return failure.value.result

    def check(self, what, **parameters):
        with started(self._request(what, **parameters), Settings(), {}, writes=False) as run:
            return preview.check(run)

    def plan(self, what, **parameters):
        with started(self._request(what, **parameters), Settings(), {}, writes=False) as run:
            planned = preview.plan(run)
        assert [finding for finding in planned.findings if finding.is_error] == []
        return planned.models
