"""Putting one table's new rows in place, together with the new keys of the tables that hold its."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from vaultflow.core.compile import confirmations
from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.compile.definitions import TABLE_OF
from vaultflow.core.compile.dimensional.definitions import CONTENT_OF, kind_of
from vaultflow.core.compile.dimensional.witnesses import witness_name, witness_notes
from vaultflow.core.compile.vault.layouts import cycle_columns
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.ledger.undo import copies_of
from vaultflow.core.model.base import VaultflowError, plural
from vaultflow.core.model.dimensional.tables import Bridge, DimensionalSettings, WrittenTable
from vaultflow.core.model.tables import Layer, TableId
from vaultflow.core.repair.rebuild.aside import Built, is_shared
from vaultflow.core.repair.rebuild.columns import Reshaping
from vaultflow.core.repair.rebuild.holders import Found, holdings, keys_of, references_to
from vaultflow.core.repair.rebuild.keys import (
    GENERATED,
    KEYED,
    LOST_MEMBERS,
    NATURAL,
    Moves,
    rows_made_one,
)
from vaultflow.core.repair.rebuild.rows import Swap, counting, rows_lacking, run_steps
from vaultflow.core.repair.rebuild.scope import Owned, parents_of
from vaultflow.core.run.definitions import Definitions
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Change, Step
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import cols, select, table

_OLD_ROWS, _NEW_ROWS, _LOST_ROWS = "old rows", "new rows", "lost rows"


class Replacement:
    """It is made anew after DDL, since it knows the tables as they were found."""

    def __init__(
        self, found: Found, built: Built, holders: Sequence[Found], remade: Collection[TableId]
    ) -> None:
        self.found, self.built, self.holders = found, built, holders
        self.run, self.dialect, self.remade = found.inspector.run, found.context.dialect, remade
        self.layout, self.keys = built.tables[0][0], keys_of(found, built.rows, holders)
        self.moves: list[tuple[Found, Moves]] = []
        for holder in holders:
            assert self.keys is not None
            for held in holdings(found, self.keys, holder, is_remade=holder.own.id in remade):
                self.moves.append((holder, Moves(self.keys, held, f"_vf_to_{len(self.moves)}")))

    def reshapings(self) -> list[Reshaping]:
        wanted: dict[Found, list[Column]] = {holder: [] for holder in self.holders}
        for holder in self.holders:
            days = holder.compiler.definition()
            for key in references_to(self.found, holder):
                if days[f"{CONTENT_OF}'{key.column.lower()}'"] != "days":
                    name = holder.context.spell(key.column)
                    wanted[holder].append(replace(self.built.rows[key.parent_column], name=name))
        context = self.found.context
        stored = ((context.stored(own.name, own.schema), new) for own, new in self.built.tables)
        return [
            *(Reshaping(old, new.columns) for old, new in stored if old),
            *self._of_removed_versions(),
            *(Reshaping(holder.stored, columns) for holder, columns in wanted.items()),
        ]

    def _of_removed_versions(self) -> Iterator[Reshaping]:
        """Facts read that table even once the dimension no longer mirrors, nor writes to it."""
        if not (self.keys and (removed := self.keys.removed)):
            return
        names = {layout.name.lower() for layout, _ in self.built.tables}
        if removed.relation.name.lower() not in names:
            new = self.keys.new
            needed = filter(None, (new.key, *new.members, new.start))
            yield Reshaping(removed, list({name: new.table[name] for name in needed}.values()))

    # What it would change

    def _finding(self) -> list[Step]:
        steps = list(self.keys.steps()) if self.keys else []
        return [*steps, *(step for _, moves in self.moves for step in moves.finding())]

    def _incomparable_keys(self) -> list[str]:
        """The columns in which an old and a new row may have two keys for one member."""
        found = self.found
        if found.own.model.layer is not Layer.DIMENSIONAL:
            return []
        parents, present = parents_of(found.own), found.compiler.definition()
        names = []
        for key in (key for key in self.layout.references if kind_of(key) != NATURAL):
            entries = (f"{start}'{key.column.lower()}'" for start in (CONTENT_OF, TABLE_OF))
            is_same = all(found.recorded.get(one) in (None, present.get(one)) for one in entries)
            if parents[key.column] in self.remade or not is_same:
                names.append(key.column)
        return names

    def _content(self) -> list[str]:
        """The columns whose values come from the source, in both the old and the new rows."""
        settings, layout = self.found.own.model.settings, self.layout
        made = [column.name for column in cycle_columns(settings)]
        made += self._incomparable_keys()
        if isinstance(settings, DimensionalSettings) and self.keys:
            made += [self.keys.new.key or "", settings.load_date_column, settings.version_column]
            made += [settings.from_column, settings.to_column, settings.current_column]
            made = [name for name in made if name not in self.keys.new.members]
        left_out = set(map(str.lower, made))
        names = (column.name for column in layout.columns if column.name.lower() not in left_out)
        return list(filter(self.found.is_filled, names))

    @cached_property
    def counts(self) -> Mapping[str, int]:
        """Raises if there is no sound way to go on."""
        old, new, keys = self.found.stored, self.built.rows, self.keys
        is_old, is_new = (keys.old.is_real(), keys.new.is_real()) if keys else (None, None)
        numbers = {
            _OLD_ROWS: sql.row_count(table(old.relation), is_old),
            _NEW_ROWS: sql.row_count(table(new.relation), is_new),
            _LOST_ROWS: rows_lacking(self.dialect, old, new, self._content(), is_old),
        }
        for holder in self.holders:
            moves = [moves for own, moves in self.moves if own is holder]
            if moves and isinstance(bridge := holder.own.table, Bridge):
                numbers[self._merged(holder)] = rows_made_one(bridge, holder.stored, moves)
        steps = [*self._finding(), *(counting(self.dialect, *item) for item in numbers.items())]
        database, home = self.found.inspector.database, self.found.context.home_schema
        with database.session() as session, session.loading(home):
            marks = run_steps(self.found.compiler, steps, session).marks
        counts = {name: int(number) for name, number in marks.items()}
        self._refuse(counts)
        return counts

    def _refuse(self, counts: Mapping[str, int]) -> None:
        own = self.found.own.table
        may_be_empty = isinstance(own, WrittenTable) and own.allow_empty
        if counts[_OLD_ROWS] and not counts[_NEW_ROWS] and not may_be_empty:
            raise VaultflowError(
                f"the source of {own} gives no row, so all {counts[_OLD_ROWS]:,} would be lost",
                "Rebuild it when its source is complete.",
                own.at,
            )
        for key in references_to(self.found, self.found):
            new = self.built.rows
            filled = sql.not_null(sql.col(new[key.column].name))
            some = select({"n": 1}, table(new.relation), where=filled, limit=1)
            if kind_of(key) == GENERATED and self.found.ask(some):
                raise VaultflowError(
                    f"the source of {own} gives that table's own generated keys in "
                    f"'{key.column}', which a rebuild may change",
                    "Let that column hold the natural key, or copy the surrogate from the source.",
                    own.at,
                )
        for holder, moves in self.moves:
            held = moves.held
            if counts[f"missed {moves.scratch}"] and not held.is_remade and self._is_junk:
                raise VaultflowError(
                    f"rows of {held.owner} have combinations that {own} would no longer have",
                    f"If its source can give all of its rows again, name {held.owner.name} too.",
                    own.at,
                )
            is_renamed = held.old_column.name.lower() != held.column.lower()
            if is_renamed and counts.get(self._merged(holder)) and not held.is_remade:
                raise VaultflowError(
                    f"rows of {held.owner} would repeat their keys in the new '{held.column}'",
                    f"Rename the column in the database first, or name {held.owner.name} too.",
                    held.owner.at,
                )
            if counts[f"moved {moves.scratch}"] and not held.old_kind == held.kind == GENERATED:
                user = f"giving {holder.own.table} other keys than generated ones"
                remedy = "Load the new dimension and its facts under other table names."
                for finding in self.dialect.refusals(Feature.TRANSACTIONS, user, own.at, remedy):
                    raise VaultflowError(finding.problem, finding.remedy, finding.at)

    def _merged(self, bridge: Found) -> str:
        return f"merged rows {self.holders.index(bridge)}"

    def rekeyed(self) -> list[Owned]:
        """The tables that keep their rows, and in which a key changes."""
        changed = (one.own for one, moves in self.moves if self.counts[f"moved {moves.scratch}"])
        return [own for own in changed if own.id not in self.remade]

    @property
    def _is_junk(self) -> bool:
        return self.keys is not None and not self.keys.new.has_unknown_row

    def in_words(self) -> Iterator[tuple[str, str]]:
        """Each table's name, with a part of what happens to it."""
        counts, name, reshapings = self.counts, self.found.own.table.name, self.reshapings()
        yield name, f"puts {plural(counts[_NEW_ROWS], 'row')} in place of {counts[_OLD_ROWS]:,}"
        yield from ((name, words) for words in reshapings[0].in_words())
        if lost := counts[_LOST_ROWS]:
            yield name, f"loses {plural(lost, 'row')} with values that its source no longer gives"
        if (
            counts[_OLD_ROWS]
            and self.found.compiler.keeps_rows()
            and (unseen := self._incomparable_keys())
        ):
            yield name, f"may also lose rows that differ only in {', '.join(unseen)}"
        if members := counts.get(LOST_MEMBERS):
            yield name, f"loses {plural(members, 'member')} altogether"
        columns = (column.name for column in self.found.stored.columns)
        surplus = [own for own in columns if not self.built.rows.find(own)]
        if surplus := list(filter(self.found.is_filled, surplus)):
            rows = "new rows" if self._identity else "all rows"
            yield name, f"leaves {', '.join(surplus)} NULL in {rows}, since the model lacks them"
        for holder, reshaping in zip(self.holders, reshapings[-len(self.holders) :], strict=False):
            yield from ((holder.own.table.name, words) for words in reshaping.in_words())
        for holder, moves in self.moves:
            moved, missed = (counts[f"{word} {moves.scratch}"] for word in ("moved", "missed"))
            if holder.own.id not in self.remade:
                words = f"gets a new {moves.held.column} in {plural(moved, 'row')}"
                if missed:
                    words += f", with the unknown member in {missed:,} that had one"
                yield holder.own.table.name, words
        for holder in (one for one in self.holders if one.own.id not in self.remade):
            if merged := counts.get(self._merged(holder)):
                words = f"loses {plural(merged, 'row')} whose new keys another row has too"
                yield holder.own.table.name, words

    # The change

    @cached_property
    def _identity(self) -> Sequence[str]:
        layout, keys, found = self.layout, self.keys, self.found
        versions = (*layout.validity.grain, layout.validity.start) if layout.validity else ()
        names = layout.primary_key or layout.unique or versions
        if keys and keys.new.key and (keys.new.keyed_by == GENERATED or not versions):
            names = (keys.new.key,)
        if not names or not all(map(found.is_filled, names)):
            return ()
        key = cols(found.stored[name].name for name in names).values()
        several = sql.op(sql.count(), ">", 1)
        repeated = select({"n": 1}, table(found.relation), group_by=key, having=several, limit=1)
        return () if found.ask(repeated) else names

    def _beside(self) -> Iterator[Step]:
        """The other tables that its load writes."""
        context = self.found.context
        for layout, new in self.built.tables[1:]:
            swap = Swap(self.dialect, context.table(layout), new.relation, new.columns)
            if is_shared(layout, self.layout):
                yield replace(swap, identity=layout.unique).additions()
            elif not (self.keys and self.keys.removed == swap.stored):
                yield from swap.arrivals()
        # Its new definition may keep none, and a later one must not find those of the old rows.
        name = context.derived_name(confirmations.PREFIX + self.layout.name)
        is_built = any(layout.name == name for layout, _ in self.built.tables)
        if not is_built and (seen := context.stored(name, self.layout.schema)):
            yield Change(seen, "remove", title="Forget the confirmations")

    def commit(self, spare: Relation) -> None:
        """In one transaction with the ledger's entries, where the engine can do that.

        Otherwise the old rows leave in a later one, so that each key that a table holds has its
        one row in the dimension throughout. `spare` is a work table's name.
        """
        new, keys, database = self.built.rows, self.keys, self.found.inspector.database
        source = KEYED if keys else new.relation
        swap = Swap(self.dialect, self.found.stored, source, new.columns, self._identity)
        moving = [step for _, moves in self.moves for step in moves.moving()]
        arriving = [*self._finding(), *self._beside(), *swap.arrivals(), *moving]
        has_transactions = Feature.TRANSACTIONS not in self.dialect.lacks
        with database.session() as session:
            if keys and (keys.is_pinned or not has_transactions):
                session.create_work_table(spare, new.columns)
                keyed = select(cols(column.name for column in new.columns), table(KEYED))
                keeping = Change(Table(spare, new.columns), "add", keyed, title="Keep them")
                self._commit(session, [*keys.steps(), keeping])
                self._commit(session, arriving)
                arriving, swap = [], replace(swap, source=spare)
            leaving = list(swap.departures())
            if keys and keys.removed:
                leaving.append(Change(keys.removed, "remove", title="Forget the removed versions"))
            leaving += self._emptying_copies(session)
            self._commit(session, [*arriving, *leaving], records=has_transactions)
            if not has_transactions:  # Last, so that it never vouches for rows that are not there.
                self._commit(session, [], records=True)

    @property
    def _changed_holders(self) -> list[Found]:
        """An empty one too, or an undo could give it back rows with the old keys."""
        empty = [holder for holder in self.holders if holder.last and holder.stored.is_empty]
        return list(dict.fromkeys([*(holder for holder, _ in self.moves), *empty]))

    def _emptying_copies(self, session: Session) -> Iterator[Change]:
        """No undo can use their rows now, and an erasure could not tell whose an old key was."""
        for one in dict.fromkeys([self.found, *self._changed_holders]):
            for copy in copies_of(one.context, one.relation):
                if not session.unwritable([copy.relation]):  # Another role's stay.
                    yield Change(copy, "remove", title="Forget what was kept for undo")

    def _commit(self, session: Session, steps: Sequence[Step], *, records: bool = False) -> None:
        changed = {step.table.relation for step in steps if isinstance(step, Change)}
        with session.loading(self.found.context.home_schema, changed):
            for relation, count in run_steps(self.found.compiler, steps, session).written.items():
                session.refresh_statistics(relation, count)
            recorded = self._record(session) if records else []
            session.lender.assert_may_commit()
        for found, loads in recorded:
            found.ledger.remember(loads)

    def _record(self, session: Session) -> list[tuple[Found, list[TableLoad]]]:
        """Without stamps or changed keys, so that the next load and all readers compare all."""
        found, built = self.found, self.built.load
        # A Business Vault table's markers are of the work table.
        marks = built.marks if built and found.own.model.layer is Layer.DIMENSIONAL else {}
        keys = found.compiler.generated_keys() if found.compiler.keeps_rows() else ()
        marks = marks | run_steps(found.compiler, witness_notes(keys, found.context), session).marks
        own = self._load(found, Definitions(found.inspector).present(found.compiler), marks)
        entries = {
            "latest_load_date": own.load_date,
            "counts": built.counts if built else {},
            "declared_as": built and built.declared_as,
        }
        loads = [(found, own.model_copy(update=entries))]
        loads += [(holder, self._of_holder(holder, session)) for holder in self._changed_holders]
        return [(one, one.ledger.record(session, [load])) for one, load in loads]

    def _of_holder(self, holder: Found, session: Session) -> TableLoad:
        """Only its keys are new, so the rest of its definition is the one that it had."""
        present, definition = holder.compiler.definition(), dict(holder.recorded)
        marks = dict(holder.last.marks) if holder.last else {}
        moved = [moves.held for own, moves in self.moves if own is holder]
        references = references_to(self.found, holder)
        keyed = [key for key in references if any(key.column == held.column for held in moved)]
        for held in moved:
            for start in (CONTENT_OF, TABLE_OF):
                definition.pop(f"{start}'{held.old_column.name.lower()}'", None)
                name = f"{start}'{held.column.lower()}'"
                definition[name] = present[name]
        for key in keyed:
            marks.pop(witness_name(key), None)
        generated = [key for key in holder.compiler.generated_keys() if key in keyed]
        marks |= run_steps(holder.compiler, witness_notes(generated, holder.context), session).marks
        return self._load(holder, definition, marks)

    def _load(self, found: Found, definition: dict[str, str], marks: dict[str, str]) -> TableLoad:
        return TableLoad(
            run_id=self.run.id,
            table_name=ledger_name(found.relation),
            loader=loader_name(*found.own),
            load_date=found.context.load_date,
            recorded_at=self.run.clock(),
            kind=found.own.table.kind,
            definition=definition,
            marks=marks,
            declared_as=found.last and found.last.declared_as,
            latest_load_date=found.last and found.last.latest_load_date,
        )
