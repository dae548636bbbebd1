"""The steps of an update that come before its loads. Each is one task."""

import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.compile.vault.layouts import cycle_control_layout
from vaultflow.core.engines.stamps import stamps_of
from vaultflow.core.model.base import Finding, VaultflowError
from vaultflow.core.model.graph import in_load_order, waits_for
from vaultflow.core.model.tables import Model, ModelTable, TableId
from vaultflow.core.run.check import Checked, check_models
from vaultflow.core.run.compiling import Scripts, recall
from vaultflow.core.run.definitions import Definitions
from vaultflow.core.run.inspector import ModelLayouts, TargetInspector
from vaultflow.core.run.load import shown_on_failure
from vaultflow.core.run.load_dates import context_for
from vaultflow.core.run.opening import open_models
from vaultflow.core.run.overwrites import check_overwrites
from vaultflow.core.run.planned import planned_models
from vaultflow.core.run.readings import vault_uses
from vaultflow.core.run.results import list_errors
from vaultflow.core.run.resuming import resume
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run, log
from vaultflow.core.run.structure import Structure, compare
from vaultflow.core.run.undo_copies import make_copies
from vaultflow.core.sql.tables import shortened


def check(run: Run, check_catalog: Callable[[Run], list[Finding]]) -> ModelLayouts:
    """Open and check every model. Raises on the errors that stop the run."""
    settings, result = run.settings, run.result
    result.findings = open_models(run) + check_catalog(run)
    _raise_errors(result.findings)
    targets = {model.settings.target for model in run.models if run.wanted(model)}
    hooked = {hook.connection for hook in (*settings.before_sql, *settings.after_sql)}
    targets |= {name or run.models[0].settings.target for name in hooked}
    if (profile := run.metrics_profile) and profile.connection:
        targets.add(profile.connection)
    run.connections.expect(targets, write=run.writes)
    _refuse_idle_window(run)
    if run.retry_of:
        resume(run, run.retry_of)
    result.models = planned_models(run)
    # No setting lets a run go on over these, since it would destroy rows.
    result.findings += check_overwrites(run, live=True)
    _raise_errors(result.findings)
    wanted = (
        settings.log_model_check_failures
        or settings.abort_on_model_check_failures
        or settings.fail_if_ddl_needed
    )
    checked = check_models(run) if wanted else Checked()
    result.findings += checked.findings
    if settings.log_model_check_failures:
        for finding in result.findings:
            if not (finding.is_error and settings.abort_on_model_check_failures):
                (log.error if finding.is_error else log.warning)("%s", finding)
    if settings.abort_on_model_check_failures:
        _raise_errors(result.findings)
    for model in run.models:
        _refuse_ddl(run, model, checked.needed_ddl.get(model.path, []))
    return checked.layouts


def _refuse_idle_window(run: Run) -> None:
    if not any(run.request.window):
        return
    if not any(own.use.feed.incremental for users in vault_uses(run).values() for own in users):
        problem = "--from and --to choose rows of incremental feeds, and this run reads none"
        raise VaultflowError(problem, "Leave them out, or give a feed a cursor.")


def _raise_errors(findings: Sequence[Finding]) -> None:
    errors = [finding for finding in findings if finding.is_error]
    if len(errors) == 1:
        raise VaultflowError(errors[0].problem, errors[0].remedy, errors[0].at)
    if errors:
        raise VaultflowError(f"the check found {len(errors)} errors:\n{list_errors(errors)}")


def _refuse_ddl(run: Run, model: Model, needed: list[str]) -> None:
    if run.settings.fail_if_ddl_needed and needed:
        run.result_of(model).ddl = needed
        statements = "".join(f"\n{statement};" for statement in needed[:10])
        more = f"\n... and {len(needed) - 10} more" if len(needed) > 10 else ""
        raise VaultflowError(
            f"DDL is needed, and fail_if_ddl_needed is set:{statements}{more}",
            "Review it with `vaultflow plan`, then apply it, or run once without that setting.",
            model.at,
        )


class ReadyTarget(NamedTuple):
    inspector: TargetInspector
    # The statements that wait for the loads, since an index is cheaper to build on a full table.
    late_indexes: list[str]
    # The tables that the inspector leaves out, until those that it has are loaded.
    postponed: Sequence[ModelTable] = ()


