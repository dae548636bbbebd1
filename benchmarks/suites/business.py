"""SCD2 and PIT builds, by number of keys and of satellites.

Each satellite has a row for every key, and a second one for a tenth of them. "Per unit" is the
time per key and satellite, relative to the smallest case: 1.00 is linear growth.
"""

from datetime import date

from support.business import Vault, pit, scd2

SIZES = [200_000, 2_000_000]
SATELLITES = [4, 12]
SNAPSHOTS = 4


def run(bench):
    sizes = sorted(bench.sizes or SIZES)
    cases = [(keys, SATELLITES[0]) for keys in sizes] + [(sizes[0], n) for n in SATELLITES[1:]]
    for engine in bench.engines:
        smallest = {}
        for keys, satellites in cases:
            with bench.warehouse(engine) as warehouse:
                seconds = _measure(bench, Vault(warehouse), keys, satellites)
            for build, taken in seconds.items():
                unit = taken / (keys * satellites)
                bench.record(
                    engine=engine,
                    keys=keys,
                    satellites=satellites,
                    build=build,
                    seconds=taken,
                    per_unit=unit / smallest.setdefault(build, unit),
                    share_of_rebuild=taken / seconds[f"{build.split()[0]} full"],
                )


def _rows(keys, day, value, where="true"):
    return f"""SELECT md5(CAST(n AS TEXT)), TIMESTAMP '2024-01-{day:02}',
        '{value} ' || n % 1000, 'city ' || n % 97, n
        FROM generate_series(1, {keys}) AS numbers(n) WHERE {where}"""


def _measure(bench, vault, keys, satellites):
    db, names = vault.db, [f"sat_{number}" for number in range(satellites)]
    db.execute(f"INSERT INTO hub_c SELECT k, d, t FROM ({_rows(keys, 1, 'id')}) AS r(k, d, t)")
    for number, name in enumerate(names):
        vault.satellite(name, ["name", "city", "score:Integer"])
        tenth = f"n % 10 = {number % 10}"
        db.execute(
            f"INSERT INTO {name} {_rows(keys, 1, 'first')}",
            f"INSERT INTO {name} {_rows(keys, 3, 'second', tenth)}",
            # As a raw vault load makes it, where it pays.
            *[f"CREATE INDEX ON {name} (c_hk, load_date)"] * (db.engine == "postgresql"),
        )
    mappings = [f"{s}.{field}>{s}_{field}" for s in names for field in ("name", "city", "score")]
    versions = keys + sum(
        len(range(rest or 10, keys + 1, 10)) for rest in range(min(satellites, 10))
    )

    def build(table, rows):
        """The time of the table's tasks, without the flow's fixed cost."""
        vault.model(table)
        bench.settle(db)
        _, result = bench.flow(db, "b.hbv")
        assert db.value(f"SELECT COUNT(*) FROM {table['name']}") == rows
        return result.table(table["name"]).seconds

    def timeline(**mode):
        return scd2("bv", names, mappings, **mode)

    def snapshots(count):
        return pit("pit", ["hub_c", *names], "2024-01-01", date(2024, 1, count))

    seconds = {"SCD2 partitioned": build(timeline(hashKeyPartitionCount=4), versions)}
    db.execute("DROP TABLE bv")
    seconds["SCD2 full"] = build(timeline(buildMode="INCREMENTAL"), versions)
    seconds["PIT full"] = build(snapshots(SNAPSHOTS), keys * SNAPSHOTS)
    for name in names:
        db.execute(f"INSERT INTO {name} {_rows(keys, SNAPSHOTS + 1, 'third', 'n % 100 = 0')}")
    seconds["SCD2 incremental"] = build(timeline(buildMode="INCREMENTAL"), versions + keys // 100)
    seconds["PIT one more snapshot"] = build(snapshots(SNAPSHOTS + 1), keys * (SNAPSHOTS + 1))
    return seconds
