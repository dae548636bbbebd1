"""What a feed's rows say of a link's pairs: one answer for each driving key and date.

A row gives its driving key a pair, or with an empty key for each other hub, says that it has none.
A delete row takes its own pair away.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile import conflicts
from vaultflow.core.compile.own_tables import (
    MISSING_PARENT,
    NO_TIMESTAMP,
    NULL_KEY,
    keep_rejects,
)
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.compile.vault.feed_steps import refuse_lasting_rows
from vaultflow.core.compile.vault.link_hashes import with_link_hash
from vaultflow.core.compile.vault.parents import Parent, hubs_of
from vaultflow.core.compile.vault.satellite.grains import DATE, Grains
from vaultflow.core.compile.vault.satellite.silences import Silences
from vaultflow.core.compile.vault.satellite.snapshots import LOST, WERE_PRESENT, Departures
from vaultflow.core.model.vault.model import Role
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, Prepare, Step
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

# The feed's answers: the `drivers`, HASH, DATE and IS_ACTIVE. HASH is NULL if the key has no pair.
EVENTS, IS_ACTIVE = "_vf_events", "_vf_is_active"
_BATCH, _REPEATED, _BY_KEY, _BY_PAIR = "_vf_batch", "_vf_repeated", "_vf_by_key", "_vf_by_pair"
_FAULT, _IS_DELETE = "_vf_fault", "_vf_is_delete"


@dataclass(frozen=True)
class Pairs(Grains):
    link: Table
    driving: Sequence[Role]

    @cached_property
    def drivers(self) -> dict[str, str]:
        """Scratch columns, and the link's behind them. Without driving hubs, a pair is its own."""
        columns = [role.column for role in self.driving] or [self.grain_columns[HASH].name]
        return {f"_vf_driver_{n}": self.link[name].name for n, name in enumerate(columns, 1)}

    def same_driver(self, left: str, right: str) -> Expr:
        return all_of(*(eq(col(name, left), col(name, right)) for name in self.drivers))

    def exactly(self, *names: str) -> list[Expr]:
        """Hash keys, for a window's partition."""
        return [self.compiler.dialect.exact(col(name), self.rows.hasher.key_type) for name in names]

    def steps(self) -> list[Step]:
        """Fill EVENTS."""
        compiler, rows, found = self.compiler, self.rows, sql.any_row(_BATCH)
        rule, several = compiler.table.conflicts or rows.feed.conflicts, sql.any_row(_REPEATED)
        key = cols([*self.drivers, DATE])
        repeated = select(
            key,
            table(_BATCH),
            where=sql.is_null(col(_FAULT)),
            group_by=key.values(),
            having=sql.op(sql.count(), ">", 1),
        )
        steps: list[Step] = [
            Prepare(_BATCH, self._batch(), title=f"Hash the rows of feed '{rows.feed.name}'"),
            *compiler.refuse_future(rows, _BATCH, found),
            Prepare(_REPEATED, repeated, title="Find the driving keys that have several rows"),
        ]
        reasons = [NULL_KEY, MISSING_PARENT, *([NO_TIMESTAMP] if rows.feed.timestamp else [])]
        rejected = [rows.rejects(_BATCH, reason, eq(col(_FAULT), reason)) for reason in reasons]
        set_aside = conflicts.is_set_aside(rule)
        for scratch, (title, ranked) in self._rankings().items():
            steps.append(Prepare(scratch, ranked, title=title))
            steps += refuse_lasting_rows(rows, scratch, several)
            if rule == "fail":
                tied = select(rows.carried(), table(scratch, FEED), where=conflicts.is_tied())
                steps.append(conflicts.refuse_undecided(tied, rows.feed, several))
            rejected += conflicts.losers(rows.carried(), table(scratch, FEED), set_aside)
        steps += keep_rejects(compiler.context, compiler.table, rejected, rows.columns, when=found)
        title = "Keep what the newest rows say"
        return [*steps, Prepare(EVENTS, self._events(set_aside), title=title)]

    def present(self) -> tuple[Expr, Expr]:
        """For a snapshot: its rows, and which of them hold a pair."""
        kept = cols([*self.rows.carried(), *self.rows.file_order(), HASH, DATE], FEED)
        same_pair = eq(col(HASH, "e"), col(HASH, FEED)), eq(col(DATE, "e"), col(DATE, FEED))
        marked = kept | {IS_ACTIVE: col(IS_ACTIVE, "e")}
        rows = select(
            marked, table(_BATCH, FEED), sql.join(table(EVENTS, "e"), *same_pair, side="LEFT")
        )
        return stage("feed_rows", rows, FEED), col(IS_ACTIVE, FEED)

    def _batch(self) -> Query:
        rows, compiler = self.rows, self.compiler
        fields = {**rows.carried(), **rows.file_order()}
        given = {DATE: rows.delivery_date(), _IS_DELETE: rows.is_delete()}
        hashed, link = with_link_hash(compiler, rows, fields | given)
        hubs = hubs_of(rows, compiler.model.key_fields(compiler.table, rows.feed.name))
        driving = self._driving_among(hubs)
        drivers = self._driver_hashes(driving or [link])
        has_pair = self._has_pair(hubs, driving, link)
        # The link has the last word on which rows are orphans.
        in_link = {name: col(column) for name, column in self.drivers.items()}
        in_link[HASH] = col(self.link[link.table.hash_key].name)
        stored = stage("link_rows", select(in_link, table(self.link.relation)), "l")
        on = (
            eq(col(name, "l"), value) for name, value in (drivers | {HASH: link.hash_key}).items()
        )
        fault = sql.case(
            (sql.any_of(*(hub.is_keyless for hub in driving or hubs)), NULL_KEY),
            (sql.is_null(col(DATE, FEED)), NO_TIMESTAMP),
            (all_of(has_pair, sql.is_null(col(HASH, "l"))), MISSING_PARENT),
        )
        columns = cols([*fields, *given], FEED) | drivers
        columns |= {HASH: sql.case((has_pair, link.hash_key)), _FAULT: fault}
        hashed_rows = stage("hashed_pairs", compiler.dialect.fence(hashed), FEED)
        return select(columns, hashed_rows, sql.join(stored, *on, side="LEFT"))

    def _driving_among(self, hubs: Sequence[Parent]) -> list[Parent]:
        return [hub for hub in hubs if hub.keys and hub.keys.role in self.driving]

    def _driver_hashes(self, parents: Sequence[Parent]) -> dict[str, Expr]:
        return dict(zip(self.drivers, (parent.hash_key for parent in parents), strict=True))

    def silences(self, rejected: FeedRows, memory: Table | None) -> Silences:
        """A driving key whose new pair is rejected keeps its old one."""
        compiler, link = self.compiler, self.link
        hashed, parent = with_link_hash(compiler, rejected, {DATE: rejected.delivery_date()})
        hubs = hubs_of(rejected, compiler.model.key_fields(compiler.table, rejected.feed.name))
        key = self._driver_hashes(self._driving_among(hubs) or [parent]) | cols([DATE], FEED)

        def with_pairs(keys: Expr) -> Query:
            on = (eq(col(column, "l"), col(name, "h")) for name, column in self.drivers.items())
            pair = {HASH: col(link[parent.table.hash_key].name, "l")}
            return sql.extended(keys, "h", pair, sql.join(table(link.relation, "l"), *on))

        subject = {name: link[column] for name, column in self.drivers.items()}
        keys = select(key, stage("hashed", hashed, FEED))
        return Silences(self, subject, keys, EVENTS, memory, with_pairs)

    def _has_pair(self, hubs: Sequence[Parent], driving: Sequence[Parent], link: Parent) -> Expr:
        """An order without a coupon still has its customer, if the link keeps such a row."""
        is_whole = sql.not_(sql.any_of(*(hub.is_keyless for hub in hubs)))
        driving_columns = {hub.column for hub in driving}
        others = [hub for hub in hubs if hub.column not in driving_columns]
        if not driving or len(others) < 2:
            return is_whole
        has_some = sql.not_(all_of(*(hub.is_keyless for hub in others)))
        # The link takes no pair from a delete row that lacks a key.
        left_out = sql.any_of(link.is_keyless, sql.is_null(link.hash_key), col(_IS_DELETE, FEED))
        return sql.any_of(is_whole, all_of(has_some, sql.not_(left_out)))

    def departures(self) -> Departures | None:
        """A key that has moved, or has no pair any more, is no sign of a broken snapshot."""
        if not self.driving:
            return None
        link_hash = self.link[self.grain_columns[HASH].name].name
        keys = table(EVENTS, "e")
        if self.rows.has_dates:
            # A late snapshot's pairs end at the next stored one, which has its own keys.
            drivers = {name: col(column, "l") for name, column in self.drivers.items()}
            stored = select(
                drivers | {DATE: col(DATE, "w")},
                table(WERE_PRESENT, "w"),
                sql.join(table(self.link.relation, "l"), eq(col(link_hash, "l"), col(HASH, "w"))),
            )
            own = select(cols([*self.drivers, DATE]), table(EVENTS))
            keys = stage("snapshot_keys", sql.union_all([own, stored]), "e")
        same_driver = (eq(col(column, "l"), col(n, "e")) for n, column in self.drivers.items())
        delivered = select(
            {HASH: col(link_hash, "l"), DATE: col(DATE, "e")},
            keys,
            sql.join(table(self.link.relation, "l"), *same_driver),
        )
        same_pair = (eq(col(name, "k"), col(name, LOST)) for name in (HASH, DATE))
        has_left = sql.not_exists(stage("pairs_of_delivered_keys", delivered, "k"), *same_pair)
        return Departures(EVENTS, has_left)

    def _is_repeated(self) -> Expr:
        same_date = eq(col(DATE, "r"), col(DATE, FEED))
        return sql.exists(table(_REPEATED, "r"), self.same_driver("r", FEED), same_date)

    def _rankings(self) -> dict[str, tuple[str, Query]]:
        """Which pair a key has last, and whether each pair's last row deletes it."""
        rows, has_pair = self.rows, sql.not_null(col(HASH))

        def ranked(key: Sequence[str], value: Expr, where: Expr) -> Query:
            return conflicts.ranked(
                table(_BATCH, FEED),
                FEED,
                key=[*self.exactly(*key), col(DATE)],
                recency=rows.recency(),
                values=[value],
                rest=[rows.sortable(name) for name in rows.fields],
                where=all_of(sql.is_null(col(_FAULT)), self._is_repeated(), where),
            )

        is_whole = sql.not_(all_of(col(_IS_DELETE), has_pair))
        by_key = ranked(list(self.drivers), self.exactly(HASH)[0], is_whole)
        rankings = {_BY_KEY: ("Rank their rows", by_key)}
        if rows.feed.operation:
            by_pair = ranked([HASH], sql.not_(col(_IS_DELETE)), has_pair)
            rankings[_BY_PAIR] = "Rank the rows of each of their pairs", by_pair
        return rankings

    def _events(self, set_aside: Expr) -> Query:
        key, wins = cols([*self.drivers, DATE], FEED), conflicts.wins(set_aside)
        pair, is_delete = col(HASH, FEED), col(_IS_DELETE, FEED)

        def events(scratch: str, where: Expr, hash_key: Expr, *joins: sql.Join) -> Query:
            is_active = all_of(sql.not_null(hash_key), sql.not_(is_delete))
            columns = key | {HASH: hash_key, IS_ACTIVE: is_active}
            return select(columns, table(scratch, FEED), *joins, where=where)

        is_single = all_of(sql.is_null(col(_FAULT)), sql.not_(self._is_repeated()))
        single = events(_BATCH, is_single, pair)
        if not self.rows.feed.operation:
            return sql.union_all([single, events(_BY_KEY, wins, pair)])
        # A pair that is given and then deleted has still ended the one before it.
        stays = select(
            {"_vf_pair": col(HASH), "_vf_pair_date": col(DATE)},
            table(_BY_PAIR),
            where=all_of(wins, sql.not_(col(_IS_DELETE))),
        )
        on = eq(col("_vf_pair"), pair), eq(col("_vf_pair_date"), key[DATE])
        staying = sql.join(stage("staying_pairs", stays, "p"), *on, side="LEFT")
        tells_more = None if self.driving else sql.not_null(col("_vf_pair"))
        last = events(_BY_KEY, all_of(wins, tells_more), col("_vf_pair"), staying)
        return sql.union_all([single, last, events(_BY_PAIR, all_of(wins, is_delete), pair)])
