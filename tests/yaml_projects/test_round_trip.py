"""Any value of the Model reads back from its YAML as it was, and fits the JSON Schema."""

from datetime import date, datetime
from decimal import Decimal
from functools import cache

import jsonschema
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import SecretStr

from support.manual import ROOT
from vaultflow.core.formats.yaml import shapes
from vaultflow.core.formats.yaml.reading import YamlReader
from vaultflow.core.formats.yaml.schema import FILES, json_schema
from vaultflow.core.formats.yaml.writing import to_yaml
from vaultflow.core.model.base import Location, Value
from vaultflow.core.model.feeds import Feed

AT = Location(file="x.dv.yaml")
TRAPS = ["007", "no", "1.10", "null", "~", "", " a ", "a: b", "#", "*a", "{{ x }}", "<<", "1e3"]
TRAPS += ["2024-01-01", "a\n", " a\n  b\n\n", "\n", "a\r\nb", "a\u2028b", "a \nb", "${X}", "true"]
TEXTS = st.sampled_from(TRAPS) | st.text(st.characters(codec="utf-8"), max_size=6)
SCALARS = {
    str: TEXTS,
    SecretStr: TEXTS.map(SecretStr),
    bool: st.booleans(),
    int: st.integers(0, 10**6),
    float: st.floats(allow_nan=False, allow_infinity=False),
    Decimal: st.decimals(-1000, 1000, places=2),
    date: st.dates(),
    datetime: st.datetimes(),
}


def values(shape, depth):
    match shape:
        case shapes.Scalar():
            found = st.one_of(
                *map(st.just, shape.words.values()), SCALARS.get(shape.type, st.nothing())
            )
        case shapes.Record():
            nesting = ("json", "join", "free_sql") if depth else ()
            kinds = (cls for word, cls in shape.kinds.items() if word not in nesting)
            found = st.one_of(*(records(cls, depth + 1) for cls in kinds))
        case shapes.Items():
            found = st.lists(values(shape.item, depth), max_size=2).map(tuple)
        case shapes.Fixed():
            found = st.tuples(*(values(item, depth) for item in shape.items))
        case shapes.Keyed():
            found = st.dictionaries(TEXTS, values(shape.value, depth), max_size=2)
            if isinstance(shape.value, shapes.Record) and shape.value.is_named:
                found = found.map(lambda items: {k: v.but(name=k) for k, v in items.items()})
        case _:
            found = TEXTS | st.booleans() | st.integers(-9, 9) | st.lists(TEXTS, max_size=2)
    return st.none() | found if shape.optional else found


@cache
def records(cls, depth):
    keys = {key: values(shape, depth) for key, shape in shapes.keys_of(cls).items()}
    always = {k: own for k, own in keys.items() if shapes.is_required(cls, k) or k == "tables"}
    chosen = st.fixed_dictionaries(always, optional={k: keys[k] for k in keys if k not in always})
    place = {"at": AT} if "at" in cls.model_fields else {}
    return chosen.map(lambda given: shapes.written(cls, **place, **given))


def placeless(value):
    if isinstance(value, Value):
        return type(value), {k: placeless(getattr(value, k)) for k in shapes.keys_of(type(value))}
    if isinstance(value, dict):
        return [(key, placeless(item)) for key, item in value.items()]
    return [*map(placeless, value)] if isinstance(value, tuple | list) else (type(value), value)


@cache
def validator(kind):
    jsonschema.Draft7Validator.check_schema(schema := json_schema(FILES[kind]))
    return jsonschema.Draft7Validator(schema)


def as_an_editor_reads(text):
    """JSON has no dates, and its keys are text."""

    def plain(item):
        if isinstance(item, dict):
            return {str(key): plain(value) for key, value in item.items()}
        return (
            [*map(plain, item)]
            if isinstance(item, list)
            else str(item)
            if isinstance(item, date)
            else item
        )

    return plain(yaml.load(text, yaml.CSafeLoader)) or {}


@pytest.mark.parametrize("kind", FILES)
@settings(max_examples=2 * settings().max_examples, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_value_reads_back(kind, data, tmp_path):
    cls, file = FILES[kind], tmp_path / AT.file
    value = data.draw(records(cls, 0))
    file.write_text(text := to_yaml(value, named=cls is Feed), encoding="utf-8", newline="")
    found = YamlReader(file).read(cls, name=value.name if cls is Feed else None)
    assert placeless(found) == placeless(value), text
    validator(kind).validate(as_an_editor_reads(text))


def test_the_schemas_take_the_example_and_refuse_a_misspelt_key():
    patterns = {"project": "vaultflow.yaml", "feed": "feeds/*"}
    for kind in FILES:
        files = [*(ROOT / "examples/bikes").glob(patterns.get(kind, f"models/*.{kind}.yaml"))]
        assert files
        for file in files:
            validator(kind).validate(as_an_editor_reads(file.read_text()))
    assert not validator("dv").is_valid({"tables": {"h": {"kind": "hub", "keys": "a", "fed": "f"}}})
