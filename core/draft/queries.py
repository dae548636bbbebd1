"""The draft's source SQL. People edit it, so it is plain text with few quotes."""

import hashlib
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import Dialect as Syntax
from sqlglot.dialects.duckdb import DuckDB

from vaultflow.core.compile.hashing import encoded, fixed_digest
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import BIGINT, TEXT, Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Attribute, Hub, Key, Link, VaultTable
from vaultflow.core.sql.names import Names
from vaultflow.core.sql.trees import lit, verbatim

_RESERVED = {*DuckDB.Generator.RESERVED_KEYWORDS, "user", "at", "by", "left", "right", "full"}
_RESERVED |= {word.lower() for word in DuckDB.Tokenizer.KEYWORDS if "_" in word}
_RESERVED |= {"like", "is", "join", "cross", "inner", "outer", "natural", "binary", "similar"}
# Those that sqlglot, which finds a query's tables, reads as no name.
_RESERVED |= {"alter", "between", "drop", "force", "insert", "install", "lock", "regexp", "revoke"}
_RESERVED |= {"rlike", "rollback", "uncache", "values", "xor"}


@dataclass(frozen=True)
class Spelling:
    """`written` is the vault with its variables unexpanded, so that the draft keeps them."""

    vault: VaultModel
    written: VaultModel
    dialect: Dialect
    name_case: str | None
    # Hop runs no Jinja, so its SQL has the tables' own names.
    has_templates: bool
    # In lower case: the tables of the project's other models.
    other_tables: Collection[str]

    def name(self, name: str) -> str:
        if "${" in name:  # Only the load knows what it stands for.
            return name
        spelled = self.dialect.spell(name, self.name_case)
        own = Syntax.get_or_raise(self.dialect.name)
        is_reserved = spelled in _RESERVED or spelled in own.generator_class.RESERVED_KEYWORDS
        is_plain = re.fullmatch(r"[a-z_][a-z0-9_]*", spelled) and not is_reserved
        return spelled if is_plain else self.dialect.quote(spelled)

    def column(self, alias: str, name: str) -> str:
        return f"{self.name(alias)}.{self.name(name)}"

    def text(self, value: str) -> str:
        return self.dialect.render(lit(value))

    def table(self, table: ModelTable, call: str = "ref") -> str:
        """A table of the vault, or of the draft itself."""
        is_raw = isinstance(table, VaultTable)
        if self.has_templates:
            is_ambiguous = is_raw and table.name.lower() in self.other_tables
            names = [self.vault.path.name, table.name] if is_ambiguous else [table.name]
            return f"{{{{ {call}({', '.join(map(repr, names))}) }}}}"
        if not is_raw:
            return self.name(table.table_name)
        own = self.written.find(table.name) or table
        parts = filter(None, (self.written.settings.schema_name, own.table_name))
        return ".".join(map(self.name, parts))

    def as_key(self, key: Key, held: Attribute | Key, value: str) -> str:
        """A satellite's value in the type of a hub's key. Blanks alone are no key."""
        is_text = held.type.kind is Kind.STRING
        if is_text and self.vault.settings.hashing.trim:
            value = f"NULLIF(TRIM({value}), '')"
        if key.type.kind is held.type.kind:
            return value
        wanted = TEXT if key.type.kind is Kind.STRING else key.type.stored()
        wanted = BIGINT if key.type.kind is Kind.INTEGER else wanted
        return self.dialect.render(self.dialect.cast(verbatim(value), wanted))

    def same_keys(self, hub: Hub, alias: str, values: Sequence[tuple[Attribute, str]]) -> list[str]:
        """That a satellite's values are a hub's keys, once both are as the hash takes them."""
        casing, conditions = self.vault.settings.hashing.casing, []
        for key, (held, value) in zip(hub.keys, values, strict=True):
            stored = self.as_key(key, key, self.column(alias, key.name))
            sides = [stored, self.as_key(key, held, value)]
            if casing != "none" and key.type.kind is Kind.STRING:
                sides = [f"{casing.upper()}({side})" for side in sides]
            if len(hub.keys) == 1:
                conditions.append(" = ".join(sides))
            else:  # A part of a composite key may be NULL.
                left, right = map(verbatim, sides)
                same = self.dialect.same_key(left, right, key.type.stored())
                conditions.append(self.dialect.render(same))
        return conditions

    def is_real(self, table: Hub | Link, alias: str) -> list[str]:
        """The condition that leaves out the vault's unknown and invalid records, if it has any."""
        records = self.vault.settings.special_records
        texts = [r.hash_key if isinstance(table, Hub) else r.link_hash_key for r in records]
        if all(texts):
            return self._is_none_of(self.column(alias, table.hash_key), texts) if texts else []
        # Their hash keys are computed, so their record sources have to tell.
        source = self.column(alias, self.vault.record_source_column(table))
        sources = ", ".join(self.text(record.record_source) for record in records)
        return [f"COALESCE({source}, '') NOT IN ({sources})"]

    def _is_none_of(self, hash_key: str, configured: Iterable[str]) -> list[str]:
        hashing = self.vault.settings.hashing
        keys = [encoded(hashing, fixed_digest(hashing, text)) for text in configured]
        if hashing.encoding == "binary":  # The engines spell bytes differently, but not their MD5.
            digest = self.dialect.digest("md5", verbatim(hash_key), binary=True)
            hash_key = self.dialect.render(digest)
        texts = [hashlib.md5(key).hexdigest() if isinstance(key, bytes) else key for key in keys]
        return [f"{hash_key} <> {self.text(text)}" for text in texts]


