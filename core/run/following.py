"""Putting the keys that have changed since a table's last load into its statements."""

from datetime import timedelta

from vaultflow.core.compile import changed_keys
from vaultflow.core.compile.changed_keys import ALL_ARE_KNOWN, CHANGED_KEY
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.ledger.keys import Changes, changes_between
from vaultflow.core.ledger.loads import position_name
from vaultflow.core.model.types import Family
from vaultflow.core.run.entries import Entry
from vaultflow.core.run.ledgers import ledger_in
from vaultflow.core.run.script import Statement
from vaultflow.core.run.state import log
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import col, select, sub

# Projects that share a ledger may have clocks in different zones.
_CLOCK_MARGIN = timedelta(days=2)
# Up to this share of a table's rows, an index finds them faster than a scan does.
_FEW_KEYS = 0.03
# The keys are then held in memory, as one value.
_MOST_KEYS = 1_000_000


def with_changed_keys(entry: Entry) -> tuple[Statement, ...]:
    """In the load's transaction. A placeholder that is left in place stands for all rows."""
    script, texts = entry.script, dict[str, str]()
    if not script.basis.follows:
        return script.statements
    is_intact = _is_as_it_was_left(entry)
    changes = {own: _changes(entry, own) if is_intact else None for own in script.basis.follows}
    for relation, found in changes.items():
        if found is None:
            log.info("%s reads all of %s, whose changes are not all known.", script.table, relation)
        else:
            texts[changed_keys.rows_placeholder(relation)] = _condition(entry, relation, found)
            if found.keys:
                texts[changed_keys.keys_placeholder(relation)] = script.dialect.render(found.keys)
    if all(found and (found.key is None or found.key.is_hash) for found in changes.values()):
        texts[ALL_ARE_KNOWN] = "TRUE"

    def reword(text: str) -> str:
        for placeholder, meant in texts.items():
            text = text.replace(placeholder, meant)
        return text

    return tuple(statement.reworded(reword) for statement in script.statements)


def _is_as_it_was_left(entry: Entry) -> bool:
    """Whether the table still holds what the same SQL made of the rows that have not changed."""
    last, basis, own = entry.last, entry.script.basis, entry.script.relation
    if last is None or basis.shape is None or basis.shape != last.shape:
        return False
    stamp = entry.positions.found(own)
    return stamp is not None and stamp == last.positions.get(position_name(own))


def _changes(entry: Entry, relation: Relation) -> Changes | None:
    assert entry.last is not None
    read, present = (
        entry.last.positions.get(position_name(relation)),
        entry.positions.found(relation),
    )
    if read is None or present is None:
        return None
    if read == present:
        return Changes()
    database, since = entry.session.lender, entry.last.recorded_at - _CLOCK_MARGIN
    try:
        ledger = ledger_in(entry.run, database, relation.schema)
        with database.session() as session:  # An error must not end the load's transaction.
            return changes_between(ledger, session, relation, (read, present), since)
    except DatabaseError as failure:
        if failure.transient:
            raise
        return None  # The role may not read the ledger of that schema.


def _condition(entry: Entry, relation: Relation, changes: Changes) -> str:
    if not (changes.keys and changes.key):
        return "FALSE"
    dialect, key = entry.script.dialect, changes.key
    found = entry.session.describe_schema(relation.schema or "", relation.name)
    stored = next(table for table in found if table.relation == relation)
    first, recorded = stored[key.columns[0]], col(CHANGED_KEY)
    is_plain = key.is_hash and first.type.family in (Family.TEXT, Family.BINARY)
    if is_plain:
        # The column as it is, so that its index can serve.
        value, recorded = col(first.name), changed_keys.hash_key_of(dialect, first)
    else:
        value = changed_keys.key_text(dialect, key, stored, None)
    keys = select([recorded], sub(changes.keys, "k"))
    if stored.collated.intersection(stored[name].name for name in key.columns):
        value = dialect.uncollated(value)
    elif is_plain and stored.can_seek(first.name) and _are_few(entry, relation, changes):
        return dialect.render(dialect.is_among_few(value, keys))
    return dialect.render(sql.is_in(value, keys))


def _are_few(entry: Entry, relation: Relation, changes: Changes) -> bool:
    dialect = entry.script.dialect
    if not dialect.seeks:
        return False
    ((rows,),) = entry.session.query(dialect.render(dialect.row_estimate(relation))).values
    return bool(changes.size <= min(_FEW_KEYS * rows, _MOST_KEYS))
