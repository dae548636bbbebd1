"""The one shape that every table kind compiles to. Its steps run in one transaction."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from sqlglot import exp

from vaultflow.core.model.base import Location
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import TableId
from vaultflow.core.sql.increments import Increment
from vaultflow.core.sql.tables import SCRATCH_PREFIX, ChangeKey, Column, Relation, Table
from vaultflow.core.sql.tested_rows import RowsUnderTest
from vaultflow.core.sql.trees import Expr, Query, all_of, exists, stage

# The counters that every rendering of a result shows. A compiler may add others.
READ, INSERTED, UPDATED, DELETED, REJECTED = "read", "inserted", "updated", "deleted", "rejected"
# Parts of REJECTED that say whether a load looks like an accident. They are not shown.
# EXPECTED: rows that a sound delivery has, such as a key's older versions.
# SET_ASIDE: faulty rows that the model asks to reject, such as orphans in quarantine.
EXPECTED, SET_ASIDE = "expected rejects", "rejects set aside"
# The references that name a member which their dimension lacks. An empty one names none.
UNMATCHED = "unmatched"
# Among a load's counters, it says that the table was left as it was, because its definition and
# its inputs had not changed. It is not shown as a counter.
UNCHANGED = "unchanged"
# In the same way: the table has yet to load, from the copy of a feed that has just moved.
POSTPONED = "postponed"
_BY_ACTION = "by action"

# The aliases that `Change.match` uses for the changed table and for the Change's rows.
TARGET, ROWS = "t", "s"
# The alias of a feed, and of every scratch table that carries its fields on.
FEED = "f"
# The kind of the Pipeline that runs a feed's tests, and loads no table.
FEED_KIND = "feed"
# How many rows a failed Guard or test shows.
SAMPLE_ROWS = 5


@dataclass(frozen=True, kw_only=True)
class _Step:
    # What it does, as a short imperative sentence. It is printed as a comment.
    title: str
    # Skip the step unless this query returns a row. A run evaluates each query once.
    when: Query | None = None
    # Let the engine join row by row through indexes, for a few keys.
    # Otherwise it joins whole sets, which no wrong estimate can make quadratic.
    lookups: bool = False


@dataclass(frozen=True)
class Prepare(_Step):
    """Fill a scratch table, which later steps read as `table(name)`. Start `name` with `_vf_`."""

    name: str
    query: Query
    counter: str | None = None
    # More queries with the same columns, for `Dialect.spread` to run beside the first.
    # None of them may then read a scratch table.
    parallel_with: tuple[Query, ...] = ()


@dataclass(frozen=True)
class Guard(_Step):
    """Fail the table if the query returns a row. The message shows the first few."""

    query: Query
    problem: str
    remedy: str


class RowRecord(NamedTuple):
    """A row of `values` goes into `table` for each row that a Change writes, called TARGET."""

    table: Table
    values: Mapping[str, Expr]


@dataclass(frozen=True)
class Change(_Step):
    """Write to a table. `rows` names its columns as the table does, in any letter case.

    - add: insert the rows.
    - replace: remove every stored row, then insert the rows.
    - remove: delete the stored rows that `match` a row, or with no rows, that `match`.
    - update: set `columns` of the stored rows that `match` a row; at most one row may match each.
    """

    table: Table
    action: Literal["add", "replace", "remove", "update"]
    rows: Query | None = None
    match: Expr | None = None
    columns: tuple[str, ...] = ()
    # Where its rows are counted. By default, as inserted, updated or deleted.
    counter: str | None = field(default=_BY_ACTION, kw_only=True)
    # Only for a watched table, whose engine can do that in the same statement.
    records: tuple[RowRecord, ...] = field(default=(), kw_only=True)

    @property
    def counted_as(self) -> str | None:
        usual = {"remove": DELETED, "update": UPDATED}.get(self.action, INSERTED)
        return usual if self.counter == _BY_ACTION else self.counter

    @property
    def is_altered(self) -> Expr | None:
        """Whether it removes or updates a stored row, called TARGET. None stands for all rows."""
        if self.rows is None or self.action == "replace":
            return self.match
        rows, match = stage("given_rows", self.rows, ROWS), all_of(self.match)
        if any(column.table in (ROWS, "") for column in match.find_all(exp.Column)):
            return exists(rows, match)
        # Trino cannot plan a subquery whose condition is about the outer row alone.
        return all_of(match, exists(rows))


@dataclass(frozen=True)
class Define(_Step):
    """The Change for an object whose columns only its query knows: a SQL view or table."""

    relation: Relation
    sql: str
    as_view: bool
    # The model's views over it, whose stored definitions may name columns that it loses.
    readers: tuple["Define", ...] = ()


@dataclass(frozen=True)
class Note(_Step):
    """Keep the query's rows, each a name and a text, in the ledger: the next load's `marks`."""

    query: Query


@dataclass(frozen=True)
class Examine(_Step):
    """Run data tests: Guards that share one scan, and that keep what they find."""

    # In a later step's `when`, it stands for a scratch table of the rows that they reject.
    REJECTED: ClassVar[str] = "_vf_failing_a_test"

    rows: RowsUnderTest


Step: TypeAlias = Prepare | Guard | Examine | Change | Define | Note


def feed_id(connection: str, feed: str) -> TableId:
    """A feed's tests as a node of the graph, which its tables wait for."""
    return TableId(connection, f"{SCRATCH_PREFIX}{FEED_KIND}", feed)


