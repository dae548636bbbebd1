"""The harvest: the live layout of a group's sources, stored with what has changed."""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.actions.scope import Scope
from vaultflow.core.catalog import harvest_store as store
from vaultflow.core.catalog.comparisons import NO_BASELINE, Comparison, with_live
from vaultflow.core.catalog.discovery import UNAVAILABLE, UNREADABLE, NoLayout
from vaultflow.core.catalog.harvest_store import RUN_ID, Harvest, HarvestStore
from vaultflow.core.catalog.shapes import Level, Shape, ShapeField, key_position, sizes, type_name
from vaultflow.core.catalog.subjects import Subject, subjects
from vaultflow.core.catalog.versions import VersionStore
from vaultflow.core.export.metrics import Row
from vaultflow.core.formats.hop.types import kind_named
from vaultflow.core.model.base import Value
from vaultflow.core.model.feeds import Source, TableSource
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.types import DataType
from vaultflow.core.run.state import Run
from vaultflow.core.sql.tables import ForeignKey, Keys

_STORED_KINDS = {
    "FIELD_ADDED": "ADDED",
    "FIELD_REMOVED": "REMOVED",
    "MAPPING_BROKEN": "REMOVED",
    "FIELD_TYPE_CHANGED": "CHANGED",
}
_STATUSES = {UNAVAILABLE: "UNAVAILABLE", UNREADABLE: "ERROR"}
# The tables have no other place to say that a source cannot have keys.
_KEYLESS = "Keys are not compared."
# Hop declares these as a Date, a Boolean or a BigNumber, and a load reads them as text.
_READ_AS_TEXT = re.compile(r"(time|timetz|bit|money)\b", re.IGNORECASE)


class SourceChange(Value):
    source: str
    kind: str
    severity: Level
    field: str
    expected: str
    actual: str


class HarvestResult(ActionResult):
    id: str
    status: Literal["SUCCESS", "PARTIAL", "FAILED"]
    stored_in: str
    sources: tuple[str, ...]
    changes: tuple[SourceChange, ...]
    # By source: why it could not be harvested.
    errors: dict[str, str]

    @property
    def headline(self) -> str:
        counts = (
            f"sources {len(self.sources)}, changes {len(self.changes)}, errors {len(self.errors)}"
        )
        return f"Harvest {self.id} of {self.group}: {self.status} ({counts})"

    def sections(self) -> Sections:
        return {
            "Changes": [change.model_dump() for change in self.changes],
            "Errors": [{"source": name, "error": text} for name, text in self.errors.items()],
        }


def harvest(
    run: Run,
    baseline_version_tag: str | None = None,
    connection_name_filter: str | None = None,
    history_database: str | None = None,
    history_schema: str | None = None,
    fail_on_discovery_errors: bool = False,
) -> HarvestResult:
    """Discover the live layout of the group's sources, and store it with what has changed.

    Args:
        baseline_version_tag: Compare with this version. Default: the working catalog.
        connection_name_filter: Only the sources on this connection.
        history_database: The connection that keeps harvests. Default: OPS, or else files.
        history_schema: Its schema.
        fail_on_discovery_errors: Fail if a source cannot be described. Drift never fails it.
    """
    scope = Scope.opened(run)
    history = HarvestStore(run, scope.name, history_database, history_schema)
    run.connections.expect([history.connection] if history.connection else [], write=True)
    version = VersionStore(scope).snapshot(baseline_version_tag) if baseline_version_tag else None
    sources = subjects(scope)
    if connection_name_filter:
        sources = [subject for subject in sources if _is_on(subject, connection_name_filter)]
    compared = with_live(scope, sources, version)
    errors = {found.subject.key: found.fault.message for found in compared if found.fault}
    result = HarvestResult(
        group=scope.name,
        id=str(uuid.uuid4()),
        status="SUCCESS" if not errors else "PARTIAL" if len(errors) < len(sources) else "FAILED",
        stored_in=str(history),
        sources=tuple(subject.key for subject in sources),
        changes=tuple(
            SourceChange(
                source=found.subject.key,
                kind=_STORED_KINDS.get(own.kind, own.kind),
                severity=own.level,
                field=own.field,
                expected=own.expected,
                actual=own.actual,
            )
            for found in compared
            for own in found.differences()
        ),
        errors=errors,
        warnings=(
            *(version.warnings() if version else ()),
            *(() if sources else ["no catalog source was left to harvest"]),
        ),
    )
    history.save(_rows(scope, result, compared, f"VERSION:{version.tag}" if version else "WORKING"))
    if errors and fail_on_discovery_errors:
        lines = "".join(f"\n  {key}: {message}" for key, message in errors.items())
        return result.but(failure=f"some sources could not be harvested:{lines}")
    return result


def _is_on(subject: Subject, connection: str) -> bool:
    reads = source_reads(subject.feed.source) if subject.feed else ()
    return any(read.connection.lower() == connection.lower() for read in reads)


