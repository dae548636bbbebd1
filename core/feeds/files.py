"""Finding the files of a feed."""

import os
import re
from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from vaultflow.core.feeds.file_order import file_order
from vaultflow.core.feeds.reader import Chunk, Reader
from vaultflow.core.model.base import choices
from vaultflow.core.model.sources import FileSource


class FileReader(Reader):
    source: FileSource

    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        for file, order in self.files().items():
            with closing(self.read_file(file, names)) as chunks:
                for chunk in chunks:
                    yield replace(chunk, file_order=order)

    @abstractmethod
    def read_file(self, file: Path, names: Sequence[str]) -> Generator[Chunk, None, None]: ...

    def files(self) -> dict[Path, int]:
        """Each with its place in the order. Raises if there is none, unless that is allowed."""
        source = self.source
        if source.file:
            file = Path(source.file)
            with self.reading(file):
                found = [file] if file.is_file() else []
            if not found and source.required:
                near = [other.name for other in file.parent.glob(f"*{file.suffix}")]
                remedy = choices(file.name, near, "files in that folder")
                raise self.fault(f"reads {file}, which does not exist", remedy)
            return dict.fromkeys(found, 0)
        folder = Path(source.folder or "")
        include, exclude = self._mask(source.include or ".*"), self._mask(source.exclude or "")
        with self.reading(folder):
            present = list(_walk(folder, source.subfolders)) if folder.exists() else []
        found = [f for f in present if include.fullmatch(f.name) and not exclude.fullmatch(f.name)]
        if not found and source.required:
            if not folder.exists():
                raise self.fault(f"reads {folder}, which does not exist", "Correct the folder.")
            raise self.fault(
                f"finds no file in {folder} that matches '{include.pattern}'",
                "Deliver the file, or correct the mask, which is a regular expression for the "
                "whole name. If no file is normal, set required to false.",
            )
        places = file_order([file.relative_to(folder).as_posix() for file in found])
        return {folder / name: place for name, place in places.items()}

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as failure:
            problem = f"cannot read {failure.filename or path}: {failure.strerror or failure}"
            raise self.fault(problem, "Check the file and its permissions.") from None

    def _mask(self, pattern: str) -> re.Pattern[str]:
        try:
            return re.compile(pattern)
        except re.error as failure:
            problem = f"has the file mask '{pattern}', which is no regular expression: {failure}"
            raise self.fault(problem, r"Write .*\.csv where a shell has *.csv.") from None


def _walk(folder: Path, subfolders: bool) -> Iterator[Path]:
    # Path.rglob passes over a folder that it may not read, and so over its rows.
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                yield Path(entry.path)
            elif subfolders:
                yield from _walk(Path(entry.path), subfolders)
