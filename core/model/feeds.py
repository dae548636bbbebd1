"""Feeds: named rows that come from outside a model, and where they are read."""

from collections.abc import Collection
from typing import Annotated, Any, ClassVar, Literal

import pydantic

from vaultflow.core.model.base import (
    AddedLater,
    Description,
    ExpandedOnUse,
    Form,
    Late,
    Location,
    Share,
    Value,
)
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
    """The connection that has the table."""
    schema_name: str | None = None
    """The table's schema. Default: the connection's schema."""
    table: str
    """The name of the table or view."""


class DeclaredSource(Value):
    source: str
    """The first argument of `source()`, which is a name of your choice."""
    table: str
    """The second argument, which is the table's name in the database."""
    schema_name: str | None = None
    """The table's schema. Default: the connection's schema."""


class MarkedTable(Value):
    """A table that a query's template names, and the `text` that stands for it in the SQL."""

    text: str
    table: TableSource
    is_ref: bool
    """From `ref()` or `changed()`, and not from `source()`."""
    is_changed: bool = False


class QuerySource(Source):
    """A query in its connection's own dialect."""

    form = Form(implied_by=("connection", "sql"))

    connection: str
    """The connection that runs the query."""
    sql: Late
    """The query. It may be a template, with `ref()`, `source()` and `var()`."""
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
    """How a field's values are spelled as text."""

    mask: str | None = None
    """A Java pattern for dates or numbers, such as `dd/MM/yyyy` or `#,##0.00`."""
    decimal: str | None = None
    """The decimal symbol."""
    grouping: str | None = None
    """The thousands separator."""
    currency: str | None = None
    """The symbol that `¤` stands for in the mask."""
    locale: str | None = None
    """The language of the names of months and days. Only English ones can be read."""
    time_zone: str | None = None
    """The time zone of times without an offset. Default: the project's."""
    trim: Literal["left", "right", "both"] | None = None
    """Remove the blanks on this side of a string."""


class Field(Value):
    form = Form(short="type")

    name: str
    """The name by which models and tests refer to the field."""
    type: DataType = DataType()
    """The type that its values are read, hashed and stored as. Default: `string`."""
    source_name: str | None = None
    """Its column in the source. Default: its name."""
    format: Format = Format()
    """How its values are spelled, where they arrive as text."""
    personal: Annotated[bool, AddedLater()] = False
    """Whether it holds personal data, which `vaultflow erase` makes NULL for a person's key."""
    description: Description = ""
    """What it means. The columns that are copied from it inherit this."""

    @property
    def column(self) -> str:
        """Its name in the source."""
        return self.source_name or self.name


class ParentKey(Value):
    """A foreign key of the source: these `fields` hold a key of the table `parent`."""

    fields: tuple[str, ...]
    """The feed's fields that hold the key."""
    parent: str
    """The source table that they refer to."""
    parent_columns: tuple[str, ...]
    """The columns of that table, in the order of `fields`."""
    parent_schema: str | None = None
    """The schema of that table. Default: the feed's own."""
    constraint: str | None = None
    """Its name in the database."""


class Incremental(Value):
    """Reads only what is new: from the mark of a `cursor` on, or with `files`, the new files."""

    form = Form(short="by")

    by: Literal["cursor", "files"] = "cursor"
    """Whether a `cursor` tells which rows are new, or each of the `files` is loaded once."""
    cursor: str | None = None
    """The field, a time or a number, that rises whenever a row changes."""
    lookback: str | None = None
    """How far before the mark a load starts. Write a span such as `30m`, `2h` or `7d` for a time,
    and a number for a number. Default: `1h` for a time, and 0 for a number."""


class NameTimestamp(Value):
    """Where a file's name has the time of its rows."""

    pattern: str
    r"""A regular expression for a part of the path, such as `_(\d{8})\.csv`. Its first group, or
    else all of it, is the time."""
    mask: str | None = None
    """How the time is spelled, such as `yyyyMMdd`. Default: ISO 8601."""


class Operation(Value):
    """The field that says whether a row deletes its key. Case and blanks do not count in a code."""

    form = Form(short="field")

    field: str
    """The field that holds each row's code."""
    delete: tuple[str, ...] = ("D", "delete")
    """The codes of the rows that delete their key."""
    upsert: tuple[str, ...] = ("I", "U", "insert", "update", "upsert")
    """The codes of the rows that give values. A code in neither list fails the load, and `''`
    stands for NULL."""


class RowNumber(Value):
    """One more field, which completes the key of rows that have none, such as equal lines."""

    form = Form(short="field")

    field: str
    """The name of the new field. It counts from 1, in the order of the rows' values."""
    per: tuple[str, ...] = ()
    """The other fields of the key. The count starts again for each of their values."""
    by_file: bool = False
    """Count an earlier file's rows first, so that a new file changes no number."""


class Feed(Value):
    """A source with a name and typed fields. A feed that is a part of another feed's source needs
    no `fields`, and then has all of its source's columns."""

    name: str
    description: Description = ""
    """What it delivers, for the docs site."""
    source: Source
    """Where its rows are read."""
    fields: tuple[Field, ...] = ()
    """Its fields by name, in the source's order."""
    primary_key: tuple[str, ...] = ()
    """The fields that identify a row in the source, for the schema gate and for drafts."""
    foreign_keys: tuple[ParentKey, ...] = ()
    """The source's references to its other tables, for the schema gate and for drafts."""
    guessed_keys: bool = False
    """Set this if the source itself does not declare `primary_key` and `foreign_keys`. The schema
    gate then ignores them."""
    row_number: RowNumber | None = None
    """Number the rows, so that equal ones stay apart. The feed must be read whole."""
    record_source: str | None = None
    """The text that is stored with each row. Default: the feed's name."""
    record_source_field: str | None = None
    """Take the record source from this field instead."""
    group: str | None = None
    """The setting `record_source_group` loads only the feeds that have its value here."""
    full_snapshot: bool = False
    """Whether each delivery holds every row, so that a key which it lacks has been deleted."""
    operation: Operation | None = None
    """For a feed of changes, the field that says which rows delete their key."""
    incremental: Incremental | None = None
    """Read only the new rows, by a cursor or by files."""
    order_by: str | None = None
    """Of several rows for one key, the one with the highest value in this field wins."""
    conflicts: Conflicts = "fail"
    """What becomes of different rows for one key that nothing orders. `fail` fails their table, and
    `reject` rejects them all. `keep_one` loads the row with the greatest values, and rejects the
    others."""
    timestamp: str | None = None
    """Date each row by this field, not by the load date."""
    timestamp_from_name: NameTimestamp | None = None
    """Date each row by its file's name."""
    repeated_hour: RepeatedHour = "fail"
    """What becomes of several changes of one key within the hour that the clocks show twice. `fail`
    fails their table, and `by_clock` takes them in the order of their local times."""
    allow_empty: bool = False
    """With true, an empty snapshot is loaded, and marks every key as deleted."""
    max_deleted_share: Share | None = None
    """The share of a table that one delivery may delete. Default: half."""
    reads_warehouse: bool = False
    """Set this if its source is meant to be a table that a model of this project builds. The check
    otherwise refuses that."""
    dated_snapshots: bool = False
    """Whether all rows of one timestamp are a whole snapshot. A status table needs this if the feed
    has a `timestamp`."""
    tests: Annotated[tuple[DataTest, ...], AddedLater()] = ()
    """What its rows must be like, before any table is written from them."""
    acknowledged: Annotated[dict[str, str], ExpandedOnUse()] = {}
    """The schema gate's findings that you accept, each as its issue id and your reason."""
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
