"""Composite queries and JSON feeds, which a source model defines."""

from datetime import datetime
from decimal import Decimal

import pytest

from support import hop
from vaultflow.core.run.results import RunFailed

CUSTOMERS = "CREATE TABLE c AS SELECT * FROM (VALUES (1, 'Ann'), (2, 'Bo'), (3, 'Cy')) t(id, name)"
ADDRESSES = "CREATE TABLE a AS SELECT * FROM (VALUES (1, 'Oslo'), (3, '50%')) t(owner, name)"
RELATIONSHIP = {
    "name": "lives",
    "childTableName": "customer_address",
    "parentTableName": "customer",
    "child_columns": {"child_column": "OWNER"},
    "parent_columns": {"parent_column": "id"},
}
PICKED = [("customer", "id"), ("customer", "name"), ("customer_address", "name")]


def source_model(things, tables, **sections):
    content = {"configuration": {"defaultDatabase": "CRM"}, "tables": {"table": tables}, **sections}
    things.write("crm.hsm", hop.xml("source-model", content))


def composite(things, address=None, join=None, customer=None, **query):
    tables = [
        {"name": "customer", "tableName": "c", **(customer or {})},
        {"name": "customer_address", "tableName": "a", **(address or {})},
    ]
    query = {
        "name": "all",
        "drivingTableName": "customer",
        "joins": {"join": {"tableName": "customer_address", **(join or {})}},
        "columns": {"column": [{"tableName": t, "columnName": c} for t, c in PICKED]},
    } | query
    source_model(
        things, tables, relationships={"relationship": RELATIONSHIP}, queries={"query": query}
    )
    source = {"compositeSourceModelFilename": "${PROJECT_HOME}/crm.hsm"}
    source |= {"compositeSourceQueryName": "all", "compositeGeneratedSql": "stale"}
    return things.define(["id:Integer", "name", "name_2"], "COMPOSITE", source=source)


@pytest.mark.parametrize("places", [("Vault", "Vault"), ("CRM", "CRM"), ("CRM", "Vault")])
def test_a_join_gives_the_same_rows_wherever_its_tables_are(things_on_each, places):
    things_on_each.execute(CUSTOMERS, on=places[0])
    things_on_each.execute(ADDRESSES, on=places[1])
    customer, address = ({"databaseName": place} for place in places)
    where = "WHERE coalesce(customer_add.name, '') NOT LIKE '5%' -- by its short alias"
    composite(things_on_each, address, customer=customer, whereClause=where)
    assert things_on_each.load() == [(1, "Ann", "Oslo"), (2, "Bo", None)]


def test_a_join_with_a_file_and_its_own_columns(things):
    things.execute(CUSTOMERS, on="CRM")
    things.write("a.csv", "owner,name\n02,Rome\n")
    layout = {"sourceType": "CSV", "csvFormat": {"singleFilename": "a.csv"}}
    things.warehouse.record("addresses", ["owner:Integer", "name"], layout)
    pairs = {"left_columns": {"left_column": "id"}, "right_columns": {"right_column": "owner"}}
    address = {"physicalType": "CSV", "catalogSourceName": "addresses"}
    assert composite(things, address, pairs | {"joinType": "INNER"}).load() == [(2, "Bo", "Rome")]
    bound = {"inlineRule": {"type": "MAX_LENGTH", "fieldName": "name", "parameters": {"max": "3"}}}
    things.warehouse.record("addresses", ["owner:Integer", "name"], layout, qualityRules=[bound])
    with pytest.raises(RunFailed, match="length name"):
        things.load()


def test_free_sql_reads_logical_names(things):
    things.execute(CUSTOMERS, ADDRESSES, on="CRM")
    sql = """WITH x AS (SELECT * FROM customer) SELECT id * 3 / 2 AS id, x.name, a.name AS name_2
        FROM x JOIN Customer_Address a ON owner = id"""
    composite(things, generationMode="FREE_SQL", freeSql=sql)
    assert things.load() == [(1, "Ann", "Oslo"), (4, "Cy", "50%")]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"name": "other"}, "has no query 'all'"),
        ({"join": {"relationshipName": "nope"}}, "no relationship 'nope'"),
        ({"join": {"joinType": "SIDEWAYS"}}, "'SIDEWAYS'"),
        ({"address": {"tableName": "gone"}}, "main.gone"),
        ({"address": {"physicalType": "CSV", "catalogSourceName": "things"}}, "read each other"),
        ({"columns": {"column": {"columnName": "age"}}}, "needs the column 'age'"),
        ({"generationMode": "FREE_SQL", "freeSql": "SELECT 1 FROM c"}, "not in the source model"),
        ({"generationMode": "FREE_SQL", "freeSql": "SELECT nope(id) FROM customer"}, "nope"),
    ],
)
def test_faulty_queries(things, keys, message):
    things.execute(CUSTOMERS, ADDRESSES, on="CRM")
    assert message in composite(things, **keys).errors()


