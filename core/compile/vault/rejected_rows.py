"""A raw vault table's look at the rejected rows of one feed: their keys, and which it holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from vaultflow.core.compile.context import FoundFeed
from vaultflow.core.compile.convert import comparable, if_convertible
from vaultflow.core.compile.rejected_rows import rejects_rows
from vaultflow.core.compile.stored_rejects import (
    IS_FAULTY,
    OWNER,
    REJECT,
    REJECTED_ON,
    as_feed,
    feed_owner,
    has_field,
    owners_of,
)
from vaultflow.core.compile.vault import parents
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_checks import key_attributes
from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.compile.vault.link_hashes import with_link_hash
from vaultflow.core.compile.vault.orphans import Orphans
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.types import SqlType
from vaultflow.core.model.vault.tables import (
    IS_ACTIVE,
    Effectivity,
    Hub,
    Link,
    Reference,
    Satellite,
)
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

# Of `keyed` rows: whether one lacks its key, or its parent.
IS_KEYLESS, IS_ORPHAN = "_vf_is_keyless", "_vf_is_orphan"


@dataclass(frozen=True)
class RejectedRows:
    """Those that the table has rejected of this feed, and those that the feed's tests have."""

    compiler: VaultCompiler[Any]
    feed: Feed
    # The fields that any table or test reads of the feed.
    columns: tuple[Column, ...]

    def _named(self, fields: Sequence[str]) -> list[str]:
        described = Table(self.compiler.target.relation, self.columns)
        return [described[name].name for name in fields]

    def has_fields(self, fields: Sequence[str], alias: str | None = FEED) -> Expr:
        return all_of(*(has_field(name, alias) for name in self._named(fields)))

    def is_of_feed(self, alias: str | None = FEED) -> Expr:
        return eq(col(OWNER, alias), feed_owner(self.feed.name))

    def _fields_of(self, feed: Feed) -> set[str]:
        return {(feed.field(name) or feed).name for name in self.compiler.fields_read(feed)}

    @cached_property
    def twins(self) -> list[str]:
        """The table's feeds with the same fields. A reject does not say which one it is from."""
        own = self._fields_of(self.feed)
        return [feed.name for feed in self.compiler.all_feeds if self._fields_of(feed) == own]

    def _is_from_here(self) -> Expr | None:
        feeds, own = self.compiler.all_feeds, self._fields_of(self.feed)
        if len(feeds) == 1:
            return None
        others = {name for feed in feeds for name in self._fields_of(feed)} - own
        lacks_others = (sql.not_(has_field(name)) for name in sorted(others))
        is_own = all_of(self.has_fields(sorted(own), None), *lacks_others)
        return sql.any_of(self.is_of_feed(None), is_own)

    @cached_property
    def rows(self) -> FeedRows:
        """With the columns of ABOUT, and IS_FAULTY."""
        compiler, feed, context = self.compiler, self.feed, self.compiler.context
        owners = [feed_owner(feed.name)]
        if not isinstance(compiler.table, Reference):  # Its own have its columns, not the fields.
            owners += owners_of(compiler.table)

        def as_rows(found: FoundFeed) -> FeedRows:
            with_feed = replace(context, feeds={feed.name: found})
            return FeedRows(feed, compiler.fields_read(feed), with_feed, compiler.hasher)

        found = as_feed(context, feed, owners, self.columns, self._is_from_here())
        if rejects_rows(feed):
            found = replace(found, query=self._convertible(as_rows(found)))
        return as_rows(found)

    def _convertible(self, rows: FeedRows) -> Query:
        """A test may reject a row since it would not fit. Only its key and order are of use."""
        dialect, feed = self.compiler.dialect, self.feed
        types = self._key_types(rows)
        described = Table(self.compiler.target.relation, self.columns)
        wanted = {own.name: types[name] for name in types if (own := described.find(name))}
        ordering = feed.order_by, feed.cursor, feed.operation.field if feed.operation else None
        whole = self._named([name for name in ordering if name])
        values = cols([*(own.name for own in rows.columns), IS_FAULTY], FEED)
        for own in self.columns:
            value, is_good = col(own.name, FEED), sql.not_(col(IS_FAULTY, FEED))
            if own.name in wanted:
                fitting = if_convertible(dialect, value, own.type, wanted[own.name])
                values[own.name] = sql.case((is_good, value), otherwise=fitting)
            elif own.name not in whole:
                values[own.name] = sql.case((is_good, value))
        return dialect.fence(select(values, rows.source))

    def _key_types(self, rows: FeedRows) -> dict[str, SqlType]:
        """By field."""
        own, target = self.compiler.table, self.compiler.target
        if isinstance(own, Reference):
            return {k.source: target[k.name].type for k in key_attributes(own.keys, self.feed)}
        types = rows.key_types(self.compiler.model.key_fields(own, self.feed.name))
        if isinstance(own, Satellite) and own.driving_key:
            types[own.driving_key.source] = target[own.driving_key.name].type
        return types

    # Keys

    @cached_property
    def _kept(self) -> dict[str, Expr]:
        return cols([*(column.name for column in self.rows.columns), IS_FAULTY], FEED)

    @cached_property
    def _keyed(self) -> tuple[Query, dict[str, Column]]:
        """The rows, and the stored columns that their key columns stand for."""
        own = self.compiler.table
        if isinstance(own, Reference):
            return self._of_reference(own)
        if isinstance(own, Hub):
            (group,) = self.compiler.model.key_fields(own, self.feed.name)
            hashed = self.rows.hash_unless_keyless(group)
            keys = {self.compiler.target[own.hash_key]: hashed}
            return self._with_keys(self.rows.source, keys, sql.is_null(hashed), sql.lit(False))
        return self._of_link(own) if isinstance(own, Link) else self._of_satellite(own)

    @property
    def keyed(self) -> Expr:
        """To select from, with `keys`, IS_KEYLESS and IS_ORPHAN."""
        return stage("keyed_rejects", self.compiler.dialect.fence(self._keyed[0]), FEED)

    @property
    def keys(self) -> dict[str, Column]:
        return self._keyed[1]

    def _with_keys(
        self, source: Expr, keys: Mapping[Column, Expr], keyless: Expr, orphan: Expr
    ) -> tuple[Query, dict[str, Column]]:
        names = {f"_vf_key_{number}": column for number, column in enumerate(keys, 1)}
        columns = self._kept | {name: keys[column] for name, column in names.items()}
        columns[IS_KEYLESS] = sql.coalesce(keyless, False)
        columns[IS_ORPHAN] = sql.coalesce(orphan, False)
        return select(columns, source), names

    def _of_reference(self, own: Reference) -> tuple[Query, dict[str, Column]]:
        target = self.compiler.target
        keys = {
            target[key.name]: self.rows.compared(key.source, target[key.name])
            for key in key_attributes(own.keys, self.feed)
        }
        keyless = all_of(*map(sql.is_null, keys.values()))
        return self._with_keys(self.rows.source, keys, keyless, sql.lit(False))

    def _of_link(self, own: Link) -> tuple[Query, dict[str, Column]]:
        compiler, rows = self.compiler, self.rows
        groups = compiler.model.key_fields(own, self.feed.name)
        hubs = parents.hubs_of(rows, groups)
        orphans = Orphans(compiler, rows, hubs)
        hashed = orphans.looked_up(parents.hub_hashes(rows, self._kept, hubs, None))
        keys = {compiler.target[own.hash_key]: orphans.link_hash(groups)}
        for role, hub in zip(compiler.model.roles(own), hubs, strict=True):
            keys[compiler.target[role.column]] = orphans.stored_as(hub)
        source = stage("hashed_rejects", hashed, FEED)
        return self._with_keys(source, keys, orphans.lacks_key(), sql.not_(orphans.loadable()))

    def _of_satellite(self, own: Satellite) -> tuple[Query, dict[str, Column]]:
        compiler, rows = self.compiler, self.rows
        holder, owner = compiler.model.parent(own)
        groups = compiler.model.key_fields(own, self.feed.name)
        hubs = parents.hubs_of(rows, groups)
        if isinstance(holder, Link):
            hashed, parent = with_link_hash(compiler, rows, self._kept)
        else:
            hashed, parent = parents.hub_hashes(rows, self._kept, hubs, None), hubs[0]
        hash_key = compiler.target[holder.hash_key]
        if isinstance(own, Effectivity):
            link = compiler.context.table(compiler.compiler_of(owner, holder).layout())
            keys = {hash_key: parent.hash_key}
            driving = {name.lower() for name in own.driving}
            for role, hub in zip(owner.roles(holder), hubs, strict=True):  # type: ignore[arg-type]
                if role.name.lower() in driving:
                    keys[link[role.column]] = hub.hash_key
            is_pair = eq(col(link[holder.hash_key].name, "l"), parent.hash_key)
            orphan = sql.not_exists(table(link.relation, "l"), is_pair)
            keyless = sql.any_of(*(hub.is_keyless for hub in hubs))
            return self._with_keys(stage("hashed_rejects", hashed, FEED), keys, keyless, orphan)
        orphans = Orphans(compiler, rows, [parent])
        keys = {hash_key: orphans.stored_as(parent)}
        if driving_key := own.driving_key:
            column = compiler.target[driving_key.name]
            keys[column] = rows.compared(driving_key.source, column)
        source = stage("hashed_rejects", orphans.looked_up(hashed), FEED)
        return self._with_keys(source, keys, orphans.lacks_key(), sql.not_(orphans.loadable()))

    def same_key(self, stored: Table, names: Sequence[str] | None = None) -> Expr:
        """Pairs keyed rows with a table `t`, by those of the keys that it has."""
        same = []
        for name in self.keys if names is None else names:
            if column := stored.find(self.keys[name].name):
                left, right = col(name, FEED), col(column.name, "t")
                same.append(self.compiler.dialect.same_key(left, right, comparable(column.type)))
        return all_of(*same)

    # What has loaded

    @property
    def statuses(self) -> Table | None:
        """The satellite's status table, if the feed's operations write it."""
        return self._status_table if self.feed.operation else None

    @property
    def _status_table(self) -> Table | None:
        own = self.compiler.table
        if not (isinstance(own, Satellite) and own.status):
            return None
        return self.compiler.context.stored(
            own.status.table_name, self.compiler.model.settings.schema_name
        )

    def loaded(self) -> Query:
        """The REJECT of each row that the table holds."""
        compiler, rows, own = self.compiler, self.rows, self.compiler.table
        target = compiler.target
        if isinstance(own, Effectivity):
            is_active = col(target[IS_ACTIVE.name].name, "t")
            return self._in_history(target, eq(is_active, sql.not_(rows.is_delete())))
        if not isinstance(own, Satellite):
            stored = sql.join(table(target.relation, "t"), self.same_key(target))
            where = all_of(self._may_have_loaded, self._has_values)
            return select(cols([REJECT], FEED), self.keyed, stored, where=where)
        versions = self._in_history(target, self._has_values)
        if not (own.status and (statuses := self._status_table)):
            return versions
        word = sql.case((rows.is_delete(), own.status.deleted), otherwise=own.status.active)
        has_status = eq(col(statuses[own.status.column].name, "t"), word)
        if not self.feed.operation:
            # A snapshot gives no status to a key that a test rejects, so it may still be deleted.
            is_active = sql.is_in(col(REJECT, FEED), self._in_history(statuses, has_status))
            has_arrived = sql.any_of(sql.not_(self.is_of_feed()), is_active)
            return self._in_history(target, self._has_values, has_arrived)
        is_whole = sql.any_of(rows.is_delete(), sql.is_in(col(REJECT, FEED), versions))
        return self._in_history(statuses, has_status, is_whole)

    @property
    def _may_have_loaded(self) -> Expr:
        has_key = self.has_fields(self.compiler.key_in(self.feed))
        return all_of(has_key, sql.not_(col(IS_KEYLESS, FEED)), sql.not_(col(IS_FAULTY, FEED)))

    @property
    def _has_values(self) -> Expr:
        """Whether a load would take a row for the stored row `t`. It may lack a new attribute."""
        own, exact, same = self.compiler.table, self.compiler.dialect.exact, []
        for attribute in own.attributes if isinstance(own, Satellite | Reference) else ():
            if attribute.tracked:
                column = self.compiler.target[attribute.name]
                values = self.rows.compared(attribute.source, column), col(column.name, "t")
                is_same = sql.same(*(exact(value, column.type) for value in values))
                same.append(sql.any_of(sql.not_(self.has_fields([attribute.source])), is_same))
        return all_of(*same)

    def _in_history(self, stored: Table, agrees: Expr, where: Expr | None = None) -> Query:
        """Those with which the version of their time agrees.

        For a row without a time, that is the version of the load that rejected it, or any later.
        """
        date = col(stored[self.compiler.model.settings.load_date_column].name, "t")
        own_time = self.rows.load_date() if self.feed.timestamp else None
        has_begun = sql.op(date, "<=", sql.coalesce(*filter(None, [own_time, col(REJECTED_ON)])))
        is_undated = None if own_time is None else sql.is_null(own_time)
        dates = {
            REJECT: col(REJECT, FEED),
            "begun": sql.case((has_begun, date)),
            "agreeing": sql.case((all_of(agrees, has_begun), date)),
            "later": sql.case((all_of(agrees, sql.not_(has_begun), is_undated), date)),
        }
        versions = select(
            dates,
            self.keyed,
            sql.join(table(stored.relation, "t"), self.same_key(stored)),
            where=all_of(self._may_have_loaded, where),
        )
        begun, agreeing, later = (sql.fn("MAX", col(name)) for name in list(dates)[1:])
        return select(
            cols([REJECT]),
            stage("versions", versions, "v"),
            group_by=[col(REJECT)],
            having=sql.any_of(eq(begun, agreeing), sql.not_null(later)),
        )
