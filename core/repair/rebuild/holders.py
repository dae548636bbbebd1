"""What a dimension's stored keys mean, and which columns of other tables hold them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations

from vaultflow.core.compile.definitions import NONE, SURROGATES, TABLE_OF, VERSION_COLUMNS
from vaultflow.core.compile.dimensional.definitions import (
    CONTENT_OF,
    NATURAL_KEYS,
    SURROGATE_COLUMN,
    kind_of,
)
from vaultflow.core.compile.dimensional.removed_versions import removed_from
from vaultflow.core.compile.dimensional.star import Star
from vaultflow.core.compile.dimensional.witnesses import highest_in, witness, witness_name
from vaultflow.core.compile.kinds import Compiler, compiler_for
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.tables import (
    Dimension,
    DimensionalSettings,
    Fact,
    JunkDimension,
    same_name,
)
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.repair.rebuild.keys import GENERATED, NATURAL, Holding, Keys, Shape
from vaultflow.core.repair.rebuild.scope import Owned
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.state import Run
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column, KeyReference, Table
from vaultflow.core.sql.trees import Query, col, select, table

_MOST_ORDERS = 120


class Found:
    """One table of a model, as the database and the ledger have it now."""

    def __init__(self, run: Run, own: Owned) -> None:
        self.own, self.inspector = own, TargetInspector(run, own.model, [own.table])
        self.inspector.look()
        self.context, self.ledger = self.inspector.context, ledger_of(run, own.model)
        self.compiler: Compiler = compiler_for(own.model, own.table, self.context)
        self.relation = self.context.relation_for(own.model, own.table)
        self.last: TableLoad | None = self.ledger.newest(ledger_name(self.relation))

    @property
    def exists(self) -> bool:
        return self.context.stored(self.relation.name, self.relation.schema) is not None

    @property
    def stored(self) -> Table:
        stored = self.context.stored(self.relation.name, self.relation.schema)
        assert stored is not None
        return stored

    @property
    def recorded(self) -> Mapping[str, str]:
        return self.last.definition if self.last else {}

    def ask(self, query: Query) -> list[tuple[object, ...]]:
        with self.inspector.database.session() as session:
            return session.query(self.context.dialect.render(query)).values

    def is_filled(self, name: str | None) -> bool:
        """A load, or a rebuild that was killed, may have added the column and no value."""
        if not (column := name and self.stored.find(name)):
            return False
        where = sql.not_null(col(column.name))
        return bool(self.ask(select({"n": 1}, table(self.relation), where=where, limit=1)))


def keys_of(found: Found, built: Table, holders: Sequence[Found]) -> Keys | None:
    """None for a table that is no dimension."""
    own, context = found.own.table, found.context
    if not isinstance(own, Dimension | JunkDimension):
        return None
    present = found.compiler.definition()
    new = _shape(built, own, present)
    old = _shape(found.stored, own, {**present, **_as_held(found, holders), **found.recorded})
    # Columns that were renamed in both the model and the database have their present names.
    if not all(map(old.table.find, old.members)):
        old = old._replace(members=[name for name in new.members if old.table.find(name)])
    key, start = (
        next(filter(found.is_filled, names), None)
        for names in ((old.key, old.key and new.key), (old.start, old.start and new.start))
    )
    old = old._replace(key=key, start=start, keyed_by=old.keyed_by if key else NONE)
    if not old.members:
        if not old.table.is_empty:
            raise VaultflowError(
                f"{found.relation} has rows, and none of the keys of {own}",
                "Rename the columns in the database as in the model, or drop the table.",
                own.at,
            )
        old = old._replace(members=[old.table.columns[0].name])
    link = list(new.members)
    has_other_keys = {*map(str.lower, link)} != {*map(str.lower, old.members)}
    if has_other_keys and not all(map(found.is_filled, link)):
        link = list(old.members) if all(map(built.find, old.members)) else []
    removed = removed_from(context, own.table_name, found.own.model.settings.schema_name)
    return Keys(context.dialect, old, new, link, removed, _is_pinned(found))


def _is_pinned(found: Found) -> bool:
    if not found.context.dialect.checks_keys_as_committed:
        return False
    with found.inspector.database.session() as session:
        described = session.describe_keys().values()
    return any(key.parent == found.relation.name for own in described for key in own.foreign)


def _as_held(dimension: Found, holders: Sequence[Found]) -> dict[str, str]:
    """A junk dimension that facts fill has no loads of its own, but theirs name its keys."""
    if isinstance(dimension.own.table, JunkDimension):
        for holder in holders:
            for key in references_to(dimension, holder):
                if content := holder.recorded.get(_entry(CONTENT_OF, key.column)):
                    return {SURROGATES: content.removesuffix(" keys")}
    return {}


def _shape(stored: Table, own: Dimension | JunkDimension, definition: Mapping[str, str]) -> Shape:
    keyed_by = definition[SURROGATES]
    key = None if keyed_by == NONE else definition.get(SURROGATE_COLUMN)
    if isinstance(own, JunkDimension):
        return Shape(stored, own.fields, keyed_by, key, None, has_unknown_row=False)
    members, versions = definition[NATURAL_KEYS].split(", "), definition[VERSION_COLUMNS]
    if {*members} == {*map(str.lower, own.natural_keys)}:
        members = list(own.natural_keys)  # In their order.
    start = None if versions == NONE else versions.split(", ")[1]
    return Shape(stored, members, keyed_by, key, start, has_unknown_row=True)


def references_to(dimension: Found, holder: Found) -> list[KeyReference]:
    def is_to_it(key: KeyReference) -> bool:
        parent = holder.context.relation(key.parent.table_name, key.settings.schema_name)
        return parent == dimension.relation

    return list(filter(is_to_it, holder.compiler.layout().references))


def refuse_strangers(dimension: Found, holders: Sequence[Found]) -> None:
    """The ledger also knows tables of models that no group loads, or that no longer have them."""
    name, known = ledger_name(dimension.relation), {own.relation for own in (dimension, *holders)}
    for other in dimension.context.tables.values():
        last, relation = dimension.ledger.newest(ledger_name(other.relation)), other.relation
        if last is None or relation in known or dimension.context.settings.adopts(relation.name):
            continue
        for column in (column.name for column in other.columns):
            held = (last.definition.get(_entry(start, column)) for start in (TABLE_OF, CONTENT_OF))
            is_held = tuple(held) == (name, f"{GENERATED} keys")
            if is_held and dimension.ask(select({"n": 1}, table(relation), limit=1)):
                raise VaultflowError(
                    f"{relation} holds the keys of {dimension.own.table} in '{column}', but no "
                    "model of a group says so, and it would keep the old ones",
                    "Put its model in a group. If those keys no longer matter, add --settings "
                    f"adopt_tables={relation.name}.",
                    dimension.own.table.at,
                )


def holdings(dimension: Found, keys: Keys, holder: Found, *, is_remade: bool) -> Iterator[Holding]:
    """The columns whose values may have to change."""
    if holder.stored.is_empty:
        return
    present, recorded, stored = holder.compiler.definition(), holder.recorded, holder.stored
    for key in references_to(dimension, holder):
        if present[_entry(CONTENT_OF, key.column)] == "days":
            continue
        name = _old_column(dimension, holder, key)
        if name is None:
            continue
        # Where the ledger does not know the table, it was loaded with the dimension as it is.
        usual = kind_of(key) if kind_of(key) == NATURAL else keys.old.keyed_by
        old_kind = recorded.get(_entry(CONTENT_OF, name), usual).removesuffix(" keys")
        old_kind = NATURAL if old_kind == NONE else old_kind
        old_parent = keys.old.key
        if old_kind == NATURAL:
            members = keys.old.members
            old_parent = next((m for m in members if same_name(m, key.parent_column)), members[0])
        is_lost = old_parent is None or old_kind not in (NATURAL, keys.old.keyed_by)
        held = Holding(
            holder.own.table,
            stored,
            stored[name],
            old_parent or "",
            old_kind,
            key.column,
            key.parent_column,
            kind_of(key),
            *_date(holder, key),
            is_remade,
        )
        if held.keeps_kind and held.kind == NATURAL:
            continue
        if is_lost or not _has_its_members(keys, holder, key, held):
            if is_remade:
                continue
            raise _beyond_keying(
                holder, f"the keys in '{name}' are no longer those of {dimension.relation}"
            )
        if not (keys.link or is_remade):
            raise _beyond_keying(
                holder,
                f"the stored rows of {dimension.own.table} lack its new natural keys, and the new "
                "rows lack the old ones",
                "Keep the old natural keys as attributes for this rebuild. ",
            )
        yield held


def _beyond_keying(holder: Found, cause: str, remedy: str = "") -> VaultflowError:
    own = holder.own.table
    return VaultflowError(
        f"{own} cannot be given new keys: {cause}",
        f"{remedy}If its source can give all of its rows again, name {own.name} too.",
        own.at,
    )


def _entry(start: str, column: str) -> str:
    return f"{start}'{column.lower()}'"


def _old_column(dimension: Found, holder: Found, key: KeyReference) -> str | None:
    """A role may get another column with its dimension's new kind of key."""
    present, recorded = holder.compiler.definition(), holder.recorded
    was_of = recorded.get(_entry(TABLE_OF, key.column))
    if holder.stored.find(key.column) and (was_of or holder.is_filled(key.column)):
        is_other = was_of not in (None, ledger_name(dimension.relation))
        names = {ledger_name(other.relation) for other in holder.context.tables.values()}
        return None if is_other and was_of in names else key.column
    left = [
        column.name
        for column in holder.stored.columns
        if recorded.get(entry := _entry(TABLE_OF, column.name)) == ledger_name(dimension.relation)
        and entry not in present
    ]
    come = [
        other
        for other in references_to(dimension, holder)
        if _entry(TABLE_OF, other.column) not in recorded
    ]
    if left and len(left) + len(come) > 2:
        cause = f"it is not clear which of its columns {', '.join(left)} became '{key.column}'"
        raise _beyond_keying(holder, cause, "Rename the columns in the database first. ")
    return left[0] if left else None


