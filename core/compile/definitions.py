"""What the meaning of a table's stored rows depends on, and what the rows themselves say of it.

A definition is a set of named texts in the ledger, so both names and texts are a stored format.
Only the names that two definitions share are compared: add a name rather than reword a text.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, Query, col, select, stage

NONE = "none"
# In place of a text that the ledger must not hold. The stored rows are then asked on each load.
WITHHELD = "set"
TIME_ZONE = "time zone"
# A name that starts so has a table as its text, and one that ends so has columns of its own table.
# Either may be renamed in the database and the model together.
TABLE_OF, COLUMNS = "table of ", ("column", "columns")
# A dimension may gain these, since its load gives them to the rows that it has.
SURROGATES, VERSION_COLUMNS = "surrogate keys", "version columns"

SAMPLE_ROWS = 1000


class Disagreement(NamedTuple):
    """Stored rows do not fit the model if the query returns a row. Without one, that is certain."""

    problem: str
    query: Query | None = None


def listed(columns: Iterable[str | None]) -> str:
    return ", ".join(name.lower() for name in columns if name) or NONE


def lacking(stored: Table, keys: Iterable[str]) -> Iterator[Disagreement]:
    for name in keys:
        if not stored.find(name):
            yield Disagreement(f"they lack the key column '{name}'")


def most_of(sample: Query, is_wrong: Expr) -> Query:
    """A row if most of the sample is wrong. A few odd rows say nothing of how a table was built."""
    judged = select({"wrong": sql.case((is_wrong, 1))}, stage("sampled_rows", sample, "t"))
    wrong = sql.fn("COUNT", col("wrong"))
    return select(
        {"wrong_rows": wrong},
        stage("judged_rows", judged, "j"),
        having=sql.op(sql.op(wrong, "*", 2), ">", sql.count()),
    )
