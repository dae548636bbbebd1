"""Feeds: named rows that come from outside a model, and where they are read."""

from collections.abc import Collection
from typing import Annotated, Any, ClassVar, Literal

import pydantic

from vaultflow.core.model.base import AddedLater, ExpandedOnUse, Form, Late, Location, Share, Value
from vaultflow.core.model.data_tests import THIS, DataTest
from vaultflow.core.model.portions import Portion
from vaultflow.core.model.types import BIGINT, TIMESTAMP, DataType, Kind, SqlType

# What a table does with different rows for one key that nothing puts in order.
Conflicts = Literal["fail", "reject", "keep_one"]
RepeatedHour = Literal["fail", "by_clock"]

# A column that a folder's feed has beside its fields: the place of a row's file in name order.
FILE_ORDER = "_vf_file_order"
# With `incremental: files`: a number for each file, and if nothing dates the rows, a moment.
FILE_NUMBER, DELIVERED = "_vf_file_number", "_vf_delivered"
# With tests: how many rows were read before it, by which a faulty row's line is found again.
FILE_ROW = "_vf_file_row"
OF_FILES = {FILE_ORDER: BIGINT, FILE_NUMBER: BIGINT, DELIVERED: TIMESTAMP, FILE_ROW: BIGINT}
# The field that `timestamp_from_name` adds.
FILE_TIMESTAMP = "file_timestamp"


class Source(Value):
    """Where a feed's rows are. Each kind of source is a subclass."""

    has_files: ClassVar[bool] = False

    def parts(self) -> tuple["Source", ...]:
        """The sources that this one is made from."""
        return tuple(feed.source for feed in self.part_feeds())

    def part_feeds(self) -> tuple["Feed", ...]:
        return ()


class TableSource(Source):
    connection: str
    schema_name: str | None = None
    """Default: the connection's schema."""
    table: str


class DeclaredSource(Value):
    source: str
    table: str
    schema_name: str | None = None


class MarkedTable(Value):
    """A table that a query's template names, and the `text` that stands for it in the SQL."""

    text: str
    table: TableSource
    is_ref: bool
    """From `ref()` or `changed()`, and not from `source()`."""
    is_changed: bool = False


class QuerySource(Source):
    """A query in its connection's own dialect."""

    connection: str
    sql: Late
    """It may be a template, with `ref()`, `source()` and `var()`."""
    sources: tuple[DeclaredSource, ...] = ()
    """The tables that `source()` may name."""
    dialect: str | None = pydantic.Field(default=None, exclude=True)
    """sqlglot's name for its connection's dialect, if the project knows the connection."""
    marked: tuple[MarkedTable, ...] = pydantic.Field(default=(), exclude=True)
    stand_ins: tuple[str, ...] = pydantic.Field(default=(), exclude=True)
    """The stand-ins for a run's variables that its template read, whatever it made of them."""


class GeneratedSource(Source):
    """A few thousand rows that are computed instead of read, such as a calendar's."""

    def column_types(self) -> dict[str, SqlType]:
        raise NotImplementedError

    def column_values(self, given: Collection[Any]) -> dict[str, list[Any]]:
        """`given` are the different values in the first column of each of its parts."""
        raise NotImplementedError


class Format(Value):
    """How a field's values are spelled as text. `mask` is a Java date or number pattern."""

    mask: str | None = None
    decimal: str | None = None
    """The decimal symbol."""
    grouping: str | None = None
    """The thousands separator."""
    currency: str | None = None
    locale: str | None = None
    """Of the names of months and days."""
    time_zone: str | None = None
    """Of times without an offset. Default: the project's."""
    trim: Literal["left", "right", "both"] | None = None


class Field(Value):
    form = Form(short="type")

    name: str
    type: DataType = DataType()
    """Default: `string`."""
    source_name: str | None = None
    """Its column in the source. Default: its name."""
    format: Format = Format()
    personal: Annotated[bool, AddedLater()] = False
    """`vaultflow erase` makes it NULL for a person's key."""

    @property
    def column(self) -> str:
        """Its name in the source."""
        return self.source_name or self.name


class ParentKey(Value):
    """A foreign key of the source: these `fields` hold a key of the table `parent`."""

    fields: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    parent_schema: str | None = None
    """Default: the feed's own."""
    constraint: str | None = None
    """Its name in the database."""


class Incremental(Value):
    """Reads only what is new: from the mark of a `cursor` on, or with `files`, the new files."""

    form = Form(short="by")

    by: Literal["cursor", "files"] = "cursor"
    cursor: str | None = None
    """A time or a number that rises whenever a row changes."""
    lookback: str | None = None
    """How far before the mark to start: `30m`, `2h` or `7d`, or for a number, a number. Default:
    `1h` for a time, and 0."""