def _rows(
    scope: Scope, result: HarvestResult, compared: Sequence[Comparison], baseline: str
) -> Harvest:
    run, changes = scope.run, defaultdict(list)
    for change in result.changes:
        changes[change.source].append(change.severity)
    rows: Harvest = {store.SUBJECTS: [], store.FIELDS: [], store.FOREIGN_KEYS: []}
    rows[store.RUNS] = [
        {
            "started_at": run.result.started,
            "finished_at": run.clock(),
            "resource_group_name": scope.name,
            "catalog_connection": scope.catalog_name,
            "expected_baseline": baseline,
            "status": result.status,
            "subject_count": len(compared),
            "change_count": len(result.changes),
            "error_count": len(result.errors),
            "subjects_with_changes": len(changes),
            "workflow_name": "harvest_source_metadata",
            "workflow_execution_id": run.result.execution_id,
            "scope_summary": ", ".join(found.subject.name for found in compared),
        }
    ]
    rows[store.CHANGES] = [
        {
            "change_seq": number,
            "subject_key": change.source,
            "change_kind": change.kind,
            "field_name": change.field,
            "expected_detail": change.expected,
            "actual_detail": change.actual,
            "severity": change.severity,
        }
        for number, change in enumerate(result.changes, 1)
    ]
    for found in compared:
        subject, actual = found.subject, found.actual
        rows[store.SUBJECTS].append(_subject_row(found, changes.get(subject.key, [])))
        for role, shape in (("EXPECTED", found.expected), ("DISCOVERED", actual)):
            if isinstance(shape, Shape):
                own = {"subject_key": subject.key, "field_role": role}
                rows[store.FIELDS] += [own | row for row in _field_rows(shape)]
                rows[store.FOREIGN_KEYS] += [own | row for row in _key_rows(subject.table, shape)]
    return {name: [{RUN_ID: result.id} | row for row in listed] for name, listed in rows.items()}


def _source_type(source: Source) -> str:
    """Hop's word for it."""
    word = type(source).__name__.removesuffix("Source").upper()
    others = {"TABLE": "DATABASE", "QUERY": "DATABASE", "XML": "PIPELINE"}
    return (others | {"JOIN": "COMPOSITE", "FREESQL": "COMPOSITE"}).get(word, word)


def _subject_row(found: Comparison, levels: list[Level]) -> Row:
    subject, actual, table = found.subject, found.actual, found.subject.table
    keyless = _KEYLESS if isinstance(actual, Shape) and actual.keys is None else None
    return {
        "subject_key": subject.key,
        "catalog_connection": subject.scope.catalog_name,
        "source_type": _source_type(subject.feed.source) if subject.feed else None,
        "database_meta_name": table.connection if table else None,
        "schema_name": table.schema_name if table else None,
        "table_name": table.table if table else None,
        "discovery_status": _STATUSES[actual.kind] if isinstance(actual, NoLayout) else "OK",
        "in_sync": not found.fault and set(levels) <= {"INFO"},
        "change_count": len(levels),
        "message": found.fault.message if found.fault else keyless,
    }


def _field_rows(shape: Shape) -> Iterator[Row]:
    primary = (shape.keys or Keys()).primary
    # Two fields may read one column.
    for field in {field.name: field for field in shape.fields}.values():
        yield {
            "field_name": field.name,
            "hop_type": type_name(field.type),
            **{f"field_{size}": text for size, text in sizes(field.type).items()},
            "primary_key_position": key_position(field.name, primary),
            "source_data_type": field.spelling,
        }


def _key_rows(table: TableSource | None, shape: Shape) -> Iterator[Row]:
    for key in (shape.keys or Keys()).foreign:
        yield {
            "constraint_name": key.name,
            "child_schema": table.schema_name if table else None,
            "child_table": table.table if table else None,
            "child_columns": ",".join(key.columns),
            "parent_schema": key.parent_schema,
            "parent_table": key.parent,
            "parent_columns": ",".join(key.parent_columns),
        }


def harvested(rows: Harvest, sources: Sequence[Subject]) -> list[Comparison]:
    """Both sides as a harvest stored them."""
    found = {row["subject_key"]: row for row in rows[store.SUBJECTS]}
    parts: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for name in (store.FIELDS, store.FOREIGN_KEYS):
        for row in rows[name]:
            parts[name, row["subject_key"], row["field_role"]].append(row)

    def side(key: str, role: str) -> Shape | NoLayout:
        if (row := found.get(key)) is None:
            return NoLayout(UNAVAILABLE, f"harvest {rows[store.RUNS][0][RUN_ID]} does not hold it")
        if not (fields := parts[store.FIELDS, key, role]):
            kinds = {"OK": NO_BASELINE, "ERROR": UNREADABLE}
            return NoLayout(kinds.get(row["discovery_status"], UNAVAILABLE), row["message"] or "")
        keyed = row["message"] != _KEYLESS
        return _shape(fields, parts[store.FOREIGN_KEYS, key, role] if keyed else None)

    return [
        Comparison(own, side(own.key, "EXPECTED"), side(own.key, "DISCOVERED")) for own in sources
    ]


def _shape(fields: list[Row], keys: list[Row] | None) -> Shape:
    def size(text: object) -> int | None:
        return int(str(text)) if str(text).isdecimal() else None

    def names(text: str | None) -> tuple[str, ...]:
        return tuple(name.strip() for name in (text or "").split(","))

    columns = tuple(
        ShapeField(
            row["field_name"],
            DataType(
                kind=kind_named(row["hop_type"] or "String"),
                length=size(row["field_length"]),
                scale=size(row["field_precision"]),
            ),
            is_read_as_text=bool(_READ_AS_TEXT.match(row["source_data_type"] or "")),
        )
        for row in fields
    )
    if keys is None:
        return Shape(columns)
    primary = sorted((size(row["primary_key_position"]) or 0, row["field_name"]) for row in fields)
    foreign = tuple(
        ForeignKey(
            row["constraint_name"],
            names(row["child_columns"]),
            row["parent_table"] or "",
            row["parent_schema"],
            names(row["parent_columns"]),
        )
        for row in keys
    )
    return Shape(columns, Keys(tuple(name for position, name in primary if position), foreign))
