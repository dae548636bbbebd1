"""A SQL table replaces only what it made, what it can recognise, or what it was told to adopt."""

from collections.abc import Mapping

from vaultflow.core.compile.business.sql_table import MATERIALIZATION
from vaultflow.core.compile.convert import row_json
from vaultflow.core.compile.definitions import SAMPLE_ROWS
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import TIMES, Family
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, col, select, sub, table

# A query may give other values of these each time: the clock's, or a sum's last digits.
_UNSTEADY = {*TIMES, Family.FLOAT}


def is_own(
    inspector: TargetInspector,
    own: ModelTable,
    query: str,
    stored: Table,
    recorded: Mapping[str, str],
) -> bool:
    """It is recognised in the check, before the run's loads change what its query gives."""
    if recorded.get(MATERIALIZATION) == ("view" if stored.is_view else "table"):
        return True
    recognised, place = inspector.run.recognised, inspector.model.id_of(own)
    if place not in recognised and _looks_like_its_query(inspector, query, stored):
        recognised.add(place)
    return place in recognised


def _looks_like_its_query(inspector: TargetInspector, query: str, stored: Table) -> bool:
    """Whether the query gives all of the stored columns, and most of a sample of the rows."""
    dialect = inspector.context.dialect
    steady = [column for column in stored.columns if column.type.family not in _UNSTEADY]
    names = [column.name for column in steady or stored.columns]

    def contents(described: Table, source: Expr, limit: int | None = None) -> str:
        values = {n: (col(described[n].name, "r"), described[n].type) for n in names}
        return dialect.render(select({"content": row_json(dialect, values)}, source, limit=limit))

    try:
        with inspector.database.session() as session:
            given = Table(stored.relation, session.describe_query(query))
            if not all(given.find(column.name) for column in stored.columns):
                return False
            old = contents(stored, table(stored.relation, "r"), SAMPLE_ROWS)
            new = contents(given, sub(sql.verbatim(query), "r"))
            # In one statement, since a second sample might have other rows.
            ((sampled, kept),) = session.query(
                "SELECT COUNT(*), COUNT(given.content)\n"
                f"FROM ({old}) AS sampled\n"
                f"LEFT JOIN (SELECT DISTINCT content FROM ({new}) AS n) AS given\n"
                "ON given.content = sampled.content"
            ).values
    except DatabaseError as failure:
        if failure.transient:
            raise
        return False  # A query that cannot run has made nothing.
    return bool(not sampled or 2 * kept > sampled)
