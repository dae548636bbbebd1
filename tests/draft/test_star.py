"""The drafted star of a YAML vault answers as its source does, night after night."""

import json
from datetime import datetime

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pydantic import SecretStr

from support.repairs import act_on
from support.warehouse import bag, day
from vaultflow.core.draft import words
from vaultflow.core.draft.publish import publish
from vaultflow.core.formats.project import Project
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault.tables import Attribute
from vaultflow.core.repair.erase.erasing import erase

YAML, HOP = "models/star.dm.yaml", "models/star.hdm"
FEEDS = {
    "regions": "region_no, label",
    "customers": "customer_no, city, region_no, password_hash",
    "orders": "order_no, customer_no, order_date: date, status, freight: integer",
    "lines": "line_id, order_no, ship_date: date, amount: integer, year: integer",
}
VAULT = """
  hub_region: {kind: hub, keys: region_no, feeds: regions}
  hub_customer: {kind: hub, keys: customer_no, feeds: customers}
  hub_order: {kind: hub, keys: order_no, feeds: orders}
  hub_line: {kind: hub, keys: line_id, feeds: lines}
  sat_region: {kind: satellite, parent: hub_region, feed: regions}
  sat_customer: {kind: satellite, parent: hub_customer, feed: customers, status: sts_customer}
  sat_order: {kind: satellite, parent: hub_order, feed: orders, status: sts_order}
  sat_line: {kind: satellite, parent: hub_line, feed: lines, status: sts_line}
  lnk_home: {kind: link, hubs: [hub_customer, hub_region], feeds: customers}
  lnk_buyer: {kind: link, hubs: [hub_order, hub_customer], feeds: orders}
  lnk_part: {kind: link, hubs: [hub_line, hub_order], feeds: lines}
  eff_home: {kind: effectivity, link: lnk_home, driving: hub_customer, feed: customers}
  eff_buyer: {kind: effectivity, link: lnk_buyer, driving: hub_order, feed: orders}
  eff_part: {kind: effectivity, link: lnk_part, driving: hub_line, feed: lines}
"""


class Shop:
    """CSV snapshots, their vault, and its draft."""

    def __init__(self, warehouse, feeds, tables, output=YAML, more="", variables=None, **feed_keys):
        self.warehouse, self.feeds, self.variables = warehouse, feeds, variables or {}
        warehouse.options(groups={"all": "models/*"})
        for name, fields in feeds.items():
            typed = {n: kind or "string" for n, _, kind in self._fields(fields)}
            feed = {"source": {"kind": "csv", "file": f"{name}.csv"}, "fields": typed}
            warehouse.write(
                f"feeds/{name}.yaml",
                json.dumps(feed | {"full_snapshot": True} | feed_keys.get(name, {})),
            )
        head = f"settings: {{orphan_policy: infer, {more}}}\ntables:"
        warehouse.write("models/v.dv.yaml", head + tables)
        project = Project(warehouse.folder, variables)
        self.result = publish(project, "models/v.dv.yaml", output, bridges=True, overwrite=True)
        self.text = (warehouse.folder / output).read_text()

    @staticmethod
    def _fields(fields):
        return [field.partition(": ") for field in fields.split(", ")]

    def load(self, number, **feeds):
        for name, rows in feeds.items():
            header = [own for own, _, _ in self._fields(self.feeds[name])]
            lines = (",".join("" if v is None else str(v) for v in row) for row in [header, *rows])
            self.warehouse.write(f"{name}.csv", "\n".join(lines) + "\n")
        return self.warehouse.update("all", day(number), variables=self.variables)


def snapshots(keys, *values):
    rows = st.dictionaries(
        st.sampled_from(keys), st.tuples(*map(st.sampled_from, values)), min_size=1
    )
    return rows.map(lambda found: [(key, *own) for key, own in found.items()])


