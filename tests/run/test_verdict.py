"""Which runs read "look", and what their page says."""

import json
import re
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from support.months import NIGHTS, Delivery, as_result, deliveries, judged
from support.repairs import undo
from support.warehouse import day
from vaultflow.core.export import overview
from vaultflow.core.ledger import runs
from vaultflow.core.run import recording, reviewing
from vaultflow.core.run.results import RunResult, State

pytestmark = pytest.mark.skipping

GROUP = "shop"
TABLES = {
    "hub_order": {"kind": "hub", "keys": "order_no", "feeds": "orders"},
    "hub_customer": {"kind": "hub", "keys": "customer_no", "feeds": "customers"},
    "sat_customer": {"kind": "satellite", "parent": "hub_customer", "feed": "customers"},
}


class Shop:
    def __init__(self, warehouse, orders=None, **options):
        self.warehouse, self.towns, self.sold = warehouse, [], 0
        fields = {"order_no": "string", "note": "string"}
        source = {"kind": "csv", "file": "orders.csv"}
        warehouse.write(
            "feeds/orders.yaml", json.dumps({"source": source, "fields": fields} | (orders or {}))
        )
        customers = {
            "source": source | {"file": "customers.csv"},
            "fields": ["customer_no", "town"],
        }
        warehouse.write("feeds/customers.yaml", json.dumps(customers))
        warehouse.write("shop.dv.yaml", json.dumps({"tables": TABLES}))
        warehouse.options(groups={GROUP: "*.dv.yaml"}, **options)

    def deliver(self, night):
        first, self.sold = self.sold, self.sold + night.orders
        keys = ["" if n - first < night.keyless else n for n in range(first, self.sold)]
        self._write("orders", "order_no,note", (f"{k},n{n}" for n, k in enumerate(keys, first)))
        self.towns += [0] * night.new
        self.towns[: night.moved] = [town + 1 for town in self.towns[: night.moved]]
        rows = (f"{number},T{town}" for number, town in enumerate(self.towns[: night.customers]))
        self._write("customers", "customer_no,town", rows)

    def _write(self, name, header, rows):
        self.warehouse.write(f"{name}.csv", "\n".join([header, *rows]) + "\n")

    def load(self, night, **parameters):
        self.deliver(night)
        return self.warehouse.update(GROUP, night.date, **parameters)


@pytest.fixture
def shop(duck):
    duck.stays_open = True
    duck.execute("SELECT 1")
    return Shop(duck)


def first_night(**changes):
    return replace(Delivery(day(1), 6000, 0, 50, 50, 0), **changes)


def test_of_thirty_nights_it_flags_the_accidents(shop):
    month = deliveries(24)
    results = [shop.load(night) for night in month]
    said = {own.accident: r.concerns for own, r in zip(month, results, strict=True) if own.accident}
    expected = {
        "empty": r"Feed orders is empty, and usually has [\d,]+ rows\.",
        "cut off": r"Feed customers has [12],\d+ rows, and usually has 3,\d+\.",
        "surge": r"Feed orders has [\d,]+ rows, and usually has [\d,]+\.",
        "rejects": r"Feed orders had \d+ of [\d,]+ rows rejected, and usually has (\d|none)\.",
        "stale": r"Feed customers has brought no change, and its tables usually write \d+ rows\.",
    }
    for accident, sentence in expected.items():
        assert re.fullmatch(sentence, " ".join(said[accident])), accident
    assert [result.verdict for result in results].count("look") <= len(expected) + 1

    review = results[-1].review
    assert [run.outcome for run in review.runs] == [own.verdict for own in results[-14:]]
    (orders,) = (feed for feed in review.feeds if feed.name == "orders")
    assert orders.trend == [night.orders for night in month[-14:]]
    assert orders.read.usual == sorted(night.orders for night in month[-22:-1:7])[1]

    # Harmless runs, which leave the next night's judgement as it was.
    last, update = month[-1], shop.warehouse.update
    harmless = [
        update(GROUP, last.date + timedelta(minutes=3)),
        update(GROUP, last.date + timedelta(hours=9), selected_table_names=["hub_customer"]),
        update(GROUP, last.date + timedelta(hours=10), reread=True),
    ]
    assert [result.concerns for result in harmless] == [[]] * 3
    assert harmless[0].table("sat_customer").last_change == last.date
    week_ago = month[-7]
    customers = last.customers + week_ago.new
    sound = replace(week_ago, date=last.date + timedelta(1), customers=customers)
    empty = replace(sound, orders=0, keyless=0)
    assert [own[:20] for own in shop.load(empty).concerns] == ["Feed orders is empty"]
    undo(shop.warehouse, GROUP)
    again = shop.load(replace(sound, date=sound.date + timedelta(hours=7)))
    assert [run.outcome for run in again.review.runs[-2:]] == ["undone", "normal"]


