"""Rows whose parent is missing or whose key is NULL, under the five orphan policies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vaultflow.core.compile.convert import plain_text
from vaultflow.core.compile.own_tables import MISSING_PARENT, NO_TIMESTAMP, NULL_KEY, Rejects
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_rows import FEED, FeedRows
from vaultflow.core.compile.vault.key_tables import KeyTableCompiler, add_first_unseen
from vaultflow.core.compile.vault.layouts import quarantine_layout
from vaultflow.core.compile.vault.special import special_hash
from vaultflow.core.model.tables import TableId, table_id
from vaultflow.core.model.types import TEXT, Family
from vaultflow.core.model.vault.model import KeyFields, VaultModel
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Hub, Link, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import REJECTED, SET_ASIDE, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Layout, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table


@dataclass(frozen=True)
class Parent:
    """A hub or link whose hash key the feed's rows carry in `column`."""

    column: str
    table: Hub | Link
    model: VaultModel
    keys: KeyFields | None = None

    @property
    def missing_column(self) -> str:
        return f"{self.column}_missing"

    @property
    def keyless_column(self) -> str:
        return f"{self.column}_keyless"


# The counter of rows that point to the unknown record, and what the log says about them.
_UNKNOWN_PARENTS = "unknown parents"
NOTICES = {_UNKNOWN_PARENTS: "rows that lack a parent and point to the unknown record: {count}."}


def hub_hashes(
    rows: FeedRows, groups: Sequence[KeyFields], where: Expr | None
) -> tuple[Query, list[Parent]]:
    """The feed's mapped fields with the hash key of each hub that they name."""
    parents = [
        Parent(f"_vf_hub_{number}", group.role.hub, group.role.model, group)
        for number, group in enumerate(groups, 1)
        if group.role
    ]
    columns = rows.carried() | rows.file_order()
    for parent in parents:
        assert parent.keys is not None
        columns[parent.column] = rows.hasher.key(rows.parts(parent.keys))
        columns[parent.keyless_column] = rows.is_keyless(parent.keys)
    return select(columns, rows.source, where=where), parents


