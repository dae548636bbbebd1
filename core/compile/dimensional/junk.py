"""The load of a junk dimension, from its own source or from a fact's."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vaultflow.core.compile.compiler import TableInput
from vaultflow.core.compile.convert import convert, plain_text
from vaultflow.core.compile.dimensional.base import DimensionalCompiler
from vaultflow.core.compile.dimensional.rows import FEED, SOURCE, next_keys, same_keys
from vaultflow.core.compile.dimensional.source_checks import check_columns
from vaultflow.core.model.base import Finding, error, warning
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.sources import FactRows
from vaultflow.core.model.dimensional.tables import Fact, JunkDimension
from vaultflow.core.model.types import TEXT
from vaultflow.core.model.vault.settings import DIGEST_BYTES
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import INSERTED, Change, Guard, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Column, Layout, Table
from vaultflow.core.sql.trees import Expr, all_of, col, cols, eq, select, sub, table


def junk_fields(model_key: str, junk: JunkDimension) -> dict[str, str]:
    """Its columns that are copied, and the source field of each."""
    key = {model_key: junk.surrogate_field or model_key} if junk.surrogate == "source" else {}
    return key | {field: field for field in junk.fields}


@dataclass(frozen=True)
class Combinations:
    """The combinations of a junk dimension's fields in a compiler's source."""

    compiler: DimensionalCompiler[Any]
    junk: JunkDimension
    alias: str = "j"

    @cached_property
    def target(self) -> Table:
        return self.compiler.context.table(self.compiler.star.junk_layout(self.junk))

    @property
    def key(self) -> Column:
        return self.target[self.compiler.model.key_column(self.junk)]

    @property
    def fields(self) -> list[Column]:
        return [self.target[field] for field in self.junk.fields]

    def _given(self, column: Column) -> Expr:
        return self.compiler.source.value(column.name, column.type)

    def steps(self, counter: str) -> list[Step]:
        """Store the new ones. Rows are matched on the fields, since two may share a hash."""
        dialect, key, scratch = self.compiler.dialect, self.key, f"_vf_junk_{self.alias}"
        names, stored = [field.name for field in self.fields], table(self.target.relation, "t")
        given = {field.name: self._given(field) for field in self.fields}
        if self.junk.surrogate == "source":
            given[key.name] = self.compiler.source.value(
                self.junk.surrogate_field or key.name, key.type
            )
        unseen = select(
            cols(given, "g"),
            sub(select(given, table(SOURCE, FEED), distinct=True), "g"),
            where=sql.not_exists(stored, same_keys(dialect, self.fields, "g", "t")),
        )
        row: dict[str, sql.Operand] = {**cols(given, "n"), **self.compiler.stamps(self.target)}
        where = None
        if self.junk.surrogate == "source":
            lowest = [dialect.exact(col(key.name, "u"), key.type)]
            place = sql.row_number(cols(names, "u").values(), lowest)
            unseen = sql.extended(sub(unseen, "u"), "u", {"_vf_place": place})
            where = eq(col("_vf_place", "n"), 1)
        elif self.junk.surrogate == "hash":
            row[key.name] = self._hash(key)
        else:
            order = [dialect.exact(col(field.name, "n"), field.type) for field in self.fields]
            row[key.name] = next_keys(dialect, self.target, key.name, order)
        if self.junk.hash_column and self.junk.algorithm:
            column = self.target[self.junk.hash_column]
            row[column.name] = self._hash(column)
        holders = sql.over(sql.count(), [col(key.name, "n")])
        counted = sql.extended(table(scratch, "n"), "n", {"_vf_holders": holders})
        own = col(key.name, "_vf_counted")
        taken = sql.any_of(
            sql.is_null(own),
            sql.op(col("_vf_holders"), ">", 1),
            sql.exists(stored, eq(col(key.name, "t"), own)),
        )
        return [
            Prepare(scratch, select(row, sub(unseen, "n"), where=where)),
            Guard(
                select(
                    cols([key.name, *names], "_vf_counted"),
                    sub(counted, "_vf_counted"),
                    where=taken,
                ),
                f"combinations of {self.junk} would share a key, or have none",
                "Correct their values, or let the dimension generate its keys.",
            ),
            Change(self.target, "add", select(cols(row), table(scratch)), counter),
        ]

    def _hash(self, column: Column) -> Expr:
        dialect, algorithm = self.compiler.dialect, self.junk.algorithm
        assert algorithm is not None
        texts = (plain_text(dialect, col(f.name, "n"), f.type) for f in self.fields)
        text = sql.fn("CONCAT_WS", "|", *(sql.coalesce(part, "null") for part in texts))
        digest = dialect.digest(algorithm, text, binary=False)
        dashed = dialect.dashed(digest, DIGEST_BYTES[algorithm])
        return convert(dialect, dashed, TEXT, column.type, f"the hash of {self.junk}")

    def lookup(self) -> sql.Join:
        """Gives each source row its key. Of a combination that is stored twice, the lowest."""
        dialect, names = self.compiler.dialect, [field.name for field in self.fields]
        place = sql.row_number(cols(names, "t").values(), [col(self.key.name, "t")])
        ranked = sql.extended(table(self.target.relation, "t"), "t", {"_vf_place": place})
        matches = (
            dialect.same_key(self._given(field), col(field.name, self.alias), field.type)
            for field in self.fields
        )
        first = eq(col("_vf_place", self.alias), 1)
        return sql.join(sub(ranked, self.alias), all_of(*matches, first), side="LEFT")


class JunkCompiler(DimensionalCompiler[JunkDimension]):
    def check_structure(self) -> Iterator[Finding]:
        return _check_junk(self.model, self.table)

    def inputs(self) -> Mapping[str, TableInput]:
        found = dict(super().inputs())
        for fact in self.star.facts_filling(self.table):
            found |= self.star.input(fact)
        return found

    def layout(self) -> Layout:
        return self.star.junk_layout(self.table)

    def copied_fields(self) -> Mapping[str, str]:
        return junk_fields(self.model.key_column(self.table), self.table)

    def needed_fields(self) -> Iterable[str]:
        return self.copied_fields().values()

    def pipeline(self) -> Pipeline | None:
        if isinstance(self.table.source, FactRows):
            return None
        steps = [*self.read_source(), *Combinations(self, self.table).steps(INSERTED)]
        return self.assemble("dm-junk", steps)


def _check_junk(model: DimensionalModel, table: JunkDimension) -> Iterator[Finding]:
    if not table.fields:
        yield error(table.at, f"{table} has no key fields", "Add the flags that it combines.")
    yield from check_columns(table, table.fields)
    if table.hash == "legacy" and table.hash_column:
        yield warning(
            table.at,
            f"{table} leaves {table.hash_column} NULL, so Hop would not find the rows added here",
            "If Hop also loads it, set its hashCodeStrategy to MD5; otherwise to NONE.",
        )
    if isinstance(table.source, FactRows):
        model.require(table.source.fact, Fact, table)
