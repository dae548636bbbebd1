"""Reading a `.hdm` file."""

from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from vaultflow.core.formats.hop.dimensional_sources import moment, refusal, source_of, strategy_of
from vaultflow.core.formats.hop.elements import Element, codes, read_xml
from vaultflow.core.formats.hop.home import HopHome, model_name
from vaultflow.core.formats.hop.metadata import common_settings, common_table_keys
from vaultflow.core.model.base import Finding, Location, error, warning
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.vault.settings import DIGEST_BYTES

_POLICIES = {
    "TYPE1": dm.Policy.OVERWRITE,
    "TYPE1_PUNCH_THROUGH": dm.Policy.PUNCH_THROUGH,
    "TYPE2": dm.Policy.VERSION,
    "TYPE3_CURRENT": dm.Policy.OVERWRITE,
    "TYPE3_PREVIOUS": dm.Policy.KEEP_PREVIOUS,
}
_GENERATED = dict.fromkeys(("AUTO_INCREMENT", "SEQUENCE", "TABLE_MAXIMUM"), "generated")
_SURROGATES: dict[str, Any] = {**_GENERATED, "USE_SOURCE_FIELD": "source"}
_SCD_TYPES = codes("TYPE1", "TYPE2", "HYBRID") | {"TYPE3": "hybrid"}


def read_dimensional(path: Path, home: HopHome, at: Location | None) -> DimensionalModel:
    root = read_xml(path, "dimensional-model", home.variables, at)
    remarks: list[Finding] = []
    settings = _settings(home.configuration(root, "dimensional-configuration", remarks))
    elements = root.all("tables/table")
    tables = tuple(_table(element, remarks) for element in elements)
    refusals = {
        table.name: finding
        for element, table in zip(elements, tables, strict=True)
        if isinstance(table, dm.SourcedTable) and (finding := refusal(element, table))
    }
    conformed: dict[str, str] = {}
    for entry in root.all("conformed_dimensions/conformed_dimension"):
        name = entry.required("logicalName", "a conformed dimension")
        if name in conformed:
            problem = f"two conformed dimensions are named '{name}'"
            remarks.append(error(entry.at, problem, "Rename or remove one."))
        conformed[name] = entry.required("dimensionTableName", f"conformed dimension '{name}'")
    return DimensionalModel(
        name=model_name(root),
        at=root.at,
        description=root.description,
        settings=settings,
        tables=tables,
        conformed=conformed,
        remarks=tuple(remarks),
        feed_problems=refusals,
    )


def _settings(config: Element) -> dm.DimensionalSettings:
    usual = dm.DimensionalSettings()
    return dm.DimensionalSettings(
        **common_settings(config),
        source=config.optional("sourceDatabase"),
        key_column=config.text("dimKeyField", usual.key_column),
        version_column=config.text("versionField", usual.version_column),
        from_column=config.text("dateFromField", usual.from_column),
        to_column=config.text("dateToField", usual.to_column),
        current_column=config.text("currentFlagField", usual.current_column),
        load_date_column=config.text("loadDateField", usual.load_date_column),
        open_start=moment(config, "openStartSentinel") or usual.open_start,
        open_end=moment(config, "openEndSentinel") or usual.open_end,
    )


def _table(element: Element, remarks: list[Finding]) -> ModelTable:
    common = common_table_keys(element) | {"column_descriptions": _documented(element)}
    its_remarks: list[Finding] = []
    table = element.code("tableType", _READERS, _dimension)(element, common, its_remarks)
    logical = element.text("sourceType") == "NONE"
    remarks += [warning(f.at, f.problem, f.remedy) for f in its_remarks] if logical else its_remarks
    return table


def _documented(element: Element) -> dict[str, str]:
    """Of the columns that the Model lists by their names alone."""
    items = ["natural_key", "grain_key", "key_field", "degenerate_dimension", "measure"]
    entries = (entry for item in items for entry in element.all(f"{item}s/{item}"))
    return {entry.text("fieldName"): entry.description for entry in entries if entry.description}


