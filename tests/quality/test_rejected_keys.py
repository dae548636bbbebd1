"""A rejected row says nothing of its key, so what is stored for that key stays as it is."""

import json
import random

import pytest

from support.quality import MODEL, deliver
from support.warehouse import day

MART = "m.dm.yaml"
FIELDS = {"id": "string", "shop": "string", "mail": "string"}
TESTS = [
    {"pattern": {"field": "mail", "regex": ".+@.+"}, "severity": "reject"},
    {"pattern": {"field": "id", "regex": r"\d{1,3}", "allow_null": False}, "severity": "reject"},
]
# Its key is a number, which a rejected row's text may not be.
ID = {"name": "id", "type": "integer"}
HUB = {"hub_person": {"kind": "hub", "keys": [ID], "feeds": "people"}}
SATELLITE = {"kind": "satellite", "parent": "hub_person", "feed": "people", "attributes": "mail"}
STATUS = {"sat_person": SATELLITE | {"status": "sts_person"}}
EFFECTIVITY = {
    "hub_shop": {"kind": "hub", "keys": "shop", "feeds": "people"},
    "lnk_buys": {"kind": "link", "hubs": ["hub_person", "hub_shop"], "feeds": "people"},
    "eff_buys": {"kind": "effectivity", "link": "lnk_buys", "feed": "people"}
    | {"driving": "hub_person"},
}
REFERENCE = {"kind": "reference", "keys": [ID], "attributes": "mail", "feeds": "people"}
FROM_FEED = {"source": {"record": "people"}}
FACT = {"kind": "fact", "roles": "dim_person", "degenerates": ["id", "mail"], "measures": "n"}
ANY_SHARE = {"max_reject_share": 1}
DATED = {"timestamp": "at", "dated_snapshots": True}
STATUSES = (
    "SELECT id, s.load_date, record_status FROM sts_person s JOIN hub_person USING (person_hk)"
)
MAILS = "SELECT id, s.load_date, mail FROM sat_person s JOIN hub_person USING (person_hk)"
PAIRS = (
    "SELECT id, shop, e.load_date, is_active FROM eff_buys e JOIN lnk_buys USING (buys_hk) "
    "JOIN hub_person USING (person_hk) JOIN hub_shop USING (shop_hk)"
)


def write_feed(warehouse, name="people", more=None, **keys):
    feed = {"source": {"kind": "csv", "file": f"{name}.csv"}, "fields": FIELDS | (more or {})}
    warehouse.write(f"feeds/{name}.yaml", json.dumps(feed | {"tests": TESTS} | keys))


def write_model(warehouse, tables, model=MODEL):
    warehouse.write(model, json.dumps({"tables": tables}))


def load(warehouse, number, *lines, more=(), model=MODEL):
    deliver(warehouse, *lines, header=",".join([*FIELDS, *more]))
    return warehouse.update(model, day(number), ANY_SHARE)


def rows(warehouse, query):
    return sorted(warehouse.rows(query))


def test_a_snapshot_deletes_absent_keys_and_leaves_rejected_ones(warehouse):
    write_feed(warehouse, full_snapshot=True)
    write_model(warehouse, HUB | STATUS | EFFECTIVITY | {"ref_mail": REFERENCE})
    load(warehouse, 1, "1,A,a@x", "2,A,b@x", "3,A,c@x")
    garbled = "x,A,e@x", ",A,e@x", f"{10**30},A,e@x", "1.5,A,e@x"
    load(warehouse, 2, "1,B,broken", "4,A,broken", *garbled, "2,B,b@y")

    first = [(n, day(1), "ACTIVE") for n in (1, 2, 3)]
    assert rows(warehouse, STATUSES) == [*first, (3, day(2), "DELETED")]
    assert [pair for pair in rows(warehouse, PAIRS) if day(2) in pair] == [
        (2, "A", day(2), False),
        (2, "B", day(2), True),
        (3, "A", day(2), False),
    ]
    assert rows(warehouse, "SELECT id, mail, load_date FROM ref_mail") == [
        (1, "a@x", day(1)),
        (2, "b@y", day(2)),
    ]


