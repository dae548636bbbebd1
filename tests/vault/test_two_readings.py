"""Models that can be read in two ways are refused, with a way to say which is meant."""

from datetime import datetime

import pytest

from support.warehouse import bag, day

HUB = "hub_c: {kind: hub, keys: id, feeds: c}"


def vault(duck, fields, rows, *tables, feed=""):
    duck.write("feeds/c.yaml", f"source: {{kind: csv, file: c.csv}}\nfields: {fields}\n{feed}")
    duck.write("c.csv", rows)
    duck.write("v.dv.yaml", "tables:\n" + "".join(f"  {table}\n" for table in tables))


def test_a_field_named_like_the_load_date_is_kept_under_the_name_that_is_advised(duck):
    rows, satellite = (
        "id,load_date\nA,2020-05-05\n",
        "sat: {kind: satellite, parent: hub_c, feed: c}",
    )
    vault(duck, "{id: string, load_date: date}", rows, HUB, satellite)
    duck.refused("v.dv.yaml", match="source_load_date: {source_name: load_date")
    fields = "{id: string, source_load_date: {source_name: load_date, type: date}}"
    vault(duck, fields, rows, HUB, satellite)
    duck.update("v.dv.yaml", day(1))
    assert duck.rows("SELECT source_load_date, load_date FROM sat") == [
        (datetime(2020, 5, 5), day(1))
    ]


def test_an_empty_list_of_attributes_stores_none(warehouse):
    satellite = "sat: {kind: satellite, parent: hub_c, feed: c, attributes: []}"
    for number, rows in enumerate(["A,a@x\nA,b@x\n", "A,c@x\nB,d@x\n"], 1):
        vault(warehouse, "{id: string, email: string}", f"id,email\n{rows}", HUB, satellite)
        warehouse.update("v.dv.yaml", day(number))
    assert bag(row[1:] for row in warehouse.rows("SELECT * FROM sat")) == bag(
        [("c", day(1)), ("c", day(2))]
    )


@pytest.mark.parametrize("kind", ["hub", "reference"])
def test_a_key_with_two_fields_is_not_read_from_the_first_alone(duck, kind):
    table = f"t: {{kind: {kind}, keys: {{id: [a, b]}}, feeds: c}}"
    vault(duck, "{a: string, b: string}", "a,b\n1,2\n", table)
    duck.refused("v.dv.yaml", match="lists 2 fields of one feed: a, b")


def test_a_satellite_does_not_read_its_key_from_another_field_than_its_hub_unasked(duck):
    hub = "hub_c: {kind: hub, keys: {id: code}, feeds: c}"
    satellite = "sat: {kind: satellite, parent: hub_c, feed: c, attributes: [x]%s}"
    fields, rows = "{id: string, code: string, x: string}", "id,code,x\n7,A,x\n"
    vault(duck, fields, rows, hub, satellite % "")
    duck.refused("v.dv.yaml", match="from the field 'id'.*reads it from 'code'")
    vault(duck, fields, rows, hub, satellite % ", parent_key_fields: code")
    duck.update("v.dv.yaml")
    assert duck.rows("SELECT id, x FROM sat JOIN hub_c USING (c_hk)") == [("A", "x")]


@pytest.mark.parametrize(("hashing", "joins"), [("casing: upper", False), ("delimiter: ;", True)])
def test_a_borrowed_hub_is_not_hashed_under_other_settings(duck, hashing, joins):
    vault(duck, "{id: string, x: string}", "id,x\na,x\n", HUB)
    duck.update("v.dv.yaml")
    borrowed = "hub_c: {kind: linked, target: hub_c, model: v.dv.yaml}"
    satellite = "sat: {kind: satellite, parent: hub_c, feed: c}"
    duck.write(
        "w.dv.yaml", f"settings: {{hashing: {{{hashing}}}}}\ntables: {{{borrowed}, {satellite}}}"
    )
    if joins:
        duck.update("w.dv.yaml")
        assert duck.rows("SELECT id, x FROM sat JOIN hub_c USING (c_hk)") == [("a", "x")]
    else:
        duck.refused("w.dv.yaml", match="other hash settings: casing")
