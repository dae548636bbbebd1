"""A run's artifacts, kept up to date in place, and reading earlier runs back from theirs."""

import hashlib
import json
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.objects import Artifact
from prefect.client.schemas.objects import State as PrefectState
from prefect.client.schemas.sorting import ArtifactSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled

from vaultflow.core.actions.markdown import escape, inert
from vaultflow.core.export import overview
from vaultflow.core.run.results import RunResult, State

_RESULT = "result"
_KINDS = ("overview", "structure", "progress", "metrics", "tests", _RESULT)
_PAGE = 50
_CAUSE_SIZE = 300
# How Prefect begins the message of a run that has raised an error of the user's.
_RAISED = re.compile(r"\AFlow run encountered an exception: ((VaultflowError|RunFailed): )?")
# More than this is no longer read in a browser. A report file has it all.
_MARKDOWN_SIZE = 900_000


def artifact_key(kind: str, name: str) -> str:
    """Prefect allows only `[a-z0-9-]`, so any other name gets a mark that keeps it distinct."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:100]
    plain = slug == name and "--" not in name
    mark = "" if plain else "--" + hashlib.sha256(name.encode()).hexdigest()[:10]
    return f"vaultflow-{kind}-{slug}{mark}"


def readable(markdown: str) -> str:
    if len(markdown) <= _MARKDOWN_SIZE:
        return markdown
    return markdown[:_MARKDOWN_SIZE].rpartition("\n")[0] + "\n\nThe rest is left out."


def _result_type(execution_id: str) -> str:
    """Of an artifact's fields, only the type is both free text and searchable."""
    return f"vaultflow result {execution_id}"


class Artifacts:
    """The cards of one flow run. It has one set, however often it is tried."""

    def __init__(self, client: SyncPrefectClient, flow_run_id: UUID) -> None:
        self._client, self._flow_run_id = client, flow_run_id
        # By key.
        self._cards: dict[str | None, Artifact] = {}
        # The try that this one goes on from, and the cards that make way for this one's.
        self._earlier: RunResult | None = None
        self._outdated: list[Artifact] = []

    def adopt(self) -> list[RunResult]:
        """Update the cards that another process has made. Gives the results that they show."""
        self._cards = {card.key: card for card in self._published()}
        return _results(self._cards.values())

    def follow_earlier_try(self, result: RunResult) -> bool:
        """Whether one was left unfinished. New cards replace its own, and so head their keys."""
        cards = self._published(result.subject)
        earlier = next(reversed(_results(cards)), None)
        if earlier and earlier.state is not State.COMPLETED:
            self._earlier = earlier
        if self._earlier or (earlier and earlier.tries < result.tries):
            self._outdated = cards
        return self._earlier is not None

    def withdraw(self, subject: str) -> None:
        self._delete(self._published(subject))

    def show(self, result: RunResult) -> None:
        """The page, the progress bar, the table, and the result that `status` and a retry read."""
        result = self._as_shown(result)
        stored = result.model_dump(mode="json", exclude={"models": {"__all__": {"ddl"}}})
        result = result.with_short_paths()
        headline = _headline(result)
        # Prefect's two UIs disagree on whether a cell is Markdown.
        rows = [
            {name: inert(value) if isinstance(value, str) else value for name, value in row.items()}
            for row in overview.live_rows(result)
        ]
        # A run that loads nothing says nothing about the night.
        page = "structure" if result.structure_only else "overview"
        self.add_markdown(page, result, overview.overview_markdown(result), headline)
        self._put("progress", "progress", result, overview.percent_done(result), escape(headline))
        self._put("metrics", "table", result, json.dumps(rows), escape(headline))
        self._put(
            _RESULT,
            _result_type(result.execution_id),
            result,
            stored,
            "The run as data, for vaultflow to read.",
        )
        self._delete(self._outdated)

    def add_markdown(self, kind: str, result: RunResult, text: str, headline: str) -> None:
        self._put(kind, "markdown", result, readable(text), escape(headline))

    def _as_shown(self, result: RunResult) -> RunResult:
        """Until a retry has reached the ledger, what is loaded is what the earlier try loaded."""
        changes: dict[str, Any] = {}
        if result.state is State.PENDING:
            changes["state"] = State.RUNNING
        if self._earlier and self._earlier.load_date and not result.load_date:
            changes |= {"load_date": self._earlier.load_date, "models": self._earlier.models}
        return result.model_copy(update=changes)

    def _put(self, kind: str, shape: str, result: RunResult, data: Any, description: str) -> None:
        key = artifact_key(kind, result.subject)
        known = self._cards.get(key)
        if known and known.type == shape and self._update(known, data, description):
            return
        new = ArtifactCreate(
            key=key, type=shape, data=data, description=description, flow_run_id=self._flow_run_id
        )
        self._cards[key] = self._client.create_artifact(new)
        if known:  # A retry has taken up its first try's execution id, and no type can be updated.
            self._outdated.append(known)

    def _update(self, card: Artifact, data: Any, description: str) -> bool:
        """False if somebody has deleted it."""
        change = ArtifactUpdate(data=data, description=description)
        try:
            self._client.update_artifact(card.id, change)
        except httpx.HTTPStatusError as failure:
            if failure.response.status_code != httpx.codes.NOT_FOUND:
                raise
            return False
        return True

    def _published(self, subject: str | None = None) -> list[Artifact]:
        """Oldest first."""
        key = filters.ArtifactFilterKey(like_="vaultflow-")
        if subject:
            key = filters.ArtifactFilterKey(any_=[artifact_key(kind, subject) for kind in _KINDS])
        run = filters.ArtifactFilterFlowRunId(any_=[self._flow_run_id])
        wanted = filters.ArtifactFilter(key=key, flow_run_id=run)
        cards = self._client.read_artifacts(artifact_filter=wanted, sort=ArtifactSort.CREATED_DESC)
        return cards[::-1]

    def _delete(self, cards: list[Artifact]) -> None:
        while cards:
            with suppress(ObjectNotFound):
                self._client.delete_artifact(cards[-1].id)
            cards.pop()


