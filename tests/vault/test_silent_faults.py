"""Set-ups that would give wrong rows without an error, were it not for a guard."""

from decimal import Decimal

import pytest

from support.hop import hub, link, satellite, table, typed
from support.warehouse import bag, day

HUB = hub("hub_c", ["id"], ["f"])
TRACKED = satellite("sat", "hub_c", "f", ["x"], statusTrackingEnabled=True)


def test_row_dates_are_not_taken_for_snapshots(duck):
    duck.feed("f", ["id", "x", "at:Timestamp"], [("A", "x", day(1)), ("B", "x", day(2))])
    duck.model("v.hdv", HUB, TRACKED)
    duck.options(feeds={"f": {"timestamp": "at"}})
    duck.refused("v.hdv", match="dated_snapshots")
    duck.options(feeds={"f": {"timestamp": "at", "dated_snapshots": True}})
    duck.fill("f", [("A", "x", day(1)), ("B", "x", day(2)), ("A", "x", None)])
    duck.refused("v.hdv", match="undated rows, whose keys would be marked deleted")


def test_two_models_do_not_share_a_status_table(duck):
    for name in "fg":
        duck.feed(name, ["id", "x"])
        sat = satellite(f"sat_{name}", "hub_c", name, ["x"], statusTrackingEnabled=True)
        duck.model(f"{name}.hdv", hub("hub_c", ["id"], [name]), sat)
    duck.group("all", "f.hdv", "g.hdv")
    duck.refused("all", match="shares status table 'sts_hub_c'")


def test_a_renamed_key_column_does_not_load_history_again(duck):
    duck.feed("f", ["id", "x"], [("A", "x")])
    tables = HUB, satellite("sat", "hub_c", "f", ["x"])
    duck.model("v.hdv", *tables)
    duck.update("v.hdv")
    duck.model("v.hdv", *tables, config={"loadDateField": "x_load_ts"})
    duck.refused("v.hdv", match="lacks the key column 'x_load_ts'")
    assert len(duck.rows("SELECT * FROM sat")[0]) == 4


def test_other_hash_settings_do_not_continue_a_composite_hub(warehouse):
    warehouse.feed("f", ["a", "b"], [("a", "b")])
    whole = typed("id") | {"composite": True, "sourceFieldNames": {"sourceFieldName": ["a", "b"]}}
    warehouse.model("v.hdv", hub("hub_c", [whole], ["f"]))
    warehouse.update("v.hdv")
    warehouse.model("v.hdv", hub("hub_c", [whole], ["f"]), config={"hashContentCasing": "NONE"})
    warehouse.refused("v.hdv", match="Restore the hash settings")


def test_a_source_that_ignores_case_is_compared_exactly(warehouse):
    warehouse.feed("f", ["id", "x"])
    blind = """CREATE COLLATION nocase
        (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"""
    warehouse.execute(*[blind] * (warehouse.engine == "postgresql"), "DROP TABLE f")
    # Trino has no collations, and MariaDB's database ignores case already.
    kind = "TEXT" if warehouse.engine in ("mariadb", "trino") else "TEXT COLLATE nocase"
    warehouse.execute(f"CREATE TABLE f (id {kind}, x {kind})")
    warehouse.model(
        "v.hdv", HUB, satellite("sat", "hub_c", "f", ["x"]), config={"hashContentCasing": "NONE"}
    )
    for number, rows in enumerate([[("a", "Elm")], [("a", "ELM"), ("A", "Elm")]], 1):
        warehouse.fill("f", rows)
        warehouse.update("v.hdv", day(number))
    stored = warehouse.bag("SELECT id, x FROM sat JOIN hub_c USING (c_hk)")
    assert stored == bag([("a", "Elm"), ("a", "ELM"), ("A", "Elm")])


