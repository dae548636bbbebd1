"""What can be wrong in the Business Vault and in the marts."""

from collections.abc import Iterator

from vaultflow.core.audit.rules import Audit, column, interval_audits, repeated, unmatched
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import convert
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import Pit, Scd2
from vaultflow.core.model.business.timeline import Timeline
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.tables import (
    Dimension,
    Fact,
    JunkDimension,
    dimension_keys,
    same_name,
)
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import BOOLEAN
from vaultflow.core.model.vault.tables import Hub
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import any_of, not_null

_REBUILD = "The table is derived: empty it, and run the Business Vault update."


def audit_business(
    model: BusinessModel, own: ModelTable, stored: Table, context: Context
) -> Iterator[Audit]:
    if isinstance(own, Scd2) and own.stores_hash_key:
        timeline = Timeline(model, own)
        bounds = timeline.valid_from, timeline.valid_to
        yield from interval_audits(
            stored, timeline.grain, bounds, model.settings.open_end, _REBUILD
        )
    if isinstance(own, Pit):
        key = [model.raw(own.hub, Hub, own)[0].hash_key, own.snapshot_column]
        yield Audit("keys are repeated in a snapshot", _REBUILD, repeated(stored, key))


def audit_dimensional(
    model: DimensionalModel, own: ModelTable, stored: Table, context: Context
) -> Iterator[Audit]:
    if isinstance(own, Dimension):
        yield from _members(model, own, stored, context)
    parents: list[tuple[str, ModelTable, DimensionalModel, str]] = []
    for key in dimension_keys(own):
        found = model.dimension(key.dimension, own)
        natural = found.dimension.natural_keys[0]
        is_natural = getattr(key, "date_key", False) or same_name(key.column, natural)
        parents.append(
            (key.column, found.dimension, found.model, natural if is_natural else found.key)
        )
    for role in own.junk_roles if isinstance(own, Fact) else ():
        junk = model.require(role.dimension, JunkDimension, own)
        parents.append((role.column, junk, model, model.key_column(junk)))
    for name, dimension, owner, parent_key in parents:
        parent = context.stored(dimension.table_name, owner.settings.schema_name)
        if parent and owner.settings.target in context.target_names:
            yield Audit(
                f"keys in {name} have no row in {dimension}",
                "An inner join loses these rows. Load the dimension, then the table with the "
                "write mode replace.",
                unmatched(context, stored, name, parent, parent_key),
            )


def _members(
    model: DimensionalModel, own: Dimension, stored: Table, context: Context
) -> Iterator[Audit]:
    settings, keys = model.settings, own.natural_keys
    real = any_of(*(not_null(column(stored, key)) for key in keys))
    if not own.is_versioned:
        remedy = "A lookup finds several rows. Delete all but one of each."
        yield Audit("members are repeated", remedy, repeated(stored, keys, real))
        return
    remedy = "Correct the dates, so that each version ends where the next starts."
    bounds = settings.from_column, settings.to_column
    yield from interval_audits(stored, keys, bounds, settings.open_end, remedy, real)
    flag = stored[settings.current_column]
    is_current = convert(context.dialect, column(stored, flag.name), flag.type, BOOLEAN, flag.name)
    remedy = "Hop leaves the flag set on closed versions. The next load clears it."
    yield Audit(
        "members have several rows flagged current", remedy, repeated(stored, keys, is_current)
    )
