"""The short ways of a dimension's first load, and of a lookup among a member's many versions."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from support.warehouse import bag, day
from vaultflow.core.compile.dimensional import lookups

MODEL = "m.dm.yaml"
DIMENSION = """tables:
  dim:
    kind: dimension
    source: SELECT * FROM members
    natural_keys: [land, code]
    surrogate: generated
    attributes: {state: %s}
"""
FACT = """    effective_field: since
  fact:
    kind: fact
    source: SELECT * FROM sales
    grain: One sale
    write_mode: replace
    roles: [dim]
    lookup_date_field: sold
    measures: sale
"""
MEMBERS = "CREATE TABLE members (land INT, code TEXT, state INT, since TIMESTAMP)"
keys = st.tuples(st.sampled_from([1, 2, None]), st.sampled_from(["a", "A", None]))


@given(listed=st.lists(keys, max_size=6), policy=st.sampled_from(["version", "overwrite"]))
@example(listed=[(None, None), (2, None), (None, "a"), (2, "a"), (2, "A")], policy="version")
@example(listed=[(None, "a"), (1, "a"), (None, "a")], policy="overwrite")
def test_a_first_load_numbers_each_member_once_in_key_order(warehouse, listed, policy):
    warehouse.reset()
    warehouse.execute(MEMBERS)
    warehouse.write(MODEL, DIMENSION % policy)
    warehouse.fill("members", [(*key, 7, None) for key in listed])
    warehouse.update(MODEL, day(1), {"max_reject_share": 1})
    members = sorted({*listed} - {(None, None)}, key=lambda key: (key[0] or 9, key[1] or "z"))
    expected = bag((number, *key) for number, key in enumerate(members, 1))
    assert warehouse.bag("SELECT dim_key, land, code FROM dim WHERE dim_key > 0") == expected


named = st.sampled_from([(1, "a"), (1, "A"), (None, "a")])
days = st.integers(2, 9)


@given(
    versions=st.sets(st.tuples(named, days), min_size=1, max_size=10),
    sales=st.lists(st.tuples(named, st.none() | days), min_size=1, max_size=10),
)
@example(
    versions={((1, "a"), 2), ((1, "a"), 4), ((1, "a"), 6), ((1, "a"), 8), ((1, "A"), 2)},
    sales=[*(((1, "a"), sold) for sold in (2, 3, 4, 4, 9, None)), ((1, "A"), 5), ((None, "a"), 5)],
)
def test_a_sale_finds_the_version_of_its_day(warehouse, monkeypatch, versions, sales):
    monkeypatch.setattr(lookups, "MANY_VERSIONS", 2)
    warehouse.reset()
    warehouse.execute(MEMBERS, "CREATE TABLE sales (sale INT, land INT, code TEXT, sold TIMESTAMP)")
    warehouse.write(MODEL, DIMENSION % "version" + FACT)
    versions = versions | {(key, 1) for key, _ in versions}
    warehouse.fill("members", [(*key, since, day(since)) for key, since in versions])
    warehouse.fill("sales", [(n, *key, sold and day(sold)) for n, (key, sold) in enumerate(sales)])
    warehouse.update(MODEL, day(10), {"max_reject_share": 1})

    def state(key, sold):
        begun = (since for own, since in versions if own == key and since <= (sold or 10))
        return max(begun, default=None)

    found = "SELECT sale, state FROM fact AS f JOIN dim AS d ON d.dim_key = f.dim_key"
    assert warehouse.bag(found) == bag((n, state(*sale)) for n, sale in enumerate(sales))


def test_a_fact_of_eleven_dated_roles(warehouse):
    warehouse.execute(MEMBERS, "CREATE TABLE sales (sale INT, land INT, code TEXT, sold TIMESTAMP)")
    roles = [{"dimension": "dim", "column": f"role_{number}"} for number in range(11)]
    warehouse.write(MODEL, DIMENSION % "version" + FACT.replace("[dim]", json.dumps(roles)))
    warehouse.fill("members", [(1, "a", 1, day(1)), (1, "a", 2, day(3))])
    warehouse.fill("sales", [(1, 1, "a", day(2)), (2, 1, "a", day(4))])
    warehouse.update(MODEL, day(5))
    assert warehouse.rows("SELECT role_0, role_10 FROM fact ORDER BY sale") == [(1, 1), (2, 2)]
    warehouse.fill("sales", [(1, 1, "a", day(2)), (2, 1, "a", day(4)), (3, 1, "a", day(1))])
    warehouse.update(MODEL, day(6))
    assert warehouse.rows("SELECT role_10 FROM fact ORDER BY sale") == [(1,), (2,), (1,)]
