"""Where a feed's files lie: the file system, or a bucket. Both raise OSError."""

import io
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from vaultflow.core.model.base import spelled
from vaultflow.core.model.sources import FileSource

if TYPE_CHECKING:
    from pyarrow import fs

# A file that is written again within this time may keep its size and its time.
_SETTLED_SECONDS = 2
_READ_AHEAD = 2**20


class Store:
    """The file system."""

    def walk(self, folder: Path, subfolders: bool) -> list[Path] | None:
        """None if there is no such folder."""
        return list(_walk(folder, subfolders)) if folder.exists() else None

    def has(self, file: Path) -> bool:
        return file.is_file()

    def size(self, file: Path) -> int:
        return file.stat().st_size

    def open(self, file: Path) -> io.BufferedReader:
        return file.open("rb")

    def status(self, file: Path) -> str:
        """It is another after each write. Empty if that cannot be relied on yet."""
        found = file.stat()
        return _status(found.st_ctime, found.st_size, found.st_mtime_ns, found.st_ino)


class Bucket(Store):
    """An object has the path s3:/bucket/key."""

    def __init__(self, source: FileSource) -> None:
        from pyarrow import fs

        access_key, secret_key = source.s3_access_key, source.s3_secret_key
        try:
            self._system = fs.S3FileSystem(
                access_key=access_key and access_key.get_secret_value(),
                secret_key=secret_key and secret_key.get_secret_value(),
                endpoint_override=source.s3_endpoint,
                region=source.s3_region or (source.s3_endpoint and "us-east-1"),
                connect_timeout=10,
                request_timeout=60,
            )
        except ValueError as failure:
            raise OSError(str(failure)) from None
        self._found: dict[Path, fs.FileInfo] = {}

    def _info(self, file: Path) -> "fs.FileInfo":
        if file not in self._found:
            self._found[file] = self._system.get_file_info(spelled(file).removeprefix("s3://"))
        return self._found[file]

    def walk(self, folder: Path, subfolders: bool) -> list[Path] | None:
        from pyarrow import fs

        start = spelled(folder).removeprefix("s3://")
        # A folder is gone once its last object is, so only its bucket has to be there.
        if self._info(Path(*folder.parts[:2])).type == fs.FileType.NotFound:
            return None
        selector = fs.FileSelector(start, allow_not_found=True, recursive=subfolders)
        listed = (info for info in self._system.get_file_info(selector) if info.is_file)
        files = {Path("s3:", info.path): info for info in listed}
        self._found |= files
        return list(files)

    def has(self, file: Path) -> bool:
        return bool(self._info(file).is_file)

    def size(self, file: Path) -> int:
        return int(self._info(file).size)

    def open(self, file: Path) -> io.BufferedReader:
        # Each read is a request.
        raw = self._system.open_input_file(self._info(file).path)
        return io.BufferedReader(raw, _READ_AHEAD)

    def status(self, file: Path) -> str:
        info = self._info(file)
        return _status(info.mtime.timestamp(), info.size)


def store_of(source: FileSource) -> Store:
    return Bucket(source) if source.is_on_s3 else Store()


def _status(changed_at: float, *more: int) -> str:
    is_settled = time.time() - changed_at > _SETTLED_SECONDS
    return " ".join(map(str, (changed_at, *more))) if is_settled else ""


def _walk(folder: Path, subfolders: bool) -> Iterator[Path]:
    # Path.rglob passes over a folder that it may not read, and so over its rows.
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                yield Path(entry.path)
            elif subfolders:
                yield from _walk(Path(entry.path), subfolders)
