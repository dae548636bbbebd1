"""One layout describes a table, so DDL, the load, lineage and `verify` agree on it."""

import json
import sys
from pathlib import Path

import pytest

from support.commands import finished, vaultflow
from support.warehouse import bag, day

PLANTS = [("P1", "fern"), ("P2", "fern"), ("P3", "moss")]


def write(warehouse, file, **tables):
    warehouse.write(file, json.dumps({"settings": {"target": "Vault"}, "tables": tables}))


def said(warehouse, *words):
    return vaultflow(*words, "--project", warehouse.folder)


def test_a_kind_in_one_module_is_checked_created_loaded_traced_and_audited(duck):
    def toy(*words):
        program = str(Path(__file__).with_name("toy_kind.py"))
        return finished([sys.executable, program, *words, "--project", str(duck.folder)])

    duck.feed("plants", ["tag", "family"], PLANTS)
    write(duck, "v.dv.yaml", families={"kind": "glossary", "feed": "plants", "field": "secret"})
    assert "glossary 'families' would list secrets" in toy("check", "--offline").out
    write(duck, "v.dv.yaml", families={"kind": "glossary", "feed": "plants", "field": "family"})
    assert toy("dv", "update", "v.dv.yaml").code == 0
    assert duck.bag("SELECT * FROM families") == bag([("fern",), ("moss",)])
    assert "plants.family (feed)" in toy("lineage", "families.term").out
    duck.execute("INSERT INTO families VALUES ('moss')")
    audited = toy("verify")
    assert (audited.code, "families: keys are repeated (1)" in audited.out) == (1, True)


BEDS = {
    "kind": "dimension",
    "source": "SELECT 'B7' AS bed, 'shade' AS light",
    "natural_keys": "bed",
    "attributes": {"light": "version"},
}


@pytest.mark.parametrize(
    ("fields", "role", "stored", "origins"),
    [
        ("spot", {"field": "spot"}, 1, {"src.spot", "dim_bed.dim_key"}),
        ("bed", {}, "B7", {"src.bed"}),
        ("bed", {"lookup": False}, "B7", {"src.bed"}),
        ("bed, bed AS spot", {"field": "spot"}, "B7", {"src.bed"}),
    ],
)
def test_lineage_and_verify_know_what_a_role_stores(duck, fields, role, stored, origins):
    duck.execute("CREATE TABLE src AS SELECT 'B7' AS bed, 'B7' AS spot, 3 AS seeds")
    sowing = {
        "kind": "fact",
        "write_mode": "replace",
        "source": f"SELECT {fields}, seeds FROM src",
        "roles": [{"dimension": "dim_bed", "column": "bed", **role}],
        "measures": "seeds",
    }
    beds = BEDS | {"surrogate": "source", "surrogate_field": "id"}
    beds["source"] += ", 1 AS id"
    write(duck, "m.dm.yaml", dim_bed=beds, sowing=sowing)
    duck.update("m.dm.yaml", day(1))
    assert duck.rows("SELECT bed FROM sowing") == [(stored,)]
    lines = said(duck, "lineage", "sowing.bed").out.splitlines()
    assert {line.split()[0].removeprefix("Vault.") for line in lines if line[:2] == "  "} == origins
    assert "will not join" not in said(duck, "check", "--offline").out
    assert said(duck, "verify").code == 0
    duck.execute("UPDATE sowing SET bed = '99'")
    assert "keys in bed have no row in dimension 'dim_bed' (1)" in said(duck, "verify").out


@pytest.mark.parametrize(("columns", "stored"), [("'B7' AS bed,", "B7"), ("", 1)])
def test_verify_knows_what_a_role_stores_from_a_select_star(duck, columns, stored):
    duck.execute(f"CREATE TABLE src AS SELECT {columns} 'B7' AS spot, 3 AS seeds")
    sowing = {
        "kind": "fact",
        "write_mode": "replace",
        "source": "SELECT * FROM src",
        "roles": [{"dimension": "dim_bed", "column": "bed", "field": "spot"}],
        "measures": "seeds",
    }
    beds = BEDS | {"surrogate": "source", "surrogate_field": "id"}
    beds["source"] += ", 1 AS id"
    write(duck, "m.dm.yaml", dim_bed=beds, sowing=sowing)
    duck.update("m.dm.yaml", day(1))
    assert duck.rows("SELECT bed FROM sowing") == [(stored,)]
    assert said(duck, "verify").code == 0
    duck.execute("UPDATE sowing SET bed = '99'")
    assert "keys in bed have no row in dimension 'dim_bed' (1)" in said(duck, "verify").out


