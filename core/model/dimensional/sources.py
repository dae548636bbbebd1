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
    """The rows of a query."""

    form = Form(short="sql")

    sql: Late
    """The query. It may be a template, with `ref()`, `source()` and `var()`."""
    connection: str | None = None
    """The connection that runs it. Default: the model's `source`, or else its target."""
    sources: tuple[DeclaredSource, ...] = ()
    """The tables that `source()` may name."""


class RecordRows(Value):
    """The rows of a feed."""

    record: str
    """The name of the feed."""
    namespace: str | None = None
    """For a feed in a catalog, the folder that has it. Default: `hop/KEY/sources`."""
    catalog: str | None = None
    """The catalog that has the feed. Default: the model's."""


class FactRows(Value):
    """The rows of a junk dimension that is filled by the facts that use it."""

    fact: str
    """The fact whose source gives the types of its columns."""


class Period(NamedTuple):
    """What a source is asked for."""

    mode: Literal["RELOAD", "INITIAL", "INCREMENTAL"]
    start: date | int | float | Decimal
    end: datetime


class LoadStrategy(Value):
    """A load gives the source's SQL a mode, a start and an end, by which that filters its rows."""

    kind: Literal["reload", "incremental"] = "reload"
    """A `reload` starts at the `sentinel`, and an `incremental` load at the `baseline`."""
    baseline: Literal["column", "sentinel"] = "column"
    """Whether an incremental load starts at the highest stored value of a `column`, or always at
    the `sentinel`."""
    baseline_column: str | None = None
    """The table's column, a time or a number, whose highest value is the next start."""
    sentinel: datetime = datetime(1900, 1, 1)
    """The start of a reload, and of the first incremental load."""
    binding: Literal["variables", "parameters", "both"] = "variables"
    """Whether the SQL gets the values as `variables`, such as `'${DM_LOAD_FROM}'`, as `parameters`,
    such as `{DmLoadFrom}`, or as `both`."""
    variables: tuple[str, str, str] = ("DM_LOAD_MODE", "DM_LOAD_FROM", "DM_LOAD_TO")
    """The names of the variables for the mode, the start and the end."""
    parameters: tuple[str, str, str] = ("DmLoadMode", "DmLoadFrom", "DmLoadTo")
    """The names of the parameters for the mode, the start and the end."""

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
