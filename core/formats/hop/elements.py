"""Reading Hop's XML and JSON through one interface that knows its place in the file."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

from lxml import etree

from vaultflow.core.formats.files import read_bytes
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.variables import Variables

T = TypeVar("T")


@dataclass(frozen=True)
class Element:
    """An XML element or a JSON object. Paths step into children with `/`.

    Text is returned with its variables unexpanded. Numbers and codes cannot stay so in the Model,
    and are expanded here.
    """

    node: Any
    file: Path
    variables: Variables

    @property
    def at(self) -> Location:
        return Location(file=self.file, line=getattr(self.node, "sourceline", None))

    @property
    def description(self) -> str:
        """A dimensional model keeps that of a column in its `documentation`."""
        return self.text("description") or self.text("documentation/description")

    def all(self, path: str) -> list["Element"]:
        return list(map(self.holding, self._find(path)))

    def holding(self, node: Any) -> "Element":
        """Another node of the same file."""
        return Element(node, self.file, self.variables)

    def first(self, path: str) -> "Element | None":
        return next(iter(self.all(path)), None)

    def child(self, path: str) -> "Element":
        """The first, or else an empty one, in which every key has its default."""
        return self.first(path) or self.holding({})

    def raw(self, path: str) -> str | None:
        """The text as written: None if absent, "" if present and empty."""
        return next(map(_text_of, self._find(path)), None)

    def text(self, path: str, default: str = "") -> str:
        return (self.raw(path) or "").strip() or default

    def optional(self, path: str) -> str | None:
        return self.text(path) or None

    def texts(self, path: str) -> tuple[str, ...]:
        return tuple(text for node in self._find(path) if (text := _text_of(node).strip()))

    def required(self, path: str, owner: str) -> str:
        if text := self.text(path):
            return text
        raise VaultflowError(f"{owner} has no {path}", f"Fill in its {path}.", self.at)

    def flag(self, path: str, default: bool = False) -> bool:
        text = self.text(path)
        return text.lower() in ("y", "yes", "true") if text else default

    def expanded(self, path: str) -> str:
        return self.variables.expand(self.text(path), self.place_of(path))

    def parsed(self, path: str, parse: Callable[[str], T], what: str) -> T | None:
        text = self.expanded(path)
        try:
            return parse(text) if text else None
        except (ValueError, ArithmeticError):
            problem = f"{path} is '{text}', which is not {what}"
            raise VaultflowError(problem, "Correct it.", self.place_of(path)) from None

    def integer(self, path: str) -> int | None:
        return self.parsed(path, int, "a whole number")

    def day(self, path: str) -> date | None:
        what = "a date such as 2024-01-31"
        return self.parsed(path, lambda text: date.fromisoformat(text[:10]), what)

    def code(self, path: str, meanings: Mapping[str, T], default: T) -> T:
        """The meaning of a code, in any letter case. An unknown one is an error."""
        text = self.expanded(path)
        by_upper = {code.upper(): meaning for code, meaning in meanings.items()}
        if text and text.upper() not in by_upper:
            problem = f"{path} is '{text}', which is not a known value"
            raise VaultflowError(problem, choices(text, meanings, "values"), self.place_of(path))
        return by_upper[text.upper()] if text else default

    def place_of(self, path: str) -> Location:
        return (self.first(path) or self).at

    def _find(self, path: str) -> list[Any]:
        if "/" not in path:
            return _children(self.node, path)
        nodes = [self.node]
        for step in path.split("/"):
            nodes = [child for node in nodes for child in _children(node, step)]
        return nodes


def codes(*words: str) -> dict[str, Any]:
    """Codes that mean themselves, in lower case."""
    return {word: word.lower() for word in words}


def _children(node: Any, name: str) -> list[Any]:
    if etree.iselement(node):
        return list(node.iterchildren(name))
    child = node.get(name) if isinstance(node, dict) else None
    return [item for item in (child if isinstance(child, list) else [child]) if item is not None]


def _text_of(node: Any) -> str:
    return (node.text or "") if etree.iselement(node) else str(node)


def read_xml(path: Path, root: str, variables: Variables, at: Location | None = None) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    try:
        node = etree.fromstring(read_bytes(path, "the file", at), parser)
    except etree.XMLSyntaxError as failure:
        raise VaultflowError(
            f"this is not well-formed XML: {failure.msg}",
            "Correct the file, or restore it from version control.",
            Location(file=path, line=failure.lineno),
        ) from None
    element = Element(node, path, variables)
    if entity := [*node.iter(etree.Entity)]:
        problem = f"the entity {entity[0].text} is not resolved, for safety"
        raise VaultflowError(problem, "Write its text out.", element.holding(entity[0]).at)
    if node.tag != root:
        problem = f"the root element is <{node.tag!s}>, not <{root}>"
        raise VaultflowError(problem, "Name a file of the right kind.", element.at)
    return element


def read_json(path: Path, what: str, variables: Variables, at: Location | None = None) -> Element:
    try:
        node = json.loads(read_bytes(path, what, at))
    except (ValueError, RecursionError) as failure:
        raise VaultflowError(
            f"this is not valid JSON: {getattr(failure, 'msg', failure)}",
            "Correct the file and save it as UTF-8.",
            Location(file=path, line=getattr(failure, "lineno", None)),
        ) from None
    if not isinstance(node, dict):
        problem = f"{what} must be a JSON object"
        raise VaultflowError(problem, "Put its keys between { and }.", Location(file=path, line=1))
    return Element(node, path, variables)
