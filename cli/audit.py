"""`vaultflow rejects` and `verify`, which look at what a warehouse holds."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from cyclopts import Parameter, validators

from vaultflow.cli.actions import print_json, run_request_and_print
from vaultflow.cli.errors import FAILED, WrongCall
from vaultflow.cli.options import Feeds, LoadDate, Options, Tables, parse_load_date
from vaultflow.cli.runs import (
    RunOpener,
    named,
    refuse_wrong_names,
    request_for,
    requests_but_drafts,
    requests_to_audit,
)
from vaultflow.cli.screen import Screen
from vaultflow.core.actions.results import run_action
from vaultflow.core.actions.scope import Scope
from vaultflow.core.audit.rejects import Rejects, kept_rejects, place_of
from vaultflow.core.audit.verify import Verification
from vaultflow.core.audit.verify import verify as audit
from vaultflow.core.model.base import choices, plural
from vaultflow.core.model.tables import Model
from vaultflow.core.run.opening import other_models
from vaultflow.core.sql.pipeline import FEED_KIND

# The rows that a feed's tests reject are filed under this, and its name.
_FEED = f"{FEED_KIND} "


def rejects(
    *targets: str,
    tables: Tables = None,
    feeds: Feeds = None,
    samples: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1_000_000))] = 3,
    resolved: bool = False,
    replay: bool = False,
    yes: bool = False,
    load_date: LoadDate = None,
    options: Options = Options(),
) -> int:
    """Show the feed rows that were not loaded, by table or feed, and reason.

    Args:
        targets: Model files and group names. Default: the whole project.
        samples: How many rows to show of each, newest first. Default: 3.
        resolved: Also show rows that have loaded since, which are otherwise only counted.
        replay: Offer the open ones of one group or model to their tables again.
        yes: With --replay, load them. Without it, nothing is changed.
    """
    if replay:
        if feeds or resolved or len(targets) > 1:
            problem = "--replay takes one group or model, and neither --feed nor --resolved"
            raise WrongCall(problem, "Choose its tables with --table.")
        return _replay(options, next(iter(targets), None), tables or (), yes, load_date)
    if yes or load_date:
        raise WrongCall(
            "--yes and --load-date are for a replay", "Add --replay, or leave them out."
        )
    found = _read(options, targets, tables or (), feeds or (), samples)
    _show(options.screen(), found, with_resolved=resolved)
    return 0


def _read(
    options: Options,
    targets: Sequence[str],
    tables: Sequence[str],
    feeds: Sequence[str],
    samples: int,
) -> list[Rejects]:
    screen, requests = options.screen(), requests_but_drafts(options, targets)
    opener, known = RunOpener(options), set[str]()
    # By place, and by table or feed.
    places: dict[tuple[tuple[str, str], str], list[Rejects]] = {}
    filed: set[str] = set()
    for request in requests:
        with screen.working("Reading the rejects"), opener.open(request) as opened:
            run = Scope.opened(opened).run
            run.connections.expect({model.settings.target for model in run.models}, write=False)
            own = {name for model in run.models for name in _owners(model)}
            known |= own
            for kept in kept_rejects(run, list(other_models(run))):
                filed |= kept.owners.keys()
                for owner in kept.owners:
                    key = place_of(run, kept.models[0]), owner
                    is_asked = owner in {*tables, *(_FEED + name for name in (*tables, *feeds))}
                    is_due = owner in own or not (targets or key in places)
                    if is_due and (is_asked or not (tables or feeds)):
                        places[key] = kept.listed(owner, samples)
                for line in kept.warnings:
                    screen.complain("warning", line)
    # The whole project's rejects include those of tables and feeds that it no longer has.
    wanted = _wanted(tables, feeds, known if targets else known | filed)
    return [own for (_, owner), listed in places.items() if owner in wanted for own in listed]


def _owners(model: Model) -> set[str]:
    """The names that its rejects may be filed under."""
    feeds = [feed for own in filter(model.owns, model.tables) for feed in model.feeds_of(own)]
    feeds += [part for feed in feeds for part in feed.tested_parts]
    return {own.name for own in model.tables} | {_FEED + feed.name for feed in feeds}


def _show(screen: Screen, found: list[Rejects], *, with_resolved: bool) -> None:
    screen.json(found)
    for reject in (own for own in found if own["rows"]):
        rows = f"{plural(reject['rows'], 'row')}, newest of {reject['newest']:%Y-%m-%d %H:%M:%S}"
        screen.say(f"{reject['table']}: {reject['reason']} ({rows})", "bold")
        for content in reject["samples"]:
            screen.say(f"  {content}")
    for reject in (own for own in found if own["resolved"]):
        rows = f"{plural(reject['resolved'], 'row')} resolved, loaded since"
        screen.say(f"{reject['table']}: {reject['reason']} ({rows})", "green")
        for content in reject["resolved_samples"] if with_resolved else ():
            screen.say(f"  {content}")
    if not found:
        screen.say("No rows have been rejected.")


def _replay(
    options: Options, target: str | None, tables: Sequence[str], yes: bool, load_date: str | None
) -> int:
    from vaultflow.core.repair.replay import replay

    request = request_for(options, **named(target), selected_table_names=tuple(tables))
    refuse_wrong_names(request)
    action = partial(replay, confirm=yes, load_date=parse_load_date(load_date))
    return run_request_and_print("Replaying the rejects", action, request, options)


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
