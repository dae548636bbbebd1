"""What a mart's stored rows depend on: their own keys, and the dimensions that they point into."""

from collections.abc import Iterator

from vaultflow.core.compile.audits import stored_column
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.definitions import (
    SAMPLE_ROWS,
    SURROGATES,
    TABLE_OF,
    VERSION_COLUMNS,
    Disagreement,
    lacking,
    listed,
    most_of,
)
from vaultflow.core.compile.dimensional.rows import unknown_key
from vaultflow.core.model.dimensional.tables import (
    Dimension,
    DimensionalSettings,
    Fact,
    JunkDimension,
    SourcedTable,
    same_name,
)
from vaultflow.core.model.types import NUMBERS
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import KeyReference, Layout, Table
from vaultflow.core.sql.trees import col, select, table

NATURAL_KEYS, SURROGATE_COLUMN = "natural key columns", "surrogate key column"
CONTENT_OF = "content of "


def mart_definition(
    own: SourcedTable, settings: DimensionalSettings, layout: Layout, context: Context
) -> dict[str, str]:
    if isinstance(own, Dimension):
        definition = _dimension(own, settings)
    elif isinstance(own, JunkDimension):
        definition = {SURROGATES: own.surrogate, SURROGATE_COLUMN: listed(layout.unique)}
    else:
        definition = {"key columns": listed(sorted(map(str.lower, layout.unique)))}
    days = {role.column for role in own.roles if role.date_key} if isinstance(own, Fact) else set()
    for key in layout.references:
        column = f"'{key.column.lower()}'"
        if key.column in days:  # 20240131 is that day in any calendar.
            definition[f"{CONTENT_OF}{column}"] = "days"
            continue
        dimension = context.relation(key.parent.table_name, key.settings.schema_name)
        definition[f"{CONTENT_OF}{column}"] = f"{kind_of(key)} keys"
        definition[f"{TABLE_OF}{column}"] = str(dimension).lower()
    return definition


def _dimension(own: Dimension, settings: DimensionalSettings) -> dict[str, str]:
    definition = {
        NATURAL_KEYS: listed(sorted(map(str.lower, own.natural_keys))),
        SURROGATES: own.keyed_by,
        VERSION_COLUMNS: listed([]),
    }
    if own.keyed_by != "none":
        definition[SURROGATE_COLUMN] = listed([own.surrogate_column or settings.key_column])
    if own.is_versioned:
        columns = settings.version_column, settings.from_column, settings.to_column
        definition |= {VERSION_COLUMNS: listed(columns), "open end": str(settings.open_end)}
    return definition


def kind_of(key: KeyReference) -> str:
    if isinstance(key.parent, JunkDimension):
        return key.parent.surrogate
    assert isinstance(key.parent, Dimension)
    is_natural = any(same_name(key.parent_column, name) for name in key.parent.natural_keys)
    return "natural" if is_natural else key.parent.keyed_by


def generated_keys(layout: Layout, context: Context) -> list[KeyReference]:
    """The columns whose numbers mean something only with the very rows that a dimension has."""
    return [
        key
        for key in layout.references
        if isinstance(key.parent, Dimension | JunkDimension)
        and key.settings.target in context.target_names
        and kind_of(key) == "generated"
    ]


def mart_disagreements(
    own: SourcedTable,
    settings: DimensionalSettings,
    layout: Layout,
    stored: Table,
    context: Context,
) -> Iterator[Disagreement]:
    if isinstance(own, Dimension):
        yield from lacking(stored, own.natural_keys)
        yield from _other_history(own, settings, layout, stored)
    for key in generated_keys(layout, context):
        column = stored.find(key.column)
        if column and column.type.family in NUMBERS:
            yield _strange_keys(key, stored, context)


def _other_history(
    own: Dimension, settings: DimensionalSettings, layout: Layout, stored: Table
) -> Iterator[Disagreement]:
    version, end = stored.find(settings.version_column), stored.find(settings.to_column)
    if not (version and end and version.type.family in NUMBERS):
        return
    rows = table(stored.relation, "t")
    if own.is_versioned:
        # Every member has an open version, so the highest end is the open one.
        last_end = sql.fn("MAX", col(end.name))
        is_other = sql.all_of(
            sql.op(last_end, ">", settings.open_start), sql.op(last_end, "<", settings.open_end)
        )
        problem = f"no version ends at the model's open end, {settings.open_end}"
        yield Disagreement(problem, select({"last_end": last_end}, rows, having=is_other))
    elif not any(same_name(version.name, column.name) for column in layout.columns):
        later = select([col(version.name)], rows, where=sql.op(col(version.name), ">", 1))
        yield Disagreement("members have several versions, and the model keeps none", later)


def _strange_keys(key: KeyReference, stored: Table, context: Context) -> Disagreement:
    value, place = stored_column(stored, key.column), key.settings.schema_name
    is_real = sql.op(value, "<>", unknown_key(context.dialect, stored[key.column].type))
    sample = select([value], table(stored.relation, "t"), where=is_real, limit=SAMPLE_ROWS)
    dimension = context.stored(key.parent.table_name, place)
    name = context.relation(key.parent.table_name, place)
    problem = f"the keys in '{key.column}' are not those of {name}"
    theirs = dimension.find(key.parent_column) if dimension else None
    if dimension is None or theirs is None or theirs.type.family not in NUMBERS:
        return Disagreement(problem, sample)
    is_strange = sql.not_exists(
        table(dimension.relation, "d"), sql.eq(col(theirs.name, "d"), value)
    )
    return Disagreement(problem, most_of(sample, is_strange))
