"""Keeping, at each Change, what it takes to undo it.

Nothing is kept of a table that was empty, or that is replaced by what other tables give. Of any
other, a step before each Change copies the rows that it alters, or the keys of those that it adds.
A Change that can return the rows that it adds or removes copies them itself.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count

from vaultflow.core.compile.context import Context
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.ledger.kept import KeptStep, KeptTable
from vaultflow.core.ledger.tables import KEYS
from vaultflow.core.ledger.undo import LOAD, STEP, copy_layout, shape_of
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import (
    ROWS,
    TARGET,
    Change,
    Define,
    Pipeline,
    Prepare,
    RowRecord,
    Step,
)
from vaultflow.core.sql.tables import Layout, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, col, cols, select, stage, table


def replaces_rows(pipeline: Pipeline) -> bool:
    """Whether its load may remove all of its table's rows."""
    return any(
        (isinstance(step, Define) and not step.as_view)
        or (isinstance(step, Change) and step.table.relation == pipeline.relation and _clears(step))
        for step in pipeline.steps
    )


def _clears(change: Change) -> bool:
    is_all = change.match is None or change.match == sql.lit(True)
    return change.action == "replace" or (change.action == "remove" and not change.rows and is_all)


class Keeper:
    """For one Pipeline. `steps` gives its new steps, and fills `tables` and `copies`."""

    def __init__(
        self,
        pipeline: Pipeline,
        layouts: Sequence[Layout],
        context: Context,
        as_of: datetime | None,
    ) -> None:
        """With `as_of`, a load of that date would give the rows that its table has."""
        self.pipeline, self.context, self.as_of = pipeline, context, as_of
        self._layouts = {context.relation(own.name, own.schema): own for own in layouts}
        self._numbers = count(1)
        self.tables: dict[Relation, KeptTable] = {}
        self.copies: dict[Relation, Table] = {}

    def steps(self) -> Iterator[Step]:
        for step in self.pipeline.steps:
            if isinstance(step, Change) and self._would_search_twice(step):
                yield from self._through_scratch(step)
                continue
            if isinstance(step, Change) and step.records and step.action in ("add", "remove"):
                yield self._copying_itself(step)
                continue
            if isinstance(step, Change) and step.table.relation.name.lower() != KEYS:
                yield from self._before_change(step)
            elif isinstance(step, Define) and not step.as_view:
                yield from self._before_define(step)
            yield step

    def _would_search_twice(self, change: Change) -> bool:
        """A column store scans all of a hub or link for its new keys, to keep and to add them.

        Without transactions, a scratch table would cost more than that scan.
        """
        dialect, stored = self.context.dialect, change.table
        if dialect.stores_rows or Feature.TRANSACTIONS in dialect.lacks:
            return False
        is_own = stored.relation == self.pipeline.relation and change.action == "add"
        is_of_keys = is_own and self.pipeline.kind in ("hub", "link") and change.when is not None
        return is_of_keys and self._is_copied(stored.relation, stored)

    def _through_scratch(self, change: Change) -> Iterator[Step]:
        assert change.rows is not None
        scratch, title = f"_vf_adding_{next(self._numbers)}", "Find the rows of the next two steps"
        yield Prepare(scratch, change.rows, title=title, when=change.when)
        adding = replace(change, rows=select(cols(change.rows.named_selects), table(scratch)))
        yield from self._before_change(adding)
        yield adding

    def _copying_itself(self, change: Change) -> Change:
        """A step before it would have to search for the same rows."""
        stored = change.table
        if not self._is_copied(stored.relation, stored):
            return change
        if change.action == "add":
            step = self._added(self._key(stored), _given_columns(change))
        else:
            step = KeptStep(next(self._numbers), "removed")
        copy, names = self._note(stored, step), step.key or [own.name for own in stored.columns]
        record = RowRecord(copy, {**cols(names, TARGET), **self._filed_under(copy, step)})
        return replace(change, records=(*change.records, record))

    def _is_copied(self, relation: Relation, stored: Table | None) -> bool:
        if relation not in self.tables:
            layout = self._layouts.get(relation)
            is_shared = bool(layout and layout.on_demand and not layout.is_history)
            kept = KeptTable(relation=relation, way="reverse", is_shared=is_shared)
            if not is_shared and (stored is None or stored.is_empty or stored.is_view):
                kept = kept.model_copy(update={"way": "empty"})
            elif self.as_of and relation == self.pipeline.relation:
                kept = kept.model_copy(update={"way": "compute", "as_of": self.as_of})
            shape = shape_of(stored) if stored else ""
            self.tables[relation] = kept.model_copy(update={"shape": shape})
        return self.tables[relation].way == "reverse"

    def _before_define(self, define: Define) -> Iterator[Change]:
        stored = self.context.stored(define.relation.name, define.relation.schema)
        if self._is_copied(define.relation, stored):
            assert stored is not None
            emptying = Change(stored, "remove", title="", when=define.when)
            yield self._copy(emptying, KeptStep(next(self._numbers), "removed"), _altered(emptying))
            self._note(stored, KeptStep(next(self._numbers), "filled"))
        # Its columns may be others afterwards.
        self.tables[define.relation] = self.tables[define.relation].model_copy(update={"shape": ""})

    def _before_change(self, change: Change) -> Iterator[Change]:
        stored = change.table
        if not self._is_copied(stored.relation, stored):
            return
        key, number = self._key(stored), next(self._numbers)
        columns = tuple(stored[name].name for name in change.columns)
        if change.action == "update" and key and not {*key} & {*columns}:
            yield self._copy(change, KeptStep(number, "updated", key, columns), _altered(change))
            return
        if change.action != "add":
            yield self._copy(change, KeptStep(number, "removed"), _altered(change))
        if change.action == "replace" and change.when is None:
            self._note(stored, KeptStep(next(self._numbers), "filled"))
        elif change.action != "remove":
            yield self._copy_keys(change, key)

    def _key(self, stored: Table) -> tuple[str, ...]:
        """The columns that tell its rows apart, if any do."""
        if (layout := self._layouts.get(stored.relation)) is None:
            return ()
        of_version = (*layout.validity.grain, layout.validity.start) if layout.validity else ()
        return tuple(
            stored[name].name for name in layout.primary_key or layout.unique or of_version
        )

    def _copy_keys(self, change: Change, key: tuple[str, ...]) -> Change:
        """Of the rows that it adds, or of those that it updates, as they will be."""
        stored, cast = change.table, self.context.dialect.cast
        assert change.rows is not None
        given = _given_columns(change)
        values = {own: cast(col(name, ROWS), stored[own].type) for own, name in given.items()}
        source, joins = stage("new_rows", change.rows, ROWS), []
        if change.action == "update":
            values = cols((column.name for column in stored.columns), TARGET) | values
            source, joins = table(stored.relation, TARGET), [sql.join(source, change.match)]
        step = self._added(key, values)
        rows = select({name: values[name] for name in step.key}, source, *joins)
        return self._copy(change, step, rows)

    def _added(self, key: tuple[str, ...], columns: Collection[str]) -> KeptStep:
        """Rows that come without their key are known by all the columns that they come with."""
        is_unique = bool(key) and {*key} <= {*columns}
        known_by = key if is_unique else tuple(columns)
        return KeptStep(next(self._numbers), "added", known_by, is_unique=is_unique)

    def _note(self, stored: Table, step: KeptStep) -> Table:
        layout, kept = copy_layout(self.context, stored), self.tables[stored.relation]
        copy = _as_created(layout, self.context)
        self.copies[copy.relation] = copy
        more = {"steps": (*kept.steps, step), "copy_name": copy.relation.name}
        self.tables[stored.relation] = kept.model_copy(update=more)
        return copy

    def _filed_under(self, copy: Table, step: KeptStep) -> Mapping[str, Expr]:
        load_id = self.context.dialect.constant(self.pipeline.load_id, copy[LOAD].type)
        return {LOAD: load_id, STEP: sql.lit(step.number)}

    def _copy(self, change: Change, step: KeptStep, rows: Query) -> Change:
        copy = self._note(change.table, step)
        own = self._filed_under(copy, step)
        kept = rows.select(*(value.as_(sql.name(name)) for name, value in own.items()))
        what = "the keys of the next step's rows" if step.action == "added" else "the old rows"
        title = f"Keep {what}, for undo"
        return Change(
            copy, "add", kept, counter=None, title=title, when=change.when, lookups=change.lookups
        )


def _as_created(layout: Layout, context: Context) -> Table:
    """A copy has its table's very types, whatever a type mapping says of new columns."""
    stored = context.stored(layout.name, layout.schema)
    relation = context.relation(layout.name, layout.schema)
    return stored or Table(relation, layout.columns, exists=False)


def _given_columns(change: Change) -> dict[str, str]:
    """The stored name of each column that it writes, to the name that its rows have for it."""
    assert change.rows is not None
    return {change.table[name].name: name for name in change.columns or change.rows.named_selects}


def _altered(change: Change) -> Query:
    """The stored rows that it removes or updates."""
    listed = cols((column.name for column in change.table.columns), TARGET)
    return select(listed, table(change.table.relation, TARGET), where=change.is_altered)