def _sourced(element: Element) -> dict[str, Any]:
    return {"source": source_of(element), "strategy": strategy_of(element)}


def _names(element: Element, item: str) -> tuple[str, ...]:
    """The `fieldName`s of a list such as `measures/measure`."""
    return tuple(entry.text("fieldName") for entry in element.all(f"{item}s/{item}"))


def _keys(element: Element, item: str, named_by: str) -> tuple[dm.DimensionKey, ...]:
    return tuple(
        dm.DimensionKey(dimension=entry.text(named_by), column=entry.text("foreignKeyColumn"))
        for entry in element.all(f"{item}s/{item}")
    )


def _surrogate_names(element: Element) -> dict[str, Any]:
    return {
        "surrogate_column": element.optional("surrogateKeyField"),
        "surrogate_field": element.optional("surrogateKeySourceField"),
    }


def _dimension(element: Element, common: dict[str, Any], remarks: list[Finding]) -> ModelTable:
    items = element.all("attributes/attribute")
    policies = {item.text("scdUpdatePolicy").upper() for item in items} - {""}
    legacy = None if policies else element.code("scdType", _SCD_TYPES, "type1")
    if items and element.text("scdType").upper() == "HYBRID":
        legacy = None
    usual = dm.Policy.VERSION if legacy == "type2" else dm.Policy.OVERWRITE
    attributes = tuple(
        dm.DimensionAttribute(
            name=item.text("fieldName"),
            field=item.optional("sourceFieldName"),
            policy=item.code("scdUpdatePolicy", _POLICIES, usual),
            previous=item.optional("previousFieldName"),
            description=item.description,
        )
        for item in items
    )
    modes = {"OVERWRITE": False, "SKIP_UNCHANGED": True}
    return dm.Dimension(
        **common,
        **_sourced(element),
        **_surrogate_names(element),
        natural_keys=_names(element, "natural_key"),
        attributes=attributes,
        outriggers=_keys(element, "outrigger", "dimensionTableName"),
        # TYPE3_CURRENT overwrites as TYPE1 does, but gives the table a hybrid's columns.
        scd="hybrid" if "TYPE3_CURRENT" in policies else legacy,
        surrogate=element.code("surrogateKeyStrategy", _SURROGATES | {"NONE": "none"}, None),
        effective_field=element.optional("effectiveDateSourceField"),
        skip_unchanged=element.code("type1UpdateMode", modes, False),
    )


def _alias(element: Element, common: dict[str, Any], remarks: list[Finding]) -> ModelTable:
    return dm.DimensionAlias(
        **common,
        target=element.text("referencedDimensionName"),
        model=element.optional("referencedModelFilename"),
    )


def _junk(element: Element, common: dict[str, Any], remarks: list[Finding]) -> ModelTable:
    hashes = codes(*map(str.upper, DIGEST_BYTES)) | {"INTEGER_LEGACY": "legacy", "NONE": None}
    digest = element.code("hashCodeStrategy", hashes, "legacy")
    surrogates = _SURROGATES | {"COMPUTE_HASH_KEY": "hash"}
    surrogate = element.code("surrogateKeyStrategy", surrogates, "generated")
    shared = element.flag("useSurrogateKeyAsHashCodeField")
    if shared and digest and surrogate != "hash":
        problem = f"junk dimension '{common['name']}' keeps no hash: its key column is not one"
        remedy = "Choose COMPUTE_HASH_KEY, or clear useSurrogateKeyAsHashCodeField."
        remarks.append(warning(element.at, problem, remedy))
    return dm.JunkDimension(
        **common,
        **_sourced(element),
        **_surrogate_names(element),
        fields=_names(element, "key_field"),
        surrogate=surrogate,
        hash=digest,
        hash_column=element.text("hashCodeField", "hashcode") if digest and not shared else None,
    )


