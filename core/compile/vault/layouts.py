"""The physical tables of the raw vault, in the plugin's column order."""

from vaultflow.core.compile.constraints import Reference as ParentKey
from vaultflow.core.compile.constraints import foreign_keys, index
from vaultflow.core.model.tables import ModelSettings
from vaultflow.core.model.types import BIGINT, BOOLEAN, TIMESTAMP, DataType, Kind, text
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import DIGEST_BYTES, Hashing
from vaultflow.core.model.vault.tables import Hub, Link, Reference, Satellite, VaultTable
from vaultflow.core.sql.tables import Column, Layout, declared_column


def hash_column(name: str, hashing: Hashing) -> Column:
    if hashing.encoding == "binary":
        size = DIGEST_BYTES[hashing.algorithm]
        return declared_column(name, DataType(kind=Kind.BINARY, length=size))
    return text_column(name, hashing.key_type.length)


def text_column(name: str, length: int | None) -> Column:
    return declared_column(name, DataType(kind=Kind.STRING, length=length))


def timestamp_column(name: str) -> Column:
    return declared_column(name, DataType(kind=Kind.TIMESTAMP))


def cycle_columns(settings: ModelSettings) -> list[Column]:
    cycle_type = DataType(kind=Kind.INTEGER, length=15)
    return [declared_column(settings.load_cycle.column, cycle_type)] if settings.load_cycle else []


def vault_layout(model: VaultModel, table: VaultTable) -> Layout:
    """The layout of a hub, link, satellite or reference table of that model."""
    settings = model.settings
    load_date = timestamp_column(settings.load_date_column)
    source = text_column(model.record_source_column(table), settings.record_source_length)
    if isinstance(table, Satellite):
        end_date = settings.load_end_date_column
        columns = [
            *(declared_column(a.name, a.type) for a in table.attributes),
            *([source] if table.stores_record_source else []),
            load_date,
            *([timestamp_column(end_date)] if end_date else []),
        ]
        return _satellite_layout(model, table, table.table_name, columns)
    if isinstance(table, Reference):
        columns = [declared_column(key.name, key.type) for key in table.keys]
        columns += [declared_column(a.name, a.type) for a in table.attributes]
        columns += [load_date, source, *cycle_columns(settings)]
        return _layout(model, table.table_name, columns, [k.name for k in table.keys], "nk")
    assert isinstance(table, Hub | Link)
    roles = model.roles(table) if isinstance(table, Link) else []
    keys = table.dependent_keys if isinstance(table, Link) else table.keys
    columns = [
        *(hash_column(n, settings.hashing) for n in (table.hash_key, *(r.column for r in roles))),
        *(declared_column(key.name, key.type) for key in keys),
        source,
        load_date,
        *cycle_columns(settings),
    ]
    if isinstance(table, Hub) and settings.inferred_flag_column:
        flag = DataType(kind=Kind.BOOLEAN)
        columns.append(Column(settings.inferred_flag_column, BOOLEAN, flag))
    parents = [_parent_key(role.column, role.hub, role.model) for role in roles]
    return _layout(model, table.table_name, columns, [table.hash_key], "hk", parents)


def status_layout(model: VaultModel, satellite: Satellite) -> Layout:
    settings, status = model.settings, satellite.status
    assert status is not None
    source = text_column(settings.record_source_column, settings.record_source_length)
    columns = [
        text_column(status.column, settings.record_source_length),
        *([source] if satellite.stores_record_source else []),
        timestamp_column(settings.load_date_column),
    ]
    return _satellite_layout(model, satellite, status.table_name, columns)


def quarantine_layout(model: VaultModel) -> Layout:
    lengths = {"model_name": 200, "child_table": 200, "parent_table": 200, "policy": 40}
    lengths |= {"reason": 40, "business_key": 1000, "parent_hash": 256, "record_source": 200}
    columns = (Column("load_date", TIMESTAMP), *(Column(n, text(s)) for n, s in lengths.items()))
    settings = model.settings
    return Layout(settings.quarantine_table, settings.schema_name, columns, on_demand=True)


def cycle_control_layout(settings: ModelSettings) -> Layout:
    assert settings.load_cycle is not None
    columns = (Column("cycle_id", BIGINT), Column("updated_at", TIMESTAMP))
    return Layout(settings.load_cycle.control_table, settings.schema_name, columns, on_demand=True)


def _satellite_layout(
    model: VaultModel, satellite: Satellite, name: str, rest: list[Column]
) -> Layout:
    parent, owner = model.parent(satellite)
    grain = [hash_column(parent.hash_key, model.settings.hashing)]
    if driving := satellite.driving_key:
        grain.append(declared_column(driving.name, driving.type))
    key = [*(column.name for column in grain), model.settings.load_date_column]
    columns = [*grain, *rest, *cycle_columns(model.settings)]
    return _layout(model, name, columns, key, "lookup", [_parent_key(key[0], parent, owner)])


def _parent_key(column: str, parent: Hub | Link, owner: VaultModel) -> ParentKey | None:
    """A foreign key needs a primary key at its other end."""
    settings = owner.settings
    if not owner.owns(parent) or not (settings.primary_keys or settings.foreign_keys):
        return None
    return ParentKey(column, parent.table_name, settings.schema_name, parent.hash_key)


def _layout(
    model: VaultModel,
    name: str,
    columns: list[Column],
    key: list[str],
    index_suffix: str,
    parents: list[ParentKey | None] | None = None,
) -> Layout:
    settings = model.settings
    keyed = settings.primary_keys or (settings.foreign_keys and index_suffix == "hk")
    references = list(filter(None, parents or ())) if settings.foreign_keys else []
    return Layout(
        name,
        settings.schema_name,
        tuple(columns),
        primary_key=tuple(key) if keyed else (),
        foreign_keys=foreign_keys(name, references),
        indexes=(index(name, index_suffix, key),),
    )
