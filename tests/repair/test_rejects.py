"""Rejects that have loaded since, and replaying those that have not."""

import json
from datetime import datetime
from decimal import Decimal

import pytest

from support.commands import vaultflow
from support.warehouse import day

HUB = {"hub_tea": {"kind": "hub", "keys": "code", "feeds": "teas"}}
NOTES = {"kind": "satellite", "parent": "hub_tea", "feed": "notes", "orphan_policy": "quarantine"}
KNOWN_TEA = {
    "references": {"field": "code", "table": "hub_tea", "column": "code"},
    "severity": "reject",
}


class Teas:
    """Each delivery of `notes` is a file that is loaded once, and then taken away."""

    def __init__(self, warehouse, fields, tables=None, **feed):
        self.warehouse, self.header = warehouse, ",".join(fields)
        warehouse.options(groups={"g": "models/*.yaml"})
        teas = {"source": {"kind": "csv", "file": "teas.csv"}, "fields": {"code": "string"}}
        notes = {"source": {"kind": "csv", "folder": "notes"}, "incremental": "files"}
        warehouse.write("feeds/teas.yaml", json.dumps(teas))
        warehouse.write("feeds/notes.yaml", json.dumps(notes | {"fields": fields} | feed))
        model = {"tables": HUB | (tables or {"sat_note": NOTES})}
        warehouse.write("models/raw.dv.yaml", json.dumps(model))

    def load(self, number, teas, *notes):
        self.warehouse.write("teas.csv", "\n".join(["code", *teas.split(), ""]))
        file = self.warehouse.write(f"notes/{number:02}.csv", "\n".join([self.header, *notes, ""]))
        self.warehouse.update("g", day(number), {"max_reject_share": 1})
        file.unlink()

    def rejects(self):
        """By table or feed: how many are open, and how many resolved."""
        shown = vaultflow("rejects", "--project", self.warehouse.folder, "--json")
        assert "warning" not in shown.err, shown.err
        found = {}
        for own in shown.json:
            before = found.get(own["table"], (0, 0))
            found[own["table"]] = before[0] + own["rows"], before[1] + own["resolved"]
        return found

    def replay(self, number, *words):
        """Why rejects are left open."""
        dated = "--load-date", day(number)
        folder = self.warehouse.folder
        done = vaultflow("rejects", "--replay", "--project", folder, "--json", *dated, *words)
        assert done.code == 0, done
        return {own["why"]: own["rows"] for own in done.json["left_open"]}

    def history(self, columns="note", table="sat_note"):
        return self.warehouse.rows(
            f"SELECT code, {columns} FROM {table} s JOIN hub_tea h ON s.tea_hk = h.tea_hk "
            "ORDER BY code, s.load_date"
        )


def test_orphans_are_replayed_in_their_order_with_their_digits_and_only_once(warehouse):
    fields = {"code": "string", "note": "string", "price": "decimal(30,12)", "tiny": "decimal(9,8)"}
    fields |= {"ratio": "number", "at": "timestamp", "ok": "boolean", "big": "integer"}
    teas = Teas(warehouse, fields)
    exact = '"é ""x"":1,\\",123456789012345678.123456789012,0.00000001,0.30000000000000004,'
    exact += "2020-01-10 00:00:00.000100,true,9007199254740993"
    teas.load(1, "T1", "T1,plain,,,,,,", "T2,z first,,,,,,", "T3,lost,,,,,,", ",nobody,,,,,,")
    teas.load(2, "T1", f"T2,{exact}")
    teas.load(3, "T1 T2")
    left = {"its parent is still missing": 1, "it has no key": 1}
    assert teas.replay(4, "--yes") == left
    values = Decimal("123456789012345678.123456789012"), Decimal("0.00000001"), 0.1 + 0.2
    values += datetime(2020, 1, 10, microsecond=100), True, 2**53 + 1
    assert teas.history('note, price, tiny, ratio, "at", ok, big')[1:] == [
        ("T2", "z first", *[None] * 6),
        ("T2", 'é "x":1,\\', *values),
    ]
    assert teas.rejects() == {"sat_note": (2, 2)}
    assert warehouse.value("SELECT count(*) FROM vaultflow_rejects") == 4


def test_a_replay_leaves_open_what_could_make_a_wrong_row_current(duck):
    teas = Teas(duck, {"code": "string", "note": "string"}, conflicts="reject")
    teas.load(1, "T1", "T1,a", "T2,old", "T3,x", "T3,y", "T4,here")
    teas.load(2, "T1", "T1,b", "T1,c", "T4,there")
    teas.load(3, "T1", "T4,here")
    teas.load(4, "T1 T2 T3 T4", "T2,new")
    assert teas.replay(5, "--yes") == {
        "it conflicts with another row of its key, which only the source can settle": 2,
        "it has no timestamp, and the stored row of its key may be newer": 1,
        "nothing tells its order among the rejects of its key": 4,
    }
    teas.load(6, "T1 T2 T3 T4", "T1,c")
    assert teas.history() == [("T1", "a"), ("T1", "c"), ("T2", "new")]
    assert teas.rejects() == {"sat_note": (6, 1)}


