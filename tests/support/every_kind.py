"""A project with a table of every kind, and nights that are drawn from a seed.

People come as snapshots in a table. Their visits come as files of changes, in any order of time.
"""

import json
import random

from support.warehouse import day

GROUP = "all"
FEEDS = {
    "people": {
        "source": {"connection": "Vault", "table": "src"},
        "fields": {"person": "integer", "town": "string", "master": "integer", "age": "integer"},
        "full_snapshot": True,
        "tests": [{"range": {"field": "age", "max": 98}}],
    },
    "visits": {
        "source": {"kind": "csv", "folder": "in", "required": False},
        "incremental": "files",
        "timestamp": "seen",
        "fields": {"visit": "integer", "person": "integer", "seen": "timestamp", "km": "integer"},
        "tests": [{"not_null": "km", "severity": "reject"}],
    },
}
OF_PERSON = {"kind": "satellite", "parent": "hub_person", "feed": "people"}
SAME_AS = {"hub_person": {}, "master": {"person": "master"}}
VAULT = {
    "hub_person": {"kind": "hub", "keys": "person", "feeds": "people"},
    "sat_person": OF_PERSON | {"attributes": ["town", "age"], "status": "sts_person"},
    "ref_town": {"kind": "reference", "keys": "town", "feeds": "people"},
    "hub_visit": {"kind": "hub", "keys": "visit", "feeds": "visits"},
    "sat_visit": {
        "kind": "satellite",
        "parent": "hub_visit",
        "feed": "visits",
        "attributes": ["person", "km"],
    },
    "lnk_made": {
        "kind": "link",
        "hubs": ["hub_visit", "hub_person"],
        "feeds": "visits",
        "orphan_policy": "infer",
    },
    "eff_visit": {
        "kind": "effectivity",
        "link": "lnk_made",
        "driving": "hub_visit",
        "feed": "visits",
    },
    "lnk_same": {
        "kind": "link",
        "hubs": ["hub_person", "master"],
        "feeds": [{"feed": "people", "keys": SAME_AS}],
    },
    "master": {"kind": "linked", "target": "hub_person", "hash_key": "master_hk"},
}
HISTORY = {"kind": "scd2", "inputs": "sat_person", "hub": "hub_person", "business_keys": "stored"}
VISITS = """SELECT h.visit, s.person, s.km, s.load_date AS seen
FROM {{ ref('hub_visit') }} h JOIN {{ ref('sat_visit') }} s ON s.visit_hk = h.visit_hk"""
BUSINESS = {
    "history": HISTORY,
    "changes": HISTORY | {"incremental": True},
    "pit": {"kind": "pit", "hub": "hub_person", "inputs": "sat_person", "start": "2024-01-01"},
    "paths": {"kind": "bridge", "tables": "lnk_made"},
    "who": {
        "kind": "identity_map",
        "hub": "hub_person",
        "link": "lnk_same",
        "conflicts": "keep_one",
        "master_column": "master_hk",
        "duplicate_column": "person_hk",
    },
    "seen": {"sql": VISITS},
    "trips": {"sql": "SELECT * FROM {{ ref('seen') }}", "materialization": "table"},
    "ages": {"sql": "SELECT age FROM src", "materialization": "table"},
}
PERSON = {"kind": "dimension", "natural_keys": "person"}
FACT = {
    "kind": "fact",
    "grain": "One version of a visit",
    "source": "SELECT *, km > 1 AS far FROM {{ ref('trips') }}",
    "lookup_date_field": "seen",
    "roles": ["dim_person"],
    "degenerates": ["visit", "seen"],
    "measures": "km",
}
TODAY = "SELECT person, age, CAST(age / 50 AS INTEGER) AS half FROM src"
OF_TODAY = {"source": TODAY, "grain": "One person", "roles": ["dim_now"], "measures": "age"}
MARTS = {
    "dim_now": PERSON
    | {
        "source": "SELECT * FROM src",
        "attributes": "town",
        "surrogate": "generated",
        "surrogate_column": "now_key",
    },
    "dim_hybrid": PERSON
    | {
        "source": "SELECT * FROM src",
        "attributes": {"town": "version", "age": "punch_through"},
        "surrogate_column": "hybrid_key",
    },
    "dim_person": PERSON
    | {
        "source": "SELECT * FROM {{ changed('changes') }}",
        "attributes": {"town": "version"},
        "effective_field": "valid_from",
        "end_field": "valid_to",
        "write_mode": "replace",
    },
    "dim_flags": {"kind": "junk_dimension", "source": {"fact": "fact_merged"}, "fields": "far"},
    "fact_whole": FACT | {"write_mode": "replace"},
    "fact_merged": FACT | {"write_mode": "merge", "merge_key": "visit", "junk_roles": "dim_flags"},
    "fact_grown": FACT | {"write_mode": "grow"},
    "fact_added": OF_TODAY | {"kind": "fact", "write_mode": "append"},
    "fact_state": OF_TODAY | {"kind": "accumulating_snapshot", "grain_keys": "person"},
    "fact_daily": OF_TODAY
    | {
        "kind": "periodic_snapshot",
        "source": "SELECT person, age, DATE '2024-01-01' AS on_day FROM src",
        "snapshot_date": "on_day",
        "write_mode": "merge",
        "merge_key": "on_day",
    },
    "fact_known": FACT | {"kind": "factless_fact", "write_mode": "replace", "measures": []},
    "fact_sums": {
        "kind": "aggregate_fact",
        "base": "fact_whole",
        "source": "SELECT person, SUM(km) AS km FROM {{ ref('trips') }} GROUP BY person",
        "grain": "One person",
        "write_mode": "replace",
        "roles": ["dim_now"],
        "measures": "km",
    },
    "group_of": {
        "kind": "bridge",
        "source": """SELECT n.now_key, h.hybrid_key FROM {{ ref('dim_now') }} n
            JOIN {{ ref('dim_hybrid') }} h ON h.town = n.town""",
        "keys": ["dim_now", "dim_hybrid"],
    },
}
# Trino refuses identity maps and the write mode `append`.
NOT_ON_TRINO = ("who", "fact_added")
# A test that fails a table of each layer, after others have loaded.
FAILING = {"dv": "sat_visit", "bv": "trips", "dm": "fact_merged"}


