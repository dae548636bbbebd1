"""Writing only what differs: markers that tell which inputs changed, and row comparisons."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vaultflow.core.compile.business.base import BusinessCompiler, InputRows
from vaultflow.core.compile.own_tables import state_layout
from vaultflow.core.model.types import INTEGER, TEXT, TIMESTAMP, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import DELETED, ROWS, TARGET, Change, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

# Scratch tables: the markers that no longer hold, the rows that are due, and those that differ.
STALE, NEW, _DIFFERENT = "_vf_stale", "_vf_new", "_vf_different"
_MARKS, _STORED, _NOTES = "_vf_marks", "_vf_stored", "_vf_notes"

_SUM = SqlType(Family.DECIMAL, 38, 0)
_MARK = re.compile(r"([^|]*)\|(\d+)\|(-?\d+)")
_Compiler = BusinessCompiler[Any]


def totals(compiler: _Compiler, source: Expr, where: Expr | None = None) -> Query:
    """The count and checksum of rows that have the table's columns."""
    values = _sums(compiler, ((col(c.name), c.type) for c in compiler.content))
    return select(values, source, where=where)


def _sums(
    compiler: _Compiler, values: Iterable[tuple[Expr, SqlType]], weight: Expr | None = None
) -> dict[str, Expr]:
    cast, hashed = compiler.dialect.cast, compiler.functions.row_hash(values)
    sums = {"rows": sql.count(), "checksum": sql.fn("SUM", hashed)}
    if weight is not None:
        weighed = sql.op(cast(hashed, SqlType(Family.DECIMAL, 20, 0)), "*", weight)
        sums = {"rows": sql.fn("SUM", weight), "checksum": sql.fn("SUM", weighed)}
    return {name: cast(sql.coalesce(total, 0), _SUM) for name, total in sums.items()}


def replace_if_different(compiler: _Compiler, rows: Query) -> list[Step]:
    """For rows that are cheap to read twice."""
    new, old = totals(compiler, sub(rows, "r")), totals(compiler, table(compiler.target.relation))
    distinct = select([sql.STAR], sub(sql.union_all([new, old]), "t"), distinct=True)
    differ = select([sql.count()], sub(distinct, "d"), having=sql.op(sql.count(), ">", 1))
    return compiler.replace(rows, None if compiler.target.is_empty else differ)


def rewrite(
    compiler: _Compiler,
    key: Sequence[str],
    *scopes: tuple[Query | None, Sequence[Expr | None]],
    missed: Expr | None = None,
) -> list[Step]:
    """Make the stored rows within a scope equal to those of NEW, for the keys that differ.

    A scope is a `when`, of which exactly one holds, and conditions on the table as TARGET that no
    row meets twice. Only the first column of the key is never NULL. It follows `Markers.take`,
    which has counted the stored rows. With `missed`, only such rows count as a loss.
    """
    target, names = compiler.target, [column.name for column in compiler.content]
    weight = sql.fn("SUM", col("_vf_weight"))

    def different(scope: Sequence[Expr | None]) -> Query:
        new = select({**cols(names), "_vf_weight": sql.lit(1)}, table(NEW))
        stored = {**cols(names), "_vf_weight": sql.lit(-1)}
        old = (select(stored, table(target.relation, TARGET), where=part) for part in scope)
        return select(
            {**cols(names), "_vf_weight": compiler.dialect.cast(weight, INTEGER)},
            sub(sql.union_all([new, *old]), "b"),
            group_by=cols(names).values(),
            having=sql.op(weight, "<>", 0),
        )

    first, *rest = (target[name] for name in key)
    match = all_of(
        eq(col(first.name, TARGET), col(first.name, ROWS)),
        *(compiler.dialect.same_key(col(c.name, TARGET), col(c.name, ROWS), c.type) for c in rest),
    )
    keys = select(cols(column.name for column in (first, *rest)), table(_DIFFERENT))
    due = select(cols(names, TARGET), table(NEW, TARGET), where=sql.exists(sub(keys, ROWS), match))
    outdated = sql.exists(table(_DIFFERENT), sql.op(col("_vf_weight"), "<", 0))
    changed, only_new = (
        select([sql.lit(1)], where=test) for test in (outdated, sql.not_(outdated))
    )
    before = select([col("rows")], table(_STORED))
    after = select([sql.op(before, "+", weight)], table(_DIFFERENT), where=missed)
    return [
        *(Prepare(_DIFFERENT, different(s), when=w, lookups=True) for w, s in scopes),
        *compiler.refuse_shrinking(before, after, changed),
        Change(target, "remove", keys, DELETED, match, when=changed, lookups=True),
        compiler.add(due, changed),
        # A search of the table for rows to remove is spared when there are none.
        compiler.add(select(cols(names), table(_DIFFERENT)), only_new),
    ]


