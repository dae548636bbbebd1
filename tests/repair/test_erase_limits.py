"""What an erasure cannot reach, and lists."""

import json

import pytest

from support.personal import (
    GROUP,
    PEOPLE,
    PEOPLE_VAULT,
    act,
    erased,
    load,
    open_shop,
    tables_with,
)
from support.warehouse import bag, day
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.repair.rebuild.rebuilding import rebuild

CONTACTS = """source: {kind: csv, file: contacts.csv}
fields:
  person: string
  town: {type: string, personal: true}
  note: {type: string, personal: true}
  age: {type: integer, personal: true}
"""
CONTACTS_MART = """tables:
  dim_town: {kind: dimension, source: {record: contacts}, natural_keys: town}
  fact_call:
    {kind: fact, source: {record: contacts}, grain: One call, write_mode: replace,
     roles: [dim_town], degenerates: [town, note], measures: age}
"""


@pytest.mark.skipping
def test_a_mart_keeps_its_keys_and_masks_by_a_key_that_it_does_not_store(duck):
    open_shop(duck, dv=PEOPLE_VAULT, dm=CONTACTS_MART)
    duck.write("feeds/contacts.yaml", CONTACTS)
    duck.write("contacts.csv", "person,town,age,note\np1,Rome,1,secret\np2,Bern,2,hello\n")
    places = {own.place for own in erased(duck, "p1", ahead=True).unreached}
    assert "dim_town.town" in places and "fact_call.town" in " ".join(places)
    load(duck, 1, "")
    assert duck.bag("SELECT town, note FROM fact_call") == bag([("Rome", None), ("Bern", "hello")])
    assert "dim_town" in tables_with(duck, "rome")
    (warning,) = erased(duck, "p1", confirm=False).warnings
    assert warning.endswith("their totals lose the erased rows: age")


STAFF = """source: {connection: Vault, table: staff}
timestamp: changed
incremental: {cursor: changed}
fields:
  land: string
  number: integer
  boss: integer
  name: {type: string, personal: true}
  phone: {type: string, personal: true}
  changed: timestamp
"""
STAFF_VAULT = """settings: {hashing: {encoding: binary, casing: none, trim: false}}
tables:
  hub_staff:
    {kind: hub, keys: {code: {composite: true, fields: [land, number]}}, feeds: staff}
  sat_staff:
    kind: satellite
    parent: hub_staff
    feed: staff
    attributes: {boss: {}, name: {}, phone: {tracked: false}}
"""
STAFF_BUSINESS = """vault: shop.dv.yaml
tables:
  by_code:
    materialization: table
    sql: SELECT code, name FROM {{ ref('hub_staff') }} JOIN {{ ref('sat_staff') }} USING (staff_hk)
  as_text:
    materialization: table
    sql: SELECT staff_hk, CAST(s AS TEXT) AS whole FROM {{ ref('sat_staff') }} s
  unnamed:
    materialization: table
    sql: SELECT staff_hk, UPPER(name) FROM {{ ref('sat_staff') }}
  neighbours:
    materialization: table
    sql: |
      SELECT staff_hk, name, LAG(phone) OVER (ORDER BY name DESC) AS next_phone,
        MAX(name) OVER own AS last_name
      FROM {{ ref('sat_staff') }} WINDOW own AS (PARTITION BY staff_hk)
  everyone:
    materialization: table
    sql: SELECT staff_hk, name FROM {{ ref('sat_staff') }} UNION SELECT hk, name FROM guests
  pairs:
    materialization: table
    sql: |
      SELECT a.staff_hk, b.name FROM {{ ref('sat_staff') }} a
      JOIN {{ ref('sat_staff') }} b ON a.boss = b.boss AND a.staff_hk <> b.staff_hk
"""
STAFF_MART = """tables:
  dim_staff:
    kind: dimension
    source: SELECT land, number, name FROM staff WHERE changed < '2024-01-02'
    natural_keys: [land, number]
    attributes: name
"""


