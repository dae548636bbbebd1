"""Looking at a model's target and feeds, to make the Context that its compilers are given."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vaultflow.core.compile.compiler import TableCompiler
from vaultflow.core.compile.context import (
    Context,
    FeedUse,
    FoundFeed,
    merged_uses,
    with_tested_parts,
)
from vaultflow.core.compile.erasure import masked, with_key_fields
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.compile.quality.feeds import screened
from vaultflow.core.engines.session import (
    DatabaseError,
    unchanging_tables,
)
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.graph import in_load_order, source_reads, tests_before, waits_for
from vaultflow.core.model.tables import Layer, Model, ModelTable, TableId
from vaultflow.core.run.contexts import base_context, with_tables
from vaultflow.core.run.erased import Masks, find_masks, with_lookups
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.progress import Progress
from vaultflow.core.run.readings import TableUse, describe_for_mart, describe_once
from vaultflow.core.run.state import Run
from vaultflow.core.sql.tables import Layout
from vaultflow.core.sql.trees import exists, lit, select, table, union_all

# By model file: the tables that it builds, whether or not they exist yet.
ModelLayouts = dict[Path, dict[TableId, Layout]]


class TargetInspector:
    def __init__(
        self,
        run: Run,
        model: Model,
        tables: list[ModelTable] | None = None,
        *,
        layouts: ModelLayouts | None = None,
        others: Sequence["TargetInspector"] = (),
    ) -> None:
        """`others` have looked at models of the update whose DDL has not run yet."""
        self.run, self.model, self._others = run, model, others
        self.tables = run.selected(model) if tables is None else tables
        self.database = database = run.target(model)
        # The tables whose feeds could not be described, with the reason.
        self.undescribed: dict[str, VaultflowError] = {}
        # Those feeds, with the same.
        self.unreadable: dict[str, VaultflowError] = {}
        self._described: dict[str, tuple[FeedUse, FoundFeed | VaultflowError]] = {}
        read = {read for table in self.tables for read in waits_for(model, table)}
        twins = {
            other.connection
            for table in self.tables
            for other in waits_for(model, table)
            if run.connections.reaches(other.connection, database, table.at)
        }
        tests = (test for table in self.tables for test in tests_before(model, table))
        elsewhere = {test.sql.connection for test in tests if test.sql and test.sql.connection}
        twins |= {name for name in elsewhere if run.connections.reaches(name, database, model.at)}
        names = frozenset({model.settings.target, *twins})
        context = base_context(run, database, model.settings.schema_name)
        touched = [*(r for r in read if r.connection in names), *map(model.id_of, self.tables)]
        self._schemas = {
            context.home_schema,
            *(t.schema or context.default_schema for t in touched),
        }
        self.context = replace(
            context,
            target_names=names,
            type_mapping=run.project.type_mapping(
                run.settings.target_type_mapping, model.settings.target
            ),
            upstream={
                table_id: layout
                for path, of_model in (layouts or {}).items()
                if path != model.path
                for table_id, layout in of_model.items()
            },
        )

    @unchanging_tables()
    def look(self) -> None:
        """Describe the target's tables, and the feeds that have not been described yet."""
        self.look_at_tables()
        self.describe_feeds()
        self._mark_empty()

    def look_at_tables(self) -> None:
        with self.database.session() as session:
            self.context = with_tables(self.context, session, self._schemas)
        if any(tests_before(self.model, own) for own in self.model.tables):
            self._add_masks()

    def describe_feeds(self) -> None:
        """Each feed once, with the fields that any table needs of it."""
        users = {
            table.name: with_tested_parts(compiler_for(self.model, table, self.context).feeds())
            for table in self.tables
        }
        feeds: dict[str, FoundFeed] = {}
        failures: dict[str, VaultflowError] = {}
        if any(users.values()):
            self._add_masks()
        for needed in merged_uses(use for uses in users.values() for use in uses):
            name, masks = needed.feed.name, self.context.masks.get(needed.feed.name, ())
            use = with_key_fields(needed, masks)
            before, outcome = self._described.get(name, (None, None))
            if before != use or not isinstance(outcome, FoundFeed):
                outcome = self._describe(use)
                self._described[name] = use, outcome
            if isinstance(outcome, FoundFeed):
                feeds[name] = masked(screened(use.feed, outcome, self.context), masks)
            else:
                failures[name] = outcome
        self.context = replace(self.context, feeds=feeds)
        self.unreadable = failures = failures | self._awaiting_columns()
        self.undescribed = {
            name: failures[use.feed.name]
            for name, uses in users.items()
            for use in uses
            if use.feed.name in failures
        }
        described = {name: found for name, found in feeds.items() if name not in failures}
        self.context = replace(self.context, feeds=described)

    def _awaiting_columns(self) -> dict[str, VaultflowError]:
        """By feed. A `SELECT *` lacks a new column until its table has it, so it must wait."""
        waiting: dict[str, VaultflowError] = {}
        for own in self.tables:
            compiler = compiler_for(self.model, own, self.context)
            if not (missing := compiler.missing_columns()):
                continue
            if self._may_gain_columns(self._read_by_sources(own), seen=set()):
                failure = VaultflowError(missing[0].problem, missing[0].remedy, missing[0].at)
                waiting |= {use.feed.name: failure for use in compiler.feeds()}
        for name in waiting:
            del self._described[name]
        return waiting

    def _read_by_sources(self, own: ModelTable) -> set[TableId]:
        read = {read for source in self.model.sources(own) for read in source_reads(source)}
        return read - {self.model.id_of(own)}

    def follow_alterations(self, before: Context) -> set[str]:
        """Describe again what reads a table that DDL has altered since, and name those readers.

        Only a mart's columns take their types from its sources.
        """
        if self.model.layer is not Layer.DIMENSIONAL or before.tables is self.context.tables:
            return set()
        altered = set()
        for place in map(self.model.id_of, self.tables):
            old, new = (own.stored(place.name, place.schema) for own in (before, self.context))
            if old and new and old.columns != new.columns:
                altered.add(place)
        readers = [own for own in self.tables if altered and altered & self._read_by_sources(own)]
        for own in readers:
            for use in compiler_for(self.model, own, self.context).feeds():
                self._described.pop(use.feed.name, None)
        if readers:
            self.describe_feeds()
        return {own.name for own in readers}

    def _may_gain_columns(self, places: set[TableId], seen: set[TableId]) -> bool:
        """Whether this update may add a column to one of these tables."""
        for inspector in (self, *self._others):
            model = inspector.model
            for own in inspector.tables:
                if (place := model.id_of(own)) not in places or place in seen:
                    continue
                seen.add(place)
                compiler = compiler_for(model, own, inspector.context)
                if not inspector._has_all_columns(place, compiler):
                    return True
                # The query of a SQL table may have a `*` of its own.
                if not compiler.layouts() and self._may_gain_columns(set(model.reads(own)), seen):
                    return True
        return False

    def _has_all_columns(self, place: TableId, compiler: TableCompiler[Any, Any]) -> bool:
        """Whether the stored table has those of its layout, or of its query as that runs now."""
        stored = self.context.stored(place.name, place.schema)
        if not stored:
            return False
        if query := compiler.defining_query():
            try:
                with self.database.session() as session:
                    wanted = session.describe_query(query)
            except DatabaseError:  # It may read what the update has yet to make.
                return False
        else:
            wanted = compiler.layout().columns if compiler.layouts() else ()
        return all(stored.find(column.name) for column in wanted)

    @cached_property
    def _masks(self) -> Masks:
        return find_masks(self.run, self.model, self.context)

    def _add_masks(self) -> None:
        masks = with_lookups(self._masks, self.database, self.context)
        self.context = replace(self.context, masks=masks)

    def _describe(self, use: FeedUse) -> FoundFeed | VaultflowError:
        if self.run.replayed is not None:
            return self.run.replayed[self.model.path, use.feed.name]
        try:
            if self.model.layer is Layer.DATA_VAULT:
                return describe_once(self.run, use, self.database, self.context, self._progress)
            return describe_for_mart(self.run, use, self.database, self.context)
        except VaultflowError as failure:
            if failure.at:
                return failure
            problem = f"feed '{use.feed.name}' cannot be read: {failure.problem}"
            remedy = failure.remedy or "Correct its SQL, or create what it reads."
            return VaultflowError(problem, remedy, use.feed.at).as_transient(failure.transient)

    def _progress(self, user: TableUse) -> Progress:
        """Of a table that shares a feed with this model's, and may be in another schema."""
        model, context = user.model, self.context
        (schema, name), *others = model.stored_as(user.table)
        if (schema or context.default_schema).lower() not in map(str.lower, self._schemas):
            with self.database.session() as session:
                context = with_tables(context, session, [schema or context.default_schema])
        ledger, stored = ledger_of(self.run, model), context.stored(name, schema)
        companions = [context.stored(other, schema) for _, other in others]
        return Progress(self.run, model, user.table, user.use.feed, ledger, stored, companions)

    def layouts(
        self, tables: Sequence[ModelTable] | None = None
    ) -> list[tuple[ModelTable, Layout]]:
        """In dependency order, so that parents are created first."""
        return [
            (table, layout)
            for table in in_load_order(self.model, self.tables if tables is None else tables)
            for layout in compiler_for(self.model, table, self.context).layouts()
        ]

    def _mark_empty(self) -> None:
        own = (self.context.stored(layout.name, layout.schema) for _, layout in self.layouts())
        stored = {t.relation: t for t in own if t and not t.is_view}
        empty = set()
        relations = list(stored)
        with self.database.session() as session:
            for start in range(0, len(relations), 100):
                batch = relations[start : start + 100]
                query = union_all(
                    select({"n": lit(n), "filled": exists(table(r))}) for n, r in enumerate(batch)
                )
                rows = session.query(self.database.dialect.render(query)).values
                empty |= {batch[n] for n, filled in rows if not filled}
        tables = {
            key: replace(t, is_empty=True) if t.relation in empty else t
            for key, t in self.context.tables.items()
        }
        self.context = replace(self.context, tables=tables)

    def ask_probes(self) -> None:
        """A plan goes on without the answers that only its own DDL would make possible."""
        answers = {}
        for model_table in self.tables:
            if model_table.name in self.undescribed:
                continue
            for name, query in compiler_for(self.model, model_table, self.context).probes().items():
                try:
                    with self.database.session() as session:
                        sql = self.database.dialect.render(query)
                        answers[model_table.name, name] = session.query(sql).values
                except DatabaseError as failure:
                    if self.run.writes:
                        problem = f"{model_table}: {failure.problem}"
                        raise VaultflowError(problem, failure.remedy, model_table.at) from None
        self.context = replace(self.context, answers=answers)
        self.describe_feeds()
