"""The demo's shop in a Warehouse."""

from vaultflow.examples import shop_data


def open_shop(warehouse, monkeypatch):
    shop_data.copy_project(warehouse.folder)
    monkeypatch.setenv("VAULTFLOW_CONNECTION_SHOPWAREHOUSE", warehouse.urls["Vault"])
    return warehouse


def deliver(warehouse, wave, customers=50):
    """Give the wave's load date."""
    shop_data.write_feeds(warehouse.folder, wave, customers)
    return shop_data.LOAD_DATES[wave]


def load_shop(warehouse, *waves):
    for wave in waves:
        warehouse.update(shop_data.GROUP, deliver(warehouse, wave))
