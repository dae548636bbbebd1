"""Taking back the steps of one load in one table, newest first."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from vaultflow.core.compile.convert import comparable
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.kept import KeptStep, KeptTable
from vaultflow.core.ledger.undo import LOAD, STEP
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.types import TEXT, Family
from vaultflow.core.repair.undo.generated import Generated, generated_columns
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Prepare
from vaultflow.core.sql.tables import Relation, Table
from vaultflow.core.sql.trees import Expr, Query, col, cols, select, table

_KEPT = "k"


class StepRows(NamedTuple):
    rows: int
    # Those of its key columns that are NULL in none of them, so that an index can find them.
    filled: frozenset[str]


def rows_by_step(
    session: Session, kept: KeptTable, load_id: str, copy: Table
) -> dict[int, StepRows]:
    leading = list(dict.fromkeys(step.key[0] for step in kept.steps if step.key))
    counts = select(
        [col(STEP), sql.count(), *(sql.fn("COUNT", col(name)) for name in leading)],
        table(copy.relation),
        where=sql.eq(col(LOAD), load_id),
        group_by=[col(STEP)],
    )
    return {
        number: StepRows(
            rows, frozenset(n for n, c in zip(leading, filled, strict=True) if c == rows)
        )
        for number, rows, *filled in session.query(session.lender.dialect.render(counts)).values
    }


class Reversal:
    """For the transaction of one load's undo, which writes to the tables `changed`."""

    def __init__(self, session: Session, load_id: str, changed: Collection[Relation]) -> None:
        self.session, self.load_id, self.changed = session, load_id, changed
        self.numbers = count(1)

    def reverse(self, kept: KeptTable, stored: Table, copy: Table | None) -> None:
        tables = [stored, copy] if copy else [stored]
        dialect = self.session.lender.dialect.among(tables, self.changed)
        if copy:
            _Steps(self, dialect, stored, copy).reverse(kept)
        elif kept.way == "empty":
            self.run(Change(stored, "remove", title=""), dialect)

    def run(self, step: Prepare | Change, dialect: Dialect) -> int:
        commands = dialect.commands(step, next(self.numbers))
        counts = [self.session.run(command) for command in commands]
        return counts[0] if isinstance(step, Prepare) else counts[-1]