@pytest.mark.skipping
def test_dated_rows_composite_keys_and_what_is_out_of_reach(duck):
    open_shop(duck, dv=STAFF_VAULT, bv=STAFF_BUSINESS, dm=STAFF_MART)
    duck.write("feeds/staff.yaml", STAFF.replace(", personal: true", ""))
    columns = "land TEXT, number BIGINT, boss BIGINT, name TEXT, phone TEXT, changed TIMESTAMP"
    duck.execute(f"CREATE TABLE staff ({columns})")
    rows = [("BE", 1, 9, "Secret", f"secret {n}", day(n)) for n in (1, 5)]
    rows += [("BE", 2, 9, "Bob", "12", day(1)), ("NL", 1, 8, "Cy", "13", day(1))]
    duck.fill("staff", rows)
    duck.execute("CREATE TABLE guests (hk BLOB, name TEXT)")
    duck.update(GROUP, day(10))
    with pytest.raises(VaultflowError, match=r"no feed .* marks a field as personal"):
        erased(duck, "BE,1", hub="hub_staff")
    duck.write("feeds/staff.yaml", STAFF)
    again = duck.update("models/shop.dv.yaml", day(11))
    read = {own.name: own.counts.get("read") for own in again.tables}
    assert read["sat_staff"] == 1  # Marking the fields has not reset the cursor.
    assert "vaultflow_seen_sat_staff" in tables_with(duck, "secret")
    with pytest.raises(VaultflowError, match="key 1 cannot be read") as refusal:
        erased(duck, "BE,one", hub="hub_staff")
    assert "one" not in str(refusal.value)

    result = erased(duck, "BE,1", hub="hub_staff")
    places = {own.place for own in result.unreached}
    lost = {"pairs", "unnamed", "neighbours", "everyone"}
    assert tables_with(duck, "secret") == {"staff", *lost}
    assert {f"What undo keeps of {name}" for name in lost} <= places
    assert "secret" not in repr(duck.rows("SELECT name, last_name FROM neighbours")).lower()
    assert "pairs" not in {own.table for own in result.tables}
    assert {"pairs.name", "The source of feed 'staff': table staff on 'Vault'"} <= places
    assert {"neighbours.next_phone", "everyone.name"} <= places
    assert any(place.startswith("unnamed: ") for place in places)
    assert duck.bag("SELECT name FROM dim_staff WHERE land IS NOT NULL") == bag(
        [(None,), ("Bob",), ("Cy",)]
    )

    duck.fill("staff", [*rows, ("BE", 1, 9, "Secret late", "secret", day(3))])
    stored = duck.bag("SELECT * FROM sat_staff")
    duck.update("models/shop.dv.yaml", day(12), reread=True)
    duck.update("models/shop.dm.yaml", day(13))
    assert duck.bag("SELECT * FROM sat_staff") == stored
    assert tables_with(duck, "secret") == {"staff", *lost}


@pytest.mark.parametrize(
    ("attributes", "person", "listed"),
    [
        ("{person: overwrite, name: keep_previous}", "p1", "dim_account.name_prev"),
        ("{person: punch_through, name: version}", "p1", "dim_account.name"),
        ("{person: punch_through, name: version}", "p2", "dim_account.name"),
        ("{person: version, name: punch_through}", "p2", "dim_account.name"),
        ("{person: overwrite, name: version}", "p1", None),
    ],
)
def test_a_value_that_a_dimension_parts_from_its_key_is_listed(duck, attributes, person, listed):
    duck.options(groups={GROUP: "models/*.yaml"})
    duck.write("feeds/people.yaml", PEOPLE.replace("tier", "account"))
    duck.write("models/shop.dv.yaml", PEOPLE_VAULT)
    column = (listed or "name").rpartition(".")[2]
    dimension = "kind: dimension, source: {record: people}, natural_keys"
    duck.write(
        "models/shop.dm.yaml",
        f"tables:\n  dim_account: {{{dimension}: account, attributes: {attributes}}}\n"
        f"  dim_person: {{{dimension}: person, attributes: {{name: keep_previous}}}}\n"
        "  owners:\n    kind: dimension\n    natural_keys: person\n    attributes: owner\n"
        f"    source: SELECT person, MAX({column}) AS owner FROM dim_account GROUP BY person\n",
    )
    for number in (1, 2):
        duck.write("people.csv", f"person,name,account\np{number},Secret p{number},A\n")
        duck.update(GROUP, day(number))

    other = "secret p2" if person == "p1" else "secret p1"
    having_other = tables_with(duck, other)
    unreached = [own.place for own in erased(duck, person).unreached]
    assert tables_with(duck, other) == having_other
    assert ("owners.owner" in unreached) == bool(listed)
    places = [place for place in unreached if "dim_" in place]
    assert places == ([listed, "What undo keeps of dim_account"] if listed else [])
    assert ("dim_account" in tables_with(duck, f"secret {person}")) == bool(listed)
    act(duck, rebuild, tables=["dim_account+"], confirm=True)
    assert tables_with(duck, f"secret {person}") == set()


