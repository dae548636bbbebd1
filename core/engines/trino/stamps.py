"""An Iceberg table's stamp is the id of its current snapshot, and its columns."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlglot import exp

from vaultflow.core.engines.session import WORK_PREFIX, DatabaseError
from vaultflow.core.engines.stamps import Found, Stamps, stamp_of
from vaultflow.core.engines.trino.session import TrinoSession
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import Query, col, eq, select, table


class TrinoStamps(Stamps[TrinoSession]):
    has_snapshots = are_checksums = False
    _held_snapshot: int

    def kept(self, relations: Collection[Relation]) -> dict[Relation, str]:
        return {own: stamp_of(*state) for own, state in self._states(relations).items()}

    def can_hold(self, relations: Collection[Relation], *, by_query: bool) -> bool:
        return not by_query and len(self.kept(relations)) == len(relations) == 1

    @contextmanager
    def holding(self, relations: Collection[Relation]) -> Iterator[Found]:
        states = self._states(relations)
        self._held_snapshot = next((snapshot for snapshot, _ in states.values()), 0)
        yield {own: stamp_of(*states[own]) if own in states else None for own in relations}

    def as_held(self, query: Query) -> Query:
        held = query.copy()
        version = exp.Version(this="VERSION", kind="AS OF", expression=sql.lit(self._held_snapshot))
        next(held.find_all(exp.Table)).set("version", version)
        return held

    def _states(self, relations: Collection[Relation]) -> dict[Relation, list[Any]]:
        listed = list(relations)
        if not listed:
            return {}
        query = sql.union_all(self._state(number, own) for number, own in enumerate(listed))
        try:
            with self.session.lender.translated_errors():
                states = self.session.query(self.dialect.render(query)).values
        except DatabaseError as failure:
            if failure.transient:
                raise
            # One of them is a view, is missing, or is not Iceberg's.
            singly = (self._states([own]) for own in listed if len(listed) > 1)
            return {own: state for found in singly for own, state in found.items()}
        return {listed[number]: state for number, *state in states}

    def _state(self, number: int, relation: Relation) -> Query:
        """Renaming or dropping a column makes no snapshot, so the type of a row is added."""
        references = table(replace(relation, name=f"{relation.name}$refs"))
        whole_row = sql.verbatim(f"(SELECT * FROM {self.dialect.relation_sql(relation)} LIMIT 0)")
        return select(
            [sql.lit(number), col("snapshot_id"), sql.fn("typeof", whole_row)],
            references,
            where=eq(col("name"), "main"),
        )

    def is_table(self, relation: Relation) -> bool:
        """Only copies of feeds are worth a scan: any other table has a snapshot, or is foreign."""
        return relation.name.startswith(WORK_PREFIX)