def test_a_dated_snapshot_may_be_corrected_for_the_same_time(warehouse):
    write_feed(warehouse, more={"at": "timestamp"}, full_snapshot=True, **DATED)
    write_model(warehouse, HUB | STATUS)
    known = "1,A,a@x,2024-01-01", "2,A,b@x,2024-01-01", "1,A,a@x,2024-01-02", "1,A,a@x,2024-01-03"
    broken = [f"{key},A,broken,2024-01-0{number}" for key in (2, 3) for number in (2, 3)]
    load(warehouse, 4, *known, *broken, more=["at"])
    first = [(1, day(1), "ACTIVE"), (2, day(1), "ACTIVE")]
    assert rows(warehouse, STATUSES) == first

    # Of the rejected rows, one was a mistake, and the other is mended.
    load(warehouse, 5, "1,A,a@x,2024-01-02", "3,A,c@x,2024-01-02", more=["at"])
    assert rows(warehouse, STATUSES) == [*first, (2, day(2), "DELETED"), (3, day(2), "ACTIVE")]


def test_an_older_row_does_not_stand_in_for_a_rejected_one(duck):
    write_feed(duck, more={"seq": "integer"}, order_by="seq")
    write_model(duck, HUB | {"sat_person": SATELLITE, "ref_mail": REFERENCE} | EFFECTIVITY)
    load(duck, 1, "1,A,old@x,1", "1,B,new@x,2", "2,A,b@x,1", more=["seq"])
    load(duck, 2, "1,A,old@x,1", "1,B,broken,3", "2,A,broken,1", "2,A,b@y,2", more=["seq"])

    assert rows(duck, MAILS) == [(1, day(1), "new@x"), (2, day(1), "b@x"), (2, day(2), "b@y")]
    assert rows(duck, "SELECT id, mail FROM ref_mail") == [(1, "new@x"), (2, "b@y")]
    assert rows(duck, PAIRS) == [(1, "B", day(1), True), (2, "A", day(1), True)]
    held_back = "SELECT table_name FROM vaultflow_rejects WHERE reason LIKE '%another row%'"
    assert rows(duck, held_back) == [("eff_buys",), ("ref_mail",), ("sat_person",)]


def test_one_row_of_a_set_is_rejected_and_a_later_feed_does_not_win(duck):
    tests = [*TESTS, {"not_null": "shop", "severity": "reject"}]
    write_feed(duck, full_snapshot=True, tests=tests)
    write_feed(duck, "others", tests=[])
    deliver(duck, "1,A,other@x", file="others.csv", header=",".join(FIELDS))
    several = {"sat_person": STATUS["sat_person"] | {"driving_key": "shop"}}
    reference = REFERENCE | {"keys": [ID, "shop"], "feeds": ["people", "others"]}
    write_model(duck, HUB | several | {"ref_mail": reference})
    load(duck, 1, "1,A,a@x", "1,B,a@x", "1,C,a@x", "2,A,b@x")
    load(duck, 2, "1,A,broken", "1,B,a@x", "2,,b@x")

    deleted = "SELECT id, shop FROM sts_person JOIN hub_person USING (person_hk)"
    assert rows(duck, f"{deleted} WHERE record_status = 'DELETED'") == [(1, "C")]
    assert duck.value("SELECT mail FROM ref_mail WHERE id = 1 AND shop = 'A'") == "a@x"


def test_rejected_rows_make_a_delivery_unless_they_name_no_stored_key(duck):
    write_feed(duck, full_snapshot=True)
    write_model(duck, HUB | STATUS | {"ref_mail": REFERENCE})
    load(duck, 1, *(f"{n},A,a@x" for n in range(30)))
    load(duck, 2, *(f"{n},A,broken" for n in range(1, 30)))
    assert duck.value("SELECT COUNT(*) FROM ref_mail") == 29
    assert rows(duck, f"{STATUSES} WHERE record_status = 'DELETED'") == [(0, day(2), "DELETED")]

    deliver(duck, "a@x,A,1", header=",".join(FIELDS))
    duck.refused(MODEL, day(3), match="is an empty snapshot", settings=ANY_SHARE)
    assert duck.value("SELECT COUNT(*) FROM ref_mail") == 29


