"""A throwaway Trino on loopback: one node or a cluster, with Iceberg tables in a folder."""

import os
import shutil
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from sqlalchemy import make_url
from trino import dbapi, exceptions

from support.postgres import ROOT, free_port

HOME = ROOT / ".tools/trino/opt/trino-server"
# Without workers the coordinator does their part, which takes a third less time on two cores.
WORKERS = int(os.environ.get("VAULTFLOW_TEST_TRINO_WORKERS", "0"))
LASTING = ("-Xms2G", "-Xmx4G", "-XX:+UseSerialGC", "-Xverify:none")
# Quick to start and to warm up, since it does without Java's optimising compiler.
BRIEF = (*LASTING, "-XX:TieredStopAtLevel=1")
# Tiny tables gain nothing from these, and every statement would pay for them.
TINY = {
    "task.concurrency": 1,
    "task.info.max-age": "30s",
    "task.max-writer-count": 1,
    "scale-writers": "false",
    "task.scale-writers.enabled": "false",
    "enable-dynamic-filtering": "false",
    "optimizer.join-reordering-strategy": "NONE",
    "optimizer.optimize-hash-generation": "false",
    "statistics-precalculation-for-pushdown.enabled": "false",
    "query.max-hash-partition-count": 1,
    "query.min-hash-partition-count": 1,
}


def java():
    return shutil.which("java", path=f"{ROOT}/.tools/java/bin{os.pathsep}{os.environ['PATH']}")


def connect(url):
    parts = make_url(url)
    catalog, _, schema = (parts.database or "").partition("/")
    return dbapi.connect(
        host=parts.host,
        port=parts.port,
        user=parts.username,
        catalog=catalog or None,
        schema=schema or None,
        timezone="UTC",
        encoding=None,
    )


def rows(url, sql):
    with closing(connect(url)) as connection:
        return connection.cursor().execute(sql).fetchall()


def _start(folder, number, ports, options, tuning):
    port, coordinator, alone = ports[number], ports[0], len(ports) == 1
    files = {
        "config": {
            "coordinator": str(number == 0).lower(),
            "node-scheduler.include-coordinator": str(alone).lower(),
            "node.environment": "test",
            "node.id": f"node{number}",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://127.0.0.1:{coordinator}",
            "plugin.dir": folder / "plugin",
            "log.levels-file": "etc/log.properties",
            "query.min-expire-age": "10s",
            "query.max-history": 60,
            **tuning,
        },
        "log": {"io.trino": "WARN", "org.apache": "WARN"},
        "catalog/lake": {
            "connector.name": "iceberg",
            "iceberg.catalog.type": "TESTING_FILE_METASTORE",
            "hive.metastore.catalog.dir": (folder / "lake").as_uri(),
            "iceberg.extended-statistics.collect-on-write": "false",
            "iceberg.table-statistics-enabled": str(tuning is not TINY).lower(),
        },
        "catalog/files": {
            "connector.name": "hive",
            "hive.metastore": "file",
            "hive.metastore.catalog.dir": (folder / "files").as_uri(),
            "hive.allow-drop-table": "true",
            "hive.timestamp-precision": "MICROSECONDS",
        },
        "catalog/memory": {"connector.name": "memory"},
    }
    home = folder / f"node{number}"
    (home / "etc/catalog").mkdir(parents=True)
    for name, settings in files.items():
        lines = (f"{key}={value}\n" for key, value in settings.items())
        (home / f"etc/{name}.properties").write_text("".join(lines))
    properties = {
        "jdk.attach.allowAttachSelf": "true",
        "file.encoding": "UTF-8",
        "user.timezone": "UTC",
        "config": "etc/config.properties",
    }
    command = [
        java(),
        "-XX:ReservedCodeCacheSize=400M",
        *options,
        *(f"-D{key}={value}" for key, value in properties.items()),
    ]
    with (home / "log").open("w") as log:
        return subprocess.Popen(
            [*command, "-cp", f"{HOME}/lib/*", "io.trino.server.TrinoServer"],
            cwd=home,
            env=os.environ | {"AWS_EC2_METADATA_DISABLED": "true"},
            stdout=log,
            stderr=log,
        )


@contextmanager
def server(options=BRIEF, tuning=TINY, workers=WORKERS):
    """Yield the URL of its Iceberg catalog, with a staging folder and without a schema."""
    assert HOME.is_dir(), "Trino is not installed; `make test-trino` installs it."
    ports = [free_port() for _ in range(1 + workers)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vaultflow-trino-")))
        for name in ("plugin", "lake", "files", "staging"):
            (folder / name).mkdir()
        for name in ("iceberg", "hive", "memory"):
            (folder / "plugin" / name).symlink_to(HOME / "plugin" / name)
        nodes = [_start(folder, number, ports, options, tuning) for number in range(len(ports))]
        for node in nodes:
            stack.callback(node.wait)
            stack.callback(node.kill)
        staging = {"staging_folder": folder / "staging", "staging_schema": "files.staging"}
        url = f"trino://tester@127.0.0.1:{ports[0]}/lake?{urlencode(staging)}"
        deadline = time.monotonic() + 600
        while _active(url) < len(nodes):
            for number, node in enumerate(nodes):
                assert node.poll() is None, (folder / f"node{number}/log").read_text()[-3000:]
            assert time.monotonic() < deadline, "Trino did not start."
            time.sleep(1)
        rows(url, "CREATE SCHEMA files.staging")
        yield url


def _active(url):
    with suppress(exceptions.Error, exceptions.HttpError):
        return rows(url, "SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'")[0][0]
    return 0


@contextmanager
def database(server_url):
    """Yield the URL of a new schema. It goes when the server does."""
    name = f"test_{uuid.uuid4().hex}"
    rows(server_url, f"CREATE SCHEMA {name}")
    yield make_url(server_url).set(database=f"lake/{name}").render_as_string()
