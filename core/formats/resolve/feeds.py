"""A feed from its YAML file or the catalog, with what `vaultflow.yaml` adds to it."""

from collections.abc import Callable, Iterator
from itertools import count

from pydantic import SecretStr

from vaultflow.core.formats.hop import feed_records
from vaultflow.core.formats.hop.catalog import catalog_root, read_record, sources_namespace
from vaultflow.core.formats.hop.jdbc import decode_password
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.bound_rules import feed_rules
from vaultflow.core.formats.resolve.queries import rendered
from vaultflow.core.formats.yaml.files import FEEDS_FOLDER, read_feed
from vaultflow.core.model import sources
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.changes import check_changes
from vaultflow.core.model.feeds import FILE_TIMESTAMP, Feed, Field, Format, QuerySource, Source
from vaultflow.core.model.project.options import FeedOptions
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.variables import literal

MAX_NESTING, MAX_PARTS = 20, 1000


def find_feed(
    project: Project, name: str, catalog: str | None, at: Location, namespace: str | None = None
) -> Feed:
    """With no namespace, the feed is one of the project's sources."""
    feed = project.variables.expand_all(written_feed(project, name, catalog, at, namespace))
    check_changes(feed)
    return with_sources(
        _dated_by_name(_personal_apart(feed)),
        lambda source, its_place: _resolved_source(project, source, name, its_place or at),
    )


def _personal_apart(feed: Feed) -> Feed:
    """A cursor's mark holds while the fields stay the same, and marking one must not end that."""
    if not (names := tuple(field.name for field in feed.fields if field.personal)):
        return feed
    fields = tuple(field.but(personal=False) for field in feed.fields)
    return feed.but(fields=fields, personal_fields=names)


def _fields_with_options(feed: Feed, options: FeedOptions, at: Location) -> tuple[Field, ...]:
    changes: dict[str, dict[str, object]] = {field.name.lower(): {} for field in feed.fields}

    def change(name: str, deed: str, **keys: object) -> None:
        if name.lower() not in changes:
            problem = f"vaultflow.yaml {deed}, which feed '{feed.name}' lacks"
            known = (field.name for field in feed.fields)
            raise VaultflowError(problem, choices(name, known, "fields"), at)
        changes[name.lower()] |= keys

    for name in options.personal:
        change(name, f"marks '{name}' as personal", personal=True)
    for name, text in options.field_descriptions.items():
        change(name, f"describes the field '{name}'", description=text)
    return tuple(f.but(**keys) if (keys := changes[f.name.lower()]) else f for f in feed.fields)


def _dated_by_name(feed: Feed) -> Feed:
    """The time in a file's name is one more field, and the feed's timestamp."""
    if not (named := feed.timestamp_from_name):
        return feed
    field = Field(
        name=FILE_TIMESTAMP, type=DataType(kind=Kind.TIMESTAMP), format=Format(mask=named.mask)
    )
    return feed.but(fields=(*feed.fields, field), timestamp=field.name, dated_snapshots=True)


def written_feed(
    project: Project,
    name: str,
    catalog: str | None,
    at: Location,
    namespace: str | None = None,
    readers: tuple[str, ...] = (),
    parts: Iterator[int] | None = None,
) -> Feed:
    """With its variables unexpanded. `readers` and `parts` track the feeds that it is a part of."""
    counted = parts or count()

    def find_part(part: str, its_catalog: str | None, where: Location) -> Feed:
        part = project.variables.expand(part, where)
        return written_feed(
            project, part, its_catalog or catalog, where, None, (*readers, name), counted
        )

    if name in readers or len(readers) > MAX_NESTING:
        chain = " > ".join((*readers, name))
        problem = f"these feeds read each other, or nest over {MAX_NESTING} deep: {chain}"
        raise VaultflowError(problem, "Let one of them read a table or a file.", at)
    if next(counted) > MAX_PARTS:
        problem = f"feed '{readers[0]}' is made from more than {MAX_PARTS:,} others"
        raise VaultflowError(problem, "Join them in a view.", at)
    home, files = project.home, project.feed_files
    options = project.options.feeds.get(name, FeedOptions())
    if name in files and not namespace:
        feed = read_feed(files[name], home, {Feed: lambda part, at: find_part(part, None, at)})
    elif not namespace and not home.names("data-catalog"):
        problem = f"there is no feed '{name}' in {project.folder / FEEDS_FOLDER}"
        raise VaultflowError(problem, choices(name, files, "feeds"), at)
    else:
        root = catalog_root(home, catalog, at)
        place = namespace or sources_namespace(home, root, project.options.project_key)
        record = read_record(home, root, place, name, at, also_known=files)
        if not namespace and (kind := record.text("type", "UNKNOWN")).upper() != "DV_SOURCE":
            problem = f"the record '{name}' has the type {kind}, so it is not a feed"
            raise VaultflowError(problem, "Name a record of type DV_SOURCE.", record.at)
        feed = feed_records.read_feed(name, record, home, find_part, options.replacement)
        feed = feed.but(tests=feed_rules(project, record, feed.source))
    source = options.replacement or feed.source
    if isinstance(source, sources.CsvSource | sources.ExcelSource):
        source = source.but(**options.stated("bind", "totals"))
    if isinstance(source, sources.FileSource):
        source = source.but(**options.stated("nulls"))
    elif options.nulls:
        raise _no_nulls(name, feed.at)
    # An option that is named like a key of the feed beats that key.
    stated = options.stated(*Feed.model_fields) | {"tests": (*feed.tests, *options.tests)}
    fields = _fields_with_options(feed, options, project.options_at)
    return feed.but(source=source, fields=fields, **stated)


