"""The places that an erasure cannot reach, each with what to do about it."""

from collections.abc import Iterator

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.lineage.graph import Spot
from vaultflow.core.lineage.nodes import Node
from vaultflow.core.lineage.personal import PersonalData
from vaultflow.core.model.base import Value
from vaultflow.core.model.business.tables import SqlTable
from vaultflow.core.model.feeds import Feed, Source, TableSource
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.sources import FileSource

_REBUILD = "Look at it. `vaultflow rebuild {name}+` makes it anew from the erased tables."
# By sqlglot's name for the engine.
_OLD_ROWS = {
    "trino": "Old snapshots still have the values, and must expire. On each changed table, and "
    "on those named vaultflow_undo_*, run ALTER TABLE ... EXECUTE optimize, then expire_snapshots "
    "and remove_orphan_files.",
    "postgres": "Dead rows, the planner's statistics and the write-ahead log still have the "
    "values. Run VACUUM FULL and ANALYZE on each changed table, and on those named "
    "vaultflow_undo_*.",
    "mysql": "Freed pages and the binary log may still have the values. Run OPTIMIZE TABLE on "
    "each changed table, and on those named vaultflow_undo_*, and purge the binary logs.",
    "duckdb": "Freed blocks of the file may still have the values, and VACUUM does not clear them. "
    "Copy the database to a new file with COPY FROM DATABASE, and delete the old one.",
}


class Unreached(Value):
    place: str
    why: str
    remedy: str


EVERYWHERE = (
    Unreached(
        place="Kept SQL, reports, exports and backups",
        why="A report may show sample rows of a failed load or test",
        remedy="Search them, or delete the earlier ones.",
    ),
    Unreached(
        place="Prefect's logs and artifacts",
        why="Those of earlier runs may show sample rows",
        remedy="Delete those flow runs.",
    ),
)


def old_rows(connection: str, dialect: Dialect) -> Unreached:
    why, _, remedy = _OLD_ROWS[dialect.name].partition(". ")
    return Unreached(place=f"The storage of connection '{connection}'", why=why, remedy=remedy)


def in_models(data: PersonalData) -> Iterator[Unreached]:
    for node in data.lineage.nodes.values():
        if node.feed:
            yield from _of_feed(data, node, node.feed)
        elif node.table:
            yield from _of_table(data, node)


def _of_feed(data: PersonalData, node: Node, feed: Feed) -> Iterator[Unreached]:
    personal = data.of_node[node.id]
    if any(personal.columns.values()) or personal.keys or personal.foreign:
        yield Unreached(
            place=f"The source of feed '{feed.name}': {_source_name(feed.source)}",
            why="vaultflow never changes a source",
            remedy="Erase the person there too.",
        )
    for name in sorted(personal.keys):
        reached = data.lineage.impact(Spot(node, name))
        yield Unreached(
            place=", ".join([f"{feed.name}.{name}", *reached]),
            why="This personal field is a key, or dates or orders the rows, so it stays, also in "
            "the rejects and the quarantine log",
            remedy="Key the hub by a field that says nothing of the person.",
        )
    for name, hubs in personal.foreign.items():
        yield Unreached(
            place=f"{feed.name}.{name}",
            why=f"This personal field is stored under the keys of {', '.join(sorted(hubs))}",
            remedy="Erase the person's keys of that hub too.",
        )
    for part in feed.tested_parts:
        if part.personal_fields or any(field.personal for field in part.fields):
            yield Unreached(
                place=f"The tests of feed '{part.name}'",
                why=f"As a part of '{feed.name}' it is tested whole, so a sample may show a person",
                remedy=f"Put those tests on '{feed.name}'.",
            )
    for part in feed.source.part_feeds():
        marked = (field.name for field in part.fields if field.personal)
        own = set(map(str.lower, feed.personal_fields))
        if names := [name for name in marked if name.lower() not in own]:
            yield Unreached(
                place=f"Feed '{feed.name}'",
                why=f"It is made from '{part.name}', and does not mark {', '.join(names)} itself",
                remedy="Mark its own fields that have those values, and erase again.",
            )


def _source_name(source: Source) -> str:
    if isinstance(source, FileSource):
        return str(source.file or source.folder)
    if isinstance(source, TableSource):
        return f"table {source.table} on '{source.connection}'"
    tables = sorted(table.key for table in source_reads(source))
    return ", ".join(tables or map(_source_name, source.parts())) or "what it reads"


def _of_table(data: PersonalData, node: Node) -> Iterator[Unreached]:
    personal = data.of_node[node.id]
    is_view = isinstance(node.table, SqlTable) and node.table.materialization == "view"
    if personal.keys:
        yield Unreached(
            place=_columns(node, personal.keys),
            why="These personal values make up a key, here or in a table of the same feed",
            remedy="Take them out of that key, rebuild its table, and erase again.",
        )
    if personal.is_source and personal.columns:
        yield Unreached(
            place=_columns(node, set(personal.columns)),
            why="Its SQL reads the source itself, and so gives the values again",
            remedy="Let it read the satellite.",
        )
    if is_view:  # It stores nothing.
        return
    untied = {name for name, holders in personal.columns.items() if not holders}
    if lost := untied - personal.parted:
        yield Unreached(
            place=_columns(node, lost),
            why="Lineage cannot tell whose values these are",
            remedy=_REBUILD.format(name=node.name),
        )
    if parted := untied & personal.parted:
        yield Unreached(
            place=_columns(node, parted),
            why="Where a member has passed from one person to another, these may hold one's value "
            "beside the other's key",
            remedy=_REBUILD.format(name=node.name),
        )
    if personal.has_gap:
        yield Unreached(
            place=node.name,
            why="It may have personal values, through SQL that cannot be traced",
            remedy=_REBUILD.format(name=node.name),
        )


def _columns(node: Node, names: set[str]) -> str:
    return ", ".join(f"{node.name}.{own.name}" for key, own in node.columns.items() if key in names)
