"""A flow of your own, with Begin and End around single-model updates.

Run `vaultflow demo`, then `python -m vaultflow.examples.own_flow vaultflow-demo`.
"""

import sys

from prefect import flow

from vaultflow.core.model.settings import Settings
from vaultflow.flows import (
    begin_vault_update,
    business_vault_update,
    data_vault_update,
    dimensional_update,
    end_vault_update,
)


@flow
def nightly_shop(project: str) -> None:
    wave = begin_vault_update("nightly-shop", project)
    try:
        for update, model in (
            (data_vault_update, "models/shop.hdv"),
            (business_vault_update, "models/shop.hbv"),
            (dimensional_update, "models/sales.hdm"),
        ):
            update(model, project, wave.variables, load_date=wave.load_date)
    finally:
        end_vault_update(wave, Settings(write_html_report=True))


if __name__ == "__main__":
    nightly_shop(sys.argv[1])
