"""The tables that are updated by a key of their own: bridges and accumulating snapshots."""

from collections.abc import Iterable, Mapping, Sequence

from vaultflow.core.compile.dimensional.base import NULL_KEY, DimensionalCompiler
from vaultflow.core.compile.dimensional.fact import FactRowsCompiler
from vaultflow.core.compile.dimensional.rows import SOURCE, equal_keys, same_values
from vaultflow.core.compile.dimensional.writes import BATCH, refuse_empty
from vaultflow.core.compile.own_tables import keep_rejects, rejects_layout
from vaultflow.core.model.dimensional import AccumulatingSnapshot, Bridge, WrittenTable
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
from vaultflow.core.sql.tables import Layout, Table
from vaultflow.core.sql.trees import (
    Query,
    all_of,
    any_of,
    col,
    cols,
    count,
    exists,
    is_null,
    not_,
    not_exists,
    op,
    select,
    sub,
    table,
)


class BridgeCompiler(DimensionalCompiler[Bridge]):
    def layout(self) -> Layout:
        return self.star.bridge_layout(self.table)

    def layouts(self) -> Sequence[Layout]:
        return [self.layout(), rejects_layout(self.context.home_schema)]

    def copied_fields(self) -> Mapping[str, str]:
        names = [*(key.column for key in self.table.keys), self.table.weight]
        return {name: name for name in names if name}

    def needed_fields(self) -> Iterable[str]:
        return self.copied_fields()

    def pipeline(self) -> Pipeline:
        columns = [self.target[name] for name in self.copied_fields()]
        values = {column.name: self.source.value(column.name, column.type) for column in columns}
        keys = [self.target[key.column].name for key in self.table.keys]
        keyless = any_of(*(is_null(col(key)) for key in keys))
        skipped, rows = (
            select(cols(values), table(SOURCE), where=where) for where in (keyless, not_(keyless))
        )
        steps = [
            *self.read_source(values),
            *keep_rejects(self.context, self.table.name, {NULL_KEY: skipped}, columns),
            *_upsert(self.table, self.target, rows, keys),
        ]
        return self.assemble("dm-bridge", steps)


class AccumulatingCompiler(FactRowsCompiler[AccumulatingSnapshot]):
    def pipeline(self) -> Pipeline:
        keys = self.table.grain_keys
        keyless = any_of(*(is_null(self.source.raw(key)) for key in keys))
        steps = [
            *self.read(),
            Guard(
                select(self.used_fields, table(SOURCE, "f"), where=keyless),
                "rows have a NULL grain key, so no later load could find them",
                f"Give every row its {', '.join(keys)}, or leave those rows out.",
            ),
            *_upsert(self.table, self.target, self.batch(), keys),
        ]
        return self.finish(steps, table(BATCH, "b"), {})


def _upsert(own: WrittenTable, target: Table, rows: Query, key_names: Sequence[str]) -> list[Step]:
    """Equal rows count as one. Different rows for one key are refused."""
    keys, names = [target[name] for name in key_names], rows.named_selects
    others = tuple(name for name in names if target[name] not in keys)
    batch, key_columns = select(cols(names, "b"), table(BATCH, "b")), cols(k.name for k in keys)
    twice = select(
        key_columns, table(BATCH), group_by=key_columns.values(), having=op(count(), ">", 1)
    )
    conflicts = select(
        cols(names, "b"),
        table(BATCH, "b"),
        where=exists(sub(twice, "k"), equal_keys(keys, "b", "k")),
        order_by=cols(key_columns, "b").values(),
    )
    steps: list[Step] = [
        Prepare(BATCH, select(cols(names), sub(rows, "r"), distinct=True)),
        Guard(conflicts, "its source has different rows for one key", "Return one row per key."),
    ]
    if target.is_empty:
        return [*steps, Change(target, "add", batch, INSERTED)]
    if own.write_mode == "replace":
        gone = not_exists(table(BATCH, "b"), equal_keys(keys, "b", TARGET))
        steps += [*refuse_empty(own), Change(target, "remove", None, DELETED, gone)]
    if others:
        match = all_of(equal_keys(keys, ROWS, TARGET), not_(same_values(others, ROWS, TARGET)))
        steps.append(Change(target, "update", batch, UPDATED, match, others, lookups=True))
    unseen = not_exists(table(target.relation, "t"), equal_keys(keys, "b", "t"))
    new = select(cols(names, "b"), table(BATCH, "b"), where=unseen)
    return [*steps, Change(target, "add", new, INSERTED, lookups=True)]
