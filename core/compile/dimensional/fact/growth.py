"""The write mode grow: mirror a complete source, but refuse a batch that lacks a stored row.

Most batches have every stored row unchanged, and only add. Otherwise the stored rows that no
delivered row equals are compared with the delivered rows that no stored row equals, leaving out
what may change while the event stays the same.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.dimensional.fact.kept_versions import KeptVersions
from vaultflow.core.compile.dimensional.fact.writes import DIFFERS, LOST, NEW, Writes
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.rows import BATCH, has_value, same_keys, without
from vaultflow.core.model.dimensional.modes import mode_choices
from vaultflow.core.model.dimensional.tables import AggregateFact, PeriodicSnapshot
from vaultflow.core.model.hop_hints import for_hop
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import INSERTED, TARGET, UPDATED, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

# The stored rows that no delivered row equals.
_OUTDATED = "_vf_outdated"
# Those rows with their copies, and the rows that are written in their place.
_REPLACED, _REPLACEMENTS = "_vf_replaced", "_vf_replacements"


@dataclass(frozen=True)
class Growth:
    writes: Writes

    def steps(self) -> Iterator[Step]:
        writes = self.writes
        scope = writes.since_baseline(sql.exists(table(BATCH)) if writes.fact.allow_empty else None)
        stored = stage("as_delivered", self._versions.as_delivered(scope), "d")
        compared = select(cols(writes.names), stored)
        yield from writes.add_if_all_delivered(scope, compared)
        outdated = without(compared, writes.rows_of(BATCH))
        title = "Find the stored rows that the batch lacks"
        yield Prepare(_OUTDATED, outdated, UPDATED, title=title, when=DIFFERS)
        replaced = sql.extended(stored, "d", {}, where=self._is_among(table(_OUTDATED, "o"), "d"))
        yield Prepare(_REPLACED, replaced, title="Collect them with their copies", when=DIFFERS)
        yield from self._refuse_loss()
        yield from self._refuse_emptying_columns()
        yield from self._rewrite()

    def tallies(self) -> dict[str, Query]:
        """After a rewrite, only the rows by which the table has grown count as inserted."""
        return {INSERTED: select([sql.op(0, "-", LOST)])}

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

    def _refuse_loss(self) -> Iterator[Step]:
        """An unknown key may become any member, but a known member's rows stay that member's."""
        lacking = {"Refuse a batch that lacks a stored event": self._lacking(self._identity)}
        for key in self._lookups:
            is_known = eq(col("_vf_key", "m"), col(key.column.name, "r"))
            member = {key.column.name: col("_vf_member", "m")}
            title = f"Refuse a batch that gives an event another {key.column.name}"
            members = sql.join(key.versions("m"), is_known)
            lacking[title] = self._lacking(self._identity | member, members)
        problem = "its write mode is grow, but its source no longer returns these stored rows"
        doubled = for_hop(self.writes.fact.at, ", as after reruns in Hop")
        remedy = (
            f"Check that the source is whole. If it is, or if the table holds rows twice{doubled}, "
            f"grow does not fit. {mode_choices(self.writes.fact)}"
        )
        for title, rows in lacking.items():
            yield Guard(rows, problem, remedy, title=title, when=DIFFERS)

    def _lacking(self, compared: Mapping[str, Expr], *joins: sql.Join) -> Query:
        """The outdated rows for which no new row, equal in the `compared` values, is left."""
        writes = self.writes
        columns = [Column(f"_vf_{n}", writes.target[name].type) for n, name in enumerate(compared)]
        values = {c.name: value for c, value in zip(columns, compared.values(), strict=True)}
        # If nothing is left to compare, the rows are only counted.
        old, new = (
            select(values or {"_vf_row": 1}, table(rows, "r"), *joins) for rows in (_OUTDATED, NEW)
        )
        shown = select(self._versions.as_stored("r") | values, table(_REPLACED, "r"), *joins)
        lacking = stage("lacking", without(old, new), "k")
        is_lacking = sql.exists(lacking, same_keys(writes.context.dialect, columns, "k", "o"))
        rows = stage("replaced_rows", shown, "o")
        return select(cols(writes.names, "o"), rows, where=is_lacking, distinct=True)

    def _is_among(self, rows: Expr, alias: str) -> Expr:
        """`rows` are called `o`."""
        writes = self.writes
        columns = [writes.target[name] for name in writes.names]
        return sql.exists(rows, same_keys(writes.context.dialect, columns, "o", alias))

    @property
    def _is_replaced(self) -> Expr:
        rows = select(self._versions.as_stored("g"), table(_REPLACED, "g"))
        return self._is_among(stage("as_stored", rows, "o"), TARGET)

    def _refuse_emptying_columns(self) -> Iterator[Step]:
        writes = self.writes
        if others := [c.name for c in writes.target.columns if c.name not in writes.names]:
            loses_values = all_of(has_value(others, TARGET), self._is_replaced)
            yield Guard(
                writes.stored([loses_values], [*writes.names, *others]),
                "these rows have to be written again, which would lose their values in columns "
                f"that the model does not have ({', '.join(others)})",
                f"Add those columns to the model, or drop them. {mode_choices(writes.fact)}",
                title="Refuse to empty columns that the model does not have",
                when=DIFFERS,
            )

    def _rewrite(self) -> Iterator[Step]:
        """Equal rows cannot be told apart, so an outdated row's copies go and come back too."""
        writes, target = self.writes, self.writes.target
        is_copy = self._is_among(table(_OUTDATED, "o"), "b")
        copies = select(cols(writes.names, "b"), table(BATCH, "b"), where=is_copy)
        delivered = sql.union_all([copies, writes.rows_of(NEW)])
        rows = self._versions.inherit(table(_REPLACED), delivered, self._identity)
        yield Prepare(_REPLACEMENTS, rows, title="Make the rows to write", when=DIFFERS)
        title = "Delete the outdated rows and their copies"
        yield Change(
            target, "remove", match=self._is_replaced, counter=None, title=title, when=DIFFERS
        )
        title = "Insert the corrected and the new rows"
        yield Change(
            target, "add", writes.rows_of(_REPLACEMENTS), counter=None, title=title, when=DIFFERS
        )
