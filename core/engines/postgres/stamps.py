"""PostgreSQL's stamps: a table's identity in the catalog, and who has written to it.

A statement trigger notes each writing transaction in `vaultflow_writes`. Writers only insert
there, so none waits for another, and a note becomes visible exactly when its rows do. Each load
leaves one note per table. Without the trigger, the versions of the rows are summed instead.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from vaultflow.core.engines.postgres.line import NO_TIMEOUTS
from vaultflow.core.engines.postgres.session import PostgresSession
from vaultflow.core.engines.session import WORK_PREFIX, DatabaseError, log
from vaultflow.core.engines.stamps import WRITES, Found, Stamps, stamp_of
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import lit

# The name of the trigger, and of its function.
_NOTE_WRITE = "vaultflow_note_write"
# A type that a user made may hold an enum, whose values can be renamed under the rows.
_FIRST_USER_OID = 16384

# A catalog row's xmin changes with any DDL on it, also DDL that is undone later: a trigger that
# was disabled for a while, or a table that was a partition for a while.
_STATES = f"""
SELECT asked.number, c.oid,
    concat_ws(' ', c.oid, c.relfilenode, c.xmin, n.xmin, t.xmin, f.xmin, w.oid, w.xmin, ARRAY(
        SELECT xmin FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
        (SELECT sum(xmin::text::bigint) FROM pg_enum WHERE EXISTS (
            SELECT FROM pg_attribute WHERE attrelid = c.oid AND atttypid >= {_FIRST_USER_OID}))),
    readable, own_rows,
    plain AND pg_has_role(c.relowner, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE'),
    coalesce(plain AND t.tgenabled = 'A' AND f.prosrc = asked.body
             AND has_table_privilege(w.oid, 'SELECT') AND has_table_privilege(w.oid, 'INSERT')
             AND has_table_privilege(w.oid, 'DELETE'), false)
FROM unnest(%s::text[], %s::text[], %s::text[]) WITH ORDINALITY AS asked(schema, name, body, number)
JOIN pg_namespace n ON n.nspname = asked.schema
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = asked.name
LEFT JOIN pg_trigger t ON t.tgrelid = c.oid AND t.tgname = '{_NOTE_WRITE}'
LEFT JOIN pg_proc f ON f.oid = t.tgfoid
LEFT JOIN pg_class w ON w.relnamespace = n.oid AND w.relname = '{WRITES}',
LATERAL (SELECT c.relkind IN ('r', 'm', 'p') AND has_table_privilege(c.oid, 'SELECT') AS readable,
                c.relkind IN ('r', 'm') AND NOT c.relhassubclass AS own_rows) AS a,
-- A statement trigger sees no write through a parent table or a subscription, no emptying after
-- a crash, and no change of what a policy shows. A rule forbids recording keys as rows are written.
LATERAL (SELECT own_rows AND c.relkind = 'r' AND c.relpersistence = 'p' AND NOT c.relrowsecurity
                AND NOT c.relhasrules
                AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)
                AND NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = c.oid)
                AS plain) AS b
