"""Which files of a folder are one table."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from vaultflow.core.feeds.part_files import is_part
from vaultflow.core.model.sources import CsvSource, ExcelSource, JsonLinesSource
from vaultflow.core.starter import file_names
from vaultflow.core.starter.layouts import Layout


@dataclass
class Group:
    """The files, or sheets, of one feed."""

    name: str
    folder: Path
    layouts: list[Layout]
    # A regular expression for the names of its files. None for one file, whose name stays.
    include: str | None = None
    # Those that are named like its files, but lack some of their columns.
    unlike: list[Layout] = field(default_factory=list)


def group_files(folder: Path, layouts: list[Layout], *, is_top: bool) -> list[Group]:
    """The folder that --from names has a table in each file, and a subfolder often in all."""
    files = {layout.file for layout in layouts}
    is_partitioned = all(file.parent != folder for file in files)
    by_sheet = _grouped(layouts, lambda layout: (type(layout.source), layout.sheet))
    is_one_table = all(len(like) == len(files) and _are_alike(like) for like in by_sheet)
    if is_one_table and (is_partitioned or (not is_top and len(files) > 1)):
        include = file_names.suffix_pattern(files)
        name = folder.name
        if is_top:
            name = file_names.subject(layouts[0].file, is_series=True) or name
        return [Group(_name(name, like[0]), folder, like, include) for like in by_sheet]
    groups = []
    for like in _grouped(layouts, lambda one: (file_names.series_pattern(one.file), one.sheet)):
        series = _series(folder, like, is_top=is_top)
        groups += [series] if series else [_alone(folder, one, is_top=is_top) for one in like]
    return groups


def _series(folder: Path, layouts: list[Layout], *, is_top: bool) -> Group | None:
    """Of files whose names differ only in their digits."""
    first = layouts[0].file
    are_parts = is_part(first)
    paths = [layout.file.relative_to(folder) for layout in layouts]
    if not are_parts and not all(file_names.is_dated(p) or len(p.parts) > 1 for p in paths):
        return None
    # The columns that most files have. A later file may have more.
    kinds = [like[-1] for like in _grouped(layouts, lambda layout: tuple(layout.columns))]
    model = max(reversed(kinds), key=lambda model: sum(_fits(one, model) for one in layouts))
    fitting = [layout for layout in layouts if _fits(layout, model)]
    is_first_delivery = len(layouts) == 1 and (are_parts or not is_top or first.parent != folder)
    if len(fitting) == 1 and not is_first_delivery:
        return None
    name = _name(file_names.subject(first, is_series=True) or folder.name, model)
    unlike = [layout for layout in layouts if not _fits(layout, model)]
    return Group(name, folder, fitting, file_names.series_pattern(first), unlike)


def _alone(folder: Path, layout: Layout, *, is_top: bool) -> Group:
    name = file_names.subject(layout.file, is_series=False)
    fallback = layout.file.name.partition(".")[0] if is_top else folder.name
    return Group(_name(name or fallback, layout), folder, [layout])


def _name(of_file: str, layout: Layout) -> str:
    sheet = layout.sheet
    if sheet is None:
        return of_file
    if not file_names.says_nothing(sheet):
        return sheet
    return of_file if sheet.lower() in ("sheet", "sheet1") else f"{of_file}_{sheet}"


def _are_alike(layouts: list[Layout]) -> bool:
    return all(_fits(one, layouts[0]) and _fits(layouts[0], one) for one in layouts)


def _fits(layout: Layout, model: Layout) -> bool:
    """Whether a feed with the model's columns can read it."""
    has, needs = ({name.lower() for name in one.columns} for one in (layout, model))
    if isinstance(model.source, JsonLinesSource):  # Many writers leave out a key that is null.
        return 2 * len(has & needs) > max(len(has), len(needs))
    return needs <= has and _header_lines(layout) == _header_lines(model)


def _header_lines(layout: Layout) -> int:
    source = layout.source
    return source.header_lines if isinstance(source, CsvSource | ExcelSource) else 0


def _grouped(layouts: Iterable[Layout], key: Callable[[Layout], Hashable]) -> list[list[Layout]]:
    groups: dict[Hashable, list[Layout]] = defaultdict(list)
    for layout in layouts:
        groups[key(layout)].append(layout)
    return list(groups.values())
