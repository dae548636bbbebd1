"""What the ledger remembers of a feed's tests, once its tables have loaded."""

import uuid
from collections.abc import Mapping, Sequence

from vaultflow.core.model.tables import TableId
from vaultflow.core.run.ledgers import last_load, ledger_for
from vaultflow.core.run.results import State, TableResult
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run


def remember_good_deliveries(
    run: Run, scripts: Sequence[Script], results: Mapping[TableId, TableResult]
) -> None:
    """Only a delivery that has loaded is one to compare with.

    A file with each row twice may pass `max_drop`, and fail its satellite. The corrected one then
    has half of its rows, and must not be stopped for that.
    """
    for script in (own for own in scripts if own.is_feed):
        readers = (own for own in scripts if script.target in {own.target, *own.waits_for})
        last, ledger = last_load(run, script), ledger_for(run, script)
        is_loaded = all(results[own.target].state is State.COMPLETED for own in readers)
        if last and is_loaded and (marks := last.marks | last.measured) != last.marks:
            good = last.model_copy(update={"load_id": uuid.uuid4().hex, "marks": marks})
            with ledger.database.session() as session:
                ledger.remember(ledger.record(session, [good]))