def test_dated_changes_that_a_test_rejected_reach_every_table_of_their_feed(duck):
    tables = {
        "hub_shop": {"kind": "hub", "keys": "shop", "feeds": "notes"},
        "lnk_sale": {"kind": "link", "hubs": ["hub_tea", "hub_shop"], "feeds": "notes"},
        "eff_sale": {"kind": "effectivity", "link": "lnk_sale", "driving": "hub_tea"},
        "sat_note": NOTES | {"attributes": ["note"], "status": "sts_note"},
    }
    tables["eff_sale"]["feed"] = "notes"
    fields = {"op": "string", "seen": "timestamp", "code": "string", "shop": "string"}
    changes = {"timestamp": "seen", "operation": "op", "tests": [KNOWN_TEA]}
    teas = Teas(duck, fields | {"note": "string"}, tables, **changes)
    rejected = "I,2023-01-01,T2,S2,old", "D,2023-01-02,T2,S2,", "I,2023-01-01,T3,S1,lost"
    teas.load(1, "T1", "I,2023-01-01,T1,S1,a", *rejected)
    teas.load(2, "T1 T2", "I,2023-01-03,T2,S1,new")
    assert set(teas.replay(3, "--yes")) == {"a test of its feed still rejects it"}
    assert teas.history() == [("T1", "a"), ("T2", "old"), ("T2", "new")]
    statuses = [status for _, status in teas.history("record_status", "sts_note")]
    assert statuses == ["ACTIVE", "ACTIVE", "DELETED", "ACTIVE"]
    assert duck.value("SELECT count(*) FROM eff_sale") == 4
    assert teas.rejects() == {"feed notes": (1, 1), "sat_note": (0, 1)}  # No test sees a delete.


def test_a_replay_is_no_snapshot_moves_no_baseline_and_can_be_undone(duck):
    tables = {"sat_note": NOTES | {"status": "sts_note"}}
    tests = [{"row_count": {"max_drop": "30%"}}]
    teas = Teas(duck, {"code": "string", "note": "string"}, tables, full_snapshot=True, tests=tests)
    teas.load(1, "T1 T2", "T1,a", "T2,b", "T3,c")
    duck.write("teas.csv", "code\nT1\nT2\nT3\n")
    duck.update("g", day(2), selected_table_names=("hub_tea",))
    assert teas.replay(3) == {}
    assert len(teas.history()) == 2
    teas.replay(3, "--yes")
    assert teas.history("record_status", "sts_note") == [(f"T{n}", "ACTIVE") for n in (1, 2, 3)]
    assert vaultflow("undo", "--project", duck.folder, "--yes").code == 0
    assert teas.rejects() == {"sat_note": (1, 0)}
    teas.replay(3, "--yes")
    duck.write("notes/04.csv", "code,note\nT1,a\nT2,b\n")
    duck.refused("g", day(4), match="row_count")


def test_a_conflict_in_a_dimension_or_reference_table_is_resolved_by_its_own_values(duck):
    reference = {"kind": "reference", "keys": "code", "feeds": "notes", "attributes": ["note"]}
    feed = {"incremental": None, "conflicts": "reject"}
    teas = Teas(duck, {"code": "string", "note": "string"}, {"ref_note": reference}, **feed)
    dimension = {
        "kind": "dimension",
        "source": {"kind": "record", "record": "notes"},
        "natural_keys": "code",
    }
    dimension["attributes"] = {"note": "version"}
    duck.write("models/mart.dm.yaml", json.dumps({"tables": {"dim_note": dimension}}))
    teas.load(1, "T1", "T1,a", "T1,A", "T2,b", ",nobody")
    teas.load(2, "T1", "T1,a", "T2,b")
    assert teas.rejects() == {"dim_note": (2, 1), "ref_note": (2, 1)}


def test_a_row_that_a_test_kept_from_a_fact_is_resolved_only_with_its_own_member(duck):
    fields = {"code": "string", "id": "integer", "cups": "integer"}
    teas = Teas(duck, fields, HUB, incremental=None, tests=[KNOWN_TEA])
    dimension = {"kind": "dimension", "natural_keys": "code"}
    fact = {"kind": "fact", "grain": "A sale", "write_mode": "merge", "merge_key": "id"}
    fact |= {"roles": ["dim_tea"], "degenerates": "id", "measures": "cups"}
    tables = {
        "dim_tea": dimension | {"source": {"kind": "record", "record": "teas"}},
        "fact_sale": fact | {"source": {"kind": "record", "record": "notes"}},
    }
    duck.write("models/mart.dm.yaml", json.dumps({"tables": tables}))
    teas.load(1, "T1", "T1,1,5", "T2,2,5", "T3,3,5")
    teas.load(2, "T1 T2 T3", "T1,1,5", "T2,2,5", "T1,3,5")
    assert teas.rejects() == {"feed notes": (1, 1)}


GOOD_NOTE = {"pattern": {"field": "note", "regex": "[a-z]+"}, "severity": "reject"}
HELD_BACK = "a test has rejected a newer row of its key"
STILL_FAULTY = "a test of its feed still rejects it"