def update_structure(run: Run, model: Model, layouts: ModelLayouts) -> ReadyTarget:
    """Bring the model's tables into shape.

    A table whose source reads another table of the model is described once that one is in shape.
    """
    inspector = TargetInspector(run, model, layouts=layouts)
    inspector.look()
    remaining, late_indexes = inspector.tables, list[str]()
    while remaining:
        ready = _ready(inspector, remaining)
        if not ready and run.loads:
            postponed = _waiting_for_sql_tables(inspector)
            inspector.tables = [table for table in inspector.tables if table not in postponed]
            return ReadyTarget(inspector, late_indexes, postponed)
        ready, before = ready or remaining, inspector.context
        late_indexes += _apply(run, inspector, ready)
        left = {table.name for table in remaining} - {table.name for table in ready}
        left |= inspector.follow_alterations(before)
        remaining = [table for table in inspector.tables if table.name in left]
    return ReadyTarget(inspector, late_indexes)


def _ready(inspector: TargetInspector, tables: list[ModelTable]) -> list[ModelTable]:
    """The described ones. If others can go first, not those whose foreign keys may have to wait."""
    model = inspector.model
    described = [table for table in tables if table.name not in inspector.undescribed]
    waiting = {model.id_of(table) for table in tables if table.name in inspector.undescribed}
    if not (waiting and model.settings.foreign_keys):
        return described
    for table in in_load_order(model, tables):
        if not waiting.isdisjoint(model.reads(table)):
            waiting.add(model.id_of(table))
    return [table for table in described if model.id_of(table) not in waiting] or described


def _waiting_for_sql_tables(inspector: TargetInspector) -> list[ModelTable]:
    """The tables whose feeds read what only a load creates, and the tables that read those.

    Raises for a feed that cannot be described for another reason.
    """
    model, without_layout = inspector.model, set[TableId]()
    waiting: dict[TableId, ModelTable] = {}
    for table in in_load_order(model, inspector.tables):
        reads, failure = waits_for(model, table), inspector.undescribed.get(table.name)
        if reads & waiting.keys() or (failure and reads & without_layout):
            waiting[model.id_of(table)] = table
        elif failure:
            raise failure
        elif not compiler_for(model, table, inspector.context).layouts():
            without_layout.add(model.id_of(table))
    return list(waiting.values())


def _apply(run: Run, inspector: TargetInspector, tables: list[ModelTable]) -> list[str]:
    settings, model = run.settings, inspector.model
    result = run.result_of(model)
    if settings.abort_on_model_check_failures:  # Or a misspelt name would become a column.
        compilers = (compiler_for(model, table, inspector.context) for table in tables)
        _raise_errors([finding for own in compilers for finding in own.missing_columns()])
    layouts = inspector.layouts(tables)
    if model.settings.load_cycle:
        layouts.append((tables[0], cycle_control_layout(model.settings)))
    with inspector.database.session() as session:
        structure = compare(layouts, inspector.context, session)
    _raise_errors([*structure.findings, *Definitions(inspector).check(tables)])
    _refuse_ddl(run, model, structure.needed)
    result.ddl += structure.pending
    _write_ddl_file(run)
    statements, indexes = _allowed(run, structure)
    # A column that is too narrow can stay: the load fails only on a value that does not fit.
    missing = [sql for sql in structure.creates + structure.additions if sql not in statements]
    if run.loads and missing:
        raise VaultflowError(
            f"tables or columns are missing, and the structure update is off:\n{missing[0]}",
            "Apply the DDL that `vaultflow plan` prints, or set update_target_database_structure.",
            model.at,
        )
    if not run.loads:
        statements, indexes = statements + indexes, []
    if statements:
        run_ddl(run, model.settings.target, statements)
        result.ddl_executed |= bool(structure.pending) and (
            settings.update_target_database_structure or bool(structure.creates)
        )
        inspector.look()
    if settings.update_target_database_structure:
        loaded = (own for _, own in layouts if own.is_history or not own.on_demand)
        with inspector.database.session() as session:
            stamps_of(session).watch({inspector.context.table(own).relation for own in loaded})
    return indexes


