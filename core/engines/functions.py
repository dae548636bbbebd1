"""What each engine supplies."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.types import SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, col, cols, eq, select, sub

# The numbers of calculations: 38 digits, of which at most 18 are decimals.
DIGITS, DECIMALS = 38, 18
QUOTIENT_DIGITS = 16

# The columns of the queries that are given and returned.
KEY, AT, FIRST, LAST = "_vf_key", "_vf_at", "_vf_first", "_vf_last"
DRIVE = "_vf_driving_key"


def pointer(number: int) -> str:
    return f"_vf_pointer_{number}"


def _load_dates(number: int, history: Query) -> Expr:
    return sql.stage(f"load_dates_{number + 1}", history, "h")


class Functions(ABC):
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    @abstractmethod
    def row_hash(self, values: Iterable[tuple[Expr, SqlType]]) -> Expr:
        """53 bits or more, so well mixed that their sum notices values swapped between rows."""

    def latest(self, time: Expr) -> Expr:
        """For a window in the order of these times: the last one so far that is not NULL."""
        return sql.fn("MAX", time)

    def series(self, bounds: Query, period: str, limit: int) -> Query:
        """AT, for each day, week or month from FIRST to LAST of one row; at least up to `limit`."""
        moments = sql.fn("GENERATE_SERIES", col(FIRST), col(LAST), sql.interval(period))
        return select({AT: self._each(moments)}, sub(bounds, "b"))

    def _each(self, series: Expr) -> Expr:
        return series

    def as_of(self, keys: Query, histories: Sequence[Query], moments: Query) -> Query:
        """For each row of `keys` and each moment: the row, the moment as AT, and as each `pointer`
        the latest time of its KEY in that history which is not after the moment."""
        moment, key, joins, latest = col(AT, "m"), col(KEY, "k"), [], {}
        for number, history in enumerate(histories):
            alias, until = f"h{number}", sql.over(sql.fn("LEAD", col(AT)), [col(KEY)], [col(AT)])
            spans = select({**cols([KEY, AT]), LAST: until}, _load_dates(number, history))
            start, end = col(AT, alias), col(LAST, alias)
            lasts = sql.any_of(sql.is_null(end), sql.op(moment, "<", end))
            holds = sql.op(start, "<=", moment), lasts
            periods = sql.stage(f"periods_{number + 1}", spans, alias)
            joins.append(sql.join(periods, eq(col(KEY, alias), key), *holds, side="LEFT"))
            latest[pointer(number)] = start
        hub_keys, each_moment = sql.stage("hub_keys", keys, "k"), sql.join(sub(moments, "m"))
        return sql.extended(hub_keys, "k", {AT: moment, **latest}, each_moment, *joins)

    @abstractmethod
    def distinct_list(self, text: Expr, separator: str) -> Expr:
        """An aggregate: the distinct texts, joined in code point order."""

    @abstractmethod
    def divide(self, dividend: Expr, divisor: Expr) -> Expr:
        """Of two decimals: to 16 significant digits and 18 decimals, and NULL for a zero."""


class ListFunctions(Functions):
    """For an engine with lists, in which a key's times are searched without a join per moment."""

    @abstractmethod
    def time_list(self, time: Expr) -> Expr:
        """An aggregate: the times, for `latest_until`."""

    @abstractmethod
    def latest_until(self, times: Expr, moment: Expr) -> Expr:
        """The greatest of the times that is not after the moment, else NULL."""

    def as_of(self, keys: Query, histories: Sequence[Query], moments: Query) -> Query:
        listed = sql.stage("keys_with_dates", self.dialect.fence(self.listed(keys, histories)), "k")
        return self.searched(listed, keys.named_selects, len(histories), moments)

    def listed(self, keys: Query, histories: Sequence[Query]) -> Query:
        """The first half of `as_of`: each row of `keys` with a list of times per history."""
        joins, lists = [], {}
        for number, history in enumerate(histories):
            alias, times = f"h{number}", {KEY: col(KEY), AT: self.time_list(col(AT))}
            per_key = select(times, _load_dates(number, history), group_by=[col(KEY)])
            grouped = sql.stage(f"date_lists_{number + 1}", per_key, alias)
            joins.append(sql.join(grouped, eq(col(KEY, alias), col(KEY, "k")), side="LEFT"))
            lists[f"_vf_times_{number}"] = col(AT, alias)
        return sql.extended(sql.stage("hub_keys", keys, "k"), "k", lists, *joins)

    def searched(self, listed: Expr, kept: Iterable[str], histories: int, moments: Query) -> Query:
        """The second half, from rows of `listed` that are called `k`."""
        moment = col(AT, "m")
        latest = {
            pointer(number): self.latest_until(col(f"_vf_times_{number}", "k"), moment)
            for number in range(histories)
        }
        values = {**cols(kept, "k"), AT: moment, **latest}
        return select(values, listed, sql.join(sub(moments, "m")))
