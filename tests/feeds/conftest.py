"""One feed, `things`, loaded into a hub on its first field and a satellite with the others."""

import json

import pytest

from support import hop
from support.warehouse import day

MODEL = "things.hdv"


class Things:
    def __init__(self, warehouse, model_file=MODEL):
        self.warehouse, self.model_file = warehouse, model_file
        self.write, self.execute, self.folder = warehouse.write, warehouse.execute, warehouse.folder

    def define(self, fields, kind="DATABASE", used=None, options=None, source=None, **keys):
        """`options` holds the inputOptions of some fields, and `used` the specs that are loaded."""
        listed = [hop.catalog_field(spec) for spec in fields]
        listed = [field | {"inputOptions": (options or {}).get(field["name"])} for field in listed]
        self.warehouse.record("things", listed, {"sourceType": kind, **(source or {})}, **keys)
        return self.model(used or fields)

    def model(self, specs):
        key, *attributes = specs
        self.names = [hop.typed(spec)["name"] for spec in specs]
        self.warehouse.model(
            MODEL,
            hop.hub("hub_thing", [key], ["things"]),
            hop.satellite("sat_thing", "hub_thing", "things", attributes),
        )
        return self

    def table(self, fields, on="CRM", name="things", **arguments):
        table = {"databaseMetaName": on, "tableName": name}
        return self.define(fields, physicalTable=table, **arguments)

    def files(self, fields, kind, files=None, **arguments):
        where = {"folder": "${PROJECT_HOME}/in", "includeFileMask": rf".*\.{kind.lower()}"}
        return self.define(fields, kind, physicalFile=where | (files or {}), **arguments)

    def csv(self, fields, content, layout=None, **arguments):
        self.write("in/things.csv", content)
        return self.files(fields, "CSV", source={"csvFormat": layout}, **arguments)

    def replaced(self, **keys):
        self.warehouse.options(feeds={"things": {"replacement": keys}})
        return self

    def load(self):
        """The loaded rows, by key."""
        self.warehouse.update(self.model_file, day(1))
        columns = ", ".join(f'"{name}"' for name in self.names)
        query = f"SELECT {columns} FROM hub_thing JOIN sat_thing USING (thing_hk) ORDER BY 1"
        return self.warehouse.rows(query)

    def refused(self, match):
        """The load fails, and writes no row."""
        self.warehouse.refused(self.model_file, day(1), match=match)
        for table in self.warehouse.tables() & {"hub_thing", "sat_thing"}:
            assert self.warehouse.value(f"SELECT COUNT(*) FROM {table}") == 0

    def errors(self):
        """What the check finds."""
        findings = self.warehouse.check(self.model_file)
        return "\n".join(str(found) for found in findings if found.is_error)


@pytest.fixture
def things(duck):
    return Things(duck)


@pytest.fixture
def things_on_each(warehouse):
    return Things(warehouse)


@pytest.fixture
def things_on(warehouse_on):
    return lambda engine, crm: Things(warehouse_on(engine, crm=crm))


class YamlThings(Things):
    """The same, in YAML. The first field is the key."""

    def declare(self, source, fields, **keys):
        self.names = list(fields)
        self.write("feeds/things.yaml", json.dumps({"source": source, "fields": fields, **keys}))
        hub = {"kind": "hub", "keys": self.names[0], "feeds": "things"}
        satellite = {"kind": "satellite", "parent": "hub_thing", "feed": "things"}
        tables = {"hub_thing": hub, "sat_thing": satellite}
        self.write("things.dv.yaml", json.dumps({"tables": tables}))
        return self

    def in_csv(self, fields, content, **source):
        self.write("in/things.csv", content)
        return self.declare({"kind": "csv", "folder": "in", **source}, fields)


@pytest.fixture
def feed(duck):
    return YamlThings(duck, "things.dv.yaml")


@pytest.fixture
def feed_on_each(warehouse):
    return YamlThings(warehouse, "things.dv.yaml")
