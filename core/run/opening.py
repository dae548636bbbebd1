"""Choosing a run's models, and opening them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import Finding, Location, VaultflowError, choices, error
from vaultflow.core.model.hop_hints import spelled
from vaultflow.core.model.tables import Layer, Model
from vaultflow.core.model.variables import STAND_INS
from vaultflow.core.run.layers import layer_of, open_model
from vaultflow.core.run.selection import select_tables
from vaultflow.core.run.state import Run


def open_models(run: Run) -> list[Finding]:
    """Fill `run.models`. The errors returned stop a run whatever its settings say."""
    findings: list[Finding] = []
    paths, at = _paths(run)
    for path in paths:
        try:
            run.models.append(_as_loaded(run, open_model(run.project, path, at)))
            findings += run.models[-1].remarks
        except VaultflowError as failure:
            findings.append(failure.finding)
    if any(finding.is_error for finding in findings):
        return findings
    spelled_out = repr(run.models)
    run.has_run_variables = any(stand_in in spelled_out for stand_in in STAND_INS.values())
    bind_run_variables(run)
    findings += _check_record_source_group(run)
    if run.request.model and run.writes and run.models[0].read_only:
        key = spelled(run.models[0].at, "read_only", hop="readOnlyExistingVault")
        problem = f"this vault is read-only: its configuration sets {key}"
        findings.append(error(run.models[0].at, problem, "Update the models that read it instead."))
    if names := run.request.selected_table_names:
        try:
            run.selection = select_tables(run.models, names)
        except VaultflowError as failure:
            findings.append(failure.finding)
    for model in run.models:
        if not model.settings.target:
            problem = "the model's configuration names no target connection"
            key = spelled(model.at, "target", hop="targetDatabase")
            findings.append(error(model.at, problem, f"Set its {key}."))
        chosen = [t for t in model.tables if run.selection is None or t.name in run.selection]
        logical = list(filter(model.is_logical, chosen))
        if run.writes and logical and not any(map(model.owns, chosen)):
            problem = f"there is nothing to load: {logical[0]} is logical, and no other is left"
            findings.append(error(logical[0].at, problem, "Give it a source, or select another."))
    return findings


def bind_run_variables(run: Run) -> None:
    """Open the models again with the run's values, of which the load date waits for the lock."""
    if run.has_run_variables:
        request = run.request
        project = Project(
            request.project, request.variables | run.own_variables, request.environments
        )
        run.models = [_as_loaded(run, open_model(project, model.path)) for model in run.models]


def _as_loaded(run: Run, model: Model) -> Model:
    """Replayed rows are no delivery to count or compare. The tests of single rows chose them."""
    if run.replayed is None:
        return model
    untested = {name: feed.but(tests=(), tested_parts=()) for name, feed in model.feeds.items()}
    return model.but(feeds=untested)


def _check_record_source_group(run: Run) -> Iterator[Finding]:
    """A misspelt group would read no feed, and complete. It may be that of another vault."""
    wanted = run.settings.record_source_group
    vaults = [model for model in run.models if model.layer is Layer.DATA_VAULT]
    if not wanted or not vaults or wanted in _feed_groups(vaults):
        return
    if wanted not in (known := _feed_groups([*vaults, *other_models(run)])):
        problem = f"record_source_group is '{wanted}', and no feed is in that group"
        yield error(None, problem, choices(wanted, known, "groups"))


def _feed_groups(models: list[Model]) -> set[str]:
    return {feed.group for model in models for feed in model.feeds.values() if feed.group}


def _paths(run: Run) -> tuple[list[Path], Location | None]:
    request, project = run.request, run.project
    if request.model:
        path = project.model_file(request.model)
        if layer_of(path) not in request.layers:
            problem = f"{path.name} is a {layer_of(path).label} model"
            raise VaultflowError(problem, f"Load it with `vaultflow {layer_of(path)} update`.")
        return [path], None
    names = project.groups.names()
    if not request.group and len(names) != 1:
        remedy = choices("", names, "groups") if names else "Name a model, or add a group."
        raise VaultflowError(f"the project has {len(names)} groups, and none is named", remedy)
    group = project.group(request.group or names[0])
    paths = [path for path in project.group_paths(group) if layer_of(path) in request.layers]
    if not paths:
        remedy = "List a model in the group, or include a layer that has one."
        raise VaultflowError(f"group '{group.name}' has no model to run", remedy, group.at)
    return paths, group.at


def other_models(run: Run) -> Iterator[Model]:
    """The project's raw vaults, and whatever else a group loads. A draft claims nothing."""
    project = run.project
    paths = {path for path in project.model_files() if Layer.of(path) is Layer.DATA_VAULT}
    paths.update(project.grouped_paths())
    own = {model.path.resolve() for model in run.models}
    for path in sorted({path.resolve() for path in paths} - own):
        with suppress(VaultflowError):  # A broken model fails its own run.
            yield open_model(project, path)
