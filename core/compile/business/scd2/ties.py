"""Refusing rows of which a table needs one, and which nothing puts in order."""

from collections.abc import Sequence

from vaultflow.core.compile.business.key_ranges import KeyFilter
from vaultflow.core.compile.business.scd2.events import Events
from vaultflow.core.engines.functions import KEY
from vaultflow.core.model.business.tables import IdentityMap, Scd2
from vaultflow.core.sql.pipeline import Guard, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, any_row, col, is_in, select, table


def keep_one_remedy(owner: Scd2 | IdentityMap, better: str, kept: str) -> str:
    return (
        f"{better} Or, to keep {kept}, add to vaultflow.yaml:\n"
        f"    tables: {{{owner.name}: {{conflicts: keep_one}}}}"
    )


def find_ties(
    inputs: Sequence[Events], keys: KeyFilter | None = None, when: Query | None = None
) -> list[Step]:
    title = "Find the keys that {} has twice at one time"
    return [
        Prepare(
            _tied_keys(own),
            own.repeated_keys(keys),
            title=title.format(own.input_.table),
            when=when,
            lookups=keys is not None and own.rows.query is None,
        )
        for own in inputs
    ]


def refuse_conflicts(events: Events) -> Guard:
    """Values are compared only for the keys that `find_ties` has found."""

    def is_tied(key: Expr) -> Expr:
        return is_in(key, select([col(KEY)], table(_tied_keys(events))))

    source = events.input_.table
    better = "Correct the rows, or follow a timestamp that tells them apart."
    return Guard(
        events.conflicting_rows(is_tied),
        f"{source} has different rows for one key and time, and nothing says which is newer",
        keep_one_remedy(events.timeline.table, better, "the one with the greatest values"),
        title=f"Check that those rows of {source} agree",
        when=any_row(_tied_keys(events)),
    )


def _tied_keys(events: Events) -> str:
    return f"_vf_tied_keys_{events.position + 1}"
