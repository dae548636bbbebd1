"""The fields of a catalog record, with their types, formats and keys."""

from typing import Literal

from lxml import etree

from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.formats.hop.types import HOP_TYPES, kind_named, kind_numbered, sized
from vaultflow.core.model.base import VaultflowError, repeated
from vaultflow.core.model.feeds import Field, Format, ParentKey
from vaultflow.core.model.types import DataType, Kind

_SIDES: tuple[Literal["left", "right", "both"] | None, ...] = (None, "left", "right", "both")
_TRIMS = {code: side for n, side in enumerate(_SIDES) for code in (side or "none", str(n))}
# None, Serializable and Internet Address, which are read as what sourceDataType names, or as text.
_OPEN_TYPES = (None, 0, 7, 10)


def record_fields(record: Element, *, csv: bool) -> tuple[Field, ...]:
    old = _row_meta(record)
    by_name = {field.name: field.type for field in old}
    fields = tuple(_field(field, by_name, csv=csv) for field in _listed(record)) or old
    feed = f"feed '{record.file.stem}'"
    if not fields:
        raise VaultflowError(f"{feed} has no fields", "List them in dvSource.fields.", record.at)
    if twice := repeated(field.name for field in fields):
        raise VaultflowError(f"{feed} has two fields named '{twice[0]}'", "Rename one.", record.at)
    return fields


def primary_key(record: Element) -> tuple[str, ...]:
    placed = ((f.integer("primaryKeyPosition") or 0, f.text("name")) for f in _listed(record))
    return tuple(name for position, name in sorted(placed) if position > 0)


def foreign_keys(record: Element) -> tuple[ParentKey, ...]:
    by_constraint: dict[str, list[Element]] = {}
    for field in sorted(_listed(record), key=lambda field: field.integer("fkPosition") or 0):
        if parent := field.text("fkReferencedTable"):
            by_constraint.setdefault(field.text("fkConstraintName", parent), []).append(field)
    return tuple(
        ParentKey(
            fields=tuple(part.text("name") for part in parts),
            parent=parts[0].text("fkReferencedTable"),
            parent_columns=tuple(part.text("fkReferencedColumn") for part in parts),
            parent_schema=parts[0].optional("fkReferencedSchema"),
            constraint=name,
        )
        for name, parts in by_constraint.items()
    )


def acknowledgements(record: Element) -> dict[str, str]:
    listed = record.all("validationAcknowledgements")
    return {entry.text("issueId"): entry.text("comment") for entry in listed}


def text_format(field: Element, decimal: str, grouping: str, currency: str, trim: str) -> Format:
    """Of a pipeline's or a JSON source's field, which keep the same options under these keys."""
    return Format(
        mask=field.optional("format"),
        decimal=field.raw(decimal) or None,
        grouping=field.raw(grouping) or None,
        currency=field.optional(currency),
        trim=field.code(trim, _TRIMS, None),
    )


def _listed(record: Element) -> list[Element]:
    return record.all("dvSource/fields") or record.all("physicalTable/fields")


def _field(field: Element, old: dict[str, DataType], *, csv: bool) -> Field:
    name, number = field.required("name", "a field"), field.integer("hopType")
    if number not in HOP_TYPES and number not in _OPEN_TYPES:
        known = ", ".join(f"{code} {label}" for code, (label, _) in HOP_TYPES.items())
        problem = f"field '{name}' has hopType {number}, which is not a known type"
        raise VaultflowError(problem, f"Use one of: {known}.", field.at)
    kind = kind_numbered(number)
    if kind in (None, Kind.STRING):
        kind = kind_named(field.text("sourceDataType")) or kind
    declared = sized(field, kind).completed_by(old.get(name, DataType()))
    return Field(
        name=name,
        type=declared.but(kind=declared.kind or Kind.STRING),
        source_name=field.optional("sourceStreamName"),
        format=_format(field, csv=csv),
        description=field.description,
    )


def _format(field: Element, *, csv: bool) -> Format:
    def option(key: str, csv_key: str | None = None) -> str | None:
        for_csv = field.raw(f"inputOptions/csv/{csv_key or key}") if csv else None
        return for_csv or field.raw(f"inputOptions/conversion/{key}") or None

    return Format(
        mask=(option("conversionMask", "format") or "").strip() or None,
        decimal=option("decimalSymbol"),
        grouping=option("groupingSymbol"),
        currency=option("currencySymbol"),
        locale=option("dateFormatLocale"),
        time_zone=option("dateFormatTimeZone"),
        trim=field.code("inputOptions/conversion/trimType", _TRIMS, None),
    )


def _row_meta(record: Element) -> tuple[Field, ...]:
    """The layout that older records hold as XML."""
    if not (text := record.text("rowMetaXml")):
        return ()
    try:
        root = etree.fromstring(text.encode(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as failure:
        problem = f"rowMetaXml is not well-formed XML: {failure.msg}"
        raise VaultflowError(problem, "Remove it, and list the fields.", record.at) from None
    fields = []
    for node in root.iter("value-meta"):
        meta = record.holding({child.tag: child.text for child in node})
        spelled = meta.text("type")
        kind = kind_numbered(int(spelled)) if spelled.isdecimal() else kind_named(spelled)
        name = meta.required("name", "a field of rowMetaXml")
        fields.append(Field(name=name, type=sized(meta, kind or Kind.STRING)))
    return tuple(fields)
