"""Making the tables in which loads keep the rows that they alter."""

from collections.abc import Sequence

from vaultflow.core.engines.database import Database
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import log


def make_copies(database: Database, scripts: Sequence[Script]) -> bool:
    """False if the role may not have them. It then loads all the same."""
    copies = {copy.relation: copy for script in scripts for copy in script.copies}
    if not copies:
        return True
    dialect, new = database.dialect, [copy for copy in copies.values() if not copy.exists]
    statements = [
        f"CREATE TABLE IF NOT EXISTS {dialect.relation_sql(copy.relation)} "
        f"({', '.join(map(dialect.column_sql, copy.columns))})"
        for copy in new
    ]
    try:
        with database.session() as session:
            if statements:
                session.change_structure(
                    [*statements, *session.private_sql(c.relation for c in new)]
                )
            if denied := session.unwritable(copies):
                raise DatabaseError(f"this role may not write to {denied[0]}")
    except DatabaseError as failure:
        if failure.transient:
            raise
        log.warning("This load cannot be undone, since nothing can be kept: %s", failure.problem)
        return False
    return True
