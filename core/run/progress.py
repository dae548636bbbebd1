"""How far each table of a run has come in an incremental feed, by its marks in the ledger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.ledger.loads import ledger_name
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.changes import cursor_value, follows_time
from vaultflow.core.model.feeds import Feed, QuerySource, TableSource
from vaultflow.core.model.portions import CursorRange
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.model.vault.tables import Hub, Link
from vaultflow.core.run.recipes import model_stamp
from vaultflow.core.run.state import Run
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table


@dataclass(frozen=True)
class Progress:
    run: Run
    model: Model
    table: ModelTable
    feed: Feed
    ledger: Ledger
    stored: Table | None
    # Its status table, if it keeps one, which is None until it exists.
    companions: Sequence[Table | None] = ()

    @property
    def loader(self) -> str:
        return loader_name(self.model, self.table)

    @cached_property
    def has_rows(self) -> bool:
        return self._has_rows(self.stored)

    @property
    def is_filled(self) -> bool:
        """No mark holds while the table or its status table is empty, whatever they have had."""
        return self.has_rows and all(map(self._has_rows, self.companions))

    def _has_rows(self, stored: Table | None) -> bool:
        if stored is None:
            return False
        database = self.run.target(self.model)
        any_row = sql.select([sql.lit(1)], sql.table(stored.relation), limit=1)
        with database.session() as session:
            return bool(session.query(database.dialect.render(any_row)).values)

    def mark_name(self, kind: str) -> str:
        """Several models may load one table, each from a feed of its own."""
        return f"{kind}{self.loader} in {self.feed.name}"

    @property
    def only_gains_keys(self) -> bool:
        return isinstance(self.table, Hub | Link)

    @property
    def marks(self) -> Mapping[str, str] | None:
        last = self.ledger.newest(ledger_name(self.stored.relation)) if self.stored else None
        return last.marks if last else None

    @cached_property
    def prefix(self) -> str:
        """Starts a mark that holds only while the table and the feed's source stay the same."""
        feed, table = self.feed, self.table.but(tests=())
        said = feed.source, feed.cursor, feed.timestamp, feed.operation, feed.fields
        return f"{model_stamp(self.run, table, *said, self._database)}|"

    @property
    def _database(self) -> object:
        """Another one behind the same connection has other cursor values."""
        if not isinstance(source := self.feed.source, TableSource | QuerySource):
            return None
        address = self.run.connections.address_of(source.connection, self.feed.at)
        return address.url.host, address.url.port, address.url.database, address.schema

    def position(self, kind: str) -> str | None:
        mark = (self.marks or {}).get(self.mark_name(kind), "")
        holds = mark.startswith(self.prefix) and self.is_filled
        return mark.removeprefix(self.prefix) or None if holds else None


def window_of(run: Run, feed: Feed) -> CursorRange | None:
    """That of --from and --to."""
    texts = run.request.window
    if not any(texts):
        return None
    if not (feed.cursor or feed.timestamp_from_name):
        raise VaultflowError(
            f"feed '{feed.name}' has neither a cursor nor timestamp_from_name, "
            "to choose a window by",
            "Leave its tables out of this run, or leave out --from and --to.",
            feed.at,
        )
    zone = run.project.options.time_zone
    start, end = values = [cursor_value(feed, text, zone) if text else None for text in texts]
    for text, value in zip(texts, values, strict=True):
        if text and value is None:
            kind = "a time" if follows_time(feed) else "a number"
            raise VaultflowError(
                f"the window of feed '{feed.name}' needs {kind}, and '{text}' is none",
                "Give a time in ISO 8601 or a number, as the cursor is, or leave its tables out.",
                feed.at,
            )
    if start is not None and end is not None and not start < end:  # type: ignore[operator]
        raise VaultflowError(f"the window from {start} to {end} is empty", "Its end is not in it.")
    if end is not None and not feed.timestamp and (feed.order_by or feed.operation):
        raise VaultflowError(
            f"feed '{feed.name}' has no timestamp, so the changes of a window that has an end "
            "would become the current ones",
            "Leave out --to.",
            feed.at,
        )
    return CursorRange(start=start, end=end, with_nulls=False)