@pytest.mark.parametrize("dating", [{}, {"timestamp": "seen"}], ids=["undated", "dated"])
def test_a_replay_lets_no_older_row_stand_in_for_a_rejected_one(duck, dating):
    fields = {"code": "string", "seq": "integer", "note": "string", "seen": "timestamp"}
    teas = Teas(duck, fields, order_by="seq", tests=[GOOD_NOTE, KNOWN_TEA], **dating)
    notes = "T1,1,old", "T1,2,???", "T2,1,old", "T2,2,???", "T3,1,???", "T3,2,new"
    teas.load(1, "T1", *(f"{note},2023-01-01" for note in notes))
    teas.load(2, "T1 T2 T3", "T4,1,???,2023-01-01")
    assert teas.replay(3, "--yes") == {STILL_FAULTY: 4, HELD_BACK: 1}
    assert teas.history() == [("T3", "new")]
    assert teas.rejects() == {"feed notes": (5, 1), "sat_note": (1, 0)}


def test_a_value_that_a_test_keeps_from_its_column_stops_no_other_replay(warehouse):
    digits = [
        {"pattern": {"field": name, "regex": r"\d+"}, "severity": "reject"}
        for name in ("shop", "cups")
    ]
    shop, cups = ({"name": name, "type": "integer"} for name in ("shop", "cups"))
    tables = {
        "hub_shop": {"kind": "hub", "keys": [shop], "feeds": "notes"},
        "sat_note": NOTES | {"attributes": [cups]},
    }
    fields = dict.fromkeys(["code", "shop", "cups"], "string")
    teas = Teas(warehouse, fields, tables, tests=[*digits, KNOWN_TEA])
    teas.load(1, "T1 T3", "T1,1,1", "T2,2,2", "T3,x,3")
    teas.load(2, "T1 T2 T3", "T1,1,many")
    assert set(teas.replay(3, "--yes")) == {STILL_FAULTY}
    assert teas.history("cups") == [("T1", 1), ("T2", 2)]
    assert teas.rejects() == {"feed notes": (2, 1)}


def test_a_key_that_no_snapshot_has_made_active_is_neither_replayed_nor_resolved(duck):
    tables = {"sat_note": NOTES | {"status": "sts_note"}}
    tables["sat_note"] |= {"attributes": ["note"]}
    fields = {"code": "string", "note": "string", "like": "string"}
    known = KNOWN_TEA | {"references": KNOWN_TEA["references"] | {"field": "like"}}
    teas = Teas(duck, fields, tables, full_snapshot=True, tests=[known])
    teas.load(1, "T1 T2 T3 T4", "T1,a,", "T2,back,")
    teas.load(2, "T1", "T1,a,")
    teas.load(3, "T1", "T1,a,", "T2,back,T9", "T3,gone,T9", "T4,stays,T9")
    teas.load(4, "T9", "T1,a,", "T4,stays,T9")
    assert ["whole snapshots" in why for why in teas.replay(5, "--yes")] == [True]
    assert teas.history() == [("T1", "a"), ("T2", "back"), ("T4", "stays")]
    assert teas.rejects() == {"feed notes": (2, 1)}


def test_a_failed_replay_is_not_retried_as_an_update(duck, prefect_api):
    tables = {"sat_note": NOTES | {"tests": [{"length": {"field": "note", "max": 3}}]}}
    teas = Teas(duck, {"code": "string", "note": "string"}, tables)
    teas.load(1, "T1", "T1,a", "T2,too long")
    teas.load(2, "T1 T2", "T1,a")
    assert vaultflow("rejects", "--replay", "--yes", "--project", duck.folder).code == 1
    duck.write("notes/03.csv", "code,note\nT1,b\n")
    retried = vaultflow("retry", "--project", duck.folder)
    assert (retried.code, "is a replay of its rejects" in retried.err) == (2, True)
    assert teas.history() == [("T1", "a")]


def test_a_row_that_a_fact_held_back_is_resolved_with_the_rest_of_its_key(duck):
    fields = {"code": "string", "id": "integer", "cups": "string"}
    tests = [{"pattern": {"field": "cups", "regex": r"\d+"}, "severity": "reject"}]
    teas = Teas(duck, fields, HUB, incremental=None, tests=tests)
    fact = {"kind": "fact", "grain": "A sale", "write_mode": "merge", "merge_key": "id"}
    fact |= {"roles": ["dim_tea"], "degenerates": "id", "measures": "cups"}
    tables = {
        "dim_tea": {"kind": "dimension", "natural_keys": "code", "source": {"record": "teas"}},
        "fact_sale": fact | {"source": {"record": "notes"}},
    }
    duck.write("models/mart.dm.yaml", json.dumps({"tables": tables}))
    teas.load(1, "T1 T2", "T1,1,5", "T2,1,many", "T1,2,5", "T2,2,few", "T1,3,5")
    teas.load(2, "T1 T2", "T1,1,5", "T2,1,7", "T2,2,5")
    assert teas.rejects() == {"fact_sale": (1, 1), "feed notes": (2, 0)}
