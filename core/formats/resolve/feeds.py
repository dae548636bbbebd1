"""A feed from the catalog, with what `vaultflow.yaml` adds to it."""

import re
from typing import Any
from urllib.parse import unquote

from pydantic import SecretStr, ValidationError

from vaultflow.core.formats.hop.catalog import catalog_root, read_record, sources_namespace
from vaultflow.core.formats.hop.feed_records import read_feed
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.feeds import Feed, QuerySource, Source, TableSource
from vaultflow.core.model.options import FeedOptions
from vaultflow.core.model.sources import (
    CsvSource,
    FileSource,
    IcebergSource,
    ParquetSource,
    XmlSource,
)

_REPLACEMENTS: dict[str, type[Source]] = {
    "table": TableSource,
    "query": QuerySource,
    "csv": CsvSource,
    "parquet": ParquetSource,
    "xml": XmlSource,
    "iceberg": IcebergSource,
}


def find_feed(
    project: Project, name: str, catalog: str | None, at: Location, namespace: str | None = None
) -> Feed:
    """With no namespace, the feed is one of the project's sources."""
    return _find(project, name, catalog, at, namespace, ())


def _find(
    project: Project,
    name: str,
    catalog: str | None,
    at: Location,
    namespace: str | None,
    readers: tuple[str, ...],
) -> Feed:
    def find_part(part: str, its_catalog: str | None, where: Location) -> Feed:
        part = project.variables.expand(part, where)
        return _find(project, part, its_catalog or catalog, where, None, (*readers, name))

    if name in readers:
        problem = f"these feeds read each other: {' > '.join((*readers, name))}"
        raise VaultflowError(problem, "Let one of them read a table or a file.", at)
    home = project.home
    root = catalog_root(home, catalog, at)
    place = namespace or sources_namespace(home, root, project.options.project_key)
    record = read_record(home, root, place, name, at)
    if not namespace and (kind := record.text("type", "UNKNOWN")).upper() != "DV_SOURCE":
        problem = f"the record '{name}' has the type {kind}, so it is not a feed"
        raise VaultflowError(problem, "Name a record of type DV_SOURCE.", record.at)
    options = project.options.feeds.get(name, FeedOptions())
    keys = options.replacement
    replacement = None if keys is None else _replacement(project, name, keys)
    feed = project.variables.expand_all(read_feed(name, record, home, find_part, replacement))
    return feed.but(
        source=_settled(project, feed.source, record.at),
        order_by=options.order_by,
        timestamp=options.timestamp,
        allow_empty=options.allow_empty,
        dated_snapshots=options.dated_snapshots,
    )


def _replacement(project: Project, name: str, keys: dict[str, Any]) -> Source:
    where, at = f"feeds.{name}.replacement", project.options_at
    if (kind := str(keys.get("kind", ""))) not in _REPLACEMENTS:
        problem = f"{where}.kind is '{kind}'" if kind else f"{where} has no kind"
        raise VaultflowError(problem, choices(kind, _REPLACEMENTS, "kinds"), at)
    try:
        source = _REPLACEMENTS[kind].model_validate({k: v for k, v in keys.items() if k != "kind"})
    except ValidationError as failure:
        first = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        cause = "unknown key" if first["type"] == "extra_forbidden" else first["msg"]
        remedy = f"The keys of this kind are: {', '.join(_REPLACEMENTS[kind].model_fields)}."
        problem = f"{where}.{'.'.join(map(str, first['loc']))}: {cause}"
        raise VaultflowError(problem, remedy, at) from None
    if isinstance(source, QuerySource):
        return source.but(sql=project.variables.expand_code(source.sql, at))
    return project.variables.expand_all(source, at)


def _settled(project: Project, source: Source, at: Location) -> Source:
    """Anchor paths in the project, and make the source's secrets known."""
    if isinstance(source, FileSource):
        if bool(source.file) == bool(source.folder):
            problem = "a file feed needs either a folder or one file"
            raise VaultflowError(problem, "Name exactly one of the two.", at)
        path = source.file or source.folder or ""
        if "://" in path.removeprefix("file://"):
            problem = f"files are read from the file system, not from {path.partition(':')[0]}://"
            raise VaultflowError(problem, "Mount or copy them, and name that folder.", at)
        return source.but(**{"file" if source.file else "folder": str(project.home.path(path))})
    if isinstance(source, IcebergSource):
        for password in re.findall(r"://[^/:@]*:([^/]*)@", source.catalog_uri):
            project.secrets.add(unquote(password))
        return source.but(
            s3_access_key=_secret(project, source.s3_access_key, at),
            s3_secret_key=_secret(project, source.s3_secret_key, at),
        )
    return source


def _secret(project: Project, written: SecretStr | None, at: Location) -> SecretStr | None:
    from vaultflow.core.formats.hop.jdbc import decode_password

    if written is None:
        return None
    text = project.variables.expand(written.get_secret_value(), at)
    project.secrets.add(text.removeprefix("Encrypted "))
    try:
        plain = decode_password(
            text, project.variables.values.get("HOP_TWO_WAY_PASSWORD_ENCODER_SEED")
        )
    except ValueError as failure:
        problem = f"the feed's S3 key cannot be used: {failure}"
        raise VaultflowError(problem, "Give the key through a variable.", at) from None
    project.secrets.add(plain)
    return SecretStr(plain)
