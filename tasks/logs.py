"""Sending vaultflow's log to the Prefect run that is current, and keeping that log short."""

import logging
import re

from prefect.exceptions import MissingContextError
from prefect.logging import get_run_logger

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.results import RunFailed
from vaultflow.tasks.run_names import OWN_FLOWS

# Prefect's lines that tell nothing new: a run's first name, and that vaultflow's hook has run.
_ROUTINE = re.compile(r"Beginning flow run |(Running hook|Hook) 'keep_page_true' ")
# It goes on to quote the whole error, on one line.
_FINISHED = re.compile(r"Finished in state \w+")


class _ToCurrentRun(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            logger = get_run_logger()
        except MissingContextError:
            logging.getLogger().handle(record)
        else:
            extra = {"is_sql": hasattr(record, "is_sql")}
            logger.log(record.levelno, "%s", record.getMessage(), extra=extra)


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(failure := record.exc_info[1], VaultflowError):
        if isinstance(failure, RunFailed) and _is_of_own_flow(record):
            return False  # The run's summary has said it.
        record.msg, record.args, record.exc_info = "%s", (str(failure),), None
    return True


def _is_of_own_flow(record: logging.LogRecord) -> bool:
    return getattr(record, "flow_name", None) in OWN_FLOWS


def _tells_something(record: logging.LogRecord) -> bool:
    """A task says what it has done, and its state is on the run's page."""
    if not _is_of_own_flow(record):
        return True
    message = record.getMessage()
    if finished := _FINISHED.match(message):
        record.msg, record.args = f"{finished[0]}.", None
        # A cancelled run is still Running to its own process, since its runner ends it.
        return record.name == "prefect.flow_runs" and not finished[0].endswith("Running")
    return not _ROUTINE.match(message)


def _not_sql(record: logging.LogRecord) -> bool:
    return not getattr(record, "is_sql", False)


def shorten_prefects_logs() -> None:
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_without_traceback)
        logging.getLogger(name).addFilter(_tells_something)


def connect_logs() -> None:
    log = logging.getLogger("vaultflow")
    if not any(isinstance(handler, _ToCurrentRun) for handler in log.handlers):
        log.addHandler(_ToCurrentRun())
        log.setLevel(logging.DEBUG)
        log.propagate = False
    shorten_prefects_logs()
    # A load's SQL belongs on its task's page, and would drown a terminal.
    for console in logging.getLogger().handlers:
        console.addFilter(_not_sql)
