"""A feed as `init` finds it, in a database or in files."""

from dataclasses import dataclass, field
from enum import Enum, auto

from vaultflow.core.catalog.shapes import declared_as
from vaultflow.core.model.feeds import Feed, Field
from vaultflow.core.model.types import DataType, Family, Kind, SqlType
from vaultflow.core.model.vault.settings import VaultSettings
from vaultflow.core.starter.names import Names

LOAD_DATE, RECORD_SOURCE = VaultSettings().load_date_column, VaultSettings().record_source_column


class Written(Enum):
    """How a field's values are written, if its source does not declare their type."""

    # As anyone may type them: `1.234` is one number in London and another in Berlin.
    FREELY = auto()
    # By the format itself, as a workbook's and JSON's numbers are.
    NATIVELY = auto()
    # As JSON's strings, which are texts or dates.
    QUOTED = auto()


@dataclass
class Found:
    """A feed as it was discovered, with what a person has to decide about it."""

    feed: Feed
    # What foreign keys call it.
    table: str
    is_view: bool = False
    declares_key: bool = False
    # By field name; under "" for the whole feed.
    decisions: dict[str, str] = field(default_factory=dict)
    # The fields whose type only the rows can tell.
    untyped: dict[str, Written] = field(default_factory=dict)

    def decide(self, name: str, decision: str) -> None:
        """Add to the decisions about a field, or with "", about the whole feed."""
        earlier = self.decisions.get(name)
        self.decisions[name] = f"{earlier} Also: {decision}" if earlier else decision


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