def with_sources(feed: Feed, change: Callable[[Source, Location | None], Source]) -> Feed:
    """Change its source, and those of the feeds that it is made from."""
    source = change(feed.source, feed.at)
    if isinstance(source, sources.JsonSource):
        source = source.but(parent=with_sources(source.parent, change))
    if isinstance(source, sources.JoinSource):
        tables = (table.but(feed=with_sources(table.feed, change)) for table in source.tables)
        source = source.but(tables=tuple(tables))
    if isinstance(source, sources.FreeSqlSource):
        source = source.but(feeds=tuple(with_sources(part, change) for part in source.feeds))
    return feed.but(source=source)


def _resolved_source(project: Project, source: Source, feed: str, at: Location) -> Source:
    """Expand SQL, anchor paths in the project, and make the source's secrets known."""
    if isinstance(source, QuerySource):
        source = rendered(project, source, f"feed '{feed}'", at)
    if isinstance(source, QuerySource | sources.FreeSqlSource):
        return source.but(sql=project.variables.expand_code(source.sql, at))
    if isinstance(source, sources.JoinSource):
        return source.but(where=project.variables.expand_code(source.where, at))
    if isinstance(source, sources.FileSource):
        if bool(source.file) == bool(source.folder):
            problem = "a file feed needs either a folder or one file"
            raise VaultflowError(problem, "Name exactly one of the two.", at)
        if source.nulls and isinstance(source, sources.ParquetSource | sources.XmlSource):
            raise _no_nulls(feed, at)
        path = source.file or source.folder or ""
        if "://" in path.removeprefix("file://") and not source.is_on_s3:
            problem = (
                f"files are read from the file system or S3, not from {path.partition(':')[0]}://"
            )
            raise VaultflowError(problem, "Mount or copy them, and name that folder.", at)
        anchored = path if source.is_on_s3 else str(project.home.path(literal(path)))
        source = source.but(**{"file" if source.file else "folder": anchored})
    if isinstance(source, sources.IcebergSource):
        project.secrets.add_passwords_in(source.catalog_uri)
    if isinstance(source, sources.IcebergSource | sources.FileSource):
        return source.but(
            s3_access_key=_secret(project, source.s3_access_key, at),
            s3_secret_key=_secret(project, source.s3_secret_key, at),
        )
    return source


def _no_nulls(feed: str, at: Location | None) -> VaultflowError:
    problem = f"feed '{feed}' has `nulls`, which is only for CSV, Excel and JSON Lines files"
    return VaultflowError(problem, "Remove it. A query over the feed can use NULLIF.", at)


def _secret(project: Project, written: SecretStr | None, at: Location) -> SecretStr | None:
    if written is None:
        return None
    text = project.variables.expand(written.get_secret_value(), at)
    project.secrets.add(text.removeprefix("Encrypted "))
    try:
        plain = decode_password(text, project.password_seed)
    except ValueError as failure:
        problem = f"the feed's S3 key cannot be used: {failure}"
        raise VaultflowError(problem, "Give the key through a variable.", at) from None
    project.secrets.add(plain)
    return SecretStr(plain)
