"""What an undo shows, keeps and refuses."""

import json

import pytest

from support import club
from support.club import GROUP, contents, deliver_members, open_club
from support.commands import vaultflow
from support.repairs import undo
from support.small_vault import MODEL, as_written, small_vault, values
from support.warehouse import day
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.repair.undo.computing import compute_again
from vaultflow.core.run import positions, state
from vaultflow.core.run.entries import Entry

pytestmark = pytest.mark.skipping


def small(warehouse, **feed):
    warehouse.execute("CREATE TABLE src (id BIGINT, v VARCHAR(9))")
    small_vault(warehouse)
    file = warehouse.folder / "feeds/t.yaml"
    file.write_text(json.dumps(json.loads(file.read_text()) | feed))
    warehouse.options(groups={"all": [MODEL]})
    return warehouse


def load(warehouse, number, *rows, **arguments):
    warehouse.fill("src", rows)
    return warehouse.update("all", day(number), **arguments)


def kept_rows(warehouse):
    query = "SELECT table_name FROM information_schema.tables WHERE table_name LIKE '%_undo_%'"
    counts = {
        n[15:-9]: warehouse.value(f"SELECT COUNT(*) FROM {n}") for (n,) in warehouse.rows(query)
    }
    return {name: count for name, count in counts.items() if count}


def test_the_day_can_be_loaded_again_from_the_old_mark(duck):
    load(small(duck, incremental={"cursor": "id"}), 1, (1, "a"))
    load(duck, 5, (1, "a"), (2, "bad"), (3, "bad"))
    shown = undo(duck, confirm=False)
    assert [(own.table, own.change) for own in shown.tables] == [
        ("main.hub_t", "removes 2"),
        ("main.sat_t", "removes 2"),
    ]
    assert values(duck) == ["a", "bad", "bad"]
    undo(duck)
    result = load(duck, 2, (0, "before"), (1, "a"), (2, "b"))
    assert (values(duck), result.table("sat_t").read) == (["a", "b"], 2)


def test_a_table_that_something_else_has_changed_is_refused(warehouse):
    load(small(warehouse), 1, (1, "a"))
    warehouse.execute("UPDATE sat_t SET v = 'mine'")
    load(warehouse, 2, (1, "mine"), (2, "b"))
    load(warehouse, 3, (1, "c"))
    undo(warehouse)
    undo(warehouse)
    with pytest.raises(VaultflowError, match="sat_t: something else has changed it since"):
        undo(warehouse)
    assert values(warehouse) == ["mine"]


def test_a_load_from_before_the_ledger_stays_and_a_takeover_is_rehearsed(duck):
    load(small(duck), 1, (1, "theirs"))
    club.lose_ledger(duck)
    load(duck, 2, (1, "ours"), (2, "b"))
    undo(duck)
    with pytest.raises(VaultflowError, match="from before the ledger"):
        undo(duck)
    assert values(duck) == ["theirs"]


def test_another_models_later_load_is_refused_by_name(duck):
    load(small(duck), 1, (1, "a"))
    duck.write("w.dv.yaml", (duck.folder / MODEL).read_text())
    duck.fill("src", [(2, "b")])
    later = duck.update("w.dv.yaml", day(2))
    with pytest.raises(VaultflowError, match=f"hub_t: run {later.id[:8]} has loaded it since"):
        undo(duck)


def test_several_loads_go_at_once_also_across_a_new_column(warehouse):
    first = load(small(warehouse), 1, (1, "a"))
    load(warehouse, 2, (1, "b"))
    model = warehouse.folder / MODEL
    model.write_text(model.read_text().replace("[v]", "{v: {}, copy: {field: v}}"))
    load(warehouse, 3, (1, "b"), (2, "c"))
    undo(warehouse, to=first.id[:8])
    assert warehouse.rows("SELECT v, copy FROM sat_t") == [("a", None)]


def test_nothing_is_kept_of_first_loads_and_of_what_can_be_computed(duck):
    open_club(duck).update(GROUP, day(1))
    before = contents(duck)
    assert kept_rows(duck) == {}
    deliver_members(duck, {1: "Namur", 2: "Liège"})
    duck.fill("visits", [(10, 1, 30), (11, 2, 50)])
    duck.update(GROUP, day(2))
    assert kept_rows(duck).keys() == {"sat_member", "sat_visit", "member_history", "dim_member"}
    duck.write("models/club.bv.yaml", club.BUSINESS.replace("s.minutes", "1 AS minutes"))
    with pytest.raises(VaultflowError, match=r"visits_now: .* its model has changed since"):
        undo(duck)
    duck.write("models/club.bv.yaml", club.BUSINESS)
    undo(duck)
    assert contents(duck) | {"visits": before["visits"]} == before
    assert kept_rows(duck) == {}


