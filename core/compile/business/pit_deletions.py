"""How the pointers of a PIT table follow the status tables of its inputs.

Each status table gives two more histories to search: its deletions, and all statuses of the keys
that have one. An input is deleted at a snapshot if both searches find the same time.
"""

from collections.abc import Callable, Sequence

from vaultflow.core.compile.business.markers import WatchedInput
from vaultflow.core.compile.business.statuses import SAYS_DELETED, KeyTest, Statuses
from vaultflow.core.engines.functions import AT, KEY, pointer
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage


def status_dates(statuses: Sequence[Statuses], keys: KeyTest) -> list[Query]:
    """The two histories of each status table."""
    dates = []
    for own in statuses:
        changes = stage("statuses", own.changes(keys, own.was_deleted(own.watched.key)), "s")
        dates.append(select(cols([KEY, AT]), changes, where=col(SAYS_DELETED)))
        dates.append(select(cols([KEY, AT]), changes))
    return dates


def keys_with_rows(
    statuses: Sequence[Statuses],
    inputs: Sequence[WatchedInput],
    is_wanted: Callable[[Expr | None], Expr],
) -> list[Query]:
    """The keys that were ever deleted, and have a row or a status with a wanted load date."""
    if not statuses:
        return []
    wanted = (
        select({KEY: i.key}, i.rows.source("i"), where=is_wanted(i.load_date))
        for i in (*inputs, *(own.watched for own in statuses))
    )
    keys = stage("keys_with_later_rows", sql.union_all(wanted), "k")
    return [select(cols([KEY]), keys, where=own.was_deleted(col(KEY, "k"))) for own in statuses]


def values(statuses: Sequence[Statuses], pointers: list[Expr], has_flag: bool) -> list[Expr]:
    """The pointers, and any flag, from the `status_dates` that follow them in a row `r`."""
    deleted: dict[int, Expr] = {}
    for number, own in enumerate(statuses):
        times = (col(pointer(len(pointers) + 2 * number + n), "r") for n in (0, 1))
        is_last = all_of(sql.not_null(pointers[own.position]), eq(*times))
        deleted[own.position] = sql.coalesce(is_last, False)
    if has_flag:
        none_lives = (sql.any_of(sql.is_null(p), deleted.get(n)) for n, p in enumerate(pointers))
        return [*pointers, all_of(sql.any_of(*deleted.values()), *none_lives)]
    return [
        sql.case((sql.not_(deleted[n]), value)) if n in deleted else value
        for n, value in enumerate(pointers)
    ]
