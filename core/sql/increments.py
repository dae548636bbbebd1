"""One table's part in the reading of an incremental feed, and what its load leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from vaultflow.core.model.portions import CursorValue

# How the names of marks start.
CURSOR_MARK, FILES_MARK, SNAPSHOT_MARK = "cursor of ", "files of ", "snapshot of "
# The counter of rows that lack a parent. While a load has any, its marks stay where they were.
AWAITED = "waiting for a parent"


class LoadedFile(NamedTuple):
    series: str
    name: str
    # What its store said of it, which spares the digest while it stays the same. AWAITED, if it
    # is to be read again.
    status: str
    digest: str


class CursorMark(NamedTuple):
    """The mark's text is `prefix`, and then the highest cursor value so far."""

    name: str
    prefix: str
    earlier: CursorValue | None


@dataclass(frozen=True)
class Increment:
    cursor: CursorMark | None = None
    # The numbers of the files that it loads, unless that is all of those that are read.
    file_numbers: tuple[int, ...] | None = None
    # The undated files up to this moment are one delivery, since it has seen some of them before.
    first_moment: datetime | None = None
    # It reads an undated window, after whose end the source may have later rows of the same keys.
    may_be_outdated: bool = False
    # For the ledger, if the load succeeds.
    marks: Mapping[str, str] = field(default_factory=dict)
    files: tuple[LoadedFile, ...] = ()
    # What else decides its rows, beside the feed's rows as they are copied.
    choice: str = ""
