"""Telling whether a feed's files are those of an earlier run, by their bytes."""

import hashlib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple, TypeAlias

from vaultflow.core.engines.stamps import stamp_of

# Each file of a feed, with its place in the order.
Files: TypeAlias = Mapping[Path, int]


class FileState(NamedTuple):
    stamp: str
    # What the file system says of them. Any write changes it, even one that is undone.
    status: object

    def still_are(self, files: Files) -> bool:
        try:
            return _status(files) == self.status
        except OSError:
            return False


def stamped_files(files: Files) -> FileState | None:
    """None if there is none, or one cannot be read, of which its reader will say more."""
    try:
        status = _status(files)
        contents = [
            (order, file.suffix, _digest(file), *_partitions(file)) for file, order in files.items()
        ]
    except OSError:
        return None
    # A year of two digits is read as one near the present.
    return FileState(stamp_of(contents, date.today().year), status) if files else None


def _status(files: Files) -> object:
    found = ((file, order, file.stat()) for file, order in files.items())
    return [(*file, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for *file, s in found]


def _partitions(file: Path) -> list[str]:
    """Such a folder may give a field its value."""
    return [part for part in file.parent.parts if "=" in part]


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
