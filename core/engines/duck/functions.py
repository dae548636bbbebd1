"""The Business Vault's expressions on DuckDB."""

from collections.abc import Iterable

from sqlglot import exp

from vaultflow.core.engines.dialect import subscript
from vaultflow.core.engines.functions import DECIMALS, DIGITS, QUOTIENT_DIGITS, ListFunctions
from vaultflow.core.model.types import TEXT, Family, SqlType
from vaultflow.core.sql import trees
from vaultflow.core.sql.trees import (
    Expr,
    case,
    cast_as,
    col,
    fn,
    lit,
    op,
    verbatim,
)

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
        return fn("HASH", fn("HASH", *wide))

    def latest(self, time: Expr) -> Expr:
        return exp.IgnoreNulls(this=exp.LastValue(this=time))

    def _each(self, series: Expr) -> Expr:
        return fn("UNNEST", series)

    def time_list(self, time: Expr) -> Expr:
        return fn("LIST_SORT", fn("LIST", time))

    def latest_until(self, times: Expr, moment: Expr) -> Expr:
        # A binary search: each bit of the position is set if the time there is early enough.
        bits = fn(
            "GENERATE_SERIES", cast_as(fn("FLOOR", fn("LOG2", fn("LEN", times))), "BIGINT"), 0, -1
        )
        found = col("_vf_found")
        further = op(
            found, "+", exp.Paren(this=exp.BitwiseLeftShift(this=lit(1), expression=col("_vf_bit")))
        )
        step = case((op(subscript(times, further), "<=", moment), further), otherwise=found)
        search = _lambda(["_vf_found", "_vf_bit"], step)
        searched = subscript(times, fn("LIST_REDUCE", bits, search, cast_as(0, "BIGINT")))
        early = fn("LIST_FILTER", times, _lambda(["_vf_time"], op(col("_vf_time"), "<=", moment)))
        is_short = op(fn("LEN", times), "<=", _SHORT_LIST)
        return case((is_short, fn("LIST_EXTRACT", early, -1)), otherwise=searched)

    def distinct_list(self, text: Expr, separator: str) -> Expr:
        texts = fn("LIST_SORT", fn("LIST_DISTINCT", fn("LIST", text)))
        return fn("LIST_AGGREGATE", texts, "string_agg", separator)

    def divide(self, dividend: Expr, divisor: Expr) -> Expr:
        pair = fn("LIST_VALUE", *(self.dialect.cast(side, TEXT) for side in (dividend, divisor)))
        divided = _lambda(["_vf_pair"], verbatim(_DIVISION))
        return subscript(fn("LIST_TRANSFORM", fn("LIST_VALUE", pair), divided), 1)


def _lambda(parameters: list[str], result: Expr) -> Expr:
    return exp.Lambda(this=result, expressions=list(map(trees.name, parameters)), colon=True)
