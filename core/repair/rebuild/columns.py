"""Giving a table its new columns and types in place, so that what is attached to it stays.

Not every engine can change types and rows as one. So a column first gets a type that holds both its
old and its new values, and its own type once the rows are the new ones.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from vaultflow.core.compile.context import Context
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.engines.session import Session
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.types import TEXT, Family, SqlType
from vaultflow.core.run.structure import accepts, widened
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import col, fn, select, table


class Reshaping(NamedTuple):
    stored: Table
    wanted: Sequence[Column]

    def _retyped(self) -> Iterator[tuple[Column, Column]]:
        for wanted in self.wanted:
            live = self.stored.find(wanted.name)
            if live and not (accepts(live.type, wanted) and self._is_final(live, wanted)):
                yield live, wanted

    @staticmethod
    def _is_final(live: Column, wanted: Column) -> bool:
        """A wider type of the same family stays, as does the one that Hop would have made."""
        return live.type.family is wanted.type.family or not live.type.holds(wanted.type)

    def added(self) -> list[Column]:
        return [column for column in self.wanted if not self.stored.find(column.name)]

    def interim(self) -> dict[Column, SqlType]:
        found = {}
        for live, wanted in self._retyped():
            if not (live.type.holds(wanted.type) or live.type.portable() == TEXT):
                found[live] = widened(live.type, wanted.type) or TEXT
        return found

    def final(self) -> dict[Column, SqlType]:
        pairs = self._retyped()
        return {live: new.type for live, new in pairs if live.type.family is not new.type.family}

    def in_words(self) -> Iterator[str]:
        if added := self.added():
            yield f"adds the columns {', '.join(column.name for column in added)}"
        for live, wanted in self._retyped():
            yield f"turns {live.name} from {live.type} into {wanted.type}"

    def check(self, context: Context) -> None:
        for live, wanted in self._retyped():
            families = {live.type.family, wanted.type.family}
            is_bytes = Family.BINARY in families or Family.OTHER in families
            if len(families) > 1 and (is_bytes or Feature.TRANSACTIONS in context.dialect.lacks):
                raise VaultflowError(
                    f"column '{live.name}' of {self.stored.relation} cannot be turned from "
                    f"{live.type} into {wanted.type} while it has rows",
                    "Give the column a new name in the model, and rebuild then.",
                )


def before_rows(tables: Sequence[Reshaping], context: Context, session: Session) -> list[str]:
    dialect = context.dialect
    additions = [
        f"ALTER TABLE {dialect.relation_sql(own.stored.relation)} "
        f"ADD COLUMN {dialect.column_sql(column)}"
        for own in tables
        for column in dialect.storable(own.added(), own.stored.columns)
    ]
    return _retyping([(own.stored, own.interim()) for own in tables], context, session) + additions


def after_rows(tables: Sequence[Reshaping], context: Context, session: Session) -> list[str]:
    return _retyping([(own.stored, own.final()) for own in tables], context, session)


def _retyping(
    tables: Sequence[tuple[Table, Mapping[Column, SqlType]]], context: Context, session: Session
) -> list[str]:
    """A view that joins two of the tables goes before either changes, and returns after both."""
    dialect, before, changes, after = context.dialect, list[str](), list[str](), list[str]()
    for stored, types in (own for own in tables if own[1]):
        dependents = session.dependents(stored.relation)
        before += [sql for sql in dependents.before if sql not in before]
        after = [sql for sql in after if sql not in dependents.after] + dependents.after
        for live, wanted in types.items():
            value = dialect.cast(col(live.name), wanted)
            if dialect.retypes_deleted_rows and wanted.family is not Family.TEXT:
                # Their values may be lost. One of a present row must fail the change instead.
                present = select([fn("COUNT", value)], table(stored.relation))
                changes.append(dialect.render(present))
                value = fn("TRY", value)
            using = dialect.render(value)
            is_plain = live.type.family is wanted.family
            native = dialect.native(wanted)
            changes += session.retype_sql(stored, live, native, None if is_plain else using)
    return before + changes + after
