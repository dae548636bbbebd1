"""MariaDB and Trino: the raw vault and an SCD2 table, at two sizes, from Parquet files.

"Growth" is the time per customer against the smallest size's: 1 is linear, and the sizes' ratio
would be quadratic. The steepest statement is found among those that take a second or more.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partialmethod

import duckdb
import workload
from harness import Bench

from support import mariadb, trino
from support.warehouse import Warehouse
from vaultflow.core.engines.maria.session import MariaSession
from vaultflow.core.engines.trino.session import TrinoSession

SIZES = {"mariadb": [5_000, 20_000], "trino": [25_000, 100_000]}
_DURABLE = {
    "innodb_flush_log_at_trx_commit": 1,
    "debug_no_sync": 0,
    "innodb_buffer_pool_size": "2G",
}
_SERVERS = {
    "mariadb": lambda: mariadb.server(**_DURABLE, innodb_log_file_size="1G"),
    "trino": lambda: trino.server(("-Xmx5G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"), {}, 2),
}
_SOURCES = ["orders", *workload.COLUMNS]


def run(bench: Bench) -> None:
    for engine in filter(bench.wants, _SERVERS):
        with _SERVERS[engine]() as bench.servers[engine]:
            small, large = sizes = bench.sizes or SIZES[engine]
            if engine == "trino":
                _loads(bench, engine, 1000)  # A JVM is slow at first.
            before, after = (_loads(bench, engine, customers) for customers in sizes)
            for load, (seconds, statements, shares) in after.items():
                slow = [
                    (s / before[load][1].get(key, s)) for key, s in statements.items() if s >= 1
                ]
                bench.record(
                    engine=engine,
                    load=load,
                    customers=f"{small:,} / {large:,}",
                    seconds=f"{before[load][0]:.1f} / {seconds:.1f}",
                    growth=seconds / before[load][0] * small / large,
                    steepest_statement=max(slow) * small / large if slow else "",
                    workers=shares,
                )


def _loads(bench: Bench, engine: str, customers: int) -> dict[str, tuple[float, dict, str]]:
    found = {}
    with bench.warehouse(engine) as warehouse:
        vault = workload.vault_model(warehouse, "HEX", in_files=True)
        table = workload.timeline_table(buildMode="INCREMENTAL")
        warehouse.model("b.hbv", table, dataVaultModelPath=vault)
        for wave, when in enumerate(("first load", "5% changed")):
            _deliver(warehouse, customers, wave)
            for model, title in ((vault, "Raw vault"), ("b.hbv", "SCD2")):
                with _statement_times() as (statements, queries):
                    seconds, _ = bench.flow(warehouse, model, workload.wave_date(wave))
                shares = _shares(warehouse, queries) if queries and title == "SCD2" else ""
                found[f"{title}, {when}"] = seconds, statements, shares
        changes = " UNION ".join(
            f"SELECT customer_hk, load_date FROM sat_{n}" for n in workload.COLUMNS
        )
        versions = warehouse.value(f"SELECT COUNT(*) FROM ({changes}) AS c")
        assert warehouse.value("SELECT COUNT(*) FROM bv") == versions > customers
    return found


def _deliver(warehouse: Warehouse, customers: int, wave: int) -> None:
    with duckdb.connect() as source:
        for table in _SOURCES:
            file = warehouse.write(f"in/{table}/rows.parquet", "")
            source.execute(";".join(workload.snapshot_sql(table, customers, wave)))
            source.execute(f"COPY {table} TO '{file}'")


@contextmanager
def _statement_times() -> Iterator[tuple[dict[object, float], list[str]]]:
    """Seconds by table and first line, and the ids of Trino's queries."""
    times, queries, usual = {}, [], {kind: kind.execute for kind in (MariaSession, TrinoSession)}

    def execute(session, original, sql):
        began = time.perf_counter()
        count = original(session, sql)
        key = (
            session.tables,
            "".join(c for c in sql.partition("\n")[0].partition("test_")[0] if c != " "),
        )
        times[key] = times.get(key, 0) + time.perf_counter() - began
        queries.extend([session._running.query_id] if isinstance(session, TrinoSession) else ())
        return count

    for kind, original in usual.items():
        kind.execute = partialmethod(execute, original)
    try:
        yield times, queries
    finally:
        for kind, original in usual.items():
            kind.execute = original


def _shares(warehouse: Warehouse, queries: list[str]) -> str:
    """Each worker's share of the rows that the queries' tasks processed."""
    listed = ", ".join(f"'{query}'" for query in queries)
    rows = warehouse.rows(
        f"""SELECT node_id, SUM(processed_input_rows) FROM system.runtime.tasks
        WHERE query_id IN ({listed}) AND node_id <> 'node0' GROUP BY node_id ORDER BY node_id"""
    )
    return " / ".join(f"{count / sum(n for _, n in rows):.0%}" for _, count in rows)
