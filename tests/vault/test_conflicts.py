"""Several rows for one key in one delivery: ordered, refused or set aside, and never guessed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.warehouse import bag, day

MODEL = """tables:
  hub_c: {kind: hub, keys: id, feeds: c}
  sat_c: {kind: satellite, parent: hub_c, feed: c, attributes: [city]}
  ref_c: {kind: reference, keys: id, attributes: [city], feeds: c}
"""
SATELLITE = "SELECT id, city FROM sat_c JOIN hub_c USING (c_hk)"
REFERENCE = "SELECT id, city FROM ref_c"


def deliver(warehouse, files, **feed):
    for file in warehouse.folder.glob("in/*"):
        file.unlink()
    for number, rows in enumerate(files, 1):
        lines = [",".join("" if value is None else str(value) for value in row) for row in rows]
        warehouse.write(f"in/2024-01-0{number}.csv", "\n".join(["id,city,seq", *lines]))
    fields = {"id": "string(9)", "city": "string(9)", "seq": "integer"}
    source = {"kind": "csv", "folder": "in"}
    warehouse.write("feeds/c.yaml", json.dumps({"source": source, "fields": fields, **feed}))
    warehouse.write("v.dv.yaml", MODEL)


def test_rows_that_nothing_orders_fail_their_tables_and_are_named(warehouse):
    deliver(warehouse, [[("A", "Oslo", 1), ("A", "Oslo", 2), ("B", "Rome", 1), ("B", "Bern", 2)]])
    result = warehouse.refused("v.dv.yaml", day(1), match="order_by: FIELD")
    for name in ("sat_c", "ref_c"):
        said = result.table(name).note
        assert "city = Rome" in said and "city = Bern" in said and "Oslo" not in said
    assert warehouse.rows(SATELLITE) == warehouse.rows(REFERENCE) == []


def test_the_later_file_wins_each_day_without_a_warning(warehouse, caplog):
    files = [[("A", city, 0)] for city in ("Rome", "Oslo", "Bern")]
    for count in (1, 2, 3):
        deliver(warehouse, files[:count])
        warehouse.update("v.dv.yaml", day(count))
    history = warehouse.rows("SELECT city FROM sat_c ORDER BY load_date")
    assert history == [("Rome",), ("Oslo",), ("Bern",)]
    assert warehouse.rows(REFERENCE) == [("A", "Bern")]
    assert "rejected:" not in caplog.text


def test_a_key_that_is_set_aside_keeps_what_is_stored(warehouse):
    deliver(warehouse, [[("A", "Oslo", 0), ("B", "Rome", 0), ("C", "Lima", 0)]])
    warehouse.update("v.dv.yaml", day(1))
    deliver(warehouse, [[("A", "Oslo", 0), ("A", "Bern", 0), ("B", "Riga", 0)]], conflicts="reject")
    result = warehouse.update("v.dv.yaml", day(2))
    assert result.table("sat_c").rejected == result.table("ref_c").rejected == 2
    assert warehouse.bag(REFERENCE) == bag([("A", "Oslo"), ("B", "Riga")])
    assert warehouse.rows(f"{SATELLITE} WHERE sat_c.load_date > '2024-01-01'") == [("B", "Riga")]


def test_a_tables_own_rule_beats_its_feeds(duck):
    deliver(duck, [[("A", "Oslo", 0), ("A", "Rome", 0)]], conflicts="reject")
    duck.options(tables={"sat_c": {"conflicts": "keep_one"}})
    duck.update("v.dv.yaml", day(1))
    assert (duck.rows(SATELLITE), duck.rows(REFERENCE)) == ([("A", "Rome")], [])


row = st.tuples(
    st.sampled_from("AB"), st.sampled_from(["x", "X", None]), st.sampled_from([1, 2, None])
)


def winners(files, conflicts, is_ordered):
    """None if the load must fail."""
    found = []
    for key in "AB":
        rivals = [
            ((seq or 0) if is_ordered else 0, number, city)
            for number, rows in enumerate(files)
            for own, city, seq in rows
            if own == key
        ]
        newest = max((rival[:2] for rival in rivals), default=None)
        cities = {rival[2] for rival in rivals if rival[:2] == newest}
        if len(cities) > 1 and conflicts == "fail":
            return None
        if len(cities) == 1 or (cities and conflicts == "keep_one"):
            found.append((key, max(cities, key=lambda city: city or "")))
    return bag(found)


@pytest.mark.parametrize("conflicts", ["fail", "reject", "keep_one"])
def test_random_deliveries_follow_the_rule(warehouse, conflicts):
    @given(st.lists(st.lists(row, min_size=1, max_size=4), min_size=1, max_size=2), st.booleans())
    def follows(files, is_ordered):
        warehouse.reset()
        deliver(warehouse, files, conflicts=conflicts, order_by="seq" if is_ordered else None)
        if (expected := winners(files, conflicts, is_ordered)) is None:
            warehouse.refused("v.dv.yaml", day(1), match="conflicting rows")
            expected = bag([])
        else:
            warehouse.update("v.dv.yaml", day(1))
        assert warehouse.bag(SATELLITE) == warehouse.bag(REFERENCE) == expected

    follows()


def test_orphans_that_meet_at_the_unknown_record_are_told_so(duck):
    deliver(duck, [[("X", "Oslo", 0), ("Y", "Rome", 0)]])
    duck.write("k.csv", "id\nA\n")
    duck.write("feeds/k.yaml", "source: {kind: csv, file: k.csv}\nfields: {id: string(9)}")
    model = MODEL.replace("keys: id, feeds: c", "keys: id, feeds: k")
    duck.write("v.dv.yaml", f"settings: {{orphan_policy: sentinel}}\n{model}")
    duck.refused("v.dv.yaml", day(1), match="`orphan_policy: infer`")
    duck.write("v.dv.yaml", f"settings: {{orphan_policy: infer}}\n{model}")
    duck.update("v.dv.yaml", day(1))
    assert duck.bag(SATELLITE) == bag([("X", "Oslo"), ("Y", "Rome")])
