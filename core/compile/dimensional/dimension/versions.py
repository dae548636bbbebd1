"""Turning the winning rows of a type 2 or hybrid dimension into versions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.convert import convert
from vaultflow.core.compile.dimensional.dimension.members import STORED, Members
from vaultflow.core.compile.dimensional.rows import holds, next_keys, same_values
from vaultflow.core.model.dimensional.tables import Policy
from vaultflow.core.model.types import BOOLEAN, INTEGER, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import (
    INSERTED,
    ROWS,
    TARGET,
    UPDATED,
    Change,
    Guard,
    Prepare,
    Step,
)
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

_VERSIONS = "_vf_versions"


@dataclass(frozen=True)
class MemberVersions:
    """A member's latest stored row and its incoming rows are one sequence, cut where a versioned
    attribute changes. Each piece is a version, with the values of its last row. Piece 0 is the
    stored one."""

    members: Members
    # Attribute to the column that keeps its previous value.
    previous: Mapping[str, str]
    generated_key: str | None
    stamps: Mapping[str, sql.Operand]
    # Whether version 1 holds from the beginning of time.
    starts_open: bool

    @cached_property
    def _names(self) -> tuple[str, ...]:
        """The version, from, to and current columns."""
        settings = self.members.settings
        names = settings.version_column, settings.from_column, settings.to_column
        return tuple(self.members.target[name].name for name in (*names, settings.current_column))

    def _with_policy(self, policy: Policy) -> list[str]:
        return [name for name, own in self.members.compared.items() if own is policy]

    def _flag(self, value: sql.Operand) -> Expr:
        """Hop may have made the flag a letter."""
        flag, dialect = self.members.target[self._names[3]], self.members.context.dialect
        return convert(dialect, sql.lit(value), BOOLEAN, flag.type, f"column '{flag.name}'")

    def first_version(self) -> dict[str, sql.Operand]:
        """The columns of a row that holds at all times."""
        settings = self.members.settings
        values = 1, settings.open_start, settings.open_end, self._flag(True)
        return dict(zip(self._names, values, strict=True))

    def repairs(self) -> list[Step]:
        """Give rows from before the table had versions a range, and only open rows the flag."""
        members, (_, start, end, flag) = self.members, self._names
        target, is_open = members.target, eq(col(end, TARGET), members.settings.open_end)
        stale = sql.differs(col(flag, TARGET), self._flag(is_open))
        # Hop's hybrids may write the year 0 for an open end.
        before_time = sql.op(col(end, TARGET), "<", members.settings.open_start)
        inverted = all_of(before_time, sql.op(col(end, TARGET), "<=", col(start, TARGET)))
        faulty = sql.any_of(stale, inverted, sql.is_null(col(end, TARGET)))
        needed = holds(sql.exists(table(target.relation, TARGET), faulty))
        replaced = sql.exists(
            table(target.relation, "n"),
            members.same_member("n", TARGET),
            sql.op(col(start, "n"), ">=", col(end, TARGET)),
        )
        undated = all_of(sql.is_null(col(start, TARGET)), sql.is_null(col(end, TARGET)))
        settings: list[tuple[dict[str, sql.Operand], Expr]] = [
            (self.first_version(), undated),
            ({end: members.settings.open_end}, inverted),
            ({flag: self._flag(True)}, all_of(stale, is_open)),
            ({flag: self._flag(False)}, all_of(stale, replaced)),
        ]
        return [
            Change(target, "update", select(values), UPDATED, match, tuple(values), when=needed)
            for values, match in settings
        ]

    def steps(self) -> list[Step]:
        members = self.members
        return [
            *([] if members.is_timed else [self._refuse_earlier_run()]),
            Prepare(_VERSIONS, self._versions()),
            *([] if members.target.is_empty else [*self._update_latest(), *self._punch_through()]),
            Change(members.target, "add", self._new_versions(), INSERTED),
        ]

    def _latest(self, rows: str) -> tuple[Expr, Expr, Expr]:
        return table(STORED, "o"), self.members.same_member(rows, "o"), eq(col("_vf_age", "o"), 1)

    def _refuse_earlier_run(self) -> Step:
        members, start = self.members, self._names[1]
        now, changed = members.context.load_date, sql.not_(same_values(members.compared, "w", "o"))
        backwards = select(
            cols([key.name for key in members.keys], "w") | cols([start], "o"),
            sub(members.winners(), "w"),
            sql.join(*self._latest("w"), changed, sql.op(col(start, "o"), ">", now)),
        )
        problem = f"members change at {now}, before their open version starts"
        return Guard(backwards, problem, "Load with a later load date.")

    def _incoming_values(self) -> dict[str, sql.Operand]:
        members, constant = self.members, self.members.context.dialect.constant
        unknown = {n: constant(None, members.target[n].type) for n in self.previous.values()}
        return {**cols(members.carried, "w"), **unknown}

    def _sequence(self) -> Query:
        members, (version, start, end, _) = self.members, self._names
        constant = members.context.dialect.constant
        stored: dict[str, sql.Operand] = {
            **cols([*members.carried, *self.previous.values()], "o"),
            "_vf_incoming": 0,
            "_vf_moment": col(start, "o"),
            "_vf_until": col(end, "o"),
            "_vf_version": sql.coalesce(col(version, "o"), 1),
        }
        incoming: dict[str, sql.Operand] = {
            **self._incoming_values(),
            "_vf_incoming": 1,
            "_vf_moment": members.moment("w"),
            "_vf_until": constant(None, TIMESTAMP),
            "_vf_version": constant(0, INTEGER),
        }
        latest = select(stored, table(STORED, "o"), where=eq(col("_vf_age", "o"), 1))
        return sql.union_all([latest, select(incoming, sub(members.ordered_winners(), "w"))])

    def _versions(self) -> Query:
        members = self.members
        keys, order = members.key_columns("q"), [col("_vf_incoming", "q"), col("_vf_moment", "q")]
        moment, starts = col("_vf_moment", "q"), col("_vf_starts", "q")

        def before(name: str) -> Expr:
            return sql.over(sql.fn("LAG", col(name, "q")), keys, order)

        def so_far(function: str, value: Expr) -> Expr:
            return sql.over(sql.fn(function, value), keys, order, running=True)

        def changes(name: str) -> Expr:
            return sql.differs(col(name, "q"), before(name))

        is_first = sql.is_null(before("_vf_incoming"))
        changed = sql.any_of(*map(changes, self._with_policy(Policy.VERSION)))
        cut = sql.any_of(
            is_first,
            sql.op(before("_vf_until"), "<=", moment),
            all_of(sql.op(before("_vf_moment"), "<", moment), changed),
        )
        marks = {
            "_vf_starts": sql.case((all_of(eq(col("_vf_incoming", "q"), 1), cut), 1), otherwise=0)
        }
        pieces = {
            "_vf_piece": so_far("SUM", starts),
            "_vf_base": so_far("MAX", col("_vf_version", "q")),
            "_vf_from": so_far("MAX", sql.case((eq(starts, 1), moment))),
            "_vf_next": sql.over(sql.fn("LEAD", moment), keys, order),
            "_vf_ends": sql.over(sql.fn("LEAD", starts, 1, 1), keys, order),
        }
        values = cols(members.carried, "q")
        for name in self._with_policy(Policy.PUNCH_THROUGH):
            values[name] = sql.over(
                sql.fn("FIRST_VALUE", col(name, "q")), keys, map(sql.desc, order)
            )
        # A previous value is the one before the run of equal values that the row belongs to.
        for number, (name, kept) in enumerate(self.previous.items()):
            types, run, was = members.target, f"_vf_run_{number}", f"_vf_was_{number}"
            label = f"the previous value of '{name}'"
            former = convert(
                members.context.dialect, before(name), types[name].type, types[kept].type, label
            )
            marks[was] = sql.case((is_first, col(kept, "q")), otherwise=former)
            marks[f"{run}_starts"] = sql.case((changes(name), 1), otherwise=0)
            pieces[run] = so_far("SUM", col(f"{run}_starts", "q"))
            values[kept] = sql.over(
                sql.fn("FIRST_VALUE", col(was, "q")), [*keys, col(run, "q")], order
            )
        marked = sql.extended(sub(self._sequence(), "q"), "q", marks)
        valued = select(
            values | cols(pieces, "q"), sub(sql.extended(sub(marked, "q"), "q", pieces), "q")
        )
        return sql.extended(sub(valued, "q"), "q", {}, where=eq(col("_vf_ends", "q"), 1))

    def _update_latest(self) -> list[Step]:
        """Correct the stored version in place, close it, or both.

        Most are only closed, and a column store then need not write their other columns.
        """
        members, (version, start, end, flag) = self.members, self._names
        names = [*members.compared, *self.previous.values()]
        corrected, closed = (
            sql.not_(same_values(names, "v", "o")),
            sql.not_null(col("_vf_next", "v")),
        )
        closing: dict[str, sql.Operand] = {
            end: sql.fn("LEAST", col(end, "o"), col("_vf_next", "v")),
            flag: sql.case((closed, self._flag(False)), otherwise=col(flag, "o")),
        }
        identity = cols([*(key.name for key in members.keys), version, start], "o")
        match = all_of(
            members.same_member(ROWS, TARGET), same_values([version, start], ROWS, TARGET)
        )

        def update(scratch: str, changes: Mapping[str, sql.Operand], where: Expr) -> list[Step]:
            rows = select(
                {**identity, **changes},
                table(_VERSIONS, "v"),
                sql.join(*self._latest("v")),
                where=all_of(eq(col("_vf_piece", "v"), 0), where),
            )
            due, when = select([sql.STAR], table(scratch)), sql.any_row(scratch)
            change = Change(members.target, "update", due, UPDATED, match, (*changes,), when=when)
            return [Prepare(scratch, rows), change]

        return [
            *update("_vf_corrected", {**cols(names, "v"), **closing, **self.stamps}, corrected),
            *update("_vf_closed", closing, all_of(closed, sql.not_(corrected))),
        ]

    def _punch_through(self) -> list[Step]:
        members, names = self.members, self._with_policy(Policy.PUNCH_THROUGH)
        if not names:
            return []
        changes: dict[str, sql.Operand] = {**cols(names, "v"), **self.stamps}
        rows = select(
            {**cols([key.name for key in members.keys], "v"), **changes},
            table(_VERSIONS, "v"),
            where=sql.is_null(col("_vf_next", "v")),
        )
        match = all_of(
            members.same_member(ROWS, TARGET), sql.not_(same_values(names, ROWS, TARGET))
        )
        return [Change(members.target, "update", rows, UPDATED, match, tuple(changes))]

    def _new_versions(self) -> Query:
        members, (version, start, end, flag) = self.members, self._names
        settings, dialect, piece = members.settings, members.context.dialect, col("_vf_piece", "v")
        number, since = sql.op(col("_vf_base", "v"), "+", piece), col("_vf_from", "v")
        if self.starts_open:
            since = sql.case(
                (sql.same(number, 1), sql.fn("LEAST", since, settings.open_start)), otherwise=since
            )
        row: dict[str, sql.Operand] = {
            **cols([*members.carried, *self.previous.values()], "v"),
            version: dialect.cast(number, INTEGER),
            start: since,
            end: sql.coalesce(col("_vf_next", "v"), settings.open_end),
            flag: self._flag(sql.is_null(col("_vf_next", "v"))),
            **self.stamps,
        }
        if self.generated_key:
            order = [*members.key_order("v"), piece]
            row[self.generated_key] = next_keys(dialect, members.target, self.generated_key, order)
        only: dict[str, sql.Operand] = {
            **self._incoming_values(),
            "_vf_piece": 1,
            "_vf_base": 0,
            "_vf_from": members.moment("w"),
            "_vf_next": dialect.constant(None, TIMESTAMP),
        }
        cut = select(cols(only), table(_VERSIONS, "v"), where=sql.op(piece, ">", 0))
        lone = (select(only, sub(rows, "w")) for rows in members.lone_rows())
        return select(row, sub(sql.union_all([cut, *lone]), "v"))
