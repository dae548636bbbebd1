import json

import pytest

from support.commands import vaultflow
from support.hop import catalog_field, hub, satellite

COLUMNS = {"id": "VARCHAR(10)", "name": "VARCHAR(50)", "price": "DECIMAL(12,2)", "note": "TEXT"}
FIELDS = ["id:String:10", "name:String:50", "price:BigNumber:10:2", "note"]


class Shop:
    """The feed `f` on CRM, of which a hub and a satellite read all but `note`."""

    def __init__(self, warehouse):
        self.warehouse, self.catalog = warehouse, warehouse.folder / "catalog-data"
        self.source()
        self.record()
        self.vault()
        self.group()

    def source(self, *constraints, **changes):
        columns = [f"{name} {kind}" for name, kind in (COLUMNS | changes).items() if kind]
        create = f"CREATE TABLE f ({', '.join([*columns, *constraints])})"
        self.warehouse.execute("DROP TABLE IF EXISTS f", create, on="CRM")

    def record(self, changes=None, **keys):
        fields = {spec.partition(":")[0]: spec for spec in FIELDS} | (changes or {})
        listed = [f if isinstance(f, dict) else catalog_field(f) for f in fields.values() if f]
        table = {"databaseMetaName": "CRM", "tableName": "f"}
        return self.warehouse.record("f", listed, physicalTable=table, **keys)

    def vault(self, name="sat", attributes=("name:String:50", "price:BigNumber:10:2"), **elements):
        own = satellite(name, "hub_c", "f", attributes, **elements)
        self.warehouse.model("v.hdv", hub("hub_c", ["id:String:10"], ["f"]), own)

    def group(self, **keys):
        keys = {"data_vault_model": ["v.hdv"], "dataCatalogConnection": "local-catalog"} | keys
        self.warehouse.metadata("resource-definition-group", "all", **keys)

    def run(self, *words):
        return vaultflow("catalog", *words, "--json", "--project", self.warehouse.folder)

    def gate(self, *words):
        """The exit code, the status, and each finding's severity and kind."""
        outcome = self.run("validate", *words)
        assert "findings" in outcome.json, outcome.err
        findings = [(found["severity"], found["kind"]) for found in outcome.json["findings"]]
        return outcome.code, outcome.json["status"], findings

    def files(self):
        found = (file for file in self.catalog.rglob("*") if file.is_file())
        return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in found}

    def path(self, key):
        return self.catalog / "hop" / "project" / f"{key}.json"

    def read(self, key):
        return json.loads(self.path(key).read_text())


@pytest.fixture(params=["duckdb", "postgresql"])
def shop(request, warehouse_on):
    """Source and target on each engine."""
    return Shop(warehouse_on(request.param, crm=request.param))


@pytest.fixture
def small(duck):
    return Shop(duck)
