"""JSON Lines files: one object in each line, whose keys bind to the fields by name.

Python's own parser reads them. Arrow's would round decimals and large integers to doubles, and
refuse a key whose values have several types.
"""

import json
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from io import TextIOWrapper
from itertools import repeat
from pathlib import Path
from types import NoneType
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
_FLAGS = {True: Typed("true"), False: Typed("false")}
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
        keys = filter(None, self.keys(file))
        declared = {field.column.lower(): field.column for field in self.feed.fields}
        return [key if self._is_declared(key) else declared.get(key.lower(), key) for key in keys]

    def keys(self, file: Path) -> dict[str, bool]:
        """Each key of the file, and whether every line has it, in some letter case."""
        keys: dict[str, None] = {}
        in_all: set[str] | None = None
        for first, lines in self._blocks(file):
            rows = _roughly_parsed(lines) or self._batch(file, first, lines).rows
            for own in dict.fromkeys(map(tuple, rows)):
                keys |= dict.fromkeys(own)
                lower = set(map(str.lower, own))
                in_all = lower if in_all is None else in_all & lower
        return {key: key.lower() in (in_all or ()) for key in keys}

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
        with closing(self._blocks(file)) as blocks:
            for first, lines in blocks:
                for line, text in enumerate(lines, first):
                    found.update(map(str.lower, self._parsed(text, file, line) or ()))
                    if needed <= found:
                        return found
        return found

    def read_file(self, file: Path, names: Sequence[str]) -> Generator[Chunk, None, None]:
        for first, lines in self._blocks(file):
            if not (batch := self._batch(file, first, lines)).rows:
                continue
            keys = set[str]().union(*batch.rows)
            arrays = [self._cells(file, batch, name, keys) for name in names]
            yield Chunk(arrays, partial(_place, file, batch.lines))

    def _cells(self, file: Path, batch: _Batch, name: str, keys: set[str]) -> pa.Array:
        """Of the key of that name. A line that lacks it may have it in another letter case."""
        values = list(map(dict.get, batch.rows, repeat(name)))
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
        texts = values
        if not set(map(type, values)) <= {str, Typed, NoneType}:
            texts = [v if v is None or isinstance(v, str) else _cell_text(v) for v in values]
        try:
            return cells_of(texts)
        except UnicodeEncodeError as failure:
            raise self.fault(
                f"finds half of a surrogate pair, such as \\ud83d, in the key '{name}'",
                "Correct the text, which was cut in the middle of a character.",
                Location(file=file, line=batch.lines[texts.index(failure.object)]),
            ) from None

    def _batch(self, file: Path, first: int, lines: list[str]) -> _Batch:
        batch = _Batch([], [])
        for line, text in enumerate(lines, first):
            if (row := self._parsed(text, file, line)) is not None:
                batch.rows.append(row)
                batch.lines.append(line)
        return batch

    def _blocks(self, file: Path) -> Generator[tuple[int, list[str]], None, None]:
        """Lines with any line ends, and the number of the first."""
        if self.text_start(file).startswith(UTF16_MARKS):
            problem = "finds a file that begins with the mark of UTF-16"
            raise self.fault(problem, "Save it as UTF-8.", Location(file=file, line=1))
        first, lines, size = 1, list[str](), 0
        with self.unpacked(file) as stream:
            # Bytes that are not UTF-8 are refused later, with their line.
            decoded = TextIOWrapper(stream, "utf-8", errors="surrogateescape")
            for text in iter(partial(decoded.readline, MAX_LINE_SIZE), ""):
                lines.append(text)
                size += len(text)
                if len(lines) >= _BATCH_ROWS or size >= _BATCH_BYTES:
                    yield first, lines
                    first, lines, size = first + len(lines), [], 0
        if lines:
            yield first, lines

    def _parsed(self, text: str, file: Path, line: int) -> dict[str, Any] | None:
        """None for a blank line."""
        remedy, size = _ONE_PER_LINE, len(text)
        try:
            if not text.isascii():
                text.encode()  # Fails for a byte that could not be decoded.
            # Files that were joined keep their byte-order marks.
            text = text.removeprefix("\ufeff")
            if not text.strip():
                return None
            if text.lstrip().startswith("{"):
                row: dict[str, Any] = _decode(text)
                return row
            found = "a JSON array" if text.lstrip().startswith("[") else f"'{text.strip()[:40]}'"
            problem = f"finds {found} where a JSON object should be"
        except UnicodeEncodeError:
            problem, remedy = "finds bytes that are not UTF-8", "Save the file as UTF-8."
        except json.JSONDecodeError as failure:
            problem = (
                f"finds a line that is no JSON object: {failure.msg}, at column {failure.pos + 1}"
            )
        except _RepeatedKeyError as failure:
            problem, remedy = f"finds the key '{failure}' twice in one object", "Remove one."
        except RecursionError:
            problem, remedy = "finds JSON that is nested too deeply", "Flatten it."
        if size == MAX_LINE_SIZE:
            problem, remedy = f"finds a line of over {MAX_LINE_SIZE // 2**20} MB", _ONE_PER_LINE
        raise self.fault(problem, remedy, Location(file=file, line=line))


def _roughly_parsed(lines: list[str]) -> list[dict[str, Any]] | None:
    """In one call, which is several times faster, and good for keys only. None if in doubt."""
    try:
        rows: list[Any] = json.loads(f"[{','.join(lines)}]".encode())
    except (ValueError, RecursionError):
        return None
    return rows if len(rows) == len(lines) and set(map(type, rows)) == {dict} else None


def _cell_text(value: object) -> str:
    return _FLAGS[value] if isinstance(value, bool) else _json_text(value)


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
