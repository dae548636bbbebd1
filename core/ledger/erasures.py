"""The record of erasures: which hash key of which hub, and when. It is never trimmed or undone."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.tables import ERASURES, FORMAT
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.types import INTEGER, TEXT, TIMESTAMP, text
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column, Layout, Table

# Each row is a branch of one UNION, and engines limit how deep that may be.
_ROWS_AT_ONCE = 100


def erasures_layout(schema: str) -> Layout:
    columns = (
        Column("format", INTEGER),
        # The hub's table, with its schema if its model names one.
        Column("hub", TEXT),
        # As text, so a binary one is hex.
        Column("hash_key", TEXT),
        Column("erased_utc", TIMESTAMP),
        Column("run_id", text(32)),
    )
    return Layout(ERASURES, schema, columns, on_demand=True)


def hub_name(hub: TableId) -> str:
    return f"{hub.schema}.{hub.name}" if hub.schema else hub.name


def read_erasures(session: Session, stored: Table) -> defaultdict[str, set[str]]:
    """The hash keys by hub."""
    names = (stored[name].name for name in ("hub", "hash_key"))
    query = sql.select(sql.cols(names), sql.table(stored.relation))
    found: defaultdict[str, set[str]] = defaultdict(set)
    for hub, hash_key in session.query(session.lender.dialect.render(query)).values:
        found[hub].add(hash_key)
    return found


def record_erasures(
    session: Session, stored: Table, hub: str, hashes: Sequence[str], utc: datetime, run_id: str
) -> None:
    """A key that is there already keeps its first time."""
    dialect, known = session.lender.dialect, read_erasures(session, stored)[hub]

    def row(hash_key: str) -> sql.Query:
        values: dict[str, sql.Operand] = {"format": FORMAT, "hub": hub, "hash_key": hash_key}
        values |= {"erased_utc": utc, "run_id": run_id}
        return sql.select({n: dialect.constant(v, stored[n].type) for n, v in values.items()})

    new = [row(hash_key) for hash_key in hashes if hash_key not in known]
    for start in range(0, len(new), _ROWS_AT_ONCE):
        rows = sql.union_all(new[start : start + _ROWS_AT_ONCE])
        columns = ", ".join(dialect.quote(stored[name].name) for name in rows.named_selects)
        target = dialect.relation_sql(stored.relation)
        session.execute(f"INSERT INTO {target} ({columns})\n{dialect.render(rows)}")
