"""A private, temporary DuckDB, for the work on feeds that no source's own database can do."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.database import Address, Database
from vaultflow.core.engines.url import Url
from vaultflow.core.sql.trees import lit

# Beyond this it spills into its folder.
_MEMORY = "512MB"
# Whole numbers divide as in standard SQL.
_SETUP = "SET integer_division = true"


@contextmanager
def scratch_database(connections: Connections) -> Iterator[Database]:
    """An empty database, which reads no files and is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="vaultflow-feed-") as folder:
        limits = {"memory_limit": _MEMORY, "enable_external_access": "false"}
        url = Url("duckdb", database=str(Path(folder, "feed.duckdb")), query=limits)
        address = Address("temporary DuckDB", url, on_connect=_SETUP)
        own = Connections(lambda *_: address, connections.time_zone, connections.mask)
        with closing(own):
            own.expect([address.name], write=True)
            yield own.database(address.name)


class JsonPaths:
    """Evaluates paths. A path is given as its runs of steps, with a wildcard between each two."""

    def __init__(self) -> None:
        self._connection = duckdb.connect(config={"enable_external_access": False})
        self._connection.execute("SET enable_progress_bar = false")

    def close(self) -> None:
        self._connection.close()

    def values(
        self, documents: pa.Array, paths: Sequence[Sequence[Sequence[str | int]]], *, pad: bool
    ) -> list[pa.Array]:
        """For each path, a list of texts per document. Raises ValueError on broken JSON.

        With `pad`, an element that lacks the rest of the path gives NULL instead of nothing.
        """
        # One call finds every path's start, so that a document is parsed once.
        starts = ", ".join(_path(runs[0]) for runs in paths)
        lists = [_values(f"found[{n}]", runs[1:], pad=pad) for n, runs in enumerate(paths, 1)]
        self._connection.register("documents", pa.table({"document": documents}))
        try:
            rows: pa.Table = self._connection.sql(
                f"SELECT {', '.join(lists)} "
                f"FROM (SELECT json_extract(document, [{starts}]) AS found FROM documents)"
            ).to_arrow_table()
            return [column.combine_chunks() for column in rows.columns]
        except duckdb.InvalidInputException as failure:
            cause = str(failure).partition("Malformed JSON ")[2].partition(" Input:")[0]
            raise ValueError(f"is not valid JSON {cause}".strip()) from None


def _values(start: str, runs: Sequence[Sequence[str | int]], *, pad: bool) -> str:
    items = f"CASE WHEN {start} IS NULL THEN []::JSON[] ELSE [{start}] END"
    for steps in runs:
        children = "json_extract(e, '$[*]') || json_extract(e, '$.*')"
        items = f"flatten(list_transform({items}, lambda e: {children}))"
        if steps:
            items = f"list_transform({items}, lambda e: json_extract(e, {_path(steps)}))"
        if not pad:
            items = f"list_filter({items}, lambda e: e IS NOT NULL)"
    return f"list_transform({items}, lambda e: e ->> '$')"


def _path(steps: Sequence[str | int]) -> str:
    def spelled(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]" if step >= 0 else f"[#{step}]"
        return '."' + step.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return lit("$" + "".join(map(spelled, steps))).sql("duckdb")
