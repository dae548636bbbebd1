"""The write mode grow: mirror a complete source, but refuse a batch that lacks a stored row.

Most batches have every stored row unchanged, and only add. Otherwise the stored rows that no
delivered row equals are compared with the delivered rows that no stored row equals, leaving out
what may change while the event stays the same.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.dimensional.dimension.kept_versions import KeptVersions
from vaultflow.core.compile.dimensional.fact.writes import NEW, STORED_COUNT, Writes
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.rows import BATCH, same_keys, size, without
from vaultflow.core.model.dimensional.modes import mode_choices
from vaultflow.core.model.dimensional.tables import AggregateFact, PeriodicSnapshot
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import INSERTED, TARGET, UPDATED, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

# The stored rows that no delivered row equals.
_OUTDATED = "_vf_outdated"
# Those rows with their copies, and the rows that are written in their place.
_GOING, _COMING = "_vf_going", "_vf_coming"


@dataclass(frozen=True)
class Growth:
    writes: Writes

    def steps(self) -> list[Step]:
        writes = self.writes
        scope = writes.since_baseline(
            [sql.exists(table(BATCH)) if writes.fact.allow_empty else all_of()]
        )
        stored = sub(self._versions.as_delivered(scope), "d")
        compared = select(cols(writes.names), stored)
        steps, differs = writes.add_if_all_delivered(scope, compared)
        outdated = without(compared, writes.rows_of(BATCH))
        going = sql.extended(stored, "d", {}, where=self._is_among(table(_OUTDATED, "o"), "d"))
        return [
            *steps,
            Prepare(_OUTDATED, outdated, UPDATED, when=differs),
            Prepare(_GOING, going, when=differs),
            *self._refuse_loss(differs),
            *self._refuse_emptying_columns(differs),
            *self._rewrite(differs),
        ]

    def tallies(self) -> dict[str, Query]:
        """After a rewrite, only the rows by which the table has grown count as inserted."""
        grown = sql.op(size(BATCH), "-", col(STORED_COUNT))
        return {INSERTED: self.writes.when_different(grown)}

    @cached_property
    def _versions(self) -> KeptVersions:
        return KeptVersions(self.writes)

    @cached_property
    def _lookups(self) -> list[KeyValue]:
        return [key for key in self.writes.keys if key.pointer.way == "lookup"]

    @cached_property
    def _identity(self) -> dict[str, Expr]:
        """What says which event a row, called `r`, stands for."""
        writes, fact = self.writes, self.writes.fact
        changeable = [role.column for role in fact.range_roles]
        changeable += [key.column.name for key in self._lookups]
        if isinstance(fact, PeriodicSnapshot | AggregateFact):
            changeable += fact.measures
        left_out = {writes.target[name].name for name in changeable}
        values = cols([name for name in writes.names if name not in left_out], "r")
        for key in writes.keys:
            if key.column.name in values:
                values[key.column.name] = key.or_unknown(values[key.column.name])
        # A column that has no value in the whole table was added since, and is about to be filled.
        stored = table(writes.target.relation, TARGET)
        return {
            name: sql.case((sql.exists(stored, sql.not_null(col(name, TARGET))), value))
            for name, value in values.items()
        }

    def _refuse_loss(self, when: Query) -> list[Step]:
        """An unknown key may become any member, but a known member's rows stay that member's."""
        lacking = [self._lacking(self._identity)]
        for key in self._lookups:
            is_known = eq(col("_vf_key", "m"), col(key.column.name, "r"))
            member = {key.column.name: col("_vf_member", "m")}
            lacking.append(
                self._lacking(self._identity | member, sql.join(sub(key.versions(), "m"), is_known))
            )
        problem = "its write mode is grow, but its source no longer returns these stored rows"
        remedy = (
            "Check that the source is whole. If it is, or if the table holds rows twice, as after "
            f"reruns in Hop, grow does not fit. {mode_choices(self.writes.fact)}"
        )
        return [Guard(rows, problem, remedy, when=when) for rows in lacking]

    def _lacking(self, compared: Mapping[str, Expr], *joins: sql.Join) -> Query:
        """The outdated rows of whose compared values the batch has fewer than the table."""
        writes = self.writes
        columns = [Column(f"_vf_{n}", writes.target[name].type) for n, name in enumerate(compared)]
        values = {c.name: value for c, value in zip(columns, compared.values(), strict=True)}
        # If nothing is left to compare, the rows are only counted.
        old, new = (
            select(values or {"_vf_row": 1}, table(rows, "r"), *joins) for rows in (_OUTDATED, NEW)
        )
        shown = select(self._versions.as_stored("r") | values, table(_GOING, "r"), *joins)
        is_lacking = sql.exists(
            sub(without(old, new), "k"), same_keys(writes.context.dialect, columns, "k", "o")
        )
        return select(cols(writes.names, "o"), sub(shown, "o"), where=is_lacking, distinct=True)

    def _is_among(self, rows: Expr, alias: str) -> Expr:
        """`rows` are called `o`."""
        writes = self.writes
        columns = [writes.target[name] for name in writes.names]
        return sql.exists(rows, same_keys(writes.context.dialect, columns, "o", alias))

    @property
    def _is_going(self) -> Expr:
        going = select(self._versions.as_stored("g"), table(_GOING, "g"))
        return self._is_among(sub(going, "o"), TARGET)

    def _refuse_emptying_columns(self, when: Query) -> list[Step]:
        writes = self.writes
        others = [c.name for c in writes.target.columns if c.name not in writes.names]
        if not others:
            return []
        filled = sql.any_of(*(sql.not_null(col(name, TARGET)) for name in others))
        rows = writes.stored([all_of(filled, self._is_going)], [*writes.names, *others])
        problem = (
            "these rows have to be written again, which would lose their values in columns that "
            f"the model does not have ({', '.join(others)})"
        )
        remedy = f"Add those columns to the model, or drop them. {mode_choices(writes.fact)}"
        return [Guard(rows, problem, remedy, when=when)]

    def _rewrite(self, when: Query) -> list[Step]:
        """Equal rows cannot be told apart, so an outdated row's copies go and come back too."""
        writes = self.writes
        is_copy = self._is_among(table(_OUTDATED, "o"), "b")
        copies = select(cols(writes.names, "b"), table(BATCH, "b"), where=is_copy)
        delivered = sql.union_all([copies, writes.rows_of(NEW)])
        coming = self._versions.inherit(table(_GOING), delivered, self._identity)
        return [
            Prepare(_COMING, coming, when=when),
            Change(writes.target, "remove", None, None, self._is_going, when=when),
            Change(writes.target, "add", writes.rows_of(_COMING), None, when=when),
        ]
