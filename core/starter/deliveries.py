"""Whether the files of one feed hold different things, or the same things again."""

import re
from collections.abc import Sequence
from pathlib import Path

import duckdb

from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.types import Kind
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import is_code

# The scratch table's column for the number of a row's file, which is higher for a later one.
FILE = "In file"
_MAX_KEY_PARTS = 3
_TIMES = (Kind.DATE, Kind.TIMESTAMP)
_CHANGED = re.compile("updat|modif|chang|snapshot|export|extract|as_of")


def compare_files(
    found: Found, files: dict[int, Path], database: duckdb.DuckDBPyConnection
) -> None:
    """Of deliveries, the scratch table keeps each thing's last row, so that its key is found."""
    feed = found.feed
    rows = _Rows(feed, database)
    keys = [key for key in _likely_keys(feed) if rows.are_unique([*key, FILE])]
    if not keys or rows.are_unique(keys[0]):
        return
    if any(len(key) == 1 and rows.are_unique(key) for key in keys[1:]):
        return
    key = keys[0]
    times = [f.name for f in feed.fields if f.type.kind in _TIMES and not _CHANGED.search(f.name)]
    # Rows that always come back with another time, as a store's daily sales do, are events.
    if feed.is_by_file and not any(rows.are_unique([*key, time]) for time in times):
        rows.keep_last(key)
        found.repeats_by = key
        return
    first, last = (files[number] for number in rows.files_that_share(key))
    parts = 1 if first.name != last.name else 2
    both = " and ".join("/".join(file.parts[-parts:]) for file in (first, last))
    found.decide(
        "",
        f"{both} have rows with the same {', '.join(key)}, so that alone is no key. If they are "
        "states of one thing, make it the key, and give the feed a `timestamp` or an `order_by`. "
        "If the files are different tables, give each a folder of its own and run init again.",
    )


def settle_deliveries(found: Found) -> None:
    """Once the key is known. Rows can be numbered only if all files are read together."""
    feed = found.feed
    if not feed.is_by_file:
        return
    if feed.row_number and not found.repeats_by:
        found.feed = feed.but(incremental=None, full_snapshot=True)
        found.decide(
            "",
            "its rows have no key, so all files are read together, as one snapshot. A row that "
            "two files have counts twice, and the rows of a file that is taken away count as "
            "deleted. If each file holds every row, name only the latest, as `file`.",
        )
        return
    if feed.row_number:
        found.feed = feed.but(primary_key=found.repeats_by, row_number=None)
    key = ", ".join(found.feed.primary_key)
    found.decide(
        "",
        "each file is taken for a delivery of new or changed rows, and is loaded once, in the "
        f"order of the dates in the names. A later row with the same {key} is a new version. If "
        "each file holds every row, add `full_snapshot: true`, and give its satellite a `status` "
        "table, so that a row that a file lacks is deleted.",
    )


def _likely_keys(feed: Feed) -> list[tuple[str, ...]]:
    """Each field that is named like a key, and then the first fields."""
    first = [f.name for f in feed.fields[:_MAX_KEY_PARTS] if f.type.kind is not Kind.DECIMAL]
    codes: list[tuple[str, ...]] = [(f.name,) for f in feed.fields if is_code(f.name)]
    return list(dict.fromkeys([*codes, *(tuple(first[: n + 1]) for n in range(len(first)))]))


class _Rows:
    def __init__(self, feed: Feed, database: duckdb.DuckDBPyConnection) -> None:
        self._table, self._database = f'"{feed.name}"', database

    def are_unique(self, key: Sequence[str]) -> bool:
        filled = [f'count("{name}") = count(*)' for name in key]
        return self._holds(
            " AND ".join([*filled, f"count(DISTINCT hash({_listed(key)})) = count(*)"])
        )

    def files_that_share(self, key: Sequence[str]) -> tuple[int, ...]:
        query = (
            f'SELECT min("{FILE}") AS one, max("{FILE}") AS other FROM {self._table} '
            f"GROUP BY {_listed(key)} HAVING one < other ORDER BY one, other LIMIT 1"
        )
        return tuple(self._database.execute(query).fetchall()[0])

    def keep_last(self, key: Sequence[str]) -> None:
        self._database.execute(
            f"CREATE OR REPLACE TABLE {self._table} AS FROM {self._table} "
            f'QUALIFY "{FILE}" = max("{FILE}") OVER (PARTITION BY {_listed(key)})'
        )

    def _holds(self, condition: str) -> bool:
        return bool(
            self._database.execute(f"SELECT {condition} FROM {self._table}").fetchall()[0][0]
        )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