def _headline(result: RunResult) -> str:
    """With the cause, since Prefect wraps a card's description, and none of its table's cells."""
    cause = f"Error: {result.errors[0]}" if result.errors else result.note or ""
    first_line = textwrap.shorten(cause.partition("\n")[0].rstrip(":"), _CAUSE_SIZE)
    return " ".join(filter(None, (overview.headline(result), first_line)))


def _results(cards: Iterable[Artifact]) -> list[RunResult]:
    own = (card for card in cards if (card.type or "").startswith(_result_type("")))
    return [RunResult.model_validate(card.data) for card in own]


def last_try(client: SyncPrefectClient, flow_run_id: str) -> RunResult | None:
    """Of those that began to load. Prefect retries a flow run under its own id."""
    tries = read_results(client, flow_run_id=flow_run_id)
    return next((found for found in tries if found.load_date), None)


def read_results(
    client: SyncPrefectClient,
    subject: str | None = None,
    *,
    flow_run_id: str | None = None,
    execution_id: str | None = None,
    limit: int = sys.maxsize,
) -> Iterator[RunResult]:
    """Newest first: of a group or a model file, of one flow run or wave, or of all."""
    key = filters.ArtifactFilterKey(like_=f"vaultflow-{_RESULT}-")
    if subject:
        key = filters.ArtifactFilterKey(any_=[artifact_key(_RESULT, subject)])
    run = filters.ArtifactFilterFlowRunId(any_=[UUID(flow_run_id)]) if flow_run_id else None
    wave = filters.ArtifactFilterType(any_=[_result_type(execution_id)]) if execution_id else None
    for offset in range(0, limit, _PAGE):
        page = client.read_artifacts(
            artifact_filter=filters.ArtifactFilter(key=key, flow_run_id=run, type=wave),
            sort=ArtifactSort.CREATED_DESC,
            limit=min(_PAGE, limit - offset),
            offset=offset,
        )
        yield from (_as_it_ended(client, RunResult.model_validate(found.data)) for found in page)
        if len(page) < _PAGE:
            return


def _as_it_ended(client: SyncPrefectClient, result: RunResult) -> RunResult:
    """A run that was killed could not say so itself."""
    if result.state is State.RUNNING:
        try:
            state = client.read_flow_run(UUID(result.flow_run_id)).state
        except ObjectNotFound:
            state = Cancelled(message="its flow run has been deleted")
        if state and (state.is_crashed() or state.is_cancelled()):
            end_as(result, state)
    return result


def end_as(result: RunResult, state: PrefectState) -> None:
    """End it for the reason that Prefect has."""
    why = state.message or "no reason is given"
    if state.is_failed():
        result.fail(_RAISED.sub("", why))
    elif state.is_cancelling() or state.is_cancelled():
        result.state, result.note = State.CANCELLED, state.message
    else:
        result.fail(f"the run ended as {state.name}: {why}")
    result.settle()
