"""A rebuilt dimension's keys, and the way from each old key to the new one.

A version that has the member and the start of an old one keeps its generated key, and so does a
member's last. Any other gets a key above all old ones, so that no number changes its meaning.

    old: key  member  from     new: member  from     key
         1    C1      Jan           C1      Jan      1
         2    C1      Mar           C1      Feb      4
         3    C1      May           C1      Jun      3
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vaultflow.core.compile.dimensional.corrections import OLD_KEY, merge_equal_keys
from vaultflow.core.compile.dimensional.rows import has_value, next_keys, unknown_key
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.dimensional.tables import Bridge
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import BIGINT, DATE, TEXT, TIMESTAMP, SqlType
from vaultflow.core.repair.rebuild.rows import as_stored, common_type, compared, counting
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

GENERATED, NATURAL = "generated", "natural"
# The scratch table of the new rows, with the keys that they are to have.
KEYED = "_vf_keyed"
LOST_MEMBERS = "lost members"
_EXACT, _PAIRS = "_vf_exact_pairs", "_vf_pairs"
_KEY, _NEW, _START, _END, _MEMBER = "_vf_key", "_vf_new_key", "_vf_start", "_vf_end", "_vf_member"
_DATE, _AT, _ROWS, _FOUND, _KNOWN = "_vf_date", "_vf_at", "_vf_rows", "_vf_found", "_vf_known"


class Shape(NamedTuple):
    """A dimension's table, under the definition that its rows were loaded with."""

    table: Table
    members: Sequence[str]
    keyed_by: str
    key: str | None
    start: str | None
    # A junk dimension has none, and may have a combination of NULLs.
    has_unknown_row: bool

    def is_real(self, alias: str | None = None) -> Expr | None:
        names = (self.table[name].name for name in self.members)
        return has_value(names, alias) if self.has_unknown_row else None


@dataclass(frozen=True)
class Keys:
    dialect: Dialect
    old: Shape
    new: Shape
    # The columns of both by which an old row finds its member. Without any, none does.
    link: Sequence[str]
    # The versions that a mirror has removed, whose facts may have yet to leave them.
    removed: Table | None
    # A foreign key keeps the engine from deleting a row, or changing its start, until the rows
    # that held its key have been committed with another.
    is_pinned: bool

    @property
    def keeps_keys(self) -> bool:
        return self.old.keyed_by == self.new.keyed_by == GENERATED

    @cached_property
    def link_names(self) -> list[str]:
        return [f"_vf_link_{number}" for number in range(len(self.link) or 1)]

    def links(self, shape: Shape, alias: str) -> dict[str, Expr]:
        other = self.new if shape is self.old else self.old
        if not self.link:
            return {self.link_names[0]: sql.lit(int(shape is self.old))}
        columns = ((shape.table[name], other.table[name]) for name in self.link)
        values = (compared(self.dialect, col(a.name, alias), a.type, b.type) for a, b in columns)
        return dict(zip(self.link_names, values, strict=True))

    def linked(self, left: str, right: str) -> Expr:
        old, new = self.old.table, self.new.table
        types = [common_type(old[n].type, new[n].type) or new[n].type for n in self.link]
        pairs = zip(self.link_names, types or [BIGINT], strict=True)
        return all_of(*(self.dialect.same_key(col(n, left), col(n, right), t) for n, t in pairs))

    def start(self, shape: Shape, alias: str) -> Expr:
        value = col(shape.table[shape.start].name, alias) if shape.start else None
        return self.dialect.cast(value, TIMESTAMP)

    def versions(self, shape: Shape, column: str, stored: Table | None = None) -> Query:
        """Of real members: their link, start, and value in a column."""
        own = {_KEY: col(shape.table[column].name, "d"), _START: self.start(shape, "d")}
        rows = table((stored or shape.table).relation, "d")
        return select(self.links(shape, "d") | own, rows, where=shape.is_real("d"))

    def steps(self) -> Iterator[Step]:
        """Fill KEYED, and count the members that only the old table has."""
        new = self.new.table
        values = cols((column.name for column in new.columns), "n")
        joins = []
        if self.keeps_keys:
            assert self.old.key and self.new.key
            yield from self._pairs(self.old.key, self.new.key)
            built, kept = col(new[self.new.key].name, "n"), col(OLD_KEY, "p")
            is_unknown, old_key = eq(built, 0), self.old.table[self.old.key].name
            is_fresh = sql.case((all_of(sql.is_null(kept), sql.not_(is_unknown)), 1), otherwise=0)
            number = sql.row_number([is_fresh], [built])
            removed = self.removed if self.removed and self.removed.find(old_key) else None
            fresh = next_keys(self.dialect, self.old.table, old_key, number, removed)
            # The stored column is text if a rebuild was killed while it changed its type.
            numbers = (self.dialect.cast(number, BIGINT) for number in (kept, fresh))
            key = sql.coalesce(sql.case((is_unknown, built)), *numbers)
            values[new[self.new.key].name] = self.dialect.cast(key, new[self.new.key].type)
            joins.append(sql.join(table(_PAIRS, "p"), eq(col(_NEW, "p"), built), side="LEFT"))
        keyed = select(values, table(new.relation, "n"), *joins)
        yield Prepare(KEYED, keyed, title="Give the new rows their keys")
        old_rows, new_rows = (self.versions(own, own.members[0]) for own in (self.old, self.new))
        is_lost = sql.not_exists(stage("new_rows", new_rows, "n"), self.linked("n", "o"))
        lost = select(
            cols(self.link_names, "o"),
            stage("old_rows", old_rows, "o"),
            where=is_lost,
            distinct=True,
        )
        if self.link:
            yield counting(self.dialect, LOST_MEMBERS, sql.row_count(stage("lost", lost, "l")))

    def _pairs(self, old_key: str, new_key: str) -> Iterator[Step]:
        def firsts(shape: Shape, key: str, alias: str, *by: str) -> Expr:
            rows = stage(f"{alias}_versions", self.versions(shape, key), "v")
            group = cols([*self.link_names, *by], "v").values()
            order = [sql.desc(col(_START, "v")), sql.desc(col(_KEY, "v"))]
            has_key = sql.not_null(col(_KEY, "v"))
            first = sql.first_per(rows, group, order, where=has_key, name=f"{alias}_ranked")
            return stage(f"{alias}_firsts", first, alias)

        def pairs(*by: str, where: Expr | None = None) -> Query:
            on = self.linked("o", "n"), *(eq(col(name, "o"), col(name, "n")) for name in by)
            keys = {OLD_KEY: col(_KEY, "o"), _NEW: col(_KEY, "n")}
            new = sql.join(firsts(self.new, new_key, "n", *by), *on)
            return select(keys, firsts(self.old, old_key, "o", *by), new, where=where)

        yield Prepare(_EXACT, pairs(_START), title="Pair the versions that have one start")
        are_free = (
            sql.not_exists(table(_EXACT, "e"), eq(col(name, "e"), col(_KEY, alias)))
            for name, alias in ((OLD_KEY, "o"), (_NEW, "n"))
        )
        stays = sql.same(col(_START, "o"), col(_START, "n")) if self.is_pinned else None
        last = pairs(where=all_of(*are_free, stays))
        both = [select(cols([OLD_KEY, _NEW]), table(_EXACT)), last]
        yield Prepare(_PAIRS, sql.union_all(both), title="Pair each member's last versions too")


