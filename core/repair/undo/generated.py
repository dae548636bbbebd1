"""Columns that the database fills by itself, which users may add to a loaded table."""

from typing import NamedTuple

from vaultflow.core.engines.session import Session
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import col, select, table

_COLUMNS = Relation("columns", "information_schema")


class Generated(NamedTuple):
    # They follow from the other columns, and take no value.
    computed: frozenset[str]
    # Whether an identity column takes its old values only with OVERRIDING SYSTEM VALUE.
    has_identity: bool


def generated_columns(session: Session, relation: Relation) -> Generated:
    """It reads all of the standard's columns, since not every engine has these two."""
    is_own = sql.eq(col("table_schema"), relation.schema), sql.eq(col("table_name"), relation.name)
    query = select([sql.STAR], table(_COLUMNS), where=sql.all_of(*is_own))
    names, values = session.query(session.lender.dialect.render(query))
    rows = [dict(zip(map(str.lower, names), row, strict=True)) for row in values]
    return Generated(
        frozenset(row["column_name"] for row in rows if row.get("is_generated") == "ALWAYS"),
        any(row.get("identity_generation") == "ALWAYS" for row in rows),
    )
