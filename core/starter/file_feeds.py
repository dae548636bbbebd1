"""The feed that reads one file, or several like ones."""

from collections.abc import Iterable
from pathlib import Path

from vaultflow.core.engines.connections import Connections
from vaultflow.core.feeds.file_order import file_order
from vaultflow.core.feeds.files import FileReader
from vaultflow.core.feeds.kinds import reader_of_kind
from vaultflow.core.feeds.part_files import is_part
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.feeds import Feed, Incremental
from vaultflow.core.model.sources import JsonLinesSource, ParquetSource
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.starter import file_names
from vaultflow.core.starter.folders import Group
from vaultflow.core.starter.found import Found, declared_type, named_fields

_TEXT = DataType(kind=Kind.STRING)
_MAX_LISTED = 10


def feed_of(name: str, group: Group, connections: Connections) -> Found:
    last = group.layouts[-1]
    source = last.source.but(file=str(last.file))
    feed = Feed(name=name, source=source, full_snapshot=True, at=Location(file=last.file))
    found, columns = Found(feed, name), last.columns
    for decision in last.decisions:
        found.decide("", decision)
    if group.include:
        _read_folder(found, group, connections)
        columns = _shared_columns(found, group, connections)
        _say_what_files_are(found, group)
    fields = named_fields({column: declared or _TEXT for column, declared in columns.items()})
    found.feed = found.feed.but(fields=fields)
    found.untyped = {field.name for field in fields if columns[field.column] is None}
    return found


def listed(names: Iterable[object]) -> str:
    texts = list(map(str, names))
    more = f" and {len(texts) - _MAX_LISTED} more" if len(texts) > _MAX_LISTED else ""
    return ", ".join(texts[:_MAX_LISTED]) + more


def _read_folder(found: Found, group: Group, connections: Connections) -> None:
    """Gives the source masks that find the group's files, and later ones, but no others."""
    files = {layout.file for layout in group.layouts}
    source = group.layouts[-1].source.but(
        folder=str(group.folder),
        include=group.include,
        subfolders=any(file.parent != group.folder for file in files),
    )
    reader = reader_of_kind(found.feed.but(source=source), connections)
    assert isinstance(reader, FileReader)
    unread = set(reader.present(required=True).values()) - files
    others = sorted(file for file in unread if not reader.is_empty_part(file))
    names = {file.name for file in files}
    # The next export may use a part's name again, and `exclude` would then lose its rows.
    if twin := next((file for file in others if file.name in names or is_part(file)), None):
        raise VaultflowError(
            f"this file is named like those of the feed '{found.feed.name}', but is not like them",
            "Give it their columns and their kind of folder, or move it away.",
            Location(file=twin),
        )
    if others:
        source = source.but(exclude=file_names.exact_pattern(others))
        found.decide(
            "",
            f"`exclude` leaves out {listed(file.name for file in others)}. To load one, make it "
            "like the other files, and take it out there.",
        )
    found.feed = found.feed.but(source=source)


def _shared_columns(
    found: Found, group: Group, connections: Connections
) -> dict[str, DataType | None]:
    layouts, source = group.layouts, found.feed.source
    every = {name.lower(): name for layout in layouts for name in layout.columns}
    in_all = set(every).intersection(*(map(str.lower, layout.columns) for layout in layouts))
    shared = [name for key, name in every.items() if key in in_all]
    in_some = [name for key, name in every.items() if key not in in_all]
    columns: dict[str, DataType | None] = dict.fromkeys(shared)
    if isinstance(source, JsonLinesSource):
        columns = dict.fromkeys(every.values())
        lacking = {name.lower() for name in in_some}
        for own in (layout.source for layout in layouts):
            assert isinstance(own, JsonLinesSource)
            lacking.update(map(str.lower, own.optional))
        optional = tuple(name for key, name in every.items() if key in lacking)
        found.feed = found.feed.but(source=source.but(optional=optional))
    elif in_some:
        found.decide(
            "",
            f"in only some of the files, and so not loaded: {', '.join(map(repr, in_some))}. To "
            "load one, add it to the other files and to the fields.",
        )
    if isinstance(source, ParquetSource):
        for live in reader_of_kind(found.feed, connections).describe(shared):
            # One file with nanoseconds makes the column text.
            is_text = any(layout.columns.get(live.name) == _TEXT for layout in layouts)
            declared = declared_type(live.type)
            columns[every[live.name.lower()]] = (
                _TEXT if is_text and declared.kind is Kind.TIMESTAMP else declared
            )
    in_paths = [file_names.hive_fields(path) for path in _paths(group)]
    for name in in_paths[0]:
        if name.lower() not in every and all(name in own for own in in_paths):
            columns[name] = None
    return columns


def _say_what_files_are(found: Found, group: Group) -> None:
    """Loaded as deliveries, snapshots lose only their deletions. The reverse would lose rows."""
    paths = _paths(group)
    places = file_order([path.as_posix() for path in paths])
    if all(map(file_names.is_dated, paths)) and len(set(places.values())) == len(paths):
        found.feed = found.feed.but(incremental=Incremental(by="files"), full_snapshot=False)
    elif not all(is_part(path) or file_names.hive_fields(path) for path in paths):
        found.decide(
            "",
            "its files are taken for parts of one snapshot, so the rows of a file that is taken "
            "away count as deleted. If each is a delivery, put its date into its name as "
            "yyyy-mm-dd, and run init again.",
        )


def _paths(group: Group) -> list[Path]:
    return [layout.file.relative_to(group.folder) for layout in group.layouts]
