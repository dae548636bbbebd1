"""Where Trino keeps comments."""

from collections.abc import Iterable, Sequence
from typing import Any

from vaultflow.core.engines.comments import Comments
from vaultflow.core.engines.trino.session import TrinoSession


class TrinoComments(Comments[TrinoSession]):
    def _rows(self, schema: str, name: str | None) -> Iterable[Sequence[Any]]:
        def ask(query: str) -> list[tuple[Any, ...]]:
            named = f" AND table_name = {self._text(name.lower())}" if name else ""
            return self.session.query(f"{query} = {self._text(schema.lower())}{named}").values

        views = ask("SELECT table_name FROM information_schema.views WHERE table_schema")
        tables = ask(
            """SELECT table_name, '', comment FROM system.metadata.table_comments
            WHERE catalog_name = current_catalog AND schema_name"""
        )
        columns = ask(
            """SELECT table_name, column_name, comment FROM information_schema.columns
            WHERE table_schema"""
        )
        for table, column, text in (*tables, *columns):
            yield schema.lower(), table, (table,) in views, column, text

    def fitted(self, column: str, text: str) -> str:
        """On one line, since a replaced table gets its properties from the lines of SHOW CREATE."""
        return " ".join(super().fitted(column, text).split())
