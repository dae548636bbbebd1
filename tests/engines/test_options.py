"""A connection's options are honoured or refused, and never dropped."""

import re
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote, urlsplit

import pytest

from support import mariadb
from support.small_vault import MODEL, as_written, small_vault, values
from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.database import Address
from vaultflow.core.engines.url import Url
from vaultflow.core.formats.hop.jdbc import to_url
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.project.connections import Connection


def ask(url, sql="SELECT 1", **connect_args):
    """As a run would, with `connect_args` as a block gives them."""
    address = Address("Own", Url.parse(url), connect_args)
    connections = Connections(lambda *_: address, "UTC", str)
    with closing(connections), connections.database("Own").session() as session:
        return session.query(sql).values[0][-1]


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """Two that sign themselves, both for 127.0.0.1 only."""
    folder = tmp_path_factory.mktemp("certificates")
    for name in ("own", "other"):
        command = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -out {name}.pem "
        command += f"-keyout {name}.key -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


def test_mariadb_verifies_what_the_options_say(certificates):
    own, other = certificates / "own.pem", certificates / "other.pem"
    (certificates / "my.cnf").write_text(f"[client]\nssl-ca={other}\nssl-verify-server-cert\n")
    cipher = "SHOW STATUS LIKE 'Ssl_cipher'"
    with mariadb.server(ssl_cert=own, ssl_key=certificates / "own.key") as server:
        right, wrong = f"{server}/mysql", f"{server}/mysql".replace("127.0.0.1", "localhost")
        for url in (
            f"{right}?ssl_ca={own}&ssl_verify_cert=true&ssl_verify_identity=true",
            f"{wrong}?ssl-mode=REQUIRED",
            f"{wrong}?ssl-mode=VERIFY_CA&ssl-ca={own}",
            f"{wrong}?ssl_ca={own}&ssl_check_hostname=false",
            f"{wrong}?ssl_disabled=false",
        ):
            assert ask(url, cipher), url
        assert ask(right, cipher, ssl={"ca": str(own)})
        assert not ask(f"{right}?ssl_disabled=true", cipher)
        for url in (
            f"{wrong}?ssl_ca={own}",
            f"{wrong}?ssl_ca={own}&ssl_verify_cert=true&ssl_verify_identity=true",
            f"{right}?ssl_ca={other}",
            f"{right}?ssl_mode=VERIFY_IDENTITY",
            f"{right}?ssl_verify_cert=true",
            f"{right}?read_default_file={certificates}/my.cnf",
        ):
            with pytest.raises(VaultflowError, match="CERTIFICATE_VERIFY_FAILED"):
                ask(url)


@pytest.mark.parametrize(
    ("engine", "options", "message"),
    [
        ("postgresql", "sslmode=require", "SSL was required"),
        ("postgresql", "ssl=true", "SSL was required"),
        ("postgresql", "ssl", "neither true nor false"),
        ("postgresql", "sslmode=", "invalid sslmode"),
        ("postgresql", "ssl=true&sslmode=prefer", "does not demand TLS"),
        ("postgresql", "sslmode=require&sslmode=disable", "'sslmode' twice"),
        ("postgresql", "sslMode=require", "(?s)'sslMode', which its driver lacks.*sslmode"),
        ("mariadb", "ssl-mode=REQUIRED", "SSL is required"),
        ("mariadb", "ssl=true", "SSL is required"),
        ("mariadb", "ssl_mode=REQUIRED&ssl_disabled=true", "contradict"),
        ("mariadb", "ssl_mode=maybe", "unknown ssl_mode"),
        ("mariadb", "ssl_ca=/nowhere.pem", "cannot use its ssl_ca"),
        ("mariadb", "tls_version=TLSv1.3", "'tls_version', which its driver lacks"),
        ("mariadb", "connect_timeout=soon", "not a number"),
        ("duckdb", "ssl=true", 'unrecognized configuration parameter "ssl"'),
        ("duckdb", "default_collation=nocase", "how a load compares rows"),
        ("duckdb", "TimeZone=Asia/Tokyo", "time_zone:"),
        ("duckdb", "access_mode=read_only", "is read-only, and a target"),
    ],
)
def test_an_option_that_cannot_be_honoured_stops_the_run(
    warehouse_on, monkeypatch, engine, options, message
):
    db = warehouse_on(engine)
    as_written(db, "CREATE TABLE src AS SELECT 1 AS id, 'a' AS v")
    small_vault(db)
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", f"{db.urls['Vault']}?{options}")
    db.refused(MODEL, match=message)
    assert db.tables() == {"src"}


