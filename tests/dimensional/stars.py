"""Dimensional models, written from plain values: whole in YAML, or as a `.hdm` file's tables."""

import json
from datetime import datetime

from support import hop

MODEL, YAML_MODEL = "star.hdm", "star.dm.yaml"
START, END = datetime(1900, 1, 1), datetime(9999, 12, 31, 23, 59, 59)


def month(number):
    return datetime(2024, number, 1)


def write_yaml(warehouse, **tables):
    warehouse.write(YAML_MODEL, json.dumps({"settings": {"target": "Vault"}, "tables": tables}))


def listed(item, names):
    return {f"{item}s": {item: [{"fieldName": name} for name in names]}}


def table(kind, name, sql=None, **elements):
    """Unless told otherwise, `d_x` and `f_x` read the table `src_x`."""
    sql = sql or f"SELECT * FROM src_{name.partition('_')[2]}"
    return hop.table(kind, name, **{"sourceSql": sql} | elements)


def dimension(name, keys, sql=None, *, attributes=None, **elements):
    """`attributes` maps each to its policy, or to its whole element."""
    items = [
        {"fieldName": field} | (own if isinstance(own, dict) else {"scdUpdatePolicy": own})
        for field, own in (attributes or {}).items()
    ]
    parts = listed("natural_key", keys) | {"attributes": {"attribute": items}}
    return table("DIMENSION", name, sql, **parts | elements)


def alias(name, target, model=None):
    elements = {"referencedDimensionName": target, "referencedModelFilename": model}
    return hop.table("DIMENSION_ALIAS", name, **elements)


def role(dimension_name, column, field=None, **flags):
    names = {"dimensionTableName": dimension_name, "foreignKeyColumn": column}
    return names | {"sourceFieldName": field} | flags


def fact(name, roles, measures=(), sql=None, *, kind="FACT", degenerates=(), **elements):
    parts = {"grain": "one event", "dimension_roles": {"dimension_role": list(roles)}}
    parts |= listed("measure", measures) | listed("degenerate_dimension", degenerates)
    return table(kind, name, sql, **parts | elements)


def bridge(name, roles, sql=None, **elements):
    return table("BRIDGE", name, sql, dimension_refs={"dimension_ref": list(roles)}, **elements)


def junk(name, fields, sql=None, **elements):
    return table("JUNK_DIMENSION", name, sql, **listed("key_field", fields) | elements)


def calendar(name="d_date", attributes=(), **generator):
    return dimension(
        name,
        ["date_key"],
        attributes=dict.fromkeys(attributes, "TYPE1"),
        sourceType="DATE_GENERATOR",
        dateGenerator=generator or None,
    )


def date_field(name, hop_type, mask=None, locale=None):
    return {"name": name, "hopType": hop.HOP_TYPES[hop_type], "formatMask": mask, "locale": locale}


def counts(result, name):
    return next(t.counts for model in result.models for t in model.tables if t.name == name)


def said(findings, *, errors):
    return "\n".join(str(finding) for finding in findings if finding.is_error == errors)


def columns(warehouse, name):
    """Each with its type, in the words that most engines use."""
    query = f"""SELECT column_name, lower(data_type) FROM information_schema.columns
        WHERE table_name = '{name}' AND table_schema = '{warehouse.schema()}'
        ORDER BY ordinal_position"""
    usual = {"int": "integer", "longtext": "text", "decimal": "numeric"}
    return {column: usual.get(kind, kind) for column, kind in warehouse.rows(query)}
