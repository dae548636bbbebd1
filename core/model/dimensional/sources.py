"""Where a dimensional table's rows come from, and the values that a load hands to its SQL."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Literal, NamedTuple

from vaultflow.core.model.base import Form, Late, Location, Value
from vaultflow.core.model.feeds import DeclaredSource
from vaultflow.core.model.table_names import TEXT_OR_COMMENT
from vaultflow.core.model.variables import Variables

# What a query's own syntax keeps a parameter out of: text, quoted names and comments.
QUOTED = rf'"[^"]*"|{TEXT_OR_COMMENT}'


class SqlRows(Value):
    """With no `connection`, it runs on the model's source connection, or else on its target."""

    form = Form(short="sql")

    sql: Late
    """It may be a template, with `ref()`, `source()` and `var()`."""
    connection: str | None = None
    sources: tuple[DeclaredSource, ...] = ()
    """The tables that `source()` may name."""


class RecordRows(Value):
    record: str
    namespace: str | None = None
    catalog: str | None = None


class FactRows(Value):
    """A junk dimension that is filled by the facts that use it. This fact gives its types."""

    fact: str


class Period(NamedTuple):
    """What a source is asked for."""

    mode: Literal["RELOAD", "INITIAL", "INCREMENTAL"]
    start: date | int | float | Decimal
    end: datetime


class LoadStrategy(Value):
    """Hands values to the source's SQL. `variables` and `parameters` name the parts of a Period."""

    kind: Literal["reload", "incremental"] = "reload"
    baseline: Literal["column", "sentinel"] = "column"
    baseline_column: str | None = None
    sentinel: datetime = datetime(1900, 1, 1)
    binding: Literal["variables", "parameters", "both"] = "variables"
    variables: tuple[str, str, str] = ("DM_LOAD_MODE", "DM_LOAD_FROM", "DM_LOAD_TO")
    parameters: tuple[str, str, str] = ("DmLoadMode", "DmLoadFrom", "DmLoadTo")

    @property
    def set_by_load(self) -> tuple[str, ...]:
        """The variables that `bound` gives values to."""
        return ("DV_LOAD_CYCLE_ID", *self.variables)

    @property
    def watermark(self) -> str | None:
        """The target's column whose highest value the next load starts from."""
        follows_column = self.kind == "incremental" and self.baseline == "column"
        return self.baseline_column if follows_column else None

    def first_period(self, end: datetime) -> Period:
        """For a table that has no watermark, or no rows yet."""
        if self.kind != "incremental":
            return Period("RELOAD", self.sentinel, end)
        return Period("INITIAL" if self.watermark else "INCREMENTAL", self.sentinel, end)

    def bound(self, sql: str, period: Period, variables: Variables, at: Location) -> str:
        """The SQL with its variables and parameters filled in."""
        texts = [_text(value) for value in period]
        # A cycle id exists only once loading starts, and the SQL is described before that.
        values = {"DV_LOAD_CYCLE_ID": variables.values.get("DV_LOAD_CYCLE_ID", "0")}
        if self.binding != "parameters":
            values |= zip(self.variables, texts, strict=True)
        sql = variables.with_values(values).expand_code(sql, at)
        if self.binding == "variables":
            return sql
        literals = dict(zip(self.parameters, map(_literal, period), strict=True))
        return re.sub(
            rf"{QUOTED}|\{{(?P<name>[^{{}}\s]+)\}}",
            lambda found: literals.get(found["name"], found[0]),
            sql,
            flags=re.DOTALL,
        )


def _text(value: object) -> str:
    if isinstance(value, datetime):
        exact = "microseconds" if value.microsecond % 1000 else "milliseconds"
        return value.isoformat(" ", exact)
    return f"{value} 00:00:00.000" if isinstance(value, date) else str(value)


def _literal(value: object) -> str:
    if isinstance(value, date):
        return f"TIMESTAMP '{_text(value)}'"
    return f"'{value}'" if isinstance(value, str) else f"({value})"