JOBS_VAULT = """tables:
  hub_person: {kind: hub, keys: person, feeds: jobs}
  sat_name: {kind: satellite, parent: hub_person, feed: jobs, attributes: [name]}
  sat_job: {kind: satellite, parent: hub_person, feed: jobs, attributes: [boss]}
"""
JOBS = """source: {kind: csv, file: jobs.csv}
fields: {person: string, boss: string, name: {type: string, personal: true}}
"""
_PAIRS = "SELECT j.person, n.name FROM {{ ref('jobs') }} j"
_NAMES = "JOIN {{ ref('names') }} n"
_JOBS = "{{ ref('jobs') }} j"
_NAME = "SELECT n.name FROM {{ ref('names') }} n"
_BOSSES = f"SELECT j.person, h.person AS boss FROM {_JOBS} "
_BOSSES += "JOIN {{ ref('hub_person') }} h ON h.person = j.boss"
_OWN = "SELECT person, name FROM {{ ref('names') }}"
REACHED = {
    "by_on": f"{_PAIRS} {_NAMES} ON (n.person = j.person AND j.person <> 'x')",
    "by_using": f"{_PAIRS} {_NAMES} USING (person_hk)",
    "by_where": f"{_PAIRS} CROSS {_NAMES} WHERE UPPER(n.person) = UPPER(j.person)",
    "by_right": f"{_PAIRS} RIGHT {_NAMES} ON n.person = j.person",
    "with_newest": f"{_PAIRS}, (SELECT MAX(valid_from) FROM {{{{ ref('names') }}}}) m, "
    "{{ ref('names') }} n WHERE n.person = j.person",
    "by_left": f"{_PAIRS} LEFT {_NAMES} ON n.person_hk = j.person_hk",
    "by_full_using": f"{_PAIRS} FULL {_NAMES} USING (person)".replace("j.person", "person"),
    "by_chain": f"{_PAIRS} LEFT JOIN {{{{ ref('hub_person') }}}} h USING (person_hk) "
    f"LEFT {_NAMES} ON n.person_hk = h.person_hk",
    "by_subquery": f"SELECT j.person, ({_NAME} WHERE n.person = j.person) AS name FROM {_JOBS}",
    "by_lateral": f"SELECT j.person, name FROM {_JOBS}, LATERAL ({_NAME} WHERE person = j.person)",
    "by_cte": f"WITH p AS ({_PAIRS} {_NAMES} USING (person)) SELECT h.person_hk, name "
    "FROM p JOIN {{ ref('hub_person') }} h USING (person)",
    "with_filter": f"{_PAIRS} {_NAMES} USING (person) WHERE EXISTS ({_NAME})",
    "by_nature": f"{_PAIRS} NATURAL {_NAMES}",
    "with_own_key": f"{_PAIRS} {_NAMES} ON n.person = j.boss".replace("n.name", "n.person b, name"),
}
UNREACHED = {
    "by_boss": f"{_PAIRS} {_NAMES} ON n.person = j.boss",
    "by_either": f"{_PAIRS} {_NAMES} ON n.person = j.person OR n.person = j.boss",
    "by_nothing": f"{_PAIRS} CROSS {_NAMES}",
    "by_both": f"{REACHED['by_using']} UNION {_PAIRS} {_NAMES} ON n.person = j.boss",
    "by_one_branch": f"{REACHED['by_using']} UNION {_PAIRS} CROSS {_NAMES}",
    "by_part": f"{_PAIRS} {_NAMES} ON LEFT(n.person, 1) = LEFT(j.person, 1)",
    "by_neighbour": "SELECT j.person, n.name FROM (SELECT person, LAG(person) OVER (ORDER BY "
    f"person) AS last FROM {_JOBS}) j {_NAMES} ON n.person = j.last",
    "by_stored_boss": f"SELECT j.person, n.name FROM {{{{ ref('bosses') }}}} j {_NAMES} "
    "ON n.person = j.boss",
    "by_united_key": f"SELECT j.person, n.name FROM (SELECT person, person AS boss FROM {_JOBS} "
    f"UNION {_BOSSES}) j {_NAMES} ON n.person = j.boss",
    "by_full": f"{_PAIRS} FULL {_NAMES} ON n.person = j.person AND j.boss IS NOT NULL",
    "by_later_join": f"{_PAIRS} CROSS {_NAMES} LEFT JOIN (SELECT 1) x ON n.person = j.person",
    "by_filter": f"{_PAIRS} CROSS {_NAMES} WHERE EXISTS ({REACHED['by_using']})",
    "by_any_row": f"SELECT j.person, ({_NAME} ORDER BY person LIMIT 1) AS name FROM {_JOBS}",
    "with_total": f"{_OWN} UNION {_OWN.replace('person', 'NULL')}",
}
KEYLESS = {"by_some": f"{_PAIRS} RIGHT {_NAMES} ON n.person = j.person AND j.boss IS NOT NULL"}


