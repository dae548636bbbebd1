"""A source's layout, as a record expects it or as it was found, and how two of them differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from vaultflow.core.formats.hop.elements import read_json
from vaultflow.core.formats.hop.feed_fields import foreign_keys, primary_key, record_fields
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.formats.hop.types import HOP_TYPES, kind_named
from vaultflow.core.formats.yaml.files import read_feed
from vaultflow.core.model.feeds import Feed, Source
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.types import KIND_OF, DataType, Family, Kind, SqlType
from vaultflow.core.sql.tables import ForeignKey, Keys

Level = Literal["BLOCKING", "WARNING", "INFO"]

# Hop's length for text without a limit. No length at all means that it is not known.
UNLIMITED = 9_999_999
TYPE_NUMBERS = {kind: number for number, (_, kind) in HOP_TYPES.items()}

_ALIKE = {Kind.NUMBER: Kind.DECIMAL, Kind.DATE: Kind.TIMESTAMP}


def type_name(declared: DataType) -> str:
    return HOP_TYPES[TYPE_NUMBERS[declared.kind or Kind.STRING]][0]


def sizes(declared: DataType) -> dict[str, str]:
    """As a record spells them."""
    scale = "" if declared.scale is None else str(declared.scale)
    return {"length": str(declared.length or ""), "precision": scale}


def key_position(name: str, primary_key: Sequence[str]) -> int:
    """From 1. A column outside the key has 0."""
    names = [column.lower() for column in primary_key]
    return names.index(name.lower()) + 1 if name.lower() in names else 0


def declared_as(live: SqlType, *, text_limit: int | None = None) -> DataType:
    """A column's type in Hop's terms. Text without a length gets `text_limit`."""
    kind = KIND_OF.get(live.family) or kind_named(live.spelling or "") or Kind.STRING
    match live.family:
        case Family.TEXT:
            return DataType(kind=kind, length=live.length or text_limit)
        case Family.INTEGER:
            return DataType(kind=kind, length=min(live.length or 15, 15), scale=0)
        case Family.DECIMAL if live.length:
            return DataType(kind=kind, length=live.length - (live.scale or 0), scale=live.scale)
    return DataType(kind=kind)


class ShapeField(NamedTuple):
    name: str
    type: DataType
    spelling: str = ""
    # Such as a time of day, which Hop declares as a Date.
    is_read_as_text: bool = False


@dataclass(frozen=True)
class Shape:
    fields: tuple[ShapeField, ...]
    # None for a source that cannot have keys, such as a file or a view.
    keys: Keys | None = None


def recorded_shape(file: Path, home: HopHome, *, live: bool) -> Shape:
    """Of a feed's file. For a `live` comparison, fields have their names in the source."""
    if is_yaml(file):
        # The feeds that it reads have no part in its own layout.
        feed = read_feed(file, home, {Feed: lambda name, _: Feed(name=name, source=Source())})
        own, primary, parents = feed.fields, feed.primary_key, feed.foreign_keys
        declares_keys = not feed.guessed_keys
    else:
        record = read_json(file, "the catalog record", home.variables)
        own, declares_keys = record_fields(record, csv=False), True
        primary, parents = primary_key(record), foreign_keys(record)
    own = tuple(map(home.variables.expand_all, own))
    parents = tuple(map(home.variables.expand_all, parents))
    names = {field.name.lower(): field.column if live else field.name for field in own}
    fields = []
    for field in own:
        declared = field.type.but(kind=field.type.kind or Kind.STRING)
        if declared.kind is Kind.STRING and (declared.length or not live):
            declared = declared.but(length=min(declared.length or UNLIMITED, UNLIMITED))
        fields.append(ShapeField(names[field.name.lower()].strip(), declared, type_name(declared)))
    foreign = tuple(
        ForeignKey(
            key.constraint or key.parent,
            tuple(names[name.lower()] for name in key.fields),
            key.parent,
            key.parent_schema,
            key.parent_columns,
        )
        for key in parents
    )
    # A key that ends in a row number is not the source's.
    declared_key = primary if all(name.lower() in names for name in primary) else ()
    keys = Keys(tuple(names[name.lower()] for name in declared_key), foreign)
    return Shape(tuple(fields), keys if declares_keys else None)


class Difference(NamedTuple):
    """`level` holds if no load reads the field. The `signature` tells drifts apart."""

    kind: str
    level: Level
    field: str = ""
    expected: str = ""
    actual: str = ""
    signature: str = ""

    @property
    def is_of_a_field(self) -> bool:
        return self.kind.startswith(("FIELD_", "MAPPING_"))

    @property
    def issue_id(self) -> str:
        return f"{self.kind}|{self.field.lower()}|{self.signature}"

    @property
    def message(self) -> str:
        if self.expected and self.actual:
            return f"{self.expected} is now {self.actual}"
        return f"{self.actual} is new" if self.actual else f"{self.expected} is gone"


