"""`vaultflow dv update`, `bv update`, `dm update` and `group update`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from vaultflow.cli.errors import FAILED, WrongCall
from vaultflow.cli.options import Group, LoadDate, Options, Tables, parse_load_date
from vaultflow.cli.results import show_result
from vaultflow.cli.runs import refuse_wrong_names
from vaultflow.cli.screen import Screen
from vaultflow.cli.server import prefect_server
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.results import RunFailed, RunResult, State
from vaultflow.core.run.state import Request


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class UpdateOptions(Options):
    load_date: LoadDate = None
    tables: Tables = None
    do_not_update: Annotated[
        bool, Parameter(help="Check and update the structure, but load no rows.")
    ] = False
    allow_deletes: Annotated[
        bool, Parameter(help="Let this one run delete, or mark deleted, most of a table.")
    ] = False
    reread: Annotated[
        bool, Parameter(help="Read incremental feeds whole, whatever their marks say.")
    ] = False
    read_from: Annotated[
        str | None,
        Parameter(name="--from", help="Read incremental feeds from this time or number on."),
    ] = None
    read_to: Annotated[
        str | None, Parameter(name="--to", help="Read incremental feeds up to just before this.")
    ] = None


def _model_update(layer: Layer) -> Callable[..., int]:
    def update(model: str, /, *, options: UpdateOptions = UpdateOptions()) -> int:
        """Check a model, update its structure, and load its tables.

        Args:
            model: The model file, relative to the project or to the current folder.
        """
        return _update(options, (layer,), model=model)

    return update


dv_update, bv_update, dm_update = map(_model_update, Layer)


def group_update(
    group: Group = None,
    /,
    *,
    no_dv: bool = False,
    no_bv: bool = False,
    no_dm: bool = False,
    options: UpdateOptions = UpdateOptions(),
) -> int:
    """Load a group's Data Vault, Business Vault and dimensional models, under one load date.

    Args:
        no_dv: Leave the Data Vault models out.
        no_bv: Leave the Business Vault models out.
        no_dm: Leave the dimensional models out.
    """
    left_out = dict(zip(Layer, (no_dv, no_bv, no_dm), strict=True))
    layers = tuple(layer for layer in Layer if not left_out[layer])
    return _update(options, layers, group=group)


def _update(options: UpdateOptions, layers: tuple[Layer, ...], **target: str | None) -> int:
    """`target` is the model or the group."""
    settings = options.chosen_settings() or None
    request = Request(
        project=str(Path(options.project).expanduser().resolve()),
        variables=options.variables(),
        environments=tuple(options.environments()),
        **target,
        layers=layers,
        load_date=parse_load_date(options.load_date),
        selected_table_names=tuple(options.tables or ()),
        do_not_update_target_database=options.do_not_update,
        allow_deletes=options.allow_deletes,
        reread=options.reread,
        read_from=options.read_from,
        read_to=options.read_to,
    )
    try:
        options.open_project()
        refuse_wrong_names(request)
    except WrongCall:
        raise
    except VaultflowError:
        pass  # A fault in the project's files fails the run, so that its page says so.
    screen = options.screen()
    with prefect_server(screen):
        flow, parameters = update_flow(request)
        title = f"Loading {request.model or request.group or 'the group'}"
        result = run_update(screen, title, flow, parameters | {"settings": settings})
        show_result(screen, result)
    return FAILED if result.state is State.FAILED else 0


def update_flow(request: Request) -> tuple[Callable[..., RunResult], dict[str, Any]]:
    """The flow that runs a Request, and its parameters. It imports Prefect."""
    from vaultflow.flows.group_update import resource_group_update
    from vaultflow.flows.model_updates import MODEL_FLOWS

    parameters = request.model_dump(exclude={"layers", "group" if request.model else "model"})
    for name in ("variables", "environments", "selected_table_names"):
        parameters[name] = parameters[name] or None
    if request.model:
        return MODEL_FLOWS[request.layers[0]], parameters
    included = {f"include_{layer.name.lower()}": layer in request.layers for layer in Layer}
    return resource_group_update, parameters | included


def run_update(
    screen: Screen, title: str, flow: Callable[..., RunResult], parameters: dict[str, Any]
) -> RunResult:
    """The result of an update, failed or not."""
    with screen.working(title):
        try:
            return flow(**parameters)
        except RunFailed as failure:
            return failure.result
