"""Four nights, as the person on call sees them in Prefect's own UI."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import psycopg
import pytest
from playwright.sync_api import expect
from prefect.settings import PREFECT_API_URL, temporary_settings

from support import browser, postgres, prefect_server
from support.commands import command, running, vaultflow
from support.nights import Nights
from support.runs import eventually, last_run, logs
from support.warehouse import day
from vaultflow.flows import resource_group_update

pytestmark = [pytest.mark.slow, pytest.mark.skipping, pytest.mark.xdist_group("browser")]
PATIENCE_MS = 120_000
WAITING = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'hub_product'::regclass"
# Prefect's pages keep their width, and scroll inside their parts.
TOO_WIDE = """text => [...document.querySelectorAll('body *')].some(
    part => part.textContent.includes(text) && part.clientWidth > 0
        && part.scrollWidth > part.clientWidth + 1)"""


class Ui:
    def __init__(self, page, address):
        self.page, self.address = page, address

    def shows(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def open_group(self, nights, headed):
        """Follow the link of a deployment's description, and then the newest entry."""
        self.page.goto(f"{self.address}/artifacts/key/vaultflow-overview-{nights.group}")
        self.shows(headed)
        self.page.locator("a[href*='/artifacts/artifact/']").first.click()
        self.shows("Execution id")

    def open_run(self, nights, tab):
        """The page of a run that has ended does not ask again for log lines that come late."""
        run = last_run(nights.folder)
        eventually(lambda: any("Finished in state" in log.message for log in logs(run)))
        self.page.goto(f"{self.address}/runs/flow-run/{run.id}")
        self.shows(run.name)
        self.open_tab(tab)

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def row(self, name):
        return self.page.get_by_role("row").filter(has_text=name).last.get_by_role("cell")

    def reads_without_scrolling(self, text):
        self.shows(text)
        assert not self.page.evaluate(TOO_WIDE, text)


@pytest.fixture(scope="module")
def shared_ui():
    with (
        prefect_server.server(ui=True) as url,
        temporary_settings({PREFECT_API_URL: url}),
        pytest.MonkeyPatch.context() as patch,
        browser.page() as page,
    ):
        patch.setenv("PREFECT_API_URL", url)
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        yield Ui(page, url.removesuffix("/api"))


@pytest.fixture
def ui(shared_ui):
    yield shared_ui
    shared_ui.page.goto("about:blank")  # A run's graph is redrawn for as long as it is open.


def apart(function, *arguments, **named):
    """Playwright has an event loop in this thread, and Prefect would turn asynchronous in it."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(copy_context().run, function, *arguments, **named).result()


def load(nights, number):
    call = resource_group_update, nights.group, str(nights.folder)
    return apart(*call, load_date=day(number), return_state=True)


def test_a_normal_night(ui, tmp_path):
    nights = Nights(tmp_path)
    load(nights, 1)
    ui.open_group(nights, headed="Normal. Completed")
    ui.shows(f"Normal: {nights.group}")
    ui.shows("vault.duckdb")
    ui.open_run(nights, "Logs")
    ui.shows(f"{nights.group} {day(1):%Y-%m-%d %H:%M}")
    ui.shows("Loaded sat_customer: 2 inserted")
    ui.shows("Normal. Completed in")
    expect(ui.page.get_by_text("INSERT INTO")).to_have_count(0)


def test_a_night_with_an_empty_feed_and_many_rejects(ui, tmp_path):
    nights = Nights(tmp_path)
    with (tmp_path / "feeds/customers.yaml").open("a") as feed:
        feed.write("\ntests: [{not_null: [age], severity: reject}]")
    customers = [f"C{number},30" for number in range(300)]
    nights.deliver(customers, [f"P{number}" for number in range(200)])
    load(nights, 1)
    nights.deliver([*customers, *(f"D{number}," for number in range(200))], [])
    assert load(nights, 2).is_completed()
    ui.open_group(nights, headed="Look: ")
    ui.shows(f"Look: {nights.group}")
    reasons = ui.page.get_by_role("listitem")
    expect(reasons.filter(has_text="Feed products is empty")).to_have_count(1)
    expect(reasons.filter(has_text="200 of 500 rows rejected")).to_have_count(1)
    ui.shows("Sample rejects")


def test_an_error_is_read_without_scrolling_sideways(ui, tmp_path):
    nights = Nights(tmp_path)
    nights.deliver(["C1,30", "C1,31"], ["P1"])
    assert load(nights, 1).is_failed()
    remedy = "name the files by their date"
    ui.open_group(nights, headed="Failed in")
    ui.reads_without_scrolling(remedy)
    ui.open_run(nights, "Logs")
    ui.reads_without_scrolling(remedy)
    ui.open_tab("Details")
    ui.reads_without_scrolling(remedy)
    ui.page.goto(f"{ui.address}/artifacts/artifact/{nights.cards('metrics')[0].id}")
    ui.reads_without_scrolling("Error: ")


def test_a_killed_run_and_its_retry(ui, tmp_path, postgres_server):
    with postgres.database(postgres_server) as url, psycopg.connect(url) as other:
        nights = Nights(tmp_path, url)
        load(nights, 1)
        nights.deliver(["C1,30", "C2,40", "C3,50"], ["P1", "P2"])
        other.execute("LOCK TABLE hub_product IN SHARE MODE")
        project = f"--project={tmp_path}"
        with running(command("vaultflow", "group", "update", project)) as (process, _):
            eventually(lambda: other.execute(WAITING).fetchone(), seconds=120)
            eventually(lambda: nights.cards("overview")[0].description.startswith("Running"))
            process.send_signal(signal.SIGKILL)
        eventually(lambda: nights.cards("overview")[0].description.startswith("Failed"), 120)
        other.rollback()
        ui.open_group(nights, headed="Failed in")
        ui.shows("Its process was killed")
        ui.shows("1 of 3 tables not loaded: hub_product")
        assert last_run(tmp_path).state.is_crashed()

        assert apart(vaultflow, "retry", project).code == 0
        assert other.execute("SELECT 1 FROM hub_product WHERE sku = 'P2'").fetchall() == [(1,)]
    ui.open_group(nights, headed="at try 2")
    ui.shows(f"Normal: {nights.group}")
    written = 2
    for table in ("hub_customer", "sat_customer", "hub_product"):
        expect(ui.row(table).nth(written)).to_have_text("1")
    ui.open_run(nights, "Artifacts")
    for kind in ("overview", "progress", "metrics"):
        expect(ui.page.get_by_text(f"vaultflow-{kind}-{nights.group}")).to_have_count(1)
