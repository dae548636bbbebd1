"""Write the manual's references from the pydantic models."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vaultflow.core.formats.yaml import shapes
from vaultflow.core.formats.yaml.scalars import DESCRIBED, spell_type
from vaultflow.core.formats.yaml.schema import FILES, descriptions, summary
from vaultflow.core.model.base import Value
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.types import DataType
from vaultflow.core.model.vault.tables import ALL_FIELDS

DOCS = Path(__file__).resolve().parents[1] / "docs"

_GENERATED = "<!-- `make references` writes this page from the models in core/model. -->"
_SETTINGS = """# Settings

A flow's parameters say what to run this time. Its `settings` say how: the name of a saved
`UpdateSettings` block, or these fields inline. An unknown field is refused. Paths may hold
variables, and start at the project.
"""
_YAML = """# YAML reference

Every key of every file. [YAML projects](yaml.md) explains the short forms. A list of named things
is usually written as a mapping from their names.
"""
_TITLES = {
    "project": "vaultflow.yaml",
    "feed": "feeds/NAME.yaml",
    "dv": "NAME.dv.yaml",
    "bv": "NAME.bv.yaml",
    "dm": "NAME.dm.yaml",
}


def pages() -> dict[Path, str]:
    return {DOCS / "settings.md": _settings(), DOCS / "yaml-reference.md": _Reference().page()}


def _settings() -> str:
    rows = (
        (f"`{name}`", _default(field.get_default(call_default_factory=True)), field.description)
        for name, field in Settings.model_fields.items()
    )
    return "\n".join([_GENERATED, _SETTINGS, *_table(("Field", "Default", "Meaning"), *rows), ""])


def _table(headings: tuple[str, ...], *rows: tuple[Any, ...]) -> Iterator[str]:
    for row in (headings, ["---"] * len(headings), *rows):
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"


def _default(value: Any) -> str:
    if isinstance(value, DataType):
        value = spell_type(value)
    if value == ALL_FIELDS:
        value = "'*'"
    if isinstance(value, Value) or value in (None, "", (), [], {}):
        return ""
    return f"`{json.dumps(value) if isinstance(value, bool | tuple) else value}`"


class _Reference:
    def __init__(self) -> None:
        # Each class that a key leads to, with its heading and its kind's word.
        self.found: dict[type[Value], tuple[str, str]] = {}

    def page(self) -> str:
        lines, done = [_GENERATED, _YAML], set(FILES.values())
        self.found = {cls: (_TITLES[name], "") for name, cls in FILES.items()}
        for root in FILES.values():
            lines += self._section("##", root)
            while cls := next((cls for cls in self.found if cls not in done), None):
                done.add(cls)
                lines += self._section("###", cls)
        return "\n".join(lines)

    def _section(self, level: str, cls: type[Value]) -> list[str]:
        (title, word), form = self.found[cls], shapes.form_of(cls)
        rows = []
        for key, shape in shapes.keys_of(cls).items():
            default = _default(cls.model_fields[key].get_default(call_default_factory=True))
            if key in form.usual or cls.model_fields[key].is_required():
                default = form.usual[key][1] if key in form.usual else ""
            if key != "name" or level == "###":
                default = "required" if shapes.is_required(cls, key) else default
                rows.append(
                    (f"`{key}`", self._holds(shape), default, descriptions(cls).get(key, ""))
                )
        facts = (
            word and f"`kind: {word}`.",
            summary(cls),
            form.short and f"Short form: its `{form.short}`.",
        )
        about = [text, ""] if (text := " ".join(filter(None, facts))) else []
        return [
            f"{level} {title}",
            "",
            *about,
            *_table(("Key", "Holds", "Default", "Meaning"), *rows),
            "",
        ]

    def _holds(self, shape: shapes.YamlShape) -> str:
        match shape:
            case shapes.Scalar():
                typed = [DESCRIBED[shape.type].partition(",")[0]] if shape.type else []
                return ", ".join([*typed, *(f"`{word}`" for word in shape.words)])
            case shapes.Record():
                return ", ".join(
                    self._link(cls, word if shape.has_kind_key else "")
                    for word, cls in shape.kinds.items()
                )
            case shapes.Items():
                return f"list of {self._holds(shape.item)}"
            case shapes.Fixed():
                return f"list of {len(shape.items)}: {', '.join(map(self._holds, shape.items))}"
            case shapes.Keyed():
                return f"mapping to {self._holds(shape.value)}"
        return "anything"

    def _link(self, cls: type[Value], word: str) -> str:
        if cls not in self.found:
            taken = cls.__name__ in (title for title, _ in self.found.values())
            self.found[cls] = f"{cls.__name__} (dimensional)" if taken else cls.__name__, word
        title = self.found[cls][0]
        anchor = "".join(c for c in title.lower().replace(" ", "-") if c.isalnum() or c == "-")
        return f"[{word or cls.__name__}](#{anchor})"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
