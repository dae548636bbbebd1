"""What a feed's key makes of its files: versions of the same things, or parts of one snapshot."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from vaultflow.core.starter.found import Found

# The scratch table's column for the number of a row's file, which is higher for a later one.
FILE = "In file"


def note_files(found: Found, files: dict[int, Path], database: duckdb.DuckDBPyConnection) -> None:
    """So that the search for the key can name the files that share one."""
    database.execute(
        f'CREATE TABLE "Files of {found.feed.name}" AS '
        f'SELECT unnest(?) AS "{FILE}", unnest(?) AS path',
        [list(files), list(map(str, files.values()))],
    )


def explain_shared(found: Found, name: str, files: Sequence[Path]) -> None:
    """For a field that tells the rows of each file apart, and is not taken for the key."""
    parts = 1 if files[0].name != files[1].name else 2
    both = " and ".join("/".join(file.parts[-parts:]) for file in files)
    if found.feed.is_by_file:
        remedy = (
            "If a later row replaces the earlier one, name the files after what they list, as "
            "`customers_2025-01-31.csv` for `customer_id`, and run init again."
        )
    else:
        remedy = (
            "If they are states of one thing, make it the key, and give the feed a `timestamp` or "
            "an `order_by`. If the files are different tables, give each a folder of its own and "
            "run init again."
        )
    found.decide("", f"{both} have rows with the same {name}, so that alone is no key. {remedy}")


def settle_deliveries(found: Found) -> None:
    """Once the key is known. Rows can be numbered only if all files are read together."""
    feed = found.feed
    if not feed.is_by_file:
        return
    if feed.row_number:
        numbering = feed.row_number.but(by_file=True)
        found.feed = feed.but(incremental=None, full_snapshot=True, row_number=numbering)
        found.decide(
            "",
            "its rows have no key, so all files are read together, as one snapshot. A row that "
            "two files have counts twice, and the rows of a file that is taken away count as "
            "deleted. If each file holds every row, name only the latest, as `file`.",
        )
        return
    key = ", ".join(feed.primary_key)
    found.decide(
        "",
        "each file is taken for a delivery of new or changed rows, and is loaded once, in the "
        f"order of the dates in the names. A later row with the same {key} is a new version. If "
        "each file holds every row, add `full_snapshot: true`, and give its satellite a `status` "
        "table, so that a row that a file lacks is deleted.",
    )
