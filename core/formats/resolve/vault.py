"""A Data Vault model with its feeds, its linked files, and the types that its feeds supply."""

from contextlib import suppress
from pathlib import Path

from vaultflow.core.formats.hop.vault import read_vault
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.feeds import find_feed
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import (
    ALL_FIELDS,
    Attribute,
    Hub,
    Key,
    Link,
    LinkedTable,
    Ownership,
    Reference,
    Satellite,
    VaultTable,
)


def open_vault(project: Project, path: Path, at: Location | None = None) -> VaultModel:
    return project.opened(
        path, at, lambda: _resolve(project, project.read(path, VaultModel, read_vault, at))
    )


def with_options(project: Project, table: VaultTable) -> VaultTable:
    """With what `vaultflow.yaml` says of it."""
    options = project.options.tables.get(table.name)
    if options is None:
        return table
    if options.replacement and table.ownership is Ownership.CUSTOM:
        generated = options.replacement == "generated"
        table = table.but(ownership=Ownership.MANAGED if generated else Ownership.EXTERNAL)
    if isinstance(table, Satellite | Reference):
        stated = options.model_dump(include={"conflicts", "max_deleted_share"}, exclude_none=True)
        table = table.but(**stated)
    return table


def _resolve(project: Project, model: VaultModel) -> VaultModel:
    linked: dict[str, VaultModel] = {}
    feeds: dict[str, Feed] = {}
    missing: dict[str, VaultflowError] = {}
    tables: list[VaultTable] = []
    for table in model.tables:
        table = with_options(project, table)
        if isinstance(table, LinkedTable) and (written := table.model):
            path = project.home.model_path(written, table.at)
            if path.resolve() == model.path.resolve():
                table = table.but(model=None)
            else:
                linked[written] = open_vault(project, path, table.at)
        for name in table.feed_names:
            try:
                if name not in feeds:
                    feeds[name] = find_feed(project, name, model.settings.catalog, table.at)
            except VaultflowError as failure:
                # Only a load of this model needs them; a model that refers to it does not.
                missing.setdefault(name, failure)
        tables.append(table)
    problems = {name: failure.finding for name, failure in missing.items()}
    model = model.but(tables=tuple(tables), feeds=feeds, linked=linked, feed_problems=problems)
    return model.but(tables=tuple(_completed(model, table) for table in model.tables))


def _completed(model: VaultModel, table: VaultTable) -> VaultTable:
    feeds = [model.feeds[name] for name in table.feed_names if name in model.feeds]
    if isinstance(table, Hub | Reference):
        table = table.but(keys=tuple(_typed_key(key, feeds) for key in table.keys))
    if isinstance(table, Link):
        table = table.but(dependent_keys=tuple(_typed(key, feeds) for key in table.dependent_keys))
    if isinstance(table, Satellite) and feeds:
        with suppress(VaultflowError):  # The check reports a wrong parent.
            table = table.but(attributes=_satellite_attributes(model, table, feeds[0]))
    if isinstance(table, Satellite) and table.attributes == ALL_FIELDS:
        table = table.but(attributes=())  # It has no feed to take them from.
    if isinstance(table, Satellite) and table.driving_key:
        name = table.driving_key.name.lower()
        listed = next((a.type for a in table.attributes if a.name.lower() == name), DataType())
        table = table.but(
            driving_key=_typed(table.driving_key.but(type=listed), feeds),
            attributes=tuple(a for a in table.attributes if a.name.lower() != name),
        )
    if isinstance(table, Satellite | Reference):
        table = table.but(attributes=tuple(_typed(a, feeds) for a in table.attributes))
    return table


def _typed(attribute: Attribute, feeds: list[Feed]) -> Attribute:
    field = next(filter(None, (feed.field(attribute.source) for feed in feeds)), None)
    return attribute.but(type=attribute.type.completed_by(field.type)) if field else attribute


def _typed_key(key: Key, feeds: list[Feed]) -> Key:
    if key.composite:
        return key.but(type=key.type.but(kind=Kind.STRING))
    for feed in feeds:
        if (names := key.fields_in(feed.name)) and (field := feed.field(names[0])):
            return key.but(type=key.type.completed_by(field.type))
    return key


def _satellite_attributes(model: VaultModel, table: Satellite, feed: Feed) -> tuple[Attribute, ...]:
    if table.attributes == ALL_FIELDS:
        technical = [
            *(name for group in model.key_fields(table, feed.name) for name in group.names),
            *([table.driving_key.source] if table.driving_key else []),
            feed.record_source_field or "",
            feed.timestamp or "",
        ]
        if not is_yaml(model.path):
            # Hop takes fields of these names for a staging table's own. YAML's check asks.
            technical += [model.settings.load_date_column, model.record_source_column(table)]
        left_out = {name.lower() for name in technical}
        return tuple(Attribute(name=f.name) for f in feed.fields if f.name.lower() not in left_out)
    parent = model.parent(table)[0]
    mapping = parent.mapping(feed.name) if isinstance(parent, Link) else None
    renamed = mapping.attributes.get(table.name, {}) if mapping else {}
    return tuple(a.but(field=renamed.get(a.name) or a.field) for a in table.attributes)
