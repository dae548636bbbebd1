"""A database URL in SQLAlchemy's syntax, without the fifth of a second that importing it takes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self
from urllib.parse import parse_qs, unquote

if TYPE_CHECKING:
    import sqlalchemy

_SYNTAX = re.compile(
    r"""(?P<driver>[\w+]+)://
    (?: (?P<username>[^:/]*) (?: :(?P<password>[^@]*) )? @ )?
    (?: \[(?P<ipv6>[^/?]+)\] | (?P<host>[^/:?]+) )?
    (?: :(?P<port>[^/?]*) )?
    (?: /(?P<database>[^?]*) )?
    (?: \?(?P<query>.*) )?""",
    re.VERBOSE,
)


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

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError."""
        if not (found := _SYNTAX.match(text)):
            raise ValueError("it is not a URL")
        username, password, database = (
            part and unquote(part) for part in found.group("username", "password", "database")
        )
        host = found["host"] or found["ipv6"]
        port = None if found["port"] is None else int(found["port"])
        query = {
            key: values[0] if len(values) == 1 else tuple(values)
            for key, values in parse_qs(found["query"] or "").items()
        }
        return cls(found["driver"], username, password, host, port, database, query)

    @classmethod
    def from_sqlalchemy(cls, url: "sqlalchemy.URL") -> Self:
        return cls(
            url.drivername, url.username, url.password, url.host, url.port, url.database, url.query
        )

    def for_sqlalchemy(self) -> "sqlalchemy.URL":
        from sqlalchemy import URL

        parts = (self.username, self.password, self.host, self.port, self.database, self.query)
        return URL.create(self.driver, *parts)