DATES = [None, datetime(2023, 12, 30), day(1), day(2), day(3)]
NIGHT = st.fixed_dictionaries(
    {
        "regions": snapshots(["N", "S"], ["cold", "warm", None]),
        "customers": snapshots(["A", "B"], ["Rome", "Oslo"], ["N", "S", "X", None], ["x", "y"]),
        "orders": snapshots(["O1", "O2", "O3"], ["A", "B", "C", None], DATES, ["open"], [5, 7]),
        "lines": snapshots(["L1", "L2", "L3"], ["O1", "O2", "O3"], [day(9)], [10, 20], [2024]),
    }
)
# A customer moves, loses her region, is deleted and returns, while a region is renamed.
ORDERS = [(f"O{n}", "A", day(n), "open", n) for n in (1, 2, 3)]
LINES = [(f"L{n}", f"O{n}", day(9), 10, 2024) for n in (1, 2, 3)]
STORY = [
    {"regions": [("N", label)], "customers": customers, "orders": ORDERS[:n], "lines": LINES[:n]}
    for n, label, customers in [
        (1, "cold", [("A", "Rome", None, "x"), ("B", "Oslo", "N", "x")]),
        (2, "cold", [("A", "Oslo", "N", "x")]),
        (3, "warm", [("B", "Oslo", "N", "x")]),
    ]
]


def as_of(nights, feed, key, time):
    """The key's last row by then, or else its first, and whether it is deleted."""
    rows = [next((row for row in night[feed] if row[0] == key), None) for night in nights]
    past = [row for number, row in enumerate(rows, 1) if day(number) <= time]
    row = next(filter(None, [*reversed(past), *rows]), None)
    return row, any(past) and past[-1] is None


def assert_equals_source(warehouse, nights):
    def buyer(order):
        named = ({own[0] for own in n["orders"]} | {own[1] for own in n["lines"]} for n in nights)
        time = order[2] or day(next(n for n, keys in enumerate(named, 1) if order[0] in keys))
        customer, is_deleted = as_of(nights, "customers", order[1], time)
        region = customer and as_of(nights, "regions", customer[2], time)[0]
        year = order[2] and order[2].year
        return year, order[1], customer and customer[1], region and region[1], is_deleted

    star = """SELECT f.{}, f.{}, d.year, c.customer_no, c.city, c.region_label, c.is_deleted
        FROM {} f JOIN d_customer c ON c.customer_key = f.customer_key
        JOIN d_date d ON d.date_key = f.order_date_key"""

    def answers(*names):
        return [(*row[:-1], bool(row[-1])) for row in warehouse.rows(star.format(*names))]

    orders = {order[0]: order for order in nights[-1]["orders"]}
    expected = [(order[0], order[4], *buyer(order)) for order in orders.values()]
    assert bag(answers("order_no", "freight", "f_order")) == bag(expected)
    lines, found = nights[-1]["lines"], answers("order_no", "amount", "f_line")
    dated = {number: order for number, order in orders.items() if order[2]}
    expected = [(line[1], line[3], *buyer(dated[line[1]])) for line in lines if line[1] in dated]
    assert bag(row for row in found if row[0] in dated) == bag(expected)
    assert bag(row[:2] for row in found) == bag((line[1], line[3]) for line in lines)


def load_and_compare(warehouse, output, nights):
    shop = Shop(warehouse, FEEDS, VAULT, output)
    for number, night in enumerate(nights, 1):
        shop.load(number, **night)
        assert_equals_source(warehouse, nights[:number])
    return shop


@pytest.mark.slow
def test_facts_find_the_flattened_version_of_their_own_date(warehouse):
    shop = load_and_compare(warehouse, YAML, STORY)
    versions = "SELECT city, region_label FROM d_customer WHERE customer_no = 'A' ORDER BY version"
    assert warehouse.rows(versions) == [("Rome", None), ("Oslo", "cold"), ("Oslo", "warm")]
    assert shop.result.bus_matrix == {
        "f_order": {"d_date": 1, "d_customer": 1},
        "f_line": {"d_date": 2, "d_customer": 1},
    }
    assert warehouse.rows("SELECT DISTINCT ship_date_key, order_status FROM f_line") == [
        (20240109, "open")
    ]


