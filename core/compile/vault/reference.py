"""Reference tables. A load replaces the table, or the rows whose key the feeds deliver."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import takewhile

from vaultflow.core.compile import accidents, conflicts
from vaultflow.core.compile.accidents import DELETED_ROWS, STORED_ROWS
from vaultflow.core.compile.audits import Wording
from vaultflow.core.compile.convert import comparable
from vaultflow.core.compile.definitions import listed
from vaultflow.core.compile.own_tables import NULL_KEY, Rejects, keep_rejects
from vaultflow.core.compile.vault import feed_checks
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_checks import key_attributes
from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.compile.vault.layouts import cycle_columns, timestamp_column
from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.feeds import Conflicts, Feed
from vaultflow.core.model.hop_hints import rename_remedy, spelled
from vaultflow.core.model.vault.tables import Attribute, Key, Reference
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import ChangeKey, Column, Layout, declared_column
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, table

_DELIVERED, _RANKED = "_vf_delivered", "_vf_ranked"
# The keys of the rows that a feed's test rejects, with that feed's position.
_REJECTED_KEYS, _IS_HELD_BACK = "_vf_rejected_keys", "_vf_is_held_back"


class ReferenceCompiler(VaultCompiler[Reference]):
    wording = Wording(repeated_remedy="Load the table again.")

    def _copied(self, feed: Feed) -> list[Attribute]:
        return [*key_attributes(self.table.keys, feed), *self.table.attributes]

    def own_fields(self, feed: Feed) -> Iterable[str | None]:
        return [*(own.source for own in self._copied(feed)), feed.order_by]

    def check_structure(self) -> Iterator[Finding]:
        return feed_checks.require_keys(self.table)

    def check_load(self) -> Iterator[Finding]:
        return feed_checks.check_key_fields(self.table)

    def check_feed(self, feed: Feed) -> Iterator[Finding]:
        yield from super().check_feed(feed)
        own = self.table
        yield from feed_checks.check_types(own, feed, self._copied(feed))
        if feed.operation:
            problem = f"{own} cannot follow the delete rows of feed '{feed.name}'"
            yield error(own.at, problem, "Load that feed into a hub and a satellite.")
        elif feed.incremental and own.load_mode == "replace":
            problem = f"{own} would be replaced by only the new rows of feed '{feed.name}'"
            yield error(own.at, problem, "Give it `load_mode: merge`, or read the feed whole.")

    def layout(self) -> Layout:
        own = self.table
        columns = [
            *map(self._key_column, own.keys),
            *map(self.attribute_column, own.attributes),
            timestamp_column(self.model.settings.load_date_column),
            self.record_source_column(),
            *cycle_columns(self.model.settings),
        ]
        return self.laid_out(own.table_name, columns, [key.name for key in own.keys], "nk")

    def definition(self) -> dict[str, str]:
        keys = sorted(key.name.lower() for key in self.table.keys)
        return super().definition() | {"key columns": listed(keys)}

    def key_in(self, feed: Feed) -> list[str]:
        return [name for key in self.table.keys for name in key.fields_in(feed.name) or ()]

    def change_key(self) -> ChangeKey:
        return ChangeKey(tuple(key.name for key in self.table.keys))

    def is_undated(self) -> bool:
        return True  # Its rows get the load date, whatever their feed's timestamp.

    def _key_column(self, key: Key) -> Column:
        column = declared_column(key.name, key.type)
        return self.fed(column, lambda feed: [own.source for own in key_attributes([key], feed)])

    @property
    def _keys(self) -> list[Column]:
        return [self.target[key.name] for key in self.table.keys]

    @property
    def _source(self) -> Column:
        return self.target[self.model.settings.record_source_column]

    def check(self) -> Iterator[Finding]:
        yield from super().check()
        yield from self._check_stored_is_own()
        yield from self._check_group()

    def _check_stored_is_own(self) -> Iterator[Finding]:
        """Every load of a reference table stamps its rows. Those without a stamp are a user's."""
        settings = self.model.settings
        stored = self.context.stored(self.table.table_name, settings.schema_name)
        stamps = settings.load_date_column, settings.record_source_column
        if stored and not stored.is_empty and not any(map(stored.find, stamps)):
            yield error(
                self.table.at,
                f"{self.table} would overwrite {stored.relation}, which has rows that no vault "
                f"loaded: it has neither {' nor '.join(stamps)}",
                f"{rename_remedy(self.table.at)} If those rows may "
                f"go, add the column {stamps[0]} to that table, or drop it.",
            )

    def _check_group(self) -> Iterator[Finding]:
        """Under a record source group, only the record source tells whose rows are whose."""
        chosen = {feed.name: feed for feed in self.selected_feeds()}
        rivals = self.table.feeds if chosen else ()
        if self.table.load_mode == "merge":
            rivals = tuple(takewhile(lambda name: name not in chosen, rivals))
        for other in (self.model.feed(name) for name in rivals if name not in chosen):
            feeds = [other, *chosen.values()]
            shared = other.record_source in {feed.record_source for feed in chosen.values()}
            if shared or any(feed.record_source_field for feed in feeds):
                problem = (
                    f"the record source group leaves feed '{other.name}' out of {self.table}, "
                    "and the record source does not tell its rows from the others'"
                )
                key = spelled(other.at, "record_source", hop="sourceIndicator")
                remedy = f"Give each feed a {key} of its own, or put all in one group."
                yield error(self.table.at, problem, remedy)

    def as_of(self) -> datetime:
        """Each delivery gives its rows the load date anew."""
        return self.context.load_date

    def _key_fields(self, rows: FeedRows) -> dict[Column, str]:
        copied = key_attributes(self.table.keys, rows.feed)
        return {self.target[own.name]: own.source for own in copied}

    @cached_property
    def _rejected(self) -> dict[int, FeedRows]:
        """By the position of their feed."""
        found = (
            rows.rejected({field: key.type for key, field in self._key_fields(rows).items()})
            for rows in self.feed_rows()
        )
        return {position: rows for position, rows in enumerate(found) if rows}

    def _key_values(self, rows: FeedRows) -> dict[str, Expr]:
        return {
            key.name: rows.value(field, key.type) for key, field in self._key_fields(rows).items()
        }

    def _unless_outdated(self, rows: FeedRows, position: int) -> FeedRows:
        values = self._key_values(rows)
        key = [(self.dialect.exact(values[k.name], k.type), comparable(k.type)) for k in self._keys]
        return rows.unless_outdated(self._rejected.get(position), key)

    def _find_rejected_keys(self) -> list[Step]:
        if not self._rejected:
            return []
        keys = sql.union_all(
            select({**self._key_values(rows), "_vf_feed": sql.lit(position)}, rows.source)
            for position, rows in self._rejected.items()
        )
        return [Prepare(_REJECTED_KEYS, keys, title="List the keys of the rejected rows")]

    def pipeline(self) -> Pipeline | None:
        feeds = [self._unless_outdated(rows, n) for n, rows in enumerate(self.feed_rows())]
        if not feeds:
            return None
        attributes = [self.target[attribute.name] for attribute in self.table.attributes]
        names = [column.name for column in (*self._keys, *attributes, self._source)]
        keyless = all_of(*(sql.is_null(col(key.name)) for key in self._keys))
        set_aside = sql.any_of(*(self._is_set_aside(rows, n) for n, rows in enumerate(feeds)))
        if self._rejected:
            set_aside = sql.any_of(set_aside, col(_IS_HELD_BACK))
        rejected = [
            Rejects(NULL_KEY, select(cols(names), table(_DELIVERED), where=keyless)),
            *conflicts.losers(cols(names), table(_RANKED), set_aside),
        ]
        row: dict[str, sql.Operand] = {**cols(names), **self.stamps(self.context.load_date)}
        winners = select(row, table(_RANKED), where=conflicts.wins(set_aside))
        delivered = sql.union_all(self._delivered(rows, n) for n, rows in enumerate(feeds))
        ranked = self._ranked(attributes, sql.not_(keyless))
        steps: list[Step] = [
            *self._find_rejected_keys(),
            Prepare(_DELIVERED, delivered, title="Read the feeds"),
            Prepare(_RANKED, ranked, title="Rank the rows of each key"),
        ]
        for position, rows in enumerate(feeds):
            steps += self.keep_held_back(rows, f"_vf_held_back_of_{position}")
            if self._conflicts(rows) == "fail":
                is_own = eq(col("_vf_feed"), position)
                tied = select(
                    cols(names), table(_RANKED), where=all_of(conflicts.is_tied(), is_own)
                )
                steps.append(conflicts.refuse_undecided(tied, rows.feed))
        steps += keep_rejects(self.context, self.table, rejected, self.target.columns)
        if self.table.load_mode == "merge":
            steps += self._merge(feeds, winners)
        elif len(feeds) < len(self.table.feeds):
            own = sql.is_in(
                col(self._source.name, TARGET), select(cols([self._source.name]), table(_RANKED))
            )
            steps += self._refuse_mass_deletion(feeds, own)
            steps += [self._remove_undelivered(own), *self._merge(feeds, winners)]
        else:
            steps += [*self._refuse_empty(feeds), *self._refuse_mass_deletion(feeds, None)]
            steps += self._replace(feeds, winners)
        return self.finish("ref", steps, priority=-1)

    def _conflicts(self, rows: FeedRows) -> Conflicts:
        return self.table.conflicts or rows.feed.conflicts

    def _is_set_aside(self, rows: FeedRows, position: int) -> Expr | None:
        """The first feed that delivers a key decides for it."""
        if self._conflicts(rows) != "reject":
            return None
        return all_of(conflicts.is_undecided(), eq(col("_vf_first_feed"), position))

    def _delivered(self, rows: FeedRows, position: int) -> Query:
        columns = [(self.target[own.name], own.source) for own in self._copied(rows.feed)]
        values: dict[str, sql.Operand] = {c.name: rows.value(field, c.type) for c, field in columns}
        values[self._source.name] = rows.record_source(self._source)
        # A rank, since the feeds' own ordering fields may differ in type.
        newest_first = [sql.desc(value) for value in rows.recency()]
        age = sql.over(sql.fn("RANK"), (), newest_first) if newest_first else 0
        return select({**values, "_vf_feed": position, "_vf_age": age}, rows.source)

    def _ranked(self, attributes: list[Column], has_key: Expr) -> Query:
        """The first feed wins a key, and within one feed the newest row."""

        def exact(column: Column) -> Expr:
            return self.dialect.exact(col(column.name), column.type)

        key = [exact(column) for column in self._keys]
        first_feed = {"_vf_first_feed": sql.over(sql.fn("MIN", col("_vf_feed")), key)}
        keyed = sql.extended(table(_DELIVERED, "d"), "d", first_feed, where=has_key)
        if self._rejected:  # A later feed's row must not take the place of a rejected one.
            is_earlier = sql.op(col("_vf_feed", "x"), "<", col("_vf_first_feed", "d"))
            is_held_back = sql.exists(
                table(_REJECTED_KEYS, "x"), self._same_key("x", "d"), is_earlier
            )
            keyed = sql.extended(
                sql.stage("by_feed", keyed, "d"), "d", {_IS_HELD_BACK: is_held_back}
            )
        return conflicts.ranked(
            sql.stage("keyed_rows", keyed, "d"),
            "d",
            key=key,
            recency=[sql.op(0, "-", col("_vf_feed")), sql.op(0, "-", col("_vf_age"))],
            values=[exact(column) for column in attributes],
            rest=[exact(self._source)],
        )

    def _is_delivered(self) -> Expr:
        """Of a stored row. A key whose rows are set aside or rejected counts, and so stays."""
        keys = table(_RANKED, ROWS)
        if self._rejected:
            columns = cols(key.name for key in self._keys)
            both = sql.union_all(select(columns, table(own)) for own in (_RANKED, _REJECTED_KEYS))
            keys = sql.sub(both, ROWS)
        return sql.exists(keys, self._same_key(TARGET, ROWS))

    def _is_empty(self, position: int) -> Expr:
        """Rejected rows count if they name a stored key, which those of a garbled file do not."""
        is_empty = sql.not_exists(table(_RANKED), eq(col("_vf_feed"), position))
        if position not in self._rejected:
            return is_empty
        stored = sql.join(table(self.target.relation, "s"), self._same_key("s", "x"))
        is_own = eq(col("_vf_feed", "x"), position)
        named = select({"_vf_one": 1}, table(_REJECTED_KEYS, "x"), stored, where=is_own)
        return all_of(is_empty, sql.not_exists(sql.stage("named_keys", named, "n")))

    def _replace(self, feeds: list[FeedRows], winners: Query) -> list[Step]:
        if not self._rejected and all(self._conflicts(rows) != "reject" for rows in feeds):
            return [Change(self.target, "replace", winners, title="Replace all rows")]
        return [self._remove_undelivered(None), *self._merge(feeds, winners)]

    def _remove_undelivered(self, scope: Expr | None) -> Change:
        undelivered = all_of(scope, sql.not_(self._is_delivered()))
        title = "Delete the keys that are no longer delivered"
        return Change(self.target, "remove", match=undelivered, title=title)

    def _same_key(self, left: str, right: str) -> Expr:
        return all_of(
            *(
                self.dialect.same_key(col(k.name, left), col(k.name, right), comparable(k.type))
                for k in self._keys
            )
        )

    def _merge(self, feeds: list[FeedRows], winners: Query) -> list[Step]:
        """Replace the delivered keys' rows, but for those of an earlier feed that is left out."""
        stored_source = col(self._source.name, TARGET)
        first = self.table.feeds.index(feeds[0].feed.name)
        outranking = [self.model.feed(name).record_source for name in self.table.feeds[:first]]
        may_go = sql.any_of(
            sql.is_null(stored_source), sql.not_(sql.is_in(stored_source, filter(None, outranking)))
        )
        replaced = all_of(self._same_key(TARGET, ROWS), may_go)
        free = sql.not_exists(table(self.target.relation, TARGET), self._same_key(TARGET, ROWS))
        source = sql.stage("winners", winners, ROWS)
        added = select(cols(winners.named_selects, ROWS), source, where=free)
        title = "Delete the stored rows of the delivered keys"
        return [
            Change(self.target, "remove", winners, replaced, title=title),
            Change(self.target, "add", added, title="Add the delivered rows"),
        ]

    def _refuse_empty(self, feeds: list[FeedRows]) -> list[Step]:
        """One empty feed among several would still take its own rows away."""
        guards: list[Step] = []
        share, _ = accidents.deletion_limit(self.table, [rows.feed for rows in feeds])
        for position, rows in enumerate(feeds):
            if rows.feed.allow_empty or accidents.may_delete_all(self.context, share):
                continue
            lost = select(
                {DELETED_ROWS: sql.count()},
                table(self.target.relation, TARGET),
                where=all_of(self._is_empty(position), sql.not_(self._is_delivered())),
                having=sql.op(sql.count(), ">", 0),
            )
            problem = "is empty, and replacing the table would delete rows"
            guards.append(accidents.refuse_empty(lost, rows.feed, problem))
        return guards

    def _refuse_mass_deletion(self, feeds: list[FeedRows], scope: Expr | None) -> list[Step]:
        stored = table(self.target.relation, TARGET)
        lost = sql.row_count(stored, all_of(scope, sql.not_(self._is_delivered())))
        allowed = sql.any_of(
            *(self._is_empty(n) for n, rows in enumerate(feeds) if rows.feed.allow_empty)
        )
        counts = select(
            {DELETED_ROWS: sql.scalar(lost), STORED_ROWS: sql.scalar(sql.row_count(stored, scope))},
            where=sql.not_(allowed),
        )
        share, place = accidents.deletion_limit(self.table, [rows.feed for rows in feeds])
        problem = "its feeds lack many of its keys, and replacing it would delete their rows"
        return accidents.refuse_mass_deletion(self.context, counts, share, problem, place)
