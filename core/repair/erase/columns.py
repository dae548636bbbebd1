"""Making a stored table's personal columns NULL."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from vaultflow.core.compile.erasure import ErasedKeys, Holder, values_of
from vaultflow.core.engines.session import Session
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr


@dataclass(frozen=True)
class Clearing:
    """Of the columns and holders, only those that the table has count."""

    stored: Table
    keys: ErasedKeys
    personal: Mapping[str, tuple[Holder, ...]]

    def _groups(self) -> dict[tuple[Holder, ...], list[str]]:
        groups = defaultdict(list)
        for name, holders in self.personal.items():
            if (column := self.stored.find(name)) and self._is_erased(holders) is not None:
                groups[holders].append(column.name)
        return groups

    def _is_erased(self, holders: tuple[Holder, ...]) -> Expr | None:
        conditions = list(self.keys.conditions(holders, values_of(self.stored)))
        return sql.any_of(*conditions) if conditions else None

    @property
    def columns(self) -> list[str]:
        """Those that it reaches."""
        return [name for names in self._groups().values() for name in names]

    def rows(self, session: Session) -> int:
        """How many it would change."""
        groups = self._groups().items()
        found = [sql.all_of(self._is_erased(own), _has_value(names)) for own, names in groups]
        return self._count(session, found)

    def nameless_rows(self, session: Session) -> int:
        """Those that have a personal value and no key, so that they may be anybody's."""
        values = values_of(self.stored)
        found = [
            sql.all_of(sql.not_(self.keys.names_a_key(holders, values)), _has_value(names))
            for holders, names in self._groups().items()
        ]
        return self._count(session, found)

    def _count(self, session: Session, conditions: list[Expr]) -> int:
        if not conditions:
            return 0
        query = sql.row_count(sql.table(self.stored.relation), sql.any_of(*conditions))
        return int(session.query(session.lender.dialect.render(query)).values[0][0])

    def apply(self, session: Session) -> None:
        dialect = session.lender.dialect
        for holders, names in self._groups().items():
            nulls = ", ".join(f"{dialect.quote(name)} = NULL" for name in names)
            where = dialect.render(sql.all_of(self._is_erased(holders), _has_value(names)))
            target = dialect.relation_sql(self.stored.relation)
            session.execute(f"UPDATE {target} SET {nulls} WHERE {where}")


def _has_value(names: list[str]) -> Expr:
    return sql.any_of(*(sql.not_null(sql.col(name)) for name in names))
