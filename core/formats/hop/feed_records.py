"""A catalog's source record as a Feed."""

from collections.abc import Callable
from typing import Any

from pydantic import SecretStr

from vaultflow.core.formats.hop import feed_fields
from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.formats.hop.pipeline import read_pipeline
from vaultflow.core.formats.hop.source_model import FindFeed, SourceModel
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.feeds import Feed, Source, TableSource
from vaultflow.core.model.sources import CsvSource, IcebergSource, ParquetSource

_DELIVERIES = {"CHANGES_ONLY": False, "FULL_SNAPSHOT": True}
_KINDS = ("DATABASE", "CSV", "PARQUET", "ICEBERG", "COMPOSITE", "JSON", "PIPELINE")


def read_feed(
    name: str, record: Element, home: HopHome, find: FindFeed, replacement: Source | None
) -> Feed:
    source = replacement or _source(name, record, home, find)
    described = record.first("dvSource") or _custom_properties(record)
    return Feed(
        name=name,
        at=record.at,
        description=record.description,
        source=source,
        fields=feed_fields.record_fields(record, csv=isinstance(source, CsvSource)),
        primary_key=feed_fields.primary_key(record),
        foreign_keys=feed_fields.foreign_keys(record),
        acknowledged=feed_fields.acknowledgements(record),
        record_source=described.optional("sourceIndicator"),
        record_source_field=described.optional("sourceIndicatorField"),
        group=described.optional("group"),
        full_snapshot=described.code("deliveryType", _DELIVERIES, False),
    )


def _custom_properties(record: Element) -> Element:
    """Where a record without `dvSource` keeps the same keys."""
    found = record.child("customProperties").node
    if not isinstance(found, dict):
        return record.holding({})
    return record.holding({name: record.raw(f"customProperties/{name}/value") for name in found})


def _source(name: str, record: Element, home: HopHome, find: FindFeed) -> Source:
    def required(path: str) -> str:
        return record.required(path, f"feed '{name}'")

    def source_model(key: str) -> SourceModel:
        path = home.model_path(required(f"dvSource/{key}SourceModelFilename"), record.at)
        return SourceModel(path, home, find, record.at)

    match record.code("dvSource/sourceType", {kind: kind for kind in _KINDS}, "DATABASE"):
        case "CSV":
            return _csv(record)
        case "PARQUET":
            return ParquetSource(**_files(record))
        case "ICEBERG":
            return _iceberg(record, required)
        case "COMPOSITE":
            query = required("dvSource/compositeSourceQueryName")
            return source_model("composite").query(query, record.at).source
        case "JSON":
            return source_model("json").json(required("dvSource/jsonSourceName"), record.at).source
        case "PIPELINE":
            file = record.text("dvSource/pipelineFilename")
            output = record.text("dvSource/pipelineTransformName")
            if not file:
                listed = required("dvSource/pipelineSourceName")
                file, output = source_model("pipeline").pipeline(listed, record.at)
            return read_pipeline(name, home.model_path(file, record.at), output, home, record.at)
        case _:
            return _table(name, record)


def _table(name: str, record: Element) -> TableSource:
    table = record.first("physicalTable") or _custom_properties(record)
    connection = table.text("databaseMetaName") or table.text("databaseName")
    if not connection or not table.text("tableName"):
        problem = f"feed '{name}' does not say which table it reads"
        remedy = "Fill in physicalTable.databaseMetaName and physicalTable.tableName."
        raise VaultflowError(problem, remedy, record.at)
    return TableSource(
        connection=connection,
        schema_name=table.optional("schemaName"),
        table=table.text("tableName"),
    )


def _files(record: Element) -> dict[str, Any]:
    return {
        "folder": record.optional("physicalFile/folder"),
        "include": record.optional("physicalFile/includeFileMask"),
        "exclude": record.optional("physicalFile/excludeFileMask"),
        "subfolders": record.flag("physicalFile/includeSubfolders"),
        "required": record.flag("physicalFile/required", True),
    }


def _csv(record: Element) -> CsvSource:
    layout = record.child("dvSource/csvFormat")
    file, quote = layout.optional("singleFilename"), layout.raw("enclosure")
    if layout.code("inputTransform", {"TEXT_FILE_INPUT": False, "CSV_INPUT": True}, False):
        file = layout.required("singleFilename", "a csvFormat with CSV_INPUT")
    header_lines = 1 if file else max(layout.integer("headerLines") or 1, 1)
    return CsvSource(
        **({"file": file} if file else _files(record)),
        delimiter=layout.raw("delimiter") or ",",
        quote='"' if quote is None else quote,
        escape="" if file else layout.text("escapeCharacter"),
        encoding=layout.text("encoding", "UTF-8"),
        header_lines=header_lines if layout.flag("headerPresent", True) else 0,
    )


def _iceberg(record: Element, required: Callable[[str], str]) -> IcebergSource:
    table = record.child("physicalIcebergTable")
    access_key, secret_key = table.optional("s3AccessKey"), table.optional("s3SecretKey")
    return IcebergSource(
        catalog_uri=required("physicalIcebergTable/catalogUri"),
        namespace=required("physicalIcebergTable/namespace"),
        table=required("physicalIcebergTable/tableName"),
        warehouse=table.optional("warehouse"),
        snapshot_id=record.integer("physicalIcebergTable/snapshotId"),
        branch=table.optional("branch"),
        s3_endpoint=table.optional("s3Endpoint"),
        s3_access_key=SecretStr(access_key) if access_key else None,
        s3_secret_key=SecretStr(secret_key) if secret_key else None,
    )
