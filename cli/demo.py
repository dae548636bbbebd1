"""`vaultflow demo`."""

import os
import shlex
import sys
import threading
from contextlib import suppress
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from shutil import which
from typing import Annotated

import duckdb
from cyclopts import Parameter, validators

from vaultflow.cli.errors import FAILED, WrongCall
from vaultflow.cli.results import show_result, summary
from vaultflow.cli.screen import Screen
from vaultflow.cli.server import USUAL_PORT, prefect_server
from vaultflow.cli.update import run_update
from vaultflow.core.formats.hop.jdbc import environment_variable
from vaultflow.core.model.base import plural
from vaultflow.core.run.results import RunResult, State
from vaultflow.examples import shop_data

_HISTORY = """
SELECT strftime(valid_from, '%Y-%m-%d %H:%M'), strftime(valid_to, '%Y-%m-%d %H:%M'), segment, city
FROM customer_history WHERE customer_no = 'C0042' ORDER BY valid_from
"""
_SALES = """
SELECT d.month_name, c.segment, count(DISTINCT f.order_no), sum(f.amount)
FROM fact_sales f JOIN dim_date d USING (date_key) JOIN dim_customer c USING (customer_key)
GROUP BY d.month, d.month_name, c.segment ORDER BY d.month, c.segment
"""
_VANS = """
SELECT van_no, strftime(date_from, '%Y-%m-%d'), strftime(date_to, '%Y-%m-%d'), colour
FROM dim_van WHERE van_no > 'V1' ORDER BY van_no, date_from
"""
_BASES = """
SELECT van_no, depot, strftime(e.load_date, '%Y-%m-%d'),
       CASE WHEN is_active THEN 'begins' ELSE 'ends' END
FROM eff_base e JOIN lnk_base USING (base_hk) JOIN hub_van USING (van_hk)
JOIN hub_depot USING (depot_hk) WHERE van_no = 'V1' ORDER BY e.load_date, is_active
"""
_NEXT = (
    ("group update", "load again: nothing has changed, so nothing is written"),
    ("rejects", "see the product that February's file lists twice"),
    ("test", "run the tests on the feeds and the tables, without a load"),
    ("plan --table sat_customer", "read the SQL of a load"),
    ("check", "check the models after you edit them"),
    ("serve", "run the nightly schedule, and open Prefect's UI"),
)


def demo(
    folder: Path | None = None,
    /,
    *,
    customers: Annotated[
        int, Parameter(validator=validators.Number(gte=50, lte=100_000_000))
    ] = 1000,
    ui: bool = False,
) -> int:
    """Copy a small shop to a folder, load two months of it, and stop a damaged file.

    Args:
        folder: A new or empty folder. Default: vaultflow-demo, numbered if that is taken.
        customers: The size of the shop. Default: 1000.
        ui: Keep the Prefect server up, to look at the runs.
    """
    screen, folder = Screen(), _new_folder(folder)
    for name in shop_data.CONNECTIONS:  # The demo writes nowhere but in its folder.
        os.environ.pop(environment_variable(name), None)
    shop_data.copy_project(folder)
    shop_data.add_vans(folder)
    screen.say(f"A shop with {customers:,} customers, in {folder}")
    results = []
    with prefect_server(screen, ports=(USUAL_PORT, 0) if ui else ()) as server:
        for wave, load_date in shop_data.LOAD_DATES.items():
            with screen.working(f"Generating wave {wave}"):
                shop_data.write_feeds(folder, wave, customers)
                shop_data.deliver_vans(folder, wave)
            result = _load(screen, f"Loading wave {wave}", folder, load_date)
            if result.state is State.FAILED:
                show_result(screen, result)
                return FAILED
            screen.say(f"Wave {wave}. {summary(result)}")
            results.append(result)
        with shop_data.damaged_products(folder):
            stopped = _load(screen, "Loading a damaged file", folder, shop_data.DAMAGED_LOAD_DATE)
        _show_warehouse(screen, folder, results)
        _show_stop(screen, stopped)
        _show_next(screen, folder)
        if ui:
            address = f"{server.ui_url}/runs/flow-run/{results[-1].flow_run_id}"
            screen.say(f"\nFebruary's run: {address}", "bold")
        if ui and server.local:
            screen.say(server.local.how_to_log_in())
            screen.say("Stop the server with Ctrl-C.")
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
    return 0


def _load(screen: Screen, title: str, folder: Path, load_date: datetime) -> RunResult:
    from vaultflow.flows import resource_group_update

    project = str(folder.resolve())
    parameters = {"group": shop_data.GROUP, "project": project, "load_date": load_date}
    return run_update(screen, title, resource_group_update, parameters)


def _new_folder(named: Path | None) -> Path:
    if named and named.exists() and (not named.is_dir() or any(named.iterdir())):
        raise WrongCall(f"{named} is in use, and the demo overwrites nothing", "Name a new folder.")
    numbered = (f"vaultflow-demo-{number}" for number in count(2))
    names = map(Path, chain(["vaultflow-demo"], numbered))
    return named or next(name for name in names if not os.path.lexists(name))


def _show_warehouse(screen: Screen, folder: Path, results: list[RunResult]) -> None:
    screen.say("\nRows written", "bold")
    screen.table(
        ("Table", "Kind", *(f"Wave {wave}" for wave in shop_data.LOAD_DATES)),
        (
            (table.name, table.kind, *(result.table(table.name).written for result in results))
            for table in results[0].tables
        ),
    )
    with duckdb.connect(folder / shop_data.WAREHOUSE_FILE, read_only=True) as warehouse:
        screen.say("\nCustomer 0042 through time, from two satellites (customer_history)", "bold")
        screen.table(("From", "To", "Segment", "City"), warehouse.sql(_HISTORY).fetchall())
        screen.say("\nSales by the segment that the customer had at the time (fact_sales)", "bold")
        screen.table(("Month", "Segment", "Orders", "Amount"), warehouse.sql(_SALES).fetchall())
        screen.say("\nVan V2 is deleted, and V3's orange days are reported late (dim_van)", "bold")
        screen.table(("Van", "From", "To", "Colour"), warehouse.sql(_VANS).fetchall())
        screen.say("\nVan V1 moves to another depot (eff_base)", "bold")
        screen.table(("Van", "Depot", "On", "The pair"), warehouse.sql(_BASES).fetchall())


def _show_stop(screen: Screen, result: RunResult) -> None:
    screen.say("\nIn March the product file arrives damaged, and its tests stop it", "bold")
    for error in result.errors:
        screen.say(error)
    written = plural(sum(table.written for table in result.tables), "row")
    screen.say(f"That run wrote {written}. February's file is back in its place.")


def _show_next(screen: Screen, folder: Path) -> None:
    screen.say("\nTry next", "bold")
    programs = Path(sys.executable).parent
    if which("vaultflow") is None:
        screen.say(f'  export PATH={shlex.quote(str(programs))}:"$PATH"')
    screen.say(f"  cd {shlex.quote(str(folder))}")
    width = max(len(command) for command, _ in _NEXT)
    for command, purpose in _NEXT:
        screen.say(f"  vaultflow {command:{width}}  # {purpose}")
