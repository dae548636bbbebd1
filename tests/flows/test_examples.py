"""The code that the docs hand to users."""

import re
from pathlib import Path

import pytest
from prefect.automations import Automation
from prefect.blocks.notifications import SlackWebhook

from support.shop import deliver, open_shop
from vaultflow.examples.own_flow import nightly_shop

pytestmark = pytest.mark.usefixtures("prefect_api")


def test_the_own_flow_loads_the_star_and_reports(duck, monkeypatch):
    deliver(open_shop(duck, monkeypatch), 1)
    nightly_shop(str(duck.folder))
    duck.urls["Source"] = f"duckdb:///{duck.folder}/data/source.duckdb"
    sold = duck.rows("SELECT count(*), sum(quantity * unit_price) FROM order_lines", on="Source")
    assert duck.rows("SELECT count(*), sum(amount) FROM fact_sales") == sold
    (report,) = duck.folder.rglob("*.html")
    assert all(name in report.read_text() for name in ("hub_order", "sales_lines", "fact_sales"))


def test_prefect_accepts_the_automation():
    page = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
    (code,) = re.findall(r"```python\n(from prefect.automations.*?)```", page, re.DOTALL)
    SlackWebhook(url="http://127.0.0.1:9/").save("on-call")
    # Switched off, or the failures of other tests would set it off.
    exec(code.replace("Automation(\n", "Automation(enabled=False,\n"), {})
    automation = Automation.read(name="vaultflow needs attention")
    automation.delete()
    assert "vaultflow.table.stalled" in automation.trigger.expect
