"""The demo's shop loads the right rows, and the command does what it says."""

import re
import shlex
from datetime import datetime

import pytest

from support.commands import vaultflow
from vaultflow.examples import shop_data

SOURCE_SALES = """
SELECT o.order_no, l.line_no, o.customer_no, l.product_code,
       strftime(o.ordered_at, '%Y%m%d')::INT, l.quantity * l.unit_price
FROM order_lines l JOIN orders o USING (order_no)
"""
STAR_SALES = """
SELECT f.order_no, f.line_no, c.customer_no, p.product_code, date_key, f.amount
FROM fact_sales f JOIN dim_customer c USING (customer_key)
JOIN dim_product p USING (product_key) JOIN dim_date d USING (date_key)
"""
WRONG_VERSIONS = """
SELECT count(*) FROM fact_sales f JOIN dim_customer c USING (customer_key)
JOIN sales_lines s USING (order_no, line_no)
WHERE NOT (c.date_from <= s.ordered_at AND s.ordered_at < c.date_to)
"""


def test_the_shop_loads_what_its_feeds_say(warehouse, monkeypatch):
    folder = warehouse.folder
    shop_data.copy_project(folder)
    monkeypatch.setenv("VAULTFLOW_CONNECTION_SHOPWAREHOUSE", warehouse.urls["Vault"])
    warehouse.urls["Source"] = f"duckdb:///{folder}/data/source.duckdb"
    for wave, load_date in shop_data.LOAD_DATES.items():
        shop_data.write_feeds(folder, wave, 200)
        warehouse.update("shop", load_date)
        assert warehouse.check("shop") == []
        assert warehouse.bag(STAR_SALES) == warehouse.bag(SOURCE_SALES, on="Source")
    history = "SELECT valid_from FROM customer_history WHERE customer_no = 'C0042' ORDER BY 1"
    changes = [datetime(1900, 1, 1), datetime(2025, 2, 10, 9), datetime(2025, 2, 18, 14, 30)]
    assert [start for (start,) in warehouse.rows(history)] == changes
    # 210 customers, of whom 28 changed segment and 33 moved, and the unknown member.
    assert warehouse.value("SELECT count(*) FROM dim_customer") == 210 + 28 + 33 + 1
    assert warehouse.value(WRONG_VERSIONS) == 0
    assert sum(table.written for table in warehouse.update("shop").tables) == 0


@pytest.mark.usefixtures("prefect_api")
@pytest.mark.slow
def test_the_demo_keeps_to_a_new_folder_and_its_suggestions_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine = tmp_path / "vaultflow-demo" / "mine.txt"
    mine.parent.mkdir()
    mine.write_text("mine")
    assert vaultflow("demo", "vaultflow-demo").code == 2
    monkeypatch.setenv("VAULTFLOW_CONNECTION_SHOPWAREHOUSE", f"duckdb:///{tmp_path}/real.duckdb")
    outcome = vaultflow("demo", "--customers=50", "--ui")
    assert outcome.code == 0, outcome.err
    link = r"February's run: http://127.0.0.1:\d+/runs/flow-run/[0-9a-f-]{36}"
    assert re.search(link, outcome.out)
    vans = [" ".join(line.split()) for line in re.findall(r"^ *V\d .*", outcome.out, re.MULTILINE)]
    assert vans == [
        "V2 1900-01-01 2025-02-14 red",
        "V3 1900-01-01 2025-01-10 white",
        "V3 2025-01-10 2025-01-20 orange",
        "V3 2025-01-20 9999-12-31 white",
        "V1 Ghent 2025-01-02 begins",
        "V1 Ghent 2025-02-03 ends",
        "V1 Lyon 2025-02-03 begins",
    ]
    assert "list_price that is below 0\n    product_code = P039" in outcome.out
    assert "has dropped from 61 to 39" in outcome.out
    assert "That run wrote 0 rows" in outcome.out
    assert {path.name for path in tmp_path.iterdir()} == {"vaultflow-demo", "vaultflow-demo-2"}
    assert list(mine.parent.iterdir()) == [mine]
    monkeypatch.delenv("VAULTFLOW_CONNECTION_SHOPWAREHOUSE")
    monkeypatch.chdir(re.search(r"  cd (.+)", outcome.out)[1])
    suggested = re.findall(r"^  vaultflow (?!serve)(.+?) +#", outcome.out, re.MULTILINE)
    shown = {words: vaultflow(*shlex.split(words)) for words in suggested}
    assert {outcome.code for outcome in shown.values()} == {0}
    assert " 0 rows written" in shown["group update"].out
    assert "P060" in shown["rejects"].out
    assert "0 errors, 0 warnings" in shown["check"].out
