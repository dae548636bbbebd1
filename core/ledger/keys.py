"""Recording the keys that a load changes, and finding those of all loads since some stamp."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, TypeGuard

from vaultflow.core.compile.changed_keys import CHANGED_KEY, key_text
from vaultflow.core.compile.context import Context
from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.loads import TableLoad, ledger_name, position_name
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import KEYS, LOADS, ledger_layouts
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Pipeline, RowRecord, Step
from vaultflow.core.sql.tables import ChangeKey, Relation
from vaultflow.core.sql.trees import Expr, Query, select, stage, table


def recording_keys(pipeline: Pipeline, key: ChangeKey, context: Context) -> Pipeline:
    """Have each Change of its table record its keys, if all of them can."""

    def is_own(step: Step) -> TypeGuard[Change]:
        keyed = (pipeline.relation, *pipeline.shares_key_with)
        return isinstance(step, Change) and step.table.relation in keyed

    if not all(_has_keys(change, key) for change in filter(is_own, pipeline.steps)):
        return pipeline
    keys = context.table(ledger_layouts(context.home_schema)[KEYS])
    load_id = context.dialect.constant(pipeline.load_id, keys["load_id"].type)
    steps: list[Step] = []
    for step in pipeline.steps:
        if not is_own(step):
            steps.append(step)
            continue
        text = key_text(context.dialect, key, step.table, TARGET)
        record = RowRecord(keys, {"load_id": load_id, CHANGED_KEY: text})
        if step.table.relation in context.watched:
            steps.append(replace(step, records=(record,)))
        else:
            steps += [_recording_first(step, key, record), step]
    return replace(pipeline, steps=tuple(steps), key=key)


def _has_keys(change: Change, key: ChangeKey) -> bool:
    """Not if it empties the table, or gives rows another key."""
    is_rekeyed = {*map(str.lower, key.columns)} & {*map(str.lower, change.columns)}
    return change.action == "add" or (change.match is not None and not is_rekeyed)


def _recording_first(change: Change, key: ChangeKey, record: RowRecord) -> Change:
    """It reads the Change's rows once more. They are the few that differ from the stored ones."""
    stored, where = change.table, None
    source = table(stored.relation, TARGET)
    if change.rows and change.action == "add":
        given = {name.lower(): sql.col(name, ROWS) for name in change.rows.named_selects}
        as_stored = {stored[name].name: given.get(name.lower()) for name in key.columns}
        source = stage("new_keys", select(as_stored, stage("new_rows", change.rows, ROWS)), TARGET)
    else:
        where = change.is_altered
    rows, title = select(record.values, source, where=where), "Record the next step's keys"
    return Change(
        record.table,
        "add",
        rows,
        counter=None,
        title=title,
        when=change.when,
        lookups=change.lookups,
    )


class Changes(NamedTuple):
    """`keys` is a query of CHANGED_KEY, or None if nothing has changed."""

    keys: Query | None = None
    key: ChangeKey | None = None
    # How many rows it gives. A key comes once for each of its rows that was written.
    size: int = 0


def changes_between(
    ledger: Ledger, session: Session, relation: Relation, stamps: tuple[str, str], since: datetime
) -> Changes | None:
    """None unless loads that recorded their keys lead from the first stamp to the second."""
    is_own = sql.eq(ledger.column(LOADS, "table_name"), ledger.filed_under(ledger_name(relation)))
    is_recent = sql.op(ledger.column(LOADS, "recorded_at"), ">=", since)
    loads = ledger.loads(session, sql.all_of(is_own, is_recent))
    chain = _chain(loads, position_name(relation), *stamps)
    if not chain or len({load.key for load in chain}) > 1:
        return None
    of_chain = sql.is_in(ledger.column(KEYS, "load_id"), [load.load_id for load in chain])
    key = ledger.column(KEYS, CHANGED_KEY)

    def listed(value: Expr) -> Query:
        return select(
            {CHANGED_KEY: value}, table(ledger.tables[KEYS].relation, "l"), where=of_chain
        )

    # Keys are trimmed, and a NULL among them would match no row.
    ((kept,),) = session.query(ledger.dialect.render(listed(sql.fn("COUNT", key)))).values
    is_whole = kept == sum(load.changed_keys for load in chain)
    return Changes(listed(key), chain[0].key, kept) if is_whole else None


def _chain(loads: Sequence[TableLoad], name: str, first: str, last: str) -> list[TableLoad] | None:
    """Backwards from `last`: each load must have found the table as the one before it left it."""
    chain, stamp = [], last
    for load in reversed(loads):
        found, left = load.found.get(name), load.positions.get(name)
        if left != stamp or found == left:
            continue
        if not (found and load.key and load.changed_keys):
            return None
        chain.append(load)
        if (stamp := found) == first:
            return chain
    return None
