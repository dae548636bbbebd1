"""A project's runs, for `history`, `status` and `retry`.

The ledger says which there were, and how they ended. Prefect adds what the ledger must not or
cannot hold: the texts of errors, a live view, and the runs that never reached their target.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from vaultflow.cli.errors import WrongCall, blaming_the_call
from vaultflow.cli.options import Options
from vaultflow.cli.runs import RunOpener, request_for
from vaultflow.cli.server import prefect_server
from vaultflow.core.ledger.runs import RunEntry
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.history import Found, find_runs
from vaultflow.core.run.results import RunResult, State

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

# A server may hold the runs of many projects.
_ARTIFACTS_SEARCHED = 500


class PastRuns:
    def __init__(self, options: Options, client: "SyncPrefectClient | None") -> None:
        self.options, self.client = options, client
        self.request, self._opener = request_for(options), RunOpener(options)
        # By run id, of the runs that the ledger has.
        self.entries: dict[str, RunEntry] = {}

    def recent(self, name: str | None, limit: int) -> list[RunResult]:
        """Newest first: of a group, of a model's file, or of all."""
        with self._opener.open(self.request) as run, blaming_the_call():
            run.connections.is_leased = self._is_leased
            found = find_runs(run, name, limit)
        self.entries |= {entry.run_id: entry for entry, _ in found.runs}
        results = {result.id: result for _, result in found.runs}
        for told in islice(self._told(found), limit):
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

    def _told(self, found: Found) -> Iterator[RunResult]:
        """Outside any project, those of all."""
        from vaultflow.tasks.artifacts import read_results

        if self.client:
            for told in read_results(self.client, found.subject, limit=_ARTIFACTS_SEARCHED):
                is_own = told.id in self.entries or told.project_folder == self.request.project
                if is_own or not found.is_project:
                    yield told

    def _is_leased(self, name: str) -> bool:
        """In doubt, a run that has not ended is running."""
        from vaultflow.tasks.leases import is_leased

        return self.client is None or is_leased(self.client, name)


@contextmanager
def past_runs(options: Options, *, needs_prefect: bool = False) -> Iterator[PastRuns]:
    options.open_project()  # A wrong folder is said before a server is started.
    with ExitStack() as stack:
        try:
            stack.enter_context(prefect_server(options.screen()))
            from prefect import get_client

            client = stack.enter_context(get_client(sync_client=True))
        except VaultflowError as failure:
            if needs_prefect:
                raise
            options.screen().complain("warning", f"only the ledger is read: {failure.problem}")
            client = None
        yield PastRuns(options, client)
