"""The sources beyond one table or query: files, Iceberg tables, and sources made from others."""

from typing import Annotated, ClassVar, Literal

from pydantic import SecretStr

from vaultflow.core.model.base import AddedLater, Late, Value
from vaultflow.core.model.feeds import Feed, Field, Source


class FileSource(Source):
    """One `file`, or those in `folder` whose whole name matches the regular expressions."""

    has_files: ClassVar[bool] = True

    file: str | None = None
    """From the project's folder, or `s3://bucket/key`."""
    folder: str | None = None
    include: str | None = None
    r"""A regular expression, such as `.*\.csv`."""
    exclude: str | None = None
    subfolders: bool = False
    required: bool = True
    """Whether finding no file is an error."""
    nulls: Annotated[tuple[str, ...], AddedLater()] = ()
    """Texts that stand for a missing value, such as `[NA, 'NULL']`, in every field of a CSV, Excel
    or JSON Lines file."""
    s3_endpoint: str | None = None
    """The URL of an S3 server other than Amazon's."""
    s3_region: str | None = None
    s3_access_key: SecretStr | None = None
    """Default: as the AWS tools find it."""
    s3_secret_key: SecretStr | None = None

    @property
    def is_on_s3(self) -> bool:
        return (self.file or self.folder or "").startswith("s3://")


class CsvSource(FileSource):
    delimiter: str = ","
    quote: str = '"'
    escape: str = ""
    encoding: str = "UTF-8"
    header_lines: int = 1
    bind: Literal["name", "position"] = "name"
    """How fields find their columns. Without a header, always by position."""
    totals: Literal["fail", "skip", "load"] = "fail"
    """A last line that looks like totals: `fail` the feed, `skip` the line, or `load` it as a
    row."""


class ExcelSource(FileSource):
    """One sheet of each `.xlsx` workbook."""

    sheet: str | None = None
    """Needed if several could hold the feed's rows."""
    header_lines: int = 1
    bind: Literal["name", "position"] = "name"
    """How fields find their columns. Without a header, always by position."""
    totals: Literal["fail", "skip", "load"] = "fail"
    """A last row that looks like totals: `fail` the feed, `skip` the row, or `load` it."""


class JsonLinesSource(FileSource):
    """One JSON object in each line. Its keys are the columns."""

    optional: tuple[str, ...] = ()
    """Keys that a whole delivery may lack. A single line may lack any."""


class ParquetSource(FileSource):
    pass


class PathField(Field):
    """A value at a `path` in a document. Without one it is the `constant`, or a parent's column."""

    path: str | None = None
    constant: str | None = None
    repeated: bool = False
    """A NULL takes the value of the document's previous row."""


class XmlSource(FileSource):
    """One row for each element at the path `rows`."""

    rows: str
    fields: tuple[PathField, ...]


class IcebergSource(Source):
    catalog_uri: str
    namespace: str
    table: str
    warehouse: str | None = None
    snapshot_id: int | None = None
    branch: str | None = None
    s3_endpoint: str | None = None
    s3_access_key: SecretStr | None = None
    s3_secret_key: SecretStr | None = None


class JsonSource(Source):
    """The rows of the JSON documents in one column of the parent."""

    parent: Feed
    """A feed, or the name of one."""
    document: str
    """The parent's column that holds JSON."""
    fields: tuple[PathField, ...]
    ignore_missing: bool = True
    pad_missing: bool = True
    """An array's element that lacks the path's end gives NULL, instead of no value."""

    def part_feeds(self) -> tuple[Feed, ...]:
        return (self.parent,)


class AliasedColumn(Value):
    alias: str
    column: str


class JoinedTable(Value):
    """`on` pairs a column of an earlier table with a column of this one."""

    alias: str
    feed: Feed
    kind: Literal["LEFT", "INNER", "RIGHT", "FULL"] = "INNER"
    on: tuple[tuple[AliasedColumn, str], ...] = ()


class JoinSource(Source):
    """The first table drives. `where` is SQL over the aliases."""

    tables: tuple[JoinedTable, ...]
    columns: dict[str, AliasedColumn]
    where: Late = ""

    def part_feeds(self) -> tuple[Feed, ...]:
        return tuple(table.feed for table in self.tables)


class FreeSqlSource(Source):
    """A query over other feeds by their names."""

    sql: Late
    feeds: tuple[Feed, ...]

    def part_feeds(self) -> tuple[Feed, ...]:
        return self.feeds
