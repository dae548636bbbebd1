"""Real databases and a real Prefect server, each started once."""

import gc
import logging
import os
import ssl
import tempfile
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from support import engines, mariadb, postgres, prefect_server, trino
from support.printing import printed_once
from support.warehouse import Warehouse
from vaultflow.core.engines import dialect
from vaultflow.core.run.entries import Entry
from vaultflow.core.sql.pipeline import DELETED, INSERTED, REJECTED, UPDATED
from vaultflow.deployments.local_server import stop_local_server

os.environ |= prefect_server.QUIET
PREFECT_HOME = Path(tempfile.mkdtemp(prefix="vaultflow-home-"))
os.environ["PREFECT_HOME"] = str(PREFECT_HOME)
os.environ.pop("PREFECT_API_URL", None)
# Or the S3 client would ask a cloud's metadata address who it is.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

dialect.printed = printed_once
# No test trusts the machine's certificates, and MariaDB's driver would read them for each run.
ssl.SSLContext.set_default_verify_paths = lambda _: None
# Opening a DuckDB file takes longer than most statements. The tests of these folders keep it open,
# unless they use Prefect, and so may start commands.
IN_ONE_PROCESS = {"audit", "business", "changes", "dimensional", "draft", "ledger", "quality"}
IN_ONE_PROCESS |= {"repair", "vault"}

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("VAULTFLOW_TEST_EXAMPLES", "8")),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs all the tests that need the Prefect server, so that it starts once.

    The slow ones would keep that worker busy long after the others, so they go by file.
    A property is quick on DuckDB, and counts as slow on a database server.

    A `gap` names the engines on which a test must fail, and why.
    """
    for item in items:
        values = list(item.callspec.params.values()) if hasattr(item, "callspec") else []
        texts = {value for value in values if isinstance(value, str)}
        if is_hypothesis_test(item.obj) and texts & {"postgresql", "mariadb"}:
            item.add_marker(pytest.mark.slow)
        if "prefect_api" in item.fixturenames:
            group = item.path.stem if item.get_closest_marker("slow") else "prefect"
            item.add_marker(pytest.mark.xdist_group(group))
        if "trino" in texts:
            item.add_marker(pytest.mark.trino)
        for gap in item.iter_markers("gap"):
            if texts.intersection(gap.args):
                item.add_marker(pytest.mark.xfail(strict=True, reason=gap.kwargs["reason"]))


def pytest_collection_finish():
    """As the command does. Each full collection would scan every imported module again."""
    gc.freeze()
    gc.set_threshold(100_000)


def pytest_sessionfinish():
    """A command that a test has run without `prefect_api` leaves an idle server."""
    stop_local_server(PREFECT_HOME)


@pytest.fixture(autouse=True)
def log_is_restored():
    """A flow sends vaultflow's whole log to Prefect for the rest of its process."""
    log = logging.getLogger("vaultflow")
    level, handlers, propagate = log.level, list(log.handlers), log.propagate
    yield
    log.setLevel(level)
    log.handlers, log.propagate = handlers, propagate


@pytest.fixture(autouse=True)
def skipping_is_audited(request, monkeypatch):
    """A load that could be skipped runs all the same, and must then write nothing.

    So each test of a rerun tests both the SQL and the decision to skip it.
    """
    if request.node.get_closest_marker("skipping"):
        return
    is_unchanged, record = Entry.is_unchanged, Entry.record

    def noted(entry, **more):
        entry.could_be_skipped = is_unchanged(entry, **more)
        return False

    def audited(entry, outcome):
        if entry.could_be_skipped:
            effects = {INSERTED, UPDATED, DELETED, REJECTED} & set(+outcome.counts)
            assert not effects, f"{entry.script.table} could be skipped: {outcome.counts}"
        record(entry, outcome)

    monkeypatch.setattr(Entry, "is_unchanged", noted)
    monkeypatch.setattr(Entry, "record", audited)


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.server() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb_server():
    # The models' own SQL has standard quotes and pipes. The conformance suite has MariaDB's.
    with mariadb.server(sql_mode="STRICT_ALL_TABLES,ANSI_QUOTES,PIPES_AS_CONCAT") as url:
        yield url


@pytest.fixture(scope="session")
def trino_server():
    """`make test-trino` starts one cluster for all of its workers."""
    shared = os.environ.get("VAULTFLOW_TEST_TRINO")
    with nullcontext(shared) if shared else trino.server() as url:
        yield url


@pytest.fixture(scope="session")
def prefect_api():
    """Flows called in this process, and commands started from it, use this server."""
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with (
        prefect_server.server() as url,
        temporary_settings({PREFECT_API_URL: url}),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("PREFECT_API_URL", url)
        yield url


@pytest.fixture
def warehouse_on(request, tmp_path, monkeypatch):
    """Make a Warehouse whose `Vault` is on one engine, and `CRM` on the same or another."""
    with ExitStack() as stack:

        def url(name, engine):
            if engine == "duckdb":
                return f"duckdb:///{tmp_path / name}.duckdb"
            server = request.getfixturevalue(f"{engine.removesuffix('ql')}_server")
            return stack.enter_context(engines.SERVERS[engine].database(server))

        def make(engine, crm="duckdb"):
            urls = {"Vault": url("Vault", engine), "CRM": url("CRM", crm)}
            for name, address in urls.items():
                monkeypatch.setenv(f"VAULTFLOW_CONNECTION_{name.upper()}", address)
            made = Warehouse(tmp_path / "project", engine, urls)
            uses_prefect = "prefect_api" in request.fixturenames
            made.stays_open = request.path.parent.name in IN_ONE_PROCESS and not uses_prefect
            stack.callback(made.close)
            return made

        yield make


@pytest.fixture(params=engines.ENGINES)
def warehouse(request, warehouse_on):
    """The test runs once on each engine. `CRM` is a DuckDB file."""
    return warehouse_on(request.param)


@pytest.fixture
def duck(warehouse_on):
    """For what no engine has a part in."""
    return warehouse_on("duckdb")
