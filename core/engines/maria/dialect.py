"""MariaDB's SQL. It means the same whether or not `sql_mode` has ANSI quotes and pipes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from vaultflow.core.engines.dialect import HAS_OFFSET, TRIMMED_HEX, Feature, marked
from vaultflow.core.engines.letters import DOTTED_I, FINAL_SIGMA, LONGER_CAPITALS
from vaultflow.core.engines.maria import types
from vaultflow.core.engines.maria.calls import CALLS, replaced
from vaultflow.core.engines.maria.joins import Joins, fenced
from vaultflow.core.engines.maria.windows import (
    extreme_by_order,
    windows_first,
    with_nulls_last,
    without_default,
)
from vaultflow.core.engines.translating import TranslatingDialect, relation_of
from vaultflow.core.model.types import FLOAT, NUMBERS, TEXT, TIMES, TIMESTAMP, Family, SqlType
from vaultflow.core.model.vault.settings import DIGEST_BYTES, Algorithm
from vaultflow.core.sql import trees
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change
from vaultflow.core.sql.tables import Column, Relation
from vaultflow.core.sql.trees import Expr, Operand, Query, case, cast_as, col, fn, op, select, sub

# Where `fail` leaves its message, since no error of MariaDB's quotes a long value.
FAILURE_VARIABLE = "@vaultflow_failure"

_MAX_CHARACTERS = 16_000
# No statement can handle a longer one.
_LONGEST_TEXT = 2**30 - 1


class MariaDialect(TranslatingDialect):
    name, title = "mysql", "MariaDB"
    lacks = frozenset({Feature.CONVERSIONS, Feature.FULL_JOINS, Feature.LONG_KEYS})
    max_name_bytes = 64
    max_digits = 65
    stores_rows = True
    reads_padded = False
    binary_type = "LONGBLOB"
    type_names = types.TYPE_NAMES
    calls = CALLS
    casts = {"TIMESTAMP": "DATETIME(6)"}
    exact_collation, unicode_collation = types.EXACT, "utf8mb4_uca1400_as_cs"
    # False if the server does not know the project's zone.
    has_zone = True
    # While one statement is rendered: the table that it deletes from or updates.
    _written: Relation | None = None

    def translate(self, node: Expr) -> Expr:
        match node:
            case exp.DPipe():
                return fn("CONCAT", node.this, node.expression)
            case exp.Window():
                return without_default(extreme_by_order(node))
            case exp.Order():
                return with_nulls_last(node)
            case exp.Subquery() if node.alias_column_names:
                named = exp.With(expressions=[exp.CTE(this=node.this, alias=node.args["alias"])])
                every = select([trees.STAR], trees.table(node.alias))
                return sub(exp.Select(**every.args, with_=named), node.alias)
            case exp.Table():
                return self._read(node)
            case exp.Select():
                joined = node if self.tables is None else Joins(self.tables).of_select(node)
                return windows_first(joined)
            case exp.Exists() if self.tables is not None:
                return Joins(self.tables).of_exists(node)
        return super().translate(node)

    def _read(self, node: exp.Table) -> Expr:
        """A table of another's making is read without its collations."""
        relation, alias = relation_of(node), node.alias_or_name
        stored = (self.tables or {}).get(relation)
        columns, collated = (stored.columns, stored.collated) if stored else ((), frozenset[str]())
        if relation != self._written and not collated:
            return node
        values = trees.cols(column.name for column in columns)
        values |= {name: self.uncollated(col(name)) for name in collated}
        named = [value.as_(name, quoted=True) for name, value in values.items()]
        rows = select(named or [trees.STAR], trees.table(relation))
        # A statement may read the table that it writes only through a copy.
        is_written = relation == self._written
        return trees.stage("copied_rows", fenced(rows), alias) if is_written else sub(rows, alias)

    # Types

    def native(self, sql_type: SqlType) -> SqlType:
        if sql_type.family is Family.TEXT:
            fits = (sql_type.length or 0) <= _MAX_CHARACTERS
            return replace(sql_type, length=sql_type.length if fits else None)
        return super().native(sql_type)

    def storable(self, columns: Sequence[Column], existing: Sequence[Column] = ()) -> list[Column]:
        return types.within_a_row(list(map(types.sized_digest, columns)), existing)

    def parse_type(self, spelling: str) -> SqlType:
        plain = spelling.partition(" COLLATE ")[0]
        found = types.WHOLE_NAMES.get(plain.lower()) or super().parse_type(plain)
        return replace(found, spelling=spelling)

    def type_sql(self, sql_type: SqlType) -> str:
        family, length = sql_type.family, self.native(sql_type).length
        if family in (Family.TEXT, Family.OTHER):
            written = sql_type.spelling or (f"VARCHAR({length})" if length else "LONGTEXT")
            is_other = sql_type.spelling and family is Family.OTHER
            is_settled = " COLLATE " in written.upper() or is_other
            return written if is_settled else f"{written} COLLATE {self.exact_collation}"
        if family in (Family.TIMESTAMP, Family.INSTANT) and not sql_type.spelling:
            return f"DATETIME({6 if sql_type.scale is None else sql_type.scale})"
        if family is Family.FLOAT and not sql_type.spelling:
            return "DOUBLE"  # A FLOAT is shown with six digits, and so loses some.
        return super().type_sql(sql_type)

    def cast(self, value: Operand, sql_type: SqlType) -> Expr:
        sql_type = self.native(replace(sql_type, spelling=None))
        match sql_type.family:
            case Family.TEXT | Family.OTHER:
                return cast_as(value, "CHAR")
            case Family.INTEGER:
                # A cast to SIGNED would overflow in silence.
                whole = cast_as(value, "DECIMAL(19,0)")
                return exp.Paren(this=exp.IntDiv(this=whole, expression=trees.lit(1)))
            case Family.DECIMAL:
                return cast_as(value, f"DECIMAL({sql_type.length},{sql_type.scale or 0})")
            case Family.BOOLEAN:
                return exp.Paren(this=op(value, "<>", 0))
            case Family.BINARY:
                return cast_as(value, "BINARY")
        return cast_as(value, self.type_sql(sql_type))

    def widened(self, value: Expr, source: SqlType, target: SqlType) -> Expr:
        is_whole = source.family is target.family is Family.INTEGER
        return value if is_whole else self.cast(value, target)

    def matched(self, number: Expr, source: SqlType, other: SqlType) -> Expr:
        # A join compares checksums of the texts first, and a double's has an exponent.
        if (source.family is Family.FLOAT) == (other.family is Family.FLOAT):
            return number
        exact = SqlType(Family.DECIMAL, self.max_digits, 30)
        return self.cast(number, FLOAT if other.family is Family.FLOAT else exact)

    def shortest(self, single: Expr) -> Expr:
        # Its text has only six digits, so more are tried until they give the same number back.
        double, narrow = self.cast(single, FLOAT), cast_as(single, "FLOAT")
        power = fn("FLOOR", fn("LOG10", fn("ABS", fn("NULLIF", double, 0))))
        tries = [self.cast(self.cast(narrow, TEXT), FLOAT)]
        for digits in (7, 8, 9):
            places = exp.Paren(this=op(digits - 1, "-", power))
            whole = cast_as(op(double, "*", fn("POW", 10, places)), "SIGNED")
            exponent = op(0, "-", cast_as(places, "SIGNED"))
            tries.append(self.cast(fn("CONCAT", whole, "e", exponent), FLOAT))
        same = ((trees.eq(cast_as(number, "FLOAT"), narrow), number) for number in tries[:-1])
        return case(*same, otherwise=tries[-1])

    def feed_value(self, column: Expr, live: SqlType, wanted: SqlType, label: str) -> Expr:
        def refusal(reason: str) -> Expr:
            return self.fail(trees.concat(f"{label} holds ", self.cast(column, TEXT), reason), live)

        if live.spelling and live.family in TIMES:
            # A cast would make NULL of 1950-06-00. Only all zeros are MariaDB's way to say no date.
            reason = (
                ", which is not a date\nCorrect it, or read the column as text, with "
                "CAST(... AS CHAR) in a query."
            )
            is_whole = trees.any_of(trees.is_null(column), fn("ISFINITE", column))
            is_zero = trees.eq(op(column, "+", 0), 0)
            return case((is_zero, exp.Null()), (is_whole, column), otherwise=refusal(reason))
        if live.spelling and live.family is Family.BOOLEAN and wanted.family not in NUMBERS:
            reason = (
                ", and a TINYINT(1) counts as a boolean\nIf it is a number, give the field the "
                "type `integer`."
            )
            is_number = trees.not_(trees.is_in(column, (0, 1)))
            return case((is_number, refusal(reason)), otherwise=column)
        return super().feed_value(column, live, wanted, label)

    def local(self, instant: Expr) -> Expr:
        if self.has_zone:
            return super().local(instant)
        problem = "the server does not know the project's time zone, to which "
        remedy = " must be moved\nLoad the zone tables with mariadb-tzinfo-to-sql."
        return self.fail(trees.concat(problem, instant, remedy), TIMESTAMP)

    def parse_moment(self, text: Expr) -> Expr:
        offset = r"\s*(Z|[-+]\d\d?(:?\d\d)?)\s*$"
        written = fn("REGEXP_REPLACE", fn("REGEXP_SUBSTR", text, offset), r"\s", "")
        signed = replaced(written, {"Z": "+0"})
        zone = fn("REGEXP_REPLACE", signed, r"^(.\d\d?):?(\d\d)?$", r"\1:0\2")
        clock = self.cast(self.without(text, offset), TIMESTAMP)
        moved = fn("CONVERT_TZ", clock, zone, exp.Var(this="@@time_zone"))
        # Beyond these years CONVERT_TZ gives its argument back.
        known = trees.all_of(op(fn("YEAR", clock), ">", 1970), op(fn("YEAR", clock), "<", 2038))
        problem = "' has an offset, and MariaDB moves only the years 1971 to 2037 between zones"
        message = trees.concat("'", text, f"{problem}\nGive the time without its offset.")
        zoned = case((known, self.local(moved)), otherwise=self.fail(message, TIMESTAMP))
        return case((self.matches(text, HAS_OFFSET), zoned), otherwise=self.cast(text, TIMESTAMP))

    # Expressions

    def uncollated(self, text: Expr) -> Expr:
        return cast_as(text, "CHAR")  # Which has the session's collation.

    def fence(self, query: Query) -> Query:
        return fenced(query)

    def fail(self, message: Expr, sql_type: SqlType) -> Expr:
        kept = exp.PropertyEQ(this=exp.Var(this=FAILURE_VARIABLE), expression=marked(message))
        overflow = fn("EXP", op(1000, "+", fn("CHAR_LENGTH", exp.Paren(this=kept))))
        return self.cast(overflow, sql_type)

    def matches(self, text: Expr, pattern: str) -> Expr:
        return exp.Paren(this=op(fn("REGEXP_INSTR", text, pattern), ">", 0))

    def without(self, text: Expr, pattern: str) -> Expr:
        return fn("REGEXP_REPLACE", text, pattern, "")

    def trim(self, text: Expr) -> Expr:
        return self.without(text, r"^[\x00-\x20]+|[\x00-\x20]+\z")

    def upper(self, text: Expr) -> Expr:
        return self._cased("UPPER", replaced(text, LONGER_CAPITALS))

    def lower(self, text: Expr) -> Expr:
        ended = fn("REGEXP_REPLACE", text, FINAL_SIGMA, r"\1ς\2")
        return self._cased("LOWER", replaced(ended, {DOTTED_I: DOTTED_I.lower()}))

    def _cased(self, function: str, text: Expr) -> Expr:
        rules = exp.Var(this=self.unicode_collation)
        return self.uncollated(fn(function, exp.Collate(this=text, expression=rules)))

    def timestamp_text(self, value: Expr) -> Expr:
        return fn("DATE_FORMAT", value, "%Y/%m/%d %H:%i:%s.%f")

    def utf8(self, text: Expr) -> Expr:
        return cast_as(text, "BINARY")

    def from_hex(self, text: Operand) -> Expr:
        # The length that MariaDB expects of UNHEX(LONGTEXT) overflows to 0, and the value is lost.
        return fn("UNHEX", text if isinstance(text, str) else fn("LEFT", text, _LONGEST_TEXT))

    def spell_bytes(self, binary: Expr, spellings: Sequence[str], *, trim: bool) -> Expr:
        pairs = self.to_hex(binary)
        if trim:
            pairs = fn("REGEXP_REPLACE", pairs, TRIMMED_HEX, r"\1")
        # Each byte gets a mark, which goes when it has been spelled.
        changes = {f"<{n:02x}": new for n, new in enumerate(spellings) if new != f"{n:02x}"}
        return replaced(fn("REGEXP_REPLACE", pairs, "..", r"<\0"), changes | {"<": ""})

    def digest(self, algorithm: Algorithm, value: Expr, *, binary: bool) -> Expr:
        if algorithm in ("md5", "sha1"):
            return fn(algorithm.upper(), value)
        return fn("SHA2", value, 8 * DIGEST_BYTES[algorithm])

    def dashed(self, hex_digest: Expr, size: int) -> Expr:
        words = (fn("SUBSTR", hex_digest, at + 1, 8) for at in range(0, 2 * size, 8))
        dotted = fn("CONCAT_WS", ".", *(fn("INET_NTOA", fn("CONV", w, 16, 10)) for w in words))
        return fn("NULLIF", fn("REPLACE", dotted, ".", "-"), "")

    def json_object(self, values: Mapping[str, tuple[Expr, SqlType]]) -> Expr:
        def exactly(value: Expr, sql_type: SqlType) -> Expr:
            if sql_type.family is Family.FLOAT and sql_type.length:
                return self.shortest(value)
            if sql_type.family is Family.TEXT:
                return self.uncollated(value)  # Two columns may have collations that clash.
            return self.cast(value, sql_type) if sql_type.family is Family.BOOLEAN else value

        pairs = ((name, exactly(*typed)) for name, typed in values.items())
        return self.uncollated(fn("JSON_OBJECT", *(part for pair in pairs for part in pair)))

    def json_field(self, document: Expr, name: str, sql_type: SqlType) -> Expr:
        path = f"$.{json.dumps(name, ensure_ascii=False)}"
        return self.uncollated(fn("JSON_VALUE", document, path))

    # Statements

    def primary_key_sql(self, columns: Sequence[Column]) -> str:
        if not any(types.prefixes(columns)):
            return super().primary_key_sql(columns)
        # A primary key would compare only their starts.
        return f"UNIQUE ({super().key_sql(columns)}) USING HASH"

    def key_sql(self, columns: Sequence[Column]) -> str:
        parts = zip(columns, types.prefixes(columns), strict=True)
        return ", ".join(self.quote(c.name) + (f"({n})" if n else "") for c, n in parts)

    def _matching_sql(self, change: Change, match: Expr) -> list[str]:
        own = self.among((self.tables or {}).values())
        own._written = change.table.relation
        joins, stored = Joins(own.tables or {}), trees.table(change.table.relation, TARGET)
        match = own.translated(match)
        delete = f"DELETE {self.quote(TARGET)} FROM"
        if change.rows is None:
            return [f"{delete} {self.as_it_is(stored)}\nWHERE {self.as_it_is(match)}"]
        rows = sub(own.translated(fenced(change.rows)), ROWS)
        sides = [rows, stored]
        if not joins.is_indexed(stored, match):
            rows, match = joins.probed(rows, match)
            sides = [stored, rows]
        joined = "\nSTRAIGHT_JOIN ".join(map(self.as_it_is, sides)) + f"\nON {self.as_it_is(match)}"
        if change.action == "remove":
            return [f"{delete} {joined}"]
        assignments = ", ".join(
            f"{self.render(col(change.table[name].name, TARGET))} = {self.render(col(name, ROWS))}"
            for name in change.columns
        )
        return [f"UPDATE {joined}\nSET {assignments}"]


class MySqlDialect(MariaDialect):
    """Only for reading feeds: MySQL cannot use a temporary table twice in one query."""

    title = "MySQL"
    exact_collation, unicode_collation = "utf8mb4_0900_bin", "utf8mb4_0900_as_cs"
