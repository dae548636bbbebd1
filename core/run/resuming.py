"""Going on from a try that did not finish."""

from pathlib import Path

from vaultflow.core.model.tables import Model
from vaultflow.core.run.history import History
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.readings import vault_uses
from vaultflow.core.run.results import ModelResult, State, TableResult
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.pipeline import DELETED, INSERTED, UPDATED


def resume(run: Run, run_or_flow_run_id: str) -> None:
    """Go on from its last try, unless that completed or the ledger has none."""
    models = list(filter(run.wanted, run.models))
    ledgers = {(model.layer, model.name): ledger_of(run, model) for model in models}
    earlier = History(run, models, ledgers.values()).last_try(run_or_flow_run_id)
    if earlier is None or earlier.state is State.COMPLETED:
        return
    # A target that was restored or replaced since has lost that try's rows with its entries.
    knowing = [
        ledger for ledger in {*ledgers.values()} if History(run, [], [ledger]).last_try(earlier.id)
    ]
    for part in earlier.models:
        if ledgers.get((part.layer, part.name)) not in knowing:
            part.tables, part.feeds = [], []
    log.info("Resuming under the load date %s.", earlier.load_date)
    run.resume(earlier)


def _earlier(run: Run, model: Model) -> ModelResult | None:
    parts = run.resumed.models if run.resumed else []
    own = [part for part in parts if (part.layer, part.name) == (model.layer, model.name)]
    # Files of one name in two folders cannot be told apart, so both load again.
    return own[0] if len(own) == 1 else None


def _completed_before(run: Run, model: Model) -> dict[str, TableResult]:
    tables = earlier.tables if (earlier := _earlier(run, model)) else []
    return {table.name: table for table in tables if table.state is State.COMPLETED}


def tested_before(run: Run, model: Model) -> list[TableResult]:
    """The feeds that passed their tests. This try tests only those that it reads."""
    feeds = earlier.feeds if (earlier := _earlier(run, model)) else []
    return [feed for feed in feeds if feed.state is State.COMPLETED]


def loaded_before(run: Run) -> dict[Path, list[TableResult]]:
    """By model file: the tables that need not be loaded again.

    A feed may have moved since. So a raw vault table is loaded again if it shares a feed with one
    that is. If the feed has not moved, it is then found unchanged.
    """
    if run.resumed is None:
        return {}
    loaded = {model.path: _completed_before(run, model) for model in run.models}
    feeds = [
        {(use.model.path, use.table.name) for use in uses} for uses in vault_uses(run).values()
    ]

    def is_loaded(path: Path, name: str) -> bool:
        return name in loaded[path]

    while split := next((own for own in feeds if len({is_loaded(*t) for t in own}) > 1), None):
        for path, name in split:
            loaded[path].pop(name, None)
    return {path: list(tables.values()) for path, tables in loaded.items()}


def count_earlier_try(run: Run, model: Model) -> None:
    """A table that was loaded again for its feed's sake shows its first load, if that was all.

    If it was refused, a key may have changed again, which cannot get a second row under one load
    date. So it is pending once more, to load a moment later.
    """
    earlier, tables = _completed_before(run, model), run.result_of(model).tables
    for position, table in enumerate(tables):
        if table.name not in earlier or table.transient:
            continue
        if table.state is State.COMPLETED and not table.written:
            tables[position] = earlier[table.name]
        elif table.state is State.FAILED and table.target not in run.loaded_later:
            log.info("The feed of %s has moved since its first try.", table.name)
            run.loaded_later.add(table.target)
            table.state = State.PENDING


def add_earlier_rows(run: Run) -> None:
    """Once, at the end: a table that was taken up again has written the rows of both tries."""
    for model, result in zip(run.models, run.result.models, strict=False):
        if (earlier := _earlier(run, model)) is None:
            continue
        tables = {table.name: table for table in earlier.tables}
        for table in result.tables:
            before = tables.get(table.name, table)
            if before is table:
                continue
            for counter in before.counts.keys() & {INSERTED, UPDATED, DELETED}:
                table.counts[counter] = table.counts.get(counter, 0) + before.counts[counter]
        tested = {feed.name: feed for feed in tested_before(run, model)}
        result.feeds = [tested.get(f.name, f) if f.unchanged else f for f in result.feeds]
