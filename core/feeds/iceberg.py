"""An Iceberg table, through pyiceberg."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from vaultflow.core.feeds.reader import BATCH_ROWS, Chunk, Reader, numbered
from vaultflow.core.feeds.values import columns_of
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.portions import SnapshotRange
from vaultflow.core.model.sources import IcebergSource
from vaultflow.core.sql.tables import Column

# The name under which a SQL catalog files its tables, unless its URI ends in `#name`.
_CATALOG_NAME = "default"


class IcebergReader(Reader):
    source: IcebergSource

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        with self._translated_errors():
            return self.pick(columns_of(self._scan.projection().as_arrow()), names)

    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        first = 0
        with self._translated_errors():
            from pyiceberg.io.pyarrow import ArrowScan

            scan = self._scan.select(*names)
            files = ArrowScan(scan.table_metadata, scan.io, scan.projection(), scan.row_filter)
            # File by file: given them all, pyiceberg reads ahead without a bound.
            known, order = self._known_files(), self._sequence_numbers()
            for task in (own for own in scan.plan_files() if own.file.file_path not in known):
                self._verify(scan, task.file, scan.projection().field_ids)
                for deleted in task.delete_files:
                    self._verify(scan, deleted, None)
                for batch in files.to_record_batches([task]):
                    arrays, place = [batch[name] for name in names], order.get(task.file.file_path)
                    yield Chunk(arrays, numbered(first), file_order=place or 0)
                    first += len(batch)

    def appends(self) -> list[int]:
        """The snapshot that it reads, and then each earlier one that has only been appended to."""
        with self._translated_errors():
            snapshot, found = self._scan.snapshot(), []
            while snapshot:
                found.append(snapshot.snapshot_id)
                if not snapshot.summary or snapshot.summary.operation.value != "append":
                    break
                snapshot = self._table.snapshot_by_id(snapshot.parent_snapshot_id)
            return found

    def _known_files(self) -> set[str]:
        portion = self.feed.portion
        if not isinstance(portion, SnapshotRange) or portion.after is None:
            return set()
        return {
            own.file.file_path for own in self._table.scan(snapshot_id=portion.after).plan_files()
        }

    def _sequence_numbers(self) -> dict[str, int | None]:
        """By data file, for an incremental feed. A table of format version 1 has only 0."""
        if not (self.feed.portion and (snapshot := self._scan.snapshot())):
            return {}
        io = self._table.io
        entries = (
            own for listed in snapshot.manifests(io) for own in listed.fetch_manifest_entry(io)
        )
        return {entry.data_file.file_path: entry.sequence_number for entry in entries}

    def _verify(self, scan: Any, file: Any, field_ids: set[int] | None) -> None:
        """pyiceberg cannot be told to check page checksums, so the columns are read once before."""
        if file.file_format != "PARQUET":
            return
        try:
            with scan.io.new_input(file.file_path).open() as stream:
                opened = parquet.ParquetFile(stream, page_checksum_verification=True)
                used = [field.name for field in opened.schema_arrow if _is_among(field, field_ids)]
                for _ in opened.iter_batches(BATCH_ROWS, columns=used):
                    pass
        except OSError as failure:
            problem = self.connections.mask(f"cannot read {file.file_path}: {failure}")
            raise self.fault(problem, "Restore the file, or read an earlier snapshot.") from None

    @cached_property
    def _table(self) -> Any:
        return self._catalog().load_table((self.source.namespace, self.source.table))

    @cached_property
    def _scan(self) -> Any:
        source, table, portion = self.source, self._table, self.feed.portion
        # The mark is the snapshot that was current when the run chose what to read.
        if isinstance(portion, SnapshotRange) and portion.last is not None:
            is_current = portion.last == table.metadata.current_snapshot_id
            if source.branch or not is_current:
                return table.scan(snapshot_id=portion.last)
        if source.snapshot_id is not None:
            if table.snapshot_by_id(source.snapshot_id) is None:
                problem = f"reads snapshot {source.snapshot_id}, which the table does not have"
                raise self.fault(problem, "Name one that has not expired, or none.")
            return table.scan(snapshot_id=source.snapshot_id)
        if source.branch and source.branch != "main":
            if source.branch not in table.refs():
                problem = f"reads branch '{source.branch}', which the table does not have"
                raise self.fault(problem, choices(source.branch, table.refs(), "branches"))
            return table.scan().use_ref(source.branch)
        return table.scan()

    def _catalog(self) -> Any:
        """Built directly, so that no configuration file of pyiceberg's has a say."""
        source = self.source
        uri, _, name = source.catalog_uri.partition("#")
        access_key, secret_key = source.s3_access_key, source.s3_secret_key
        given = {
            "uri": uri,
            "warehouse": source.warehouse,
            "s3.endpoint": source.s3_endpoint,
            "s3.region": source.s3_endpoint and "us-east-1",
            "s3.access-key-id": access_key and access_key.get_secret_value(),
            "s3.secret-access-key": secret_key and secret_key.get_secret_value(),
        }
        properties = {key: value for key, value in given.items() if value}
        if uri.startswith(("http://", "https://")):
            from pyiceberg.catalog.rest import RestCatalog

            return RestCatalog(name or _CATALOG_NAME, **properties)
        from pyiceberg.catalog.sql import SqlCatalog

        return SqlCatalog(name or _CATALOG_NAME, init_catalog_tables="false", **properties)

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except ModuleNotFoundError as failure:
            problem = f"is an Iceberg table, and {failure.name} is not installed"
            raise self.fault(problem, "Install the extra: vaultflow[iceberg].") from None
        except VaultflowError:
            raise
        except Exception as failure:  # pyiceberg's errors have no common base.
            cause = self.connections.mask(str(failure)).strip().partition("\n")[0]
            raise self.fault(
                f"cannot read the Iceberg table {self.source.namespace}.{self.source.table}: "
                f"{cause or type(failure).__name__}",
                "Check the catalog's URI, the table's name and the access to its files.",
            ) from None


def _is_among(field: pa.Field, field_ids: set[int] | None) -> bool:
    """A column keeps its id when it is renamed. In a file that was imported, it has none."""
    field_id = (field.metadata or {}).get(b"PARQUET:field_id")
    return field_ids is None or field_id is None or int(field_id) in field_ids
