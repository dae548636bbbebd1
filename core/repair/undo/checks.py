"""Looking at the tables of the loads to undo: what it would change, and what stands against it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.engines.session import DatabaseError, Session
from vaultflow.core.engines.stamps import stamps_of
from vaultflow.core.ledger.kept import ANY_STAMP, KeptTable
from vaultflow.core.ledger.loads import ledger_name, position_name
from vaultflow.core.ledger.undo import LOAD, STEP, shape_of
from vaultflow.core.model.tables import Layer, Model, ModelTable
from vaultflow.core.model.types import TIMES, TIMESTAMP
from vaultflow.core.repair.results import TableRepair
from vaultflow.core.repair.undo.plan import FiledLoad, PastLoad
from vaultflow.core.repair.undo.reversal import rows_by_step
from vaultflow.core.run.computable import Computations
from vaultflow.core.run.contexts import base_context
from vaultflow.core.run.state import Run
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Relation, Table

_WORDS = {"added": "removes", "removed": "puts back", "updated": "changes back"}
_CHANGED = "something else has changed it since"
# The rows of one load may be some microseconds apart, and a retry's a millisecond.
_ONE_LOAD = timedelta(seconds=1)


def described(session: Session, relation: Relation) -> Table | None:
    found = session.tables_of(relation.schema or "", relation.name)
    return next((own for own in found if own.relation == relation), found[0] if found else None)


def declared(run: Run) -> dict[str, tuple[Model, ModelTable]]:
    """By the names that their loads are filed under."""
    return {loader_name(m, table): (m, table) for m in run.models for table in m.tables}


class Survey:
    def __init__(self, run: Run, past: Sequence[PastLoad], later: Sequence[FiledLoad]) -> None:
        self.run, self._later = run, later
        self.changes: list[TableRepair] = []
        self.obstacles: list[str] = []
        self.warnings: list[str] = []
        # The ids of loads, each with a table of which a killed undo has only the ledger left to do.
        self.taken_back: set[tuple[str, Relation]] = set()
        self._begun = {filed.load.load_id for each in past if each.is_begun for filed in each.loads}
        self._unstamped: list[str] = []
        self._computations, self._declared = Computations(run), declared(run)
        written: dict[object, list[tuple[FiledLoad, KeptTable]]] = defaultdict(list)
        for filed in (filed for each in past for filed in each.loads):
            for kept in filed.load.kept or ():
                written[filed.ledger.database.identity, kept.relation].append((filed, kept))
        for writes in reversed(written.values()):
            with writes[0][0].ledger.database.session() as session:
                self._look_at(session, writes)
        if self._unstamped:
            self.warnings.append(
                f"No stamp tells whether anybody has edited {', '.join(self._unstamped)} since. "
                "Only missing rows, and those of a later load date, would be noticed"
            )

    def _look_at(self, session: Session, writes: Sequence[tuple[FiledLoad, KeptTable]]) -> None:
        """`writes` are those of one table, newest first."""
        newest, kept = writes[0]
        name, stored = str(kept.relation), described(session, kept.relation)
        if stored is None:
            if not kept.is_shared:
                self.obstacles.append(f"{name}: it is no longer in the database")
            return
        if self._is_taken_back(session, newest, kept):
            self.taken_back.add((newest.load.load_id, kept.relation))
            if not (writes := writes[1:]):
                return
            found = list(self._other_models(writes))
        else:
            found = [*self._other_writers(session, stored, writes), *self._other_models(writes)]
        counts: Counter[str] = Counter()
        for filed, own in writes:
            if own.way != "reverse":
                continue
            copy = described(session, own.copy_relation) if own.copy_relation else None
            if copy and (of_load := _counts(session, filed, own, copy)) is not None:
                counts += of_load
                if renamed := _renamed(own, stored, copy):
                    found.append(f"it no longer has {renamed}. Give that its old name for the undo")
                elif of_load["removed"]:
                    found += self._other_columns(session, filed, stored, copy)
            else:
                found.append("the rows that were kept of its load are gone")
        self.obstacles += (f"{name}: {obstacle}" for obstacle in dict.fromkeys(found))
        self.changes.append(TableRepair(table=name, change=_in_words(writes, counts)))
        self.warnings += self._readers(newest, kept)

    def _is_taken_back(self, session: Session, filed: FiledLoad, kept: KeptTable) -> bool:
        """Without transactions, an undo changes the table, then its copy, and then the ledger."""
        load_id, is_atomic = (
            filed.load.load_id,
            Feature.TRANSACTIONS not in filed.ledger.dialect.lacks,
        )
        if is_atomic or load_id not in self._begun:
            return False
        if kept.way == "empty":
            return not _any_row(session, kept.relation)
        copy = kept.copy_relation and described(session, kept.copy_relation)
        is_own = sql.eq(sql.col(LOAD), load_id)
        return bool(copy and kept.rows and not _any_row(session, copy.relation, is_own))

    def _other_writers(
        self, session: Session, stored: Table, writes: Sequence[tuple[FiledLoad, KeptTable]]
    ) -> Iterator[str]:
        (newest, kept), (oldest, _) = writes[0], writes[-1]
        if kept.is_shared:
            return
        for other in self._since(oldest):
            if ledger_name(kept.relation) in _written(other):
                yield f"run {other.load.run_id[:8]} has {_how_written(other, 'it')}"
                return
        if self.run.settings.adopts(newest.table):
            return
        stamps = stamps_of(session)
        if kept.left not in (None, ANY_STAMP) and kept.shape in ("", shape_of(stored)):
            stamp = stamps.kept([stored.relation]).get(stored.relation)
            if (stamp or stamps.scanned(stored.relation, None)) != kept.left:
                yield _CHANGED
        elif kept.way == "reverse":
            self._unstamped.append(str(stored.relation))
            if self._has_later_rows(session, stored, newest):
                yield f"{_CHANGED}, and left rows of a later load date"
        # Also under the right stamp: rows may have come after the run had found it empty.
        if all(own.way == "empty" for _, own in writes):
            count = session.lender.dialect.render(sql.row_count(sql.table(stored.relation)))
            if session.query(count).values[0][0] > sum(own.rows for _, own in writes):
                yield _CHANGED
        for (_, after), (_, before) in pairwise(writes):
            is_told = after.found and before.left not in (None, ANY_STAMP)
            if is_told and after.shape == before.shape != "" and after.found != before.left:
                yield "something else has changed it between two of these loads"

    def _has_later_rows(self, session: Session, stored: Table, filed: FiledLoad) -> bool:
        """Such as Hop's next versions, which would be current beside those that an undo opens."""
        if not (own := self._declared.get(filed.load.loader)):
            return False
        run, load, dialect = self.run, filed.load, session.lender.dialect
        context = base_context(run, filed.ledger.database, own[0].settings.schema_name)
        compiler = compiler_for(*own, context)
        column = (name := compiler.stamp_column()) and stored.find(name)
        if not column or column.type.family not in TIMES:
            return False
        latest = load.latest_load_date or load.load_date
        is_raw = own[0].layer is Layer.DATA_VAULT
        if not (is_raw and compiler.is_undated()) or compiler.only_gains_keys:
            latest = max(latest, load.recorded_at)  # Its own rows may have any date up to that.
        date = dialect.cast(sql.col(column.name), TIMESTAMP)
        is_later = sql.all_of(sql.op(date, ">", latest + _ONE_LOAD), sql.op(date, "<=", run.now))
        return _any_row(session, stored.relation, is_later)

    def _since(self, filed: FiledLoad) -> Iterator[FiledLoad]:
        for other in self._later:
            is_there = other.ledger.database.identity == filed.ledger.database.identity
            if is_there and other.load.recorded_at >= filed.load.recorded_at:
                yield other

    def _other_models(self, writes: Sequence[tuple[FiledLoad, KeptTable]]) -> Iterator[str]:
        for filed in (filed for filed, kept in writes if kept.way == "compute"):
            inputs = {name.lower() for name in filed.load.positions} - {filed.load.table_name}
            for other in self._since(filed):
                for name in sorted(inputs & _written(other)):
                    since = f"run {other.load.run_id[:8]} has {_how_written(other, name)}"
                    yield f"its old rows must be computed again, and {since}"
            now = self._declared.get(filed.load.loader)
            if not now or self._computations.of(*now) != filed.load.computed_by:
                yield "its old rows must be computed again, and its model has changed since"

    def _other_columns(
        self, session: Session, filed: FiledLoad, stored: Table, copy: Table
    ) -> Iterator[str]:
        """A SQL table takes the columns of its query, which its old rows may not fit."""
        old = [column for column in copy.columns if column.name not in (LOAD, STEP)]
        if not any(stored.find(column.name) for column in old):
            yield "it has none of the columns of its old rows"
        for column in old:
            if (now := stored.find(column.name)) is None:
                self.warnings.append(f"{stored.relation} does not get back '{column.name}'")
            elif now.type.family is not column.type.family:
                dialect, is_own = session.lender.dialect, sql.eq(sql.col(LOAD), filed.load.load_id)
                values = sql.fn("COUNT", dialect.cast(sql.col(column.name), now.type))
                query = sql.select([values], sql.table(copy.relation), where=is_own)
                self.warnings.append(f"{stored.relation} gets back '{now.name}' as {now.type}")
                try:
                    with session.lender.translated_errors():
                        session.query(dialect.render(query))
                except DatabaseError as failure:
                    if failure.transient:
                        raise
                    yield f"the old values of '{now.name}' do not fit its new type, {now.type}"

    def _readers(self, filed: FiledLoad, kept: KeptTable) -> list[str]:
        name = position_name(kept.relation)
        readers = (o for o in self._since(filed) if o.has_written and name in o.load.positions)
        return [
            f"{other.table} was loaded from {kept.relation} by run {other.load.run_id[:8]}, which "
            "is not undone"
            for other in readers
        ]


