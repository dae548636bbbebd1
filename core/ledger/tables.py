"""The ledger's tables. They hold names, counts, hashes and dates, and no attribute's value."""

from vaultflow.core.compile.changed_keys import CHANGED_KEY
from vaultflow.core.engines.digests import DIGESTS
from vaultflow.core.engines.stamps import WRITES
from vaultflow.core.model.types import BIGINT, INTEGER, TEXT, TIMESTAMP, text
from vaultflow.core.sql.tables import Column, Layout, index

# Each row says its format. In format 1, STATE was all that there was.
FORMAT = 2
STATE = "vaultflow_state"

RUNS, LOADS, KEYS = "vaultflow_runs", "vaultflow_loads", "vaultflow_changed_keys"
# Only where a feed is incremental by files.
FILES = "vaultflow_files"
# Only where there are data tests. No load depends on it.
TESTS = "vaultflow_tests"
# Only where there are descriptions. No load depends on it.
COMMENTS = "vaultflow_comments"
# Only where somebody was erased. Unlike the others, it must not be lost.
ERASURES = "vaultflow_erasures"
# Starts the names of the tables that hold altered rows for undo. They are no part of the ledger.
COPY_PREFIX = "vaultflow_undo_"
# They are made when they get their first rows, and a load can do without them.
OPTIONAL = (TESTS, COMMENTS)
_ID = text(32)

_COLUMNS = {
    RUNS: (
        Column("format", INTEGER),
        Column("run_id", _ID),
        Column("flow_run_id", TEXT),
        Column("project_key", TEXT),
        Column("project_folder", TEXT),
        # A hash of the project's key and tables, which tells projects apart wherever they lie.
        Column("origin", _ID),
        Column("subject", TEXT),
        Column("environments", TEXT),
        Column("state", TEXT),
        Column("load_date", TIMESTAMP),
        Column("started_utc", TIMESTAMP),
        Column("recorded_utc", TIMESTAMP),
        Column("details", TEXT),
    ),
    LOADS: (
        Column("format", INTEGER),
        Column("load_id", _ID),
        Column("run_id", _ID),
        Column("table_name", TEXT),
        Column("loader", TEXT),
        Column("load_number", BIGINT),
        Column("load_date", TIMESTAMP),
        Column("recorded_at", TIMESTAMP),
        Column("details", TEXT),
    ),
    # It has many rows, whose format is that of their load.
    KEYS: (Column("load_id", _ID), Column(CHANGED_KEY, TEXT)),
    FILES: (
        Column("format", INTEGER),
        # Stands for a table and a feed. The table's marks name it, until the table is emptied.
        Column("series", _ID),
        Column("load_number", BIGINT),
        Column("name", TEXT),
        Column("status", TEXT),
        Column("digest", text(64)),
    ),
    # For users to query, so no column has a name that an engine reserves.
    TESTS: (
        Column("format", INTEGER),
        Column("run_id", _ID),
        Column("flow_run_id", TEXT),
        Column("project_key", TEXT),
        Column("subject", TEXT),
        Column("environments", TEXT),
        Column("run_kind", TEXT),
        Column("load_date", TIMESTAMP),
        Column("started_utc", TIMESTAMP),
        Column("tested_kind", TEXT),
        Column("tested_name", TEXT),
        Column("test_name", TEXT),
        Column("rule_name", TEXT),
        Column("field_names", TEXT),
        Column("severity", TEXT),
        Column("outcome", TEXT),
        Column("tested_rows", BIGINT),
        Column("faulty_rows", BIGINT),
        Column("finding", TEXT),
        Column("declared_at", TEXT),
    ),
    COMMENTS: (
        Column("format", INTEGER),
        Column("note_id", _ID),
        Column("subject", TEXT),
        Column("table_name", TEXT),
        Column("column_name", TEXT),
        Column("digest", _ID),
        Column("author", TEXT),
    ),
}
_INDEXES = {
    KEYS: (index(KEYS, "load", ["load_id"]),),
    FILES: (index(FILES, "series", ["series"]),),
}

LEDGER_TABLES = frozenset({*_COLUMNS, DIGESTS, WRITES, STATE})


def ledger_layouts(schema: str) -> dict[str, Layout]:
    return {
        name: Layout(name, schema, columns, indexes=_INDEXES.get(name, ()), on_demand=True)
        for name, columns in _COLUMNS.items()
    }
