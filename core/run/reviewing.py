"""Giving a run that has ended its concerns and its review, from the ledger."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from os.path import normpath
from pathlib import Path
from typing import Any

from vaultflow.core.formats.environments import ENVIRONMENTS_FOLDER
from vaultflow.core.model.feeds import Feed, GeneratedSource
from vaultflow.core.model.graph import source_reads
from vaultflow.core.run.baseline import Baseline
from vaultflow.core.run.figures import review_of
from vaultflow.core.run.history import History, PastRun
from vaultflow.core.run.nights import night_of
from vaultflow.core.run.partial_runs import last_whole_run, left_unloaded, since_whole_run
from vaultflow.core.run.results import RunResult
from vaultflow.core.run.state import Run
from vaultflow.core.run.unusual import concerns_of

RUNS_COMPARED = 28
# For a group that runs often, its last runs are all of today. So those of these days are read too.
_DAYS_BACK = (1, 2, 3, 4, 5, 6, 7, 14, 21, 28, 35)


def review(run: Run, history: History, recent: Sequence[PastRun]) -> None:
    """`recent` are the last RUNS_COMPARED runs."""
    result, feeds = run.result, _outer_feeds(run)
    moments = [(result.load_date or run.now) - timedelta(days) for days in _DAYS_BACK]
    older = history.nearest(result.subject, moments, {past.entry.run_id for past in recent})
    request = run.request.model_dump(mode="json")
    earlier = [
        night_of(past, feeds, is_alike=_is_alike(past, entry.request, request))
        for entry, past in sorted((*older, *recent), key=lambda own: own.entry.started_utc)
        if share_environments(past, result) and not _is_a_try_of(past, result)
        if not entry.request.get("do_not_update_target_database")
    ]
    night = night_of(result, feeds, is_alike=_is_alike(result, request, request))
    baseline = Baseline(night, earlier, {name for name, own in feeds.items() if own.incremental})
    concerns = concerns_of(baseline, {name for name, own in feeds.items() if own.allow_empty})

    result.concerns = [run.mask(concern.text) for concern in concerns]
    for part in result.parts:
        part.unusual = []
    for concern, text in zip(concerns, result.concerns, strict=True):
        night.parts[concern.subject][-1].unusual.append(text)
    known = {past.id: past for past in (*run.unrecorded, *(own.result for own in earlier))}
    since_whole = since_whole_run([*known.values()]) if result.is_partial else []
    result.concerns += left_unloaded(result, since_whole)
    result.review = review_of(baseline, {concern.subject for concern in concerns})
    result.review.last_whole_run = last_whole_run(since_whole)
    if result.rejected:
        from vaultflow.core.run.reject_samples import sample_rejects

        result.review.rejects = sample_rejects(run, feeds)


def share_environments(one: RunResult, other: RunResult) -> bool:
    """`dev` and `environments/dev.yaml` are one, however a schedule or a person writes it."""
    return _environments(one) == _environments(other)


def _environments(result: RunResult) -> list[str]:
    folder = Path(result.project_folder)

    def plain(file: Path) -> str:
        file = file.relative_to(folder) if file.is_relative_to(folder) else file
        return file.stem if file.parent == Path(ENVIRONMENTS_FOLDER) else str(file)

    return [plain(Path(normpath(folder / name))) for name in result.environments]


def _outer_feeds(run: Run) -> dict[str, Feed]:
    """Without calendars, and the feeds that read what the run's own models build."""
    built = {own for model in run.models for table in model.tables for own in model.ids_of(table)}
    return {
        name: feed
        for model in run.models
        for name, feed in model.feeds.items()
        if not (feed.reads_warehouse or isinstance(feed.source, GeneratedSource))
        and built.isdisjoint(source_reads(feed.source))
    }


def _is_alike(result: RunResult, request: Mapping[str, Any], own: Mapping[str, Any]) -> bool:
    """Whether a run has loaded new rows, into the tables that the `own` request chooses."""
    has_window = any(request.get(end) not in (None, "") for end in ("read_from", "read_to"))
    if result.is_replay or request.get("reread") or has_window:
        return False
    choices = ("selected_table_names", "layers")
    return all(set(request.get(name, own[name])) == set(own[name]) for name in choices)


def _is_a_try_of(past: RunResult, result: RunResult) -> bool:
    """Then the result has its rows too."""
    is_same = (past.execution_id, past.load_date) == (result.execution_id, result.load_date)
    return is_same and past.verdict == "failed"
