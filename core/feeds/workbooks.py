"""The sheets of an .xlsx workbook, and their cells as text."""

import re
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import openpyxl

from vaultflow.core.feeds.cells import Typed
from vaultflow.core.feeds.packing import binary_format
from vaultflow.core.model.base import Location, VaultflowError

MAX_UNPACKED_SIZE = 2 * 2**30
_MAX_ROWS = 2**20
# openpyxl has no error of its own. The parsers of XML raise kinds of SyntaxError.
_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    SyntaxError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
)
# XML has no control characters, so a carriage return is stored as _x000D_.
_CONTROL_CHARACTER = re.compile("_x(00[01][0-9A-F])_")

# It warns of styles and extensions that it would lose in saving, which is never done here.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


class WorkbookError(Exception):
    """`problem` follows "feed 'x'"."""

    def __init__(self, problem: str, remedy: str) -> None:
        self.problem, self.remedy = problem, remedy


class Valueless(str):
    """A cell with an error such as #N/A, or with a formula whose result is not stored."""

    __slots__ = ()


class SheetRow(NamedTuple):
    number: int
    cells: list[str | None]


def sheet_names(file: Path) -> list[str]:
    """The sheets of a local workbook that are neither hidden nor empty."""
    try:
        return Workbook(file.read_bytes()).filled_sheets()
    except OSError as failure:
        problem, remedy = f"cannot read this file: {failure.strerror}", "Check its permissions."
    except WorkbookError as failure:
        problem, remedy = f"the reader {failure.problem}", failure.remedy
    raise VaultflowError(problem, remedy, Location(file=file))


class Workbook:
    """Raises WorkbookError. Its sheets are unpacked while they are read."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        if not data.startswith(b"PK"):
            what, remedy = binary_format(data) or (
                "no .xlsx workbook",
                "Deliver it again. If it is text, read it with `kind: csv`.",
            )
            raise WorkbookError(f"finds {what}", remedy)
        with _damage_named(), ZipFile(BytesIO(data)) as archive:
            # No part unpacks to more than the size that the archive states for it.
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_SIZE:
                problem = f"finds a workbook that unpacks to over {MAX_UNPACKED_SIZE // 2**30} GB"
                raise WorkbookError(problem, "Split it, or save its sheet as CSV.")
            # A program that cannot calculate stores 0 for each formula, and asks Excel to do it.
            asks = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
            self._is_calculated = asks is None
            self._written = self._load(results=False)

    def _load(self, *, results: bool) -> Any:
        stream = BytesIO(self._data)
        return openpyxl.load_workbook(stream, read_only=True, data_only=results, keep_links=False)

    @cached_property
    def _with_results(self) -> Any:
        """openpyxl gives either formulas or their results, and None for a missing result."""
        return self._load(results=True)

    def all_sheets(self) -> list[str]:
        return [sheet.title for sheet in self._written.worksheets]

    def filled_sheets(self) -> list[str]:
        """Those that are neither hidden nor empty."""
        shown = [
            sheet.title for sheet in self._written.worksheets if sheet.sheet_state == "visible"
        ]
        return [name for name in shown if next(self.rows(name), None)]

    def rows(self, sheet: str) -> Generator[SheetRow, None, None]:
        """Those that are not blank."""
        results = None
        with _damage_named():
            for number, row in _numbered_rows(self._written[sheet]):
                if any(cell.data_type == "f" for cell in row):
                    results = results or _numbered_rows(self._with_results[sheet])
                    stored = next(cells for other, cells in results if other == number)
                    cells = list(map(self._result, row, stored))
                else:
                    cells = list(map(_text, row))
                if any(cell and not cell.isspace() for cell in cells):
                    yield SheetRow(number, cells)

    def _result(self, written: Any, stored: Any) -> str | None:
        if written.data_type != "f":
            return _text(written)
        # A formula whose result is the empty text keeps the type "str".
        is_missing = stored.value is None and stored.data_type != "str"
        if is_missing or (stored.value in (0, None) and not self._is_calculated):
            return Valueless(written.value if isinstance(written.value, str) else "=...")
        return _text(stored)


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as failure:
        problem = f"cannot read this file as an .xlsx workbook: {failure}"
        raise WorkbookError(problem, "Open it in Excel, and save it as .xlsx.") from None


def _numbered_rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    # Some programs state too small a size for a sheet, which would cut off its rows.
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _MAX_ROWS:
            raise ValueError(f"a sheet has more than {_MAX_ROWS:,} rows")
        yield number, row


def _text(cell: Any) -> str | None:
    value = cell.value
    if value is None:
        return None
    if cell.data_type == "e":
        return Valueless(value)
    if isinstance(value, str):
        return _CONTROL_CHARACTER.sub(lambda code: chr(int(code[1], 16)), value) or None
    if isinstance(value, bool):
        return Typed("true" if value else "false")
    if isinstance(value, int | float):
        return Typed(_number(value, cell.number_format))
    return Typed(_time(value))


def _number(value: float, number_format: str) -> str:
    """With the 15 digits that Excel shows, so that 0.1 + 0.2 is 0.3."""
    text = str(value) if isinstance(value, int) else f"{Decimal(f'{value:.15g}'):f}"
    # The format 00000 shows the postal code 1234 as 01234.
    is_code = text.isdigit() and not number_format.strip("0")
    return text.zfill(len(number_format)) if is_code else text


def _time(value: date | time | timedelta) -> str:
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        sign = "-" if value < timedelta() else ""
        return f"{sign}{hours:02}{str(rest).removeprefix('0')}"
    is_day = isinstance(value, datetime) and value.time() == time()
    return str(value).removesuffix(" 00:00:00") if is_day else str(value)
