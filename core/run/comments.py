"""Writing descriptions into the database as comments. No load depends on that, or fails by it.

A comment is changed only if it is empty or vaultflow's own, which the ledger's notes tell.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from vaultflow.core.engines.comments import ITSELF, Commented, Comments, comments_of
from vaultflow.core.engines.database import Database
from vaultflow.core.engines.session import DatabaseError, Session
from vaultflow.core.engines.stamps import stamp_of
from vaultflow.core.ledger.comments import (
    USER,
    VAULTFLOW,
    Note,
    add_notes,
    forget_notes,
    read_notes,
)
from vaultflow.core.ledger.loads import ledger_name
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import COMMENTS
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Model, TableId, table_id
from vaultflow.core.run.ledgers import create_table, ledger_of
from vaultflow.core.run.state import Run, log

# By lower-case schema and table name, and then by ITSELF or a column's lower-case name.
Descriptions: TypeAlias = dict[tuple[str, str], dict[str, str]]
_MOST_NAMED = 5


@dataclass
class _Plan:
    """What becomes of the comments of one table or view."""

    stored: Commented
    # As `stored.texts`, once they are written.
    texts: dict[str, str]
    notes: set[Note] = field(default_factory=set)


def write_comments(run: Run) -> None:
    if not (run.writes and run.settings.update_target_database_structure):
        return
    writer = _Writer(run.result.subject)
    try:
        writer.write(run, _descriptions(run))
    except VaultflowError as failure:
        if any(database.cancelled for database in run.connections.opened):
            raise
        log.warning("The comments are left to the next run: %s", failure.problem)
    if writer.left_alone:
        log.warning(
            "Somebody else's comments stay on %s. Remove one to get the description in its place.",
            _listed(writer.left_alone, _MOST_NAMED),
        )
    if writer.refusals:
        names, problems = zip(*writer.refusals, strict=True)
        log.warning("The comments of %s could not be written: %s", _listed(names, 1), problems[0])


def _listed(names: Iterable[str], most: int) -> str:
    named = list(names)
    more = f" and {len(named) - most} more" if len(named) > most else ""
    return ", ".join(named[:most]) + more


def _descriptions(run: Run) -> dict[Ledger, Descriptions]:
    """Also of the tables that have none, since they may have had some."""
    columns = _column_meanings(run) if any(map(_describes_columns, run.models)) else {}
    found: dict[Ledger, Descriptions] = defaultdict(dict)
    for model in filter(run.wanted, run.models):
        ledger = ledger_of(run, model)
        for table in run.wanted(model):
            for schema, name in model.stored_as(table):
                key = table_id(model.settings.target, schema, name)
                texts = dict(columns.get(key, {}))
                if table.description and key == model.id_of(table):
                    texts[ITSELF] = table.description
                place = (schema or ledger.database.default_schema).lower(), name.lower()
                found[ledger][place] = texts | found[ledger].get(place, {})
    return {
        ledger: tables
        for ledger, tables in found.items()
        if any(tables.values()) or ledger.tables[COMMENTS].exists
    }


def _describes_columns(model: Model) -> bool:
    fields = (own for feed in model.feeds.values() for own in feed.fields)
    return (
        any(table.described_columns for table in model.tables)
        or any(own.description for own in fields)
        or any(map(_describes_columns, model.referred))
    )


def _column_meanings(run: Run) -> dict[TableId, dict[str, str]]:
    from vaultflow.core.lineage.descriptions import Meanings
    from vaultflow.core.lineage.graph import Lineage

    lineage = Lineage(run.models)
    meanings = Meanings(lineage, run.models)
    for finding in meanings.strays():
        log.warning("%s", finding)
    return {n.id: meanings.of_columns(n) for n in lineage.built if isinstance(n.id, TableId)}


class _Writer:
    def __init__(self, subject: str) -> None:
        self._subject = subject
        # Those of any column, since MariaDB copies a column's comment into a table made from it.
        self._own_digests: set[str] = set()
        # The tables and columns whose user's comment no earlier run has told of.
        self.left_alone: list[str] = []
        # Each table whose comments are refused, and why.
        self.refusals: list[tuple[str, str]] = []

    def write(self, run: Run, described: Mapping[Ledger, Descriptions]) -> None:
        notes: dict[Ledger, set[Note]] = {}
        for ledger in described:
            with ledger.database.session() as session:
                if not ledger.tables[COMMENTS].exists:
                    create_table(run, ledger, session, COMMENTS)
                notes[ledger] = read_notes(ledger, session)
            self._own_digests |= {own.digest for own in notes[ledger] if own.author == VAULTFLOW}
        for ledger, tables in described.items():
            with ledger.database.session() as session:
                self._write_in(ledger, session, tables, notes[ledger])

    def _write_in(
        self, ledger: Ledger, session: Session, tables: Descriptions, notes: set[Note]
    ) -> None:
        comments = comments_of(session)
        plans = [self._plan(*table, comments, notes) for table in _stored(comments, tables)]
        # New notes come first and old ones go last, so a run that is killed disowns no comment.
        new = {note for plan in plans for note in plan.notes} - notes
        add_notes(ledger, session, new)
        self.left_alone += [
            ".".join(filter(None, (note.table_name, note.column_name)))
            for note in sorted(new)
            if note.author == USER
        ]
        written = {
            ledger_name(plan.stored.relation): plan.texts
            for plan in plans
            if self._carry_out(plan, comments)
        }
        outdated = [
            note
            for note in notes
            if note.table_name in written
            and note.digest != stamp_of(written[note.table_name].get(note.column_name))
        ]
        forget_notes(ledger, session, outdated)

    def _plan(
        self,
        stored: Commented,
        descriptions: Mapping[str, str],
        comments: Comments[Session],
        notes: set[Note],
    ) -> _Plan:
        plan, name = _Plan(stored, dict(stored.texts)), ledger_name(stored.relation)

        def note(column: str, text: str, author: str) -> Note:
            return Note(self._subject, name, column, stamp_of(text), author)

        for column, found in stored.texts.items():
            description = comments.session.lender.mask(descriptions.get(column.lower(), ""))
            wanted = comments.fitted(column, description)
            if not wanted:
                # Another group or model may know a description that this one cannot see.
                if note(column, found, VAULTFLOW) in notes:
                    plan.texts[column] = ""
            elif found in ("", wanted) or stamp_of(found) in self._own_digests:
                plan.texts[column] = wanted
                plan.notes.add(note(column, wanted, VAULTFLOW))
            else:
                # Without a subject, so that only the first group or model to meet it tells of it.
                plan.notes.add(note(column, found, USER)._replace(subject=""))
        return plan

    def _carry_out(self, plan: _Plan, comments: Comments[Session]) -> bool:
        session = comments.session
        try:
            with session.lender.translated_errors():
                if statements := comments.changes(plan.stored, plan.texts):
                    log.debug("%s", ";\n".join(statements))
                    session.change_structure(statements)
        except DatabaseError as failure:
            if failure.transient or session.lender.cancelled:
                raise
            self.refusals.append((plan.stored.relation.name, failure.problem))
            return False
        return True


def _stored(
    comments: Comments[Session], tables: Descriptions
) -> Iterator[tuple[Commented, dict[str, str]]]:
    """Each of the tables that the database has, with its descriptions."""
    for schema in dict.fromkeys(schema for schema, _ in tables):
        for name, stored in _by_name(comments.stored(schema), comments.session.lender).items():
            if (schema, name) in tables:
                yield stored, tables[schema, name]


def _by_name(found: list[Commented], database: Database) -> dict[str, Commented]:
    """Of two names that differ only in case, loads use the one that needs no quotes."""

    def is_usual(own: Commented) -> bool:
        name = own.relation.name
        return name == database.dialect.spell(name, database.address.name_case)

    return {own.relation.name.lower(): own for own in sorted(found, key=is_usual)}