def json_source(name, fields, parent="events", document="body", **keys):
    listed = [
        {"name": field, "passThrough": True} if isinstance(field, str) else field
        for field in fields
    ]
    source = {"name": name, "parentSourceName": parent, "jsonFieldName": document}
    return source | {"fields": {"field": listed}} | keys


def json_feed(things, specs, documents, *sources):
    things.warehouse.feed("events", ["offset:Integer", "body"], enumerate(documents, 1), on="CRM")
    source_model(things, [{"name": "events"}], **{"json-sources": {"json-source": list(sources)}})
    source = {"jsonSourceModelFilename": "crm.hsm", "jsonSourceName": sources[-1]["name"]}
    return things.define(specs, "JSON", source=source)


def test_scalars(things_on_each):
    fields = [
        "offset",
        {"path": "$.place.city"},
        {"name": "n", "path": "$['a.b'][1]"},
        {"name": "o", "path": "$.place"},
        {"name": "d", "path": "$.d", "hopType": "Date", "format": "d/M/yyyy"},
        {"name": "p", "path": "$.p", "hopType": "BigNumber"},
    ]
    long = "12345678901234567.891"
    documents = [f'{{"place": {{"city": "Å"}}, "a.b": [0, 11], "d": "3/4/2025", "p": {long}}}']
    documents += ['\ufeff{"place": {"city": ""}, "p": null}', "{}", None, ""]
    specs = ["offset:Integer", "city", "n", "o", "d:Date", "p:BigNumber"]
    assert json_feed(things_on_each, specs, documents, json_source("j", fields)).load() == [
        (1, "Å", "11", '{"city":"Å"}', datetime(2025, 4, 3), Decimal(long)),
        (2, "", None, '{"city":""}', None, None),
        *[(n, *[None] * 5) for n in (3, 4, 5)],
    ]


def test_arrays_stay_aligned_and_chain(things):
    orders = json_source("orders", [{"path": "$.no"}, {"path": "$.items"}])
    fields = ["no", {"path": "$[*].sku"}, {"path": "$[*].size"}]
    fields += [{"path": "$[*].box", "repeated": True}]
    items = json_source("items", fields, "orders", "items", parentSourceKind="JSON")
    documents = [
        '{"no": 1, "items": [{"sku": "a", "box": 5}, {}, {"sku": "b", "size": 2}]}',
        '{"no": 2, "items": [{"sku": "c"}]}',
    ]
    assert json_feed(things, ["sku", "no", "size", "box"], documents, orders, items).load() == [
        ("a", "1", None, "5"),
        ("b", "1", "2", "5"),
        ("c", "2", None, None),
    ]


@pytest.mark.parametrize(
    ("path", "document", "keys", "message"),
    [
        ("$.v", '{"v": ', {}, "row 2 of its parent: .* is not valid JSON"),
        ("$.v", '{"v": "x"}', {}, "field 'v' in row 2: 'x' is not a number"),
        ("$.v", '{"k": 2}', {"ignoreMissingPath": False}, r"row 2 .* has nothing at \$.v"),
        ("$.v[*]", '{"k": 2, "v": [1, 2]}', {}, r"1 values at \$.k, but 2"),
        ("$..v", "{}", {}, "not supported"),
        ("$.v[?(@.a)]", "{}", {}, "not supported"),
        ("$.v", "{}", {"parentSourceKind": "JSON", "parentSourceName": "j"}, "read each other"),
        ("$.v", "{}", {"jsonFieldName": "bodi"}, "needs the column 'bodi'"),
    ],
)
def test_faulty_documents_and_paths(things, path, document, keys, message):
    source = json_source("j", [{"path": "$.k"}, {"name": "v", "path": path}], **keys)
    json_feed(things, ["k", "v:Integer"], ['{"k": 1, "v": 1}', document], source).refused(message)
