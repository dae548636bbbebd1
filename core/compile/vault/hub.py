"""Hubs. A load adds the business keys whose hash the hub lacks."""

from collections.abc import Iterator

from vaultflow.core.compile.audits import Audit
from vaultflow.core.compile.hashing import Part
from vaultflow.core.compile.own_tables import NO_TIMESTAMP, NULL_KEY, keep_rejects
from vaultflow.core.compile.vault import feed_checks
from vaultflow.core.compile.vault.definitions import composite_orders
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.compile.vault.key_tables import KeyTableCompiler
from vaultflow.core.compile.vault.special import is_real
from vaultflow.core.model.base import Finding, VaultflowError, choices, error, warning
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.types import BOOLEAN, DataType, Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import SpecialRecord
from vaultflow.core.model.vault.tables import Hub, Key
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import EXPECTED, FEED, REJECTED, Guard, Pipeline, Step
from vaultflow.core.sql.tables import Column, Layout, Table, Way, declared_column
from vaultflow.core.sql.trees import Expr, Query, all_of, col, eq, select, table

_SAMPLE_ROWS = 100
_HAS_OTHER_HASH = "_vf_has_other_hash"


class HubCompiler(KeyTableCompiler[Hub]):
    def check_structure(self) -> Iterator[Finding]:
        return feed_checks.require_keys(self.table)

    def check_load(self) -> Iterator[Finding]:
        yield from _check_hub(self.model, self.table)
        yield from feed_checks.check_key_fields(self.table)

    def check_feed(self, feed: Feed) -> Iterator[Finding]:
        yield from super().check_feed(feed)
        plain = [key for key in self.table.keys if not key.composite]
        yield from feed_checks.check_types(
            self.table, feed, feed_checks.key_attributes(plain, feed)
        )

    def layout(self) -> Layout:
        keys = map(self._key_column, self.table.keys)
        if flag := self.model.settings.inferred_flag_column:
            return self.key_table_layout(keys, Column(flag, BOOLEAN, DataType(kind=Kind.BOOLEAN)))
        return self.key_table_layout(keys)

    def _key_column(self, key: Key) -> Column:
        way = Way.DERIVED if len(key.first_fields) > 1 else Way.COPIED
        column = declared_column(key.name, key.type)
        return self.fed(column, lambda feed: key.fields_in(feed.name) or (), way)

    def definition(self) -> dict[str, str]:
        return super().definition() | composite_orders(self.table)

    def audits(self, layout: Layout, stored: Table) -> Iterator[Audit]:
        yield from super().audits(layout, stored)
        # The parts of a composite key are hashed apart, and not stored apart.
        if self.hasher.hashing.composed or not any(key.composite for key in self.table.keys):
            yield self.hash_audit(stored, self.table.keys)

    def pipeline(self) -> Pipeline | None:
        feeds = self.feed_rows()
        steps = self._refuse_other_hashing() if feeds else []
        steps += self.special_records()
        for number, rows in enumerate(feeds, 1):
            steps += self._load(rows, f"_vf_new_{number}")
        return self.finish("hub", steps)

    def special_values(self, record: SpecialRecord) -> dict[str, sql.Operand]:
        texts = [key for key in self.table.keys if key.type.kind in (Kind.STRING, None)]
        # The value only labels the row, so a short column takes its start.
        return {key.name: record.business_key[: key.type.length] or None for key in texts}

    def _load(self, rows: FeedRows, scratch: str) -> list[Step]:
        (group,) = groups = self.model.key_fields(self.table, rows.feed.name)
        hashed = {**rows.carried(), HASH: rows.hash_unless_keyless(group)}
        keyless, undated = sql.is_null(col(HASH, FEED)), None
        is_optional = self.model.only_refers_to(self.table, rows.feed.name)
        rejected = [rows.rejects(scratch, NULL_KEY, keyless, EXPECTED if is_optional else REJECTED)]
        if rows.feed.timestamp:
            undated = all_of(sql.not_(keyless), sql.is_null(rows.load_date()))
            rejected.append(rows.rejects(scratch, NO_TIMESTAMP, undated))
        keys, found = rows.key_values(group, self.target), sql.any_row(scratch)
        return [
            *self.hash_new_rows(
                rows, groups, scratch, lambda where: select(hashed, rows.source, where=where)
            ),
            *self._refuse_rehashed(keys, scratch, found),
            *self.refuse_future(rows, scratch, found),
            *self.refuse_collisions(rows, group, scratch, found),
            *keep_rejects(
                self.context, self.table, rejected, rows.columns, f"{scratch}_rejected", found
            ),
            *self.add_unseen(rows, scratch, sql.not_(sql.any_of(keyless, undated)), keys, found),
        ]

    def _refuse_rehashed(self, keys: dict[str, Expr], scratch: str, when: Query) -> list[Step]:
        """A stored composite key cannot be hashed again, but the feed's copy of it can."""
        hub, target = self.table, self.target
        if target.is_empty or not any(key.composite for key in hub.keys):
            return []
        stored = col(target[hub.hash_key].name, "t")
        alike = (eq(value, col(target[name].name, "t")) for name, value in keys.items())
        sample = select(
            {_HAS_OTHER_HASH: sql.differs(stored, col(HASH, FEED))},
            table(scratch, FEED),
            sql.join(table(target.relation, "t"), *alike),
            where=is_real(self.hasher, self.model, hub, stored),
            limit=_SAMPLE_ROWS,
        )
        return [_refuse_most(sample, when)]

    def _refuse_other_hashing(self) -> list[Step]:
        """Hash some stored keys again: under other settings, every key would be added twice."""
        hub, target = self.table, self.target
        if target.is_empty or any(key.composite for key in hub.keys):
            return []
        stored = col(target[hub.hash_key].name)
        parts = [Part(col(target[k.name].name), target[k.name].type, k.type) for k in hub.keys]
        usable = all_of(
            is_real(self.hasher, self.model, hub, stored),
            *(sql.not_null(part.value) for part in parts),
            # Special records may date from settings that gave them other hash keys.
            *(
                sql.differs(col(target[self.model.record_source_column(hub)].name), r.record_source)
                for r in self.model.settings.special_records
            ),
        )
        compared = {_HAS_OTHER_HASH: sql.differs(stored, self.hasher.key(parts))}
        sample = select(compared, table(target.relation), where=usable, limit=_SAMPLE_ROWS)
        return [_refuse_most(sample)]


