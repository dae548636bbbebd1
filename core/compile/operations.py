"""Reading the operation codes of a feed of changes."""

from collections.abc import Sequence

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr


def has_code(dialect: Dialect, text: Expr, codes: Sequence[str]) -> Expr:
    """Letter case and blanks do not count, and NULL is the code ''."""
    word = sql.coalesce(dialect.upper(sql.fn("TRIM", text)), "")
    return sql.is_in(word, [code.strip().upper() for code in codes])
