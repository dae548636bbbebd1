"""The files of a folder, as feeds."""

from pathlib import Path

from vaultflow.core.engines.connections import Connections
from vaultflow.core.feeds.csv_files import CsvReader
from vaultflow.core.feeds.csv_layout import SAMPLE_ROWS, HeaderError, find_layout
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.sources import CsvSource, ParquetSource
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.starter.found import Found, declared_type, named_fields
from vaultflow.core.starter.names import Names

_SUFFIXES = (".csv", ".tsv", ".parquet")


def discover_files(
    place: Path, encoding: str, connections: Connections
) -> tuple[list[Found], list[str]]:
    """Also gives a sentence on each entry that has no feed. A CSV's fields are still text."""
    if not place.exists():
        problem = "--from names no folder that exists, and no database URL"
        raise VaultflowError(problem, "A URL is written as postgresql://user@host/database.")
    entries = sorted(place.iterdir()) if place.is_dir() else [place]
    entries = [entry for entry in entries if not entry.name.startswith((".", "~$"))]
    files = [entry for entry in entries if entry.is_file() and entry.suffix.lower() in _SUFFIXES]
    if not files:
        problem = f"{place} has no file that ends in {', '.join(_SUFFIXES)}"
        raise VaultflowError(problem, "Name the folder that holds them, or a database URL.")
    names = Names()
    found = [_of_file(names.new(file.stem), file, encoding, connections) for file in files]
    others = [entry.name for entry in entries if entry not in files]
    return found, [f"{name} is not a CSV or Parquet file, and has no feed" for name in others]


def _of_file(name: str, file: Path, encoding: str, connections: Connections) -> Found:
    feed = Feed(
        name=name, source=ParquetSource(file=str(file)), full_snapshot=True, at=Location(file=file)
    )
    if file.suffix.lower() == ".parquet":
        columns = open_reader(feed, connections).describe(None)
        types = {column.name: declared_type(column.type) for column in columns}
        return Found(feed.but(fields=named_fields(types)), name)
    source = CsvSource(file=str(file), encoding=encoding)
    head = CsvReader(feed.but(source=source), connections).head(file)
    try:
        header, _ = find_layout(head, source, None)
        if header is None:
            raise HeaderError("the file is empty", "Remove it, or add its header.", 1)
    except HeaderError as failure:
        at = Location(file=file, line=failure.line)
        raise VaultflowError(failure.problem, failure.remedy, at) from None
    # Each load sees for itself whether a blank follows the delimiter.
    source = source.but(delimiter=header.syntax.written.rstrip(" "))
    names = [cell.strip() for cell in header.record.cells]
    fields = named_fields(dict.fromkeys(filter(None, names), DataType(kind=Kind.STRING)))
    found = Found(feed.but(source=source, fields=fields), name)
    rows = header.rows_from(header.record.end, SAMPLE_ROWS)
    filled = {n for row in rows for n, cell in enumerate(row) if cell.strip()}
    if unnamed := [n for n in filled if not names[n]]:
        found.decisions[""] = (
            f"column {min(unnamed) + 1} of the file has no name, and is not loaded. "
            "To load it, name it there and add it to the fields."
        )
    return found
