"""JSON Lines files: one object in each line, whose keys bind to the fields by name.

Python's own parser reads them. Arrow's would round decimals and large integers to doubles, and
refuse a key whose values have several types.
"""

import json
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from vaultflow.core.feeds.cell_files import CellReader
from vaultflow.core.feeds.cells import Typed, cells_of
from vaultflow.core.feeds.packing import UTF16_MARKS
from vaultflow.core.feeds.reader import OPEN_SCALE, Chunk, ValuePlace
from vaultflow.core.model.base import Location, choices
from vaultflow.core.model.sources import JsonLinesSource

MAX_LINE_SIZE = 32 * 2**20
_BATCH_ROWS, _BATCH_BYTES = 20_000, 8 * 2**20
_ONE_PER_LINE = "Write one whole object in each line, with nothing between the lines."
_quoted = json.JSONEncoder(ensure_ascii=False).encode


class _RepeatedKeyError(Exception):
    pass


class _Batch(NamedTuple):
    rows: list[dict[str, Any]]
    lines: list[int]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise _RepeatedKeyError(next(key for key in found if keys.count(key) > 1))
    return found


# Numbers keep the digits that they were written with.
_decode = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=Typed, parse_int=Typed, parse_constant=str
).decode


class JsonLinesReader(CellReader):
    source: JsonLinesSource
    most_decimals = OPEN_SCALE

    def column_names(self, file: Path) -> list[str]:
        keys: dict[str, None] = {}
        for batch in self._batches(file):
            keys |= dict.fromkeys(key for row in batch.rows for key in row)
        declared = {field.column.lower(): field.column for field in self.feed.fields}
        return [key if self._is_declared(key) else declared.get(key.lower(), key) for key in keys]

    def _is_declared(self, key: str) -> bool:
        return any(field.column == key for field in self.feed.fields)

    def require(self, names: Sequence[str]) -> None:
        """Writers such as Spark leave out nulls, so one file of several may lack a key.

        It may not if it has an unknown key of its own, which may be that one under a new name.
        """
        optional = {name.lower() for name in self.source.optional}
        needed = {name.lower(): name for name in names if name.lower() not in optional}
        keys = {file: found for file in self.files() if (found := self._keys(file, set(needed)))}
        declared = {field.column.lower() for field in self.fields}
        for key, name in needed.items():
            with_it = [found for found in keys.values() if key in found]
            known = declared.union(*with_it)
            for file, found in keys.items():
                if key not in found and (not with_it or found - known):
                    raise self.fault(
                        f"needs the key '{name}', which no line of this file has",
                        f"{choices(name, found, 'keys')}\n  If a delivery may lack it, add "
                        f"`optional: [{_quoted(name)}]` to the feed's source.",
                        Location(file=file),
                    )

    def _keys(self, file: Path, needed: set[str]) -> set[str]:
        """In lower case, up to the line by which all that are needed have been seen."""
        found: set[str] = set()
        with closing(self._objects(file)) as objects:
            for _, _, row in objects:
                found.update(map(str.lower, row))
                if needed <= found:
                    break
        return found

    def read_file(self, file: Path, names: Sequence[str]) -> Generator[Chunk, None, None]:
        for batch in self._batches(file):
            keys = set[str]().union(*batch.rows)
            arrays = [self._cells(file, batch, name, keys) for name in names]
            yield Chunk(arrays, partial(_place, file, batch.lines))

    def _cells(self, file: Path, batch: _Batch, name: str, keys: set[str]) -> pa.Array:
        """Of the key of that name. A line that lacks it may have it in another letter case."""
        values = [row.get(name) for row in batch.rows]
        alike = [key for key in sorted(keys - {name}) if key.lower() == name.lower()]
        if others := [key for key in alike if not self._is_declared(key)]:
            for position, row in enumerate(batch.rows):
                present = [] if name in row else [key for key in others if key in row]
                if len(present) > 1:
                    at = Location(file=file, line=batch.lines[position])
                    problem = f"finds both '{present[0]}' and '{present[1]}' for the key '{name}'"
                    raise self.fault(problem, "Spell the field as its key is.", at)
                if present:
                    values[position] = row[present[0]]
        texts = [v if v is None or isinstance(v, str) else _cell_text(v) for v in values]
        try:
            return cells_of(texts)
        except UnicodeEncodeError as failure:
            raise self.fault(
                f"finds half of a surrogate pair, such as \\ud83d, in the key '{name}'",
                "Correct the text, which was cut in the middle of a character.",
                Location(file=file, line=batch.lines[texts.index(failure.object)]),
            ) from None

    def _batches(self, file: Path) -> Iterator[_Batch]:
        batch, batch_size = _Batch([], []), 0
        for line, size, row in self._objects(file):
            batch.rows.append(row)
            batch.lines.append(line)
            batch_size += size
            if len(batch.rows) >= _BATCH_ROWS or batch_size >= _BATCH_BYTES:
                yield batch
                batch, batch_size = _Batch([], []), 0
        if batch.rows:
            yield batch

    def _objects(self, file: Path) -> Generator[tuple[int, int, dict[str, Any]], None, None]:
        """Each with the number and the size of its line."""
        if self.text_start(file).startswith(UTF16_MARKS):
            problem = "finds a file that begins with the mark of UTF-16"
            raise self.fault(problem, "Save it as UTF-8.", Location(file=file, line=1))
        with self.unpacked(file) as stream:
            for line, data in enumerate(iter(partial(stream.readline, MAX_LINE_SIZE), b""), 1):
                if (row := self._parsed(data, file, line)) is not None:
                    yield line, len(data), row

    def _parsed(self, data: bytes, file: Path, line: int) -> dict[str, Any] | None:
        """None for a blank line."""
        remedy = _ONE_PER_LINE
        try:
            # Files that were joined keep their byte-order marks.
            text = data.decode().removeprefix("\ufeff")
            if not text.strip():
                return None
            if text.lstrip().startswith("{"):
                row: dict[str, Any] = _decode(text)
                return row
            found = "a JSON array" if text.lstrip().startswith("[") else f"'{text.strip()[:40]}'"
            problem = f"finds {found} where a JSON object should be"
        except UnicodeDecodeError:
            problem, remedy = "finds bytes that are not UTF-8", "Save the file as UTF-8."
        except json.JSONDecodeError as failure:
            problem = (
                f"finds a line that is no JSON object: {failure.msg}, at column {failure.pos + 1}"
            )
        except _RepeatedKeyError as failure:
            problem, remedy = f"finds the key '{failure}' twice in one object", "Remove one."
        except RecursionError:
            problem, remedy = "finds JSON that is nested too deeply", "Flatten it."
        if len(data) == MAX_LINE_SIZE:
            problem, remedy = f"finds a line of over {MAX_LINE_SIZE // 2**20} MB", _ONE_PER_LINE
        raise self.fault(problem, remedy, Location(file=file, line=line))


def _cell_text(value: object) -> str:
    text = _json_text(value)
    return Typed(text) if isinstance(value, bool) else text


def _json_text(value: object) -> str:
    """Without spaces, and with numbers as they were written, which `json.dumps` cannot do.

    It keeps a stack of its own, so that it can write whatever depth the parser has read.
    """
    written: list[str] = []
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, Typed):
            written.append(item)
        elif isinstance(item, dict):
            written.append("{")
            waiting.append(Typed("}"))
            for position, key in reversed(list(enumerate(item))):
                waiting += [item[key], Typed(f"{',' if position else ''}{_quoted(key)}:")]
        elif isinstance(item, list):
            written.append("[")
            waiting.append(Typed("]"))
            for position, element in reversed(list(enumerate(item))):
                waiting += [element, Typed("," if position else "")]
        else:
            written.append(_quoted(item))
    return "".join(written)


def _place(file: Path, lines: list[int], row: int, _: int) -> ValuePlace:
    return ValuePlace(Location(file=file, line=lines[row]), f"line {lines[row]}")
