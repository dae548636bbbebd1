"""Hop's type names and numbers, and the SQL type names that its files also use."""

import re

from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.model.types import DataType, Kind

HOP_TYPES = {
    1: ("Number", Kind.NUMBER),
    2: ("String", Kind.STRING),
    3: ("Date", Kind.DATE),
    4: ("Boolean", Kind.BOOLEAN),
    5: ("Integer", Kind.INTEGER),
    6: ("BigNumber", Kind.DECIMAL),
    8: ("Binary", Kind.BINARY),
    9: ("Timestamp", Kind.TIMESTAMP),
}
_SQL_NAMES = {
    Kind.TIMESTAMP: "timestamptz timestamp_tz timestamp_ltz timestamp_ntz datetime datetime2 "
    "smalldatetime datetimeoffset",
    Kind.DATE: "time timetz",
    Kind.BOOLEAN: "bool bit",
    Kind.INTEGER: "tinyint smallint mediumint int int2 int4 int8 bigint serial bigserial year",
    Kind.NUMBER: "float float4 float8 real double",
    Kind.DECIMAL: "decimal numeric money smallmoney",
    Kind.BINARY: "varbinary blob tinyblob mediumblob longblob bytea raw image",
    Kind.STRING: "char character bpchar varchar varchar2 nchar nvarchar nvarchar2 text tinytext "
    "mediumtext longtext ntext clob nclob",
}
_KINDS = {name.lower(): kind for name, kind in HOP_TYPES.values()} | {
    name: kind for kind, names in _SQL_NAMES.items() for name in names.split()
}


def kind_named(name: str) -> Kind | None:
    """The kind behind a Hop or SQL type name, or None if it is neither."""
    if name.startswith("NUMBER"):  # SQL's NUMBER is exact, Hop's Number is not.
        return Kind.DECIMAL
    first_word = re.split(r"[\s(]", name.strip().lower())[0]
    return _KINDS.get(first_word.rpartition(".")[2])


def kind_numbered(number: int | None) -> Kind | None:
    return HOP_TYPES[number][1] if number in HOP_TYPES else None


def sized(element: Element, kind: Kind | None) -> DataType:
    """A type with the element's `length` and `precision`, which is Hop's word for scale."""
    length, scale = element.integer("length"), element.integer("precision")
    return DataType(
        kind=kind,
        length=length if length and length > 0 else None,
        scale=scale if scale is not None and scale >= 0 else None,
    )


def declared_type(element: Element, path: str = "dataType") -> DataType:
    return sized(element, kind_named(element.expanded(path)))
