"""DuckDB's stamps are checksums: its triggers miss ALTER, and its counts miss UPDATE."""

from vaultflow.core.engines.duck.database import DuckSession
from vaultflow.core.engines.duck.dialect import WORK_DATABASE
from vaultflow.core.engines.stamps import Stamps
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import lit


class DuckStamps(Stamps[DuckSession]):
    is_exclusive = True

    def is_table(self, relation: Relation) -> bool:
        if relation.catalog:
            return relation.catalog == WORK_DATABASE
        schema, name = (self.dialect.render(lit(part)) for part in (relation.schema, relation.name))
        found = self.session.query(
            f"""SELECT 1 FROM duckdb_tables() WHERE database_name = current_database()
            AND lower(schema_name) = lower({schema}) AND lower(table_name) = lower({name})"""
        )
        return bool(found.values)
