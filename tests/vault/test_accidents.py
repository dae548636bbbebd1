"""Deliveries that look like an accident: cut short, without keys, or meant for another run."""

import pytest

from support.warehouse import bag, day

FEED = "source: {kind: csv, file: c.csv}\nfields: {id: string(9), name: string(9)}\n"
HUB = "  hub_c: {kind: hub, keys: id, feeds: c}\n"
SATELLITE = "  sat_c: {kind: satellite, parent: hub_c, feed: c, status: sts_c}\n"
REFERENCE = "  ref_c: {kind: reference, keys: id, attributes: [name], feeds: c}\n"
GONE = {
    SATELLITE: "SELECT count(*) FROM sts_c WHERE record_status = 'DELETED'",
    REFERENCE: "SELECT 60 - count(*) FROM ref_c WHERE id LIKE 'C%'",
}
kinds = pytest.mark.parametrize("table", GONE, ids=["status", "reference"])


def snapshot(warehouse, size, prefix="C"):
    warehouse.write("c.csv", "id,name\n" + "".join(f"{prefix}{n},x\n" for n in range(size)))


def loaded(warehouse, table, more=""):
    warehouse.write("feeds/c.yaml", f"{FEED}full_snapshot: true\n{more}")
    warehouse.write("v.dv.yaml", f"tables:\n{HUB}{table}")
    snapshot(warehouse, 60)
    warehouse.update("v.dv.yaml", day(1))


@kinds
def test_a_cut_snapshot_is_refused_until_one_run_is_let_through(warehouse, table):
    loaded(warehouse, table)
    snapshot(warehouse, 29)
    warehouse.refused("v.dv.yaml", day(2), match=r"(?s)delete = 31, of = 60.*--allow-deletes")
    assert warehouse.value(GONE[table]) == 0
    warehouse.update("v.dv.yaml", day(2), allow_deletes=True)
    warehouse.update("v.dv.yaml", day(3))
    assert warehouse.value(GONE[table]) == 31


@kinds
def test_half_may_go_and_so_may_a_few(duck, table):
    loaded(duck, table)
    for number, size in enumerate((30, 11), 2):
        snapshot(duck, size)
        duck.update("v.dv.yaml", day(number))
    assert duck.value(GONE[table]) == 49


@kinds
def test_new_keys_do_not_hide_the_loss_of_the_old_ones(duck, table):
    loaded(duck, table)
    snapshot(duck, 200, prefix="0")
    duck.refused("v.dv.yaml", day(2), match="delete = 60, of = 60")


@kinds
def test_a_feed_or_a_table_sets_its_own_share(duck, table):
    loaded(duck, table, "max_deleted_share: 0.3")
    snapshot(duck, 40)
    duck.refused("v.dv.yaml", day(2), match="more than 30%")
    duck.options(tables={name: {"max_deleted_share": 1} for name in ("sat_c", "ref_c")})
    snapshot(duck, 0)
    duck.update("v.dv.yaml", day(2))
    assert duck.value(GONE[table]) == 60


@kinds
def test_allow_empty_lets_only_an_empty_snapshot_through(duck, table):
    loaded(duck, table, "allow_empty: true")
    snapshot(duck, 1)
    duck.refused("v.dv.yaml", day(2), match="delete = 59")
    snapshot(duck, 0)
    duck.update("v.dv.yaml", day(2))
    assert duck.value(GONE[table]) == 60


def test_a_share_is_not_a_percentage(duck):
    duck.write("feeds/c.yaml", f"{FEED}max_deleted_share: 50")
    duck.write("v.dv.yaml", f"tables:\n{HUB}")
    duck.refused("v.dv.yaml", match="a number from 0 to 1")


def test_each_snapshot_of_a_backlog_is_judged_and_one_that_was_let_through_loads_again(warehouse):
    feed = FEED.replace("name: string(9)", "at: timestamp")
    warehouse.write(
        "feeds/c.yaml", f"{feed}full_snapshot: true\ndated_snapshots: true\ntimestamp: at"
    )
    warehouse.write("v.dv.yaml", f"tables:\n{HUB}{SATELLITE}")
    rows = [f"C{n},2024-01-0{d}\n" for d, size in enumerate((60, 5, 60), 1) for n in range(size)]
    warehouse.write("c.csv", "id,at\n" + "".join(rows))
    warehouse.refused("v.dv.yaml", day(4), match="snapshot = 2024-01-02.*delete = 55, of = 60")
    warehouse.update("v.dv.yaml", day(4), allow_deletes=True)
    assert warehouse.update("v.dv.yaml", day(5)).counts.keys() == {"read"}


ORDERS = """tables:
  hub_o: {kind: hub, keys: o, feeds: c}
  hub_k: {kind: hub, keys: k, feeds: c}
  lnk: {kind: link, hubs: [hub_o, hub_k], feeds: c}
  sat_o: {kind: satellite, parent: hub_o, feed: c, attributes: [x]}
  sat_l: {kind: satellite, parent: lnk, feed: c, attributes: [x]}
"""


