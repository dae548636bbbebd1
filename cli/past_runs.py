"""A project's runs, for `history`, `status` and `retry`.

The ledger says which there were, and how they ended. Prefect adds what the ledger must not or
cannot hold: the texts of errors, a live view, and the runs that never reached their target.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from vaultflow.cli.errors import WrongCall, blaming_the_call
from vaultflow.cli.options import Options
from vaultflow.cli.runs import RunOpener, request_for
from vaultflow.cli.server import prefect_server
from vaultflow.core.formats.environments import ENVIRONMENTS_FOLDER
from vaultflow.core.formats.project import is_project
from vaultflow.core.ledger.runs import RunEntry
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.history import Found, find_runs
from vaultflow.core.run.results import RunResult, State
from vaultflow.core.run.reviewing import share_environments

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

# A server may hold the runs of many projects.
_ARTIFACTS_SEARCHED = 500
# The run that is wanted is nearly always among the last few, and a large group's are slow to read.
_DEPTHS = (20, _ARTIFACTS_SEARCHED)
# What `--env` and the page call the runs that were given no environment.
_DEFAULT = "default"


class PastRuns:
    def __init__(
        self,
        options: Options,
        folder: str | None,
        client: "SyncPrefectClient | None",
        environments: list[str] | None,
    ):
        """Outside any project there is no `folder`, and all of Prefect's runs count."""
        self.options, self.folder, self.client = options, folder, client
        # Only their runs count. None if the call names none.
        self.environments = environments
        self._warned: set[str] = set()
        # By run id, of the runs that the ledger has.
        self.entries: dict[str, RunEntry] = {}
        # The ids of the runs that went to another warehouse than this call leads to.
        self.elsewhere: set[str] = set()

    def _in_the_ledger(self, name: str | None, limit: int) -> Found:
        if self.folder is None:
            return Found(name, [], [], [])
        with RunOpener(self.options).open(request_for(self.options)) as run, blaming_the_call():
            run.connections.is_leased = self._is_leased
            return find_runs(run, name, limit)

    def recent(self, name: str | None, limit: int) -> list[RunResult]:
        """Newest first: of a group, of a model's file, or of all."""
        # Environments may share a ledger, so its last runs may all be another's.
        for depth in (limit, *(more for more in _DEPTHS if more > limit)):
            found = self._in_the_ledger(name, depth)
            results = {result.id: result for _, result in found.runs if self._counts(result)}
            if len(results) >= limit or len(found.runs) < depth:
                break
        self.entries |= {entry.run_id: entry for entry, _ in found.runs}
        for told in islice(filter(self._counts, self._told(found.subject)), limit):
            is_here = not found.warehouses or set(told.warehouses) <= set(found.warehouses)
            if not (is_here or told.id in self.entries):
                self.elsewhere.add(told.id)
            known = results.get(told.id)
            if known is None or known.state is told.state:
                results[told.id] = told
        if not any(result.state is State.RUNNING for result in results.values()):
            for failure in sorted(set(map(str, found.failures)) - self._warned):
                self._warned.add(failure)
                self.options.screen().complain("warning", f"a ledger is not read: {failure}")
        return sorted(results.values(), key=lambda r: r.started or datetime.min)[::-1][:limit]

    def newest(self, name: str | None) -> list[RunResult]:
        """The run that stands for each environment and warehouse, newest first. Never none."""
        for depth in _DEPTHS:
            results = self.recent(name, depth)
            own = (run for run in results if self.environments or not run.environments)
            loads = (run for run in own if not (run.structure_only or run.id in self.elsewhere))
            if len(results) < depth or any(loads):
                break
        if not results:
            problem = f"this project has had no run{f' of {name}' if name else ''}"
            if self.environments is not None:
                problem += f" in the environment {', '.join(self.environments) or _DEFAULT}"
            remedy = "Name a group, or a model with its suffix. Give the --env that the run had."
            raise WrongCall(problem, remedy)
        if self.folder is None:  # The environments of two projects have nothing in common.
            results = [run for run in results if run.project_folder == results[0].project_folder]
        standing = []
        while results:
            alike = [run for run in results if self._share_a_place(run, results[0])]
            standing.append(_standing(alike))
            results = [run for run in results if run not in alike]
        standing.sort(key=lambda run: run.started or datetime.min, reverse=True)
        chosen = self.own_run(standing)
        if chosen.id in self.elsewhere:
            return standing
        # An older run may have gone to a warehouse that the project has left.
        older = standing[standing.index(chosen) + 1 :]
        return [run for run in standing if not (run in older and self._went_by_variables(run))]

    def own_run(self, newest: list[RunResult]) -> RunResult:
        """Of what `newest` gives: the one that this call leads to, or else the newest."""
        return min(newest, key=lambda run: (bool(run.environments), run.id in self.elsewhere))

    def place_of(self, result: RunResult) -> str:
        if self._went_by_variables(result):
            return ", ".join(result.warehouses) or "another warehouse"
        return environment_of(result)

    def option_for(self, result: RunResult) -> str:
        """What a call needs to find it."""
        if self._went_by_variables(result):
            return "only the --env and --var that it had"
        return " ".join(f"--env {name}" for name in result.environments or [_DEFAULT])

    def _went_by_variables(self, result: RunResult) -> bool:
        has_own_environment = self.environments is not None or not result.environments
        return has_own_environment and result.id in self.elsewhere

    def _share_a_place(self, one: RunResult, other: RunResult) -> bool:
        if not share_environments(one, other):
            return False
        if self.elsewhere.isdisjoint((one.id, other.id)):
            return True
        places, others = set(one.warehouses), set(other.warehouses)
        return places <= others or others <= places

    def _counts(self, result: RunResult) -> bool:
        if self.environments is None:
            return True
        folder = self.folder or result.project_folder
        asked = RunResult(id="", name="", project_folder=folder, environments=self.environments)
        return share_environments(result, asked)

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


def _standing(runs: list[RunResult]) -> RunResult:
    """The newest load. A later run of the structure counts only if it alone has not ended well."""
    load = next((run for run in runs if not run.structure_only), runs[0])
    is_open = (State.RUNNING, State.FAILED, State.CANCELLED)
    return runs[0] if runs[0].state in is_open and load.state not in is_open else load


def environment_of(result: RunResult) -> str:
    return ", ".join(result.environments) or _DEFAULT


def _names_no_environment(options: Options) -> bool:
    """A project's own environment of that name comes first."""
    if options.env != [_DEFAULT] or Path(_DEFAULT).is_file():
        return False
    folder = Path(options.project)
    files = (folder / _DEFAULT, *(folder / ENVIRONMENTS_FOLDER).glob(f"{_DEFAULT}.*"))
    return not any(file.is_file() for file in files)


@contextmanager
def past_runs(options: Options, *, needs_prefect: bool = False) -> Iterator[PastRuns]:
    environments = options.environments() or None
    if _names_no_environment(options):
        options, environments = replace(options, env=[]), []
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
        yield PastRuns(options, folder, client, environments)
