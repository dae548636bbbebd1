"""What commit 89a41d1 stored opens whole, and its loads go on. Every later change must pass this.

A change that needs something of users adds that step to `upgraded`, as the changelog words it.
"""

import json
from datetime import datetime

import pytest
from upgrade import formats

from support.commands import vaultflow
from support.warehouse import bag, day
from vaultflow.blocks.loading import load_addresses
from vaultflow.core.model.settings import Settings
from vaultflow.flows import resource_group_update

FOLDER = formats.folder_of(1)
START, END = datetime(1900, 1, 1), datetime(9999, 12, 31, 23, 59, 59)
# A run may write to these although nothing has changed.
BOOKKEEPING = {"dv_load_cycle"}
WRITES = {"inserted", "updated", "deleted"}


def restored(warehouse):
    formats.restore_project(FOLDER, warehouse.folder)
    formats.restore_warehouse(FOLDER, warehouse.urls["Vault"])
    return warehouse


def upgraded(warehouse):
    def add(file, after, line):
        text = (warehouse.folder / file).read_text()
        assert text.count(after) == 1
        warehouse.write(file, text.replace(after, after + line))

    # CSV columns bind by name.
    add("vaultflow.yaml", "project_key: library\n", "feeds: {branches: {bind: position}}\n")
    # A last line of totals is no row.
    add("feeds/members.yaml", "members.csv", ", totals: skip")
    # Rows that nothing orders fail their table.
    add("feeds/books.yaml", "books.csv}\n", "conflicts: keep_one\n")
    # In YAML, the lowest rank with a value wins.
    add("models/business.bv.yaml", "  contact_history:\n", "    null_policy: apply\n")
    # A YAML fact names its write mode.
    for fact in ("fact_lending", "fact_daily"):
        add("models/star.dm.yaml", f"  {fact}:\n", "    write_mode: grow\n")
    return warehouse


def contents(warehouse, names):
    return {name: warehouse.bag(f"SELECT * FROM {name}") for name in names}


def of_members(table, columns, where="1 = 1"):
    joined = f"{table} t JOIN hub_member h ON h.member_hk = t.member_hk"
    return f"SELECT h.member_no, {columns} FROM {joined} WHERE {where}"


def lent(number):
    return day(number).replace(hour=10)


M1_TOWNS = [("Ghent", START, day(2)), ("Bruges", day(2), day(3)), ("Namur", day(3), END)]
STREETS = [("Quay", day(2)), ("Market", day(3)), ("Station", END)]
LOANS = [("L1", 7), ("L2", 14), ("L3", 7), ("L4", 14), ("L5", 21)]
NEW, M1 = "t.load_date = '2024-01-03'", "h.member_no = 'M1'"

# The only tables that a rerun of day 2 may write to, each with a column and its values.
REWRITTEN = {
    # Every load replaces a reference table.
    "ref_genre": ("label", ["Science", "Novels"]),
    # Of two titles, `keep_one` takes the greatest. The stored one was Marsh.
    "dim_title": ("title", ["Dunes", "Moors"]),
    # A master's row beats that of its duplicate, Anne.
    "person_history": ("name", ["Ann", "Ann", "Bob", "Cas", "Total"]),
}