@pytest.mark.parametrize("source", [{"sourceIndicator": "ISO"}, {"sourceIndicatorField": "via"}])
def test_a_group_filter_never_removes_another_feeds_reference_rows(duck, source):
    for name in "fg":
        duck.feed(name, ["code", "via"], [(name, "ISO")], group=name, **source)
    feeds = {"recordSource": ["f", "g"]}
    duck.model("v.hdv", table("REFERENCE", "ref", naturalKeys=typed("code"), recordSources=feeds))
    duck.update("v.hdv")
    duck.refused("v.hdv", settings={"record_source_group": "g"}, match="leaves feed 'f' out")
    assert duck.value("SELECT count(*) FROM ref") == 2


def test_link_rows_that_share_a_hash_through_a_null_are_counted(warehouse):
    warehouse.feed("f", ["a", "b", "c"], [("7", "5", None), ("7", None, "5")])
    hubs = [hub(f"hub_{name}", [name], ["f"]) for name in "abc"]
    joined = link("lnk", {own["name"]: {} for own in hubs}, ["f"])
    warehouse.model(
        "v.hdv", *hubs, joined, config={"nullPlaceholder": "", "generateUnknownRecord": True}
    )
    assert warehouse.update("v.hdv").table("lnk").rejected == 1


def test_an_inferred_key_may_not_collide(warehouse):
    warehouse.feed("f", ["a", "b"])
    warehouse.feed("g", ["a", "b", "x"], [("1", "23", "x"), ("12", "3", "x")])
    tables = (
        hub("hub_c", ["a", "b"], ["f"]),
        satellite("sat", "hub_c", "g", ["x"], orphanPolicy="INFER"),
    )
    warehouse.model("v.hdv", *tables, config={"businessKeyDelimiter": ""})
    warehouse.refused("v.hdv", match="share one hash key")


def test_a_table_that_looks_keys_up_waits_for_those_that_infer_them(duck):
    duck.feed("f", ["id"])
    duck.feed("g", ["id", "p", "x"], [("A", "P", "x")])
    joined = link("lnk", {"hub_c": {}, "hub_p": {}}, ["g"], orphanPolicy="SENTINEL")
    sat = satellite("sat", "hub_c", "g", ["x"], orphanPolicy="INFER")
    duck.model(
        "v.hdv",
        HUB,
        hub("hub_p", ["p"], ["g"]),
        joined,
        sat,
        config={"generateUnknownRecord": True},
    )
    duck.update("v.hdv", day(1))
    assert duck.update("v.hdv", day(2)).counts.keys() == {"read"}


def test_nanoseconds_start_no_version_on_every_load(duck):
    duck.feed("f", ["id", "x:Timestamp"])
    duck.execute(
        "CREATE OR REPLACE TABLE f AS SELECT 'A' id, TIMESTAMP_NS '2024-01-01 00:00:00.123456789' x"
    )
    duck.model("v.hdv", HUB, satellite("sat", "hub_c", "f", ["x:Timestamp"]))
    duck.update("v.hdv", day(1))
    assert duck.update("v.hdv", day(2)).counts.keys() == {"read"}


def test_keys_that_a_double_cannot_tell_apart_are_refused(warehouse):
    warehouse.feed("f", ["id:BigNumber"], [(Decimal(12345678901234567 + n),) for n in (0, 1)])
    warehouse.model("v.hdv", hub("hub_c", ["id:Number"], ["f"]))
    warehouse.refused("v.hdv", match="does not fit")


def test_ddl_saved_for_an_empty_table_keeps_the_rows_that_come_before_it(warehouse):
    warehouse.feed("f", ["id", "x"])
    warehouse.model("v.hdv", HUB, satellite("sat", "hub_c", "f", ["x"]))
    warehouse.update("v.hdv")
    warehouse.model("v.hdv", HUB, satellite("sat", "hub_c", "f", ["x:Integer"]))
    (plan,) = warehouse.plan("v.hdv")
    warehouse.execute("INSERT INTO sat (x) VALUES ('7')", *plan.ddl)
    assert warehouse.rows("SELECT x FROM sat") == [(7,)]
