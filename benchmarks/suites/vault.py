"""The raw vault beside hand-written SQL: two hubs, a link and four satellites.

The hand-written side keeps no rejects, trusts its source to have one row per key, and builds no
indexes, so vaultflow's indexes are timed apart.
"""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from harness import Bench, timed

from support.hop import hub, link, satellite, typed
from support.warehouse import Warehouse

# Each attribute of customer i at version v.
SATELLITES = {
    "profile": {"name": "'Customer ' || i || '-' || v", "born:Integer:9": "1940 + i % 60"},
    "address": {"street": "(i % 900 + v) || ' Quay'", "city": "'City ' || i * 7 % 500"},
    "contact": {"email": "'c' || i || '.' || v || '@example.org'", "phone": "'0' || i * 31"},
    "credit": {"credit:Integer:9": "1000 + 100 * v + i % 5000", "rating": "'R' || i % 7"},
}
TABLES = ["hub_customer", "hub_order", "lnk", *(f"sat_{name}" for name in SATELLITES)]


def _key(letter: str, number: str) -> str:
    return f"'{letter}' || lpad(CAST({number} AS TEXT), 8, '0')"


def deliver(warehouse: Warehouse, customers: int, wave: int) -> None:
    """Full snapshots. In each wave another 5% of the customers change, and orders grow by 1%."""
    versions = f"""SELECT i, CAST(floor(({wave} + i * 13 % 20) / 20.0) AS INTEGER) AS v
        FROM generate_series(1::bigint, {customers}) g(i)"""
    queries = {
        name: f"SELECT {_key('C', 'i')} AS customer_id, "
        + ", ".join(f"{value} AS {typed(spec)['name']}" for spec, value in attributes.items())
        + f" FROM ({versions}) t"
        for name, attributes in SATELLITES.items()
    }
    orders = 3 * customers + 3 * customers * wave // 100
    queries["orders"] = (
        f"SELECT {_key('O', 'i')} AS order_id, {_key('C', f'1 + i * 7919 % {customers}')} "
        f"AS customer_id FROM generate_series(1::bigint, {orders}) g(i)"
    )
    for name, query in queries.items():
        warehouse.execute(f"DROP TABLE IF EXISTS {name}", f"CREATE TABLE {name} AS {query}")


def model(warehouse: Warehouse, encoding: str) -> None:
    feeds = {name: ["customer_id", *attributes] for name, attributes in SATELLITES.items()}
    for name, fields in (feeds | {"orders": ["order_id", "customer_id"]}).items():
        warehouse.record(
            name, fields, physicalTable={"databaseMetaName": "Vault", "tableName": name}
        )
    warehouse.model(
        "vault.hdv",
        hub("hub_customer", ["customer_id"], ["profile"]),
        hub("hub_order", ["order_id"], ["orders"]),
        link("lnk", {"hub_customer": {}, "hub_order": {}}, ["orders"]),
        *(satellite(f"sat_{n}", "hub_customer", n, list(a)) for n, a in SATELLITES.items()),
        config={"hashKeyDataType": encoding},
    )


def by_hand(warehouse: Warehouse, date: datetime, *, first: bool) -> None:
    """Hex keys. A later load compares raw values through the hubs, and hashes only what differs."""
    customer, order = (f"md5(upper(trim({key}_id)))" for key in ("customer", "order"))
    stamps = f"'feed' AS record_source, TIMESTAMP '{date}' AS load_date"
    loads = {
        "hub_customer": (
            f"{customer} AS customer_hk, customer_id",
            "profile",
            "hand_hub_customer",
            ["customer_id"],
        ),
        "hub_order": (f"{order} AS order_hk, order_id", "orders", "hand_hub_order", ["order_id"]),
        "lnk": (
            f"md5(upper({customer} || '||' || {order})) AS lnk_hk, "
            f"{customer} AS customer_hk, {order} AS order_hk",
            "orders",
            "(SELECT customer_id, order_id FROM hand_lnk JOIN hand_hub_order USING (order_hk) "
            "JOIN hand_hub_customer USING (customer_hk))",
            ["customer_id", "order_id"],
        ),
    }
    for name, attributes in SATELLITES.items():
        columns = [typed(spec)["name"] for spec in attributes]
        latest = f"""SELECT DISTINCT ON (customer_hk) * FROM hand_sat_{name}
            ORDER BY customer_hk, load_date DESC"""
        loads[f"sat_{name}"] = (
            f"{customer} AS customer_hk, {', '.join(columns)}",
            name,
            f"(SELECT customer_id, {', '.join(columns)} FROM ({latest}) s "
            "JOIN hand_hub_customer USING (customer_hk))",
            ["customer_id", *columns],
        )

    def load(table: str) -> None:
        values, source, known, compared = loads[table]
        equal = [
            f"k.{c} {'=' if c.endswith('_id') else 'IS NOT DISTINCT FROM'} f.{c}" for c in compared
        ]
        unknown = f"WHERE NOT EXISTS (SELECT 1 FROM {known} k WHERE {' AND '.join(equal)})"
        rows = f"""SELECT {values}, {stamps} FROM (
            SELECT DISTINCT {", ".join(compared)} FROM {source} f {"" if first else unknown}) f"""
        tuning = ["SET work_mem = '128MB'; SET jit = off"] * (warehouse.engine == "postgresql")
        warehouse.execute(
            *tuning,
            f"CREATE TABLE hand_{table} AS {rows}" if first else f"INSERT INTO hand_{table} {rows}",
        )

    with warehouse.cursor(), ThreadPoolExecutor(2) as lanes:
        for phase in (TABLES[:2], TABLES[2:]):
            list(lanes.map(load, phase))


def _assert_equal(warehouse: Warehouse) -> None:
    for table in TABLES:
        summary = "SELECT count(*), count(DISTINCT load_date), min(t.{0}), max(t.{0}) FROM {1} t"
        key = "lnk_hk" if table == "lnk" else "order_hk" if "order" in table else "customer_hk"
        ours, theirs = (warehouse.rows(summary.format(key, p + table)) for p in ("", "hand_"))
        assert ours == theirs, (table, ours, theirs)


def _wave(
    bench: Bench, warehouse: Warehouse, customers: int, wave: int, *, compared: bool
) -> dict[str, float]:
    date = datetime(2025, 1, 1) + timedelta(wave)
    deliver(warehouse, customers, wave)
    bench.settle(warehouse)
    seconds, result = bench.flow(warehouse, "vault.hdv", date)
    last = max(table.started + timedelta(seconds=table.seconds) for table in result.tables)
    ended = result.models[0].started + timedelta(seconds=result.models[0].seconds)
    indexes = (ended - last).total_seconds() if wave == 0 else 0.0
    times = {"flow": seconds - indexes, "indexes": indexes}
    if compared:
        bench.settle(warehouse)
        times["hand_written"] = timed(lambda: by_hand(warehouse, date, first=wave == 0))
        times["flow_/_hand"] = times["flow"] / times["hand_written"]
        _assert_equal(warehouse)
    return times


def run(bench: Bench) -> None:
    for engine in bench.engines:
        for customers in bench.sizes or [200_000]:
            for keys, encoding in (("hex", "HEX"), ("dashed", "STRING")):
                with bench.warehouse(engine) as warehouse:
                    model(warehouse, encoding)
                    for wave, load in enumerate(("first", "5% changed")):
                        times = _wave(bench, warehouse, customers, wave, compared=keys == "hex")
                        bench.record(
                            engine=engine, customers=customers, keys=keys, load=load, **times
                        )
