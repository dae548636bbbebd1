"""Reading back the feed rows that loads have rejected."""

from collections.abc import Iterator, Mapping
from typing import Any

from vaultflow.core.compile.own_tables import REJECTS
from vaultflow.core.engines.session import Database
from vaultflow.core.sql import trees as sql

Rejects = dict[str, Any]


def read_rejects(
    database: Database, schema: str, model_names: Mapping[str, str], samples: int
) -> Iterator[Rejects]:
    """For each table and reason: how many rows, the newest date, and the newest `samples` rows.

    `model_names` gives a table's name in its model, for each name that it may be stored under.
    """
    with database.session() as session:
        for stored in session.describe_schema(schema, REJECTS):
            name, reason, content, digest, date = (
                sql.col(stored[column].name)
                for column in ("table_name", "reason", "content", "content_hash", "load_date")
            )
            renamed = [(sql.eq(name, old), new) for old, new in model_names.items() if old != new]
            if renamed:
                name = sql.case(*renamed, otherwise=name)
            columns = {
                "name": name,
                "reason": reason,
                "rows": sql.over(sql.count(), (name, reason)),
                "newest": sql.over(sql.fn("MAX", date), (name, reason)),
                "position": sql.row_number((name, reason), (sql.desc(date), sql.desc(digest))),
                "content": content,
            }
            ranked = sql.sub(sql.select(columns, sql.table(stored.relation)), "r")
            is_sample = sql.op(sql.col("position"), "<=", samples)
            query = sql.select(map(sql.col, columns), ranked, where=is_sample)
            groups: dict[tuple[Any, ...], list[str]] = {}
            for row in sorted(session.query(database.dialect.render(query)).values):
                groups.setdefault(row[:4], []).append(row[-1])
            for group, contents in groups.items():
                described = dict(zip(("table", "reason", "rows", "newest"), group, strict=True))
                yield {"connection": database.address.name, **described, "samples": contents}
