"""The tables that an update is to load, so that one that stops can name those it has left out."""

from contextlib import suppress

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Model
from vaultflow.core.run.opening import open_models
from vaultflow.core.run.results import ModelResult, TableResult
from vaultflow.core.run.resuming import loaded_before, tested_before
from vaultflow.core.run.state import Run


def planned_models(run: Run) -> list[ModelResult]:
    """With what an earlier try has done."""
    loaded = loaded_before(run)
    return [
        ModelResult(
            name=model.name,
            layer=model.layer,
            path=model.path.name,
            target=model.settings.target,
            tables=loaded.get(model.path, []),
            feeds=tested_before(run, model),
            planned=_queued(run, model) if run.loads else [],
        )
        for model in run.models
    ]


def _queued(run: Run, model: Model) -> list[TableResult]:
    return [
        TableResult(
            name=table.name,
            kind=table.kind,
            pipeline="",
            target=model.id_of(table).key,
            reads=sorted(read.key for read in model.reads(table)),
        )
        for table in run.wanted(model)
    ]


def name_unreached_tables(run: Run) -> None:
    """For a run that has ended before its check had the models. Unreadable ones name nothing."""
    if run.result.models:
        return
    run.models = []
    with suppress(VaultflowError):
        if not any(finding.is_error for finding in open_models(run)):
            run.result.models = planned_models(run)
            run.result.settle()