class _Steps:
    def __init__(self, reversal: Reversal, dialect: Dialect, stored: Table, copy: Table) -> None:
        self.reversal, self.dialect, self.stored, self.copy = reversal, dialect, stored, copy
        self.session, self.load_id = reversal.session, reversal.load_id

    @cached_property
    def _generated(self) -> Generated:
        return generated_columns(self.session, self.stored.relation)

    @cached_property
    def _writable(self) -> list[str]:
        return [own.name for own in self.stored.columns if own.name not in self._generated.computed]

    @cached_property
    def _names(self) -> list[str]:
        """The table may have gained columns since, which were NULL before."""
        return list(filter(self.copy.find, self._writable))

    def reverse(self, kept: KeptTable) -> None:
        found = rows_by_step(self.session, kept, self.load_id, self.copy)
        for step in reversed(kept.steps):
            if step.action == "filled":
                self._run(Change(self.stored, "remove", title=""))
            elif rows := found.get(step.number):
                self._reverse(step, rows, is_shared=kept.is_shared)
        own = sql.eq(col(self.copy[LOAD].name, TARGET), self.load_id)
        self._run(Change(self.copy, "remove", match=own, title=""))

    def _reverse(self, step: KeptStep, found: StepRows, *, is_shared: bool) -> None:
        if step.action == "removed":
            self._add(self._kept(step, self._names))
            return
        # Without statistics of the kept rows, only a join on an index may go row by row.
        for statement in self.dialect.lookups_sql(self._can_seek(step, found)):
            self.session.execute(statement)
        match = sql.all_of(*(self._same(name, found) for name in step.key))
        if step.action == "updated":
            written = self._change_back(step, found, match)
        elif step.is_unique:
            written = self._run(
                Change(self.stored, "remove", self._kept(step, step.key), match, title="")
            )
        else:
            written = self._remove_as_many(step, match)
        if not is_shared:  # People tidy up their rejects.
            self._require(written, found.rows)

    def _change_back(self, step: KeptStep, found: StepRows, match: Expr) -> int:
        keys = select(cols(step.key), sql.sub(self._kept(step, step.key), "r"), distinct=True)
        of_keys = select(
            cols(step.key, TARGET),
            table(self.stored.relation, TARGET),
            sql.join(sql.stage("kept_keys", keys, ROWS), match),
        )
        if self._count(keys) == found.rows == self._count(of_keys):
            rows = self._kept(step, [*step.key, *step.columns])
            return self._run(Change(self.stored, "update", rows, match, step.columns, title=""))
        # Another program has repeated a key, so the rows are told by all that the step has left.
        others = [name for name in self._names if name not in step.columns]
        match = sql.all_of(*(self._same(name, found) for name in others))
        removed = self._run(
            Change(self.stored, "remove", self._kept(step, others), match, title="")
        )
        self._add(self._kept(step, self._names))
        return removed

    def _add(self, rows: Query) -> None:
        if not self._generated.has_identity:
            self._run(Change(self.stored, "add", rows, title=""))
            return
        target = self.dialect.relation_sql(self.stored.relation)
        names = ", ".join(map(self.dialect.quote, rows.named_selects))
        insert = f"INSERT INTO {target} ({names}) OVERRIDING SYSTEM VALUE"
        self.session.execute(f"{insert}\n{self.dialect.render(rows)}")

    def _can_seek(self, step: KeptStep, found: StepRows) -> bool:
        first = step.key[0]
        return step.is_unique and first in found.filled and self.stored.can_seek(first)

    def _remove_as_many(self, step: KeptStep, match: Expr) -> int:
        """Rows that were there before may equal the added ones, and must stay."""
        key = {name: self._comparable(name, col(name, ROWS)) for name in step.key}
        counted = select(
            {**key, "_vf_added": sql.count()},
            sql.stage("added_rows", self._kept(step, step.key), ROWS),
            group_by=key.values(),
        )
        names = [column.name for column in self.stored.columns]
        place = sql.row_number([self._comparable(name, col(name, TARGET)) for name in step.key])
        alike = select(
            {**cols(names, TARGET), "_vf_place": place, "_vf_added": col("_vf_added", ROWS)},
            table(self.stored.relation, TARGET),
            sql.join(sql.stage("added", counted, ROWS), match),
        )
        is_older = sql.op(col("_vf_place"), ">", col("_vf_added"))
        older = select(cols(names), sql.stage("alike", alike, "a"), where=is_older)
        scratch = f"_vf_older_{next(self.reversal.numbers)}"
        staying = self._run(Prepare(scratch, older, title=""))
        removed = self._run(Change(self.stored, "remove", counted, match, title=""))
        if staying:
            self._add(select(cols(self._writable), table(scratch)))
        return removed - staying

    def _kept(self, step: KeptStep, names: Sequence[str]) -> Query:
        def value(name: str) -> Expr:
            own, now = self.copy[name], self.stored[name].type
            kept = col(own.name, _KEPT)
            return kept if own.type == now else self.dialect.cast(kept, now)

        is_own = sql.eq(col(LOAD, _KEPT), self.load_id), sql.eq(col(STEP, _KEPT), step.number)
        columns = {self.stored[name].name: value(name) for name in names}
        return select(columns, table(self.copy.relation, _KEPT), where=sql.all_of(*is_own))

    def _comparable(self, name: str, value: Expr) -> Expr:
        """Not every type has an equality, and not every collation tells `a` from `A`."""
        if self.stored[name].type.family is Family.OTHER:
            return self.dialect.cast(value, TEXT)
        return self.dialect.uncollated(value) if name in self.stored.collated else value

    def _same(self, name: str, found: StepRows) -> Expr:
        own, (stored, kept) = self.stored[name].type, (col(name, side) for side in (TARGET, ROWS))
        if own.family is Family.OTHER:
            stored, kept, own = self._comparable(name, stored), self._comparable(name, kept), TEXT
        if name in found.filled and own.family is not Family.FLOAT:
            return sql.eq(stored, kept)
        return self.dialect.same_key(stored, kept, comparable(own))

    def _count(self, rows: Query) -> int:
        query = sql.row_count(sql.sub(rows, "d"))
        return int(self.session.query(self.dialect.render(query)).values[0][0])

    def _require(self, found: int, wanted: int) -> None:
        if found != wanted:
            raise VaultflowError(
                f"the load wrote {wanted:,} rows of {self.stored.relation}, and their keys now "
                f"stand for {found:,}",
                "Something else has changed the table, or it repeats a key. Correct it by hand.",
            )

    def _run(self, step: Prepare | Change) -> int:
        return self.reversal.run(step, self.dialect)
