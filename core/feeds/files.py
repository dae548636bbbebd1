"""Finding the files of a feed."""

import re
from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from vaultflow.core.feeds.file_order import file_order
from vaultflow.core.feeds.reader import Chunk, Reader
from vaultflow.core.feeds.stores import Store, store_of
from vaultflow.core.model.base import Location, choices, spelled
from vaultflow.core.model.portions import Deliveries
from vaultflow.core.model.sources import FileSource

# Hive and Spark leave this empty file beside those that they have written.
_JOB_MARKER = "_SUCCESS"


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
        wanted = (f for f in every or () if include.fullmatch(f.name) and f.name != _JOB_MARKER)
        found = {
            f.relative_to(folder).as_posix(): f for f in wanted if not exclude.fullmatch(f.name)
        }
        if not found and required:
            raise self.fault(
                f"finds no file in {spelled(folder)} that matches '{include.pattern}'",
                "Deliver the file, or correct the mask, which is a regular expression for the "
                "whole name. If no file is normal, set required to false.",
            )
        return found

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
