"""One deployment per group and per model, with what `vaultflow.yaml` says about each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ParameterTypeError
from prefect.types.entrypoint import EntrypointType

from vaultflow import flows
from vaultflow.core.export.places import without_credentials
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.yaml.files import place_of
from vaultflow.core.model.base import VaultflowError, choices, repeated
from vaultflow.core.model.project.connections import passwords_in
from vaultflow.core.model.project.options import DeploymentOptions, deployment_name
from vaultflow.core.model.project.secrets import SECRET_NAME
from vaultflow.core.model.settings import settings_from
from vaultflow.core.model.tables import Layer, model_stem
from vaultflow.core.run.layers import layer_of
from vaultflow.deployments.descriptions import description, tags
from vaultflow.deployments.forms import run_form
from vaultflow.deployments.schedules import prefect_schedule
from vaultflow.deployments.targets import model_files, relative
from vaultflow.flows.model_updates import MODEL_FLOWS
from vaultflow.flows.parameters import Parameters, merged, refuse_lasting

_MODEL_FLOWS: tuple[tuple[Layer, Flow[..., Any]], ...] = (
    *MODEL_FLOWS.items(),
    (Layer.DATA_VAULT, flows.dimensional_publish),
)
_GROUP_FLOWS: tuple[Flow[..., Any], ...] = (
    flows.resource_group_update,
    flows.verify_warehouse,
    flows.undo_load,
    flows.erase_person,
    flows.replay_rejects,
    flows.rebuild_tables,
    flows.measure_data_quality,
    flows.harvest_source_metadata,
    flows.validate_resource_definitions,
    flows.accept_source_changes,
    flows.tag_catalog_version,
    flows.list_catalog_versions,
    flows.export_lineage,
    flows.export_architecture,
    flows.export_docs,
    flows.export_dbt_sources,
)

# The parameters that say what a deployment is of.
IDENTITY = ("project", "group", "model")


@dataclass(frozen=True)
class _Action:
    flow: Flow[..., Any]
    name: str
    # The parameters that make it this deployment, which nothing may override.
    identity: Parameters
    # Which of them `vaultflow.yaml` has given.
    named_by: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.flow.name}/{self.name}"


def project_deployments(
    project: Project,
    parameters: Parameters | None = None,
    *,
    work_pool: str | None = None,
    folder: str | None = None,
) -> list[RunnerDeployment]:
    """`parameters` beat those of `vaultflow.yaml`. `folder` is where runs find the project.

    `work_pool` is for those that name none of their own.
    """
    actions = list(_actions(project, folder or str(project.folder)))
    names = [action.full_name for action in actions]
    if not actions:
        problem = f"{project.folder} has no group and no model"
        raise VaultflowError(problem, "Name another project with --project, or add a model.")
    for name in repeated(names):
        raise VaultflowError(f"two deployments would be named '{name}'", "Rename one's file.")
    actions += [
        _further(project, name, actions)
        for name in project.options.deployments
        if name not in names
    ]
    return [_deployment(project, action, parameters or {}, work_pool) for action in actions]


def chosen(
    project: Project,
    deployments: Sequence[RunnerDeployment],
    patterns: Sequence[str],
    *,
    for_workers: bool,
) -> list[RunnerDeployment]:
    """Those with a work pool, or those without, that match one of the patterns if there are any."""
    by_name = {own.full_name: own for own in deployments if bool(own.work_pool_name) == for_workers}
    wanted = set() if patterns else set(by_name)
    for pattern in patterns:
        matches = {name for name in by_name if name == pattern or fnmatchcase(name, pattern)}
        if not matches:
            problem = f"--only '{pattern}' matches none of the deployments of this command"
            raise VaultflowError(problem, choices(pattern, by_name, "deployments"))
        wanted |= matches
    found = [own for name, own in by_name.items() if name in wanted]
    for own in found:
        if own.job_variables and not for_workers:
            raise VaultflowError(
                f"deployment '{own.full_name}' has job_variables, which only a worker applies",
                "Give it a work_pool, or leave it out with --only.",
                place_of(project.options_at.file, "deployments", own.full_name, "job_variables"),
            )
    return found


def _further(project: Project, full_name: str, actions: list[_Action]) -> _Action:
    """A deployment under a name of its own, whose parameters name its group or model."""
    given = project.options.deployments[full_name].parameters
    at = place_of(project.options_at.file, "deployments", full_name)
    flow, _, name = full_name.partition("/")
    alike = [action for action in actions if action.flow.name == flow]
    key = next(
        (key for key in ("group", "model") if alike and key in alike[0].identity and key in given),
        None,
    )
    if key is None or not name or name != deployment_name(name):
        remedy = choices(full_name, (action.full_name for action in actions), "deployments")
        remedy += " For a further one, name its group or model among its parameters."
        raise VaultflowError(f"the project has no deployment '{full_name}'", remedy, at)
    by_target = {action.identity[key]: action for action in alike}
    if (target := str(given[key])) not in by_target:
        problem = f"deployment '{full_name}' names the {key} '{target}', which it cannot run"
        raise VaultflowError(problem, choices(target, by_target, f"{key}s"), at)
    return _Action(by_target[target].flow, name, by_target[target].identity, named_by=key)


def _actions(project: Project, folder: str) -> Iterator[_Action]:
    for group in project.groups.names():
        identity = {"group": group, "project": folder}
        yield from (_Action(flow, deployment_name(group), identity) for flow in _GROUP_FLOWS)
    paths = model_files(project)
    for layer, flow in _MODEL_FLOWS:
        of_layer = [path for path in paths if layer_of(path) is layer]
        for path in of_layer:
            name = deployment_name(_distinct_name(project, path, of_layer))
            yield _Action(flow, name, {"model": relative(project, path), "project": folder})


def _distinct_name(project: Project, path: Path, of_layer: list[Path]) -> str:
    """`crm`; but `eu/crm` if there is a us/crm.hdv, and `eu/crm.hdv` beside eu/crm.dv.yaml."""
    stem, model = model_stem(path), relative(project, path)
    others = [other for other in of_layer if other != path]
    if any((other.parent, model_stem(other)) == (path.parent, stem) for other in others):
        return model
    if any(model_stem(other).lower() == stem.lower() for other in others):
        return model.removesuffix(path.name) + stem
    return stem


def _deployment(
    project: Project, action: _Action, given: Parameters, work_pool: str | None
) -> RunnerDeployment:
    options = project.options.deployments.get(action.full_name, DeploymentOptions())
    options = options.but(
        parameters={k: v for k, v in options.parameters.items() if k != action.named_by}
    )
    _refuse_secrets(project, given)
    # Publish takes no settings.
    given = {name: given[name] for name in given.keys() & action.flow.parameters.properties.keys()}
    keys: tuple[str | int, ...] = ("job_variables",)
    try:
        _refuse_job_secrets(options.job_variables)
        keys = ("parameters",)
        parameters = _checked(project, action, merged(options.parameters, given))
        refuse_lasting(action.flow.validate_parameters({**action.identity, **parameters}))
        schedules = []
        for number, schedule in enumerate(options.schedules):
            keys = ("schedules", number)
            _refuse_nulls(schedule.parameters, options.parameters)
            own = merged(merged(options.parameters, schedule.parameters), given)
            own = _checked(project, action, own)
            values = action.flow.validate_parameters({**action.identity, **own})
            refuse_lasting(values, scheduled=True)
            changed = {name: value for name, value in own.items() if parameters.get(name) != value}
            schedules.append(prefect_schedule(schedule, changed, project.options.time_zone))
    except VaultflowError as failure:
        at = place_of(project.options_at.file, "deployments", action.full_name, *keys)
        problem = f"deployment '{action.full_name}': {failure.finding.but(remedy='')}"
        raise VaultflowError(problem, failure.remedy, at) from None
    parameters |= action.identity
    made = action.flow.to_deployment(
        action.name,
        description=description(action.flow, parameters),
        parameters=parameters,
        schedules=schedules,
        concurrency_limit=1,
        tags=list(tags(action.flow, parameters)),
        # Otherwise Prefect takes a git commit, but only for a new deployment, which then differs.
        version=version("vaultflow"),
        work_pool_name=options.work_pool or work_pool,
        job_variables=options.job_variables,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    deployment = cast(RunnerDeployment, made)
    deployment._parameter_openapi_schema = run_form(project, action.flow, action.identity)
    return deployment


def _refuse_nulls(of_schedule: Parameters, of_deployment: Parameters) -> None:
    for name, value in of_schedule.items():
        if value is None and of_deployment.get(name) is not None:
            raise VaultflowError(
                f"a schedule's {name} is null, which Prefect's UI stores for 'as the deployment'",
                f"For none, write {name}: [] or {name}: ''. Otherwise remove the line.",
            )


def _checked(project: Project, action: _Action, parameters: dict[str, Any]) -> dict[str, Any]:
    known = action.flow.parameters.properties.keys() - action.identity.keys()
    for name, value in parameters.items():
        if name in action.identity or (name in IDENTITY and name in known):
            raise VaultflowError(f"its {name} is fixed", f"Remove the parameter {name}.")
        if name not in known:
            raise VaultflowError(f"'{name}' is not a parameter", choices(name, known, "parameters"))
        if name == "settings" and isinstance(value, Mapping):
            settings_from(value)
        try:
            action.flow.validate_parameters({**action.identity, name: value})
        except ParameterTypeError as failure:
            reason = str(failure).splitlines()[1].removeprefix(" - ")
            raise VaultflowError(f"parameter {reason}", "Correct or quote its value.") from None
    _refuse_secrets(project, parameters)
    return parameters


def _refuse_secrets(project: Project, parameters: Parameters) -> None:
    if (url := str(parameters.get("http_url") or "")) != without_credentials(url):
        raise VaultflowError(
            "http_url has a user or a query, and Prefect shows parameters in plain text",
            "Write it as ${NAME}, and set that variable in the environment.",
        )
    if parameters.get("keys"):
        raise VaultflowError(
            "keys name a person to erase, and Prefect would keep them in plain text",
            "Remove them, and give them to a custom run, which forgets them.",
        )
    variables, environments = parameters.get("variables") or {}, parameters.get("environments")
    if variables or environments:
        as_run = Project(project.folder, variables, environments or ())
        for name in sorted(as_run.secret_variables & variables.keys()):
            raise VaultflowError(
                f"a password uses the variable {name}, and Prefect shows parameters in plain text",
                "Set it in the environment of `vaultflow serve` or the worker, "
                "or save the connection with `vaultflow connect`.",
            )


def _refuse_job_secrets(value: Any, name: str = "") -> None:
    if isinstance(value, Mapping):
        for key, item in value.items():
            _refuse_job_secrets(item, key)
        return
    text = str(value or "")
    # In lower case, as in Kubernetes' image_pull_secret, it is only the name of a secret.
    secrets = [text] if name.isupper() and SECRET_NAME.search(name) else passwords_in(text)
    if any(secret and "{{" not in secret for secret in secrets):
        raise VaultflowError(
            f"the job variable {name} holds a secret, and Prefect shows it in plain text",
            "Save it as a Secret block, and write '{{ prefect.blocks.secret.NAME }}'.",
        )
