"""Feeds: named rows that come from outside a model, and where they are read."""

from typing import Annotated, Any, Literal

from vaultflow.core.model.base import ExpandedOnUse, Form, Late, Location, Value
from vaultflow.core.model.types import DataType, SqlType


class Source(Value):
    """Where a feed's rows are. Each kind of source is a subclass."""

    def parts(self) -> tuple["Source", ...]:
        """The sources that this one is made from."""
        return ()


class TableSource(Source):
    connection: str
    schema_name: str | None = None
    table: str


class QuerySource(Source):
    """A query in its connection's own dialect."""

    connection: str
    sql: Late


class GeneratedSource(Source):
    """A few thousand rows that are computed instead of read, such as a calendar's."""

    def column_types(self) -> dict[str, SqlType]:
        raise NotImplementedError

    def column_values(self) -> dict[str, list[Any]]:
        raise NotImplementedError


class Format(Value):
    """How a field's values are spelled as text. `mask` is a Java date or number pattern."""

    mask: str | None = None
    decimal: str | None = None
    grouping: str | None = None
    currency: str | None = None
    locale: str | None = None
    time_zone: str | None = None
    trim: Literal["left", "right", "both"] | None = None


class Field(Value):
    form = Form(short="type")

    name: str
    type: DataType = DataType()
    source_name: str | None = None
    format: Format = Format()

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
    constraint: str | None = None


class Feed(Value):
    """With no `fields`, the feed has whatever columns its source has, in their own types."""

    name: str
    source: Source
    fields: tuple[Field, ...] = ()
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ParentKey, ...] = ()
    record_source: str | None = None
    record_source_field: str | None = None
    group: str | None = None
    full_snapshot: bool = False
    order_by: str | None = None
    timestamp: str | None = None
    allow_empty: bool = False
    dated_snapshots: bool = False
    acknowledged: Annotated[dict[str, str], ExpandedOnUse()] = {}
    at: Location | None = None

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name.lower() == name.lower()), None)
