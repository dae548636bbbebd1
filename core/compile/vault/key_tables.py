"""What hubs and links share: they hold each hash key once, and are only ever added to."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from vaultflow.core.compile.audits import Audit, shown, stored_column
from vaultflow.core.compile.definitions import Disagreement, lacking
from vaultflow.core.compile.hashing import Part
from vaultflow.core.compile.vault.definitions import StoredKeys, hash_definition, other_hash_size
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.compile.vault.hash_keys import HashKeyCompiler
from vaultflow.core.compile.vault.known_keys import (
    KNOWN,
    SIZE,
    FeedSize,
    feed_size,
    known_keys,
    size_probe,
)
from vaultflow.core.compile.vault.layouts import cycle_columns
from vaultflow.core.compile.vault.special import is_real, special_hash
from vaultflow.core.model.types import TEXT, DataType, Kind
from vaultflow.core.model.vault.model import KeyFields, Role
from vaultflow.core.model.vault.settings import INVALID, UNKNOWN, SpecialRecord
from vaultflow.core.model.vault.tables import Attribute, Hub, Key, Link
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.pipeline import FEED, INSERTED, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column, Layout, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, table

K = TypeVar("K", Hub, Link)

FINGERPRINT = "_vf_fingerprint"


def add_first_unseen(
    rows: FeedRows,
    scratch: str,
    where: Expr,
    hash_name: str,
    target: Table,
    row: Mapping[str, sql.Operand],
    counter: str,
    when: Query,
    is_new: Expr | None = None,
) -> list[Step]:
    """Add a `row` for each hash key in a scratch table that the target lacks. Its key comes first.

    The oldest row wins, then the lowest record source, then the lowest spelling. Sorting costs
    several times what counting does, so only the keys that have several rows are sorted.
    On a first load, `is_new` takes the place of a join with the target.
    """
    feed, hash_key, source = rows.feed, col(hash_name, FEED), table(scratch, FEED)
    dialect, stored_key = rows.context.dialect, target[next(iter(row))].name
    duplicated = f"{scratch}_duplicated{hash_name.removeprefix('_vf')}"
    fingerprint, some = rows.hasher.fingerprint(hash_key), sql.any_row(duplicated)
    repeated = dialect.repeated(select({FINGERPRINT: fingerprint}, source, where=where))
    is_duplicated = sql.exists(table(duplicated, "d"), eq(col(FINGERPRINT, "d"), fingerprint))
    is_first_load = is_new is not None
    if is_new is None:
        is_new = sql.not_exists(table(target.relation, "t"), eq(col(stored_key, "t"), hash_key))
    leading = filter(None, (feed.timestamp, feed.record_source_field))
    winners = sql.first_per(
        source,
        [dialect.exact(hash_key, rows.hasher.key_type)],
        [rows.sortable(name) for name in dict.fromkeys((*leading, *rows.fields))],
        columns=row,
        where=all_of(where, is_new, is_duplicated),
    )
    single = select(row, source, where=all_of(where, is_new, sql.not_(is_duplicated)))

    def add(what: str, query: Query, needed: Query) -> Change:
        title = f"Add to {target.relation.name} {what}"
        # A later load has few new keys, which an index finds faster than a scan.
        lookups = target.can_seek(stored_key)
        return Change(
            target, "add", query, counter=counter, title=title, when=needed, lookups=lookups
        )

    title = "Find the hash keys that have several rows"
    steps: list[Step] = [Prepare(duplicated, repeated, title=title, when=when)]
    if is_first_load:
        every_row = select(row, source, where=all_of(where, is_new))
        steps = [Prepare(duplicated, repeated, title=title)]
        steps.append(add("every row", every_row, sql.no_row(duplicated)))
    return [
        *steps,
        add("the new keys that have one row", single, some if is_first_load else when),
        add("the first row of each other new key", winners, some),
    ]


class KeyTableCompiler(HashKeyCompiler[K]):
    only_gains_keys = True

    @property
    def declares_key(self) -> bool:
        return self.model.settings.primary_keys or self.model.settings.foreign_keys

    def key_table_layout(self, keys: Iterable[Column], *last: Column, **more: Any) -> Layout:
        hash_key = self.table.hash_key
        columns = [
            self.hash_column(hash_key, self.hashed_fields),
            *keys,
            self.record_source_column(),
            self.load_date_column(),
            *cycle_columns(self.model.settings),
            *last,
        ]
        return self.laid_out(self.table.table_name, columns, [hash_key], "hk", **more)

    def hash_audit(
        self, stored: Table, keys: Sequence[Key | Attribute], roles: Sequence[Role] = ()
    ) -> Audit:
        """Hash the stored keys again."""
        hasher, own = self.hasher, stored_column(stored, self.table.hash_key)
        parts, real = self._parts_as_stored(stored, keys, roles)
        names = [self.table.hash_key, *(role.column for role in roles), *(key.name for key in keys)]
        wrong = all_of(*real, sql.differs(own, hasher.key(parts)))
        return Audit(
            "hash keys do not match their keys",
            "If it is all of them, restore the hash settings that the vault was built with. "
            "Otherwise these keys get a second row when they are delivered in another spelling; "
            "correct them.",
            select(shown(stored, names), table(stored.relation, "t"), where=wrong),
        )

    def _parts_as_stored(
        self, stored: Table, keys: Sequence[Key | Attribute], roles: Sequence[Role]
    ) -> tuple[list[Part], list[Expr]]:
        """What a stored row's hash key is made of, and the conditions for a row to be real."""
        hasher, own = self.hasher, stored_column(stored, self.table.hash_key)
        real, parts = [is_real(hasher, self.model, self.table, own)], []
        for role in roles:
            value = stored_column(stored, role.column)
            # A NULL key is stored as the unknown one, but is hashed as NULL.
            real.append(is_real(hasher, role.model, role.hub, value))
            parts.append(hasher.hash_part(value))
        parts += [Part(stored_column(stored, k.name), stored[k.name].type, k.type) for k in keys]
        return parts, real

    def definition(self) -> dict[str, str]:
        return super().definition() | hash_definition(self.model, self.table, self.context)

    def disagreements(self, stored: Table) -> Iterator[Disagreement]:
        """Hash a sample of the stored keys again."""
        own, hasher = self.table, self.hasher
        roles: Sequence[Role] = self.model.roles(own) if isinstance(own, Link) else []
        keys: Sequence[Key | Attribute] = own.dependent_keys if isinstance(own, Link) else own.keys
        names = [own.hash_key, *(role.column for role in roles), *(key.name for key in keys)]
        if missing := list(lacking(stored, names)):
            yield from missing
            return
        yield from other_hash_size(hasher, stored, own.hash_key)
        hash_key = stored_column(stored, own.hash_key)
        parts, usable = self._parts_as_stored(stored, keys, roles)
        if isinstance(own, Hub) and not hasher.hashing.composed:
            whole = tuple((key, key.first_fields) for key in own.keys)
            parts, splits_cleanly = self._stored_parts(KeyFields(None, whole))
            usable += splits_cleanly
        if source := stored.find(self.model.record_source_column(own)):
            # Special records may date from settings that gave them other hash keys.
            special = {
                r.record_source for r in (UNKNOWN, INVALID, *self.model.settings.special_records)
            }
            usable += [sql.differs(col(source.name, "t"), name) for name in sorted(special)]
        yield from StoredKeys(hasher, stored, hash_key, parts, all_of(*usable)).disagreements()

    def special_values(self, record: SpecialRecord) -> dict[str, sql.Operand]:
        raise NotImplementedError

    def is_real(self, alias: str) -> Expr:
        hash_key = col(self.target[self.table.hash_key].name, alias)
        return sql.differs(is_real(self.hasher, self.model, self.table, hash_key), False)

    def special_records(self) -> list[Step]:
        if not self.context.settings.ensure_special_records:
            return []
        steps: list[Step] = []
        for record in self.model.settings.special_records:
            hash_key = special_hash(self.hasher, self.model, self.table, record)
            if hash_key is None:
                continue
            row = {
                self.table.hash_key: hash_key,
                **self.special_values(record),
                self.model.record_source_column(self.table): record.record_source,
                **self.stamps(self.context.load_date),
            }
            stored = col(self.target[self.table.hash_key].name, "t")
            absent = sql.not_exists(table(self.target.relation, "t"), eq(stored, hash_key))
            kind = "unknown" if record is self.model.settings.unknown else "invalid"
            title, query = f"Add the {kind} record, if it is missing", select(row, where=absent)
            steps.append(Change(self.target, "add", query, title=title))
        return steps

    def probes(self) -> Mapping[str, Query]:
        return size_probe(self.context, self.model, self.table)

    def delta_rules(self) -> Sequence[DeltaRule]:
        return list(map(self.delta_rule, self.feed_rows()))

    def hash_new_rows(
        self,
        rows: FeedRows,
        groups: Sequence[KeyFields],
        scratch: str,
        hashed: Callable[[Expr | None], Query],
    ) -> list[Step]:
        """Fill a scratch table with at least the feed's new rows, as `hashed` selects them."""
        known = known_keys(rows, self.model, self.table, groups)
        title = f"Hash the rows of feed '{rows.feed.name}'"
        if known is None:
            return [Prepare(scratch, hashed(None), title=title)]
        size: FeedSize = feed_size(rows, self.answer(SIZE), scratch)
        steps: list[Step] = list(size.steps)
        if size.small:
            steps.append(Prepare(scratch, hashed(None), title=title, when=size.small))
        keys = select(known.columns, known.source, *known.joins, where=known.is_real)
        is_new = sql.not_exists(sql.stage("known_keys", keys, KNOWN), known.match)
        title += " whose business keys are not stored"
        return [*steps, Prepare(scratch, hashed(is_new), title=title, when=size.other)]

    def add_unseen(
        self,
        rows: FeedRows,
        scratch: str,
        where: Expr,
        values: Mapping[str, sql.Operand],
        when: Query,
    ) -> list[Step]:
        source_column = self.target[self.model.record_source_column(self.table)]
        row = {
            self.table.hash_key: col(HASH, FEED),
            **values,
            source_column.name: rows.record_source(source_column),
            **self.stamps(rows.load_date()),
        }
        is_new = None
        if self.target.is_empty and len(self.selected_feeds()) == 1:
            is_new = is_real(self.hasher, self.model, self.table, col(HASH, FEED))
            is_new = is_new if self.context.settings.ensure_special_records else sql.lit(True)
        return add_first_unseen(
            rows, scratch, where, HASH, self.target, row, INSERTED, when, is_new
        )

    def refuse_collisions(
        self,
        rows: FeedRows,
        group: KeyFields,
        scratch: str,
        when: Query,
        hashed: Expr | None = None,
    ) -> list[Step]:
        """Parts can run together, as (1, 23) and (12, 3) do without a delimiter."""
        parts = rows.parts(group, composed=False)
        if len(parts) < 2:
            return []
        names = [f"_vf_part_{number}" for number in range(len(parts))]

        def normalised(hash_key: Expr, key_parts: Sequence[Part]) -> dict[str, Expr]:
            texts = (sql.coalesce(self.hasher.normalised(part), "") for part in key_parts)
            return {HASH: hash_key, **dict(zip(names, texts, strict=True))}

        new_hash, new_rows = col(HASH, FEED) if hashed is None else hashed, table(scratch, FEED)
        stored_hash = col(self.target[self.table.hash_key].name, "t")
        keys = [select(normalised(new_hash, parts), new_rows, where=sql.not_null(new_hash))]
        if not self.target.is_empty:
            stored_parts, splits_cleanly = self._stored_parts(group)
            delivered_again = (
                sql.same(value, col(self.target[name].name, "t"))
                for name, value in rows.key_values(group, self.target).items()
            )
            rivals = all_of(
                sql.is_in(stored_hash, select([new_hash], new_rows)),
                sql.not_exists(new_rows, eq(new_hash, stored_hash), *delivered_again),
                is_real(self.hasher, self.model, self.table, stored_hash),
                *splits_cleanly,
            )
            stored = table(self.target.relation, "t")
            keys.append(select(normalised(stored_hash, stored_parts), stored, where=rivals))
        shown = sql.concat("('", sql.fn("CONCAT_WS", "', '", *cols(names).values()), "')")
        query = select(
            {"one key": sql.fn("MIN", shown), "the other": sql.fn("MAX", shown)},
            sql.stage("key_parts", sql.union_all(keys), "k"),
            group_by=[col(HASH)],
            having=sql.any_of(
                *(sql.op(sql.fn("MIN", col(n)), "<>", sql.fn("MAX", col(n))) for n in names)
            ),
        )
        problem = f"different keys of feed '{rows.feed.name}' share one hash key"
        remedy = (
            "Their parts run together under the model's delimiter and null placeholder. Correct "
            "the keys at their source; for a new vault, choose a delimiter that no key contains."
        )
        return [Guard(query, problem, remedy, title="Refuse hash collisions", when=when)]

    def _stored_parts(self, group: KeyFields) -> tuple[list[Part], list[Expr]]:
        """The parts of a stored row's key, and the conditions for knowing them."""
        parts: list[Part] = []
        conditions: list[Expr] = []
        delimiter = self.hasher.hashing.delimiter or "||"
        for key, fields in group.keys:
            column = self.target[key.name]
            value = col(column.name, "t")
            if not key.composite:
                parts.append(Part(value, column.type, key.type))
                continue
            pieces = [sql.fn("SPLIT_PART", value, delimiter, n + 1) for n in range(len(fields))]
            parts += [Part(piece, TEXT, DataType(kind=Kind.STRING)) for piece in pieces]
            conditions.append(eq(sql.fn("CONCAT_WS", delimiter, *pieces), value))
        return parts, conditions