def test_what_is_kept_goes_after_undo_days(duck, monkeypatch):
    small(duck)
    for number in (1, 2, 4, 10):
        monkeypatch.setattr(state, "clock", lambda _, number=number: day(number))
        load(duck, number, (1, str(number)))
    assert kept_rows(duck) == {"sat_t": 2}
    undo(duck)
    undo(duck)
    with pytest.raises(VaultflowError, match="sat_t: nothing is kept of its load, or no longer"):
        undo(duck)
    assert values(duck) == ["1", "2"]


def test_a_retry_of_an_undone_run_loads_all_of_its_tables(duck):
    small(duck).fill("src", [(1, "a"), (1, "b")])
    failed = duck.refused("all", day(1), match="sat_t")
    undo(duck)
    load(duck, 1, (1, "a"), retry_of=failed.id)
    assert values(duck) == ["a"]


def test_a_role_that_only_reads_cannot_read_what_is_kept(warehouse_on):
    warehouse = small(warehouse_on("postgresql"))
    warehouse.execute("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC")
    load(warehouse, 1, (1, "a"))
    load(warehouse, 2, (1, "b"))
    readable = """SELECT relname LIKE '%_undo_%', has_table_privilege('public', oid, 'SELECT')
        FROM pg_class WHERE relname LIKE '%sat_t%' AND relkind = 'r' ORDER BY 1"""
    assert warehouse.rows(readable) == [(False, True), (True, False)]


def test_a_run_that_failed_its_check_is_the_one_to_go(duck):
    load(small(duck), 1, (1, "a"))
    duck.execute("ALTER TABLE src RENAME v TO w")
    failed = duck.refused("all", day(2), match="'v'")
    assert f"failed before it began (run {failed.id[:8]})" in undo(duck).purpose
    assert values(duck) == ["a"]
    undo(duck)
    assert values(duck) == []


def test_another_groups_model_of_the_same_file_name_is_left_alone(duck):
    small(duck).options(groups={"all": [MODEL], "other": [f"other/{MODEL}"]})
    duck.write(f"other/{MODEL}", "tables: {hub_other: {kind: hub, keys: id, feeds: t}}")
    load(duck, 1, (1, "a"))
    duck.update(f"other/{MODEL}", day(2))
    undo(duck, "all")
    assert (values(duck), duck.value("SELECT COUNT(*) FROM hub_other WHERE id = 1")) == ([], 1)


@pytest.mark.slow
def test_a_table_that_loads_twice_in_one_run_goes_back(duck, monkeypatch):
    sql_table(small(duck), "SELECT v, random() AS chance FROM src")
    load(duck, 1, (1, "a"))
    committed, lost = Entry.committed, ["s"]

    def with_a_lost_answer(entry):
        if entry.script.table in lost:
            lost.clear()
            raise VaultflowError("the connection was lost").as_transient(True)
        committed(entry)

    monkeypatch.setattr(Entry, "committed", with_a_lost_answer)
    monkeypatch.setattr("time.sleep", lambda _: None)
    before = duck.rows("SELECT * FROM s")
    load(duck, 2, (1, "b"))
    undo(duck)
    assert (duck.rows("SELECT * FROM s"), lost) == (before, [])


def test_rows_whose_key_another_program_has_repeated_go_back(warehouse):
    own = {"kind": "dimension", "source": "SELECT * FROM src", "natural_keys": "id"}
    tables = {"d": own | {"attributes": {"v": "version"}}}
    small(warehouse).write("m.dm.yaml", json.dumps({"tables": tables}))
    warehouse.options(groups={"all": ["m.dm.yaml"]})
    load(warehouse, 1, (1, "a"))
    warehouse.execute(
        """INSERT INTO d (dim_key, id, version, date_from, date_to, is_current, v)
        SELECT 9, id, 0, date_from, date_from, false, 'fleeting' FROM d WHERE id = 1"""
    )
    before = warehouse.bag("SELECT * FROM d")
    load(warehouse, 2, (1, "b"))
    undo(warehouse)
    assert warehouse.bag("SELECT * FROM d") == before


@pytest.mark.parametrize(
    ("engine", "column"),
    [
        ("postgresql", "GENERATED ALWAYS AS IDENTITY"),
        ("postgresql", "GENERATED ALWAYS AS (id * 2) STORED"),
        ("mariadb", "GENERATED ALWAYS AS (id * 2) STORED"),
    ],
)
def test_rows_come_back_into_a_column_that_the_database_fills(warehouse_on, engine, column):
    warehouse = small(warehouse_on(engine))
    warehouse.write(MODEL, "tables: {r: {kind: reference, keys: id, feeds: t}}")
    load(warehouse, 1, (1, "a"), (2, "b"))
    as_written(warehouse, f"ALTER TABLE r ADD n BIGINT {column}")
    before = warehouse.bag("SELECT * FROM r")
    load(warehouse, 2, (2, "c"), (3, "d"))
    assert "it had" in undo(warehouse).tables[0].change
    assert warehouse.bag("SELECT * FROM r") == before


