"""vaultflow beside its peers and hand-written SQL: the same data and server, taking turns.

A size is a number of customers. vaultflow and the peers are timed as whole commands, and SQL as
statements alone. Every contender must give the same rows.
"""

from functools import partial

import chart
import workload
from by_hand import business, star, vault
from contest import Race, Stages, content
from harness import Bench
from workload import ATTRIBUTES, COLUMNS, OPEN_END, wave_date

SIZES = [200_000, 2_000_000]
_SOURCES = ["orders", *COLUMNS]


def run(bench: Bench) -> None:
    for customers in bench.sizes or SIZES:
        for engine in bench.engines:
            for name, race in {"vault": _vault, "star": _star, "business": _business}.items():
                if bench.wants(name):
                    with bench.warehouse(engine) as warehouse:
                        warehouse.execute("CREATE SCHEMA hand", "CREATE SCHEMA textbook")
                        race(Race(bench, warehouse, customers))
    if not bench.parts:
        chart.draw(bench.rows)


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
    for wave, load in enumerate(("Raw vault, first load", "Raw vault, 5% changed")):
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
    for wave, load in enumerate(("Type 2 dimension, first load", "Type 2 dimension, 5% changed")):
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
    race.record("Fact, first load", race.ours(model, 1, "--table", "fact"), race.sql(star.fact()))
    facts = (f"{s}fact LEFT JOIN {s}dim ON dim_key = customer_key" for s in ("", "hand."))
    race.agree(*(content(["order_id", "amount", "customer_id", "name"], rows) for rows in facts))


def _business(race: Race) -> None:
    db, engine = race.db, race.db.engine
    raw = workload.history(db, race.customers)

    def build(table: dict[str, object]) -> dict[str, float]:
        raw.model(table)
        return race.ours("b.hbv", 400)

    def timelines(*schemas: str) -> None:
        race.agree(*(content(["c_hk", "valid_to", *ATTRIBUTES], f"{s}bv") for s in ("", *schemas)))

    def pits(*schemas: str) -> None:
        columns = ["c_hk", "moment", *COLUMNS]
        race.agree(*(content(columns, f"{s}pit p({', '.join(columns)})") for s in ("", *schemas)))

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
    timelines("hand.", "textbook.")
    db.execute("DROP TABLE textbook.bv")
    first_build(
        "PIT, 12 snapshots", workload.pit_table(12), business.textbook_pit(), business.pit(engine)
    )
    pits("hand.", "textbook.")
    db.execute("DROP TABLE textbook.pit", *business.timeline_indexes(engine))
    workload.late_wave(db, race.customers)
    race.record(
        "SCD2, 1% of the keys changed", build(timeline), race.sql(business.timeline_delta())
    )
    timelines("hand.")
    race.record(
        "PIT, one more snapshot", build(workload.pit_table(13)), race.sql(business.next_snapshot())
    )
    pits("hand.")
