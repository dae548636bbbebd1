"""Descriptions come from Hop's files too, survive `convert`, and reach dbt as text."""

import jinja2
import pytest
import yaml

from support import hop
from support.commands import vaultflow
from support.warehouse import day

JINJA = "{{ ref('x') }} {% raw %} {{{# a #}}} {% endraw %} ${UNSET}"


def sources(project):
    assert vaultflow("export", "dbt-sources", "--output", "dbt", "-p", project).code == 0
    return yaml.safe_load((project / "dbt/sources.yml").read_text())["sources"]


def descriptions(project):
    """As dbt would render them."""
    found = {}
    for table in sources(project)[0]["tables"]:
        found[table["name"]] = table.get("description")
        found |= {f"{table['name']}.{c['name']}": c.get("description") for c in table["columns"]}
    return {name: jinja2.Template(text).render() for name, text in found.items() if text}


@pytest.fixture
def described(duck):
    fields = ["id", hop.catalog_field("x") | {"description": "An x"}, "y", "z"]
    duck.feed("f", ["id", "x", "y", "z"], [("1", "a", "b", "c")])
    duck.record("f", fields, physicalTable={"databaseMetaName": "Vault", "tableName": "f"})
    hub, sat = hop.hub("hub_c", ["id"], ["f"]), hop.satellite("sat", "hub_c", "f", ["x", "y", "z"])
    hub["businessKeys"][0]["description"] = "A key"
    sat["attributes"][1]["description"] = JINJA
    duck.model("v.hdv", hub | {"description": "A hub"}, sat | {"description": "Hop's"})
    key = {"fieldName": "id", "documentation": {"description": "Documented"}}
    dimension = {"sourceType": "SQL", "sourceSql": "SELECT id FROM hub_c"}
    duck.model(
        "m.hdm", hop.table("DIMENSION", "dim", natural_keys={"natural_key": key}, **dimension)
    )
    duck.group("g", "v.hdv", "m.hdm")
    duck.options(
        feeds={"f": {"field_descriptions": {"Z": "A z"}}},
        tables={"sat": {"description": "Ours", "column_descriptions": {"load_date": "When"}}},
    )
    return duck


def test_those_of_hop_and_of_the_options_are_read_and_converted(described):
    expected = {"hub_c": "A hub", "hub_c.id": "A key", "dim.id": "Documented", "sat": "Ours"}
    expected |= {"sat.x": "An x", "sat.y": JINJA, "sat.z": "A z", "sat.load_date": "When"}
    assert descriptions(described.folder) == expected
    new = described.folder.with_name("new")
    assert vaultflow("convert", new, "-p", described.folder).code == 0
    assert descriptions(new) == expected


def test_dbt_sources_name_what_is_stored_and_replace_no_other_file(described):
    described.update("g", day(1))
    (source,) = sources(described.folder)
    assert {table["name"] for table in source["tables"]} == {"hub_c", "sat", "dim"}
    for table in source["tables"]:
        columns = ", ".join(f'"{column["name"]}"' for column in table["columns"])
        stored = f'"{source["schema"]}"."{table["name"]}"'
        assert described.bag(f"SELECT {columns} FROM {stored}") == described.bag(f"FROM {stored}")
    mine = described.write("mine.yml", "version: 2")
    assert vaultflow("export", "dbt-sources", "--output", mine, "-p", described.folder).code == 1
    assert mine.read_text() == "version: 2"
