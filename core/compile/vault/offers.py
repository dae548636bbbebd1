"""Which open rejects a replay may offer to a raw vault table, and in which order."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from functools import cached_property

from vaultflow.core.compile import conflicts
from vaultflow.core.compile.own_tables import CONFLICT
from vaultflow.core.compile.rejected_rows import HELD_BACK
from vaultflow.core.compile.stored_rejects import IS_FAULTY, OWNER, REASON, REJECT, REJECTED_ON
from vaultflow.core.compile.vault.effectivity.compiler import EffectivityCompiler
from vaultflow.core.compile.vault.rejected_rows import (
    IS_KEYLESS,
    IS_ORPHAN,
    RejectedRows,
)
from vaultflow.core.compile.vault.satellite.compiler import SatelliteCompiler
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.feeds import DELIVERED, FILE_NUMBER, FILE_ORDER
from vaultflow.core.model.types import BIGINT, TEXT, TIMESTAMP
from vaultflow.core.model.vault.tables import Effectivity, Hub, Link, Reference, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

# A row's Fate by its name, and its place among the offered rows of its key, from 1.
FATE, PLACE = "_vf_fate", "_vf_place"
_OWN_FATE, _IS_UNCLEAR, _IS_BEHIND = "_vf_own_fate", "_vf_is_unclear", "_vf_is_behind"
# The microseconds of a second.
_MOST_PLACES = 1_000_000


class Fate(Enum):
    """What a replay does with an open reject. All but the first say why it stays open."""

    OFFERED = ""
    ORPHAN = "its parent is still missing"
    FAULTY = "a test of its feed still rejects it"
    HELD_BACK = "a test has rejected a newer row of its key"
    KEYLESS = "it has no key"
    UNDATED = "it has no timestamp"
    INCOMPLETE = "it lacks a field that the table or a test reads now"
    CONFLICTING = "it conflicts with another row of its key, which only the source can settle"
    UNORDERED = "nothing tells its order among the rejects of its key"
    TWIN = "it may be from any of the table's feeds that have these fields"
    SNAPSHOT = "the table follows whole snapshots, so only a new one can bring it"
    OUTDATED = "it has no timestamp, and the stored row of its key may be newer"
    TAKEN = "the table has another value for its key and time"


@dataclass(frozen=True)
class Offer:
    rejected: RejectedRows
    # A row that comes again is kept only once, under its first date. So the dates up to this one
    # may not tell which of a key's rows came last.
    repeats_until: datetime | None = None

    @cached_property
    def _only_gains_keys(self) -> bool:
        return isinstance(self.rejected.compiler.table, Hub | Link)

    @cached_property
    def _is_dated(self) -> bool:
        own = self.rejected
        return bool(own.feed.timestamp) and not isinstance(own.compiler.table, Reference)

    @cached_property
    def _rivals_by(self) -> list[str]:
        """The keys under which rows compete. An effectivity's pairs do under their driving key."""
        names = list(self.rejected.keys)
        return (isinstance(self.rejected.compiler.table, Effectivity) and names[1:]) or names

    def fates(self) -> Query:
        """The rows that the table lacks, with their FATE and PLACE."""
        own, dialect = self.rejected, self.rejected.compiler.dialect
        loaded = stage("loaded", own.loaded(), "d")
        is_open = sql.not_exists(loaded, eq(col(REJECT, "d"), col(REJECT, FEED)))
        faults = ((fault, fate.name) for fate, fault in self._faults())
        own_fate = {_OWN_FATE: sql.case(*faults, otherwise=Fate.OFFERED.name)}
        alone = dialect.fence(sql.extended(own.keyed, FEED, own_fate, where=is_open))
        rows = stage("open_rejects", alone, FEED)
        if self._only_gains_keys:
            return sql.extended(rows, FEED, {FATE: col(_OWN_FATE), PLACE: 1})
        return self._among_rivals(self._behind_faulty(rows))

    def _faults(self) -> Iterator[tuple[Fate, Expr]]:
        """Of a row by itself. The first counts."""
        own, rows, compiler = self.rejected, self.rejected.rows, self.rejected.compiler
        yield Fate.INCOMPLETE, sql.not_(own.has_fields(rows.fields))
        yield Fate.FAULTY, col(IS_FAULTY, FEED)
        # Should its rival pass the tests by now, that one supersedes it.
        yield Fate.HELD_BACK, eq(col(REASON, FEED), HELD_BACK)
        yield Fate.KEYLESS, col(IS_KEYLESS, FEED)
        if self._is_dated:
            yield Fate.UNDATED, sql.is_null(rows.load_date())
        # Its rival may not be among the rejects, and alone it would win.
        is_own = sql.not_(own.is_of_feed())
        yield Fate.CONFLICTING, all_of(is_own, eq(col(REASON, FEED), CONFLICT))
        if len(own.twins) > 1:
            yield Fate.TWIN, is_own
        is_replaced = isinstance(compiler.table, Reference) and compiler.table.load_mode != "merge"
        if is_replaced or (isinstance(compiler.table, Effectivity) and own.feed.full_snapshot):
            yield Fate.SNAPSHOT, sql.lit(True)
        elif isinstance(compiler.table, Satellite) and compiler.table.status and not own.statuses:
            # Its snapshot gave the key no status, so no later one would mark it deleted.
            yield Fate.SNAPSHOT, own.is_of_feed()
        if not self._only_gains_keys:
            yield (Fate.TAKEN if self._is_dated else Fate.OUTDATED), self._has_stored_rival()
        yield Fate.ORPHAN, col(IS_ORPHAN, FEED)

    def _has_stored_rival(self) -> Expr:
        """An undated history does not say when its current row was last delivered."""
        own, compiler = self.rejected, self.rejected.compiler
        histories: list[Table | None] = [compiler.target]
        if isinstance(compiler, SatelliteCompiler):
            histories += [own.statuses, compiler.confirmations(compiler.layout())]
            if own.statuses and compiler.table.status:
                layout = compiler.status_layout(compiler.table.status)
                histories.append(compiler.confirmations(layout))
        found = []
        for stored in (each for each in histories if each and each.exists):
            source, same_key = table(stored.relation, "t"), own.same_key(stored, self._rivals_by)
            date = stored[compiler.model.settings.load_date_column].name
            if isinstance(compiler, EffectivityCompiler) and stored is compiler.target:
                source, same_key = self._by_driving_key(compiler, date)
            same_time = eq(col(date, "t"), own.rows.load_date()) if self._is_dated else None
            found.append(sql.exists(source, same_key, same_time))
        return sql.any_of(*found)

    def _by_driving_key(self, compiler: EffectivityCompiler, date: str) -> tuple[Expr, Expr]:
        """Its rows as `t`, with the link's columns, and what pairs them with the rejects."""
        holder, owner = compiler.model.parent(compiler.table)
        link = compiler.context.table(compiler.compiler_of(owner, holder).layout())
        keys = [link[self.rejected.keys[name].name].name for name in self._rivals_by]
        own_key = col(compiler.target[holder.hash_key].name, "e")
        rows = select(
            cols(keys, "l") | cols([date], "e"),
            table(compiler.target.relation, "e"),
            sql.join(table(link.relation, "l"), eq(col(link[holder.hash_key].name, "l"), own_key)),
        )
        return stage("stored_pairs", rows, "t"), self.rejected.same_key(link, self._rivals_by)

    def _contest(self) -> list[Expr]:
        """What rivals share. Dated rows compete only at one time."""
        own, exact = self.rejected, self.rejected.compiler.dialect.exact
        key = [exact(col(name, FEED), own.keys[name].type) for name in self._rivals_by]
        return [*key, own.rows.load_date()] if self._is_dated else key

    def _behind_faulty(self, source: Expr) -> Expr:
        """With _IS_BEHIND, where a test rejects the newest of the rivals, as a load finds it."""
        is_behind = sql.lit(0)
        if recency := self.rejected.rows.recency():
            is_faulty = sql.case((col(IS_FAULTY, FEED), 1), otherwise=0)
            newest_first = [*map(sql.desc, recency), is_faulty]
            is_behind = sql.over(sql.fn("FIRST_VALUE", is_faulty), self._contest(), newest_first)
        return stage("beside_faulty", sql.extended(source, FEED, {_IS_BEHIND: is_behind}), FEED)

    def _among_rivals(self, source: Expr) -> Query:
        """Undated rows follow `order_by`, then their loads."""
        rows, fate = self.rejected.rows, col(_OWN_FATE, FEED)
        # A row that a test keeps out is no part of its feed.
        is_kept_out = sql.is_in(fate, (Fate.FAULTY.name, Fate.HELD_BACK.name))
        key = [*self._contest(), sql.case((is_kept_out, 1), otherwise=0)]
        recency, rejected_on = rows.recency(), col(REJECTED_ON, FEED)
        order = [*recency, rejected_on]
        ranked = conflicts.ranked(
            source,
            FEED,
            key=key if self._is_dated else [*key, *order],
            recency=recency if self._is_dated else [],
            values=[rows.sortable(name) for name in self._compared()],
        )
        # Without a rival that is held back, the others might leave an older row current.
        held = sql.is_in(fate, (Fate.CONFLICTING.name, Fate.INCOMPLETE.name, Fate.KEYLESS.name))
        is_unclear = sql.any_of(conflicts.is_undecided(), held)
        if self.repeats_until and not (self._is_dated or recency):
            is_later = sql.op(rejected_on, ">", sql.over(sql.fn("MIN", rejected_on), key))
            is_early = sql.op(rejected_on, "<=", self.repeats_until)
            is_unclear = sql.any_of(is_unclear, all_of(is_later, is_early))
        flagged = {_IS_UNCLEAR: sql.case((is_unclear, 1), otherwise=0)}
        source = stage("flagged", sql.extended(stage("rivals", ranked, FEED), FEED, flagged), FEED)
        unordered = Fate.CONFLICTING if self._is_dated else Fate.UNORDERED
        final = sql.case(
            (sql.not_(sql.is_in(fate, (Fate.OFFERED.name, Fate.ORPHAN.name))), fate),
            (eq(col(_IS_BEHIND, FEED), 1), Fate.HELD_BACK.name),
            (eq(sql.over(sql.fn("MAX", col(_IS_UNCLEAR)), key), 1), unordered.name),
            (conflicts.is_superseded(sql.lit(False)), Fate.CONFLICTING.name),
            otherwise=fate,
        )
        oldest_first = [sql.asc(value, nulls_first=True) for value in order]
        place = 1 if self._is_dated else sql.over(sql.fn("DENSE_RANK"), key, oldest_first)
        return sql.extended(source, FEED, {FATE: final, PLACE: place})

    def _compared(self) -> list[str]:
        """The fields in which rivals must agree. Equal keys may be spelled differently."""
        own, feed = self.rejected, self.rejected.feed
        ignored = [feed.order_by, feed.cursor]
        if not isinstance(own.compiler.table, Effectivity):
            ignored += own.compiler.key_in(feed)
        return [name for name in own.rows.fields if name not in ignored]

    def counts(self) -> Query:
        """How many rows there are of each OWNER and FATE."""
        groups = cols([OWNER, FATE])
        fates = stage("fates", self.fates(), FEED)
        return select(groups | {"rejects": sql.count()}, fates, group_by=groups.values())

    def delivery(self, number: int, start: datetime) -> Query:
        """As the rows of files: those of a key a microsecond apart, and all under one `number`.

        Orphans are among them, since the same replay may bring their parents.
        """
        dialect = self.rejected.compiler.dialect
        columns = cols(column.name for column in self.rejected.columns)
        columns[FILE_ORDER] = dialect.cast(col(PLACE), BIGINT)
        columns[FILE_NUMBER] = dialect.constant(number, BIGINT)
        columns[DELIVERED] = _moment_of_place(dialect, start)
        is_offered = sql.is_in(col(FATE), (Fate.OFFERED.name, Fate.ORPHAN.name))
        return select(columns, stage("fates", self.fates(), FEED), where=is_offered)


def _moment_of_place(dialect: Dialect, start: datetime) -> Expr:
    """Spelled as text, since the engines share no way to add a number of microseconds."""
    passed = sql.op(dialect.cast(col(PLACE), BIGINT), "+", start.microsecond - 1)
    fraction = sql.fn("LPAD", dialect.cast(sql.op(passed, "%", _MOST_PLACES), TEXT), 6, "0")
    this, following = (f"{start + timedelta(seconds=n):%Y-%m-%d %H:%M:%S}." for n in (0, 1))
    second = sql.case((sql.op(passed, "<", _MOST_PLACES), this), otherwise=following)
    problem = sql.concat("a key has too many open rejects: ", dialect.cast(col(PLACE), TEXT))
    return sql.case(
        (sql.op(col(PLACE), ">", _MOST_PLACES), dialect.fail(problem, TIMESTAMP)),
        otherwise=dialect.cast(sql.concat(second, fraction), TIMESTAMP),
    )
