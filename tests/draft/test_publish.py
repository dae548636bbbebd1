"""A draft made from a vault checks clean, loads twice, and adds up."""

from decimal import Decimal
from pathlib import Path

import pytest

from support.hop import hub, link, satellite, table, typed
from support.runs import artifacts, last_run
from support.shop import deliver, open_shop
from support.warehouse import bag, day
from vaultflow.cli.main import run
from vaultflow.core.draft.publish import publish
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError

FIELDS = ["order:String:9", "customer:Integer", "payer:Integer", "item", "line:Integer"]
FIELDS += ["amount:BigNumber:9:2", "freight:BigNumber:9:2", "City", "version", "note"]
ROWS = [
    ("O1", 1, 2, "lamp", 1, Decimal("10.10"), 5, "Oslo", "a", "n"),
    ("O1", 1, 2, "lamp", 2, Decimal("20.20"), 5, "Oslo", "a", "n"),
    ("O2", 2, 1, "desk", 1, Decimal("300.00"), 7, "Rome", "a", "n"),
]


def vault(warehouse, **config):
    warehouse.feed("f", FIELDS, ROWS)
    payer = table(
        "LINKED_TABLE", "hub_payer", referencedTableName="hub_customer", referencedTableType="HUB"
    )
    lines = {"dependentChildKey": typed("line:Integer")}
    three = {"hub_order": {}, "hub_customer": {}, "hub_payer": {"customer": "payer"}}
    countries = table(
        "REFERENCE", "ref", naturalKeys=typed("City"), recordSources={"recordSource": "f"}
    )
    ghosts = {"generateUnknownRecord": True, "generateInvalidRecord": True}
    warehouse.model(
        "v.hdv",
        hub("hub_customer", ["customer:Integer"], ["f"]),
        hub("hub_order", ["order:String:9"], ["f"]),
        hub("hub_item", ["item"], ["f"]),
        payer,
        countries,
        satellite("sat_customer", "hub_customer", "f", ["City", "version"]),
        satellite(
            "sat_order", "hub_order", "f", ["customer:Integer", "freight:BigNumber:9:2", "note"]
        ),
        link("lnk_line", {"hub_order": {}, "hub_item": {}}, ["f"], dependentChildKeys=lines),
        satellite("sat_line", "lnk_line", "f", ["amount:BigNumber:9:2", "note"]),
        link("lnk_likes", {"hub_customer": {}, "hub_item": {}}, ["f"]),
        link("lnk_billing", three, ["f"]),
        config=ghosts | {"unknownBusinessKeyValue": "N/A"} | config,
    )


def draft(warehouse, bridges=True, overwrite=False):
    return publish(Project(warehouse.folder), "v.hdv", None, bridges=bridges, overwrite=overwrite)


def test_a_hop_vaults_draft_loads_unedited_and_keeps_its_totals_over_bridges(warehouse):
    vault(warehouse, hashKeyDataType="STRING")
    draft(warehouse)
    for number, city in enumerate(["Oslo", "Bern"], 1):
        column = "city" if warehouse.engine == "trino" else '"City"'  # It folds quoted names too.
        warehouse.execute(f"UPDATE f SET {column} = '{city}' WHERE customer = 1")
        warehouse.update("v.hdv", day(number))
        warehouse.update("v-draft.hdm", day(number))
        lines = 'SELECT "order", item, line, amount FROM {}'
        assert warehouse.bag(lines.format("f_line JOIN d_item USING (item_key)")) == warehouse.bag(
            lines.format("f")
        )
        by_item = """SELECT item, freight FROM f_order
            JOIN bridge_likes USING (customer_key) JOIN d_item USING (item_key)"""
        assert warehouse.bag(by_item) == bag([("lamp", 5), ("desk", 7)])
        by_fan = """SELECT city, SUM(amount) FROM f_line f
            JOIN bridge_likes_from_item b ON b.item_key = f.item_key
            JOIN d_customer c ON c.customer_key = b.customer_key GROUP BY city"""
        assert warehouse.bag(by_fan) == bag([(city, Decimal("30.30")), ("Rome", 300)])
    members = "SELECT customer, customer_version FROM d_customer"
    assert warehouse.bag(members) == bag([(1, "a"), (1, "a"), (2, "a"), (None, None)])
    assert warehouse.check("v-draft.hdm") == []


def test_a_star_loaded_after_its_vault_finds_the_versions_of_the_vaults_time(duck):
    duck.feed("people", ["customer:Integer", "city"], [(1, "Rome")])
    duck.feed("sales", ["sale", "customer:Integer", "amount:Integer"])
    duck.model(
        "v.hdv",
        hub("hub_customer", ["customer:Integer"], ["people", "sales"]),
        hub("hub_sale", ["sale"], ["sales"]),
        satellite("sat_customer", "hub_customer", "people", ["city"]),
        satellite("sat_sale", "hub_sale", "sales", ["customer:Integer", "amount:Integer"]),
    )
    output = draft(duck).output
    duck.fill("sales", [("S1", 1, 10), ("S2", 2, 20)])  # Customer 2 is described later.
    duck.update("v.hdv", day(1))
    duck.update(output, day(2))
    duck.fill("people", [(1, "Lima"), (2, "Oslo")])
    duck.fill("sales", [("S3", 1, 30)])
    duck.update("v.hdv", day(3))
    duck.update(output, day(4))
    by_city = "SELECT city, amount FROM f_sale JOIN d_customer USING (customer_key)"
    assert duck.bag(by_city) == bag([("Rome", 10), ("Oslo", 20), ("Lima", 30)])


