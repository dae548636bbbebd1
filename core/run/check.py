"""Checking all of a run's models before anything is written."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.compile.quality.checks import check_columns, check_written_tests
from vaultflow.core.compile.quality.feeds import feed_rows
from vaultflow.core.compile.quality.readers import tested_feeds
from vaultflow.core.compile.vault.checks import check_shared_statuses
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.engines.duck.memory import in_memory
from vaultflow.core.engines.session import unchanging_tables
from vaultflow.core.model.base import (
    Finding,
    Severity,
    VaultflowError,
    choices,
    error,
    repeated,
    warning,
)
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.graph import built_by, check_order, in_load_order, source_reads
from vaultflow.core.model.hop_hints import spelled
from vaultflow.core.model.tables import Model, ModelTable, TableId, table_id
from vaultflow.core.run.definitions import Definitions
from vaultflow.core.run.inspector import ModelLayouts, TargetInspector
from vaultflow.core.run.layers import check_model
from vaultflow.core.run.opening import other_models
from vaultflow.core.run.state import Run
from vaultflow.core.run.structure import compare
from vaultflow.core.sql.tables import Layout, refuse_reserved

# A lake's table is a folder, and a catalog may then list it under another name.
_ESCAPED_IN_PATHS = frozenset("\"#%'*/:=?[\\]^{")


@dataclass
class Checked:
    findings: list[Finding] = field(default_factory=list)
    layouts: ModelLayouts = field(default_factory=dict)
    # By model file: the statements that its target lacks.
    needed_ddl: dict[Path, list[str]] = field(default_factory=dict)
    # Of the models that were compared with their databases, in load order.
    inspectors: list[TargetInspector] = field(default_factory=list)


@unchanging_tables()
def check_models(run: Run, *, live: bool = True) -> Checked:
    """A model is compared with its databases only once it is right in itself."""
    findings: list[Finding] = []
    sound: list[Model] = []
    for model in run.models:
        own = list(_check_alone(model))
        findings += own
        if not any(finding.is_error for finding in own):
            sound.append(model)
    findings += check_order(sound)
    findings += check_shared_statuses(sound)
    findings += _check_options(run)
    findings += _check_tables_of_changes(run, sound)
    checked = Checked()
    built: set[TableId] = set()
    compared = _comparable(run.models, sound) if live else []
    for model in compared:
        built |= built_by(model).keys()
        try:
            if run.selected(model):
                findings += _check_live(run, model, built, checked)
        except VaultflowError as failure:
            findings.append(failure.finding)
    masked = (f.but(problem=run.mask(f.problem), remedy=run.mask(f.remedy)) for f in findings)
    checked.findings = list(dict.fromkeys(masked))
    return checked


def _comparable(models: Sequence[Model], sound: Sequence[Model]) -> list[Model]:
    """A model that reads the tables of a faulty one would only report them as missing."""
    comparable, unknown = [], set[TableId]()
    paths = {model.path for model in sound}
    for model in models:
        own = built_by(model)
        if model.path in paths and all(unknown.isdisjoint(model.reads(t)) for t in own.values()):
            comparable.append(model)
        else:
            unknown |= own.keys()
    return comparable


def _check_alone(model: Model) -> Iterator[Finding]:
    if not model.tables:
        yield warning(model.at, "the model has no tables", "Add one, or remove the file.")
    for name in repeated(table.name for table in model.tables):
        again = [table for table in model.tables if table.name.lower() == name.lower()][-1]
        yield error(again.at, f"two tables are named '{name}'", "Rename one.")
    stored: dict[TableId, ModelTable] = {}
    for table in filter(model.owns, model.tables):
        if (first := stored.setdefault(model.id_of(table), table)) is not table:
            problem = f"{table} and {first} are both stored as '{table.table_name}'"
            key = spelled(table.at, "table_name", hop="tableName")
            yield error(table.at, problem, f"Give one another {key}.")
    try:
        own = [*check_model(model), *check_written_tests(model)]
        yield from own
        if not any(finding.is_error for finding in own):
            in_load_order(model, list(stored.values()))
            yield from _check_offline(model, stored.values())
    except VaultflowError as failure:
        yield failure.finding


def _check_offline(model: Model, tables: Iterable[ModelTable]) -> Iterator[Finding]:
    """Lay each table out, and run the tests that it has."""
    context = Context.offline(model)
    with in_memory() as evaluate:
        for table in tables:
            compiler = compiler_for(model, table, context)
            try:
                for layout in compiler.layouts():
                    for name in repeated(column.name for column in layout.columns):
                        yield error(
                            table.at, f"{table} has two columns named '{name}'", "Rename one."
                        )
                yield from compiler.run_tests(evaluate)
            except VaultflowError as failure:
                yield failure.finding


def _check_tables_of_changes(run: Run, sound: Sequence[Model]) -> Iterator[Finding]:
    """Each load replaces such a table's rows, whether or not a reader has had the last ones."""
    of_changes = {
        model.id_of(table): table
        for model in sound
        if isinstance(model, BusinessModel)
        for table in model.tables
        if table.name in model.renderings and model.renderings[table.name].follows
    }
    if not of_changes:
        return
    for model in (*sound, *other_models(run)):
        for table in filter(model.owns, model.tables):
            with suppress(VaultflowError):  # A broken model fails its own check.
                for read in sorted(of_changes.keys() & set(model.reads(table))):
                    yield error(
                        table.at,
                        f"{table} reads {of_changes[read]}, which holds only the last changes, so "
                        "it would lose any that it misses",
                        f"Call changed() in the SQL of {table.name} itself.",
                    )


