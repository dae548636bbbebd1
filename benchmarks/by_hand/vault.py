"""The raw vault with hex keys. It keeps no rejects and trusts its sources to have no faults."""

from datetime import datetime

from workload import COLUMNS

_CUSTOMER, _ORDER = (f"md5(upper(trim({key}_id)))" for key in ("customer", "order"))
# Each table's source, the raw columns that it reads, and what it stores.
_TABLES = {
    "lnk": (
        "orders",
        ["order_id", "customer_id"],
        f"md5(upper({_CUSTOMER} || '||' || {_ORDER})) AS lnk_hk, "
        f"{_CUSTOMER} AS customer_hk, {_ORDER} AS order_hk",
    ),
    "hub_order": ("orders", ["order_id"], f"{_ORDER} AS order_hk, order_id"),
    "hub_customer": ("profile", ["customer_id"], f"{_CUSTOMER} AS customer_hk, customer_id"),
    **{
        f"sat_{name}": (
            name,
            ["customer_id", *own],
            f"{_CUSTOMER} AS customer_hk, {', '.join(own)}",
        )
        for name, own in COLUMNS.items()
    },
}


def _stored(table: str, source: str, date: datetime) -> str:
    _, raw, values = _TABLES[table]
    return f"""SELECT {values}, 'feed' AS record_source, TIMESTAMP '{date}' AS load_date
        FROM (SELECT DISTINCT {", ".join(raw)} FROM {source}) f"""


def first_load(date: datetime) -> list[list[str]]:
    return [[f"CREATE TABLE hand.{t} AS {_stored(t, own[0], date)}" for t, own in _TABLES.items()]]


def side_tables() -> list[str]:
    """A second copy of the last raw rows, which spares a later load every join but one."""
    return [
        f"CREATE TABLE hand.last_{table} AS SELECT {', '.join(raw)} FROM {source}"
        for table, (source, raw, _) in _TABLES.items()
        if not table.startswith("hub")
    ]


def _through_hubs(table: str) -> str:
    if table == "lnk":
        return """(SELECT order_id, customer_id FROM hand.lnk
            JOIN hand.hub_order USING (order_hk) JOIN hand.hub_customer USING (customer_hk))"""
    return f"(SELECT * FROM hand.{table} JOIN hand.hub_customer USING (customer_hk))"


def _add_news(table: str, seen: str, date: datetime) -> str:
    source, (key, *rest), _ = _TABLES[table]
    seen = f"hand.{table}" if table.startswith("hub") else seen
    equal = [f"k.{key} = f.{key}", *(f"k.{c} IS NOT DISTINCT FROM f.{c}" for c in rest)]
    return f"""CREATE TEMPORARY TABLE news AS SELECT {", ".join([key, *rest])} FROM {source} f
        WHERE NOT EXISTS (SELECT 1 FROM {seen} k WHERE {" AND ".join(equal)});
        ANALYZE news;
        INSERT INTO hand.{table} {_stored(table, "news", date)}"""


def next_load_without_copies(date: datetime) -> list[list[str]]:
    """Rolled back. It is spared the search for current rows, since a second load has no others."""
    return [[f"BEGIN; {_add_news(t, _through_hubs(t), date)}; ROLLBACK" for t in _TABLES]]


def next_load(date: datetime) -> list[list[str]]:
    scripts = []
    for table, (_, (key, *rest), _) in _TABLES.items():
        seen = f"hand.last_{table}"
        script = [_add_news(table, seen, date)]
        if table.startswith("sat"):
            script.append(f"DELETE FROM {seen} k USING news f WHERE k.{key} = f.{key}")
        if rest:
            script.append(f"INSERT INTO {seen} SELECT * FROM news")
        scripts.append(";".join([*script, "DROP TABLE news"]))
    return [scripts]


def textbook(columns: dict[str, list[str]], date: datetime, *, first: bool) -> list[list[str]]:
    """A hub, and satellites that compare a hash of their attributes with their newest row's."""
    stamps = f"'feed' AS record_source, TIMESTAMP '{date}' AS load_date"
    key = "md5(upper(trim(c))) AS c_hk"
    tables = {"hub_c": (f"SELECT DISTINCT {key}, c FROM {next(iter(columns))}", "textbook.hub_c")}
    for name, own in columns.items():
        # In parts, since a function of PostgreSQL takes at most 100 arguments.
        texts = [f"coalesce(CAST({column} AS TEXT), '^^')" for column in own]
        parts = (", ".join(texts[start : start + 50]) for start in range(0, len(texts), 50))
        content = " || ".join(f"concat_ws('||', {part})" for part in parts)
        rows = f"SELECT DISTINCT {key}, md5({content}) AS hashdiff, {', '.join(own)} FROM {name}"
        newest = f"""(SELECT * FROM (SELECT c_hk, hashdiff, row_number() OVER (
            PARTITION BY c_hk ORDER BY load_date DESC) AS n FROM textbook.sat_{name}) r
            WHERE n = 1)"""
        tables[f"sat_{name}"] = rows, newest
    scripts = []
    for table, (rows, stored) in tables.items():
        same = "k.c_hk = f.c_hk" + ("" if table == "hub_c" else " AND k.hashdiff = f.hashdiff")
        stamped = f"SELECT *, {stamps} FROM ({rows}) f"
        scripts.append(
            f"CREATE TABLE textbook.{table} AS {stamped}"
            if first
            else f"""INSERT INTO textbook.{table} {stamped}
            WHERE NOT EXISTS (SELECT 1 FROM {stored} k WHERE {same})"""
        )
    return [scripts]
