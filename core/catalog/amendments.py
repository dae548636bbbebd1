"""What is to change in a feed, and its YAML file or its catalog record with just that changed."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vaultflow.core.catalog.json_edits import rewritten
from vaultflow.core.catalog.records import Record, stored_record
from vaultflow.core.catalog.shapes import TYPE_NUMBERS, UNLIMITED, key_position, sizes, type_name
from vaultflow.core.catalog.yaml_edits import CannotEdit, Place, YamlText
from vaultflow.core.formats.files import read_bytes
from vaultflow.core.formats.yaml.scalars import spell_type
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.feeds import Feed, Field, ParentKey
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.variables import Variables, literal

_BY_HAND = "Make the change by hand."
_NO_PARENT = dict.fromkeys(
    ("fkConstraintName", "fkReferencedSchema", "fkReferencedTable", "fkReferencedColumn")
) | {"fkPosition": 0}


@dataclass
class Amendment:
    """Fields are under their names in the feed."""

    feed: Feed
    added: list[Field] = field(default_factory=list)
    retyped: dict[str, DataType] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)
    # The new keys of JSON Lines that some files lack.
    optional: list[str] = field(default_factory=list)
    # None leaves them as they are.
    primary_key: tuple[str, ...] | None = None
    foreign_keys: tuple[ParentKey, ...] | None = None

    @property
    def fields(self) -> tuple[Field, ...]:
        kept = (own for own in self.feed.fields if own.name not in self.removed)
        return (*(own.but(type=self.retyped.get(own.name, own.type)) for own in kept), *self.added)

    def applied_to(self, file: Path) -> bytes:
        if not is_yaml(file):
            return _amended_record(file, self)
        try:
            document = YamlText(read_bytes(file, "the feed").decode())
            _amend_fields(document, self, file)
            _amend_keys(document, self)
        except (CannotEdit, UnicodeDecodeError):
            problem = (
                "the lines concerned cannot be changed alone: they are shared through an anchor, "
                "an alias or <<, or the file is not plain YAML in UTF-8"
            )
            raise VaultflowError(problem, _BY_HAND, Location(file=file)) from None
        return document.text.encode()


def _refuse_variable(written: object, name: str, file: Path) -> None:
    """Its value may differ between environments, and other fields may share it."""
    if variables := Variables().names_behind(str(written)):
        problem = f"the type of field '{name}' is written with the variable {min(variables)}"
        raise VaultflowError(problem, "Change the variable, or the type.", Location(file=file))


# A YAML feed


def _amend_fields(document: YamlText, change: Amendment, file: Path) -> None:
    listed = document.value("fields")
    if isinstance(listed, str):
        document.put(("fields",), listed := [listed])
    is_keyed = isinstance(listed, dict)
    if not listed or (is_keyed and "<<" in listed):
        raise CannotEdit
    places = list(listed) if is_keyed else list(range(len(listed)))
    for number, new in enumerate(change.added, len(listed)):
        keys = {"type": _spelled(new.type)}
        if new.source_name:
            keys["source_name"] = literal(new.source_name)
        if is_keyed:
            document.put(("fields", new.name), keys if new.source_name else keys["type"])
        else:
            is_plain = keys == {"type": Kind.STRING}
            document.put(("fields", number), new.name if is_plain else {"name": new.name} | keys)
    # From the end, so that a removal moves none of the places that are still to come.
    for key, own in reversed(list(zip(places, change.feed.fields, strict=False))):
        if own.name in change.removed:
            document.remove(("fields", key))
        elif own.name in change.retyped:
            spelled = _spelled(change.retyped[own.name])
            if isinstance(listed[key], dict):
                _refuse_variable(listed[key].get("type"), own.name, file)
                document.put(("fields", key, "type"), spelled)
            elif is_keyed:
                _refuse_variable(listed[key], own.name, file)
                document.put(("fields", key), spelled)
            else:
                document.put(("fields", key), {"name": listed[key], "type": spelled})
    for name in change.optional:
        _append(document, ("source", "optional"), literal(name))


def _spelled(declared: DataType) -> str:
    """Text without a length has no limit here, and a whole number has no decimals to state."""
    if declared.length == UNLIMITED:
        declared = declared.but(length=None)
    if declared.kind is Kind.INTEGER or not declared.length:
        declared = declared.but(scale=None)
    return spell_type(declared) or str(declared)


def _amend_keys(document: YamlText, change: Amendment) -> None:
    if change.primary_key:
        document.put(("primary_key",), list(change.primary_key))
    elif change.primary_key is not None:
        document.remove(("primary_key",))
    if change.foreign_keys is None:
        return
    for key in (key for key in change.foreign_keys if key not in change.feed.foreign_keys):
        written = {
            "fields": list(key.fields),
            "parent": literal(key.parent),
            "parent_columns": list(map(literal, key.parent_columns)),
            "parent_schema": literal(key.parent_schema or ""),
            "constraint": literal(key.constraint or ""),
        }
        _append(document, ("foreign_keys",), {name: v for name, v in written.items() if v})
    for number, key in reversed(list(enumerate(change.feed.foreign_keys))):
        if key not in change.foreign_keys:
            is_list = isinstance(document.value("foreign_keys"), list)
            document.remove(("foreign_keys", number) if is_list else ("foreign_keys",))


def _append(document: YamlText, place: Place, item: object) -> None:
    """To a list that may be missing, or be written as its one item."""
    listed = document.value(*place)
    if isinstance(listed, list):
        document.put((*place, len(listed)), item)
    else:
        document.put(place, [listed, item] if listed else [item])


# A catalog record


def _amended_record(file: Path, change: Amendment) -> bytes:
    """A record may list its fields twice. Loads read the first list, and Hop's editor both."""
    record = stored_record(file) or {}
    holders = (record.get(key) for key in ("dvSource", "physicalTable"))
    lists = [own["fields"] for own in holders if isinstance(own, dict) and own.get("fields")]
    if not lists or not all(isinstance(own, list) for own in lists):
        problem = "the record has no list of fields in dvSource or physicalTable"
        raise VaultflowError(problem, _BY_HAND, Location(file=file))
    # A name may be written with a variable, and the feed has the first list's fields in order.
    pairs = zip(lists[0], change.feed.fields, strict=True)
    names = {_written_name(entry): own.name for entry, own in pairs}
    names |= {literal(new.name).lower(): new.name for new in change.added}
    for listed in lists:
        known = set(map(_written_name, listed))
        listed += [_entry(new) for new in change.added if literal(new.name).lower() not in known]
        listed[:] = [e for e in listed if names.get(_written_name(e)) not in change.removed]
        for entry in listed:
            if name := names.get(_written_name(entry)):
                entry |= _changed_keys(entry, name, change, file)
    return rewritten(read_bytes(file, "the catalog record"), record)


