"""Loads in a process of their own, for tests that strike it."""

import itertools
import logging
import multiprocessing
import os
import signal
import sys
from contextlib import suppress

import vaultflow.core.engines.duck.database
import vaultflow.core.engines.postgres.database  # noqa: F401 - imported once, before the forks
from support.warehouse import Warehouse
from vaultflow.core.engines.session import Session
from vaultflow.core.run.entries import Entry
from vaultflow.core.run.results import RunFailed

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__])


def load_and_die(folder, urls, group, date, table):
    """Be killed when a table's statements have run, and the ledger does not know yet."""
    os.environ |= {f"VAULTFLOW_CONNECTION_{name.upper()}": url for name, url in urls.items()}
    logging.disable()
    record = Entry.record

    def fatal(entry, outcome):
        if entry.script.table == table:
            os.kill(os.getpid(), signal.SIGKILL)
        record(entry, outcome)

    Entry.record = fatal
    with suppress(RunFailed):
        Warehouse(folder, "", urls).update(group, date)


def load_and_signal(folder, url, date, signal_at, pipe, api, staging):
    """Send a word at statement number `signal_at`; with none, send their number at the end."""
    os.environ["VAULTFLOW_CONNECTION_SHOPWAREHOUSE"] = url
    logging.disable()
    statements, advance = itertools.count(1), Session.advance

    def counted(session):
        if next(statements) == signal_at:
            pipe.send("now")
        advance(session)

    Session.advance = counted
    settings = {"parallel_pipeline_copies": 2, "pipeline_staging_folder": str(staging)}
    if api:
        os.environ |= {"PREFECT_API_URL": api, "PREFECT_CLIENT_MAX_RETRIES": "0"}
        from vaultflow.flows import resource_group_update

        try:
            resource_group_update("shop", str(folder), load_date=date, settings=settings)
        except Exception:
            os._exit(1)  # Prefect would wait, at exit, to deliver its logs.
        os._exit(0)
    try:
        Warehouse(folder, "", {}).update("shop", date, settings)
    except RunFailed:
        sys.exit(1)
    pipe.send(next(statements))
