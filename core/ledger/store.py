"""Reading and writing the ledger of one schema."""

import json
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from pydantic import ValidationError

from vaultflow.core.compile.context import Context
from vaultflow.core.engines.database import Database
from vaultflow.core.engines.session import DatabaseError, Session
from vaultflow.core.ledger.loads import TableLoad
from vaultflow.core.ledger.tables import FILES, FORMAT, KEYS, LOADS, OPTIONAL, ledger_layouts
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.increments import FILES_MARK
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, Operand, Query, col, select, sub, table

# What is older goes, but for each table's newest load.
KEPT_DAYS = 45
# Changed keys are many. A table that has not followed for longer reads all rows once.
KEYS_KEPT_DAYS = 10
_LOADS_PER_STATEMENT = 100


class Ledger:
    """It holds each table's newest loads in memory, which the writer's lock keeps true."""

    def __init__(self, database: Database, context: Context) -> None:
        """`context` must have the tables of its home schema."""
        self.database, self.dialect, self.schema = database, database.dialect, context.home_schema
        layouts = ledger_layouts(self.schema)
        self.tables = {name: context.table(layout) for name, layout in layouts.items()}
        self._newest: dict[tuple[str, str], TableLoad] = {}
        # Those, and the ones that were the newest earlier in this run.
        self._seen: list[TableLoad] = []
        # Tables load side by side, and Iceberg refuses one of two commits at the same moment.
        self._writing = threading.Lock()
        # Held while digests are stored, which two tables may both be about to do.
        self.keeping = threading.Lock()

    def note_created(self, names: Iterable[str]) -> None:
        self.tables |= {name: replace(self.tables[name], exists=True) for name in names}

    # Rows of any of its tables

    def rows(self, session: Session, name: str, where: Expr | None = None) -> list[dict[str, Any]]:
        """The table's alias in `where` is `l`. A table that is not there has no rows."""
        stored = self.tables[name]
        if not stored.exists:
            return []
        query = select([sql.STAR], table(stored.relation, "l"), where=where)
        names, values = session.query(self.dialect.render(query))
        rows = [dict(zip(map(str.lower, names), row, strict=True)) for row in values]
        if any((row.get("format") or 0) > FORMAT for row in rows):
            problem = f"{stored.relation} was written by a newer vaultflow"
            raise VaultflowError(problem, "Upgrade this one.")
        return rows

    def column(self, name: str, column: str, alias: str | None = "l") -> Expr:
        return col(self.tables[name][column].name, alias)

    def add(self, session: Session, name: str, rows: Sequence[Mapping[str, Operand]]) -> None:
        stored, dialect = self.tables[name], self.dialect
        selects = (
            select(
                {
                    stored[column].name: dialect.constant(value, stored[column].type)
                    for column, value in {"format": FORMAT, **row}.items()
                }
            )
            for row in rows
        )
        with self._writing:
            session.execute(self.insert_sql(name, sql.union_all(selects)))

    def insert_sql(self, name: str, rows: Query) -> str:
        stored, dialect = self.tables[name], self.dialect
        columns = ", ".join(dialect.quote(stored[column].name) for column in rows.named_selects)
        target = dialect.relation_sql(stored.relation)
        return f"INSERT INTO {target} ({columns})\n{dialect.render(rows)}"

    def delete_sql(self, name: str, where: Expr) -> str:
        """`where` names the columns without an alias."""
        target = self.dialect.relation_sql(self.tables[name].relation)
        return f"DELETE FROM {target} WHERE {self.dialect.render(where)}"

    def require_rights(self, session: Session) -> None:
        """Each engine checks the privileges of a statement that it is asked to explain."""
        never = sql.eq(1, 0)
        present = {n: own for n, own in self.tables.items() if own.exists and n not in OPTIONAL}
        for name, stored in present.items():
            first = col(stored.columns[0].name)
            nothing = select([first], table(stored.relation), where=never)
            try:
                with self.database.translated_errors():
                    session.query(f"EXPLAIN {self.insert_sql(name, nothing)}")
                    session.query(f"EXPLAIN {self.delete_sql(name, never)}")
            except DatabaseError as failure:
                raise refusal(present.values(), failure) from None

    # Loads

    def loads(self, session: Session, where: Expr | None = None) -> list[TableLoad]:
        """Oldest first. One that was edited beyond reading counts as lost."""
        loads = filter(None, map(_load, self.rows(session, LOADS, where)))
        return sorted(loads, key=lambda load: (load.load_number, load.recorded_at))

    def read_newest(self, session: Session) -> None:
        if self.tables[LOADS].exists:
            found = self.loads(
                session, sql.is_in(self.column(LOADS, "load_id"), self._newest_ids())
            )
            self._newest, self._seen = {}, []
            self.remember(found)

    def _newest_ids(self, where: Expr | None = None) -> Query:
        table_name, loader, number, load_id = (
            self.column(LOADS, name, None)
            for name in ("table_name", "loader", "load_number", "load_id")
        )
        age = sql.row_number([table_name, loader], [sql.desc(number)])
        aged = select({"id": load_id, "age": age}, table(self.tables[LOADS].relation), where=where)
        return select([col("id")], sub(aged, "n"), where=sql.eq(col("age"), 1))

    def newest(self, table_name: str, loader: str | None = None) -> TableLoad | None:
        """A stored table's newest load: by one loader, or by any."""
        if loader is not None:
            return self._newest.get((table_name, loader))
        own = (load for load in list(self._newest.values()) if load.table_name == table_name)
        return max(own, key=lambda load: load.load_number, default=None)

    def filed_under(self, table_name: str) -> str:
        """The table whose loads record this one's changed keys."""
        loads = (own for own in list(self._newest.values()) if table_name in own.shares_key_with)
        return next((load.table_name for load in loads), table_name)

    def is_followed(self, table_name: str, now: datetime) -> bool:
        since = now - timedelta(KEYS_KEPT_DAYS)
        loads = list(self._newest.values())
        return any(table_name in load.follows and load.recorded_at >= since for load in loads)

    def next_number(self, table_name: str) -> int:
        last = self.newest(table_name)
        return last.load_number + 1 if last else 1

    def record(self, session: Session, loads: Iterable[TableLoad]) -> list[TableLoad]:
        """Give them numbered, for `remember` once the transaction has committed."""
        numbered = [
            load.model_copy(update={"load_number": self.next_number(load.table_name)})
            for load in loads
        ]
        self.add(session, LOADS, [self._row(load) for load in numbered])
        return numbered

    def rewrite(self, session: Session, loads: Sequence[TableLoad]) -> None:
        """In the place of the stored ones of their ids."""
        for start in range(0, len(loads), _LOADS_PER_STATEMENT):
            some = loads[start : start + _LOADS_PER_STATEMENT]
            self._delete_loads(session, LOADS, some)
            self.add(session, LOADS, list(map(self._row, some)))

    def forget(self, session: Session, loads: Sequence[TableLoad]) -> None:
        """The loads before them are then their tables' newest again, with their marks."""
        if not loads:
            return
        for load in loads if self.tables[FILES].exists else ():
            if series := [own for name, own in load.marks.items() if name.startswith(FILES_MARK)]:
                is_own = sql.eq(self.column(FILES, "load_number", None), load.load_number)
                of_table = sql.is_in(self.column(FILES, "series", None), series)
                session.execute(self.delete_sql(FILES, sql.all_of(is_own, of_table)))
        if keyed := [load for load in loads if load.changed_keys]:
            self._delete_loads(session, KEYS, keyed)
        self._delete_loads(session, LOADS, loads)

    def _delete_loads(self, session: Session, name: str, loads: Sequence[TableLoad]) -> None:
        own = sql.is_in(self.column(name, "load_id", None), [load.load_id for load in loads])
        session.execute(self.delete_sql(name, own))

    def seen_since(self, time: datetime) -> list[TableLoad]:
        """Among the loads that are their tables' newest, or were so earlier in this run."""
        return [load for load in list(self._seen) if load.recorded_at > time]

    def remember(self, loads: Iterable[TableLoad]) -> None:
        for load in loads:
            self._newest[load.table_name, load.loader] = load
            self._seen.append(load)

    def recent_changes(self, name: str) -> dict[str, str]:
        """What the newest loads of any table did to the stamp of one: as left, to as found."""
        stamps = ((load.positions.get(name), load.found.get(name)) for load in list(self._seen))
        return {left: found for left, found in stamps if left and found and left != found}

    def digests_in_use(self, now: datetime) -> set[str]:
        since = now - timedelta(KEPT_DAYS)
        recent = (load for load in self._newest.values() if load.recorded_at >= since)
        return {name for load in recent for name in load.digests.values()}

    def _row(self, load: TableLoad) -> dict[str, Operand]:
        columns = {name for name in TableLoad.model_fields if self.tables[LOADS].find(name)}
        details = load.model_dump_json(exclude=columns, exclude_defaults=True)
        return {**load.model_dump(include=columns), "details": details}

    def trim(self, session: Session, now: datetime) -> None:
        load_id, recorded = (self.column(LOADS, name, None) for name in ("load_id", "recorded_at"))
        is_recent = sql.op(recorded, ">=", now - timedelta(KEYS_KEPT_DAYS))
        recent = select([load_id], table(self.tables[LOADS].relation), where=is_recent)
        of_recent_load = sql.is_in(self.column(KEYS, "load_id", None), recent)
        session.execute(self.delete_sql(KEYS, sql.not_(of_recent_load)))
        is_old = sql.op(recorded, "<", now - timedelta(KEPT_DAYS))
        # The last old one stays too: an undo of the loads after it brings its marks back.
        last = session.query(self.dialect.render(self._newest_ids(is_old))).values
        is_last = sql.is_in(load_id, [own for (own,) in last])
        if last:
            session.execute(self.delete_sql(LOADS, sql.all_of(is_old, sql.not_(is_last))))
        if self.tables[FILES].exists:
            marks = (mark for load in self._newest.values() for mark in load.marks.items())
            in_use = sorted({series for name, series in marks if name.startswith(FILES_MARK)})
            is_used = sql.is_in(self.column(FILES, "series", None), in_use)
            session.execute(self.delete_sql(FILES, sql.not_(is_used)))


def _load(row: Mapping[str, Any]) -> TableLoad | None:
    try:
        return TableLoad.model_validate({**json.loads(row["details"]), **row})
    except (ValidationError, ValueError, TypeError):
        return None


def refusal(tables: Iterable[Table], failure: VaultflowError) -> VaultflowError:
    if failure.transient:
        return failure
    names = ", ".join(str(stored.relation) for stored in tables)
    return VaultflowError(
        f"the ledger cannot be written: {failure.problem}",
        f"Grant this role SELECT, INSERT and DELETE on {names}. If they are missing, let it create "
        "tables in that schema, or run one update as a role that may.",
    )
