"""What must hold a mark back, or void it, so that no row is passed over."""

import sqlite3

import pytest

from support import fleet
from support.fleet import GROUP, Fleet
from support.warehouse import day

LOG = {"operation": "op", "incremental": {"cursor": "seq"}}


@pytest.mark.parametrize("incremental", [{"cursor": "seq"}, "files"])
def test_a_row_is_read_again_until_its_parent_has_come(duck, incremental):
    tables = fleet.VAULT | {"hub_van": fleet.VAULT["hub_van"] | {"feeds": "master"}}
    keys = {"incremental": incremental, "source": {"kind": "csv", "folder": "in"}}
    own = Fleet(duck, tables, {"orphan_policy": "quarantine"}, **fleet.CHANGES | keys)
    duck.write("feeds/master.yaml", "source: {kind: csv, file: vans.csv}\nfields: [van]")
    rows = "1,I,2024-01-01,B,red,", "2,I,2024-01-02,A,blue,"
    duck.write("in/1.csv", "\n".join([",".join(fleet.VAN_FIELDS), *rows]))
    duck.write("vans.csv", "van\nA\n")
    assert own.load().table("sat_van").counts["waiting for a parent"] == 1
    duck.write("vans.csv", "van\nA\nB\n")
    own.load()
    assert own.history() == [("A", 2, "blue"), ("B", 1, "red")]
    assert own.load().table("sat_van").counts.get("read", 0) < 2


def test_an_effectivity_that_runs_before_its_link_misses_no_move(duck):
    own = Fleet(duck, fleet.VAULT | fleet.MOVES, **fleet.CHANGES)
    own.load(("I", 1, "A", "red", "N"), ("I", 1, "B", "red", "N"))
    own.load(
        ("U", 2, "A", "red", "S"), ("U", 2, "B", "blue", "N"), selected_table_names=["eff_base"]
    )
    duck.update(GROUP, day(28))
    assert own.pairs()[:3] == [("A", "N", 1, True), ("A", "N", 2, False), ("A", "S", 2, True)]


def test_a_status_table_that_is_dropped_is_filled_again(duck):
    own = Fleet(duck, **fleet.CHANGES)
    own.load(("I", 1, "A", "red"), ("D", 2, "A"), ("I", 3, "B", "red"))
    duck.execute("DROP TABLE sts_van")
    duck.update(GROUP, day(28))
    assert own.statuses() == [("A", 1, "ACTIVE"), ("A", 2, "DELETED"), ("B", 3, "ACTIVE")]


def test_another_database_behind_the_connection_is_read_whole(duck, monkeypatch, tmp_path):
    own = Fleet(duck, **fleet.CHANGES, source={"connection": "CRM", "table": "log"})
    for seq, van in ((100, "A"), (5, "B")):
        source = sqlite3.connect(tmp_path / f"{van}.db")
        source.execute("CREATE TABLE log (seq INT, op TEXT, seen TEXT, van TEXT, colour TEXT)")
        source.execute("INSERT INTO log VALUES (?, 'I', '2024-01-01', ?, 'red')", (seq, van))
        source.commit()
        source.close()
        monkeypatch.setenv("VAULTFLOW_CONNECTION_CRM", f"sqlite:///{tmp_path}/{van}.db")
        own.load()
    assert own.history() == [("A", 1, "red"), ("B", 1, "red")]


def test_a_single_precision_cursor_keeps_the_rows_at_its_mark(warehouse_on):
    warehouse = warehouse_on("postgresql")
    own = Fleet(warehouse, **LOG, fields=fleet.VAN_FIELDS | {"seq": "number"})
    warehouse.execute("ALTER TABLE van_log ALTER seq TYPE REAL")
    for number, van in enumerate("AB", 1):
        warehouse.execute(f"INSERT INTO van_log VALUES (0.7, 'I', NULL, '{van}', 'red', NULL)")
        warehouse.update(GROUP, day(number))
    assert own.history() == [("A", 1, "red"), ("B", 2, "red")]


def test_the_cursor_orders_a_log_and_no_outdated_row_goes_without_one(duck):
    own = Fleet(duck, **LOG)
    own.load(("I", None, "A", "red"), ("U", None, "A", "blue"), on=1)
    duck.execute("INSERT INTO van_log VALUES (NULL, 'I', NULL, 'A', 'grey', NULL)")
    duck.refused(GROUP, day(2), match="outdated rows without a cursor")
    assert own.history() == [("A", 1, "blue")]


def test_a_window_does_not_overwrite_a_reference_table(duck):
    table = {"kind": "reference", "keys": "van", "attributes": "colour", "feeds": "vans"}
    own = Fleet(
        duck,
        {"r": table | {"load_mode": "merge"}},
        order_by="seq",
        timestamp="seen",
        incremental={"cursor": "seen"},
    )
    own.load(("U", 1, "A", "old"), ("U", 5, "A", "new"))
    duck.refused(GROUP, day(28), match="keeps no history", read_to="2024-01-02")
    assert duck.rows("SELECT colour FROM r") == [("new",)]


@pytest.mark.parametrize(
    ("incremental", "names"),
    [({"cursor": "seq"}, "abc"), ("files", "123"), ("files", ["anna", "bert", "carl"])],
)
def test_a_lasting_orphan_neither_blocks_nor_replays_other_keys(duck, incremental, names):
    hub, satellite = fleet.VAULT["hub_van"], fleet.VAULT["sat_van"]
    tables = {"hub_van": hub | {"feeds": "master"}, "sat_van": satellite | {"status": None}}
    keys = {"incremental": incremental, "source": {"kind": "csv", "folder": "in"}}
    own = Fleet(duck, tables, {"orphan_policy": "quarantine"}, **keys)
    duck.write("feeds/master.yaml", "source: {kind: csv, file: vans.csv}\nfields: [van]")
    duck.write("vans.csv", "van\nA\n")
    for night, (name, colour) in enumerate(zip(names, ("red", "blue", "green"), strict=True), 1):
        rows = [f"{night},,,A,{colour},", *["0,,,B,grey,"] * (night == 1)]
        file = duck.write(f"in/{name}.csv", "\n".join([",".join(fleet.VAN_FIELDS), *rows]))
        own.load(on=night)
        if night == 2:
            file.unlink()
    assert own.history() == [("A", 1, "red"), ("A", 2, "blue"), ("A", 3, "green")]
