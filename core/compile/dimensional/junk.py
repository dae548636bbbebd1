"""Junk dimensions, which are loaded from a source of their own or from a fact's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vaultflow.core.compile.compiler import TableCompiler, TableInput
from vaultflow.core.compile.convert import convert, plain_text
from vaultflow.core.compile.dimensional.base import DimensionalCompiler
from vaultflow.core.compile.dimensional.rows import SOURCE, SourceRows, next_keys, same_keys
from vaultflow.core.compile.dimensional.source_checks import check_columns
from vaultflow.core.compile.dimensional.star import Star, typed_column
from vaultflow.core.compile.vault.layouts import cycle_columns
from vaultflow.core.model.base import Finding, error, warning
from vaultflow.core.model.dimensional.sources import FactRows
from vaultflow.core.model.dimensional.tables import Fact, JunkDimension, SourcedTable
from vaultflow.core.model.types import INTEGER, TEXT, TIMESTAMP, text
from vaultflow.core.model.vault.settings import DIGEST_BYTES
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, INSERTED, Change, Guard, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Column, InputColumn, Layout, Table, Way
from vaultflow.core.sql.trees import Expr, Query, col, cols, eq, select, stage, table


def junk_layout(star: Star, table: JunkDimension) -> Layout:
    settings, key, feeder = star.model.settings, star.model.key_column(table), None
    if isinstance(table.source, FactRows):
        # Any fact's types will do for a new table. A stored one follows the fact that it names.
        named = star.model.require(table.source.fact, Fact, table)
        facts = [named, *([] if star.stored(table) else star.model.facts_using(table))]
        feeder = next((fact for fact in facts if star.described(fact)), named)
    hashed = text(4 * DIGEST_BYTES[table.algorithm] - 1) if table.algorithm else INTEGER

    def fields(*names: str, way: Way = Way.COPIED) -> list[InputColumn]:
        filling: Sequence[SourcedTable] = star.facts_filling(table) or [table]
        return [found for own in filling for found in star.fields(own, *names, way=way)]

    hash_parts = fields(*table.fields, way=Way.HASHED) if table.algorithm else []
    if table.surrogate == "generated":
        columns = [star.generated(table, key)]
    elif table.surrogate == "source":
        surrogate = star.sourced(table, key, table.surrogate_field, fed_by=feeder)
        columns = [surrogate.made_from(fields(table.surrogate_field or key))]
    else:
        columns = [typed_column(key, hashed).made_from(hash_parts)]
    if table.hash_column:
        columns.append(typed_column(table.hash_column, hashed).made_from(hash_parts))
    for name in table.fields:
        columns.append(star.sourced(table, name, fed_by=feeder).made_from(fields(name)))
    columns += [typed_column(settings.load_date_column, TIMESTAMP), *cycle_columns(settings)]
    hash_column = table.hash_column or (key if table.surrogate == "hash" else None)
    indexes = {"hk": [hash_column]} if hash_column else {"nk": list(table.fields)}
    primary_key = (key,) if settings.primary_keys or settings.foreign_keys else ()
    return star.laid_out(table, columns, indexes, unique=(key,), primary_key=primary_key)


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
        return self.compiler.context.table(junk_layout(self.compiler.star, self.junk))

    @property
    def key(self) -> Column:
        return self.target[self.compiler.model.key_column(self.junk)]

    @property
    def fields(self) -> list[Column]:
        return [self.target[field] for field in self.junk.fields]

    def _given(self, column: Column) -> Expr:
        return self.compiler.source.value(column.name, column.type)

    def steps(self, counter: str) -> Iterator[Step]:
        """Store the new ones."""
        scratch, new, key = f"_vf_junk_{self.alias}", self._new_rows(), self.key.name
        yield Prepare(scratch, new, title=f"Find the new combinations of {self.junk.name}")
        holders = {"_vf_holders": sql.over(sql.count(), [col(key, "n")])}
        counted = stage("counted", sql.extended(table(scratch, "n"), "n", holders), "c")
        taken = sql.any_of(
            sql.is_null(col(key, "c")),
            sql.op(col("_vf_holders"), ">", 1),
            sql.exists(table(self.target.relation, "t"), eq(col(key, "t"), col(key, "c"))),
        )
        yield Guard(
            select(cols([key, *(field.name for field in self.fields)], "c"), counted, where=taken),
            f"combinations of {self.junk} would share a key, or have none",
            "Correct their values, or let the dimension generate its keys.",
            title="Refuse combinations without a key of their own",
        )
        rows = select(cols(new.named_selects), table(scratch))
        yield Change(self.target, "add", rows, counter=counter, title="Insert the new combinations")

    def _new_rows(self) -> Query:
        """Rows are matched on the fields, since two may share a hash."""
        compiler, dialect, key = self.compiler, self.compiler.dialect, self.key
        given = {field.name: self._given(field) for field in self.fields}
        if self.junk.surrogate == "source":
            given[key.name] = compiler.source.value(self.junk.surrogate_field or key.name, key.type)
        rows = stage("combinations", select(given, table(SOURCE, FEED), distinct=True), "n")
        stored = table(self.target.relation, "t")
        unseen = sql.not_exists(stored, same_keys(dialect, self.fields, "n", "t"))
        row: dict[str, sql.Operand] = {**cols(given, "n"), **compiler.stamps(self.target)}
        if self.junk.hash_column and self.junk.algorithm:
            column = self.target[self.junk.hash_column]
            row[column.name] = self._hash(column)
        if self.junk.surrogate == "source":
            combination = [col(field.name, "n") for field in self.fields]
            lowest = [dialect.exact(col(key.name, "n"), key.type)]
            return sql.first_per(rows, combination, lowest, columns=row, where=unseen)
        if self.junk.surrogate == "hash":
            row[key.name] = self._hash(key)
        else:
            order = [dialect.exact(col(field.name, "n"), field.type) for field in self.fields]
            row[key.name] = next_keys(dialect, self.target, key.name, sql.row_number(order=order))
        return select(row, rows, where=unseen)

    def _hash(self, column: Column) -> Expr:
        dialect, algorithm = self.compiler.dialect, self.junk.algorithm
        assert algorithm is not None
        texts = (plain_text(dialect, col(f.name, "n"), f.type) for f in self.fields)
        joined = sql.fn("CONCAT_WS", "|", *(sql.coalesce(part, "null") for part in texts))
        digest = dialect.digest(algorithm, joined, binary=False)
        dashed = dialect.dashed(digest, DIGEST_BYTES[algorithm])
        return convert(dialect, dashed, TEXT, column.type, f"the hash of {self.junk}")

    def lookup(self) -> sql.Join:
        """Gives each source row its key. Of a combination that is stored twice, the lowest."""
        stored, same_key = table(self.target.relation, "t"), self.compiler.dialect.same_key
        combination, lowest = [col(f.name, "t") for f in self.fields], [col(self.key.name, "t")]
        keys = sql.first_per(stored, combination, lowest, name=f"{self.alias}_ranked")
        matches = (same_key(self._given(f), col(f.name, self.alias), f.type) for f in self.fields)
        return sql.join(stage(f"{self.alias}_keys", keys, self.alias), *matches, side="LEFT")


class JunkCompiler(DimensionalCompiler[JunkDimension]):
    def check_structure(self) -> Iterator[Finding]:
        model, table = self.model, self.table
        if not table.fields:
            yield error(table.at, f"{table} has no key fields", "Add the flags that it combines.")
        yield from check_columns(table, table.fields)
        if table.hash == "legacy" and table.hash_column:
            yield warning(
                table.at,
                f"{table} leaves {table.hash_column} NULL, so Hop would not find the new rows",
                "If Hop also loads it, set its hashCodeStrategy to MD5; otherwise to NONE.",
            )
        if isinstance(table.source, FactRows):
            model.require(table.source.fact, Fact, table)

    def inputs(self) -> Mapping[str, TableInput]:
        found = dict(super().inputs())
        for fact in self.star.facts_filling(self.table):
            found |= self.star.input(fact)
        return found

    def layout(self) -> Layout:
        return junk_layout(self.star, self.table)

    def copied_fields(self) -> Mapping[str, str]:
        return junk_fields(self.model.key_column(self.table), self.table)

    def needed_fields(self) -> Iterable[str]:
        return self.copied_fields().values()

    def pipeline(self) -> Pipeline | None:
        if isinstance(self.table.source, FactRows):
            return None
        steps = [*self.read_source(), *Combinations(self, self.table).steps(INSERTED)]
        return self.assemble("dm-junk", steps)


class _StoredCombinations(JunkCompiler):
    stored: Table

    @cached_property
    def source(self) -> SourceRows:
        return SourceRows(self.stored, self.dialect)


def junk_from_rows(compiler: TableCompiler[Any, Any], stored: Table) -> list[Step]:
    """Load a junk dimension from an earlier table of its own, if that has all that it copies."""
    junk = _StoredCombinations(compiler.model, compiler.table, compiler.context)
    junk.stored, fields = stored, list(junk.needed_fields())
    if not all(map(stored.find, fields)):
        return []
    rows = select(cols(stored[field].name for field in fields), table(stored.relation))
    read = Prepare(SOURCE, rows, title="Read the stored combinations")
    return [read, *Combinations(junk, junk.table).steps(INSERTED)]
