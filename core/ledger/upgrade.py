"""From format 1, in which `vaultflow_state` held all that a warehouse remembered."""

from contextlib import suppress
from datetime import datetime

from vaultflow.core.compile.dimensional.fact.writes import LAST_BATCH
from vaultflow.core.engines.session import DatabaseError, Session
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Relation, Table
from vaultflow.core.sql.trees import cols, select, table


def take_over_state(
    ledger: Ledger, session: Session, state: Table, run_id: str, now: datetime
) -> None:
    """Keep each fact's last batch, and drop the table. It is safe to repeat after a kill.

    Its other rows are markers of SQL that is now written otherwise, and could not hold again.
    """
    names = [state[name].name for name in ("table_name", "value", "load_date")]
    is_batch = sql.eq(sql.col(state["marker"].name), LAST_BATCH)
    batches = select(cols(names), table(state.relation), where=is_batch)
    loads = []
    for fact, checksum, load_date in session.query(ledger.dialect.render(batches)).values:
        name = ledger_name(Relation(fact, state.relation.schema))
        if not ledger.newest(name):
            loads.append(
                TableLoad(
                    run_id=run_id,
                    table_name=name,
                    loader="",
                    load_date=load_date,
                    recorded_at=now,
                    marks={LAST_BATCH: checksum},
                )
            )
    if loads:
        ledger.remember(ledger.record(session, loads))
    with suppress(DatabaseError), ledger.database.translated_errors():
        # A role that does not own it leaves it, and the ledger's newer marks count.
        session.change_structure([f"DROP TABLE {ledger.dialect.relation_sql(state.relation)}"])