AFTER_DAY_3 = {
    # Two runs drew the load cycles 1 to 4, and the rerun 5 and 6.
    of_members("hub_member", "t.load_cycle_id", "h.member_no <> ''"): [
        *((member, 1) for member in ("M1", "M2", "M3")),
        ("M4", 3),
        ("M5", 7),
    ],
    of_members("sat_member", "town", NEW): [("M1", "Namur"), ("M5", "Dinant")],
    of_members("sts_member", "t.load_date", "record_status = 'DELETED'"): [("M3", day(3))],
    of_members("sat_phone", "phone", NEW): [("M1", "102"), ("M2", "203")],
    f"SELECT title FROM sat_book t WHERE {NEW}": [("Sands",), ("Tides",)],
    "SELECT loan_no, days FROM lnk_loan l JOIN sat_loan s ON s.loan_hk = l.loan_hk": LOANS,
    "SELECT business_key FROM dv_orphan_quarantine": [("B9",)],
    "SELECT label FROM ref_genre": [("Novels",), ("Futures",), ("Poetry",)],
    # The member with a blank key stays, and gets no new row.
    "SELECT street, load_end_date FROM sat_branch": [
        *STREETS[:2],
        *((street, None) for street in ("Station", "Park", "Unknown")),
    ],
    "SELECT street, valid_to FROM branch_history WHERE code = 'north'": STREETS,
    "SELECT town, valid_from, valid_to FROM member_history WHERE member_no = 'M1'": M1_TOWNS,
    "SELECT member_no, reach FROM contact_history WHERE member_no IN ('M1', 'M2')": [
        *(("M1", town) for town, _, _ in M1_TOWNS),
        ("M2", None),
    ],
    # The new duplicate joins the stored cluster, whose master's row wins each day.
    "SELECT p.town, p.valid_from, p.valid_to FROM person_history p "
    "JOIN ids i ON i.hk_durable = p.member_hk JOIN hub_member h ON h.member_hk = i.hk_raw "
    "WHERE h.member_no = 'M5'": M1_TOWNS,
    of_members("pit_member", "sat_member_ldts", M1): [("M1", day(2)), ("M1", day(3))],
    of_members("brg_loan", "1", M1): [("M1", 1)] * 3,
    "SELECT loan_no, days FROM loans_now": LOANS,
    "SELECT town FROM members_now WHERE member_no = 'M5'": [("Dinant",)],
    "SELECT town, date_from, date_to FROM dim_reader WHERE member_no = 'M1'": M1_TOWNS,
    "SELECT member_key FROM dim_reader": [(key,) for key in range(8)],
    "SELECT title FROM dim_title": [("Sands",), ("Moors",), ("Tides",)],
    "SELECT term_key, days FROM dim_term": [(1, 7), (2, 14), (3, 21)],
    "SELECT loan_no, town, length_band, term_key FROM fact_lending f "
    "JOIN dim_reader d ON d.member_key = f.member_key": [
        ("L1", "Ghent", "short", 1),
        ("L2", None, "long", 2),
        ("L3", "Bruges", "short", 1),
        ("L4", "Liege", "long", 2),
        ("L5", "Namur", "long", 3),
    ],
    "SELECT loan_no, days FROM fact_delivered": [*LOANS, ("L9", 1)],
    "SELECT loan_no FROM fact_visit": [(loan,) for loan, _ in LOANS],
    "SELECT lent, loans FROM fact_daily": [(lent(1), 2), (lent(2), 2), (lent(3), 1)],
    "SELECT loan_no, days FROM fact_progress": LOANS,
    "SELECT days FROM fact_total": [(21,), (14,), (14,)],
    "SELECT isbn FROM bridge_reading": [(isbn,) for isbn in ("B1", "B1", "B2", "B2", "B3")],
    "SELECT f.street, d.date_to FROM fact_move f JOIN dim_branch d ON d.dim_key = f.branch_key": [
        *STREETS,
        ("Park", END),
        ("Unknown", END),
    ],
    # The drafted star.
    "SELECT town, date_to FROM d_member WHERE member_no = 'M1'": [(t, e) for t, _, e in M1_TOWNS],
    "SELECT loan_no, days FROM f_loan": LOANS,
    "SELECT count(*) FROM bridge_twin": [(2,)],
    "SELECT count(*) FROM workflow_load_overview": [(3,)],
    "SELECT count(*) FROM load_run": [(2 * 7 + 1,)],
}


