"""Which feed rows become satellite rows."""

import json
from datetime import datetime

import pytest

from support.hop import hub, satellite
from support.warehouse import bag, day

HISTORY = "SELECT h.id, s.tier, s.load_date FROM sat s LEFT JOIN hub_c h USING (c_hk)"


@pytest.fixture
def shop(warehouse):
    warehouse.feed("crm", ["id", "tier"])
    warehouse.model(
        "v.hdv", hub("hub_c", ["id"], ["crm"]), satellite("sat", "hub_c", "crm", ["tier"])
    )
    return warehouse


def load(shop, rows, date, **arguments):
    shop.fill("crm", rows)
    return shop.update("v.hdv", date, **arguments)


def rejects(shop):
    rows = shop.rows("SELECT table_name, reason, content FROM vaultflow_rejects")
    return [(table, reason, json.loads(content)) for table, reason, content in rows]


def test_a_change_back_is_a_third_row(shop):
    for number, tier in enumerate(["gold", "silver", "gold"], 1):
        load(shop, [("C1", tier)], day(number))
    expected = [("C1", "gold", day(1)), ("C1", "silver", day(2)), ("C1", "gold", day(3))]
    assert shop.bag(HISTORY) == bag(expected)


def test_a_replay_writes_nothing(shop):
    rows = [("C1", "gold"), ("C2", "iron"), ("C3", None)]
    assert load(shop, rows, day(1)).counts == {"read": 6, "inserted": 6}
    assert load(shop, rows, day(1)).counts == {"read": 6}
    assert load(shop, rows, day(2)).counts == {"read": 6}
    assert shop.bag(HISTORY) == bag((*row, day(1)) for row in rows)


@pytest.mark.parametrize("step", [1, -1])
def test_keep_one_gives_one_row_and_one_reject_in_any_order(shop, step):
    shop.options(feeds={"crm": {"conflicts": "keep_one"}})
    rows = [("C1", "gold"), ("C1", "gold"), ("C2", "iron"), ("C2", "tin")][::step]
    for number in (1, 2):
        assert load(shop, rows, day(number)).table("sat").rejected == 1
        assert shop.bag(HISTORY) == bag([("C1", "gold", day(1)), ("C2", "tin", day(1))])
        assert rejects(shop) == [("sat", "conflicting duplicate", {"id": "C2", "tier": "iron"})]


def test_a_stored_row_that_is_repeated_is_not_added_again(shop):
    load(shop, [("1", "Oslo")], day(1))
    load(shop, [("1", "Oslo"), ("1", "Oslo"), ("2", "Rome")], day(2))
    assert shop.bag(HISTORY) == bag([("1", "Oslo", day(1)), ("2", "Rome", day(2))])


def test_an_unchanged_row_still_beats_its_key_in_another_spelling(shop):
    shop.options(feeds={"crm": {"conflicts": "keep_one"}})
    load(shop, [("C1", "tin")], day(1))
    result = load(shop, [("C1", "tin"), (" c1", "iron")], day(2))
    assert result.table("sat").counts == {"read": 2, "rejected": 1}
    assert shop.bag(HISTORY) == bag([("C1", "tin", day(1))])


def test_the_ordering_column_picks_the_winner(shop):
    shop.feed("crm", ["id", "tier", "seq:Integer"], [("C", "tin", 1), ("C", "iron", 2)])
    shop.options(feeds={"crm": {"order_by": "seq"}})
    shop.update("v.hdv", day(1))
    assert shop.rows(HISTORY) == [("C", "iron", day(1))]


def test_a_share_of_rejects_fails_the_table(shop):
    shop.options(feeds={"crm": {"conflicts": "keep_one"}})
    shop.fill("crm", [("C1", "a"), ("C1", "b"), ("C2", "a"), ("C3", "a")])
    shop.refused("v.hdv", day(1), settings={"max_reject_share": 0.2}, match="rejects 1 of 4 rows")
    assert shop.rows(HISTORY) == []
    assert shop.update("v.hdv", day(1), {"max_reject_share": 0.25}).table("sat").written == 3


@pytest.mark.parametrize("date", [day(2), day(3)])
def test_a_change_at_or_before_the_current_row_is_refused(shop, date):
    load(shop, [("C1", "gold")], day(1))
    load(shop, [("C1", "iron")], day(3))
    shop.fill("crm", [("C1", "silver"), ("C2", "tin")])
    late = "satellite 'sat' was not loaded: changed rows are late"
    shop.refused("v.hdv", date, match=late, selected_table_names=["sat"])
    assert shop.bag(HISTORY) == bag([("C1", "gold", day(1)), ("C1", "iron", day(3))])


def test_null_empty_and_case_are_all_changes(shop):
    values = [None, "", "Elm", "ELM", "ELM ", None]
    for number, value in enumerate(values, 1):
        load(shop, [("C1", value)], day(number))
    assert shop.bag(HISTORY) == bag(("C1", value, day(n)) for n, value in enumerate(values, 1))


