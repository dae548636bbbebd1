"""A run's request, and what it holds while it lasts."""

import logging
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.session import Address, Database
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import Value
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Layer, Model, ModelTable, TableId
from vaultflow.core.run.results import RunResult
from vaultflow.core.sql.tables import Layout

if TYPE_CHECKING:
    from vaultflow.core.run.survey import Survey

log = logging.getLogger("vaultflow")


class Request(Value):
    """What to run this time: one `model` or a `group`, of which only `layers` count."""

    model: str | None = None
    group: str | None = None
    layers: tuple[Layer, ...] = tuple(Layer)
    project: str = "."
    variables: dict[str, str] = {}
    environments: tuple[str, ...] = ()
    load_date: datetime | None = None
    selected_table_names: tuple[str, ...] = ()
    do_not_update_target_database: bool = False


@dataclass
class Run:
    request: Request
    settings: Settings
    project: Project
    connections: Connections
    result: RunResult
    now: datetime
    # False for `check` and `plan`, which write nothing at all.
    writes: bool
    models: list[Model] = field(default_factory=list)
    # What the check found for each model file: the layouts that it wants, and the DDL they need.
    layouts: dict[Path, dict[TableId, Layout]] = field(default_factory=dict)
    needed_ddl: dict[Path, list[str]] = field(default_factory=dict)
    # By position in `models`, from the model's turn on.
    surveys: dict[int, "Survey"] = field(default_factory=dict)
    staging_folder: Path | None = None

    @property
    def id(self) -> str:
        return self.result.id

    @property
    def loads(self) -> bool:
        return self.writes and not self.request.do_not_update_target_database

    def clock(self) -> datetime:
        return _clock(self.project)

    def target(self, model: Model) -> Database:
        return self.connections.database(model.settings.target, model.at)

    def selected(self, model: Model) -> list[ModelTable]:
        names = self.request.selected_table_names
        return [t for t in model.tables if model.owns(t) and (not names or t.name in names)]

    def mask(self, text: str) -> str:
        return self.project.secrets.mask(text)


# Tasks get a run's id, so that none of their arguments holds a connection or a secret.
_active: dict[str, Run] = {}


def active_run(run_id: str) -> Run:
    return _active[run_id]


@contextmanager
def started(
    request: Request, settings: Settings, blocks: Mapping[str, Address], *, writes: bool
) -> Iterator[Run]:
    """Open the project. Whatever connections the run opens are closed when it ends."""
    project = Project(request.project, request.variables, request.environments)
    connections = Connections(
        lambda name, at: project.address(name, blocks.get(name), at),
        project.options.time_zone,
        project.secrets.mask,
    )
    now, name = _clock(project), request.group or Path(request.model or "").stem
    result = RunResult(id=uuid.uuid4().hex, name=name, started=now)
    run = _active[result.id] = Run(request, settings, project, connections, result, now, writes)
    try:
        yield run
    finally:
        del _active[result.id]
        connections.close()


def _clock(project: Project) -> datetime:
    """Now in the project's zone, to the millisecond like Hop's load dates."""
    now = datetime.now(ZoneInfo(project.options.time_zone))
    return now.replace(tzinfo=None, microsecond=now.microsecond // 1000 * 1000)