@pytest.mark.parametrize("engine", ["duckdb", "postgresql", "mariadb"])
@pytest.mark.slow
def test_the_warehouse_is_left_as_it_is_and_then_continued(warehouse_on, prefect_api, engine):
    db = upgraded(restored(warehouse_on(engine)))
    before = contents(db, db.tables() - BOOKKEEPING)
    rejects = before.pop("vaultflow_rejects")
    rerun = db.update("library", day(2), {"fail_if_ddl_needed": True})
    written = {t.name for model in rerun.models for t in model.tables if t.counts.keys() & WRITES}
    assert written <= REWRITTEN.keys()
    for name, (column, values) in REWRITTEN.items():
        assert db.bag(f"SELECT {column} FROM {name}") == bag(zip(values)), name
        del before[name]
    assert contents(db, before) == before
    assert rerun.table("fact_delivered").counts["already stored"] == 3
    with pytest.raises(Exception, match="vaultflow_state"):
        db.rows("SELECT * FROM vaultflow_state")
    assert db.bag("SELECT * FROM vaultflow_rejects") >= rejects

    formats.deliver(FOLDER, 3, db.folder)
    # Only a flow writes OPS rows. One table is enough for that, and quicker.
    resource_group_update(
        project=str(db.folder),
        load_date=day(3),
        selected_table_names=["hub_branch"],
        settings=Settings(execution_metrics_profile="ops"),
    )
    db.update("library", day(3))
    for query, rows in AFTER_DAY_3.items():
        assert db.bag(query) == bag(rows), query
    for name, rows in before.items():
        if name.startswith(("hub_", "lnk_", "sat_", "sts_", "ids")) and name != "sat_branch":
            assert db.bag(f"SELECT * FROM {name}") >= rows, name
    # Loan L9 was quarantined by its link, and stored by the link's satellite.
    faults = vaultflow("verify", "--project", db.folder, "--json").json["faults"]
    assert [(fault["table"], fault["cases"]) for fault in faults] == [("sat_loan", 1)]


def test_without_the_upgrade_steps_nothing_stored_is_changed(duck):
    before = contents(restored(duck), duck.tables())
    duck.refused("library", day(2), match="write_mode")
    assert contents(duck, before) == before


def test_rejects_versions_and_harvests_are_read_and_added_to(duck):
    project = f"--project={upgraded(restored(duck)).folder}"

    def said(*words):
        outcome = vaultflow(*words, project, "--json")
        assert outcome.code == 0, outcome.out + outcome.err
        return outcome.json

    def findings(*words):
        found = said("catalog", "validate", "--fail-on=never", *words)["findings"]
        return [(finding["kind"], finding["field"]) for finding in found]

    kept = {(reject["table"], reject["reason"]) for reject in said("rejects")}
    assert kept >= {("lnk_loan", "missing parent"), ("sat_book", "conflicting duplicate")}
    assert findings("--baseline=v1") == []
    assert findings("--mode=harvest") == []
    assert findings("--mode=harvest", "--history-database=Vault") == []

    # A change shows against the stored version, and against the stored lineage.
    feed = duck.folder / "feeds/phones.yaml"
    feed.write_text(feed.read_text().replace("phone: string(20)", "phone: integer"))
    said("catalog", "tag", "v2")
    assert [version["tag"] for version in said("catalog", "versions")["versions"]] == ["v1", "v2"]
    changed = findings("--mode=versions", "--baseline=v1", "--target=v2")
    assert changed == [("FIELD_TYPE_CHANGED", "phone")]
    model = duck.folder / "models/business.bv.yaml"
    model.write_text(model.read_text().replace("  brg_loan: {kind: bridge, tables: lnk_loan}", ""))
    assert ("TABLE_REMOVED", "") in findings()
    said("catalog", "harvest", "--history-database=Vault")
    assert duck.value("SELECT count(*) FROM schema_harvest_run") == 2


def test_a_flow_runs_on_the_stored_blocks(duck, prefect_api, monkeypatch):
    upgraded(restored(duck))
    text = (FOLDER / "stored/blocks.json").read_text()
    for document in json.loads(text.replace(formats.HOME, str(duck.folder.parent))):
        formats.restore_block(prefect_api, document)
    url = load_addresses(Settings(connections={"Other": "upgrade-server"}))["Other"].url
    assert (url.username, url.password, url.query) == ("loader", "sesame", {"sslmode": "require"})

    monkeypatch.delenv("VAULTFLOW_CONNECTION_VAULT")
    formats.deliver(FOLDER, 3, duck.folder)
    resource_group_update(
        project=str(duck.folder),
        load_date=day(3),
        selected_table_names=["hub_member"],
        settings="upgrade-nightly",
    )
    assert duck.rows("SELECT load_date FROM hub_member WHERE member_no = 'M5'") == [(day(3),)]
    assert duck.rows("SELECT done FROM after_the_load") == [(1,)]
    assert duck.value("SELECT count(*) FROM workflow_load_overview") == 3
