"""A connection as a URL, from its own or from Hop's JDBC settings and password."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from vaultflow.core.engines.url import Url
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.connections import Connection

_SEED = 933910847463829827159347601486730416058
_ENCODED = "Encrypted "
FILE_DRIVERS = ("duckdb", "sqlite")
# JDBC options that libpq knows under the same name.
_LIBPQ_OPTIONS = ("sslmode", "sslcert", "sslkey", "sslrootcert", "sslpassword", "options")
_SECURITY_OPTION = re.compile(r"ssl|tls|encrypt|cert|trust|gss", re.IGNORECASE)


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
            file = connection.url.split(":", 2)[-1] or connection.database
            return Url(connection.driver, database=file and str(home / file)), None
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


def _server_url(connection: Connection, password: str) -> tuple[Url, str | None]:
    host, port, database = connection.host, connection.port, connection.database
    options = dict(connection.options)
    if connection.url:
        address, *settings = connection.url.removeprefix("jdbc:").split(";")
        parts = urlsplit(address)
        options |= dict(parse_qsl(parts.query) + parse_qsl("&".join(settings)))
        place = re.fullmatch(r"\[?([^,@]+?)\]?(?::(\d+))?", parts.netloc)
        if not place:
            raise ValueError("its JDBC URL does not name one host")
        host, port = place[1], place[2] or ""
        database = options.pop("databaseName", parts.path.lstrip("/"))
    if port and not port.isdigit():
        raise ValueError(f"its port '{port}' is not a number")
    url = Url(
        connection.driver,
        username=connection.username or options.get("user"),
        password=password or options.get("password"),
        host=host or None,
        port=int(port) if port else None,
        database=database or None,
        query=_driver_options(connection.driver, options),
    )
    return url, options.get("currentSchema", "").split(",")[0] or None


def _driver_options(driver: str, options: dict[str, str]) -> dict[str, str]:
    """Tuning options mean nothing to a Python driver, but one for security is never dropped."""
    kept: dict[str, str] = {}
    for key, value in options.items():
        if driver == "postgresql" and key.lower() in _LIBPQ_OPTIONS:
            kept[key.lower()] = value
        elif driver == "postgresql" and key == "ssl":
            kept.setdefault("sslmode", "prefer" if value.lower() == "false" else "verify-full")
        elif driver == "trino" and key in ("staging_folder", "staging_schema"):
            kept[key] = value
        elif _SECURITY_OPTION.search(key) and value.lower() not in ("false", "disabled"):
            raise ValueError(f"its JDBC option {key} has no equivalent here")
    return kept
