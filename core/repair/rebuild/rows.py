"""The steps that count what only a stored table has, and that put new rows in its place."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.compile.dimensional.rows import any_differs, same_keys, without
from vaultflow.core.compile.kinds import Compiler
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.session import Session
from vaultflow.core.model.types import NUMBERS, TEXT, TIMES, Family, SqlType
from vaultflow.core.run.entries import Outcome
from vaultflow.core.run.load import run_statements
from vaultflow.core.run.script import render
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Note, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, stage, table

_GONE = "_vf_gone"


def run_steps(compiler: Compiler, steps: Iterable[Step], session: Session) -> Outcome:
    """Inside a transaction."""
    model, own = compiler.model, compiler.table
    pipeline = Pipeline(
        name=f"rebuild-{own.table_name}",
        table=own.name,
        kind=own.kind,
        at=own.at,
        target=model.id_of(own),
        relation=compiler.target.relation,
        loader=loader_name(model, own),
        definition={},
        reads=frozenset(),
        steps=tuple(steps),
    )
    return run_statements(render(pipeline, compiler.context).statements, session, compiler.dialect)


def counting(dialect: Dialect, name: str, number: Query) -> Note:
    """The number is then among the outcome's marks."""
    text = dialect.cast(sql.coalesce(sql.scalar(number), 0), TEXT)
    return Note(select([sql.lit(name), text]), title=f"Count the {name}")


def common_type(one: SqlType, other: SqlType) -> SqlType | None:
    """The type in which to compare their values. None if they compare as they are."""
    families = {one.family, other.family}
    if Family.OTHER in families:
        return TEXT
    return None if len(families) == 1 or families <= NUMBERS or families <= TIMES else TEXT


def compared(dialect: Dialect, value: Expr, own: SqlType, other: SqlType) -> Expr:
    common = common_type(own, other)
    return dialect.cast(value, common) if common else value


def as_stored(dialect: Dialect, value: Expr, own: SqlType, stored: SqlType) -> Expr:
    """The column may have a wider type, or be text until the rows are in place."""
    return value if own.family is stored.family else dialect.cast(value, stored)


def rows_lacking(
    dialect: Dialect, old: Table, new: Table, names: Sequence[str], where: Expr | None
) -> Query:
    """How many old rows have values in these columns that no new row has."""

    def values(own: Table, other: Table) -> Query:
        listed = {
            f"c{n}": compared(dialect, col(own[name].name), own[name].type, other[name].type)
            for n, name in enumerate(names)
        }
        return select(listed or {"c": 1}, table(own.relation), where=where if own is old else None)

    return sql.row_count(stage("lacking", without(values(old, new), values(new, old)), "l"))


@dataclass(frozen=True)
class Swap:
    """Rows that stay are updated where they are, so that foreign keys to them hold throughout."""

    dialect: Dialect
    stored: Table
    # It has these columns.
    source: Relation | str
    columns: Sequence[Column]
    # The columns that tell both the stored and the new rows apart, if any do.
    identity: Sequence[str] = ()

    def _rows(self) -> Query:
        values = {
            self.stored[own.name].name: as_stored(
                self.dialect, col(own.name), own.type, self.stored[own.name].type
            )
            for own in self.columns
        }
        return select(values, table(self.source))

    def _same(self, left: str, right: str) -> Expr:
        return same_keys(self.dialect, (self.stored[name] for name in self.identity), left, right)

    def additions(self) -> Change:
        is_new = sql.not_exists(table(self.stored.relation, TARGET), self._same(ROWS, TARGET))
        rows = self._rows()
        new = select(cols(rows.named_selects, ROWS), stage("anew", rows, ROWS), where=is_new)
        return Change(self.stored, "add", new, title="Insert the new rows")

    def arrivals(self) -> Iterator[Step]:
        if not self.identity:
            yield Change(self.stored, "remove", title="Delete all rows")
            yield Change(self.stored, "add", self._rows(), title="Insert the new rows")
            return
        known_by = {self.stored[name].name for name in self.identity}
        names = [name for name in self._rows().named_selects if name not in known_by]
        # DuckDB updates an indexed column by deleting the row, which a foreign key forbids.
        indexed = {name for index in self.stored.indexes for name in index}
        for group in ([n for n in names if n in indexed], [n for n in names if n not in indexed]):
            if group:
                match = all_of(self._same(ROWS, TARGET), any_differs(group, ROWS, TARGET))
                title = "Update the rows that stay"
                yield Change(self.stored, "update", self._rows(), match, tuple(group), title=title)
        yield self.additions()

    def departures(self) -> Iterator[Step]:
        if self.identity:
            key = cols((self.stored[name].name for name in self.identity), TARGET)
            is_gone = sql.not_exists(stage("anew", self._rows(), ROWS), self._same(ROWS, TARGET))
            gone = select(key, table(self.stored.relation, TARGET), where=is_gone)
            yield Prepare(_GONE, gone, title="Find the rows that go")
            rows, match = select([sql.STAR], table(_GONE)), self._same(ROWS, TARGET)
            yield Change(self.stored, "remove", rows, match, title="Delete them")