def _refuse_most(sample: Query, when: Query | None = None) -> Guard:
    wrong = sql.fn("COUNT", sql.case((col(_HAS_OTHER_HASH), 1)))
    query = select(
        {"keys tried": sql.count(), "with another hash": wrong},
        sql.stage("rehashed", sample, "rehashed"),
        having=sql.op(sql.op(wrong, "*", 2), ">", sql.count()),
    )
    problem = "its stored hash keys are not the ones that the model gives their business keys"
    remedy = "Restore the hash settings and key types that the vault was built with."
    return Guard(query, problem, remedy, title="Hash a sample of the stored keys again", when=when)


def _check_hub(model: VaultModel, hub: Hub) -> Iterator[Finding]:
    for key in hub.keys:
        for feed in key.fields.keys() - {"", *hub.feeds}:
            problem = f"key '{key.name}' of {hub} names feed '{feed}', which the hub does not list"
            yield error(hub.at, problem, choices(feed, hub.feeds, "feeds"))
        for feed in hub.feeds:
            if not key.fields_in(feed):
                problem = f"{hub} has no field for key '{key.name}' in feed '{feed}'"
                raise VaultflowError(problem, "Map the key for that feed.", hub.at)
        if len({len(fields) for fields in key.fields.values()}) > 1:
            problem = f"composite key '{key.name}' of {hub} has more parts in one feed than another"
            yield error(hub.at, problem, "Map the same parts, in the same order, in each feed.")
        if key.type.kind not in (Kind.STRING, Kind.INTEGER, None) and not is_yaml(model.path):
            yield warning(
                hub.at,
                f"key '{key.name}' of {hub} is a {key.type.kind}, which Hop may spell otherwise",
                "A load compares it with the stored hash keys before it continues a vault.",
            )
    hashing = model.settings.hashing
    parts = sum(len(key.first_fields) for key in hub.keys)
    if parts > 1 and not (hashing.delimiter and hashing.null_placeholder):
        yield warning(
            hub.at,
            f"{hub} has a key of several parts, and an empty delimiter or null placeholder",
            "Keys such as (1, 23) and (12, 3) will fail the load. For a new vault, set both.",
        )
