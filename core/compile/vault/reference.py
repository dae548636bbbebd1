"""The reference table load: replace the table, or the rows whose key the feeds deliver."""

from collections.abc import Iterator
from itertools import takewhile

from vaultflow.core.compile.convert import comparable
from vaultflow.core.compile.own_tables import keep_rejects
from vaultflow.core.compile.vault.base import CONFLICT, NULL_KEY, VaultCompiler
from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.vault import Reference
from vaultflow.core.sql.pipeline import (
    DELETED,
    INSERTED,
    ROWS,
    TARGET,
    Change,
    Guard,
    Pipeline,
    Prepare,
    Step,
)
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import (
    Expr,
    Operand,
    Query,
    all_of,
    any_of,
    col,
    cols,
    count,
    desc,
    differs,
    eq,
    extended,
    fn,
    is_in,
    is_null,
    not_,
    not_exists,
    op,
    over,
    row_number,
    select,
    sub,
    table,
    union_all,
)

_RANKED = "vf_ranked"


class ReferenceCompiler(VaultCompiler[Reference]):
    @property
    def _keys(self) -> list[Column]:
        return [self.target[key.name] for key in self.table.keys]

    @property
    def _source(self) -> Column:
        return self.target[self.model.settings.record_source_column]

    def check(self) -> Iterator[Finding]:
        """Under a record source group, only the record source tells whose rows are whose."""
        yield from super().check()
        chosen = {feed.name: feed for feed in self.selected_feeds()}
        rivals = self.table.feeds if chosen else ()
        if self.table.load_mode == "merge":
            rivals = tuple(takewhile(lambda name: name not in chosen, rivals))
        for other in (self.model.feed(name) for name in rivals if name not in chosen):
            feeds = [other, *chosen.values()]
            shared = other.record_source in {feed.record_source for feed in chosen.values()}
            if shared or any(feed.record_source_field for feed in feeds):
                problem = (
                    f"the record source group leaves feed '{other.name}' out of {self.table}, "
                    "and the record source does not tell its rows from the others'"
                )
                remedy = "Give each feed a sourceIndicator of its own, or put all in one group."
                yield error(self.table.at, problem, remedy)

    def pipeline(self) -> Pipeline | None:
        feeds = self.feed_rows()
        if not feeds:
            return None
        attributes = [self.target[attribute.name] for attribute in self.table.attributes]
        names = [column.name for column in (*self._keys, *attributes, self._source)]
        keyless = all_of(*(is_null(col(key.name)) for key in self._keys))
        conflicting = all_of(not_(keyless), col("vf_differs"))
        rejected = {
            reason: select(cols(names), table(_RANKED), where=fault)
            for reason, fault in ((NULL_KEY, keyless), (CONFLICT, conflicting))
        }
        row: dict[str, Operand] = {**cols(names), **self.stamps(self.context.load_date)}
        winners = select(row, table(_RANKED), where=all_of(not_(keyless), eq(col("vf_rank"), 1)))
        steps: list[Step] = [
            Prepare(_RANKED, self._ranked(feeds, attributes)),
            *keep_rejects(self.context, self.table.table_name, rejected, self.target.columns),
        ]
        every_feed = len(feeds) == len(self.table.feeds)
        if self.table.load_mode == "replace" and every_feed:
            steps += self._refuse_empty(feeds, winners)
            steps.append(Change(self.target, "replace", winners, INSERTED))
        else:
            steps += self._merge(feeds, winners)
        return self.finish("ref", steps, priority=-1)

    def _ranked(self, feeds: list[FeedRows], attributes: list[Column]) -> Query:
        """The first feed wins a key; within one, the newest row, then the greatest values."""
        delivered = []
        for position, rows in enumerate(feeds):
            fields = {
                key.name: (key.fields_in(rows.feed.name) or (key.name,))[0]
                for key in self.table.keys
            }
            fields |= {attribute.name: attribute.source for attribute in self.table.attributes}
            columns = [(self.target[name], field) for name, field in fields.items()]
            values = {column.name: rows.value(field, column.type) for column, field in columns}
            newest = rows.feed.order_by
            recency = over(fn("RANK"), (), [desc(rows.sortable(newest))]) if newest else 0
            source = {self._source.name: rows.record_source(self._source)}
            delivered.append(
                select(
                    {**values, **source, "vf_feed": position, "vf_recency": recency}, rows.source
                )
            )

        def exact(column: Column) -> Expr:
            return self.dialect.exact(col(column.name), column.type)

        keys = [exact(key) for key in self._keys]
        order = [col("vf_feed"), col("vf_recency"), *(desc(exact(c)) for c in attributes)]
        order.append(exact(self._source))
        winning = {a.name: over(fn("FIRST_VALUE", col(a.name)), keys, order) for a in attributes}
        verdict = {
            "vf_rank": row_number(keys, order),
            "vf_differs": any_of(*(differs(col(name), value) for name, value in winning.items())),
        }
        return extended(sub(union_all(delivered), "d"), "d", verdict)

    def _same_key(self, left: str, right: str) -> Expr:
        return all_of(
            *(
                self.dialect.same_key(col(k.name, left), col(k.name, right), comparable(k.type))
                for k in self._keys
            )
        )

    def _merge(self, feeds: list[FeedRows], winners: Query) -> list[Step]:
        """Also what a replace becomes when a record source group leaves some feeds out."""
        stored_source = col(self._source.name, TARGET)
        first = self.table.feeds.index(feeds[0].feed.name)
        outranking = [self.model.feed(name).record_source for name in self.table.feeds[:first]]
        may_go = any_of(
            is_null(stored_source), not_(is_in(stored_source, filter(None, outranking)))
        )
        matches = [all_of(self._same_key(TARGET, ROWS), may_go)]
        if self.table.load_mode == "replace":
            matches.append(eq(stored_source, col(self._source.name, ROWS)))
        free = not_exists(table(self.target.relation, TARGET), self._same_key(TARGET, ROWS))
        added = select(cols(winners.named_selects, ROWS), sub(winners, ROWS), where=free)
        return [
            *(Change(self.target, "remove", winners, DELETED, match) for match in matches),
            Change(self.target, "add", added, INSERTED),
        ]

    def _refuse_empty(self, feeds: list[FeedRows], winners: Query) -> list[Step]:
        """One empty feed among several would still take its own rows away."""
        guards: list[Step] = []
        for position, rows in enumerate(feeds):
            feed = rows.feed
            if feed.allow_empty:
                continue
            has_key = not_(all_of(*(is_null(col(key.name)) for key in self._keys)))
            empty = not_exists(table(_RANKED), eq(col("vf_feed"), position), has_key)
            dropped = not_exists(sub(winners, ROWS), self._same_key(TARGET, ROWS))
            lost = select(
                {"rows to delete": count()},
                table(self.target.relation, TARGET),
                where=all_of(empty, dropped),
                having=op(count(), ">", 0),
            )
            problem = f"feed '{feed.name}' is empty, and replacing the table would delete rows"
            remedy = (
                f"Check the extract. If it is right, set feeds.{feed.name}.allow_empty in "
                "vaultflow.yaml."
            )
            guards.append(Guard(lost, problem, remedy))
        return guards