def test_empty_feeds_and_rejects_need_a_look_without_any_history(warehouse):
    shop = Shop(warehouse)
    feed = {"source": {"kind": "csv", "file": "towns.csv"}, "fields": ["town"]}
    warehouse.write("feeds/towns.yaml", json.dumps(feed))
    warehouse.write("towns.csv", "town\n")
    hub = {"hub_town": {"kind": "hub", "keys": "town", "feeds": "towns"}}
    warehouse.write("shop.dv.yaml", json.dumps({"tables": TABLES | hub}))
    result = shop.load(first_night(orders=12_000, keyless=501, customers=0, new=0))
    assert sorted(result.concerns) == [
        "Feed customers is empty.",
        "Feed orders had 501 of 12,000 rows rejected.",
        "Feed towns is empty.",
    ]
    page = overview.overview_markdown(result)
    assert page.startswith("# Look: shop\n\n- Feed ")
    assert f"**Warehouse:** {warehouse.engine.replace('mariadb', 'mysql')}" in page
    assert "| hub_order | NULL key | this run | order_no = NULL" in page


def test_a_normal_rerun_points_to_the_run_that_needed_a_look(shop):
    (concern,) = shop.load(first_night(orders=300, keyless=20)).concerns
    rerun = shop.load(first_night(date=day(1) + timedelta(hours=6), orders=5, new=0))
    said = f"The run of {day(1):%Y-%m-%d %H:%M} needed a look: {concern}"
    assert said in overview.headline(rerun) and said in overview.overview_markdown(rerun)


def test_a_sample_reject_shows_no_personal_or_secret_value(duck, monkeypatch):
    fields = {"order_no": "string", "note": "string", "api_token": "string", "total": "integer"}
    fields["email"] = {"source_name": "mail", "personal": True}
    tests = [{"not_null": "total", "severity": "reject"}, {"not_null": "note", "severity": "warn"}]
    Shop(duck, {"fields": fields, "tests": tests}).deliver(first_night())
    satellite = {"sat_order": {"kind": "satellite", "parent": "hub_order", "feed": "orders"}}
    duck.write("shop.dv.yaml", json.dumps({"tables": TABLES | satellite}))
    rows = ["7,<b>hunter22,t0k3n,,ann@example.com", "8,,t0k3n,1,bob@example.com"]
    duck.write("orders.csv", "\n".join(["order_no,note,api_token,total,mail", *rows]))
    result = duck.update(GROUP, day(1), variables={"CRM_PASSWORD": "hunter22"})
    page = MarkdownIt().enable("table").render(overview.overview_markdown(result))
    assert "order_no = 7, note = &lt;b&gt;" in page and "email = (hidden)" in page
    assert not re.search("example.com|t0k3n|hunter22", page)
    assert "Feed orders fails the test" in result.concerns[1]
    assert "hidden" not in str(duck.rows("SELECT details FROM vaultflow_runs"))


