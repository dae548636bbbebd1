"""A Data Vault model with its feeds, its linked files, and the types that its feeds supply."""

from contextlib import suppress
from pathlib import Path

from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.feeds import find_feed
from vaultflow.core.model.base import Finding, Location, VaultflowError
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.model.vault.model import VaultModel


def open_vault(project: Project, path: Path, at: Location | None = None) -> VaultModel:
    return project.opened(path, VaultModel, at, _resolve)


def with_options(project: Project, table: dv.VaultTable) -> dv.VaultTable:
    """With what `vaultflow.yaml` says of it."""
    options = project.options.of_table(table.name)
    if options.replacement and table.ownership is dv.Ownership.CUSTOM:
        generated = options.replacement == "generated"
        table = table.but(ownership=dv.Ownership.MANAGED if generated else dv.Ownership.EXTERNAL)
    if isinstance(table, dv.Satellite | dv.Reference):
        table = table.but(**options.stated("conflicts", "max_deleted_share"))
    return table


def _resolve(project: Project, model: VaultModel) -> VaultModel:
    linked: dict[str, VaultModel] = {}
    feeds: dict[str, Feed] = {}
    problems: dict[str, Finding] = {}
    tables: list[dv.VaultTable] = []
    for table in model.tables:
        table = with_options(project, table)
        if isinstance(table, dv.Effectivity):
            table = table.but(parent=table.link)
        if isinstance(table, dv.LinkedTable) and (written := table.model):
            if path := project.linked_file(model, written, table.at):
                linked[written] = open_vault(project, path, table.at)
            else:
                table = table.but(model=None)
        for name in table.feed_names:
            try:
                if name not in feeds:
                    feeds[name] = find_feed(project, name, model.settings.catalog, table.at)
            except VaultflowError as failure:
                # Only a load of this model needs them; a model that refers to it does not.
                problems.setdefault(name, failure.finding)
        tables.append(table)
    model = model.but(tables=tuple(tables), feeds=feeds, linked=linked, feed_problems=problems)
    return model.but(tables=tuple(_completed(model, table) for table in model.tables))


def _completed(model: VaultModel, table: dv.VaultTable) -> dv.VaultTable:
    feeds = [model.feeds[name] for name in table.feed_names if name in model.feeds]
    if isinstance(table, dv.Effectivity):
        return table
    if isinstance(table, dv.Hub | dv.Reference):
        table = table.but(keys=tuple(_typed_key(key, feeds) for key in table.keys))
    if isinstance(table, dv.Link):
        table = table.but(dependent_keys=tuple(_typed(key, feeds) for key in table.dependent_keys))
    if isinstance(table, dv.Satellite) and feeds:
        with suppress(VaultflowError):  # The check reports a wrong parent.
            table = table.but(attributes=_satellite_attributes(model, table, feeds[0]))
    if isinstance(table, dv.Satellite) and table.attributes == dv.ALL_FIELDS:
        table = table.but(attributes=())  # It has no feed to take them from.
    if isinstance(table, dv.Satellite) and table.driving_key:
        name = table.driving_key.name.lower()
        unlisted = dv.Attribute(name=name)
        listed = next((a for a in table.attributes if a.name.lower() == name), unlisted)
        description = table.driving_key.description or listed.description
        driving_key = table.driving_key.but(type=listed.type, description=description)
        table = table.but(
            driving_key=_typed(driving_key, feeds),
            attributes=tuple(a for a in table.attributes if a.name.lower() != name),
        )
    if isinstance(table, dv.Satellite | dv.Reference):
        table = table.but(attributes=tuple(_typed(a, feeds) for a in table.attributes))
    return table


def _typed(attribute: dv.Attribute, feeds: list[Feed]) -> dv.Attribute:
    field = next(filter(None, (feed.field(attribute.source) for feed in feeds)), None)
    return attribute.but(type=attribute.type.completed_by(field.type)) if field else attribute


def _typed_key(key: dv.Key, feeds: list[Feed]) -> dv.Key:
    if key.composite:
        return key.but(type=key.type.but(kind=Kind.STRING))
    for feed in feeds:
        if (names := key.fields_in(feed.name)) and (field := feed.field(names[0])):
            return key.but(type=key.type.completed_by(field.type))
    return key


def _satellite_attributes(
    model: VaultModel, table: dv.Satellite, feed: Feed
) -> tuple[dv.Attribute, ...]:
    if table.attributes == dv.ALL_FIELDS:
        technical = [
            *(name for group in model.key_fields(table, feed.name) for name in group.names),
            feed.record_source_field or "",
            feed.timestamp or "",
            feed.operation.field if feed.operation else "",
        ]
        if table.driving_key:
            technical.append(table.driving_key.source)
        if not is_yaml(model.path):
            # Hop takes fields of these names for a staging table's own. YAML's check asks.
            technical += [model.settings.load_date_column, model.record_source_column(table)]
        left_out = {name.lower() for name in technical}
        return tuple(
            dv.Attribute(name=f.name) for f in feed.fields if f.name.lower() not in left_out
        )
    parent = model.parent(table)[0]
    mapping = parent.mapping(feed.name) if isinstance(parent, dv.Link) else None
    renamed = mapping.attributes.get(table.name, {}) if mapping else {}
    return tuple(a.but(field=renamed.get(a.name) or a.field) for a in table.attributes)
