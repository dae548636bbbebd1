"""Taking personal values out of the rejects, whose rows are JSON.

No two engines change JSON alike, and none leaves the rest of the text as it was. That matters: a
later delivery's reject is known by the hash of that very text. So the text is changed here, and the
database only says which keys are erased.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from vaultflow.core.compile.erasure import ErasedKeys, Holder
from vaultflow.core.engines.session import Session
from vaultflow.core.model.types import INTEGER, TEXT
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import col

# A name and its value in an object of texts, numbers and booleans.
_TEXT = r'"(?:[^"\\]|\\.)*"'
_PAIR = re.compile(rf"({_TEXT})(\s*:\s*)({_TEXT}|[^,}}\s]+)")
# Each key is a branch of one UNION, and engines limit how deep that may be.
_KEYS_AT_ONCE = 100

Key = tuple[str | None, ...]


class Reject(NamedTuple):
    table_name: str
    reason: str
    content_hash: str
    content: str


class RejectsClearing:
    def __init__(
        self,
        session: Session,
        tables: Sequence[Table],
        keys: ErasedKeys,
        personal: Mapping[str, Mapping[str, tuple[Holder, ...]]],
        known: Collection[str],
    ) -> None:
        """`tables` are the rejects and undo's copies, and `personal` is by a reject's owner.

        `known` are the names of all fields and columns of the models.
        """
        self.tables, self._keys, self._known = tables, keys, known
        # The other fields that rejects of the erased keys have values in.
        self.strays: set[str] = set()
        # Each as it is, and as it becomes.
        self.changed: dict[Reject, Reject] = {}
        # How many have a personal value and no key.
        self.nameless = 0
        for owner, columns in personal.items():
            self._find(session, self._read(session, owner), columns)

    def _read(self, session: Session, owner: str) -> list[Reject]:
        found: set[Reject] = set()
        for stored in self.tables:
            owned, reason, digest, content = (col(stored[name].name) for name in Reject._fields)
            where = sql.all_of(sql.eq(owned, owner), sql.not_null(content))
            query = sql.select(
                [owned, reason, digest, content], sql.table(stored.relation), where=where
            )
            found.update(map(Reject._make, session.query(self._render(query)).values))
        return sorted(found)

    def _render(self, tree: sql.Expr) -> str:
        return self._keys.hasher.dialect.render(tree)

    def _find(
        self, session: Session, rejects: Sequence[Reject], columns: Mapping[str, tuple[Holder, ...]]
    ) -> None:
        rows = {reject: _values(reject.content) for reject in rejects}
        filled = {
            reject: [name for name in columns if row.get(name) is not None]
            for reject, row in rows.items()
        }
        asked: dict[Holder, set[Key]] = defaultdict(set)
        for reject, names in filled.items():
            holders = {holder for name in names for holder in columns[name]}
            named = [own for own in holders if any(_key(own, rows[reject]))]
            self.nameless += bool(names) and not named
            for holder in named:
                asked[holder].add(_key(holder, rows[reject]))
        every = {holder for own in columns.values() for holder in own}
        for row in filter(self._strays, rows.values()):
            for holder in (own for own in every if any(_key(own, row))):
                asked[holder].add(_key(holder, row))
        erased = {own: set(self._erased(session, own, list(keys))) for own, keys in asked.items()}
        for row in rows.values():
            if any(_key(own, row) in keys for own, keys in erased.items()):
                self.strays |= self._strays(row)
        taken = {(reject.reason, reject.content_hash) for reject in rejects}
        for reject, names in filled.items():
            gone = {
                name
                for name in names
                if any(_key(own, rows[reject]) in erased.get(own, ()) for own in columns[name])
            }
            if gone:
                content = _with_nulls(reject.content, gone)
                # Two may now be alike. Both stay, and undo tells them apart by their hashes.
                digest = next(own for own in _hashes(content) if (reject.reason, own) not in taken)
                taken.add((reject.reason, digest))
                self.changed[reject] = reject._replace(content=content, content_hash=digest)

    def _strays(self, row: Mapping[str, str | None]) -> set[str]:
        return {name for name, value in row.items() if value and name not in self._known}

    def _erased(self, session: Session, holder: Holder, keys: Sequence[Key]) -> Iterator[Key]:
        dialect = self._keys.hasher.dialect
        parts = {name: f"part_{number}" for number, name in enumerate(holder.columns)}
        conditions = self._keys.conditions([holder], lambda name: (col(parts[name], "k"), TEXT))
        is_erased = sql.any_of(*conditions)
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            rows = sql.union_all(
                sql.select(
                    {"place": dialect.constant(number, INTEGER)}
                    | {
                        parts[name]: dialect.constant(value, TEXT)
                        for name, value in zip(holder.columns, key, strict=True)
                    }
                )
                for number, key in enumerate(keys[start : start + _KEYS_AT_ONCE], start)
            )
            query = sql.select([col("place", "k")], sql.sub(rows, "k"), where=is_erased)
            yield from (keys[number] for (number,) in session.query(self._render(query)).values)

    def apply(self, session: Session, stored: Table) -> None:
        """Of a reject that a load has added, undo keeps only the hash."""
        content, digest = (stored[name].name for name in ("content", "content_hash"))
        target = session.lender.dialect.relation_sql(stored.relation)
        for old, new in self.changed.items():
            text = sql.case((sql.not_null(col(content)), new.content))
            values = sql.eq(col(content), text), sql.eq(col(digest), new.content_hash)
            names = ("table_name", "reason", "content_hash")
            where = sql.all_of(*(sql.eq(col(stored[n].name), getattr(old, n)) for n in names))
            assignments = ", ".join(map(self._render, values))
            session.execute(f"UPDATE {target} SET {assignments} WHERE {self._render(where)}")


def _values(content: str) -> dict[str, str | None]:
    """As text, by lower-case name."""
    return {
        json.loads(name).lower(): json.loads(value) if value[0] == '"' or value == "null" else value
        for name, _, value in _PAIR.findall(content)
    }


def _key(holder: Holder, row: Mapping[str, str | None]) -> Key:
    return tuple(map(row.get, holder.columns))


def _with_nulls(content: str, names: set[str]) -> str:
    def cleared(pair: re.Match[str]) -> str:
        return f"{pair[1]}{pair[2]}null" if json.loads(pair[1]).lower() in names else pair[0]

    return _PAIR.sub(cleared, content)


def _hashes(content: str) -> Iterator[str]:
    """First the one that a load would give it."""
    for number in count():
        yield hashlib.md5(f"{content}{number or ''}".encode(), usedforsecurity=False).hexdigest()
