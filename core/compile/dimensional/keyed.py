"""The tables that are updated by a key of their own: bridges and accumulating snapshots."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.dimensional.base import DimensionalCompiler
from vaultflow.core.compile.dimensional.fact.compiler import FactRowsCompiler
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.losses import refuse_empty, refuse_shrinking
from vaultflow.core.compile.dimensional.rows import BATCH, SOURCE, any_differs, equal_keys
from vaultflow.core.compile.dimensional.source_checks import check_columns
from vaultflow.core.compile.dimensional.star import Pointer
from vaultflow.core.compile.dimensional.ties import DUPLICATES, Duplicates, Ties
from vaultflow.core.compile.own_tables import NULL_KEY, Rejects, keep_rejects
from vaultflow.core.compile.rejected_rows import Rivalry
from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.dimensional.tables import AccumulatingSnapshot, Bridge, WrittenTable
from vaultflow.core.model.types import FLOAT, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Guard, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Column, Layout, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, stage, table

# The stored keys whose rows a test of the feed rejects.
_STAYING = "_vf_staying"


class MartBridgeCompiler(DimensionalCompiler[Bridge]):
    keeps_rejects = True

    def check_structure(self) -> Iterator[Finding]:
        own = self.table
        if len(own.keys) < 2:
            yield error(own.at, f"{own} joins fewer than two dimensions", "Add a dimension_ref.")
        weight = [own.weight] if own.weight else []
        yield from check_columns(own, [*(key.column for key in own.keys), *weight])
        yield from _check_upsert_mode(own)

    @cached_property
    def pointers(self) -> list[Pointer]:
        own, find = self.table, self.model.dimension
        return [Pointer(k.column, find(k.dimension, own), "copy", (k.column,)) for k in own.keys]

    def layout(self) -> Layout:
        star, own, key = self.star, self.table, tuple(p.column for p in self.pointers)
        columns = [star.pointer_column(own, pointer) for pointer in self.pointers]
        if own.weight:
            columns.append(star.copied(own, own.weight, fallback=FLOAT))
        return star.laid_out(
            own,
            columns,
            {"lookup": key},
            unique=key,
            primary_key=key if self.model.settings.primary_keys else (),
            references=tuple(map(star.reference, self.pointers)),
        )

    def copied_fields(self) -> Mapping[str, str]:
        names = [*(key.column for key in self.table.keys), self.table.weight]
        return {name: name for name in names if name}

    def needed_fields(self) -> Iterable[str]:
        return [*self.copied_fields(), *self.ordering_fields()]

    def key_types(self) -> Mapping[str, SqlType]:
        return {key.column: self.target[key.column].type for key in self.table.keys}

    def rivalry(self) -> Rivalry | None:
        return self.newest_wins(self.key_values(self.key_types()))

    def pipeline(self) -> Pipeline:
        columns = [self.target[name] for name in self.copied_fields()]
        values = {column.name: self.source.value(column.name, column.type) for column in columns}
        for pointer in self.pointers:
            copied = KeyValue(self, pointer, "d", SOURCE)
            values[copied.column.name] = copied.value()
        keys = [self.target[key.column].name for key in self.table.keys]
        keyless = sql.any_of(*(sql.is_null(col(key)) for key in keys))
        skipped = select(cols(values), table(SOURCE), where=keyless)
        rows = select(cols([*values, *self.ties.fields]), table(SOURCE), where=sql.not_(keyless))
        rejected = _rejected_keys(self, {key: values[key] for key in keys})
        upsert = _Upsert(self.context, self.table, self.target, self.ties, rows, keys, rejected)
        read = self.read_source(values | self.ties.columns())
        return self.assemble("dm-bridge", [*read, *upsert.steps(Rejects(NULL_KEY, skipped))])


class AccumulatingCompiler(FactRowsCompiler[AccumulatingSnapshot]):
    keeps_rejects = True
    keeps_every_row = False

    def check_write_mode(self) -> Iterator[Finding]:
        return _check_upsert_mode(self.table)

    def laid_out(self, columns: Sequence[Column], **more: Any) -> Layout:
        key = self.table.grain_keys
        return self.star.laid_out(self.table, columns, {"lookup": key}, unique=key, **more)

    def needed_fields(self) -> Iterable[str]:
        return [*super().needed_fields(), *self.ordering_fields()]

    def key_types(self) -> Mapping[str, SqlType]:
        return {key: self.target[key].type for key in self.table.grain_keys}

    def rivalry(self) -> Rivalry | None:
        return self.newest_wins(self.key_values(self.key_types()))

    def pipeline(self) -> Pipeline:
        keys = self.table.grain_keys
        keyless = sql.any_of(*(sql.is_null(self.source.raw(key)) for key in keys))
        rows = self.batch(self.ties.columns())
        values = {self.target[k].name: self.source.value(k, t) for k, t in self.key_types().items()}
        rejected = _rejected_keys(self, values)
        upsert = _Upsert(self.context, self.table, self.target, self.ties, rows, keys, rejected)
        steps = [
            *self.read(),
            Guard(
                select(self.used_fields, table(SOURCE, "f"), where=keyless),
                "rows have a NULL grain key, so no later load could find them",
                f"Give every row its {', '.join(keys)}, or leave those rows out.",
                title="Refuse rows without a grain key",
            ),
            *upsert.steps(),
        ]
        return self.finish(steps, upsert.winners(), {})


def _rejected_keys(compiler: DimensionalCompiler[Any], key: Mapping[str, Expr]) -> Query | None:
    rows = compiler.rejected_rows()
    return None if rows is None else select(key, rows)


@dataclass(frozen=True)
class _Upsert:
    """Equal rows count as one. `rows` has the table's columns and those that order them."""

    context: Context
    own: Bridge | AccumulatingSnapshot
    target: Table
    ties: Ties
    rows: Query
    key_names: Sequence[str]
    # The keys of the rows that a test of its feed rejects.
    rejected: Query | None

    @cached_property
    def keys(self) -> list[Column]:
        return [self.target[name] for name in self.key_names]

    @cached_property
    def names(self) -> list[str]:
        return [name for name in self.rows.named_selects if name not in self.ties.fields]

    @cached_property
    def others(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if self.target[name] not in self.keys)

    @cached_property
    def duplicates(self) -> Duplicates:
        key, values = [col(k.name, "r") for k in self.keys], [self.target[n] for n in self.others]
        shown = cols(self.names, "r")
        return Duplicates(self.ties, key, values, self.names, shown, self.ties.recency("r"))

    def steps(self, *skipped: Rejects) -> Iterator[Step]:
        target, keys, others, is_new = self.target, self.keys, self.others, None
        distinct = select(
            cols(self.rows.named_selects), stage("source_rows", self.rows, "r"), distinct=True
        )
        yield Prepare(BATCH, distinct, title="Make the batch, with equal rows as one")
        yield from self.duplicates.steps(
            table(BATCH, "r"), self._is_duplicate(), "Return one row per key"
        )
        if rejects := [*skipped, *self.duplicates.rejects()]:
            yield from keep_rejects(self.context, self.own, rejects, target.columns)
        if not target.is_empty:
            if self.own.write_mode == "replace":
                yield from self._remove_absent()
            if others:
                match = all_of(equal_keys(keys, ROWS, TARGET), any_differs(others, ROWS, TARGET))
                rows, title = select(cols(self.names), self.winners()), "Update the changed rows"
                yield Change(target, "update", rows, match, others, title=title, lookups=True)
            is_new = sql.not_exists(table(target.relation, "t"), equal_keys(keys, "b", "t"))
        new = select(cols(self.names, "b"), self.winners(), where=is_new)
        title = "Insert the new rows"
        yield Change(target, "add", new, title=title, lookups=not target.is_empty)

    def winners(self) -> Expr:
        """At most one row, called `b`, per key."""
        alone = sql.not_exists(table(DUPLICATES, "r"), equal_keys(self.keys, "r", "b"))
        lone_rows = select(cols(self.names, "b"), table(BATCH, "b"), where=alone)
        return stage("winners", sql.union_all([lone_rows, self.duplicates.winners()]), "b")

    def _is_duplicate(self) -> Expr:
        keys, several = cols(key.name for key in self.keys), sql.op(sql.count(), ">", 1)
        repeated = select(keys, table(BATCH), group_by=keys.values(), having=several)
        return sql.exists(stage("repeated_keys", repeated, "k"), equal_keys(self.keys, "r", "k"))

    def _remove_absent(self) -> Iterator[Step]:
        """A key whose rows were set aside or rejected is not absent, and keeps its stored row."""
        stored, names = table(self.target.relation, TARGET), cols(key.name for key in self.keys)
        named, none_stays = table(BATCH, "b"), None
        keys = select(names, table(BATCH), distinct=True)
        if self.rejected is not None:
            rejected = stage("rejected_keys", self.rejected, "x")
            is_rejected = sql.exists(rejected, equal_keys(self.keys, "x", TARGET))
            title = "Find the stored keys whose rows are rejected"
            yield Prepare(_STAYING, select(names, stored, where=is_rejected), title=title)
            named = sql.sub(sql.union_all(select(names, table(t)) for t in (BATCH, _STAYING)), "b")
            keys, none_stays = select(names, named, distinct=True), sql.no_row(_STAYING)
        gone = sql.not_exists(named, equal_keys(self.keys, "b", TARGET))
        lost = sql.scalar(sql.row_count(stored, gone))
        if isinstance(self.own, Bridge):
            # Its key is the whole row, so a corrected row has a new one, and is no loss.
            delivered = sql.row_count(stage("delivered_keys", keys, "k"))
            lost = sql.op(sql.row_count(stored), "-", delivered)
        yield from refuse_empty(self.context, self.own, none_stays)
        scratches = [BATCH, _STAYING] if none_stays else [BATCH]
        yield from refuse_shrinking(self.context, self.own, self.target, lost, scratches)
        title = "Delete the rows whose key the batch lacks"
        yield Change(self.target, "remove", match=gone, title=title)


def _check_upsert_mode(table: WrittenTable) -> Iterator[Finding]:
    mode = table.write_mode
    if mode in ("merge", "append", "grow") or (mode and table.strategy.watermark):
        problem = f"{table} is updated by its own keys, and cannot use the write mode {mode}"
        yield error(table.at, problem, "Remove the mode. Only a complete source may use replace.")
