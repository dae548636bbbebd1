"""Where PostgreSQL keeps comments."""

from collections.abc import Iterable, Sequence
from typing import Any

from vaultflow.core.engines.comments import Comments
from vaultflow.core.engines.postgres.session import PostgresSession

_COMMENTS = """
SELECT n.nspname, c.relname, c.relkind = 'v', a.name, d.description
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN LATERAL (
    SELECT 0, ''
    UNION ALL
    SELECT attnum, attname::text FROM pg_attribute
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
) AS a(number, name)
LEFT JOIN pg_description d
    ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = a.number
WHERE c.relkind IN ('r', 'p', 'v') AND NOT c.relispartition
  AND lower(n.nspname) = lower(%(schema)s)
  AND lower(c.relname) = lower(coalesce(%(name)s, c.relname))"""


class PostgresComments(Comments[PostgresSession]):
    def _rows(self, schema: str, name: str | None) -> Iterable[Sequence[Any]]:
        return self.session.line.execute(_COMMENTS, {"schema": schema, "name": name}).fetchall()
