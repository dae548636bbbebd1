"""A copied hash key of the vault's unknown record must join to a row of the dimension."""

import pytest
from dimensional.stars import YAML_MODEL, write_yaml

from support.warehouse import bag

UNKNOWN, REAL, EARLY = "0" * 32, "a" * 32, "b" * 32
CUPS = "SELECT * FROM cups"
TEAS = {
    "kind": "dimension",
    "source": "SELECT * FROM teas",
    "natural_keys": "code",
    "surrogate": "source",
    "surrogate_column": "tea_hk",
}


def fact(field, **keys):
    roles = [{"dimension": "dim_tea", "column": "tea_hk", "field": field}]
    return {"kind": "fact", "source": CUPS, "roles": roles, "measures": "n"} | keys


@pytest.fixture
def teas(warehouse):
    warehouse.write(
        "raw.dv.yaml", "settings: {target: Vault, hashing: {algorithm: md5}}\ntables: {}"
    )
    warehouse.execute(
        "CREATE TABLE teas (code VARCHAR(9), tea_hk VARCHAR(32))",
        "CREATE TABLE cups (code VARCHAR(9), tea_hk VARCHAR(32), n INTEGER)",
    )
    warehouse.fill("teas", [("T1", REAL)])
    warehouse.fill("cups", [("T1", REAL, 1), (None, UNKNOWN, 2), ("T2", EARLY, 3)])
    return warehouse


def test_it_becomes_the_unknown_key_unless_the_dimension_has_it_as_a_member(teas):
    keys = [{"dimension": "dim_tea", "column": "tea_hk"}, {"dimension": "dim_n", "column": "n"}]
    tables = {
        "looked_up": fact("code", write_mode="replace"),
        "copied": fact("tea_hk", write_mode="replace"),
        "bridged": {"kind": "bridge", "source": CUPS, "keys": keys, "write_mode": "replace"},
    }
    numbers = {"kind": "dimension", "source": CUPS, "natural_keys": "n"}
    write_yaml(teas, dim_tea=TEAS, dim_n=numbers, **tables)
    for expected in ("?", UNKNOWN):
        teas.update(YAML_MODEL)
        for name in tables:
            rows = teas.bag(f"SELECT tea_hk, n FROM {name}")
            assert rows == bag([(REAL, 1), (expected, 2), (EARLY, 3)])
        teas.fill("teas", [("N/A", UNKNOWN)])


@pytest.mark.parametrize(
    "mode", [{"write_mode": "grow"}, {"write_mode": "merge", "merge_key": "tea_hk"}]
)
def test_rows_that_were_stored_with_its_own_key_are_continued(teas, mode):
    teas.execute("CREATE TABLE f AS SELECT tea_hk, n FROM cups")
    write_yaml(teas, dim_tea=TEAS, f=fact("tea_hk", **mode))
    teas.update(YAML_MODEL)
    assert teas.bag("SELECT * FROM f") == bag([(REAL, 1), ("?", 2), (EARLY, 3)])