@dataclass(frozen=True)
class StagedFeed:
    """A feed that is copied into a work table before the pipelines that read it start."""

    feed: Feed
    work_table: Relation
    columns: tuple[Column, ...]
    # The statement that fills it, if the target can read the feed itself.
    insert_sql: str | None = None


@dataclass(frozen=True)
class Partition:
    """A task of its own, which fills a work table that the pipeline's steps then read."""

    work_table: Relation
    columns: tuple[Column, ...]
    query: Query
    through_file: bool = False
    # Run first, in the partition's own transaction.
    steps: tuple[Prepare | Guard, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Header:
    """What a load says of itself, both as a Pipeline of SQL trees and once it is rendered."""

    name: str
    table: str
    kind: str
    at: Location
    target: TableId
    # Where its rows are stored, and under which name the ledger files its loads of them.
    relation: Relation
    loader: str
    load_id: str = ""
    # What its changed rows are known by, if its steps record them.
    key: ChangeKey | None = None
    # Other tables that it writes, whose changed keys are recorded with its own.
    shares_key_with: tuple[Relation, ...] = ()
    # What the meaning of its stored rows depends on.
    definition: Mapping[str, str]
    reads: frozenset[TableId]
    # The latest load date that its table has had, with this load's.
    latest_load_date: datetime | None = None
    feed_names: tuple[str, ...] = ()
    feeds: tuple[StagedFeed, ...] = ()
    # The feeds with tests that those are made from.
    part_names: tuple[str, ...] = ()
    # Of its incremental feeds.
    increments: tuple[Increment, ...] = ()
    # Its table is empty, so that what earlier loads have noted of their feeds no longer holds.
    starts_afresh: bool = False
    # Other tables that it writes. Pipelines that share one run in turn.
    also_writes: frozenset[TableId] = frozenset()
    # Counter to a warning that is logged when it is above zero; `{count}` stands for it.
    notices: Mapping[str, str] = field(default_factory=dict)
    # A tally that is only worth its query where this other, earlier one is above zero.
    tallied_if: Mapping[str, str] = field(default_factory=dict)
    # Among the pipelines that are ready, the lowest goes first.
    priority: int = 0

    @property
    def is_feed(self) -> bool:
        return self.kind == FEED_KIND

    @property
    def waits_for(self) -> frozenset[TableId]:
        names = (*self.feed_names, *self.part_names)
        feeds = (feed_id(self.target.connection, name) for name in names)
        return self.reads.union(feeds) - {self.target}

    def header(self) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(Header)}


@dataclass(frozen=True, kw_only=True)
class Pipeline(Header):
    steps: tuple[Step, ...]
    partitions: tuple[Partition, ...] = ()
    # A hash of its SQL, if it follows changed keys and knows better than a hash of its whole model
    # whether the rows of the other keys would still be the same.
    shape: str | None = None
    # Of the tables that it reads beside its feeds, those that have a say in its rows. It reads
    # any others only to save work. None stands for all.
    looks_up: frozenset[Relation] | None = None
    # Counter to a query of one number, evaluated after the steps.
    tallies: Mapping[str, Query] = field(default_factory=dict)
