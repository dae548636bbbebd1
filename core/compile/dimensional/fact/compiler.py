"""The load of a fact: its source rows with their keys and labels, written by its mode."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any, TypeVar

from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.compile.convert import convert, if_convertible
from vaultflow.core.compile.dimensional.base import DimensionalCompiler
from vaultflow.core.compile.dimensional.fact.checks import check_fact, check_write_mode
from vaultflow.core.compile.dimensional.fact.deltas import FactDeltas
from vaultflow.core.compile.dimensional.fact.growth import Growth
from vaultflow.core.compile.dimensional.fact.writes import LAST_BATCH, Writes
from vaultflow.core.compile.dimensional.junk import Combinations, junk_fields, junk_layout
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.rows import BATCH, SOURCE
from vaultflow.core.compile.dimensional.star import Pointer, typed_column
from vaultflow.core.compile.rejected_rows import Rivalry
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.model.base import Finding, VaultflowError, error, warning
from vaultflow.core.model.dimensional.modes import missing_mode
from vaultflow.core.model.dimensional.sources import SqlRows
from vaultflow.core.model.dimensional.tables import (
    Fact,
    JunkDimension,
    PeriodicSnapshot,
    RangeDimension,
    RangeRole,
    same_name,
)
from vaultflow.core.model.types import DECIMAL, FLOAT, NUMBERS, TEXT, TIMESTAMP, SqlType
from vaultflow.core.model.variables import LOAD_DATE
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.pipeline import FEED, UNMATCHED, Change, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Column, KeyReference, Layout, Way, columns_of
from vaultflow.core.sql.trees import Expr, Query, all_of, col, eq, select, table

F = TypeVar("F", bound=Fact)


class FactRowsCompiler(DimensionalCompiler[F]):
    """What every kind of fact does before it writes."""

    # Whether its batch has one row for each of the source's.
    keeps_every_row = True

    def check_structure(self) -> Iterator[Finding]:
        yield from self.check_write_mode()
        yield from check_fact(self.model, self.table)

    def check_write_mode(self) -> Iterator[Finding]:
        return check_write_mode(self.table)

    def layout(self) -> Layout:
        """In the plugin's column order."""
        star, own, settings = self.star, self.table, self.model.settings
        first_type = TIMESTAMP if isinstance(own, PeriodicSnapshot) else TEXT
        columns = [star.copied(own, name, fallback=first_type) for name in own.grain_columns]
        columns += [star.pointer_column(own, pointer) for pointer in self.pointers]
        columns += [star.copied(own, name) for name in own.degenerates]
        for banded in own.range_roles:
            value = star.fields(own, banded.field, way=Way.DERIVED)
            columns.append(typed_column(banded.column, TEXT).made_from(value))
        references = list(map(star.reference, self.pointers))
        for role in own.junk_roles:
            junk = self.junk[role.column].junk
            key = junk_layout(star, junk).columns[0]
            origins = columns_of(self.model.id_of(junk), key.name)
            origins += star.fields(own, *junk.fields, way=Way.DERIVED)
            columns.append(typed_column(role.column, key.type).made_from(origins))
            enforced = settings.foreign_keys
            references.append(KeyReference(role.column, junk, settings, key.name, enforced))
        columns += [star.copied(own, name, fallback=FLOAT) for name in own.measures]
        uses = tuple(star.fields(own, own.lookup_date_field))
        return self.laid_out(columns, references=tuple(references), uses=uses)

    def laid_out(self, columns: Sequence[Column], **more: Any) -> Layout:
        indexed = {"lookup": self.table.merge_key}
        if self.table.keeps_rows:  # To find the rows that must move to another version.
            indexed |= {p.column: (p.column,) for p in self.pointers if p.parent.dimension.mirrors}
        return self.star.laid_out(self.table, columns, indexed, for_scans=True, **more)

    def layouts(self) -> Sequence[Layout]:
        junk = (junk_layout(self.star, own.junk) for own in self.junk.values())
        return [*super().layouts(), *junk]

    @cached_property
    def pointers(self) -> list[Pointer]:
        return [self.star.pointer(self.table, role) for role in self.table.roles]

    @cached_property
    def keys(self) -> list[KeyValue]:
        as_of, pointers = self.table.lookup_date_field, self.pointers
        dated = sum(p.way == "lookup" and p.parent.dimension.is_versioned for p in pointers)
        return [KeyValue(self, p, f"d{n}", SOURCE, as_of, dated) for n, p in enumerate(pointers)]

    @cached_property
    def junk(self) -> dict[str, Combinations]:
        """By the fact's column."""
        return {
            role.column: Combinations(
                self, self.model.require(role.dimension, JunkDimension, self.table), f"j{number}"
            )
            for number, role in enumerate(self.table.junk_roles)
        }

    def copied_fields(self) -> Mapping[str, str]:
        own = self.table
        return {name: name for name in (*own.grain_columns, *own.degenerates, *own.measures)}

    def needed_fields(self) -> Iterable[str]:
        # The date keeps its place at the end, since their order is part of a batch's checksum.
        date = self.table.lookup_date_field if self.table.adds_lookup_date else None
        yield from (field for field in self.copied_fields() if field != date)
        yield from (field for pointer in self.pointers for field in pointer.fields)
        yield from (role.field for role in self.table.range_roles)
        for own in self.junk.values():
            yield from junk_fields(self.model.key_column(own.junk), own.junk).values()
        yield from filter(None, [self.table.lookup_date_field])

    def optional_fields(self) -> Iterable[str]:
        return [role.column for role in self.table.roles]

    def baseline_field(self) -> str | None:
        watermark = self.table.strategy.watermark
        days = (p for p in self.pointers if p.way == "date" and same_name(p.column, watermark))
        return next((day.fields[0] for day in days), None) or super().baseline_field()

    def check_source(self) -> Iterator[Finding]:
        if field := self.table.lookup_date_field:
            yield from self.check_type(field, TIMESTAMP, "the date of its lookups")
        for key in self.keys:
            yield from key.check()
        for role in self.table.range_roles:
            given = self.source.described[role.field].type
            if given.family not in NUMBERS:
                problem = f"{self.table} bands '{role.field}', which is {given}"
                yield warning(self.table.at, problem, "A value that is no number fails the load.")

    def read(self) -> list[Step]:
        junk = (step for own in self.junk.values() for step in own.steps("junk inserted"))
        return [*self.read_source(), *junk]

    def batch(self, more: Mapping[str, Expr] | None = None) -> Query:
        """The rows as the table stores them, and any `more` columns."""
        target = self.target
        values = {n: self.source.value(n, target[n].type) for n in self.copied_fields()}
        values |= {key.pointer.column: key.value() for key in self.keys}
        values |= {role.column: self._label(role) for role in self.table.range_roles}
        for name, own in self.junk.items():
            found, label = col(own.key.name, own.alias), f"the key of {own.junk}"
            values[name] = convert(self.dialect, found, own.key.type, target[name].type, label)
        joins = [found for key in self.keys for found in key.joins()]
        joins += [own.lookup() for own in self.junk.values()]
        columns = {target[name].name: values[name] for name in self.table.columns}
        return select({**columns, **(more or {})}, table(SOURCE, FEED), *joins)

    def _label(self, role: RangeRole) -> Expr:
        ranges = self.model.require(role.dimension, RangeDimension, self.table)
        value = self.source.compared(role.field, self.dialect.native(DECIMAL))
        labels = []
        for band in ranges.bands:
            above = None if band.lower is None else sql.op(value, ">=", band.lower)
            below = None if band.upper is None else sql.op(value, "<", band.upper)
            labels.append(sql.case((all_of(sql.not_null(value), above, below), band.label)))
        found = sql.coalesce(
            sql.fn("NULLIF", sql.fn("CONCAT_WS", ",", *labels), ""), ranges.fallback
        )
        wanted = self.target[role.column].type
        return convert(self.dialect, found, TEXT, wanted, f"the label of {ranges}")

    def finish(self, steps: Iterable[Step], rows: Expr, tallies: Mapping[str, Query]) -> Pipeline:
        """`rows`, called `b`, are the batch, whose misses are counted."""
        if keys := [key for key in self.keys if key.pointer.way == "lookup"]:
            unknown = sql.row_count(rows, sql.any_of(*map(self._is_miss, keys)))
            tallies = {**tallies, "unknown": unknown, UNMATCHED: self._unmatched(keys, rows)}
        return self.assemble(
            "dm-fact",
            steps,
            also_writes=frozenset(self.model.id_of(own.junk) for own in self.junk.values()),
            tallies=tallies,
            tallied_if={UNMATCHED: "unknown"},
            notices={
                UNMATCHED: "rows name a member that a dimension does not have. Misses: {count}."
            },
        )

    def _unmatched(self, keys: Sequence[KeyValue], rows: Expr) -> Query:
        """The misses, less the references that are empty: those name nobody."""

        def total(conditions: Iterable[Expr], source: Expr) -> Expr:
            counts = [sql.fn("COUNT", sql.case((condition, 1))) for condition in conditions]
            added = reduce(lambda left, right: sql.op(left, "+", right), counts)
            return sql.scalar(select({"total": added}, source))

        misses = total(map(self._is_miss, keys), rows)
        if self.keeps_every_row:
            misses = sql.op(misses, "-", total(map(self._is_empty, keys), table(SOURCE, FEED)))
        return select({UNMATCHED: misses})

    def _is_empty(self, key: KeyValue) -> Expr:
        fields = filter(None, (*key.pointer.fields, key.pointer.fallback))
        return all_of(*(sql.is_null(self.source.raw(field)) for field in fields))

    def _is_miss(self, key: KeyValue) -> Expr:
        if not key.pointer.fallback:
            return key.is_unknown("b")
        found = eq(key.stored(col(key.key.name, "d")), col(key.column.name, "b"))
        return sql.any_of(
            key.is_unknown("b"), sql.not_exists(table(key.dimension.relation, "d"), found)
        )