def test_a_mart_keeps_the_rows_of_a_rejected_key(duck):
    write_feed(duck, more={"at": "timestamp", "n": "integer"})
    mirror = {"kind": "dimension", "natural_keys": "id", "attributes": {"mail": "version"}}
    plain = {"kind": "dimension", "surrogate": "none", "conflicts": "keep_one"}
    keys = [{"dimension": f"dim_{name}", "column": name} for name in ("id", "n")]
    tables = {
        "dim_id": plain | {"natural_keys": "id", "attributes": "shop"},
        "dim_n": plain | {"natural_keys": "n", "attributes": "shop"},
        "dim_person": mirror | {"effective_field": "at", "write_mode": "replace"},
        "fact_mail": FACT | {"write_mode": "merge", "merge_key": ["id", "person_key"]},
        "fact_step": FACT | {"kind": "accumulating_snapshot", "grain_keys": "at"},
        "bridge_n": {"kind": "bridge", "keys": keys, "write_mode": "replace"},
    }
    tables["fact_step"] |= {"write_mode": "replace"}
    write_model(duck, {name: own | FROM_FEED for name, own in tables.items()}, MART)
    first = [f"{key},A,{n}@x,2024-01-0{n},{n}" for n, key in enumerate("1122", 1)]
    load(duck, 5, *first, more=["at", "n"], model=MART)
    second = first[0], first[1].replace("2@x", "broken"), first[2]
    load(duck, 6, *second, more=["at", "n"], model=MART)

    for name in ("dim_person", "fact_mail", "fact_step"):
        stored = rows(duck, f"SELECT id, mail FROM {name} WHERE id IS NOT NULL")
        assert stored == [("1", "1@x"), ("1", "2@x"), ("2", "3@x")], name
    assert rows(duck, "SELECT id, n FROM bridge_n") == [("1", 1), ("1", 2), ("2", 3)]


@pytest.mark.parametrize(
    ("mode", "harm"), [("replace", "delete a stored row"), ("append", "add a batch twice")]
)
def test_a_fact_without_a_key_cannot_be_written_from_a_feed_that_rejects(duck, mode, harm):
    write_feed(duck, more={"n": "integer"})
    tables = {"dim_person": {"kind": "dimension", "natural_keys": "id", "attributes": "mail"}}
    tables["fact_mail"] = FACT | {"write_mode": mode}
    write_model(duck, {name: own | FROM_FEED for name, own in tables.items()}, MART)
    duck.refused(MART, match=f"would {harm} .*that a test of feed 'people' rejects")


def states(snapshots):
    """The model: by day, each active key's shop and mail."""
    state, found = {}, {}
    for number, snapshot in sorted(snapshots.items()):
        told = {key: row if "@" in row[1] else state.get(key) for key, row in snapshot.items()}
        found[number] = state = {key: row for key, row in told.items() if row}
    return found


def stored_state(warehouse, number):
    def last(query):
        """Of rows that end in a date and a value."""
        found = rows(warehouse, query)
        return {tuple(key): value for *key, date, value in found if date <= day(number)}

    active = {key for (key,), status in last(STATUSES).items() if status == "ACTIVE"}
    pairs, mails = [pair for pair, holds in last(PAIRS).items() if holds], last(MAILS)
    assert sorted(key for key, _ in pairs) == sorted(active)
    return {key: (shop, mails[key,]) for key, shop in pairs}


def test_snapshots_with_rejects_follow_the_model(duck):
    """They come out of order, and one comes again with its rejected rows corrected."""
    write_feed(duck, more={"at": "timestamp"}, full_snapshot=True, max_deleted_share=1, **DATED)
    write_model(duck, HUB | STATUS | EFFECTIVITY)
    chance = random.Random(2)

    def some_rows(keys):
        named = (key for key in keys if chance.random() < 0.75)
        return {
            key: (chance.choice("AB"), chance.choice(["a@x", "b@x", "no", "no"])) for key in named
        }

    def load_days(today, *numbers):
        lines = (
            f"{key},{shop},{mail},{day(number)}"
            for number in numbers
            for key, (shop, mail) in snapshots[number].items()
        )
        load(duck, today, *lines, more=["at"])

    snapshots = {number: some_rows(range(200)) for number in range(1, 6)}
    load_days(10, 1, 5)
    load_days(11, 2, 3, 4)
    good = {key: row for key, row in snapshots[3].items() if "@" in row[1]}
    snapshots[3] = good | some_rows(sorted(snapshots[3].keys() - good.keys()))
    load_days(12, 3)

    assert {number: stored_state(duck, number) for number in snapshots} == states(snapshots)