def test_an_untracked_attribute_is_stored_but_starts_no_version(shop):
    shop.feed("crm", ["id", "tier", "note"])
    sat = satellite("sat", "hub_c", "crm", ["tier"], untracked=["note"])
    shop.model("v.hdv", hub("hub_c", ["id"], ["crm"]), sat)
    for number, row in enumerate([("C", "a", "x"), ("C", "a", "y"), ("C", "b", "z")], 1):
        load(shop, [row], day(number))
    assert shop.bag("SELECT tier, note FROM sat") == bag([("a", "x"), ("b", "z")])


def test_a_satellite_without_attributes_takes_and_compares_the_feeds_fields(shop):
    shop.feed("crm", ["id", "tier", "origin", "load_date:Date"], sourceIndicatorField="origin")
    shop.model("v.hdv", hub("hub_c", ["id"], ["crm"]), satellite("sat", "hub_c", "crm", []))
    for number, city in enumerate(["Oslo", "Bern", "Rome"], 1):
        load(shop, [("1", city, "WEB", day(9))], day(number))
    stored = [row[1:] for row in shop.rows("SELECT * FROM sat ORDER BY load_date")]
    assert stored == [("Oslo", "WEB", day(1)), ("Bern", "WEB", day(2)), ("Rome", "WEB", day(3))]


def test_multi_active_rows_are_versioned_one_by_one(shop):
    shop.feed("crm", ["id", "kind", "tier"])
    sat = satellite(
        "sat", "hub_c", "crm", ["tier"], drivingKey="kind", drivingKeySourceField="kind"
    )
    shop.model("v.hdv", hub("hub_c", ["id"], ["crm"]), sat)
    phones = [("C1", "home", "111"), ("C1", "work", "222"), ("C1", None, "000")]
    load(shop, phones, day(1))
    assert load(shop, phones[::-1], day(2)).table("sat").written == 0
    load(shop, [("C1", "home", "111"), ("C1", "work", "333")], day(3))
    expected = [(kind, number, day(1)) for _, kind, number in phones] + [("work", "333", day(3))]
    assert shop.bag("SELECT kind, tier, load_date FROM sat") == bag(expected)


def test_end_dates_close_every_open_row_that_hop_left(shop):
    tables = hub("hub_c", ["id"], ["crm"]), satellite("sat", "hub_c", "crm", ["tier"])
    shop.model("v.hdv", *tables, config={"useLoadEndDate": True})
    load(shop, [("C1", "a")], day(1))
    shop.execute("INSERT INTO hub_c SELECT * FROM hub_c")
    shop.execute("INSERT INTO sat SELECT c_hk, 'b', record_source, load_date, NULL FROM sat")
    assert load(shop, [("C1", "b")], day(2)).table("sat").written == 0
    load(shop, [("C1", "c")], day(3))
    expected = [("a", day(1), day(3)), ("b", day(1), day(3)), ("c", day(3), None)]
    assert shop.bag("SELECT tier, load_date, load_end_date FROM sat") == bag(expected)


class TestDatedRows:
    ROWS = (("C1", "gold", day(1)), ("C1", "silver", day(2)), ("C1", "silver", day(3)))
    ROWS += (("C1", "gold", day(4)),)

    @pytest.fixture(autouse=True)
    def dated(self, shop):
        shop.feed("crm", ["id", "tier", "at:Timestamp"])
        shop.options(feeds={"crm": {"timestamp": "at"}})

    def test_one_batch_gives_the_whole_history_once(self, shop):
        load(shop, self.ROWS[::-1], day(20))
        assert load(shop, self.ROWS, day(21)).counts == {"read": 8}
        assert shop.bag(HISTORY) == bag([self.ROWS[0], self.ROWS[1], self.ROWS[3]])
        assert shop.value("SELECT load_date FROM hub_c") == day(1)

    def test_a_row_without_a_date_is_rejected(self, shop):
        result = load(shop, [("C1", "gold", None), ("C2", "gold", day(1))], day(1))
        assert result.counts == {"read": 4, "inserted": 2, "rejected": 2}
        assert {(table, why) for table, why, _ in rejects(shop)} == {
            ("hub_c", "no timestamp"),
            ("sat", "no timestamp"),
        }

    def test_a_row_from_the_future_is_refused(self, shop):
        shop.fill("crm", [("C1", "gold", datetime(2999, 1, 1))])
        shop.refused("v.hdv", match="more than a day ahead")

    def test_offsets_become_utc_whatever_the_servers_zone(self, shop):
        shop.execute("DROP TABLE crm", 'CREATE TABLE crm (id TEXT, tier TEXT, "at" TIMESTAMPTZ)')
        for tier, moment, offset in (("a", "02:40", "+02:00"), ("b", "02:10", "+01:00")):
            insert = f"INSERT INTO crm VALUES ('C1', '{tier}', {{}} '2025-10-26 {moment}:00{{}}')"
            if shop.engine == "mariadb":
                shop.execute(f"SET time_zone = '{offset}'", insert.format("", ""))
            else:
                shop.execute(insert.format("TIMESTAMPTZ", offset))
        if shop.engine == "postgresql":
            name = shop.value("SELECT current_database()")
            shop.execute(f"ALTER DATABASE {name} SET timezone = 'Asia/Tokyo'")
        shop.update("v.hdv")
        expected = [("a", datetime(2025, 10, 26, 0, 40)), ("b", datetime(2025, 10, 26, 1, 10))]
        assert shop.rows("SELECT tier, load_date FROM sat ORDER BY 2") == expected
