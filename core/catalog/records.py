"""Writing catalog records: only keys that Hop knows, and nothing lost that people added."""

import json
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vaultflow.core.actions.files import write_files
from vaultflow.core.formats.hop.elements import read_json
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.variables import Variables

Record = dict[str, Any]

PUBLISHER = "vaultflow"

_SHAPES = {"origin": dict, "physicalTable": dict, "customProperties": dict, "tags": list}
# What a publish may have written earlier, and so may take away again.
_OWN_TAG = re.compile(r"(DV|BV|DM) [A-Z0-9_]+")
_OWN_PROPERTIES = ("recordSourceField",)


def stored_record(path: Path) -> Record | None:
    if not path.exists():
        return None
    record: Record = read_json(path, "the catalog record", Variables()).node
    for key, shape in _SHAPES.items():
        if not isinstance(record.get(key) or shape(), shape):
            problem = f"the record's {key} is not a JSON {'list' if shape is list else 'object'}"
            raise VaultflowError(problem, "Correct or delete the file.", Location(file=path))
    return record


def properties(**values: object) -> Record:
    """Hop keeps lists and objects as JSON text."""
    return {
        name: {"type": "STRING", "value": value if isinstance(value, str) else json.dumps(value)}
        for name, value in values.items()
        if value is not None
    }


def property_of(record: Record | None, name: str) -> str:
    found = ((record or {}).get("customProperties") or {}).get(name)
    return str(found.get("value") or "") if isinstance(found, dict) else ""


def json_property(record: Record | None, name: str, path: Path) -> Any:
    try:
        return json.loads(property_of(record, name) or "null")
    except ValueError:
        problem = f"the record's {name} is not valid JSON"
        raise VaultflowError(problem, "Delete the file.", Location(file=path)) from None


def encoded(document: object) -> bytes:
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")  # A lone surrogate stays a JSON escape.


def upsert(records: Mapping[Path, Record], workflow: str) -> int:
    """Write those that differ, and count them. One that cannot be read stops them all."""
    now, changed = time.time_ns() // 1_000_000, {}
    for path, new in records.items():
        old = stored_record(path) or {}
        if (record := _merged(old, new)) != old:
            origin = record["origin"]
            origin |= {"createdAt": origin.get("createdAt") or now, "updatedAt": now}
            origin |= {"updatedBy": PUBLISHER, "lastWorkflow": workflow}
            changed[path] = encoded(record)
    write_files(changed)
    return len(changed)


def _merged(old: Record, new: Record) -> Record:
    tags = [t for t in old.get("tags") or () if t in new["tags"] or not _OWN_TAG.fullmatch(str(t))]
    custom = {
        k: v for k, v in (old.get("customProperties") or {}).items() if k not in _OWN_PROPERTIES
    }
    record = old | new
    record |= {
        "origin": (old.get("origin") or {}) | new["origin"],
        "tags": tags + [tag for tag in dict.fromkeys(new["tags"]) if tag not in tags],
        "customProperties": custom | new["customProperties"],
    }
    record.pop("rowMetaXml", None)
    if table := new.get("physicalTable"):
        before = old.get("physicalTable") or {}
        known = [field for field in before.get("fields") or () if isinstance(field, dict)]
        by_name = {str(field.get("name")).lower(): field for field in known}
        fields = [by_name.get(field["name"].lower(), {}) | field for field in table["fields"]]
        record["physicalTable"] = before | table | {"fields": fields}
    return record
