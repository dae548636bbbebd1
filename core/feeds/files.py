"""Finding the files of a feed."""

import io
import re
from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePath

from vaultflow.core.feeds.cells import without_nulls
from vaultflow.core.feeds.file_order import file_order
from vaultflow.core.feeds.packing import COMPRESSIONS, binary_format, unpacked
from vaultflow.core.feeds.part_files import is_sparks_part
from vaultflow.core.feeds.reader import Chunk, Reader
from vaultflow.core.feeds.stores import Store, store_of
from vaultflow.core.model.base import Location, choices, spelled
from vaultflow.core.model.portions import Deliveries
from vaultflow.core.model.sources import CsvSource, FileSource, JsonLinesSource

# What Spark, Hive, Office and the desktop leave beside the data.
_BY_PRODUCTS = re.compile(
    r"_SUCCESS|_(committed|started)_(vacuum)?\d+|_(common_)?metadata|\..*\.crc|.*_\$folder\$"
    r"|~\$.*|\.~lock\..*#|\.DS_Store|\._.*"
)
# Their files are not committed yet, or are no data.
_WORK_FOLDERS = re.compile(r"_temporary|_spark_metadata|\.(spark|hive)-staging.*")
_START_SIZE = 8
# A compressed file has some bytes even if it holds nothing.
_MAX_EMPTY_SIZE = 128


def is_by_product(name: PurePath) -> bool:
    """Whether a file is no delivery. `name` is its path from the feed's folder on."""
    is_in_work_folder = any(map(_WORK_FOLDERS.fullmatch, name.parts[:-1]))
    return is_in_work_folder or _BY_PRODUCTS.fullmatch(name.name) is not None


class FileReader(Reader):
    source: FileSource

    @cached_property
    def store(self) -> Store:
        return store_of(self.source)

    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        for number, (file, order) in enumerate(self.files().items()):
            is_empty = True
            with closing(self.read_file(file, names)) as chunks:
                for chunk in chunks:
                    is_empty = is_empty and not len(chunk.arrays[0])
                    if nulls := self.source.nulls:
                        arrays = [without_nulls(values, nulls) for values in chunk.arrays]
                        chunk = replace(chunk, arrays=arrays)
                    yield replace(chunk, file=file, file_number=number, file_order=order)
            if is_empty and self.feed.is_by_file and self.feed.full_snapshot:
                remedy = "Deliver it again, or take it away."
                raise self.fault("finds a snapshot without rows", remedy, Location(file=file))

    @abstractmethod
    def read_file(self, file: Path, names: Sequence[str]) -> Generator[Chunk, None, None]: ...

    def files(self) -> dict[Path, int]:
        """Those that the run reads, each with its place in the order."""
        if isinstance(portion := self.feed.portion, Deliveries):
            return {delivery.file: delivery.place for delivery in portion.files}
        found = self.present(required=self.source.required and not self.feed.is_by_file)
        places = file_order(list(found))
        return {found[name]: place for name, place in places.items()}

    def present(self, *, required: bool) -> dict[str, Path]:
        """By their names from the folder on. Raises if there is none, and one is `required`."""
        source = self.source
        if source.file:
            file = Path(source.file)
            with self.reading(file):
                found = {file.name: file} if self.store.has(file) else {}
            if not found and required:
                near = [other.name for other in file.parent.glob(f"*{file.suffix}")]
                remedy = choices(file.name, near, "files in that folder")
                raise self.fault(f"reads {spelled(file)}, which does not exist", remedy)
            return found
        folder = Path(source.folder or "")
        include, exclude = self._mask(source.include or ".*"), self._mask(source.exclude or "")
        with self.reading(folder):
            every = self.store.walk(folder, source.subfolders)
        if every is None and source.required:
            problem = f"reads {spelled(folder)}, which does not exist"
            raise self.fault(problem, "Correct the folder.")
        data = (f for f in every or () if not is_by_product(f.relative_to(folder)))
        wanted = (f for f in data if include.fullmatch(f.name))
        found = {
            f.relative_to(folder).as_posix(): f for f in wanted if not exclude.fullmatch(f.name)
        }
        if not found and required:
            raise self.fault(
                f"finds no file in {spelled(folder)} that matches '{include.pattern}'",
                "Deliver the file, or correct the mask, which is a regular expression for the "
                "whole name. If no file is normal, set required to false.",
            )
        return self._without_empty_parts(found)

    def _without_empty_parts(self, found: dict[str, Path]) -> dict[str, Path]:
        """Spark writes one for a task without rows. Alone, it may be a delivery that has failed."""
        empty = set(filter(self.is_empty_part, found.values()))
        filled = {file.parent for file in found.values() if file not in empty}

        def has_others_beside(file: Path) -> bool:
            is_partition = "=" in file.parent.name and not self.feed.is_by_file
            return bool(filled) if is_partition else file.parent in filled

        return {n: f for n, f in found.items() if not (f in empty and has_others_beside(f))}

    def is_empty_part(self, file: Path) -> bool:
        """Only text can be empty. A Parquet file without bytes is damaged."""
        if not isinstance(self.source, CsvSource | JsonLinesSource) or not is_sparks_part(file):
            return False
        with self.reading(file):
            size = self.store.size(file)
        if not 0 < size <= _MAX_EMPTY_SIZE:
            return size == 0
        with self.unpacked(file) as stream:
            return not stream.read().strip()

    @contextmanager
    def unpacked(self, file: Path) -> Iterator[io.BufferedReader]:
        """The bytes of a file of text, which may be compressed."""
        with self.reading(file), self.store.open(file) as stream:
            try:
                yield unpacked(stream, file)
            except OSError as failure:
                compression = COMPRESSIONS.get(file.suffix.lower())
                if not compression or failure.errno:
                    raise
                cause = self.connections.mask(str(failure))
                remedy = (
                    f"Deliver it again. If it is not compressed, take {file.suffix} off its name."
                )
                problem = f"cannot unpack this file as {compression}: {cause}"
                raise self.fault(problem, remedy, Location(file=file)) from None

    def text_start(self, file: Path) -> bytes:
        """The first bytes of a file of text. Raises if they are those of another format."""
        with self.unpacked(file) as stream:
            start = stream.read(_START_SIZE)
        if found := binary_format(start):
            what, remedy = found
            raise self.fault(f"expects text, but finds {what}", remedy, Location(file=file))
        return start

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as failure:
            cause = self.connections.mask(failure.strerror or str(failure))
            remedy = "Check the file and its permissions."
            if self.source.is_on_s3:
                remedy = "Check the bucket's name, and the feed's S3 endpoint, region and keys."
            raise self.fault(
                f"cannot read {failure.filename or spelled(path)}: {cause}", remedy
            ) from None

    def _mask(self, pattern: str) -> re.Pattern[str]:
        try:
            return re.compile(pattern)
        except re.error as failure:
            problem = f"has the file mask '{pattern}', which is no regular expression: {failure}"
            raise self.fault(problem, r"Write .*\.csv where a shell has *.csv.") from None
