"""A timeline and a PIT over the workload's history, by the textbook and the fastest way known."""

from collections.abc import Callable, Iterable
from datetime import datetime

from workload import COLUMNS, LATE, OPEN_END, OPEN_START, SNAPSHOTS

_BY_KEY = "OVER (PARTITION BY c_hk ORDER BY load_date)"
_UNTIL = f"lead(load_date, 1, {OPEN_END}) {_BY_KEY}"


def _changes(rows: str, columns: list[str]) -> str:
    differs = " OR ".join(f"{c} IS DISTINCT FROM lag({c}) {_BY_KEY}" for c in columns)
    return f"""SELECT c_hk, load_date, {", ".join(columns)} FROM (
        SELECT *, {differs} OR lag(load_date) {_BY_KEY} IS NULL AS differs FROM ({rows}) r
    ) r WHERE differs"""


def _as_of(moment: str, satellites: Iterable[str]) -> str:
    """Each satellite's row at a moment of the key in p, by a range join."""
    return " ".join(
        f"""LEFT JOIN (SELECT *, {_UNTIL} AS until FROM sat_{name}) {name}
        ON {name}.c_hk = p.c_hk AND {moment} >= {name}.load_date AND {moment} < {name}.until"""
        for name in satellites
    )


def textbook_timeline(columns: dict[str, list[str]] = COLUMNS) -> list[list[str]]:
    """`columns` has the attributes of each satellite."""
    attributes = [column for own in columns.values() for column in own]
    moments = " UNION ".join(f"SELECT c_hk, load_date FROM sat_{name}" for name in columns)
    joins = _as_of("p.load_date", columns)
    states = f"SELECT p.*, {', '.join(attributes)} FROM ({moments}) p {joins}"
    return [
        [
            f"""CREATE TABLE textbook.bv AS SELECT c_hk, load_date AS valid_from,
        {_UNTIL} AS valid_to, {", ".join(attributes)} FROM ({_changes(states, attributes)}) c"""
        ]
    ]


def _overlaps(keys: str) -> str:
    """Collapse each satellite, give it an empty first interval, and intersect the intervals."""
    so_far, columns = "", []
    for name, own in COLUMNS.items():
        spans = f"""SELECT c_hk, load_date AS valid_from, {_UNTIL} AS valid_to, {", ".join(own)}
            FROM ({_changes(f"SELECT * FROM sat_{name} WHERE {keys}", own)} UNION ALL
                SELECT c_hk, {OPEN_START}{", NULL" * len(own)} FROM hub_c WHERE {keys}) s"""
        columns += own
        both = f"""SELECT a.c_hk, greatest(a.valid_from, b.valid_from) AS valid_from,
            least(a.valid_to, b.valid_to) AS valid_to, {", ".join(columns)}
            FROM ({so_far} OFFSET 0) a JOIN ({spans}) b
            ON a.c_hk = b.c_hk AND a.valid_from < b.valid_to AND b.valid_from < a.valid_to"""
        so_far = both if so_far else spans
    return f"SELECT * FROM ({so_far}) t WHERE valid_from > {OPEN_START}"


def _built(table: str, rows: Callable[[str], str], engine: str) -> list[list[str]]:
    """PostgreSQL writes on one core, so it gets two halves, each of which commits by itself."""
    if engine != "postgresql":
        return [[f"CREATE TABLE {table} AS {rows('TRUE')}"]]
    alone = "SET max_parallel_workers_per_gather = 0"
    halves = [
        f"{alone}; INSERT INTO {table} {rows(f'c_hk {side}')}" for side in ("< '8'", ">= '8'")
    ]
    return [[f"CREATE TABLE {table} AS {rows('FALSE')} LIMIT 0"], halves]


def published(table: str) -> list[list[str]]:
    """What it would add to commit both halves at once: one more copy, on one connection."""
    return [[f"BEGIN; CREATE TABLE hand.whole AS SELECT * FROM {table}; ROLLBACK"]]


def timeline(engine: str) -> list[list[str]]:
    return _built("hand.bv", _overlaps, engine)


def timeline_indexes(engine: str) -> list[str]:
    wanted = ["hand.bv (c_hk)", *(f"sat_{name} (load_date)" for name in COLUMNS)]
    return [f"CREATE INDEX ON {index}" for index in wanted if engine == "postgresql"]


def timeline_delta() -> list[list[str]]:
    """It trusts that no older row has changed."""
    keys = " UNION ".join(f"SELECT c_hk FROM sat_{n} WHERE load_date >= '{LATE}'" for n in COLUMNS)
    return [
        [
            f"""CREATE TEMPORARY TABLE touched AS {keys};
        DELETE FROM hand.bv t USING touched k WHERE t.c_hk = k.c_hk;
        INSERT INTO hand.bv {_overlaps("c_hk IN (SELECT c_hk FROM touched)")}"""
        ]
    ]


def _literals(moments: list[datetime]) -> list[str]:
    return [f"TIMESTAMP '{moment}'" for moment in moments]


def textbook_pit(satellites: Iterable[str] = COLUMNS, snapshots: int = 12) -> list[list[str]]:
    moments = ", ".join(f"({moment})" for moment in _literals(SNAPSHOTS[:snapshots]))
    pointers = ", ".join(f"{name}.load_date AS {name}" for name in satellites)
    return [
        [
            f"""CREATE TABLE textbook.pit AS SELECT p.c_hk, moment, {pointers}
        FROM hub_c p CROSS JOIN (VALUES {moments}) m(moment) {_as_of("moment", satellites)}"""
        ]
    ]


def pit(engine: str) -> list[list[str]]:
    """One list per key and satellite: of its load dates on PostgreSQL, else of its pointers."""
    moments = _literals(SNAPSHOTS[:12])
    times, pointer = "array_agg(load_date ORDER BY load_date)", "{0}[width_bucket(moment, {0})]"
    if engine != "postgresql":
        latest = (f"max(load_date) FILTER (WHERE load_date <= {moment})" for moment in moments)
        times, pointer = f"[{', '.join(latest)}]", "{0}"

    def rows(keys: str) -> str:
        lists = " ".join(
            f"""LEFT JOIN (SELECT c_hk, {times} AS {name} FROM sat_{name} WHERE {keys}
            GROUP BY c_hk) {name}_times USING (c_hk)"""
            for name in COLUMNS
        )
        spread = "{0}" if engine == "postgresql" else "unnest({0}) AS {0}"
        return f"""SELECT c_hk, moment, {", ".join(f"{pointer.format(n)} AS {n}" for n in COLUMNS)}
            FROM (SELECT c_hk, unnest(ARRAY[{", ".join(moments)}]) AS moment,
                {", ".join(map(spread.format, COLUMNS))} FROM hub_c {lists} WHERE {keys}) p"""

    return _built("hand.pit", rows, engine)


def next_snapshot() -> list[list[str]]:
    """Carry the last snapshot on, and lay what was loaded since over it."""
    last, new = _literals(SNAPSHOTS[11:])
    since = " ".join(
        f"""LEFT JOIN (SELECT c_hk, max(load_date) AS newest FROM sat_{name}
        WHERE load_date > {last} AND load_date <= {new} GROUP BY c_hk) {name}_since USING (c_hk)"""
        for name in COLUMNS
    )
    pointers = ", ".join(f"coalesce({name}_since.newest, {name})" for name in COLUMNS)
    return [
        [
            f"""INSERT INTO hand.pit SELECT c_hk, {new}, {pointers}
        FROM hub_c LEFT JOIN (SELECT * FROM hand.pit WHERE moment = {last}) p USING (c_hk)
        {since}"""
        ]
    ]
