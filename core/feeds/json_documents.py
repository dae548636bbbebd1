"""JSON documents in a parent's column, as rows: the lists that the paths give, zipped."""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.engines.scratch_database import JsonPaths
from vaultflow.core.feeds.arrays import empty_as_null, first_failure
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.feeds.reader import Chunk, Reader, read_as
from vaultflow.core.feeds.typed import TypedReader
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.sources import JsonSource, PathField
from vaultflow.core.model.types import TEXT, Family
from vaultflow.core.sql.tables import Column

_BATCH_DOCUMENTS = 32_768
_STEP = re.compile(
    r"""(?P<every>\.\*|\.?\[\*\])|\.?\[(?P<index>-?\d{1,9})\]|\.(?P<name>[^.\[\]()*]+)"""
    r"""|\.?\[(?:'(?P<single>[^']+)'|"(?P<double>[^"]+)")\]"""
)
# A number with more digits than a double keeps, which the JSON parser would round.
_LONG_NUMBER = r"-?\d[\d.]{16,}(?:[eE][-+]?\d+)?"


class JsonReader(Reader):
    source: JsonSource

    @cached_property
    def _parent(self) -> Reader:
        parent = self.source.parent.but(name=self.feed.name)
        return TypedReader(open_reader(parent, self.connections), parent.fields)

    @cached_property
    def _extracted(self) -> list[PathField]:
        return [field for field in self.source.fields if field.path]

    @cached_property
    def _paths(self) -> list[list[list[str | int]]]:
        return [self._segments(field) for field in self._extracted]

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        columns = self.pick([Column(field.name, TEXT) for field in self.source.fields], names)
        passed = self._passed_through([column.name for column in columns])
        document, *found = self._parent.describe([self.source.document, *passed.values()])
        if not self._paths or document.type.family not in (Family.TEXT, Family.BINARY):
            problem = f"needs a path, and JSON text in the column '{document.name}'"
            raise self.fault(problem, "Correct the JSON source's fields and its jsonFieldName.")
        types = {name: column.type for name, column in zip(passed, found, strict=True)}
        return [Column(column.name, types.get(column.name, TEXT)) for column in columns]

    def files(self) -> dict[Path, int]:
        return self._parent.files()

    def _passed_through(self, names: Sequence[str]) -> dict[str, str]:
        """The parent's column behind each of these fields that has no path."""
        return {f.name: f.column for f in self.source.fields if not f.path and f.name in names}

    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        passed = self._passed_through(names)
        parent_rows = self._parent.read([self.source.document, *passed.values()])
        with closing(JsonPaths()) as evaluator, closing(parent_rows) as chunks:
            for chunk in chunks:
                for start in range(0, len(chunk.arrays[0]), _BATCH_DOCUMENTS):
                    yield self._rows(evaluator, chunk, start, names)

    def _rows(self, evaluator: JsonPaths, chunk: Chunk, start: int, names: Sequence[str]) -> Chunk:
        documents = chunk.arrays[0][start : start + _BATCH_DOCUMENTS]

        def refusal(row: int, cause: str | ValueError) -> VaultflowError:
            at, words = chunk.place(start + row, 0)
            shown = str(documents[row])[:200]
            problem = f"cannot read the document in {words} of its parent: '{shown}' {cause}"
            return self.fault(problem, "Correct the document, or the JSON source's paths.", at)

        try:
            lists = self._lists(evaluator, documents)
        except ValueError:
            raise refusal(*first_failure(lambda d: self._lists(evaluator, d), documents)) from None
        document_of, values = self._zipped(lists, refusal)
        found = {field.name: array for field, array in zip(self._extracted, values, strict=True)}
        for name, array in zip(self._passed_through(names), chunk.arrays[1:], strict=True):
            found[name] = array.take(document_of + start)
        arrays = [found[name] for name in names]
        return Chunk(arrays, lambda row, _: chunk.place(start + document_of[row], 0))

    def _lists(self, evaluator: JsonPaths, documents: pa.Array) -> list[pa.Array]:
        texts = pc.utf8_ltrim(documents.cast(pa.string()), "\ufeff \t\r\n")
        texts, pad = empty_as_null(texts), self.source.pad_missing
        lists = evaluator.values(texts, self._paths, pad=pad)
        families = (read_as(field, TEXT).family for field in self._extracted)
        exact = [position for position, family in enumerate(families) if family is Family.DECIMAL]
        if exact and pc.any(pc.match_substring_regex(texts, _LONG_NUMBER)).as_py():
            paths = [self._paths[position] for position in exact]
            again = evaluator.values(_quote_numbers(texts), paths, pad=pad)
            for position, values in zip(exact, again, strict=True):
                lists[position] = values
        return lists

    def _zipped(
        self, lists: list[pa.Array], refusal: Callable[[int, str], VaultflowError]
    ) -> tuple[pa.Array, list[pa.Array]]:
        """For each row the position of its document, and the rows' values.

        Where one document gives the lists [1, 2] and [a, b], and the next [3] and [], the rows
        are (1, a), (2, b) and (3, NULL), and the positions 0, 0 and 1.
        """
        sizes = np.array([pc.list_value_length(v).fill_null(0).to_numpy() for v in lists])
        longest = sizes.max(axis=0)
        for field, size in zip(self._extracted, sizes, strict=True):
            if not self.source.ignore_missing and not size.all():
                raise refusal(int(size.argmin()), f"has nothing at {field.path}")
            if (too_short := (size > 0) & (size < longest)).any():
                row = int(too_short.argmax())
                other = self._extracted[sizes[:, row].argmax()].path
                cause = f"has {size[row]} values at {field.path}, but {longest[row]} at {other}"
                raise refusal(row, f"{cause}; an array needs a JSON source of its own")
        if longest.max() <= 1 and sizes.all():
            return np.arange(len(longest)), [values.flatten() for values in lists]
        counts = np.maximum(longest, 1)
        document_of = np.repeat(np.arange(len(counts)), counts)
        firsts = (np.cumsum(counts) - counts)[document_of]
        rows = np.arange(len(document_of))
        columns, filled = [], np.zeros(len(document_of), bool)
        for field, values, size in zip(self._extracted, lists, sizes, strict=True):
            positions = (np.cumsum(size) - size)[document_of] + rows - firsts
            column = values.flatten().take(pa.array(positions, mask=size[document_of] == 0))
            valid = column.is_valid().to_numpy(zero_copy_only=False)
            filled |= valid
            if field.repeated:
                column = column.take(np.maximum.accumulate(np.where(valid, rows, firsts)))
            columns.append(column)
        # Rows of only NULLs go, but every document keeps one row.
        kept = filled | ((rows == firsts) & (np.bincount(document_of, filled) == 0)[document_of])
        return document_of[kept], [column.filter(kept) for column in columns]

    def _segments(self, field: PathField) -> list[list[str | int]]:
        """Its path, cut at each [*]: `$.items[*].tags[0]` gives [["items"], ["tags", 0]]."""
        path = field.path or ""
        text = path[1:] if path.startswith("$") else f".{path}"
        steps = list(_STEP.finditer(text))
        if "".join(step[0] for step in steps) != text:
            raise self.fault(
                f"has the path '{path}' for field '{field.name}', which is not supported",
                "Use names, [0] and [*], as in $.items[*].price. Filters, slices, functions and "
                ".. are not read.",
            )
        segments: list[list[str | int]] = [[]]
        for step in steps:
            if step["every"]:
                segments.append([])
            else:
                name = step["name"] or step["single"] or step["double"]
                segments[-1].append(name or int(step["index"]))
        return segments


def _quote_numbers(documents: pa.Array) -> pa.Array:
    """`{"a": 0.12345678901234567}` becomes `{"a": "0.12345678901234567"}`.

    Strings are matched too, to pass over the digits in them. Each gets an empty pair of marks,
    which is removed again. The marks that are left stand around a number, and become quotes.
    """
    pattern = rf'("(?:[^"\\]|\\.)*")|({_LONG_NUMBER})'
    marked = pc.replace_substring_regex(documents, pattern, "\\1\x01\\2\x01")
    return pc.replace_substring(pc.replace_substring(marked, "\x01\x01", ""), "\x01", '"')
