"""Tables of other model files."""

import json

from support.business import EXTERNAL, scd2, sql_table
from support.hop import hub, satellite
from support.warehouse import day


def second_vault(vault):
    tables = (
        hub("hub_c", ["id"], [], **EXTERNAL),
        satellite("sat_far", "hub_c", None, ["f"], **EXTERNAL),
    )
    vault.db.model("models/deep/second.hdv", *tables)
    vault.db.execute("CREATE TABLE sat_far (c_hk TEXT, load_date TIMESTAMP, f TEXT)")
    vault.fill("sat_far", [("K", day(1), "far")])


def test_a_reference_brings_another_raw_vault_in_even_by_another_machines_path(duck_vault):
    second_vault(duck_vault)
    duck_vault.satellite("sat_a", ["a"], [("K", day(1), "near")])
    path = "/elsewhere/project/models/deep/second.hdv"
    reference = {
        "dvTableName": "sat_far",
        "dvTableType": "SATELLITE",
        "referencedModelFilename": path,
    }
    duck_vault.db.model(
        "b.hbv",
        scd2("bv", ["sat_a", "sat_far"], ["sat_a.a", "sat_far.f"]),
        dataVaultModelPath="v.hdv",
        dv_references={"dv_reference": reference},
    )
    duck_vault.build()
    assert duck_vault.db.rows("SELECT a, f FROM bv") == [("near", "far")]


def test_ref_finds_a_model_in_the_catalog_or_its_twin(duck_vault):
    second_vault(duck_vault)
    entry = {"origin": {"modelFilename": "${PROJECT_HOME}/models/deep/second.hdv"}}
    duck_vault.db.write("catalog-data/hop/project/models-registry/dv/Sales.json", json.dumps(entry))
    duck_vault.db.model("models/deep/second.hbv", sql_table("twin", "SELECT 1 AS one"))
    duck_vault.db.update("models/deep/second.hbv")
    sql = "SELECT f, one FROM {{ ref('sales', 'sat_far') }}, {{ ref('deep/second', 'twin') }}"
    duck_vault.build(sql_table("v", sql))
    assert duck_vault.db.rows("SELECT * FROM v") == [("far", 1)]


def test_another_business_vault_is_checked_and_must_load_first(duck):
    def problems(kind):
        reference = {"bvTableName": "far", "bvTableType": kind, "referencedModelFilename": "a.hbv"}
        table = sql_table("v", "SELECT * FROM {{ ref('far') }}")
        duck.model("b.hbv", table, bv_references={"bv_reference": reference})
        return [finding.problem for finding in duck.check("all")]

    duck.model("a.hbv", sql_table("far", "SELECT 1 AS one"))
    duck.group("all", "a.hbv", "b.hbv")
    assert problems("BUSINESS_TABLE") == []
    assert problems("SCD2") == ["SQL table 'far' is referred to as a SCD2 table"]
    duck.group("all", "b.hbv", "a.hbv")
    assert problems("BUSINESS_TABLE") == ["SQL table 'v' reads far, which a.hbv loads after it"]
