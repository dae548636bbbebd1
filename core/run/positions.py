"""The stamps of the tables that one load reads and writes, as it finds and as it leaves them."""

from collections.abc import Collection, Iterable, Mapping

from vaultflow.core.engines.session import Session
from vaultflow.core.engines.stamps import stamps_of
from vaultflow.core.ledger.loads import feed_position_name, ledger_name, position_name
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run
from vaultflow.core.sql.tables import Relation

# A scan is only worth it if it costs no more than the load that it may save. So a small delivery
# into a huge table does not read all of that table each night.
_ALWAYS_SCANNED_ROWS = 100_000
_SCANNED_PER_HANDLED_ROW = 10


class Positions:
    def __init__(self, run: Run, script: Script, session: Session, handled_rows: int) -> None:
        """Before the load's transaction. `handled_rows` tells the size of the load before."""
        self.basis, self.stamps, self._own = script.basis, stamps_of(session), script.relation
        self._feeds = {staged.work_table: staged.feed.name for staged in script.feeds}
        self._found: dict[Relation, str | None] = {}
        self._left: dict[Relation, str | None] = {}
        self._scanned: set[Relation] = set()
        self._ledgers = list(run.ledgers.values())
        self._handled_rows = handled_rows
        # The stamps that the run knows and nobody else can outdate, so that a hub with ten
        # satellites is scanned once. None stands for a table that is being written.
        self._known = run.stamps.setdefault(session.lender.identity, {})
        for relation in filter(self._is_ours_alone, self.tables):
            if stamp := self._known.get(ledger_name(relation)):
                self._found[relation] = stamp
        self._known |= dict.fromkeys(map(ledger_name, self.basis.outputs))

    @property
    def tables(self) -> tuple[Relation, ...]:
        """Feeds first, since they are the likeliest to have changed."""
        inputs = sorted(self.basis.inputs, key=lambda relation: relation not in self._feeds)
        return tuple(dict.fromkeys((*inputs, *self.basis.follows, *self.basis.outputs)))

    def _is_ours_alone(self, relation: Relation) -> bool:
        return relation in self._feeds or (self.stamps.is_exclusive and not relation.catalog)

    def _name(self, relation: Relation) -> str:
        feed = self._feeds.get(relation)
        return position_name(relation) if feed is None else feed_position_name(feed)

    def _named(self, stamps: Mapping[Relation, str | None]) -> dict[str, str]:
        return {self._name(relation): stamp for relation, stamp in stamps.items() if stamp}

    def begin(self) -> None:
        """First in the transaction."""
        self._found |= self.stamps.kept([t for t in self.tables if t not in self._feeds])
        for relation in (self._own, *self.basis.follows) if self.basis.needs_stamps else ():
            self.found(relation, at_any_size=True)
        if self.basis.recipe and not self.stamps.has_snapshots:
            # Afterwards it would be too late to tell what the load has read.
            self._find_all(t for t in self.basis.inputs if t not in self._feeds)

    def found(self, relation: Relation, *, at_any_size: bool = False) -> str | None:
        """A table's stamp as the load finds it. Ask before the load writes to that table."""
        if relation not in self._found or (at_any_size and not self._found[relation]):
            max_rows = None if at_any_size or relation in self._feeds else self._max_rows
            stamp = self._found[relation] = self.stamps.scanned(relation, max_rows)
            if stamp:
                self._scanned.add(relation)
            if stamp and self._is_ours_alone(relation):
                self._known.setdefault(ledger_name(relation), stamp)
        return self._found[relation]

    @property
    def _max_rows(self) -> int:
        return max(_ALWAYS_SCANNED_ROWS, _SCANNED_PER_HANDLED_ROW * self._handled_rows)

    def _find_all(self, relations: Iterable[Relation]) -> bool:
        """Stops at the first table without a stamp, which leaves the others pointless."""
        return all(map(self.found, relations))

    def are(self, positions: Mapping[str, str], but: Collection[Relation] = ()) -> bool:
        tables = [relation for relation in self.tables if relation not in but]
        if any(self._name(relation) not in positions for relation in tables):
            return False
        return all(self.found(table) == positions[self._name(table)] for table in tables)

    def outputs_as_found(self) -> dict[str, str]:
        return self._named({own: self._found.get(own) for own in self.basis.outputs})

    def finish(
        self, written: Collection[Relation], handled_rows: int, *, scan: bool
    ) -> dict[str, str]:
        """The inputs as the load read them, and the outputs as it leaves them.

        Without `scan`, only the stamps that cost nothing.
        """
        stamps, outputs = self.stamps, self.basis.outputs
        self._handled_rows = handled_rows
        stamps.settle(outputs, written)
        self._left = {own: self._found.get(own) for own in outputs if own not in written}
        if stamps.has_snapshots or written:
            self._left |= stamps.kept(outputs)
        if self.basis.needs_stamps and not self._left.get(self._own):
            self._left[self._own] = stamps.scanned(self._own, None)
        if scan and self._complete_inputs():
            for relation in outputs:
                if not self._left.get(relation):
                    self._left[relation] = stamps.scanned(relation, self._max_rows)
        return self._named(self._found | dict.fromkeys(outputs) | self._left)

    def around(self, relation: Relation) -> dict[str, str | None]:
        """After `finish`: the stamps of a table that it has written, for undo."""
        if not self._left.get(relation):
            self._left[relation] = self.stamps.scanned(relation, self._max_rows)
        return {"found": self._found.get(relation), "left": self._left[relation]}

    def _complete_inputs(self) -> bool:
        """Whether each input has a stamp that is true of the rows that the load read."""
        inputs = self.basis.inputs
        if self.stamps.has_snapshots:
            return self._find_all(inputs)
        for relation in self._scanned & {*inputs} - self._feeds.keys():
            # A source may have been emptied while it was read, to be filled as before.
            is_source = not self._is_loaded(relation)
            if is_source and self._found[relation] != self.stamps.scanned(relation, None):
                self._found[relation] = None
        return all(self.found(t) if t in self._feeds else self._found.get(t) for t in inputs)

    def _is_loaded(self, relation: Relation) -> bool:
        return any(ledger.newest(ledger_name(relation)) for ledger in self._ledgers)

    def leave_as_found(self) -> dict[str, str]:
        """In place of `finish`, for a load that is skipped."""
        self._find_all(self.basis.inputs)
        self._left = {own: self._found[own] for own in self.basis.outputs}
        return self._named(self._found)

    def committed(self) -> None:
        if self.stamps.is_exclusive:
            self._known |= {ledger_name(own): stamp for own, stamp in self._left.items()}
