"""Structs, lists and maps as JSON text."""

import json
import math
from base64 import b64encode


def json_text(value: object) -> str:
    return json.dumps(plain_json(value), ensure_ascii=False, separators=(",", ":"))


def plain_json(value: object) -> object:
    """What JSON has no form for becomes text: bytes in Base64, NaN, decimals and times."""
    if isinstance(value, dict):
        return {plain_json(key): plain_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_json(item) for item in value]
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value if isinstance(value, str | int | float | None) else str(value)
