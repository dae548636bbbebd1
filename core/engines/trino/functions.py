"""The Business Vault's expressions on Trino."""

from collections.abc import Iterable
from math import isqrt

from sqlglot import exp

from vaultflow.core.engines import functions
from vaultflow.core.engines.functions import AT, DECIMALS, DIGITS, FIRST, LAST, QUOTIENT_DIGITS
from vaultflow.core.engines.trino.calls import array, function, let
from vaultflow.core.model.types import TEXT, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, col, select, sub

# A decimal has 38 digits here, so this is long division on the digits of two texts.
_DIVISION = " ".join(
    f"""transform(transform(transform(ARRAY[_vf_pair], t -> CAST(ROW(
        CAST(rpad(ltrim(regexp_replace(t[1], '[-.]'), '0'),
            least(length(trim(regexp_replace(t[2], '[-.]'), '0')), 21) + 17, '0') AS DECIMAL(38,0)),
        CAST(nullif(substr(trim(regexp_replace(t[2], '[-.]'), '0'), 1, 21), '') AS DECIMAL(38,0)),
        length(ltrim(regexp_replace(t[1], '[-.]'), '0')) - length(regexp_replace(t[1], '^[^.]*.?'))
          - length(ltrim(regexp_replace(t[2], '[-.]'), '0'))
          + length(regexp_replace(t[2], '^[^.]*.?')) - 17,
        IF((t[1] LIKE '-%') = (t[2] LIKE '-%'), 1, -1))
        AS ROW(a DECIMAL(38,0), b DECIMAL(38,0), power BIGINT, sign INTEGER))),
    p -> CAST(ROW(CAST((p.a - p.a % p.b) / p.b AS BIGINT), p.power, p.sign)
        AS ROW(digits BIGINT, power BIGINT, sign INTEGER))),
    q -> CAST(CAST(q.sign * round(CAST(q.digits AS DECIMAL(20,0)),
            CAST({QUOTIENT_DIGITS} - length(CAST(q.digits AS VARCHAR)) AS INTEGER)) AS VARCHAR)
        || 'e' || CAST(q.power AS VARCHAR) AS DECIMAL({DIGITS},{DECIMALS})))[1]""".split()
)


class TrinoFunctions(functions.ListFunctions):
    def row_hash(self, values: Iterable[tuple[Expr, SqlType]]) -> Expr:
        dialect = self.dialect
        texts = [
            dialect.to_hex(v) if t.family is Family.BINARY else dialect.cast(v, TEXT)
            for v, t in values
        ]
        spelled = dialect.utf8(sql.fn("json_format", sql.cast_as(array(texts), "JSON")))
        number = sql.fn("from_big_endian_64", sql.fn("xxhash64", spelled))
        return sql.cast_as(number, "DECIMAL(20,0)")  # A sum of BIGINTs would overflow.

    def series(self, bounds: Query, period: str, limit: int) -> Query:
        # One sequence has at most 10,000 numbers.
        side = isqrt(limit) + 1
        digits = f"UNNEST(sequence(0, {side - 1}))"
        numbers = [exp.Var(this=f"{digits} AS {name}(n)") for name in ("high", "low")]
        number = sql.op(sql.op(col("n", "high"), "*", side), "+", col("n", "low"))
        return select(
            {AT: sql.fn("date_add", period, number, col(FIRST))},
            sub(bounds, "b"),
            *map(sql.join, numbers),
            where=sql.op(number, "<=", sql.fn("date_diff", period, col(FIRST), col(LAST))),
        )

    def time_list(self, time: Expr) -> Expr:
        return sql.fn("array_agg", time)

    def latest_until(self, times: Expr, moment: Expr) -> Expr:
        early = function("_vf_time", sql.op(col("_vf_time"), "<=", moment))
        return sql.fn("array_max", sql.fn("filter", times, early))

    def distinct_list(self, text: Expr, separator: str) -> Expr:
        texts = sql.fn("array_sort", sql.fn("array_agg", exp.Distinct(expressions=[text])))
        return sql.fn("NULLIF", sql.fn("array_join", texts, separator), "")

    def divide(self, dividend: Expr, divisor: Expr) -> Expr:
        pair = array([self.dialect.cast(side, TEXT) for side in (dividend, divisor)])
        return let("_vf_pair", pair, exp.Var(this=_DIVISION))
