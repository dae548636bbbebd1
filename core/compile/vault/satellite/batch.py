"""The feed rows that a satellite's load looks at, and the one that wins each grain and date."""

from dataclasses import dataclass, replace
from functools import cached_property

from vaultflow.core.compile import conflicts
from vaultflow.core.compile.convert import comparable
from vaultflow.core.compile.own_tables import keep_rejects
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.compile.vault.feed_steps import refuse_lasting_rows
from vaultflow.core.compile.vault.key_tables import FINGERPRINT
from vaultflow.core.compile.vault.known_keys import KNOWN, SIZE, KnownKeys, feed_size, known_keys
from vaultflow.core.compile.vault.link_hashes import with_link_hash
from vaultflow.core.compile.vault.orphans import Orphans
from vaultflow.core.compile.vault.parents import Parent, hub_hashes, hubs_of, with_columns
from vaultflow.core.compile.vault.satellite.grains import DATE, DRIVING
from vaultflow.core.compile.vault.satellite.history import History
from vaultflow.core.model.vault.model import KeyFields
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Attribute, Link, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, Guard, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, table

_DIFFERING, _BATCH, _DUPLICATED = "_vf_differing", "_vf_batch", "_vf_duplicated"
_SHARED_UNKNOWN = (
    "If their keys differ, the hub lacks them, and the policy `sentinel` gives all of them the "
    "unknown record. Then give the satellite `orphan_policy: infer` or `quarantine`."
)


