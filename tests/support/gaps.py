"""What an engine cannot do. A marked test must fail on it, and docs/engines.md lists the marks."""

import pytest

gap = pytest.mark.gap

INDEXES = gap("trino", feature="Indexes", reason="Iceberg has none; they are left out")
KEYS = gap("trino", feature="Primary and foreign keys", reason="Refused: Iceberg has none")
LONG_KEYS = gap(
    "mariadb",
    feature="Foreign keys on text without a length",
    reason="Refused: InnoDB cannot index all of a LONGTEXT",
)
CONVERSIONS = gap(
    "mariadb",
    "trino",
    feature="`allow_type_changes` on a filled column",
    reason="Refused: no statement converts a column by an expression",
)
CHAR = gap("trino", feature="Type mappings to `CHAR`", reason="Iceberg has no such type")
IDENTITY_MAPS = gap(
    "trino",
    feature="Building identity maps",
    reason="Refused: recursion has a fixed depth. An external map can be read",
)
APPEND = gap(
    "trino",
    feature="The write mode `append`",
    reason="Refused: rows and the mark of their batch cannot be committed together",
)
ODD_NAMES = gap(
    "trino",
    feature="Table names with marks such as `/` or `%`",
    reason="Refused: a table's name is also its folder's",
)