"""

# A restored database hands out the same transaction ids again, hence the time.
_IS_OWN_NOTE = "(transaction_id, started_at) = (pg_current_xact_id(), now())"


class _State(NamedTuple):
    oid: int
    identity: str
    is_readable: bool
    # It has no partitions or children.
    has_own_rows: bool
    can_be_watched: bool
    is_watched: bool


class PostgresStamps(Stamps[PostgresSession]):
    are_checksums = False

    def __init__(self, session: PostgresSession) -> None:
        super().__init__(session)
        # A load asks many times, and its snapshot shows it no DDL but its own.
        self._known: dict[Relation, _State] = {}

    def _states(self, relations: Collection[Relation]) -> dict[Relation, _State]:
        if asked := [own for own in relations if own not in self._known]:
            schemas, names = [own.schema for own in asked], [own.name for own in asked]
            bodies = list(map(self._body, schemas))
            rows = self.session.line.execute(_STATES, [schemas, names, bodies])
            self._known |= {asked[number - 1]: _State(*state) for number, *state in rows}
        return {own: self._known[own] for own in relations if own in self._known}

    def _notes(self, schema: str | None) -> str:
        return self.dialect.relation_sql(Relation(WRITES, schema))

    def _body(self, schema: str | None) -> str:
        """Writers go on if the notes have been dropped."""
        notes = self._notes(schema)
        return (
            f"BEGIN IF to_regclass({self.dialect.render(lit(notes))}) IS NOT NULL THEN "
            f"INSERT INTO {notes} VALUES (TG_RELID) ON CONFLICT DO NOTHING; "
            "END IF; RETURN NULL; END"
        )

    def watch(self, relations: Collection[Relation]) -> None:
        states = self._states(relations)
        due = [own for own, state in states.items() if state.can_be_watched > state.is_watched]
        for schema in {own.schema for own in due}:
            statements = self._watch_sql(schema, [own for own in due if own.schema == schema])
            try:
                with self.session.lender.translated_errors():
                    self.session.change_structure(statements)
            except DatabaseError as failure:
                log.info("Tables of %s are scanned for other writers: %s", schema, failure.problem)

    def _watch_sql(self, schema: str | None, relations: list[Relation]) -> list[str]:
        notes = self._notes(schema)
        function = f"{self.dialect.relation_sql(Relation(_NOTE_WRITE, schema))}()"
        body = self.dialect.render(lit(self._body(schema)))
        statements = [
            f"""CREATE TABLE IF NOT EXISTS {notes} (
                table_oid oid, transaction_id xid8 DEFAULT pg_current_xact_id(),
                started_at timestamptz DEFAULT now(),
                PRIMARY KEY (table_oid, transaction_id, started_at))""",
            f"DELETE FROM {notes} WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = table_oid)",
        ]
        present = "SELECT FROM pg_proc WHERE oid = to_regprocedure(%s) AND prosrc = %s"
        if not self.session.line.execute(present, [function, self._body(schema)]).rowcount:
            # With its owner's rights, so that other writers need none on the notes.
            statements += [
                f"""CREATE OR REPLACE FUNCTION {function} RETURNS trigger LANGUAGE plpgsql
                SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS {body}""",
                f"REVOKE ALL ON FUNCTION {function} FROM PUBLIC",
            ]
        for name in map(self.dialect.relation_sql, relations):
            statements += [
                f"""CREATE OR REPLACE TRIGGER {_NOTE_WRITE}
                AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON {name}
                FOR EACH STATEMENT EXECUTE FUNCTION {function}""",
                f"ALTER TABLE {name} ENABLE ALWAYS TRIGGER {_NOTE_WRITE}",
            ]
        return statements

    def watched(self, relations: Collection[Relation]) -> dict[Relation, _State]:
        return {own: state for own, state in self._states(relations).items() if state.is_watched}

    def kept(self, relations: Collection[Relation]) -> dict[Relation, str]:
        stamps = {}
        for relation, state in self.watched(relations).items():
            ((count, total),) = self.session.query(
                f"""SELECT count(*), sum(hashtextextended(concat_ws(' ', xmin, transaction_id), 0))
                FROM {self._notes(relation.schema)} WHERE table_oid = {state.oid}"""
            ).values
            if count:  # A load leaves one note, so with none, others may be missing too.
                stamps[relation] = stamp_of(state.identity, count, total)
        return stamps

    def settle(self, relations: Collection[Relation], written: Collection[Relation]) -> None:
        for relation in {*written} - {*self.watched(written)}:  # A SQL table may have been remade.
            self._known.pop(relation, None)
        for relation, state in self.watched(relations).items():
            notes = self._notes(relation.schema)
            its_notes = f"{notes} WHERE table_oid = {state.oid}"
            earlier = f"{its_notes} AND NOT {_IS_OWN_NOTE}"
            is_tidy = self.session.query(f"SELECT count(*) = 1 FROM {earlier}").values[0][0]
            if is_tidy and relation not in written:
                # The trigger also fires for a statement that changes no row.
                self.session.execute(f"DELETE FROM {its_notes} AND {_IS_OWN_NOTE}")
            else:
                self.session.execute(
                    f"INSERT INTO {notes} VALUES ({state.oid}) ON CONFLICT DO NOTHING"
                )
                self.session.execute(f"DELETE FROM {earlier}")

    @contextmanager
    def holding(self, relations: Collection[Relation]) -> Iterator[Found]:
        """A snapshot. Loads cannot share it, since they must see each other's rows."""
        with self.session.transaction():
            self.session.execute(NO_TIMEOUTS)
            # The rollback lets go of the tables. A TRUNCATE would wait for them, and the loads
            # would queue behind it for ever.
            with self.session.line.connection.transaction(force_rollback=True):
                kept = self.kept(relations)
                stamps = {own: kept.get(own) or self.scanned(own, None) for own in relations}
            yield stamps

    def is_table(self, relation: Relation) -> bool:
        return any(state.is_readable for state in self._states([relation]).values())

    def checksum(self, relation: Relation) -> str:
        state = self._states([relation])[relation]
        if relation.name.startswith(WORK_PREFIX) or not state.has_own_rows:
            return super().checksum(relation)
        # A written row is a new version in a new place, and those are far quicker to sum than
        # its values. A server that was restored or has crashed may give the same ones again.
        totals = self.session.query(
            f"""SELECT count(*), sum(hashtidextended(ctid, hashtext(xmin::text))),
                extract(epoch FROM pg_postmaster_start_time())
            FROM {self.dialect.relation_sql(relation)}"""
        )
        return stamp_of(state.identity, totals.values)
