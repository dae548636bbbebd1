"""What the models of the three layers have in common, and the graph that joins them."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from vaultflow.core.model.base import (
    AddedLater,
    Description,
    Descriptions,
    Finding,
    Form,
    Location,
    Value,
)
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.feeds import Feed, Source


class Layer(StrEnum):
    DATA_VAULT = "dv"
    BUSINESS_VAULT = "bv"
    DIMENSIONAL = "dm"

    @classmethod
    def of(cls, path: str | Path) -> "Layer | None":
        """The layer that a file's name says, if it is a model's."""
        name = str(path).lower()
        return next((layer for layer in cls if name.endswith(layer.suffixes)), None)

    @property
    def suffix(self) -> str:
        """Of Hop's files."""
        return {"dv": ".hdv", "bv": ".hbv", "dm": ".hdm"}[self]

    @property
    def yaml_suffix(self) -> str:
        return f".{self}.yaml"

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.yaml_suffix, self.suffix

    @property
    def label(self) -> str:
        return {"dv": "Data Vault", "bv": "Business Vault", "dm": "dimensional"}[self]


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() == ".yaml"


def model_stem(path: Path) -> str:
    """A model file's name without its suffix, which in YAML has two parts."""
    return Path(path.stem).stem if is_yaml(path) else path.stem


class TableId(NamedTuple):
    """A node of the graph: a physical table. Build it with `table_id`."""

    connection: str
    schema: str
    name: str

    @property
    def key(self) -> str:
        return ".".join(filter(None, self))


def table_id(connection: str, schema: str | None, name: str) -> TableId:
    schema = (schema or "").lower()
    # The engines' default schemas, which SQL may name or leave out.
    return TableId(connection, "" if schema in ("public", "main") else schema, name.lower())


class LoadCycle(Value):
    column: str = "LOAD_CYCLE_ID"
    """The column of each table that holds the cycle's number."""
    control_table: str = "dv_load_cycle"
    """The table that the numbers are drawn from."""


class ModelSettings(Value):
    """What every layer's configuration says."""

    form = Form(usual={"target": (lambda _: "Vault", "`Vault`")}, stated=("target",))

    target: str = ""
    """The connection that holds the tables."""
    schema_name: str | None = None
    """The schema of the tables. Default: the connection's schema."""
    catalog: str | None = None
    """The catalog that holds its feeds, if they are not YAML files."""
    load_cycle: LoadCycle | None = None
    """Give each row a column with the number of the load that wrote it. `{}` switches this on with
    its defaults."""
    primary_keys: bool = False
    """Declare primary keys on new tables."""
    foreign_keys: bool = False
    """Declare foreign keys on new tables."""


class Writes(Enum):
    """What a table's load does with the rows that it finds."""

    # It only adds to them.
    HISTORY = auto()
    # It changes those that the delivery names.
    MERGE = auto()
    REPLACE = auto()


class ModelTable(Value):
    """`name` is what other tables call it; `table_name` is its name in the database."""

    kind: ClassVar[str]
    form = Form(usual={"table_name": (lambda keys: keys["name"], "its name")})

    name: str
    """The name by which other tables and commands refer to it."""
    table_name: str
    """Its name in the database."""
    at: Location
    description: Description = ""
    """What it holds, for the docs site and its comment in the database."""
    column_descriptions: Descriptions = {}
    """What its columns mean, by their names. A copied column inherits its origin's."""
    tests: Annotated[tuple[DataTest, ...], AddedLater()] = ()
    """What its rows must be like, before its load commits."""

    @property
    def data_tests(self) -> tuple[DataTest, ...]:
        """An SCD2 table's `tests` may also hold cases for its calculations."""
        return tuple(test for test in self.tests if isinstance(test, DataTest))

    @property
    def described_columns(self) -> dict[str, str]:
        """By lower-case name. `column_descriptions` beats what a column's own entry says."""
        said = (*self._column_entries(), *self.column_descriptions.items())
        return {name.lower(): text for name, text in said if text}

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        """The name and description of each column that its kind gives an entry."""
        return iter(())

    @property
    def writes(self) -> Writes:
        return Writes.REPLACE

    @property
    def business_key(self) -> tuple[str, ...]:
        """The columns by which people know one of its rows, if it has any."""
        return ()

    @property
    def compared_columns(self) -> set[str]:
        """In lower case: those in which a load looks for changes, to add a version."""
        return set()

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}'"


class Model(Value):
    """One model file.

    Opening it for a run expands its variables and fills the excluded fields, so that checks and
    compilers need nothing but the model. An error among its `remarks` always stops a run.
    """

    layer: ClassVar[Layer]
    form = Form(
        usual={"name": (lambda keys: model_stem(keys["at"].file), "the file's name")},
        stated=("settings",),
    )

    name: str
    at: Location
    description: Description = ""
    """What its tables are for, for the docs site."""
    settings: ModelSettings
    """What holds for all of its tables, or the path of a YAML file that several models share."""
    tables: Sequence[ModelTable] = ()
    """Its tables, by name."""
    remarks: tuple[Finding, ...] = Field(default=(), exclude=True)
    feeds: dict[str, Feed] = Field(default_factory=dict, exclude=True)
    feed_problems: dict[str, Finding] = Field(default_factory=dict, exclude=True)
    """Why a feed is not among `feeds`: by its name in a vault, by its table's in a mart."""

    @property
    def path(self) -> Path:
        return self.at.file

    @property
    def read_only(self) -> bool:
        return False

    @property
    def digests(self) -> set[str]:
        """The algorithms of the hash keys that its loads compute."""
        return set()

    def id_of(self, table: ModelTable) -> TableId:
        return table_id(self.settings.target, self.settings.schema_name, table.table_name)

    def ids_of(self, table: ModelTable) -> list[TableId]:
        """Its own, and that of any second table that its load writes."""
        stored = (table_id(self.settings.target, *place) for place in self.stored_as(table))
        return list(dict.fromkeys((self.id_of(table), *stored)))

    @property
    def referred(self) -> Iterable["Model"]:
        """The other files whose tables it names."""
        return ()

    def real_table(self, table: ModelTable) -> tuple[ModelTable, "Model"]:
        """The table that an alias stands for, with its model. Any other stands for itself."""
        return table, self

    def is_stored(self, table: ModelTable) -> bool:
        return any(self.stored_as(table))

    def owns(self, table: ModelTable) -> bool:
        """Whether an update of this model builds the table."""
        return True

    def stored_as(self, table: ModelTable) -> Iterator[tuple[str | None, str]]:
        """The schema and name of each table of the target that holds its rows."""
        if self.owns(table):
            yield self.settings.schema_name, table.table_name

    def sources(self, table: ModelTable) -> Iterator[Source]:
        """The tables, files and users' SQL that its rows come from."""
        return iter(())

    def feeds_of(self, table: ModelTable) -> Iterator[Feed]:
        """The declared feeds that its rows come from."""
        return iter(())

    def has_own_load(self, table: ModelTable) -> bool:
        """Whether it is built, and not as a part of another table's load."""
        return self.owns(table)

    def is_logical(self, table: ModelTable) -> bool:
        """Whether the table is only a design, which an update skips."""
        return False

    def reads(self, table: ModelTable) -> Iterator[TableId]:
        """The warehouse tables, of any model, that must be loaded before this one."""
        raise NotImplementedError
