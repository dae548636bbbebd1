"""What the profiled rows say of keys and references. Each question is one query."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vaultflow.core.model.feeds import Feed, Field
from vaultflow.core.starter.deliveries import FILE
from vaultflow.core.starter.names import quoted
from vaultflow.core.starter.profile import Scratch

# Most columns that are no key already repeat in this many rows.
_SAMPLE_ROWS = 30_000
# In a number's text: a minus or a bracket, or else NaN or infinity, which are in no range.
_OUT_OF_RANGE = "(?i)[-(\u2212]|nan|inf"


class Values(NamedTuple):
    """Of one column, without the rows in which it is empty."""

    rows: int
    different: int
    shortest: int
    # None unless all are whole numbers.
    lowest: int | None
    highest: int | None


class Match(NamedTuple):
    """How much of a column is among a feed's keys."""

    rows: int = 0
    different: int = 0


class Evidence:
    """Feeds and fields have plain names, so quotes around them are enough."""

    def __init__(self, scratch: Scratch) -> None:
        self._database, self._counts = scratch.database, scratch.counts
        self._padded = scratch.padded
        self._empty: dict[str, dict[str, int]] = {}
        self._database.execute('CREATE TABLE "All keys" (feed VARCHAR, value VARCHAR)')

    def has(self, feed: Feed) -> bool:
        return feed.name in self._counts

    def different_rows(self, feed: Feed) -> int:
        return self._counts[feed.name]

    def rows(self, feed: Feed) -> int:
        return int(self._row(f'SELECT count(*) FROM "{feed.name}"')[0])

    def repeated_rows(self, feed: Feed) -> int:
        return self.rows(feed) - self._counts[feed.name]

    def repeated_in_a_file(self, feed: Feed) -> int:
        row = quoted([*(field.name for field in feed.fields), FILE])
        return int(
            self._row(f'SELECT count(*) - count(DISTINCT hash({row})) FROM "{feed.name}"')[0]
        )

    def files(self, feed: Feed) -> int:
        """How many have rows. A table counts as one."""
        return max(1, int(self._row(f'SELECT count(DISTINCT "{FILE}") FROM "{feed.name}"')[0]))

    def files_that_share(self, feed: Feed, key: Sequence[str]) -> list[Path]:
        """Two that have the same value in these fields, if any do."""
        if self.files(feed) == 1:
            return []
        found = self._database.execute(
            f'SELECT path FROM "Files of {feed.name}", (SELECT min("{FILE}") AS "One", '
            f'max("{FILE}") AS "Other" FROM "{feed.name}" WHERE {_filled(key)} '
            f'GROUP BY {quoted(key)} HAVING "One" < "Other" ORDER BY 1, 2 LIMIT 1) '
            f'WHERE "{FILE}" IN ("One", "Other") ORDER BY "{FILE}"'
        )
        return [Path(path) for (path,) in found.fetchall()]

    def empty(self, feed: Feed) -> dict[str, int]:
        """By field: in how many rows."""
        if feed.name not in self._empty:
            names = [field.name for field in feed.fields]
            gaps = ", ".join(f'count(*) - count("{name}")' for name in names)
            counts = self._row(f'SELECT {gaps} FROM "{feed.name}"')
            self._empty[feed.name] = dict(zip(names, counts, strict=True))
        return self._empty[feed.name]

    def tells_apart(self, feed: Feed, key: Sequence[str]) -> bool:
        """Whether different rows differ in these fields. Rows that lack one do not count."""
        whole_row = quoted([field.name for field in feed.fields])
        self._database.execute(
            f'CREATE TABLE IF NOT EXISTS "Sample of {feed.name}" AS '
            f'SELECT DISTINCT {whole_row} FROM (FROM "{feed.name}" LIMIT {_SAMPLE_ROWS})'
        )
        filled = _filled(key)
        keys = f"count(DISTINCT hash({quoted(key)}))"
        if not self._row(f'SELECT {keys} = count(*) FROM "Sample of {feed.name}" WHERE {filled}')[
            0
        ]:
            return False
        rows = str(self._counts[feed.name])
        if any(self.empty(feed)[name] for name in key):
            rows = f"count(DISTINCT hash({whole_row}))"
        return bool(self._row(f'SELECT {keys} >= {rows} FROM "{feed.name}" WHERE {filled}')[0])

    def tells_apart_in_each_file(self, feed: Feed, key: Sequence[str]) -> bool:
        """Likewise, but another file may have another row for the same key."""
        keys, rows = (
            f"count(DISTINCT hash({quoted([*names, FILE])}))"
            for names in (key, [field.name for field in feed.fields])
        )
        return bool(
            self._row(f'SELECT {keys} >= {rows} FROM "{feed.name}" WHERE {_filled(key)}')[0]
        )

    def add_keys(self, feed: Feed) -> Values:
        """Lets `matches` find this feed, whose key is one field."""
        values = self.values(feed, feed.primary_key[0])
        self._database.execute('INSERT INTO "All keys" SELECT ?, value FROM "Values"', [feed.name])
        return values

    def matches(self, feed: Feed, name: str) -> tuple[Values, dict[str, Match]]:
        """A field's values, and by feed, how many of them are among its keys."""
        values = self.values(feed, name)
        found = self._database.execute(
            'SELECT feed, sum(n), count(*) FROM "Values" JOIN "All keys" USING (value) GROUP BY 1'
        )
        return values, {parent: Match(*counts) for parent, *counts in found.fetchall()}

    def values(self, feed: Feed, name: str) -> Values:
        self._database.execute(
            f'CREATE OR REPLACE TEMPORARY TABLE "Values" AS SELECT "{name}" AS value, '
            f'count(*) AS n FROM "{feed.name}" WHERE "{name}" IS NOT NULL GROUP BY 1'
        )
        # A cast alone would round 1.5, and read 1e3.
        number = "CASE WHEN trim(value, '0123456789') = '' THEN TRY_CAST(value AS BIGINT) END"
        rows, different, shortest, numbers, lowest, highest = self._row(
            "SELECT coalesce(sum(n), 0), count(*), coalesce(min(length(value)), 0), "
            "count(number), min(number), max(number) "
            f'FROM (SELECT *, {number} AS number FROM "Values")'
        )
        if numbers < different:
            lowest = highest = None
        return Values(rows, different, shortest, lowest, highest)

    def is_unique(self, feed: Feed) -> bool:
        """Whether no two rows have the same key."""
        keys = f"count(DISTINCT hash({quoted(feed.primary_key)}))"
        return bool(self._row(f'SELECT {keys} = count(*) FROM "{feed.name}"')[0])

    def is_as_loaded(self, feed: Feed, field: Field) -> bool:
        """Whether a load sees the same texts, though those here are trimmed."""
        return field.name not in self._padded[feed.name]

    def few_values(self, feed: Feed, name: str, most: int) -> dict[str, int]:
        """Each with its number of rows. None at all if the field has more than `most`."""
        found = self._database.execute(
            f'SELECT "{name}", count(*) FROM "{feed.name}" WHERE "{name}" IS NOT NULL '
            f"GROUP BY 1 LIMIT {most + 1}"
        ).fetchall()
        return dict(found) if len(found) <= most else {}

    def never_negative(self, feed: Feed, names: Sequence[str]) -> list[str]:
        """Of these fields of numbers, those whose every value is finite, and 0 or more."""
        if not names:
            return []
        signs = ", ".join(f"""bool_or(regexp_matches("{n}", '{_OUT_OF_RANGE}'))""" for n in names)
        signed = self._row(f'SELECT {signs} FROM "{feed.name}"')
        return [name for name, is_signed in zip(names, signed, strict=True) if not is_signed]

    def are_all_keys(self, feed: Feed, name: str, parent: Feed) -> bool:
        """Whether the field has values, and each is a key of the parent."""
        (key,) = parent.primary_key
        values, found = self._row(
            f'SELECT count(*), count(*) FILTER (value IN (SELECT "{key}" FROM "{parent.name}")) '
            f'FROM (SELECT DISTINCT "{name}" AS value FROM "{feed.name}" WHERE "{name}" NOTNULL)'
        )
        return bool(values) and found == values

    def _row(self, query: str) -> tuple[Any, ...]:
        return self._database.execute(query).fetchall()[0]


def _filled(names: Sequence[str]) -> str:
    return " AND ".join(f'"{name}" IS NOT NULL' for name in names)
