"""A project of all three layers, small enough to load many times: a club's members and visits.

Members come from a file, and visits from a table on the target.
"""

from vaultflow.core.ledger.tables import LEDGER_TABLES

GROUP = "club"
VAULT = """tables:
  hub_member: {kind: hub, keys: member, feeds: members}
  sat_member: {kind: satellite, parent: hub_member, feed: members, attributes: [town]}
  hub_visit: {kind: hub, keys: visit, feeds: visits}
  sat_visit: {kind: satellite, parent: hub_visit, feed: visits, attributes: [member, minutes]}
"""
BUSINESS = """vault: club.dv.yaml
tables:
  member_history:
    {kind: scd2, hub: hub_member, inputs: sat_member, business_keys: stored, incremental: true}
  visits_now:
    materialization: table
    sql: |
      SELECT h.visit, s.member, s.minutes
      FROM {{ ref('hub_visit') }} h JOIN {{ ref('sat_visit') }} s ON s.visit_hk = h.visit_hk
      WHERE s.load_date = (
        SELECT MAX(load_date) FROM {{ ref('sat_visit') }} n WHERE n.visit_hk = s.visit_hk)
"""
MART = """tables:
  dim_member:
    kind: dimension
    source: SELECT member, town, valid_from FROM {{ changed('member_history') }}
    natural_keys: member
    attributes: {town: version}
    effective_field: valid_from
  fact_visit:
    kind: fact
    source: SELECT visit, member, minutes FROM {{ ref('visits_now') }}
    grain: One visit
    write_mode: replace
    roles: [dim_member]
    degenerates: visit
    measures: minutes
"""
TABLES = {
    *("hub_member", "sat_member", "hub_visit", "sat_visit"),
    *("member_history", "visits_now", "dim_member", "fact_visit"),
}


def open_club(warehouse):
    warehouse.options(groups={GROUP: "models/*.yaml"})
    for suffix, text in {"dv": VAULT, "bv": BUSINESS, "dm": MART}.items():
        warehouse.write(f"models/club.{suffix}.yaml", text)
    warehouse.write(
        "feeds/members.yaml",
        "source: {kind: csv, file: members.csv}\n"
        "fields: {member: integer, town: string, plan: string}",
    )
    warehouse.write(
        "feeds/visits.yaml",
        "source: {connection: Vault, table: visits}\n"
        "fields: {visit: integer, member: integer, minutes: integer}",
    )
    warehouse.execute("CREATE TABLE visits (visit BIGINT, member BIGINT, minutes BIGINT)")
    deliver_members(warehouse, {1: "Ghent", 2: "Liège"})
    warehouse.fill("visits", [(10, 1, 30), (11, 2, 45)])
    return warehouse


def deliver_members(warehouse, towns):
    rows = "".join(f"{member},{town},{town.upper()}\n" for member, town in towns.items())
    warehouse.write("members.csv", f"member,town,plan\n{rows}")


def ran(result):
    """The tables that were not skipped as unchanged."""
    return {table.name for table in result.tables if not table.unchanged}


def lose_ledger(warehouse):
    warehouse.execute(*(f"DROP TABLE IF EXISTS {name}" for name in LEDGER_TABLES))


def contents(warehouse):
    names = (name for name in warehouse.tables() if not name.startswith("vaultflow_"))
    return {name: warehouse.bag(f"SELECT * FROM {name}") for name in names}
