"""A connection's URL and block as libpq's connection string."""

from typing import Any

from psycopg import pq
from psycopg.conninfo import make_conninfo

from vaultflow.core.engines.database import Address
from vaultflow.core.engines.options import flag, refuse_repeated, refuse_unknown
from vaultflow.core.engines.url import host_options


def connection_string(address: Address, *, write: bool) -> str:
    url = address.url
    login = {"user": url.username, "password": url.password}
    place = {"host": url.host, "port": url.port, "dbname": url.database}
    options: dict[str, Any] = {"application_name": "vaultflow", "connect_timeout": 10}
    options |= {key: value for key, value in (login | place).items() if value}
    options |= {**url.query, **address.connect_args}
    if isinstance(options.get("host"), tuple):  # SQLAlchemy writes host=a:5432&host=b:5432.
        options |= host_options(options["host"])
    refuse_repeated(address, options)
    is_tls = flag(address, options, "ssl")  # libpq's URLs have this one too.
    if is_tls and options.setdefault("sslmode", "require") in ("disable", "allow", "prefer"):
        raise address.fault("has ssl=true, and an sslmode that does not demand TLS")
    options.pop("ssl", None)
    refuse_unknown(address, options, [known.keyword.decode() for known in pq.Conninfo.parse(b"")])
    if write and "," in str(options.get("host", "")):
        # Or the lock might be taken on a standby, where it keeps nobody out.
        options.setdefault("target_session_attrs", "read-write")
    return make_conninfo(**options | {"client_encoding": "UTF8"})