def orders(warehouse, rows, settings=""):
    warehouse.execute("CREATE TABLE src (o TEXT, k TEXT, x TEXT)")
    warehouse.fill("src", rows)
    fields = "fields: {o: string(9), k: string(9), x: string(9)}"
    warehouse.write("feeds/c.yaml", f"source: {{connection: Vault, table: src}}\n{fields}")
    warehouse.write("v.dv.yaml", f"{settings}\n{ORDERS}")


@pytest.mark.parametrize("settings", ["", "settings: {hashing: {prefix: p}, orphan_policy: infer}"])
def test_an_empty_key_is_no_member(warehouse, settings):
    sound = [(f"O{n}", "K", "x") for n in range(3)]
    orders(warehouse, [*sound, *((key, "K", "total") for key in (None, "", " \t"))], settings)
    for number in (1, 2):
        result = warehouse.update("v.dv.yaml", day(number))
        assert result.table("hub_o").rejected == result.table("sat_o").rejected == 3
    members = warehouse.bag("SELECT o, x FROM hub_o RIGHT JOIN sat_o USING (o_hk)")
    assert members == bag((o, x) for o, _, x in sound)
    assert warehouse.value("SELECT count(*) FROM hub_o") == 3 + 2


@pytest.mark.parametrize(
    ("settings", "linked"),
    [
        ("", ["a", "b", "c", "d"]),
        ("settings: {orphan_policy: sentinel}", ["a", "b", "c", "d"]),
        ("settings: {orphan_policy: quarantine}", ["a"]),
    ],
)
def test_most_rows_may_lack_an_optional_reference(warehouse, settings, linked):
    rows = [("O1", "K", "a"), ("O2", None, "b"), ("O3", "", "c"), ("O4", None, "d")]
    orders(warehouse, rows, settings)
    limit = {"max_reject_share": 1} if linked == ["a"] else {}
    warehouse.update("v.dv.yaml", day(1), limit)
    assert "inserted" not in warehouse.update("v.dv.yaml", day(2), limit).counts
    joined = "SELECT x FROM sat_l JOIN lnk USING (lnk_hk) JOIN hub_k USING (k_hk)"
    assert warehouse.bag(joined) == warehouse.bag("SELECT x FROM sat_l") == bag(zip(linked))


def test_a_delivery_that_is_mostly_rejected_fails_and_writes_nothing(warehouse):
    orders(warehouse, [("O1", "K", "a"), (None, "L", "b"), ("", "M", "c")])
    warehouse.refused("v.dv.yaml", day(1), match="hub 'hub_o' was not loaded: it rejects 2 of 3")
    assert warehouse.rows("SELECT o FROM hub_o") == []
    warehouse.update("v.dv.yaml", day(1), {"max_reject_share": 1})
    assert warehouse.rows("SELECT x FROM sat_o") == [("a",)]


@pytest.mark.parametrize(("orphans", "loads"), [(19, True), (20, False)])
def test_quarantine_takes_a_few_orphans_but_not_a_whole_delivery(duck, orphans, loads):
    duck.write("feeds/c.yaml", FEED)
    duck.write("feeds/d.yaml", FEED.replace("c.csv", "d.csv"))
    duck.write("d.csv", "id,name\nD,x\n")
    snapshot(duck, orphans)
    satellite = "  sat_c: {kind: satellite, parent: hub_c, feed: c, orphan_policy: quarantine}"
    duck.write("v.dv.yaml", "tables:\n" + HUB.replace("feeds: c", "feeds: d") + satellite)
    if loads:
        assert duck.update("v.dv.yaml").table("sat_c").rejected == orphans
    else:
        duck.refused("v.dv.yaml", match="rejects 20 of 20 rows")


def test_an_earlier_snapshot_in_the_folder_hides_no_deletion(warehouse):
    feed = FEED.replace("file: c.csv", "folder: in")
    warehouse.write("feeds/c.yaml", f"{feed}full_snapshot: true")
    warehouse.write("v.dv.yaml", f"tables:\n{HUB}{SATELLITE}")
    parts = [
        warehouse.write("in/2024-01-01_1.csv", "id,name\nA,x\nB,x\n"),
        warehouse.write("in/2024-01-01_2.csv", "id,name\nB,x\nC,x\n"),
    ]
    warehouse.update("v.dv.yaml", day(1))
    warehouse.write("in/2024-01-02.csv", "id,name\nA,x\nC,x\n")
    warehouse.refused("v.dv.yaml", day(2), match="(?s)several snapshots.*only in others = 1")
    for part in parts:
        part.unlink()
    warehouse.update("v.dv.yaml", day(2))
    deleted = "SELECT id FROM sts_c JOIN hub_c USING (c_hk) WHERE record_status = 'DELETED'"
    assert warehouse.rows(deleted) == [("B",)]
