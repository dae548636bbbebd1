"""From a YAML file to values of the Model. A text becomes only what its field's type says."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from vaultflow.core.formats.yaml import shapes
from vaultflow.core.formats.yaml.nodes import YamlNode, read_nodes
from vaultflow.core.formats.yaml.scalars import DESCRIBED, parse_type, untyped, validator
from vaultflow.core.model.base import Location, Value, VaultflowError, choices
from vaultflow.core.model.project.secrets import without_passwords
from vaultflow.core.model.types import DataType
from vaultflow.core.model.variables import Variables

V = TypeVar("V", bound=Value)

Keys = tuple[str, ...]
# Finds a value that is defined elsewhere, by the text that stands in its place.
Finders = Mapping[type[Value], Callable[[str, Location], Value]]


@dataclass(frozen=True)
class YamlReader:
    """Text keeps its variables. A number, date or word cannot, so its own are expanded here."""

    file: Path
    variables: Variables | None = None
    finders: Finders = field(default_factory=dict)

    def read(self, cls: type[V], at: Location | None = None, name: str | None = None) -> V:
        node = self._mapping_at_top(at)
        return cast(V, self._record(node, shapes.alone(cls), (), name))

    def read_texts(self) -> dict[str, str]:
        return self._keyed(self._mapping_at_top(None), shapes.Keyed(shapes.Scalar(str, {})), ())

    def _mapping_at_top(self, at: Location | None) -> YamlNode:
        node = read_nodes(self.file, at)
        if not (isinstance(node.value, dict) or node.is_null):
            raise self._fault(node, (), "the file is not a mapping", "Write lines of key: value.")
        return node

    def _value(self, node: YamlNode, shape: shapes.YamlShape, path: Keys) -> Any:
        if node.is_null and shape.optional:
            return None
        match shape:
            case shapes.Scalar():
                return self._scalar(node, shape, path)
            case shapes.Record():
                return self._record(node, shape, path, None)
            case shapes.Items():
                return self._items(node, shape, path)
            case shapes.Keyed():
                return self._keyed(node, shape, path)
            case shapes.Fixed():
                if not isinstance(node.value, list) or len(node.value) != len(shape.items):
                    problem = f"expected a list of {len(shape.items)}"
                    raise self._fault(node, path, problem, "Write it between [ ].")
                pairs = zip(node.value, shape.items, strict=True)
                return tuple(self._value(item, its_shape, path) for item, its_shape in pairs)
        if isinstance(node.value, dict):
            return {k: self._value(item, shape, (*path, k)) for k, item in node.value.items()}
        if isinstance(node.value, list):
            return [self._value(item, shape, path) for item in node.value]
        return node.value if node.quoted else untyped(node.value)

    def _scalar(self, node: YamlNode, shape: shapes.Scalar, path: Keys) -> Any:
        wanted = DESCRIBED[shape.type] if shape.type else "one word"
        if not isinstance(text := node.value, str):
            found = "list" if isinstance(text, list) else "mapping"
            problem = f"expected {wanted}, found a {found}"
            raise self._fault(node, path, problem, "Quote a text that holds ': ', [ or {.")
        if not text and not node.quoted:
            remedy = "Give it one, or remove the key. Empty text is '', and # starts a comment."
            raise self._fault(node, path, "it has no value", remedy)
        if wanted != "text" and self.variables:
            text = self.variables.expand(text, self._at(node))
        for word, meaning in shape.words.items():
            if word.lower() == text.lower():
                return meaning
        if shape.type:
            with suppress(ValidationError):
                return validator(shape.type).validate_python(text)
            remedy = f"Write {', or '.join([wanted, *shape.words])}."
        else:
            remedy = choices(text, shape.words, "values")
        shown = without_passwords(self.variables.secrets.mask(text) if self.variables else text)
        raise self._fault(node, path, f"'{shown[:100]}' is not a valid value", remedy)

    def _items(self, node: YamlNode, shape: shapes.Items, path: Keys) -> tuple[Any, ...]:
        if isinstance(node.value, dict) and shape.is_named:
            return tuple(self._keyed(node, shapes.Keyed(shape.item), path).values())
        if isinstance(node.value, list):
            numbered = enumerate(node.value)
            return tuple(self._value(item, shape.item, (*path, str(n))) for n, item in numbered)
        return () if node.is_null else (self._value(node, shape.item, path),)

    def _keyed(self, node: YamlNode, shape: shapes.Keyed, path: Keys) -> dict[str, Any]:
        if node.is_null:
            return {}
        if not isinstance(node.value, dict):
            if shape.for_all:
                return {"": self._value(node, shape.value, path)}
            raise self._fault(node, path, "expected a mapping", "Write lines of name: value.")
        if isinstance(record := shape.value, shapes.Record) and record.is_named:
            return {k: self._record(item, record, (*path, k), k) for k, item in node.value.items()}
        return {k: self._value(item, shape.value, (*path, k)) for k, item in node.value.items()}

    def _record(self, node: YamlNode, shape: shapes.Record, path: Keys, name: str | None) -> Value:
        if isinstance(node.value, str) and not node.is_null and (cls := shape.kinds.get("")):
            if cls in self.finders:
                found = self.finders[cls](node.value, self._at(node))
                return found.but(name=name) if name else found
            if cls is DataType:
                return self._type(node, node.value, path)
        nodes = self._long_form(node, shape, path, name)
        cls = self._kind(node, nodes, shape, path)
        keys = shapes.keys_of(cls)
        given: dict[str, Any] = {} if name is None else {"name": name}
        for key, item in nodes.items():
            if key not in keys or key in given:
                remedy = choices(key, keys.keys() - given.keys(), "keys")
                if key.endswith(")"):
                    remedy = "Between { }, a text with a comma needs quotes: 'decimal(9,2)'."
                raise self._fault(item, (*path, key), "unknown key", remedy)
        given |= {key: self._value(item, keys[key], (*path, key)) for key, item in nodes.items()}
        for key in keys:
            if key not in given and shapes.is_required(cls, key):
                raise self._fault(node, path, f"the key '{key}' is missing", "Add it.")
        if "at" in cls.model_fields:
            given["at"] = self._at(node)
        if "sql_at" in cls.model_fields and "sql" in nodes:
            given["sql_at"] = Location(file=self.file, line=nodes["sql"].text_line)
        try:
            return cast(Value, shapes.written(cls, **given))
        except ValidationError as failure:
            # Its own text would show the value, which may be a secret.
            first = failure.errors()[0]
            keys_below = tuple(map(str, first["loc"][:1]))
            place = nodes.get(keys_below[0], node) if keys_below else node
            raise self._fault(place, path + keys_below, first["msg"], "Correct it.") from None

    def _long_form(
        self, node: YamlNode, shape: shapes.Record, path: Keys, name: str | None
    ) -> dict[str, YamlNode]:
        if isinstance(node.value, dict):
            return dict(node.value)
        if node.is_null:
            return {}
        if shape.is_named and name is None:
            return {"name": node}
        if short := shapes.form_of(next(iter(shape.kinds.values()))).short:
            return {short: node}
        raise self._fault(node, path, "expected a mapping", "Write lines of key: value.")

    def _kind(
        self, node: YamlNode, nodes: dict[str, YamlNode], shape: shapes.Record, path: Keys
    ) -> type[Value]:
        if not shape.has_kind_key:
            return shape.told_by(nodes)
        if word := nodes.pop("kind", None):
            words = shapes.Scalar(None, shape.kinds)
            return cast(type[Value], self._scalar(word, words, (*path, "kind")))
        for key, cls in shape.kinds.items():
            if (telling := shapes.keys_implying(cls, key)) and nodes.keys() >= set(telling):
                return cls
        remedy = choices("", shape.kinds, "kinds")
        raise self._fault(node, path, "the key 'kind' is missing", remedy)

    def _type(self, node: YamlNode, text: str, path: Keys) -> DataType:
        try:
            return parse_type(self.variables.expand(text) if self.variables else text)
        except VaultflowError as failure:
            raise self._fault(node, path, failure.problem, failure.remedy) from None

    def _at(self, node: YamlNode) -> Location:
        return Location(file=self.file, line=node.line)

    def _fault(self, node: YamlNode, path: Keys, problem: str, remedy: str) -> VaultflowError:
        if node.follows_password:
            path, problem = path[:-1], "a comma ends a password or URL, and what follows is no key"
            remedy = "Between { }, put quotes around a text that has a comma."
        where = f"{'.'.join(path)}: " if path else ""
        return VaultflowError(where + problem, remedy, self._at(node))