def test_a_value_is_a_persons_only_where_the_join_is_by_keys(duck):
    history = {"kind": "scd2", "business_keys": "stored"}
    tables = {"names": history | {"inputs": "sat_name"}, "jobs": history | {"inputs": "sat_job"}}
    for name, query in (REACHED | UNREACHED | KEYLESS | {"bosses": _BOSSES}).items():
        tables[name] = {"materialization": "table", "sql": query}
    duck.options(groups={GROUP: "models/*.yaml"})
    duck.write("feeds/jobs.yaml", JOBS)
    duck.write("models/s.dv.yaml", JOBS_VAULT)
    duck.write("models/s.bv.yaml", json.dumps({"vault": "s.dv.yaml", "tables": tables}))
    duck.write("jobs.csv", "person,boss,name\np1,,secret\np2,p1,Bo\n")
    duck.update(GROUP, day(1))
    places = " ".join(own.place for own in erased(duck, "p1").unreached)
    assert {name for name in tables if f"{name}.name" in places} == set(UNREACHED)
    assert set(tables_with(duck, "secret")) & set(tables) == {*UNREACHED, *KEYLESS}
    assert "by_some: 1 row" in places
    assert {*REACHED, "by_united_key"} - {"with_own_key"} <= set(tables_with(duck, "bo"))


def test_a_join_by_one_part_of_a_key_ties_no_value(duck):
    history = {"kind": "scd2", "business_keys": "stored"}
    tables = {"names": history | {"inputs": "sat_name"}, "jobs": history | {"inputs": "sat_job"}}
    joined = f"{_PAIRS} {_NAMES} ON n.firm = j.firm".replace("SELECT", "SELECT j.firm,")
    for name, query in {"whole": f"{joined} AND n.person = j.person", "part": joined}.items():
        tables[name] = {"materialization": "table", "sql": query}
    duck.options(groups={GROUP: "models/*.yaml"})
    duck.write("feeds/jobs.yaml", JOBS.replace("fields: {", "fields: {firm: string, "))
    duck.write("models/s.dv.yaml", JOBS_VAULT.replace("keys: person", "keys: [firm, person]"))
    duck.write("models/s.bv.yaml", json.dumps({"vault": "s.dv.yaml", "tables": tables}))
    duck.write("jobs.csv", "firm,person,boss,name\nf,p1,,secret\nf,p2,p1,Bo\n")
    duck.update(GROUP, day(1))
    places = {own.place for own in erased(duck, "f,p1").unreached}
    assert "part.name" in places and "whole.name" not in places
    assert duck.bag("SELECT name FROM whole") == bag([(None,), ("Bo",)])
    assert duck.bag("SELECT name FROM part") == bag([("secret",), ("Bo",)] * 2)
