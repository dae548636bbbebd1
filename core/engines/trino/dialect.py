"""Trino's SQL, for Iceberg tables."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce

from sqlglot import exp

from vaultflow.core.engines.dialect import HAS_OFFSET, TRIMMED_HEX, Command, Feature, marked
from vaultflow.core.engines.letters import DOTTED_I, FINAL_SIGMA, LONGER_CAPITALS
from vaultflow.core.engines.translating import TranslatingDialect, relation_of
from vaultflow.core.engines.trino import deferred
from vaultflow.core.engines.trino.calls import CALLS, array, function, let
from vaultflow.core.model.types import BINARY, FLOAT, TEXT, TIMES, TIMESTAMP, Family, SqlType
from vaultflow.core.model.vault.settings import Algorithm
from vaultflow.core.sql import trees
from vaultflow.core.sql.pipeline import Change, Prepare
from vaultflow.core.sql.regexes import Flavour
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import Expr, Operand, case, cast_as, coalesce, col, eq, fn, op, table

_SPELLINGS = {
    Family.TEXT: "VARCHAR",
    Family.OTHER: "VARCHAR",
    Family.FLOAT: "DOUBLE",
    Family.TIMESTAMP: "TIMESTAMP(6)",
    Family.INSTANT: "TIMESTAMP(6) WITH TIME ZONE",
}
_SMALLINT = SqlType(Family.INTEGER, 4)
_SOME_VALUE: dict[Family, str | bytes] = {Family.BINARY: b"", **dict.fromkeys(TIMES, "2000-01-01")}


class TrinoDialect(TranslatingDialect):
    name, title = "trino", "Trino"
    script_note = (
        "Trino has no temporary tables, and commits each statement. So each _vf_ table is made "
        "under a name of its own, which starts with vaultflow_work_, and is dropped at the end. "
        'A table named "vf ..." is the stored one with the changes so far. A query is sent behind '
        "a WITH clause that defines these names. The last statements write the stored tables, "
        "and leave out the _vf_ tables that were skipped or are empty."
    )
    lacks = frozenset(Feature) - {
        Feature.FULL_JOINS,
        Feature.LONG_KEYS,
        Feature.NUL_IN_TEXT,
        Feature.SHARED_WRITES,
    }
    max_name_bytes = 128
    max_digits = 38
    limits_text = False
    stores_rows = False
    limits_stages = True
    binary_type = "VARBINARY"
    type_names = {**TranslatingDialect.type_names, "tinyint": _SMALLINT, "varbinary": BINARY}
    # Joni reads \xHH as a byte, and has no escape for a character beyond U+FFFF.
    regex_flavour = Flavour(escape=lambda code: rf"\u{code:04X}" if code <= 0xFFFF else chr(code))
    calls = CALLS
    casts = {"TIMESTAMP": "TIMESTAMP(6)"}

    def translate(self, node: Expr) -> Expr:
        if isinstance(node, exp.TableAlias) and node.name:
            node.set("this", trees.name(deferred.unshadowed(node.name)))
        if isinstance(node, exp.Column) and node.table:
            node.set("table", trees.name(deferred.unshadowed(node.table)))
        if isinstance(node, exp.Table) and (relation := relation_of(node)) in self.changed:
            return table(deferred.as_changed(relation), node.alias_or_name)
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Var):
            # sqlglot looks into every subquery for Trino, and a user's is only text.
            return exp.Table(this=exp.Paren(this=node.this), alias=node.args["alias"])
        return super().translate(node)

    def fold(self, name: str) -> str:
        return name.lower()

    def spell(self, name: str, name_case: str | None) -> str:
        return name.lower()  # With quotes or without.

    # Types

    def native(self, sql_type: SqlType) -> SqlType:
        if sql_type.family is Family.INTEGER:
            return replace(sql_type, length=max(sql_type.length or 18, 9))
        return super().native(sql_type)

    def type_sql(self, sql_type: SqlType) -> str:
        if sql_type.spelling or (sql_type.family is Family.FLOAT and sql_type.length):
            return super().type_sql(sql_type)
        if sql_type.family is Family.TIMESTAMP and sql_type.scale is not None:
            return super().type_sql(sql_type)
        usual = super().type_sql(sql_type).replace("NUMERIC", "DECIMAL")
        return _SPELLINGS.get(sql_type.family, usual)

    def cast(self, value: Operand, sql_type: SqlType) -> Expr:
        # A cast to VARCHAR(n) would cut.
        return cast_as(value, self.type_sql(TEXT if sql_type.family is Family.TEXT else sql_type))

    def local(self, instant: Expr) -> Expr:
        return self.cast(fn("at_timezone", instant, fn("current_timezone")), TIMESTAMP)

    def parse_moment(self, text: Expr) -> Expr:
        plain = fn("trim", fn("translate", text, "T/", " -"))
        zoned = self.local(self.cast(plain, SqlType(Family.INSTANT)))
        return case((self.matches(text, HAS_OFFSET), zoned), otherwise=self.cast(plain, TIMESTAMP))

    def shortest(self, single: Expr) -> Expr:
        # A cast to text would round it to seven digits.
        return self.cast(self.java_text(single), FLOAT)

    def java_text(self, double: Expr) -> Expr:
        return case((trees.not_null(double), fn("format", "%s", double)))

    # Expressions

    def uncollated(self, text: Expr) -> Expr:
        return self.cast(text, TEXT)

    def same_key(self, left: Expr, right: Expr, sql_type: SqlType) -> Expr:
        # Only `=` joins by hashing.
        if sql_type.family is Family.OTHER:
            return trees.same(left, right)

        def filled(value: Expr) -> Expr:
            if sql_type.family is Family.FLOAT:  # So that NaN equals itself, and -0 equals 0.
                return coalesce(fn("to_ieee754_64", op(value, "+", 0)), self.from_hex(""))
            some = _SOME_VALUE.get(sql_type.family, 0)
            return coalesce(value, self.constant(some, sql_type))

        return trees.all_of(eq(filled(left), filled(right)), trees.same(left, right))

    def fail(self, message: Expr, sql_type: SqlType) -> Expr:
        return self.cast(fn("fail", marked(message)), sql_type)

    def matches(self, text: Expr, pattern: str) -> Expr:
        return fn("regexp_like", text, pattern)

    def without(self, text: Expr, pattern: str) -> Expr:
        return fn("regexp_replace", text, pattern)

    def is_plain(self, text: Expr) -> Expr:
        return self.matches(text, r"\A[!-~]([ -~]*[!-~])?\z")

    def trim(self, text: Expr) -> Expr:
        return self.without(text, r"\A[\x00-\x20]+|[\x00-\x20]+\z")

    def upper(self, text: Expr) -> Expr:
        letters = "".join(LONGER_CAPITALS)
        position = fn("strpos", letters, _FOUND)
        longer = fn("split_part", " ".join(LONGER_CAPITALS.values()), " ", position)
        return fn("UPPER", _each_match(text, f"([{letters}])", longer))

    def lower(self, text: Expr) -> Expr:
        ended = fn("regexp_replace", text, FINAL_SIGMA, "$1ς$2")
        return fn("LOWER", fn("replace", ended, DOTTED_I, DOTTED_I.lower()))

    def timestamp_text(self, value: Expr) -> Expr:
        return fn("translate", self.cast(self.cast(value, TIMESTAMP), TEXT), "-", "/")

    def utf8(self, text: Expr) -> Expr:
        return fn("to_utf8", text)

    def to_hex(self, binary: Expr) -> Expr:
        return fn("LOWER", fn("to_hex", binary))

    def from_hex(self, text: Operand) -> Expr:
        return fn("from_hex", text)

    def spell_bytes(self, binary: Expr, spellings: Sequence[str], *, trim: bool) -> Expr:
        pairs = self.to_hex(binary)
        if trim:
            pairs = fn("regexp_extract", pairs, TRIMMED_HEX, 1)
        position = op(fn("from_base", _FOUND, 16), "+", 1)
        return _each_match(pairs, "(..)", fn("split_part", " ".join(spellings), " ", position))

    def digest(self, algorithm: Algorithm, value: Expr, *, binary: bool) -> Expr:
        return self.to_hex(fn(algorithm, value if binary else self.utf8(value)))

    def dashed(self, hex_digest: Expr, size: int) -> Expr:
        # Four bytes at a time, as an address spells them.
        words = (fn("substr", col("_vf_digest"), at + 1, 4) for at in range(0, size, 4))
        dotted = [self.cast(cast_as(word, "IPADDRESS"), TEXT) for word in words]
        joined = reduce(lambda left, right: trees.concat(left, ".", right), dotted)
        return let("_vf_digest", self.from_hex(hex_digest), fn("replace", joined, ".", "-"))

    def json_object(self, values: Mapping[str, tuple[Expr, SqlType]]) -> Expr:
        keys = array([trees.lit(name) for name in values])
        items = array([cast_as(value, "JSON") for value, _ in values.values()])
        return fn("json_format", cast_as(fn("map", keys, items), "JSON"))

    def json_field(self, document: Expr, name: str, sql_type: SqlType) -> Expr:
        return fn("json_extract_scalar", document, f"$[{json.dumps(name, ensure_ascii=False)}]")

    # Statements

    def commands(self, step: Prepare | Change, number: int = 0) -> list[Command]:
        if isinstance(step, Change):
            return list(deferred.fill_for(step, number, self))
        query = self.render(step.query)
        shown = deferred.creation_sql(self.quote(step.name), query)
        return [deferred.Fill(shown, step.name, query=query)]

    def deferred_sql(self, commands: Iterable[Command]) -> dict[str, str]:
        due: dict[Relation, deferred.Pending] = {}
        for fill in commands:
            if isinstance(fill, deferred.Deferred):
                new = deferred.Pending(fill.table, TrinoDialect())
                due.setdefault(fill.table.relation, new).add(fill.effect, fill.work_table)
        return {
            f"Write to {pending.table.relation}": pending.statement("/* its stored properties */")
            for pending in deferred.in_write_order(due.values())
        }


_FOUND = fn("element_at", col("_vf_groups"), 1)


def _each_match(text: Expr, pattern: str, replacement: Expr) -> Expr:
    return fn("regexp_replace", text, pattern, function("_vf_groups", replacement))
