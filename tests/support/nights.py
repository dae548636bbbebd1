"""A small YAML project of two models, and a night's delivery for it."""

import json
import uuid

from prefect.client.orchestration import get_client
from prefect.client.schemas import filters
from prefect.client.schemas.sorting import ArtifactSort

_SALES = """
tables:
  hub_customer: {kind: hub, keys: id, feeds: customers}
  sat_customer: {kind: satellite, parent: hub_customer, feed: customers, attributes: [age]}
"""
_STOCK = "tables: {hub_product: {kind: hub, keys: sku, feeds: products}}"


class Nights:
    def __init__(self, folder, warehouse="duckdb:///vault.duckdb", **options):
        self.folder, self.group = folder, f"n{uuid.uuid4().hex[:8]}"
        groups = {self.group: ["sales.dv.yaml", "stock.dv.yaml"]}
        options |= {"connections": {"Vault": warehouse}, "groups": groups}
        self.write("vaultflow.yaml", json.dumps(options))
        self.write("sales.dv.yaml", _SALES)
        self.write("stock.dv.yaml", _STOCK)
        self.write_feeds()
        self.deliver(["C1,30", "C2,40"], ["P1"])

    def write_feeds(self):
        for feed, fields in ("customers", "id: string, age: string"), ("products", "sku: string"):
            source = f"source: {{kind: csv, file: {feed}.csv}}"
            self.write(f"feeds/{feed}.yaml", f"{source}\nfields: {{{fields}}}")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def deliver(self, customers, products):
        self.write("customers.csv", "\n".join(["id,age", *customers, ""]))
        self.write("products.csv", "\n".join(["sku", *products, ""]))

    def cards(self, kind):
        """Newest first, as the page of their key lists them."""
        wanted = filters.ArtifactFilter(key={"any_": [f"vaultflow-{kind}-{self.group}"]})
        with get_client(sync_client=True) as client:
            return client.read_artifacts(artifact_filter=wanted, sort=ArtifactSort.CREATED_DESC)
