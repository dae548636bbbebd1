"""What the tables with a hash key share: hubs, links and satellites."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from vaultflow.core.compile.audits import Audit, Wording, stored_column
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.compile.vault.layouts import hash_column
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.vault.model import KeyFields
from vaultflow.core.model.vault.tables import Hub, Link, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.tables import ChangeKey, Column, Layout, Table, Way
from vaultflow.core.sql.trees import select, table

H = TypeVar("H", Hub, Link, Satellite)


class HashKeyCompiler(VaultCompiler[H]):
    wording = Wording(
        repeated="hash keys are repeated",
        repeated_remedy=(
            "Joins to these keys multiply rows. Keep the oldest row of each, and delete the rest."
        ),
        orphans_remedy=(
            "Load the parent from the same feed, or set the orphan policy `infer` and load again."
        ),
    )

    def key_fields(self, feed: Feed) -> list[KeyFields]:
        return self.model.key_fields(self.table, feed.name)

    def hashed_fields(self, feed: Feed) -> list[str]:
        return [name for group in self.key_fields(feed) for name in group.names]

    def key_in(self, feed: Feed) -> list[str]:
        return self.hashed_fields(feed)

    def own_fields(self, feed: Feed) -> Iterable[str | None]:
        return [*self.hashed_fields(feed), feed.timestamp]

    def hash_column(self, name: str, fields: Callable[[Feed], Iterable[str]]) -> Column:
        return self.fed(hash_column(name, self.model.settings.hashing), fields, Way.HASHED)

    def change_key(self) -> ChangeKey:
        return ChangeKey(self.layout().unique[:1], is_hash=True)

    def delta_rule(self, rows: FeedRows) -> DeltaRule:
        """For a table in which no rows compete."""
        faults = [sql.is_null(rows.load_date()) if rows.feed.timestamp else None]
        for group in self.key_fields(rows.feed):
            if group.role or isinstance(self.table, Hub):  # A dependent key may be NULL.
                faults.append(rows.is_keyless(group))
                if not rows.always_hashes(group):
                    faults.append(sql.is_null(self.hasher.hash_input(rows.parts(group))))
        looks_up = self.looks_up() or frozenset()
        return DeltaRule(
            feed=rows.feed.name,
            fields=tuple(rows.carried()),
            may_reject=sql.any_of(*faults),
            foresees_rejects=not looks_up,
            looks_up=looks_up,
        )

    def audits(self, layout: Layout, stored: Table) -> Iterator[Audit]:
        keyless = sql.is_null(stored_column(stored, layout.unique[0]))
        yield Audit(
            "rows have no hash key",
            "Nothing can join to them. Delete them; a load keeps such rows among the rejects.",
            select(
                {"rows": sql.count()},
                table(stored.relation, "t"),
                where=keyless,
                having=sql.op(sql.count(), ">", 0),
            ),
        )
        yield from super().audits(layout, stored)
