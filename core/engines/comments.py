"""The comments on tables, views and their columns."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from vaultflow.core.engines.registry import engine_of
from vaultflow.core.engines.session import Session
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import lit

S = TypeVar("S", bound=Session)

# Among the names of a relation's columns, this stands for the relation itself.
ITSELF = ""
# No engine stores U+0000 or half a surrogate pair, and no reader can show the others.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]")


@dataclass
class Commented:
    """A stored table or view."""

    relation: Relation
    is_view: bool
    # For ITSELF and each column, spelled as in the database: its comment, or "".
    texts: dict[str, str] = field(default_factory=dict)


class Comments(ABC, Generic[S]):
    def __init__(self, session: S) -> None:
        self.session, self.dialect = session, session.lender.dialect

    def stored(self, schema: str, name: str | None = None) -> list[Commented]:
        """The tables and views of a schema, or those of one name; both in any letter case."""
        found: dict[Relation, Commented] = {}
        for its_schema, table, is_view, column, text in self._rows(schema, name):
            relation = Relation(table, its_schema)
            if relation not in found:
                found[relation] = Commented(relation, bool(is_view))
            found[relation].texts[column] = text or ""
        return list(found.values())

    def changes(self, stored: Commented, wanted: Mapping[str, str]) -> list[str]:
        """The statements that give it these comments, where it does not have them yet.

        An empty text removes a comment.
        """
        changed = {
            name: text for name, text in wanted.items() if stored.texts.get(name, text) != text
        }
        return self._statements(stored, changed) if changed else []

    @abstractmethod
    def _rows(self, schema: str, name: str | None) -> Iterable[Sequence[Any]]:
        """Schema, table, whether it is a view, column or ITSELF, and comment."""

    def fitted(self, column: str, text: str) -> str:
        """As the engine will give it back, so that the next run finds it unchanged."""
        return _UNPRINTABLE.sub("", text).strip()

    def _statements(self, stored: Commented, texts: Mapping[str, str]) -> list[str]:
        name = self.dialect.relation_sql(stored.relation)
        itself = f"{'VIEW' if stored.is_view else 'TABLE'} {name}"
        statements = []
        for column, text in texts.items():
            subject = itself if column == ITSELF else f"COLUMN {name}.{self.dialect.quote(column)}"
            statements.append(f"COMMENT ON {subject} IS {self._text(text or None)}")
        return statements

    def _text(self, text: str | None) -> str:
        return self.dialect.render(lit(text))


def comments_of(session: Session) -> Comments[Session]:
    comments: Comments[Session] = engine_of(session.lender.dialect).part("Comments")(session)
    return comments