def _any_row(session: Session, relation: Relation, where: sql.Expr | None = None) -> bool:
    query = sql.select([sql.lit(1)], sql.table(relation), where=where, limit=1)
    return bool(session.query(session.lender.dialect.render(query)).values)


def _renamed(kept: KeptTable, stored: Table, copy: Table) -> str:
    """The kept columns that are gone, if the undo needs them, or others may have their values."""
    if not kept.shape:  # A SQL table takes the columns of its query.
        return ""
    needed = {name for step in kept.steps for name in (*step.key, *step.columns)}
    has_new = not all(copy.find(column.name) for column in stored.columns)
    may_return = has_new and any(step.action == "removed" for step in kept.steps)
    old = (column.name for column in copy.columns if column.name not in (LOAD, STEP))
    return ", ".join(f"'{n}'" for n in old if not stored.find(n) and (may_return or n in needed))


def _written(filed: FiledLoad) -> set[str]:
    kept = {ledger_name(own.relation) for own in filed.load.kept or ()}
    return {filed.load.table_name, *kept} if filed.has_written else set()


def _how_written(filed: FiledLoad, name: str) -> str:
    if filed.load.kept is None:
        return f"rebuilt or loaded {name} since, and that run cannot be undone"
    return f"loaded {name} since"


def _counts(
    session: Session, filed: FiledLoad, kept: KeptTable, copy: Table
) -> Counter[str] | None:
    """By action. None if some of the rows are gone."""
    by_step, counts = rows_by_step(session, kept, filed.load.load_id, copy), Counter[str]()
    for step in kept.steps:
        if step.number in by_step:
            counts[step.action] += by_step[step.number].rows
    return counts if counts.total() == kept.rows or kept.is_shared else None


def _in_words(writes: Sequence[tuple[FiledLoad, KeptTable]], counts: Counter[str]) -> str:
    ways = [kept.way for _, kept in writes]
    if ways[-1] == "empty":
        return "empties it"
    if "compute" in ways:
        return "computes it again"
    if any(step.action == "filled" for _, kept in writes for step in kept.steps):
        return f"replaces its rows by the {counts['removed']:,} that it had"
    said = (f"{word} {counts[action]:,}" for action, word in _WORDS.items() if counts[action])
    return ", ".join(said)