def test_a_failed_runs_page_names_what_it_did_not_load(shop):
    shop.deliver(first_night(keyless=6000))
    history = {"towns": {"kind": "scd2", "hub": "hub_customer", "inputs": "sat_customer"}}
    shop.warehouse.write("shop.bv.yaml", json.dumps({"vault": "shop.dv.yaml", "tables": history}))
    shop.warehouse.options(groups={GROUP: "shop.*.yaml"})
    result = shop.warehouse.refused(GROUP, day(1), match="max_reject_share")
    page = overview.overview_markdown(result)
    assert page.startswith("# Failed: shop\n\n**Error:** ") and "```" not in page
    assert "**2 of 4 tables not loaded:** hub_order (failed), towns." in page
    shown = MarkdownIt().render(page.partition("###")[0])
    assert max(map(len, re.split(r"\s|<.*?>", shown))) <= 70
    assert str(shop.warehouse.folder / "shop.dv.yaml") in shown.replace("<br>", "")
    assert 0 < overview.percent_done(result) < 100


def test_a_killed_run_is_in_the_trend_and_a_run_of_some_tables_names_what_it_left(shop):
    update = shop.warehouse.update
    shop.load(first_night(orders=10))
    shop.warehouse.execute("DELETE FROM vaultflow_runs WHERE state = 'completed'")
    shop.warehouse.execute("DELETE FROM vaultflow_loads WHERE table_name LIKE '%hub_order'")
    update(GROUP, day(2), do_not_update_target_database=True)
    other = update(GROUP, day(3), selected_table_names=["hub_customer"])
    assert other.concerns == ["A failed run did not load hub_order, and neither has this one."]
    assert [run.outcome for run in other.review.runs] == ["failed", "look"]
    mended = update(GROUP, day(4), selected_table_names=["hub_order"])
    assert overview.headline(mended).startswith("Normal, for the chosen tables only.")


def test_an_environment_has_one_history_however_it_is_written(shop):
    for file in ("environments/dev.yaml", "other/dev.yaml"):
        shop.warehouse.write(file, "REGION: north")
    whole = str(shop.warehouse.folder / "environments/dev.yaml")
    spellings = ["dev", "environments/dev.yaml", "./environments/dev.yaml", whole, "other/dev.yaml"]
    results = [
        shop.load(first_night(date=day(number), orders=10), environments=[name])
        for number, name in enumerate(spellings, 1)
    ]
    assert [len(result.review.runs) for result in results] == [1, 2, 3, 4, 1]
    assert overview.headline(results[0]).endswith(" Environment: dev.")


@pytest.mark.parametrize(("date", "parameters"), [(day(1), {}), (day(3), {"reread": True})])
def test_an_empty_feed_needs_a_look_in_a_backfill_too(shop, date, parameters):
    shop.load(first_night(date=day(2), orders=10))
    shop.warehouse.write("customers.csv", "customer_no,town\n")
    result = shop.warehouse.update(GROUP, date, **parameters)
    assert result.concerns == ["Feed customers is empty."]


def test_a_run_of_some_tables_knows_when_its_feed_last_changed_another(shop):
    shop.load(first_night(orders=10))
    shop.load(first_night(date=day(2), orders=10, new=0, moved=5))
    result = shop.warehouse.update(GROUP, day(3), selected_table_names=["hub_customer"])
    (feed,), (table,) = result.review.feeds, result.review.tables
    assert (feed.last_change, table.last_change) == (day(2), day(1))
    assert "has the verdict normal" in overview.overview_markdown(result)
    result.state = State.UNDONE  # And so may that run be, by now.
    assert "has the verdict" not in overview.overview_markdown(result)


def test_a_run_that_loads_nothing_claims_nothing_about_the_night(shop):
    shop.deliver(first_night(orders=10))
    structure = shop.warehouse.update(GROUP, day(1), do_not_update_target_database=True)
    assert overview.headline(structure).startswith("Structure only: no rows were loaded.")
    (shop.warehouse.folder / "orders.csv").unlink()
    failed = shop.warehouse.refused(GROUP, day(2), match="does not exist")
    assert "usual values" not in overview.overview_markdown(failed)


def test_the_trend_gives_no_load_date_to_a_run_that_failed_its_check(shop):
    shop.load(first_night(orders=10))
    (shop.warehouse.folder / "orders.csv").unlink()
    failed = shop.warehouse.refused(GROUP, day(2), match="does not exist")
    assert overview.overview_markdown(failed).count("none, began ") == 1