def _check_options(run: Run) -> Iterator[Finding]:
    """A misspelt name in vaultflow.yaml would switch its options off in silence."""
    project = run.project
    files = {path.name for path in project.model_files()} if project.options.models else set()
    files |= {model.path.name for model in run.models}
    known = {
        "models": files,
        "feeds": {name for model in run.models for name in model.feeds},
        "tables": {table.name for model in run.models for table in model.tables},
    }
    for section, names in known.items():
        for name in getattr(project.options, section).keys() - names:
            hint = choices(name, names, section)
            # Any other name may belong to a model that this run leaves out.
            if section == "models" or name.lower() in map(str.lower, names):
                yield error(project.options_at, f"{section}.{name} matches nothing", hint)
            elif hint.startswith("Did you mean") and run.request.group:
                yield warning(project.options_at, f"{section}.{name} is not in this run", hint)


def _check_live(run: Run, model: Model, built: set[TableId], checked: Checked) -> Iterator[Finding]:
    inspector = TargetInspector(run, model, layouts=checked.layouts, others=checked.inspectors)
    if run.settings.task_runner == "dask":
        user, remedy = "the task runner dask", "Set task_runner to threads."
        yield from inspector.context.dialect.refusals(Feature.SHARED_WRITES, user, model.at, remedy)
    for algorithm in model.digests:
        inspector.database.require_digest(algorithm, install=False)
    inspector.look()
    for table in inspector.tables:
        compiler = compiler_for(model, table, inspector.context)
        if failure := inspector.undescribed.get(table.name):
            read = {read for use in compiler.feeds() for read in source_reads(use.feed.source)}
            if not read & built:
                lenient = run.request.do_not_update_target_database
                yield failure.finding.but(severity=Severity.WARNING if lenient else Severity.ERROR)
            elif not run.loads:  # A load checks it at its turn, and has nothing to warn of.
                problem = f"{table} reads tables that an update builds, and is checked then"
                yield warning(table.at, problem, f"For now: {failure.problem.splitlines()[0]}")
        yield from compiler.check()
    yield from _check_tests(inspector)
    layouts = inspector.layouts()
    laid_out = {model.id_of(table): layout for table, layout in reversed(layouts)}
    for second in (layout for _, layout in layouts if layout.kind):
        laid_out[table_id(model.settings.target, second.schema, second.name)] = second
    checked.layouts[model.path] = laid_out
    for table, layout in layouts:
        yield from _check_layout(table, layout, inspector.context.dialect.max_name_bytes)
    for table in inspector.tables:
        place = model.id_of(table)
        if _ESCAPED_IN_PATHS.intersection(f"{place.schema}{place.name}"):
            dialect = inspector.context.dialect
            yield from dialect.refusals(Feature.ODD_NAMES, str(table), table.at, "Rename it.")
    judged = [
        (table, layout) for table, layout in layouts if table.name not in inspector.undescribed
    ]
    with inspector.database.session() as session:
        structure = compare(judged, inspector.context, session)
    checked.needed_ddl[model.path] = structure.needed
    yield from structure.findings
    described = [table for table in inspector.tables if table.name not in inspector.undescribed]
    yield from Definitions(inspector).check(described)
    checked.inspectors.append(inspector)


def _check_tests(inspector: TargetInspector) -> Iterator[Finding]:
    context = inspector.context
    described = (table for table in inspector.tables if table.name not in inspector.undescribed)
    compilers = [compiler_for(inspector.model, table, context) for table in described]
    for feed, _ in tested_feeds(compilers):
        yield from check_columns(feed_rows(feed, context.feeds[feed.name]), context)
    for compiler in (own for own in compilers if own.table.data_tests):
        yield from check_columns(compiler.examine().rows, context)


def _check_layout(table: ModelTable, layout: Layout, max_name_bytes: int) -> Iterator[Finding]:
    names = [column.name for column in layout.columns]
    for name in (layout.name, layout.schema or "", *names):
        refuse_reserved(name, table.at)
        if len(name.encode()) > max_name_bytes:
            problem = f"the name '{name}' is longer than the {max_name_bytes} bytes that fit"
            yield error(table.at, problem, "Shorten it.")