def test_verify_knows_what_an_outrigger_stores_from_a_select_star(duck):
    duck.execute("CREATE TABLE src AS SELECT 70 AS bed, 'P1' AS tag")
    beds = BEDS | {"source": "SELECT 70 AS bed, 'shade' AS light"}
    plants = {"kind": "dimension", "source": "SELECT * FROM src", "natural_keys": "tag"}
    plants["outriggers"] = [{"dimension": "dim_bed", "column": "bed"}]
    write(duck, "m.dm.yaml", dim_bed=beds, dim_plant=plants)
    duck.update("m.dm.yaml", day(1))
    assert duck.rows("SELECT bed FROM dim_plant WHERE tag = 'P1'") == [(70,)]
    assert said(duck, "verify").code == 0


@pytest.mark.parametrize("filed_under", ["hub_plant", "h_plant"])
def test_rejects_are_found_and_kept_once_under_either_name(warehouse, filed_under):
    warehouse.feed("plants", ["tag", "family"], [*PLANTS, (None, "weed")])
    hub = {"kind": "hub", "table_name": "h_plant", "keys": "tag", "feeds": "plants"}
    write(warehouse, "v.dv.yaml", hub_plant=hub)
    warehouse.update("v.dv.yaml", day(1))
    assert warehouse.rows("SELECT table_name FROM vaultflow_rejects") == [("hub_plant",)]
    warehouse.execute(f"UPDATE vaultflow_rejects SET table_name = '{filed_under}'")
    warehouse.update("v.dv.yaml", day(2))
    assert warehouse.rows("SELECT table_name FROM vaultflow_rejects") == [(filed_under,)]
    (found,) = said(warehouse, "rejects", "v.dv.yaml", "--table", "hub_plant", "--json").json
    assert (found["table"], found["reason"], found["rows"]) == ("hub_plant", "NULL key", 1)


def test_the_offline_check_finds_two_columns_of_one_name(duck):
    duck.feed("plants", ["tag", "family"])
    hub = {"kind": "hub", "hash_key": "tag", "keys": "tag", "feeds": "plants"}
    write(duck, "v.dv.yaml", hub_plant=hub)
    outcome = said(duck, "check", "--offline")
    assert (outcome.code, "has two columns named 'tag'" in outcome.out) == (1, True)


def test_a_fault_in_one_model_is_not_repeated_for_those_that_read_it(duck):
    duck.feed("plants", ["tag", "family"])
    hub = {"kind": "hub", "keys": "tag", "feeds": "plants"}
    write(duck, "v.dv.yaml", hub_plant=hub, hub_pot=hub | {"feeds": "pots"})
    tags = {"kind": "dimension", "source": "SELECT tag FROM hub_plant", "natural_keys": "tag"}
    write(duck, "m.dm.yaml", dim_plant=tags)
    duck.options(groups={"all": ["v.dv.yaml", "m.dm.yaml"]})
    lines = said(duck, "check", "all").out.splitlines()
    (error,) = [line for line in lines if line.startswith("error")]
    assert "pots" in error


@pytest.mark.parametrize(
    ("scd", "attributes", "remedy"),
    [
        ("type2", ["light"], "attributes: {light: version}"),
        ("type1", {"light": "version"}, "write `light: overwrite`"),
    ],
)
def test_an_scd_type_that_the_attributes_contradict_is_refused(duck, scd, attributes, remedy):
    write(duck, "m.dm.yaml", dim_bed=BEDS | {"scd": scd, "attributes": attributes})
    outcome = said(duck, "check", "--offline")
    assert (outcome.code, remedy in outcome.out) == (1, True)
    write(duck, "m.dm.yaml", dim_bed=BEDS | {"scd": "type2"})
    assert said(duck, "check", "--offline").code == 0