@pytest.mark.slow
def test_hops_format_gets_the_same_star(warehouse_on):
    assert "{{" not in load_and_compare(warehouse_on("mariadb"), HOP, STORY).text


@pytest.mark.slow
@settings(max_examples=2, phases=[Phase.generate])  # Shrinking would take minutes.
@given(nights=st.lists(NIGHT, min_size=3, max_size=3), output=st.sampled_from([YAML, HOP]))
def test_random_nights_equal_a_plain_model(duck, nights, output):
    duck.reset()
    for file in duck.folder.glob("models/star.*"):
        file.unlink()
    load_and_compare(duck, output, nights)


def test_labels_are_no_measures_and_secrets_stay_out(duck):
    shop = Shop(duck, FEEDS, VAULT)
    assert "measures: amount\n" in shop.text and "measures: freight\n" in shop.text
    assert "looks like a secret: password_hash" in shop.text
    history = (duck.folder / "models/star.bv.yaml").read_text()
    assert shop.text.count("password") == 1 and "password" not in history
    assert "changed('region_history')" in shop.text


def test_the_calendar_follows_the_data_and_an_empty_reference_is_no_miss(duck, caplog):
    shop = Shop(duck, FEEDS, VAULT)
    shop.load(1, **STORY[0] | {"orders": [("O1", None, None, "open", 1)]})
    shop.load(2, orders=[("O1", None, datetime(1871, 5, 4), "open", 1)])
    days = "SELECT year, day_of_week FROM f_order JOIN d_date ON date_key = order_date_key"
    assert duck.rows(days) == [(1871, 4)]
    assert duck.value("SELECT COUNT(*) FROM d_date WHERE year < 2023") == 365
    assert "name a member" not in caplog.text


TEXTBOOK = """
  hub_customer: {kind: hub, keys: customer_no, feeds: sales}
  hub_item: {kind: hub, keys: [shop, item], feeds: sales}
  hub_order: {kind: hub, keys: order_no, feeds: sales}
  hub_payer: {kind: linked, target: hub_customer}
  sat_order: {kind: satellite, parent: hub_order, feed: sales, attributes: [freight, sold_on]}
  lnk_billing:
    kind: link
    hubs: [hub_order, hub_customer, hub_payer]
    feeds: [{feed: sales, keys: {hub_payer: {customer_no: payer}}}]
  lnk_line: {kind: link, hubs: [hub_order, hub_item], dependent_keys: line, feeds: sales}
  sat_line: {kind: satellite, parent: lnk_line, feed: sales, attributes: amount, status: sts_line}
  lnk_likes: {kind: link, hubs: [hub_customer, hub_item], feeds: sales}
  eff_likes: {kind: effectivity, link: lnk_likes, feed: sales}
  sat_customer: {kind: satellite, parent: hub_customer, feed: sales, attributes: city}
"""
SALES = {
    "sales": "order_no, customer_no, city, payer, sold_on: date, freight: integer, shop, item, "
    "line: integer, amount: integer"
}


def test_a_textbook_vault_has_facts_through_its_links_and_bridges_of_present_pairs(warehouse):
    shop = Shop(warehouse, SALES, TEXTBOOK, more="hashing: {encoding: binary}")
    order = ("O1", "A", "Rome", "B", day(1), 5, "N")
    other = ("O2", "B", "Bern", "A", day(1), 7, "N", "desk", 1, 300)
    shop.load(1, sales=[(*order, "lamp", 1, 10), (*order, "vase", 2, 20), other])
    moved = (*order[:2], "Oslo", *order[3:])
    shop.load(2, sales=[(*moved, "lamp", 1, 10), (*moved, "lamp", 2, 10), other])
    lines = """SELECT order_no, line, item, c.city, p.customer_no, amount FROM f_line f
        JOIN d_item i ON i.item_key = f.item_key
        JOIN d_customer c ON c.customer_key = f.customer_key
        JOIN d_customer p ON p.customer_key = f.payer_key"""
    assert warehouse.bag(lines) == bag(
        [
            *(("O1", line, "lamp", "Rome", "B", 10) for line in (1, 2)),
            ("O2", 1, "desk", "Bern", "A", 300),
        ]
    )
    liked = """SELECT item, freight FROM f_order f
        JOIN bridge_likes b ON b.customer_key = f.customer_key
        JOIN d_item i ON i.item_key = b.item_key"""
    assert warehouse.bag(liked) == bag([("lamp", 5), ("desk", 7)])


