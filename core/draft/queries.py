"""The draft's source SQL. People edit it, so it is plain text with few quotes."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlglot import Dialect as Syntax
from sqlglot.dialects.duckdb import DuckDB

from vaultflow.core.compile.hashing import encoded, fixed_digest
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.types import TEXT
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Attribute, Hub, Key, Link, Satellite, VaultTable
from vaultflow.core.sql.trees import lit, verbatim

_RESERVED = {*DuckDB.Generator.RESERVED_KEYWORDS, "user", "at", "by", "left", "right", "full"}
_RESERVED |= {word.lower() for word in DuckDB.Tokenizer.KEYWORDS if "_" in word}
_RESERVED |= {"like", "is", "join", "cross", "inner", "outer", "natural", "binary", "similar"}


@dataclass(frozen=True)
class Queries:
    vault: VaultModel
    dialect: Dialect
    name_case: str | None

    def name(self, name: str) -> str:
        spelled = self.dialect.spell(name, self.name_case)
        own = Syntax.get_or_raise(self.dialect.name)
        is_reserved = spelled in _RESERVED or spelled in own.generator_class.RESERVED_KEYWORDS
        is_plain = re.fullmatch(r"[a-z_][a-z0-9_]*", spelled) and not is_reserved
        return spelled if is_plain else self.dialect.quote(spelled)

    def column(self, alias: str, name: str) -> str:
        return f"{alias}.{self.name(name)}"

    def table(self, table: VaultTable) -> str:
        parts = filter(None, (self.vault.settings.schema_name, table.table_name))
        return ".".join(map(self.name, parts))

    def select(
        self, columns: Mapping[str, str], source: str, joins: Iterable[str], where: str | None
    ) -> str:
        items = (
            value if value.endswith(f".{self.name(name)}") else f"{value} AS {self.name(name)}"
            for name, value in columns.items()
        )
        lines = ["SELECT " + ",\n       ".join(items), f"FROM {source}", *joins]
        return "\n".join([*lines, *([f"WHERE {where}"] if where else [])])

    def latest(
        self,
        satellite: Satellite,
        alias: str,
        parent_alias: str,
        kind: str,
        *,
        counted: bool = False,
    ) -> str:
        """A join to the newest row of each of the satellite's grains, `counted` if asked."""
        hash_key, *_ = grain = self.vault.grain(satellite)
        newest_first = f"{self.name(self.vault.settings.load_date_column)} DESC"
        per_key = f"PARTITION BY {', '.join(map(self.name, grain))}"
        added = [f"ROW_NUMBER() OVER ({per_key} ORDER BY {newest_first}) AS newest_first"]
        if counted:
            added.append(f"COUNT(*) OVER ({per_key}) AS rows_of_key")
        columns = ",\n    ".join(added)
        return (
            f"{kind} (\n  SELECT *, {columns}\n"
            f"  FROM {self.table(satellite)}\n) {alias} ON {self.column(alias, hash_key)} = "
            f"{self.column(parent_alias, hash_key)} AND {alias}.newest_first = 1"
        )

    def changed_at(self, hub_alias: str, aliases: Iterable[str]) -> str:
        """When the vault last learned of a change to a member.

        A satellite's first row is no change: it describes a key that a fact may have named earlier.
        """
        load_date = self.vault.settings.load_date_column
        known_since = self.column(hub_alias, load_date)
        changes = (
            f"CASE WHEN {alias}.rows_of_key > 1 THEN {self.column(alias, load_date)} "
            f"ELSE {known_since} END"
            for alias in aliases
        )
        return f"GREATEST({', '.join([known_since, *changes])})"

    def still_delivered(self, satellite: Satellite, alias: str, parent_alias: str) -> str:
        """A join that leaves out the keys whose newest status is deleted."""
        status, status_table = satellite.status, satellite.status_table
        assert status is not None and status_table is not None
        join = self.latest(status_table, alias, parent_alias, "JOIN")
        if key := satellite.driving_key:
            join += f" AND {self.column(alias, key.name)} = {self.column('s', key.name)}"
        return f"{join} AND {self.column(alias, status.column)} = {self._listed([status.active])}"

    def same_part(self, key: Key, hub_alias: str, attribute: Attribute, alias: str) -> str:
        """A join condition on a part of a composite key, which may be NULL."""
        left = verbatim(self.column(hub_alias, key.name))
        right, sql_type = verbatim(self.column(alias, attribute.name)), key.type.stored()
        if key.type.kind is not attribute.type.kind:
            left, right = self.dialect.cast(left, TEXT), self.dialect.cast(right, TEXT)
            sql_type = TEXT
        return self.dialect.render(self.dialect.same_key(left, right, sql_type))

    def real_rows(self, hub: Hub, alias: str, conditions: Iterable[str]) -> str:
        on = " AND ".join(filter(None, (*conditions, self.is_real(hub, alias))))
        return f"LEFT JOIN {self.table(hub)} {alias} ON {on}"

    def is_real(self, table: Hub | Link, alias: str) -> str | None:
        """The condition that leaves out the vault's unknown and invalid records."""
        records = self.vault.settings.special_records
        texts = [r.hash_key if isinstance(table, Hub) else r.link_hash_key for r in records]
        if all(texts):
            return self._is_none_of(self.column(alias, table.hash_key), texts)
        # Their hash keys are computed, so their record sources have to tell.
        source = self.column(alias, self.vault.record_source_column(table))
        return f"COALESCE({source}, '') NOT IN ({self._listed(r.record_source for r in records)})"

    def _is_none_of(self, hash_key: str, configured: Iterable[str]) -> str | None:
        hashing = self.vault.settings.hashing
        keys = [encoded(hashing, fixed_digest(hashing, text)) for text in configured if text]
        if hashing.encoding == "binary":  # The engines spell bytes differently, but not their MD5.
            digest = self.dialect.digest("md5", verbatim(hash_key), binary=True)
            hash_key = self.dialect.render(digest)
        texts = [hashlib.md5(key).hexdigest() if isinstance(key, bytes) else key for key in keys]
        return f"{hash_key} NOT IN ({self._listed(texts)})" if texts else None

    def _listed(self, texts: Iterable[str]) -> str:
        return ", ".join(self.dialect.render(lit(text)) for text in texts)
