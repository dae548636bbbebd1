"""A run's metrics as a Prefect artifact."""

import hashlib
import re
from typing import Any

from prefect.artifacts import create_table_artifact

from vaultflow.core.run.results import RunResult


def artifact_key(kind: str, name: str) -> str:
    """Prefect allows only `[a-z0-9-]`, so any other name gets a mark that keeps it distinct."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:100]
    mark = "" if slug == name else hashlib.sha256(name.encode()).hexdigest()[:8]
    return "-".join(filter(None, ("vaultflow", kind, slug, mark)))


def report(key: str, result: RunResult) -> None:
    """Publish the state, rows and time of each table."""
    rows: list[dict[str, Any]] = []
    for model in result.models:
        if not model.tables or model.note:
            rows.append(_row(model.path, "", "", model.state, model.seconds, model.note))
        for table in model.tables:
            row = _row(model.path, table.name, table.kind, table.state, table.seconds, table.note)
            counts = {"read": table.read, "written": table.written, "rejected": table.rejected}
            rows.append(row | {f"rows {name}": count for name, count in counts.items()})
    if result.note:
        rows.insert(0, _row("", "", "", result.state, result.seconds, result.note))
    dated = f", load date {result.load_date}" if result.load_date else ""
    description = f"{result.state.title()} in {result.seconds:.1f} s{dated}"
    create_table_artifact(rows, key=key, description=description)


def _row(
    model: str, table: str, kind: str, state: str, seconds: float, note: str | None
) -> dict[str, Any]:
    return {
        "model": model,
        "table": table,
        "kind": kind,
        "state": str(state),
        **dict.fromkeys(("rows read", "rows written", "rows rejected")),
        "seconds": round(seconds, 2),
        "note": note or "",
    }
