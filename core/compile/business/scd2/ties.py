"""Refusing rows of which a table needs one, and which nothing puts in order."""

from collections.abc import Sequence
from dataclasses import dataclass

from vaultflow.core.compile.business.key_ranges import KeyFilter
from vaultflow.core.compile.business.scd2.events import KEY, Events
from vaultflow.core.model.business.tables import IdentityMap, Scd2
from vaultflow.core.sql.pipeline import Guard, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, any_row, col, is_in, select, table


def keep_one_remedy(owner: Scd2 | IdentityMap, better: str, kept: str) -> str:
    return (
        f"{better} Or, to keep {kept}, add to vaultflow.yaml:\n"
        f"    tables: {{{owner.name}: {{conflicts: keep_one}}}}"
    )


@dataclass(frozen=True)
class TimelineTies:
    """Of an SCD2 table's inputs. Values are compared only for the keys that `find` has found."""

    owner: Scd2
    inputs: Sequence[Events]

    def find(self, keys: KeyFilter | None = None, when: Query | None = None) -> list[Step]:
        return [
            Prepare(_scratch(input_), input_.repeated_keys(keys), when=when)
            for input_ in self._checked
        ]

    def guards(self) -> list[Guard]:
        return [self._guard(input_) for input_ in self._checked]

    @property
    def _checked(self) -> Sequence[Events]:
        return self.inputs if self.owner.conflicts == "fail" else ()

    def _guard(self, events: Events) -> Guard:
        def is_repeated(key: Expr) -> Expr:
            return is_in(key, select([col(KEY)], table(_scratch(events))))

        better = "Correct the rows, or follow a timestamp that tells them apart."
        return Guard(
            events.conflicting_rows(is_repeated),
            f"{events.input_.table} has different rows for one key and time, "
            "and nothing says which is newer",
            keep_one_remedy(self.owner, better, "the one with the greatest values"),
            when=any_row(_scratch(events)),
        )


def _scratch(events: Events) -> str:
    return f"_vf_repeated_{events.position + 1}"
