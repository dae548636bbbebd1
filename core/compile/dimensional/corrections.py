"""Moving a table's stored rows to the version that now holds, when a dimension's past has changed.

Only two kinds of version can have lost rows: one that was removed, and one whose member has gained
a version since the table's last load.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from vaultflow.core.compile.compiler import TableCompiler
from vaultflow.core.compile.dimensional.removed_versions import removed_behind
from vaultflow.core.compile.dimensional.rows import equal_keys, has_value, same_members
from vaultflow.core.compile.dimensional.witnesses import highest_in, witness_name
from vaultflow.core.engines.registry import functions_of
from vaultflow.core.model.dimensional.tables import (
    Bridge,
    Dimension,
    DimensionalSettings,
    Fact,
    same_name,
)
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Prepare, Step
from vaultflow.core.sql.tables import Column, KeyReference, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

OLD_KEY, _DATE, _AT, _START = "_vf_old_key", "_vf_stored_date", "_vf_at", "_vf_start"
_IS_VERSION = "_vf_is_version"


def following_versions(
    compiler: TableCompiler[Any, Any], keys: Iterable[KeyReference]
) -> Iterator[Step]:
    context, own, target = compiler.context, compiler.table, compiler.target
    field = own.lookup_date_field if isinstance(own, Fact) else None
    is_stored = field and any(same_name(field, name) for name in own.columns)
    date = target[field] if field and is_stored else None
    for number, key in enumerate(keys, 1):
        removed = removed_behind(context, key)
        dimension = context.stored(key.parent.table_name, key.settings.schema_name)
        if removed and dimension and not target.is_empty:
            yield from _Moves(compiler, key, dimension, removed, date).steps(f"_vf_moves_{number}")


@dataclass(frozen=True)
class _Moves:
    compiler: TableCompiler[Any, Any]
    key: KeyReference
    dimension: Table
    removed: Table
    # Where a row has the date of its lookup. One without stays with its version, while that lasts.
    date: Column | None

    @property
    def _members(self) -> list[Column]:
        assert isinstance(self.key.parent, Dimension)
        return [self.dimension[name] for name in self.key.parent.natural_keys]

    def _version(self, own: Table, alias: str) -> dict[str, Expr]:
        assert isinstance(self.key.settings, DimensionalSettings)
        member = {column.name: col(own[column.name].name, alias) for column in self._members}
        start, key = own[self.key.settings.from_column], own[self.key.parent_column]
        return {**member, _START: col(start.name, alias), OLD_KEY: col(key.name, alias)}

    def _same_member(self, left: str, right: str) -> Expr:
        return same_members(self.compiler.dialect, self._members, left, right)

    def steps(self, scratch: str) -> Iterator[Step]:
        target, name = self.compiler.target, self.key.parent.table_name
        column, doubtful, rows = target[self.key.column], f"{scratch}_from", f"{scratch}_rows"
        seeks = target.can_seek(column.name)
        seeks &= self.dimension.can_seek(self._members[0].name) and len(self._members) == 1
        title = f"List the versions of {name} that may have lost rows"
        yield Prepare(doubtful, self._doubtful(), title=title, lookups=seeks)
        title, some = "Find the dates of their rows", sql.any_row(doubtful)
        yield Prepare(rows, self._stored_rows(doubtful), title=title, when=some, lookups=seeks)
        title, some = "Find the version that now holds", sql.any_row(rows)
        yield Prepare(scratch, self._holding(rows), title=title, when=some, lookups=seeks)
        yield from merge_equal_keys(self.compiler.table, target, column.name, scratch)
        match = eq(col(column.name, TARGET), col(OLD_KEY, ROWS))
        if date := self.date:
            same_key = self.compiler.dialect.same_key
            match = all_of(match, same_key(col(date.name, TARGET), col(_DATE, ROWS), date.type))
        yield Change(
            target,
            "update",
            select([sql.STAR], table(scratch)),
            match,
            (column.name,),
            counter="moved",
            title="Move the rows to it",
            when=sql.any_row(scratch),
            lookups=seeks,
        )

    def _doubtful(self) -> Query:
        gone = {**self._version(self.removed, "r"), "_vf_is_removed": sql.lit(True)}
        removed = select(gone, table(self.removed.relation, "r"))
        if self.date is None:
            return removed
        highest = highest_in(self.compiler.marks.get(witness_name(self.key), "")) or 0
        own, stored = self._version(self.dimension, "d"), self.dimension.relation
        is_new = sql.op(col(own[OLD_KEY].name, "n"), ">", highest)
        has_gained = sql.exists(table(stored, "n"), is_new, self._same_member("n", "d"))
        is_real = has_value((column.name for column in self._members), "d")
        kept = own | {"_vf_is_removed": sql.lit(False)}
        return sql.union_all(
            [removed, select(kept, table(stored, "d"), where=all_of(is_real, has_gained))]
        )

    def _stored_rows(self, doubtful: str) -> Query:
        target, dialect = self.compiler.target, self.compiler.dialect
        columns = cols([*(column.name for column in self._members), OLD_KEY], "v")
        at = sql.case((col("_vf_is_removed", "v"), col(_START, "v")))
        if self.date:
            columns[_DATE] = col(self.date.name, "t")
            at = sql.coalesce(dialect.cast(columns[_DATE], TIMESTAMP), at)
        on = eq(col(target[self.key.column].name, "t"), col(OLD_KEY, "v"))
        stored = sql.join(table(target.relation, "t"), on)
        where = sql.not_null(at)
        return select(columns | {_AT: at}, table(doubtful, "v"), stored, where=where, distinct=True)

    def _holding(self, rows: str) -> Query:
        """The last version that has begun by each date, or else the first."""
        names, own = [column.name for column in self._members], self._version(self.dimension, "d")
        is_named = sql.exists(table(rows, "r"), self._same_member("r", "d"))
        starts = {**cols(names, "d"), _AT: own[_START], _IS_VERSION: sql.lit(1)}
        dates = {**cols([*names, _AT]), _IS_VERSION: sql.lit(0)}
        versions = select(starts, table(self.dimension.relation, "d"), where=is_named)
        both = sql.union_all([versions, select(dates, table(rows), distinct=True)])
        start, member = sql.case((eq(col(_IS_VERSION), 1), col(_AT))), list(cols(names).values())
        latest = functions_of(self.compiler.dialect).latest(start)
        begun = sql.over(latest, member, [col(_AT), sql.desc(col(_IS_VERSION))], running=True)
        holds = {_START: sql.coalesce(begun, sql.over(sql.fn("MIN", start), member))}
        placed = stage("placed", sql.extended(stage("timeline", both, "e"), "e", holds), "p")
        at_date = eq(col(_AT, "p"), col(_AT, "r")), eq(col(_IS_VERSION, "p"), 0)
        version = self._same_member("d", "p"), eq(own[_START], col(_START, "p"))
        column = self.compiler.target[self.key.column].name
        return select(
            {column: own[OLD_KEY], **cols([OLD_KEY, _DATE] if self.date else [OLD_KEY], "r")},
            table(rows, "r"),
            sql.join(placed, self._same_member("p", "r"), *at_date),
            sql.join(table(self.dimension.relation, "d"), *version),
            where=sql.op(own[OLD_KEY], "<>", col(OLD_KEY, "r")),
        )


def merge_equal_keys(own: ModelTable, target: Table, column: str, moves: str) -> Iterator[Step]:
    """A bridge has one row for each key. That of the version which stays wins."""
    if not isinstance(own, Bridge):
        return
    keys = [target[key.column] for key in own.keys]
    moved = sql.join(table(moves, "m"), eq(col(OLD_KEY, "m"), col(column, "t")), side="LEFT")
    after = cols((key.name for key in keys), "t")
    after[column] = sql.coalesce(col(column, "m"), col(column, "t"))
    place = sql.row_number(after.values(), [sql.not_null(col(OLD_KEY, "m")), col(column, "t")])
    placed = select(
        cols(after, "t") | {"_vf_place": place},
        table(target.relation, "t"),
        moved,
        where=sql.is_in(after[column], select([col(column)], table(moves))),
    )
    is_surplus = sql.op(col("_vf_place"), ">", 1)
    surplus, scratch = (
        select(cols(after), stage("placed", placed, "p"), where=is_surplus),
        f"{moves}_surplus",
    )
    title = "Find the rows that would then repeat a key"
    yield Prepare(scratch, surplus, title=title, when=sql.any_row(moves))
    rows, match = select([sql.STAR], table(scratch)), equal_keys(keys, ROWS, TARGET)
    yield Change(target, "remove", rows, match, title="Remove them", when=sql.any_row(scratch))
