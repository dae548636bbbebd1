"""A run's ledgers: one in the schema of each model that it loads."""

from contextlib import suppress
from datetime import timedelta

from vaultflow.core.compile.context import Context
from vaultflow.core.engines.database import Database
from vaultflow.core.engines.digests import DIGESTS, digests_of
from vaultflow.core.engines.session import DatabaseError, Session
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.ledger.store import Ledger, refusal
from vaultflow.core.ledger.tables import FILES, LOADS, OPTIONAL, STATE, ledger_layouts
from vaultflow.core.ledger.undo import forget_before
from vaultflow.core.ledger.upgrade import take_over_state
from vaultflow.core.model.tables import Model
from vaultflow.core.run.contexts import base_context, with_tables
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run
from vaultflow.core.run.structure import compare


def ledger_of(run: Run, model: Model) -> Ledger:
    """Before `open_ledgers` it is only read, may be outdated by another run, and may be empty."""
    return ledger_in(run, run.target(model), model.settings.schema_name)


def ledger_in(run: Run, database: Database, schema: str | None) -> Ledger:
    context = base_context(run, database, schema)
    if (place := _place(database, context)) not in run.ledgers:
        with database.session() as session:
            ledger = Ledger(database, with_tables(context, session, [context.home_schema]))
            ledger.read_newest(session)
        run.ledgers[place] = ledger
    return run.ledgers[place]


def open_ledgers(run: Run) -> None:
    """Under the writer's lock: create them, see that they can be written, and read them anew."""
    opened: dict[tuple[str, str], Ledger] = {}
    for model in filter(run.wanted, run.models):
        database = run.target(model)
        context = base_context(run, database, model.settings.schema_name)
        if (place := _place(database, context)) not in opened:
            opened[place] = _opened(run, database, context)
    run.ledgers, run.stamps = opened, {}


def _place(database: Database, context: Context) -> tuple[str, str]:
    return database.identity, context.home_schema.lower()


def _opened(run: Run, database: Database, context: Context) -> Ledger:
    layouts = ledger_layouts(context.home_schema)
    for name in OPTIONAL:
        del layouts[name]
    if not any(feed.is_by_file for model in run.models for feed in model.feeds.values()):
        del layouts[FILES]
    with database.session() as session:
        context = with_tables(context, session, [context.home_schema])
        ledger = Ledger(database, context)
        ledger.read_newest(session)
        is_new = not ledger.tables[LOADS].exists
        structure = compare([(None, layout) for layout in layouts.values()], context, session)
        if ddl := structure.on_demand:
            try:
                with database.translated_errors():
                    session.change_structure(ddl)
            except DatabaseError as failure:
                raise refusal((ledger.tables[name] for name in layouts), failure) from None
            ledger.note_created(layouts)
            with suppress(DatabaseError), database.translated_errors():  # They only save time.
                session.change_structure(structure.new_indexes)
        if not is_new:
            ledger.require_rights(session)
            ledger.trim(session, run.now)
            with suppress(DatabaseError), database.translated_errors():  # Another role's stay.
                forget_before(ledger, session, run.now - timedelta(run.settings.undo_days))
        if context.stored(DIGESTS, context.home_schema):
            with suppress(DatabaseError), database.translated_errors():  # They only save time.
                digests_of(session).keep_only(ledger.schema, ledger.digests_in_use(run.now))
        if state := context.stored(STATE, context.home_schema):
            take_over_state(ledger, session, state, run.id, run.now)
    return ledger


def create_table(run: Run, ledger: Ledger, session: Session, name: str) -> None:
    """One of the OPTIONAL ones."""
    context = base_context(run, ledger.database, ledger.schema)
    context = with_tables(context, session, [ledger.schema])
    structure = compare([(None, ledger_layouts(ledger.schema)[name])], context, session)
    session.change_structure(structure.on_demand)
    ledger.note_created([name])


def ledger_for(run: Run, script: Script) -> Ledger:
    database = run.connections.database(script.target.connection)
    return run.ledgers[database.identity, script.schema.lower()]


def last_load(run: Run, script: Script) -> TableLoad | None:
    return ledger_for(run, script).newest(ledger_name(script.relation), script.loader)