class FactCompiler(FactRowsCompiler[Fact]):
    def check(self) -> Iterator[Finding]:
        yield from super().check()
        if self.table.write_mode == "append":  # Its rows and the mark of its batch are one change.
            user, remedy = f"the write mode append of {self.table}", "Use merge or replace."
            yield from self.dialect.refusals(Feature.TRANSACTIONS, user, self.table.at, remedy)

    def check_write_mode(self) -> Iterator[Finding]:
        yield from super().check_write_mode()
        if not self.has_rejecting_feed:
            return
        own, rejecting = self.table, f"a test of feed '{self.feed.name}' rejects"
        otherwise = "Or give the test the severity error."
        if own.write_mode == "replace":
            yield error(
                own.at,
                f"{own} has the write mode replace, and so would delete a stored row that "
                f"{rejecting}",
                "Give it `write_mode: merge` and a merge_key, by which such a row is known and "
                f"stays, or `write_mode: grow` if its source only gains rows. {otherwise}",
            )
        if own.write_mode == "append" and not own.strategy.watermark:
            yield error(
                own.at,
                f"{own} has the write mode append, and so would add a batch twice if it comes "
                f"again with a row that {rejecting} no longer",
                f"Give it `write_mode: merge` and a merge_key. {otherwise}",
            )
        derived = [role.column for role in own.range_roles] + [r.column for r in own.junk_roles]
        for name in (name for name in derived if any(same_name(name, k) for k in own.merge_key)):
            problem = (
                f"{own} merges on '{name}', which is not worked out for a row that {rejecting}"
            )
            yield error(own.at, problem, f"Merge on its other columns. {otherwise}")

    def _merged(self) -> tuple[list[str], list[KeyValue]]:
        """The copied fields and the roles of its merge key."""
        columns = [self.target[name] for name in self.table.merge_key]
        fields = [name for name in self.copied_fields() if self.target[name] in columns]
        return fields, [key for key in self.keys if key.column in columns]

    def key_types(self) -> Mapping[str, SqlType]:
        fields, roles = self._merged()
        types = {name: self.target[name].type for name in fields}
        for role in roles:
            if role.pointer.way == "lookup":
                members = (column.type for column in role.natural_keys)
                types |= zip(role.pointer.fields, members, strict=True)
            else:
                is_day = role.pointer.way == "date"
                types[role.pointer.fields[0]] = TIMESTAMP if is_day else role.column.type
        return types

    def rivalry(self) -> Rivalry | None:
        """A merge replaces all rows of a key, so the key must be whole."""
        if self.table.write_mode != "merge":
            return None
        fields, roles = self._merged()
        key = self.key_values(fields)
        for role in roles:
            if role.pointer.way != "lookup":
                key.append((role.value(), role.column.type))
                continue
            # A member that does not fit its dimension is only not found, and fails no load.
            for field in role.pointer.fields:
                given, wanted = self.source.described[field].type, self.key_types()[field]
                value = if_convertible(self.dialect, self.source.raw(field), given, wanted)
                value = convert(self.dialect, value, given, wanted, f"source column '{field}'")
                key.append((self.dialect.exact(value, wanted), wanted))
        return Rivalry(key, recency=None)

    def is_undated(self) -> bool:
        """A missed day may be added later, if the rows or their query say which day it is."""
        own = self.table
        text = own.source.sql if isinstance(own.source, SqlRows) else ""
        asks_for_day = LOAD_DATE in text or "DM_LOAD_TO" in text
        names_day = asks_for_day or isinstance(own, PeriodicSnapshot)
        return not (names_day and own.write_mode in ("merge", "append"))

    @cached_property
    def _deltas(self) -> FactDeltas:
        return FactDeltas(self)

    def delta_rules(self) -> Sequence[DeltaRule]:
        return list(filter(None, [self._deltas.rule]))

    def pipeline(self) -> Pipeline:
        own, target = self.table, self.target
        if own.write_mode is None:
            fault = missing_mode(own)
            raise VaultflowError(fault.problem, fault.remedy, fault.at)
        baseline = self.period.start if self.period.mode == "INCREMENTAL" else None
        writes = Writes(self.context, own, target, self.keys, baseline)
        steps, fields = self.read(), [self.source.described[name] for name in self.used_fields]
        steps += self._deltas.notes()
        mark = f"{LAST_BATCH} of {loader_name(self.model, own)}"
        if target.is_empty:
            title = "Look up the keys, and insert the rows"
            steps.append(Change(target, "add", self.batch(), title=title))
            if own.write_mode == "append":
                steps += writes.remember(fields, mark)
            return self.finish(steps, table(target.relation, "b"), {})
        steps.append(Prepare(BATCH, self.batch(), title="Look up the keys of the dimensions"))
        if self.context.reads_deltas and own.write_mode != "merge":
            steps.append(writes.add(BATCH, "Insert the rows that the source has gained"))
            return self.finish(steps, table(BATCH, "b"), {})
        tallies = writes.tallies()
        match own.write_mode:
            case "replace":
                steps += writes.replace()
            case "merge":
                steps += writes.merge()
            case "append":
                steps += writes.append(fields, mark, self.marks)
            case "grow":
                growth = Growth(writes)
                steps += growth.steps()
                tallies |= growth.tallies()
        return self.finish(steps, table(BATCH, "b"), tallies)
