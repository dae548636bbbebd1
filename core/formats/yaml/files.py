"""The YAML files of a project: its options, models and feeds."""

from pathlib import Path
from typing import TypeVar, cast
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.formats.yaml.nodes import read_nodes
from vaultflow.core.formats.yaml.reading import Finders, YamlReader
from vaultflow.core.model.base import Location, Value, VaultflowError, choices, repeated
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.project.options import ProjectOptions
from vaultflow.core.model.tables import Model
from vaultflow.core.model.vault.tables import Link

M = TypeVar("M", bound=Model)

OPTIONS_FILE = "vaultflow.yaml"
FEEDS_FOLDER = "feeds"


def read_options(path: Path) -> ProjectOptions:
    if not path.is_file():
        return ProjectOptions()
    options = YamlReader(path).read(ProjectOptions)
    try:
        ZoneInfo(options.time_zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise VaultflowError(
            f"time_zone '{options.time_zone}' is not known",
            "Use a name such as UTC or Europe/Brussels.",
            place_of(path, "time_zone"),
        ) from None
    return options


def place_of(path: Path, *keys: int | str) -> Location:
    """Where a file that `read_options` has accepted says something."""
    return Location(file=path, line=read_nodes(path).line_of(*keys) if path.is_file() else None)


def read_model(cls: type[M], path: Path, home: HopHome, at: Location | None) -> M:
    settings = cast(type[Value], cls.model_fields["settings"].annotation)

    def shared(text: str, where: Location) -> Value:
        return YamlReader(home.path(text, path.parent, where), home.variables).read(settings, where)

    model = YamlReader(path, home.variables, {settings: shared}).read(cls, at)
    return model.but(
        tables=tuple(_with_every_hub(t) if isinstance(t, Link) else t for t in model.tables)
    )


def _with_every_hub(link: Link) -> Link:
    """Add the hubs that a feed does not map. It holds their keys under the keys' own names."""
    hubs, feeds = {hub.lower(): hub for hub in link.hubs}, []
    for feed in link.feeds:
        for name in feed.keys:
            if name.lower() not in hubs:
                problem = f"{link} maps '{name}', which is not one of its hubs"
                raise VaultflowError(problem, choices(name, link.hubs, "hubs"), link.at)
        mapped = {name.lower() for name in feed.keys}
        others = {hub: dict[str, str]() for key, hub in hubs.items() if key not in mapped}
        feeds.append(feed.but(keys=feed.keys | others))
    return link.but(feeds=tuple(feeds))


def feed_files(folder: Path) -> dict[str, Path]:
    """Listed rather than opened, so that letter case counts on every file system."""
    return {file.stem: file for file in sorted((folder / FEEDS_FOLDER).glob("*.yaml"))}


def read_feed(file: Path, home: HopHome, finders: Finders) -> Feed:
    feed = YamlReader(file, home.variables, finders).read(Feed, name=file.stem)
    title, names = f"feed '{feed.name}'", [field.name for field in feed.fields]
    if not names:
        raise VaultflowError(f"{title} has no fields", "List them under fields.", feed.at)
    if twice := repeated(names):
        raise VaultflowError(f"{title} has two fields named '{twice[0]}'", "Rename one.", feed.at)
    for name in (*feed.primary_key, *(name for key in feed.foreign_keys for name in key.fields)):
        if not feed.field(name):
            problem = f"a key of {title} names '{name}', which is not one of its fields"
            raise VaultflowError(problem, choices(name, names, "fields"), feed.at)
    if feed.record_source or feed.record_source_field:
        return feed
    return feed.but(record_source=feed.name)
