"""The dimension versions that a growing fact's rows were loaded with.

Without a lookup date a row gets the version that is open when it first arrives. Only the stored
row says which that was, so it is compared as if it had today's version, and never given that one.

    stored: order  customer_key  amount          batch: order  customer_key  amount
            O1     1 (closed)    10                     O1     2 (open)      10

Both keys are versions of one customer, so the rows count as equal, and O1 keeps the key 1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.dimensional.fact.writes import Scope, Writes
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage

_IS_STORED = "_vf_is_stored"


def _kept(key: KeyValue) -> str:
    return f"_vf_kept_{key.alias}"


@dataclass(frozen=True)
class KeptVersions:
    writes: Writes

    @cached_property
    def keys(self) -> list[KeyValue]:
        return [key for key in self.writes.keys if key.follows_versions and not key.as_of_field]

    def as_delivered(self, scope: Scope) -> Query:
        """Stored rows as a batch would have them today. Their own keys move to further columns."""
        stored = self.writes.stored(scope)
        if not self.keys:
            return stored
        values, joins = cols(self.writes.names, "s"), []
        for key in self.keys:
            own = values[key.column.name]
            values[key.column.name] = sql.coalesce(col("_vf_latest", key.alias), own)
            values[_kept(key)] = own
            found = eq(col("_vf_key", key.alias), own)
            joins.append(sql.join(key.latest_versions(), found, side="LEFT"))
        return select(values, stage("stored_rows", stored, "s"), *joins)

    def as_stored(self, alias: str) -> dict[str, Expr]:
        """The columns of a row of `as_delivered`, as the table has them."""
        own = {key.column.name: col(_kept(key), alias) for key in self.keys}
        return cols(self.writes.names, alias) | own

    def inherit(self, old: Expr, new: Query, identity: Mapping[str, Expr]) -> Query:
        """The `new` rows, each with the versions of the `old` row whose place it takes.

        `old` has rows of `as_delivered`. `identity` says which event a row called `r` stands for.
        If an event has several rows for one member, old and new are numbered and paired by number:

            old: order  key  qty      new: order  key  qty      result: order  key  qty
                 O1     1    5                  O1     3    6                     O1     1    6
                 O1     2    7                  O1     3    8                     O1     2    8
        """
        if not self.keys:
            return new
        names, kept = self.writes.names, [_kept(key) for key in self.keys]
        lookups = [key for key in self.writes.keys if key.pointer.way == "lookup"]
        open_versions = {_kept(key): col(key.column.name) for key in self.keys}
        both = sql.union_all(
            [
                select({**cols([*names, *kept]), _IS_STORED: sql.lit(1)}, old),
                select(
                    {**cols(names), **open_versions, _IS_STORED: sql.lit(0)},
                    stage("new_rows", new, "n"),
                ),
            ]
        )
        event = {f"_vf_event_{n}": value for n, value in enumerate(identity.values())}
        rows = sql.extended(stage("old_and_new", both, "r"), "r", event)
        same_event, is_stored = list(cols(event).values()), eq(col(_IS_STORED), 1)

        # Rows are paired within one member of each role, but not of a role whose key is unknown in
        # one of the event's stored rows: that row's successor may have any member.
        known = {}
        for key in lookups:
            missed = sql.case((all_of(is_stored, key.is_unknown("r")), 1), otherwise=0)
            was_known = eq(sql.over(sql.fn("MAX", missed), same_event), 0)
            known[f"_vf_known_{key.alias}"] = sql.case((was_known, col(key.column.name)))
        rows = sql.extended(stage("events", rows, "r"), "r", known)

        def alike(key: KeyValue) -> Sequence[Expr]:
            return [*same_event, *cols(known).values(), col(key.column.name)]

        order = [*(col(key.column.name) for key in lookups), *cols(kept).values()]
        order += cols(names).values()
        places = {
            f"_vf_place_{key.alias}": sql.row_number([*alike(key), col(_IS_STORED)], order)
            for key in self.keys
        }
        rows = sql.extended(stage("known_members", rows, "r"), "r", places)
        values = cols([*names, _IS_STORED])
        for key, place in zip(self.keys, places, strict=True):
            version = sql.over(
                sql.fn("MAX", sql.case((is_stored, col(_kept(key))))), [*alike(key), col(place)]
            )
            values[key.column.name] = sql.coalesce(version, col(key.column.name))
        paired = stage("paired", select(values, stage("numbered", rows, "r")), "p")
        return select(cols(names), paired, where=eq(col(_IS_STORED), 0))
