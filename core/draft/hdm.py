"""A draft as a `.hdm` file that Hop's modeler opens."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from lxml import etree

from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.date_generator import Calendar
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.sources import SqlRows
from vaultflow.core.model.types import Kind

_NOTE = "A draft made from a Data Vault. Review its grains, measures and attributes before use."
_HOP_TYPES: dict[Kind | None, int] = {
    Kind.STRING: 2,
    Kind.DATE: 3,
    Kind.BOOLEAN: 4,
    Kind.INTEGER: 5,
}


def draft_xml(model: DimensionalModel) -> str:
    """Dimensions stand in one column of the canvas, and facts and bridges in another."""
    placed: Counter[bool] = Counter()
    tables = []
    for table in model.tables:
        assert isinstance(table, dm.SourcedTable)
        is_dimension = isinstance(table, dm.Dimension)
        placed[is_dimension] += 1
        place = {"xloc": 64 if is_dimension else 448, "yloc": 32 + 128 * placed[is_dimension]}
        tables.append({"name": table.name, "tableName": table.table_name, **_kind(table), **place})
        tables[-1] |= _source(table)
    note = {"text": _NOTE, "noteType": "IMPORTANT", "xloc": 64, "yloc": 32}
    root = etree.Element("dimensional-model")
    content = {
        "name": model.name,
        "name_sync_with_filename": "Y",
        "configuration": {"targetDatabase": model.settings.target},
        "tables": {"table": tables},
        "notes": {"note": note | {"width": 640, "height": 48}},
    }
    _fill(root, content)
    return etree.tostring(root, encoding="unicode", pretty_print=True)


def _source(table: dm.SourcedTable) -> dict[str, Any]:
    source = table.source
    if isinstance(source, Calendar):
        fields = [
            {
                "name": own.name,
                "hopType": _HOP_TYPES[own.type.kind],
                "length": own.type.length,
                "formatMask": own.mask or None,
            }
            for own in source.fields
        ]
        days = {"startDate": source.start, "endDate": source.end, "fields": {"field": fields}}
        return {"sourceType": "DATE_GENERATOR", "dateGenerator": days}
    assert isinstance(source, SqlRows) and isinstance(table, dm.WrittenTable | dm.Dimension)
    empty = " allow_empty" if isinstance(table, dm.WrittenTable) and table.allow_empty else ""
    mode = f"-- vaultflow: replace{empty}\n" if table.write_mode == "replace" else ""
    return {"sourceType": "SQL", "sourceSql": f"-- DRAFT\n{mode}{source.sql}"}


def _kind(table: dm.SourcedTable) -> dict[str, Any]:
    if isinstance(table, dm.Dimension):
        policy, is_copied = table.history.upper(), table.keyed_by == "source"
        attributes = [{"fieldName": a.name, "scdUpdatePolicy": policy} for a in table.attributes]
        return {
            "tableType": "DIMENSION",
            "scdType": policy,
            "natural_keys": {"natural_key": [{"fieldName": key} for key in table.natural_keys]},
            "attributes": {"attribute": attributes},
            "effectiveDateSourceField": table.effective_field,
            "surrogateKeyStrategy": "USE_SOURCE_FIELD" if is_copied else "AUTO_INCREMENT",
            "surrogateKeySourceField": table.surrogate_column if is_copied else None,
            "surrogateKeyField": table.surrogate_column,
        }
    if isinstance(table, dm.Bridge):
        return {
            "tableType": "BRIDGE",
            "dimension_refs": {"dimension_ref": [*map(_key, table.keys)]},
        }
    assert isinstance(table, dm.Fact)
    roles = [_key(role) | {"sourceFieldName": role.field} for role in table.roles]
    measures = [{"fieldName": name, "additive": "Y"} for name in table.measures]
    degenerates = [{"fieldName": name} for name in table.degenerates]
    return {
        "tableType": "FACTLESS_FACT" if isinstance(table, dm.FactlessFact) else "FACT",
        "grain": table.grain,
        "dimensionLookupDateField": table.lookup_date_field,
        "dimension_roles": {"dimension_role": roles},
        "degenerate_dimensions": {"degenerate_dimension": degenerates},
        "measures": {"measure": measures} if measures else None,
    }


def _key(key: dm.DimensionKey) -> dict[str, Any]:
    return {"dimensionTableName": key.dimension, "foreignKeyColumn": key.column}


def _fill(parent: Any, children: Mapping[str, Any]) -> None:
    for tag, content in children.items():
        if content is None:
            continue
        for item in content if isinstance(content, list) else [content]:
            child = etree.SubElement(parent, tag)
            if isinstance(item, dict):
                _fill(child, item)
            else:
                child.text = str(item)
