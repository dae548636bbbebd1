"""Finding a copied row again in its file. Only a test that has failed asks, so no load pays."""

from collections.abc import Collection
from contextlib import closing, suppress

from vaultflow.core.engines.connections import Connections
from vaultflow.core.feeds.reader import Chunk
from vaultflow.core.feeds.reading import typed_reader
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.feeds import OF_FILES
from vaultflow.core.sql.pipeline import StagedFeed


def places_of(
    staged: StagedFeed, connections: Connections, rows: Collection[int]
) -> dict[int, str]:
    """By FILE_ROW: its file, with its line or its row. A file that is gone gives none."""
    places, wanted, first = {}, sorted(rows, reverse=True), 0
    names = [column.name for column in staged.columns if column.name not in OF_FILES]
    with suppress(VaultflowError), closing(typed_reader(staged, connections).read(names)) as chunks:
        while wanted and (chunk := next(chunks, None)):
            after = first + len(chunk.arrays[0])
            while wanted and wanted[-1] < after:
                row = wanted.pop()
                places[row] = _place(chunk, row - first)
            first = after
    return places


def _place(chunk: Chunk, row: int) -> str:
    """Not every field has a line: one may come from the file's path."""
    of_fields = (chunk.place(row, field).at for field in range(len(chunk.arrays)))
    at, words = chunk.place(row, 0)
    return next((str(own) for own in of_fields if own and own.line), f"{at}, {words}")
