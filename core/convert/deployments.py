"""The deployments of a converted project: those that it had, and its workflows' updates."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vaultflow.core.convert.places import Places
from vaultflow.core.convert.workflows import Update, read_workflow
from vaultflow.core.model.base import Finding, VaultflowError, warning
from vaultflow.core.model.project.options import DeploymentOptions, deployment_name
from vaultflow.core.model.tables import model_stem


@dataclass(frozen=True)
class Deployments:
    places: Places
    # Takes the secrets out of variables.
    public: Callable[[Mapping[str, str]], dict[str, str]]
    new_files: Container[Path]
    notes: list[Finding]

    def converted(self) -> dict[str, DeploymentOptions]:
        project, updates = self.places.project, list[Update]()
        before = project.options.deployments
        found = {name: self._carried_over(given) for name, given in before.items()}
        for path in sorted(project.folder.rglob("*.hwf")):
            try:
                updates += read_workflow(path, project.home, self.notes)
            except VaultflowError as failure:
                self.notes.append(failure.finding)
        for update in updates:
            self._add(found, update, [other for other in updates if other.flow == update.flow])
        return found

    def _add(
        self, found: dict[str, DeploymentOptions], update: Update, same_flow: list[Update]
    ) -> None:
        """An update sets up its target's own deployment, unless others want that differently."""
        target, places = update.target, self.places
        if isinstance(target, Path):
            exists, usual = places.model(target) in self.new_files, model_stem(target)
            identity = {"model": places.relative(target, places.folder)}
            shared = [path.name for path in places.project.model_files()].count(target.name) > 1
        else:
            exists, usual = target in places.project.groups.names(), target
            identity, shared = {"group": target}, False
        if not exists:
            self.notes.append(warning(update.at, f"an update is left out: there is no {target}"))
            return
        shared |= any(u.target == target and u.parameters != update.parameters for u in same_flow)
        name = f"{update.flow}/{deployment_name(usual)}"
        options = DeploymentOptions(parameters=self._parameters(update.parameters))
        if shared or found.get(name, options).parameters != options.parameters:
            name += f"-{deployment_name(update.at.file.stem)}"
            options = options.but(parameters=identity | options.parameters)
        while found.setdefault(name, options).parameters != options.parameters:
            name += "-2"

    def _carried_over(self, deployment: DeploymentOptions) -> DeploymentOptions:
        schedules = (s.but(parameters=self._parameters(s.parameters)) for s in deployment.schedules)
        parameters = self._parameters(deployment.parameters)
        return deployment.but(parameters=parameters, schedules=tuple(schedules))

    def _parameters(self, given: Mapping[str, Any]) -> dict[str, Any]:
        parameters = {name: value for name, value in given.items() if name != "load_date"}
        if isinstance(variables := parameters.pop("variables", None), dict):
            public = self.public({name: str(value) for name, value in variables.items()})
            parameters |= {"variables": public} if public else {}
        if model := parameters.get("model"):
            parameters["model"] = self.places.listed(str(model), self.places.project.options_at)
        return parameters
