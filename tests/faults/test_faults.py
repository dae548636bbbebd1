"""The demo's group under real faults, each at a seeded point of the run.

VAULTFLOW_TEST_FAULTS sets how many of each kind are tried.
"""

import os
import random
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from urllib.parse import urlsplit

import pytest

from support import postgres
from support.interrupted import PROCESSES, load_and_signal
from support.shop import deliver, open_shop
from support.warehouse import Warehouse, bag
from vaultflow.core.ledger.tables import COPY_PREFIX, LEDGER_TABLES

TRIES = int(os.environ.get("VAULTFLOW_TEST_FAULTS", "1"))
KINDS = [
    (engine, fault) for engine in ("duckdb", "postgresql") for fault in ("kill", "disk", "prefect")
]
KINDS += [("postgresql", "disconnect"), ("postgresql", "restart")]


@pytest.fixture(scope="module")
def own_server():
    """Restarting the one that other tests share would be their fault too."""
    with postgres.restartable_server() as server:
        yield server


def contents(warehouse):
    query = """SELECT table_name FROM information_schema.tables
        WHERE table_type = 'BASE TABLE' AND table_schema IN ('public', 'main')"""
    with warehouse.cursor() as cursor:
        names = [name for (name,) in cursor.execute(query).fetchall()]
        found = {name: bag(cursor.execute(f'SELECT * FROM "{name}"').fetchall()) for name in names}
    # The ledger and what undo keeps hold the ids of loads, which no two runs share.
    return {
        name: rows
        for name, rows in found.items()
        if name not in LEDGER_TABLES and not name.startswith(COPY_PREFIX)
    }


class Shop:
    """The warehouse before each wave, and what an undisturbed run makes of it."""

    def __init__(self, warehouse, server_url):
        self.warehouse, self.admin = (
            warehouse,
            Warehouse(warehouse.folder, "", {"Vault": f"{server_url}/postgres"}),
        )
        self.rows, self.statements = [contents(warehouse)], {}
        self.file = warehouse.folder.parent / "Vault.duckdb"
        for wave in (1, 2):
            self._copy("", f"before_{wave}")
            with self.running(deliver(warehouse, wave), None) as (_, pipe):
                self.statements[wave] = pipe.recv()
            self.rows.append(contents(warehouse))

    def _copy(self, source, target):
        if self.warehouse.engine == "duckdb":
            self.file.with_suffix(".duckdb.wal").unlink(missing_ok=True)
            shutil.copyfile(f"{self.file}{source}", f"{self.file}{target}")
            return
        name = urlsplit(self.warehouse.urls["Vault"]).path[1:]
        self.admin.execute(
            f"DROP DATABASE IF EXISTS {name}{target} WITH (FORCE)",
            f"CREATE DATABASE {name}{target} TEMPLATE {name}{source}",
        )

    def rewind(self, wave):
        self._copy(f"before_{wave}", "")
        return deliver(self.warehouse, wave)

    @contextmanager
    def running(self, date, signal_at, api=None, staging=None):
        folder, url = self.warehouse.folder, self.warehouse.urls["Vault"]
        ours, theirs = PROCESSES.Pipe()
        arguments = (
            folder,
            url,
            date,
            signal_at,
            theirs,
            api,
            staging or folder.parent / "staging",
        )
        process = PROCESSES.Process(target=load_and_signal, args=arguments)
        process.start()
        theirs.close()
        try:
            yield process, ours
            process.join(120)
            assert process.exitcode is not None, "The run hangs."
        finally:
            process.kill()


@contextmanager
def relay(api):
    """Yield an address that leads to the Prefect server, and a function that cuts it off."""
    target, lines = urlsplit(api), []

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    class Line(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((target.hostname, target.port)) as upstream:
                lines.append(self.request)
                threading.Thread(target=pump, args=(upstream, self.request), daemon=True).start()
                pump(self.request, upstream)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Line)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def cut():
        server.shutdown()
        server.server_close()
        for line in lines:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

    try:
        yield f"http://127.0.0.1:{server.server_address[1]}/api", cut
    finally:
        cut()


