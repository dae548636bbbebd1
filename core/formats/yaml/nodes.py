"""A YAML file as a tree of texts with their lines. No scalar is given a type here."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from vaultflow.core.formats.files import read_bytes
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.project.secrets import SECRET_NAME, without_passwords

MAX_DEPTH = 100
# With each alias counted as all that it stands for.
MAX_VALUES = 1_000_000


@dataclass(slots=True)
class YamlNode:
    """The `line` of a mapping's value is that of its key."""

    value: "str | list[YamlNode] | dict[str, YamlNode]"
    line: int
    quoted: bool = False
    # Where a text itself begins.
    text_line: int = 0
    # Its key may be the rest of a password that a comma has cut, so no error may quote it.
    follows_password: bool = False

    @property
    def is_null(self) -> bool:
        return not self.quoted and self.value in ("", "~", "null")

    def line_of(self, *keys: int | str) -> int | None:
        """Of the deepest of these nested keys that is there."""
        node, line = self, None
        for key in keys:
            children: dict[Any, YamlNode] = node.value if isinstance(node.value, dict) else {}
            if isinstance(node.value, list):
                children = dict(enumerate(node.value))
            if key not in children:
                break
            node, line = children[key], children[key].line
        return line


def read_nodes(path: Path, at: Location | None = None) -> YamlNode:
    content = read_bytes(path, "the file", at)
    try:
        return _Composer(path, yaml.parse(content, yaml.CBaseLoader)).document()
    except yaml.YAMLError as failure:
        # Its full text quotes the line, which may hold a password.
        mark = getattr(failure, "problem_mark", None)
        cause = getattr(failure, "problem", None) or getattr(failure, "reason", "")
        raise VaultflowError(
            f"this is not valid YAML: {cause}",
            "Indent with spaces, save as UTF-8, and quote a text that holds ': ' or starts with a "
            "symbol. Between [ ] or { }, also quote one with a comma or a ${VARIABLE}.",
            Location(file=path, line=mark and mark.line + 1),
        ) from None


def _is_bare_url(node: YamlNode) -> bool:
    return isinstance(node.value, str) and not node.quoted and "://" in node.value


class _Composer:
    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self.path, self.events = path, events
        self.anchors: dict[str, tuple[YamlNode, int, int]] = {}
        self.values = self.deepest = 0

    def document(self) -> YamlNode:
        root = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                if root:
                    raise self._fault(event, "a second document begins", "Remove the line ---.")
                root = self._node(next(self.events), 0)
        return root or YamlNode("", 1)

    def _node(self, event: Any, depth: int) -> YamlNode:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                problem = "what follows * is an alias of nothing above it"
                raise self._fault(event, problem, "If it is a text, put quotes around it.")
            node, size, height = self.anchors[event.anchor]
            self._count(event, size, depth + height)
            return YamlNode(node.value, node.line, node.quoted, node.text_line)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            problem = "the tag, which is what follows !, means nothing here"
            raise self._fault(event, problem, "If it is a text, put quotes around it.")
        before, deepest, line = self.values, self.deepest, event.start_mark.line + 1
        self.deepest = 0
        self._count(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            begins = line + 1 if event.style in ("|", ">") else line
            node = YamlNode(event.value, line, bool(event.style or event.tag), begins)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = YamlNode([self._node(item, depth + 1) for item in self._until_end()], line)
        else:
            node = YamlNode(self._mapping(depth + 1), line)
        if event.anchor:
            self.anchors[event.anchor] = node, self.values - before, self.deepest - depth
        self.deepest = max(deepest, self.deepest)
        return node

    def _mapping(self, depth: int) -> dict[str, YamlNode]:
        stated: dict[str, YamlNode] = {}
        merged: dict[str, YamlNode] = {}
        password_line = None
        for event in self._until_end():
            key, node = self._node(event, depth), self._node(next(self.events), depth)
            if not isinstance(key.value, str):
                remedy = "Put quotes around a text that starts with { or [, as {{ ref() }} does."
                raise self._fault(event, "a key must be a text", remedy)
            if not key.quoted and (shown := without_passwords(key.value)) != key.value:
                remedy = "Write name: value, with a space after the colon."
                raise self._fault(event, f"'{shown}' is read as a key", remedy)
            node.follows_password = key.line == password_line and node.value == ""
            if SECRET_NAME.search(key.value) or _is_bare_url(node):
                password_line = key.line
            if key.value in stated:
                problem = f"the key '{key.value}' is also on line {stated[key.value].line}"
                raise self._fault(event, problem, "Rename or remove one.")
            if key.value != "<<" or key.quoted:
                stated[key.value], node.line = node, key.line
                continue
            for part in node.value if isinstance(node.value, list) else [node]:
                if not isinstance(part.value, dict):
                    raise self._fault(event, "<< merges only mappings", "Name one's alias.")
                merged = part.value | merged
        return merged | stated

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _count(self, event: Any, values: int, depth: int) -> None:
        self.values, self.deepest = self.values + values, max(self.deepest, depth)
        if depth > MAX_DEPTH:
            problem = f"this YAML is nested too deeply: more than {MAX_DEPTH} levels"
            raise self._fault(event, problem, "Correct the file.")
        if self.values > MAX_VALUES:
            problem = f"this YAML has more than {MAX_VALUES:,} values, counting its aliases"
            raise self._fault(event, problem, "Split it into several files.")

    def _fault(self, event: Any, problem: str, remedy: str) -> VaultflowError:
        at = Location(file=self.path, line=event.start_mark.line + 1)
        return VaultflowError(problem, remedy, at)