HELD = """
  hub_customer: {kind: hub, keys: customer_no, feeds: [crm, web]}
  hub_sale: {kind: hub, keys: sale_no, feeds: sales}
  sat_crm: {kind: satellite, parent: hub_customer, feed: crm, status: sts_crm}
  sat_web: {kind: satellite, parent: hub_customer, feed: web, status: sts_web}
  sat_sale: {kind: satellite, parent: hub_sale, feed: sales}
"""


@pytest.mark.parametrize("output", [YAML, HOP])
def test_every_source_and_a_key_in_a_satellite_count_in_the_runs_schema(duck, output):
    feeds = dict.fromkeys(("crm", "web"), "customer_no, email")
    feeds["sales"] = "sale_no, customer_no, amount: integer"
    more = "schema_name: '${SCHEMA}', hashing: {casing: upper}"
    shop = Shop(duck, feeds, HELD, output, more, {"SCHEMA": "dev"})
    shop.variables["SCHEMA"] = "prod"
    both = [("A", "a@x"), ("B", "b@x")]
    shop.load(1, crm=both, web=[("A", "a@web"), ("C", "c@web")], sales=[("S1", " a", 10)])
    shop.load(2, crm=[("D", "d@x")], sales=[("S1", " a", 11), ("S2", "b", 20)])
    sales = """SELECT amount, email, web_email, is_deleted FROM f_sale
        JOIN d_customer USING (customer_key)"""
    assert duck.bag(sales) == bag([(11, "a@x", "a@web", False), (20, "b@x", None, True)])
    deleted = "SELECT customer_no FROM d_customer WHERE is_current AND is_deleted"
    assert duck.rows(deleted) == [("B",)]


SPLIT = """
  hub_customer: {kind: hub, keys: customer_no, feeds: customers}
  hub_rep: {kind: hub, keys: rep_no, feeds: reps}
  hub_tag: {kind: hub, keys: tag, feeds: tags}
  hub_order: {kind: hub, keys: order_no, feeds: [orders, archive]}
  hub_payment: {kind: hub, keys: payment_no, feeds: payments}
  sat_rep: {kind: satellite, parent: hub_rep, feed: reps}
  sat_city: {kind: satellite, parent: hub_customer, feed: customers, attributes: city}
  sat_seen: {kind: satellite, parent: hub_customer, feed: customers, attributes: [], status: sts_c}
  sat_web: {kind: satellite, parent: hub_customer, feed: web, status: sts_web}
  sat_sum: {kind: satellite, parent: hub_order, feed: orders, attributes: amount}
  sat_day: {kind: satellite, parent: hub_order, feed: orders, attributes: day, status: sts_order}
  sat_old: {kind: satellite, parent: hub_order, feed: archive, attributes: old_amount}
  sat_payment: {kind: satellite, parent: hub_payment, feed: payments}
  sat_card: {kind: satellite, parent: hub_customer, feed: cards, driving_key: card_number}
  lnk_served: {kind: link, hubs: [hub_customer, hub_rep], feeds: customers}
  eff_served: {kind: effectivity, link: lnk_served, driving: hub_customer, feed: customers}
  lnk_buyer: {kind: link, hubs: [hub_order, hub_customer], feeds: [orders, archive]}
  eff_new: {kind: effectivity, link: lnk_buyer, driving: hub_order, feed: orders}
  eff_old: {kind: effectivity, link: lnk_buyer, driving: hub_order, feed: archive}
  lnk_tagged: {kind: link, hubs: [hub_customer, hub_tag], feeds: tags}
"""
SPLIT_FEEDS = {
    "reps": "rep_no, name",
    "customers": "customer_no, city, rep_no",
    "web": "customer_no, email",
    "tags": "customer_no, tag",
    "cards": "customer_no, card_number, balance: integer",
    "orders": "order_no, customer_no, day: date, amount: integer",
    "archive": "order_no, customer_no, old_amount: integer",
    "payments": "payment_no, order_no, paid_on: date, due_on: date, amount: integer",
}