@dataclass(frozen=True)
class Watched:
    """An input. Its rows after the newest `dated` of the last build are fresh."""

    rows: InputRows
    columns: tuple[str, ...]
    dated: str | None = None
    is_counted: bool = True


def marker_probe(compiler: _Compiler) -> dict[str, Query]:
    state = compiler.context.table(state_layout(compiler.context.home_schema))
    own = eq(col(state["table_name"].name), str(compiler.target.relation))
    names = (state["marker"].name, state["value"].name)
    return {"markers": select(cols(names), table(state.relation), where=own)}


class Markers:
    """What the last build read and wrote: per input, the newest date, a count and a checksum.

    They only save work. Where one is missing or contradicted, STALE has a row.
    """

    def __init__(self, compiler: _Compiler, inputs: Sequence[Watched], recipe: Iterable[Expr]):
        self.compiler, self.dialect = compiler, compiler.dialect
        self.inputs = {f"input {number}": watched for number, watched in enumerate(inputs, 1)}
        text = "\n".join(tree.sql(self.dialect.name) for tree in recipe)
        for name, feed in compiler.context.feeds.items():
            # A work table's name is another in each run.
            text = text.replace(feed.staged.work_table.name, name) if feed.staged else text
        self._recipe = hashlib.sha256(text.encode()).hexdigest()
        self.noted: dict[str, str] = dict(compiler.answer("markers"))

    @cached_property
    def _marks(self) -> dict[str, re.Match[str]]:
        found = {n: _MARK.fullmatch(self.noted.get(n) or "") for n in (*self.inputs, "target")}
        marks = {name: match for name, match in found.items() if match}
        usable = self.noted.get("model") == self._recipe and len(marks) == len(found)
        return marks if usable else {}

    @property
    def usable(self) -> bool:
        return bool(self._marks)

    def is_fresh(self, watched: Watched, alias: str) -> Expr:
        name = next(name for name, other in self.inputs.items() if other is watched)
        if not (self.usable and watched.dated):
            return sql.lit(False)
        dated, newest = watched.rows.value(watched.dated, TIMESTAMP, alias), self._marks[name][1]
        after = sql.op(dated, ">", self.dialect.constant(newest, TIMESTAMP)) if newest else None
        return all_of(sql.not_null(dated), after)

    @property
    def any_fresh(self) -> Expr:
        return sql.exists(table(_MARKS), col("fresh"))

    def take(self, *, whole: bool) -> list[Step]:
        """With `whole`, any fresh row rebuilds the table, which then need not be verified."""
        target = table(self.compiler.target.relation)
        needed = all_of(sql.lit(self.usable), sql.not_(self.any_fresh)) if whole else None
        found = [
            select(
                cols(["marker", "rows", "checksum"]), table(_MARKS), where=sql.not_(col("fresh"))
            ),
            select({"marker": sql.lit("target"), **cols(["rows", "checksum"])}, table(_STORED)),
        ]
        for name, mark in self._marks.items():
            less = (self.dialect.constant(str(-int(mark[n])), _SUM) for n in (2, 3))
            found.append(select([sql.lit(name), *less]))
        stale = select(
            [col("marker")],
            sub(sql.union_all(found), "m"),
            group_by=[col("marker")],
            having=sql.any_of(
                *(sql.op(sql.fn("SUM", col(n)), "<>", 0) for n in ("rows", "checksum"))
            ),
        )
        marks = sql.union_all(self._mark(name, watched) for name, watched in self.inputs.items())
        return [
            Prepare(_MARKS, marks),
            Prepare(_STORED, totals(self.compiler, target, needed)),
            Prepare(STALE, stale if self.usable else select({"marker": self._text("model")})),
        ]

    def _mark(self, name: str, watched: Watched) -> Query:
        rows = watched.rows
        dated = rows.value(watched.dated, TIMESTAMP, "i") if watched.dated else None
        fresh = self.is_fresh(watched, "i")
        values = {
            "marker": self._text(name),
            "fresh": fresh,
            "newest": self.dialect.cast(None if dated is None else sql.fn("MAX", dated), TIMESTAMP),
            **_sums(self.compiler, (rows.typed(column, "i") for column in watched.columns)),
        }
        grouped = [fresh] if self.usable and watched.dated else []
        return select(values, rows.source("i"), group_by=grouped)

    @property
    def rows_read(self) -> Query:
        counted = [name for name, watched in self.inputs.items() if watched.is_counted]
        return select(
            [sql.fn("SUM", col("rows"))], table(_MARKS), where=sql.is_in(col("marker"), counted)
        )

    def save_rewritten(self, notes: Mapping[str, Expr] | None = None) -> list[Step]:
        """After `rewrite`, whose differences spare a second look at the table."""
        values = ((col(column.name), column.type) for column in self.compiler.content)
        change = select(_sums(self.compiler, values, col("_vf_weight")), table(_DIFFERENT))
        return self._save(
            sql.union_all([select([sql.STAR], table(_STORED)), change]), notes or {}, None
        )

    def save_replaced(
        self, when: Query | None = None, notes: Mapping[str, Expr] | None = None
    ) -> list[Step]:
        stored = totals(self.compiler, table(self.compiler.target.relation))
        return self._save(stored, notes or {}, when)

    def _save(self, target: Query, notes: Mapping[str, Expr], when: Query | None) -> list[Step]:
        context, cast = self.compiler.context, self.dialect.cast
        state = context.table(state_layout(context.home_schema))

        def mark(newest: sql.Operand) -> Expr:
            sums = (
                cast(sql.coalesce(sql.fn("SUM", col(name)), 0), TEXT)
                for name in ("rows", "checksum")
            )
            return sql.fn("CONCAT_WS", "|", newest, *sums)

        newest = sql.coalesce(cast(sql.fn("MAX", col("newest")), TEXT), "")
        values = [
            *(
                select(
                    {"marker": self._text(name), "value": mark(newest)},
                    table(_MARKS),
                    where=eq(col("marker"), name),
                )
                for name in self.inputs
            ),
            select([self._text("target"), mark("")], sub(target, "t")),
            select([self._text("model"), self._text(self._recipe)]),
            *(select([self._text(name), value]) for name, value in notes.items()),
        ]
        name = str(self.compiler.target.relation)
        own = eq(col(state["table_name"].name, TARGET), name)
        alike = [eq(col(state[n].name, TARGET), col(n, ROWS)) for n in ("marker", "value")]
        new: dict[str, sql.Operand] = {"table_name": name, **cols(["marker", "value"], ROWS)}
        unseen = sql.not_exists(table(state.relation, TARGET), own, *alike)
        rows = select({**new, "load_date": context.load_date}, table(_NOTES, ROWS), where=unseen)
        outdated = all_of(own, sql.not_exists(table(_NOTES, ROWS), *alike))
        return [
            Prepare(_NOTES, sql.union_all(values), when=when),
            Change(state, "remove", None, None, outdated, when=when),
            Change(state, "add", rows, None, when=when),
        ]

    def _text(self, text: str) -> Expr:
        return self.dialect.constant(text, TEXT)
