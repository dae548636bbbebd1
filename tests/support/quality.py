"""People in a feed, a hub and a satellite, with tests on any of them."""

import json

MODEL = "v.dv.yaml"
FIELDS = {
    "id": "integer",
    "name": "string",
    "tier": "string",
    "credit": "decimal(9,2)",
    "country": "string",
    "changed": "timestamp",
}
HEADER = ",".join(FIELDS)


def write_project(warehouse, feed_tests=(), table_tests=(), feed=None, satellite=None, more=None):
    """The feed `people` reads people.csv, and `ref_country` holds BE and NL."""
    people = {"source": {"kind": "csv", "file": "people.csv"}, "fields": FIELDS}
    people |= {"tests": list(feed_tests)} | (feed or {})
    warehouse.write("feeds/people.yaml", json.dumps(people))
    countries = {"source": {"kind": "csv", "file": "countries.csv"}, "fields": {"code": "string"}}
    warehouse.write("feeds/countries.yaml", json.dumps(countries))
    warehouse.write("countries.csv", "code\nBE\nNL\n")
    attributes = list(FIELDS)[1:]
    sat = {"kind": "satellite", "parent": "hub_person", "feed": "people", "attributes": attributes}
    tables = {
        "hub_person": {"kind": "hub", "keys": "id", "feeds": "people"},
        "sat_person": sat | {"tests": list(table_tests)} | (satellite or {}),
        "ref_country": {"kind": "reference", "keys": "code", "feeds": "countries"},
    }
    warehouse.write(MODEL, json.dumps({"tables": tables | (more or {})}))


def deliver(warehouse, *lines, file="people.csv", header=HEADER):
    warehouse.write(file, "\n".join([header, *lines]) + "\n")


def people(count, first=1):
    return [f"{n},P{n},gold,1,BE,2024-01-01 00:00:00" for n in range(first, first + count)]


def failures(result):
    """By test: how many rows fail it, or else what it found."""
    failed = (verdict for verdict in result.verdicts if not verdict.passed)
    return {verdict.test: verdict.faulty_rows or verdict.found for verdict in failed}


def loaded_ids(warehouse):
    query = "SELECT id FROM sat_person JOIN hub_person USING (person_hk) ORDER BY id"
    return [own for (own,) in warehouse.rows(query)]
