"""Finding a feed's record, and reading it."""

import json

import pytest

from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.feeds import find_feed
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.feeds import TableSource

TABLE = {"databaseMetaName": "CRM", "tableName": "t"}
SOURCES = "catalog-data/hop/project/sources"


def find(duck, name="things", catalog=None):
    return find_feed(Project(duck.folder), name, catalog, Location(file=duck.folder / "m.hdv"))


def add_catalog(duck, name, enabled=True):
    storage = {"FILE": {"storageDirectory": name}}
    duck.metadata("data-catalog", name, enabled=enabled, catalog=storage)
    record = duck.record("things", ["id"], {"sourceIndicator": name}, physicalTable=TABLE)
    duck.write(f"{name}/hop/project/sources/things.json", record.read_bytes())


def test_the_catalog_is_the_named_the_only_or_the_usual_one(duck):
    for name in ("local-catalog", "a", "b"):
        add_catalog(duck, name)
    assert find(duck, catalog="b").record_source == "b"
    assert find(duck).record_source == "local-catalog"
    add_catalog(duck, "local-catalog", enabled=False)
    with pytest.raises(VaultflowError, match="2 enabled catalogs"):
        find(duck)
    add_catalog(duck, "b", enabled=False)
    assert find(duck).record_source == "a"
    with pytest.raises(VaultflowError, match="disabled"):
        find(duck, catalog="b")


def test_a_renamed_project_finds_its_sources_and_says_so(duck, caplog):
    duck.record("things", ["id"], physicalTable=TABLE)
    keys = duck.folder / "catalog-data/hop"
    (keys / "project").rename(keys / "old")
    assert find(duck).source == TableSource(connection="CRM", table="t")
    assert "those under 'old' are used" in caplog.text
    (keys / "older/sources").mkdir(parents=True)
    with pytest.raises(VaultflowError, match=r"project_key .* old, older"):
        find(duck)
    duck.options(project_key="old")
    assert find(duck).name == "things"


def test_an_old_record_has_custom_properties_and_a_layout_in_xml(duck):
    values = {
        "databaseName": "CRM",
        "tableName": "t",
        "deliveryType": "FULL_SNAPSHOT",
        "group": "g",
    }
    meta = "<value-meta><type>{}</type><name>{}</name><length>{}</length></value-meta>"
    metas = meta.format("Integer", "id", 9) + meta.format(2, "s", -1)
    record = {
        "type": "DV_SOURCE",
        "customProperties": {key: {"type": "STRING", "value": v} for key, v in values.items()},
        "rowMetaXml": f"<row-meta>{metas}</row-meta>",
    }
    duck.write(f"{SOURCES}/things.json", "\ufeff" + json.dumps(record))
    feed = find(duck)
    assert (feed.source.table, feed.full_snapshot, feed.group) == ("t", True, "g")
    assert [(f.name, str(f.type)) for f in feed.fields] == [("id", "integer(9)"), ("s", "string")]
    duck.record("things", [{"name": "id"}], physicalTable=TABLE, rowMetaXml=record["rowMetaXml"])
    assert [str(field.type) for field in find(duck).fields] == ["integer(9)"]


@pytest.mark.parametrize(
    ("number", "name", "kind"),
    [
        (5, "VARCHAR", "integer"),
        (2, "pg_catalog.int4", "integer"),
        (0, "numeric(9,2)", "decimal"),
        (None, "uuid", "string"),
        (10, "Internet Address", "string"),
    ],
)
def test_types(duck, number, name, kind):
    field = {"name": "x", "hopType": number, "sourceDataType": name}
    duck.record("things", [field], physicalTable=TABLE)
    assert find(duck).fields[0].type.kind == kind


@pytest.mark.parametrize(
    ("fields", "source", "keys", "message"),
    [
        (["id"], {"sourceType": "KAFKA"}, {}, "'KAFKA', which is not a known"),
        (["id"], {"deliveryType": "FULL"}, {}, "'FULL', which is not a known"),
        ([{"name": "id", "hopType": 99}], {}, {}, "hopType 99"),
        ([], {}, {}, "has no fields"),
        (["id", "ID"], {}, {}, "two fields named"),
        (["id"], {}, {"type": "DV_HUB"}, "not a feed"),
        (["id"], {}, {"physicalTable": None}, "which table"),
        (["id"], {"sourceType": "CSV"}, {}, "either a folder or one file"),
        (["id"], {"sourceType": "CSV"}, {"physicalFile": {"folder": "${NOPE}"}}, "NOPE is not set"),
    ],
)
def test_faulty_records(duck, fields, source, keys, message):
    duck.record("things", fields, source, **{"physicalTable": TABLE} | keys)
    with pytest.raises(VaultflowError, match=message):
        find(duck)


def test_names_are_exact_and_stay_in_the_catalog(duck):
    duck.record("things", ["id"], physicalTable=TABLE)
    with pytest.raises(VaultflowError, match="Did you mean 'things'"):
        find(duck, "Things")
    for name in ("../../../../project-config", "..\\sources\\things"):
        with pytest.raises(VaultflowError, match="leaves the catalog"):
            find(duck, name)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "'kind' is missing"),
        ({"kind": "cvs"}, "kind: 'cvs' is not a valid value"),
        ({"kind": "table", "connection": "CRM", "tabel": "t"}, "replacement.tabel: unknown key"),
        ({"kind": "query", "connection": "CRM"}, "replacement: the key 'sql' is missing"),
    ],
)
def test_faulty_replacements(things, keys, message):
    with pytest.raises(VaultflowError, match=message):
        things.table(["id", "name"]).replaced(**keys).errors()
