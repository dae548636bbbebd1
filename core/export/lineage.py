"""Exporting a group's lineage, to files or to a URL that the user names."""

import json
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import httpx

from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.actions.scope import Scope
from vaultflow.core.export import drawings
from vaultflow.core.export.diagrams import for_artifact
from vaultflow.core.export.places import without_credentials
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.state import Run
from vaultflow.core.run.steps import file_name

API_KEY = "LINEAGE_API_KEY"
_USUAL_FOLDER = "work/lineage"
_TIMEOUT_SECONDS = 30


class LineageResult(ActionResult):
    id: str
    jobs: tuple[str, ...]
    folder: str | None
    posted: int
    errors: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"Lineage of {self.group}"

    @property
    def headline(self) -> str:
        parts = [f"{self.title}: {len(self.jobs)} tables"]
        if self.folder:
            parts.append(f"written to {self.folder}")
        if self.posted or self.errors:
            parts.append(f"{self.posted} events posted")
        return ", ".join(parts)

    def sections(self) -> Sections:
        return {"Errors": [{"error": line} for line in self.errors]}


def export_lineage(
    run: Run,
    output_folder: str | None = None,
    http_url: str | None = None,
    http_api_key_header: str = "Authorization",
    fail_on_http_error: bool = True,
    job_namespace: str = "hop-data-vault",
    dataset_namespace: str | None = None,
    include_column_lineage: bool = True,
    layers: list[Layer] | None = None,
) -> LineageResult:
    """Export OpenLineage events for each table, with the lineage of its columns.

    Args:
        output_folder: Where the files go. Default: work/lineage, unless a URL is given.
        http_url: Post each event here. The variable LINEAGE_API_KEY holds the key, if any.
        http_api_key_header: The header that carries the key.
        fail_on_http_error: Fail if an event is not accepted.
        job_namespace: Without a slash, it gets the project's key appended.
        dataset_namespace: Default: each table's server, and file for files.
        include_column_lineage: Add the columnLineage facet.
        layers: Only the models of these layers. Default: all.
    """
    if find_spec("openlineage") is None:
        remedy = "Install it: pip install 'vaultflow[lineage]'"
        raise VaultflowError("exporting lineage needs the OpenLineage client", remedy)
    from vaultflow.core.export.openlineage_events import EventMaker

    scope, expand, export_id = Scope.opened(run), run.variables.expand, str(uuid.uuid4())
    destination = _Destination(run, http_url, http_api_key_header) if http_url else None
    datasets = dataset_namespace and expand(dataset_namespace)
    source = EventMaker(scope, export_id, expand(job_namespace), datasets)
    events = list(source.all(layers or list(Layer), with_columns=include_column_lineage))
    jobs = tuple(event["job"]["name"] for event in events if event["eventType"] == "COMPLETE")
    named = output_folder or (None if destination else _USUAL_FOLDER)
    folder = run.path(named) if named else None
    names = distinct_file_names(name for job in jobs for name in (f"{job}.start", job))
    paths = [folder / f"{name}.json" for name in names] if folder else []
    write_files(
        {path: json.dumps(event).encode() for path, event in zip(paths, events, strict=False)}
    )
    errors = list(destination.post(events)) if destination else []
    result = LineageResult(
        group=scope.name,
        id=export_id,
        jobs=jobs,
        folder=folder and str(folder),
        posted=destination.posted if destination else 0,
        errors=tuple(errors),
        warnings=tuple(gaps(scope)),
        # From table to table, or if those are too many, from model to model.
        diagrams=for_artifact([drawings.inventory(scope), drawings.solution(scope)])[:1],
    )
    if errors and fail_on_http_error:
        result = result.but(failure=f"lineage was not delivered: {errors[0]}")
    if folder:
        summary = {
            "exportRunId": export_id,
            "eventCount": len(events),
            "filesWritten": len(paths),
            "httpPosted": result.posted,
            "httpFailed": len(events) - result.posted if destination else 0,
            "warnings": result.warnings,
            "errors": errors,
            "writtenPaths": list(map(str, paths)),
        }
        write_files({folder / "export-summary.json": json.dumps(summary, indent=2).encode()})
    return result


def gaps(scope: Scope) -> Iterator[str]:
    for node in scope.lineage.nodes.values():
        if node.gap:
            yield scope.run.mask(f"the columns of {node.name} are not followed: {node.gap}")
        elif node.kind == "feed" and node.feed is None:
            yield f"the record of feed '{node.name}' cannot be read; `vaultflow check` says why"


def distinct_file_names(names: Iterable[str]) -> Iterator[str]:
    """Also where the file system ignores letter case."""
    taken: set[str] = set()
    for name in map(file_name, names):
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        yield name


class _Destination:
    def __init__(self, run: Run, url: str, header: str) -> None:
        self.url, self.mask, self.posted = run.variables.expand(url), run.mask, 0
        if not re.match(r"(?i)https?://[^/\s]", self.url):
            raise VaultflowError("the lineage URL is not an HTTP one", "Begin it with https://.")
        key = run.variables.expand(run.variables.values.get(API_KEY, "")).strip()
        run.project.secrets.add(key)
        if not re.fullmatch(r"[\w-]+:[ -~]*", f"{header}:{key}", re.ASCII):
            problem = f"{API_KEY}, or the name of its header, cannot be sent over HTTP"
            raise VaultflowError(problem, "Use plain ASCII, on one line.")
        self.headers = {header: key} if key else {}

    def post(self, events: Sequence[dict[str, Any]]) -> Iterator[str]:
        """Yield what went wrong. A redirect is an error, so the key reaches no other host."""
        # A path may be a token too.
        where = re.split(r"(?<!/)/(?!/)", without_credentials(self.url))[0]
        try:
            with httpx.Client(headers=self.headers, timeout=_TIMEOUT_SECONDS) as client:
                for event in events:
                    response = client.post(self.url, json=event, follow_redirects=False)
                    self.posted += response.is_success
                    if not response.is_success:
                        yield f"{where} answers {response.status_code} to {event['job']['name']}"
        except (httpx.HTTPError, httpx.InvalidURL) as failure:
            yield self.mask(f"{where} cannot be reached ({type(failure).__name__})")
