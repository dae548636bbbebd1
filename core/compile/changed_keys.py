"""The SQL that names a table's changed keys, for the ledger and for the tables that follow it.

Which keys have changed is known only once a load's transaction has begun. So its SQL holds
placeholders, and is right, only slower, wherever nothing is put in their place:

    {{ changed('sat_tea') }}  ->  (SELECT * FROM sat_tea WHERE TRUE /* _vf_changed 9f2c41d0 */)
"""

import hashlib
from collections.abc import Sequence
from itertools import count

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.graph import named_tables
from vaultflow.core.model.types import TEXT, Family
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import ChangeKey, Column, Relation, Table
from vaultflow.core.sql.trees import Expr, col

# The ledger's column of keys.
CHANGED_KEY = "changed_key"
# It becomes TRUE if the ledger has the keys of every change to the tables that a load follows.
ALL_ARE_KNOWN = "FALSE /* _vf_changes_are_known */"
_TAG = "/* _vf_changed "


def key_text(dialect: Dialect, key: ChangeKey, stored: Table, alias: str | None) -> Expr:
    """The same for a row on its way into the table as for the stored one."""
    columns = [stored[name] for name in key.columns]
    values = [dialect.cast(col(column.name, alias), column.type) for column in columns]
    if not key.is_hash:
        return _digest(dialect, values, columns)
    return dialect.to_hex(values[0]) if columns[0].type.family is Family.BINARY else values[0]


def _digest(dialect: Dialect, values: Sequence[Expr], columns: Sequence[Column]) -> Expr:
    texts = (
        dialect.to_hex(value) if column.type.family is Family.BINARY else dialect.cast(value, TEXT)
        for value, column in zip(values, columns, strict=True)
    )
    # A column of fixed width pads what it is given.
    joined = sql.fn("CONCAT_WS", "|", *(sql.fn("RTRIM", text) for text in texts))
    return dialect.digest("md5", joined, binary=False)


def hash_key_of(dialect: Dialect, column: Column) -> Expr:
    """CHANGED_KEY as a table's hash key column has it."""
    is_binary = column.type.family is Family.BINARY
    return dialect.from_hex(col(CHANGED_KEY)) if is_binary else col(CHANGED_KEY)


def tag(relation: Relation) -> str:
    """A hash, since a name could end the comment."""
    return f"{_TAG}{hashlib.sha256(str(relation).lower().encode()).hexdigest()[:8]} */"


def follows_any(text: str) -> bool:
    return _TAG in text


def rows_placeholder(relation: Relation) -> str:
    """Stands for the condition that a row has a changed key."""
    return f"TRUE {tag(relation)}"


def keys_placeholder(relation: Relation) -> str:
    """Stands for the query of the changed keys. It counts only with ALL_ARE_KNOWN."""
    return f"SELECT '' AS {CHANGED_KEY} WHERE FALSE {tag(relation)}"


def with_changed_rows(query: str, mark: str, relation: Relation, dialect: Dialect) -> str:
    """A user's query, with a table's changed rows wherever it has `mark`.

    As a subquery they need an alias, which is the table's name unless the query gives one.
    """
    first, *rest = query.split(mark)
    stand_ins = dict(zip((f"_vf_changed_{number}" for number in count()), rest, strict=False))
    trial = first + "".join(name + text for name, text in stand_ins.items())
    aliases = {t.name: t.alias for t in named_tables(trial, dialect.name) if t.parent_select}
    whole = dialect.relation_sql(relation)
    rows = f"(SELECT * FROM {whole} WHERE {rows_placeholder(relation)})"

    def spelled(stand_in: str) -> str:
        if stand_in not in aliases:  # The query cannot be parsed.
            return whole
        return rows if aliases[stand_in] else f"{rows} AS {dialect.quote(relation.name)}"

    return first + "".join(spelled(name) + text for name, text in stand_ins.items())