def sql_table(warehouse, query):
    tables = {"s": {"materialization": "table", "sql": query}}
    warehouse.write("b.bv.yaml", json.dumps({"vault": MODEL, "tables": tables}))
    warehouse.options(groups={"all": [MODEL, "b.bv.yaml"]})


@pytest.mark.slow
def test_old_rows_that_do_not_fit_new_columns_are_refused_before_any_table_changes(duck):
    sql_table(small(duck), "SELECT id, v FROM src")
    load(duck, 1, (1, "a"))
    sql_table(duck, "SELECT id FROM src")
    load(duck, 2, (1, "b"))
    assert undo(duck).warnings == ("main.s does not get back 'v'",)
    sql_table(duck, "SELECT id, v FROM src")
    load(duck, 2, (1, "b"))
    sql_table(duck, "SELECT id, id AS v FROM src")
    load(duck, 3, (1, "c"))
    with pytest.raises(VaultflowError, match=r"main\.s: the old values of 'v' do not fit"):
        undo(duck)
    assert values(duck) == ["a", "b", "c"]


@pytest.mark.slow
def test_a_table_is_not_computed_from_what_another_run_has_loaded_since(duck):
    sql_table(small(duck), "SELECT v FROM {{ ref('sat_t') }}, {{ ref('hub_t') }}")
    load(duck, 1, (1, "a"))
    load(duck, 2, (1, "b"))
    duck.write("w.dv.yaml", "tables: {hub_t: {kind: hub, keys: id, feeds: t}}")
    duck.fill("src", [(2, "b")])
    duck.update("w.dv.yaml", day(3))
    with pytest.raises(VaultflowError, match=r"computed again, and run \w+ has loaded main.hub_t"):
        undo(duck)


def test_a_table_that_is_loaded_alone_after_its_inputs_gets_its_old_rows(duck):
    small_vault(small(duck), settings="schema_name: raw")
    sql_table(duck, "SELECT v FROM {{ ref('sat_t') }}")
    load(duck, 1, (1, "a"))
    duck.fill("src", [(1, "b")])
    duck.update(MODEL, day(2))
    duck.update("all", day(3), selected_table_names=("s",))
    undo(duck)
    assert duck.rows("SELECT v FROM s") == [("a",)]


def test_an_undo_that_stops_just_after_computing_a_table_is_finished(duck):
    sql_table(small(duck), "SELECT v FROM {{ ref('sat_t') }}")
    load(duck, 1, (1, "a"))
    load(duck, 2, (1, "b"))

    def and_stop(*arguments):
        compute_again(*arguments)
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("vaultflow.core.repair.undo.undoing.compute_again", and_stop)
        undo(duck)
    undo(duck)
    assert duck.rows("SELECT v FROM s") == [("a",)]
    undo(duck)
    assert duck.rows("SELECT v FROM s") == []


@pytest.mark.slow
def test_the_ledger_keeps_a_later_load_of_which_nothing_is_kept(duck):
    load(small(duck), 1, (1, "a"))
    load(duck, 2, (1, "b"))
    duck.write("w.dv.yaml", "tables: {hub_t: {kind: hub, keys: id, feeds: t}}")
    duck.fill("src", [(2, "b")])
    with pytest.MonkeyPatch.context() as patch:  # As for a role that may not keep rows.
        patch.setattr("vaultflow.core.run.steps.make_copies", lambda *_: False)
        later = duck.update("w.dv.yaml", day(3))
    undo(duck)
    assert values(duck) == ["a"]
    assert duck.value(f"SELECT COUNT(*) FROM vaultflow_loads WHERE run_id = '{later.id}'") == 1


def test_the_copy_of_a_feed_that_a_killed_load_has_left_goes(duck):
    load(small(duck), 1, (1, "a"))
    duck.execute("CREATE TABLE vaultflow_work_0_feed_t AS SELECT * FROM src")
    undo(duck, confirm=False)
    assert "vaultflow_work_0_feed_t" in duck.tables()
    undo(duck)
    assert "vaultflow_work_0_feed_t" not in duck.tables()


