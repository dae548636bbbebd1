"""Data tests: what the rows of a feed or a table must be like."""

from collections.abc import Iterator
from typing import Annotated, Literal, TypeAlias

import pydantic

from vaultflow.core.model.base import ExpandedOnUse, Form, Late, Location, Share, Value

Consequence: TypeAlias = Literal["error", "warn", "reject", "info"]
# What `{{ this }}` becomes in a test's SQL.
THIS = "_vf_this"


class FieldRule(Value):
    field: str
    """A feed's field, or a table's column."""


class NotEmpty(FieldRule):
    """The text is not empty."""

    form = Form(short="field")

    trim: bool = True
    """Blanks alone count as empty."""
    allow_null: bool = True
    """Whether NULL passes."""


class AcceptedValues(FieldRule):
    values: tuple[str, ...]
    """Letter case counts. Numbers and dates are compared by value."""
    allow_null: bool = True
    """Whether NULL passes."""


class Pattern(FieldRule):
    regex: Late
    """A regular expression that means the same on every engine."""
    match: Literal["whole", "anywhere"] = "whole"
    """Whether it describes the whole value, or any part."""
    ignore_case: bool = False
    """Whether `a` also stands for `A`."""
    allow_null: bool = True
    """Whether NULL passes."""


class Range(FieldRule):
    """Of numbers, dates or times. Both ends are inside."""

    min: str | None = None
    """The lowest value."""
    max: str | None = None
    """The highest value. A date includes its whole day."""


class Length(FieldRule):
    """Of the text, in characters."""

    min: int | None = None
    """The fewest."""
    max: int | None = None
    """The most."""


class Distinct(FieldRule):
    """How many different values there are, besides NULL."""

    min: int | None = None
    """The fewest."""
    max: int | None = None
    """The most."""


class NullShare(FieldRule):
    max: Share
    """The share of the rows that may be NULL."""


class Freshness(FieldRule):
    max_age: str
    """How long before the load date the newest time may lie: `30m`, `26h` or `7d`."""


class CheckedAgainst(Value):
    """A stored table that a test reads, and the `text` that stands for it in the test's SQL."""

    connection: str
    schema_name: str | None
    table: str
    text: str = ""
    loaded_with: "CheckedAgainst | None" = None
    """Of a second table, such as a status table: the one whose load writes it."""


class References(FieldRule):
    """Each value is in a column of another table."""

    table: str
    """A table of the project's models, as `ref()` names it."""
    column: str | None = None
    """Default: the field's name."""
    model: str | None = None
    """Its model, if several have such a table."""


class RowCount(Value):
    min: int | None = None
    """The fewest rows."""
    max: int | None = None
    """The most rows."""
    max_drop: Share | None = None
    """The share by which it may be lower than at the last good load."""


class Assertion(Value):
    form = Form(short="query")

    query: Late
    """`{{ this }}` stands for the tested rows. It may use `ref()` and `var()`."""
    expect: Literal["no_rows", "true", "value"] = "no_rows"
    """That it finds no row, or gives one row whose first column is true, or is `value`."""
    value: str | None = None
    """For `expect: value`."""
    connection: str | None = None
    """Run it there, without `{{ this }}`. Default: in the warehouse."""
    timeout: float | None = None
    """Fail after this many seconds."""


class DataTest(Value):
    """One rule, and what follows when it does not hold."""

    name: str = ""
    """For the results. Default: its rule and field."""
    not_null: tuple[str, ...] = ()
    """Each of these fields has a value."""
    not_empty: NotEmpty | None = None
    """The text is not empty."""
    unique: tuple[str, ...] = ()
    """No two rows have the same values in all of these fields."""
    accepted_values: AcceptedValues | None = None
    """Each value is one of a list."""
    pattern: Pattern | None = None
    """Each value fits a regular expression."""
    range: Range | None = None
    """Each value lies between two ends."""
    length: Length | None = None
    """Each text is of a length between two ends."""
    references: References | None = None
    """Each value is in another table."""
    null_share: NullShare | None = None
    """Few enough values are NULL."""
    distinct: Distinct | None = None
    """The number of different values lies between two ends."""
    row_count: RowCount | None = None
    """There are enough rows, and not too many."""
    freshness: Freshness | None = None
    """The newest row is recent."""
    sql: Assertion | None = None
    """A query of your own."""
    where: Annotated[str | None, ExpandedOnUse()] = None
    """A SQL condition. Only the rows that meet it are tested."""
    severity: Consequence = "error"
    """`error` stops the load, `warn` and `info` only tell, and `reject` keeps a feed's faulty
    rows among the rejects."""
    at: Location | None = None
    reads: tuple[CheckedAgainst, ...] = pydantic.Field(default=(), exclude=True)
    """The table of `references`, or those that `sql` names with `ref()`."""
    written_where: str | None = pydantic.Field(default=None, exclude=True)
    """With its variables unexpanded, so that it is the same on every load date."""

    @property
    def rules(self) -> list[str]:
        """The keys of the rules that it has. The check requires exactly one."""
        return [key for key in RULES if getattr(self, key)]

    @property
    def rule(self) -> str:
        return self.rules[0]

    @property
    def fields(self) -> tuple[str, ...]:
        rule = getattr(self, self.rule)
        if isinstance(rule, FieldRule):
            return (rule.field,)
        return self.not_null or self.unique

    @property
    def title(self) -> str:
        return self.name or " ".join(filter(None, (self.rule, ", ".join(self.fields))))

    def each(self) -> Iterator["DataTest"]:
        """`not_null: [a, b]` is a test of a, and one of b."""
        if len(self.not_null) < 2:
            yield self
            return
        for field in self.not_null:
            yield self.but(not_null=(field,), name=self.name and f"{self.name}: {field}")


# The rules that each row passes or fails by itself, and then those on all rows together.
ROW_RULES = ("not_null", "not_empty", "accepted_values", "pattern", "range", "length", "references")
RULES = (*ROW_RULES, "unique", "null_share", "distinct", "row_count", "freshness", "sql")
