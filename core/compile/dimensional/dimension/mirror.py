"""The write mode replace: a member's stored versions become those of its source rows.

A version is known by its member and its start. One that the source still has keeps its key.

    stored: key  from  city     source: from  city     result: key  from  city
            1    Jan   Rome             Jan   Rome             1    Jan   Rome
            2    Mar   Olso             Feb   Bern             3    Feb   Bern
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vaultflow.core.compile import conflicts
from vaultflow.core.compile.accidents import DELETED_ROWS, STORED_ROWS, refuse_mass_deletion
from vaultflow.core.compile.dimensional.dimension.versions import MemberVersions
from vaultflow.core.compile.dimensional.rows import any_differs, same_keys, same_values, size
from vaultflow.core.compile.dimensional.ties import DUPLICATES
from vaultflow.core.model.dimensional.tables import Policy
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Prepare, Step
from vaultflow.core.sql.trees import Expr, all_of, col, cols, eq, select, table

_WANTED, _FOUND, _STORED, _GONE = "_vf_wanted", "_vf_found", "_vf_stored", "_vf_gone"
_MOVED, _OLD_START = "_vf_moved", "_vf_old_start"
_CORRECTED, _REDATED = "_vf_corrected", "_vf_redated"


@dataclass(frozen=True)
class Mirror:
    versions: MemberVersions

    def _same_version(self, left: str, right: str) -> Expr:
        members = self.versions.members
        same_start = eq(col(members.since, left), col(members.since, right))
        return all_of(members.same_member(left, right), same_start)

    def steps(self) -> Iterator[Step]:
        versions, members = self.versions, self.versions.members
        target, wanted, some = members.target, versions.unkeyed(), sql.any_row(_WANTED)
        seeks = members.can_seek
        if members.ties.conflicts == "reject":  # Such a member stays as it is.
            is_tied = members.same_member("r", "v"), conflicts.is_tied()
            wanted = wanted.where(sql.not_exists(table(DUPLICATES, "r"), *is_tied))
        yield versions.cut()
        yield Prepare(_WANTED, wanted, title="Lay them out as they are to be stored")
        is_named = sql.exists(table(_WANTED, "w"), members.same_member("w", "t"))
        stored = select([sql.STAR], table(target.relation, "t"), where=is_named)
        yield Prepare(_FOUND, stored, title="Read those members' versions", lookups=seeks)
        yield from self._move_open_starts(seeks)
        found, title = (
            select([sql.STAR], table(_FOUND)),
            "If there are any, read the versions again",
        )
        yield Prepare(_STORED, stored, title=title, when=sql.any_row(_MOVED), lookups=seeks)
        yield Prepare(_STORED, found, title="Otherwise keep them", when=sql.no_row(_MOVED))
        yield from self._remove(seeks)
        yield from self._correct(wanted.named_selects, seeks)
        place = sql.row_number(order=[*members.key_order("w"), col(members.since, "w")])
        row = {**cols(wanted.named_selects, "w"), **versions.surrogates.next(place)}
        is_new = sql.not_exists(table(_STORED, "o"), self._same_version("o", "w"))
        new = select(row, table(_WANTED, "w"), where=is_new)
        yield Change(target, "add", new, title="Insert the new versions", when=some)

    def _correct(self, names: Sequence[str], seeks: bool) -> Iterator[Step]:
        """Most versions only end, and a column store writes each column that an update names."""
        versions, members = self.versions, self.versions.members
        changing = [name for name in names if name not in (*members.key_names, members.since)]
        stamps = [name for name in changing if name in versions.stamps]
        period = [name for name in changing if name in versions.names]
        values = [name for name in changing if name not in (*stamps, *period)]

        def differs_in(columns: Sequence[str]) -> Expr:
            differs = any_differs(columns, "w", "o")
            return sql.exists(table(_STORED, "o"), self._same_version("o", "w"), differs)

        def update(scratch: str, columns: Sequence[str], title: str) -> Change:
            rows, match = select([sql.STAR], table(scratch)), self._same_version(ROWS, TARGET)
            more: dict[str, Any] = {"title": title, "when": sql.any_row(scratch), "lookups": seeks}
            return Change(members.target, "update", rows, match, tuple(columns), **more)

        wanted, only_period = table(_WANTED, "w"), differs_in(period)
        if values:
            corrected = select([sql.STAR], wanted, where=differs_in(values))
            yield Prepare(_CORRECTED, corrected, title="Find the versions whose values differ")
            yield update(_CORRECTED, changing, "Correct them")
            is_left = sql.not_exists(table(_CORRECTED, "c"), self._same_version("c", "w"))
            only_period = all_of(only_period, is_left)
        redated = select([sql.STAR], wanted, where=only_period)
        yield Prepare(_REDATED, redated, title="Find the others whose end or number differs")
        yield update(_REDATED, [*period, *stamps], "Correct those")

    def _move_open_starts(self, seeks: bool) -> Iterator[Step]:
        """A version that ceases to be the first, or comes to be it, is known by its values.

        stored: key  from   city     source: from   city     result: key  from   city
                1    ever   Oslo             ever   Rome             2    ever   Rome
                                             Mar    Oslo             1    Mar    Oslo
        """
        members, (number, start, end, _) = self.versions.members, self.versions.names
        versioned = [name for name, own in members.compared.items() if own is Policy.VERSION]

        def is_open(alias: str) -> Expr:
            return sql.op(col(start, alias), "<=", members.settings.open_start)

        def is_unmatched(alias: str, others: str) -> Expr:
            """An open start alone makes no match."""
            is_same = sql.any_of(sql.not_(is_open(alias)), same_values(versioned, "x", alias))
            return sql.not_exists(table(others, "x"), self._same_version("x", alias), is_same)

        overlap = (sql.op(col(start, a), "<", col(end, b)) for a, b in (("o", "w"), ("w", "o")))
        on = members.same_member("o", "w"), same_values(versioned, "o", "w"), *overlap
        columns = cols([*members.key_names, number], "o")
        columns |= {_OLD_START: col(start, "o"), start: col(start, "w")}
        both_unmatched = is_unmatched("o", _WANTED), is_unmatched("w", _FOUND)
        # Two queries and not one OR, under which each version would meet each other one.
        pairs = sql.union_all(
            select(
                columns,
                table(_FOUND, "o"),
                sql.join(table(_WANTED, "w"), *on),
                where=all_of(is_open(first), *both_unmatched),
            )
            for first in ("o", "w")
        )
        order = [col(_OLD_START, "p"), col(start, "p")]
        moved = sql.first_per(sql.stage("pairs", pairs, "p"), members.key_columns("p"), order)
        yield Prepare(_MOVED, moved, title="Find the versions that gain or lose an open start")
        match = all_of(
            members.same_member(ROWS, TARGET),
            sql.same(col(number, ROWS), col(number, TARGET)),
            eq(col(_OLD_START, ROWS), col(start, TARGET)),
        )
        rows, some = select([sql.STAR], table(_MOVED)), sql.any_row(_MOVED)
        title, target = "Move their starts", members.target
        yield Change(
            target,
            "update",
            rows,
            match,
            (start,),
            counter=None,
            title=title,
            when=some,
            lookups=seeks,
        )

    def _remove(self, seeks: bool) -> Iterator[Step]:
        """Of several stored versions with one start, as another loader may leave, one stays."""
        members, (number, start, *_) = self.versions.members, self.versions.names
        target, dimension, some = members.target, members.dimension, sql.any_row(_GONE)
        is_replaced = sql.op(col(number, "n"), ">", col(number, "o"))
        is_wanted = sql.exists(table(_WANTED, "w"), self._same_version("w", "o"))
        has_twin = sql.exists(table(_STORED, "n"), self._same_version("n", "o"), is_replaced)
        # Two queries and not one OR, under which PostgreSQL would search anew for each row.
        gone = sql.union_all(
            select([sql.STAR], table(_STORED, "o"), where=is_gone)
            for is_gone in (sql.not_(is_wanted), all_of(is_wanted, has_twin))
        )
        yield Prepare(_GONE, gone, title="Find those that the source no longer has")
        counts = select(
            {DELETED_ROWS: size(_GONE), STORED_ROWS: sql.count()}, table(target.relation)
        )
        yield from refuse_mass_deletion(
            members.context,
            counts,
            dimension.max_deleted_share,
            "its source lacks many of the stored versions of the members that it names",
            f"tables.{dimension.name}",
            some,
        )
        if removed := self.versions.surrogates.removed:
            kept = select(
                cols(target[column.name].name for column in removed.columns), table(_GONE)
            )
            yield Change(removed, "add", kept, counter=None, title="Note their keys", when=some)
        alike = same_keys(members.context.dialect, [target[number], target[start]], ROWS, TARGET)
        match, rows = (
            all_of(members.same_member(ROWS, TARGET), alike),
            select([sql.STAR], table(_GONE)),
        )
        yield Change(target, "remove", rows, match, title="Remove them", when=some, lookups=seeks)
