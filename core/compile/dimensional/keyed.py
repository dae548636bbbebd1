"""The tables that are updated by a key of their own: bridges and accumulating snapshots."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.conflicts import is_tied, ranked, wins
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.dimensional.base import NULL_KEY, DimensionalCompiler
from vaultflow.core.compile.dimensional.fact.compiler import FactRowsCompiler
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.losses import refuse_empty, refuse_shrinking
from vaultflow.core.compile.dimensional.rows import BATCH, SOURCE, equal_keys, same_values, size
from vaultflow.core.compile.dimensional.source_checks import check_columns
from vaultflow.core.compile.dimensional.ties import CONFLICT, Ties
from vaultflow.core.compile.own_tables import keep_rejects, rejects_layout
from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.dimensional.tables import AccumulatingSnapshot, Bridge, WrittenTable
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import (
    DELETED,
    INSERTED,
    ROWS,
    TARGET,
    UPDATED,
    Change,
    Guard,
    Pipeline,
    Prepare,
    Step,
)
from vaultflow.core.sql.tables import Column, Layout, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, sub, table

# The rows of the keys that the batch has several rows for.
_DUPLICATED = "_vf_rivals"


class MartBridgeCompiler(DimensionalCompiler[Bridge]):
    def check_structure(self) -> Iterator[Finding]:
        own = self.table
        if len(own.keys) < 2:
            yield error(own.at, f"{own} joins fewer than two dimensions", "Add a dimension_ref.")
        weight = [own.weight] if own.weight else []
        yield from check_columns(own, [*(key.column for key in own.keys), *weight])
        yield from _check_upsert_mode(own)

    def layout(self) -> Layout:
        return self.star.bridge_layout(self.table)

    def layouts(self) -> Sequence[Layout]:
        return [self.layout(), rejects_layout(self.context.home_schema)]

    def copied_fields(self) -> Mapping[str, str]:
        names = [*(key.column for key in self.table.keys), self.table.weight]
        return {name: name for name in names if name}

    def needed_fields(self) -> Iterable[str]:
        return [*self.copied_fields(), *self.ordering_fields()]

    def pipeline(self) -> Pipeline:
        columns = [self.target[name] for name in self.copied_fields()]
        values = {column.name: self.source.value(column.name, column.type) for column in columns}
        for pointer in self.star.bridge_pointers(self.table):
            copied = KeyValue(self, pointer, "d", SOURCE)
            values[copied.column.name] = copied.value()
        keys = [self.target[key.column].name for key in self.table.keys]
        keyless = sql.any_of(*(sql.is_null(col(key)) for key in keys))
        skipped = select(cols(values), table(SOURCE), where=keyless)
        rows = select(cols([*values, *self.ties.fields]), table(SOURCE), where=sql.not_(keyless))
        steps = [
            *self.read_source(values | self.ties.columns()),
            *keep_rejects(self.context, self.table, {NULL_KEY: skipped}, columns),
            *_Upsert(self.context, self.table, self.target, self.ties, rows, keys).steps(),
        ]
        return self.assemble("dm-bridge", steps)


class AccumulatingCompiler(FactRowsCompiler[AccumulatingSnapshot]):
    def check_write_mode(self) -> Iterator[Finding]:
        return _check_upsert_mode(self.table)

    def layouts(self) -> Sequence[Layout]:
        return [*super().layouts(), rejects_layout(self.context.home_schema)]

    def needed_fields(self) -> Iterable[str]:
        return [*super().needed_fields(), *self.ordering_fields()]

    def pipeline(self) -> Pipeline:
        keys = self.table.grain_keys
        keyless = sql.any_of(*(sql.is_null(self.source.raw(key)) for key in keys))
        rows = self.batch(self.ties.columns())
        upsert = _Upsert(self.context, self.table, self.target, self.ties, rows, keys)
        steps = [
            *self.read(),
            Guard(
                select(self.used_fields, table(SOURCE, "f"), where=keyless),
                "rows have a NULL grain key, so no later load could find them",
                f"Give every row its {', '.join(keys)}, or leave those rows out.",
            ),
            *upsert.steps(),
        ]
        return self.finish(steps, sub(upsert.winners(), "b"), {})


@dataclass(frozen=True)
class _Upsert:
    """Equal rows count as one. `rows` has the table's columns and those that order them."""

    context: Context
    own: Bridge | AccumulatingSnapshot
    target: Table
    ties: Ties
    rows: Query
    key_names: Sequence[str]

    @cached_property
    def keys(self) -> list[Column]:
        return [self.target[name] for name in self.key_names]

    @cached_property
    def names(self) -> list[str]:
        return [name for name in self.rows.named_selects if name not in self.ties.fields]

    @cached_property
    def others(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if self.target[name] not in self.keys)

    def steps(self) -> list[Step]:
        target, keys, others = self.target, self.keys, self.others
        distinct = select(cols(self.rows.named_selects), sub(self.rows, "r"), distinct=True)
        steps: list[Step] = [Prepare(BATCH, distinct), *self._decide()]
        if target.is_empty:
            return [*steps, Change(target, "add", self.winners(), INSERTED)]
        if self.own.write_mode == "replace":
            steps += self._remove_absent()
        if others:
            match = all_of(
                equal_keys(keys, ROWS, TARGET), sql.not_(same_values(others, ROWS, TARGET))
            )
            steps.append(
                Change(target, "update", self.winners(), UPDATED, match, others, lookups=True)
            )
        unseen = sql.not_exists(table(target.relation, "t"), equal_keys(keys, "b", "t"))
        new = select(cols(self.names, "b"), sub(self.winners(), "b"), where=unseen)
        return [*steps, Change(target, "add", new, INSERTED, lookups=True)]

    def winners(self) -> Query:
        """At most one row per key."""
        alone = sql.not_exists(table(_DUPLICATED, "r"), equal_keys(self.keys, "r", "b"))
        both = [
            select(cols(self.names, "b"), table(BATCH, "b"), where=alone),
            select(cols(self.names), table(_DUPLICATED), where=wins(self.ties.set_aside)),
        ]
        return select(cols(self.names, "w"), sub(sql.union_all(both), "w"))

    def _decide(self) -> list[Step]:
        ties, exact, key_columns = self.ties, self.context.dialect.exact, self._key_columns()
        several = select(
            key_columns,
            table(BATCH),
            group_by=key_columns.values(),
            having=sql.op(sql.count(), ">", 1),
        )
        rivals = ranked(
            table(BATCH, "b"),
            "b",
            key=list(self._key_columns("b").values()),
            recency=ties.recency("b"),
            values=[exact(col(name, "b"), self.target[name].type) for name in self.others],
            where=sql.exists(sub(several, "k"), equal_keys(self.keys, "b", "k")),
        )
        steps: list[Step] = [Prepare(_DUPLICATED, rivals)]
        shown, when = cols(self.names), sql.any_row(_DUPLICATED)
        if ties.conflicts == "fail":
            tied = select(shown, table(_DUPLICATED), where=is_tied(), order_by=key_columns.values())
            return [*steps, ties.refusal(tied, "Return one row per key", when)]
        lost = select(shown, table(_DUPLICATED), where=ties.rejected)
        columns = [self.target[name] for name in self.names]
        return [
            *steps,
            *keep_rejects(self.context, self.own, {CONFLICT: lost}, columns, "_vf_lost", when),
            ties.count(lost, when),
        ]

    def _key_columns(self, alias: str | None = None) -> dict[str, Expr]:
        return cols([key.name for key in self.keys], alias)

    def _remove_absent(self) -> list[Step]:
        """A key whose rows were set aside is not absent, and keeps its stored row."""
        stored = table(self.target.relation, TARGET)
        gone = sql.not_exists(table(BATCH, "b"), equal_keys(self.keys, "b", TARGET))
        lost = sql.scalar(sql.row_count(stored, gone))
        if isinstance(self.own, Bridge):
            # Its key is the whole row, so a corrected row has a new one, and is no loss.
            delivered = select(self._key_columns(), table(BATCH), distinct=True)
            lost = sql.op(sql.scalar(sql.row_count(stored)), "-", size(delivered))
        return [
            *refuse_empty(self.context, self.own),
            *refuse_shrinking(self.context, self.own, self.target, lost),
            Change(self.target, "remove", None, DELETED, gone),
        ]


def _check_upsert_mode(table: WrittenTable) -> Iterator[Finding]:
    mode = table.write_mode
    if mode in ("merge", "append", "grow") or (mode and table.strategy.watermark):
        problem = f"{table} is updated by its own keys, and cannot use the write mode {mode}"
        yield error(table.at, problem, "Remove the mode. Only a complete source may use replace.")
