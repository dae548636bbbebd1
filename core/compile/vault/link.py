"""Links. A load adds the combinations of hub keys that the link lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from vaultflow.core.compile.audits import Audit
from vaultflow.core.compile.own_tables import CONFLICT, NULL_KEY, keep_rejects
from vaultflow.core.compile.vault import parents
from vaultflow.core.compile.vault.feed_checks import check_implied_keys, check_orphans
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.compile.vault.key_tables import KeyTableCompiler
from vaultflow.core.compile.vault.orphans import NOTICES, Orphans, orphan_layouts
from vaultflow.core.compile.vault.special import special_hash
from vaultflow.core.model.base import Finding, choices, error, repeated
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.vault.model import Role, VaultModel
from vaultflow.core.model.vault.settings import SpecialRecord
from vaultflow.core.model.vault.tables import Link
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, Pipeline, Step
from vaultflow.core.sql.tables import Column, Index, Layout, Relation, Table, index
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
        layout = self.key_table_layout([*hubs, *dependent], references=references)
        return replace(layout, indexes=(*layout.indexes, *self._driving_indexes()))

    def _driving_indexes(self) -> Iterator[Index]:
        """An effectivity finds a key's other pairs here."""
        for own in self.model.effectivities(self.table):
            named = {name.lower() for name in own.driving}
            if columns := [role.column for role in self.roles if role.name.lower() in named]:
                yield index(self.table.table_name, own.table_name, columns)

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

    def looks_up(self) -> frozenset[Relation]:
        rows = self.feed_rows()[:1]  # The policy is the same for each feed.
        orphans = (Orphans(self, r, parents.hubs_of(r, self.key_fields(r.feed))) for r in rows)
        return frozenset(table for own in orphans for table in own.looked_up_tables())

    def special_values(self, record: SpecialRecord) -> dict[str, sql.Operand]:
        return {
            role.column: special_hash(self.hasher, role.model, role.hub, record)
            for role in self.roles
        }

    def _load(self, rows: FeedRows, scratch: str) -> tuple[list[Step], frozenset[TableId]]:
        groups = self.model.key_fields(self.table, rows.feed.name)
        hubs = parents.hubs_of(rows, groups)
        orphans, found = Orphans(self, rows, hubs), sql.any_row(scratch)

        def hashed(where: Expr | None) -> Query:
            if rows.feed.operation:  # A delete row may hold only its source's primary key.
                is_partial = sql.any_of(*(rows.is_keyless(group) for group in groups if group.role))
                where = all_of(where, sql.not_(all_of(rows.is_delete(), is_partial)))
            with_hubs = orphans.looked_up(parents.hub_hashes(rows, rows.carried(), hubs, where))
            return parents.with_columns(rows, with_hubs, {HASH: orphans.link_hash(groups)})

        steps: list[Step] = [
            *self.hash_new_rows(rows, groups, scratch, hashed),
            *self.refuse_future(rows, scratch, found),
            *orphans.steps(scratch, found),
        ]
        roles = zip(self.roles, hubs, strict=True)
        values = {role.column: orphans.stored_as(hub) for role, hub in roles}
        for dependent_keys in groups[len(hubs) :]:
            values |= rows.key_values(dependent_keys, self.target)
            steps += self.refuse_collisions(rows, dependent_keys, scratch, found)
        loadable, rejected = orphans.loadable(), orphans.rejects(scratch)
        if not self.hasher.keeps_hash_parts:
            keyless = sql.is_null(col(HASH, FEED))
            rejected.append(rows.rejects(scratch, NULL_KEY, all_of(loadable, keyless)))
            loadable = all_of(loadable, sql.not_(keyless))
            if (redirected := orphans.redirected()) is not None:
                displaced = all_of(redirected, self._is_stored_with_other_hubs(orphans))
                rejected.append(rows.rejects(scratch, CONFLICT, displaced))
        steps += self.add_unseen(rows, scratch, loadable, values, found)
        steps += keep_rejects(
            self.context, self.table, rejected, rows.columns, f"{scratch}_rejected", found
        )
        return steps, orphans.also_writes()

    def _is_stored_with_other_hubs(self, orphans: Orphans) -> Expr:
        """A NULL hub hash may drop out of the link's, so that (A, NULL) and (NULL, A) share one."""
        other_hubs = []
        for role, hub in zip(self.roles, orphans.parents, strict=True):
            stored = col(self.target[role.column].name, "t")
            # For an empty key, Hop has stored the placeholder's hash and not the unknown key.
            as_hashed = sql.differs(stored, hub.hash_key)
            other_hubs.append(all_of(sql.op(stored, "<>", orphans.stored_as(hub)), as_hashed))
        same_hash = eq(col(self.target[self.table.hash_key].name, "t"), col(HASH, FEED))
        return sql.exists(table(self.target.relation, "t"), same_hash, sql.any_of(*other_hubs))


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
