"""From a command line to the Requests that it means, and to runs that only read."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from vaultflow.cli.errors import WrongCall, is_about_the_call
from vaultflow.cli.options import Options
from vaultflow.cli.server import prefect_server
from vaultflow.core.actions.scope import Scope
from vaultflow.core.engines.database import Address
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings, settings_from
from vaultflow.core.model.tables import Layer, Model
from vaultflow.core.run import preview
from vaultflow.core.run.opening import open_models
from vaultflow.core.run.state import Request, Run, started
from vaultflow.deployments.targets import model_files, relative


def request_for(options: Options, **what: Any) -> Request:
    return Request(
        project=str(options.open_project().folder),
        variables=options.variables(),
        environments=tuple(options.environments()),
        **what,
    )


def named(target: str | None) -> dict[str, str | None]:
    """A word of the command line as a Request's model or group."""
    is_file = target and (Layer.of(target) or target.endswith((".yaml", ".yml")) or "/" in target)
    return {"model" if is_file else "group": target}


def requests_for(options: Options, targets: Sequence[str]) -> list[Request]:
    """Without targets: every group, and every model that is in none."""
    if targets:
        requests = [request_for(options, **named(target)) for target in targets]
        for request in requests:
            refuse_wrong_names(request)
        return requests
    project, whole = options.open_project(), request_for(options)
    grouped = set(project.grouped_paths())
    requests = [whole.but(group=name) for name in project.groups.names()]
    loose = (path for path in model_files(project) if path not in grouped)
    requests += [whole.but(model=relative(project, path)) for path in loose]
    if not requests:
        problem = f"{project.folder} has no group and no model"
        raise WrongCall(problem, "Name another project with --project, or add a model.")
    return requests


def requests_but_drafts(options: Options, targets: Sequence[str]) -> list[Request]:
    """For commands that only read. A faulty model that no group lists does not stop them."""
    requests = requests_for(options, targets)
    if targets:
        return requests
    faults = {request.model: _first_fault(request) for request in requests if request.model}
    finished = [request for request in requests if not (request.model and faults[request.model])]
    if not finished:
        return requests
    for model, fault in faults.items():
        if fault:
            options.screen().complain("warning", f"{model} is left out, as unfinished: {fault}")
    return finished


def requests_to_audit(options: Options, targets: Sequence[str]) -> list[Request]:
    """Without groups nothing tells a draft from a broken model, which an audit must not pass."""
    chosen = requests_but_drafts if options.open_project().groups.names() else requests_for
    return chosen(options, targets)


def models_of(request: Request) -> list[Model]:
    """No database is opened."""
    with started(request, Settings(), {}, writes=False) as run:
        return Scope.opened(run).models


def _first_fault(request: Request) -> str | None:
    with started(request, Settings(), {}, writes=False) as run:
        errors = (finding for finding in preview.check(run, live=False) if finding.is_error)
        return next((run.mask(finding.problem) for finding in errors), None)


def refuse_wrong_names(request: Request) -> None:
    """Raise WrongCall for a group, model or table that is not there. Other faults are the run's."""
    with started(request, Settings(), {}, writes=False) as run:
        try:
            findings = open_models(run)
        except VaultflowError as failure:
            findings = [failure.finding]
    for finding in findings:
        if finding.is_error and is_about_the_call(finding):
            raise WrongCall(finding.problem, finding.remedy, finding.at)


class RunOpener:
    """Opens runs that write nothing. Prefect is imported only if there is a block to read."""

    def __init__(self, options: Options, chosen: str | dict[str, Any] | None = None) -> None:
        """`chosen` takes the place of the call's --settings."""
        self.blocks: dict[str, Address] = {}
        chosen = options.chosen_settings() if chosen is None else chosen
        if isinstance(chosen, str) or chosen.get("connections"):
            with prefect_server(options.screen()):
                from vaultflow.blocks.loading import load_addresses, load_settings

                self.settings = load_settings(chosen)
                self.blocks = load_addresses(self.settings)
        else:
            self.settings = settings_from(chosen)

    def open(self, request: Request) -> AbstractContextManager[Run]:
        return started(request, self.settings, self.blocks, writes=False)
