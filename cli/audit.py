"""`vaultflow rejects` and `verify`, which look at what a warehouse holds."""

from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter, validators

from vaultflow.cli.actions import print_json
from vaultflow.cli.errors import FAILED, WrongCall
from vaultflow.cli.options import Feeds, Options, Tables
from vaultflow.cli.runs import RunOpener, requests_but_drafts, requests_to_audit
from vaultflow.cli.screen import plural
from vaultflow.core.actions.results import run_action
from vaultflow.core.actions.scope import Scope
from vaultflow.core.audit.rejects import Rejects, read_rejects
from vaultflow.core.audit.verify import Verification
from vaultflow.core.audit.verify import verify as audit
from vaultflow.core.model.base import choices
from vaultflow.core.sql.pipeline import FEED_KIND

# The rows that a feed's tests reject are filed under this, and its name.
_FEED = f"{FEED_KIND} "


def rejects(
    *targets: str,
    tables: Tables = None,
    feeds: Feeds = None,
    samples: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1_000_000))] = 3,
    options: Options = Options(),
) -> None:
    """Show the feed rows that were not loaded, by table or feed, and reason.

    Args:
        targets: Model files and group names. Default: the whole project.
        samples: How many rows to show of each, newest first. Default: 3.
    """
    screen, requests = options.screen(), requests_but_drafts(options, targets)
    opener = RunOpener(options)
    places: dict[tuple[str, str], list[Rejects]] = {}
    # By place: a table's name in its model, for each name that its rejects may be stored under.
    model_names: dict[tuple[str, str], dict[str, str]] = {}
    known: set[str] = set()
    for request in requests:
        with screen.working("Reading the rejects"), opener.open(request) as run:
            models = Scope.opened(run).models
            run.connections.expect({model.settings.target for model in models}, write=False)
            for model in filter(run.selected, models):
                known |= {own.name for own in model.tables}
                database = run.target(model)
                schema = (model.settings.schema_name or database.default_schema).lower()
                place = database.identity, schema
                names = model_names.setdefault(place, {})
                stored = list(filter(model.owns, model.tables))
                names |= {own.table_name: own.name for own in stored if own.table_name not in known}
                names |= {own.name: own.name for own in stored}
                known |= {_FEED + feed.name for own in stored for feed in model.feeds_of(own)}
                places[place] = list(read_rejects(database, schema, names, samples))
    found = [reject for listed in places.values() for reject in listed]
    # The whole project's rejects include those of tables and feeds that it no longer has.
    every = known if targets else known | {reject["table"] for reject in found}
    wanted = _wanted(tables or (), feeds or (), every)
    found = [reject for reject in found if reject["table"] in wanted]
    screen.json(found)
    for reject in found:
        rows = f"{plural(reject['rows'], 'row')}, newest of {reject['newest']:%Y-%m-%d %H:%M:%S}"
        screen.say(f"{reject['table']}: {reject['reason']} ({rows})", "bold")
        for content in reject["samples"]:
            screen.say(f"  {content}")
    if not found:
        screen.say("No rows have been rejected.")


def _wanted(tables: Sequence[str], feeds: Sequence[str], every: set[str]) -> set[str]:
    """A feed's name also counts as a table's, unless a table has it."""
    feed_names = {name.removeprefix(_FEED) for name in every if name.startswith(_FEED)}
    for name in feeds:
        if name not in feed_names:
            raise WrongCall(f"there is no feed '{name}'", choices(name, feed_names, "feeds"))
    for name in tables:
        if name not in every | feed_names:
            raise WrongCall(f"there is no table '{name}'", choices(name, every, "tables"))
    named = {name if name in every else _FEED + name for name in tables}
    return (named | {_FEED + name for name in feeds}) or every


def verify(*targets: str, options: Options = Options()) -> int:
    """Audit the warehouse against its models. Exits with 1 if it finds a fault.

    Args:
        targets: Model files and group names. Default: the whole project.
    """
    screen, requests = options.screen(), requests_to_audit(options, targets)
    opener, total = RunOpener(options), Verification(audited=[], absent=[], faults=[])
    for request in requests:
        with screen.working("Auditing"), opener.open(request) as run:
            result = run_action(run, audit)
        total.audited.extend(result.audited)
        total.absent.extend(result.absent)
        total.faults.extend(result.faults)
    print_json(screen, total.concluded())
    for fault in total.faults:
        screen.say(f"{fault}\n")
    screen.say(total.summary, "red" if total.faults else "green")
    return FAILED if total.faults else 0
