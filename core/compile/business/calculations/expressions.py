"""Translating a calculation, so that it means the same on every engine."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from sqlglot import Dialect as Syntax
from sqlglot import Token, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from vaultflow.core.compile.business.calculations.dates import format_date, parse_date
from vaultflow.core.compile.business.calculations.values import Typed, Values, decimal_type
from vaultflow.core.model import types
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.types import BIGINT, BOOLEAN, TEXT, TIMESTAMP, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, all_of, eq

MAX_NODES = 50_000

_COMPARISONS = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_ALLOWED = (
    "Use CASE, comparisons, IN, BETWEEN, arithmetic, CAST, COALESCE, NVL, NULLIF, CONCAT, UPPER, "
    "LOWER, LENGTH, TRIM, SUBSTRING, CEIL, FLOOR, MD5, HEX, UNHEX, DATE_FORMAT and TO_DATE, or a "
    "SQL table."
)
_BLANKS = "".join(map(chr, range(1, 33)))
_LONGEST = 10**9


def translate(text: str, known: Mapping[str, Typed], values: Values) -> Typed:
    """`known` has the values that it may name. An error's text continues "calculation 'x' "."""
    try:
        result = _Translator(known, values).typed(_parse(text))
    except RecursionError:
        result = None
    # Some functions repeat their arguments, so nesting multiplies.
    if result is None or any(islice(result.value.walk(), MAX_NODES, None)):
        raise VaultflowError("is nested too deeply", "Split it into several calculations.")
    return result


def _parse(text: str) -> exp.Expr:
    syntax = Syntax()
    try:
        tokens: list[Token] = []
        for token in syntax.tokenize(text):
            after_colon = tokens and tokens[-1].token_type is TokenType.COLON
            if after_colon and token.token_type is TokenType.GT:
                tokens[-1].token_type = TokenType.DCOLON  # `:>` is another spelling of `::`.
            else:
                tokens.append(token)
        statements = syntax.parser().parse(tokens, text)
    except SqlglotError as failure:
        if isinstance(failure.__cause__, RecursionError):
            raise failure.__cause__ from None
        found = failure.errors[0] if isinstance(failure, ParseError) and failure.errors else {}
        near = f" near '{found['highlight']}'" if found.get("highlight") else ""
        raise VaultflowError(f"is not a valid expression{near}", "Correct its syntax.") from None
    if len(statements) != 1 or statements[0] is None:
        raise VaultflowError("is not one expression", "Keep exactly one.")
    return statements[0]


def _refuse(node: exp.Expr) -> VaultflowError:
    return VaultflowError(f"uses {node.sql()[:80]}, which calculations do not have", _ALLOWED)


