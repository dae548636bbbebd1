"""`verify` finds each fault that is planted for it, and none in a clean warehouse."""

import pytest

from support.hop import hub, satellite
from support.runs import artifacts, last_run
from support.shop import load_shop, open_shop
from support.warehouse import day
from vaultflow.cli.audit import verify as command
from vaultflow.cli.options import Options
from vaultflow.core.audit.verify import verify
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, started

CHANGED = "customer_no = 'C0042'"
PLANTED = {
    "INSERT INTO hub_product SELECT * FROM hub_product WHERE product_code = 'P001'": [
        ("hub_product", "hash keys are repeated", 1)
    ],
    "UPDATE hub_order SET order_no = 'other' WHERE order_no = 'O000001'": [
        ("hub_order", "hash keys do not match their keys", 1)
    ],
    "UPDATE sat_product SET product_hk = NULL WHERE product_name = 'Product 002'": [
        ("sat_product", "rows have no hash key", 1)
    ],
    "UPDATE sat_product SET product_hk = 'lost' WHERE product_name = 'Product 003'": [
        ("sat_product", "keys in product_hk are not in hub 'hub_product'", 1)
    ],
    "INSERT INTO sat_product SELECT * FROM sat_product WHERE product_name = 'Product 004'": [
        ("sat_product", "keys have several rows under one load date", 1)
    ],
    f"UPDATE dim_customer SET date_to = '9999-12-31 23:59:59', is_current = true WHERE {CHANGED}": [
        ("dim_customer", "versions overlap", 2),
        ("dim_customer", "keys have several current rows", 1),
        ("dim_customer", "members have several rows flagged current", 1),
    ],
    "UPDATE customer_history SET valid_to = '2025-01-01' WHERE valid_to = '2025-02-18 14:30'": [
        ("customer_history", "versions leave a gap", 8)
    ],
    "UPDATE fact_sales SET customer_key = 99999 WHERE order_no = 'O000002'": [
        ("fact_sales", "keys in customer_key have no row in dimension 'dim_customer'", 1)
    ],
}


def faults(warehouse, **what):
    with started(
        Request(project=str(warehouse.folder), **what), Settings(), {}, writes=False
    ) as run:
        result = verify(run)
    assert result.absent == []
    assert all(fault.samples and fault.remedy for fault in result.faults)
    return {(fault.table, fault.fault, fault.cases) for fault in result.faults}


def test_each_planted_fault_is_found_and_no_other(warehouse, monkeypatch):
    load_shop(open_shop(warehouse, monkeypatch), 1, 2)
    assert faults(warehouse) == set()
    warehouse.execute(*PLANTED)
    assert faults(warehouse) == {fault for expected in PLANTED.values() for fault in expected}


def test_a_read_only_vault_with_end_dates_is_audited(warehouse, capsys):
    tables = hub("hub_c", ["id"], ["f"]), satellite("sat", "hub_c", "f", ["x"])
    config = {"useLoadEndDate": True, "hashAlgorithm": "SHA512"}
    warehouse.model("v.hdv", *tables, config=config)
    for number in (1, 2):
        warehouse.feed("f", ["id", "x"], [("ß", str(number))])
        warehouse.update("v.hdv", day(number))
    warehouse.model("v.hdv", *tables, config=config | {"readOnlyExistingVault": True})
    options = Options(project=str(warehouse.folder))
    assert command(options=options) == 0
    warehouse.execute("UPDATE sat SET load_end_date = NULL")
    assert command(options=options) == 1
    assert "sat: keys have several current rows (1)" in capsys.readouterr().out


def test_the_flow_fails_with_its_findings(duck, prefect_api):
    from vaultflow.flows import verify_warehouse

    duck.feed("f", ["id"], [("A",)])
    duck.model("v.hdv", hub("hub_c", ["id"], ["f"]))
    duck.group("all", "v.hdv")
    assert verify_warehouse("all", str(duck.folder)).absent == ["hub_c"]
    duck.update("all")
    duck.execute("INSERT INTO hub_c SELECT * FROM hub_c")
    with pytest.raises(VaultflowError, match="hash keys are repeated"):
        verify_warehouse("all", str(duck.folder))
    assert "Keep the oldest row" in artifacts(last_run(duck.folder))["vaultflow-verify-all"].data