def differences(expected: Shape, actual: Shape, *, detailed: bool) -> Iterator[Difference]:
    """Without `detailed`, only names and types count."""
    found = {field.name.strip().lower(): field for field in actual.fields}
    for field in expected.fields:
        wanted = _shown(field.type)
        if (other := found.get(field.name.lower())) is None:
            yield Difference("FIELD_REMOVED", "WARNING", field.name, wanted)
        elif other.is_read_as_text and field.type.kind is Kind.STRING:
            continue
        elif signature := "; ".join(_type_changes(field.type, other.type, detailed)):
            shown = _shown(other.type)
            yield Difference("FIELD_TYPE_CHANGED", "WARNING", field.name, wanted, shown, signature)
    known = {field.name.lower() for field in expected.fields}
    for name, field in found.items():
        if name not in known:
            yield Difference("FIELD_ADDED", "WARNING", field.name, "", _shown(field.type))
    if detailed and expected.keys and actual.keys:
        before, after = _listed(expected.keys.primary), _listed(actual.keys.primary)
        if before != after:
            signature = f"{before} -> {after}"
            yield Difference("PRIMARY_KEY_CHANGED", "BLOCKING", "", before, after, signature)
        yield from _foreign_key_changes(expected.keys.foreign, actual.keys.foreign)


def _shown(declared: DataType) -> str:
    shown = [str(size) for size in (declared.length, declared.scale) if size and size != UNLIMITED]
    return type_name(declared) + (f"({','.join(shown)})" if shown else "")


def _listed(names: tuple[str, ...]) -> str:
    return f"[{', '.join(names).lower()}]" if names else "(none)"


def _kinds(*types: DataType) -> set[Kind]:
    kinds = (own.kind or Kind.STRING for own in types)
    return {_ALIKE.get(kind, kind) for kind in kinds}


def is_same_kind(expected: DataType, actual: DataType) -> bool:
    # A decimal column without decimals is what holds an Integer of many digits.
    whole = expected.kind is Kind.INTEGER and actual.kind is Kind.DECIMAL and actual.scale == 0
    return whole or len(_kinds(expected, actual)) == 1


def _type_changes(expected: DataType, actual: DataType, detailed: bool) -> Iterator[str]:
    kinds = _kinds(expected, actual)
    if not is_same_kind(expected, actual):
        yield f"type expected {type_name(expected)} → actual {type_name(actual)}"
        return
    if not detailed or not kinds & {Kind.STRING, Kind.INTEGER, Kind.DECIMAL}:
        return
    before, after = expected.length, actual.length
    if before and after:
        if expected.kind is Kind.INTEGER:
            same = _integer_size(before) == _integer_size(after)
        else:
            # Some count a decimal's length with its decimals, and some without.
            spare = (expected.scale or 0) if Kind.DECIMAL in kinds else 0
            same = abs(before - after) in (0, spare)
        if not same:
            yield f"expected length {before} → actual length {after}"
    scales = expected.scale, actual.scale
    if kinds == {Kind.DECIMAL} and None not in scales and expected.scale != actual.scale:
        yield f"expected precision {expected.scale} → actual precision {actual.scale}"


def _integer_size(digits: int) -> int:
    """The digits of the SMALLINT, INTEGER or BIGINT that holds so many."""
    return next((most for most in (5, 10, 19) if digits <= most), digits)


def _foreign_key_changes(
    expected: tuple[ForeignKey, ...], actual: tuple[ForeignKey, ...]
) -> Iterator[Difference]:
    def shown(key: ForeignKey) -> str:
        return f"{_listed(key.columns)} -> {key.parent.lower()}{_listed(key.parent_columns)}"

    left = list(actual)
    for key in expected:
        name, before = key.name, shown(key)
        alike = [other for other in left if shown(other) == before]
        alike += [other for other in left if other.name.lower() == name.lower()]
        if not alike:
            yield Difference("FOREIGN_KEY_REMOVED", "BLOCKING", name, before)
            continue
        left.remove(other := alike[0])
        if (after := shown(other)) != before:
            yield Difference("FOREIGN_KEY_CHANGED", "BLOCKING", name, before, after, after)
        elif other.name.lower() != name.lower():
            yield Difference("FOREIGN_KEY_CHANGED", "WARNING", name, name, other.name, other.name)
    for key in left:
        level: Level = "WARNING" if expected else "INFO"
        yield Difference("FOREIGN_KEY_ADDED", level, key.name, "", shown(key))
