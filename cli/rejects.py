"""`vaultflow rejects`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from cyclopts import Parameter, validators

from vaultflow.cli.errors import WrongCall
from vaultflow.cli.options import Options, Tables
from vaultflow.cli.runs import Reader, requests_but_drafts
from vaultflow.cli.screen import plural
from vaultflow.core.compile.own_tables import REJECTS
from vaultflow.core.engines.session import Database
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.run.opening import open_models
from vaultflow.core.run.results import list_errors
from vaultflow.core.sql.trees import (
    case,
    col,
    count,
    desc,
    eq,
    fn,
    op,
    over,
    row_number,
    select,
    sub,
    table,
)

Reject = dict[str, Any]


def rejects(
    *targets: str,
    tables: Tables = None,
    samples: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1_000_000))] = 3,
    options: Options | None = None,
) -> None:
    """Show the feed rows that were not loaded, by table and reason.

    Args:
        targets: Model files and group names. Default: the whole project.
        samples: How many rows to show of each, newest first. Default: 3.
    """
    options = options or Options()
    screen, requests = options.screen(), requests_but_drafts(options, targets)
    reader = Reader.of(options)
    places: dict[tuple[str, str], list[Reject]] = {}
    # By place: a table's name in its model, for each name that its rejects may be stored under.
    model_names: dict[tuple[str, str], dict[str, str]] = {}
    known: set[str] = set()
    for request in requests:
        with screen.working("Reading the rejects"), reader.open(request) as run:
            if errors := [finding for finding in open_models(run) if finding.is_error]:
                raise VaultflowError(list_errors(errors))
            run.connections.expect({model.settings.target for model in run.models}, write=False)
            for model in filter(run.selected, run.models):
                known |= {own.name for own in model.tables}
                database = run.target(model)
                schema = (model.settings.schema_name or database.default_schema).lower()
                names = model_names.setdefault((database.identity, schema), {})
                stored = list(filter(model.owns, model.tables))
                names |= {own.table_name: own.name for own in stored if own.table_name not in known}
                names |= {own.name: own.name for own in stored}
                places[database.identity, schema] = list(_read(database, schema, names, samples))
    found = [reject for place in places.values() for reject in place]
    wanted = _wanted(tables or (), known, {reject["table"] for reject in found}, bool(targets))
    found = [reject for reject in found if reject["table"] in wanted]
    screen.json(found)
    for reject in found:
        rows = f"{plural(reject['rows'], 'row')}, newest of {reject['newest']:%Y-%m-%d %H:%M:%S}"
        screen.say(f"{reject['table']}: {reject['reason']} ({rows})", "bold")
        for content in reject["samples"]:
            screen.say(f"  {content}")
    if not found:
        screen.say("No rows have been rejected.")


def _wanted(names: Sequence[str], known: set[str], stored: set[str], narrow: bool) -> set[str]:
    """The whole project's rejects include those of tables that it no longer has."""
    every = known if narrow else known | stored
    for name in names:
        if name not in every:
            raise WrongCall(f"there is no table '{name}'", choices(name, every, "tables"))
    return set(names) or every


def _read(
    database: Database, schema: str, model_names: Mapping[str, str], samples: int
) -> Iterator[Reject]:
    with database.session() as session:
        for stored in session.describe_schema(schema, REJECTS):
            name, reason, content, digest, date = (
                col(stored[column].name)
                for column in ("table_name", "reason", "content", "content_hash", "load_date")
            )
            renamed = [(eq(name, old), new) for old, new in model_names.items() if old != new]
            if renamed:
                name = case(*renamed, otherwise=name)
            columns = {
                "name": name,
                "reason": reason,
                "rows": over(count(), (name, reason)),
                "newest": over(fn("MAX", date), (name, reason)),
                "position": row_number((name, reason), (desc(date), desc(digest))),
                "content": content,
            }
            ranked = sub(select(columns, table(stored.relation)), "r")
            query = select(map(col, columns), ranked, where=op(col("position"), "<=", samples))
            groups: dict[tuple[Any, ...], list[str]] = {}
            for row in sorted(session.query(database.dialect.render(query)).values):
                groups.setdefault(row[:4], []).append(row[-1])
            for group, contents in groups.items():
                described = dict(zip(("table", "reason", "rows", "newest"), group, strict=True))
                yield {"connection": database.address.name, **described, "samples": contents}
