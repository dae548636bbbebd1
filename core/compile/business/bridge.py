"""Bridges: the key combinations of a link, or the rows of a user's query."""

from collections.abc import Sequence
from functools import cached_property

from vaultflow.core.compile.business.base import BusinessCompiler, Need, Rows
from vaultflow.core.compile.business.changes import NEW, replace_if_different
from vaultflow.core.compile.business.sql_table import target_sql
from vaultflow.core.compile.context import FeedUse
from vaultflow.core.model.business.tables import Bridge, SqlTable
from vaultflow.core.model.feeds import Feed, QuerySource
from vaultflow.core.model.types import FLOAT, DataType, Kind
from vaultflow.core.sql.pipeline import READ, Pipeline, Prepare
from vaultflow.core.sql.tables import Layout, declared_column
from vaultflow.core.sql.trees import STAR, select, sub, table, verbatim


class BridgeCompiler(BusinessCompiler[Bridge]):
    prefix, priority = "bv-bridge", 3

    def needs(self) -> Sequence[Need]:
        link = None if self.table.sql else self.model.bridge_link(self.table)
        return [Need(*link, tuple(self.model.bridge_keys(self.table)))] if link else []

    def feeds(self) -> Sequence[FeedUse]:
        return [FeedUse(self._query)] if self._query else super().feeds()

    @cached_property
    def _query(self) -> Feed | None:
        """None without SQL, and for SQL over SQL tables, which only exist when their turn came."""
        model, bridge = self.model, self.table
        if not bridge.sql:
            return None
        connection, sql = model.runs_on(bridge), model.renderings[bridge.name].sql
        if connection in self.context.target_names:
            defined = {model.id_of(t) for t in model.tables if isinstance(t, SqlTable)}
            if defined & set(model.reads(bridge)):
                return None
            sql = target_sql(model, bridge, self.context)
        source = QuerySource(connection=connection, sql=sql)
        return Feed(name=bridge.name, source=source, at=bridge.at)

    def layout(self) -> Layout:
        keys, weight = self.model.bridge_keys(self.table), self.table.weight_column
        weights = [declared_column(weight, DataType(kind=Kind.NUMBER))] if weight else []
        return self.laid_out([*map(self.key_column, keys), *weights], keys, keys)

    def pipeline(self) -> Pipeline:
        rows, weight = self._input(), (self.table.weight_column or "").lower()
        values = {
            column.name: (self.dialect.constant(None, FLOAT), FLOAT)
            if column.name.lower() == weight and not rows.table.find(weight)
            else rows.typed(column.name, "r")
            for column in self.content
        }
        query = select(self.fitted(values), rows.source("r"), distinct=not self.table.sql)
        return self.build(
            [
                Prepare(NEW, query, READ, lookups=bool(self.table.sql)),
                *replace_if_different(self, select([STAR], table(NEW))),
            ]
        )

    def _input(self) -> Rows:
        if self._query:
            return self.feed_rows(self._query, str(self.table))
        if not self.table.sql:
            return self.rows(self.needs()[0])
        sql = verbatim(target_sql(self.model, self.table, self.context))
        return Rows(self.dialect, str(self.table), self.target, select([STAR], sub(sql, "q")))