class Holding(NamedTuple):
    """A column of a fact, bridge or dimension, which holds the rebuilt dimension's keys."""

    owner: ModelTable
    stored: Table
    # Each as a column of this table, the dimension's column behind it, and the kind of that key.
    old_column: Column
    old_parent: str
    old_kind: str
    column: str
    parent: str
    kind: str
    # Where a row has the date of its lookup, perhaps as a number such as 20240131.
    date: Column | None
    is_day_number: bool
    # Its rows are about to be loaded anew, so that one whose member is in doubt may be unknown.
    is_remade: bool

    @property
    def keeps_kind(self) -> bool:
        is_same_column = self.old_column.name.lower() == self.column.lower()
        is_same_value = self.kind != NATURAL or self.old_parent.lower() == self.parent.lower()
        return self.old_kind == self.kind and is_same_column and is_same_value


@dataclass(frozen=True)
class Moves:
    """A row goes to its member's version that holds at its date. One without a date stays with its
    version while that lasts, and else goes to the one that holds where the old one began."""

    keys: Keys
    held: Holding
    scratch: str

    @property
    def _type(self) -> SqlType:
        return self.keys.new.table[self.held.parent].type

    @property
    def _keeps_copied_keys(self) -> bool:
        held = self.held
        is_copied = held.keeps_kind and held.kind != GENERATED
        return is_copied and not common_type(held.old_column.type, self._type)

    def _old_versions(self) -> Query:
        """One row for each value. Versions that share it do not say which of them a row had."""
        keys, held = self.keys, self.held
        rows = keys.versions(keys.old, held.old_parent)
        needed = (*keys.link, *keys.old.members, held.old_parent, keys.old.start or "")
        if held.old_kind == GENERATED and keys.removed and all(map(keys.removed.find, needed)):
            rows = sql.union_all([rows, keys.versions(keys.old, held.old_parent, keys.removed)])
        columns = cols([*keys.link_names, _KEY, _START], "v")
        if held.old_kind != GENERATED:
            columns[_START] = keys.dialect.cast(None, TIMESTAMP)
        return select(columns, stage("old_versions", rows, "v"), distinct=True)

    def _new_versions(self) -> Query:
        """A member's first version also answers for all earlier times."""
        keys, new = self.keys, self.keys.new
        member, start = [col(new.table[n].name, "d") for n in new.members], keys.start(new, "d")
        columns = {
            _MEMBER: sql.over(sql.fn("DENSE_RANK"), (), member),
            _KEY: col(new.table[self.held.parent].name, "d"),
            _AT: start,
            _START: sql.case((sql.op(sql.row_number(member, [start]), ">", 1), start)),
            _END: sql.over(sql.fn("LEAD", start), member, [start]),
        }
        return select(keys.links(new, "d") | columns, table(KEYED, "d"), where=new.is_real("d"))

    def _time(self) -> Expr:
        """Of the rows `h`, whose old version is `o`."""
        dialect, date = self.keys.dialect, col(_DATE, "h")
        if not self.held.is_day_number:
            return dialect.cast(date if self.held.date else None, TIMESTAMP)
        digits = dialect.cast(date, TEXT)
        parts = (sql.fn("SUBSTR", digits, *span) for span in ((1, 4), (5, 2), (7, 2)))
        text = sql.case((eq(sql.fn("LENGTH", digits), 8), sql.fn("CONCAT_WS", "-", *parts)))
        day, start = dialect.cast(text, DATE), col(_START, "o")
        # A row cannot be from before its version, if that began within its day.
        begins_then = eq(dialect.cast(start, DATE), day)
        return sql.case((begins_then, start), otherwise=dialect.cast(day, TIMESTAMP))

    def _placed(self, versions: str) -> Query:
        """Each stored pair of key and date, with its old row's link, and the time to look up."""
        keys, held, dialect = self.keys, self.held, self.keys.dialect
        pair = {OLD_KEY: col(held.old_column.name)}
        if held.date:
            pair[_DATE] = col(held.date.name)
        stored = select(
            pair | {_ROWS: sql.count()}, table(held.stored.relation), group_by=pair.values()
        )
        own, theirs = held.old_column.type, keys.old.table[held.old_parent].type
        is_its_row = eq(
            compared(dialect, col(OLD_KEY, "h"), own, theirs),
            compared(dialect, col(_KEY, "o"), theirs, own),
        )
        joins = [sql.join(stage("old_keys", self._old_versions(), "o"), is_its_row, side="LEFT")]
        times = [self._time(), col(_START, "o")]
        if keys.keeps_keys and held.old_kind == held.kind == GENERATED:
            is_kept = eq(col(_KEY, "k"), dialect.cast(col(_KEY, "o"), BIGINT))
            joins.append(sql.join(table(versions, "k"), is_kept, side="LEFT"))
            times.insert(1, col(_AT, "k"))
        found = {_KNOWN: sql.not_null(col(_KEY, "o")), _AT: sql.coalesce(*times)}
        columns = cols([*pair, _ROWS], "h") | cols(keys.link_names, "o") | found
        return select(columns, stage("stored_keys", stored, "h"), *joins)

    def _found(self, versions: str) -> Query:
        keys, held, dialect = self.keys, self.held, self.keys.dialect
        pair = cols([OLD_KEY, _DATE] if held.date else [OLD_KEY], "p")
        members = select(cols([*keys.link_names, _MEMBER]), table(versions), distinct=True)
        at, start, end = col(_AT, "p"), col(_START, "v"), col(_END, "v")
        has_begun = sql.any_of(sql.is_null(start), sql.is_null(at), sql.op(start, "<=", at))
        holds = has_begun, sql.any_of(sql.is_null(end), sql.op(at, "<", end))
        is_linked = col(_KNOWN, "p"), keys.linked("p", "m")
        found = sql.over(sql.fn("COUNT", col(_MEMBER, "v")), pair.values())
        missed: Expr = dialect.cast(None, self._type)
        if held.kind != NATURAL and keys.new.has_unknown_row:
            missed = unknown_key(dialect, self._type)
        if held.keeps_kind and held.kind == GENERATED:
            missed = sql.case((sql.not_null(pair[OLD_KEY]), missed))
        elif self._keeps_copied_keys:
            missed = pair[OLD_KEY]  # A copied key is true without a member.
        new = sql.case((eq(found, 1), col(_KEY, "v")), otherwise=missed)
        return select(
            pair | cols([_ROWS, _KNOWN], "p") | {_FOUND: found, _NEW: new},
            stage("placed", self._placed(versions), "p"),
            sql.join(stage("members", members, "m"), *is_linked, side="LEFT"),
            sql.join(
                table(versions, "v"), eq(col(_MEMBER, "v"), col(_MEMBER, "m")), *holds, side="LEFT"
            ),
            distinct=True,
        )

    def _moves(self) -> Expr:
        held, dialect = self.held, self.keys.dialect
        if held.old_column.name.lower() != held.column.lower():
            return sql.lit(True)
        old, new = held.old_column.type, self._type
        return sql.differs(
            compared(dialect, col(OLD_KEY), old, new), compared(dialect, col(_NEW), new, old)
        )

    def finding(self) -> Iterator[Step]:
        """They write nothing, and count the rows as `moved` and `missed`."""
        held, dialect, versions = self.held, self.keys.dialect, f"{self.scratch}_versions"
        yield Prepare(versions, self._new_versions(), title="List the new versions")
        yield Prepare(self.scratch, self._found(versions), title="Find each row's new key")
        if not held.is_remade:
            shown = {held.old_column.name: col(OLD_KEY)}
            yield Guard(
                select(
                    shown, table(self.scratch), where=sql.op(col(_FOUND), ">", 1), distinct=True
                ),
                f"these keys of {held.owner} would each stand for several new members",
                f"If its source can give all of its rows again, name {held.owner.name} too.",
                title="Refuse keys whose member is in doubt",
            )
            if self._keeps_copied_keys:
                yield self._refuse_taken_keys(versions)
        # A value that no old row had, as one that was copied unchecked, is lost all the same.
        unknown = unknown_key(dialect, held.old_column.type)
        was_real = sql.any_of(col(_KNOWN), sql.op(col(OLD_KEY), "<>", unknown))
        is_missed = all_of(self._moves(), was_real, sql.op(col(_FOUND), "<>", 1))
        for name, where in (("moved", self._moves()), ("missed", is_missed)):
            rows = select([sql.fn("SUM", col(_ROWS))], table(self.scratch), where=where)
            yield counting(dialect, f"{name} {self.scratch}", rows)

    def _refuse_taken_keys(self, versions: str) -> Guard:
        """It may be the same member under a corrected natural key, or somebody else."""
        held, key = self.held, col(OLD_KEY, "s")
        is_taken = sql.exists(table(versions, "v"), eq(col(_KEY, "v"), key))
        where = all_of(col(_KNOWN, "s"), eq(col(_FOUND, "s"), 0), is_taken)
        return Guard(
            select(
                {held.old_column.name: key}, table(self.scratch, "s"), where=where, distinct=True
            ),
            f"these keys of {held.owner} would pass from a member that is gone to another",
            "If that is the same member, correct its natural key in the stored dimension first. "
            f"Otherwise give those rows the unknown member, or name {held.owner.name} too.",
            title="Refuse copied keys that another member has taken",
        )

    def moving(self) -> Iterator[Step]:
        held, dialect, moves = self.held, self.keys.dialect, f"{self.scratch}_moves"
        column, old = held.stored[held.column], held.old_column
        values = {column.name: as_stored(dialect, col(_NEW), self._type, column.type)}
        values |= cols([OLD_KEY, _DATE] if held.date else [OLD_KEY])
        rows = select(values, table(self.scratch), where=self._moves())
        yield Prepare(moves, rows, title="Keep the keys that change")
        if old == column:
            yield from merge_equal_keys(held.owner, held.stored, column.name, moves)
        match = [dialect.same_key(col(old.name, TARGET), col(OLD_KEY, ROWS), old.type)]
        if date := held.date:
            # As expressions, or an index on one would be searched anew for each value of the other.
            match = [
                dialect.same_key(
                    sql.coalesce(col(own.name, TARGET), None), col(its, ROWS), own.type
                )
                for own, its in ((old, OLD_KEY), (date, _DATE))
            ]
        yield Change(
            held.stored,
            "update",
            select([sql.STAR], table(moves)),
            all_of(*match),
            (column.name,),
            title=f"Give {held.owner.name} its new keys",
            when=sql.any_row(moves),
        )


def rows_made_one(bridge: Bridge, stored: Table, moves: Sequence[Moves]) -> Query:
    """By how many rows it shrinks with its new keys. It follows the moves' `finding`."""
    found = filter(None, (stored.find(key.column) for key in bridge.keys))
    values: dict[str, Expr] = {column.name.lower(): col(column.name, "t") for column in found}
    joins: list[sql.Join] = []
    for own in moves:
        old, alias = own.held.old_column, f"m{len(joins)}"
        on = own.keys.dialect.same_key(col(old.name, "t"), col(OLD_KEY, alias), old.type)
        joins.append(sql.join(table(own.scratch, alias), on))
        values[own.held.column.lower()] = col(_NEW, alias)
    rows = table(stored.relation, "t")
    groups = select({_ROWS: sql.count()}, rows, *joins, group_by=values.values())
    return select([sql.fn("SUM", sql.op(col(_ROWS), "-", 1))], stage("equal_keys", groups, "g"))
