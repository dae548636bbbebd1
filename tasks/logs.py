"""Sending vaultflow's log to the Prefect run that is current, without a user error's traceback."""

import logging

from prefect.exceptions import MissingContextError
from prefect.logging import get_run_logger

from vaultflow.core.model.base import VaultflowError


class _ToCurrentRun(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            logger = get_run_logger()
        except MissingContextError:
            logging.getLogger().handle(record)
        else:
            is_sql = hasattr(record, "is_sql")
            level = logging.INFO if is_sql else record.levelno
            logger.log(level, "%s", record.getMessage(), extra={"is_sql": is_sql})


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(failure := record.exc_info[1], VaultflowError):
        record.msg, record.args, record.exc_info = "%s", (str(failure),), None
    return True


def _not_sql(record: logging.LogRecord) -> bool:
    return not getattr(record, "is_sql", False)


def connect_logs() -> None:
    log = logging.getLogger("vaultflow")
    if not any(isinstance(handler, _ToCurrentRun) for handler in log.handlers):
        log.addHandler(_ToCurrentRun())
        log.setLevel(logging.DEBUG)
        log.propagate = False
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_without_traceback)
    # A load's SQL belongs on its task's page, and would drown a terminal.
    for console in logging.getLogger().handlers:
        console.addFilter(_not_sql)
