"""What a model says of a table, in words for analysts: its grain, own columns and tests."""

from collections.abc import Iterable, Iterator

from vaultflow.core.lineage.nodes import Node
from vaultflow.core.model.business import tables as bv
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.timeline import IS_DELETED, pit_inputs, pointer_name
from vaultflow.core.model.data_tests import THIS, DataTest
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.model.vault.model import VaultModel

CONSEQUENCES = {
    "error": "The load stops",
    "reject": "The row is rejected",
    "warn": "The load warns",
    "info": "It is only noted",
}

# A column's name, if the table may have such a column, and what it means.
_Meanings = Iterator[tuple[str | None, str]]


def grain(node: Node) -> str:
    """Empty if only the table's SQL knows."""
    table, layout = node.table, node.layout
    if node.feed:
        return _each(node.feed.primary_key)
    if isinstance(table, dm.Fact) and table.grain:
        return table.grain
    if isinstance(table, dv.Hub):
        return _each(table.business_key)
    if isinstance(table, dv.Link):
        parts = [*table.hubs, *(key.name for key in table.dependent_keys)]
        return f"One row for each combination of {_listed(parts)}."
    if isinstance(table, dv.Satellite):
        parts = [table.parent, *([table.driving_key.name] if table.driving_key else [])]
        if layout and layout.kind:
            return f"One row for each recorded status of a key of {table.parent}."
        return f"One row for each version of a key of {_listed(parts)}."
    if isinstance(table, dm.JunkDimension):
        return f"One row for each combination of {_listed(table.fields)}."
    if isinstance(table, bv.IdentityMap) and not table.external:
        return _each(["hk_raw"])
    if layout and layout.validity:
        return f"One row for each version of {_listed(layout.validity.grain)}."
    return _each(layout.unique) if layout else ""


def _each(columns: Iterable[str]) -> str:
    return f"One row for each {listed}." if (listed := _listed(columns)) else ""


def _listed(names: Iterable[str], word: str = "and") -> str:
    *others, last = list(names) or [""]
    return f"{', '.join(others)} {word} {last}" if others else last


def own_columns(node: Node) -> dict[str, str]:
    """By lower-case name: what the columns mean that vaultflow adds to a table."""
    model, table, layout = node.model, node.table, node.layout
    if not (model and table and layout):
        return {}
    found: list[tuple[str | None, str]] = []
    for key in layout.references:
        found.append((key.column, f"The key of a row of {key.parent.name}."))
    if isinstance(model, VaultModel) and isinstance(table, dv.VaultTable):
        found += _in_vault(model, table)
    elif isinstance(model, BusinessModel):
        found += _in_business_vault(model, table)
    elif isinstance(model, DimensionalModel):
        found += _in_mart(model, table)
    if validity := layout.validity:
        found.append((validity.start, "When this version began to hold."))
        current = f"A current one has {validity.open_end:%Y-%m-%d}."
        found.append((validity.end, f"When this version stopped holding. {current}"))
    if cycle := model.settings.load_cycle:
        found.append((cycle.column, "The number of the load that wrote the row."))
    return {name.lower(): text for name, text in found if name}


def _in_vault(model: VaultModel, table: dv.VaultTable) -> _Meanings:
    settings = model.settings
    yield model.record_source_column(table), "The source that delivered the row."
    yield settings.load_date_column, "When the row was loaded."
    if isinstance(table, dv.Hub):
        yield table.hash_key, f"The hash key, made from {_listed(table.business_key)}."
        yield (
            settings.inferred_flag_column,
            "Whether the key was added because a row referred to it.",
        )
    if isinstance(table, dv.Link):
        yield table.hash_key, "The hash key, made from all keys of the combination."
    if isinstance(table, dv.Hub | dv.Link):
        yield settings.load_date_column, "When the key was first loaded."
    if isinstance(table, dv.Satellite):
        when = "When this version was loaded, or the time that its feed gives it."
        yield settings.load_date_column, when
        yield settings.load_end_date_column, "When the next version took its place."
        if status := table.status:
            yield status.column, f"{status.active}, or {status.deleted} once the key is deleted."
    if isinstance(table, dv.Effectivity):
        yield dv.IS_ACTIVE.name, "Whether the link's pair holds from this time on."


