"""What can be wrong in a raw vault."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from vaultflow.core.audit.rules import Audit, column, interval_audits, repeated, shown, unmatched
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.hashing import Hasher, Part
from vaultflow.core.compile.vault.special import is_real
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub, Link, Reference, Satellite, VaultTable
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, all_of, count, differs, is_null, op, select, table

_KEEP_OLDEST = (
    "Joins to these keys multiply rows. Keep the oldest row of each, and delete the rest."
)
_ORPHANS = "Load the parent from the same feed, or set the orphan policy INFER and load again."


def audit_vault(
    model: VaultModel, own: VaultTable, stored: Table, context: Context
) -> Iterator[Audit]:
    if isinstance(own, Reference):
        keys = [key.name for key in own.keys]
        yield Audit("keys are repeated", "Load the table again.", repeated(stored, keys))
        return
    assert isinstance(own, Hub | Link | Satellite)
    hash_key = (model.parent(own)[0] if isinstance(own, Satellite) else own).hash_key
    keyless = is_null(column(stored, hash_key))
    yield Audit(
        "rows have no hash key",
        "Nothing can join to them. Delete them; a load keeps such rows among the rejects.",
        select(
            {"rows": count()},
            table(stored.relation, "t"),
            where=keyless,
            having=op(count(), ">", 0),
        ),
    )
    if isinstance(own, Satellite):
        yield from _history(model, own, stored)
        parents = [(hash_key, *model.parent(own))]
    else:
        yield Audit("hash keys are repeated", _KEEP_OLDEST, repeated(stored, [hash_key]))
        yield from _hashes(model, own, stored, context)
        roles = model.roles(own) if isinstance(own, Link) else []
        parents = [(role.column, role.hub, role.model) for role in roles]
    for name, parent, owner in parents:
        found = context.stored(parent.table_name, owner.settings.schema_name)
        if found and owner.settings.target in context.target_names:
            query = unmatched(context, stored, name, found, parent.hash_key)
            yield Audit(f"keys in {name} are not in {parent}", _ORPHANS, query)


def _hashes(model: VaultModel, own: Hub | Link, stored: Table, context: Context) -> Iterator[Audit]:
    hasher = Hasher(model.settings.hashing, context.dialect)
    real: list[Expr] = [is_real(hasher, model, own, column(stored, own.hash_key))]
    if isinstance(own, Hub):
        if any(key.composite for key in own.keys) and not hasher.hashing.composed:
            return  # Its parts are not stored apart.
        typed = [(key.name, key.type) for key in own.keys]
        names: Sequence[str] = []
    else:
        typed, roles = [(key.name, key.type) for key in own.dependent_keys], model.roles(own)
        names = [role.column for role in roles]
        # A NULL key is stored as the unknown one, but is hashed as NULL.
        real += [is_real(hasher, r.model, r.hub, column(stored, r.column)) for r in roles]
    parts = [hasher.hash_part(column(stored, name)) for name in names]
    parts += [Part(column(stored, name), stored[name].type, declared) for name, declared in typed]
    columns = shown(stored, [own.hash_key, *names, *(name for name, _ in typed)])
    wrong = all_of(*real, differs(column(stored, own.hash_key), hasher.key(parts)))
    yield Audit(
        "hash keys do not match their keys",
        "If it is all of them, restore the hash settings that the vault was built with. Otherwise "
        "these keys get a second row when they are delivered in another spelling; correct them.",
        select(columns, table(stored.relation, "t"), where=wrong),
    )


def _history(model: VaultModel, own: Satellite, stored: Table) -> Iterator[Audit]:
    grain = model.grain(own)
    start, end = model.settings.load_date_column, model.settings.load_end_date_column
    yield Audit(
        "keys have several rows under one load date",
        "Either may be read as the version of that date. Delete all but one of each.",
        repeated(stored, [*grain, start]),
    )
    if end:
        remedy = f"Set each row's {end} to the next row's {start}, and the last one's to NULL."
        yield from interval_audits(stored, grain, (start, end), datetime.max, remedy)
