"""Hop's metadata objects: connections, groups, macros, and what configurations share."""

import re
from typing import Any, Literal

from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.formats.hop.types import HOP_TYPES
from vaultflow.core.formats.registry import ObjectKind
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.project.connections import Connection, TypeMapping, TypeRule
from vaultflow.core.model.project.options import Group, Macro, Macros, MetricsProfile
from vaultflow.core.model.tables import Layer, LoadCycle
from vaultflow.core.model.types import DataType

_DRIVERS = {
    "POSTGRESQL": "postgresql",
    "DUCKDB": "duckdb",
    "SQLITE": "sqlite",
    "MYSQL": "mysql",
    "MARIADB": "mysql",
    "SINGLESTORE": "mysql",
    "TRINO": "trino",
    "MSSQL": "mssql",
    "MSSQLNATIVE": "mssql",
}
_BOUNDS = {
    "min_length": "matchMinLength",
    "max_length": "matchMaxLength",
    "min_scale": "matchMinPrecision",
    "max_scale": "matchMaxPrecision",
}
_GROUP_LISTS = {
    Layer.DATA_VAULT: "data_vault_model",
    Layer.BUSINESS_VAULT: "business_vault_model",
    Layer.DIMENSIONAL: "dimensional_model",
}


def read_connection(file: Element) -> Connection:
    kinds = file.node.get("rdbms")
    if not isinstance(kinds, dict) or len(kinds) != 1:
        problem = f"connection '{file.file.stem}' must have one kind of database under \"rdbms\""
        raise VaultflowError(problem, "Save it again from Hop, or correct the file.", file.at)
    kind = next(iter(kinds))
    body = file.holding(kinds[kind])
    attributes = body.child("attributes")
    extra = f"EXTRA_OPTION_{kind}."
    unusable = None if kind in _DRIVERS else f"it is a {kind} connection"
    return Connection(
        name=file.file.stem,
        at=file.at,
        driver=_DRIVERS.get(kind, kind.lower()),
        host=body.text("hostname"),
        port=body.text("port"),
        database=body.text("databaseName"),
        url=body.text("manualUrl"),
        username=body.text("username"),
        password=body.raw("password") or "",
        options={
            key.removeprefix(extra): str(value)
            for key, value in attributes.node.items()
            if key.startswith(extra) and value
        },
        on_connect=attributes.text("SQL_CONNECT"),
        schema_name=attributes.optional("PREFERRED_SCHEMA_NAME"),
        name_case=_name_case(attributes),
        unusable="it uses an SSH tunnel" if body.flag("sshTunnelEnabled") else unusable,
    )


def _name_case(attributes: Element) -> Literal["lower", "upper", "exact"] | None:
    if attributes.flag("FORCE_IDENTIFIERS_TO_LOWERCASE"):
        return "lower"
    if attributes.flag("FORCE_IDENTIFIERS_TO_UPPERCASE"):
        return "upper"
    return "exact" if attributes.flag("QUOTE_ALL_FIELDS") else None


def read_group(file: Element) -> Group:
    models = []
    for layer, key in _GROUP_LISTS.items():
        for entry in file.texts(key) + file.texts(f"{key}s"):
            if Layer.of(entry) not in (layer, None):
                problem = f"group '{file.file.stem}' lists {entry} as a {layer.label} model"
                remedy = f"That list takes {layer.suffix} files. Move or remove the entry."
                raise VaultflowError(problem, remedy, file.at)
            models.append(entry)
    return Group(
        name=file.file.stem,
        at=file.at,
        models=tuple(models),
        catalog=file.optional("dataCatalogConnection"),
        detailed_types=file.flag("detailedDataTypeChecking", True),
    )


def read_metrics_profile(file: Element) -> MetricsProfile:
    return MetricsProfile(
        enabled=file.flag("enabled", True),
        folder=file.optional("metricsOutputFolder"),
        connection=file.optional("targetDatabaseConnection"),
        schema_name=file.optional("operationsSchema"),
        creates_tables=file.flag("autoCreateTables", True),
        writes_rows=file.flag("publishDatabaseRows", True),
    )


