"""Around a load's statements: finding its feeds' deltas, and keeping their digests for the next.

Digests are stored by themselves, under a name that follows from their content. They count for a
table only once its load has named them in the ledger, and that commits with its rows. A name
without digests costs one load that reads all rows.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from vaultflow.core.engines.digests import Scan, digests_of
from vaultflow.core.engines.session import DatabaseError, log
from vaultflow.core.engines.stamps import stamp_of
from vaultflow.core.ledger.loads import position_name
from vaultflow.core.run.entries import Entry, Outcome
from vaultflow.core.run.readings import SharedDigests, shared_digests
from vaultflow.core.run.scans import is_large
from vaultflow.core.run.script import DeltaPlan, Script
from vaultflow.core.sql.pipeline import READ
from vaultflow.core.sql.tables import Relation

if TYPE_CHECKING:
    from vaultflow.core.ledger.digests import Delta, FeedDigests


class Deltas:
    def __init__(self, entry: Entry, plan: DeltaPlan) -> None:
        self.entry, self.plan, self.engine = entry, plan, digests_of(entry.session)
        self._scans = [scan for _, scan in plan.scans]
        self._shared = {
            s.feed: shared_digests(entry.run, entry.script, s.feed) for s in self._scans
        }
        # By feed. Empty if the load has to read all rows.
        self._found: dict[str, Delta] = self._find() if self._last_digests_hold() else {}

    # Before the statements

    @property
    def script(self) -> Script | None:
        """The one that loads the deltas, if that will do."""
        return self.plan.script if self._found else None

    def leave_table_unchanged(self) -> bool:
        if not self._found or any(delta.rows or delta.lost for delta in self._found.values()):
            return False
        sources = {scan.table for scan in self._scans}
        looked_up = {relation for rule, _ in self.plan.scans for relation in rule.looks_up}
        return self.entry.is_unchanged(vouched_for=sources - looked_up)

    def fetch(self) -> None:
        for scan in self._scans:
            delta, rows = self._found[scan.feed], self._digests(scan).rows
            self.engine.fetch(scan, delta.places())
            said = f"{delta.rows:,} of the {rows:,} rows of feed '{scan.feed}'"
            log.info("%s reads %s: the others have not changed.", self.entry.script.table, said)

    def _last_digests_hold(self) -> bool:
        entry, last = self.entry, self.entry.last
        if not (self.plan.script and last and last.load_date <= entry.load_date):
            return False
        own, rules = entry.script.relation, [rule for rule, _ in self.plan.scans]
        outdating = (self.engine.dialect.render(r.outdated_by) for r in rules if r.outdated_by)
        return (
            self._is_as_left(own, or_loaded=self.plan.only_gains_keys)
            and all(self._is_as_left(t, or_loaded=True) for rule in rules for t in rule.looks_up)
            and last.digest_recipe == self._recipe
            and not any(entry.session.query(query).values for query in outdating)
            and self._have_places
        )

    def _is_as_left(self, relation: Relation, *, or_loaded: bool) -> bool:
        """As the table's last load left it, or as the ledger's loads have changed it since."""
        entry, name = self.entry, position_name(relation)
        assert entry.last is not None
        left, stamp = entry.last.positions.get(name), entry.positions.found(relation)
        changes: dict[str, str] = {}
        for ledger in list(entry.run.ledgers.values()) if or_loaded else ():
            changes |= ledger.recent_changes(name)
        while stamp and stamp != left:
            stamp = changes.pop(stamp, None)
        return stamp is not None

    def _find(self) -> "dict[str, Delta]":
        assert self.entry.last is not None
        found = {}
        for rule, scan in self.plan.scans:
            delta = self._delta(scan, self.entry.last.digests[scan.feed])
            if delta is None or (rule.only_adds and delta.lost):
                return {}
            found[scan.feed] = delta
        return found

    # After them

    def count_others(self, counts: Counter[str]) -> None:
        """The rows that the deltas have left out."""
        for rule, scan in self.plan.scans if self._found else ():
            others = self._digests(scan).rows - self._found[scan.feed].rows
            counts.update(dict.fromkeys(rule.counters, others))

    def keep(self, outcome: Outcome) -> None:
        """Not for a feed that was mostly new, since the next delivery is likely to be so too."""
        entry, read = self.entry, outcome.counts[READ]
        is_foreseen = all(rule.foresees_rejects for rule, _ in self.plan.scans)
        if entry.has_warnings(outcome) and not is_foreseen:
            return
        if not is_large(read) or 2 * sum(delta.rows for delta in self._found.values()) > read:
            return
        if not self._have_places or any(self._digests(scan).is_lopsided for scan in self._scans):
            return
        digests = {scan.feed: self._digests(scan) for scan in self._scans}
        entry.digests = {feed: own.name for feed, own in digests.items()}
        entry.digest_recipe, entry.to_store = self._recipe, list(digests.values())

    # The digests

    @cached_property
    def _digest_sql(self) -> dict[str, str]:
        return {scan.feed: self.engine.digest_sql(scan) for scan in self._scans}

    @cached_property
    def _recipe(self) -> str:
        types = [(s.allows_several, [own for _, own in s.fields]) for s in self._scans]
        return stamp_of(self.plan.recipe, self._digest_sql, types)

    @cached_property
    def _have_places(self) -> bool:
        return all(self.engine.has_places(scan.table) for scan in self._scans)

    def _digests(self, scan: Scan) -> "FeedDigests":
        from vaultflow.core.ledger.digests import FeedDigests

        name = f"{scan.table} {self._digest_sql[scan.feed]}"
        with self._taking_turns(scan) as shared:
            if name not in shared.feeds:
                batches = self.engine.batches(scan)
                shared.feeds[name] = FeedDigests(batches, allows_several=scan.allows_several)
            return shared.feeds[name]

    def _delta(self, scan: Scan, earlier: str) -> "Delta | None":
        digests, database = self._digests(scan), self.entry.session.lender
        key = f"{scan.table} {self._digest_sql[scan.feed]}", earlier
        with self._taking_turns(scan) as shared:
            if key not in shared.deltas:
                shared.deltas[key] = None
                with _or_do_without(self.entry), database.translated_errors():
                    kept = self.engine.kept(self.entry.ledger.schema, earlier)
                    with closing(kept):
                        shared.deltas[key] = digests.since(kept)
            return shared.deltas[key]

    @contextmanager
    def _taking_turns(self, scan: Scan) -> Iterator[SharedDigests]:
        shared = self._shared[scan.feed]
        while not shared.guard.acquire(timeout=0.5):
            self.entry.session.advance()
        try:
            yield shared
        finally:
            shared.guard.release()


def store_digests(entry: Entry) -> None:
    """After the load, so that it needs no second connection, and tables can share a set."""
    if not entry.to_store:
        return
    with _or_do_without(entry), entry.ledger.keeping, entry.session.lender.session() as session:
        for own in entry.to_store:
            digests_of(session).keep(entry.ledger.schema, own.name, own.parts())


@contextmanager
def _or_do_without(entry: Entry) -> Iterator[None]:
    """Digests only save time, so a role that may not have them loads all the same."""
    try:
        yield
    except DatabaseError as failure:
        log.info("%s goes without row digests: %s", entry.script.table, failure.problem)
