"""The FILE data catalog, and its source records as feeds."""

from pathlib import Path

from vaultflow.core.formats.hop.elements import read_json
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.formats.hop.types import kind_numbered, sized
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.feeds import Feed, Field, TableSource


def catalog_root(home: HopHome, name: str | None, at: Location | None) -> Path:
    catalog = home.require("data-catalog", name or "local-catalog", "catalog", at)
    folder = catalog.text("catalog/FILE/storageDirectory", "${PROJECT_HOME}/catalog-data")
    return home.path(folder, at=catalog.at)


def sources_namespace(home: HopHome, root: Path, project_key: str | None) -> str:
    return f"hop/{project_key or home.folder.name}/sources"


def read_feed(home: HopHome, root: Path, namespace: str, name: str, at: Location) -> Feed:
    record = read_json(root / namespace / f"{name}.json", "feed", home.variables, at)
    if (kind := record.text("dvSource/sourceType", "DATABASE")) != "DATABASE":
        raise VaultflowError(f"feed '{name}' is a {kind} source, which is not built", "", record.at)
    return Feed(
        name=name,
        at=record.at,
        source=TableSource(
            connection=record.text("physicalTable/databaseMetaName"),
            schema_name=record.optional("physicalTable/schemaName"),
            table=record.text("physicalTable/tableName"),
        ),
        fields=tuple(
            Field(name=f.text("name"), type=sized(f, kind_numbered(f.integer("hopType"))))
            for f in record.all("dvSource/fields")
        ),
        record_source=record.optional("dvSource/sourceIndicator"),
        record_source_field=record.optional("dvSource/sourceIndicatorField"),
        group=record.optional("dvSource/group"),
        full_snapshot=record.text("dvSource/deliveryType") == "FULL_SNAPSHOT",
    )
