"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

ROOT = Path(__file__).resolve().parents[2]


def programs():
    """The folder that holds initdb, or None. Debian keeps it off the PATH."""
    on_path = shutil.which("initdb")
    found = [
        *ROOT.glob(".tools/postgresql/bin/initdb"),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True),
        *([Path(on_path)] if on_path else []),
    ]
    return found[0].parent if found else None


def pgbouncer():
    return shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server(**settings):
    """Yield the server's URL, without a database."""
    with restartable_server(**settings) as (url, _):
        yield url


@contextmanager
def restartable_server(**settings):
    """Also yield a function that stops the server as a crash would, and starts it again."""
    folder, port = Path(tempfile.mkdtemp(prefix="vaultflow-postgres-")), free_port()
    binaries = programs()
    assert binaries, "PostgreSQL is not installed; `make test` installs it."
    # The server refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)

    def run(program, *arguments):
        command = [binaries / program, "-D", folder / "data", *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    settings = {"fsync": "off", "max_connections": 200, **settings}
    options = f"-h 127.0.0.1 -p {port} -k {folder} "
    options += " ".join(f"-c {name}={value}" for name, value in settings.items())
    run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
    run("pg_ctl", "-w", "-l", folder / "log", "-o", options, "start")
    try:
        restart = partial(run, "pg_ctl", "-w", "-l", folder / "log", "-m", "immediate", "restart")
        yield f"postgresql://tester@127.0.0.1:{port}", restart
    finally:
        run("pg_ctl", "-m", "immediate", "stop")
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def database(server_url, linguistic=True):
    """Yield the URL of a new database. `linguistic` sorts text as a language does, as most do."""
    name = f"test_{uuid.uuid4().hex}"
    connect = partial(psycopg.connect, f"{server_url}/postgres", autocommit=True)
    with connect() as admin:
        linguistic &= admin.info.server_version >= 150000
        icu = "LOCALE_PROVIDER icu ICU_LOCALE 'en-US'" * linguistic
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template0 {icu}")
    try:
        yield f"{server_url}/{name}"
    finally:
        with connect() as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def pooler(url, size=20):
    """Yield the database's URL through pgbouncer, which lends a server process per transaction."""
    direct, port = urlsplit(url), free_port()
    with tempfile.TemporaryDirectory(prefix="vaultflow-pgbouncer-") as folder:
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\n* = host={direct.hostname} port={direct.port} user={direct.username}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
            f"default_pool_size = {size}\nquery_wait_timeout = 20\n"
        )
        Path(folder).chmod(0o755)
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([pgbouncer(), "--quiet", settings], user=user) as process:
            try:
                while not _listens(port):
                    assert process.poll() is None, "pgbouncer did not start."
                    time.sleep(0.02)
                yield f"postgresql://{direct.username}@127.0.0.1:{port}{direct.path}"
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