@pytest.mark.slow
@pytest.mark.parametrize(("engine", "output"), [("duckdb", YAML), ("postgresql", HOP)])
def test_split_satellites_late_pairs_and_two_effectivities(warehouse_on, engine, output, caplog):
    warehouse = warehouse_on(engine)
    shop = Shop(warehouse, SPLIT_FEEDS, SPLIT, output)
    first, second = ("O1", "A", day(1), 10), ("O2", None, day(1), 20)
    shop.load(
        1,
        reps=[("R", "Rita")],
        customers=[("A", "Rome", None), ("B", "Bern", "R")],
        web=[("C", "c@x")],
        tags=[("A", "gold"), (None, "spam")],
        cards=[("A", "4111111111111111", 5)],
        orders=[first, second, ("O3", "A", day(1), 30)],
        archive=[("O1", "A", 11)],
        payments=[("P1", "O1", day(2), "9999-12-31", 10)],
    )
    shop.load(2, customers=[("A", "Oslo", "R")], orders=[second])
    shop.load(3, web=[("B", "b@x")])
    orders = """SELECT order_no, amount, old_amount, city, rep_name FROM f_order
        JOIN d_customer USING (customer_key)"""
    assert warehouse.bag(orders) == bag(
        [("O1", None, 11, "Rome", None), ("O2", 20, None, None, None)]
    )
    paid = "SELECT city, rep_name, due_on_key FROM f_payment JOIN d_customer USING (customer_key)"
    assert warehouse.rows(paid) == [("Oslo", "Rita", 0)]
    history = "SELECT email, is_deleted FROM d_customer WHERE customer_no = 'B' ORDER BY version"
    assert warehouse.rows(history) == [(None, False), (None, True), ("b@x", False)]
    tagged = "SELECT order_no FROM f_order JOIN bridge_tagged USING (customer_key)"
    assert warehouse.rows(tagged) == [("O1",)]
    assert [row[1:] for row in warehouse.rows("SELECT * FROM f_card")] == [(5,)]
    assert "name a member" not in caplog.text


def test_a_key_of_another_type_is_found_and_a_missing_one_warns(duck, caplog):
    feeds = {"crm": "customer_no: integer, city", "sales": "sale_no, customer_no, amount: integer"}
    tables = """
      hub_customer: {kind: hub, keys: customer_no, feeds: crm}
      hub_sale: {kind: hub, keys: sale_no, feeds: sales}
      sat_crm: {kind: satellite, parent: hub_customer, feed: crm}
      sat_sale: {kind: satellite, parent: hub_sale, feed: sales}
    """
    Shop(duck, feeds, tables).load(1, crm=[(7, "Rome")], sales=[("S1", "007", 1), ("S2", 8, 2)])
    sales = "SELECT amount, city FROM f_sale JOIN d_customer USING (customer_key)"
    assert duck.bag(sales) == bag([(1, "Rome"), (2, None)])
    assert "does not have. Misses: 1." in caplog.text


