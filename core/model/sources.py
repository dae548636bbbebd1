"""The sources beyond one table or query: files, Iceberg tables, and sources made from others."""

from typing import Annotated, ClassVar, Literal

from pydantic import SecretStr

from vaultflow.core.model.base import AddedLater, Late, Value
from vaultflow.core.model.feeds import Feed, Field, Source


class FileSource(Source):
    """One `file`, or those in `folder` whose whole name matches the regular expressions."""

    has_files: ClassVar[bool] = True

    file: str | None = None
    """The one file to read, from the project's folder or as `s3://bucket/key`."""
    folder: str | None = None
    """The folder whose files are read, in place of one `file`."""
    include: str | None = None
    r"""Read only the files whose whole name fits this regular expression, such as `.*\.csv`."""
    exclude: str | None = None
    """Leave out the files whose whole name fits this regular expression."""
    subfolders: bool = False
    """Also read the files in the folders below `folder`."""
    required: bool = True
    """Whether finding no file is an error."""
    nulls: Annotated[tuple[str, ...], AddedLater()] = ()
    """Texts that stand for a missing value, such as `[NA, 'NULL']`, in every field of a CSV, Excel
    or JSON Lines file."""
    s3_endpoint: str | None = None
    """The URL of an S3 server other than Amazon's."""
    s3_region: str | None = None
    """The region of the S3 bucket."""
    s3_access_key: SecretStr | None = None
    """The access key for S3. Default: the credentials that the AWS tools find."""
    s3_secret_key: SecretStr | None = None
    """The secret that goes with `s3_access_key`. Write a variable."""

    @property
    def is_on_s3(self) -> bool:
        return (self.file or self.folder or "").startswith("s3://")


class CsvSource(FileSource):
    delimiter: str = ","
    """The text between two values. It may be several characters."""
    quote: str = '"'
    """The character around a value, which is doubled inside one. `''` means that there is none."""
    escape: str = ""
    """The character that escapes the quote, the delimiter and itself."""
    encoding: str = "UTF-8"
    """The files' character encoding, which is never guessed."""
    header_lines: int = 1
    """The number of lines before the first row. 0 means that there is no header."""
    bind: Literal["name", "position"] = "name"
    """Whether fields find their columns by name or by position. Without a header, it is always by
    position."""
    totals: Literal["fail", "skip", "load"] = "fail"
    """A line that looks like totals may `fail` the feed, or it may `skip` that line or `load` it as
    a row."""


class ExcelSource(FileSource):
    """One sheet of each `.xlsx` workbook."""

    sheet: str | None = None
    """The name of the sheet. It is needed if several sheets could hold the feed's rows."""
    header_lines: int = 1
    """The number of rows before the first row of data. 0 means that there is no header."""
    bind: Literal["name", "position"] = "name"
    """Whether fields find their columns by name or by position. Without a header, it is always by
    position."""
    totals: Literal["fail", "skip", "load"] = "fail"
    """A row that looks like totals may `fail` the feed, or it may `skip` or `load` that row."""


class JsonLinesSource(FileSource):
    """One JSON object in each line. Its keys are the columns."""

    optional: tuple[str, ...] = ()
    """The keys that a whole delivery may lack. A single line may lack any key."""


class ParquetSource(FileSource):
    pass


class PathField(Field):
    """A value at a `path` in a document. Without one it is the `constant`, or a parent's column."""

    path: str | None = None
    """Where the value is, such as `$.address.city` in JSON or `../@id` in XML."""
    constant: str | None = None
    """The value that every row gets."""
    repeated: bool = False
    """With true, a NULL takes the value of the document's previous row."""


class XmlSource(FileSource):
    """One row for each element at the path `rows`."""

    rows: str
    """The path from the root to the elements that are rows, such as `/notices/notice/line`."""
    fields: tuple[PathField, ...]
    """The values to take from each of those elements."""


class IcebergSource(Source):
    catalog_uri: str
    """The URL of a REST catalog, or the SQLAlchemy URL of a SQL catalog."""
    namespace: str
    """The namespace that has the table."""
    table: str
    """The name of the table."""
    warehouse: str | None = None
    """The warehouse to ask the catalog for."""
    snapshot_id: int | None = None
    """Read this snapshot, whatever `branch` says. Default: the current one."""
    branch: str | None = None
    """Read the newest snapshot of this branch."""
    s3_endpoint: str | None = None
    """The URL of an S3 server other than Amazon's."""
    s3_access_key: SecretStr | None = None
    """The access key for the data files on S3."""
    s3_secret_key: SecretStr | None = None
    """The secret that goes with `s3_access_key`. Write a variable."""


class JsonSource(Source):
    """The rows of the JSON documents in one column of the parent."""

    parent: Feed
    """The feed that has the documents, or the name of that feed."""
    document: str
    """The parent's column that holds JSON."""
    fields: tuple[PathField, ...]
    """The values to take from each document, and the parent's columns to keep."""
    ignore_missing: bool = True
    """A path that finds nothing in a document gives NULL. With false, it is refused."""
    pad_missing: bool = True
    """An array's element that lacks the path's end gives NULL, instead of no value."""

    def part_feeds(self) -> tuple[Feed, ...]:
        return (self.parent,)


class AliasedColumn(Value):
    alias: str
    """The alias of one of the joined tables."""
    column: str
    """The name of a column of that table."""


class JoinedTable(Value):
    """One of the feeds of a join."""

    alias: str
    """The name by which `on`, `columns` and `where` refer to it."""
    feed: Feed
    """The feed that has its rows, or the name of that feed."""
    kind: Literal["LEFT", "INNER", "RIGHT", "FULL"] = "INNER"
    """How it is joined to the tables before it."""
    on: tuple[tuple[AliasedColumn, str], ...] = ()
    """The pairs that must be equal, each a column of an earlier table and a column of this one."""


class JoinSource(Source):
    """The rows of several feeds, joined."""

    tables: tuple[JoinedTable, ...]
    """The feeds to join. Each is joined to those before it."""
    columns: dict[str, AliasedColumn]
    """The columns of the result, by the names that they get."""
    where: Late = ""
    """A SQL condition over the aliases. Only the rows that meet it are read."""

    def part_feeds(self) -> tuple[Feed, ...]:
        return tuple(table.feed for table in self.tables)


class FreeSqlSource(Source):
    """A query over other feeds by their names."""

    sql: Late
    """The query, in DuckDB's SQL."""
    feeds: tuple[Feed, ...]
    """The feeds that the query names as tables."""

    def part_feeds(self) -> tuple[Feed, ...]:
        return self.feeds
