"""The copies that hold what loads have altered, and the loads that can still be undone."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from vaultflow.core.compile.context import Context
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.engines.session import Session
from vaultflow.core.engines.stamps import stamp_of, stamps_of
from vaultflow.core.ledger.kept import ANY_STAMP, KeptTable
from vaultflow.core.ledger.loads import TableLoad
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import COPY_PREFIX, LOADS
from vaultflow.core.model.types import INTEGER, text
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column, Layout, Relation, Table, shortened

# A copy's own columns: the load and the step that a row is of.
LOAD, STEP = "_vf_load", "_vf_step"
_SHAPE_LENGTH = 8


def shape_of(stored: Table) -> str:
    return stamp_of([(column.name, str(column.type)) for column in stored.columns])[:_SHAPE_LENGTH]


def _stem(context: Context, relation: Relation) -> str:
    # Two names may differ only in their letter case, or in marks that not every engine takes.
    plain = "".join(c if c.isascii() and c.isalnum() else "_" for c in relation.name.lower())
    mark = "" if plain == relation.name.lower() else f"_{stamp_of(relation.name)[:4]}"
    room = context.dialect.max_name_bytes - _SHAPE_LENGTH - 1
    return f"{shortened(COPY_PREFIX + plain + mark, room)}_"


def copy_layout(context: Context, stored: Table) -> Layout:
    """A table that gains a column gets a new copy, so that none is ever altered."""
    columns = [Column(column.name, column.type) for column in stored.columns]
    columns += [Column(LOAD, text(32)), Column(STEP, INTEGER)]
    name = _stem(context, stored.relation) + shape_of(stored)
    return Layout(name, stored.relation.schema, tuple(columns), on_demand=True)


def copies_of(context: Context, relation: Relation) -> list[Table]:
    """One for each set of columns that the table has had."""
    stem, schema = _stem(context, relation), (relation.schema or "").lower()
    return [
        stored
        for (its_schema, name), stored in context.tables.items()
        if its_schema == schema and name[:-_SHAPE_LENGTH] == stem
    ]


def _mentions(ledger: Ledger, text: str) -> sql.Expr:
    """Whether a load's details hold the text, which spares reading all the others."""
    return sql.op(sql.fn("STRPOS", ledger.column(LOADS, "details"), text), ">", 0)


def restamp(
    ledgers: Iterable[Ledger],
    session: Session,
    relation: Relation,
    old: str | None,
    new: str | None,
    *,
    alters_past: bool = False,
) -> None:
    """Note that the table under its new stamp is what loads left under the old one.

    Without an old stamp, none that they noted can tell any more whether others have written.
    With `alters_past` neither can the earlier ones, since no undo will give those rows again.
    """

    def with_new(kept: KeptTable) -> KeptTable:
        if kept.relation != relation or not kept.left:
            return kept
        if kept.left == old:
            return kept.model_copy(update={"left": new or ANY_STAMP})
        return kept.model_copy(update={"left": ANY_STAMP}) if old is None or alters_past else kept

    for ledger in ledgers if old is None or old != new else ():
        if ledger.database.identity != session.lender.identity or not ledger.tables[LOADS].exists:
            continue
        name = json.dumps(relation.name, ensure_ascii=False)
        loads = ledger.loads(session, _mentions(ledger, f'"relation":{{"name":{name}'))
        stamps = {
            kept.left for load in loads for kept in load.kept or () if kept.relation == relation
        }
        if old is None or old in stamps:
            new_loads = (
                o.model_copy(update={"kept": list(map(with_new, o.kept or ()))}) for o in loads
            )
            ledger.rewrite(session, [own for own in new_loads if own not in loads])


@contextmanager
def same_history(ledgers: Iterable[Ledger], session: Session, relation: Relation) -> Iterator[None]:
    """Around a change, inside its transaction, after which earlier loads can still be undone."""
    stamps = stamps_of(session)

    def stamp() -> str | None:
        return stamps.kept([relation]).get(relation) or stamps.scanned(relation, None)

    before = stamp()
    yield
    stamps.settle([relation], [relation])
    # An engine without transactions has yet to write the change, and its stamp will differ then.
    after = None if Feature.TRANSACTIONS in session.lender.dialect.lacks else stamp()
    if before and before != after:
        restamp(ledgers, session, relation, before, after, alters_past=stamps.are_checksums)


def forget_before(ledger: Ledger, session: Session, time: datetime) -> None:
    """Delete what was kept of earlier loads. They can then no longer be undone."""
    is_old = sql.op(ledger.column(LOADS, "recorded_at"), "<", time)
    if old := ledger.loads(session, sql.all_of(is_old, _mentions(ledger, '"copy_name":'))):
        with session.transaction():
            forget_kept(ledger, session, old)


def forget_kept(ledger: Ledger, session: Session, loads: Sequence[TableLoad]) -> None:
    """Inside a transaction."""
    dialect = ledger.dialect
    copies = {kept.copy_relation for load in loads for kept in load.kept or ()}
    for copy in sorted(filter(None, copies), key=str):
        if session.describe_schema(copy.schema or "", copy.name):
            gone = dialect.render(sql.is_in(sql.col(LOAD), [load.load_id for load in loads]))
            name = dialect.relation_sql(copy)
            session.execute(f"DELETE FROM {name} WHERE {gone}")
    ledger.rewrite(session, [_without_kept(load) for load in loads])


def _without_kept(load: TableLoad) -> TableLoad:
    return load.model_copy(update={"kept": None})
