"""PostgreSQL's own count of the rows that loads have read without an index."""

import time


def rows_scanned(warehouse, tables):
    """The server adds a connection's figures when that has ended."""
    others = (
        "pg_stat_activity WHERE datname = current_database() AND application_name = 'vaultflow'"
    )
    while warehouse.rows(f"SELECT 1 FROM {others}"):
        time.sleep(0.05)
    scans = f"SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE relname IN {tuple(tables)}"
    return warehouse.rows(scans)[0][0]
