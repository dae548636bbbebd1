"""When a fact's unchanged source rows would get the keys that they have, and so need no load.

A dimension's loads add members and versions. New members matter only to rows that had none, of
which a load warns. A new version matters to the rows that are dated at or after its start.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.compile.dimensional.fact.writes import ALREADY_STORED
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.rows import SOURCE
from vaultflow.core.model.types import BIGINT, NUMBERS, TEXT, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import DeltaRule, Typed
from vaultflow.core.sql.pipeline import FEED, READ, Note, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, select, table

if TYPE_CHECKING:
    from vaultflow.core.compile.dimensional.fact.compiler import FactCompiler

# Marks in the ledger: of all the source's rows, and of each dimension as the load found it.
_LATEST_DATE, _HIGHEST_KEY = "latest lookup date", "highest key behind {}"


@dataclass(frozen=True)
class FactDeltas:
    compiler: "FactCompiler"

    @cached_property
    def rule(self) -> DeltaRule | None:
        compiler, fact = self.compiler, self.compiler.table
        if fact.strategy.watermark or not all(map(self._is_steady, compiler.keys)):
            return None
        if compiler.holds_rows_back:
            return None
        looks_up = {key.dimension.relation for key in self._lookups}
        rule = DeltaRule(
            feed=compiler.feed.name,
            fields=tuple(compiler.used_fields),
            allows_several=True,
            looks_up=frozenset(looks_up | {own.target.relation for own in compiler.junk.values()}),
            outdated_by=self._earlier_versions(),
            counters=(READ, ALREADY_STORED),
        )
        if fact.write_mode in ("replace", "grow"):
            return replace(rule, only_adds=True)
        key = tuple(filter(None, map(self._merge_value, fact.merge_key)))
        return replace(rule, key=key) if key and len(key) == len(fact.merge_key) else None

    @property
    def _lookups(self) -> list[KeyValue]:
        return [key for key in self.compiler.keys if key.pointer.way == "lookup"]

    def _is_steady(self, key: KeyValue) -> bool:
        """Whether the rules above tell all that can change a row's key."""
        parent = key.pointer.parent
        if key.special_keys or key.pointer.fallback:
            return False
        if key.pointer.way != "lookup":
            return True
        # A mirror, or what fills a logical dimension, may also remove versions.
        if parent.dimension.mirrors or not parent.model.owns(parent.dimension):
            return False
        if not parent.dimension.is_versioned:
            return True
        if not (key.follows_versions and key.key.type.family in NUMBERS):
            return False
        # Without a date, each new version takes its member's rows, unless the fact only grows.
        return bool(key.as_of_field) or self.compiler.table.write_mode == "grow"

    def _merge_value(self, name: str) -> Typed | None:
        """None for a column that is looked up, or a band's label."""
        compiler, column = self.compiler, self.compiler.target[name]
        for key in compiler.keys:
            if key.column == column:
                return None if key.pointer.way == "lookup" else (key.value(), column.type)
        if any(compiler.target[copied] == column for copied in compiler.copied_fields()):
            return compiler.source.value(name, column.type), column.type
        return None

    # Versions that start too early

    @property
    def _dated(self) -> list[KeyValue]:
        return [key for key in self._lookups if key.follows_versions and key.as_of_field]

    def _mark(self, name: str) -> str:
        return f"{name} of {loader_name(self.compiler.model, self.compiler.table)}"

    @property
    def _noted_date(self) -> Expr:
        noted = self.compiler.marks.get(self._mark(_LATEST_DATE)) or "infinity"
        return self.compiler.dialect.constant(noted, TIMESTAMP)

    def _earlier_versions(self) -> Query | None:
        """Those that were added since the last load, and start before one of its rows."""
        found = []
        for key in self._dated:
            settings, stored = key.pointer.parent.model.settings, key.dimension
            highest = self.compiler.marks.get(self._mark(_HIGHEST_KEY.format(key.column.name)))
            is_early = all_of(
                sql.op(col(key.key.name), ">", int(highest or 0)),
                sql.op(col(stored[settings.version_column].name), ">", 1),
                sql.op(col(stored[settings.from_column].name), "<=", self._noted_date),
            )
            found.append(sql.exists(table(stored.relation), is_early))
        return select([sql.lit(1)], where=sql.any_of(*found)) if found else None

    def notes(self) -> list[Step]:
        """The marks that the next load's `rule` needs."""
        compiler, field = self.compiler, self.compiler.table.lookup_date_field
        is_watched = compiler.target.relation in compiler.context.watched
        if not (is_watched and field and self._dated and self.rule):
            return []
        # A row without a date takes the open version, whenever that starts.
        undated = compiler.dialect.constant("infinity", TIMESTAMP)
        latest = sql.fn("MAX", sql.coalesce(compiler.source.value(field, TIMESTAMP), undated))
        if compiler.context.reads_deltas:
            latest = sql.fn("GREATEST", latest, self._noted_date)
        marks = {_LATEST_DATE: (latest, table(SOURCE, FEED))}
        for key in self._dated:
            highest = compiler.dialect.cast(sql.fn("MAX", col(key.key.name)), BIGINT)
            marks[_HIGHEST_KEY.format(key.column.name)] = highest, table(key.dimension.relation)
        rows = (
            select([sql.lit(self._mark(name)), sql.coalesce(compiler.dialect.cast(v, TEXT), "")], t)
            for name, (v, t) in marks.items()
        )
        return [Note(sql.union_all(rows), title="Note which versions the rows were looked up in")]
