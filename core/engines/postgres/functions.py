"""The Business Vault's expressions on PostgreSQL."""

from collections.abc import Iterable

from sqlglot import exp

from vaultflow.core.engines.dialect import subscript
from vaultflow.core.engines.functions import DECIMALS, DIGITS, QUOTIENT_DIGITS, ListFunctions
from vaultflow.core.model.types import FLOAT, INTEGER, NUMBERS, TEXT, Family, SqlType
from vaultflow.core.sql.trees import (
    Expr,
    asc,
    cast_as,
    coalesce,
    col,
    fn,
    lit,
    op,
    scalar,
    select,
    sub,
)


class PostgresFunctions(ListFunctions):
    def row_hash(self, values: Iterable[tuple[Expr, SqlType]]) -> Expr:
        # A numeric hashes without its sign, and a bigint as its halves combined.
        cast = self.dialect.cast
        parts = (
            cast(v, TEXT) if t.family in {*NUMBERS, Family.OTHER} and not INTEGER.holds(t) else v
            for v, t in values
        )
        # A record's hash is linear in those of its columns, so it is hashed again. A double
        # keeps 53 of its bits, where a bigint would keep 32.
        linear = fn("HASH_RECORD_EXTENDED", fn("ROW", *parts), 0)
        return fn("HASHFLOAT8EXTENDED", cast(linear, FLOAT), 0)

    def time_list(self, time: Expr) -> Expr:
        return fn("ARRAY_AGG", exp.Order(this=time, expressions=[asc(time)]))

    def latest_until(self, times: Expr, moment: Expr) -> Expr:
        return subscript(times, fn("WIDTH_BUCKET", moment, times))

    def distinct_list(self, text: Expr, separator: str) -> Expr:
        exact = self.dialect.exact(self.dialect.cast(text, TEXT), TEXT)
        values = exp.Distinct(expressions=[exact])
        return fn("STRING_AGG", values, exp.Order(this=lit(separator), expressions=[asc(exact)]))

    def divide(self, dividend: Expr, divisor: Expr) -> Expr:
        exact = exp.Div(
            this=cast_as(dividend, "NUMERIC(120,80)"),
            expression=fn("NULLIF", divisor, 0),
            typed=True,
        )
        quotient = col("_vf_quotient")
        power = fn("FLOOR", fn("LOG", fn("NULLIF", fn("ABS", quotient), 0)))
        decimals = self.dialect.cast(op(QUOTIENT_DIGITS - 1, "-", coalesce(power, 0)), INTEGER)
        rounded = cast_as(fn("ROUND", quotient, decimals), f"NUMERIC({DIGITS},{DECIMALS})")
        once = self.dialect.fence(select({"_vf_quotient": exact}))
        return scalar(select([rounded], sub(once, "_vf_once")))
