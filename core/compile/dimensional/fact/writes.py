"""The write modes of a fact that has rows: replace, merge and append. `growth` has grow."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import TypeAlias

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import row_json, steady_checksum
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.losses import refuse_empty, refuse_shrinking
from vaultflow.core.compile.dimensional.rows import (
    BATCH,
    SOURCE,
    equal_keys,
    holds,
    same_keys,
    size,
    without,
)
from vaultflow.core.model.dimensional.tables import Fact, same_name
from vaultflow.core.model.hop_hints import in_the_table
from vaultflow.core.model.types import TEXT
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import TARGET, Change, Guard, Note, Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

# The rows of the batch that no stored row equals.
NEW = "_vf_new"
ALREADY_STORED = "already stored"

_DIFFERS, _KEYS, _CHECKSUM = "_vf_differs", "_vf_keys", "_vf_checksum"
# Marks in the ledger. Without a loader's name after it, the last batch is that of format 1.
LAST_BATCH, _SIZE, _FIELDS = "last batch", "rows", "fields of "

# The condition that the batch lacks a stored row of its scope.
DIFFERS = sql.any_row(_DIFFERS)
# How many rows fewer than its scope the batch then has, or else NULL.
LOST = sql.scalar(select([sql.fn("MAX", col("_vf_lost"))], table(_DIFFERS)))

# The stored rows that a batch is compared with, as conditions that exclude each other. They stay
# apart because an OR would keep an engine from skipping the other rows. None is all rows.
Scope: TypeAlias = Sequence[Expr | None]


@dataclass(frozen=True)
class Writes:
    context: Context
    fact: Fact
    target: Table
    keys: Sequence[KeyValue]
    # Where an incremental load starts.
    baseline: date | int | float | Decimal | None

    @cached_property
    def names(self) -> list[str]:
        return [self.target[name].name for name in self.fact.columns]

    @cached_property
    def watermark(self) -> str | None:
        name = self.fact.strategy.watermark
        return self.target[name].name if name and self.baseline is not None else None

    def rows_of(self, scratch: str) -> Query:
        return select(cols(self.names), table(scratch))

    def stored(self, scope: Scope, names: Sequence[str] | None = None) -> Query:
        columns, source = cols(names or self.names, TARGET), table(self.target.relation, TARGET)
        return sql.union_all(select(columns, source, where=part) for part in scope)

    def from_first(self, name: str) -> list[Expr]:
        """The scope from the batch's lowest value of a column on. NULLs count if it has any."""
        value = col(name, TARGET)
        later = sql.op(value, ">=", _lowest(name))
        if self.context.dialect.stores_rows:
            # Given only one bound, a planner expects a third of the table and scans it all.
            last = sql.scalar(select([sql.fn("MAX", col(name))], table(self.target.relation)))
            later = all_of(later, sql.op(value, "<=", last))
        undated = sql.exists(table(BATCH, "b"), sql.is_null(col(name, "b")))
        return [later, all_of(sql.is_null(value), undated)]

    def since_baseline(self, where: Expr | None = None) -> Scope:
        """A source that filters with `>` delivers no row at the baseline, and those stay."""
        if not self.watermark:
            return [where]
        return [all_of(part, where) for part in self.from_first(self.watermark)]

    def add_if_all_delivered(
        self, scope: Scope, compared: Query, *, lookups: bool = False
    ) -> Iterator[Step]:
        """Insert the new rows if the batch has all of the scope. If not, `DIFFERS` holds.

        `compared` is the scope's rows, as the batch should have them.
        """
        new, title = without(self.rows_of(BATCH), compared), "Find the rows that are not stored"
        yield Prepare(NEW, new, title=title, lookups=lookups)
        stored = stage("compared_rows", self.stored(scope, self.names[:1]), "u")
        counts = select({"_vf_lost": sql.op(sql.count(), "-", size(BATCH))}, stored)
        # With 10 rows stored and 12 delivered, all are there if 2 are new. If 3 are, one is not.
        lacks_rows = sql.op(sql.op(col("_vf_lost"), "+", size(NEW)), ">", 0)
        differs = select(cols(["_vf_lost"]), stage("counts", counts, "n"), where=lacks_rows)
        title = "Note whether the batch lacks a stored row"
        yield Prepare(_DIFFERS, differs, title=title, lookups=lookups)
        yield self.add(NEW, "If it lacks none, insert the new rows", sql.no_row(_DIFFERS))

    def add(self, scratch: str, title: str, when: Query | None = None) -> Step:
        return Change(self.target, "add", self.rows_of(scratch), title=title, when=when)

    def tallies(self) -> dict[str, Query]:
        known = sql.op(size(BATCH), "-", size(NEW))
        if self.fact.write_mode in ("replace", "merge"):
            known = sql.case((sql.not_exists(table(_DIFFERS)), known))
        return {ALREADY_STORED: select([known])}

    def _mirror(self, scope: Scope, *, lookups: bool = False) -> Iterator[Step]:
        """A batch that only adds to the scope leaves the stored rows alone."""
        yield from self.add_if_all_delivered(scope, self.stored(scope), lookups=lookups)
        # A corrected row takes the place of a stored one, so only the difference is lost.
        yield from refuse_shrinking(self.context, self.fact, self.target, LOST)
        target, title = self.target, "Otherwise delete the rows that the batch replaces"
        for part in map(all_of, scope):
            yield Change(target, "remove", match=part, title=title, when=DIFFERS, lookups=lookups)
        yield self.add(BATCH, "Insert the batch in their place", DIFFERS)

    def replace(self) -> Iterator[Step]:
        if self.watermark:
            value = col(self.watermark)
            outside = sql.any_of(sql.is_null(value), sql.op(value, "<", self.baseline))
            yield Guard(
                select(cols(self.names), table(BATCH), where=outside),
                f"it replaces its rows from {self.baseline} on, but the source returns others",
                f"Return only rows whose {self.watermark} is at or after the baseline.",
                title="Refuse rows from before the baseline",
            )
        else:
            yield from refuse_empty(self.context, self.fact)
        yield from self._mirror(self.since_baseline())

    @cached_property
    def _merge_roles(self) -> list[KeyValue]:
        """The parts of the merge key that are looked up, and so may differ from load to load."""
        names = [self.target[name].name for name in self.fact.merge_key]
        return [
            key for key in self.keys if key.pointer.way == "lookup" and key.column.name in names
        ]

    def _merge_keys(self) -> Query:
        """The batch's keys, with every version of the members in them."""
        keys = cols([self.target[name].name for name in self.fact.merge_key], "b")
        joins = []
        for role in self._merge_roles:
            if role.follows_versions:
                own, other, value = role.alias, f"{role.alias}_other", keys[role.column.name]
                same_member = eq(col("_vf_member", own), col("_vf_member", other))
                joins += [
                    sql.join(role.versions(own), eq(col("_vf_key", own), value), side="LEFT"),
                    sql.join(role.versions(other), same_member, side="LEFT"),
                ]
                keys[role.column.name] = sql.coalesce(col("_vf_key", other), value)
        for role in self.keys:
            # Rows may have been stored with a special record's own key, as Hop stores them.
            if role.column.name in keys and role.pointer.way == "copy" and role.special_keys:
                value, stored = keys[role.column.name], col("_vf_key", role.alias)
                spellings = sql.union_all(
                    select({"_vf_key": key, "_vf_now": role.or_unknown(key)})
                    for key in (role.unknown_key, *role.special_keys)
                )
                stands_for = eq(col("_vf_now", role.alias), value)
                special = stage(f"{role.column.name}_special", spellings, role.alias)
                joins.append(sql.join(special, stands_for, side="LEFT"))
                keys[role.column.name] = sql.coalesce(stored, value)
        return select(keys, table(BATCH, "b"), *joins, distinct=True)

    def _merge_scope(self) -> list[Expr]:
        dialect, named = self.context.dialect, table(_KEYS, "k")
        keys = [self.target[name] for name in self.fact.merge_key]

        def has_null(alias: str) -> Expr:
            return sql.any_of(*(sql.is_null(col(key.name, alias)) for key in keys))

        alike = sql.exists(named, same_keys(dialect, keys, "k", TARGET))
        # An index serves the first part. The second runs only if the batch has such a key.
        scope = [
            sql.exists(named, equal_keys(keys, "k", TARGET)),
            all_of(sql.exists(named, has_null("k")), has_null(TARGET), alike),
        ]
        if self._merge_roles:
            missed = sql.any_of(*(role.is_unknown(TARGET) for role in self._merge_roles))
            scope.append(all_of(missed, self._is_delivered_again(), sql.not_(alike)))
        return scope

    def _is_delivered_again(self) -> Expr:
        """Whether the batch has the stored row with a member that has arrived since."""
        roles = [key for key in self.keys if key.pointer.way == "lookup"]
        looked_up = {role.column.name for role in roles}
        plain = [self.target[name] for name in self.names if name not in looked_up]
        agree = (
            sql.any_of(
                role.is_unknown(TARGET),
                sql.same(col(role.column.name, "b"), col(role.column.name, TARGET)),
            )
            for role in roles
            if not role.follows_versions
        )
        return sql.exists(
            table(BATCH, "b"), same_keys(self.context.dialect, plain, "b", TARGET), *agree
        )

    def merge(self) -> Iterator[Step]:
        yield Prepare(_KEYS, self._merge_keys(), title="Collect the batch's merge keys")
        # No index finds the rows of late members, and row by row that search would be quadratic.
        scope, lookups = self._merge_scope(), not self._merge_roles
        if self.watermark and self.fact.earlier_rows != "replace":
            is_earlier = sql.op(col(self.watermark, TARGET), "<", _lowest(self.watermark))
            earlier = self.stored([all_of(part, is_earlier) for part in scope])
            if self.fact.earlier_rows == "keep" or self._merges_on_baseline_day():
                title = "Count the rows of these keys that lie before the batch, and stay"
                yield Prepare("_vf_kept", earlier, "kept", title=title, lookups=lookups)
            else:
                yield self._refuse_earlier_rows(earlier, lookups=lookups)
            scope = [all_of(part, sql.any_of(*self.from_first(self.watermark))) for part in scope]
        if self._merge_roles:
            yield self._refuse_unknown_members(scope)
        yield from self._mirror(scope, lookups=lookups)

    def _merges_on_baseline_day(self) -> bool:
        """Then the baseline cuts a day in two, and the rows before it are other events."""
        days = [
            key.column.name
            for key in self.keys
            if key.pointer.way == "date" and same_name(key.pointer.fields[0], self.watermark)
        ]
        return all(self.target[name].name in days for name in self.fact.merge_key)

    def _refuse_earlier_rows(self, rows: Query, *, lookups: bool) -> Step:
        return Guard(
            rows,
            "these stored rows have a key of the batch but lie before it, so keeping them could "
            "double facts, and replacing them could lose some",
            f"Add one of these lines {in_the_table(self.fact.at, self.fact.name)}:\n"
            "    earlier_rows: replace  # the source returns all the rows of a key that changes\n"
            "    earlier_rows: keep     # it returns only a key's new rows",
            title="Refuse stored rows of these keys that lie before the batch",
            lookups=lookups,
        )

    def _refuse_unknown_members(self, scope: Sequence[Expr]) -> Step:
        """All missing members share one key, so it cannot say whose rows a batch replaces."""
        missed = sql.any_of(*(role.is_unknown(TARGET) for role in self._merge_roles))
        other = all_of(missed, sql.not_(self._is_delivered_again()))
        return Guard(
            self.stored([all_of(part, other) for part in scope]),
            "the merge would replace rows of an unknown member with rows that may be another's",
            "Load the missing members into the dimension first, or merge on columns that are not "
            "looked up.",
            title="Refuse to replace the rows of an unknown member",
        )

    def append(self, fields: Sequence[Column], mark: str, marks: Mapping[str, str]) -> list[Step]:
        """`mark` names this loader's last batch. It counts while the table is as it was left."""
        checksum, *notes = self.remember(fields, mark)
        compared, sums, by_name = _CHECKSUM, [checksum], {field.name: field for field in fields}
        earlier = json.loads(marks.get(f"{_FIELDS}{mark}", "[]"))
        has_other_fields = earlier and {*earlier} != {*by_name}
        if earlier and earlier != [*by_name] and not has_other_fields:
            as_before = self._checksum([by_name[name] for name in earlier])
            title = "Take it also with the fields in the last batch's order"
            compared = "_vf_earlier_checksum"
            sums.append(Prepare(compared, as_before, title=title))
        last_batch, size_left = marks.get(mark) or marks.get(LAST_BATCH), marks.get(_SIZE)
        last_batch = None if has_other_fields else last_batch
        is_known: Expr = sql.lit(bool(last_batch))
        if last_batch and size_left:
            is_known = eq(self._size, size_left)
        is_last = sql.exists(table(compared), eq(col("_vf_sum"), last_batch or ""))
        is_other = sql.not_(all_of(is_last, is_known))
        rows = self.rows_of(BATCH)
        if self.watermark:
            rows = without(rows, self.stored(self.since_baseline()))
        new = select(cols(self.names), stage("new_rows", rows, "n"), where=is_other)
        find = Prepare(NEW, new, title="Find the new rows, unless the last batch came again")
        is_sure = self.watermark or self.context.settings.adopts(self.fact.name)
        added = by_name.keys() - earlier if earlier else ()
        guards = [] if is_sure else [self._refuse_stored_batch(holds(sql.not_(is_known)), added)]
        return [*sums, *guards, find, self.add(NEW, "Insert the new rows"), *notes]

    @property
    def _size(self) -> Expr:
        return self.context.dialect.cast(
            sql.scalar(sql.row_count(table(self.target.relation))), TEXT
        )

    def _refuse_stored_batch(self, when: Query, new_fields: Iterable[str]) -> Guard:
        """Leaves out the keys that were looked up, and the columns that stored rows may lack."""
        looked_up = {key.column.name for key in self.keys if key.pointer.way == "lookup"}
        date = [self.fact.lookup_date_field] if self.fact.adds_lookup_date else []
        added = (self.target.find(field) for field in (*new_fields, *date) if field)
        left_out = looked_up | {column.name for column in added if column}
        names = [name for name in self.names if name not in left_out] or self.names
        unstored = without(select(cols(names), table(BATCH)), self.stored([None], names))
        is_stored = sql.not_exists(stage("unstored_rows", unstored, "u"))
        return Guard(
            select(cols(names), table(BATCH), where=is_stored),
            "the ledger does not know its last batch, and all rows of this one are stored, such as",
            "If this batch has been loaded, nothing is lost: the next one will load. If its rows "
            f"are new ones, run once with --settings adopt_tables={self.fact.name}.",
            title="Refuse a batch that may be the last one again",
            when=when,
        )

    def _checksum(self, fields: Sequence[Column]) -> Query:
        dialect = self.context.dialect
        content = row_json(dialect, {field.name: (col(field.name), field.type) for field in fields})
        count, summed = (
            dialect.cast(n, TEXT) for n in (sql.count(), steady_checksum(dialect, content))
        )
        return select({"_vf_sum": sql.concat(count, ":", summed)}, table(SOURCE))

    def remember(self, fields: Sequence[Column], mark: str) -> list[Step]:
        """Note the source's count and checksum, which no change to a dimension can alter."""
        names = sql.lit(json.dumps([field.name for field in fields]))
        # An empty batch has no sum, and leaves the last real one in place.
        filled = sql.union_all(
            select([sql.lit(name), text], table(_CHECKSUM), where=sql.not_null(col("_vf_sum")))
            for name, text in ((mark, col("_vf_sum")), (f"{_FIELDS}{mark}", names))
        )
        return [
            Prepare(_CHECKSUM, self._checksum(fields), title="Take the batch's checksum"),
            Note(filled, title="Remember this batch"),
            Note(select([sql.lit(_SIZE), self._size]), title="Remember how many rows it leaves"),
        ]


def _lowest(name: str) -> Expr:
    return sql.scalar(select([sql.fn("MIN", col(name))], table(BATCH)))