def test_a_run_that_could_not_be_compared_is_not_called_normal(shop, monkeypatch):
    monkeypatch.setattr(recording, "review", lambda *_: 1 / 0)
    assert shop.load(first_night()).verdict == "look"
    ends = "SELECT count(*) FROM vaultflow_runs WHERE state = 'completed'"
    assert shop.warehouse.value(ends) == 1


def test_a_long_history_of_hourly_runs_is_not_read_whole(shop, monkeypatch):
    night = first_night(date=datetime(2024, 3, 1, 2), orders=100)
    shop.load(night)
    shop.warehouse.execute(
        """INSERT INTO vaultflow_runs
        SELECT r.* REPLACE (md5(n::TEXT) AS run_id, load_date - to_hours(n) AS load_date,
            started_utc - to_hours(n) AS started_utc,
            replace(details, '2024-03-01T02', strftime(load_date - to_hours(n), '%Y-%m-%dT%H'))
            AS details)
        FROM vaultflow_runs r, range(1, 1000) AS hours(n) WHERE state = 'completed'"""
    )
    read, entry = [], runs._entry
    monkeypatch.setattr(runs, "_entry", lambda row: read.append(row) or entry(row))
    result = shop.load(replace(night, date=night.date + timedelta(hours=1), orders=900, new=0))
    assert "Feed orders has 900 rows, and usually has 100." in result.concerns
    assert len(read) < 2 * reviewing.RUNS_COMPARED


@pytest.mark.parametrize("state", list(State))
def test_any_result_has_a_page(state):
    result = RunResult(id="", name="shop", flow_run_id="f-1", state=state)
    page = overview.overview_markdown(result)
    assert page.startswith(f"# {(result.verdict or 'running').capitalize()}: shop")
    assert ("may have been killed: see [its flow run]" in page) == (result.verdict is None)
    assert (overview.percent_done(result) == 100) == (state is State.COMPLETED)


# The judgement alone, on counts


def sound_month():
    return deliveries(1, planted=0, first=datetime(2024, 1, 1, 2, 30))


def flagged(month):
    return [number for number, said in enumerate(judged(list(map(as_result, month)))) if said]


@pytest.mark.parametrize("rhythm", ["closed weekends", "busy Saturdays"])
def test_a_weekly_rhythm_is_normal(rhythm):
    assert flagged(deliveries(1, rhythm, planted=0, first=day(1))) == []


def test_an_empty_file_of_the_day_is_normal_only_in_the_first_weekend():
    month = sound_month()
    for number, expected in ((2, [2]), (5, [])):
        assert flagged([*month[:number], replace(month[number], orders=0, keyless=0)]) == expected


def test_a_lasting_step_becomes_usual_and_a_lasting_outage_does_not():
    month = sound_month()
    assert flagged(month[:22] + [replace(n, orders=n.orders * 6) for n in month[22:]]) == [
        22,
        23,
        24,
    ]
    dead = [replace(night, orders=0, keyless=0) for night in month[15:]]
    assert flagged(month[:15] + dead) == list(range(15, NIGHTS))


def test_rows_that_have_piled_up_are_normal():
    month = sound_month()
    assert flagged([*month[:20], replace(month[25], orders=6 * month[25].orders)]) == []


def test_a_backfill_and_an_undone_run_are_not_compared():
    month = sound_month()
    results = list(map(as_result, month[:23]))
    undone = RunResult(id="", name="shop", state=State.UNDONE, load_date=month[23].date)
    backfill = as_result(replace(month[3], orders=90_000, customers=10))
    assert not any(judged([*results, backfill, undone, as_result(month[23])]))


def test_tables_that_change_together_or_slow_down_have_one_reason():
    month = sound_month()
    results = list(map(as_result, [*month[:-1], replace(month[-1], moved=3000)]))
    for table in results[-1].tables:
        table.seconds = 600 if table.name == "hub_order" else 300
    wrote, took = judged(results)[-1]
    assert re.fullmatch(r"Table sat_customer wrote 3,\d+ rows, and usually writes 1\d\d\.", wrote)
    assert took.startswith("Table hub_order took 600 s, and usually takes 1.0 s. So it is with 2")
