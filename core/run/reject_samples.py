"""A few of a run's rejects, for a page that `erase` cannot reach."""

import json
from collections.abc import Collection, Iterator

from vaultflow.core.compile.own_tables import REJECTS
from vaultflow.core.compile.stored_rejects import (
    CONTENT,
    REASON,
    REJECTED_ON,
    feed_owner,
    filed,
    owners_of,
)
from vaultflow.core.model.feeds import Feed, QuerySource, TableSource
from vaultflow.core.model.project.secrets import SECRET_NAME
from vaultflow.core.model.sources import FileSource, IcebergSource
from vaultflow.core.model.tables import Model
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.results import TableResult
from vaultflow.core.run.review import SampleReject
from vaultflow.core.run.state import Run
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import col, cols, select

_OWNERS, _ROWS_EACH = 4, 2
_FIELDS, _VALUE_LENGTH = 8, 40
HIDDEN = "(hidden)"


def sample_rejects(run: Run, feeds: Collection[str]) -> list[SampleReject]:
    """Of the feeds and tables that have rejected most. `feeds` come from outside the warehouse."""
    results = zip(run.models, run.result.models, strict=False)
    rejecting = {
        (part.kind, part.name): (model, part)
        for model, result in results
        for part in result.parts
        if part.rejected
    }
    worst = sorted(rejecting.values(), key=lambda own: (-own[1].faults, -own[1].rejected))
    return [row for model, part in worst[:_OWNERS] for row in _newest(run, model, part, feeds)]


def _newest(
    run: Run, model: Model, part: TableResult, feeds: Collection[str]
) -> Iterator[SampleReject]:
    """A row that is rejected again is kept only under the date on which it first was."""
    ledger, owners = ledger_of(run, model), [feed_owner(part.name)]
    if not part.is_feed:
        owners = owners_of(next(table for table in model.tables if table.name == part.name))
    with ledger.database.session() as session:
        stored = next(iter(session.describe_schema(ledger.schema, REJECTS)), None)
        if stored is None:
            return
        query = select(
            cols([REASON, CONTENT, REJECTED_ON]),
            filed(stored, owners),
            order_by=[sql.desc(col(REJECTED_ON))],
            limit=_ROWS_EACH,
        )
        rows = session.query(ledger.dialect.render(query)).values
    own_feeds = [model.feeds[name] for name in part.feeds]
    shown = _public_fields(run, own_feeds) if set(part.feeds) <= set(feeds) else set()
    for reason, content, load_date in rows:
        row = _line(run, content, shown)
        yield SampleReject(owner=owners[0], reason=run.mask(reason), row=row, load_date=load_date)


def _public_fields(run: Run, feeds: Collection[Feed]) -> set[str]:
    """In lower case. A feed that is made from others may have a personal value under any name."""
    direct = (TableSource, QuerySource, FileSource, IcebergSource)
    if not all(isinstance(feed.source, direct) for feed in feeds):
        return set()
    personal = {
        spelling.lower()
        for model in run.models
        for feed in model.feeds.values()
        for field in feed.fields
        if field.name in feed.personal_fields
        for spelling in (field.name, field.column)
    }
    public, private = set[str](), set[str]()
    for field in (field for feed in feeds for field in feed.fields):
        names = {field.name.lower(), field.column.lower()}
        is_private = names & personal or any(map(SECRET_NAME.search, names))
        (private if is_private else public).add(field.name.lower())
    return public - private


def _line(run: Run, content: str, shown: Collection[str]) -> str:
    def text(name: str, value: object) -> str:
        if value is None:
            return "NULL"
        # Masked first, since a secret that is cut short would no longer be found.
        return run.mask(str(value))[:_VALUE_LENGTH] if name.lower() in shown else HIDDEN

    try:
        fields = [*json.loads(content, parse_float=_number).items()]
    except (ValueError, AttributeError):  # It was edited beyond reading.
        return HIDDEN
    line = ", ".join(f"{name} = {text(name, value)}" for name, value in fields[:_FIELDS])
    return f"{line}, …" if len(fields) > _FIELDS else line


def _number(digits: str) -> str:
    """A feed's decimals are read with 18 places."""
    return digits if "e" in digits.lower() else digits.rstrip("0").rstrip(".")