class NameTimestamp(Value):
    """Where a file's name has the time of its rows."""

    pattern: str
    r"""A regular expression for a part of the path, such as `_(\d{8})\.csv`. Its first group, or
    else all of it, is the time."""
    mask: str | None = None
    """Such as `yyyyMMdd`. Default: ISO 8601."""


class Operation(Value):
    """The field that says whether a row deletes its key. Case and blanks do not count in a code."""

    form = Form(short="field")

    field: str
    delete: tuple[str, ...] = ("D", "delete")
    upsert: tuple[str, ...] = ("I", "U", "insert", "update", "upsert")
    """Any code that neither lists fails the load. `''` stands for none."""


class RowNumber(Value):
    """One more field, which completes the key of rows that have none, such as equal lines."""

    form = Form(short="field")

    field: str
    """It counts from 1, in the order of the rows' values."""
    per: tuple[str, ...] = ()
    """The other fields of the key. The count starts again for each of their values."""
    by_file: bool = False
    """Count an earlier file's rows first, so that a new file changes no number."""


class Feed(Value):
    """Named rows from outside. Inside another's source it needs no `fields`, and has all."""

    name: str
    source: Source
    fields: tuple[Field, ...] = ()
    """By name, in the source's order."""
    primary_key: tuple[str, ...] = ()
    """For the schema gate and for drafts."""
    foreign_keys: tuple[ParentKey, ...] = ()
    guessed_keys: bool = False
    """The source does not declare these keys, so the schema gate ignores them."""
    row_number: RowNumber | None = None
    """Number the rows, so that equal ones stay apart. The feed must be read whole."""
    record_source: str | None = None
    """Stored with each row. Default: the feed's name."""
    record_source_field: str | None = None
    """Take the record source from this field instead."""
    group: str | None = None
    """For the setting `record_source_group`."""
    full_snapshot: bool = False
    """Each delivery holds every row, so a key that it lacks is deleted."""
    operation: Operation | None = None
    """For a feed of changes, whose rows say which keys are deleted."""
    incremental: Incremental | None = None
    order_by: str | None = None
    """Of several rows for one key, the highest wins."""
    conflicts: Conflicts = "fail"
    """Different rows for one key that nothing orders: `fail` their table, `reject` them all, or
    `keep_one`, that with the greatest values, and reject the others."""
    timestamp: str | None = None
    """Date each row by this field, not by the load date."""
    timestamp_from_name: NameTimestamp | None = None
    """Date each row by its file's name."""
    repeated_hour: RepeatedHour = "fail"
    """Changes of one key within the hour that the clocks show twice: `fail` their table, or take
    them in the order of their times, `by_clock`."""
    allow_empty: bool = False
    """An empty snapshot may delete everything."""
    max_deleted_share: Share | None = None
    """The share of a table that one delivery may delete. Default: half."""
    reads_warehouse: bool = False
    """Its source is a table that a model of this project builds."""
    dated_snapshots: bool = False
    """All rows of one timestamp are a whole snapshot."""
    tests: Annotated[tuple[DataTest, ...], AddedLater()] = ()
    """What its rows must be like, before any table is written from them."""
    acknowledged: Annotated[dict[str, str], ExpandedOnUse()] = {}
    """The schema gate's accepted findings: issue id, and why."""
    at: Location | None = None
    portion: Portion | None = pydantic.Field(default=None, exclude=True)
    """What this run reads of an incremental feed."""
    tested_parts: Annotated[tuple["Feed", ...], AddedLater()] = pydantic.Field((), exclude=True)
    """The feeds with tests that it is made from, at any depth."""
    personal_fields: Annotated[tuple[str, ...], AddedLater()] = pydantic.Field((), exclude=True)
    """In an opened model, these names take the place of its fields' `personal`."""

    @property
    def cursor(self) -> str | None:
        return self.incremental.cursor if self.incremental else None

    @property
    def is_by_file(self) -> bool:
        """Whether each file is a delivery of its own."""
        return self.source.has_files and self.incremental is not None and not self.cursor

    @property
    def tested_fields(self) -> tuple[str, ...] | None:
        """Those of its fields that its tests need. None if their SQL may name any."""
        if any(test.where or (test.sql and THIS in test.sql.query) for test in self.tests):
            return None
        names = [name for test in self.tests for name in test.fields]
        if self.tests:
            names += [*self.primary_key, *([self.operation.field] if self.operation else [])]
        return tuple(filter(self.field, names))

    def is_row_number(self, name: str) -> bool:
        return self.row_number is not None and self.row_number.field.lower() == name.lower()

    def field(self, name: str) -> Field | None:
        """One of the source's `fields`, or the row number."""
        if self.row_number and self.is_row_number(name):
            return Field(name=self.row_number.field, type=DataType(kind=Kind.INTEGER))
        return next((field for field in self.fields if field.name.lower() == name.lower()), None)
