"""What one load writes into the ledger."""

from collections.abc import Mapping

from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run


class Entry:
    def __init__(self, run: Run, script: Script, session: Session) -> None:
        self.run, self.script, self.session = run, script, session
        self.ledger = run.ledgers[session.lender.identity, script.schema.lower()]
        self.last = self.ledger.newest(ledger_name(script.relation), script.loader)
        self._started = run.clock()
        self._recorded: list[TableLoad] = []

    def record(self, counts: Mapping[str, int]) -> None:
        run, script, now = self.run, self.script, self.run.clock()
        load = TableLoad(
            run_id=run.id,
            table_name=ledger_name(script.relation),
            loader=script.loader,
            load_date=run.result.load_date or run.now,
            recorded_at=now,
            kind=script.kind,
            counts=dict(counts),
            seconds=(now - self._started).total_seconds(),
            definition=dict(script.definition),
            latest_load_date=script.latest_load_date,
        )
        self._recorded = self.ledger.record(self.session, [load])

    def committed(self) -> None:
        self.ledger.remember(self._recorded)
