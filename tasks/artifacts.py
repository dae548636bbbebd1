"""A run's artifacts, kept up to date in place, and reading earlier runs back from theirs."""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.sorting import ArtifactSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled

from vaultflow.core.actions.markdown import escape, inert
from vaultflow.core.export import overview
from vaultflow.core.run.results import RunResult, State

_RESULT = "result"
_PAGE = 50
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
    def __init__(self, client: SyncPrefectClient, flow_run_id: UUID) -> None:
        self._client, self._flow_run_id = client, flow_run_id
        self._ids: dict[str, UUID] = {}

    def show(self, result: RunResult) -> None:
        """The progress bar, the table, and the result that `status` and a retry read."""
        headline = escape(overview.headline(result))
        # Prefect's two UIs disagree on whether a cell is Markdown.
        rows = [
            {name: inert(value) if isinstance(value, str) else value for name, value in row.items()}
            for row in overview.live_rows(result)
        ]
        stored = result.model_dump(mode="json", exclude={"models": {"__all__": {"ddl"}}})
        self._put("progress", "progress", result, overview.percent_done(result), headline)
        self._put("metrics", "table", result, json.dumps(rows), headline)
        self._put(
            _RESULT,
            _result_type(result.execution_id),
            result,
            stored,
            "The run as data, for vaultflow to read.",
        )

    def conclude(self, result: RunResult) -> None:
        self.show(result)
        text = overview.overview_markdown(result)
        self.add_markdown("overview", result, text, overview.headline(result))

    def add_markdown(self, kind: str, result: RunResult, text: str, headline: str) -> None:
        self._put(kind, "markdown", result, readable(text), escape(headline))

    def _put(self, kind: str, shape: str, result: RunResult, data: Any, description: str) -> None:
        if known := self._ids.get(kind):
            self._client.update_artifact(known, ArtifactUpdate(data=data, description=description))
            return
        new = ArtifactCreate(
            key=artifact_key(kind, result.subject),
            type=shape,
            data=data,
            description=description,
            flow_run_id=self._flow_run_id,
        )
        self._ids[kind] = self._client.create_artifact(new).id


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
            result.fail(f"the run ended as {state.name}: {state.message}")
            result.settle()
    return result
