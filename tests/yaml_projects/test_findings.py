"""The check speaks to a YAML model's author in the keys of that file."""

import json

import pytest

DIMENSION = {"kind": "dimension", "source": "SELECT 1 AS id, 2 AS n", "natural_keys": "id"}
FACT = {
    "kind": "fact",
    "grain": "One row",
    "source": "SELECT 1 AS id, 2 AS n",
    "write_mode": "replace",
    "roles": "dim_a",
    "measures": "n",
}
JUNK = {"kind": "junk_dimension", "source": "SELECT 2 AS n", "fields": "n"}
VERSIONS = {"attributes": {"n": "version"}}
MARTS = {
    "has no snapshot_date": {"f": FACT | {"kind": "periodic_snapshot"}},
    "the source {fact: f}": {"dim_j": JUNK, "f": FACT | {"junk_roles": "dim_j"}},
    "the source kind `fact`": {"dim_b": DIMENSION | {"source": {"fact": "f"}}, "f": FACT},
    "`surrogate: generated`": {"dim_b": DIMENSION | VERSIONS | {"surrogate": "none"}},
    "or clear date_key": {"f": FACT | {"roles": [{"dimension": "dim_a", "date_key": True}]}},
    "another table_name": {"dim_b": DIMENSION | {"table_name": "dim_a"}},
}


def findings(duck, file, **keys):
    duck.write(file, json.dumps(keys))
    return "\n".join(map(str, duck.check(file)))


@pytest.mark.parametrize("words", MARTS)
def test_a_remedy_in_a_mart_names_the_yaml_key(duck, words):
    assert words in findings(duck, "a.dm.yaml", tables={"dim_a": DIMENSION} | MARTS[words])


def test_the_remedies_in_a_timeline_name_the_yaml_keys(duck):
    query = {"kind": "source_query", "hash_key": "hk", "timestamp": "at"}
    tables = {
        "q": query | {"columns": ["hk", "at", "n"]},
        "r": query | {"columns": ["other", "at", "m"], "hash_key": "other"},
        "history": {
            "kind": "scd2",
            "inputs": {"q": {"source_id": "old"}, "r": {}},
            "mappings": [{"input": "q", "field": "n", "column": "n", "rank": 1}],
            "stores_hash_key": False,
        },
    }
    found = findings(duck, "a.bv.yaml", tables=tables)
    for words in ("Set its hub_hash_key", "a source_id, and", "Set stores_hash_key"):
        assert words in found


def test_a_plain_type_1_dimension_gets_no_warning(duck):
    assert findings(duck, "a.dm.yaml", tables={"dim_a": DIMENSION | {"attributes": "n"}}) == ""
