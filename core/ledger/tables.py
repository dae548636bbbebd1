"""The ledger's tables. They hold names, counts, hashes and dates, and no attribute's value."""

from vaultflow.core.engines.stamps import WRITES
from vaultflow.core.model.types import BIGINT, INTEGER, TEXT, TIMESTAMP, text
from vaultflow.core.sql.tables import Column, Layout

# Each row says its format. In format 1, `vaultflow_state` was all that there was.
FORMAT = 2

RUNS, LOADS = "vaultflow_runs", "vaultflow_loads"
_ID = text(32)

_COLUMNS = {
    RUNS: (
        Column("format", INTEGER),
        Column("run_id", _ID),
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
}

LEDGER_TABLES = frozenset({*_COLUMNS, WRITES})


def ledger_layouts(schema: str) -> dict[str, Layout]:
    return {name: Layout(name, schema, own, on_demand=True) for name, own in _COLUMNS.items()}
