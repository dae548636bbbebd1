"""From values of the Model to YAML, in the shortest form that reads back the same."""

import re
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Any

import yaml
from pydantic import SecretStr

from vaultflow.core.formats.yaml import shapes
from vaultflow.core.formats.yaml.scalars import spell_type, untyped
from vaultflow.core.model.base import Value
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.model.types import DataType

# For the keys that lead to a place, the remarks that stand above it.
Comments = Mapping[tuple[str, ...], Sequence[str]]

_WIDTH, _ONE_LINE = 98, 64
_TAG = "tag:yaml.org,2002:"


class _Dumper(yaml.SafeDumper):  # type: ignore[misc]
    def analyze_scalar(self, scalar: str) -> Any:
        """PyYAML keeps tabs, and blanks at a line's end, out of a block, which can hold both.

        Only a tab at the very start cannot be told from indentation.
        """
        analysis = super().analyze_scalar(scalar)
        if "\n" in scalar and not scalar.startswith("\t"):
            visible = re.sub(r"[ \t]", "_", scalar)
            analysis.allow_block = super().analyze_scalar(visible).allow_block
        return analysis


def to_yaml(value: Value, comments: Comments | None = None, *, named: bool = False) -> str:
    """`named` leaves out the name, for a value whose file gives it."""
    return dump(_long_form(value, shapes.alone(type(value)), named=named), comments)


def dump(document: Mapping[str, Any], comments: Comments | None = None) -> str:
    return _section(document, comments or {}, ())


def _section(document: Mapping[str, Any], comments: Comments, path: tuple[str, ...]) -> str:
    """The emitter knows no comments, so the mappings that have some are written key by key."""
    parts = [] if path else [_comment(comments.get((), ()), 0)]
    for key, content in document.items():
        here = (*path, key)
        spaced = not path or path == ("tables",)
        is_block = isinstance(content, dict) and bool(content)
        if spaced and is_block and any(parts):
            parts.append("\n")
        parts.append(_comment(comments.get(here, ()), len(path)))
        if is_block and (here == ("tables",) or any(p[:-1] == here for p in comments)):
            heading = _emitted({key: {"": ""}}, len(path)).rpartition(":")[0].rpartition(":")[0]
            parts += [f"{heading}:\n", _section(content, comments, here)]
        else:
            parts.append(_emitted({key: content}, len(path), flat=spaced))
    return "".join(parts)


def _comment(remarks: Iterable[str], depth: int) -> str:
    prefix = "  " * depth + "# "
    printable = ("".join(c if c.isprintable() else " " for c in remark) for remark in remarks)
    wrapped = (textwrap.wrap(text, _WIDTH - len(prefix)) for text in printable)
    return "".join(f"{prefix}{line}\n" for lines in wrapped for line in lines)


def _emitted(entry: dict[str, Any], depth: int, *, flat: bool = False) -> str:
    node = _node(entry)
    node.flow_style = False
    if flat and isinstance(content := node.value[0][1], yaml.MappingNode):
        content.flow_style = False
    text: str = yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=sys.maxsize)
    return re.sub(r"(?m)^(?=.)", "  " * depth, text.removesuffix("...\n"))


def _node(content: Any) -> Any:
    if isinstance(content, dict):
        pairs = [(_node(key), _node(item)) for key, item in content.items()]
        return yaml.MappingNode(f"{_TAG}map", pairs, flow_style=_fits(content))
    if isinstance(content, list):
        return yaml.SequenceNode(f"{_TAG}seq", [*map(_node, content)], flow_style=_fits(content))
    if not isinstance(content, str):
        return yaml.representer.SafeRepresenter().represent_data(content)
    style = "|" if "\n" in content else "'" if untyped(content) != content else None
    # A block would change these line breaks, and lose the blank lines at its end.
    if re.search(r"[\x85\u2028\u2029]|\n\n\Z|\A\n+\Z", content):
        style = '"'
    return yaml.ScalarNode(f"{_TAG}str", content, style=style)


def _fits(content: Any) -> bool:
    text = str(content)
    return len(text) <= _ONE_LINE and "\\n" not in text


def _plain(value: Any, shape: shapes.YamlShape, *, named: bool = False) -> Any:
    if value is None:
        return None
    match shape:
        case shapes.Record():
            return _record(value, shape, named=named)
        case shapes.Items():
            return _items(value, shape)
        case shapes.Fixed():
            return [_plain(item, part) for item, part in zip(value, shape.items, strict=True)]
        case shapes.Keyed():
            by_name = isinstance(shape.value, shapes.Record) and shape.value.is_named
            entries = {key: _plain(item, shape.value, named=by_name) for key, item in value.items()}
            return entries[""] if shape.for_all and list(entries) == [""] else entries
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return str(value) if isinstance(value, StrEnum | Decimal | date) else value


def _items(values: Sequence[Any], shape: shapes.Items) -> Any:
    items = [_plain(item, shape.item) for item in values]
    if all(isinstance(item, str) for item in items):
        return items[0] if len(items) == 1 else items
    if shape.is_named and len({item.name for item in values} - {""}) == len(values):
        return {item.name: _plain(item, shape.item, named=True) for item in values}
    return items


def _record(value: Value, shape: shapes.Record, *, named: bool) -> Any:
    if isinstance(value, DataType) and (spelled := spell_type(value)):
        return spelled
    keys = _long_form(value, shape, named=named)
    short = "name" if shape.is_named and not named else shapes.form_of(type(value)).short
    # Of several kinds, a bare text stands for the one that has a short form.
    implied = {"kind"} if "" not in shape.kinds and short != "name" else set()
    if keys.keys() - implied == {short}:
        return keys if isinstance(keys[short], dict) else keys[short]
    return keys


def _long_form(value: Value, shape: shapes.Record, *, named: bool) -> dict[str, Any]:
    cls, given = type(value), vars(value)
    word = next(word for word, kind in shape.kinds.items() if kind is cls)
    keys: dict[str, Any] = {"kind": word} if shape.has_kind_key else {}
    form = shapes.form_of(cls)
    for key, part in shapes.keys_of(cls).items():
        if key in (*form.stated, *form.told_by[:1]) or given[key] != shapes.usual_value(
            cls, key, given
        ):
            keys[key] = _plain(given[key], part)
    if named:
        del keys["name"]
    if isinstance(value, ModelTable) and "tests" in keys:
        keys["tests"] = keys.pop("tests")  # After what they test.
    if isinstance(value, Model) and "tables" in keys:
        keys["tables"] = keys.pop("tables")  # The longest part comes last.
    return keys
