"""Copying feeds into a scratch database, and what their rows tell of each column on the way."""

import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.draft.words import is_secret
from vaultflow.core.engines.connections import Connections
from vaultflow.core.feeds.arrays import empty_as_null
from vaultflow.core.feeds.cells import CELLS
from vaultflow.core.feeds.errors import CellError, TotalsError
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.feeds.reader import Chunk, ValuePlace
from vaultflow.core.feeds.typed import TypedReader
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.feeds import Feed, Format
from vaultflow.core.model.sources import CsvSource, ExcelSource, JsonLinesSource
from vaultflow.core.model.types import Kind
from vaultflow.core.starter.deliveries import FILE, note_files
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import is_code, quoted
from vaultflow.core.starter.nulls import propose_nulls
from vaultflow.core.starter.spellings import TypeGuess

# Beyond this, the scratch database works in the temporary folder.
_MEMORY = "500MB"
# A hash of the row before it was trimmed.
_AS_WRITTEN = '"As written"'


@contextmanager
def scratch_database() -> Iterator["Scratch"]:
    with tempfile.TemporaryDirectory(prefix="vaultflow-init-") as folder:
        database = duckdb.connect(config={"memory_limit": _MEMORY, "temp_directory": folder})
        with closing(database):
            yield Scratch(database)


@dataclass
class _Seen:
    """What one pass over a feed has shown."""

    guesses: dict[str, TypeGuess]
    # The field that is likeliest to be the key, and the first place where it is empty.
    key: str
    gap: Callable[[], ValuePlace] | None = None
    # The fields with blanks around a value, or with an empty text.
    padded: set[str] = field(default_factory=set)
    files: dict[int, Path] = field(default_factory=dict)


class Scratch:
    """A table for each feed, with a column of trimmed text for each field. Missing is NULL.

    Feeds and fields have plain names, so quotes around them are enough.
    """

    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self.database = database
        # How many different rows each feed has.
        self.counts: dict[str, int] = {}
        # By feed: the fields whose values it holds otherwise than a load reads them.
        self.padded: dict[str, set[str]] = {}

    def copy(self, found: Found, connections: Connections) -> None:
        """Reads every row of the feed, and types its fields."""
        seen = None
        while seen is None:
            try:
                seen = self._fill(found, connections)
            except VaultflowError as refusal:
                if not _settle(found, refusal):
                    raise
        nulls = propose_nulls(found, seen.guesses, self.database)
        _type_fields(found, seen.guesses, nulls)
        if len(seen.files) > 1:
            note_files(found, seen.files, self.database)
        feed = found.feed
        self.counts[feed.name] = self._value(
            f'SELECT count(DISTINCT hash({_listed(feed)})) FROM "{feed.name}"'
        )
        as_written = f'SELECT count(DISTINCT {_AS_WRITTEN}) FROM "{feed.name}"'
        self.padded[feed.name] = seen.padded
        if seen.padded and self._value(as_written) > self.counts[feed.name]:
            _trim_texts(found)
        if seen.gap:
            self._name_spoiling_line(found, seen.key, seen.gap)

    def _fill(self, found: Found, connections: Connections) -> _Seen:
        feed = found.feed
        names = [field.name for field in feed.fields]
        # A secret stays text, and nothing looks at its values, so no comment can quote one.
        guesses = {
            field.name: TypeGuess(field)
            for field in feed.fields
            if field.name in found.untyped and not any(map(is_secret, (field.name, field.column)))
        }
        seen = _Seen(guesses, key=next(filter(is_code, names), names[0]))
        layout = ", ".join(f'"{name}" VARCHAR' for name in names)
        self.database.execute(
            f'CREATE OR REPLACE TABLE "{feed.name}" ({layout}, {_AS_WRITTEN} UBIGINT, "{FILE}" INT)'
        )
        with closing(_chunks(feed, connections)) as chunks:
            for chunk in chunks:
                self._insert(feed, chunk, seen)
        return seen

    def _insert(self, feed: Feed, chunk: Chunk, seen: _Seen) -> None:
        batch: dict[str, pa.Array] = {}
        for position, (column, array) in enumerate(zip(feed.fields, chunk.arrays, strict=True)):
            values, is_typed = array.flatten() if array.type == CELLS else (array, None)
            trimmed = values
            if values.type == pa.string():
                trimmed = empty_as_null(pc.ascii_trim_whitespace(values))
                if column.name not in seen.padded and not trimmed.equals(values):
                    seen.padded.add(column.name)
            batch[column.name], batch[f"Written {position}"] = trimmed, values
            if column.name in seen.guesses:
                seen.guesses[column.name].see(trimmed, is_typed)
            if column.name == seen.key and trimmed.null_count and not seen.gap:
                # Counting a file's lines is slow, so it waits until the line is known to matter.
                seen.gap = partial(chunk.place, pc.index(trimmed.is_null(), True).as_py(), position)
        if chunk.file:
            seen.files[chunk.file_number] = chunk.file
        written = ", ".join(f'"Written {position}"' for position in range(len(feed.fields)))
        self.database.register("The batch", pa.table(batch))
        self.database.execute(
            f'INSERT INTO "{feed.name}" '
            f'SELECT {_listed(feed)}, hash({written}), {chunk.file_number} FROM "The batch"'
        )

    def _name_spoiling_line(self, found: Found, key: str, gap: Callable[[], ValuePlace]) -> None:
        feed = found.feed
        gaps = self._value(f'SELECT count(*) - count("{key}") FROM "{feed.name}"')
        if gaps != 1 or self.counts[feed.name] < 3:
            return
        if (
            self._value(f'SELECT count(DISTINCT "{key}") FROM "{feed.name}"') + 1
            < self.counts[feed.name]
        ):
            return
        at, words = gap()
        place = f"{words} of {at.file.name}" if at and feed.source.has_files else "one row"
        found.decide(
            "",
            f"{key} is empty in {place}, and tells all other rows apart. If it is the key, fill "
            "that in, or remove the line if it is a note or a total, and run init again.",
        )

    def _value(self, query: str) -> int:
        return int(self.database.execute(query).fetchall()[0][0])


