"""Finding a dimension's key for each source row, without dropping or doubling one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vaultflow.core.compile.convert import convert
from vaultflow.core.compile.dimensional.base import DimensionalCompiler
from vaultflow.core.compile.dimensional.dimension.layout import dimension_layout
from vaultflow.core.compile.dimensional.rows import has_value, same_members, unknown_key
from vaultflow.core.compile.dimensional.star import Pointer
from vaultflow.core.compile.hashing import encoded, fixed_digest
from vaultflow.core.model.base import Finding, VaultflowError, error, warning
from vaultflow.core.model.hop_hints import spelled
from vaultflow.core.model.types import (
    BIGINT,
    INTEGER,
    NUMBERS,
    TEXT,
    TIMES,
    TIMESTAMP,
    Family,
    SqlType,
)
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

# Up to this many, a row is simply compared with each version of its member.
MANY_VERSIONS = 50
# Sparing those comparisons takes 17 stages for each role, so it is done for few where they count.
_MOST_PLACED_ROLES = 5
_AT, _IS_VERSION, _PLACE = "_vf_at", "_vf_is_version", "_vf_place"


@dataclass(frozen=True)
class KeyValue:
    """The value of one column that points to a dimension. `rows` is the source's scratch table."""

    compiler: DimensionalCompiler[Any]
    pointer: Pointer
    alias: str
    rows: str
    as_of_field: str | None = None
    # How many versioned dimensions its statement looks up.
    dated_roles: int = 1

    @cached_property
    def dimension(self) -> Table:
        star, parent = self.compiler.star, self.pointer.parent
        return star.context.table(dimension_layout(star.of(parent.model), parent))

    @property
    def column(self) -> Column:
        return self.compiler.target[self.pointer.column]

    @property
    def key(self) -> Column:
        return self.dimension[self.pointer.parent.key]

    @property
    def natural_keys(self) -> list[Column]:
        return [self.dimension[name] for name in self.pointer.parent.dimension.natural_keys]

    @property
    def follows_versions(self) -> bool:
        """Whether one member has several keys."""
        dimension = self.pointer.parent.dimension
        versioned = dimension.is_versioned and dimension.keyed_by == "generated"
        return versioned and self.pointer.way == "lookup"

    def stored(self, key: Expr) -> Expr:
        """A key of the dimension as this column holds it."""
        if self.key.type == self.column.type:
            return key
        label = f"the key of {self.pointer.parent.dimension}"
        return convert(self.compiler.dialect, key, self.key.type, self.column.type, label)

    def versions(self, alias: str) -> Expr:
        """Each `_vf_key` of a real member, and a `_vf_member` that all its versions share."""
        own = self.stored(col(self.key.name, "d"))
        columns = {"_vf_key": own, "_vf_member": sql.over(sql.fn("MIN", own), self._member)}
        rows = select(columns, self._table, where=self._is_real, distinct=True)
        return stage(f"{self.column.name}_versions", rows, alias)

    def latest_versions(self) -> Expr:
        """Each `_vf_key` of a real member, and the key of that member's last version."""
        own, settings = self.stored(col(self.key.name, "d")), self.pointer.parent.model.settings
        last_first = [
            sql.desc(col(self.dimension[name].name, "d"))
            for name in (settings.from_column, settings.version_column)
        ]
        latest = sql.over(sql.fn("FIRST_VALUE", own), self._member, last_first)
        rows = select({"_vf_key": own, "_vf_latest": latest}, self._table, where=self._is_real)
        return stage(f"{self.column.name}_latest", rows, self.alias)

    @property
    def _table(self) -> Expr:
        return table(self.dimension.relation, "d")

    @property
    def _member(self) -> list[Expr]:
        return [col(key.name, "d") for key in self.natural_keys]

    @property
    def _is_real(self) -> Expr:
        return has_value((key.name for key in self.natural_keys), "d")

    @property
    def unknown_key(self) -> Expr:
        """The key of the dimension's unknown row, as this column holds it."""
        return self.stored(unknown_key(self.compiler.dialect, self.key.type))

    @cached_property
    def special_keys(self) -> list[Expr]:
        """The hash keys of the vaults' unknown and invalid records that this column could copy."""
        compiler, parent = self.compiler, self.pointer.parent
        is_reached = parent.model.settings.target in compiler.context.target_names
        copies = self.pointer.way == "copy" or self.pointer.fallback
        if not (copies and parent.key_field and is_reached and self.dimension.exists):
            return []
        sql_type, keys = self.column.type, []
        for hashing, written in compiler.model.special_hash_keys:
            text = compiler.context.variables.expand(written, compiler.table.at)
            key = encoded(hashing, fixed_digest(hashing, text))
            family = Family.BINARY if isinstance(key, bytes) else Family.TEXT
            if sql_type.family is family and len(key) <= (sql_type.length or len(key)):
                keys.append(key)
        return [compiler.dialect.constant(key, sql_type) for key in dict.fromkeys(keys)]

    def or_unknown(self, copied: Expr) -> Expr:
        """A special record's key becomes the unknown row's, unless it is a member's."""
        if not self.special_keys:
            return copied
        members = table(self.dimension.relation, "_vf_d")
        key = self.stored(col(self.key.name, "_vf_d"))
        is_stray = (
            all_of(eq(copied, special), sql.not_exists(members, eq(key, special)))
            for special in self.special_keys
        )
        return sql.case((sql.any_of(*is_stray), self.unknown_key), otherwise=copied)

    @property
    def _misses_to_unknown(self) -> bool:
        """Whether a miss stores the unknown row's key, and not NULL."""
        return self.pointer.way == "lookup" and self.pointer.parent.surrogate is not None

    def is_unknown(self, alias: str) -> Expr:
        value = col(self.column.name, alias)
        if not self._misses_to_unknown:
            return sql.is_null(value)
        return sql.any_of(sql.is_null(value), eq(value, self.unknown_key))

    def value(self) -> Expr:
        source, dialect, pointer = self.compiler.source, self.compiler.dialect, self.pointer
        if pointer.way == "date":
            return self._date_key()
        if pointer.way != "lookup":
            return self.or_unknown(source.value(pointer.fields[0], self.column.type))
        found = col("_vf_key", self.alias)
        if not pointer.parent.dimension.is_versioned:
            first = self.natural_keys[0]
            member, is_binary = col(first.name, self.alias), first.type.family is Family.BINARY
            message = sql.concat(
                f"{pointer.parent.dimension} holds the member '",
                dialect.to_hex(member) if is_binary else dialect.cast(member, TEXT),
                "' twice\nDelete one of the two rows.",
            )
            twice = sql.op(col("_vf_copies", self.alias), ">", 1)
            failure = dialect.fail(sql.coalesce(message, "a member is there twice"), self.key.type)
            found = sql.case((twice, failure), otherwise=found)
        candidates = [self.stored(found)]
        if pointer.fallback:
            candidates.append(self.or_unknown(source.value(pointer.fallback, self.column.type)))
        if self._misses_to_unknown:
            candidates.append(self.unknown_key)
        return sql.coalesce(*candidates)

    def _date_key(self) -> Expr:
        dialect, source = self.compiler.dialect, self.compiler.source
        day = source.value(self.pointer.fields[0], TIMESTAMP)
        year, month, of_month = (
            sql.fn("DATE_PART", part, day) for part in ("year", "month", "day")
        )
        whole_months = sql.op(sql.op(year, "*", 10_000), "+", sql.op(month, "*", 100))
        number = dialect.cast(sql.op(whole_months, "+", of_month), INTEGER)
        if self.column.type.portable() == INTEGER:
            return number
        label = f"the date key '{self.pointer.column}'"
        return convert(dialect, number, INTEGER, self.column.type, label)

    def joins(self) -> list[sql.Join]:
        if self.pointer.way != "lookup":
            return []
        for finding in self._check_reach():
            raise VaultflowError(finding.problem, finding.remedy, finding.at)
        conditions, joins = [self._matches(self.alias)], []
        if self.pointer.parent.dimension.is_versioned:
            start, end = col("_vf_from", self.alias), col("_vf_to", self.alias)
            if self._finds_places:
                as_of, p = self._as_of, f"{self.alias}_place"
                places = stage(f"{self.column.name}_places", self._places(), p)
                found = self._matches(p), eq(col(_AT, p), as_of)
                joins.append(sql.join(places, *found, side="LEFT"))
                conditions.append(eq(col(_PLACE, self.alias), sql.coalesce(col(_PLACE, p), 0)))
            if self.as_of_field:
                conditions.append(sql.any_of(sql.is_null(start), sql.op(start, "<=", self._as_of)))
                conditions.append(sql.any_of(sql.is_null(end), sql.op(self._as_of, "<", end)))
            else:
                conditions.append(sql.is_null(end))
        members = stage(f"{self.column.name}_lookup", self._members(), self.alias)
        return [*joins, sql.join(members, *conditions, side="LEFT")]

    @property
    def _finds_places(self) -> bool:
        has_many_roles = self.dated_roles > _MOST_PLACED_ROLES
        return bool(self.as_of_field) and not (
            has_many_roles and self.compiler.dialect.limits_stages
        )

    @cached_property
    def _as_of(self) -> Expr:
        assert self.as_of_field is not None
        given = self.compiler.source.value(self.as_of_field, TIMESTAMP)
        return sql.coalesce(given, self.pointer.parent.model.settings.open_end)

    @cached_property
    def _validity(self) -> tuple[Expr, ...]:
        """A version's start, end and number."""
        settings = self.pointer.parent.model.settings
        names = settings.from_column, settings.to_column, settings.version_column
        return tuple(col(self.dimension[name].name, "d") for name in names)

    @cached_property
    def _with_many_versions(self) -> tuple[Expr, Expr]:
        """Those members, called `m`, and the condition that joins them to their versions."""
        columns = {**cols((key.name for key in self.natural_keys), "d"), _IS_VERSION: sql.lit(1)}
        is_high = sql.op(self._validity[2], ">", MANY_VERSIONS)
        many = select(columns, self._table, where=is_high, distinct=True)
        same_member = same_members(self.compiler.dialect, self.natural_keys, "d", "m")
        return stage(f"{self.column.name}_many_versions", many, "m"), same_member

    def _places(self) -> Query:
        """For the members with many versions: the place of the one that each date asks for.

        Without it, each of their rows would be compared with each of their versions.

        at   is_version        at   place
        Jan  1
        Feb  0            ->   Feb  1
        Mar  1
        Apr  0                 Apr  2
        """
        start, dialect = self._validity[0], self.compiler.dialect
        names = [key.name for key in self.natural_keys]
        deep, same_member = self._with_many_versions

        def events(at: Expr, is_version: int, source: Expr, on: Expr) -> Query:
            columns = {**cols(names, "m"), _AT: at, _IS_VERSION: sql.lit(is_version)}
            return select(columns, source, sql.join(deep, on), distinct=not is_version)

        dates = events(self._as_of, 0, table(self.rows, FEED), self._matches("m"))
        both = sql.union_all([events(start, 1, self._table, same_member), dates])
        order = [sql.asc(col(_AT), nulls_first=True), sql.desc(col(_IS_VERSION))]
        begun = sql.over(sql.fn("SUM", col(_IS_VERSION)), map(col, names), order, running=True)
        timeline = stage(f"{self.column.name}_timeline", both, "e")
        counted = stage(
            f"{self.column.name}_counted", sql.extended(timeline, "e", {_PLACE: begun}), "e"
        )
        place = dialect.cast(sql.fn("GREATEST", col(_PLACE), 1), BIGINT)
        return select(cols([*names, _AT]) | {_PLACE: place}, counted, where=eq(col(_IS_VERSION), 0))

    def _matches(self, alias: str) -> Expr:
        source, dialect, keys = self.compiler.source, self.compiler.dialect, self.natural_keys
        if len(keys) == 1:
            return eq(
                source.compared(self.pointer.fields[0], keys[0].type), col(keys[0].name, alias)
            )
        return all_of(
            *(
                dialect.same_key(
                    source.value(field, _wide(key.type)), col(key.name, alias), key.type
                )
                for field, key in zip(self.pointer.fields, keys, strict=True)
            )
        )

    def _members(self) -> Query:
        """No version overlaps the next, and the first one covers all earlier times."""
        parent, keys, joins = self.pointer.parent, self._member, []
        columns: dict[str, sql.Operand] = {key.name: key for key in keys}
        columns["_vf_key"] = col(self.key.name, "d")
        if parent.dimension.is_versioned:
            start, end, version = self._validity
            order = [sql.asc(start, nulls_first=True), sql.asc(version, nulls_first=True)]
            place = sql.row_number(keys, order)
            columns["_vf_from"] = sql.case((sql.op(place, ">", 1), start))
            if self._finds_places:
                joins.append(sql.join(*self._with_many_versions, side="LEFT"))
                has_many = sql.not_null(col(_IS_VERSION, "m"))
                columns[_PLACE] = sql.case((has_many, place), otherwise=0)
            # An end in the future is an open end, though perhaps not the one configured today.
            closed = sql.case((sql.op(end, "<=", self.compiler.context.now), end))
            following = sql.over(sql.fn("LEAD", start), keys, order)
            # In a mirror, a member that was deleted still has the rows that name it.
            mirrors = parent.dimension.mirrors
            columns["_vf_to"] = following if mirrors else sql.fn("LEAST", closed, following)
        else:
            columns["_vf_copies"] = sql.over(sql.count(), keys)
        where = self._is_real
        # A first load asks for most members. A later one should not sort them all.
        if not self.compiler.target.is_empty:
            where = all_of(where, sql.exists(table(self.rows, FEED), self._matches("d")))
        return select(columns, self._table, *joins, where=where)

    def check(self) -> Iterator[Finding]:
        compiler, pointer = self.compiler, self.pointer
        parent, at = pointer.parent, compiler.table.at
        title = f"column '{pointer.column}' of {compiler.table}"
        if pointer.way == "date":
            given = compiler.source.described[pointer.fields[0]].type
            date_key = spelled(at, "date_key", hop="truncateToDateKey")
            if given.family not in TIMES:
                problem = f"{title} is a date key, but '{pointer.fields[0]}' is {given}"
                yield error(at, problem, f"Give it a date, or clear {date_key}.")
            elif self._is_known() and self.natural_keys[0].type.family not in NUMBERS:
                problem = f"{title} is a date key, but the key of {parent.dimension} is no number"
                yield error(at, problem, f"Clear {date_key}, to look the date up.")
        elif pointer.way == "lookup":
            yield from self._check_reach()
            for field, key in zip(pointer.fields, self.natural_keys, strict=True):
                if self._is_known():
                    yield from compiler.check_type(
                        field, key.type, f"the key of {parent.dimension}"
                    )
        else:
            yield from compiler.check_type(pointer.fields[0], self.column.type, title)
            if pointer.way == "natural" and pointer.fields == (pointer.column,):
                column = spelled(at, "column", hop="foreignKeyColumn")
                yield warning(
                    at,
                    f"{title} stores the natural key of {parent.dimension}, and not {parent.key}",
                    f"To look the surrogate up, give the role another {column}.",
                )

    def _is_known(self) -> bool:
        star = self.compiler.star.of(self.pointer.parent.model)
        dimension = self.pointer.parent.dimension
        return bool(star.described(dimension) or star.stored(dimension))

    def _check_reach(self) -> Iterator[Finding]:
        (dimension, owner), user = self.pointer.parent, self.compiler.table
        title = f"{user} looks up {dimension}"
        if owner.settings.target not in self.compiler.context.target_names:
            problem = f"{title}, which is in another database, on '{owner.settings.target}'"
            yield error(user.at, problem, "Give both models one target, or skip the lookup.")
        elif self.dimension.exists or owner.id_of(dimension) in self.compiler.context.upstream:
            return
        elif owner.is_logical(dimension):
            problem = f"{title}, which is logical and has no table"
            yield error(user.at, problem, "Give the dimension a source.")
        elif owner.path != self.compiler.model.path:
            problem = f"{title}, whose table does not exist"
            yield error(user.at, problem, f"Load {owner.path.name} first.")


def _wide(sql_type: SqlType) -> SqlType:
    """The type without its limits, so that a key that is too long is only a miss."""
    return SqlType(sql_type.family) if sql_type.length and not sql_type.scale else sql_type
