"""Making a stored table's personal columns NULL."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vaultflow.core.compile.erasure import ErasedKeys, Holder, values_of
from vaultflow.core.engines.session import Session
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr


class _Group(NamedTuple):
    """Personal columns that have the same holders."""

    names: list[str]
    holders: tuple[Holder, ...]
    # That a row is of an erased key, and still has such a value.
    is_due: Expr


@dataclass(frozen=True)
class Clearing:
    """Of the columns and holders, only those that the table has count."""

    stored: Table
    keys: ErasedKeys
    personal: Mapping[str, tuple[Holder, ...]]

    @cached_property
    def _groups(self) -> list[_Group]:
        by_holders, groups = defaultdict(list), []
        for name, holders in self.personal.items():
            if column := self.stored.find(name):
                by_holders[holders].append(column.name)
        for holders, names in by_holders.items():
            if conditions := list(self.keys.conditions(holders, values_of(self.stored))):
                is_due = sql.all_of(sql.any_of(*conditions), _has_value(names))
                groups.append(_Group(names, holders, is_due))
        return groups

    @property
    def columns(self) -> list[str]:
        """Those that it reaches."""
        return [name for group in self._groups for name in group.names]

    def rows(self, session: Session) -> int:
        """How many it would change."""
        return self._count(session, [group.is_due for group in self._groups])

    def nameless_rows(self, session: Session) -> int:
        """Those that have a personal value and no key, so that they may be anybody's."""
        values = values_of(self.stored)
        found = [
            sql.all_of(sql.not_(self.keys.names_a_key(holders, values)), _has_value(names))
            for names, holders, _ in self._groups
        ]
        return self._count(session, found)

    def _count(self, session: Session, conditions: list[Expr]) -> int:
        if not conditions:
            return 0
        query = sql.row_count(sql.table(self.stored.relation), sql.any_of(*conditions))
        return int(session.query(session.lender.dialect.render(query)).values[0][0])

    def apply(self, session: Session) -> None:
        dialect = session.lender.dialect
        for names, _, is_due in self._groups:
            nulls = ", ".join(f"{dialect.quote(name)} = NULL" for name in names)
            where = dialect.render(is_due)
            target = dialect.relation_sql(self.stored.relation)
            session.execute(f"UPDATE {target} SET {nulls} WHERE {where}")


def _has_value(names: list[str]) -> Expr:
    return sql.any_of(*(sql.not_null(sql.col(name)) for name in names))
