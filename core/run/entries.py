"""What one load learns from the ledger, and writes into it."""

from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.files import record_files
from vaultflow.core.ledger.kept import KeptTable
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.ledger.tables import KEYS
from vaultflow.core.run.examining import Examined
from vaultflow.core.run.ledgers import last_load, ledger_for
from vaultflow.core.run.positions import Positions
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run
from vaultflow.core.sql.increments import AWAITED, CURSOR_MARK, SNAPSHOT_MARK
from vaultflow.core.sql.pipeline import (
    DELETED,
    EXPECTED,
    INSERTED,
    READ,
    REJECTED,
    SET_ASIDE,
    UNMATCHED,
)
from vaultflow.core.sql.tables import Relation

if TYPE_CHECKING:
    from vaultflow.core.ledger.digests import FeedDigests


class Outcome(NamedTuple):
    """What a load's statements did: their counters, the rows written to each table, its notes."""

    counts: Counter[str]
    written: Counter[Relation]
    marks: dict[str, str]

    @property
    def shown(self) -> dict[str, int]:
        hidden = (EXPECTED, SET_ASIDE, UNMATCHED)
        own = (item for item in self.counts.items() if item[0] not in hidden)
        return {name: count for name, count in own if count or name == READ}


class Entry:
    def __init__(self, run: Run, script: Script, session: Session) -> None:
        """Before the load's transaction."""
        self.run, self.script, self.session = run, script, session
        self.ledger, self.last = ledger_for(run, script), last_load(run, script)
        self.positions = Positions(run, script, session, self.last.handled_rows if self.last else 0)
        self.load_date = run.result.load_date or run.now
        # The row digests that the load keeps, as in a TableLoad.
        self.digests: dict[str, str] = {}
        self.digest_recipe: str | None = None
        self.to_store: list[FeedDigests] = []
        # Of the statements that it runs, which may be those for a delta.
        self.kept = script.kept
        self.examined = Examined([])
        self._started = run.clock()
        self._recorded: list[TableLoad] = []

    def begin(self) -> None:
        """First in the transaction."""
        self.positions.begin()

    def is_unchanged(self, vouched_for: Collection[Relation] = ()) -> bool:
        """Whether the load would only repeat the last one, and so write nothing.

        Digests have shown that the feeds in the tables `vouched_for` are the same.
        """
        last, recipe = self.last, self.script.basis.recipe
        if last is None or recipe is None or recipe != last.recipe:
            return False
        if last.fresh_until and last.fresh_until < self.load_date:
            return False
        return last.load_date <= self.load_date and self.positions.are(last.positions, vouched_for)

    def record(self, outcome: Outcome | None) -> None:
        """Without an outcome, the load was skipped."""
        run, script = self.run, self.script
        details = self._of_load(outcome) if outcome else self._of_skip()
        now = run.clock()
        load = TableLoad(
            load_id=script.load_id,
            run_id=run.id,
            table_name=ledger_name(script.relation),
            loader=script.loader,
            load_date=self.load_date,
            recorded_at=now,
            kind=script.kind,
            seconds=(now - self._started).total_seconds(),
            definition=dict(script.definition),
            found=self.positions.outputs_as_found(),
            follows=list(map(ledger_name, script.basis.follows)),
            shares_key_with=list(map(ledger_name, script.shares_key_with)),
            shape=script.basis.shape,
            computed_by=script.computed_by,
            declared_as=script.declared_as,
            marks=self._marks(outcome),
            latest_load_date=script.latest_load_date,
            **details,
        )
        if outcome:  # First, so that where nothing is atomic, no mark names files that are missing.
            files = (file for increment in script.increments for file in increment.files)
            if outcome.counts[AWAITED]:
                files = (file._replace(status=AWAITED) for file in files)
            record_files(self.ledger, self.session, files, self.ledger.next_number(load.table_name))
        self._recorded = self.ledger.record(self.session, [load])

    @property
    def earlier_marks(self) -> dict[str, str]:
        newest = self.ledger.newest(ledger_name(self.script.relation))
        return dict(newest.marks) if newest else {}

    def _marks(self, outcome: Outcome | None) -> dict[str, str]:
        marks = self.earlier_marks
        if outcome is None:
            return marks
        if self.script.starts_afresh:
            marks.clear()
        reached = {n: text for own in self.script.increments for n, text in own.marks.items()}
        reached |= outcome.marks
        if not self.script.is_feed:
            reached |= self.examined.measured
        held = (CURSOR_MARK, SNAPSHOT_MARK) if outcome.counts[AWAITED] else ()
        return marks | {name: text for name, text in reached.items() if not name.startswith(held)}

    def has_warnings(self, outcome: Outcome) -> bool:
        return any(outcome.counts[name] for name in (REJECTED, *self.script.notices))

    def _of_load(self, outcome: Outcome) -> dict[str, Any]:
        script, counts = self.script, outcome.counts
        # What a load warns of is counted, and said, each time.
        have_passed = all(verdict.passed for verdict in self.examined.verdicts)
        recipe = script.basis.recipe if have_passed and not self.has_warnings(outcome) else None
        # A SQL table is made by statements that are not counted, so it always counts as written.
        written = {*+outcome.written, *({script.relation} - script.changed)}
        handled_rows = max([0, *counts.values()])
        if script.basis.shape and written:
            # It finds its changes by itself, and scanning for stamps would do that work twice.
            handled_rows = max([0, *outcome.written.values()])
        # A source that has changed is likely to change again, and its digests will show if not.
        scan = recipe is not None and not self.digests
        positions = self.positions.finish(written, handled_rows, scan=scan)
        return {
            "kept": self._kept(outcome),
            "counts": outcome.shown,
            "recipe": recipe,
            "verdicts": [verdict.without_samples() for verdict in self.examined.verdicts],
            "measured": self.examined.measured,
            "fresh_until": self.examined.fresh_until,
            "key": script.key,
            "changed_keys": outcome.written[self.ledger.tables[KEYS].relation],
            "handled_rows": handled_rows,
            "positions": positions,
            "digests": self.digests,
            "digest_recipe": self.digest_recipe,
        }

    def _kept(self, outcome: Outcome) -> list[KeptTable] | None:
        """Once the positions are finished."""
        script, written = self.script, +outcome.written
        if script.relation not in script.changed and not script.is_feed:  # A SQL table.
            written[script.relation] = outcome.counts[INSERTED] or outcome.counts[DELETED]
        if self.kept is None:
            return None if +written else []
        found = []
        for kept in self.kept:
            rows = written[kept.copy_relation or kept.relation]
            if rows or written[kept.relation]:
                stamps = {} if kept.is_shared else self.positions.around(kept.relation)
                found.append(kept.model_copy(update={"rows": rows, **stamps}))
        return found

    def _of_skip(self) -> dict[str, Any]:
        assert self.last is not None
        self.run.verdicts[self.script.target] = self.last.verdicts
        of_tests = {"verdicts", "measured", "fresh_until"}
        kept = self.last.model_dump(
            include={"recipe", "handled_rows", "digests", "digest_recipe", *of_tests}
        )
        return {**kept, "skipped": True, "positions": self.positions.leave_as_found()}

    def committed(self) -> None:
        self.ledger.remember(self._recorded)
        self.positions.committed()
