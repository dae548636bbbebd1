"""MariaDB's stamps are checksums: it has no trigger for a whole statement, or for TRUNCATE."""

from vaultflow.core.engines.maria.session import MariaSession
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.engines.stamps import Stamps
from vaultflow.core.model.types import FLOAT, Family, SqlType
from vaultflow.core.sql.tables import Column, Relation
from vaultflow.core.sql.trees import Expr, col, fn


class MariaStamps(Stamps[MariaSession]):
    has_snapshots = False

    def is_table(self, relation: Relation) -> bool:
        found = self.session.describe_schema(relation.schema or "", relation.name)
        return any(own.relation == relation and not own.is_view for own in found)

    def scanned(self, relation: Relation, max_rows: int | None) -> str | None:
        try:
            with self.session.lender.translated_errors():
                return super().scanned(relation, max_rows)
        except DatabaseError as failure:
            if failure.transient:
                raise
            # Such as a column that the role may not read, or a row too long for one text.
            return None

    def exact_value(self, column: Column) -> tuple[Expr, SqlType]:
        if column.type.family is Family.FLOAT:  # As text, a FLOAT shows only six digits.
            return self.dialect.cast(col(column.name), FLOAT), FLOAT
        if column.type.family is Family.OTHER:
            return fn("HEX", col(column.name)), column.type
        return super().exact_value(column)
