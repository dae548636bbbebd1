"""The status table of an input, as SCD2 and PIT tables read it.

One key of theirs may have several members with a status each: the raw keys of a durable key, or the
driving keys behind one pointer. It is then deleted while none of them is active.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from vaultflow.core.compile.business.base import AnyCompiler, InputRows, Need, working_type
from vaultflow.core.compile.business.markers import WatchedInput
from vaultflow.core.engines.functions import AT, DRIVE, KEY
from vaultflow.core.model.business.timeline import TimelineInput
from vaultflow.core.model.types import TEXT
from vaultflow.core.model.vault.tables import Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage

SAYS_DELETED = "_vf_is_deleted"
_RAW, _GAINED = "_vf_raw_key", "_vf_gained"

KeyTest = Callable[[Expr], Expr | None]


def status_need(input_: TimelineInput) -> Need | None:
    """Its hash key and its load date come first."""
    if not (input_.status and isinstance(input_.table, Satellite) and input_.table.status_table):
        return None
    driving = [input_.driving_key.name] if input_.driving_key else []
    columns = input_.hash_key, input_.load_date, input_.status.column, *driving
    return Need(input_.table.status_table, input_.owner, columns)


@dataclass(frozen=True)
class Statuses:
    compiler: AnyCompiler
    input_: TimelineInput
    # That of its input, among the table's.
    position: int
    # Whether the table has a row for each driving key.
    by_driving_key: bool = False
    identity_map: InputRows | None = None

    @cached_property
    def _own(self) -> WatchedInput:
        need = status_need(self.input_)
        assert need is not None
        return WatchedInput.of(self.compiler, need, is_counted=False)

    @property
    def watched(self) -> WatchedInput:
        own, owner, satellite = self._own, self.input_.owner, self.input_.table
        assert owner and isinstance(satellite, Satellite)
        if not owner.repeats_statuses(satellite):
            return own
        # Each snapshot has a row for each key, and few keys were ever deleted.
        deleted = select([own.key], own.rows.source("i"), where=self._is_deleted)
        relevant = None if self.identity_map else sql.is_in(own.key, deleted)
        return replace(own, relevant=relevant, records_keys=False)

    @property
    def _is_deleted(self) -> Expr:
        assert self.input_.status is not None
        status = self._own.rows.value(self.input_.status.column, TEXT, "i")
        return eq(self.compiler.dialect.exact(status, TEXT), self.input_.status.deleted)

    def _rows(self, columns: dict[str, Expr], keys: KeyTest, where: Expr | None) -> Query:
        """Under each KEY that a row counts for: its own, and any durable one."""
        own, key_type, exact = self._own, self.compiler.key_type, self.compiler.dialect.exact

        def under(key: Expr, *joins: sql.Join) -> Query:
            named = {KEY: exact(key, key_type), **columns}
            return select(named, own.rows.source("i"), *joins, where=all_of(where, keys(key)))

        if not (mapped := self.identity_map):
            return under(own.key)
        raw, durable = (mapped.value(name, key_type, "m") for name in ("hk_raw", "hk_durable"))
        is_mapped = eq(raw, own.key), sql.op(durable, "<>", raw)
        return sql.union_all(
            [under(own.key), under(durable, sql.join(mapped.source("m"), *is_mapped))]
        )

    def deleted_keys(self, keys: KeyTest) -> Query:
        """The KEY of those with a member that was ever deleted."""
        return self._rows({}, keys, self._is_deleted)

    def was_deleted(self, key: Expr) -> Expr:
        return sql.is_in(key, self.deleted_keys(lambda _: None))

    def changes(self, keys: KeyTest, where: Expr | None = None) -> Query:
        """KEY, any DRIVE, AT and SAYS_DELETED. `where` calls a stored row `i`."""
        own, dialect, driving = self._own, self.compiler.dialect, self.input_.driving_key
        assert own.load_date is not None
        members: dict[str, Expr] = {}
        if driving:
            members[DRIVE] = own.rows.value(driving.name, working_type(dialect, driving.type), "i")
        if self.identity_map:
            members[_RAW] = dialect.exact(own.key, self.compiler.key_type)
        status = {AT: own.load_date, SAYS_DELETED: sql.coalesce(self._is_deleted, False)}
        rows = self._rows(members | status, keys, all_of(sql.not_null(own.load_date), where))
        grain = [KEY, DRIVE] if self.by_driving_key else [KEY]
        return rows if {*members} <= {*grain} else _while_none_is_active(rows, grain, [*members])


def _while_none_is_active(rows: Query, grain: list[str], members: list[str]) -> Query:
    """By a running count of the active members."""
    is_active = sql.case((col(SAYS_DELETED), 0), otherwise=1)
    before = sql.over(sql.fn("LAG", is_active), cols([*grain, *members]).values(), [col(AT)])
    gained = {_GAINED: sql.op(is_active, "-", sql.coalesce(before, 0))}
    counted = stage("member_changes", sql.extended(stage("members", rows, "s"), "s", gained), "s")
    active = sql.over(sql.fn("SUM", col(_GAINED)), map(col, grain), [col(AT)])
    return select(cols([*grain, AT]) | {SAYS_DELETED: eq(active, 0)}, counted, distinct=True)
