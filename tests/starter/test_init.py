"""From a database or files to a loaded star, with no edit."""

import duckdb
import pytest

from support.commands import vaultflow
from support.starter import files, init
from support.warehouse import bag, day
from vaultflow.core.draft.publish import publish
from vaultflow.core.formats.project import Project

CLINIC = """
CREATE SCHEMA vet;
CREATE TABLE vet.owners (id INT PRIMARY KEY, "Full ${Name}" TEXT, "order" INT, load_date DATE);
CREATE TABLE vet.accounts (owner_id INT PRIMARY KEY REFERENCES vet.owners, plan TEXT);
CREATE TABLE vet.staff (staff_no TEXT PRIMARY KEY, boss_no TEXT REFERENCES vet.staff, starts TIME);
CREATE TABLE vet.drugs (maker TEXT, item TEXT, name TEXT, PRIMARY KEY (maker, item));
CREATE TABLE vet.visits (id BIGINT PRIMARY KEY, owner_id INT REFERENCES vet.owners,
    seen_by TEXT REFERENCES vet.staff, fee NUMERIC(8, 2));
CREATE TABLE vet.doses (visit_id BIGINT REFERENCES vet.visits, line INT, maker TEXT, item TEXT,
    ml INT, PRIMARY KEY (visit_id, line), FOREIGN KEY (maker, item) REFERENCES vet.drugs);
CREATE TABLE vet.batches (batch_code TEXT, n INT);
CREATE VIEW vet.names AS SELECT name FROM vet.drugs;
INSERT INTO vet.owners VALUES (1, 'Ann', 5, '2020-01-01'), (2, 'Bo', 6, NULL);
INSERT INTO vet.accounts VALUES (1, 'X1');
INSERT INTO vet.staff VALUES ('007', NULL, '08:00'), ('7', '007', NULL);
INSERT INTO vet.drugs VALUES ('a', '1', 'Balm');
INSERT INTO vet.visits VALUES (1, 1, '007', 35.5), (2, 2, '7', 80);
INSERT INTO vet.doses VALUES (1, 1, 'a', '1', 2), (1, 2, NULL, NULL, 3);
INSERT INTO vet.batches VALUES ('b1', 1), ('b2', 1);
"""
VISITS = """SELECT o.full_name, s.staff_no, f.fee FROM f_visit f
JOIN d_owner o ON o.owner_key = f.owner_key JOIN d_staff s ON s.staff_key = f.seen_by_key"""


def load_star(warehouse):
    warehouse.update("new", day(1))
    publish(Project(warehouse.folder), "models/vault.dv.yaml", None, bridges=True, overwrite=False)
    warehouse.update("new", day(2))


def test_a_schema_becomes_a_star_that_follows_changed_foreign_keys(warehouse_on, monkeypatch):
    warehouse = warehouse_on("postgresql", crm="postgresql")
    warehouse.execute(CLINIC, on="CRM")
    url = warehouse.urls["CRM"].replace("tester@", "tester:hush%2Fhush@")
    outcome = init(warehouse, url, "--schema=vet")
    texts = [file.read_text() for file in warehouse.folder.rglob("*") if file.is_file()]
    assert "hush" not in "".join([*texts, outcome.out, outcome.err])
    assert "export SOURCE_PASSWORD=" in outcome.out
    monkeypatch.setenv("SOURCE_PASSWORD", "hush/hush")
    load_star(warehouse)
    assert warehouse.bag(VISITS) == bag([("Ann", "007", 35.5), ("Bo", "7", 80)])
    assert warehouse.rows("SELECT plan FROM d_owner WHERE owner_id = 1") == [("X1",)]
    assert warehouse.value("SELECT sum(ml) FROM f_dose") == 5
    for number, owner, name in ((3, 2, "Bo"), (4, 1, "Ann")):
        warehouse.execute(f"UPDATE vet.visits SET owner_id = {owner} WHERE id = 1", on="CRM")
        warehouse.update("new", day(number))
        assert warehouse.bag(VISITS) == bag([(name, "007", 35.5), ("Bo", "7", 80)])
    assert "feed names is not loaded" in (warehouse.folder / "models/vault.dv.yaml").read_text()
    gate = vaultflow("catalog", "validate", "-p", warehouse.folder, "--json")
    assert gate.json["findings"] == []


def test_files_find_their_keys_and_a_tracked_fact_drops_deleted_rows(duck):
    lines = "order_id,line,product_code,qty\n1,1,007,2\n1,2,7,3\n2,1,7,4\n"
    folder = files(duck, orders="id,day\n1,2024-01-31\n2,2024-02-01\n", order_lines=lines)
    duckdb.sql("FROM (VALUES ('007', 'Tea'), ('7', 'Jam')) t(code, name)").write_parquet(
        str(folder / "products.parquet")
    )
    keys = {name: key for name, key, _ in init(duck, folder, "--json").json["feeds"]}
    assert keys == {"orders": "id", "order_lines": "order_id, line", "products": "code"}
    load_star(duck)
    sold = """SELECT name, sum(qty) FROM f_order_line
        JOIN d_product USING (product_key) GROUP BY 1"""
    assert duck.bag(sold) == bag([("Tea", 2), ("Jam", 7)])
    (folder / "order_lines.csv").write_text(lines.removesuffix("2,1,7,4\n"))
    duck.update("new", day(3))
    assert duck.bag(sold) == bag([("Tea", 2), ("Jam", 3)])


def test_a_folder_in_use_is_left_alone(duck):
    source = files(duck, things="id\n1\n")
    assert vaultflow("init", source, "--from", source).code == 2
    assert [file.name for file in source.iterdir()] == ["things.csv"]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:hush@127.0.0.1:9/d",
        "postgresql://u:hu@sh@127.0.0.1:9/d",
        "postgresql:/u:hush@h",
    ],
)
def test_a_url_that_fails_does_not_show_its_password(duck, url):
    outcome = init(duck, url)
    assert outcome.code and "error" in outcome.err
    assert "hush" not in outcome.err and "sh@" not in outcome.err
