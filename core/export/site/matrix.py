"""The bus matrix: which facts use which dimensions."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from vaultflow.core.actions.scope import Scope
from vaultflow.core.export.site.links import Link, Links
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.tables import Model, ModelTable


class Row(NamedTuple):
    fact: Link
    grain: str
    # By dimension: the fact's columns that hold its keys.
    keys: dict[Link, list[str]]


class Matrix(NamedTuple):
    # Those that most facts share come first.
    dimensions: list[Link]
    rows: list[Row]


def bus_matrix(scope: Scope, links: Links) -> Matrix:
    """A table that is only a design is in it too. An alias counts as its dimension."""
    mask, rows = scope.run.mask, []

    def link(table: ModelTable, model: Model) -> Link:
        return links.find(model.id_of(table)) or Link(mask(table.name), table.kind)

    for model in scope.models:
        for fact in model.tables:
            if isinstance(model, DimensionalModel) and isinstance(fact, dm.Fact):
                keys: dict[Link, list[str]] = defaultdict(list)
                for column, dimension, owner in _roles(model, fact):
                    keys[link(dimension, owner)].append(mask(column))
                rows.append(Row(link(fact, model), mask(fact.grain), dict(keys)))
    uses = Counter(dimension for row in rows for dimension in row.keys)
    return Matrix([dimension for dimension, _ in uses.most_common()], rows)


def _roles(model: DimensionalModel, fact: dm.Fact) -> Iterator[tuple[str, ModelTable, Model]]:
    for role in fact.roles:
        yield role.column, *model.dimension(role.dimension, fact)
    for key in fact.junk_roles:
        yield key.column, model.require(key.dimension, dm.JunkDimension, fact), model
    for band in fact.range_roles:
        yield band.column, model.require(band.dimension, dm.RangeDimension, fact), model
