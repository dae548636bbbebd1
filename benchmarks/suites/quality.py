"""Ten rules on one feed: what they add to a first load, and the same tests in dbt.

All are whole commands on a source table in the warehouse's database. Each figure is the best of
three, taken in turns, and each first load has a new schema. dbt must find the same faulty rows.
"""

import json
import re
from collections import defaultdict

import workload
from harness import Bench, measured, timed
from peers import Peer

from support.warehouse import Warehouse

SIZES = [2_000_000]
_ROUNDS = 3
_SEGMENTS = [f"segment {number}" for number in range(8)]
_RULES = [
    {"not_null": ["customer_id", "name", "phone"]},
    {"unique": "customer_id"},
    {"accepted_values": {"field": "segment", "values": _SEGMENTS}},
    {"accepted_values": {"field": "rating", "values": [f"R{n}" for n in range(7)]}},
    {"pattern": {"field": "email", "regex": ".+@.+"}},
    {"range": {"field": "credit", "min": 0}},
    {"range": {"field": "born", "min": 1900, "max": 2025}},
    {"length": {"field": "street", "max": 40}},
]
# dbt has no test of its own for the last four, and the usual packages write these queries.
_GENERIC = """{% test meets(model, column_name, condition) %}
select * from {{ model }} where not ({{ condition }}){% endtest %}"""


def _dbt_columns(engine: str) -> dict[str, list[object]]:
    def meets(condition: str) -> list[object]:
        return [{"meets": {"arguments": {"condition": condition}}}]

    def accepted(rule: int) -> list[object]:
        values = _RULES[rule]["accepted_values"]["values"]
        return [{"accepted_values": {"arguments": {"values": values}}}]

    return {
        "customer_id": ["not_null", "unique"],
        "name": ["not_null"],
        "phone": ["not_null"],
        "segment": accepted(2),
        "rating": accepted(3),
        "email": meets("email ~ '.+@.+'" if engine == "duckdb" else "email ~ '^.+@.+$'"),
        "credit": meets("credit >= 0"),
        "born": meets("born between 1900 and 2025"),
        "street": meets("length(street) <= 40"),
    }


def _write_dbt(dbt: Peer, warehouse: Warehouse) -> None:
    columns = [
        {"name": name, "data_tests": tests}
        for name, tests in _dbt_columns(warehouse.engine).items()
    ]
    table = {"name": "customer", "columns": columns}
    source = {"name": "shop", "schema": warehouse.schema(), "tables": [table]}
    files = {"models/sources.yml": json.dumps({"sources": [source]}), "macros/meets.sql": _GENERIC}
    for name, text in files.items():
        (dbt.folder / name).parent.mkdir(exist_ok=True)
        (dbt.folder / name).write_text(text)


def _write_project(warehouse: Warehouse, schema: str, *, tested: bool) -> None:
    fields = {
        spec.partition(":")[0]: "integer" if ":" in spec else "string"
        for attributes in workload.SATELLITES.values()
        for spec in attributes
    }
    feed = {
        "source": {"connection": "Vault", "table": "customer"},
        "fields": {"customer_id": "string", **fields},
        "tests": _RULES if tested else [],
    }
    satellite = {"kind": "satellite", "parent": "hub_customer", "feed": "customer"}
    tables = {
        "hub_customer": {"kind": "hub", "keys": "customer_id", "feeds": "customer"},
        "sat_customer": satellite | {"attributes": list(fields)},
    }
    warehouse.write("feeds/customer.yaml", json.dumps(feed))
    warehouse.write(
        "v.dv.yaml", json.dumps({"settings": {"schema_name": schema}, "tables": tables})
    )


def run(bench: Bench) -> None:
    for engine in bench.engines:
        for rows in bench.sizes or SIZES:
            with bench.warehouse(engine) as warehouse:
                workload.deliver(warehouse, ["customer"], rows, 0)
                warehouse.execute("UPDATE customer SET phone = '' WHERE phone IS NULL")
                dbt = Peer("dbt", warehouse.urls["Vault"], warehouse.folder.parent)
                _write_dbt(dbt, warehouse)
                best = {name: min(own) for name, own in _rounds(bench, warehouse, dbt).items()}
                _require_same_faults(warehouse, dbt)
            bench.record(
                engine=engine,
                rows=rows,
                **best,
                tested_over_plain=best["tested_load"] / best["plain_load"],
                dbt_over_added=best["dbt_test"] / (best["tested_load"] - best["plain_load"]),
                dbt_over_vaultflow_test=best["dbt_test"] / best["vaultflow_test"],
            )


def _test_command(warehouse: Warehouse, *options: str) -> str:
    return measured("test", "v.dv.yaml", "--project", str(warehouse.folder), *options)[0]


def _rounds(bench: Bench, warehouse: Warehouse, dbt: Peer) -> dict[str, list[float]]:
    seconds = defaultdict(list)
    for number in range(_ROUNDS):
        for name in ("plain_load", "tested_load"):
            schema = f"{name}_{number}"
            _write_project(warehouse, schema, tested=name == "tested_load")
            bench.settle(warehouse)
            seconds[name].append(bench.command(warehouse, "v.dv.yaml"))
            warehouse.execute(f"DROP SCHEMA {schema} CASCADE")
        bench.settle(warehouse)
        seconds["vaultflow_test"].append(timed(lambda: _test_command(warehouse)))
        seconds["dbt_test"].append(timed(lambda: dbt.run("dbt", "test")))
    return seconds


def _require_same_faults(warehouse: Warehouse, dbt: Peer) -> None:
    warehouse.execute(
        """UPDATE customer SET name = NULL, phone = NULL, segment = '', rating = '', email = '@',
        credit = -1, born = 0, street = repeat('x', 41) WHERE customer_id = 'C00000001'""",
        "UPDATE customer SET customer_id = 'C00000002' WHERE customer_id = 'C00000003'",
        "UPDATE customer SET customer_id = NULL WHERE customer_id = 'C00000004'",
    )
    ours = json.loads(_test_command(warehouse, "--json", "--settings=quality_gate=ALERT_ONLY"))
    assert [own["judgement"] for own in ours["verdicts"]] == ["failed"] * 10
    (dbt.folder / "dbt_project.yml").open("a").write("data_tests: {+severity: warn}\n")
    assert re.search(r"PASS=0 WARN=10 ", dbt.run("dbt", "test"))
