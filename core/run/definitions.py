"""Holding each filled table to the definition that its rows were loaded under."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vaultflow.core.compile.business.sql_table import MATERIALIZATION
from vaultflow.core.compile.definitions import (
    COLUMNS,
    NONE,
    SURROGATES,
    TABLE_OF,
    VERSION_COLUMNS,
    WITHHELD,
)
from vaultflow.core.compile.dimensional.witnesses import highest_in, witness, witness_name
from vaultflow.core.compile.kinds import Compiler, compiler_for
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.hop_hints import rename_remedy
from vaultflow.core.model.tables import Layer, ModelTable, Writes
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.takeover import is_own
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import select, sub, table


class Definitions:
    """Of one model's tables, as its inspector has found them."""

    def __init__(self, inspector: TargetInspector) -> None:
        self.inspector, self.run, self.model = inspector, inspector.run, inspector.model
        self.context = inspector.context

    def check(self, tables: Sequence[ModelTable]) -> Iterator[Finding]:
        for own in (*tables, *self._parents_left_out(tables)):
            stored = self._stored(own)
            if stored is None or self.run.settings.adopts(own.name):
                continue
            compiler = compiler_for(self.model, own, self.context)
            if query := compiler.defining_query():
                yield from self._check_ownership(compiler, query, stored)
            elif compiler.keeps_rows() and self._has_rows(own):
                findings = list(self._check_meaning(compiler, stored))
                yield from findings or self._check_members(compiler, stored)

    def to_record(self, compiler: Compiler) -> dict[str, str]:
        """A column that the model has dropped keeps its rows, and so its part of the definition."""
        stored, definition = self._stored(compiler.table), self.present(compiler)
        if stored and compiler.keeps_rows() and self._has_rows(compiler.table):
            return {**self._recorded(stored), **definition}
        return definition

    def _parents_left_out(self, tables: Sequence[ModelTable]) -> list[ModelTable]:
        """A new satellite that is loaded alone must still hash as its hub did."""
        model = self.model
        read = {
            place for own in tables if own.writes is Writes.HISTORY for place in model.reads(own)
        }
        read -= set(map(model.id_of, self.inspector.tables))
        parents = (own for own in model.tables if model.owns(own) and model.id_of(own) in read)
        return [own for own in parents if compiler_for(model, own, self.context).only_gains_keys]

    # What is stored

    def _stored(self, own: ModelTable) -> Table | None:
        schema, name = next(self.model.stored_as(own))
        return self.context.stored(name, schema)

    def _last_load(self, stored: Table) -> TableLoad | None:
        """By whichever model."""
        return ledger_of(self.run, self.model).newest(ledger_name(stored.relation))

    def _recorded(self, stored: Table) -> Mapping[str, str]:
        last = self._last_load(stored)
        return last.definition if last else {}

    def _has_rows(self, own: ModelTable) -> bool:
        """The inspector knows it of the tables that the run loads. Any other is asked."""
        found = (self.context.stored(name, schema) for schema, name in self.model.stored_as(own))
        for stored in filter(None, found):
            if not (stored.is_empty or stored.is_view):
                any_row = select([sql.lit(1)], table(stored.relation), limit=1)
                if any(own is loaded for loaded in self.inspector.tables) or self._ask(any_row):
                    return True
        return False

    def _ask(self, query: sql.Query) -> list[tuple[Any, ...]]:
        with self.inspector.database.session() as session:
            return session.query(self.context.dialect.render(query)).values

    def present(self, compiler: Compiler) -> dict[str, str]:
        parts = compiler.definition().items()
        return {name: text if self.run.mask(text) == text else WITHHELD for name, text in parts}

    # The verdicts

    def _check_ownership(self, compiler: Compiler, query: str, stored: Table) -> Iterator[Finding]:
        own = compiler.table
        if compiler.definition()[MATERIALIZATION] == "view" and not stored.is_view:
            return  # Its compiler refuses that, whoever made the table.
        if not is_own(self.inspector, own, query, stored, self._recorded(stored)):
            yield error(
                own.at,
                f"{own} would overwrite {stored.relation}, which the ledger does not know as its "
                "own, and which has other columns or rows than its query gives",
                f"{rename_remedy(own.at)} If what is stored there may go, {_adopting(own)}.",
            )

    def _check_meaning(self, compiler: Compiler, stored: Table) -> Iterator[Finding]:
        own, recorded, present = compiler.table, self._recorded(stored), self.present(compiler)
        unproven = [name for name in present if recorded.get(name) != present[name]]
        is_proven = not unproven and WITHHELD not in present.values()
        changes = {
            name: (recorded[name], present[name])
            for name in unproven
            if name in recorded and not self._may_be_harmless(name, recorded, present, stored)
        }
        if changes:
            problem = f"the rows of {stored.relation} were loaded under another definition of {own}"
            said = (
                f"{name} was `{old}`, and is now `{new}`" for name, (old, new) in changes.items()
            )
            yield error(
                own.at, f"{problem}: {'; '.join(said)}", _way_forward(own, self.model.layer)
            )
        elif not is_proven and (found := self._disagreement(compiler, stored)):
            problem = f"the rows of {stored.relation} do not fit {own}: {found}"
            yield error(own.at, problem, _way_forward(own, self.model.layer))

    def _check_members(self, compiler: Compiler, stored: Table) -> Iterator[Finding]:
        own, last = compiler.table, self._last_load(stored)
        for key in compiler.generated_keys():
            noted = last.marks.get(witness_name(key), "") if last else ""
            if (highest := highest_in(noted)) is None:
                continue
            query = witness(key, self.context, highest)
            if query is None or self._ask(query) != [(noted,)]:
                yield error(
                    own.at,
                    f"the keys in '{key.column}' of {stored.relation} would stand for other "
                    f"members: {key.parent.table_name} has been emptied, or has lost or renumbered "
                    f"rows, since {own} was loaded",
                    _way_forward(own, self.model.layer),
                )

    def _may_be_harmless(
        self, name: str, recorded: Mapping[str, str], present: Mapping[str, str], stored: Table
    ) -> bool:
        """Then the rows are asked, as if nothing were recorded."""
        old, new = recorded[name], present[name]
        if NONE in (old, new):
            return old == NONE and name in (SURROGATES, VERSION_COLUMNS)
        if name.startswith(TABLE_OF):
            tables = {ledger_name(other.relation) for other in self.context.tables.values()}
            same_schema = old.rpartition(".")[0] == new.rpartition(".")[0]
            return same_schema and _is_renamed([old], [new], tables)
        columns = {column.name.lower() for column in stored.columns}
        return name.endswith(COLUMNS) and _is_renamed(old.split(", "), new.split(", "), columns)

    def _disagreement(self, compiler: Compiler, stored: Table) -> str | None:
        """The first that holds. They are asked in one statement."""
        database, possible, asked = self.inspector.database, [], []
        for number, (problem, query) in enumerate(compiler.disagreements(stored)):
            if query is None:
                return problem
            possible.append(problem)
            asked.append(select({"n": number}, where=sql.exists(sub(query, "found"))))
        try:
            with database.hashing(self.model.digests, install=self.run.writes) as can_hash:
                found = self._ask(sql.union_all(asked)) if asked and can_hash else []
        except DatabaseError as failure:
            if failure.transient:
                raise
            return f"their keys cannot be read as the model's ({failure.problem})"
        return possible[min(found)[0]] if found else None


def _is_renamed(old: Sequence[str], new: Sequence[str], existing: set[str]) -> bool:
    """Whether the database has had the same change of names as the model."""
    gone, come = set(old) - set(new), set(new) - set(old)
    return 0 < len(gone) == len(come) and gone.isdisjoint(existing) and come <= existing


def _adopting(own: ModelTable) -> str:
    return f"run once with --settings adopt_tables={own.name}"


def _way_forward(own: ModelTable, layer: Layer) -> str:
    if layer is Layer.DIMENSIONAL:
        anew = (
            "Restore what it was built with, or make it anew from its source: "
            f"`vaultflow rebuild {own.name}+` shows what that would change."
        )
    else:
        anew = (
            "Restore the hash settings, keys and dates that it was built with, or load the new "
            "definition into another table_name or schema."
        )
    return f"{anew} If you have made the stored rows fit, {_adopting(own)}."
