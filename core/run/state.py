"""A run's request, and what it holds while it lasts."""

import logging
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.database import Address, Database
from vaultflow.core.formats.project import Project
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.model.base import Value
from vaultflow.core.model.project.options import MetricsProfile
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Layer, Model, ModelTable, TableId
from vaultflow.core.model.variables import EXECUTION_ID, LOAD_DATE, STARTED_AT, Variables
from vaultflow.core.model.verdicts import Verdict
from vaultflow.core.run.results import ModelResult, RunResult, State
from vaultflow.core.sql.tables import Relation

if TYPE_CHECKING:
    from vaultflow.core.compile.context import FoundFeed
    from vaultflow.core.run.copies import PutOff
    from vaultflow.core.run.readings import Reading, TableUse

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
    allow_deletes: bool = False
    # For incremental feeds: ignore the marks, or read a window and leave them.
    reread: bool = False
    read_from: str | int | None = None
    read_to: str | int | None = None

    @property
    def window(self) -> list[str | None]:
        return [None if end in (None, "") else str(end) for end in (self.read_from, self.read_to)]

    @property
    def is_partial(self) -> bool:
        return bool(self.selected_table_names) or not (self.model or {*self.layers} == {*Layer})


@dataclass(repr=False)  # Its request may hold a password, and every task is given it.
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
    # Whether a model uses one of `own_variables`.
    has_run_variables: bool = False
    staging_folder: Path | None = None
    selection: frozenset[str] | None = None
    cycle_ids: dict[Path, int] = field(default_factory=dict)
    # By database and schema.
    ledgers: dict[tuple[str, str], Ledger] = field(default_factory=dict)
    # By database, and by `ledger_name`: the stamps that `Positions` need not take again.
    stamps: dict[str, dict[str, str | None]] = field(default_factory=dict)
    # By work table: the copies of files that no table has needed so far.
    put_off: dict[Relation, "PutOff"] = field(default_factory=dict)
    # By path and status: the SHA-256 of the files of incremental feeds.
    file_digests: dict[str, str] = field(default_factory=dict)
    # By database and feed. `vault_uses` is worked out once for the list of models beside it.
    readings: dict[tuple[str, str], "Reading"] = field(default_factory=dict)
    vault_uses: tuple[object, dict[tuple[str, str], list["TableUse"]]] = (None, {})
    # By table, or by a feed's node: what its tests have found, until its result has that.
    verdicts: dict[TableId, list[Verdict]] = field(default_factory=dict)
    # The SQL tables that the ledger does not know, and whose rows show them to be their own.
    recognised: set[TableId] = field(default_factory=set)
    # The name of the block that `settings` came from.
    settings_block: str | None = None
    # The id of the run, or of the flow run, that this one retries.
    retry_of: str | None = None
    # The try of this run that did not finish, whose loaded tables are not loaded again.
    resumed: RunResult | None = None
    # For a run of some tables: earlier runs that failed before they reached a ledger.
    unrecorded: list[RunResult] = field(default_factory=list)
    # By key: the tables that it loaded, and that now load just after the run's load date.
    loaded_later: set[str] = field(default_factory=set)
    # In a replay, by model file and feed: the rejects that are read in the feed's place.
    replayed: Mapping[tuple[Path, str], "FoundFeed"] | None = None

    @property
    def id(self) -> str:
        return self.result.id

    @property
    def loads(self) -> bool:
        return self.writes and not self.request.do_not_update_target_database

    def clock(self) -> datetime:
        return clock(self.project)

    def target(self, model: Model) -> Database:
        return self.connections.database(model.settings.target, model.at)

    def result_of(self, model: Model) -> ModelResult:
        """In an update, once its check has opened the models."""
        results = zip(self.models, self.result.models, strict=True)
        return next(result for other, result in results if other is model)

    def wanted(self, model: Model) -> list[ModelTable]:
        """The tables that this run builds, with those that it or an earlier try has loaded."""
        chosen = (t for t in model.tables if self.selection is None or t.name in self.selection)
        return list(filter(model.owns, chosen))

    def selected(self, model: Model) -> list[ModelTable]:
        """The tables that this run has yet to build."""
        results = zip(self.models, self.result.models, strict=False)
        tables = next((result.tables for other, result in results if other is model), [])
        loaded = {table.name for table in tables if table.state is State.COMPLETED}
        return [table for table in self.wanted(model) if table.name not in loaded]

    @property
    def own_variables(self) -> dict[str, str]:
        return {
            EXECUTION_ID: self.result.execution_id,
            STARTED_AT: self.started_utc,
            LOAD_DATE: str(self.result.load_date or self.now),
        }

    @property
    def variables(self) -> Variables:
        """The project's, and those that a run sets."""
        return self.project.variables.with_values(self.own_variables)

    @cached_property
    def metrics_profile(self) -> MetricsProfile | None:
        name = self.settings.execution_metrics_profile
        profile = self.project.metrics_profile(name) if name else None
        return profile if profile and profile.enabled else None

    @property
    def started_utc(self) -> str:
        zone = ZoneInfo(self.project.options.time_zone)
        moment = (self.result.started or self.now).replace(tzinfo=zone).astimezone(UTC)
        return f"{moment:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"

    def path(self, text: str) -> Path:
        """A path of the settings."""
        return self.project.home.path(self.variables.expand(text))

    def resume(self, earlier: RunResult) -> None:
        """Go on from a try that failed, under its load date and execution id."""
        self.resumed, result = earlier, self.result
        result.execution_id, result.before_sql_ran = earlier.execution_id, earlier.before_sql_ran
        result.load_date, result.models = earlier.load_date, earlier.models

    def mask(self, text: str) -> str:
        return self.project.secrets.mask(text)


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
    now, model = clock(project), Path(request.model) if request.model else None
    group = request.group or ", ".join(project.groups.names())
    result = RunResult(
        id=uuid.uuid4().hex,
        name=model.stem if model else group,
        subject=model.name if model else group,
        project_folder=str(project.folder),
        environments=list(request.environments),
        execution_id=request.variables.get(EXECUTION_ID) or str(uuid.uuid4()),
        started=now,
        structure_only=request.do_not_update_target_database,
        is_partial=request.is_partial,
        quality_gate=settings.quality_gate,
        copies=settings.parallel_pipeline_copies or 1,
    )
    with closing(connections), project.secrets.kept_out_of(log):
        yield Run(request, settings, project, connections, result, now, writes)


def clock(project: Project) -> datetime:
    """Now in the project's zone, to the millisecond like Hop's load dates."""
    now = datetime.now(ZoneInfo(project.options.time_zone))
    return now.replace(tzinfo=None, microsecond=now.microsecond // 1000 * 1000)
