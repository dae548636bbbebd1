"""Keeping passwords out of a converted project. Each becomes a variable that the user sets."""

import re
from collections.abc import Mapping

from pydantic import SecretStr

from vaultflow.core.model.project import connections
from vaultflow.core.model.project.secrets import SECRET_NAME
from vaultflow.core.model.sources import FileSource, IcebergSource
from vaultflow.core.model.variables import Variables

_ONLY_VARIABLES = re.compile(r"(\$\{[^}]+\}|%%[\w.]+%%)*")
_SECRET_WORD = re.compile(r"passw|pwd|secret|token|credential|identified|key", re.IGNORECASE)
_ENCODED = ("Encrypted ", "AES ", "AES2 ")


class WithheldSecrets:
    """`names` are the variables whose values are not carried over."""

    def __init__(self, environments: list[Mapping[str, str]]) -> None:
        self.names: set[str] = set()
        self._environments = [Variables(values) for values in environments]
        for values in environments:
            self._find_among(values)

    def connection(self, connection: connections.Connection) -> connections.Connection:
        name, sql = connection.name, connection.on_connect
        return connection.but(
            password=self._variable(connection.password, name, "PASSWORD"),
            url=self.url(connection.url, name),
            options={
                key: self._variable(value, name, key) if _is_secret(key) else value
                for key, value in connection.options.items()
            },
            on_connect=self._variable(sql, name, "ON_CONNECT") if _SECRET_WORD.search(sql) else sql,
        )

    def iceberg(self, source: IcebergSource) -> IcebergSource:
        keys = self.s3_keys(source, source.table)
        return source.but(catalog_uri=self.url(source.catalog_uri, source.table), **keys)

    def s3_keys(self, source: IcebergSource | FileSource, owner: str) -> dict[str, SecretStr]:
        return {
            key: SecretStr(self._variable(secret.get_secret_value(), owner, key))
            for key in ("s3_access_key", "s3_secret_key")
            if (secret := getattr(source, key))
        }

    def url(self, url: str, owner: str) -> str:
        def replaced(found: re.Match[str]) -> str:
            password = self._variable(found[2] or found[4] or "", owner, "PASSWORD")
            return (found[1] or found[3]) + password

        return connections.URL_PASSWORD.sub(replaced, url)

    def public(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Call it once every connection and feed has been through."""
        self._find_among(variables)
        return {name: value for name, value in variables.items() if name not in self.names}

    def _find_among(self, variables: Mapping[str, str]) -> None:
        for name, value in variables.items():
            if _is_secret(name) or value.startswith(_ENCODED):
                self._withhold(f"${{{name}}}")
            for password in filter(None, connections.passwords_in(value)):
                self._withhold(password)
                if not _ONLY_VARIABLES.fullmatch(password):
                    self.names.add(name)

    def _withhold(self, text: str) -> None:
        for variables in self._environments:
            self.names |= variables.names_behind(text) - {"PROJECT_HOME"}

    def _variable(self, text: str, owner: str, part: str) -> str:
        if not text.removeprefix("Encrypted ").strip():
            return ""
        self._withhold(text)
        if _ONLY_VARIABLES.fullmatch(text):
            return text
        self.names.add(name := re.sub(r"[^A-Z0-9]", "_", f"{owner}_{part}".upper()))
        return f"${{{name}}}"


def _is_secret(name: str) -> bool:
    return bool(SECRET_NAME.search(name) or connections.SECRET_OPTION.search(name))
