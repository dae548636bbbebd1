"""`vaultflow plan`. What it prints is SQL, with everything else as comments."""

from collections.abc import Iterator, Sequence
from typing import Any

from vaultflow.cli.errors import DDL_PENDING, WrongCall
from vaultflow.cli.options import Feeds, LoadDate, Options, Tables, parse_load_date
from vaultflow.cli.runs import RunOpener, models_of, named, refuse_wrong_names, request_for
from vaultflow.core.audit.tested import feeds_behind
from vaultflow.core.model.base import VaultflowError, choices, plural
from vaultflow.core.run import preview
from vaultflow.core.run.results import list_errors
from vaultflow.core.run.state import Request, Run


def plan(
    target: str | None = None,
    /,
    *,
    ddl_only: bool = False,
    exit_code: bool = False,
    tables: Tables = None,
    feeds: Feeds = None,
    load_date: LoadDate = None,
    options: Options = Options(),
) -> int:
    """Print the DDL and SQL that an update would run. Nothing is written.

    Args:
        target: A model file or a group's name. Default: the project's only group.
        ddl_only: Leave the SQL of the loads out.
        exit_code: Exit with 3 if DDL is needed, or if a table cannot be planned yet.
    """
    request = request_for(
        options,
        **named(target),
        selected_table_names=tuple(tables or ()),
        load_date=parse_load_date(load_date),
    )
    refuse_wrong_names(request)
    if feeds:
        readers = _readers(request, feeds)
        request = request.but(selected_table_names=(*request.selected_table_names, *readers))
    screen, opener = options.screen(), RunOpener(options)
    with screen.working("Planning"), opener.open(request) as run:
        planned = preview.plan(run)
        if errors := [finding for finding in planned.findings if finding.is_error]:
            raise VaultflowError(list_errors(errors))
        models = [_described(run, model, ddl_only) for model in planned.models]
    for finding in planned.findings:
        screen.complain(finding.severity, str(finding))
    for model in models:
        screen.say("\n\n".join(_sections(model)) + "\n")
    statements = sum(len(model["ddl"]) for model in models)
    unknown = sum(len(model["undescribed"]) for model in models)
    summary = f"{plural(statements, 'DDL statement')} pending"
    if unknown:
        summary += f"; {plural(unknown, 'table')} cannot be planned yet"
    screen.say(f"-- {summary}. Nothing was written.", "bold")
    needed = any(model["ddl_needed"] for model in models)
    screen.json({"state": "completed", "ddl_needed": needed, "models": models})
    return DDL_PENDING if exit_code and (needed or unknown) else 0


def _readers(request: Request, feeds: Sequence[str]) -> Iterator[str]:
    """The tables that read these feeds, whose plan has the feeds' tests."""
    readers: dict[str, list[str]] = {}
    for model in models_of(request):
        for table in filter(model.owns, model.tables):
            for feed in feeds_behind(model, table):
                readers.setdefault(feed.name, []).append(table.name)
    for name in feeds:
        if name not in readers:
            raise WrongCall(f"no table reads a feed '{name}'", choices(name, readers, "feeds"))
        yield from readers[name]


def _described(run: Run, planned: preview.ModelPlan, ddl_only: bool) -> dict[str, Any]:
    scripts = () if ddl_only else planned.scripts
    return {
        "path": planned.model.path.name,
        "connection": planned.model.settings.target,
        "ddl": [run.mask(statement) for statement in planned.ddl],
        "ddl_needed": planned.ddl_needed,
        "sql": {s.loader if s.is_feed else s.table: run.mask(s.text()) for s in scripts},
        "undescribed": planned.undescribed,
    }


def _sections(model: dict[str, Any]) -> Iterator[str]:
    pending = plural(len(model["ddl"]), "DDL statement")
    yield _comment(f"{model['path']} on connection {model['connection']}: {pending}")
    yield from (f"{statement};" for statement in model["ddl"])
    yield from (sql.rstrip() for sql in model["sql"].values())
    for table, reason in model["undescribed"].items():
        yield _comment(f"{table} cannot be planned yet: {reason}")


def _comment(text: str) -> str:
    return "\n".join(f"-- {line}" for line in text.splitlines())
