"""The markers of a table whose inputs must be scanned to tell what has changed.

Each build leaves these marks in the ledger:

    mark     value
    input 1  2024-01-03 00:00:00|250|-8121   its newest load date, number of rows and checksum
    target   |410|5530                       the same of the table itself
    model    9f2c...                         a hash of the SQL that made the rows

An input's rows after that load date are new, and only their keys are rebuilt. If its other rows,
or the table's, no longer add up to their marker, it is stale.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from vaultflow.core.compile.business.base import AnyCompiler
from vaultflow.core.compile.business.changes import DIFFERENT, TOTAL, WEIGHT, totals
from vaultflow.core.compile.business.markers import STALE, Markers, WatchedInput
from vaultflow.core.engines.functions import KEY
from vaultflow.core.model.types import TEXT, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, stage, table

_INPUT_TOTALS, _STORED_TOTALS = "_vf_input_totals", "_vf_stored_totals"
_VALUE = re.compile(r"(?P<newest>[^|]*)\|(?P<rows>\d+)\|(?P<checksum>-?\d+)")
_TOTALS = ("rows", "checksum")


class ChecksumMarkers(Markers):
    def __init__(self, compiler: AnyCompiler, inputs: Sequence[WatchedInput], made_by: list[Query]):
        super().__init__(compiler, inputs, made_by)
        found = {n: _VALUE.fullmatch(self.saved.get(n) or "") for n in (*self._inputs, "target")}
        self._values = {name: match for name, match in found.items() if match}

    @property
    def usable(self) -> bool:
        return super().usable and self._values.keys() == {*self._inputs, "target"}

    def take(self, *, whole: bool) -> list[Step]:
        """A table that a new row rebuilds whole need not be verified."""
        inputs = sql.union_all(map(self._input_totals, self._inputs))
        steps: list[Step] = [Prepare(_INPUT_TOTALS, inputs, title="Count and checksum the inputs")]
        if self.usable or not whole:
            stored = self._stored_totals(sql.not_(_any_new_row()) if whole else None)
            title = "Count and checksum the stored rows"
            steps.append(Prepare(_STORED_TOTALS, stored, title=title))
        if self.usable:
            title = "Find the markers that the older rows no longer add up to"
            steps.append(Prepare(STALE, self._stale(), title=title))
        return steps

    # What must be rebuilt

    @property
    def any_change(self) -> Query | None:
        changed = sql.any_of(sql.exists(table(STALE)), _any_new_row())
        return select([sql.lit(1)], where=changed) if self.usable else None

    @property
    def keys_of_new_rows(self) -> Query:
        return sql.union_all(
            select({KEY: i.key}, i.rows.source("i"), where=all_of(is_new, i.relevant))
            for name, i in self._inputs.items()
            if (is_new := self._is_new(name)) is not None
        )

    @property
    def rows_read(self) -> Query:
        counted = sql.is_in(col("marker"), [n for n, i in self._inputs.items() if i.is_counted])
        return select([sql.fn("SUM", col("rows"))], table(_INPUT_TOTALS), where=counted)

    def _is_new(self, name: str) -> Expr | None:
        load_date = self._inputs[name].load_date
        if load_date is None or not self.usable:
            return None
        newest = self._values[name]["newest"]
        after = sql.op(load_date, ">", self._moment(newest)) if newest else None
        return all_of(sql.not_null(load_date), after)

    def _input_totals(self, name: str) -> Query:
        """Of its new rows, and of its older ones."""
        watched, is_new = self._inputs[name], self._is_new(name)
        rows, dated = watched.rows, watched.load_date
        values = {
            "marker": self._text(name),
            "is_new": sql.lit(False) if is_new is None else is_new,
            "newest": self._moment(None) if dated is None else sql.fn("MAX", dated),
            **totals(self._compiler, [rows.typed(column, "i") for column in watched.columns]),
        }
        return select(values, rows.source("i"), group_by=[] if is_new is None else [is_new])

    def _stored_totals(self, where: Expr | None = None) -> Query:
        stored = table(self._compiler.target.relation)
        return select(self._of_target(totals(self._compiler)), stored, where=where)

    def _of_target(self, sums: Mapping[str, Expr]) -> dict[str, Expr]:
        return {"marker": self._text("target"), "newest": self._moment(None), **sums}

    def _stale(self) -> Query:
        """Each marker is subtracted from the totals that were found."""
        names = cols(["marker", *_TOTALS])
        terms = [
            select(names, table(_INPUT_TOTALS), where=sql.not_(col("is_new"))),
            select(names, table(_STORED_TOTALS)),
        ]
        for name, value in self._values.items():
            less = (self._dialect.constant(str(-int(value[total])), TOTAL) for total in _TOTALS)
            terms.append(select([sql.lit(name), *less]))
        remains = sql.any_of(*(sql.op(sql.fn("SUM", col(total)), "<>", 0) for total in _TOTALS))
        source = stage("found_less_saved", sql.union_all(terms), "m")
        return select([col("marker")], source, group_by=[col("marker")], having=remains)

    # Saving them

    def save_rewritten(self, **more: Expr) -> Step:
        """The differences of `rewrite` spare a second look at the table."""
        change = self._of_target(totals(self._compiler, weight=col(WEIGHT)))
        target = select([sql.STAR], table(_STORED_TOTALS)), select(change, table(DIFFERENT))
        return self._save(target, more, None)

    def save_replaced(self, when: Query | None = None, **more: Expr) -> Step:
        return self._save([self._stored_totals()], more, when)

    def _save(self, target: Iterable[Query], more: dict[str, Expr], when: Query | None) -> Step:
        cast = self._dialect.cast
        parts = [select(cols(["marker", "newest", *_TOTALS]), table(_INPUT_TOTALS)), *target]
        # An empty input has no totals if they were grouped, and still needs its marker.
        parts += [
            select([self._text(name), self._moment(None), sql.lit(0), sql.lit(0)])
            for name in self._inputs
            if self._is_new(name) is not None
        ]
        newest = sql.coalesce(cast(sql.fn("MAX", col("newest")), TEXT), "")
        sums = (cast(sql.fn("SUM", col(total)), TEXT) for total in _TOTALS)
        values = {"marker": col("marker"), "value": sql.fn("CONCAT_WS", "|", newest, *sums)}
        summed = select(
            values, stage("totals", sql.union_all(parts), "t"), group_by=[col("marker")]
        )
        return self._note([summed], more, when)

    def _moment(self, text: str | None) -> Expr:
        return self._dialect.constant(text, TIMESTAMP)


def _any_new_row() -> Expr:
    return sql.exists(table(_INPUT_TOTALS), col("is_new"))
