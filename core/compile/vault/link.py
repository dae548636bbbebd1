"""Links. A load adds the combinations of hub keys that the link lacks."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from vaultflow.core.compile.audits import Audit
from vaultflow.core.compile.own_tables import CONFLICT, NULL_KEY, keep_rejects
from vaultflow.core.compile.vault.feed_checks import check_implied_keys, check_orphans
from vaultflow.core.compile.vault.feed_rows import FEED, FeedRows
from vaultflow.core.compile.vault.key_tables import KeyTableCompiler
from vaultflow.core.compile.vault.orphans import (
    NOTICES,
    Orphans,
    hub_hashes,
    orphan_layouts,
    with_link_hash,
)
from vaultflow.core.compile.vault.special import special_hash
from vaultflow.core.model.base import Finding, choices, error, repeated
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.vault.model import Role, VaultModel
from vaultflow.core.model.vault.settings import SpecialRecord
from vaultflow.core.model.vault.tables import Link
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Pipeline, Step
from vaultflow.core.sql.tables import Column, Layout, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, eq, table


class LinkCompiler(KeyTableCompiler[Link]):
    @cached_property
    def roles(self) -> list[Role]:
        return self.model.roles(self.table)

    def check_structure(self) -> Iterator[Finding]:
        link = self.table
        if len(self.roles) < (1 if link.dependent_keys else 2):
            remedy = "Add a second hub, or a dependent child key."
            yield error(link.at, f"{link} joins fewer than two hubs", remedy)
        for column in repeated(role.column for role in self.roles):
            remedy = "Give the second role an alias with a hash key name of its own."
            yield error(link.at, f"two hubs of {link} share the column '{column}'", remedy)

    def check_load(self) -> Iterator[Finding]:
        yield from _check_mappings(self.model, self.table)
        yield from check_orphans(self.model, self.table)

    def check_feed(self, feed: Feed) -> Iterator[Finding]:
        yield from super().check_feed(feed)
        mapping = self.table.mapping(feed.name)
        stated = {hub.lower() for hub, keys in mapping.keys.items() if keys} if mapping else set()
        implied = [role for role in self.roles if role.name.lower() not in stated]
        yield from check_implied_keys(self.table, feed, implied, "the feed's keys")

    def layout(self) -> Layout:
        hubs = map(self._hub_column, range(len(self.roles)))
        dependent = map(self.attribute_column, self.table.dependent_keys)
        references = tuple(self.parent_key(r.column, r.hub, r.model) for r in self.roles)
        return self.key_table_layout([*hubs, *dependent], references=references)

    def _hub_column(self, position: int) -> Column:
        name = self.roles[position].column
        return self.hash_column(name, lambda feed: self.key_fields(feed)[position].names)

    def audits(self, layout: Layout, stored: Table) -> Iterator[Audit]:
        yield from super().audits(layout, stored)
        yield self.hash_audit(stored, self.table.dependent_keys, self.roles)

    def layouts(self) -> Sequence[Layout]:
        policy = self.model.orphan_policy(self.table)
        return [*super().layouts(), *orphan_layouts(self.model, policy)]

    def pipeline(self) -> Pipeline | None:
        steps = self.special_records()
        also_writes: frozenset[TableId] = frozenset()
        for number, rows in enumerate(self.feed_rows(), 1):
            feed_steps, also_writes = self._load(rows, f"_vf_new_{number}")
            steps += feed_steps
        return self.finish("link", steps, also_writes=also_writes, notices=NOTICES, priority=1)

    def special_values(self, record: SpecialRecord) -> dict[str, sql.Operand]:
        return {
            role.column: special_hash(self.hasher, role.model, role.hub, record)
            for role in self.roles
        }

    def _load(self, rows: FeedRows, scratch: str) -> tuple[list[Step], frozenset[TableId]]:
        groups = self.model.key_fields(self.table, rows.feed.name)
        _, parents = hub_hashes(rows, groups, None)
        orphans, found = Orphans(self, rows, parents), sql.any_row(scratch)
        hubs = [orphans.hashed_as(parent) for parent in parents]

        def hashed(where: Expr | None) -> Query:
            looked_up = orphans.looked_up(hub_hashes(rows, groups, where)[0])
            return with_link_hash(rows, looked_up, hubs, groups, "_vf_hash")

        steps: list[Step] = [
            *self.unknown_rows(rows, groups, scratch, hashed),
            *self.refuse_future(rows, scratch, found),
            *orphans.steps(scratch, found),
        ]
        roles = zip(self.roles, parents, strict=True)
        values: dict[str, sql.Operand] = {role.column: orphans.stored_as(p) for role, p in roles}
        for group in groups[len(parents) :]:
            values |= {k.name: rows.key_value(k, f, self.target[k.name]) for k, f in group.keys}
            steps += self.refuse_collisions(rows, group, scratch, found)
        keyless = all_of(orphans.loadable(), sql.is_null(col("_vf_hash", FEED)))
        loadable = all_of(orphans.loadable(), sql.not_null(col("_vf_hash", FEED)))
        # A NULL hub hash may drop out of the link's, so that (A, NULL) and (NULL, A) share one.
        other_hubs = []
        for role, parent in zip(self.roles, parents, strict=True):
            stored = col(self.target[role.column].name, "t")
            # For an empty key, Hop has stored the placeholder's hash and not the unknown key.
            as_hashed = sql.differs(stored, col(parent.column, FEED))
            other_hubs.append(all_of(sql.op(stored, "<>", values[role.column]), as_hashed))
        same_hash = eq(col(self.target[self.table.hash_key].name, "t"), col("_vf_hash", FEED))
        displaced = sql.exists(table(self.target.relation, "t"), same_hash, sql.any_of(*other_hubs))
        rejected = [
            *orphans.rejects(scratch),
            rows.rejects(scratch, NULL_KEY, keyless),
            rows.rejects(scratch, CONFLICT, all_of(orphans.redirected(), displaced)),
        ]
        steps += self.add_unseen(rows, scratch, loadable, values, found)
        steps += keep_rejects(
            self.context, self.table, rejected, rows.columns, f"{scratch}_rejected", found
        )
        return steps, orphans.also_writes()


def _check_mappings(model: VaultModel, link: Link) -> Iterator[Finding]:
    for mapping in link.feeds:
        by_hub = {hub.lower(): keys for hub, keys in mapping.keys.items()}
        for role in model.roles(link):
            if role.name.lower() not in by_hub:
                problem = f"{link} does not map hub '{role.name}' in feed '{mapping.feed}'"
                yield error(link.at, problem, "Add the hub to that feed's key fields.")
            keys = {key.name.lower(): key for key in role.hub.keys}
            for name, fields in by_hub.get(role.name.lower(), {}).items():
                key = keys.get(name.lower())
                if key is None:
                    problem = f"{link} maps '{name}', which is no key of {role.hub}"
                    yield error(link.at, problem, choices(name, keys, "keys"))
                elif fields and len(fields) != len(key.first_fields):
                    problem = f"{link} maps {len(fields)} fields to key '{name}' of {role.hub}"
                    yield error(link.at, problem, f"Map {len(key.first_fields)}.")
