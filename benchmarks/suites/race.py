"""vaultflow beside its peers and hand-written SQL: the same data and server, taking turns.

A size is a number of customers. vaultflow and the peers are timed as whole commands, and SQL as
statements alone. Every contender must give the same rows.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import chart
import night
import workload
from by_hand import business, star, vault
from contest import Race, Stages, content
from harness import Bench
from workload import ATTRIBUTES, COLUMNS, LATE, OPEN_END, wave_date

SIZES = [2_000_000]
_SOURCES = ["orders", *COLUMNS]
_VAULT_DELTA, _DIMENSION_DELTA = "Raw vault, 5% changed", "Type 2 dimension, 5% changed"
_FACT, _TIMELINE_DELTA = "Fact, first load", "SCD2, 1% of the keys changed"
_NEXT_SNAPSHOT = "PIT, one more snapshot"
# The release has one lane unless it is told otherwise.
_RELEASE, _TWO_LANES = "0.1.0", "--settings=parallel_pipeline_copies=2"


def run(bench: Bench) -> None:
    parts = {"vault": _vault, "star": _star, "business": _business, "night": _night}
    for customers in bench.sizes or SIZES:
        for engine in bench.engines:
            fastest: dict[str, float] = {}
            for name, race in parts.items():
                if bench.wants(name):
                    with bench.warehouse(engine) as warehouse:
                        warehouse.execute("CREATE SCHEMA hand", "CREATE SCHEMA textbook")
                        race(Race(bench, warehouse, customers, fastest))
    if not bench.parts:
        chart.draw(bench.rows)


@contextmanager
def _released(race: Race) -> Iterator[Race]:
    """A warehouse of its own, which the last release loads."""
    with race.bench.as_released(), race.bench.warehouse(race.db.engine) as warehouse:
        yield Race(race.bench, warehouse, race.customers)


def _vault_rows(schema: str, date: str, *, with_hashes: bool) -> str:
    """A peer hashes in its own way, so its rows are compared by their business keys."""
    if with_hashes:
        keys = {"hub_customer": ["customer_hk"], "hub_order": ["order_hk"], "lnk": ["lnk_hk"]}
        keys |= {f"sat_{name}": ["customer_hk", *own] for name, own in COLUMNS.items()}
        return " UNION ALL ".join(content([*own, date], schema + t) for t, own in keys.items())
    customer = f"JOIN {schema}hub_customer USING (customer_hk)"
    link = f"{schema}lnk t {customer} JOIN {schema}hub_order USING (order_hk)"
    sources = {link: ["order_id"]} | {
        f"{schema}sat_{n} t {customer}": c for n, c in COLUMNS.items()
    }
    return " UNION ALL ".join(
        content(["customer_id", *own, f"t.{date}"], source) for source, own in sources.items()
    )


def _vault(race: Race) -> None:
    db, peer = race.db, race.peer("datavault4sqlglot")
    workload.vault_model(db, "HEX")
    # The same model with dashed keys, which no peer has, in a schema of its own.
    hexed = (db.folder / "vault.hdv").read_text()
    db.write("dashed.hdv", hexed.replace(">HEX<", ">STRING<"))
    db.options(models={"dashed.hdv": {"target_schema": "dashed"}})
    for wave, load in enumerate(("Raw vault, first load", _VAULT_DELTA)):
        workload.deliver(db, _SOURCES, race.customers, wave)
        date = wave_date(wave)
        ours = race.ours("vault.hdv", wave)
        theirs = race.timed(partial(peer.load, date, first=not wave))
        floor = race.sql(vault.next_load_without_copies(date)) if wave else None
        hand = race.sql(vault.next_load(date) if wave else vault.first_load(date))
        db.execute(*[] if wave else vault.side_tables())
        race.record(load, ours, hand, {peer.name: theirs}, floor)
        race.record(f"{load}, dashed keys", race.ours("dashed.hdv", wave))
    race.agree(*(_vault_rows(schema, "load_date", with_hashes=True) for schema in ("", "hand.")))
    dates = {"": "load_date", "dashed.": "load_date", f"{peer.name}.": "ldts"}
    race.agree(*(_vault_rows(schema, date, with_hashes=False) for schema, date in dates.items()))


def _star(race: Race) -> None:
    db, model = race.db, workload.star_model(race.db)
    # SQLMesh has an older DuckDB, which gets a file of its own.
    apart = f"duckdb:///{db.folder.parent}/mesh.duckdb" if db.engine == "duckdb" else None
    mesh = race.peer("sqlmesh", apart)
    peers = [race.peer("dbt"), mesh, race.peer("dlt")]

    def in_mesh(sql: str) -> None:
        run = "import duckdb, sys; duckdb.connect('../mesh.duckdb').execute(sys.argv[1])"
        mesh.run("python", "-c", run, sql)

    passed = f"'{db.folder.parent}/passed.parquet'"
    workload.deliver(db, ["orders"], race.customers, 0)
    for wave, load in enumerate(("Type 2 dimension, first load", _DIMENSION_DELTA)):
        workload.deliver(db, ["customer"], race.customers, wave)
        if apart:
            db.execute(f"COPY customer TO {passed}")
            in_mesh(f"CREATE OR REPLACE TABLE customer AS FROM {passed}")
        date = wave_date(wave)
        ours = race.ours(model, wave, "--table", "dim")
        rivals = {peer.name: race.timed(partial(peer.load, date, first=not wave)) for peer in peers}
        race.record(
            load, ours, race.sql(star.next_load(date) if wave else star.first_load()), rivals
        )
    is_open = {"dim WHERE dim_key > 0": "is_current", "hand.dim": f"date_to = {OPEN_END}"}
    is_open |= {"dbt.dim": "dbt_valid_to IS NULL", "dlt.dim": "_dlt_valid_to IS NULL"}
    if apart:
        in_mesh(f"COPY (FROM sqlmesh_out.dim) TO {passed}")
    is_open |= {passed if apart else "sqlmesh_out.dim": "valid_to IS NULL"}
    race.agree(*(content(["customer_id", *ATTRIBUTES, flag], t) for t, flag in is_open.items()))
    ours, hand = race.ours(model, 1, "--table", "fact"), race.sql(star.fact())
    race.record(_FACT, ours, hand, {"textbook": hand})
    facts = (f"{s}fact LEFT JOIN {s}dim ON dim_key = customer_key" for s in ("", "hand."))
    race.agree(*(content(["order_id", "amount", "customer_id", "name"], rows) for rows in facts))


def _timelines_agree(race: Race, *schemas: str) -> None:
    race.agree(*(content(["c_hk", "valid_to", *ATTRIBUTES], f"{s}bv") for s in ("", *schemas)))


def _pits_agree(race: Race, *schemas: str) -> None:
    columns = ["c_hk", "moment", *COLUMNS]
    race.agree(*(content(columns, f"{s}pit p({', '.join(columns)})") for s in ("", *schemas)))


def _increments(race: Race) -> dict[str, float]:
    """Only the incremental builds of `_business`."""
    raw = workload.history(race.db, race.customers)
    timeline = workload.timeline_table(buildMode="INCREMENTAL")

    def build(*tables: dict[str, object]) -> float:
        raw.model(*tables)
        return race.whole("b.hbv", wave_date(400), _TWO_LANES)

    build(timeline, workload.pit_table(12))
    workload.late_wave(race.db, race.customers)
    return {_TIMELINE_DELTA: build(timeline), _NEXT_SNAPSHOT: build(workload.pit_table(13))}


def _business(race: Race) -> None:
    with _released(race) as earlier:
        released = _increments(earlier)
    db, engine = race.db, race.db.engine
    raw = workload.history(db, race.customers)

    def build(table: dict[str, object]) -> dict[str, float]:
        raw.model(table)
        return race.ours("b.hbv", 400)

    def first_build(load: str, table: dict[str, object], plain: Stages, best: Stages) -> None:
        textbook, ours, hand = race.sql(plain), build(table), race.sql(best)
        halves = f"hand.{table['name']}" if engine == "postgresql" else None
        floor = hand + race.sql(business.published(halves)) if halves else None
        race.record(load, ours, hand, {"textbook": textbook}, floor)

    timeline = workload.timeline_table(buildMode="INCREMENTAL")
    first_build(
        "SCD2 over four satellites",
        timeline,
        business.textbook_timeline(),
        business.timeline(engine),
    )
    _timelines_agree(race, "hand.", "textbook.")
    db.execute("DROP TABLE textbook.bv")
    first_build(
        "PIT, 12 snapshots", workload.pit_table(12), business.textbook_pit(), business.pit(engine)
    )
    _pits_agree(race, "hand.", "textbook.")
    db.execute("DROP TABLE textbook.pit", *business.timeline_indexes(engine))
    workload.late_wave(db, race.customers)
    for load, table, by_hand in (
        (_TIMELINE_DELTA, timeline, business.timeline_delta()),
        (_NEXT_SNAPSHOT, workload.pit_table(13), business.next_snapshot()),
    ):
        race.record(load, build(table), race.sql(by_hand), {_RELEASE: released[load]})
    _timelines_agree(race, "hand.")
    _pits_agree(race, "hand.")


def _nothing_new(race: Race, *options: str) -> float:
    """The seconds of the group's second load, from sources that nothing has touched."""
    night.write_group(race.db, snapshots=12)
    workload.deliver(race.db, night.SOURCES, race.customers, 0)
    race.whole(night.GROUP, wave_date(0), *options)
    return race.whole(night.GROUP, wave_date(1), *options)


def _night(race: Race) -> None:
    """The other parts have timed the rivals of three steps, on the same rows."""
    with _released(race) as earlier:
        released = {_RELEASE: _nothing_new(earlier, _TWO_LANES)}
    race.record("A group with nothing new", {"command": _nothing_new(race)}, rivals=released)
    night.write_group(race.db, snapshots=13)
    workload.deliver(race.db, night.SOURCES, race.customers, 1)
    ours = {"command": race.whole(night.GROUP, LATE)}
    steps = [race.fastest.get(load) for load in (_VAULT_DELTA, _DIMENSION_DELTA, _FACT)]
    steps += map(race.sql, (business.textbook_timeline(), business.textbook_pit(snapshots=13)))
    race.record("A whole night, 5% changed", ours, rivals={"sum": sum(steps)} if all(steps) else {})
    _timelines_agree(race, "textbook.")
    _pits_agree(race, "textbook.")
    current = "dim WHERE is_current AND dim_key > 0"
    race.agree(*(content(["customer_id", *ATTRIBUTES], rows) for rows in (current, "customer")))
    sales = "fact JOIN dim USING (dim_key)", "orders"
    race.agree(*(content(["order_id", "customer_id", "amount"], rows) for rows in sales))