def with_link_hash(
    rows: FeedRows, hashed: Query, hubs: Sequence[Expr], groups: Sequence[KeyFields], column: str
) -> Query:
    """A link's hash key is made of its hubs' hash keys, then its dependent keys."""
    parts = [rows.hasher.hash_part(hub) for hub in hubs]
    parts += [part for group in groups if not group.role for part in rows.parts(group)]
    source = sub(rows.context.dialect.fence(hashed), FEED)
    return sql.extended(source, FEED, {column: rows.hasher.key(parts)})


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
            hash_key = {"_vf_hash": col(stored[parent.table.hash_key].name)}
            found = col("_vf_hash", alias)
            keys = sub(select(hash_key, table(stored.relation), distinct=True), alias)
            joins.append(sql.join(keys, eq(found, col(parent.column, FEED)), side="LEFT"))
            missing[parent.missing_column] = sql.is_null(found)
        if not joins:
            return hashed
        return sql.extended(sub(self.child.dialect.fence(hashed), FEED), FEED, missing, *joins)

    def hashed_as(self, parent: Parent) -> Expr:
        """The parent's hash key as it enters a link's."""
        own, unknown = col(parent.column, FEED), self._unknown(parent)
        if unknown is None or self.policy not in (OrphanPolicy.INFER, OrphanPolicy.SENTINEL):
            return own
        missing = self._missing(parent) if self.policy is OrphanPolicy.SENTINEL else None
        return sql.case((sql.any_of(self._null_key(parent), missing), unknown), otherwise=own)

    def stored_as(self, parent: Parent) -> Expr:
        """No hub holds an empty key, so that points to the unknown record under any policy."""
        unknown, hashed = self._unknown(parent), self.hashed_as(parent)
        if unknown is None:
            return hashed
        return sql.case((self._null_key(parent), unknown), otherwise=hashed)

    def redirected(self) -> Expr:
        """Whether a row that loads points to the unknown record in place of its own parent."""
        unknowns = [(parent, self._unknown(parent)) for parent in self.parents]
        points = (eq(self.stored_as(p), unknown) for p, unknown in unknowns if unknown is not None)
        return all_of(self.loadable(), sql.any_of(*points))

    def lacks_key(self) -> Expr:
        """Whether a row is left out because a key is NULL or empty."""
        return sql.any_of(*map(self._left_out_for_null, self.parents))

    def faults(self) -> dict[str, Expr]:
        """Why a row is not loaded; at most one reason holds."""
        null_key = self.lacks_key()
        faults = {NULL_KEY: null_key}
        missing = [self._left_out_as_missing(parent) for parent in self.parents]
        if any(condition is not None for condition in missing):
            faults[MISSING_PARENT] = all_of(sql.not_(null_key), sql.any_of(*missing))
        if self.rows.feed.timestamp:
            undated = sql.is_null(self.rows.load_date())
            faults[NO_TIMESTAMP] = all_of(sql.not_(sql.any_of(*faults.values())), undated)
        return faults

    def rejects(self, scratch: str) -> list[Rejects]:
        """Those that the model asks for, by its policy or its foreign keys, are set aside."""
        asked_for = {MISSING_PARENT}
        if self.policy is OrphanPolicy.QUARANTINE:
            asked_for.add(NULL_KEY)
        return [
            self.rows.rejects(scratch, why, fault, SET_ASIDE if why in asked_for else REJECTED)
            for why, fault in self.faults().items()
            if fault != sql.lit(False)
        ]

    def has_parent(self) -> Expr:
        """Whether a row has hash keys of its own, which foreign keys would accept."""
        lacks = [(self._null_key(p), self._left_out_as_missing(p)) for p in self.parents]
        return sql.not_(sql.any_of(*(condition for pair in lacks for condition in pair)))

    def loadable(self) -> Expr:
        return sql.not_(sql.any_of(*self.faults().values()))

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
                hashed = sql.case((sql.not_(self._null_key(parent)), col(parent.column, FEED)))
                steps += hub.refuse_collisions(self.rows, parent.keys, scratch, when, hashed)
                steps += self._infer(parent, scratch, when)
        for layout in orphan_layouts(self.child.model, self.policy):
            steps.append(self._log(self.child.context.table(layout), scratch, when))
        if any(self._unknown(parent) is not None for parent in self.parents):
            redirected = select({"_vf_one": 1}, table(scratch, FEED), where=self.redirected())
            steps.append(Prepare(f"{scratch}_unknown", redirected, _UNKNOWN_PARENTS, when=when))
        return steps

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
        strict = self.policy is not OrphanPolicy.PASS
        any_part = self.rows.has_null(parent.keys) if strict and parent.keys else None
        unusable = sql.is_null(col(parent.column, FEED)), col(parent.keyless_column, FEED)
        return sql.any_of(*unusable, any_part)

    def _missing(self, parent: Parent) -> Expr:
        return all_of(sql.not_(self._null_key(parent)), col(parent.missing_column, FEED))

    def _left_out_for_null(self, parent: Parent) -> Expr | None:
        if self.policy is OrphanPolicy.QUARANTINE or self._unknown(parent) is None:
            return self._null_key(parent)
        # A row without a key describes nobody. Only a link's row has other keys to stand on.
        is_satellite = isinstance(self.child.table, Satellite)
        return col(parent.keyless_column, FEED) if is_satellite else None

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
            when=when,
        )

    def _infer(self, parent: Parent, scratch: str, when: Query) -> list[Step]:
        assert parent.keys is not None
        hub, settings, rows = self._stored(parent), parent.model.settings, self.rows
        row: dict[str, sql.Operand] = {
            parent.table.hash_key: col(parent.column, FEED),
            **{key.name: rows.key_value(key, f, hub[key.name]) for key, f in parent.keys.keys},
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
            parent_hash = plain_text(dialect, col(parent.column, FEED), rows.hasher.key_type)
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
            sub(sql.union_all(entries), "e"),
            where=sql.not_exists(table(log.relation, "q"), *logged),
            distinct=True,
        )
        return Change(log, "add", new, None, when=when)