def _chunks(feed: Feed, connections: Connections) -> Generator[Chunk, None, None]:
    reader = open_reader(feed, connections)
    if isinstance(feed.source, ExcelSource | JsonLinesSource):
        # As cells, which tell the number 12 from the text "12".
        return reader.read([field.column for field in feed.fields])
    return TypedReader(reader, feed.fields).read([field.name for field in feed.fields])


def _listed(feed: Feed) -> str:
    return quoted(field.name for field in feed.fields)


def _settle(found: Found, refusal: VaultflowError) -> bool:
    """Some refusals ask for a line in the feed, which nobody can add before it is written."""
    source, at = found.feed.source, refusal.at
    if at is None or not isinstance(source, CsvSource | ExcelSource):
        return False
    place = f"line {at.line} of {at.file.name}"
    if isinstance(refusal, TotalsError) and source.totals == "fail":
        source = source.but(totals="skip")
        why = f"{place} looks like totals, so such lines are left out. If it is a row, write "
        why += "`totals: load`."
    elif isinstance(refusal, CellError) and refusal.text not in source.nulls:
        source = source.but(nulls=(*source.nulls, refusal.text))
        why = f"{place} has the error {refusal.text}, which `nulls` makes a missing value. If it "
        why += f"should fail a load instead, remove {refusal.text} from `nulls`."
    else:
        return False
    found.feed = found.feed.but(source=source)
    found.decide("", why)
    return True


def _type_fields(found: Found, guesses: dict[str, TypeGuess], nulls: tuple[str, ...]) -> None:
    fields = {field.name: field for field in found.feed.fields}
    for name, guess in guesses.items():
        if not is_code(name):
            fields[name], decision = guess.result(nulls)
            if decision:
                found.decisions[name] = decision
    found.feed = found.feed.but(fields=tuple(fields.values()))


def _trim_texts(found: Found) -> None:
    """Rows that differ only in blanks would be conflicting rows for their key."""
    fields = (
        field.but(format=Format(trim="both")) if field.type.kind is Kind.STRING else field
        for field in found.feed.fields
    )
    found.feed = found.feed.but(fields=tuple(fields))
    found.decide(
        "", "its texts are trimmed, since some rows repeat but for the blanks around a value."
    )
