"""Writing a run into the ledger of each schema that it loads."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypeAlias

from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.ledger.runs import RunEntry, add_entry, trim_runs
from vaultflow.core.ledger.store import KEPT_DAYS, Ledger
from vaultflow.core.ledger.tables import RUNS, TESTS
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.verdicts import Verdict
from vaultflow.core.run.history import History, warehouses_of
from vaultflow.core.run.ledgers import create_table, ledger_of
from vaultflow.core.run.results import ModelResult, State
from vaultflow.core.run.reviewing import RUNS_COMPARED, review
from vaultflow.core.run.state import Run, log

# Free SQL may hold a password or an attribute's value, and nothing read from a table is executed.
_SQL_SETTINGS = ("before_sql", "after_sql")

# Whether tests ran in a load, or by themselves.
RunKind: TypeAlias = Literal["update", "test"]


def record_progress(run: Run) -> None:
    """Under the writer's lock. If the run is killed, this and its tables' loads are all it left."""
    _name_warehouses(run)
    _add(run, _ledgers(run))


def record_end(run: Run) -> None:
    """Also of a run that stopped before its lock, where a ledger is at hand. It never fails one."""
    _name_warehouses(run)
    try:
        if run.result.state is not State.COMPLETED:
            run.connections.reconnect()
        if (
            run.result.models
            and run.loads
            and not any(db.cancelled for db in run.connections.opened)
        ):
            _compare_and_trim(run, _ledgers(run))
    except Exception as failure:  # The loads have committed, and the ledger must still say so.
        log.warning("The run was not compared with earlier ones: %s", run.mask(str(failure)))
        if run.result.state is State.COMPLETED and not run.result.review:
            run.result.concerns = ["The run could not be compared with earlier ones: see its log."]
    try:
        _add(run, _ledgers(run))
    except VaultflowError as failure:
        log.warning("The ledger does not have this run's end: %s", run.mask(failure.problem))
    record_verdicts(run, "update")


def record_verdicts(run: Run, kind: RunKind) -> None:
    """Each ledger gets those of its own models. It never fails a run."""
    by_ledger: dict[Ledger, list[ModelResult]] = {}
    with _only_a_warning(run):
        for model, result in zip(run.models, run.result.models, strict=False):
            if result.started and any(part.verdicts for part in result.parts):
                by_ledger.setdefault(ledger_of(run, model), []).append(result)
    for ledger, models in by_ledger.items():
        verdicts = run.result.model_copy(update={"models": models}).verdicts
        with _only_a_warning(run):
            _add_verdicts(run, kind, ledger, verdicts)


@contextmanager
def _only_a_warning(run: Run) -> Iterator[None]:
    try:
        yield
    except VaultflowError as failure:
        log.warning(
            "The results of the tests are not in the ledger: %s\n  The role must be able to create "
            "%s, or have SELECT, INSERT and DELETE on it.",
            run.mask(failure.problem),
            TESTS,
        )


def _add_verdicts(run: Run, kind: RunKind, ledger: Ledger, verdicts: list[Verdict]) -> None:
    from vaultflow.core.ledger.verdicts import add_verdicts, trim_verdicts

    of_run = {
        "run_id": run.id,
        "flow_run_id": run.result.flow_run_id,
        "project_key": run.project.options.project_key,
        "subject": run.result.subject,
        "environments": ", ".join(run.request.environments),
        "run_kind": kind,
        "load_date": run.result.load_date,
        "started_utc": _started_utc(run),
    }
    with ledger.database.session(to_tidy_up=True) as session:
        if ledger.tables[TESTS].exists:
            trim_verdicts(ledger, session, _now_utc() - timedelta(KEPT_DAYS))
        else:
            create_table(run, ledger, session, TESTS)
        add_verdicts(ledger, session, of_run, verdicts, run.settings.quality_gate)


def _name_warehouses(run: Run) -> None:
    run.result.warehouses = warehouses_of(run, run.models)


def _ledgers(run: Run) -> list[Ledger]:
    """Nothing is connected to or created for this."""
    models = (m for m in run.models if run.wanted(m) and run.connections.is_open(m.settings.target))
    ledgers = dict.fromkeys(ledger_of(run, model) for model in models)
    return [ledger for ledger in ledgers if ledger.tables[RUNS].exists]


def _add(run: Run, ledgers: list[Ledger]) -> None:
    for ledger in ledgers:
        with ledger.database.session(to_tidy_up=True) as session:
            add_entry(ledger, session, _entry(run))


def _compare_and_trim(run: Run, ledgers: list[Ledger]) -> None:
    """However rarely a group runs, the runs that the next one is compared with are kept."""
    result = run.result
    history = History(run, run.models, ledgers)
    recent = history.before(result, RUNS_COMPARED)
    review(run, history, recent)
    for concern in result.concerns:
        log.warning("%s", concern)
    if len(recent) == RUNS_COMPARED:
        before = min(_now_utc() - timedelta(KEPT_DAYS), recent[-1].entry.started_utc)
        for ledger in ledgers:
            with ledger.database.session() as session:
                trim_runs(ledger, session, result.subject, before)


def _entry(run: Run) -> RunEntry:
    request, result, project = run.request, run.result, run.project
    variables = {
        name: value
        for name, value in request.variables.items()
        if name not in project.secret_variables and not _has_secret(run, value)
    }
    given = {} if run.settings_block else run.settings.model_dump(exclude_defaults=True)
    settings = {
        name: value
        for name, value in given.items()
        if name not in _SQL_SETTINGS and not _has_secret(run, value)
    }
    if request.model and (path := run.models[0].path).is_relative_to(project.folder):
        request = request.but(model=path.relative_to(project.folder).as_posix())
    return RunEntry(
        run_id=run.id,
        flow_run_id=result.flow_run_id,
        project_key=project.options.project_key,
        project_folder=str(project.folder),
        subject=result.subject,
        environments=", ".join(request.environments),
        state=result.state.value,
        load_date=result.load_date,
        started_utc=_started_utc(run),
        recorded_utc=_now_utc(),
        loaders=[loader_name(model, table) for model in run.models for table in model.tables],
        request=request.but(variables=variables).model_dump(mode="json", exclude={"project"}),
        settings=run.settings_block or settings,
        withheld_variables=sorted(request.variables.keys() - variables.keys()),
        withheld_settings=sorted(given.keys() - settings.keys()),
        result=_without_errors(run),
    )


def _has_secret(run: Run, value: object) -> bool:
    return run.mask(str(value)) != str(value)


def _without_errors(run: Run) -> dict[str, Any]:
    """An error or a finding may quote rows. Why something was skipped never does."""
    result = run.result.model_copy(deep=True)
    for part in (result, *result.models, *result.parts):
        if part.state is not State.SKIPPED:
            part.note = None
    for part in result.parts:
        part.verdicts = [verdict.without_samples() for verdict in part.verdicts]
    left_out: dict[str, Any] = {"findings": True, "review": True, "models": {"__all__": {"ddl"}}}
    return result.model_dump(mode="json", exclude=left_out, exclude_defaults=True)


def _started_utc(run: Run) -> datetime:
    return datetime.fromisoformat(run.started_utc).replace(tzinfo=None)


def _now_utc() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