def _written_name(entry: Any) -> str:
    return str(entry.get("name")).strip().lower() if isinstance(entry, dict) else ""


def _entry(new: Field) -> Record:
    entry = {"name": literal(new.name), **_type_keys(new.type), "primaryKeyPosition": 0}
    return entry | ({"sourceStreamName": literal(new.source_name)} if new.source_name else {})


def _type_keys(declared: DataType) -> Record:
    number = TYPE_NUMBERS[declared.kind or Kind.STRING]
    return {"sourceDataType": type_name(declared), **sizes(declared), "hopType": number}


def _changed_keys(entry: Record, name: str, change: Amendment, file: Path) -> Record:
    keys = _type_keys(change.retyped[name]) if name in change.retyped else {}
    _refuse_variable([entry.get(key) for key in keys], name, file)
    if change.primary_key is not None:
        keys["primaryKeyPosition"] = key_position(name, change.primary_key)
    if change.foreign_keys is None:
        return keys
    parents = [key for key in change.foreign_keys if name in key.fields]
    if len(parents) > 1:
        problem = f"{name} is in {len(parents)} foreign keys, and a record's field can have one"
        raise VaultflowError(problem, "Acknowledge the finding instead.", Location(file=file))
    if not parents:
        return keys | (_NO_PARENT if entry.get("fkReferencedTable") else {})
    key, position = parents[0], parents[0].fields.index(name)
    if key in change.feed.foreign_keys:
        return keys
    return keys | {
        "fkConstraintName": literal(key.constraint or key.parent),
        "fkPosition": position + 1,
        "fkReferencedSchema": key.parent_schema and literal(key.parent_schema),
        "fkReferencedTable": literal(key.parent),
        "fkReferencedColumn": literal(key.parent_columns[position]),
    }
