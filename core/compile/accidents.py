"""Guards against a load that looks like an accident, for every layer."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from vaultflow.core.compile.context import Context
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.vault.tables import Reference, Satellite
from vaultflow.core.sql.pipeline import Guard, Step
from vaultflow.core.sql.trees import Query, all_of, col, op, select, stage

USUAL_DELETED_SHARE = USUAL_REJECTED_SHARE = 0.5
# A small table loses half of its rows on many an ordinary day.
FEW_ROWS = 20

DELETED_ROWS, STORED_ROWS = "rows to delete", "of"


def latest_date(context: Context) -> datetime:
    """A row dated after this would stay current, and block its key's loads until that time.

    A source whose clock is in another zone is ahead by less.
    """
    return context.now + timedelta(days=1)


def deletion_limit(table: Satellite | Reference, feeds: Sequence[Feed]) -> tuple[float | None, str]:
    """The table's max_deleted_share, else its feeds' highest, and the place to raise it."""
    if table.max_deleted_share is not None:
        return table.max_deleted_share, f"tables.{table.name}"
    stated = [feed.max_deleted_share for feed in feeds if feed.max_deleted_share is not None]
    return max(stated, default=None), f"feeds.{feeds[0].name}"


def refuse_empty(lost: Query, feed: Feed, problem: str, when: Query | None = None) -> Guard:
    """`lost` has a row if an empty delivery would delete any. `problem` follows the feed's name."""
    remedy = (
        "Check the extract. If it is right, run once with --allow-deletes, or set "
        f"feeds.{feed.name}.allow_empty in vaultflow.yaml."
    )
    problem = f"feed '{feed.name}' {problem}"
    return Guard(lost, problem, remedy, title="Refuse an empty delivery", when=when)


def may_delete_all(context: Context, share: float | None) -> bool:
    return context.allow_deletes or (share is not None and share >= 1)


def refuse_mass_deletion(
    context: Context,
    counts: Query,
    share: float | None,
    problem: str,
    place: str,
    when: Query | None = None,
) -> list[Step]:
    """Fail a load that takes away more than `share` of a table.

    Each row of `counts` has the columns DELETED_ROWS and STORED_ROWS, and any others that help
    the reader. `place` is the feed's or table's entry in vaultflow.yaml, such as `feeds.crm`.
    """
    if may_delete_all(context, share):
        return []
    limit = Decimal(str(USUAL_DELETED_SHARE if share is None else share))
    deleted = col(DELETED_ROWS, "n")
    too_many = all_of(
        op(deleted, ">=", FEW_ROWS), op(deleted, ">", op(col(STORED_ROWS, "n"), "*", limit))
    )
    shown = {name: col(name, "n") for name in counts.named_selects}
    section, _, name = place.partition(".")
    remedy = (
        "Check that the delivery is whole. If it is, run once with --allow-deletes (in a flow, "
        "allow_deletes). If that is usual here, add to vaultflow.yaml:\n"
        f"    {section}: {{{name}: {{max_deleted_share: 1}}}}"
    )
    query = select(shown, stage("counts", counts, "n"), where=too_many)
    problem += f": more than {float(limit) * 100:g}% of the table"
    return [Guard(query, problem, remedy, title="Refuse to delete much of the table", when=when)]
