"""What the raw vault's stored rows depend on: above all, how their hash keys were made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vaultflow.core.compile.audits import repeated_keys, stored_column
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.definitions import (
    SAMPLE_ROWS,
    TABLE_OF,
    WITHHELD,
    Disagreement,
    listed,
    most_of,
)
from vaultflow.core.compile.hashing import Hasher, Part
from vaultflow.core.model.types import TEXT, DataType, Family, Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import DIGEST_BYTES, Hashing
from vaultflow.core.model.vault.tables import Hub, Link, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table, Validity
from vaultflow.core.sql.trees import Expr, Query, all_of, select, stage, table

_OTHER_HASHES = "their hash keys are not the ones that the model gives their keys"


def hash_definition(model: VaultModel, keyed: Hub | Link, context: Context) -> dict[str, str]:
    """All that decides the hash keys of a hub or link, and so those of its satellites."""
    hashing = model.settings.hashing
    hubs = [keyed] if isinstance(keyed, Hub) else [role.hub for role in model.roles(keyed)]
    definition = {
        "hash algorithm": hashing.algorithm,
        "hash encoding": hashing.encoding,
        "hash casing": hashing.casing,
        "hash trim": str(hashing.trim).lower(),
        "hash null placeholder": hashing.null_placeholder,
        # They may be a salt.
        "hash prefix": hashing.prefix and WITHHELD,
        "hash suffix": hashing.suffix and WITHHELD,
    }
    is_composite = any(key.composite for hub in hubs for key in hub.keys)
    if is_composite:
        definition["hash composed"] = str(hashing.composed).lower()
    if is_composite or isinstance(keyed, Link) or len(keyed.keys) > 1:
        definition["hash delimiter"] = hashing.delimiter
    if isinstance(keyed, Hub):
        return definition | _hub_keys(keyed)
    return definition | _link_keys(model, keyed, context)


def _hub_keys(hub: Hub) -> dict[str, str]:
    """Each key has a name of its own, so that a renamed key is not taken for another order."""
    keys = {"number of keys": str(len(hub.keys))}
    for place, key in enumerate(hub.keys, 1):
        spelling = f"{len(key.first_fields)} fields" if key.composite else key_spelling(key.type)
        keys[f"key '{key.name.lower()}'"] = f"part {place}, as {spelling}"
    return keys


def _link_keys(model: VaultModel, link: Link, context: Context) -> dict[str, str]:
    roles = model.roles(link)
    keys = {"number of hubs and keys": str(len(roles) + len(link.dependent_keys))}
    for place, role in enumerate(roles, 1):
        column = f"'{role.column.lower()}'"
        keys[f"hub key {column}"] = f"part {place}"
        keys[f"{TABLE_OF}{column}"] = _table_name(context, role.model, role.hub)
        keys |= {f"{name} behind {column}": text for name, text in _hub_keys(role.hub).items()}
    for place, key in enumerate(link.dependent_keys, len(roles) + 1):
        keys[f"key '{key.name.lower()}'"] = f"part {place}, as {key_spelling(key.type)}"
    return keys


def key_spelling(key: DataType) -> str:
    """A whole number is hashed as its digits, like a text. A decimal is padded to its size."""
    if key.kind in (Kind.STRING, Kind.INTEGER, None):
        return "text"
    if key.kind is Kind.DECIMAL and key.length:
        return f"decimal({key.length}, {key.scale})"
    return key.kind.name.lower()


def _table_name(context: Context, model: VaultModel, parent: Hub | Link) -> str:
    return str(context.relation(parent.table_name, model.settings.schema_name)).lower()


def composite_orders(hub: Hub) -> dict[str, str]:
    """A composite key's parts have no names but those of the fields that fill them."""
    return {
        f"field '{field.lower()}' of feed '{feed}' in key '{key.name.lower()}'": f"part {place}"
        for key in hub.keys
        if key.composite
        for feed in hub.feeds
        for place, field in enumerate(key.fields_in(feed) or (), 1)
    }


