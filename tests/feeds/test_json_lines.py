"""Files with one JSON object in each line."""

from datetime import datetime
from decimal import Decimal

import pytest

FIELDS = {"id": "string", "n": "integer"}


def declared(feed, content, fields=FIELDS, **source):
    feed.write("in/things.jsonl", content)
    return feed.declare({"kind": "jsonl", "folder": "in", **source}, fields)


def test_numbers_stay_exact_and_nested_values_become_json(feed_on_each):
    content = (
        '\ufeff{"id": 123456789012345678901, "price": 1234567890123456.78, "day": 20240201,'
        ' "more": {"a": [1.10, null, true], "b": "\\u00e9"}}\r\r'
        '{"more": "NA", "ID": "b", "price": "1,5"}'
    )
    fields = {
        "id": "string",
        "price": {"type": "decimal(18,2)", "format": {"decimal": ","}},
        "day": {"type": "date", "format": {"mask": "yyyyMMdd"}},
        "more": "string",
    }
    more, price = '{"a":[1.10,null,true],"b":"é"}', Decimal("1234567890123456.78")
    assert declared(feed_on_each, content, fields, nulls=["NA"]).load() == [
        ("123456789012345678901", price, datetime(2024, 2, 1), more),
        ("b", Decimal("1.5"), None, None),
    ]


def test_a_file_may_lack_a_key_unless_it_may_have_been_renamed(feed):
    feed.write("in/more.jsonl", '{"id": "b", "count": 2}')
    assert (
        "more.jsonl: feed 'things' needs the key 'n'" in declared(feed, '{"id":"a","n":1}').errors()
    )
    feed.write("in/more.jsonl", '{"id": "b"}')
    assert feed.load() == [("a", 1), ("b", None)]


def test_every_file_may_lack_an_optional_key(feed):
    assert '`optional: ["n"]`' in declared(feed, '{"id": "a"}').errors()
    assert declared(feed, '{"id": "a"}', optional=["n"]).load() == [("a", None)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"id": "b", "n": ', "no JSON object"),
        (b'[{"id": "b"}]', "a JSON array"),
        (b'{"id": "b", "n": 1, "n": 2}', "'n' twice"),
        (b'{"id": "b", "n": 1.5}', "'1.5' does not fit"),
        (b'{"id": "\xe9"}', "not UTF-8"),
        (b'{"id": "\\ud83d"}', "surrogate"),
    ],
)
def test_faults_are_named_with_their_line(feed, line, message):
    declared(feed, b'{"id": "a", "n": 1}\n\n' + line).refused(f"things.jsonl:3: .*{message}")