def read_macro_library(library: Element) -> Macros:
    """One that is disabled is empty."""
    if not library.flag("enabled", True):
        return Macros()
    macros: list[Macro] = []
    variables: dict[str, str] = {}
    for item in library.all("var") + library.all("vars"):
        variables.setdefault(item.required("name", "a variable"), item.raw("value") or "")
    for item in library.all("macro") + library.all("macros"):
        source = item.raw("jinjaSource") or ""
        if not re.search(r"\{%[-+]?\s*macro\b", source):
            called = item.required("name", "a macro")
            source = f"{{% macro {called}() %}}{source}{{% endmacro %}}"
        macros.append(Macro(source=source, at=library.at))
    return Macros(macros=tuple(macros), variables=variables)


def read_type_mapping(file: Element) -> TypeMapping:
    rules = (_type_rule(rule) for rule in file.all("rule") + file.all("rules"))
    return TypeMapping(
        name=file.file.stem, target=file.text("targetDatabase"), rules=tuple(filter(None, rules))
    )


def _type_rule(rule: Element) -> TypeRule | None:
    """None for a rule that can never match."""
    bounds = {field: rule.expanded(key) for field, key in _BOUNDS.items() if rule.text(key)}
    if not all(re.fullmatch(r"-?\d+", bound) for bound in bounds.values()):
        return None
    criteria: dict[str, Any] = {field: int(bound) for field, bound in bounds.items()}
    if wanted := rule.text("matchHopType").lower():
        criteria["kinds"] = tuple(
            kind
            for number, (name, kind) in HOP_TYPES.items()
            if wanted == str(number) or name.lower().startswith(wanted)
        )
    if rule.flag("matchLengthAbsent"):
        criteria["without_length"] = True
    if pattern := rule.text("matchFieldNamePattern"):
        criteria["name_pattern"] = pattern
        try:
            TypeRule(sql_type="", name_pattern=pattern).sql_for("", DataType())
        except re.error as failure:
            problem = f"matchFieldNamePattern '{pattern}' is not a regular expression: {failure}"
            raise VaultflowError(problem, "Correct it.", rule.at) from None
    usable = criteria and rule.flag("enabled", True) and rule.text("targetSqlType")
    return TypeRule(sql_type=rule.text("targetSqlType"), **criteria) if usable else None


GROUP = ObjectKind("group", "resource-definition-group", read_group)
CONNECTION = ObjectKind("connection", "rdbms", read_connection)
TYPE_MAPPING = ObjectKind("type mapping", "target-type-mapping", read_type_mapping)
METRICS_PROFILE = ObjectKind("metrics profile", "execution-metrics-profile", read_metrics_profile)
MACRO_LIBRARY = ObjectKind("macro library", "jinja-macro-library", read_macro_library)


def common_table_keys(table: Element) -> dict[str, Any]:
    """The fields of `ModelTable`, which every layer spells alike."""
    name = table.required("name", "a table")
    table.required("tableType", f"table '{name}'")
    return {
        "name": name,
        "table_name": table.text("tableName", name),
        "at": table.at,
        "description": table.description,
    }


def common_settings(configuration: Element) -> dict[str, Any]:
    """The fields of `ModelSettings`, which every layer's configuration spells alike."""
    cycle = LoadCycle(
        column=configuration.text("loadCycleIdField", LoadCycle().column),
        control_table=configuration.text("loadCycleControlTable", LoadCycle().control_table),
    )
    return {
        "target": configuration.text("targetDatabase"),
        "catalog": configuration.optional("dataCatalogConnection"),
        "load_cycle": cycle if configuration.flag("storeLoadCycleId") else None,
        "primary_keys": configuration.flag("generatePrimaryKeys"),
        "foreign_keys": configuration.flag("generateForeignKeys"),
    }
