"""Named subqueries over the vault: a table's present rows, or all of its rows as versions.

The versions of one key leave no time out: the first starts at the open start.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vaultflow.core.draft.entities import Drive, Entities, Reference, stem
from vaultflow.core.draft.queries import Select, Spelling, indented
from vaultflow.core.model.business.tables import OPEN_END, OPEN_START
from vaultflow.core.model.vault import tables as dv

VALID_FROM, VALID_TO, NEWEST, FIRST_SEEN = "valid_from", "valid_to", "newest_first", "first_seen"
IS_ACTIVE, IS_DELETED = "is_active", "is_deleted"
# No attribute is called so in a subquery.
STAGE_COLUMNS = (VALID_FROM, VALID_TO, NEWEST, FIRST_SEEN, IS_DELETED)
START, END = f"TIMESTAMP '{OPEN_START}'", f"TIMESTAMP '{OPEN_END}'"


class _Pairs(NamedTuple):
    """A link, called `l`, with the times at which its pairs begin and end."""

    query: Select
    load_date: str
    is_active: str | None


class Stages:
    """Each method adds a subquery to `query`, and gives its name."""

    def __init__(self, query: Select, entities: Entities) -> None:
        self.query, self.entities, self.sql = query, entities, query.sql
        self._load_date = entities.vault.settings.load_date_column

    def latest(
        self, satellite: dv.Satellite, columns: Mapping[str, str], *, first_seen: bool = False
    ) -> str:
        """`columns` has the satellite's, by their new names. The newest row has the number 1."""
        rows, key = self._rows(satellite, columns)
        load_date = self.sql.column("s", self._load_date)
        if first_seen:
            rows.columns[FIRST_SEEN] = f"MIN({load_date}) OVER (PARTITION BY {key})"
        rows.columns[NEWEST] = f"ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY {load_date} DESC)"
        return self.query.stage(f"{stem(satellite)}_rows", rows.text())

    def versions(self, satellite: dv.Satellite, columns: Mapping[str, str]) -> str:
        rows, key = self._rows(satellite, columns)
        _as_versions(rows, key, self.sql.column("s", self._load_date))
        return self.query.stage(f"{stem(satellite)}_versions", rows.text())

    def _rows(self, satellite: dv.Satellite, columns: Mapping[str, str]) -> tuple[Select, str]:
        rows, grain = Select(self.sql), self.entities.vault.grain(satellite)
        rows.read(self.sql.table(satellite), "s")
        named = {name: name for name in grain} | dict(columns)
        rows.columns = {name: self.sql.column("s", own) for name, own in named.items()}
        return rows, ", ".join(self.sql.column("s", name) for name in grain)

    def present_pairs(self, drive: Drive, references: Sequence[Reference]) -> str:
        """A key's present pair has the number 1, and is active."""
        pairs, key = self._pairs(drive, references)
        order = ", ".join(f"{own} DESC" for own in (pairs.load_date, pairs.is_active) if own)
        self._without_ended(pairs, key, references)
        pairs.query.columns[NEWEST] = f"ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY {order})"
        return self.query.stage(f"{stem(drive.link)}_pairs", pairs.query.text())

    def pair_versions(self, drive: Drive, references: Sequence[Reference]) -> str:
        """Where one pair ends as another begins, the ended one makes a version of no length."""
        pairs, key = self._pairs(drive, references)
        if pairs.is_active and all(reference.held for reference in references):
            # The satellite tells when a reference is empty, so a deleted member can keep its own.
            pairs.query.where.append(pairs.is_active)
            _as_versions(pairs.query, key, pairs.load_date)
        else:
            self._without_ended(pairs, key, references)
            _as_versions(pairs.query, key, pairs.load_date, pairs.is_active)
        return self.query.stage(f"{stem(drive.link)}_pairs", pairs.query.text())

    def _pairs(self, drive: Drive, references: Sequence[Reference]) -> tuple[_Pairs, str]:
        sql, link, query = self.sql, drive.link, Select(self.sql)
        query.read(sql.table(link), "l")
        for name in (drive.column, *(own.column for own in references if own.column)):
            query.columns[name] = sql.column("l", name)
        key = sql.column("l", drive.column)
        if not (activities := self.entities.activities(link)):
            return _Pairs(query, sql.column("l", self._load_date), None), key
        table, is_active = _activity(sql, activities[0], "e")
        if len(activities) > 1:
            each = (self._events(link, own) for own in activities)
            table = "(\n" + indented("\nUNION ALL\n".join(each)) + "\n)"
            is_active = sql.column("e", IS_ACTIVE)
        same_pair = f"{sql.column('e', link.hash_key)} = {sql.column('l', link.hash_key)}"
        query.join(table, "e", [same_pair], "INNER")
        return _Pairs(query, sql.column("e", self._load_date), is_active), key

    def _events(self, link: dv.Link, activity: dv.Satellite) -> str:
        query, (table, is_active) = Select(self.sql), _activity(self.sql, activity, "a")
        query.read(table, "a")
        query.columns = {n: self.sql.column("a", n) for n in (link.hash_key, self._load_date)}
        query.columns[IS_ACTIVE] = is_active
        return query.text()

    def _without_ended(self, pairs: _Pairs, key: str, references: Sequence[Reference]) -> None:
        """A pair that has ended refers to nothing. Nor do two that nothing puts in order."""
        holds = pairs.is_active or f"COUNT(*) OVER (PARTITION BY {key}, {pairs.load_date}) = 1"
        for name in (own.column for own in references if own.column):
            pairs.query.columns[name] = f"CASE WHEN {holds} THEN {pairs.query.columns[name]} END"


def _activity(sql: Spelling, satellite: dv.Satellite, alias: str) -> tuple[str, str]:
    """The table that says when a pair holds, and the condition that it does."""
    if not (satellite.status and satellite.status_table):
        return sql.table(satellite), sql.column(alias, IS_ACTIVE)
    status = sql.column(alias, satellite.status.column)
    return sql.table(satellite.status_table), f"({status} = {sql.text(satellite.status.active)})"


def _as_versions(rows: Select, key: str, load_date: str, then: str | None = None) -> None:
    order = f"{load_date}, {then}" if then else load_date
    rows.columns[VALID_FROM] = (
        f"CASE WHEN ROW_NUMBER() OVER w = 1 THEN {START} ELSE {load_date} END"
    )
    rows.columns[VALID_TO] = f"COALESCE(LEAD({load_date}) OVER w, {END})"
    rows.window = f"PARTITION BY {key} ORDER BY {order}"
