"""Reading a `.hbv` file."""

from collections.abc import Callable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

from vaultflow.core.formats.hop.business_scd2 import UNMAPPED, read_scd2, vault_names
from vaultflow.core.formats.hop.elements import Element, codes, read_xml
from vaultflow.core.formats.hop.home import HopHome, model_name
from vaultflow.core.formats.hop.metadata import common_settings, common_table_keys
from vaultflow.core.formats.hop.types import declared_type
from vaultflow.core.formats.hop.vault import TABLE_KINDS
from vaultflow.core.model.base import Finding, Location, error, warning
from vaultflow.core.model.business import tables as bv
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.feeds import DeclaredSource
from vaultflow.core.model.tables import Layer
from vaultflow.core.model.vault.tables import Attribute, LinkedTable

_VAULT_KINDS = TABLE_KINDS | dict.fromkeys(("LINKED_TABLE", "TABLE_REFERENCE"), LinkedTable.kind)
_STAGES_FILES = {
    **dict.fromkeys(("TABLE_OUTPUT", "Table Output", "NATIVE_BULK", "Native bulk loader"), False),
    **dict.fromkeys(("STAGING_FILE", "Staging file + bulk command"), True),
}


def read_business(path: Path, home: HopHome, at: Location | None) -> BusinessModel:
    root = read_xml(path, "business-vault-model", home.variables, at)
    remarks: list[Finding] = []
    config = home.configuration(root, "business-vault-configuration", remarks)
    references = tuple(_references(root))
    vault = root.optional("dataVaultModelPath")
    has_vault = bool(vault) or any(r.model and r.layer is Layer.DATA_VAULT for r in references)
    return BusinessModel(
        name=model_name(root, synced_by_default=True),
        at=root.at,
        description=root.description,
        settings=_settings(config, remarks, has_vault=has_vault),
        tables=tuple(_table(element, remarks) for element in root.all("tables/table")),
        vault=vault,
        references=references,
        remarks=tuple(remarks),
    )


def _settings(config: Element, remarks: list[Finding], *, has_vault: bool) -> bv.BusinessSettings:
    usual = bv.BusinessSettings()
    for key in ("targetTableBatchSize", "targetTableParallelCopies"):
        # They tune Hop's writers only, so a variable in them need not be set.
        text = config.text(key, "1")
        if "$" not in text and "%" not in text and not (text.isdecimal() and int(text) > 0):
            problem = f"{key} is '{text}', which is not a positive whole number"
            remarks.append(error(config.place_of(key), problem, "Correct it, or leave it empty."))
    fallback = None if has_vault else config.optional("loadDateFieldFallback")
    libraries = (name.strip() for name in config.text("jinjaMacroLibraries").split(","))
    return bv.BusinessSettings(
        **common_settings(config),
        timestamp_column=config.optional("functionalTimestampField") or fallback,
        valid_from_column=config.text("validFromField", usual.valid_from_column),
        valid_to_column=config.text("validToField", usual.valid_to_column),
        open_start=_moment(config, "openStartSentinel") or usual.open_start,
        open_end=_moment(config, "openEndSentinel") or usual.open_end,
        macro_libraries=tuple(filter(None, libraries)),
        staging_files=config.code("target_load_mode", _STAGES_FILES, False),
    )


def _moment(element: Element, path: str) -> datetime | None:
    def without_zone(text: str) -> datetime:
        if (moment := datetime.fromisoformat(text)).tzinfo:
            raise ValueError(text)
        return moment

    return element.parsed(path, without_zone, "a date such as 2024-01-31 or 2024-01-31 23:59:59")


def _references(root: Element) -> Iterator[bv.TableReference]:
    inputs = root.all("tables/table/derivatives/derivative")
    for item in root.all("dv_references/dv_reference") + inputs:
        yield bv.TableReference(
            name=item.required("dvTableName", "a reference to the Data Vault"),
            kind=item.code("dvTableType", _VAULT_KINDS, None),
            model=item.optional("referencedModelFilename"),
            at=item.at,
        )
    kinds = {code: kind.kind for code, (kind, _) in _READERS.items()}
    for item in root.all("bv_references/bv_reference"):
        name = item.required("bvTableName", "a reference to another Business Vault")
        yield bv.TableReference(
            name=name,
            layer=Layer.BUSINESS_VAULT,
            kind=item.code("bvTableType", kinds, None),
            model=item.required("referencedModelFilename", f"the reference to '{name}'"),
            at=item.at,
        )


def _table(element: Element, remarks: list[Finding]) -> bv.BusinessTable:
    common = common_table_keys(element)
    kind, reader = element.code("tableType", _READERS, _READERS["SCD2"])
    has_schema = kind in (bv.SqlTable, bv.Bridge, bv.SourceQuery)
    return kind(
        **common,
        schema_name=element.optional("schemaName") if has_schema else None,
        **reader(element, f"{kind.kind} '{common['name']}'", remarks),
    )