def indented(text: str) -> str:
    return textwrap.indent(text, "  ")


def first_of(values: Sequence[str]) -> str:
    return f"COALESCE({', '.join(values)})" if values[1:] else values[0]


def call(function: str, arguments: Sequence[str]) -> str:
    """With an argument on each line."""
    listed = ",\n".join(arguments)
    return f"{function}(\n{indented(listed)}\n)"


@dataclass
class Select:
    """A query, as its parts are collected."""

    sql: Spelling
    columns: dict[str, str] = field(default_factory=dict)
    # What follows FROM: the first table, and then the joins.
    tables: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    window: str | None = None
    # By name.
    stages: dict[str, str] = field(default_factory=dict)
    aliases: Names = field(default_factory=Names)

    def read(self, table: str, wish: str) -> str:
        """Gives its alias."""
        alias = self.aliases.new(wish)
        self.tables.append(self._named(table, alias))
        return alias

    def join(self, table: str, alias: str, conditions: Iterable[str], side: str = "LEFT") -> None:
        on = "\n  AND ".join(conditions)
        self.tables.append(f"{side} JOIN {self._named(table, alias)}\n  ON {on}")

    def _named(self, table: str, alias: str) -> str:
        return table if table == self.sql.name(alias) else f"{table} {self.sql.name(alias)}"

    def stage(self, wish: str, query: str) -> str:
        """Gives its name, which hides no table. One query is staged once."""
        for name, staged in self.stages.items():
            if staged == query:
                return name
        vault = self.sql.vault
        tables = (table.table_name for table in (*vault.tables, *vault.status_tables))
        name = Names([*tables, *self.stages]).new(wish)
        self.stages[name] = query
        return name

    def text(self) -> str:
        return with_stages(self.sql, self.stages, self.body())

    def body(self) -> str:
        name = self.sql.name
        items = ",\n".join(
            value if value.endswith(f".{name(column)}") else f"{value} AS {name(column)}"
            for column, value in self.columns.items()
        )
        lines = ["SELECT", indented(items), "FROM " + "\n".join(self.tables)]
        if self.where:
            lines.append("WHERE " + "\n  AND ".join(self.where))
        if self.window:
            lines.append(f"WINDOW w AS ({self.window})")
        return "\n".join(lines)


def with_stages(sql: Spelling, stages: Mapping[str, str], query: str) -> str:
    listed = (f"{sql.name(name)} AS (\n{indented(text)}\n)" for name, text in stages.items())
    return "WITH " + ",\n".join(listed) + f"\n{query}" if stages else query