def _allowed(run: Run, structure: Structure) -> tuple[list[str], list[str]]:
    """The statements to run now, and the indexes to build after the loads."""
    own = structure.on_demand if run.loads else []
    if run.settings.update_target_database_structure:
        return structure.needed + own + structure.missing_indexes, structure.new_indexes
    if run.settings.create_missing_target_tables and run.loads:
        return structure.creates + own, structure.new_indexes
    return own, []


def run_ddl(run: Run, connection: str, statements: list[str]) -> None:
    """All of them or none."""
    database = run.connections.database(connection)
    log.info("Running %d DDL statements on '%s'.", len(statements), connection)
    text = ";\n".join(statements)
    log.debug("%s", text)
    with database.session() as session, shown_on_failure(session, text):
        session.change_structure(statements)


def _write_ddl_file(run: Run) -> None:
    """Holds the DDL of every model of the run so far."""
    sections = [
        f"-- {result.path} on connection {model.settings.target}\n"
        + "".join(f"{statement};\n" for statement in result.ddl)
        for model, result in zip(run.models, run.result.models, strict=True)
        if result.ddl
    ]
    if sections and run.settings.ddl_sql_filename:
        path = run.path(run.settings.ddl_sql_filename)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(sections), encoding="utf-8")


def generate(run: Run, inspector: TargetInspector) -> list[Script]:
    """Compile every selected table of the model, before any of them loads."""
    model = inspector.model
    for algorithm in model.digests:
        inspector.database.require_digest(algorithm, install=True)
    if model.settings.load_cycle:
        cycle_id = run.cycle_ids.get(model.path) or _next_cycle_id(inspector, model)
        run.cycle_ids[model.path] = cycle_id
        variables = inspector.context.variables.with_values({"DV_LOAD_CYCLE_ID": str(cycle_id)})
        inspector.context = replace(inspector.context, cycle_id=cycle_id, variables=variables)
    inspector.ask_probes()
    for failure in inspector.undescribed.values():
        raise failure
    scripts = compile_scripts(inspector)
    if make_copies(inspector.database, scripts):
        return scripts
    return compile_scripts(inspector, may_keep=False)


def compile_scripts(inspector: TargetInspector, *, may_keep: bool = True) -> list[Script]:
    """Of the tables whose feeds are described."""
    recall(inspector)
    compilers = [
        compiler_for(inspector.model, table, context_for(inspector, table))
        for table in inspector.tables
        if table.name not in inspector.undescribed
    ]
    if inspector.run.settings.abort_on_model_check_failures:
        _raise_errors([finding for compiler in compilers for finding in compiler.check()])
    return Scripts(
        inspector, compilers, keeps=may_keep and inspector.run.settings.undo_days > 0
    ).all()


def _next_cycle_id(inspector: TargetInspector, model: Model) -> int:
    control = inspector.context.table(cycle_control_layout(model.settings))
    dialect = inspector.context.dialect
    name = dialect.relation_sql(control.relation)
    cycle, updated = (dialect.quote(control[column].name) for column in ("cycle_id", "updated_at"))
    with inspector.database.session() as session, session.transaction():
        session.execute(
            f"INSERT INTO {name} ({cycle}) SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM {name})"
        )
        session.execute(f"UPDATE {name} SET {cycle} = {cycle} + 1, {updated} = LOCALTIMESTAMP")
        return int(session.query(f"SELECT MAX({cycle}) FROM {name}").values[0][0])


def stage_sql(run: Run, model: Model, scripts: list[Script]) -> None:
    """Write one readable file per pipeline, in a private folder of the run's own."""
    if run.staging_folder is None:
        settings = run.settings
        base = (
            settings.report_output_folder if settings.keep_sql else settings.pipeline_staging_folder
        )
        parent = run.path(base) if base else None
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
        prefix = f"vaultflow-{file_name(run.result.name)}-"
        run.staging_folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    folder = run.staging_folder / f"{run.models.index(model) + 1}-{file_name(model.name)}"
    folder.mkdir(exist_ok=True)
    for number, script in enumerate(scripts, 1):
        file = folder / f"{number:03}-{file_name(script.name)}.sql"
        file.write_text(run.mask(script.text()), encoding="utf-8")


def file_name(name: str) -> str:
    return shortened(re.sub(r"[^\w.-]", "_", name), 100)
