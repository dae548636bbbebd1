"""Tables as a model wants them (`Layout`) and as the database has them (`Table`)."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.tables import ModelSettings, ModelTable, TableId
from vaultflow.core.model.types import DataType, SqlType

SCRATCH_PREFIX = "_vf_"


@dataclass(frozen=True)
class Relation:
    """A table or view, spelled as in the database. A scratch table has no schema."""

    name: str
    schema: str | None = None
    catalog: str | None = None

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


class Way(IntEnum):
    """How a value is made. Of two steps in a row, the higher one describes both."""

    COPIED = 0
    DERIVED = 1
    HASHED = 2

    def __str__(self) -> str:
        return self.name.lower()


class InputColumn(NamedTuple):
    """A column of another table, or by the name that the compiler's `inputs` give it, of a feed."""

    input: TableId | str
    name: str
    way: Way = Way.COPIED


def columns_of(
    source: TableId | str, *names: str | None, way: Way = Way.COPIED
) -> list[InputColumn]:
    """A name that a model leaves out is skipped."""
    return [InputColumn(source, name, way) for name in names if name]


@dataclass(frozen=True)
class Column:
    """`declared` lets type mappings match it, and a column of Hop's making pass for it."""

    name: str
    type: SqlType
    declared: DataType | None = None
    # A feed's name for it, if that is too long for the engine.
    full_name: str | None = None
    # In a layout: what its values are made from.
    origins: tuple[InputColumn, ...] = field(default=(), compare=False)
    # The type that lineage shows. None for one that follows a source or the hash settings.
    stated: DataType | None = field(default=None, compare=False)

    def made_from(self, origins: Iterable[InputColumn]) -> "Column":
        return replace(self, origins=(*self.origins, *origins))


def declared_column(name: str, declared: DataType) -> Column:
    return Column(name, declared.stored(), declared, stated=declared)


@dataclass(frozen=True)
class ForeignKey:
    name: str
    columns: tuple[str, ...]
    parent: str
    parent_schema: str | None
    parent_columns: tuple[str, ...]


@dataclass(frozen=True)
class Keys:
    primary: tuple[str, ...] = ()
    foreign: tuple[ForeignKey, ...] = ()


@dataclass(frozen=True)
class Index:
    """`for_scans` marks one that only pays on an engine that stores whole rows."""

    name: str
    columns: tuple[str, ...]
    for_scans: bool = True


def index(table: str, suffix: str, columns: Iterable[str], *, for_scans: bool = True) -> Index:
    """Named as the plugin names it in every layer."""
    return Index(f"idx_{table}_{suffix}", tuple(columns), for_scans)


class KeyReference(NamedTuple):
    """A column that holds the keys of another table."""

    column: str
    parent: ModelTable
    # Those of the parent's model, which say where it is stored.
    settings: ModelSettings
    parent_column: str
    # Whether DDL declares it as a foreign key.
    enforced: bool = False


class Validity(NamedTuple):
    """Rows with one `grain` are versions of one thing. Each holds from its `start` to its `end`."""

    grain: tuple[str, ...]
    start: str
    end: str
    # The end of a current version, besides NULL.
    open_end: datetime
    # Whether a thing may be absent between two versions, or after its last.
    has_gaps: bool = False


class ChangeKey(NamedTuple):
    """The columns that the ledger knows a table's changed rows by.

    A hash key is kept as it is. Other keys are kept as a hash, which holds no value.
    """

    columns: tuple[str, ...]
    is_hash: bool = False


@dataclass(frozen=True)
class Layout:
    """The one description of a table, which DDL, lineage, `verify` and the catalog read.

    Its names are in the model's spelling. No `schema` means the connection's default.
    """

    name: str
    schema: str | None
    columns: tuple[Column, ...]
    # No two rows share these, whether or not DDL declares a `primary_key`.
    unique: tuple[str, ...] = ()
    primary_key: tuple[str, ...] = ()
    references: tuple[KeyReference, ...] = ()
    validity: Validity | None = None
    # The columns that choose or order its rows, which need not reach any of its own.
    uses: tuple[InputColumn, ...] = ()
    # What it is called, if it is a model table's second table.
    kind: str | None = None
    indexes: tuple[Index, ...] = ()
    # Keep a filled column of another family and convert to it, instead of refusing the load.
    adapts: bool = False
    # Made by the first load that needs it, whatever the settings say. It is never pending DDL.
    on_demand: bool = False
    # Made on demand, and yet a part of its owner's history, whose other writers must be noticed.
    is_history: bool = False

    @property
    def foreign_keys(self) -> dict[str, KeyReference]:
        """By name. One that is taken, as by a second role of one parent, gets a number."""
        enforced = [key for key in self.references if key.enforced]
        named: dict[str, KeyReference] = {}
        for key in enforced:
            stem = shortened(f"fk_{self.name}_{key.parent.table_name}".lower(), 60)
            numbered = (f"{stem}_{number}" if number else stem for number in range(len(enforced)))
            named[next(name for name in numbered if name not in named)] = key
        return named


@dataclass(frozen=True)
class Table:
    """Finds its columns in any letter case, and gives their spelling and type in the database."""

    relation: Relation
    columns: tuple[Column, ...]
    exists: bool = True
    is_view: bool = False
    # Known only for the tables of the layouts that a run compiles; False for any other.
    is_empty: bool = False
    indexes: tuple[tuple[str, ...], ...] = ()
    # The text columns whose own collation may take two different texts for equal.
    collated: frozenset[str] = frozenset()

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        folded = {column.name.lower(): column for column in reversed(self.columns)}
        folded |= {column.full_name.lower(): column for column in self.columns if column.full_name}
        return folded | {column.name: column for column in reversed(self.columns)}

    def can_seek(self, name: str) -> bool:
        """Whether it has rows, and an index that finds them by this column."""
        return not self.is_empty and any(index[0] == name for index in self.indexes)

    def retyped(self, name: str, sql_type: SqlType) -> "Table":
        """As it is once this column has that type."""
        columns = (replace(c, type=sql_type) if c.name == name else c for c in self.columns)
        return replace(self, columns=tuple(columns))

    def find(self, name: str) -> Column | None:
        return self._by_name.get(name) or self._by_name.get(name.lower())

    def __getitem__(self, name: str) -> Column:
        if column := self.find(name):
            return column
        known = [column.name for column in self.columns]
        problem = f"{self.relation} has no column '{name}'"
        raise VaultflowError(problem, choices(name, known, "columns"))


def shortened(name: str, limit: int) -> str:
    """Fit a derived name into `limit` bytes, keeping different names different."""
    raw = name.encode()
    if len(raw) <= limit:
        return name
    mark = hashlib.sha256(raw).hexdigest()[:8]
    return f"{raw[: limit - 9].decode(errors='ignore')}_{mark}"


def refuse_reserved(name: str, at: Location | None) -> None:
    """Users' names stand beside those of scratch tables and columns, which all start alike."""
    if name.lower().startswith(SCRATCH_PREFIX):
        problem = (
            f"the name '{name}' starts with {SCRATCH_PREFIX}, which vaultflow keeps for itself"
        )
        raise VaultflowError(problem, "Rename it. A field keeps its column as source_name.", at)
