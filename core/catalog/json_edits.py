"""Changing a JSON file so that its layout stays, and only the changed values differ."""

import json
import re
from typing import Any, NamedTuple

# Up to a member's value: the blanks before the member, and in an object its key and the colon.
_ITEM = re.compile(r"(\s*)()()")
_PAIR = re.compile(r'(\s*)("(?:[^"\\]|\\.)*")(\s*:\s*)')
_COMMA = re.compile(r"\s*,")


class _Member(NamedTuple):
    blanks: str
    key: str
    colon: str
    value: str


def rewritten(content: bytes, document: Any) -> bytes:
    encoding = json.detect_encoding(content)
    text = content.decode(encoding, "surrogatepass")
    text = text.replace(text.strip(), _spelled(document, like=text.strip()))
    return text.encode(encoding, "surrogatepass")


def _spelled(new: Any, like: str) -> str:
    """A list's objects pair by their `name`. A new one is laid out like the last."""
    old = json.loads(like)
    if old == new:
        return like
    if not (old and new and isinstance(old, dict | list) and isinstance(new, type(old))):
        return json.dumps(new, ensure_ascii=False)
    members, closing = _members(like)
    if isinstance(new, dict):
        written = {json.loads(own.key): own for own in members}
        kept = [own for key, own in written.items() if key in new]
        added = (json.dumps(key, ensure_ascii=False) for key in new if key not in written)
        chosen = kept + [members[-1]._replace(key=key, value="null") for key in added]
        values = [new[json.loads(own.key)] for own in chosen]
    else:
        written = {_name(item): own for item, own in zip(old, members, strict=True)}
        chosen, values = [written.get(_name(item), members[-1]) for item in new], new
    # The first member often has other blanks than the rest, as in `[1, 2]`.
    blanks = [members[0].blanks, *[members[-1].blanks] * (len(chosen) - 1)]
    parts = (
        before + own.key + own.colon + _spelled(value, like=own.value)
        for before, own, value in zip(blanks, chosen, values, strict=True)
    )
    return like[0] + ",".join(parts) + closing


def _name(item: Any) -> str:
    return repr(item.get("name") if isinstance(item, dict) else item)


def _members(text: str) -> tuple[list[_Member], str]:
    """Of an object or a list that has any, and the text after the last."""
    head, members, at = _PAIR if text[0] == "{" else _ITEM, [], 1
    while found := head.match(text, at):
        _, at = json.JSONDecoder().raw_decode(text, found.end())
        members.append(_Member(found[1], found[2], found[3], text[found.end() : at]))
        if not (comma := _COMMA.match(text, at)):
            break
        at = comma.end()
    return members, text[at:]
