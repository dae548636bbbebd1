"""Customers with four groups of attributes, and their orders: the same rows on every engine."""

from datetime import datetime, timedelta

from dimensional.stars import MODEL as STAR
from dimensional.stars import dimension, fact, role

from support import business, hop
from support.warehouse import Warehouse

# Each attribute of customer i at version v.
SATELLITES = {
    "profile": {
        "name": "'Customer ' || i || '-' || v",
        "segment": "'segment ' || (i * 5 + v) % 8",
        "born:Integer:9": "1940 + i % 60",
    },
    "address": {
        "street": "(i % 900 + v) || ' Harbour Quay'",
        "city": "'City ' || (i * 7 + v) % 500",
        "zip:Integer:9": "10000 + (i * 31 + v) % 89999",
    },
    "contact": {
        "email": "'c' || i || '.' || v || '@example.org'",
        # It never becomes NULL, since SQLMesh would then keep the old value.
        "phone": "CASE WHEN i % 20 > 0 THEN '+0-555-' || i * 31 % 9999999 END",
    },
    "credit": {"credit:Integer:9": "1000 + 100 * v + i % 5000", "rating": "'R' || (i + v) % 7"},
}
COLUMNS = {name: [hop.typed(spec)["name"] for spec in own] for name, own in SATELLITES.items()}
ATTRIBUTES = [column for own in COLUMNS.values() for column in own]
OPEN_START, OPEN_END = "TIMESTAMP '1900-01-01'", "TIMESTAMP '9999-12-31 23:59:59'"
# The months' first days, of which the PIT gets twelve and then one more.
SNAPSHOTS = [datetime(2025 + month // 12, month % 12 + 1, 1) for month in range(1, 14)]
LATE = datetime(2026, 1, 10)


def wave_date(wave: int) -> datetime:
    return datetime(2025, 1, 1) + timedelta(wave)


def business_key(letter: str, number: str = "i") -> str:
    return f"'{letter}' || lpad(CAST({number} AS TEXT), 8, '0')"


def numbers(count: int, name: str = "i") -> str:
    return f"generate_series(1::bigint, {count}) AS each_{name}({name})"


def draw(salt: object, size: int) -> str:
    """A number below `size`, unrelated to i's order."""
    mixed = f"(i * 48271 + ({salt}) * 69621) % 2147483647 * 16807 % 2147483647"
    return f"{mixed} * 48271 % 2147483647 % {size}"


def _values(*satellites: str) -> str:
    return ", ".join(
        f"CAST({value} AS {'INTEGER' if ':' in spec else 'TEXT'}) AS {hop.typed(spec)['name']}"
        for name in satellites
        for spec, value in SATELLITES[name].items()
    )


def snapshot_sql(table: str, customers: int, wave: int) -> list[str]:
    """A whole source table. In each wave 5% of the customers change, and orders grow by 1%."""
    if table == "orders":
        rows = f"""SELECT {business_key("O")} AS order_id,
            {business_key("C", f"1 + {draw(9, customers)}")} AS customer_id,
            TIMESTAMP '2025-01-01' + {draw(8, 2880)} * INTERVAL '1 minute' AS ordered_at,
            CAST({draw(7, 50000)} AS INTEGER) AS amount
            FROM {numbers(3 * customers + 3 * customers * wave // 100)}"""
    else:
        own = [table] if table in SATELLITES else list(SATELLITES)
        version = f"CAST(floor(({wave} + {draw(len(table) + ord(table[1]), 20)}) / 20.0) AS BIGINT)"
        rows = f"""SELECT {business_key("C")} AS customer_id, {_values(*own)}
            FROM (SELECT i, {version} AS v FROM {numbers(customers)} OFFSET 0) t"""
    return [
        f"CREATE TABLE IF NOT EXISTS {table} AS {rows} LIMIT 0",
        f"TRUNCATE {table}",
        f"INSERT INTO {table} {rows}",
    ]


def deliver(warehouse: Warehouse, tables: list[str], customers: int, wave: int) -> None:
    for table in tables:
        warehouse.execute(*snapshot_sql(table, customers, wave))


def vault_model(warehouse: Warehouse, encoding: str, *, in_files: bool = False) -> str:
    """Two hubs, a link and four satellites."""
    feeds = {name: ["customer_id", *attributes] for name, attributes in SATELLITES.items()}
    for name, fields in (feeds | {"orders": ["order_id", "customer_id"]}).items():
        if in_files:
            warehouse.record(
                name, fields, {"sourceType": "PARQUET"}, physicalFile={"folder": f"in/{name}"}
            )
        else:
            table = {"databaseMetaName": "Vault", "tableName": name}
            warehouse.record(name, fields, physicalTable=table)
    warehouse.model(
        "vault.hdv",
        hop.hub("hub_order", ["order_id"], ["orders"]),
        hop.hub("hub_customer", ["customer_id"], ["profile"]),
        hop.link("lnk", {"hub_customer": {}, "hub_order": {}}, ["orders"]),
        *(hop.satellite(f"sat_{n}", "hub_customer", n, list(a)) for n, a in SATELLITES.items()),
        config={"hashKeyDataType": encoding},
    )
    return "vault.hdv"


def history(warehouse: Warehouse, customers: int) -> business.Vault:
    """A hub, and satellites with one to five rows a key over 2025. A third repeats the second."""
    vault, key = business.Vault(warehouse, key_type="VARCHAR(32)"), f"md5({business_key('C')})"
    keys = f"SELECT {key}, TIMESTAMP '2025-01-01', {business_key('C')} FROM {numbers(customers)}"
    warehouse.execute(f"INSERT INTO hub_c {keys}")
    for number, (name, attributes) in enumerate(SATELLITES.items()):
        vault.satellite(f"sat_{name}", list(attributes))
        later = f"82 * n - 134 + {draw(f'{number} + 9 * n', 82)}"
        day = f"CASE n WHEN 1 THEN {draw(number, 30)} ELSE {later} END"
        warehouse.execute(
            f"""INSERT INTO sat_{name} SELECT {key}, loaded, {_values(name)} FROM (
                SELECT i, CASE n WHEN 3 THEN 2 ELSE n END AS v,
                    TIMESTAMP '2025-01-01' + ({day}) * INTERVAL '1 day' AS loaded
                FROM {numbers(customers)}, {numbers(5, "n")}
                WHERE n <= 1 + {draw(50 + number, 5)} ORDER BY loaded, i) t""",
            # As a raw vault load makes it, where it pays.
            *[f"CREATE INDEX ON sat_{name} (c_hk, load_date)"] * (warehouse.engine == "postgresql"),
        )
    return vault


def late_wave(warehouse: Warehouse, customers: int) -> None:
    """A new row, in one of the satellites, for 1% of the keys."""
    for number, name in enumerate(SATELLITES):
        warehouse.execute(
            f"""INSERT INTO sat_{name}
            SELECT md5({business_key("C")}), TIMESTAMP '{LATE}', {_values(name)}
            FROM (SELECT i, 9 AS v FROM {numbers(customers)}) t
            WHERE {draw(60, 400)} = {number}"""
        )


def timeline_table(**options: object) -> dict[str, object]:
    mappings = [f"sat_{name}.{column}" for name, own in COLUMNS.items() for column in own]
    return business.scd2("bv", [f"sat_{name}" for name in SATELLITES], mappings, **options)


def pit_table(snapshots: int) -> dict[str, object]:
    first, last = SNAPSHOTS[0].date(), SNAPSHOTS[snapshots - 1].date()
    inputs = ["hub_c", *(f"sat_{name}" for name in SATELLITES)]
    return business.pit(
        "pit", inputs, first, last, cadence="MONTHLY", snapshotAnchor="START_OF_PERIOD"
    )


def business_model(
    vault: str, columns: dict[str, list[str]], snapshots: int, *, incremental: bool = False
) -> dict[str, object]:
    """For YAML: the timeline `bv` and the monthly `pit`, over satellites with these attributes."""
    inputs = {"hub": "hub_c", "inputs": [f"sat_{name}" for name in columns]}
    mappings = [
        {"input": f"sat_{name}", "field": column, "column": column}
        for name, own in columns.items()
        for column in own
    ]
    days = {"start": str(SNAPSHOTS[0].date()), "end": str(SNAPSHOTS[snapshots - 1].date())}
    tables = {
        "bv": {"kind": "scd2", **inputs, "mappings": mappings, "incremental": incremental},
        "pit": {"kind": "pit", **inputs, "cadence": "monthly", "anchor": "start", **days},
    }
    return {"vault": vault, "tables": tables}


def star_model(warehouse: Warehouse) -> str:
    """A type 2 dimension of the table `customer`, and a fact that looks it up as of its time."""
    attributes = dict.fromkeys(ATTRIBUTES, "TYPE2")
    warehouse.model(
        STAR,
        dimension("dim", ["customer_id"], "SELECT * FROM customer", attributes=attributes),
        fact(
            "fact",
            [role("dim", "customer_key")],
            ["amount"],
            "SELECT * FROM orders",
            degenerates=["order_id", "ordered_at"],
            dimensionLookupDateField="ordered_at",
        ),
    )
    return STAR
