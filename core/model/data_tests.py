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
    """Whether a text that has only blanks counts as empty."""
    allow_null: bool = True
    """Whether NULL passes."""


class AcceptedValues(FieldRule):
    values: tuple[str, ...]
    """The values that pass. Letter case counts, and numbers and dates are compared by value."""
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
    """The ends between which numbers, dates or times must lie. Both ends pass."""

    min: str | None = None
    """The lowest value that passes."""
    max: str | None = None
    """The highest value that passes. A date includes its whole day."""


class Length(FieldRule):
    """The ends between which a text's length must lie, in characters."""

    min: int | None = None
    """The fewest characters that pass."""
    max: int | None = None
    """The most characters that pass."""


class Distinct(FieldRule):
    """How many different values there are, besides NULL."""

    min: int | None = None
    """The lowest number that passes."""
    max: int | None = None
    """The highest number that passes."""


class NullShare(FieldRule):
    max: Share
    """The share of the rows that may be NULL."""


class Freshness(FieldRule):
    max_age: str
    """How long before the load date the newest time may lie, such as `30m`, `26h` or `7d`."""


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
    """The column of that table. Default: the one of the field's name."""
    model: str | None = None
    """The model that has the table. It is needed if several have one of that name."""


class RowCount(Value):
    min: int | None = None
    """The fewest rows that pass."""
    max: int | None = None
    """The most rows that pass."""
    max_drop: Share | None = None
    """The share by which the count may be lower than at the last good load."""


class Assertion(Value):
    form = Form(short="query")

    query: Late
    """The query, in which `{{ this }}` stands for the tested rows. It may use `ref()` and
    `var()`."""
    expect: Literal["no_rows", "true", "value"] = "no_rows"
    """The query must find `no_rows`, or give one row whose first column is `true`, or is the
    `value`."""
    value: str | None = None
    """The value that `expect: value` compares with."""
    connection: str | None = None
    """The connection that runs the query, which then cannot use `{{ this }}`. Default: the
    warehouse."""
    timeout: float | None = None
    """The test fails if its query takes more than this many seconds."""


class DataTest(Value):
    """One rule, and what follows when it does not hold."""

    name: str = ""
    """The name that the results show. Default: its rule and field."""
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
    """At most a given share of the values is NULL."""
    distinct: Distinct | None = None
    """The number of different values lies between two ends."""
    row_count: RowCount | None = None
    """There are enough rows, and not too many."""
    freshness: Freshness | None = None
    """The newest row is recent."""
    sql: Assertion | None = None
    """A query of your own gives the expected result."""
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
