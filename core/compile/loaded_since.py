"""Which rejects a table holds by now, if they have the columns of that table or of its input."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from vaultflow.core.compile.business.scd2.compiler import Scd2Compiler
from vaultflow.core.compile.convert import comparable, convert
from vaultflow.core.compile.dimensional.base import DimensionalCompiler
from vaultflow.core.compile.dimensional.dimension.compiler import DimensionCompiler
from vaultflow.core.compile.dimensional.dimension.members import LATE
from vaultflow.core.compile.dimensional.fact.compiler import FactRowsCompiler
from vaultflow.core.compile.dimensional.keyed import MartBridgeCompiler
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.kinds import Compiler
from vaultflow.core.compile.own_tables import CONFLICT, no_identity
from vaultflow.core.compile.rejected_rows import HELD_BACK
from vaultflow.core.compile.stored_rejects import (
    IS_FAULTY,
    REASON,
    REJECT,
    REJECTED_ON,
    as_feed,
    as_rows,
    feed_owner,
    has_field,
    owners_of,
)
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.types import INTEGER, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table


def stored_as_rejected(compiler: Compiler) -> Query:
    """Those that a stored row equals. Of versions, it must be the one of the reject's time.

    A row without a key, or with the unknown row's, is never the one that is stored.
    """
    target, layout, dialect = compiler.target, compiler.layout(), compiler.dialect
    known_by = compiler.change_key()
    keys = [target[name] for name in (known_by.columns if known_by else layout.unique)]
    stamp = target.find(compiler.stamp_column() or "")
    values = [target[own.name] for own in layout.columns]
    values = [own for own in values if own not in keys and own != stamp]
    read = {c.name: replace(c, type=comparable(c.type.portable())) for c in (*keys, *values)}
    same = [dialect.same_key(col(k.name, "r"), col(k.name, "t"), read[k.name].type) for k in keys]
    for column in values:
        is_same = sql.same(*(dialect.exact(col(column.name, a), column.type) for a in "rt"))
        same.append(sql.any_of(sql.not_(has_field(column.name, "r")), is_same))
    if isinstance(compiler, DimensionCompiler):
        if dated := compiler.effective_field:
            read.setdefault(dated, Column(dated, TIMESTAMP))
        same.append(_is_version_of_its_time(compiler, col(dated, "r") if dated else None))
    may_load = all_of(sql.is_in(col(REASON), (CONFLICT, LATE)), *(has_field(k.name) for k in keys))
    rows = as_rows(compiler.context, owners_of(compiler.table), list(read.values()), may_load)
    stored = sql.join(table(target.relation, "t"), *same[: len(keys)])
    where = all_of(*same[len(keys) :])
    return select(cols([REJECT], "r"), stage("rejects", rows, "r"), stored, where=where)


def _is_version_of_its_time(compiler: DimensionCompiler, time: Expr | None) -> Expr:
    """Of a stored row `t`. Without a time, any that had not ended when `r` was rejected."""
    if not (validity := compiler.layout().validity):
        return sql.lit(True)
    start, end = (col(compiler.target[name].name, "t") for name in (validity.start, validity.end))
    at = compiler.dialect.cast(time, TIMESTAMP)
    has_begun = sql.any_of(sql.is_null(at), sql.op(start, "<=", at))
    lasts = sql.op(sql.coalesce(at, col(REJECTED_ON, "r")), "<", end)
    return all_of(has_begun, sql.any_of(sql.is_null(end), lasts))


def stored_in_mart(
    compiler: DimensionalCompiler[Any],
    feed: Feed,
    columns: Sequence[Column],
    *,
    held_back: bool = False,
) -> Query | None:
    """Of those that a feed's tests rejected and now pass, or that the table has `held_back`: the
    ones whose values and members a stored row has. None if its columns do not tell."""
    own, target, dialect = compiler.table, compiler.target, compiler.dialect
    if isinstance(compiler, FactRowsCompiler) and compiler.junk:
        return None
    if isinstance(compiler, DimensionCompiler) and compiler.table.outriggers:
        return None
    pointers = []
    if isinstance(compiler, FactRowsCompiler | MartBridgeCompiler):
        pointers = compiler.pointers
    fields = Table(Relation(feed.name), tuple(columns))
    # For a field: a stored value, and its type.
    stored = [
        (field, col(target[name].name, "t"), target[name].type)
        for name, field in compiler.copied_fields().items()
    ]
    joins, conditions = [], list[Expr]()
    for number, pointer in enumerate(pointers):
        key = KeyValue(compiler, pointer, f"d{number}", "")
        value = col(key.column.name, "t")
        if pointer.way == "lookup":
            member = eq(key.stored(col(key.key.name, key.alias)), value)
            joins.append(sql.join(table(key.dimension.relation, key.alias), member, side="LEFT"))
            for field, natural in zip(pointer.fields, key.natural_keys, strict=True):
                stored.append((field, col(natural.name, key.alias), natural.type))
        elif pointer.way != "date":
            stored.append((pointer.fields[0], value, key.column.type))
        elif day := fields.find(pointer.fields[0]):
            moment = convert(dialect, col(day.name, "r"), day.type, TIMESTAMP, f"'{day.name}'")
            digits = sql.fn("REPLACE", sql.fn("LEFT", dialect.timestamp_text(moment), 10), "/", "")
            number_of_day = dialect.cast(sql.fn("REPLACE", digits, "-", ""), INTEGER)
            conditions.append(sql.same(number_of_day, dialect.cast(value, INTEGER)))
    if not stored or not all(fields.find(field) for field, _, _ in stored):
        return None
    if isinstance(compiler, DimensionCompiler):
        dated = fields.find(compiler.effective_field or "")
        time = col(dated.name, "r") if dated else None
        conditions.append(_is_version_of_its_time(compiler, time))
    for field, value, sql_type in stored:
        read, wanted = fields[field], comparable(sql_type)
        given = convert(dialect, col(read.name, "r"), read.type, wanted, f"'{field}' of {own}")
        conditions += [has_field(read.name, "r"), dialect.same_key(given, value, wanted)]
    if held_back:
        rows = as_rows(compiler.context, owners_of(own), columns, eq(col(REASON), HELD_BACK))
    else:
        # Before any is converted: a test may reject a value since it would not fit.
        tested = as_feed(compiler.context, feed, [feed_owner(feed.name)], columns).query
        passes = sql.not_(col(IS_FAULTY, "r"))
        rows = select([sql.STAR], stage("tested_rejects", tested, "r"), where=passes)
    return select(
        cols([REJECT], "r"),
        table(target.relation, "t"),
        *joins,
        sql.join(stage("rejects", dialect.fence(rows), "r"), *conditions),
    )


def given_an_identity(compiler: Scd2Compiler) -> Iterator[Query]:
    """Those whose key the identity map has, under a durable key that the timeline has.

    That shows them loaded only if the timeline was built after the map's last change.
    """
    timeline, context = compiler.timeline, compiler.context
    if not timeline.identity_map:
        return
    identities = context.table(compiler.compiler_of(compiler.model, timeline.identity_map).layout())
    raw, durable, start, end = (
        col(identities[name].name, "m")
        for name in ("hk_raw", "hk_durable", "valid_from", "valid_to")
    )
    key = compiler.target[compiler.layout().unique[0]]
    for number, given in enumerate(timeline.inputs, 1):
        column = Column(context.spell(given.hash_key), comparable(key.type.portable()))
        time = Column(context.spell(given.timestamp), TIMESTAMP)
        is_own, at = eq(col(REASON), no_identity(number)), col(time.name, "r")
        rows = as_rows(context, owners_of(compiler.table), [column, time], is_own)
        stored = select([col(key.name)], table(compiler.target.relation))
        yield select(
            cols([REJECT], "r"),
            stage("rejects", rows, "r"),
            sql.join(table(identities.relation, "m"), eq(raw, col(column.name, "r"))),
            where=all_of(
                sql.any_of(sql.is_null(start), sql.op(start, "<=", at)),
                sql.any_of(sql.is_null(end), sql.op(at, "<", end)),
                sql.is_in(durable, stored),
            ),
        )