def test_composite_keys_and_keys_of_one_name_find_their_members(warehouse):
    fields = ["shop", "till:Integer", "id", "clerk", "amount:Integer"]
    warehouse.feed("f", fields, [("N", 1, "S1", "Ann", 5), ("N", 2, "S2", None, 7)])
    warehouse.feed("clerks", ["id"], [("Ann",)])
    warehouse.model(
        "v.hdv",
        hub("hub_till", ["shop", "till:Integer"], ["f"]),
        hub("hub_sale", ["id"], ["f"]),
        hub("hub_clerk", ["id"], ["clerks"]),
        satellite("sat_sale", "hub_sale", "f", ["shop", "till:Integer", "amount:Integer"]),
        link("lnk_by", {"hub_sale": {}, "hub_clerk": {"id": "clerk"}, "hub_till": {}}, ["f"]),
        config={"generateUnknownRecord": True},
    )
    warehouse.update("v.hdv", day(1))
    warehouse.update(draft(warehouse).output, day(1))
    tills = "SELECT shop, till, amount FROM f_sale JOIN d_till USING (till_key)"
    assert warehouse.bag(tills) == bag([("N", 1, 5), ("N", 2, 7)])
    clerks = """SELECT f.id, c.id, till FROM f_sale f
        JOIN d_clerk c USING (clerk_key) JOIN d_till USING (till_key)"""
    assert warehouse.bag(clerks) == bag([("S1", "Ann", 1), ("S2", None, 2)])


def test_the_demos_draft_loads_twice_and_adds_up(duck, monkeypatch):
    open_shop(duck, monkeypatch)
    for wave in (1, 2):
        duck.update("models/shop.hdv", deliver(duck, wave))
    output = publish(
        Project(duck.folder), "models/shop.hdv", None, bridges=True, overwrite=False
    ).output
    assert all("is checked then" in finding.problem for finding in duck.check(output))
    duck.urls["Source"] = f"duckdb:///{duck.folder}/data/source.duckdb"
    sums = "SELECT count(*), sum(quantity), sum(unit_price) FROM"
    for _ in range(2):
        result = duck.update(output)
        assert duck.rows(f"{sums} f_order_line") == duck.rows(f"{sums} order_lines", "Source")
    assert duck.check(output) == []
    assert sum(loaded.written for loaded in result.tables if loaded.kind == "dimension") == 0


def test_it_says_what_became_what_and_what_was_left_out(duck):
    vault(duck)
    result = draft(duck, bridges=False)
    assert {decision.origin: decision.became for decision in result.decisions} == {
        "hub 'hub_customer'": "dimension 'dim_customer'",
        "hub 'hub_item'": "dimension 'dim_item'",
        "hub 'hub_order'": "fact 'fact_order'",
        "link 'lnk_line'": "fact 'fact_line'",
        "link 'lnk_likes'": "factless fact 'factless_likes'",
        "link 'lnk_billing'": "part of order",
    }
    review = "\n".join(result.to_review)
    assert "reference table 'ref' is left out" in review
    assert "link 'lnk_billing' has no effectivity" in review


def test_only_an_untouched_draft_is_replaced_unasked(duck, prefect_api):
    vault(duck)
    file = Path(draft(duck).output)
    draft(duck, bridges=False)
    edited = file.read_text().replace("f_factless_likes", "f_likes")
    file.write_text(edited)
    with pytest.raises(VaultflowError, match="has been edited"):
        draft(duck)
    assert file.read_text() == edited
    assert run(["dm", "publish", "v.hdv", "--project", str(duck.folder), "--overwrite"]) == 0
    assert "bridge_likes" in file.read_text()
    assert last_run(duck.folder).state_name == "Completed"


def test_the_flow_touches_no_database_and_leaves_an_artifact(duck, monkeypatch, prefect_api):
    from vaultflow.flows import dimensional_publish

    vault(duck)
    monkeypatch.delenv("VAULTFLOW_CONNECTION_VAULT")
    dimensional_publish("v.hdv", "${OUT}/star.hdm", str(duck.folder), {"OUT": "marts"})
    assert (duck.folder / "marts/star.hdm").is_file()
    (artifact,) = artifacts(last_run(duck.folder)).values()
    assert "| link 'lnk_line' | fact 'fact_line' | it relates hubs" in artifact.data
    assert "| d_customer | x 2 | x 2 |" in artifact.data
