"""Which rejects a table holds by now, if they have the columns of that table or of its input."""

from collections.abc import Iterator
from dataclasses import replace

from vaultflow.core.compile.business.scd2.compiler import Scd2Compiler
from vaultflow.core.compile.convert import comparable
from vaultflow.core.compile.dimensional.dimension.compiler import DimensionCompiler
from vaultflow.core.compile.dimensional.dimension.members import LATE
from vaultflow.core.compile.kinds import Compiler
from vaultflow.core.compile.own_tables import CONFLICT, no_identity
from vaultflow.core.compile.stored_rejects import REASON, REJECT, as_rows, has_field, owners_of
from vaultflow.core.model.types import TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import Query, all_of, col, cols, eq, select, stage, table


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
    dated = compiler.effective_field if isinstance(compiler, DimensionCompiler) else None
    if dated and layout.validity:
        read.setdefault(dated, Column(dated, TIMESTAMP))
        start, end = (col(target[name].name, "t") for name in layout.validity[1:3])
        at = dialect.cast(col(dated, "r"), TIMESTAMP)
        holds = all_of(sql.op(start, "<=", at), sql.any_of(sql.is_null(end), sql.op(at, "<", end)))
        same.append(sql.any_of(sql.is_null(at), holds))
    may_load = all_of(sql.is_in(col(REASON), (CONFLICT, LATE)), *(has_field(k.name) for k in keys))
    rows = as_rows(compiler.context, owners_of(compiler.table), list(read.values()), may_load)
    stored = sql.join(table(target.relation, "t"), *same[: len(keys)])
    where = all_of(*same[len(keys) :])
    return select(cols([REJECT], "r"), stage("rejects", rows, "r"), stored, where=where)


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
