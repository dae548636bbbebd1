"""A connection's URL and block as the arguments of Trino's client."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any

from trino import dbapi
from trino.sqlalchemy.dialect import TrinoDialect as UrlReader

from vaultflow.core.engines.database import Address
from vaultflow.core.engines.options import flag, refuse_repeated, refuse_unknown

# Trino's SQLAlchemy dialect reads these, and passes over any other in silence.
_READ_BY_DIALECT = (
    *("access_token", "cert", "key", "externalAuthentication", "allow_insecure_auth", "source"),
    *("session_properties", "http_headers", "extra_credential", "client_tags", "roles"),
    *("legacy_primitive_types", "legacy_prepared_statements"),
)
_OWN = ("http_scheme", "verify", "staging_folder", "staging_location", "staging_schema")


def connect_arguments(address: Address) -> dict[str, Any]:
    url, query = address.url, address.url.query
    refuse_repeated(address, query)
    refuse_unknown(address, query, (*_READ_BY_DIALECT, *_OWN))
    refuse_unknown(address, address.connect_args, inspect.signature(dbapi.Connection).parameters)
    if ("cert" in query) != ("key" in query):
        raise address.fault("has only one of the options cert and key", "Give both.")
    if not url.host:
        raise address.fault("names no host", "Write it as trino://user@host/catalog/schema.")
    readable = replace(url, query={name: query[name] for name in query if name not in _OWN})
    try:
        arguments = dict(UrlReader().create_connect_args(readable.for_sqlalchemy())[1])  # type: ignore[no-untyped-call]
    except (ValueError, TypeError) as failure:
        remedy = "Name a user, a catalog and a schema, and write lists and mappings as JSON."
        raise address.fault(f"has a URL that cannot be read: {failure}", remedy) from None
    arguments |= {name: query[name] for name in ("http_scheme", "verify") if name in query}
    arguments |= address.connect_args
    if "verify" in arguments:
        arguments["verify"] = _verify(address, str(arguments["verify"]).strip('"'))
    needs_tls = bool(arguments.get("verify")) or "cert" in query
    usual = "https" if needs_tls or url.port == 443 else "http"
    scheme = arguments["http_scheme"] = str(arguments.get("http_scheme", usual)).lower()
    if scheme not in ("http", "https") or (needs_tls and scheme == "http"):
        problem = "has an http_scheme that is unknown, or contradicts its verify or cert"
        raise address.fault(problem, "Write http_scheme=https.")
    return arguments


def _verify(address: Address, value: str) -> str | bool | None:
    if Path(value).exists() and value:
        return value
    if "/" in value or "." in value:
        raise address.fault("has the option 'verify', which names no file that exists")
    return flag(address, {"verify": value}, "verify")
