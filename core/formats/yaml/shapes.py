"""What YAML may hold for each field of the Model, worked out from its annotation."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from importlib import import_module
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, cast, get_args, get_origin

from vaultflow.core.model import sources
from vaultflow.core.model.base import ForAll, Form, Location, Share, Value
from vaultflow.core.model.feeds import QuerySource, Source, TableSource
from vaultflow.core.model.tables import ModelTable

_SOURCES = (
    TableSource,
    QuerySource,
    sources.CsvSource,
    sources.ExcelSource,
    sources.JsonLinesSource,
    sources.ParquetSource,
    sources.XmlSource,
    sources.IcebergSource,
    sources.JsonSource,
    sources.JoinSource,
    sources.FreeSqlSource,
)


@dataclass(frozen=True, kw_only=True)
class YamlShape:
    """A bare YamlShape holds anything."""

    optional: bool = False


@dataclass(frozen=True)
class Scalar(YamlShape):
    """One of the `words`, or else a value of the `type`."""

    type: type | None
    words: Mapping[str, Any]


@dataclass(frozen=True)
class Record(YamlShape):
    """By the word of its key `kind`. A class that stands alone has the word ""."""

    kinds: Mapping[str, type[Value]]

    @property
    def is_named(self) -> bool:
        return all("name" in kind.model_fields for kind in self.kinds.values())

    @property
    def has_kind_key(self) -> bool:
        return "" not in self.kinds and not any(form_of(c).told_by for c in self.kinds.values())

    def told_by(self, keys: Collection[str]) -> type[Value]:
        """Without a `kind`: the class that one of the keys tells, or else the last."""
        *others, last = self.kinds.values()
        return next((cls for cls in others if {*form_of(cls).told_by} & {*keys}), last)


@dataclass(frozen=True)
class Items(YamlShape):
    item: YamlShape

    @property
    def is_named(self) -> bool:
        """Whether it may be written as a mapping from the items' names."""
        return isinstance(self.item, Record) and self.item.is_named


@dataclass(frozen=True)
class Fixed(YamlShape):
    items: tuple[YamlShape, ...]


@dataclass(frozen=True)
class Keyed(YamlShape):
    value: YamlShape
    for_all: bool = False


@cache
def keys_of(cls: type[Value]) -> dict[str, YamlShape]:
    """The fields that are written: not the places in files, nor what a run fills in."""
    keys = {}
    for name, field in cls.model_fields.items():
        if not field.exclude and Location not in (field.annotation, *get_args(field.annotation)):
            shape = _shape(field.annotation, cls)
            if isinstance(shape, Keyed) and ForAll() in field.metadata:
                shape = Keyed(shape.value, for_all=True)
            keys[name] = shape
    return keys


@cache
def form_of(cls: type[Value]) -> Form:
    forms: list[Form] = [vars(base)["form"] for base in cls.__mro__[::-1] if "form" in vars(base)]
    return Form(
        short=next((form.short for form in reversed(forms) if form.short), ""),
        usual={key: rule for form in forms for key, rule in form.usual.items()},
        stated=tuple(key for form in forms for key in form.stated),
        told_by=cls.form.told_by,
        implied_by=cls.form.implied_by,
    )


def usual_value(cls: type[Value], key: str, given: Mapping[str, Any]) -> Any:
    """The value of a key that is left out. That of a required key equals no value."""
    if rule := form_of(cls).usual.get(key):
        return rule[0](given)
    field = cls.model_fields[key]
    if key in form_of(cls).stated:
        return written(cast(type[Value], field.annotation))
    # Values are frozen, so they share a default instead of copying it.
    return field.get_default(call_default_factory=True) if field.default_factory else field.default


def written(cls: type[Value], **given: Any) -> Any:
    """The value that YAML with just these keys would give."""
    for key in keys_of(cls):
        if key not in given:
            given[key] = usual_value(cls, key, given)
    return cls.model_validate(given)


def keys_implying(cls: type[Value], word: str) -> tuple[str, ...]:
    """The keys with which `kind: word` may be left out, if there are any."""
    return (word,) if word in keys_of(cls) else form_of(cls).implied_by


def is_required(cls: type[Value], key: str) -> bool:
    form = form_of(cls)
    return cls.model_fields[key].is_required() and key not in (*form.usual, *form.stated)


def alone(cls: type[Value]) -> Record:
    return Record({"": cls})


def _shape(annotation: Any, owner: type[Value]) -> YamlShape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _shape(arguments[0], owner)
    if origin in (Union, UnionType):
        parts = [_shape(part, owner) for part in arguments if part is not NoneType]
        return replace(_either(parts), optional=NoneType in arguments)
    if origin is Literal:
        return Scalar(None, {str(word): word for word in arguments})
    if origin is dict:
        return Keyed(_shape(arguments[1], owner))
    if origin is tuple and arguments[-1] is ...:
        return Items(_shape(arguments[0], owner))
    if origin is tuple:
        return Fixed(tuple(_shape(part, owner) for part in arguments))
    if annotation is Any:
        return YamlShape(optional=True)
    if annotation is Share:
        return Scalar(Share, {})
    if issubclass(annotation, StrEnum):
        return Scalar(None, {str(member): member for member in annotation})
    if issubclass(annotation, ModelTable):
        # A layer's kinds are in the module `tables` next to its model's.
        module = import_module("..tables", owner.__module__)
        defined = (c for c in vars(module).values() if isinstance(c, type))
        kinds = (c for c in defined if issubclass(c, ModelTable) and "kind" in vars(c))
        tables = (c for c in kinds if issubclass(c, annotation))
        return Record({c.kind.lower().removesuffix(" table").replace(" ", "_"): c for c in tables})
    if annotation is Source:
        return Record({_word(cls): cls for cls in _SOURCES})
    return alone(annotation) if issubclass(annotation, Value) else Scalar(annotation, {})


def _either(parts: list[YamlShape]) -> YamlShape:
    if len(parts) == 1:
        return parts[0]
    if records := [part.kinds[""] for part in parts if isinstance(part, Record)]:
        return Record({_word(cls): cls for cls in records})
    scalars = [part for part in parts if isinstance(part, Scalar)]
    words = {word: value for part in scalars for word, value in part.words.items()}
    return Scalar(next((part.type for part in scalars if part.type), None), words)


def _word(cls: type) -> str:
    if cls is sources.JsonLinesSource:
        return "jsonl"
    stem = cls.__name__.removesuffix("Source").removesuffix("Rows")
    return re.sub(r"(?<!^)(?=[A-Z])", "_", stem).lower()
