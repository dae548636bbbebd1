"""Rows whose parent is missing or whose key is NULL, under the five orphan policies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlglot import exp

from vaultflow.core.compile.convert import plain_text
from vaultflow.core.compile.own_tables import MISSING_PARENT, NO_TIMESTAMP, NULL_KEY, Rejects
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.compile.vault.key_tables import KeyTableCompiler, add_first_unseen
from vaultflow.core.compile.vault.layouts import quarantine_layout
from vaultflow.core.compile.vault.parents import Parent, with_columns
from vaultflow.core.compile.vault.special import special_hash
from vaultflow.core.model.tables import TableId, table_id
from vaultflow.core.model.types import TEXT, Family
from vaultflow.core.model.vault.model import KeyFields, VaultModel
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Effectivity, Link, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, REJECTED, SET_ASIDE, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Layout, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, table

NEVER = sql.lit(False)

# The counter of rows that point to the unknown record, and what the log says about them.
_UNKNOWN_PARENTS = "unknown parents"
NOTICES = {_UNKNOWN_PARENTS: "rows that lack a parent and point to the unknown record: {count}."}


def orphan_layouts(model: VaultModel, policy: OrphanPolicy) -> list[Layout]:
    logged = policy is OrphanPolicy.QUARANTINE or (
        policy is OrphanPolicy.INFER and not model.settings.unknown
    )
    return [quarantine_layout(model)] if logged else []


@dataclass(frozen=True)
class Orphans:
    """The policy of one link or satellite, applied to one feed's hashed rows (alias FEED)."""

    child: VaultCompiler[Any]
    rows: FeedRows
    parents: Sequence[Parent]
    # False for a status table, which takes its keys as they are.
    apply_policy: bool = True

    @cached_property
    def policy(self) -> OrphanPolicy:
        child = self.child
        return child.model.orphan_policy(child.table) if self.apply_policy else OrphanPolicy.PASS

    def looked_up(self, hashed: Query) -> Query:
        """Add, for each parent that must be looked up, whether it is missing."""
        joins, missing = [], {}
        for number, parent in enumerate(filter(self._is_looked_up, self.parents)):
            stored, alias = self._stored(parent), f"p{number}"
            hash_key, found = {HASH: col(stored[parent.table.hash_key].name)}, col(HASH, alias)
            keys = select(hash_key, table(stored.relation), distinct=True)
            source = sql.stage("parent_keys", keys, alias)
            joins.append(sql.join(source, eq(found, parent.hash_key), side="LEFT"))
            missing[parent.missing_column] = sql.is_null(found)
        return with_columns(self.rows, hashed, missing, *joins) if joins else hashed

    def looked_up_tables(self) -> frozenset[Relation]:
        return frozenset(self._stored(p).relation for p in self.parents if self._is_looked_up(p))

    def as_found(self, parent: Parent, hash_key: Expr) -> dict[str, sql.Operand]:
        """What hashing and looking up would add to a row whose parent is known to be stored."""
        columns: dict[str, sql.Operand] = {parent.column: hash_key}
        if isinstance(parent.is_keyless, exp.Column):
            columns[parent.is_keyless.name] = False
        if self._is_looked_up(parent):
            columns[parent.missing_column] = False
        return columns

    def link_hash(self, groups: Sequence[KeyFields]) -> Expr:
        """A link's hash key is made of its hubs' hash keys, then its dependent keys."""
        hubs = [parent.hash_key for parent in self.parents]
        if self.policy in (OrphanPolicy.INFER, OrphanPolicy.SENTINEL):
            hubs = [self._unknown_if(parent, self._is_unknown(parent)) for parent in self.parents]
        parts = [self.rows.hasher.hash_part(hub) for hub in hubs]
        parts += [part for group in groups if not group.role for part in self.rows.parts(group)]
        return self.rows.hasher.key(parts)

    def stored_as(self, parent: Parent) -> Expr:
        """The parent's hash key in a row that loads."""
        return self._unknown_if(parent, self._is_redirected(parent))

    def redirected(self) -> Expr | None:
        """Whether a row that loads points to the unknown record. None if no row can."""
        found = [is_so for is_so in map(self._is_redirected, self.parents) if is_so is not None]
        return all_of(self.loadable(), sql.any_of(*found)) if found else None

    def lacks_key(self) -> Expr:
        """Whether a row is left out because a key is NULL or empty."""
        return sql.any_of(*map(self._left_out_for_null, self.parents))

    def _faults(self) -> dict[str, Expr]:
        """Why a row is not loaded. Of several reasons, the first counts."""
        faults = {
            NULL_KEY: self.lacks_key(),
            MISSING_PARENT: sql.any_of(*map(self._left_out_as_missing, self.parents)),
        }
        if self.rows.feed.timestamp:
            faults[NO_TIMESTAMP] = sql.is_null(self.rows.load_date())
        return {reason: fault for reason, fault in faults.items() if fault != NEVER}

    def rejects(self, scratch: str) -> list[Rejects]:
        """Those that the model asks for, by its policy or its foreign keys, are set aside."""
        asked_for = {MISSING_PARENT}
        if self.policy is OrphanPolicy.QUARANTINE:
            asked_for.add(NULL_KEY)
        rejects, no_earlier_fault = [], None
        for reason, fault in self._faults().items():
            where = all_of(no_earlier_fault, fault)
            counter = SET_ASIDE if reason in asked_for else REJECTED
            rejects.append(self.rows.rejects(scratch, reason, where, counter))
            no_earlier_fault = all_of(no_earlier_fault, sql.not_(fault))
        return rejects

    def has_parent(self) -> Expr:
        """Whether a row has hash keys of its own, which foreign keys would accept."""
        lacks = [*map(self._null_key, self.parents), *map(self._left_out_as_missing, self.parents)]
        return sql.not_(sql.any_of(*lacks))

    def loadable(self) -> Expr:
        return all_of(*map(sql.not_, self._faults().values()))

    def also_writes(self) -> frozenset[TableId]:
        model = self.child.model
        hubs = self.parents if self.policy is OrphanPolicy.INFER else ()
        logs = orphan_layouts(model, self.policy)
        return frozenset(
            [
                *(parent.model.id_of(parent.table) for parent in hubs),
                *(table_id(model.settings.target, log.schema, log.name) for log in logs),
            ]
        )

    def steps(self, scratch: str, when: Query) -> list[Step]:
        steps: list[Step] = []
        if self.policy is OrphanPolicy.FAIL:
            steps += [self._refuse(parent, scratch, when) for parent in self.parents]
        if self.policy is OrphanPolicy.INFER:
            for parent in self.parents:
                assert parent.keys is not None
                hub = self.child.compiler_of(parent.model, parent.table)
                assert isinstance(hub, KeyTableCompiler)
                hashed = sql.case((sql.not_(self._null_key(parent)), parent.hash_key))
                steps += hub.refuse_collisions(self.rows, parent.keys, scratch, when, hashed)
                steps += self._infer(parent, scratch, when)
        for layout in orphan_layouts(self.child.model, self.policy):
            steps.append(self._log(self.child.context.table(layout), scratch, when))
        if (lost := self._lost_parent()) is not None:
            counted = select({"_vf_one": 1}, table(scratch, FEED), where=lost)
            name, title = f"{scratch}_unknown", "Count the rows that point to an unknown record"
            steps.append(Prepare(name, counted, _UNKNOWN_PARENTS, title=title, when=when))
        return steps

    def _lost_parent(self) -> Expr | None:
        """Whether a row names a parent, and yet points to the unknown record. None if none can.

        An empty key names nobody, as for an order without a coupon, and deserves no warning.
        Nor does a reference with an empty part, as (tenant, NULL) for a task that is not assigned,
        where a driving key tells the rows apart. Elsewhere it may be the row's own key.
        """
        lost, is_driven = [], any(own.driving for own in self._effectivities())
        for parent in self.parents:
            redirected = self._is_redirected(parent)
            names_nobody = self._null_key(parent) if is_driven else parent.is_keyless
            if redirected is not None and redirected != names_nobody:
                lost.append(all_of(redirected, sql.not_(names_nobody)))
        return all_of(self.loadable(), sql.any_of(*lost)) if lost else None

    def _is_looked_up(self, parent: Parent) -> bool:
        constrained = self.child.model.settings.foreign_keys and parent.model.owns(parent.table)
        return self.policy is not OrphanPolicy.PASS or constrained

    def _stored(self, parent: Parent) -> Table:
        return self.child.context.table(self.child.compiler_of(parent.model, parent.table).layout())

    def _unknown(self, parent: Parent) -> Expr | None:
        unknown = self.child.model.settings.unknown
        return special_hash(self.child.hasher, parent.model, parent.table, unknown)

    def _null_key(self, parent: Parent) -> Expr:
        """PASS hashes a NULL part like any value, and minds only a key that is empty as a whole."""
        strict = self.policy is not OrphanPolicy.PASS and not self._drives_link(parent)
        any_part = self.rows.has_null(parent.keys) if strict and parent.keys else None
        no_hash = sql.is_null(parent.hash_key) if parent.may_lack_hash else None
        return sql.any_of(no_hash, parent.is_keyless, any_part)

    def _drives_link(self, parent: Parent) -> bool:
        """Whether INFER meets the key by which this feed loads a hub, and drives an effectivity.

        The hub holds that key even with a NULL part. As the unknown record, all such keys would be
        one, and their pairs would end each other.
        """
        role, feed = parent.keys and parent.keys.role, self.rows.feed.name
        if self.policy is not OrphanPolicy.INFER or not role or feed not in parent.table.feeds:
            return False
        return any(
            role.name.lower() in map(str.lower, own.driving) for own in self._effectivities()
        )

    def _effectivities(self) -> list[Effectivity]:
        """Those of this link that the same feed loads."""
        link = self.child.table
        found = self.child.model.effectivities(link) if isinstance(link, Link) else []
        return [own for own in found if own.feed == self.rows.feed.name]

    def _is_unknown(self, parent: Parent) -> Expr:
        """No hub holds an empty key, so that stands for the unknown record under any policy."""
        missing = self._missing(parent) if self.policy is OrphanPolicy.SENTINEL else None
        return sql.any_of(self._null_key(parent), missing)

    def _is_redirected(self, parent: Parent) -> Expr | None:
        """None if there is no unknown record, or if all the rows it stands for are left out."""
        is_unknown, left_out = self._is_unknown(parent), self._left_out_for_null(parent)
        if self._unknown(parent) is None or is_unknown in (left_out, NEVER):
            return None
        return is_unknown

    def _unknown_if(self, parent: Parent, condition: Expr | None) -> Expr:
        unknown = self._unknown(parent)
        if condition is None or unknown is None:
            return parent.hash_key
        return sql.case((condition, unknown), otherwise=parent.hash_key)

    def _missing(self, parent: Parent) -> Expr:
        return all_of(sql.not_(self._null_key(parent)), col(parent.missing_column, FEED))

    def _left_out_for_null(self, parent: Parent) -> Expr | None:
        if self.policy is OrphanPolicy.QUARANTINE or self._unknown(parent) is None:
            return self._null_key(parent)
        # A row without a key describes nobody. Only a link's row has other keys to stand on.
        return parent.is_keyless if isinstance(self.child.table, Satellite) else None

    def _left_out_as_missing(self, parent: Parent) -> Expr | None:
        left_out = self.policy in (OrphanPolicy.QUARANTINE, OrphanPolicy.PASS)
        return self._missing(parent) if left_out and self._is_looked_up(parent) else None

    def _refuse(self, parent: Parent, scratch: str, when: Query) -> Guard:
        assert parent.keys is not None
        keys = {name: self.rows.raw(name) for name in parent.keys.names}
        orphan = sql.any_of(self._null_key(parent), self._missing(parent))
        return Guard(
            select(keys, table(scratch, FEED), where=orphan, distinct=True),
            f"feed '{self.rows.feed.name}' has keys that are NULL or not in {parent.table}",
            "Load the hub from this feed too, or choose another orphan policy than FAIL.",
            title=f"Refuse orphans of {parent.table.name}",
            when=when,
        )

    def _infer(self, parent: Parent, scratch: str, when: Query) -> list[Step]:
        assert parent.keys is not None
        hub, settings, rows = self._stored(parent), parent.model.settings, self.rows
        row: dict[str, sql.Operand] = {
            parent.table.hash_key: parent.hash_key,
            **rows.key_values(parent.keys, hub),
            parent.model.record_source_column(parent.table): settings.inferred_record_source,
            **self.child.stamps(rows.load_date(), parent.model),
        }
        if settings.inferred_flag_column:
            flag = hub[settings.inferred_flag_column]
            row[flag.name] = "Y" if flag.type.family is Family.TEXT else True
        wanted = all_of(self.loadable(), self._missing(parent))
        return add_first_unseen(rows, scratch, wanted, parent.column, hub, row, "inferred", when)

    def _log(self, log: Table, scratch: str, when: Query) -> Change:
        """The plugin's quarantine table names each orphan key; the rejects keep the whole row."""
        dialect, rows = self.child.dialect, self.rows
        entries = []
        for parent in self.parents:
            assert parent.keys is not None
            null_key = self._null_key(parent)
            parent_hash = plain_text(dialect, parent.hash_key, rows.hasher.key_type)
            entry = {
                "model_name": self.child.model.name,
                "child_table": self.child.table.name,
                "parent_table": parent.table.name,
                "policy": self.policy.name,
                "reason": sql.case((null_key, "NULL_KEY"), otherwise="MISSING_PARENT"),
                "business_key": sql.fn("LEFT", rows.value(parent.keys.names[0], TEXT), 1000),
                "parent_hash": parent_hash,
                "record_source": rows.feed.name,
            }
            texts = {name: dialect.cast(value, TEXT) for name, value in entry.items()}
            orphan = sql.any_of(self._left_out_for_null(parent), self._left_out_as_missing(parent))
            entries.append(select(texts, table(scratch, FEED), where=orphan))
        names = entries[0].named_selects
        logged = (dialect.same_key(col(log[n].name, "q"), col(n, "e"), TEXT) for n in names)
        new = select(
            {"load_date": sql.lit(self.child.context.load_date), **cols(names, "e")},
            sql.stage("orphans", sql.union_all(entries), "e"),
            where=sql.not_exists(table(log.relation, "q"), *logged),
            distinct=True,
        )
        return Change(log, "add", new, counter=None, title="Log the orphans' keys", when=when)
