"""The tests of the Business Vault's and the marts' tables."""

import json

import pytest

from support.quality import MODEL, deliver, failures, people, write_project
from support.warehouse import day
from vaultflow.core.run.results import State

CHEAP = {"range": {"field": "credit", "max": 9}}
CREDITS = "SELECT id, credit FROM {{ ref('history') }} WHERE valid_to > '2100-01-01'"


def write_layers(warehouse, **tests):
    write_project(warehouse, tests.pop("people", ()))
    credits = CREDITS.replace("'2100-01-01'", "TIMESTAMP '2100-01-01 00:00:00'")
    history = {"kind": "scd2", "hub": "hub_person", "inputs": "sat_person"}
    business = {
        "history": history | {"business_keys": "stored"},
        "seen": {"sql": credits},
        "kept": {"sql": credits, "materialization": "table"},
    }
    dimension = {"kind": "dimension", "natural_keys": "id", "attributes": {"credit": "version"}}
    fact = {"kind": "fact", "write_mode": "replace", "roles": "dim_person", "measures": "credit"}
    star = {
        "dim_person": dimension | {"source": "SELECT * FROM {{ ref('kept') }}"},
        "fact_credit": fact | {"source": {"kind": "record", "record": "people"}},
    }
    for tables in (business, star):
        for name in tables.keys() & tests.keys():
            tables[name]["tests"] = tests[name]
    warehouse.write("v.bv.yaml", json.dumps({"vault": "v.dv.yaml", "tables": business}))
    warehouse.write("v.dm.yaml", json.dumps({"tables": star}))
    warehouse.options(groups={"all": ["v.dv.yaml", "v.bv.yaml", "v.dm.yaml"]})


def test_every_layer_keeps_its_old_rows_when_a_test_fails(warehouse):
    order = ["history", "kept", "dim_person", "fact_credit"]
    deliver(warehouse, *people(2))
    write_layers(warehouse)
    warehouse.update("all", day(1))
    deliver(warehouse, *people(2), "3,Rich,gold,10,BE,")
    for number, name in enumerate(order, 2):
        write_layers(warehouse, **{name: [CHEAP, {"not_null": "credit"}]})
        before = warehouse.bag(f"SELECT * FROM {name}")
        result = warehouse.refused("all", day(number), match=r"id = 3, .*credit = 10")
        assert failures(result) == {"range credit": 1}
        assert result.table(name).state is State.FAILED
        assert warehouse.bag(f"SELECT * FROM {name}") == before


def test_a_view_is_tested_and_a_table_may_refer_to_it(duck):
    in_view = {"references": {"field": "id", "table": "seen"}}
    twice = {"sql": "SELECT 1 FROM {{ this }} JOIN {{ ref('kept') }} k USING (id) WHERE id > 2"}
    write_layers(duck, seen=[CHEAP], kept=[in_view, twice])
    deliver(duck, *people(2))
    assert len(duck.update("all", day(1)).verdicts) == 3
    deliver(duck, "1,Rich,gold,10,BE,")
    result = duck.refused("all", day(2), match="SQL table 'seen' was not loaded")
    assert result.table("kept").state is State.SKIPPED


def test_a_mart_alone_runs_the_tests_of_its_feed(duck):
    write_layers(duck, people=[CHEAP])
    deliver(duck, *people(2))
    duck.update("all", day(1))
    deliver(duck, "1,Rich,gold,10,BE,")
    duck.refused("v.dm.yaml", day(2), match=r"credit = 10, id = 1 \(\S+people.csv:2\)")
    assert duck.value("SELECT SUM(credit) FROM fact_credit") == 2


def test_a_tables_drop_is_measured_from_its_last_load(duck):
    write_layers(duck, fact_credit=[{"row_count": {"max_drop": 0.25}}])
    for number, count in enumerate((8, 6), 1):
        deliver(duck, *people(count))
        duck.update("all", day(number))
    deliver(duck, *people(4))
    duck.refused("all", day(3), match="dropped from 6 to 4")


def test_an_scd2_table_has_cases_for_calculations_beside_data_tests(duck):
    write_layers(duck)
    model = json.loads((duck.folder / "v.bv.yaml").read_text())
    case = {"inputs": {"credit": "2"}, "expected": {"doubled": "5"}}
    model["tables"]["history"] |= {
        "calculations": [{"name": "doubled", "expression": "credit * 2"}],
        "tests": {"doubles": case, "is cheap": CHEAP},
    }
    duck.write("v.bv.yaml", json.dumps(model))
    deliver(duck, "1,Rich,gold,10,BE,")
    duck.refused("all", day(1), match="test 'doubles' of SCD2 table 'history' fails")
    case["expected"]["doubled"] = "4"
    duck.write("v.bv.yaml", json.dumps(model))
    duck.refused("all", day(1), match="is cheap: 1 of 1 rows")


def test_an_inferred_key_has_to_pass_the_tests_of_its_hub(warehouse):
    hub = {"kind": "hub", "keys": "id", "feeds": "known"}
    hub["tests"] = [{"range": {"field": "id", "max": 2}}]
    write_project(warehouse, satellite={"orphan_policy": "infer"}, more={"hub_person": hub})
    known = {"source": {"kind": "csv", "file": "known.csv"}, "fields": {"id": "integer"}}
    warehouse.write("feeds/known.yaml", json.dumps(known))
    warehouse.write("known.csv", "id\n1\n")
    deliver(warehouse, *people(2))
    assert len(warehouse.update(MODEL, day(1)).verdicts) == 1
    deliver(warehouse, *people(3))
    warehouse.refused(MODEL, day(2), match=r"(?s)'sat_person' .* adds rows to hub .*id = 3")
    assert warehouse.value("SELECT MAX(id) FROM hub_person") == 2