def test_a_corrected_pair_replaces_that_of_its_feeds_primary_key(duck, caplog):
    tables = """
      hub_customer: {kind: hub, keys: customer_no, feeds: sales}
      hub_sale: {kind: hub, keys: [site, sale_no], feeds: sales}
      lnk_sold: {kind: link, hubs: [hub_sale, hub_customer], feeds: sales}
      sat_sold: {kind: satellite, parent: lnk_sold, feed: sales}
    """
    feeds = {"sales": "site, sale_no, customer_no, amount: integer"}
    shop = Shop(duck, feeds, tables, sales={"primary_key": ["site", "sale_no"]})
    for number, customer in enumerate("ABA", 1):
        numberless = [("N", None, "C", 7), ("S", None, "D", 8)][:number]
        shop.load(number, sales=[("N", "S1", customer, 10 * number), *numberless])
    sales = "SELECT customer_no, amount FROM f_sold JOIN d_customer USING (customer_key)"
    assert duck.bag(sales) == bag([("A", 30), ("C", 7), ("D", 8)])
    assert "lack a parent" in caplog.text


def test_a_pair_that_no_effectivity_knows_counts_and_a_new_file_renumbers_no_row(duck):
    tables = """
      hub_customer: {kind: hub, keys: customer_no, feeds: [calls, costs]}
      hub_plan: {kind: hub, keys: plan, feeds: [calls, costs]}
      lnk_use: {kind: link, hubs: [hub_customer, hub_plan], dependent_keys: nth,
                feeds: [calls, costs]}
      eff_use: {kind: effectivity, link: lnk_use, feed: calls}
      sat_minutes: {kind: satellite, parent: lnk_use, feed: calls, attributes: minutes}
      sat_cost: {kind: satellite, parent: lnk_use, feed: costs}
    """
    feeds = {"calls": "customer_no, plan, minutes: integer"}
    feeds["costs"] = "customer_no, plan, nth: integer, cost: integer"
    numbering = {"field": "nth", "per": ["customer_no", "plan"], "by_file": True}
    calls = {"source": {"kind": "csv", "folder": "calls"}, "row_number": numbering}
    shop = Shop(duck, feeds, tables, calls=calls)
    for number, minutes in [(1, 50), (2, 4)]:
        duck.write(f"calls/2024-01-0{number}.csv", f"customer_no,plan,minutes\nA,P,{minutes}\n")
        shop.load(number, costs=[("B", "P", 1, 3)])
    rows = duck.bag("SELECT nth, minutes, cost FROM f_use")
    assert rows == bag([(1, 50, None), (2, 4, None), (1, None, 3)])


@pytest.mark.parametrize(
    ("name", "is_secret", "is_amount"),
    [
        *((name, True, True) for name in ("passwordhash", "CardNumber2", "cvv2", "user_pwd")),
        *((name, False, True) for name in ("salt_grams", "credit_card_amount", "humid", "unpaid")),
        *((name, False, False) for name in ("customerid", "manager_staff_id", "dep_time", "year")),
    ],
)
def test_names_tell_secrets_and_amounts(name, is_secret, is_amount):
    number = Attribute(name=name, type=DataType(kind=Kind.INTEGER))
    assert (words.is_secret(name), words.is_amount(number)) == (is_secret, is_amount)


@pytest.mark.parametrize("with_link", [True, False])
def test_an_erasure_reaches_the_values_of_a_parent(duck, with_link):
    feeds = {name: FEEDS[name] for name in ("regions", "customers")}
    names = ("hub_region", "hub_customer", "sat_region", "sat_customer", "lnk_home")
    names += ("eff_home",) if with_link else ()
    tables = "".join(f"\n{own}" for own in VAULT.splitlines() if own.lstrip().startswith(names))
    fields = {"region_no": "string", "label": {"type": "string", "personal": True}}
    shop = Shop(duck, feeds, tables, regions={"fields": fields})
    customers = [("c1", "Rome", "r1", ""), ("c2", "Oslo", "r2", "")]
    shop.load(1, regions=[("r1", "secret"), ("r2", "North")], customers=customers)
    act_on(duck, "all", erase, hub="hub_region", keys=[SecretStr("r1")], confirm=True)
    found = duck.bag("SELECT city, region_label FROM d_customer WHERE city IS NOT NULL")
    assert found == bag([("Rome", None), ("Oslo", "North")])