def _date(holder: Found, key: KeyReference) -> tuple[Column | None, bool]:
    """The column that says when a row's lookup was made, and whether it is a date key."""
    own, stored, settings = holder.own.table, holder.stored, holder.own.model.settings
    assert isinstance(settings, DimensionalSettings)
    if isinstance(own, Dimension) and own.effective_field and own.history == "type2":
        assert isinstance(holder.own.model, DimensionalModel)
        outrigger = next(one for one in own.outriggers if one.column == key.column)
        # A key that its source delivers ready-made was found by no date that is known here.
        way = Star(holder.own.model, holder.context).outrigger(own, outrigger).way
        return stored.find(settings.from_column) if way == "lookup" else None, False
    if not isinstance(own, Fact) or not (field := own.lookup_date_field):
        return None, False
    if any(same_name(field, name) for name in own.columns) and holder.is_filled(field):
        return stored[field], False
    days = (role.column for role in own.roles if role.date_key and same_name(role.field, field))
    day = next(filter(None, map(stored.find, days)), None)
    return day, day is not None


def _has_its_members(keys: Keys, holder: Found, key: KeyReference, held: Holding) -> bool:
    """Whether its generated keys still stand for the members that its last load found."""
    key = key._replace(column=held.old_column.name, parent_column=held.old_parent)
    noted = holder.last.marks.get(witness_name(key), "") if holder.last else ""
    if held.old_kind != GENERATED or (highest := highest_in(noted)) is None:
        return True
    if isinstance(key.parent, JunkDimension):
        filled = (name for name in key.parent.fields if keys.old.table.find(name))
        parents: list[ModelTable] = [key.parent.but(fields=tuple(filled))]
    else:  # The ledger does not keep the order of the old natural keys.
        orders = islice(permutations(keys.old.members), _MOST_ORDERS)
        parents = [key.parent.but(natural_keys=order) for order in orders]
    queries = (witness(key._replace(parent=own), holder.context, highest) for own in parents)
    # Without a query the keys are text, as a rebuild that was killed may have left them.
    return any(query is None or holder.ask(query) == [(noted,)] for query in queries)