def _pit(element: Element, title: str, remarks: list[Finding]) -> dict[str, Any]:
    def fixed(path: str) -> date:
        element.required(path, f"{title}, whose range is fixed,")
        return element.day(path) or date.min

    hubs = vault_names(element, "HUB")
    if len(hubs) > 1:
        remarks.append(error(element.at, f"{title} has {len(hubs)} hubs", "Keep exactly one."))
    starts = {"EARLIEST_PARTICIPATING_SATELLITE_LOAD": "inputs", "EARLIEST_HUB_LOAD": "hub"}
    start = element.code("rangeStart", starts | {"FIXED_DATE": ""}, "inputs")
    end = element.code("rangeEnd", codes("NOW_MINUS_HORIZON", "NOW", "FIXED_DATE"), "")
    horizon = element.integer("horizonDays")
    if end == "now":
        horizon = 0
    anchors = {"END_OF_PERIOD": "end", "START_OF_PERIOD": "start"}
    return {
        "hub": hubs[0] if hubs else "",
        "inputs": vault_names(element, "SATELLITE", "LINKED_TABLE", "TABLE_REFERENCE")
        + element.texts("source_query_refs/source_query_ref/sourceQueryName"),
        "snapshot_column": element.text("snapshotDateField", "snapshot_date"),
        "pointer_suffix": element.text("satellitePointerSuffix", "_ldts"),
        "cadence": element.code("cadence", codes("DAILY", "WEEKLY", "MONTHLY"), "daily"),
        "anchor": element.code("snapshotAnchor", anchors, "end"),
        "start": start or fixed("rangeStartFixed"),
        "end": fixed("rangeEndFixed") if end == "fixed_date" else None,
        "horizon_days": 1 if horizon is None else horizon,
    }


def _template(element: Element) -> dict[str, Any]:
    # As written, so that an error's line is the file's.
    sql = element.raw("sqlQuery") if element.text("sqlQuery") else ""
    return {"sql": sql, "sql_at": element.place_of("sqlQuery")}


def _bridge(element: Element, title: str, remarks: list[Finding]) -> dict[str, Any]:
    return _template(element) | {
        "tables": vault_names(element, "LINK", "HUB", "LINKED_TABLE", "TABLE_REFERENCE"),
        "weight_column": element.optional("weightField"),
    }


def _sql_table(element: Element, title: str, remarks: list[Finding]) -> dict[str, Any]:
    element.code("referenceStyle", codes("DBT"), "")
    if not element.text("materialization"):
        problem = f"{title} has no materialization, and is a view"
        remarks.append(warning(element.at, problem, "Set it to VIEW or TABLE."))
    return _template(element) | {
        "materialization": element.code("materialization", codes("VIEW", "TABLE"), "view"),
        "sources": tuple(
            DeclaredSource(
                source=item.required("sourceName", f"a source of {title}"),
                table=item.required("tableName", f"a source of {title}"),
                schema_name=item.optional("schemaName"),
            )
            for item in element.all("sql_sources/sql_source")
        ),
    }


def _source_query(element: Element, title: str, remarks: list[Finding]) -> dict[str, Any]:
    is_sql = element.code("sourceKind", {"TABLE": False, "SQL": True}, False)
    read = element.required("sqlQuery" if is_sql else "tableName", title)
    timestamp, load_date = element.text("functionalTimestampField"), element.text("loadDateField")
    if timestamp and load_date and timestamp.lower() != load_date.lower():
        problem = f"{title} has two timestamps, '{timestamp}' and '{load_date}'"
        remedy = "Give functionalTimestampField and loadDateField one column, or set only one."
        remarks.append(error(element.at, problem, remedy))
    return {
        "sql": read if is_sql else "",
        "connection": element.optional("connectionName"),
        "hash_key": element.required("hashKeyField", title),
        "hub_hash_key": element.optional("hubHashKeyField"),
        "timestamp": timestamp or load_date or None,
        "columns": tuple(
            Attribute(
                name=item.required("name", f"a column of {title}"),
                type=declared_type(item),
                description=item.description,
            )
            for item in element.all("columns/column")
        ),
    }


def _calendar(element: Element, title: str, remarks: list[Finding]) -> dict[str, Any]:
    def window(entry: Element) -> bv.Window:
        entry.required("effectiveFrom", f"an entry of {title}")
        entry.integer("priority")
        return bv.Window(
            source_id=entry.required("sourceId", f"an entry of {title}"),
            start=_moment(entry, "effectiveFrom") or datetime.min,
            end=_moment(entry, "effectiveTo"),
            mode=entry.code("mode", codes("full", "delta", "seed"), "full"),
        )

    return {"windows": tuple(map(window, element.all("entries/entry")))}


def _identity_map(element: Element, title: str, remarks: list[Finding]) -> dict[str, Any]:
    return {
        "hub": element.required("parentHubName", title),
        "external": element.code("mapMode", {"generated": False, "external": True}, False),
        "unmapped": element.code("unmappedPolicy", UNMAPPED, "self"),
        "link": element.text("sameAsLinkName"),
        "master_column": element.text("masterHashField"),
        "duplicate_column": element.text("duplicateHashField"),
        "preferred_key_column": element.optional("preferredBusinessKeyField"),
        "mdm_id_column": element.optional("mdmIdField"),
        "effectivity_satellite": element.optional("effectivitySatelliteName"),
        "from_column": element.optional("effectivityFromField"),
        "to_column": element.optional("effectivityToField"),
    }


_Reader = Callable[[Element, str, list[Finding]], dict[str, Any]]
_READERS: dict[str, tuple[type[bv.BusinessTable], _Reader]] = {
    "SCD2": (bv.Scd2, read_scd2),
    "PIT": (bv.Pit, _pit),
    "BRIDGE": (bv.Bridge, _bridge),
    "BUSINESS_TABLE": (bv.SqlTable, _sql_table),
    "SOURCE_QUERY": (bv.SourceQuery, _source_query),
    "IDENTITY_MAP": (bv.IdentityMap, _identity_map),
    "SOURCE_CALENDAR": (bv.Calendar, _calendar),
}
