"""The technical columns that the layers share, and the tables that a model keeps for itself."""

from vaultflow.core.model.tables import ModelSettings
from vaultflow.core.model.types import BIGINT, TIMESTAMP, DataType, Kind, text
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import DIGEST_BYTES, Hashing
from vaultflow.core.sql.tables import Column, Layout, declared_column


def technical_column(name: str, declared: DataType) -> Column:
    """One whose type no model file states."""
    return Column(name, declared.stored(), declared)


def hash_column(name: str, hashing: Hashing) -> Column:
    if hashing.encoding == "binary":
        size = DIGEST_BYTES[hashing.algorithm]
        return technical_column(name, DataType(kind=Kind.BINARY, length=size))
    return text_column(name, hashing.key_type.length)


def text_column(name: str, length: int | None) -> Column:
    return technical_column(name, DataType(kind=Kind.STRING, length=length))


def timestamp_column(name: str) -> Column:
    return declared_column(name, DataType(kind=Kind.TIMESTAMP))


def cycle_columns(settings: ModelSettings) -> list[Column]:
    cycle_type = DataType(kind=Kind.INTEGER, length=15)
    return [technical_column(settings.load_cycle.column, cycle_type)] if settings.load_cycle else []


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