@contextmanager
def small_disk(folder):
    """Yield a function that fills it."""
    folder.mkdir(exist_ok=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder]).returncode:
        pytest.skip("A small disk cannot be mounted here.")

    def fill():
        with suppress(OSError):
            (folder / "filler").write_bytes(bytes(2**21))

    try:
        yield fill
    finally:
        subprocess.run(["umount", folder], check=True)


def disconnect(warehouse, chance):
    sessions = """SELECT pid FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'vaultflow' ORDER BY pid"""
    found = warehouse.rows(sessions)
    for (pid,) in chance.sample(found, chance.randint(1, len(found))) if found else ():
        warehouse.execute(f"SELECT pg_terminate_backend({pid})")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "fault"),
    [
        pytest.param(*kind, marks=[pytest.mark.xdist_group("prefect")] * (kind[1] == "prefect"))
        for kind in KINDS
    ],
)
def test_every_table_is_old_or_new_and_a_rerun_finishes(
    engine, fault, own_server, request, tmp_path, monkeypatch
):
    server_url, restart = own_server
    api = request.getfixturevalue("prefect_api") if fault == "prefect" else None
    with postgres.database(server_url) as url:
        urls = {"Vault": url if engine == "postgresql" else f"duckdb:///{tmp_path}/Vault.duckdb"}
        warehouse = open_shop(Warehouse(tmp_path / "project", engine, urls), monkeypatch)
        shop, stopped = Shop(warehouse, server_url), 0
        for number in range(TRIES):
            chance, wave = random.Random(f"{engine} {fault} {number}"), 2 - number % 2
            date, point = shop.rewind(wave), chance.randrange(1, shop.statements[wave] * 9 // 10)
            with ExitStack() as stack:
                address, cut = stack.enter_context(relay(api)) if api else (None, None)
                disk = tmp_path / "disk" if fault == "disk" else None
                fill = stack.enter_context(small_disk(disk)) if disk else None
                process, pipe = stack.enter_context(shop.running(date, point, address, disk))
                pipe.recv()
                time.sleep(chance.random() / 100)  # Into the statement, or past it.
                lose = partial(disconnect, warehouse, chance)
                faults = {"kill": process.kill, "disk": fill, "prefect": cut, "restart": restart}
                faults.get(fault, lose)()
            stopped += process.exitcode != 0
            old, new = shop.rows[wave - 1 : wave + 1]
            for name, rows in contents(warehouse).items():
                if name == "vaultflow_rejects":  # Several tables' transactions add to it.
                    assert old.get(name, bag([])) <= rows <= new[name]
                elif not name.startswith("vaultflow_work_"):
                    assert rows in (old.get(name, bag([])), new[name]), (number, name)
            warehouse.update("shop", date)
            assert contents(warehouse) == new, number
            if engine == "postgresql":
                assert warehouse.rows("SELECT * FROM pg_locks WHERE locktype = 'advisory'") == []
    print(f"{engine}, {fault}: {TRIES} faults, of which {stopped} stopped the run")


@pytest.mark.slow
def test_a_reader_never_sees_a_table_empty_or_half_built(warehouse, monkeypatch):
    open_shop(warehouse, monkeypatch).update("shop", deliver(warehouse, 1, customers=2000))
    names = ["customer_history", "dim_customer", "fact_sales", "sat_customer"]
    query = " UNION ALL ".join(f"SELECT '{name}', count(*) FROM {name}" for name in names)
    before, seen, date = warehouse.rows(query), set(), deliver(warehouse, 2, customers=2000)
    with warehouse.cursor() as reader, ThreadPoolExecutor(1) as pool:
        update = pool.submit(warehouse.update, "shop", date)
        while not update.done():
            reader.execute(query)
            seen.update(map(tuple, reader.fetchall()))
            time.sleep(2 if warehouse.engine == "trino" else 0.002)
    update.result()
    assert set(before) <= seen <= {*before, *warehouse.rows(query)}
