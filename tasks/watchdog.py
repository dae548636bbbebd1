"""A small process that outlives a killed run, to tell Prefect and to correct its cards.

Nobody else would for a run that a command or a program has started, or one whose runner has been
killed with it.
"""

import os
import subprocess
import sys
from contextlib import suppress
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.context import FlowRunContext
from prefect.settings import get_current_settings
from prefect.states import Crashed

from vaultflow.core.run.results import RunResult
from vaultflow.core.run.state import Run, log
from vaultflow.tasks.artifacts import Artifacts

# It imports nothing unless its pipe closes without a word, which the death of a process does.
_WAIT = "import os, sys; os.read(0, 1) or os.execv(sys.executable, sys.argv[1:])"
# The run's result as it began, for one that dies before it has any card.
_RESULT = "_VAULTFLOW_WATCHED_RUN"


class Watchdog:
    def __init__(self, run: Run) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        context = FlowRunContext.get()
        if context is None or context.detached:  # A task's own process may end before its flow.
            return
        python = sys.executable
        # The command has the address and the login of a local server in no variable.
        server = get_current_settings().api.to_environment_variables(exclude_unset=True)
        try:
            self._process = subprocess.Popen(
                [python, "-I", "-S", "-c", _WAIT, python, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | server | {_RESULT: run.result.model_dump_json()},
                start_new_session=True,  # Or a signal to the run's process group would end it too.
            )
        except OSError as failure:
            log.warning("If this run is killed, its page will not say so: %s", failure)

    def close(self) -> None:
        """The run has spoken for itself."""
        if self._process:
            with suppress(OSError):
                self._process.communicate(b".")


def _after_death(began: RunResult) -> None:
    from vaultflow.tasks.corrections import correct_cards

    with get_client(sync_client=True) as client:
        flow_run = client.read_flow_run(UUID(began.flow_run_id))
        state = flow_run.state
        # A flow that is suspended in the middle of a wave goes on in another process.
        if state is None or state.is_paused() or flow_run.run_count != began.tries:
            return
        artifacts = Artifacts(client, flow_run.id)
        is_shown = any(shown.id == began.id for shown in artifacts.adopt())
        if state.is_completed():  # A flow that began a wave only for its id and load date.
            if is_shown:
                artifacts.withdraw(began.subject)
            return
        if state.is_running():
            state = Crashed(message="Its process was killed.")
            client.set_flow_run_state(flow_run.id, state, force=True)
        if not (is_shown or began.is_wave):
            artifacts = Artifacts(client, flow_run.id)
            artifacts.follow_earlier_try(began)
            artifacts.show(began)
        correct_cards(client, flow_run, state)


if __name__ == "__main__":
    _after_death(RunResult.model_validate_json(os.environ[_RESULT]))
