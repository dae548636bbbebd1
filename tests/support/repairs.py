"""Running a repair without Prefect, and an undo in a process that is killed on its way."""

import itertools
import logging
import os
import signal

from vaultflow.core.engines.session import Session
from vaultflow.core.model.settings import Settings
from vaultflow.core.repair.undo.undoing import undo as undo_loads
from vaultflow.core.run.state import Request, started


def act_on(warehouse, group, action, **parameters):
    return _act(warehouse.folder, group, action, {}, **parameters)


def undo(warehouse, group=None, *, settings=None, confirm=True, **parameters):
    return _act(warehouse.folder, group, undo_loads, settings or {}, confirm=confirm, **parameters)


def _act(folder, group, action, settings, **parameters):
    request = Request(project=str(folder), group=group)
    with started(request, Settings(**settings), {}, writes=False) as run:
        return action(run, **parameters)


def undo_and_die(folder, urls, statement):
    """Be killed before the statement of that number."""
    os.environ |= {f"VAULTFLOW_CONNECTION_{name.upper()}": url for name, url in urls.items()}
    logging.disable()
    statements, advance = itertools.count(1), Session.advance

    def counted(session):
        if next(statements) == statement:
            os.kill(os.getpid(), signal.SIGKILL)
        advance(session)

    Session.advance = counted
    _act(folder, None, undo_loads, {}, confirm=True)
