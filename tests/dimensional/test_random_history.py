"""Type 2 and hybrid loads against a model that applies one row at a time."""

import pytest
from dimensional.stars import END, MODEL, START, dimension, month
from hypothesis import given, settings
from hypothesis import strategies as st

from support.warehouse import bag, day

POLICIES = {
    "type 2": dict.fromkeys("abcd", "TYPE2"),
    "hybrid": {"a": "TYPE2", "b": "TYPE1", "c": "TYPE1_PUNCH_THROUGH", "d": "TYPE3_PREVIOUS"},
}
LENIENT = {"max_reject_share": 1}
values = st.tuples(*[st.sampled_from(["x", "X", None])] * 4)
moments = st.tuples(st.integers(1, 4), st.integers(1, 6).map(day))
batches = st.dictionaries(moments, values, min_size=4, max_size=12)


def apply(versions, at, row, policies):
    """`versions` are one member's rows, oldest first."""
    hybrid = "TYPE1" in policies.values()
    if not versions:
        versions.append(row | {"prev": None, "from": START if hybrid else at, "to": END})
        return
    latest = versions[-1]
    if at < latest["from"]:
        return
    previous = latest["d"] if latest["d"] != row["d"] else latest["prev"]
    versioned = [name for name, policy in policies.items() if policy == "TYPE2"]
    if at > latest["from"] and any(row[name] != latest[name] for name in versioned):
        latest["to"] = at
        versions.append({"from": at, "to": END})
    versions[-1] |= row | {"prev": previous}
    for version in versions if hybrid else ():
        version["c"] = row["c"]


def start(warehouse, policies, **elements):
    warehouse.reset()
    warehouse.execute(
        "CREATE TABLE src_x (id INT, since TIMESTAMP, a TEXT, b TEXT, c TEXT, d TEXT)"
    )
    warehouse.model(MODEL, dimension("d_x", ["id"], attributes=policies, **elements))


@pytest.mark.parametrize("kind", POLICIES)
@settings(max_examples=max(settings().max_examples // 2, 1))
@given(waves=st.lists(batches, min_size=2, max_size=3))
def test_loads_equal_the_plain_model(warehouse, kind, waves):
    policies, members, newest = POLICIES[kind], {}, {}
    start(warehouse, policies, effectiveDateSourceField="since")
    previous, kept = ("d_prev", "prev") if kind == "hybrid" else ("NULL", None)
    for number, batch in enumerate(waves, 2):
        warehouse.fill("src_x", [(*moment, *row) for moment, row in batch.items()])
        # Random batches are often mostly late.
        warehouse.update(MODEL, month(number), LENIENT)
        confirmed = dict(newest)
        newest |= {key: at for key, at in sorted(batch) if at > confirmed.get(key, START)}
        for (key, at), row in sorted(batch.items()):
            if at < confirmed.get(key, START) and (key, confirmed[key]) not in batch:
                continue
            apply(members.setdefault(key, []), at, dict(zip("abcd", row, strict=True)), policies)
        expected = [
            (key, n, *map(v.get, ["a", "b", "c", "d", kept, "from", "to"]), v["to"] == END)
            for key, versions in members.items()
            for n, v in enumerate(versions, 1)
        ]
        query = f"""SELECT id, version, a, b, c, d, {previous}, date_from, date_to, is_current
            FROM d_x WHERE dim_key <> 0"""
        assert warehouse.bag(query) == bag(expected)
        keys = warehouse.rows("SELECT dim_key FROM d_x ORDER BY 1")
        assert keys == [(key,) for key in range(len(expected) + 1)]


@pytest.mark.parametrize("kind", POLICIES)
@settings(max_examples=max(settings().max_examples // 3, 1))
@given(
    waves=st.lists(
        st.lists(st.tuples(st.integers(1, 2), st.integers(1, 3).map(day), values), min_size=5),
        min_size=2,
        max_size=2,
    ),
    effective=st.sampled_from(["since", None]),
)
def test_a_rerun_changes_nothing_however_its_rows_tie(warehouse, kind, waves, effective):
    start(warehouse, POLICIES[kind], effectiveDateSourceField=effective)
    warehouse.options(tables={"d_x": {"conflicts": "keep_one"}})
    for number, batch in enumerate(waves, 1):
        warehouse.fill("src_x", [(key, at, *row) for key, at, row in batch])
        warehouse.update(MODEL, month(2 * number), LENIENT)
        loaded = warehouse.bag("SELECT * FROM d_x")
        warehouse.update(MODEL, month(2 * number + 1), LENIENT)
        assert warehouse.bag("SELECT * FROM d_x") == loaded
