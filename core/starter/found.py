"""A feed as `init` finds it, in a database or in files."""

from dataclasses import dataclass, field

from vaultflow.core.catalog.shapes import declared_as
from vaultflow.core.model.feeds import Feed, Field
from vaultflow.core.model.types import DataType, Family, Kind, SqlType
from vaultflow.core.model.vault.settings import VaultSettings
from vaultflow.core.starter.names import Names

LOAD_DATE, RECORD_SOURCE = VaultSettings().load_date_column, VaultSettings().record_source_column
# How far the rows of a table are counted.
MOST_COUNTED = 20_000


@dataclass
class Found:
    """A feed as it was discovered, with what a person has to decide about it."""

    feed: Feed
    # What foreign keys call it.
    table: str
    is_view: bool = False
    # By field name; under "" for the whole feed.
    decisions: dict[str, str] = field(default_factory=dict)
    declares_key: bool = False
    # Of a table that declares its key, up to MOST_COUNTED.
    counted_rows: int = 0
    # The fields whose type only the rows can tell.
    untyped: set[str] = field(default_factory=set)

    def decide(self, name: str, text: str) -> None:
        """Adds to what there is to decide about a field."""
        earlier = self.decisions.get(name)
        self.decisions[name] = f"{earlier} Also, {text}" if earlier else text


def named_fields(columns: dict[str, DataType]) -> tuple[Field, ...]:
    """Under plain names that the vault's own columns do not have."""
    names = Names([LOAD_DATE.lower(), RECORD_SOURCE.lower()])
    fields = (
        Field(name=names.new(column), type=declared, source_name=column)
        for column, declared in columns.items()
    )
    return tuple(f.but(source_name=None) if f.name == f.column else f for f in fields)


def declared_type(live: SqlType) -> DataType:
    if live.family is Family.OTHER:
        return DataType(kind=Kind.STRING)
    declared = declared_as(live)
    return declared.but(scale=None) if declared.kind is Kind.INTEGER else declared