@dataclass(frozen=True)
class _Translator:
    known: Mapping[str, Typed]
    values: Values

    def typed(self, node: exp.Expr) -> Typed:
        kind: Any = type(node)
        if kind in _COMPARISONS:
            return Typed(self._compare(node.this, _COMPARISONS[kind], node.expression), BOOLEAN)
        if kind in _ARITHMETIC:
            left, right = self.typed(node.this), self.typed(node.expression)
            return self.values.arithmetic(left, _ARITHMETIC[kind], right)
        parts = (self._atom, self._logic, self._choice, self._text, self._bytes, self._other)
        for translation in parts:
            if result := translation(node):
                return result
        raise _refuse(node)

    def _string(self, node: exp.Expr) -> Expr:
        return self.values.text(self.typed(node))

    def _compare(self, left: exp.Expr, operator: str, right: exp.Expr) -> Expr:
        sides = self.values.alike([self.typed(left), self.typed(right)])
        one, other = (self.values.dialect.exact(side.value, side.type or TEXT) for side in sides)
        return sql.op(one, operator, other)

    def _atom(self, node: exp.Expr) -> Typed | None:
        constant = self.values.dialect.constant
        match node:
            case exp.Paren():
                return self.typed(node.this)
            case exp.Null():
                return Typed(sql.lit(None), None)
            case exp.Boolean():
                return Typed(sql.lit(bool(node.this)), BOOLEAN)
            case exp.Literal() if node.is_string:
                return Typed(constant(node.name, TEXT), TEXT)
            case exp.Literal():
                number = Decimal(node.name)
                if abs(number.adjusted()) >= 38:
                    raise VaultflowError(
                        f"uses {node.name}, which has too many digits", "Round it."
                    )
                whole, _, decimals = f"{number:f}".partition(".")
                sql_type = decimal_type(len(decimals)) if decimals or len(whole) > 18 else BIGINT
                return Typed(constant(f"{number:f}", sql_type), sql_type)
            case exp.Column() if not node.table:
                if node.name.lower() not in self.known:
                    problem = f"uses '{node.name}', which is no column or earlier calculation"
                    raise VaultflowError(problem, choices(node.name, self.known, "columns"))
                return self.known[node.name.lower()]
        return None

    def _logic(self, node: exp.Expr) -> Typed | None:
        def flag(part: exp.Expr) -> Expr:
            return self.values.flag(self.typed(part))

        match node:
            case exp.And() | exp.Or():
                connect = all_of if isinstance(node, exp.And) else sql.any_of
                value = connect(flag(node.this), flag(node.expression))
            case exp.Not():
                value = sql.not_(flag(node.this))
            case exp.Is(expression=exp.Null()):
                value = sql.is_null(self.typed(node.this).value)
            case exp.Is(expression=exp.Boolean()):
                value = sql.same(flag(node.this), bool(node.expression.this))
            case exp.In() if node.expressions:
                value = sql.any_of(
                    *(self._compare(node.this, "=", item) for item in node.expressions)
                )
            case exp.Between() if not node.args.get("symmetric"):
                bounds = ((">=", node.args["low"]), ("<=", node.args["high"]))
                value = all_of(*(self._compare(node.this, *bound) for bound in bounds))
            case _:
                return None
        return Typed(sql.not_(value) if node.args.get("negate") else value, BOOLEAN)

    def _choice(self, node: exp.Expr) -> Typed | None:
        match node:
            case exp.Case():
                branches = [
                    (
                        self._compare(node.this, "=", branch.this)
                        if node.this
                        else self.values.flag(self.typed(branch.this)),
                        self.typed(branch.args["true"]),
                    )
                    for branch in node.args["ifs"]
                ]
                return self.values.choice(
                    branches, self.typed(node.args.get("default") or exp.Null())
                )
            case exp.Coalesce():
                items = self.values.alike([self.typed(n) for n in (node.this, *node.expressions)])
                return Typed(sql.coalesce(*(item.value for item in items)), items[0].type)
            case exp.Nullif():
                equal = self._compare(node.this, "=", node.expression)
                return self.values.choice(
                    [(equal, Typed(sql.lit(None), None))], self.typed(node.this)
                )
        return None

    def _text(self, node: exp.Expr) -> Typed | None:
        dialect = self.values.dialect
        match node:
            case exp.Concat():
                value = sql.concat(*map(self._string, node.expressions))
            case exp.DPipe():
                value = sql.concat(self._string(node.this), self._string(node.expression))
            case exp.Upper():
                value = dialect.upper(self._string(node.this))
            case exp.Lower():
                value = dialect.lower(self._string(node.this))
            case exp.Trim():
                sides = {"LEADING": "LTRIM", "TRAILING": "RTRIM"}
                function = sides.get(str(node.args.get("position")).upper(), "TRIM")
                removed = self._string(node.expression) if node.expression else sql.lit(_BLANKS)
                value = sql.fn(function, self._string(node.this), removed)
            case exp.Substring() if node.args.get("start"):
                value = self._substring(node)
            case exp.Length():
                return Typed(
                    dialect.cast(sql.fn("LENGTH", self._string(node.this)), BIGINT), BIGINT
                )
            case _:
                return None
        return Typed(value, TEXT)

    def _substring(self, node: exp.Expr) -> Expr:
        def within(number: Expr, least: int) -> Expr:
            limited = sql.case(
                (sql.op(number, "<", least), least),
                (sql.op(number, ">", _LONGEST), _LONGEST),
                otherwise=number,
            )
            return self.values.dialect.cast(limited, types.INTEGER)

        text, start = self._string(node.this), self.values.whole(self.typed(node.args["start"]))
        from_end = sql.op(sql.op(sql.fn("LENGTH", text), "+", start), "+", 1)
        arguments = [within(sql.case((sql.op(start, "<", 0), from_end), otherwise=start), 1)]
        if length := node.args.get("length"):
            arguments.append(within(self.values.whole(self.typed(length)), 0))
        return sql.fn("SUBSTR", text, *arguments)

    def _bytes(self, node: exp.Expr) -> Typed | None:
        if not isinstance(node, exp.MD5 | exp.Hex | exp.Unhex) or node.expression:
            return None
        dialect, argument = self.values.dialect, self.typed(node.this)
        binary, text = argument.family is Family.BINARY, self.values.text(argument)
        if isinstance(node, exp.MD5):
            return Typed(
                dialect.digest("md5", argument.value if binary else text, binary=binary), TEXT
            )
        if isinstance(node, exp.Unhex):
            padding = sql.case((eq(sql.op(sql.fn("LENGTH", text), "%", 2), 1), "0"), otherwise="")
            is_hex = sql.not_(dialect.matches(text, "[^0-9A-Fa-f]"))
            return Typed(
                dialect.from_hex(sql.case((is_hex, sql.concat(padding, text)))), types.BINARY
            )
        if argument.family is Family.INTEGER:
            digits = sql.fn("TO_HEX", self.values.whole(argument))
        else:
            digits = text if binary else dialect.to_hex(dialect.utf8(text))
        return Typed(sql.fn("UPPER", digits), TEXT)

    def _other(self, node: exp.Expr) -> Typed | None:
        values = self.values
        match node:
            case exp.Neg():
                return values.arithmetic(Typed(sql.lit(0), BIGINT), "-", self.typed(node.this))
            case exp.Ceil() | exp.Floor() if len(list(node.iter_expressions())) == 1:
                rounded = sql.fn(node.key.upper(), values.number(self.typed(node.this)).value)
                return Typed(values.dialect.cast(rounded, decimal_type(0)), decimal_type(0))
            case exp.Cast() if type(node) is exp.Cast and not node.args.get("format"):
                wanted = _cast_type(node.to)
                if wanted.family is Family.TEXT and wanted.length:
                    return Typed(sql.fn("LEFT", self._string(node.this), wanted.length), TEXT)
                return values.cast(self.typed(node.this), wanted)
            case exp.Anonymous(expressions=[value, exp.Literal(is_string=True) as pattern]):
                if node.name.upper() == "DATE_FORMAT":
                    moment = values.cast(self.typed(value), TIMESTAMP).value
                    return Typed(format_date(values.dialect, moment, pattern.name), TEXT)
                if node.name.upper() == "TO_DATE":
                    parsed = parse_date(values.dialect, self._string(value), pattern.name)
                    return Typed(parsed, TIMESTAMP)
        return None


def _cast_type(written: exp.DataType) -> SqlType:
    kinds = exp.DataType.Type
    sizes = [int(size.name) for size in written.expressions if size.name.isdecimal()]
    if written.this in exp.DataType.TEXT_TYPES:
        return SqlType(Family.TEXT, min(sizes[0], _LONGEST) if sizes else None)
    if written.this is kinds.DECIMAL:
        return decimal_type((*sizes, 0)[1] if sizes else 18)
    groups = (
        (exp.DataType.INTEGER_TYPES, BIGINT),
        ({kinds.FLOAT, kinds.DOUBLE}, types.FLOAT),
        ({kinds.BOOLEAN}, BOOLEAN),
        ({kinds.DATE}, types.DATE),
        ({kinds.TIMESTAMP, kinds.DATETIME}, TIMESTAMP),
        ({kinds.BINARY, kinds.VARBINARY}, types.BINARY),
    )
    for members, sql_type in groups:
        if written.this in members:
            return sql_type
    problem = f"casts to {written.sql()}, which calculations do not have"
    raise VaultflowError(
        problem, "Cast to text, a number, a boolean, a date, a timestamp or bytes."
    )
