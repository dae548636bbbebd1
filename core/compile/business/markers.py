"""Which keys of an SCD2 or PIT table must be rebuilt. The compilers ask only `Markers`.

They only save work: where they do not hold, every key is compared.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vaultflow.core.compile.business.base import AnyCompiler, InputRows, Need
from vaultflow.core.compile.changed_keys import ALL_ARE_KNOWN, hash_key_of, keys_placeholder
from vaultflow.core.engines.functions import KEY
from vaultflow.core.model.types import TEXT, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Note, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, col, select, stage

# Scratch tables: the KEY of those to rebuild, and one that has a row if the markers do not hold.
CHANGED_KEYS, STALE = "_vf_changed_keys", "_vf_stale_markers"


@dataclass(frozen=True)
class WatchedInput:
    """Its expressions call its rows `i`. Without a load date, any change makes its marker stale."""

    rows: InputRows
    columns: tuple[str, ...]
    key_column: str
    key: Expr
    load_date: Expr | None = None
    # Only the new rows that meet this change their key.
    relevant: Expr | None = None
    # Whether its rows count as read.
    is_counted: bool = True
    # Whether its loads record its changed keys, where the engine can.
    records_keys: bool = True

    @classmethod
    def of(cls, compiler: AnyCompiler, need: Need, *, is_counted: bool = True) -> "WatchedInput":
        """For a need whose first columns are its hash key and its load date."""
        rows, (key, load_date, *_) = compiler.rows(need), need.columns
        values = rows.value(key, compiler.key_type, "i"), rows.value(load_date, TIMESTAMP, "i")
        return cls(rows, need.columns, key, *values, is_counted=is_counted)


class Markers(ABC):
    """If they are not `usable`, every key must be compared, and only `take` and `save_*` apply."""

    def __init__(self, compiler: AnyCompiler, inputs: Sequence[WatchedInput], made_by: list[Query]):
        self._compiler, self._dialect = compiler, compiler.dialect
        self._inputs = {f"input {number}": watched for number, watched in enumerate(inputs, 1)}
        text = "\n".join(map(self._dialect.render, made_by))
        for name, feed in compiler.context.feeds.items():
            # A work table's name is another in each run.
            text = text.replace(feed.staged.work_table.name, name) if feed.staged else text
        self.shape = hashlib.sha256(text.encode()).hexdigest()
        self.saved = compiler.marks

    @property
    def usable(self) -> bool:
        return self.saved.get("model") == self.shape

    @abstractmethod
    def take(self, *, whole: bool) -> list[Step]:
        """Fill STALE. With `whole`, any new row rebuilds the table."""

    @property
    def any_change(self) -> Query | None:
        """The `when` of a whole rebuild."""
        return None

    @property
    @abstractmethod
    def keys_of_new_rows(self) -> Query: ...

    def find_changed_keys(self, keys: Query, when: Query | None = None) -> Prepare:
        """`keys` are the `keys_of_new_rows`, and any others that those affect."""
        distinct = select([col(KEY)], stage("keys_of_new_rows", keys, "k"), distinct=True)
        return Prepare(CHANGED_KEYS, distinct, title="Find the keys with new rows", when=when)

    @property
    @abstractmethod
    def rows_read(self) -> Query: ...

    # Saving them. `more` are further marks, which the next build finds in `saved`.

    def save_rewritten(self, **more: Expr) -> Step:
        """After `rewrite`."""
        return self._note([], more)

    def save_replaced(self, when: Query | None = None, **more: Expr) -> Step:
        return self._note([], more, when)

    def _note(self, rows: list[Query], more: dict[str, Expr], when: Query | None = None) -> Step:
        marks = {"model": self._text(self.shape), **more}
        named = (select([self._text(name), value]) for name, value in marks.items())
        title = "Note the next build's markers"
        return Note(sql.union_all([*rows, *named]), title=title, when=when)

    def _text(self, text: str) -> Expr:
        return self._dialect.constant(text, TEXT)


class LedgerMarkers(Markers):
    """For watched tables. The ledger has their changed keys, and knows if others have written."""

    @staticmethod
    def suit(compiler: AnyCompiler, inputs: Sequence[WatchedInput]) -> bool:
        tables = [compiler.target, *(watched.rows.table for watched in inputs)]
        are_recorded = all(own.records_keys and not own.rows.query for own in inputs)
        return are_recorded and all(own.relation in compiler.context.watched for own in tables)

    def take(self, *, whole: bool) -> list[Step]:
        if whole or not self.usable:
            return []
        unknown = select({"stale": 1}, where=sql.not_(sql.verbatim(ALL_ARE_KNOWN)))
        return [Prepare(STALE, unknown, title="Note if the ledger lacks any change")]

    @property
    def keys_of_new_rows(self) -> Query:
        return sql.union_all(map(self._keys_of, self._inputs))

    def _keys_of(self, name: str) -> Query:
        """A recorded key does not say which of its rows is new, and so whether that is relevant.

        But an input only gains rows. If it has as many up to its last newest load date as it had,
        then the new ones are those after it.
        """
        watched, recorded = self._inputs[name], self._recorded_keys(self._inputs[name])
        newest, _, rest = self.saved.get(name, "").partition("|")
        if watched.relevant is None or not newest:
            return recorded
        rows = watched.rows.source("i")
        is_new = sql.op(watched.load_date, ">", self._dialect.constant(newest, TIMESTAMP))
        older = sql.row_count(rows, sql.any_of(sql.is_null(watched.load_date), sql.not_(is_new)))
        has_late_rows = sql.op(older, "<>", int(rest.partition("|")[0]))
        later = select({KEY: watched.key}, rows, where=sql.all_of(is_new, watched.relevant))
        return sql.union_all([later, recorded.where(has_late_rows)])

    def _note(self, rows: list[Query], more: dict[str, Expr], when: Query | None = None) -> Step:
        cast, sizes = self._dialect.cast, []
        for name, watched in self._inputs.items():
            if watched.relevant is not None:
                newest = sql.coalesce(cast(sql.fn("MAX", watched.load_date), TEXT), "")
                size = sql.fn("CONCAT_WS", "|", newest, cast(sql.count(), TEXT))
                sizes.append(select([self._text(name), size], watched.rows.source("i")))
        return super()._note([*rows, *sizes], more, when)

    def _recorded_keys(self, watched: WatchedInput) -> Query:
        stored = watched.rows.table
        column = stored[watched.key_column]
        recorded = sql.sub(sql.verbatim(keys_placeholder(stored.relation)), "k")
        as_stored = select({column.name: hash_key_of(self._dialect, column)}, recorded)
        key = watched.rows.value(column.name, self._compiler.key_type, "i")
        return select({KEY: key}, sql.sub(as_stored, "i"))

    @property
    def rows_read(self) -> Query:
        return rows_in_all(own.rows.source("i") for own in self._inputs.values() if own.is_counted)


def rows_in_all(sources: Iterable[Expr]) -> Query:
    counts = (select({"n": sql.count()}, source) for source in sources)
    return select([sql.fn("SUM", col("n"))], stage("counts", sql.union_all(counts), "c"))
