"""Reading the SCD2 tables of a `.hbv` file."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from vaultflow.core.formats.hop.elements import Element, codes
from vaultflow.core.formats.hop.types import declared_type
from vaultflow.core.model.base import Finding, VaultflowError, choices, error
from vaultflow.core.model.business.tables import Calculation, CalculationTest, FieldMapping, Input

UNMAPPED = codes("self", "drop", "quarantine")
_NULL_POLICIES = codes("apply", "inherit")
_OPERATIONS = codes("upsert", "delete", "seed")
_IS_INCREMENTAL = {"FULL_REBUILD": False, "INCREMENTAL": True}
_PARTITIONS = {"NONE": 1, "4": 4, "8": 8, "16": 16}


def vault_names(table: Element, *kinds: str) -> tuple[str, ...]:
    """The table's Data Vault inputs of these kinds."""
    items = table.all("derivatives/derivative")
    return tuple(i.text("dvTableName") for i in items if i.text("dvTableType").upper() in kinds)


def read_scd2(element: Element, title: str, remarks: list[Finding]) -> dict[str, Any]:
    keys = "calculations" if element.flag("hubBusinessKeysCalculationOnly") else "stored"
    mappings = tuple(_mapping(m, title) for m in element.all("field_mappings/field_mapping"))
    is_ranked = any(mapping.rank is not None for mapping in mappings)
    return {
        "inputs": tuple(_inputs(element, title, remarks)),
        "hub": element.optional("parentHubName") or next(iter(vault_names(element, "HUB")), None),
        "mappings": mappings,
        # In Hop, the best rank's NULL wins unless the file says otherwise.
        "null_policy": "apply" if is_ranked else "inherit",
        "incremental": element.code("buildMode", _IS_INCREMENTAL, False),
        "partitions": element.code("hashKeyPartitionCount", _PARTITIONS, 1),
        "timestamp_column": element.optional("functionalTimestampField"),
        "valid_from_column": element.optional("validFromField"),
        "valid_to_column": element.optional("validToField"),
        "stores_hash_key": element.flag("includeHashKey", True),
        "business_keys": keys if element.flag("includeHubBusinessKeys") else "none",
        "calculations": tuple(
            _calculation(item, title) for item in element.all("calculations/calculation")
        ),
        "tests": tuple(_tests(element, title)),
        "calendar": element.optional("sourceCalendarName"),
        "identity_map": element.optional("identityMapName"),
        "unmapped": element.code("identityUnmappedPolicy", UNMAPPED, None),
    }


def _inputs(element: Element, title: str, remarks: list[Finding]) -> Iterator[Input]:
    satellites = vault_names(element, "SATELLITE", "LINKED_TABLE", "TABLE_REFERENCE")
    # Each input's name, with the elements that hold its options.
    inputs: list[tuple[str, list[Element]]] = [(name, []) for name in satellites]
    for item in element.all("source_query_refs/source_query_ref"):
        inputs.append((item.required("sourceQueryName", f"an input of {title}"), [item]))
    by_name, seen = {name.lower(): items for name, items in inputs}, set()
    for item in element.all("satellite_configs/satellite_config"):
        name = item.required("satelliteName", f"a satellite_config of {title}")
        if name.lower() in seen:
            remarks.append(error(item.at, f"{title} configures '{name}' twice", "Keep one."))
        elif name.lower() not in by_name:
            problem = f"{title} configures '{name}', which is not one of its inputs"
            remarks.append(error(item.at, problem, choices(name, by_name, "inputs")))
        by_name.get(name.lower(), []).append(item)
        seen.add(name.lower())
    for name, items in inputs:
        saying = partial(_first_that_sets, items, element.holding({}))
        priority = saying("priorityOverride")
        has_priority = priority.integer("priorityOverride") is not None
        if has_priority and not element.text("sourceCalendarName"):
            problem = f"{title} gives '{name}' a priorityOverride, and names no source calendar"
            remarks.append(error(priority.at, problem, "Name one, or remove the priority."))
        yield Input(
            name=name,
            timestamp=saying("functionalTimestampField").optional("functionalTimestampField"),
            indicator=saying("sourceIndicatorValue").optional("sourceIndicatorValue"),
            source_id=saying("sourceId").optional("sourceId"),
            operation=saying("op").code("op", _OPERATIONS, "upsert"),
            operation_field=saying("opField").optional("opField"),
            null_policy=saying("nullPolicyDefault").code("nullPolicyDefault", _NULL_POLICIES, None),
        )


def _first_that_sets(items: list[Element], default: Element, option: str) -> Element:
    return next((item for item in items if item.text(option)), default)


def _mapping(item: Element, title: str) -> FieldMapping:
    owner = f"a field mapping of {title}"
    return FieldMapping(
        input=item.required("satelliteName", owner),
        field=item.required("sourceFieldName", owner),
        column=item.required("targetFieldName", owner),
        stored=not item.flag("calculationOnly"),
        rank=item.integer("rank"),
        null_policy=item.code("nullPolicy", _NULL_POLICIES, None),
        present_flag=item.optional("presentFlagField"),
    )


def _calculation(item: Element, title: str) -> Calculation:
    name = item.required("targetFieldName", f"a calculation of {title}")
    declared = declared_type(item, "hopTypeName")
    if declared.kind is None and item.text("hopTypeName", "None") != "None":
        problem = f"calculation '{name}' has the unknown type '{item.text('hopTypeName')}'"
        raise VaultflowError(problem, "Name a Hop type, or none to have it inferred.", item.at)
    return Calculation(
        name=name,
        expression=item.required("expression", f"calculation '{name}'"),
        type=declared,
        description=item.description,
        at=item.place_of("expression"),
    )


def _tests(element: Element, title: str) -> Iterator[CalculationTest]:
    def values(test: Element, path: str) -> dict[str, str | None]:
        owner = f"a value in a test of {title}"
        return {item.required("name", owner): item.raw("value") or None for item in test.all(path)}

    for test in element.all("calculation_tests/calculation_test"):
        yield CalculationTest(
            name=test.text("name"),
            inputs=values(test, "inputs/input"),
            expected=values(test, "expected_values/expected"),
            at=test.at,
        )
    for test in element.all("collapse_tests/collapse_test"):
        yield CalculationTest(
            name=test.text("name"),
            input_file=test.required("inputCsvPath", f"a test of {title}"),
            expected_file=test.required("expectedCsvPath", f"a test of {title}"),
            at=test.at,
        )
