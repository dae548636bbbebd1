"""Each rule, on a feed and on a table, passes and fails rightly."""

import re

from support.quality import MODEL, deliver, failures, loaded_ids, write_project
from support.warehouse import day
from vaultflow.core.run.results import State

COUNT = "WITH gold AS (SELECT tier FROM {{ this }} WHERE tier = 'gold') SELECT COUNT(*) FROM gold"
RULES = [
    {"not_null": ["tier", "changed"]},
    {"not_empty": "name"},
    {"name": "filled", "not_empty": {"field": "tier", "allow_null": False}},
    {"unique": "name"},
    {"unique": ["country", "credit"]},
    {"accepted_values": {"field": "tier", "values": ["gold", "silver", "it's"]}},
    {"accepted_values": {"field": "credit", "values": ["0", "1.5", "100.00"]}},
    {"pattern": {"field": "name", "regex": "[A-ZÉ][a-z]+"}},
    {"range": {"field": "credit", "min": "0", "max": "100"}},
    {"range": {"field": "changed", "min": "2023-12-01", "max": "2024-01-01"}},
    {"length": {"field": "name", "min": 2, "max": 4}},
    {"references": {"field": "country", "table": "ref_country", "column": "code"}},
    {"null_share": {"field": "credit", "max": "25%"}},
    {"distinct": {"field": "tier", "min": 1, "max": 3}},
    {"row_count": {"min": 4, "max": 5}},
    {"freshness": {"field": "changed", "max_age": "26h"}},
    {"sql": "SELECT * FROM {{ this }} t WHERE t.credit > 100; -- rich"},
    {"name": "two gold", "sql": {"query": COUNT, "expect": "value", "value": "2"}},
    {"name": "few", "sql": {"query": "SELECT COUNT(*) < 6 FROM {{ this }}", "expect": "true"}},
    {"name": "gold has credit", "not_null": "credit", "where": "tier = 'gold' -- 9 %%off%%"},
]
# On every edge, and with a NULL wherever one passes.
GOOD = [
    "1,Al,gold,0,BE,2023-12-01 00:00:00",
    "2,Émil,gold,100,BE,2024-01-01 23:59:59",
    "3,,silver,,,2024-01-01 00:00:00",
    "4,,it's,1.50,NL,2024-01-01 00:00:00",
]
BAD = [
    "5,Al,Gold,100.01,be,2024-01-02 00:00:00",
    '6,"  ",gold,,XX,2023-11-30 23:59:59',
    "7,Émile,,,XX,",
]
FOUND = {
    "not_null tier": 1,
    "not_null changed": 1,
    "not_empty name": 1,
    "filled": 1,
    "unique name": 2,
    "unique country, credit": 2,
    "accepted_values tier": 1,
    "accepted_values credit": 1,
    "pattern name": 1,
    "range credit": 1,
    "range changed": 2,
    "length name": 1,
    "references country": 3,
    "null_share credit": "3 of 7 rows are NULL, which is more than 25%",
    "distinct tier": "the number of different values is 4, above 3",
    "row_count": "the number of rows is 7, above 5",
    "freshness changed": "the newest row is 48.0 hours old, which is more than 26h",
    "sql": 1,
    "two gold": "it does not give 2",
    "few": "it does not give true",
    "gold has credit": 1,
}


def test_a_feed_that_fails_its_rules_writes_nothing(warehouse):
    write_project(warehouse, feed_tests=RULES)
    deliver(warehouse, *GOOD)
    passed = warehouse.update(MODEL, day(2))
    assert (failures(passed), len(passed.verdicts)) == ({}, len(FOUND))

    deliver(warehouse, *GOOD, *BAD)
    result = warehouse.refused(MODEL, day(4), match="feed 'people' was not loaded: 21 of its 21")
    assert failures(result) == FOUND
    states = {table.name: table.state for table in result.tables}
    assert states == dict.fromkeys(["hub_person", "sat_person"], State.SKIPPED) | {
        "ref_country": State.COMPLETED
    }
    assert warehouse.value("SELECT MAX(id) FROM hub_person") == 4
    samples = {v.test: [re.sub(r"/\S+/", "", s) for s in v.samples] for v in result.verdicts}
    assert samples["references country"] == [
        "id = 5, country = be (people.csv:6)",
        "id = 6, country = XX (people.csv:7)",
        "id = 7, country = XX (people.csv:8)",
    ]
    assert samples["unique name"] == ["name = Al: 2 rows (people.csv:2 and people.csv:6)"]


def test_a_table_that_fails_its_rules_keeps_its_rows(warehouse):
    write_project(warehouse, table_tests=RULES)
    deliver(warehouse, *GOOD)
    assert failures(warehouse.update(MODEL, day(2))) == {}

    deliver(warehouse, *GOOD, *BAD)
    result = warehouse.refused(MODEL, day(4), match="satellite 'sat_person' was not loaded")
    assert failures(result) == FOUND
    assert loaded_ids(warehouse) == [1, 2, 3, 4]
    (sample,) = next(v.samples for v in result.verdicts if v.test == "accepted_values tier")
    assert sample.startswith("id = 5, ") and sample.endswith("tier = Gold")
