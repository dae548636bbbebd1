"""A throwaway MariaDB server on loopback."""

import os
import shutil
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pymysql
from sqlalchemy import make_url

from support.postgres import ROOT, free_port

_FOLDERS = os.pathsep.join([str(ROOT / ".tools/mariadb/bin"), os.environ["PATH"], "/usr/sbin"])
# A collation that ignores case, accents and last blanks, as most do.
CREATE = "CREATE DATABASE {} COLLATE utf8mb4_general_ci"


def program(name="mariadbd"):
    return shutil.which(name, path=_FOLDERS)


def connect(url, **options):
    parts = make_url(url)
    place = {"host": parts.host, "port": parts.port, "database": parts.database}
    return pymysql.connect(
        user=parts.username, autocommit=True, ssl_disabled=True, **place, **options
    )


@contextmanager
def server(**settings):
    """Yield the server's URL, without a database."""
    assert program(), "MariaDB is not installed; `make test` installs it."
    port = free_port()
    url = f"mysql://root@127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(prefix="vaultflow-mariadb-") as folder:
        # A server that starts deletes the temporary tables in its tmpdir, whoever made them.
        own = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--feedback=OFF"]
        own += ["--user=root"] * (os.geteuid() == 0)
        empty = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(
            [program("mariadb-install-db"), *own, *empty], check=True, capture_output=True
        )
        settings = {
            "bind_address": "127.0.0.1",
            "port": port,
            "socket": Path(folder, "socket"),
            "log_error": Path(folder, "log"),
            "max_connections": 300,
            "innodb_flush_log_at_trx_commit": 0,
            "innodb_file_per_table": 0,
            "debug_no_sync": 1,
            **settings,
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        process = subprocess.Popen([program(), *own, *options], stderr=subprocess.DEVNULL)
        try:
            while not _answers(url):
                assert process.poll() is None, Path(folder, "log").read_text()
                time.sleep(0.1)
            yield url
        finally:
            process.kill()
            process.wait()


def _answers(url):
    with suppress(pymysql.OperationalError), closing(connect(url)):
        return True
    return False


@contextmanager
def database(server_url):
    """Yield the URL of a new database."""
    name = f"test_{uuid.uuid4().hex}"
    with closing(connect(server_url)) as admin:
        admin.query(CREATE.format(name))
    try:
        yield f"{server_url}/{name}"
    finally:
        with closing(connect(server_url)) as admin:
            admin.query(f"DROP DATABASE {name}")
