"""The unknown and invalid records of hubs and links."""

from vaultflow.core.compile.hashing import Hasher, Part
from vaultflow.core.model.types import TEXT, DataType, Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import SpecialRecord
from vaultflow.core.model.vault.tables import Hub, Link
from vaultflow.core.sql.trees import Expr, is_in, not_


def special_hash(
    hasher: Hasher, model: VaultModel, table: Hub | Link, record: SpecialRecord | None
) -> Expr | None:
    """None if the table has no such record."""
    if record is None or not (record.hash_key or record.business_key.strip()):
        return None
    if isinstance(table, Link):
        if record.link_hash_key:
            return hasher.fixed_key(record.link_hash_key)
        hubs = (special_hash(hasher, model, role.hub, record) for role in model.roles(table))
        return hasher.key([hasher.hash_part(hub) for hub in hubs if hub is not None])
    if record.hash_key:
        return hasher.fixed_key(record.hash_key)
    value = hasher.dialect.constant(record.business_key, TEXT)
    count = sum(len(key.first_fields) if key.composite else 1 for key in table.keys)
    return hasher.key([Part(value, TEXT, DataType(kind=Kind.STRING))] * count)


def is_real(hasher: Hasher, model: VaultModel, table: Hub | Link, hash_key: Expr) -> Expr:
    """Whether a stored hash key is none of the special ones."""
    hashes = (special_hash(hasher, model, table, r) for r in model.settings.special_records)
    return not_(is_in(hash_key, [special for special in hashes if special is not None]))
