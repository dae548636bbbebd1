"""Which tables a rebuild makes anew, and which others hold their keys."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.business.tables import IdentityMap
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.tables import (
    Dimension,
    Fact,
    JunkDimension,
    WrittenTable,
    dimension_keys,
)
from vaultflow.core.model.graph import in_load_order, source_reads
from vaultflow.core.model.tables import Layer, Model, ModelTable, TableId
from vaultflow.core.run.selection import select_tables


class Owned(NamedTuple):
    """A table with the model that loads it."""

    model: Model
    table: ModelTable

    @property
    def id(self) -> TableId:
        return self.model.id_of(self.table)


def owned_by(models: Sequence[Model]) -> Iterator[Owned]:
    """In load order."""
    for model in models:
        for table in in_load_order(model, list(filter(model.owns, model.tables))):
            yield Owned(model, table)


def to_remake(models: Sequence[Model], names: Sequence[str]) -> list[Owned]:
    """The tables that are named, and those behind a `+` whose sources give all of their rows."""
    if not names:
        raise VaultflowError("no table is named", "Name one, as in dim_customer or dim_customer+.")
    reached, owned = select_tables(models, names), list(owned_by(models))
    known = {table.name for model in models for table in model.tables}
    named = {name if name in known else name.removesuffix("+") for name in names}
    for name in sorted(named - {own.table.name for own in owned}):
        problem = f"'{name}' has no table that this group loads"
        raise VaultflowError(problem, "Name the table that it stands for, in that one's group.")
    remade: list[Owned] = []
    for own in owned:
        if own.table.name in named:
            _refuse_history(own)
            remade.append(own)
        elif own.table.name in reached and _follows(own, remade):
            remade.append(own)
    return remade


def _refuse_history(own: Owned) -> None:
    if own.model.layer is Layer.DATA_VAULT:
        raise VaultflowError(
            f"{own.table} is in the raw vault, whose history no source can give again",
            "Name the Business Vault or mart tables that read it. `vaultflow undo` takes a load "
            "back.",
            own.table.at,
        )
    if isinstance(own.table, IdentityMap):
        raise VaultflowError(
            f"{own.table} holds durable keys, which a rebuild would hand out anew",
            "Name the tables that read it.",
            own.table.at,
        )


def _follows(own: Owned, remade: Sequence[Owned]) -> bool:
    """Whether a table that reads one of those is made anew with them."""
    table = own.table
    if own.model.layer is Layer.DATA_VAULT or isinstance(table, IdentityMap):
        return False
    if isinstance(table, WrittenTable):
        return not table.keeps_rows
    if isinstance(table, Dimension | JunkDimension):  # An outrigger alone only needs new keys.
        return reads_any(own, remade)
    return True


def reads_any(own: Owned, others: Sequence[Owned]) -> bool:
    """Whether its rows come from one of them, and not only its keys."""
    read = {read for source in own.model.sources(own.table) for read in source_reads(source)}
    if own.model.layer is not Layer.DIMENSIONAL:
        read = set(own.model.reads(own.table))
    return any(other.id in read for other in others)


def holders_of(dimension: Owned, models: Sequence[Model]) -> list[Owned]:
    """The facts, bridges and other dimensions with its keys, once for each stored table."""
    found: dict[TableId, Owned] = {}
    for own in owned_by(models):
        if own.id == dimension.id or not (columns := _columns_for(own, dimension)):
            continue
        if (other := found.get(own.id)) and _columns_for(other, dimension) != columns:
            raise VaultflowError(
                f"{own.table} has the keys of {dimension.table} in other columns in "
                f"{own.model.path.name} than in {other.model.path.name}",
                "Give it the same roles in both.",
                own.table.at,
            )
        found[own.id] = own
    return list(found.values())


def _columns_for(own: Owned, dimension: Owned) -> set[str]:
    return {column.lower() for column, parent in parents_of(own).items() if parent == dimension.id}


def parents_of(own: Owned) -> dict[str, TableId]:
    """By the column that holds their keys."""
    model, table = own
    if not isinstance(model, DimensionalModel):
        return {}
    parents = {}
    for key in dimension_keys(table):
        parent = model.dimension(key.dimension, table)
        parents[key.column] = parent.model.id_of(parent.dimension)
    for role in table.junk_roles if isinstance(table, Fact) else ():
        parents[role.column] = model.id_of(model.require(role.dimension, JunkDimension, table))
    return parents


def refuse_shared(remade: Sequence[Owned], models: Sequence[Model]) -> None:
    first = {own.id: own for own in remade}
    for other in owned_by(models):
        if (own := first.get(other.id)) and own.model.path != other.model.path:
            raise VaultflowError(
                f"{own.table} of {own.model.path.name} is also loaded by {other.model.path.name}, "
                "so neither source gives all of its rows",
                "Empty it and load both models, or let one model load it.",
                own.table.at,
            )
