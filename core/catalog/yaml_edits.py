"""Changing single values in a YAML text. Every other character stays, comments included."""

import json
import re
import sys
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import yaml

Place = tuple[str | int, ...]

_COMMA = re.compile(r"\s*, *")


class CannotEdit(Exception):
    """The edit would change more than was asked, as where another place is an alias of this one."""


class _Entry(NamedTuple):
    """Of a mapping or a list. It starts at its key or its dash."""

    start: int
    end: int
    value: Any


class _Composer(yaml.BaseLoader):  # type: ignore[misc]
    def compose_node(self, parent: Any, index: Any) -> Any:
        """PyYAML gives an alias the node of its anchor, and with it the anchor's position."""
        if not self.check_event(yaml.AliasEvent):
            return super().compose_node(parent, index)
        alias = self.get_event()
        return yaml.ScalarNode("alias", "", alias.start_mark, alias.end_mark)


class YamlText:
    """Each edit is read back, and must give the document that was meant."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def value(self, *place: str | int) -> Any:
        """With every scalar as a text. None if it is not there."""
        try:
            return reduce(getitem, place, _document(self.text))
        except (LookupError, TypeError):
            return None

    def put(self, place: Place, value: Any) -> None:
        """Set a mapping's key or a list's item. One that is not there yet comes last."""
        parent, key = self._collection(place[:-1]), place[-1]
        entries = self._entries(parent)
        meant = _document(self.text)
        holder = reduce(getitem, place[:-1], meant)
        if key in entries:
            text = self._replaced(parent, entries[key], value)
        else:
            text = self._appended(parent, list(entries.values()), key, value)
        if isinstance(holder, list) and key not in entries:
            holder.append(value)
        else:
            holder[key] = value
        self._commit(text, meant)

    def remove(self, place: Place) -> None:
        """The comment on its own line goes with it, and those above it stay."""
        parent, key = self._collection(place[:-1]), place[-1]
        entries = self._entries(parent)
        if key not in entries:
            raise CannotEdit
        if len(entries) == 1 and place[:-1]:
            self.remove(place[:-1])
            return
        start, end, _ = entry = entries[key]
        listed = list(entries.values())
        if not self.text[self._line_start(start) : start].strip() and self._ends_line(end):
            start, end = self._line_start(start), self._line_end(end)
        elif entry is not listed[-1] and (comma := _COMMA.match(self.text, end)):
            end = comma.end()
            if self._ends_line(end):  # Then the blanks before it go, and not those after it.
                start, end = len(self.text[:start].rstrip(" ")), len(self.text[:end].rstrip(" "))
        elif len(listed) > 1 and "#" not in self.text[listed[-2].end : start]:
            start = listed[-2].end
        meant = _document(self.text)
        del reduce(getitem, place[:-1], meant)[key]
        self._commit(self.text[:start] + self.text[end:], meant)

    def _replaced(self, parent: Any, entry: _Entry, value: Any) -> str:
        old, written = entry.value, _spelled(value, in_flow=parent.flow_style)
        start = old.start_mark.index
        if isinstance(value, str) and old.id == "scalar" and old.style in ("'", '"'):
            written = yaml.safe_dump(value, default_style=old.style, width=sys.maxsize).strip()
        if isinstance(old, yaml.CollectionNode) and not old.flow_style and old.id == "sequence":
            # Its dashes may stand right under its key, where nothing else can.
            start = self.text.index(":", entry.start) + 1
        gap = " " if self.text[start - 1] == ":" else ""
        return self.text[:start] + gap + written + self.text[entry.end :]

    def _appended(self, parent: Any, entries: list[_Entry], key: str | int, value: Any) -> str:
        written = _spelled(value, in_flow=parent.flow_style)
        if parent.id == "mapping":
            written = f"{_spelled(key, in_flow=parent.flow_style)}: {written}"
        if parent.flow_style:
            return self._appended_in_flow(parent, entries, written)
        last = entries[-1]
        at = self._line_end(last.end)
        above = self.text[:at] if self.text[at - 1] == "\n" else self.text + self._newline
        indent = " " * len(self.text[self._line_start(last.start) : last.start].lstrip("\ufeff"))
        dash = "- " if parent.id == "sequence" else ""
        return above + indent + dash + written + self._newline + self.text[at:]

    def _appended_in_flow(self, parent: Any, entries: list[_Entry], written: str) -> str:
        """On a line of its own if the closing bracket has one, so that a comment keeps its line."""
        if not entries:
            at = parent.end_mark.index - 1
            return self.text[:at] + written + self.text[at:]
        start, end, _ = entries[-1]
        # A key without a value needs a blank after its colon.
        comma = " ," if self.text[end - 1] == ":" else ","
        if not self._ends_line(end):
            return f"{self.text[:end]}{comma} {written}{self.text[end:]}"
        indent, at = " " * (start - self._line_start(start)), self._line_end(end)
        after_old, after_new = ("", ",") if _COMMA.match(self.text, end) else (comma, "")
        line = indent + written + after_new + self._newline
        return self.text[:end] + after_old + self.text[end:at] + line + self.text[at:]

    def _ends_line(self, at: int) -> bool:
        """But for a comma and a comment."""
        return self.text[at : self._line_end(at)].partition("#")[0].strip() in ("", ",")

    def _collection(self, place: Place) -> Any:
        try:
            node = yaml.compose(self.text, _Composer)
            for key in place:
                node = self._entries(node)[key].value
        except (yaml.YAMLError, KeyError):
            raise CannotEdit from None
        return node

    def _entries(self, node: Any) -> dict[str | int, _Entry]:
        if node.id == "mapping":
            return {k.value: _Entry(k.start_mark.index, self._end(v), v) for k, v in node.value}
        if node.id != "sequence":
            raise CannotEdit
        entries: dict[str | int, _Entry] = {}
        for number, item in enumerate(node.value):
            start = item.start_mark.index
            if not node.flow_style:
                start = self.text.rindex("-", 0, start)
            entries[number] = _Entry(start, self._end(item), item)
        return entries

    def _end(self, node: Any) -> int:
        """PyYAML lets a block run on over the comments and the empty lines below it."""
        if node.id != "scalar" and not node.flow_style:
            return self._end(node.value[-1][1] if node.id == "mapping" else node.value[-1])
        return len(self.text[: node.end_mark.index].rstrip())

    def _line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def _line_end(self, at: int) -> int:
        return self.text.find("\n", at) + 1 or len(self.text)

    def _commit(self, text: str, meant: Any) -> None:
        if json.dumps(_document(text)) != json.dumps(meant):
            raise CannotEdit
        self.text = text


def _document(text: str) -> Any:
    """By way of JSON, so that an alias is a copy, which an edit of its anchor leaves as it was."""
    try:
        return json.loads(json.dumps(yaml.load(text, yaml.CBaseLoader)))
    except yaml.YAMLError:
        raise CannotEdit from None


def _spelled(value: Any, *, in_flow: bool) -> str:
    """On one line. Between brackets, more texts need quotes."""
    in_flow = in_flow or not isinstance(value, str)
    listed: str = yaml.safe_dump(
        [value], default_flow_style=in_flow, sort_keys=False, allow_unicode=True, width=sys.maxsize
    )
    return listed.strip()[1:-1] if in_flow else listed.strip().removeprefix("- ")
