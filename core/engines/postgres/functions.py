"""The Business Vault's expressions on PostgreSQL."""

from collections.abc import Iterable

from sqlglot import exp

from vaultflow.core.engines.dialect import subscript
from vaultflow.core.engines.functions import DECIMALS, DIGITS, QUOTIENT_DIGITS, ListFunctions
from vaultflow.core.engines.postgres.dialect import computed_once
from vaultflow.core.model.types import FLOAT, INTEGER, NUMBERS, TEXT, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, col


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
        linear = sql.fn("HASH_RECORD_EXTENDED", sql.fn("ROW", *parts), 0)
        return sql.fn("HASHFLOAT8EXTENDED", cast(linear, FLOAT), 0)

    def time_list(self, time: Expr) -> Expr:
        return sql.fn("ARRAY_AGG", exp.Order(this=time, expressions=[sql.asc(time)]))

    def latest_until(self, times: Expr, moment: Expr) -> Expr:
        return subscript(times, sql.fn("WIDTH_BUCKET", moment, times))

    def distinct_list(self, text: Expr, separator: str) -> Expr:
        exact = self.dialect.exact(self.dialect.cast(text, TEXT), TEXT)
        values = exp.Distinct(expressions=[exact])
        in_order = exp.Order(this=sql.lit(separator), expressions=[sql.asc(exact)])
        return sql.fn("STRING_AGG", values, in_order)

    def divide(self, dividend: Expr, divisor: Expr) -> Expr:
        wide = sql.cast_as(dividend, "NUMERIC(120,80)")
        exact = exp.Div(this=wide, expression=sql.fn("NULLIF", divisor, 0), typed=True)
        quotient = col("_vf_quotient")
        power = sql.fn("FLOOR", sql.fn("LOG", sql.fn("NULLIF", sql.fn("ABS", quotient), 0)))
        places = sql.op(QUOTIENT_DIGITS - 1, "-", sql.coalesce(power, 0))
        decimals = self.dialect.cast(places, INTEGER)
        rounded = sql.cast_as(sql.fn("ROUND", quotient, decimals), f"NUMERIC({DIGITS},{DECIMALS})")
        return computed_once("_vf_quotient", exact, rounded)
