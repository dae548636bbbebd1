"""The commands with no Prefect server configured, or with one that is down."""

import re
import shlex
import socket
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from support.commands import command, finished, running, stock, without_server
from support.runs import eventually
from vaultflow.cli.server import IDLE_MINUTES
from vaultflow.deployments.local_server import local_server, stop_local_server


def stored(home, query):
    with closing(sqlite3.connect(home / "prefect.db")) as database:
        return [value for (value,) in database.execute(query)]


def requests_at_once(api, login):
    """Prefect's own client would hide a 503 by trying again."""
    with (
        httpx.Client(base_url=api, auth=login, timeout=60) as client,
        ThreadPoolExecutor(4) as pool,
    ):
        deployment = client.get("/deployments/name/verify-warehouse/all").json()["id"]
        much_later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2099-01-01T00:00Z"}}

        def request(_):
            path = f"/deployments/{deployment}/create_flow_run"
            return client.post(path, json={"state": much_later}).status_code

        return Counter(pool.map(request, range(40)))


def start_a_run(api, login):
    """It holds its deployment's one slot, and has no process that could give it back."""
    with httpx.Client(base_url=api, auth=login, timeout=60) as client:
        deployment = client.get("/deployments/name/resource-group-update/all").json()["id"]
        pending = {"state": {"type": "PENDING"}}
        run = client.post(f"/deployments/{deployment}/create_flow_run", json=pending).json()
    assert run["state_name"] == "Pending"
    return run["id"]


@pytest.mark.slow
def test_commands_start_a_local_server_or_share_that_of_serve(duck, tmp_path):
    project, home = stock(duck), tmp_path / "home"
    update, environment = command("vaultflow", "group", "update", project), without_server(home)
    address, staying = home / "vaultflow" / "address", environment | {IDLE_MINUTES: ""}
    alone = finished(update, env=staying)
    assert (alone.code, "`vaultflow stop-server` ends it" in alone.err) == (0, True)
    first_address = address.read_text()
    again = finished(update, env=staying)
    assert (again.code, "stop-server" in again.err) == (0, False)
    assert address.read_text() == first_address != ""

    # It takes the place of the idle server, which has recorded all that it was sent.
    serve = command("vaultflow", "serve", project, "--port=0")
    with running(serve, env=environment) as (process, output):
        eventually(lambda: "Ctrl-C" in output(), seconds=300)
        api = re.search(r"PREFECT_API_URL=(http://127\.0\.0\.1:\d+/api)", output())[1]
        assert api != first_address
        tasks = stored(home, "SELECT name FROM task_run WHERE state_type = 'COMPLETED'")
        assert {"check", "load hub_c", "load sat", "report"} <= set(tasks)
        assert stored(home, "SELECT count(*) FROM log WHERE message LIKE 'Loaded %'") == [2]
        login_file = home / "vaultflow" / "login"
        login = tuple(login_file.read_text().strip().split(":"))
        assert login_file.stat().st_mode & 0o777 == 0o600
        assert login[1] not in output() + (home / "vaultflow" / "server.log").read_text()
        assert httpx.post(f"{api}/flow_runs/count").status_code == 401
        assert httpx.post(f"{api}/flow_runs/count", auth=("vaultflow", "guess")).status_code == 401
        exports = re.search(r"export .*", output())[0]
        listing = f"{exports}; {shlex.join(command('prefect', 'deployment', 'ls', '-o', 'json'))}"
        assert "group_update" in finished(["sh", "-c", listing], env=environment).out
        pointed_at_it = environment | {"PREFECT_API_URL": api}
        shared = finished(update, env=pointed_at_it)
        assert shared.code == 0
        assert httpx.post(f"{api}/flow_runs/count", auth=login).json() == 3
        settings = httpx.get(f"{api}/admin/settings", auth=login).json()
        assert settings["server"]["analytics_enabled"] is False
        assert requests_at_once(api, login) == {201: 40}
        from_a_page = httpx.get(f"{api}/health", headers={"Origin": "http://page.invalid"})
        assert "access-control-allow-origin" not in from_a_page.headers
        assert httpx.get(f"{api}/health", headers={"Host": "page.invalid"}).status_code == 400
        assert "in use" in finished(command("vaultflow", "stop-server"), env=environment).out
        cut_short = start_a_run(api, login)
        process.kill()
        eventually(lambda: not (home / "vaultflow" / "address").read_text())

    own_login = environment | {"PREFECT_SERVER_API_AUTH_STRING": "me:my own"}
    with running(serve, env=own_login) as (process, output):
        eventually(lambda: "Ctrl-C" in output(), seconds=300)
        api = (home / "vaultflow" / "address").read_text()
        assert httpx.get(f"{api}/flow_runs/{cut_short}", auth=login).status_code == 401
        run = httpx.get(f"{api}/flow_runs/{cut_short}", auth=("me", "my own")).json()
        assert run["state_name"] == "Crashed"
        assert start_a_run(api, ("me", "my own"))


@pytest.mark.slow
def test_an_idle_server_stops_by_itself_or_makes_way_for_another_login(tmp_path):
    address = tmp_path / "vaultflow" / "address"
    with local_server(tmp_path, configured_login="me:my own", idle_seconds=300):
        assert stop_local_server(tmp_path / "elsewhere") is None
    with local_server(tmp_path, idle_seconds=0.5) as server:
        assert server.started_here
        time.sleep(1)
        assert address.read_text() == server.api_url
    eventually(lambda: not address.read_text())


@pytest.mark.parametrize("words", [("group", "update"), ("serve",)])
def test_a_configured_server_that_is_down_is_said_plainly(duck, tmp_path, words):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/api"
        environment = without_server(tmp_path / "home") | {"PREFECT_API_URL": url}
        outcome = finished(command("vaultflow", *words, stock(duck)), env=environment)
    assert outcome.code == 1
    assert outcome.err.startswith(f"error: the Prefect server at {url} does not answer\n")
    assert duck.tables() == set()
