"""Following columns through the layers, and through users' SQL."""

import pytest

from support.commands import vaultflow
from support.hop import hub, satellite, table
from vaultflow.core.formats.project import Project
from vaultflow.core.lineage.graph import Lineage
from vaultflow.core.run.layers import open_model
from vaultflow.examples import shop_data


def lineage_of(folder, *files):
    project = Project(folder)
    return Lineage([open_model(project, folder / file) for file in files])


def test_a_measure_is_followed_back_to_its_source_fields(demo):
    outcome = vaultflow("lineage", "fact_sales.amount", "--project", demo)
    assert outcome.out.splitlines()[2:7] == [
        "  sales_lines.amount (SQL table)",
        "    sat_order_line.quantity (satellite, derived)",
        "      order_lines.quantity (feed)",
        "    sat_order_line.unit_price (satellite, derived)",
        "      order_lines.unit_price (feed)",
    ]
    (found,) = vaultflow("lineage", "CUSTOMERS.segment", "--project", demo, "--json").json
    assert [step["name"] for step in found["feeds"]] == [
        "sat_customer",
        "customer_history",
        "dim_customer",
    ]
    wrong = vaultflow("lineage", "fact_sales.amont", "--project", demo)
    assert (wrong.code, "Did you mean 'amount'" in wrong.err) == (2, True)
    assert not list(demo.rglob("*.duckdb"))


def test_the_columns_are_those_that_a_load_makes_and_publishes(duck, monkeypatch):
    shop_data.copy_project(duck.folder)
    monkeypatch.setenv("VAULTFLOW_CONNECTION_SHOPWAREHOUSE", duck.urls["Vault"])
    shop_data.write_feeds(duck.folder, 1, 50)
    duck.update("shop", settings={"schema_gate": "FAIL_ON_WARNINGS"})
    graph = lineage_of(duck.folder, "models/shop.hdv", "models/shop.hbv", "models/sales.hdm")
    assert len(graph.built) > 15
    for node in graph.built:
        stored = {row[0].lower() for row in duck.rows(f"DESCRIBE {node.id.name}")}
        assert set(node.columns) == stored, node.name
        assert len(list(duck.folder.glob(f"catalog-data/hop/shop/**/{node.name}.json"))) == 2
    records = {file: file.read_bytes() for file in duck.folder.glob("catalog-data/**/*.json")}
    duck.update("shop", settings={"schema_gate": "FAIL_ON_WARNINGS"})
    assert [file.name for file, content in records.items() if file.read_bytes() != content] == []


def view(duck, sql):
    duck.record("f", ["id", "a", "b"], physicalTable={"databaseMetaName": "CRM", "tableName": "f"})
    duck.model("v.hdv", hub("hub_c", ["id"], ["f"]), satellite("sat", "hub_c", "f", ["a", "b"]))
    duck.model("b.hbv", table("BUSINESS_TABLE", "v", sqlQuery=sql), dataVaultModelPath="v.hdv")
    return lineage_of(duck.folder, "v.hdv", "b.hbv")


@pytest.mark.parametrize(
    ("sql", "origins"),
    [
        ("SELECT A AS x FROM sat", "sat.a copied"),
        ("SELECT a || id AS x FROM sat JOIN hub_c USING (c_hk)", "sat.a derived, hub_c.id derived"),
        ("WITH sat AS (SELECT b AS x FROM sat) SELECT * FROM sat", "sat.b copied"),
        ("SELECT q.* FROM (SELECT a, b FROM sat) q (y, x)", "sat.b copied"),
        ("SELECT a AS x FROM sat UNION ALL SELECT id FROM hub_c", "sat.a copied, hub_c.id copied"),
        ("SELECT a AS x FROM sat EXCEPT SELECT id FROM hub_c", "sat.a copied"),
        ("SELECT (SELECT max(a) FROM sat WHERE b = id) AS x FROM hub_c", "sat.a derived"),
        ("SELECT upper(a) AS y, y AS x FROM sat", "sat.a derived"),
        ("SELECT x FROM hub_c h, LATERAL (SELECT h.id AS x) l", "hub_c.id copied"),
        ("SELECT x FROM sat, unnest(string_to_array(a, ',')) u (x)", "sat.a derived"),
        ("SELECT rate AS x FROM sat, other.rates", "Vault.other.rates.rate copied"),
        ("SELECT count(*) AS x FROM sat", ""),
        (
            "WITH RECURSIVE r (x, n) AS (SELECT a, 1 FROM sat UNION ALL "
            "SELECT x || id, n + 1 FROM r, hub_c WHERE n < 3) SELECT x FROM r",
            "sat.a copied, sat.a derived, hub_c.id derived",
        ),
    ],
)
def test_a_column_is_followed_through_sql(duck, sql, origins):
    graph = view(duck, sql)
    (spot,) = graph.find("v.x")
    assert ", ".join(f"{source} {way}" for source, way in graph.sources(spot)) == origins


def test_a_column_that_only_chooses_rows_affects_the_table(duck):
    graph = view(duck, "SELECT a FROM sat WHERE b > ''")
    assert graph.impact(*graph.find("f.a")) == ["sat.a", "v.a"]
    assert graph.impact(*graph.find("f.b")) == ["sat.b", "v"]


def test_sql_that_cannot_be_parsed_is_told_of(duck):
    view(duck, "SELECT a FROM {{ ref('sat') }} WHERE ((")
    outcome = vaultflow("lineage", "v", "--project", duck.folder)
    assert "sat (satellite)" in outcome.out
    assert "the columns of v are not followed" in outcome.err