def test_a_test_that_reads_a_status_table_waits_for_its_satellite(duck):
    counted = {"query": "SELECT COUNT(*) FROM {{ ref('sts') }}", "expect": "value", "value": "2"}
    first = {"kind": "reference", "keys": "code", "feeds": "countries", "tests": [{"sql": counted}]}
    statuses = {"feed": {"full_snapshot": True}, "satellite": {"status": "sts"}}
    write_project(duck, **statuses, more={"ref_country": first})
    deliver(duck, *people(2))
    assert failures(duck.update(MODEL, day(1), {"parallel_pipeline_copies": 1})) == {}


@pytest.mark.parametrize("engine", ["duckdb", "postgresql"])
def test_endless_times_and_the_repeated_hour_are_values_like_others(warehouse_on, engine):
    warehouse = warehouse_on(engine)
    write_project(warehouse)
    deliver(warehouse, *people(1))
    # In Brussels, both instants are at 02:30.
    rows = """SELECT CAST(a AS TIMESTAMPTZ) AS seen, CAST(b AS TIMESTAMP) AS ends
        FROM (VALUES ('2023-10-29 00:30:00+00', 'infinity'), ('2023-10-29 01:30:00+00', 'infinity'),
            (NULL, '-infinity')) AS v (a, b)"""
    tests = [
        {"distinct": {"field": "seen", "min": 2}},
        {"range": {"field": "ends", "max": "2030-01-01"}, "severity": "warn"},
        {"unique": "ends", "severity": "warn"},
        {"freshness": {"field": "ends", "max_age": "1d"}, "severity": "warn"},
    ]
    tables = {"times": {"sql": rows, "tests": tests}}
    warehouse.write("v.bv.yaml", json.dumps({"vault": MODEL, "tables": tables}))
    warehouse.options(groups={"all": [MODEL, "v.bv.yaml"]}, time_zone="Europe/Brussels")
    assert failures(warehouse.update("all", day(1))) == {
        "range ends": 2,
        "unique ends": 2,
        "freshness ends": "no row has a time in ends that is past",
    }


@pytest.mark.parametrize(
    ("owner", "test", "said"),
    [
        ("people", {"not_null": "nam"}, "has no field 'nam'\n  Did you mean 'name'"),
        ("people", {"severity": "warn"}, "it has no rule"),
        ("people", {"not_null": "id", "unique": "id"}, "has the rules not_null and unique"),
        ("people", {"pattern": {"field": "name", "regex": "(a"}}, "'pattern name' .* cannot run"),
        ("people", {"range": {"field": "name", "min": 0}}, "a range needs a number"),
        ("people", {"range": {"field": "id", "min": "1,5"}}, "'1,5' is no value of id"),
        ("people", {"range": {"field": "id"}}, "it has no limit"),
        (
            "people",
            {"range": {"field": "changed", "min": "2025-01-01", "max": "2024-01-01"}},
            "Swap",
        ),
        ("people", {"row_count": {"max_drop": 1}}, "1 is 100%"),
        ("people", {"row_count": {"max_drop": 20}}, "a percentage such as 20%"),
        ("people", {"freshness": {"field": "changed", "max_age": 1}}, "no length of time"),
        ("people", {"unique": "id", "severity": "reject"}, "conflicts: reject"),
        ("people", {"references": {"field": "id", "table": "hub"}}, "is no table of any model"),
        ("people", {"references": {"field": "id", "table": "hub_person"}}, "from this feed"),
        ("people", {"references": {"field": "id", "table": "kept"}}, "Move the test"),
        ("people", {"references": {"field": "id", "table": "ref_country"}}, "has no column 'id'"),
        ("history", {"not_null": "id", "severity": "reject"}, "only a feed's test"),
        ("history", {"not_null": "nope"}, "has no column 'nope'"),
        ("history", {"references": {"field": "id", "table": "kept"}}, "read each other"),
    ],
)
def test_a_test_that_cannot_run_is_a_check_error(duck, owner, test, said):
    write_layers(duck, **{owner: [test]})
    deliver(duck, *people(1))
    duck.refused("all", day(1), match=said)
    assert duck.tables() == set()


def test_a_mariadb_table_whose_columns_have_several_collations_is_compared(warehouse_on):
    warehouse = warehouse_on("mariadb")
    warehouse.execute(
        "CREATE TABLE src (v CHAR(4), u UUID, e ENUM('a'), j JSON, t TIME, b BLOB)",
        "INSERT INTO src VALUES ('a', UUID(), 'a', '{}', '10:00:00', 'ab')",
    )
    for number, where in enumerate(("", " WHERE 1 = 1"), 1):
        kept = {"sql": f"SELECT * FROM src{where}", "materialization": "table"}
        warehouse.write("v.bv.yaml", json.dumps({"tables": {"kept": kept}}))
        warehouse.update("v.bv.yaml", day(number))
    assert warehouse.rows("SELECT v FROM kept") == [("a",)]
