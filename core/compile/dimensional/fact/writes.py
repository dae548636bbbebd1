"""The write modes of a fact that has rows: replace, merge and append. `growth` has grow."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import row_json
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.losses import refuse_empty, refuse_shrinking
from vaultflow.core.compile.dimensional.rows import (
    BATCH,
    SOURCE,
    equal_keys,
    holds,
    same_keys,
    same_values,
    size,
    without,
)
from vaultflow.core.compile.own_tables import state_layout
from vaultflow.core.model.dimensional.tables import Fact, same_name
from vaultflow.core.model.types import BIGINT, TEXT
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import DELETED, INSERTED, TARGET, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

# The rows of the batch that no stored row equals.
NEW = "_vf_new"
# The number of stored rows that the batch is compared with.
STORED_COUNT = "_vf_stored_count"
ALREADY_STORED = "already stored"

_DIFFERS, _KEYS, _CHECKSUM = "_vf_differs", "_vf_keys", "_vf_checksum"
_MARKER = "last batch"


@dataclass(frozen=True)
class Writes:
    """A scope is the stored rows that a batch is compared with, as conditions that exclude each
    other. They stay apart because an OR would keep an engine from skipping the other rows."""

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

    def stored(self, scope: Sequence[Expr], names: Sequence[str] | None = None) -> Query:
        columns, source = cols(names or self.names, TARGET), table(self.target.relation, TARGET)
        return sql.union_all(select(columns, source, where=part) for part in scope)

    def from_first(self, name: str) -> list[Expr]:
        """The scope from the batch's lowest value of a column on. NULLs count if it has any."""
        value, first = (
            col(name, TARGET),
            sql.scalar(select([sql.fn("MIN", col(name))], table(BATCH))),
        )
        later = sql.op(value, ">=", first)
        if self.context.dialect.stores_rows:
            # Given only one bound, a planner expects a third of the table and scans it all.
            last = sql.scalar(select([sql.fn("MAX", col(name))], table(self.target.relation)))
            later = all_of(later, sql.op(value, "<=", last))
        undated = sql.exists(table(BATCH, "b"), sql.is_null(col(name, "b")))
        return [later, all_of(sql.is_null(value), undated)]

    def since_baseline(self, scope: Sequence[Expr]) -> list[Expr]:
        """A source that filters with `>` delivers no row at the baseline, and those stay."""
        if not self.watermark:
            return list(scope)
        return [all_of(part, sql.any_of(*scope)) for part in self.from_first(self.watermark)]

    def add_if_all_delivered(
        self, scope: Sequence[Expr], compared: Query, *, lookups: bool = False
    ) -> tuple[list[Step], Query]:
        """Insert the new rows if the batch has all of the scope. If not, the query holds.

        `compared` is the scope's rows, as the batch should have them.
        """
        stored = select({STORED_COUNT: size(self.stored(scope, self.names[:1]))})
        unmatched = sql.op(sql.op(col(STORED_COUNT), "+", size(NEW)), ">", size(BATCH))
        others = select(cols([STORED_COUNT]), sub(stored, "n"), where=unmatched)
        differs = sql.exists(table(_DIFFERS))
        steps = [
            Prepare(NEW, without(self.rows_of(BATCH), compared), lookups=lookups),
            Prepare(_DIFFERS, others, lookups=lookups),
            self.add(NEW, holds(sql.not_(differs))),
        ]
        return steps, holds(differs)

    def when_different(self, number: Expr) -> Query:
        """A number made from STORED_COUNT, or NULL if the batch has all of the scope."""
        return select([sql.fn("MAX", number)], table(_DIFFERS))

    def add(self, scratch: str, when: Query | None = None) -> Step:
        return Change(self.target, "add", self.rows_of(scratch), INSERTED, when=when)

    def tallies(self) -> dict[str, Query]:
        mirrors = self.fact.write_mode in ("replace", "merge")
        kept = sql.not_exists(table(_DIFFERS)) if mirrors else all_of()
        return {ALREADY_STORED: select([sql.case((kept, sql.op(size(BATCH), "-", size(NEW))))])}

    def _mirror(self, scope: Sequence[Expr], *, lookups: bool = False) -> list[Step]:
        """A batch that only adds to the scope leaves the stored rows alone."""
        steps, differs = self.add_if_all_delivered(scope, self.stored(scope), lookups=lookups)
        removals = (
            Change(self.target, "remove", None, DELETED, part, when=differs, lookups=lookups)
            for part in scope
        )
        # A corrected row takes the place of a stored one, so only the difference is lost.
        lost = sql.scalar(self.when_different(sql.op(col(STORED_COUNT), "-", size(BATCH))))
        guards = refuse_shrinking(self.context, self.fact, self.target, lost)
        return [*steps, *guards, *removals, self.add(BATCH, differs)]

    def replace(self) -> list[Step]:
        if not self.watermark:
            return [*refuse_empty(self.context, self.fact), *self._mirror([all_of()])]
        value = col(self.watermark)
        outside = sql.any_of(sql.is_null(value), sql.op(value, "<", self.baseline))
        guard = Guard(
            select(cols(self.names), table(BATCH), where=outside),
            f"it replaces its rows from {self.baseline} on, but the source returns others",
            f"Return only rows whose {self.watermark} is at or after the baseline.",
        )
        return [guard, *self._mirror(self.since_baseline([all_of()]))]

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
                    sql.join(
                        sub(role.versions(), own), eq(col("_vf_key", own), value), side="LEFT"
                    ),
                    sql.join(sub(role.versions(), other), same_member, side="LEFT"),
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
                joins.append(sql.join(sub(spellings, role.alias), stands_for, side="LEFT"))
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
            sql.any_of(role.is_unknown(TARGET), same_values([role.column.name], "b", TARGET))
            for role in roles
            if not role.follows_versions
        )
        return sql.exists(
            table(BATCH, "b"), same_keys(self.context.dialect, plain, "b", TARGET), *agree
        )

    def merge(self) -> list[Step]:
        scope, steps = self._merge_scope(), list[Step]([Prepare(_KEYS, self._merge_keys())])
        # No index finds the rows of late members, and row by row that search would be quadratic.
        lookups = not self._merge_roles
        if self.watermark and self.fact.earlier_rows != "replace":
            first = sql.scalar(select([sql.fn("MIN", col(self.watermark))], table(BATCH)))
            is_earlier = sql.op(col(self.watermark, TARGET), "<", first)
            earlier = self.stored([all_of(part, is_earlier) for part in scope])
            if self.fact.earlier_rows == "keep" or self._merges_on_baseline_day():
                steps.append(Prepare("_vf_kept", earlier, "kept", lookups=lookups))
            else:
                steps.append(self._refuse_earlier_rows(earlier, lookups=lookups))
            scope = [all_of(part, sql.any_of(*self.from_first(self.watermark))) for part in scope]
        return [*steps, *self._refuse_strangers(scope), *self._mirror(scope, lookups=lookups)]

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
            "Add one of these lines to the table (for a table of Hop's, under "
            f"tables.{self.fact.name} in vaultflow.yaml):\n"
            "    earlier_rows: replace  # the source returns all the rows of a key that changes\n"
            "    earlier_rows: keep     # it returns only a key's new rows",
            lookups=lookups,
        )

    def _refuse_strangers(self, scope: Sequence[Expr]) -> list[Step]:
        """All missing members share one key, so it cannot say whose rows a batch replaces."""
        if not self._merge_roles:
            return []
        missed = sql.any_of(*(role.is_unknown(TARGET) for role in self._merge_roles))
        other = all_of(missed, sql.not_(self._is_delivered_again()))
        guard = Guard(
            self.stored([all_of(part, other) for part in scope]),
            "the merge would replace rows of an unknown member with rows that may be another's",
            "Load the missing members into the dimension first, or merge on columns that are not "
            "looked up.",
        )
        return [guard]

    def append(self, fields: Sequence[Column]) -> list[Step]:
        checksum, *remember = self.remember(fields)
        state = self.context.table(state_layout(self.context.home_schema))
        is_retry = sql.exists(
            table(state.relation, TARGET),
            self._is_marker(state),
            eq(
                col(state["value"].name, TARGET),
                sql.scalar(select([col("_vf_sum")], table(_CHECKSUM))),
            ),
        )
        rows = self.rows_of(BATCH)
        if self.watermark:
            rows = without(rows, self.stored(self.since_baseline([all_of()])))
        new = select(cols(self.names), sub(rows, "n"), where=sql.not_(is_retry))
        return [checksum, Prepare(NEW, new), self.add(NEW), *remember]

    def remember(self, fields: Sequence[Column]) -> list[Step]:
        """Note the source's count and checksum, which no change to a dimension can alter."""
        dialect = self.context.dialect
        state = self.context.table(state_layout(self.context.home_schema))
        # An engine's own hash may change with its version, and a missed retry doubles a batch.
        content = row_json(dialect, {field.name: (col(field.name), field.type) for field in fields})
        digest = dialect.digest("md5", content, binary=False)
        number = dialect.cast(
            sql.fn("TRANSLATE", sql.fn("LEFT", digest, 18), "abcdef", "012345"), BIGINT
        )
        total = sql.concat(
            dialect.cast(sql.count(), TEXT), ":", dialect.cast(sql.fn("SUM", number), TEXT)
        )
        marker: dict[str, sql.Operand] = {
            "table_name": self.fact.table_name,
            "marker": _MARKER,
            "value": col("_vf_sum"),
            "load_date": self.context.load_date,
        }
        # An empty batch has no sum, and leaves the last real one in place.
        filled = holds(sql.exists(table(_CHECKSUM), sql.not_null(col("_vf_sum"))))
        return [
            Prepare(_CHECKSUM, select({"_vf_sum": total}, table(SOURCE))),
            Change(state, "remove", None, None, self._is_marker(state), when=filled),
            Change(state, "add", select(marker, table(_CHECKSUM)), None, when=filled),
        ]

    def _is_marker(self, state: Table) -> Expr:
        return all_of(
            eq(col(state["table_name"].name, TARGET), self.fact.table_name),
            eq(col(state["marker"].name, TARGET), _MARKER),
        )
