"""From the keys that a user gives to hash keys. No message names a key, only its position."""

import csv
from collections.abc import Sequence

from vaultflow.core.compile.convert import plain_text
from vaultflow.core.compile.erasure import ErasedKeys, Holder, KeyShape, hash_text, values_of
from vaultflow.core.compile.hashing import Hasher
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.types import TEXT, TIMESTAMP, DataType
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub
from vaultflow.core.repair.erase.places import Place
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table

MAX_KEYS = 1000


def hash_keys(place: Place, model: VaultModel, hub: Hub, keys: Sequence[str]) -> list[str]:
    if not 0 < len(keys) <= MAX_KEYS:
        raise VaultflowError(f"{len(keys):,} keys are given", f"Give from 1 to {MAX_KEYS:,}.")
    dialect, shapes = place.database.dialect, _shapes(model, hub)
    hasher, hashes = Hasher(model.settings.hashing, dialect), []
    names = [name for key in hub.keys for name in key.first_fields]
    for number, key in enumerate(keys, 1):
        parts = [key] if len(names) == 1 else next(csv.reader(key.splitlines()[:1]), [])
        if not "".join(parts).strip():
            raise VaultflowError(f"key {number} is empty", "Give the person's business key.")
        if len(parts) != len(names):
            problem = f"key {number} does not have the {len(names)} parts of {hub}"
            raise VaultflowError(problem, f"Write each key as: {','.join(names)}")
        values = [(dialect.constant(part or None, TEXT), TEXT) for part in parts]
        query = dialect.render(sql.select([hash_text(hasher, shapes, values)]))
        try:
            with place.database.session() as session:
                hashes.append(session.query(query).values[0][0])
        except DatabaseError as failure:
            if failure.transient:
                raise
            types = ", ".join(str(own.stored()) for shape in shapes for own in shape.types)
            problem = f"key {number} cannot be read as a key of {hub}"  # The engine's has the key.
            raise VaultflowError(problem, f"Give it as {types}.") from None
    return hashes


def _shapes(model: VaultModel, hub: Hub) -> list[KeyShape]:
    feed, shapes = next(model.feeds_of(hub), None), []
    for key in hub.keys:
        types = [key.type]
        if key.composite:
            names = (feed and key.fields_in(feed.name)) or key.first_fields
            fields = (feed.field(name) if feed else None for name in names)
            types = [field.type if field else DataType() for field in fields]
        shapes.append(KeyShape(key.composite, tuple(types)))
    return shapes


def stored_hashes(place: Place, stored: Table, column: str, keys: ErasedKeys) -> set[str]:
    """Those of the keys that a table has in a column."""
    dialect, own = place.database.dialect, stored[column]
    where = sql.any_of(*keys.conditions([Holder((column,))], values_of(stored)))
    listed = [plain_text(dialect, sql.col(own.name), own.type)]
    query = sql.select(listed, sql.table(stored.relation), where=where)
    with place.database.session() as session:
        return {found for (found,) in session.query(dialect.render(query)).values}


def same_people(place: Place, identities: Table, keys: ErasedKeys) -> set[str]:
    """The keys that an identity map now files under the durable key of one of these."""
    dialect, raw = place.database.dialect, identities["hk_raw"]
    durable, end = (sql.col(identities[name].name) for name in ("hk_durable", "valid_to"))
    now = dialect.constant(place.run.now, TIMESTAMP)
    holds = sql.any_of(sql.is_null(end), sql.op(end, ">", now))
    is_given = sql.any_of(*keys.conditions([Holder(("hk_raw",))], values_of(identities)))
    source = sql.table(identities.relation)
    durables = sql.select([durable], source, where=sql.all_of(is_given, holds))
    listed = [plain_text(dialect, sql.col(raw.name), raw.type)]
    query = sql.select(listed, source, where=sql.all_of(sql.is_in(durable, durables), holds))
    with place.database.session() as session:
        return {found for (found,) in session.query(dialect.render(query)).values}
