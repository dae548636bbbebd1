"""DuckDB's SQL."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache

from sqlglot import exp

from vaultflow.core.engines.collations import CollatingDialect
from vaultflow.core.engines.dialect import TRIMMED_HEX, Dialect, Feature, marked, subscript
from vaultflow.core.engines.letters import FINAL_SIGMA, LONGER_CAPITALS
from vaultflow.core.model.types import Family, SqlType
from vaultflow.core.model.vault.settings import Algorithm
from vaultflow.core.sql import trees
from vaultflow.core.sql.trees import Expr, Operand, cast_as, col, concat, fn, op

# An in-memory database that a run attaches for its work tables and macros.
WORK_DATABASE = "vaultflow_work"
SHA512 = "vaultflow_sha512"

_MAX_DIGITS = 38


class DuckDialect(CollatingDialect):
    name, title = "duckdb", "DuckDB"
    lacks = frozenset({Feature.SHARED_WRITES})
    checks_keys_as_committed = True
    retypes_deleted_rows = True
    max_digits = _MAX_DIGITS
    limits_text = False
    max_name_bytes = 255
    stores_rows = False
    binary_type = "BLOB"
    byte_length = "STRLEN"
    type_names = {
        **Dialect.type_names,
        **dict.fromkeys(("tinyint", "utinyint"), SqlType(Family.INTEGER, 4)),
        "usmallint": SqlType(Family.INTEGER, 9),
        "uinteger": SqlType(Family.INTEGER, 18),
        "ubigint": SqlType(Family.DECIMAL, 20, 0),
        "hugeint": SqlType(Family.DECIMAL, _MAX_DIGITS, 0),
        "float": SqlType(Family.FLOAT, 6),
        "timestamp_s": SqlType(Family.TIMESTAMP, scale=0),
        "timestamp_ms": SqlType(Family.TIMESTAMP, scale=3),
        "timestamp_ns": SqlType(Family.TIMESTAMP),
    }

    # The file's own. A schema of the same name must be written with it.
    catalog: str | None = None

    def render(self, tree: Expr) -> str:
        sql = super().render(tree)
        # Searching the text is far quicker than walking every tree.
        if self.catalog and f'"{self.catalog.lower()}".' in sql.lower():
            return super().render(tree.transform(self._with_catalog))
        return sql

    def _with_catalog(self, node: Expr) -> Expr:
        if isinstance(node, exp.Table) and not node.catalog and self._is_ambiguous(node.db):
            node.set("catalog", trees.name(node.db))
        return node

    def _is_ambiguous(self, schema: str) -> bool:
        return self.catalog is not None and schema.lower() == self.catalog.lower()

    def create_schema_sql(self, schema: str) -> str:
        if self._is_ambiguous(schema):
            return f"CREATE SCHEMA IF NOT EXISTS {self.quote(schema)}.{self.quote(schema)}"
        return super().create_schema_sql(schema)

    def view_query(self, sql: str) -> str:
        # DuckDB takes its own catalog out of a view's names, but leaves a query in a text alone.
        unquoted = sql.replace('"', "").lower()
        if self.catalog and f"{self.catalog}.{self.catalog}.".lower() in unquoted:
            return f"SELECT * FROM {self.render(fn('query', sql))}"
        return sql

    def uncollated(self, text: Expr) -> Expr:
        return exp.Collate(this=exp.Paren(this=text), expression=trees.name("binary"))

    def fingerprint(self, key: Expr, sql_type: SqlType) -> Expr:
        return fn("HASH", key)

    def fail(self, message: Expr, sql_type: SqlType) -> Expr:
        return fn("ERROR", marked(message))

    def matches(self, text: Expr, pattern: str) -> Expr:
        return fn("REGEXP_MATCHES", text, pattern)

    def trim(self, text: Expr) -> Expr:
        return _macro("trim_key", text)

    def upper(self, text: Expr) -> Expr:
        return _macro("upper_key", text)

    def lower(self, text: Expr) -> Expr:
        return _macro("lower_key", text)

    def timestamp_text(self, value: Expr) -> Expr:
        return fn("STRFTIME", value, "%Y/%m/%d %H:%M:%S.%f")

    def utf8(self, text: Expr) -> Expr:
        return fn("ENCODE", text)

    def from_hex(self, text: Operand) -> Expr:
        return fn("UNHEX", text)

    def spell_bytes(self, binary: Expr, spellings: Sequence[str], *, trim: bool) -> Expr:
        pairs = fn("HEX", binary)
        if trim:
            pairs = fn("REGEXP_EXTRACT", pairs, TRIMMED_HEX, 1)
        byte = cast_as(concat("0x", col("_vf_pair")), "INTEGER")
        spelling = subscript(fn("STRING_SPLIT", " ".join(spellings), " "), op(byte, "+", 1))
        listed = fn("REGEXP_EXTRACT_ALL", pairs, "..")
        spelled = fn("LIST_TRANSFORM", listed, lambda_(["_vf_pair"], spelling))
        return fn("ARRAY_TO_STRING", spelled, "")

    def digest(self, algorithm: Algorithm, value: Expr, *, binary: bool) -> Expr:
        if algorithm == "sha512":
            return fn(SHA512, value if binary else self.utf8(value))
        return fn(algorithm.upper(), value)

    def dashed(self, hex_digest: Expr, size: int) -> Expr:
        return _macro(f"dashed_{size}", hex_digest)

    def json_object(self, values: Mapping[str, tuple[Expr, SqlType]]) -> Expr:
        pairs = (part for name, (value, _) in values.items() for part in (name, value))
        return cast_as(fn("JSON_OBJECT", *pairs), "TEXT")

    def json_field(self, document: Expr, name: str, sql_type: SqlType) -> Expr:
        if sql_type.family is Family.DECIMAL:  # Its JSON reader would make a double of it.
            key = re.escape(json.dumps(name, ensure_ascii=False))
            digits = fn("regexp_extract", document, f'[{{,]{key}:"?([^,}}"]*)', 1)
            return fn("NULLIF", fn("NULLIF", digits, "null"), "")
        pointer = "/" + name.replace("~", "~0").replace("/", "~1")
        return fn("json_extract_string", document, pointer)


@cache
def dialect_for(catalog: str) -> DuckDialect:
    dialect = DuckDialect()
    dialect.catalog = catalog
    return dialect


def _macro(name: str, argument: Expr) -> Expr:
    return exp.Dot(this=exp.Var(this=WORK_DATABASE), expression=fn(name, argument))


def lambda_(parameters: Sequence[str], result: Expr) -> Expr:
    return exp.Lambda(this=result, expressions=list(map(trees.name, parameters)), colon=True)


@cache
def macro_definitions() -> list[str]:
    """The expressions that would make the staged SQL unreadable if it spelled them out."""
    # As two texts, since a map of constants is slow to bind in every statement.
    capitals = " ".join(LONGER_CAPITALS.values())
    longer, final_sigma = "".join(LONGER_CAPITALS), FINAL_SIGMA.replace("'", "''")
    bodies = {
        "trim_key": r"""CASE WHEN ascii(x) > 32 AND ascii(x[-1]) > 32 THEN x
            ELSE regexp_replace(x, '^[\x00-\x20]+|[\x00-\x20]+$', '', 'g') END""",
        "upper_key": f"""CASE WHEN NOT regexp_matches(x, '[{longer}]') THEN upper(x)
            ELSE list_aggregate(list_transform(regexp_extract_all(x, '(?s).'), lambda c:
                coalesce(string_split('{capitals}', ' ')[strpos('{longer}', c)], upper(c))),
                'string_agg', '') END""",
        "lower_key": rf"""lower(replace(regexp_replace(x, '{final_sigma}', '\1ς\2', 'g'),
            'İ', 'i' || chr(775)))""",
        **{f"dashed_{size}": _dashed(size) for size in (16, 20, 32, 64)},
    }
    return [f"CREATE MACRO {WORK_DATABASE}.{name}(x) AS {body}" for name, body in bodies.items()]


def _dashed(size: int) -> str:
    # Each list of one stands for a variable, so that the digest is computed and parsed only once.
    words = ", ".join(f"('0x' || substr(h, {8 * w + 1}, 8))::UINTEGER" for w in range(size // 4))
    numbers = ", ".join(f"(n[{i // 4 + 1}] >> {24 - 8 * (i % 4)}) & 255" for i in range(size))
    return (
        f"list_transform(list_transform([x], lambda h: [{words}]), "
        f"lambda n: CASE WHEN n[1] IS NOT NULL THEN concat_ws('-', {numbers}) END)[1]"
    )