def with_a_view(warehouse, value):
    tables = {
        "shown": {"sql": f"SELECT {value} AS v FROM {{{{ ref('sat_t') }}}}"},
        "s": {"materialization": "table", "sql": "SELECT v FROM {{ ref('shown') }}"},
    }
    warehouse.write("b.bv.yaml", json.dumps({"vault": MODEL, "tables": tables}))
    warehouse.options(groups={"all": [MODEL, "b.bv.yaml"]})


@pytest.mark.slow
def test_a_table_is_computed_through_its_views_as_they_were(warehouse):
    with_a_view(small(warehouse), "v")
    load(warehouse, 1, (1, "a"))
    load(warehouse, 2, (1, "b"))
    with_a_view(warehouse, "UPPER(v)")
    load(warehouse, 3, (1, "c"))
    undo(warehouse)
    with_a_view(warehouse, "v")
    undo(warehouse)
    assert warehouse.rows("SELECT v FROM s") == [("a",)]


@pytest.mark.parametrize("engine", ["duckdb", pytest.param("mariadb", marks=pytest.mark.slow)])
def test_another_programs_later_version_is_noticed_without_a_stamp(
    warehouse_on, monkeypatch, engine
):
    monkeypatch.setattr(positions, "_ALWAYS_SCANNED_ROWS", 0)
    monkeypatch.setattr(positions, "_SCANNED_PER_HANDLED_ROW", 0)
    warehouse = small(warehouse_on(engine))
    load(warehouse, 1, (1, "a"))
    load(warehouse, 2, (1, "b"))
    (warning,) = undo(warehouse, confirm=False).warnings
    assert "No stamp" in warning and "sat_t" in warning
    warehouse.execute(
        """INSERT INTO sat_t (t_hk, record_source, load_date, v)
        SELECT t_hk, 'theirs', TIMESTAMP '2024-01-03 00:00:00', 'c' FROM sat_t WHERE v = 'b'"""
    )
    with pytest.raises(VaultflowError, match=r"sat_t: .* rows of a later load date"):
        undo(warehouse)
    assert values(warehouse) == ["a", "b", "c"]


@pytest.mark.slow
def test_old_rows_do_not_come_back_without_a_column_that_was_renamed(duck):
    small(duck).write(MODEL, "tables: {r: {kind: reference, keys: id, feeds: t, attributes: [v]}}")
    load(duck, 1, (1, "a"))
    load(duck, 2, (1, "b"))
    duck.execute("ALTER TABLE r RENAME v TO w")
    with pytest.raises(VaultflowError, match=r"main\.r: it no longer has 'v'"):
        undo(duck)
    duck.execute("ALTER TABLE r RENAME w TO v")
    undo(duck)
    assert duck.rows("SELECT v FROM r") == [("a",)]


@pytest.mark.parametrize("engine", ["trino"])
def test_a_load_or_undo_that_stops_between_a_table_and_the_ledger(warehouse_on, engine):
    warehouse = small(warehouse_on(engine))
    load(warehouse, 1, (1, "a"))
    before = warehouse.value("SELECT snapshot_id FROM \"sat_t$refs\" WHERE name = 'main'")
    record, forget = Entry.record, Ledger.forget

    def unrecorded(entry, outcome):
        if entry.script.table == "sat_t":
            raise VaultflowError("the ledger is out of reach")
        record(entry, outcome)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Entry, "record", unrecorded)
        warehouse.fill("src", [(1, "b")])
        warehouse.refused("all", day(2), match="out of reach")
    with pytest.raises(VaultflowError, match=r"sat_t: run \w+ may have written to it"):
        undo(warehouse)
    schema = warehouse.schema()
    as_written(warehouse, f"CALL system.rollback_to_snapshot('{schema}', 'sat_t', {before})")
    undo(warehouse)
    load(warehouse, 2, (1, "c"))

    def unforgotten(ledger, session, loads):
        if any(own.kept for own in loads):
            raise KeyboardInterrupt
        forget(ledger, session, loads)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Ledger, "forget", unforgotten)
        undo(warehouse)
    undo(warehouse)
    assert values(warehouse) == ["a"]
    undo(warehouse)
    assert values(warehouse) == []


@pytest.mark.usefixtures("prefect_api")
def test_the_command_and_the_flow_change_nothing_unconfirmed(duck):
    from vaultflow.flows import undo_load

    load(small(duck), 1, (1, "a"))
    load(duck, 2, (1, "b"))
    project = str(duck.folder)
    assert "repeat with --yes" in vaultflow("undo", "--project", project).out
    assert not undo_load(project=project).confirmed
    assert values(duck) == ["a", "b"]
    undo_load(project=project, confirm=True)
    assert values(duck) == ["a"]
    assert vaultflow("undo", "--yes", "--project", project).code == 0
    assert values(duck) == []
    assert vaultflow("history", "--project", project).out.count("undone  undone") == 2
