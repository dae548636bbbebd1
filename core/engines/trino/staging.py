"""Rows on their way into Trino: a Parquet file in a folder that its workers can read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import fs, parquet

from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.model.types import BIGINT, FLOAT, TEXT, Family, SqlType
from vaultflow.core.sql.tables import Column, Relation

# A decimal travels as text, which the engine rounds as it would a literal.
_TYPES: dict[Family, tuple[pa.DataType, SqlType | None]] = {
    Family.INTEGER: (pa.int64(), BIGINT),
    Family.FLOAT: (pa.float64(), FLOAT),
    Family.BOOLEAN: (pa.bool_(), None),
    Family.DATE: (pa.date32(), None),
    Family.BINARY: (pa.large_binary(), None),
}
# So does a timestamp, which a Hive catalog would otherwise cut and move by its own settings.
_AS_TEXT = pa.large_string(), TEXT


def file_columns(columns: Sequence[Column]) -> list[Column]:
    types = (_TYPES.get(column.type.family, _AS_TEXT)[1] or column.type for column in columns)
    return [Column(f"c{number}", sql_type) for number, sql_type in enumerate(types)]


@dataclass(frozen=True)
class Staging:
    """A folder or a URI, and a schema of a Hive catalog, whose tables can name files there."""

    folder: str
    # The folder as Trino names it, if that differs.
    location: str
    catalog: str
    schema: str

    def relation(self, name: str) -> Relation:
        return Relation(name, self.schema, self.catalog)

    def uri(self, name: str) -> str:
        root = self.folder if "://" in self.folder else Path(self.folder).resolve().as_uri()
        return f"{root.rstrip('/')}/{name}"

    def location_of(self, name: str) -> str:
        return f"{self.location.removesuffix('/')}/{name}" if self.location else self.uri(name)

    def unseen(self, cause: str) -> DatabaseError:
        return DatabaseError(
            f"Trino does not find the rows that were staged in {self.folder}: {cause}",
            "Every node must see that folder. If it has another name there, as under a catalog's "
            "local.location, add that name to the URL: staging_location=local:///staging",
        )

    def remove(self, name: str) -> None:
        system, path = fs.FileSystem.from_uri(self.uri(name))
        with suppress(FileNotFoundError):
            system.delete_dir(path)

    def names(self) -> list[str]:
        system, path = fs.FileSystem.from_uri(self.uri(""))
        listed = system.get_file_info(fs.FileSelector(path, allow_not_found=True))
        return [found.base_name for found in listed]

    @contextmanager
    def written(
        self, name: str, columns: Sequence[Column], batches: Iterable[pa.RecordBatch]
    ) -> Iterator[None]:
        """The folder `uri(name)` holds the rows meanwhile, under the names of `file_columns`."""
        system, path = fs.FileSystem.from_uri(self.uri(name))
        types = [_TYPES.get(column.type.family, _AS_TEXT)[0] for column in columns]
        schema = pa.schema(zip((c.name for c in file_columns(columns)), types, strict=True))
        system.create_dir(path)
        try:
            with parquet.ParquetWriter(f"{path}/rows.parquet", schema, system) as writer:
                for batch in batches:
                    writer.write(batch.rename_columns(schema.names).cast(schema))
            yield
        finally:
            self.remove(name)
