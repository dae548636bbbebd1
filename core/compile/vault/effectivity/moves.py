"""From what a feed of changes says of a link's pairs, to the rows that begin and end them.

A pair ends when it is deleted, or when its driving key next has another pair, or none. No stored
row ever becomes untrue, so a late one only adds rows:

    stored                  late        added
    1 Jan  S1 active        5 Jan: S2   5 Jan  S1 ended, S2 active
    9 Jan  S1 ended, S3 active          9 Jan  S2 ended
"""

from dataclasses import dataclass

from vaultflow.core.compile.vault.effectivity.pairs import EVENTS, IS_ACTIVE, Pairs
from vaultflow.core.compile.vault.feed_rows import HASH
from vaultflow.core.compile.vault.repeated_hours import neighbours, refuse_repeated_hour
from vaultflow.core.compile.vault.satellite.grains import DATE, LATE_REMEDY
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

_KNOWN, _TIMELINE, _NEW, _MOVED = "_vf_known", "_vf_timeline", "_vf_new", "_vf_moved"
# Where an event is from. Of equal ones, the lowest counts.
_ORIGIN, _STORED, _CONFIRMED, _INCOMING, _IMPLIED = "_vf_origin", 0, 1, 2, 3


@dataclass(frozen=True)
class Moves:
    pairs: Pairs
    # For a feed with a timestamp: the events that have changed nothing so far.
    confirmations: Table | None

    @property
    def _event(self) -> list[str]:
        return [*self.pairs.drivers, DATE, HASH, IS_ACTIVE]

    def steps(self) -> list[Step]:
        pairs, moved, some = self.pairs, sql.any_row(_MOVED), sql.any_row(_NEW)
        row = {**pairs.new_row("n"), dv.IS_ACTIVE.name: col(IS_ACTIVE, "n")}
        seeks = pairs.link.can_seek(next(iter(pairs.drivers.values())))
        seeks &= pairs.stored.can_seek(pairs.grain_columns[HASH].name)
        title = "Fetch what is known of the driving keys"
        steps: list[Step] = [
            Prepare(_KNOWN, self._known(), title=title, lookups=seeks),
            Prepare(_MOVED, self._moved(), title="Find those of which the feed has news"),
            Prepare(_TIMELINE, self._timeline(), title="Put their events together", when=moved),
            self._refuse_other_pair(moved),
            *refuse_repeated_hour(pairs.rows, self._neighbours(), moved),
            Prepare(_NEW, self._new(), title="Find where a pair begins or ends", when=moved),
        ]
        if self.confirmations is None:
            steps.append(self._refuse_late(some))
        else:
            steps.append(self._remember(self.confirmations, moved))
        new, title = select(row, table(_NEW, "n")), "Add those rows"
        return [*steps, Change(pairs.stored, "add", new, title=title, when=some)]

    def _known(self) -> Query:
        pairs, drivers = self.pairs, cols(self.pairs.drivers)
        keys = stage("driving_keys", select(drivers, table(EVENTS), distinct=True), "d")
        link_hash = col(pairs.link[pairs.grain_columns[HASH].name].name, "l")
        in_link = (eq(col(column, "l"), col(name, "d")) for name, column in pairs.drivers.items())
        own = self._columns(pairs.stored, "s") | cols(drivers, "d")
        stored = select(
            {**{name: own[name] for name in self._event}, _ORIGIN: sql.lit(_STORED)},
            keys,
            sql.join(table(pairs.link.relation, "l"), *in_link),
            sql.join(table(pairs.stored.relation, "s"), eq(own[HASH], link_hash)),
        )
        if self.confirmations is None:
            return stored
        seen = self._seen(self.confirmations)
        on = (eq(seen[name], col(name, "d")) for name in drivers)
        # It counts no more once the row that it confirms is deleted.
        first_date = select(
            [sql.fn("MIN", own[DATE])],
            table(pairs.stored.relation, "s"),
            where=eq(own[HASH], seen[HASH]),
        )
        is_confirming = sql.op(sql.scalar(first_date), "<=", seen[DATE])
        confirmed = select(
            {**seen, _ORIGIN: sql.lit(_CONFIRMED)},
            keys,
            sql.join(table(self.confirmations.relation, "k"), *on),
            where=sql.any_of(sql.not_(seen[IS_ACTIVE]), is_confirming),
        )
        return sql.union_all([stored, confirmed])

    def _columns(self, own: Table, alias: str) -> dict[str, Expr]:
        pairs = self.pairs
        names = pairs.load_date.name, pairs.grain_columns[HASH].name, dv.IS_ACTIVE.name
        values = (col(own[name].name, alias) for name in names)
        return dict(zip((DATE, HASH, IS_ACTIVE), values, strict=True))

    def _seen(self, own: Table) -> dict[str, Expr]:
        """A stored confirmation `k`, as an event."""
        drivers = {name: col(own[column].name, "k") for name, column in self.pairs.drivers.items()}
        return drivers | self._columns(own, "k")

    def _moved(self) -> Query:
        """Most rows of a feed that is read whole repeat what is known, and go no further."""
        repeats = [eq(col(name, "k"), col(name, "e")) for name in (HASH, IS_ACTIVE)]
        if self.confirmations is None:
            is_later = sql.op(col(DATE, "n"), ">", col(DATE, "k"))
            is_last = sql.not_exists(
                table(_KNOWN, "n"), eq(col(HASH, "n"), col(HASH, "k")), is_later
            )
            known = stage("last_rows", select([sql.STAR], table(_KNOWN, "k"), where=is_last), "k")
        else:
            known = table(_KNOWN, "k")
            repeats.append(eq(col(DATE, "k"), col(DATE, "e")))
        is_news, drivers = sql.not_exists(known, *repeats), cols(self.pairs.drivers, "e")
        return select(drivers, table(EVENTS, "e"), where=is_news, distinct=True)

    def _timeline(self) -> Query:
        """The events of those keys, each once."""
        event, has_moved = (
            cols(self._event),
            sql.exists(table(_MOVED, "m"), self.pairs.same_driver("m", "e")),
        )
        both = (
            select({**event, _ORIGIN: origin}, table(scratch, "e"), where=has_moved)
            for scratch, origin in ((_KNOWN, col(_ORIGIN)), (EVENTS, sql.lit(_INCOMING)))
        )
        first = event | {_ORIGIN: sql.fn("MIN", col(_ORIGIN))}
        return select(first, stage("events", sql.union_all(both), "e"), group_by=event.values())

    def _tells_all(self) -> Expr:
        """Whether an event says which pair its key has, and not only that one is gone."""
        return sql.any_of(col(IS_ACTIVE), sql.is_null(col(HASH)))

    def _refuse_other_pair(self, when: Query) -> Guard:
        pairs = self.pairs
        shown = {column: col(name) for name, column in pairs.drivers.items()} | {"dated": col(DATE)}

        def several(where: Expr, *more: Expr) -> Query:
            is_incoming = eq(sql.fn("MAX", col(_ORIGIN)), _INCOMING)
            having = all_of(sql.op(sql.count(), ">", 1), is_incoming)
            group = [*shown.values(), *more]
            return select(shown, table(_TIMELINE), where=where, group_by=group, having=having)

        later = "timestamp" if pairs.rows.feed.timestamp else "load date"
        return Guard(
            sql.union_all([several(self._tells_all()), several(sql.lit(True), col(HASH))]),
            "rows give a key another pair than the one that was loaded for the same time",
            f"Give corrected rows a later {later}.",
            title="Refuse another pair for a known time",
            when=when,
        )

    def _neighbours(self) -> Query:
        """Two different events in a row, of which one is new."""
        drivers = self.pairs.drivers
        # Of the two rows of a move, the pair that begins comes last.
        key, order = self.pairs.exactly(*drivers), [col(DATE), col(IS_ACTIVE)]
        before = {
            f"{name}_before": sql.over(sql.fn("LAG", col(name)), key, order)
            for name in (DATE, HASH, IS_ACTIVE, _ORIGIN)
        }
        events = stage("compared", sql.extended(table(_TIMELINE, "e"), "e", before), "e")
        differs = (sql.differs(col(name), col(f"{name}_before")) for name in (HASH, IS_ACTIVE))
        is_new = (eq(col(name), _INCOMING) for name in (_ORIGIN, f"{_ORIGIN}_before"))
        shown = {column: col(name) for name, column in drivers.items()}
        pairs = neighbours(shown, col(f"{DATE}_before"), col(DATE), events)
        return pairs.where(all_of(sql.any_of(*differs), sql.any_of(*is_new)))

    def _new(self) -> Query:
        pairs, event = self.pairs, cols(self._event)
        following = sql.over(sql.fn("LEAD", col(DATE)), pairs.exactly(*pairs.drivers), [col(DATE)])
        spans = select(event | {"_vf_next": following}, table(_TIMELINE), where=self._tells_all())
        ends = select(
            {**event, DATE: col("_vf_next"), IS_ACTIVE: sql.lit(False), _ORIGIN: sql.lit(_IMPLIED)},
            stage("spans", spans, "e"),
            where=all_of(col(IS_ACTIVE), sql.not_null(col("_vf_next"))),
        )
        own = select(event | cols([_ORIGIN]), table(_TIMELINE), where=sql.not_null(col(HASH)))
        # A pair's own event beats an end that another one implies.
        key, order = [*pairs.exactly(HASH), col(DATE)], [col(_ORIGIN)]
        every = stage("events_and_ends", sql.union_all([own, ends]), "e")
        states = sql.first_per(every, key, order, columns=event | cols([_ORIGIN]))
        before = sql.over(sql.fn("LAG", col(IS_ACTIVE)), pairs.exactly(HASH), [col(DATE)])
        compared = sql.extended(stage("states", states, "e"), "e", {"_vf_before": before})
        differs = sql.differs(col(IS_ACTIVE), col("_vf_before"))
        is_new = all_of(sql.op(col(_ORIGIN), "<>", _STORED), differs)
        return select(event, stage("compared", compared, "e"), where=is_new)

    def _refuse_late(self, when: Query) -> Guard:
        is_later = sql.op(col(DATE, "k"), ">", col(DATE, "n"))
        is_late = sql.exists(table(_KNOWN, "k"), self.pairs.same_driver("k", "n"), is_later)
        return Guard(
            select(self.pairs.shown("n"), table(_NEW, "n"), where=is_late),
            "changed rows are late: they are dated before their key's current pair",
            LATE_REMEDY,
            title="Refuse late rows",
            when=when,
        )

    def _remember(self, own: Table, when: Query) -> Change:
        same_event = (eq(col(name, "n"), col(name, "e")) for name in (HASH, DATE))
        is_unstored = sql.not_exists(table(_NEW, "n"), *same_event)
        stored_as = {value.name: col(name, "e") for name, value in self._seen(own).items()}
        where = all_of(eq(col(_ORIGIN), _INCOMING), is_unstored)
        rows, title = select(stored_as, table(_TIMELINE, "e"), where=where), "Remember the others"
        return Change(own, "add", rows, counter=None, title=title, when=when)