@dataclass(frozen=True)
class Batch:
    compiler: VaultCompiler[Satellite]
    rows: FeedRows
    history: History
    # That of the status table, if the feed's operations write it.
    statuses: History | None = None

    @cached_property
    def orphans(self) -> Orphans:
        return self.hashed(None)[1]

    @property
    def _tracked(self) -> list[Attribute]:
        return [attribute for attribute in self.compiler.table.attributes if attribute.tracked]

    def steps(self) -> list[Step]:
        compiler, rows, found = self.compiler, self.rows, sql.any_row(_BATCH)
        title = "Rank the rows of the keys that have several"
        steps = [
            *self._fill(),
            *compiler.refuse_future(rows, _BATCH, found),
            *self.orphans.steps(_BATCH, found),
            Prepare(_DUPLICATED, self._duplicated(), title=title, when=found),
            *refuse_lasting_rows(rows, _DUPLICATED, sql.any_row(_DUPLICATED)),
        ]
        rule, duplicated = compiler.table.conflicts or rows.feed.conflicts, table(_DUPLICATED, FEED)
        if rule == "fail":
            tied = select(rows.carried(), duplicated, where=conflicts.is_tied())
            guard = conflicts.refuse_undecided(tied, rows.feed, sql.any_row(_DUPLICATED))
            if self.orphans.policy is OrphanPolicy.SENTINEL:
                guard = replace(guard, remedy=f"{guard.remedy}\n  {_SHARED_UNKNOWN}")
            steps.append(guard)
        rejected, set_aside = self.orphans.rejects(_BATCH), conflicts.is_set_aside(rule)
        # Where nothing says which row is newer, only copies of the winner pass that guard.
        if rule != "fail" or rows.recency():
            rejected += conflicts.losers(rows.carried(), duplicated, set_aside)
        steps += keep_rejects(compiler.context, compiler.table, rejected, rows.columns, when=found)
        if not self.statuses:
            return steps + self.history.add_changes(self._winners(set_aside), found)
        upserts = self._winners(set_aside, sql.not_(rows.is_delete()))
        return [
            *steps,
            *self.history.add_changes(upserts, found),
            *self._refuse_partial_deletes(found),
            *self.statuses.fetch(_BATCH, found),
            *self.statuses.add_changes(self._winners(set_aside), found),
        ]

    def _refuse_partial_deletes(self, when: Query) -> list[Step]:
        """A part of a key may be NULL. But if no such key is stored, the row has left it out."""
        rows, history = self.rows, self.history
        is_link = isinstance(self.compiler.model.parent(self.compiler.table)[0], Link)
        lacks = [rows.is_keyless(group) for group in self._groups if is_link]
        if DRIVING in history.grain_names:
            lacks.append(sql.is_null(col(DRIVING, FEED)))
        if not lacks:
            return []
        unknown = sql.not_exists(table(history.stored.relation, "s"), history.same_grain("s", FEED))
        is_partial = all_of(rows.is_delete(), sql.any_of(*lacks), self.orphans.loadable(), unknown)
        guard = Guard(
            select(rows.carried(), table(_BATCH, FEED), where=is_partial),
            f"feed '{rows.feed.name}' has delete rows that lack a part of the satellite's key",
            "Deliver the whole key in each delete row.",
            title="Refuse delete rows that do not say what they delete",
            when=when,
        )
        return [guard]

    # Hashing

    @cached_property
    def _groups(self) -> list[KeyFields]:
        return self.compiler.model.key_fields(self.compiler.table, self.rows.feed.name)

    @cached_property
    def _fields(self) -> dict[str, Expr]:
        """A feed row's fields, its date, and any driving key."""
        fields = {**self.rows.carried(), **self.rows.file_order(), DATE: self.rows.delivery_date()}
        if driving := self.compiler.table.driving_key:
            column = self.history.stored[driving.name]
            fields[DRIVING] = self.rows.value(driving.source, column.type)
        return fields

    def hashed(self, where: Expr | None, *, apply_policy: bool = True) -> tuple[Query, Orphans]:
        """The feed's rows with their grain and date."""
        compiler, rows, keys = self.compiler, self.rows, self._groups[0]
        holder, owner = compiler.model.parent(compiler.table)
        passes = compiler.model.orphan_policy(compiler.table) is OrphanPolicy.PASS
        if isinstance(holder, Link):
            hashed, parent = with_link_hash(compiler, rows, self._fields, where)
        elif passes and rows.always_hashes(keys):
            # No row can go to the unknown record, so the hub's hash key is the satellite's.
            columns = {**self._fields, HASH: rows.hash_unless_keyless(keys)}
            hashed, keyless = (
                select(columns, rows.source, where=where),
                sql.is_null(col(HASH, FEED)),
            )
            parent = Parent(HASH, holder, owner, keys, keyless, may_lack_hash=False)
        else:
            (parent,) = hubs_of(rows, [keys])
            hashed = hub_hashes(rows, self._fields, [parent], where)
        orphans = Orphans(compiler, rows, [parent], apply_policy)
        hashed = orphans.looked_up(hashed)
        if parent.column != HASH:
            hashed = with_columns(rows, hashed, {HASH: orphans.stored_as(parent)})
        return hashed, orphans

    # Leaving out the keys that have not changed

    def _fill(self) -> list[Step]:
        """The batch has every feed row of the parents that may have changed."""
        compiler, rows, history = self.compiler, self.rows, self.history
        holder, owner = compiler.model.parent(compiler.table)
        known = None if history.stored.is_empty else known_keys(rows, owner, holder, self._groups)
        title = f"Hash the rows of feed '{rows.feed.name}'"

        def whole_feed(when: Query | None) -> list[Step]:
            hashed = Prepare(_BATCH, self.hashed(None)[0], title=title, when=when)
            return [hashed, *history.fetch(_BATCH, when)]

        if known is None or self.statuses:  # An unchanged row may bring a deleted key back.
            return whole_feed(None)
        size, found = feed_size(rows, compiler.answer(SIZE), _BATCH), sql.any_row(_DIFFERING)
        steps = list(size.steps)
        if size.small:
            steps += whole_feed(size.small)
        differing, _ = self.hashed(sql.not_exists(*self._current(known, fetched=False)))
        title += " that differ from their key's current row"
        steps.append(Prepare(_DIFFERING, differing, title=title, when=size.other))
        steps += history.fetch(_DIFFERING, found)
        title = "Add those keys' unchanged rows, which compete with the changed ones"
        return [*steps, Prepare(_BATCH, self._with_unchanged(known), title=title, when=found)]

    def _with_unchanged(self, known: KnownKeys) -> Query:
        """If Rome is stored and the feed has Rome and Bern, Bern alone would win unopposed."""
        hash_key, (parent,) = col(HASH, KNOWN), self.orphans.parents
        columns = {**self._fields, HASH: hash_key, **self.orphans.as_found(parent, hash_key)}
        unchanged = select(columns, self.rows.source, sql.join(*self._current(known, fetched=True)))
        return sql.union_all([select(cols(columns), table(_DIFFERING)), unchanged])

    def _current(self, known: KnownKeys, *, fetched: bool) -> tuple[Expr, Expr]:
        """The current rows with their business keys, and the condition that a feed row is one."""
        rows, stored, current = (
            self.rows,
            self.history.stored,
            self.history.current(fetched=fetched),
        )
        columns = known.columns | cols(current.named_selects, "c")
        if not fetched:
            del columns[HASH]
        with_keys = select(
            columns,
            known.source,
            *known.joins,
            sql.join(sql.stage("current_rows", current, "c"), eq(known.hash_key, col(HASH, "c"))),
            where=known.is_real,
            # These are joined to the feed, and another loader may have stored a row twice.
            distinct=fetched,
        )
        equal = [
            sql.same(rows.compared(a.source, stored[a.name]), col(stored[a.name].name, KNOWN))
            for a in self._tracked
        ]
        if DATE in current.named_selects:
            equal.append(eq(rows.load_date(), col(DATE, KNOWN)))
        if driving := self.compiler.table.driving_key:
            column = stored[driving.name]
            value, plain = rows.compared(driving.source, column), comparable(column.type)
            equal.append(self.compiler.dialect.same_key(value, col(DRIVING, KNOWN), plain))
        return sql.stage("current_by_key", with_keys, KNOWN), all_of(known.match, *equal)

    # Choosing among the rows of one key

    def _duplicated(self) -> Query:
        """Rank the rows of the parents that have several for one grain and date."""
        rows, history, source = self.rows, self.history, table(_BATCH, FEED)
        fingerprint = rows.hasher.fingerprint(col(HASH, FEED))
        grouped = {FINGERPRINT: fingerprint, **cols(history.grain_names[1:], FEED)}
        key = history.grain(FEED)
        if rows.has_dates:
            grouped[DATE] = col(DATE, FEED)
            key.append(col(DATE, FEED))
        repeated = self.compiler.dialect.repeated(select(grouped, source))
        duplicated_keys = select(cols([FINGERPRINT]), sql.stage("duplicated_keys", repeated, "d"))
        tracked = [attribute.source for attribute in self._tracked]
        values = [rows.sortable(name) for name in tracked]
        if self.statuses:  # Whatever else a delete row holds does not count.
            is_upsert = sql.not_(rows.is_delete())
            values = [is_upsert, *(sql.case((is_upsert, value)) for value in values)]
        return conflicts.ranked(
            source,
            FEED,
            key=key,
            recency=rows.recency(),
            values=values,
            rest=[rows.sortable(name) for name in rows.fields if name not in tracked],
            where=all_of(self.orphans.loadable(), sql.is_in(fingerprint, duplicated_keys)),
        )

    def _winners(self, set_aside: Expr, where: Expr | None = None) -> Expr:
        """One feed row for each grain and date."""
        columns = cols([*self.rows.carried(), *self.history.grain_names, DATE])
        alone = sql.not_exists(table(_DUPLICATED, "d"), eq(col(HASH, "d"), col(HASH, FEED)))
        is_single, is_first = all_of(self.orphans.loadable(), alone), conflicts.wins(set_aside)
        single = select(columns, table(_BATCH, FEED), where=all_of(is_single, where))
        first = select(columns, table(_DUPLICATED, FEED), where=all_of(is_first, where))
        return sql.stage("winners", sql.union_all([single, first]), FEED)
