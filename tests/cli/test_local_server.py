"""The commands with no Prefect server configured, or with one that is down."""

import re
import socket
import sqlite3
from contextlib import closing

import httpx
import pytest

from support.commands import command, finished, running, stock, without_server
from support.runs import eventually


def stored(home, query):
    with closing(sqlite3.connect(home / "prefect.db")) as database:
        return [value for (value,) in database.execute(query)]


def test_commands_start_a_local_server_or_share_that_of_serve(duck, tmp_path):
    project, home = stock(duck), tmp_path / "home"
    update, environment = command("vaultflow", "group", "update", project), without_server(home)
    alone = finished(update, env=environment)
    assert alone.code == 0
    assert "keep `vaultflow serve` running" in alone.err
    tasks = stored(home, "SELECT name FROM task_run WHERE state_type = 'COMPLETED'")
    assert {"check", "load hub_c", "load sat", "report"} <= set(tasks)
    assert stored(home, "SELECT count(*) FROM log WHERE message LIKE 'Loaded %'") == [2]

    serve = command("vaultflow", "serve", project, "--port=0")
    with running(serve, env=environment) as (process, output):
        eventually(lambda: "Ctrl-C" in output(), seconds=300)
        api = re.search(r"PREFECT_API_URL=(http://127\.0\.0\.1:\d+/api)", output())[1]
        shared = finished(update, env=environment)
        assert (shared.code, "its own Prefect server" in shared.err) == (0, False)
        assert httpx.post(f"{api}/flow_runs/count").json() == 2
        assert httpx.get(f"{api}/admin/settings").json()["server"]["analytics_enabled"] is False
        from_a_page = httpx.get(f"{api}/health", headers={"Origin": "http://page.invalid"})
        assert "access-control-allow-origin" not in from_a_page.headers
        assert httpx.get(f"{api}/health", headers={"Host": "page.invalid"}).status_code == 400
        process.kill()
        eventually(lambda: not (home / "vaultflow" / "address").read_text())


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
