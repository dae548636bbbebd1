"""The Business Vault's expressions on MariaDB."""

from collections.abc import Iterable

from sqlglot import exp

from vaultflow.core.engines import functions
from vaultflow.core.engines.functions import AT, DECIMALS, DIGITS, FIRST, LAST, Functions
from vaultflow.core.model.types import BIGINT, TEXT, TIMESTAMP, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, col, select, sub, table

# A quotient has four decimals more than its dividend, and at most 38.
_DIVIDEND_DECIMALS, _QUOTIENT_DECIMALS = 34, 38


class MariaFunctions(Functions):
    def row_hash(self, values: Iterable[tuple[Expr, SqlType]]) -> Expr:
        cast = self.dialect.cast

        def text(value: Expr, family: Family) -> Expr:
            if family is Family.BINARY:
                return self.dialect.to_hex(value)
            return cast(value, TIMESTAMP) if family is Family.TIMESTAMP else value

        quoted = (sql.fn("QUOTE", text(value, own.family)) for value, own in values)
        joined = sql.fn("CONCAT", *quoted)
        return cast(sql.fn("CONV", sql.fn("LEFT", sql.fn("MD5", joined), 15), 16, 10), BIGINT)

    def series(self, bounds: Query, period: str, limit: int) -> Query:
        unit, number = exp.Var(this=period.upper()), col("seq", "n")
        steps = sql.fn("TIMESTAMPDIFF", unit, col(FIRST), col(LAST))
        return select(
            {AT: sql.fn("TIMESTAMPADD", unit, number, col(FIRST))},
            sub(bounds, "b"),
            sql.join(table(f"seq_0_to_{limit}", "n")),
            where=sql.op(number, "<=", steps),
        )

    def distinct_list(self, text: Expr, separator: str) -> Expr:
        distinct = exp.Distinct(expressions=[text])
        in_order = exp.Order(this=distinct, expressions=[sql.asc(text, nulls_first=True)])
        return exp.GroupConcat(this=in_order, separator=sql.lit(separator))

    def divide(self, dividend: Expr, divisor: Expr) -> Expr:
        wide = sql.cast_as(dividend, f"DECIMAL(65,{_DIVIDEND_DECIMALS})")
        exact = exp.Div(this=wide, expression=sql.fn("NULLIF", divisor, 0), safe=True)
        quotient = sql.cast_as(exact, f"DECIMAL(65,{_QUOTIENT_DECIMALS})")
        digits = self.dialect.without(self.dialect.cast(quotient, TEXT), r"^[-0.]+|\.")
        most = functions.QUOTIENT_DIGITS + _QUOTIENT_DECIMALS
        decimals = sql.op(most, "-", sql.fn("LENGTH", digits))
        return sql.cast_as(sql.fn("ROUND", quotient, decimals), f"DECIMAL({DIGITS},{DECIMALS})")
