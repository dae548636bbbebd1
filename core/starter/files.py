"""The files of a folder and of its subfolders, as feeds."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from vaultflow.core.engines.connections import Connections
from vaultflow.core.feeds.files import is_by_product
from vaultflow.core.feeds.part_files import is_part
from vaultflow.core.formats.yaml.files import OPTIONS_FILE
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.sql.plain_names import plain
from vaultflow.core.starter.file_feeds import feed_of, listed
from vaultflow.core.starter.file_names import is_partition
from vaultflow.core.starter.folders import Group, group_files
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.layouts import KINDS, Layout, is_empty_part, kind_of, layouts_of
from vaultflow.core.starter.names import Names

_MAX_DEPTH = 4
# By an entry of the folder. Such a table keeps the files of rows that it has changed or deleted.
_NO_PLAIN_FILES = {
    "_delta_log": "a Delta table, whose files also hold its old rows",
    ".hoodie": "a Hudi table, whose files also hold its old rows",
    "metadata/*.metadata.json": "an Iceberg table, which a source of `kind: iceberg` reads",
    OPTIONS_FILE: "a vaultflow project",
}


def discover_files(
    place: Path, encoding: str, connections: Connections
) -> tuple[list[Found], list[str]]:
    """Also gives a sentence on each entry that has no feed. Untyped fields are still text."""
    if not place.exists():
        problem = "--from names no folder that exists, and no database URL"
        raise VaultflowError(problem, "A URL is written as postgresql://user@host/database.")
    search = _Search(place if place.is_dir() else place.parent, encoding, connections)
    if place.is_dir():
        groups = list(search.groups(place))
    else:
        groups = group_files(place.parent, search.layouts([place]), is_top=True)
    if not groups:
        problem = f"{place} has no table in a file that ends in {', '.join(KINDS)}"
        remedy = "\n  ".join(
            ["Name the folder that holds them, or a database URL.", *search.skipped]
        )
        raise VaultflowError(problem, remedy)
    names, uses = Names(), Counter(plain(group.name) for group in groups)
    found = []
    for group in groups:
        is_shared = uses[plain(group.name)] > 1 and group.folder != place
        name = f"{group.folder.name}_{group.name}" if is_shared else group.name
        found.append(feed_of(names.new(name), group, connections))
    return found, search.skipped


class _Search:
    def __init__(self, top: Path, encoding: str, connections: Connections) -> None:
        self._top, self._encoding, self._connections = top, encoding, connections
        self.skipped: list[str] = []

    def groups(self, folder: Path) -> Iterator[Group]:
        is_top = folder == self._top
        for entry, what in _NO_PLAIN_FILES.items():
            if any(folder.glob(entry)) and not (is_top and entry == OPTIONS_FILE):
                self.skipped.append(f"{self._shown(folder)} is {what}, and has no feed")
                return
        files, subfolders = self._entries(folder)
        if others := [self._shown(file) for file in files if not kind_of(file)]:
            self.skipped.append(
                f"no feed reads what is no CSV, Excel, JSON Lines or Parquet file: {listed(others)}"
            )
        if layouts := self.layouts([file for file in files if kind_of(file)]):
            groups = group_files(folder, layouts, is_top=is_top)
            self._name_unlike(folder, groups)
            yield from groups
        for subfolder in subfolders:
            if len(subfolder.relative_to(self._top).parts) > _MAX_DEPTH:
                self.skipped.append(f"{self._shown(subfolder)} lies too deep, and has no feed")
            else:
                yield from self.groups(subfolder)

    def layouts(self, files: list[Path]) -> list[Layout]:
        layouts = []
        # The feed of the other parts reads an empty one too, once it has rows.
        filled = [file for file in files if not is_empty_part(file, self._connections)]
        for file in filled if any(map(is_part, filled)) else files:
            try:
                found, skipped = layouts_of(file, self._encoding, self._connections)
            except VaultflowError as failure:
                # The user has chosen the top folder's files. But most .json files are documents.
                is_chosen = file.parent == self._top and not is_part(file)
                if is_chosen and (file.suffix.lower() != ".json" or len(files) == 1):
                    raise
                line = f":{failure.at.line}" if failure.at and failure.at.line else ""
                reason = f"{failure.problem}. {failure.remedy}"
                found, skipped = [], [f"{self._shown(file)}{line} is not loaded: {reason}"]
            layouts += found
            self.skipped += skipped
        return layouts

    def _entries(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """Its files, with those of its partitions, and its other subfolders."""
        try:
            entries = sorted(folder.iterdir())
        except OSError as failure:
            problem = f"cannot read this folder: {failure.strerror}"
            raise VaultflowError(problem, "Check its permissions.", Location(file=folder)) from None
        files, subfolders = [], []
        for entry in entries:
            if entry.name.startswith(".") or is_by_product(Path(entry.name)):
                continue
            if not entry.is_dir():
                files.append(entry)
            elif is_partition(entry):
                inner_files, inner_folders = self._entries(entry)
                files += inner_files
                subfolders += inner_folders
            elif not is_by_product(Path(entry.name, "any")):
                subfolders.append(entry)
        return files, subfolders

    def _name_unlike(self, folder: Path, groups: list[Group]) -> None:
        for group in groups:
            if unlike := [self._shown(layout.file) for layout in group.unlike]:
                self.skipped.append(
                    f"unlike the other files of '{group.name}' in their header, and so not loaded: "
                    f"{listed(unlike)}"
                )
        files = sorted({group.layouts[0].file for group in groups})
        if folder != self._top and len(files) > 1:
            self.skipped.append(
                f"the files of {self._shown(folder)} differ in their columns or their format, so "
                f"they are several feeds: {listed(file.name for file in files)}"
            )

    def _shown(self, path: Path) -> str:
        return path.name if path == self._top else path.relative_to(self._top).as_posix()
