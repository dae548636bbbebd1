"""Where DuckDB keeps comments."""

from collections.abc import Iterable, Sequence
from typing import Any

from vaultflow.core.engines.comments import Comments
from vaultflow.core.engines.duck.database import DuckSession


class DuckComments(Comments[DuckSession]):
    def _rows(self, schema: str, name: str | None) -> Iterable[Sequence[Any]]:
        return self.session.query(
            f"""SELECT * EXCLUDE (database_name) FROM (
                SELECT database_name, schema_name, table_name, false, '', comment FROM duckdb_tables
                UNION ALL
                SELECT database_name, schema_name, view_name, true, '', comment FROM duckdb_views
                UNION ALL
                SELECT database_name, schema_name, table_name,
                       table_oid IN (SELECT view_oid FROM duckdb_views), column_name, comment
                FROM duckdb_columns
            )
            WHERE database_name = current_database()
              AND lower(schema_name) = lower({self._text(schema)})
              AND lower(table_name) = lower(coalesce({self._text(name)}, table_name))"""
        ).values
