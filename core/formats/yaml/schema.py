"""The JSON Schemas that let an editor complete and check a project's YAML files."""

import ast
import inspect
import json
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from vaultflow.core.formats.yaml import shapes
from vaultflow.core.model.base import Share, Value
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.project.options import ProjectOptions
from vaultflow.core.model.tables import ModelSettings
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault.model import VaultModel

Schema = dict[str, Any]

SCHEMAS_FOLDER = "schemas"
MARK = "Written by `vaultflow schema`."
FILES: dict[str, type[Value]] = {
    "project": ProjectOptions,
    "feed": Feed,
    "dv": VaultModel,
    "bv": BusinessModel,
    "dm": DimensionalModel,
}

# An editor takes 007 for a number and true for a flag, where vaultflow keeps the text.
_TEXT: Schema = {"type": ["string", "number", "boolean"]}
_NULL: Schema = {"type": "null"}
_VARIABLE: Schema = {"type": "string", "pattern": r"\$\{|%%"}
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", Share: "number"}


def schema_files(folder: Path) -> dict[Path, str]:
    return {
        folder / f"{name}.json": json.dumps(json_schema(cls), indent=1) + "\n"
        for name, cls in FILES.items()
    }


def editor_line(kind: str, file: Path, project: Path) -> str:
    """The first line of a file, by which editors find its schema."""
    up = "../" * (len(file.relative_to(project).parts) - 1)
    return f"# yaml-language-server: $schema={up}{SCHEMAS_FOLDER}/{kind}.json\n"


def json_schema(cls: type[Value]) -> Schema:
    builder = _Builder()
    root = builder.mapping(cls, "", named=cls is Feed)
    draft = "http://json-schema.org/draft-07/schema#"
    return {"$schema": draft, "$comment": MARK, **root, "definitions": builder.definitions}


@cache
def descriptions(cls: type[Value]) -> dict[str, str]:
    """Of each field that has a docstring, here or in a base class.

    pydantic's `use_attribute_docstrings` would parse the sources at every start.
    """
    found: dict[str, str] = {}
    bases = [base for base in reversed(cls.__mro__) if issubclass(base, Value)]
    for base in bases:
        for statements in pairwise(_classes(inspect.getfile(base))[base.__name__].body):
            match statements:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return found


@cache
def _classes(file: str) -> dict[str, ast.ClassDef]:
    module = ast.parse(Path(file).read_bytes())
    return {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}


def summary(cls: type[Value]) -> str:
    return " ".join((cls.__doc__ or "").split("\n\n")[0].split())


class _Builder:
    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}

    def mapping(self, cls: type[Value], word: str, *, named: bool) -> Schema:
        keys = dict(shapes.keys_of(cls))
        if named:
            del keys["name"]
        properties: dict[str, Schema] = {"kind": {"const": word}} if word else {}
        for key, shape in keys.items():
            described = {"description": text} if (text := descriptions(cls).get(key)) else {}
            properties[key] = described | {"anyOf": self._forms(shape)}
        required = [key for key in keys if shapes.is_required(cls, key)]
        if word and not shapes.keys_implying(cls, word):
            required.append("kind")
        return {
            "description": summary(cls),
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": False,
        }

    def _forms(self, shape: shapes.YamlShape, *, named: bool = False) -> list[Schema]:
        forms: list[Schema] = [{}]
        match shape:
            case shapes.Scalar():
                forms = _scalar(shape)
            case shapes.Record():
                forms = self._record(shape, named=named)
            case shapes.Items():
                one = self._forms(shape.item)
                forms = [{"type": "array", "items": {"anyOf": one}}, _NULL]
                if shape.is_named:
                    forms += [*self._forms(shapes.Keyed(shape.item)), _TEXT]
                else:
                    forms += one
            case shapes.Fixed():
                items = [{"anyOf": self._forms(item)} for item in shape.items]
                size = {"minItems": len(items), "maxItems": len(items)}
                forms = [{"type": "array", "items": items, **size}]
            case shapes.Keyed():
                by_name = isinstance(shape.value, shapes.Record) and shape.value.is_named
                values = self._forms(shape.value, named=by_name)
                forms = [{"type": "object", "additionalProperties": {"anyOf": values}}, _NULL]
                if shape.for_all:
                    forms += values
        return [*forms, _NULL] if shape.optional else forms

    def _record(self, shape: shapes.Record, *, named: bool) -> list[Schema]:
        forms: list[Schema] = []
        for word, cls in shape.kinds.items():
            title = f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"
            if named:
                title += ".named"
            if title not in self.definitions:
                self.definitions[title] = {}  # A feed's source may hold feeds.
                self.definitions[title] = self.mapping(
                    cls, word if shape.has_kind_key else "", named=named
                )
            forms.append({"$ref": f"#/definitions/{title}"})
        first = next(iter(shape.kinds.values()))
        if first is DataType:
            forms += [{"enum": list(Kind)}, {"type": "string", "pattern": r"^\w+ *\(.*\)$"}]
        elif issubclass(first, Feed | ModelSettings) or (shape.is_named and not named):
            forms.append(_TEXT)
        elif short := shapes.form_of(first).short:
            bare = self._forms(shapes.keys_of(first)[short])
            forms.append({"not": {"type": "object"}, "anyOf": bare})
        return [*forms, _NULL] if "" in shape.kinds else forms


def _scalar(shape: shapes.Scalar) -> list[Schema]:
    words = [value if isinstance(value, int) else word for word, value in shape.words.items()]
    forms: list[Schema] = [{"enum": words}] if words else []
    if shape.type in _JSON_TYPES:
        forms.append({"type": _JSON_TYPES[shape.type]})
        if shape.type is Share:
            forms.append({"type": "string", "pattern": "%$"})
    elif shape.type:
        return [*forms, _TEXT]
    return [*forms, _VARIABLE]
