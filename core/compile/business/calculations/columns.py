"""The calculated columns of an SCD2 table."""

from vaultflow.core.compile.business.base import working_name, working_type
from vaultflow.core.compile.business.calculations.expressions import translate
from vaultflow.core.compile.business.calculations.values import Typed, Values
from vaultflow.core.compile.convert import comparable
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.business.tables import Calculation
from vaultflow.core.model.business.timeline import Timeline
from vaultflow.core.model.types import TEXT
from vaultflow.core.sql.tables import Column, declared_column
from vaultflow.core.sql.trees import Expr, Query, col, extended, stage


class Calculations:
    """Raises, with its place, for a calculation that cannot be translated."""

    def __init__(self, timeline: Timeline, dialect: Dialect) -> None:
        self.dialect, self._table = dialect, timeline.table
        key_type = comparable(dialect.native(timeline.model.vault_settings.hashing.key_type))
        # What `over` expects of its rows, in the order of `Timeline.columns`.
        self.inputs: list[str] = []
        # Every value by its lower-case name, calculations included.
        self.known: dict[str, Typed] = {}
        for number, (name, declared, _) in enumerate(timeline.columns):
            sql_type = key_type if declared is None else working_type(dialect, declared)
            self.inputs.append(working_name(number, name))
            self.known[name.lower()] = Typed(col(self.inputs[-1]), sql_type)
        self.columns: list[Column] = []
        self._results: dict[str, Expr] = {}
        for calculation in timeline.table.calculations:
            self._add(calculation)

    def _add(self, calculation: Calculation) -> None:
        name, declared = calculation.name, calculation.type
        values = Values(self.dialect, f"calculation '{name}'")
        try:
            result = translate(calculation.expression, self.known, values)
            column = (
                declared_column(name, declared)
                if declared.kind
                else Column(name, (result.type or TEXT).portable())
            )
            result = values.cast(result, comparable(self.dialect.native(column.type)))
        except VaultflowError as failure:
            problem = f"calculation '{name}' of {self._table} {failure.problem}"
            at = calculation.at or self._table.at
            raise VaultflowError(problem, failure.remedy, at) from None
        alias = working_name(len(self.known), name)
        self.known[name.lower()] = Typed(col(alias), result.type)
        self.columns.append(column)
        self._results[alias] = result.value

    def over(self, rows: Query) -> Expr:
        """A source that adds the calculations to the rows, and so has all that is `known`."""
        for number, (alias, result) in enumerate(self._results.items(), 1):
            # Fenced, or each use of an earlier result would compute it again.
            before = stage(f"before_calculation_{number}", self.dialect.fence(rows), "c")
            rows = extended(before, "c", {alias: result})
        return stage("calculated", rows, "c")