def satellite_definition(model: VaultModel, own: Satellite, context: Context) -> dict[str, str]:
    (parent, owner), settings = model.parent(own), model.settings
    definition = hash_definition(owner, parent, context) | {
        f"{TABLE_OF}its parent": _table_name(context, owner, parent),
        "driving key column": listed([own.driving_key.name] if own.driving_key else []),
        "load date column": listed([settings.load_date_column]),
        "end date column": listed([settings.load_end_date_column]),
    }
    if status := own.status:
        name = f"statuses in '{status.table_name.lower()}'"
        definition[name] = f"{status.active} or {status.deleted}"
    return definition


def other_hash_size(hasher: Hasher, stored: Table, hash_key: str) -> Iterator[Disagreement]:
    """What a hash key tells by itself, without the keys that it was made of."""
    column, hashing = stored.find(hash_key), hasher.hashing
    if column is None:
        return
    is_binary = hashing.encoding == "binary"
    if is_binary != (column.type.family is Family.BINARY):
        yield Disagreement(_OTHER_HASHES)
    elif hashing.encoding != "dashed" and column.type.family in (Family.BINARY, Family.TEXT):
        size = DIGEST_BYTES[hashing.algorithm] * 2  # In hex digits.
        value = stored_column(stored, hash_key)
        stored_size = sql.fn("LENGTH", hasher.dialect.to_hex(value) if is_binary else value)
        yield Disagreement(_OTHER_HASHES, most_of(_sample(stored), sql.op(stored_size, "<>", size)))


def missing_end_dates(stored: Table, validity: Validity) -> Iterator[Disagreement]:
    if all(map(stored.find, validity.grain)):
        never_ended = None
        if stored.find(validity.end):
            ended = sql.not_null(stored_column(stored, validity.end))
            never_ended = sql.not_exists(table(stored.relation, "t"), ended)
        problem = f"keys have several versions, and none has an end date in '{validity.end}'"
        yield Disagreement(problem, repeated_keys(stored, validity.grain, never_ended))


@dataclass(frozen=True)
class StoredKeys:
    """The rows of a hub or link, as `t`, whose keys can be hashed again."""

    hasher: Hasher
    stored: Table
    hash_key: Expr
    parts: Sequence[Part]
    usable: Expr

    def disagreements(self) -> Iterator[Disagreement]:
        """Most settings change every hash key. Each of the others has a sample of its own."""
        is_wrong = sql.differs(self.hash_key, self.hasher.key(self.parts))
        lacks_part = sql.any_of(*(sql.is_null(part.value) for part in self.parts))
        yield Disagreement(_OTHER_HASHES, most_of(self._sample(sql.not_(lacks_part)), is_wrong))
        if len(self.parts) > 1:
            has_part = sql.any_of(*(sql.not_null(part.value) for part in self.parts))
            problem = f"{_OTHER_HASHES} where a part is NULL"
            yield Disagreement(problem, most_of(self._sample(lacks_part, has_part), is_wrong))
        for setting, hashing in self._similar_recipes().items():
            other = replace(self.hasher, hashing=hashing)
            sample = stage("sampled_rows", self._sample(self._is_spelled_otherwise(other)), "t")
            is_others = all_of(is_wrong, sql.eq(self.hash_key, other.key(self.parts)))
            found = select({"hash_key": self.hash_key}, sample, where=is_others)
            yield Disagreement(f"some of their hash keys were made with `{setting}`", found)

    def _similar_recipes(self) -> dict[str, Hashing]:
        if all(part.is_hash or part.declared.kind is Kind.INTEGER for part in self.parts):
            return {}
        own = self.hasher.hashing
        casings = (casing for casing in ("none", "upper", "lower") if casing != own.casing)
        recipes = {f"casing: {casing}": own.but(casing=casing) for casing in casings}
        return recipes | {f"trim: {str(not own.trim).lower()}": own.but(trim=not own.trim)}

    def _is_spelled_otherwise(self, other: Hasher) -> Expr:
        exact = self.hasher.dialect.exact
        return sql.any_of(
            *(
                sql.differs(*(exact(h.normalised(part), TEXT) for h in (self.hasher, other)))
                for part in self.parts
            )
        )

    def _sample(self, *conditions: Expr) -> Query:
        return _sample(self.stored, all_of(self.usable, *conditions))


def _sample(stored: Table, where: Expr | None = None) -> Query:
    return select([sql.STAR], table(stored.relation, "t"), where=where, limit=SAMPLE_ROWS)
