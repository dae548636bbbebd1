"""A database URL. SQLAlchemy has its own, but takes a fifth of a second to import."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self
from urllib.parse import parse_qs, unquote, urlsplit

if TYPE_CHECKING:
    import sqlalchemy

_HOST_AND_PORT = re.compile(r"\[?(.*?)\]?(?::(\d+))?", re.DOTALL)
_HOSTS = re.compile(r"(?:[^/?]*@)?([^/?]*)")
# An empty option counts as not given, except for one like `?ssl`, which may be a demand.
_ABOUT_TLS = re.compile(r"ssl|tls|encrypt|verify|scheme|binding", re.IGNORECASE)


def host_options(places: Iterable[str]) -> dict[str, str]:
    """libpq's `host` and `port` for places such as `db1:5432`, `[::1]` or `/run/postgresql`."""
    found = [match for place in places if (match := _HOST_AND_PORT.fullmatch(place))]
    options = {"host": ",".join(match[1] for match in found)}
    if any(match[2] for match in found):
        options["port"] = ",".join(match[2] or "" for match in found)
    return options


@dataclass(frozen=True, repr=False)
class Url:
    # Such as `mssql+pymssql`.
    driver: str
    username: str | None = None
    password: str | None = None
    host: str | None = None
    port: int | None = None
    database: str | None = None
    # An option that is given several times has a tuple.
    query: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)

    @property
    def backend(self) -> str:
        return self.driver.partition("+")[0]

    @property
    def place(self) -> str:
        """For people, and without credentials: such as `postgresql db.example.com:5432/dwh`."""
        host = self.host or self.query.get("host")
        server = f"{host}:{self.port}" if host and self.port else host
        return f"{self.backend} {'/'.join(str(own) for own in (server, self.database) if own)}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError."""
        # A driver may have an underscore, which a scheme may not.
        driver, separator, rest = text.partition("://")
        query: dict[str, str | tuple[str, ...]] = {}
        hosts = _HOSTS.match(rest)
        assert hosts is not None
        # libpq also takes several hosts, or a socket's folder. As options, they fit in a block.
        is_listed = driver.startswith("postgres") and re.search(r",|^%2f", hosts[1], re.IGNORECASE)
        if is_listed and "@" not in rest[hosts.end() :]:
            query |= host_options(map(unquote, hosts[1].split(",")))
            rest = rest[: hosts.start(1)] + rest[hosts.end(1) :]
        parts = urlsplit(f"//{rest}", allow_fragments=False)
        # The rest of a password with a bare @, / or ? would be taken for a host, and shown as such.
        rest_of_password = (parts.password or "") + parts.path + parts.query
        is_cut = ":" in parts.netloc and "@" in rest_of_password
        if is_cut or not (separator and driver.replace("+", "_").isidentifier()):
            raise ValueError("it is not a URL")
        username, password = (part and unquote(part) for part in (parts.username, parts.password))
        database = unquote(parts.path[1:]) if parts.path else None
        for key, values in parse_qs(parts.query, keep_blank_values=True).items():
            if any(values) or _ABOUT_TLS.search(key):
                query[key] = values[0] if len(values) == 1 else tuple(values)
        return cls(driver, username, password, parts.hostname, parts.port, database, query)

    @classmethod
    def from_sqlalchemy(cls, url: "sqlalchemy.URL") -> Self:
        return cls(
            url.drivername, url.username, url.password, url.host, url.port, url.database, url.query
        )

    def for_sqlalchemy(self) -> "sqlalchemy.URL":
        from sqlalchemy import URL

        parts = (self.username, self.password, self.host, self.port, self.database, self.query)
        return URL.create(self.driver, *parts)
