"""A dimension's table, in the plugin's column order."""

from vaultflow.core.compile.dimensional.star import Star, primary_key, typed_column
from vaultflow.core.compile.vault.layouts import cycle_columns
from vaultflow.core.model.dimensional.model import ResolvedDimension
from vaultflow.core.model.dimensional.tables import same_name
from vaultflow.core.model.types import BOOLEAN, INTEGER, TIMESTAMP
from vaultflow.core.sql.tables import Layout, Validity, Way


def dimension_layout(star: Star, own: ResolvedDimension) -> Layout:
    table, settings = own.dimension, star.model.settings
    columns = [star.copied(table, key) for key in table.natural_keys]
    shared = own.key_field and any(same_name(own.key, key) for key in table.natural_keys)
    if own.surrogate and not shared:
        columns.insert(0, star.own_key(own).made_from(star.fields(table, own.key_field)))
    validity = None
    if table.is_versioned:
        bounds = settings.from_column, settings.to_column
        validity = Validity(table.natural_keys, *bounds, settings.open_end, bool(table.end_field))
        effective = star.fields(table, table.effective_field, way=Way.DERIVED)
        columns += [
            typed_column(settings.version_column, INTEGER),
            *(typed_column(name, TIMESTAMP).made_from(effective) for name in bounds),
            typed_column(settings.current_column, BOOLEAN),
        ]
    for attribute in table.attributes:
        column = star.copied(table, attribute.name, attribute.source)
        if same_name(attribute.name, settings.load_date_column):
            columns.append(typed_column(attribute.name, TIMESTAMP).made_from(column.origins))
        else:
            columns.append(column)
        if attribute.previous_column:
            earlier = star.fields(table, attribute.source, way=Way.DERIVED)
            columns.append(typed_column(attribute.previous_column, column.type).made_from(earlier))
    references = []
    for pointer in (star.outrigger(table, key) for key in table.outriggers):
        columns.append(star.pointer_column(table, pointer))
        key = star.reference(pointer)
        is_recursive = pointer.parent.dimension is table
        references.append(key._replace(enforced=False) if is_recursive else key)
    stamp = settings.load_date_column
    if not any(same_name(attribute.name, stamp) for attribute in table.attributes):
        given = star.fields(table, stamp) if star.has_field(table, stamp) else []
        columns.append(typed_column(stamp, TIMESTAMP).made_from(given))
    lookup = [*table.natural_keys, *([settings.from_column] if table.is_versioned else [])]
    indexes = {"nk": lookup}
    if own.surrogate and not same_name(own.surrogate, *lookup):
        indexes["tk"] = [own.surrogate]
    return star.laid_out(
        table,
        [*columns, *cycle_columns(settings)],
        indexes,
        unique=() if table.is_versioned else table.natural_keys,
        primary_key=primary_key(own) if settings.primary_keys or settings.foreign_keys else (),
        references=tuple(references),
        validity=validity,
    )
