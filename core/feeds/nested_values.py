"""Arrow's values that SQL has no type for, as text. Arrow has no kernel that spells them."""

import json
import math
from base64 import b64encode

import numpy as np
import pyarrow as pa


def as_text(values: pa.Array) -> pa.Array:
    """Structs, lists and maps become JSON."""
    if pa.types.is_null(values.type):
        return values.cast(pa.string())
    try:
        try:
            items = values.to_pylist(maps_as_pydicts="strict")
        except (ValueError, OverflowError):
            items = list(map(_python_value, values))
    except (KeyError, TypeError):
        raise ValueError("has a map whose keys repeat, or are not single values") from None
    spell = _json_text if pa.types.is_nested(values.type) else str
    return pa.array([None if item is None else spell(item) for item in items], pa.string())


def _python_value(value: pa.Scalar) -> object:
    """A time that Python cannot hold, for its nanoseconds or its year, becomes text."""
    try:
        return value.as_py(maps_as_pydicts="strict")
    except (ValueError, OverflowError):
        if pa.types.is_temporal(value.type):
            return _time_text(value)
        if not pa.types.is_nested(value.type):
            raise
    if pa.types.is_struct(value.type):
        return {name: _python_value(part) for name, part in value.items()}
    if pa.types.is_map(value.type):
        entries = {_python_value(entry[0]): _python_value(entry[1]) for entry in value.values}
        if len(entries) < len(value.values):
            raise KeyError
        return entries
    return list(map(_python_value, value.values))


def _time_text(value: pa.Scalar) -> str:
    if pa.types.is_duration(value.type):
        return f"{value.value} {value.type.unit}"
    if pa.types.is_time(value.type):
        return str(value.cast(pa.string()))
    if pa.types.is_date(value.type):
        return str(np.datetime64(value.cast(pa.date32()).value, "D"))
    moment = str(np.datetime64(value.value, value.type.unit)).replace("T", " ")
    return f"{moment}+00:00" if value.type.tz else moment


def _json_text(value: object) -> str:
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
