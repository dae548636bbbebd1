"""A connection as a URL, from its own or from Hop's JDBC settings and password."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from vaultflow.core.engines.url import Url, host_options
from vaultflow.core.formats.hop.jdbc_options import driver_options
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.project.connections import Connection

_SEED = 933910847463829827159347601486730416058
_ENCODED = "Encrypted "
FILE_DRIVERS = ("duckdb", "sqlite")


def decode_password(text: str, seed: str | None = None) -> str:
    """Undo Hop's obfuscation. Raises ValueError for what only Hop can decode."""
    if text.startswith(("AES ", "AES2 ")):
        raise ValueError("its password is AES-encrypted with a key that only Hop has")
    if not text.startswith(_ENCODED):
        return text
    if not (digits := text.removeprefix(_ENCODED).strip()):
        return ""
    try:
        number = int(digits, 16) ^ int(seed or _SEED)
        size = (number + (number < 0)).bit_length() // 8 + 1
        return number.to_bytes(size, signed=True).decode() if number else ""
    except ValueError:
        raise ValueError("its encoded password cannot be decoded") from None


def to_url(connection: Connection, home: Path, seed: str | None) -> tuple[Url, str | None]:
    """The URL of an expanded connection, and the schema that its options prefer."""
    try:
        if connection.unusable:
            raise ValueError(connection.unusable)
        if not connection.driver:
            return _plain_url(connection, home), None
        if connection.driver in FILE_DRIVERS:
            return _file_url(connection, home), None
        return _server_url(connection, decode_password(connection.password, seed))
    except ValueError as failure:
        raise VaultflowError(
            f"connection '{connection.name}' cannot be used as it is: {failure}",
            f"Correct it, or give its URL in {environment_variable(connection.name)}.",
            connection.at,
        ) from None


def parse_url(text: str, origin: str, at: Location | None = None) -> Url:
    try:
        url = Url.parse(text)
    except ValueError:
        raise VaultflowError(
            f"{origin} does not hold a database URL",
            "Write it as postgresql://user:password@host/database, with the password "
            "URL-encoded, or as duckdb:///file.",
            at,
        ) from None
    return replace(url, driver="postgresql") if url.driver == "postgres" else url


def is_file(url: Url) -> bool:
    return url.backend in FILE_DRIVERS


def _plain_url(connection: Connection, home: Path) -> Url:
    if connection.host or connection.port or connection.database:
        raise ValueError("it has a host, port or database, but no driver")
    url = parse_url(connection.url, f"the url of connection '{connection.name}'", connection.at)
    if is_file(url) and url.database:
        url = replace(url, database=str(home / url.database))
    return replace(
        url,
        username=connection.username or url.username,
        password=connection.password or url.password,
        query={**url.query, **connection.options},
    )


def environment_variable(connection: str) -> str:
    return "VAULTFLOW_CONNECTION_" + re.sub(r"[^A-Z0-9]", "_", connection.upper())


def _file_url(connection: Connection, home: Path) -> Url:
    file, options = connection.url.split(":", 2)[-1], dict(connection.options)
    if connection.driver == "duckdb":
        file, *settings = file.split(";")
        options |= _settings(settings)
    file = file or connection.database
    query = driver_options(connection.driver, options)
    return Url(connection.driver, database=file and str(home / file), query=query)


def _settings(parts: list[str]) -> dict[str, str]:
    pairs = (part.partition("=") for part in parts if part.strip())
    return {key.strip(): value for key, _, value in pairs}


def _server_url(connection: Connection, password: str) -> tuple[Url, str | None]:
    host, port, database = connection.host, connection.port, connection.database
    options, several = dict(connection.options), dict[str, str]()
    if connection.url:
        address, *settings = connection.url.split(";")
        address, _, query = address.partition("?")
        hosts, _, path = address.partition("://")[2].partition("/")
        options |= dict(parse_qsl(query, keep_blank_values=True)) | _settings(settings)
        if not hosts or "@" in hosts or ("," in hosts and connection.driver != "postgresql"):
            raise ValueError("its JDBC URL does not name one host")
        place = host_options(hosts.split(","))
        if "," in hosts:
            host, port, several = "", "", place
        else:
            host, port = place["host"], place.get("port", "")
        database = unquote(path)
        for key in [key for key in options if key.lower() in ("database", "databasename")]:
            database = options.pop(key)  # As SQL Server's URLs name it.
    user, given_password = options.pop("user", None), options.pop("password", None)
    schema = options.pop("currentSchema", "").split(",")[0]
    if port and not port.isdigit():
        raise ValueError(f"its port '{port}' is not a number")
    url = Url(
        connection.driver,
        username=connection.username or user,
        password=password or given_password,
        host=host or None,
        port=int(port) if port else None,
        database=database or None,
        query=several | driver_options(connection.driver, options),
    )
    return url, schema or None
