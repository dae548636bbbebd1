"""The fields that a file's path gives: Hive's `day=...` folders, and the time in its name."""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

from vaultflow.core.feeds.reader import Chunk, Reader, ValuePlace
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.feeds import FILE_TIMESTAMP, Feed
from vaultflow.core.model.sources import FileSource
from vaultflow.core.model.types import TEXT, TIMESTAMP
from vaultflow.core.sql.tables import Column

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def may_have_path_fields(feed: Feed) -> bool:
    source = feed.source
    if not isinstance(source, FileSource):
        return False
    is_partitioned = source.subfolders or "=" in (source.folder or source.file or "")
    return bool(feed.timestamp_from_name or is_partitioned)


def _partitions(file: Path) -> dict[str, str | None]:
    pairs = (unquote(part).partition("=") for part in file.parent.parts)
    return {
        key.lower(): None if text == _HIVE_NULL else text for key, equals, text in pairs if equals
    }


def time_in_name(reader: Reader, file: Path) -> str:
    named, source = reader.feed.timestamp_from_name, reader.feed.source
    assert named and isinstance(source, FileSource)
    name = file.relative_to(source.folder).as_posix() if source.folder else file.name
    if not (found := re.search(named.pattern, name)) or not found[1 if found.groups() else 0]:
        problem = f"finds no time in this file's name, by the pattern '{named.pattern}'"
        remedy = "Rename the file, leave it out with `include`, or correct the pattern."
        raise reader.fault(problem, remedy, Location(file=file))
    return found[1 if found.groups() else 0]


def time_of_name(reader: Reader, file: Path) -> datetime:
    import pyarrow as pa

    from vaultflow.core.feeds.arrays import MaskError
    from vaultflow.core.feeds.values import converter

    text, field = time_in_name(reader, file), reader.feed.field(FILE_TIMESTAMP)
    assert field is not None
    try:
        time: datetime = converter(field, TIMESTAMP, reader.connections.time_zone)(
            pa.array([text])
        )[0].as_py()
    except (ValueError, MaskError) as failure:
        problem = f"cannot read '{text}' in this file's name as a time: {failure}"
        raise reader.fault(problem, "Correct the name, or the mask.", Location(file=file)) from None
    return time


class PathFields(Reader):
    """A column that the files themselves have beats a folder of that name."""

    def __init__(self, whole: Reader, open_reader: Callable[[Feed], Reader]) -> None:
        super().__init__(whole.feed, whole.connections)
        self._whole, self._open = whole, open_reader

    def files(self) -> dict[Path, int]:
        return self._whole.files()

    def _without(self, names: set[str]) -> Reader:
        fields = (field for field in self.feed.fields if field.column.lower() not in names)
        return self._open(self.feed.but(fields=tuple(fields)))

    @cached_property
    def names(self) -> set[str]:
        """In lower case."""
        names = {FILE_TIMESTAMP} if self.feed.timestamp_from_name else set()
        keys = [_partitions(file).keys() for file in self.files()]
        in_files = self._without(names)
        for field in self.feed.fields:
            if keys and all(field.column.lower() in own for own in keys):
                try:
                    in_files.describe([field.column])
                except VaultflowError:
                    names = names | {field.column.lower()}
        return names

    @cached_property
    def inner(self) -> Reader:
        """Of the other fields."""
        return self._without(self.names)

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        own = [Column(f.column, TEXT) for f in self.feed.fields if f.column.lower() in self.names]
        others = None if names is None else self._in_files(names)
        return self.pick([*self.inner.describe(others), *own], names)

    def _in_files(self, names: Sequence[str]) -> list[str]:
        """At least one, to count the rows by."""
        others = [name for name in names if name.lower() not in self.names]
        return others or [self.inner.all_fields()[0].column]

    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        import pyarrow as pa

        assert isinstance(self.source, FileSource)
        others, nulls = self._in_files(names), {text.strip() for text in self.source.nulls}
        with closing(self.inner.read(others)) as chunks:
            for chunk in chunks:
                assert chunk.file is not None
                texts, size = _partitions(chunk.file), len(chunk.arrays[0])
                texts |= {
                    key: None for key, text in texts.items() if text and text.strip() in nulls
                }
                if self.feed.timestamp_from_name:
                    texts[FILE_TIMESTAMP] = time_in_name(self, chunk.file)
                positions = [others.index(name) if name in others else None for name in names]
                arrays = [
                    pa.repeat(pa.scalar(texts[name.lower()], pa.string()), size)
                    if position is None
                    else chunk.arrays[position]
                    for name, position in zip(names, positions, strict=True)
                ]
                yield replace(chunk, arrays=arrays, place=partial(_place, chunk, positions))


def _place(chunk: Chunk, positions: list[int | None], row: int, array: int) -> ValuePlace:
    assert chunk.file is not None
    if (position := positions[array]) is None:
        return ValuePlace(Location(file=chunk.file), "the file's path")
    return chunk.place(row, position)
