"""A shop whose people have personal fields, and a search of every table for their values."""

import json

from pydantic import SecretStr

from support.repairs import act_on
from support.warehouse import day
from vaultflow.core.ledger.tables import LEDGER_TABLES
from vaultflow.core.repair.erase.erasing import erase

GROUP = "shop"
PEOPLE = """source: {kind: csv, file: people.csv}
conflicts: reject
fields:
  person: string
  name: {type: string, personal: true}
  tier: string
tests:
  - {not_null: name}
  - {not_null: tier, severity: reject}
"""
ORDERS = """source: {kind: csv, file: orders.csv}
fields: {sale: integer, person: string, note: {type: string, personal: true}, amount: integer}
"""
# Rules for case and blanks make the SQL much longer, so only one test has them.
PLAIN_KEYS = "casing: none, trim: false"
VAULT = """settings: {hashing: {algorithm: md5, casing: none, trim: false}}
tables:
  hub_person: {kind: hub, keys: person, feeds: people}
  sat_person: {kind: satellite, parent: hub_person, feed: people}
  hub_sale: {kind: hub, keys: sale, feeds: orders}
  lnk_buyer: {kind: link, hubs: [hub_sale, hub_person], feeds: orders}
  sat_sale:
    {kind: satellite, parent: lnk_buyer, feed: orders, attributes: [note, amount],
     tests: [not_null: note]}
"""
PEOPLE_VAULT = VAULT.partition("  hub_sale")[0]
BUSINESS = """vault: shop.dv.yaml
tables:
  person_history:
    kind: scd2
    hub: hub_person
    inputs: sat_person
    business_keys: stored
    incremental: true
    calculations: {shouted: UPPER(name)}
  notes:
    materialization: table
    sql: SELECT buyer_hk, note FROM {{ ref('sat_sale') }}
    tests: [not_null: note]
"""
MART = """tables:
  dim_person:
    kind: dimension
    source: SELECT person, name, shouted, valid_from FROM {{ ref('person_history') }}
    natural_keys: person
    attributes: {name: keep_previous, shouted: version}
    effective_field: valid_from
    tests: [sql: 'SELECT * FROM {{ this }} WHERE shouted IS NULL']
  fact_sale:
    kind: fact
    source: {record: orders}
    grain: One sale
    write_mode: merge
    merge_key: sale
    roles: [dim_person]
    degenerates: [sale, note]
    measures: amount
"""
OTHERS = "p2,Bob,gold\np3,Cy,gold\np4,Di,gold\np5,Ed,gold\n"


def open_shop(warehouse, **models):
    warehouse.options(groups={GROUP: "models/*.yaml"})
    for suffix, text in models.items():
        warehouse.write(f"models/shop.{suffix}.yaml", text)
    warehouse.write("feeds/people.yaml", PEOPLE)
    warehouse.write("feeds/orders.yaml", ORDERS)


def load(warehouse, number, people, orders="1,p1,Secret door,10\n2,p2,Porch,20\n"):
    warehouse.write("people.csv", f"person,name,tier\n{people}{OTHERS}")
    warehouse.write("orders.csv", f"sale,person,note,amount\n{orders}")
    return warehouse.update(GROUP, day(number), {"max_reject_share": 1})


def act(warehouse, action, **parameters):
    return act_on(warehouse, GROUP, action, **parameters)


def erased(warehouse, *keys, hub="hub_person", confirm=True, **more):
    return act(warehouse, erase, hub=hub, keys=list(map(SecretStr, keys)), confirm=confirm, **more)


def tables_with(warehouse, text):
    """Of all that the database has, with the ledger and what undo keeps."""
    query = "SELECT table_name FROM information_schema.tables WHERE table_schema = "
    names = [name for (name,) in warehouse.rows(f"{query}'{warehouse.schema()}'")]
    assert LEDGER_TABLES & set(names)
    with warehouse.cursor() as cursor:

        def rows(name):
            cursor.execute(f"SELECT * FROM {name}")
            return repr(cursor.fetchall()).lower()

        return {name for name in names if text in rows(name)}


def rejects(warehouse):
    return [json.loads(text) for (text,) in warehouse.rows("SELECT content FROM vaultflow_rejects")]
