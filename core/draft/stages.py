"""Named subqueries over the vault: a table's present rows, or all of its rows as versions.

The versions of one key leave no time out: the first starts at the open start.
"""

from collections.abc import Mapping, Sequence

from vaultflow.core.draft.entities import Drive, Entities, Reference, stem
from vaultflow.core.draft.queries import Select, first_of, indented
from vaultflow.core.model.business.tables import OPEN_END, OPEN_START
from vaultflow.core.model.vault import tables as dv

VALID_FROM, VALID_TO, NEWEST, FIRST_SEEN = "valid_from", "valid_to", "newest_first", "first_seen"
IS_ACTIVE, IS_DELETED, HAS_ROW = "is_active", "is_deleted", "has_row"
# No attribute is called so in a subquery.
STAGE_COLUMNS = (VALID_FROM, VALID_TO, NEWEST, FIRST_SEEN, IS_DELETED, HAS_ROW)
START, END = f"TIMESTAMP '{OPEN_START}'", f"TIMESTAMP '{OPEN_END}'"


class Stages:
    """Each public method adds a subquery to `query`, and gives its name.

    An `activity` is the effectivity, or the satellite with a status, that says which pairs hold.
    The satellites `beside` a table tell when a key came to be, if that may be before its own rows.
    """

    def __init__(self, query: Select, entities: Entities) -> None:
        self.query, self.entities, self.sql = query, entities, query.sql
        self._load_date = entities.vault.settings.load_date_column

    def latest(
        self, satellite: dv.Satellite, columns: Mapping[str, str], *, first_seen: bool = False
    ) -> str:
        """`columns` has the satellite's, by their new names. The newest row has the number 1."""
        rows, grain = self._rows(satellite, columns), self.entities.vault.grain(satellite)
        load_date = self.sql.column("s", self._load_date)
        key = ", ".join(self.sql.column("s", name) for name in grain)
        if first_seen:
            rows.columns[FIRST_SEEN] = f"MIN({load_date}) OVER (PARTITION BY {key})"
        rows.columns[NEWEST] = f"ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY {load_date} DESC)"
        return self.query.stage(f"{stem(satellite)}_rows", rows.text())

    def versions(
        self,
        satellite: dv.Satellite,
        columns: Mapping[str, str],
        beside: Sequence[dv.Satellite],
    ) -> str:
        """Without `columns`, it only tells from when the satellite has had a key."""
        rows, (key,) = self._rows(satellite, columns), self.entities.vault.grain(satellite)
        if not columns:
            rows.columns[HAS_ROW] = "1"
        order = {self._load_date: self.sql.column("s", self._load_date)}
        others = [own for own in beside if own is not satellite]
        return self._versions(f"{stem(satellite)}_versions", rows, key, order, others)

    def _rows(self, satellite: dv.Satellite, columns: Mapping[str, str]) -> Select:
        rows = Select(self.sql)
        rows.read(self.sql.table(satellite), "s")
        named = {name: name for name in self.entities.vault.grain(satellite)} | dict(columns)
        rows.columns = {name: self.sql.column("s", own) for name, own in named.items()}
        return rows

    def present_pairs(
        self, drive: Drive, references: Sequence[Reference], activity: dv.Satellite | None
    ) -> str:
        """A key's present pair has the number 1."""
        pairs, order = self._pairs(drive, references, activity)
        self._without_ended(pairs, drive, order)
        key, last_first = pairs.columns[drive.column], (f"{own} DESC" for own in order.values())
        window = f"PARTITION BY {key} ORDER BY {', '.join(last_first)}"
        pairs.columns[NEWEST] = f"ROW_NUMBER() OVER ({window})"
        return self.query.stage(f"{stem(drive.link)}_pairs", pairs.text())

    def ranked_pairs(self, link: dv.Link, columns: Sequence[str]) -> str:
        """Of the pairs that share those columns, the last to come or to change has the number 1."""
        sql, pairs = self.sql, Select(self.sql)
        pairs.read(sql.table(link), "l")
        own, hubs = sql.column("l", link.hash_key), self.entities.vault.roles(link)
        key = {name: sql.column("l", name) for name in columns}
        for role in (role for role in hubs if role.column in key):
            # Rows that share only the unknown record are not the same row.
            alias = pairs.aliases.new("h")
            found = sql.column(alias, role.hub.hash_key)
            is_found = [f"{found} = {key[role.column]}", *sql.is_real(role.hub, alias)]
            pairs.join(sql.table(role.hub), alias, is_found)
            key[role.column] = first_of([found, own])
        times = [came := sql.column("l", self._load_date)]
        for satellite in self.entities.of(link).satellites:
            alias = pairs.aliases.new("s")
            changes = self.latest(satellite, {self._load_date: self._load_date})
            is_last = (
                f"{sql.column(alias, link.hash_key)} = {own}",
                f"{sql.column(alias, NEWEST)} = 1",
            )
            pairs.join(sql.name(changes), alias, is_last)
            times.append(first_of([sql.column(alias, self._load_date), came]))
        time = f"GREATEST({', '.join(times)})" if times[1:] else came
        window = f"PARTITION BY {', '.join(key.values())} ORDER BY {time} DESC"
        pairs.columns = {link.hash_key: own, NEWEST: f"RANK() OVER ({window})"}
        return self.query.stage(f"{stem(link)}_pairs", pairs.text())

    def pair_versions(
        self,
        drive: Drive,
        references: Sequence[Reference],
        activity: dv.Satellite | None,
        beside: Sequence[dv.Satellite],
    ) -> str:
        """Where one pair ends as another begins, the ended one makes a version of no length."""
        pairs, order = self._pairs(drive, references, activity)
        if activity and all(reference.held for reference in references):
            # The satellite tells when a reference is empty, so a deleted member can keep its own.
            pairs.where.append(order.pop(IS_ACTIVE))
            beside = ()
        else:
            self._without_ended(pairs, drive, order)
        return self._versions(f"{stem(drive.link)}_pairs", pairs, drive.column, order, beside)

    def _pairs(
        self, drive: Drive, references: Sequence[Reference], activity: dv.Satellite | None
    ) -> tuple[Select, dict[str, str]]:
        """A link's pairs as they begin and end, and the values that put those in order."""
        sql, link, pairs = self.sql, drive.link, Select(self.sql)
        pairs.read(sql.table(link), "l")
        for name in (drive.column, *(own.column for own in references if own.column)):
            pairs.columns[name] = sql.column("l", name)
        if activity is None:
            return pairs, {self._load_date: sql.column("l", self._load_date)}
        is_active = sql.column("e", IS_ACTIVE)
        if status := activity.status:
            is_active = f"({sql.column('e', status.column)} = {sql.text(status.active)})"
        same_pair = f"{sql.column('e', link.hash_key)} = {sql.column('l', link.hash_key)}"
        pairs.join(sql.table(activity.status_table or activity), "e", [same_pair], "INNER")
        return pairs, {self._load_date: sql.column("e", self._load_date), IS_ACTIVE: is_active}

    def _without_ended(self, pairs: Select, drive: Drive, order: Mapping[str, str]) -> None:
        """A pair that has ended refers to nothing. Nor do two of one time that disagree."""
        moment = f"{pairs.columns[drive.column]}, {order[self._load_date]}"
        for name, value in pairs.columns.items():
            agree = (f"COUNT(*) OVER (PARTITION BY {by})" for by in (moment, f"{moment}, {value}"))
            holds = order.get(IS_ACTIVE) or " = ".join(agree)
            if name != drive.column:
                pairs.columns[name] = f"CASE WHEN {holds} THEN {value} END"

    def _versions(
        self,
        wish: str,
        rows: Select,
        key: str,
        order: Mapping[str, str],
        beside: Sequence[dv.Satellite],
    ) -> str:
        if beside:
            rows, order = self._with_empty_start(wish, rows, key, order, beside)
        time = order[self._load_date]
        rows.columns[VALID_FROM] = f"CASE WHEN ROW_NUMBER() OVER w = 1 THEN {START} ELSE {time} END"
        rows.columns[VALID_TO] = f"COALESCE(LEAD({time}) OVER w, {END})"
        rows.window = f"PARTITION BY {rows.columns[key]} ORDER BY {', '.join(order.values())}"
        return self.query.stage(wish, rows.text())

    def _with_empty_start(
        self,
        wish: str,
        rows: Select,
        key: str,
        order: Mapping[str, str],
        beside: Sequence[dv.Satellite],
    ) -> tuple[Select, dict[str, str]]:
        """A key that was known before its first row gets an empty one, which takes the open start.

        customer     rep           versions
        Jan  Rome                  ever  NULL
                     Mar  Rita     Mar   Rita
        """
        sql, values = self.sql, list(rows.columns)
        rows.columns |= order
        own = sql.name(self.query.stage(f"{wish}_loaded", rows.text()))
        starts, first = Select(sql), sql.column("k", FIRST_SEEN)
        starts.read(sql.name(self._first_seen(beside)), "k")
        known = sql.column("k", self.entities.vault.grain(beside[0])[0])
        is_earlier = f"{sql.column('r', self._load_date)} <= {first}"
        starts.join(own, "r", [f"{sql.column('r', key)} = {known}", is_earlier])
        starts.where.append(f"{sql.column('r', key)} IS NULL")
        # The columns of a row that was not found are NULLs of the right types.
        starts.columns = {name: sql.column("r", name) for name in rows.columns}
        starts.columns |= {key: known, self._load_date: first}
        both = Select(sql, {name: sql.column("s", name) for name in values})
        united = f"SELECT * FROM {own}\nUNION ALL\n{starts.text()}"
        both.read(f"(\n{indented(united)}\n)", "s")
        return both, {name: sql.column("s", name) for name in order}

    def _first_seen(self, satellites: Sequence[dv.Satellite]) -> str:
        sql, parent = self.sql, self.entities.vault.parent(satellites[0])[0]
        key, time = sql.name(parent.hash_key), sql.name(self._load_date)
        each = "\nUNION ALL\n".join(
            f"SELECT {key}, {time} FROM {sql.table(s)} s" for s in satellites
        )
        query = f"SELECT {key}, MIN({time}) AS {sql.name(FIRST_SEEN)} FROM (\n{indented(each)}\n) s"
        return self.query.stage(f"{stem(parent)}_known", f"{query}\nGROUP BY {key}")
