"""Stamps: short texts that are the same twice only if a table's rows and columns are."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from typing import ClassVar, Generic, TypeAlias, TypeVar

from vaultflow.core.engines.registry import engine_of, functions_of
from vaultflow.core.engines.session import Session
from vaultflow.core.model.types import TEXT, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column, Relation
from vaultflow.core.sql.trees import Expr, Query, col, select, sub, table

S = TypeVar("S", bound=Session)

# Where an engine with triggers notes who wrote to the tables of a schema.
WRITES = "vaultflow_writes"

Found: TypeAlias = Mapping[Relation, str | None]


class Stamps(ABC, Generic[S]):
    """Takes stamps in one Session. A table that it cannot vouch for, such as a view, has none."""

    # Whether a transaction sees each table as it was at its start.
    has_snapshots: ClassVar[bool] = True
    # Whether a table that gets its old rows back also gets its old stamp.
    are_checksums: ClassVar[bool] = True
    # Whether nobody else can write while a run has the database open.
    is_exclusive: ClassVar[bool] = False

    def __init__(self, session: S) -> None:
        self.session, self.dialect = session, session.lender.dialect

    def watch(self, relations: Collection[Relation]) -> None:
        """Outside a transaction: have the engine keep the stamps of these tables, if it can."""

    def watched(self, relations: Collection[Relation]) -> Collection[Relation]:
        """Those that `watch` has succeeded for."""
        return ()

    def kept(self, relations: Collection[Relation]) -> dict[Relation, str]:
        """The stamps that the engine keeps, and that therefore cost no scan."""
        return {}

    def settle(self, relations: Collection[Relation], written: Collection[Relation]) -> None:
        """End a load of these tables, which changed rows only in the `written` ones."""

    def can_hold(self, relations: Collection[Relation], *, by_query: bool) -> bool:
        """Whether they can be read again as they are now. `by_query`: a user's SQL names them."""
        return self.has_snapshots and all(map(self.is_table, relations))

    def holding(self, relations: Collection[Relation]) -> AbstractContextManager[Found]:
        """Their stamps. Until it ends, the Session reads them as they were, through `as_held`."""
        raise NotImplementedError

    def as_held(self, query: Query) -> Query:
        return query

    def scanned(self, relation: Relation, max_rows: int | None) -> str | None:
        """A stamp made from the rows themselves, unless there are more than `max_rows`."""
        if not self.is_table(relation) or self.exceeds(relation, max_rows):
            return None
        return self.checksum(relation)

    @abstractmethod
    def is_table(self, relation: Relation) -> bool:
        """Whether it is there, holds its own rows, and may be read."""

    def exceeds(self, relation: Relation, max_rows: int | None) -> bool:
        if max_rows is None:
            return False
        some = select({"one": 1}, table(relation), limit=max_rows + 1)
        ((count,),) = self.session.query(self.dialect.render(sql.row_count(sub(some, "s")))).values
        return bool(count > max_rows)

    def checksum(self, relation: Relation) -> str:
        """Equal for two tables of equal content, such as two copies of one file."""
        render = self.dialect.render
        columns = self.session.describe_query(render(select([sql.STAR], table(relation))))
        row_hash = functions_of(self.dialect).row_hash(map(self.exact_value, columns))
        totals = select([sql.count(), sql.fn("SUM", row_hash)], table(relation))
        shape = [(column.name, str(column.type)) for column in columns]
        return stamp_of(shape, self.session.query(render(totals)).values)

    def exact_value(self, column: Column) -> tuple[Expr, SqlType]:
        """In a form whose hash tells 'a' from 'A', and one day from 24 hours."""
        value, family = col(column.name), column.type.family
        if family is Family.OTHER:
            return self.dialect.cast(value, TEXT), TEXT
        return self.dialect.uncollated(value) if family is Family.TEXT else value, column.type


def stamp_of(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def stamps_of(session: Session) -> Stamps[Session]:
    stamps: Stamps[Session] = engine_of(session.lender.dialect).part("Stamps")(session)
    return stamps
