"""The hub load: add the business keys whose hash the hub lacks."""

from vaultflow.core.compile.hashing import Part
from vaultflow.core.compile.own_tables import count_rejects, keep_rejects
from vaultflow.core.compile.vault.base import NO_TIMESTAMP, NULL_KEY
from vaultflow.core.compile.vault.feed_rows import FEED, FeedRows
from vaultflow.core.compile.vault.key_tables import KeyTableCompiler
from vaultflow.core.compile.vault.special import is_real
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault.settings import SpecialRecord
from vaultflow.core.model.vault.tables import Hub
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import EXPECTED, Guard, Pipeline, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, eq, select, sub, table

_SAMPLE_ROWS = 100


class HubCompiler(KeyTableCompiler[Hub]):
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
        hash_key = sql.case((sql.not_(rows.is_keyless(group)), self.hasher.key(rows.parts(group))))
        hashed = {**rows.carried(), "_vf_hash": hash_key}
        faults = {NULL_KEY: sql.is_null(col("_vf_hash", FEED))}
        if rows.feed.timestamp:
            faults[NO_TIMESTAMP] = all_of(sql.not_(faults[NULL_KEY]), sql.is_null(rows.load_date()))
        rejected = rows.having(scratch, faults)
        keys = {key.name: rows.key_value(key, f, self.target[key.name]) for key, f in group.keys}
        found, name = sql.any_row(scratch), self.table.table_name
        expected = [NULL_KEY] if self.model.only_refers_to(self.table, rows.feed.name) else []
        return [
            *self.unknown_rows(
                rows, groups, scratch, lambda where: select(hashed, rows.source, where=where)
            ),
            *self._refuse_rehashed(keys, scratch, found),
            *self.refuse_future(rows, scratch, found),
            *self.refuse_collisions(rows, group, scratch, found),
            *keep_rejects(self.context, name, rejected, rows.columns, f"{scratch}_rejected", found),
            *count_rejects(f"{scratch}_expected", [rejected[r] for r in expected], EXPECTED, found),
            *self.add_unseen(rows, scratch, sql.not_(sql.any_of(*faults.values())), keys, found),
        ]

    def _refuse_rehashed(self, keys: dict[str, Expr], scratch: str, when: Query) -> list[Step]:
        """A stored composite key cannot be hashed again, but the feed's copy of it can."""
        hub, target = self.table, self.target
        if target.is_empty or not any(key.composite for key in hub.keys):
            return []
        stored = col(target[hub.hash_key].name, "t")
        alike = (eq(value, col(target[name].name, "t")) for name, value in keys.items())
        sample = select(
            {"_vf_wrong": sql.differs(stored, col("_vf_hash", FEED))},
            table(scratch, FEED),
            sql.join(table(target.relation, "t"), *alike),
            where=is_real(self.hasher, self.model, hub, stored),
            limit=_SAMPLE_ROWS,
        )
        return [_refuse_most(sample, col("_vf_wrong"), when)]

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
        sample = select([sql.STAR], table(target.relation), where=usable, limit=_SAMPLE_ROWS)
        return [_refuse_most(sample, sql.differs(stored, self.hasher.key(parts)))]


def _refuse_most(sample: Query, has_other_hash: Expr, when: Query | None = None) -> Guard:
    wrong = sql.fn("COUNT", sql.case((has_other_hash, 1)))
    query = select(
        {"keys tried": sql.count(), "with another hash": wrong},
        sub(sample, "sample"),
        having=sql.op(sql.op(wrong, "*", 2), ">", sql.count()),
    )
    problem = "its stored hash keys are not the ones that the model gives their business keys"
    remedy = "Restore the hash settings and key types that the vault was built with."
    return Guard(query, problem, remedy, when=when)
