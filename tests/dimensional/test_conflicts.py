"""Different rows for one key: something orders them, or the model says what to do, or they fail."""

import json
import random

import pytest
from dimensional.stars import YAML_MODEL, counts, month, write_yaml

from support.warehouse import bag

SOURCE = "SELECT * FROM src"
ONE = {"kind": "dimension", "source": "SELECT 1 AS one", "natural_keys": "one"}
MEMBERS = {"kind": "dimension", "natural_keys": "id"}
# Each has one row per id, with its value in n.
TABLES = {
    "type 1": MEMBERS | {"attributes": ["n"]},
    "type 2": MEMBERS | {"attributes": {"n": "version"}},
    "dated": MEMBERS | {"attributes": {"n": "version"}, "effective_field": "since"},
    "hybrid": MEMBERS | {"attributes": {"n": "version", "one": "overwrite"}},
    "bridge": {
        "kind": "bridge",
        "write_mode": "replace",
        "keys": [{"dimension": "dim_one", "column": name} for name in ("id", "one")],
        "weight": "n",
    },
    "snapshot": {
        "kind": "accumulating_snapshot",
        "grain_keys": "id",
        "roles": [{"dimension": "dim_one", "column": "one"}],
        "measures": "n",
    },
}


def model(warehouse, kind, source=SOURCE, **keys):
    write_yaml(warehouse, dim_one=ONE, t=TABLES[kind] | {"source": source} | keys)


def create_source(warehouse):
    warehouse.execute("CREATE TABLE src (id INTEGER, n INTEGER, one INTEGER, since TIMESTAMP)")


def deliver(warehouse, rows, number=1):
    warehouse.fill("src", [(key, n, 1, month(number)) for key, n in rows])


def present(warehouse, kind):
    is_current = " AND is_current" if kind in ("type 2", "dated", "hybrid") else ""
    return warehouse.bag(f"SELECT id, n FROM t WHERE id IS NOT NULL{is_current}")


@pytest.mark.parametrize("kind", TABLES)
def test_rows_that_nothing_orders_fail_or_do_as_the_model_says(warehouse, kind):
    create_source(warehouse)
    model(warehouse, kind)
    deliver(warehouse, [(1, 10), (1, 10), (2, 5)])
    warehouse.update(YAML_MODEL, month(1))
    deliver(warehouse, [(1, 10), (1, 30), (1, 20), (2, 6), (2, 6)], 2)
    result = warehouse.refused(YAML_MODEL, month(2), match="(?s)nothing says which.*n = 30.*reject")
    assert "n = 6" not in result.model_dump_json()
    assert present(warehouse, kind) == bag([(1, 10), (2, 5)])

    model(warehouse, kind, conflicts="reject")
    assert counts(warehouse.update(YAML_MODEL, month(2)), "t")["rejected"] == 3
    assert present(warehouse, kind) == bag([(1, 10), (2, 6)])

    warehouse.options(tables={"t": {"conflicts": "keep_one"}})
    assert counts(warehouse.update(YAML_MODEL, month(3)), "t")["rejected"] == 2
    assert present(warehouse, kind) == bag([(1, 30), (2, 6)])
    kept = warehouse.rows("SELECT content FROM vaultflow_rejects")
    assert sorted(int(json.loads(content)["n"]) for (content,) in kept) == [10, 20, 30]


def folder_feed(warehouse, files, **keys):
    fields = {"id": "integer", "n": "integer", "seq": "integer", "one": "integer", "since": "date"}
    source = {"kind": "csv", "folder": "in"}
    warehouse.write("feeds/rows.yaml", json.dumps({"source": source, "fields": fields} | keys))
    for name, rows in files.items():
        lines = (f"{key},{n},{seq},1,2024-01-01\n" for key, n, seq in rows)
        warehouse.write(f"in/{name}.csv", "id,n,seq,one,since\n" + "".join(lines))


def newest(files, order_by, conflicts):
    """The rule, one key at a time."""
    candidates = {}
    for place, rows in enumerate(files.values()):
        for key, n, seq in rows:
            candidates.setdefault(key, []).append(((seq if order_by else 0, place), n))
    for key, rows in candidates.items():
        latest, _ = max(rows)
        values = {n for recency, n in rows if recency == latest}
        if len(values) == 1 or conflicts == "keep_one":
            yield key, max(values)


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(("order_by", "conflicts"), [("seq", "reject"), (None, "keep_one")])
def test_a_feeds_order_and_then_the_later_file_decide(duck, kind, order_by, conflicts):
    dice = random.Random(f"{kind} {conflicts}")
    files = {
        f"2024-01-0{day}": [[dice.randint(1, top) for top in (30, 3, 2)] for _ in range(40)]
        for day in (1, 2, 3)
    }
    folder_feed(duck, files, order_by=order_by, conflicts=conflicts)
    model(duck, kind, {"record": "rows"})
    for number in (1, 2):
        duck.update(YAML_MODEL, month(number))
        assert present(duck, kind) == bag(newest(files, order_by, conflicts))
