"""MariaDB's column types, and the limits of its rows and indexes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.types import BIGINT, BINARY, BOOLEAN, INTEGER, TEXT, Family, SqlType
from vaultflow.core.model.vault.settings import DIGEST_BYTES
from vaultflow.core.sql.tables import Column

# The only collation that tells every two texts apart.
EXACT = "utf8mb4_nopad_bin"

_ROW_BYTES, _PAGE_BYTES, _KEY_BYTES = 65_000, 7_900, 3_000
# A text of more bytes may be kept outside its page.
_SHORT_BYTES = 255
_OTHER_BYTES = 21

TYPE_NAMES = {
    **Dialect.type_names,
    **dict.fromkeys(("tinytext", "mediumtext", "longtext"), TEXT),
    **dict.fromkeys(("tinyint", "tinyint unsigned"), SqlType(Family.INTEGER, 4)),
    **dict.fromkeys(("smallint unsigned", "mediumint", "mediumint unsigned"), INTEGER),
    **dict.fromkeys(("binary", "varbinary", "tinyblob", "mediumblob", "longblob", "bit"), BINARY),
    "int unsigned": BIGINT,
    "bigint unsigned": SqlType(Family.DECIMAL, 20, 0),
    "decimal unsigned": SqlType(Family.DECIMAL),
    "double unsigned": SqlType(Family.FLOAT),
    **dict.fromkeys(("float", "float unsigned"), SqlType(Family.FLOAT, 6)),
    "datetime": SqlType(Family.TIMESTAMP, scale=0),
    "timestamp": SqlType(Family.INSTANT, scale=0),
}
WHOLE_NAMES = {
    "tinyint(1)": BOOLEAN,
    "bit(1)": BOOLEAN,
    "datetime(6)": SqlType(Family.TIMESTAMP),
    "timestamp(6)": SqlType(Family.INSTANT),
}


def sized_digest(column: Column) -> Column:
    """Bytes of a digest's size are a hash key, which a LONGBLOB could not be a foreign key of."""
    size = column.declared.length if column.declared else None
    if column.type != BINARY or size not in DIGEST_BYTES.values():
        return column
    return replace(column, type=replace(BINARY, spelling=f"VARBINARY({size})"))


def _bytes(column: Column) -> int | None:
    """None for a long text or bytes, which a row only points to."""
    if column.type.family is Family.BINARY:
        sized = re.search(r"binary\((\d+)", (column.type.spelling or "").lower())
        return sized and int(sized[1]) + 2
    if column.type.family is not Family.TEXT:
        return _OTHER_BYTES
    return column.type.length and 4 * column.type.length + 2


def within_a_row(columns: Sequence[Column], existing: Sequence[Column]) -> list[Column]:
    """Lift the limit of the widest texts until the row fits. Of equal ones the last goes first."""
    fitted = list(columns)

    def in_page(column: Column) -> int:
        return size if (size := _bytes(column)) and size <= _SHORT_BYTES else _OTHER_BYTES

    def in_row(column: Column) -> int:
        return _bytes(column) or _OTHER_BYTES

    for size, limit in ((in_row, _ROW_BYTES), (in_page, _PAGE_BYTES)):
        excess = sum(map(size, (*fitted, *existing))) - limit
        for _, at in sorted(((size(c), at) for at, c in enumerate(fitted)), reverse=True):
            if excess > 0 and size(fitted[at]) > _OTHER_BYTES and not fitted[at].type.spelling:
                excess -= size(fitted[at]) - _OTHER_BYTES
                fitted[at] = replace(fitted[at], type=TEXT)
    return fitted


def prefixes(columns: Sequence[Column]) -> list[int | None]:
    """For each column of an index, how much of it fits, if not all does."""
    share = _KEY_BYTES // len(columns)
    sizes = list(map(_bytes, columns))
    if sum(size or _KEY_BYTES + 1 for size in sizes) <= _KEY_BYTES:
        return [None] * len(columns)
    return [None if size and size <= share else min(share // 4, 255) for size in sizes]