def _range(element: Element, common: dict[str, Any], remarks: list[Finding]) -> ModelTable:
    bands = tuple(
        dm.Band(
            label=item.text("label"),
            lower=item.parsed("lowerBound", _finite, "a number"),
            upper=item.parsed("upperBound", _finite, "a number"),
        )
        for item in element.all("bands/band")
    )
    return dm.RangeDimension(
        **common, bands=bands, fallback=element.text("fallBackLabel", "unknown")
    )


def _finite(text: str) -> Decimal:
    if not (number := Decimal(text)).is_finite():
        raise ValueError(text)
    return number


def _bridge(element: Element, common: dict[str, Any], remarks: list[Finding]) -> ModelTable:
    return dm.Bridge(
        **common,
        **_sourced(element),
        keys=_keys(element, "dimension_ref", "dimensionTableName"),
        weight=element.optional("weightField"),
    )


def _role(item: Element, fact: str, remarks: list[Finding]) -> dm.Role:
    dimension, column = item.text("dimensionTableName"), item.text("foreignKeyColumn")
    skip, force = item.flag("skipDimensionLookup"), item.flag("forceDimensionLookup")
    title = f"the role of '{fact}' to '{dimension}'"
    if skip and force:
        remarks.append(error(item.at, f"{title} both skips and forces its lookup", "Keep one."))
    if not column:
        column = f"{item.text('roleName', dimension.removeprefix('dim_'))}_key"
        problem = f"{title} has no foreignKeyColumn, so it is stored as {column}"
        remarks.append(warning(item.at, problem, "Fill it in."))
    return dm.Role(
        dimension=dimension,
        column=column,
        field=item.optional("sourceFieldName"),
        date_key=item.flag("truncateToDateKey"),
        lookup=force if skip or force else None,
    )


def _fact(element: Element, common: dict[str, Any], remarks: list[Finding]) -> ModelTable:
    roles = element.all("dimension_roles/dimension_role")
    parts = common | _sourced(element)
    parts |= {
        "grain": element.text("grain"),
        "lookup_date_field": element.optional("dimensionLookupDateField"),
        "roles": tuple(_role(item, common["name"], remarks) for item in roles),
        "degenerates": _names(element, "degenerate_dimension"),
        "range_roles": tuple(
            dm.RangeRole(
                dimension=item.text("rangeDimensionTableName"),
                column=item.text("targetFieldName"),
                field=item.text("sourceFieldName"),
            )
            for item in element.all("range_dimension_roles/range_dimension_role")
        ),
        "junk_roles": _keys(element, "junk_dimension_role", "junkDimensionTableName"),
        "measures": _names(element, "measure"),
    }
    match element.expanded("tableType").upper():
        case "FACTLESS_FACT":
            return dm.FactlessFact(**parts | {"measures": ()})
        case "PERIODIC_SNAPSHOT_FACT":
            return dm.PeriodicSnapshot(**parts, snapshot_date=element.text("snapshotDateField"))
        case "ACCUMULATING_SNAPSHOT_FACT":
            return dm.AccumulatingSnapshot(**parts, grain_keys=_names(element, "grain_key"))
        case "AGGREGATE_FACT":
            return dm.AggregateFact(**parts, base=element.text("baseFactTableName"))
    return dm.Fact(**parts)


_READERS: dict[str, Callable[[Element, dict[str, Any], list[Finding]], ModelTable]] = {
    "DIMENSION": _dimension,
    "DIMENSION_ALIAS": _alias,
    "JUNK_DIMENSION": _junk,
    "RANGE_DIMENSION": _range,
    "BRIDGE": _bridge,
    "FACT": _fact,
    "FACTLESS_FACT": _fact,
    "PERIODIC_SNAPSHOT_FACT": _fact,
    "ACCUMULATING_SNAPSHOT_FACT": _fact,
    "AGGREGATE_FACT": _fact,
}
