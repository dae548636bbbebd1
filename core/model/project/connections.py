"""Connections as a project defines them, and the type mappings of a target."""

import re
from fnmatch import fnmatchcase
from typing import Literal, Self
from urllib.parse import unquote

from pydantic import Field

from vaultflow.core.model.base import Form, Location, Value
from vaultflow.core.model.types import DataType, Kind

# The password of a URL, before its host or among its options.
URL_PASSWORD = re.compile(r"(://[^/:@]*:)([^/]*)(?=@)|(password=|pwd=)([^&;]*)", re.IGNORECASE)
SECRET_OPTION = re.compile(r"passw|pwd|secret|token|odbc_connect", re.IGNORECASE)


def passwords_in(text: str) -> list[str]:
    return [found[2] or found[4] or "" for found in URL_PASSWORD.finditer(text)]


class Connection(Value):
    """Either `url` or the parts before it say where the database is."""

    form = Form(short="url")

    name: str
    """The name by which models and feeds refer to it."""
    at: Location
    driver: str = ""
    """The kind of database, such as `postgresql`. With it, `url` is a JDBC URL."""
    host: str = ""
    """The server's name or address."""
    port: str = ""
    """The server's port."""
    database: str = ""
    """The name of the database, or for DuckDB, its file."""
    url: str = Field(default="", repr=False)
    """The database's URL, such as `postgresql://user@host/db` or `duckdb:///file`."""
    username: str = ""
    """The user to log in as."""
    password: str = Field(default="", repr=False)
    """The user's password. Write a variable, as in `${VAULT_PASSWORD}`."""
    options: dict[str, str] = Field(default_factory=dict, repr=False)
    """Further options for the driver, such as `sslmode`."""
    on_connect: str = Field(default="", repr=False)
    """SQL that each session runs first."""
    schema_name: str | None = None
    """The schema of the tables that name none."""
    name_case: Literal["lower", "upper", "exact"] | None = None
    """The letter case of the names of new tables and columns."""
    unusable: str | None = None
    """The reason why the connection cannot be used. A run that needs it fails with this text, and
    other runs go on."""

    @property
    def secret_text(self) -> str:
        """The parts of the definition that are a password."""
        in_options = [value for key, value in self.options.items() if SECRET_OPTION.search(key)]
        return " ".join([self.password, *passwords_in(self.url), *in_options])

    def with_password_apart(self) -> Self:
        """So that a variable in a URL's password need not be URL-encoded."""
        found = None if self.driver else URL_PASSWORD.search(self.url)
        if not (found and found[2]):
            return self
        url = self.url[: found.end(1) - 1] + self.url[found.end() :]
        return self.but(url=url, password=self.password or unquote(found[2]))


class TypeRule(Value):
    sql_type: str
    """The type that a matching column gets. It may hold `{length}` and `{precision}`."""
    kinds: tuple[Kind, ...] | None = None
    """The rule matches only columns of these types. Default: any type."""
    without_length: bool = False
    """The rule matches only columns that declare no length."""
    min_length: int | None = None
    """The rule matches only columns of at least this length."""
    max_length: int | None = None
    """The rule matches only columns of at most this length."""
    min_scale: int | None = None
    """The rule matches only columns with at least so many decimals."""
    max_scale: int | None = None
    """The rule matches only columns with at most so many decimals."""
    name_pattern: str | None = None
    """The rule matches only columns whose name fits this wildcard pattern. It is a regular
    expression if it starts with `^`, or has `(` or `[`."""

    def sql_for(self, name: str, declared: DataType) -> str | None:
        sizes = {"{length}": declared.length, "{precision}": declared.scale}
        applies = (
            (self.kinds is None or (declared.kind or Kind.STRING) in self.kinds)
            and not (self.without_length and declared.length)
            and _within(declared.length, self.min_length, self.max_length)
            and _within(declared.scale, self.min_scale, self.max_scale)
            and self._matches_name(name)
            and all(size is not None for mark, size in sizes.items() if mark in self.sql_type)
        )
        if not applies:
            return None
        return re.sub(r"\{length\}|\{precision\}", lambda mark: str(sizes[mark[0]]), self.sql_type)

    def _matches_name(self, name: str) -> bool:
        pattern = self.name_pattern
        if pattern is None:
            return True
        if pattern.startswith("^") or "(" in pattern or "[" in pattern:
            return re.search(pattern, name, re.IGNORECASE) is not None
        return fnmatchcase(name.lower(), pattern.lower())


def _within(size: int | None, low: int | None, high: int | None) -> bool:
    if size is None:
        return low is None and high is None
    return (low is None or size >= low) and (high is None or size <= high)


class TypeMapping(Value):
    name: str
    """The name by which the setting `target_type_mapping` chooses it."""
    target: str = ""
    """The connection that it applies to unless a run names a mapping."""
    rules: tuple[TypeRule, ...] = ()
    """The first rule that matches a new column gives its type."""

    def sql_for(self, name: str, declared: DataType | None) -> str | None:
        """The SQL type that the first matching rule gives a column."""
        if declared is None:
            return None
        return next(filter(None, (rule.sql_for(name, declared) for rule in self.rules)), None)
