"""A load of the demo's group in a process of its own, which says when to strike."""

import itertools
import logging
import os
import sys

import vaultflow.core.engines.duck.database
import vaultflow.core.engines.postgres.database  # noqa: F401 - imported once, before the forks
from support.warehouse import Warehouse
from vaultflow.core.engines.session import Session
from vaultflow.core.run.results import RunFailed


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
