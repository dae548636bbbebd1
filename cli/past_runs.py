"""A project's runs, for `history`, `status` and `retry`.

The ledger says which there were, and how they ended. Prefect adds what the ledger must not or
cannot hold: the texts of errors, a live view, and the runs that never reached their target.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from vaultflow.cli.errors import WrongCall, blaming_the_call
from vaultflow.cli.options import Options
from vaultflow.cli.runs import RunOpener, request_for
from vaultflow.cli.server import prefect_server
from vaultflow.core.formats.project import is_project
from vaultflow.core.ledger.runs import RunEntry
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.history import Found, find_runs
from vaultflow.core.run.results import RunResult, State

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

# A server may hold the runs of many projects.
_ARTIFACTS_SEARCHED = 500


class PastRuns:
    def __init__(self, options: Options, folder: str | None, client: "SyncPrefectClient | None"):
        """Outside any project there is no `folder`, and all of Prefect's runs count."""
        self.options, self.folder, self.client = options, folder, client
        # By run id, of the runs that the ledger has.
        self.entries: dict[str, RunEntry] = {}

    def _in_the_ledger(self, name: str | None, limit: int) -> Found:
        if self.folder is None:
            return Found(name, [], [])
        with RunOpener(self.options).open(request_for(self.options)) as run, blaming_the_call():
            run.connections.is_leased = self._is_leased
            return find_runs(run, name, limit)

    def recent(self, name: str | None, limit: int) -> list[RunResult]:
        """Newest first: of a group, of a model's file, or of all."""
        found = self._in_the_ledger(name, limit)
        self.entries |= {entry.run_id: entry for entry, _ in found.runs}
        results = {result.id: result for _, result in found.runs}
        for told in islice(self._told(found.subject), limit):
            known = results.get(told.id)
            if known is None or known.state is told.state:
                results[told.id] = told
        for failure in found.failures:
            if not any(result.state is State.RUNNING for result in results.values()):
                self.options.screen().complain("warning", f"a ledger is not read: {failure}")
        return sorted(results.values(), key=lambda r: r.started or datetime.min)[::-1][:limit]

    def newest(self, name: str | None) -> RunResult:
        for result in self.recent(name, 1):
            return result
        problem = f"this project has had no run{f' of {name}' if name else ''}"
        remedy = "Name a group, or a model with its suffix. Give the --env that the run had."
        raise WrongCall(problem, remedy)

    def live(self, result: RunResult) -> RunResult | None:
        """A run as it last showed itself to Prefect."""
        from vaultflow.tasks.artifacts import read_results

        if not (self.client and result.flow_run_id):
            return None
        tries = read_results(self.client, flow_run_id=result.flow_run_id, limit=1)
        return next((told for told in tries if told.id == result.id), None)

    def _told(self, subject: str | None) -> Iterator[RunResult]:
        from vaultflow.tasks.artifacts import read_results

        if self.client:
            for told in read_results(self.client, subject, limit=_ARTIFACTS_SEARCHED):
                is_own = told.project_folder and self.folder in (None, told.project_folder)
                if is_own or told.id in self.entries:
                    yield told

    def _is_leased(self, name: str) -> bool:
        """In doubt, a run that has not ended is running."""
        from vaultflow.tasks.leases import is_leased

        return self.client is None or is_leased(self.client, name)


@contextmanager
def past_runs(options: Options, *, needs_prefect: bool = False) -> Iterator[PastRuns]:
    is_outside = options.project == "." and not is_project(Path())
    folder = None if is_outside else str(options.open_project().folder)
    with ExitStack() as stack:
        try:
            stack.enter_context(prefect_server(options.screen()))
            from prefect import get_client

            client = stack.enter_context(get_client(sync_client=True))
        except VaultflowError as failure:
            if needs_prefect or is_outside:
                raise
            options.screen().complain("warning", f"only the ledger is read: {failure.problem}")
            client = None
        yield PastRuns(options, folder, client)
