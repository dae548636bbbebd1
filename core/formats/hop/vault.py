"""Reading a `.hdv` file."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

from vaultflow.core.formats.hop.elements import Element, codes, read_xml
from vaultflow.core.formats.hop.home import HopHome, model_name
from vaultflow.core.formats.hop.metadata import common_settings, common_table_keys
from vaultflow.core.formats.hop.types import declared_type
from vaultflow.core.model.base import Finding, Location, error, warning
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import (
    DIGEST_BYTES,
    INVALID,
    UNKNOWN,
    Hashing,
    OrphanPolicy,
    SpecialRecord,
    VaultSettings,
)

_OWNERSHIPS = {
    "HOP_MANAGED": dv.Ownership.MANAGED,
    "EXTERNAL_READ": dv.Ownership.EXTERNAL,
    "CUSTOM_PIPELINES": dv.Ownership.CUSTOM,
}
_POLICIES = {"INHERIT": None, **{policy.name: policy for policy in OrphanPolicy}}
_LOAD_MODES: dict[str, Literal["replace", "merge"]] = {
    "FULL_REPLACE": "replace",
    "DELETE_INSERT": "merge",
    "MERGE": "merge",
}
TABLE_KINDS = {
    kind.__name__.upper(): kind.kind for kind in (dv.Hub, dv.Link, dv.Satellite, dv.Reference)
}


def read_vault(path: Path, home: HopHome, at: Location | None) -> VaultModel:
    root = read_xml(path, "data-vault-model", home.variables, at)
    remarks: list[Finding] = []
    settings = _settings(home.configuration(root, "data-vault-configuration", remarks), remarks)
    tables = tuple(_table(element, remarks) for element in root.all("tables/table"))
    return VaultModel(
        name=model_name(root),
        at=root.at,
        description=root.description,
        settings=settings,
        tables=tables,
        remarks=tuple(remarks),
    )


def _settings(config: Element, remarks: list[Finding]) -> VaultSettings:
    usual, usual_hashing = VaultSettings(), Hashing()

    def switch(key: str) -> bool:
        if not config.text(key) and len(config.node):
            problem = f"{key} is not set, so it is off, as in Hop"
            remarks.append(warning(config.at, problem, "Set it to Y or N."))
        return config.flag(key, default=not len(config.node))

    def exact(key: str, default: str) -> str:
        """Present but empty is a real value, and blanks count."""
        return default if (text := config.raw(key)) is None else text

    def special(kind: str, default: SpecialRecord) -> SpecialRecord | None:
        record = SpecialRecord(
            business_key=exact(f"{kind}BusinessKeyValue", ""),
            hash_key=exact(f"{kind}HashKeyValue", default.hash_key),
            link_hash_key=exact(f"{kind}LinkHashKeyValue", default.link_hash_key),
            record_source=config.text(f"{kind}RecordSource", default.record_source),
        )
        return record if switch(f"generate{kind.title()}Record") else None

    encodings = {"HEX": "hex", "STRING": "dashed", "BINARY": "binary"}
    hashing = Hashing(
        algorithm=config.code("hashAlgorithm", codes(*map(str.upper, DIGEST_BYTES)), "md5"),
        encoding=config.code("hashKeyDataType", encodings, "hex"),
        casing=config.code("hashContentCasing", codes("UPPER", "LOWER", "NONE"), "upper"),
        delimiter=exact("businessKeyDelimiter", usual_hashing.delimiter),
        null_placeholder=exact("nullPlaceholder", usual_hashing.null_placeholder),
        trim=switch("trimBusinessKeys"),
        prefix=exact("hashContentPrefix", ""),
        suffix=exact("hashContentSuffix", ""),
        composed=config.flag("hashUsesComposedBusinessKey"),
    )
    end_date = config.text("loadEndDateField", "LOAD_END_DATE")
    inferred_flag = config.text("inferredFlagField", "is_inferred")
    return VaultSettings(
        **common_settings(config),
        read_only=config.flag("readOnlyExistingVault"),
        hashing=hashing,
        unknown=special("unknown", UNKNOWN),
        invalid=special("invalid", INVALID),
        load_date_column=config.text("loadDateField", usual.load_date_column),
        load_end_date_column=end_date if config.flag("useLoadEndDate") else None,
        record_source_column=config.text("recordSourceField", usual.record_source_column),
        record_source_length=config.integer("recordSourceFieldLength")
        or usual.record_source_length,
        orphan_policy=config.code("orphanPolicy", _POLICIES, None) or usual.orphan_policy,
        quarantine_table=config.text("quarantineTable", usual.quarantine_table),
        inferred_record_source=config.text("inferredRecordSource", usual.inferred_record_source),
        inferred_flag_column=inferred_flag if config.flag("storeInferredFlag") else None,
    )


def _table(element: Element, remarks: list[Finding]) -> dv.VaultTable:
    common = common_table_keys(element)
    common["ownership"] = element.code("integrationMode", _OWNERSHIPS, dv.Ownership.MANAGED)
    return element.code("tableType", _READERS, _hub)(element, common, remarks)


def _hub(element: Element, common: dict[str, Any], remarks: list[Finding]) -> dv.VaultTable:
    keys = _keys(element.all("businessKeys"))
    return dv.Hub(
        **common,
        hash_key=element.text("hashKeyFieldName", f"{keys[0].name}_hk" if keys else ""),
        keys=keys,
        feeds=element.texts("recordSources/recordSource"),
        record_source_column=element.optional("recordSourceFieldName"),
        allow_inferred=element.flag("allowInferredInsert", True),
    )


def _keys(items: Iterable[Element]) -> tuple[dv.Key, ...]:
    """Hop lists a key once per feed; the first item defines the column."""
    keys: dict[str, dv.Key] = {}
    for item in items:
        name = item.required("name", "a key")
        first = dv.Key(name=name, type=declared_type(item), composite=item.flag("composite"))
        key = keys.get(name.lower(), first)
        fields = _source_fields(item) or (name,)
        mapped = {item.text("recordSourceName"): fields if key.composite else fields[:1]}
        keys[name.lower()] = key.but(
            fields=key.fields | (mapped | key.fields),
            description=key.description or item.description,
        )
    return tuple(keys.values())


def _source_fields(item: Element) -> tuple[str, ...]:
    return item.texts("sourceFieldNames/sourceFieldName") or item.texts("sourceFieldName")


def _link(element: Element, common: dict[str, Any], remarks: list[Finding]) -> dv.VaultTable:
    renamed = {
        source.text("source"): {
            satellite.text("satelliteName"): {
                item.text("attributeField"): item.text("sourceFieldName")
                for item in satellite.all("attributeSources/attributeSource")
            }
            for satellite in source.all("satelliteSourceKeyFields/satelliteSourceKeyField")
        }
        for source in element.all("linkSatelliteSources/linkSatelliteSource")
    }
    feeds = tuple(
        dv.LinkFeed(
            feed=source.required("source", f"a feed of link '{common['name']}'"),
            keys={
                hub.text("hubName"): {
                    item.text("businessKeyField"): _source_fields(item)
                    for item in hub.all("businessKeySources/businessKeySource")
                }
                for hub in source.all("hubSourceKeyFields/hubSourceKeyField")
            },
            attributes=renamed.get(source.text("source"), {}),
        )
        for source in element.all("linkHubSources/linkHubSource")
    )
    return dv.Link(
        **common,
        hash_key=element.text("linkHashKeyFieldName", f"{common['name']}_LK"),
        hubs=element.texts("hubNames"),
        dependent_keys=tuple(
            _attribute(item).but(field=item.optional("sourceFieldName"))
            for item in element.all("dependentChildKeys/dependentChildKey")
        ),
        feeds=feeds,
        record_source_column=element.optional("recordSourceFieldName"),
        orphan_policy=element.code("orphanPolicy", _POLICIES, None),
    )


def _attribute(item: Element) -> dv.Attribute:
    name = item.required("name", "a column")
    return dv.Attribute(name=name, type=declared_type(item), description=item.description)


def _satellite(element: Element, common: dict[str, Any], remarks: list[Finding]) -> dv.VaultTable:
    title = f"satellite '{common['name']}'"
    if element.text("hub") and element.text("link"):
        remarks.append(error(element.at, f"{title} names a hub and a link", "Keep one parent."))
    parent = element.text("link") or element.required("hub", title)
    driving_name, driving_field = element.text("drivingKey"), element.text("drivingKeySourceField")
    if bool(driving_name) != bool(driving_field):
        remedy = "Set both drivingKey and drivingKeySourceField, or neither."
        remarks.append(error(element.at, f"{title} has half a driving key", remedy))
    items, flag = element.all("attributes"), "includeInChangeDataCapture"
    if unflagged := [item for item in items if not item.text(flag)]:
        problem = f"{title} has attributes without {flag}; their changes are tracked"
        remarks.append(warning(unflagged[0].at, problem, "Set it to Y or N on each."))
    listed = tuple(_attribute(item).but(tracked=item.flag(flag, True)) for item in items)
    usual = dv.StatusTracking(table_name=f"sts_{parent}")
    status = dv.StatusTracking(
        table_name=element.text("statusTableName", usual.table_name),
        column=element.text("statusFieldName", usual.column),
        active=element.text("activeStatusValue", usual.active),
        deleted=element.text("deletedStatusValue", usual.deleted),
        rows="all",
    )
    return dv.Satellite(
        **common,
        parent=parent,
        feed=element.text("recordSource"),
        attributes=listed or dv.ALL_FIELDS,
        parent_key_fields=element.texts("parentKeySourceFields/parentKeySourceField"),
        driving_key=dv.Attribute(name=driving_name, field=driving_field) if driving_name else None,
        stores_record_source=element.flag("storeRecordSource", True),
        status=status if element.flag("statusTrackingEnabled") else None,
        orphan_policy=element.code("orphanPolicy", _POLICIES, None),
    )


def _reference(element: Element, common: dict[str, Any], remarks: list[Finding]) -> dv.VaultTable:
    return dv.Reference(
        **common,
        keys=_keys(element.all("naturalKeys")),
        attributes=tuple(map(_attribute, element.all("attributes"))),
        feeds=element.texts("recordSources/recordSource"),
        load_mode=element.code("loadMode", _LOAD_MODES, "replace"),
    )


def _linked(element: Element, common: dict[str, Any], remarks: list[Finding]) -> dv.VaultTable:
    title = f"linked table '{common['name']}'"
    element.required("referencedTableType", title)
    return dv.LinkedTable(
        **common | {"ownership": dv.Ownership.MANAGED},
        target=element.required("referencedTableName", title),
        target_kind=element.code("referencedTableType", TABLE_KINDS, dv.Hub.kind),
        model=element.optional("referencedModelFilename"),
        hash_key=element.optional("hashKeyFieldName"),
    )


_READERS: dict[str, Callable[[Element, dict[str, Any], list[Finding]], dv.VaultTable]] = {
    "HUB": _hub,
    "LINK": _link,
    "SATELLITE": _satellite,
    "REFERENCE": _reference,
    "LINKED_TABLE": _linked,
    "TABLE_REFERENCE": _linked,
}