def _in_business_vault(model: BusinessModel, table: ModelTable) -> _Meanings:
    if isinstance(table, bv.Scd2):
        yield model.vault_settings.record_source_column, "The input that gave rise to this version."
    if isinstance(table, bv.Scd2 | bv.Pit) and table.deletes == "flag":
        yield IS_DELETED, "Whether the key had been deleted in its source."
    if isinstance(table, bv.Pit):
        yield table.snapshot_column, "The moment that the row describes."
        for own in pit_inputs(model, table):
            pointer = f"The load date of the row of {own.name} that held at that moment."
            yield pointer_name(own, table), pointer
    if isinstance(table, bv.IdentityMap):
        yield "hk_raw", f"The key of a row of {table.hub}."
        yield "hk_master", "The key of the row that stands for all of its duplicates."
        yield "hk_durable", "The key that all duplicates share."
        yield "preferred_bk", "The business key by which the duplicates are known."
        yield "valid_from", "When this mapping began to hold."
        yield "valid_to", "When this mapping stopped holding."
        yield "record_source", "Where the mapping comes from."
        yield "rule_version", "A number that rises when the mapping changes."


def _in_mart(model: DimensionalModel, table: ModelTable) -> _Meanings:
    settings = model.settings
    yield (
        settings.load_date_column,
        "When the row was loaded, or the time that its source gives it.",
    )
    if isinstance(table, dm.JunkDimension):
        yield table.hash_column, "A hash of the combination's values."
    if isinstance(table, dm.Dimension | dm.JunkDimension):
        yield model.key_column(table), "The surrogate key, by which facts refer to the row."
    if isinstance(table, dm.Dimension):
        for attribute in table.attributes:
            yield (
                attribute.previous_column,
                f"The value of {attribute.name} before its last change.",
            )
        if table.is_versioned:
            yield settings.version_column, "The number of this version among those of its member."
            yield settings.current_column, "Whether this is the current version."
    if isinstance(table, dm.Fact):
        for role in table.range_roles:
            yield role.column, f"The band of {role.dimension} that {role.field} falls in."


def demand(test: DataTest) -> str:
    """What a test requires."""
    condition = f" Only for the rows where {test.written_where}." if test.written_where else ""
    return f"{_rule(test)}.{condition}"


def query(test: DataTest, table: str) -> str:
    """Of a test that has one, with plain names in place of its template's."""
    text = test.sql.query if test.sql else ""
    for read in (own for own in test.reads if own.text):
        text = text.replace(read.text, read.table)
    return text.replace(THIS, table).strip()


def _rule(test: DataTest) -> str:
    fields = _listed(test.fields)
    if test.not_null:
        return f"{fields} is never NULL"
    if text := test.not_empty:
        empty = ["empty", *(["blank"] if text.trim else []), *([] if text.allow_null else ["NULL"])]
        return f"{fields} is never {_listed(empty, 'or')}"
    if test.unique:
        return f"No two rows have the same {fields}"
    if accepted := test.accepted_values:
        values = [f"'{value}'" for value in accepted.values]
        return f"{fields} is {_listed([*values, 'NULL'] if accepted.allow_null else values, 'or')}"
    if pattern := test.pattern:
        verb = "matches" if pattern.match == "whole" else "has a part that matches"
        case = " in any letter case" if pattern.ignore_case else ""
        null = "or is NULL" if pattern.allow_null else "and is never NULL"
        return f"{fields} {verb} '{pattern.regex}'{case}, {null}"
    if other := test.references:
        return f"Each {fields} is in {other.table}.{other.column or other.field}"
    if test.null_share:
        return f"{fields} is NULL in at most {test.null_share.max * 100:g}% of the rows"
    if test.freshness:
        return f"The newest {fields} is at most {test.freshness.max_age} old"
    if count := test.row_count:
        drop = "" if count.max_drop is None else f"falls by at most {count.max_drop * 100:g}%"
        parts = filter(None, (_between(count.min, count.max), drop))
        return f"The number of rows {', and '.join(parts)}"
    for subject, ends in (
        (fields, test.range),
        (f"The length of {fields}", test.length),
        (f"The number of different values of {fields}", test.distinct),
    ):
        if ends:
            return f"{subject} {_between(ends.min, ends.max)}"
    assert test.sql is not None
    outcomes = {"no_rows": "finds no row", "true": "gives true", "value": f"gives {test.sql.value}"}
    return f"This query {outcomes[test.sql.expect]}"


def _between(low: object, high: object) -> str:
    if low is not None and high is not None:
        return f"is from {low} to {high}"
    if low is not None:
        return f"is at least {low}"
    return "" if high is None else f"is at most {high}"
