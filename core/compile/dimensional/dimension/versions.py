"""Turning the winning rows of a type 2 or hybrid dimension into versions.

A member's latest stored version and its incoming rows make one timeline. A version starts where a
versioned attribute changes, here the city, and takes the values of its last row.

    timeline       city  phone          versions      city  phone
    stored  Jan    Rome  111            Jan to Mar    Rome  222     (the stored one, corrected)
    new     Feb    Rome  222            from Mar      Oslo  222
    new     Mar    Oslo  222
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.convert import convert
from vaultflow.core.compile.dimensional.dimension.members import LATEST, NUMBER, UNTIL, Members
from vaultflow.core.compile.dimensional.dimension.surrogates import Surrogates
from vaultflow.core.compile.dimensional.rows import any_differs, holds, same_values
from vaultflow.core.model.dimensional.tables import Policy
from vaultflow.core.model.types import BOOLEAN, INTEGER, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Guard, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

_VERSIONS = "_vf_versions"
# In it: the number of the member's latest stored version, or 0, and how many versions after that
# one this is. `_NEXT` is its end, if it has one.
_STORED_VERSION, _OFFSET, _FROM, _NEXT = "_vf_stored_version", "_vf_offset", "_vf_from", "_vf_next"


@dataclass(frozen=True)
class MemberVersions:
    members: Members
    # Attribute to the column that keeps its previous value.
    previous: Mapping[str, str]
    surrogates: Surrogates
    stamps: Mapping[str, sql.Operand]
    # Whether version 1 holds from the beginning of time.
    starts_open: bool

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The version, from, to and current columns."""
        settings = self.members.settings
        names = settings.version_column, settings.from_column, settings.to_column
        return tuple(self.members.target[name].name for name in (*names, settings.current_column))

    def _with_policy(self, policy: Policy) -> list[str]:
        return [name for name, own in self.members.compared.items() if own is policy]

    def _flag(self, value: sql.Operand) -> Expr:
        """Hop may have made the flag a letter."""
        flag, dialect = self.members.target[self.names[3]], self.members.context.dialect
        return convert(dialect, sql.lit(value), BOOLEAN, flag.type, f"column '{flag.name}'")

    def first_version(self) -> dict[str, sql.Operand]:
        """The columns of a row that holds at all times."""
        settings = self.members.settings
        values = 1, settings.open_start, settings.open_end, self._flag(True)
        return dict(zip(self.names, values, strict=True))

    def repairs(self) -> Iterator[Step]:
        """Give rows from before the table had versions a range, and only open rows the flag."""
        members, (_, start, end, flag) = self.members, self.names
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
        open_end, current, outdated = members.settings.open_end, self._flag(True), self._flag(False)
        repairs: dict[str, tuple[dict[str, sql.Operand], Expr]] = {
            "Give undated rows a range": (self.first_version(), undated),
            "Open the versions that end before all time": ({end: open_end}, inverted),
            "Flag open versions as current": ({flag: current}, all_of(stale, is_open)),
            "Unflag replaced versions": ({flag: outdated}, all_of(stale, replaced)),
        }
        for title, (values, match) in repairs.items():
            row, names = select(values), tuple(values)
            yield Change(target, "update", row, match, names, title=title, when=needed)

    def cut(self) -> Step:
        return Prepare(
            _VERSIONS, self._versions(), title="Cut each member's timeline into versions"
        )

    def unkeyed(self) -> Query:
        """After `cut`: the versions as they would be stored, without a generated key."""
        return select(self._row(None), table(_VERSIONS, "v"))

    @property
    def _until(self) -> Expr:
        """Of a row `w`."""
        never = self.members.context.dialect.constant(None, TIMESTAMP)
        return col(UNTIL, "w") if self.members.dimension.end_field else never

    def steps(self) -> Iterator[Step]:
        members = self.members
        if members.has_versions and not members.is_timed:
            yield self._refuse_earlier_run()
        yield self.cut()
        if members.has_versions:
            yield from self._update_latest()
            yield from self._punch_through()
        title, when = "Insert the new versions", members.unless_all_lone
        yield Change(members.target, "add", self._new_versions(), title=title, when=when)
        if when := members.when_all_lone:
            first = select(self._first_versions() | cols([NUMBER], "w"), members.numbered_rows())
            rows = select(self._row(col(NUMBER, "v")), stage("first_versions", first, "v"))
            title = "Insert the rows as they are numbered, since each is a member"
            yield Change(members.target, "add", rows, title=title, when=when)

    def _join_latest(self, rows: str, *conditions: Expr) -> sql.Join:
        return sql.join(table(LATEST, "o"), self.members.same_member(rows, "o"), *conditions)

    def _refuse_earlier_run(self) -> Step:
        members, start = self.members, self.names[1]
        now, changed = members.context.load_date, any_differs(members.compared, "w", "o")
        later = self._join_latest("w", changed, sql.op(col(start, "o"), ">", now))
        return Guard(
            select(cols(members.key_names, "w") | cols([start], "o"), members.winners(), later),
            f"members change at {now}, before their open version starts",
            "Load with a later load date.",
            title="Refuse a load date before a changed member's open version",
        )

    def _incoming_values(self) -> dict[str, sql.Operand]:
        members, constant = self.members, self.members.context.dialect.constant
        unknown = {n: constant(None, members.target[n].type) for n in self.previous.values()}
        return {**cols(members.carried, "w"), **unknown}

    def _timeline(self) -> Query:
        members, (version, start, end, _) = self.members, self.names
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
            "_vf_until": self._until,
            "_vf_version": constant(0, INTEGER),
        }
        rows = select(incoming, stage("winners", members.listed_winners(), "w"))
        if not members.has_versions:
            return rows
        return sql.union_all([select(stored, table(LATEST, "o")), rows])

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
            # A source's row ends where the next begins, which may well have the same values.
            sql.op(before("_vf_until"), "<" if members.dimension.mirrors else "<=", moment),
            all_of(sql.op(before("_vf_moment"), "<", moment), changed),
        )
        marks = {
            "_vf_starts": sql.case((all_of(eq(col("_vf_incoming", "q"), 1), cut), 1), otherwise=0)
        }
        numbering = {
            _OFFSET: so_far("SUM", starts),
            _STORED_VERSION: so_far("FIRST_VALUE", col("_vf_version", "q")),
            _FROM: so_far("MAX", sql.case((eq(starts, 1), moment))),
            _NEXT: sql.over(sql.fn("LEAD", moment), keys, order),
            "_vf_ends": sql.over(sql.fn("LEAD", starts, 1, 1), keys, order),
        }
        if members.dimension.end_field:
            numbering[_NEXT] = sql.fn("LEAST", numbering[_NEXT], col("_vf_until", "q"))
        derived = {}
        for name in self._with_policy(Policy.PUNCH_THROUGH):
            derived[name] = sql.over(
                sql.fn("FIRST_VALUE", col(name, "q")), keys, map(sql.desc, order)
            )
        # Rome, Oslo, Oslo: both rows of the run of Oslo have Rome as their previous value.
        for number, (name, kept) in enumerate(self.previous.items()):
            types, run, was = members.target, f"_vf_run_{number}", f"_vf_was_{number}"
            label = f"the previous value of '{name}'"
            former = convert(
                members.context.dialect, before(name), types[name].type, types[kept].type, label
            )
            marks[was] = sql.case((is_first, col(kept, "q")), otherwise=former)
            marks[f"{run}_starts"] = sql.case((changes(name), 1), otherwise=0)
            numbering[run] = so_far("SUM", col(f"{run}_starts", "q"))
            derived[kept] = sql.over(
                sql.fn("FIRST_VALUE", col(was, "q")), [*keys, col(run, "q")], order
            )
        marked = sql.extended(stage("timeline", self._timeline(), "q"), "q", marks)
        rows = stage("numbered", sql.extended(stage("marked", marked, "q"), "q", numbering), "q")
        columns = cols([*members.carried, *derived, _STORED_VERSION, _OFFSET, _FROM, _NEXT], "q")
        is_last = col("_vf_ends", "q")
        if derived:  # Their windows must see all rows, and not only each version's last.
            rows = stage("derived", select(columns | derived | {"_vf_ends": is_last}, rows), "q")
        return select(columns, rows, where=eq(is_last, 1))

    def _update_latest(self) -> Iterator[Step]:
        """Correct the stored version in place, close it, or both.

        Most are only closed, and a column store then need not write their other columns.
        """
        members, (version, start, end, flag) = self.members, self.names
        names = [*members.compared, *self.previous.values()]
        is_corrected, is_closed = any_differs(names, "v", "o"), sql.not_null(col(_NEXT, "v"))
        closing = {end: sql.fn("LEAST", col(end, "o"), col(_NEXT, "v")), flag: self._flag(False)}
        correction = {**cols(names, "v"), **closing, **self.stamps}
        correction[flag] = sql.case((is_closed, closing[flag]), otherwise=col(flag, "o"))
        identity = cols([*members.key_names, version, start], "o")
        match = all_of(
            members.same_member(ROWS, TARGET), same_values([version, start], ROWS, TARGET)
        )

        def update(verb: str, changes: Mapping[str, sql.Operand], where: Expr) -> Iterator[Step]:
            scratch, is_due = f"_vf_to_{verb}", all_of(eq(col(_OFFSET, "v"), 0), where)
            values = {**identity, **changes}
            rows = select(values, table(_VERSIONS, "v"), self._join_latest("v"), where=is_due)
            yield Prepare(scratch, rows, title=f"Find the stored versions to {verb}")
            due, when = select([sql.STAR], table(scratch)), sql.any_row(scratch)
            title, target = f"{verb.capitalize()} them", members.target
            yield Change(target, "update", due, match, (*changes,), title=title, when=when)

        yield from update("correct", correction, is_corrected)
        yield from update("close", closing, all_of(is_closed, sql.not_(is_corrected)))

    def _punch_through(self) -> Iterator[Step]:
        members, names = self.members, self._with_policy(Policy.PUNCH_THROUGH)
        if not names:
            return
        changes: dict[str, sql.Operand] = {**cols(names, "v"), **self.stamps}
        values, is_last = {**cols(members.key_names, "v"), **changes}, sql.is_null(col(_NEXT, "v"))
        rows = select(values, table(_VERSIONS, "v"), where=is_last)
        match = all_of(members.same_member(ROWS, TARGET), any_differs(names, ROWS, TARGET))
        title = "Overwrite the punch-through attributes in all versions"
        yield Change(members.target, "update", rows, match, tuple(changes), title=title)

    def _row(self, place: Expr | None) -> dict[str, sql.Operand]:
        """A version, called `v`, as it is stored. `place` counts the new ones from 1."""
        members, (version, start, end, flag) = self.members, self.names
        settings, dialect, offset = members.settings, members.context.dialect, col(_OFFSET, "v")
        number, since = sql.op(col(_STORED_VERSION, "v"), "+", offset), col(_FROM, "v")
        if self.starts_open:
            since = sql.case(
                (sql.same(number, 1), sql.fn("LEAST", since, settings.open_start)), otherwise=since
            )
        row: dict[str, sql.Operand] = {
            **cols([*members.carried, *self.previous.values()], "v"),
            version: dialect.cast(number, INTEGER),
            start: since,
            end: sql.coalesce(col(_NEXT, "v"), settings.open_end),
            flag: self._flag(sql.is_null(col(_NEXT, "v"))),
            **self.stamps,
        }
        return row if place is None else row | self.surrogates.next(place)

    def _first_versions(self) -> dict[str, sql.Operand]:
        """Of rows, called `w`, that are their member's only one."""
        return {
            **self._incoming_values(),
            _OFFSET: 1,
            _STORED_VERSION: 0,
            _FROM: self.members.moment("w"),
            _NEXT: self._until,
        }

    def _new_versions(self) -> Query:
        members, first, offset = self.members, self._first_versions(), col(_OFFSET, "v")
        row = self._row(sql.row_number(order=[*members.key_order("v"), offset]))
        versions, is_new = table(_VERSIONS, "v"), sql.op(offset, ">", 0)
        lone = [select(first, stage("lone_rows", rows, "w")) for rows in members.lone_rows()]
        if not lone:
            return select(row, versions, where=is_new)
        both = sql.union_all([select(cols(first), versions, where=is_new), *lone])
        return select(row, stage("new_versions", both, "v"))
