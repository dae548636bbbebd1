"""The ledger's own tables: what they hold, who may write them, and how they stay small."""

import uuid
from datetime import timedelta

import pytest
from sqlalchemy import make_url

from support.club import GROUP, TABLES, contents, deliver_members, open_club
from support.small_vault import as_written
from support.warehouse import day
from vaultflow.core.ledger.tables import KEYS, LOADS, RUNS
from vaultflow.core.run import state

pytestmark = pytest.mark.skipping


def test_it_holds_no_value_even_after_an_error_that_quotes_one(warehouse):
    open_club(warehouse).update(GROUP, day(1))
    deliver_members(warehouse, {1: "Namur", 777_777_777: "Dinant"})
    warehouse.update(GROUP, day(2))
    warehouse.write("members.csv", "member,town,plan\n777777777,Mons,x\n777777777,Spa,x\n")
    warehouse.refused(GROUP, day(3), match="777777777")
    held = str([warehouse.rows(f"SELECT * FROM {name}") for name in (RUNS, LOADS, KEYS)])
    assert "sat_member" in held
    assert not any(value in held for value in ("Ghent", "Namur", "Dinant", "Mons", "777777777"))


def test_it_trims_itself_and_keeps_each_tables_newest_load(warehouse_on, monkeypatch):
    warehouse = open_club(warehouse_on("postgresql"))
    for number, town in enumerate(["Ghent", "Namur", "Mons"], 1):
        deliver_members(warehouse, {1: town})
        warehouse.update(GROUP, day(number))
    assert warehouse.value(f"SELECT COUNT(*) FROM {KEYS}") > 0

    clock = state.clock
    monkeypatch.setattr(state, "clock", lambda project: clock(project) + timedelta(days=46))
    warehouse.update(GROUP, day(4), selected_table_names=["hub_member"])
    assert warehouse.value(f"SELECT COUNT(*) FROM {KEYS}") == 0
    assert warehouse.value(f"SELECT COUNT(*) FROM {LOADS}") == len(TABLES) + 1


def test_a_newer_format_is_refused(warehouse):
    open_club(warehouse).update(GROUP, day(1), selected_table_names=["hub_member"])
    warehouse.execute(f"UPDATE {LOADS} SET format = 3")
    warehouse.refused(GROUP, day(2), match="written by a newer vaultflow")


@pytest.mark.parametrize("engine", ["postgresql", "mariadb"])
def test_a_role_that_may_not_write_it_loads_nothing(warehouse_on, monkeypatch, engine):
    warehouse, user = open_club(warehouse_on(engine)), f"loader_{uuid.uuid4().hex[:8]}"
    warehouse.update(GROUP, day(1))
    before, url = contents(warehouse), make_url(warehouse.urls["Vault"])
    if engine == "postgresql":
        account, reading = user, "SELECT ON ALL TABLES IN SCHEMA public"
    else:
        account, reading = f"{user}@'127.0.0.1'", f"SELECT ON {url.database}.*"
    grants = [reading, *(f"ALL ON {name}" for name in (*TABLES, RUNS, KEYS))]
    as_written(warehouse, f"CREATE USER {account}", *(f"GRANT {g} TO {account}" for g in grants))
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", str(url.set(username=user)))
    deliver_members(warehouse, {3: "Namur"})
    warehouse.refused(GROUP, day(2), match=f"(?s)ledger cannot be written.*Grant.*{LOADS}")
    assert contents(warehouse) == before