class EveryKind:
    def __init__(self, warehouse, seed=0, **settings):
        self.warehouse, self.settings = warehouse, settings
        self.random, self.nights = random.Random(seed), 0
        warehouse.options(groups={GROUP: "models/*.yaml"})
        for name, feed in FEEDS.items():
            warehouse.write(f"feeds/{name}.yaml", json.dumps(feed))
        warehouse.execute(
            "CREATE TABLE src (person BIGINT, town VARCHAR(9), master BIGINT, age BIGINT)"
        )
        self.write_models()

    def write_models(self, failing=None):
        for layer, tables in {"dv": VAULT, "bv": BUSINESS, "dm": MARTS}.items():
            if self.warehouse.engine == "trino":
                tables = {name: own for name, own in tables.items() if name not in NOT_ON_TRINO}
            if layer == failing:
                never = {"tests": [{"row_count": {"min": 999}}]}
                tables = tables | {FAILING[layer]: tables[FAILING[layer]] | never}
            model = {"tables": tables, "settings": dict(self.settings)}
            if layer == "dv":
                model["settings"]["load_end_date_column"] = "load_end"
            if layer == "bv":
                model["vault"] = "all.dv.yaml"
            self.warehouse.write(f"models/all.{layer}.yaml", json.dumps(model))

    def deliver(self):
        """New people and visits, for the next night."""
        self.nights += 1
        draw, night = self.random, self.nights
        people = [
            (
                n,
                draw.choice(["Ghent", "ghent", "Liège", None]),
                draw.choice([1, n]),
                draw.choice([night, 60]),
            )
            for n in [1, *draw.sample(range(2, 6), 3)]
        ]
        # A night on which most have no town would fail ref_town, for its share of rejects.
        people[:2] = [(n, town or "Ghent", *rest) for n, town, *rest in people[:2]]
        self.warehouse.fill("src", people)
        # The minute makes each time one that no other night has.
        visits = [
            f"{n},{draw.randint(1, 7)},2024-01-0{draw.randint(1, 3)} 00:{night:02}:00,{km}\n"
            for n, km in zip(draw.sample(range(1, 6), 3), [1, 2, draw.choice(["", 2])], strict=True)
        ]
        self.warehouse.write(f"in/{night:02}.csv", "visit,person,seen,km\n" + "".join(visits))

    @property
    def load_date(self):
        return day(3 + self.nights)

    def load(self, failing=None):
        if not failing:
            return self.warehouse.update(GROUP, self.load_date)
        self.write_models(failing)
        try:
            return self.warehouse.refused(GROUP, self.load_date, match="below 999")
        finally:
            self.write_models()

    def contents(self):
        """Every table that has rows, but the source. Of the ledger, what the next load goes by."""
        own = self.warehouse
        found = {name: own.bag(f"SELECT * FROM {name}") for name in own.tables() - {"src"}}
        if found:
            found["files"] = own.bag("SELECT series, name FROM vaultflow_files")
            found["loads"] = own.bag("SELECT load_id FROM vaultflow_loads")
        return {name: rows for name, rows in found.items() if rows}
