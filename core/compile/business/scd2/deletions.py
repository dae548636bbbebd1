"""When the inputs of an SCD2 table are deleted, as one more stream of events beside theirs.

An input counts as deleted while it has had a row for the key, and its last status says so. The key
is gone while that holds for every input that has had a row.

    at  input 1   input 2        at  deleted 1  deleted 2  gone
    1   row       row
    2   deleted             ->   2   true       false      false
    3             deleted        3   true       true       true
    4   active                   4   false      true       false
"""

from collections.abc import Sequence
from dataclasses import dataclass

from vaultflow.core.compile.business.key_ranges import KeyFilter
from vaultflow.core.compile.business.scd2.events import OPENS, SOURCE, Events, grain_names
from vaultflow.core.compile.business.statuses import SAYS_DELETED, Statuses
from vaultflow.core.engines.functions import AT, KEY
from vaultflow.core.engines.registry import functions_of
from vaultflow.core.model.types import TEXT
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

DELETED_KEYS, DELETIONS = "_vf_deleted_keys", "_vf_deletions"
IS_GONE = "_vf_is_gone"
_INPUT, _WHAT = "_vf_input", "_vf_what"
_ROW, _ACTIVE, _DELETED = 0, 1, 2


def deleted_name(position: int) -> str:
    return f"_vf_is_deleted_{position + 1}"


def status_time(position: int) -> str:
    return f"_vf_status_at_{position + 1}"


@dataclass(frozen=True)
class Deletions:
    inputs: Sequence[Events]
    statuses: Sequence[Statuses]

    @property
    def closes(self) -> bool:
        return self.inputs[0].timeline.table.deletes == "close"

    def has_status(self, position: int) -> bool:
        return any(own.position == position for own in self.statuses)

    def deleted_keys(self, keys: KeyFilter | None) -> Query:
        """Those that ever were. Most never are, and go no further."""
        found = (own.deleted_keys(keys or (lambda _: None)) for own in self.statuses)
        return select(cols([KEY]), stage("deleted", sql.union_all(found), "d"), distinct=True)

    def query(self) -> Query:
        """The grain, AT and OPENS, with each `deleted_name` and `status_time`, and IS_GONE."""
        first = self.inputs[0]
        grain, latest = cols(grain_names(first.timeline)), functions_of(first.dialect).latest

        def last(position: int, *what: int) -> Expr:
            is_one = all_of(eq(col(_INPUT), position), sql.is_in(col(_WHAT), what))
            return sql.over(latest(sql.case((is_one, col(AT)))), grain.values(), [col(AT)])

        has_row = {n: sql.not_null(last(n, _ROW)) for n in range(len(self.inputs))}
        times = {own.position: last(own.position, _ACTIVE, _DELETED) for own in self.statuses}
        deleted = {
            n: sql.coalesce(all_of(has_row[n], eq(last(n, _DELETED), time)), False)
            for n, time in times.items()
        }
        none_lives = (sql.any_of(sql.not_(own), deleted.get(n)) for n, own in has_row.items())
        flags = {deleted_name(n): flag for n, flag in deleted.items()}
        flags[IS_GONE] = all_of(sql.any_of(*deleted.values()), *none_lives)
        columns = grain | cols([AT]) | flags | {status_time(n): time for n, time in times.items()}
        marks = stage("marks", sql.union_all([*self._first_rows(), *self._status_rows()]), "m")
        states = stage("states", select(columns, marks, distinct=True), "s")

        def changes(name: str) -> Expr:
            before = sql.over(sql.fn("LAG", col(name)), grain.values(), [col(AT)])
            return sql.op(col(name), "<>", sql.coalesce(before, False))

        changed = {"_vf_changed": sql.any_of(*map(changes, flags if self.closes else [IS_GONE]))}
        compared = stage("compared", sql.extended(states, "s", changed), "s")
        event = cols(columns) | {OPENS: sql.lit(1), SOURCE: first.dialect.constant(None, TEXT)}
        return select(event, compared, where=col("_vf_changed"))

    def _first_rows(self) -> list[Query]:
        grain = cols(grain_names(self.inputs[0].timeline))
        return [
            select(
                {**grain, AT: sql.fn("MIN", col(AT)), _INPUT: sql.lit(n), _WHAT: sql.lit(_ROW)},
                table(events.scratch),
                where=_was_deleted(col(KEY)),
                group_by=grain.values(),
            )
            for n, events in enumerate(self.inputs)
        ]

    def _status_rows(self) -> list[Query]:
        found = []
        for own in self.statuses:
            events, time = self.inputs[own.position], own.watched.load_date
            assert time is not None
            changes = own.changes(_was_deleted, events.in_calendar(time))
            what = sql.case((col(SAYS_DELETED), _DELETED), otherwise=_ACTIVE)
            columns = cols([*grain_names(events.timeline), AT])
            columns |= {_INPUT: sql.lit(own.position), _WHAT: what}
            found.append(select(columns, stage("statuses", changes, "s")))
        return found


def _was_deleted(key: Expr) -> Expr:
    return sql.is_in(key, select([col(KEY)], table(DELETED_KEYS)))
