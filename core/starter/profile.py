"""What only the rows can tell of a column: its type, and whether blanks pad its values."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from vaultflow.core.engines.connections import Connections
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.feeds.typed import TypedReader
from vaultflow.core.model.feeds import Format
from vaultflow.core.model.sources import CsvSource
from vaultflow.core.model.types import Kind
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import is_code
from vaultflow.core.starter.spellings import TypeGuess

log = logging.getLogger("vaultflow")


@contextmanager
def profiled(everything: list[Found], connections: Connections) -> Iterator["Scratch"]:
    """Reads every row of these feeds into a scratch database on disk, and types their fields."""
    with (
        tempfile.TemporaryDirectory(prefix="vaultflow-init-") as folder,
        closing(duckdb.connect(Path(folder, "profile.duckdb"))) as database,
    ):
        scratch = Scratch(database)
        for found in everything:
            log.info("Reading %s.", found.feed.name)
            scratch.copy(found, connections)
        yield scratch


class Scratch:
    """A table for each feed, with a column of trimmed text for each field. Missing is NULL.

    Feeds and fields have plain names, so quotes around them are enough.
    """

    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self.database = database
        # How many different rows each feed has.
        self.counts: dict[str, int] = {}

    def copy(self, found: Found, connections: Connections) -> None:
        feed = found.feed
        names = [field.name for field in feed.fields]
        guesses = {
            position: TypeGuess(field)
            for position, field in enumerate(feed.fields)
            if isinstance(feed.source, CsvSource) and not is_code(field.name)
        }
        # The values are stored trimmed, with a hash of the row as it was written.
        texts = [f"""NULLIF(trim("{name}"::VARCHAR), '') AS "{name}\"""" for name in names]
        texts.append(f"hash({_listed(names)})")
        layout = ", ".join(f'"{name}" VARCHAR' for name in names)
        self.database.execute(f'CREATE TABLE "{feed.name}" ({layout}, "As written" UBIGINT)')
        reader = TypedReader(open_reader(feed, connections), feed.fields)
        with closing(reader.read(names)) as chunks:
            for chunk in chunks:
                for position, guess in guesses.items():
                    guess.see(chunk.arrays[position])
                self.database.register("The batch", pa.Table.from_arrays(chunk.arrays, names))
                self.database.execute(
                    f'INSERT INTO "{feed.name}" SELECT {", ".join(texts)} FROM "The batch"'
                )
        self.counts[feed.name] = self._value(
            f'SELECT count(DISTINCT hash({_listed(names)})) FROM "{feed.name}"'
        )
        fields = list(feed.fields)
        for position, guess in guesses.items():
            fields[position], decision = guess.result()
            if decision:
                found.decisions[names[position]] = decision
        found.feed = feed.but(fields=tuple(fields))
        as_written = self._value(f'SELECT count(DISTINCT "As written") FROM "{feed.name}"')
        if as_written > self.counts[feed.name]:
            _trim_texts(found)

    def _value(self, query: str) -> int:
        return int(self.database.execute(query).fetchall()[0][0])


def _listed(names: tuple[str, ...] | list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _trim_texts(found: Found) -> None:
    """Rows that differ only in blanks would be conflicting rows for their key."""
    fields = (
        field.but(format=Format(trim="both")) if field.type.kind is Kind.STRING else field
        for field in found.feed.fields
    )
    found.feed = found.feed.but(fields=tuple(fields))
    why = "its texts are trimmed, since some rows repeat but for the blanks around a value."
    found.decisions[""] = " ".join(filter(None, (found.decisions.get(""), why)))
