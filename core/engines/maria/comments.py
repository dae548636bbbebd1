"""MariaDB's comments. A column's is a part of its definition, and a view has none."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vaultflow.core.engines.comments import ITSELF, Commented, Comments
from vaultflow.core.engines.maria import catalog
from vaultflow.core.engines.maria.calls import text_sql
from vaultflow.core.engines.maria.definitions import definitions
from vaultflow.core.engines.maria.session import MariaSession

_TABLE_LENGTH, _COLUMN_LENGTH = 2048, 1024


class MariaComments(Comments[MariaSession]):
    def _rows(self, schema: str, name: str | None) -> Iterable[Sequence[Any]]:
        return catalog.comments(self.session.ask, schema, name)

    def fitted(self, column: str, text: str) -> str:
        """Comments are in a character set without emoji."""
        text = re.sub(r"[^\x00-\uffff]", "\ufffd", super().fitted(column, text))
        limit = _TABLE_LENGTH if column == ITSELF else _COLUMN_LENGTH
        return text if len(text) <= limit else text[: limit - 1] + "…"

    def _statements(self, stored: Commented, texts: Mapping[str, str]) -> list[str]:
        name = self.dialect.relation_sql(stored.relation)
        changes = [f"COMMENT {text_sql(texts[ITSELF])}"] if ITSELF in texts else []
        if texts.keys() - {ITSELF}:
            for column in definitions(self.session.ask, name, texts):
                comment = f" COMMENT {text_sql(texts[column.name])}"
                changes.append(column._replace(comment=comment).modify_sql)
        # The server then refuses whatever would make it copy the rows.
        return [f"ALTER TABLE {name} {', '.join(changes)}, ALGORITHM = INSTANT"]
