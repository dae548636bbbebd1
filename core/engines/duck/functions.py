"""The Business Vault's expressions on DuckDB."""

from collections.abc import Iterable

from sqlglot import exp

from vaultflow.core.engines.dialect import subscript
from vaultflow.core.engines.duck.dialect import lambda_
from vaultflow.core.engines.functions import DECIMALS, DIGITS, QUOTIENT_DIGITS, ListFunctions
from vaultflow.core.model.types import TEXT, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, col

# Up to this length, reading a whole list is faster than searching it.
_SHORT_LIST = 32

# DuckDB divides decimals as doubles, so this is long division on their digits. Each list of one
# stands for a variable: the texts, their digits and magnitudes, and a quotient of 17 or 18 digits.
_DIVISION = " ".join(
    f"""list_transform(list_transform([list_transform(_vf_pair, lambda t: {{
        'digits': trim(replace(ltrim(t, '-'), '.', ''), '0'),
        'power': length(ltrim(replace(t, '.', ''), '-0')) - length(split_part(t, '.', 2)),
        'sign': CASE WHEN t LIKE '-%' THEN -1 ELSE 1 END}})],
    lambda p: {{
        'digits': rpad(p[1].digits, CAST(least(length(p[2].digits), 21) + 17 AS INTEGER), '0')
            ::HUGEINT // nullif(left(p[2].digits, 21), '')::HUGEINT,
        'power': p[1].power - p[2].power - 17,
        'sign': p[1].sign * p[2].sign}}),
    lambda q: CAST(
        CAST(q.sign * round(q.digits, CAST({QUOTIENT_DIGITS} - length(q.digits::TEXT) AS INTEGER))
            AS TEXT) || 'e' || q.power AS DECIMAL({DIGITS},{DECIMALS})))[1]""".split()
)


class DuckFunctions(ListFunctions):
    def row_hash(self, values: Iterable[tuple[Expr, SqlType]]) -> Expr:
        # A 128-bit number hashes as its halves combined, which 0 and -1 have in common.
        wide = (self.dialect.cast(v, TEXT) if t.family is Family.DECIMAL else v for v, t in values)
        return sql.fn("HASH", sql.fn("HASH", *wide))

    def latest(self, time: Expr) -> Expr:
        return exp.IgnoreNulls(this=exp.LastValue(this=time))

    def _each(self, series: Expr) -> Expr:
        return sql.fn("UNNEST", series)

    def time_list(self, time: Expr) -> Expr:
        return sql.fn("LIST_SORT", sql.fn("LIST", time))

    def latest_until(self, times: Expr, moment: Expr) -> Expr:
        # A binary search: each bit of the position is set if the time there is early enough.
        highest = sql.fn("FLOOR", sql.fn("LOG2", sql.fn("LEN", times)))
        bits = sql.fn("GENERATE_SERIES", sql.cast_as(highest, "BIGINT"), 0, -1)
        found = col("_vf_found")
        bit = exp.BitwiseLeftShift(this=sql.lit(1), expression=col("_vf_bit"))
        further = sql.op(found, "+", exp.Paren(this=bit))
        step = sql.case((sql.op(subscript(times, further), "<=", moment), further), otherwise=found)
        search = lambda_(["_vf_found", "_vf_bit"], step)
        searched = subscript(times, sql.fn("LIST_REDUCE", bits, search, sql.cast_as(0, "BIGINT")))
        is_early = lambda_(["_vf_time"], sql.op(col("_vf_time"), "<=", moment))
        early = sql.fn("LIST_FILTER", times, is_early)
        is_short = sql.op(sql.fn("LEN", times), "<=", _SHORT_LIST)
        return sql.case((is_short, sql.fn("LIST_EXTRACT", early, -1)), otherwise=searched)

    def distinct_list(self, text: Expr, separator: str) -> Expr:
        texts = sql.fn("LIST_SORT", sql.fn("LIST_DISTINCT", sql.fn("LIST", text)))
        return sql.fn("LIST_AGGREGATE", texts, "string_agg", separator)

    def divide(self, dividend: Expr, divisor: Expr) -> Expr:
        texts = (self.dialect.cast(side, TEXT) for side in (dividend, divisor))
        pair = sql.fn("LIST_VALUE", *texts)
        divided = lambda_(["_vf_pair"], exp.Var(this=_DIVISION))
        return subscript(sql.fn("LIST_TRANSFORM", sql.fn("LIST_VALUE", pair), divided), 1)
