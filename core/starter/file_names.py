"""What the names of files and folders say of their rows."""

import re
from collections.abc import Iterable
from pathlib import PurePath
from urllib.parse import unquote

from vaultflow.core.feeds.date_spellings import MONTHS
from vaultflow.core.feeds.packing import plain_name
from vaultflow.core.feeds.part_files import DATED, is_part

_MONTH = f"(?<![a-z])(?:{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)})(?![a-z])"
# With the month's name only beside a year, since `may` and `mar` are words too.
_CHANGING = re.compile(rf"(\d+|{_MONTH}(?=[-_. ]?\d))", re.IGNORECASE)
_PARTITION = re.compile(r"[^=]+=.*|\d[-\d_.T]*")
_SAYS_NOTHING = ("", "data", "dump", "export", "file", "output", "part", "sheet", "table")


def is_partition(folder: PurePath) -> bool:
    """As `day=2025-01-31` and `2025` are: its files belong to the table of the folder above."""
    return _PARTITION.fullmatch(folder.name) is not None


def is_dated(path: PurePath) -> bool:
    """`path` starts at the feed's folder. A Hive folder dates no delivery: it gives a field."""
    names = [name for name in path.parts[:-1] if "=" not in name]
    return any(map(DATED.search, names if is_part(path) else [*names, path.name]))


def hive_fields(path: PurePath) -> list[str]:
    return [unquote(name).partition("=")[0] for name in path.parts[:-1] if "=" in name]


def suffix_pattern(files: Iterable[PurePath]) -> str:
    """A regular expression for any name with the suffix of one of these files."""
    suffixes = sorted({file.name.removeprefix(_stem(file)) for file in files})
    choices = "|".join(map(_escaped, suffixes))
    return f".*({choices})" if len(suffixes) > 1 else f".*{choices}"


def series_pattern(file: PurePath) -> str:
    r"""`sales_\d+\.csv` for `sales_2025.csv`."""
    if is_part(file):
        start = re.match(r"(part|data)[-_.]", file.name)
        return (_escaped(start[0]) if start else "[0-9a-f]{32}-") + suffix_pattern([file])
    pieces = _CHANGING.split(file.name)
    return "".join(
        (r"\d+" if piece.isdigit() else "[A-Za-z]+") if n % 2 else _escaped(piece)
        for n, piece in enumerate(pieces)
    )


def exact_pattern(files: Iterable[PurePath]) -> str:
    return "|".join(sorted({_escaped(file.name) for file in files}))


def subject(file: PurePath, *, is_series: bool) -> str | None:
    """What a file is about, if its name tells: `sales`, also for the series `sales_2025.csv`."""
    if is_part(file):
        return None
    words = re.sub(r"(?<=\d)T(?=\d)|(?<=\d)Z$", "", _stem(file))
    words = _CHANGING.sub("", words).strip("-_. ()")
    if says_nothing(words):
        return None
    return words if is_series else _stem(file)


def says_nothing(name: str) -> bool:
    """As `export` and `Sheet1` do."""
    return name.lower().rstrip("0123456789 ") in _SAYS_NOTHING


def _stem(file: PurePath) -> str:
    return PurePath(plain_name(file.name)).stem


def _escaped(text: str) -> str:
    """`re.escape` also escapes blanks and hyphens, which is harder to read."""
    return re.sub(r"([][.^$*+?{}|()\\])", r"\\\1", text)