@pytest.mark.parametrize("options", ["http_scheme=https", "verify=true", "verify={ca}"])
def test_trino_is_greeted_with_tls(certificates, options):
    def first_byte():
        with server, server.accept()[0] as line:
            return line.recv(1)

    server = socket.create_server(("127.0.0.1", 0))
    url = f"trino://me@127.0.0.1:{server.getsockname()[1]}/lake/vault?{options}"
    with ThreadPoolExecutor(1) as pool:
        heard = pool.submit(first_byte)
        with pytest.raises(VaultflowError, match="cannot be opened"):
            ask(url.format(ca=certificates / "own.pem"), max_attempts=1)
    assert heard.result() == b"\x16"  # How a TLS handshake starts.


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("SSL=true", "'SSL', which its driver lacks"),
        ("cert=me.pem", "only one of the options cert and key"),
        ("verify=true&http_scheme=http", "contradicts"),
        ("verify=/nowhere.pem", "names no file"),
        ("roles=admin", "as JSON"),
    ],
)
def test_trino_refuses_an_option_before_it_connects(options, message):
    with pytest.raises(VaultflowError, match=message):
        ask(f"trino://me@127.0.0.1:1/lake/vault?{options}")


def test_another_driver_refuses_an_option_too(duck, monkeypatch, tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as crm:
        crm.execute("CREATE TABLE src (id, v)")
    small_vault(duck, on="CRM")
    for options, message in (("ssl=true", "'ssl', which its driver"), ("timeout=x", "not take")):
        monkeypatch.setenv("VAULTFLOW_CONNECTION_CRM", f"sqlite:///{tmp_path}/crm.db?{options}")
        duck.refused(MODEL, match=message)


def test_the_url_forms_of_libpq(postgres_server):
    port = urlsplit(postgres_server).port
    folder = ask(f"{postgres_server}/postgres", "SHOW unix_socket_directories")
    over_tcp = "SELECT inet_server_addr() IS NOT NULL"
    assert not ask(f"postgresql://tester@{quote(folder, safe='')}:{port}/postgres", over_tcp)
    gone = f"{folder}/gone"
    assert ask(f"postgresql://tester@{quote(gone, safe='')},127.0.0.1:{port}/postgres", over_tcp)
    assert ask(f"postgresql://tester@/postgres?host={gone}:1&host=127.0.0.1:{port}", over_tcp)
    assert Url.parse("postgresql://[::1]:1,b/d").query == {"host": "::1,b", "port": "1,"}


def test_a_duckdb_option_reaches_every_cursor(duck, monkeypatch):
    small_vault(duck, {"kind": "query", "connection": "Vault", "sql": "SELECT 1 id, 7 / 2 v"})
    options = "integer_division=true&enable_external_access=false"
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", f"{duck.urls['Vault']}?{options}")
    duck.update(MODEL)
    assert values(duck) == ["3"]


def from_jdbc(url, folder):
    driver = url.partition(":")[0]
    connection = Connection(name="Own", at=Location(file=folder), driver=driver, url=f"jdbc:{url}")
    return to_url(connection, folder, None)[0].query


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("postgresql://h/d?ssl", {"sslmode": "verify-full"}),
        ("postgresql://h/d?sslmode=require&ssl=true", {"sslmode": "require"}),
        ("postgresql://h/d?channelBinding=require", {"channel_binding": "require"}),
        ("postgresql://a:1,b:2/d?tcpKeepAlive=true", {"host": "a,b", "port": "1,2"}),
        ("mysql://h/d?sslMode=VERIFY_CA&useCursorFetch=true", {"ssl_mode": "VERIFY_CA"}),
        ("mariadb://h/d?sslMode=verify-full", {"ssl_mode": "VERIFY_IDENTITY"}),
        ("mysql://h/d?useSSL=false&serverTimezone=UTC", {}),
        (
            "trino://h/c/s?SSL=true&SSLVerification=NONE",
            {"http_scheme": "https", "verify": "false"},
        ),
        ("duckdb:w.duckdb;threads=1;jdbc_stream_results=true", {"threads": "1"}),
    ],
)
def test_jdbc_options_are_translated(url, options, tmp_path):
    assert from_jdbc(url, tmp_path) == options


@pytest.mark.parametrize(
    "url",
    [
        "mysql://h/d?useSSL=true",
        "mysql://h/d?requireSSL",
        "mssql://h;encrypt=true",
        "mssql://h;trustServerCertificate=false",
        "trino://h/c?SSLTrustStorePath=a.jks",
        "postgresql://h/d?socketFactory=tunnel",
    ],
)
def test_a_jdbc_option_without_an_equivalent_is_named(url, tmp_path):
    name = re.split("[?;=]", url)[1]
    with pytest.raises(VaultflowError, match=f"JDBC option {name} has no equivalent"):
        from_jdbc(url, tmp_path)
