"""Bridges: the key combinations of a link, or the rows of a user's query."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from vaultflow.core.compile.business.base import BusinessCompiler, InputRows, Need
from vaultflow.core.compile.business.changes import NEW, replace_if_different
from vaultflow.core.compile.business.sql_table import sql_input, target_sql
from vaultflow.core.compile.compiler import TableInput
from vaultflow.core.compile.context import FeedUse
from vaultflow.core.compile.vault.layouts import technical_column
from vaultflow.core.model.base import Finding, VaultflowError, error
from vaultflow.core.model.business.tables import Bridge, SqlTable
from vaultflow.core.model.feeds import Feed, QuerySource
from vaultflow.core.model.types import BOOLEAN, FLOAT, TIMESTAMP, DataType, Kind
from vaultflow.core.model.vault.tables import IS_ACTIVE
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import READ, Pipeline, Prepare
from vaultflow.core.sql.tables import Layout, columns_of
from vaultflow.core.sql.trees import STAR, Expr, select, sub, users_query


class BridgeCompiler(BusinessCompiler[Bridge]):
    prefix, priority = "bv-bridge", 3

    def check_model(self) -> Iterator[Finding]:
        model, bridge = self.model, self.table
        keys, at = [name.lower() for name in model.bridge_keys(bridge)], bridge.at
        if len(keys) < 2:
            yield error(at, f"{bridge} has fewer than two key columns", "Add a link, or two hubs.")
        if (bridge.weight_column or "").lower() in keys:
            yield error(at, f"the weight of {bridge} is named like a key column", "Rename it.")
        if bridge.sql:
            return
        if (first := model.bridge_link(bridge)) is None:
            raise VaultflowError(f"{bridge} has neither a link nor SQL", "Add one of them.", at)
        link, owner = first
        in_link = {role.column.lower() for role in owner.roles(link)}
        if lacking := [key for key in keys if key not in in_link]:
            problem = f"{bridge} has the key '{lacking[0]}', which its first {link} lacks"
            yield error(at, problem, "Give the bridge SQL that joins its links.")
        followed = {own.feed for own, _ in model.bridge_effectivities(bridge)}
        if followed and (others := [name for name in link.feed_names if name not in followed]):
            problem = f"{bridge} holds active pairs, and would lack those of feed '{others[0]}'"
            yield error(at, problem, "Give that feed an effectivity too, or give the bridge SQL.")

    def inputs(self) -> Mapping[str, TableInput]:
        return sql_input(self.model, self.table)

    def needs(self) -> Sequence[Need]:
        link = None if self.table.sql else self.model.bridge_link(self.table)
        if link is None:
            return []
        hash_key, keys = link[0].hash_key, tuple(self.model.bridge_keys(self.table))
        effectivities = [
            Need(own, vault, (hash_key, vault.settings.load_date_column, IS_ACTIVE.name))
            for own, vault in self.model.bridge_effectivities(self.table)
        ]
        return [Need(*link, (*keys, hash_key) if effectivities else keys), *effectivities]

    def feeds(self) -> Sequence[FeedUse]:
        return [FeedUse(self._query)] if self._query else super().feeds()

    @cached_property
    def _query(self) -> Feed | None:
        """None without SQL, and for SQL over SQL tables, which only exist when their turn came."""
        model, bridge = self.model, self.table
        if not bridge.sql:
            return None
        connection, text = model.runs_on(bridge), model.renderings[bridge.name].sql
        if connection in self.context.target_names:
            defined = {model.id_of(t) for t in model.tables if isinstance(t, SqlTable)}
            if defined & set(model.reads(bridge)):
                return None
            text = target_sql(model, bridge, self.context)
        source = QuerySource(connection=connection, sql=text)
        return Feed(name=bridge.name, source=source, at=bridge.at)

    def layout(self) -> Layout:
        bridge, keys = self.table, self.model.bridge_keys(self.table)
        columns = list(map(self.key_column, keys))
        if bridge.weight_column:
            columns.append(technical_column(bridge.weight_column, DataType(kind=Kind.NUMBER)))
        link = None if bridge.sql else self.model.bridge_link(bridge)
        source = self.input_of(*link) if link else bridge.name
        columns = [column.made_from(columns_of(source, column.name)) for column in columns]
        layout = self.laid_out(columns, list(keys), keys)
        # A user's query may give a combination twice, with different weights.
        return replace(layout, unique=()) if bridge.sql else layout

    def pipeline(self) -> Pipeline:
        rows, weight = self._input(), (self.table.weight_column or "").lower()
        values = {
            column.name: (self.dialect.constant(None, FLOAT), FLOAT)
            if column.name.lower() == weight and not rows.table.find(weight)
            else rows.typed(column.name, "r")
            for column in self.content
        }
        source, where = rows.source("r"), self._is_active(rows)
        query = select(self.fitted(values), source, where=where, distinct=not self.table.sql)
        title = "Run the bridge's query" if self.table.sql else "Read the link's key combinations"
        read = Prepare(NEW, query, READ, title=title, lookups=bool(self.table.sql))
        return self.build([read, *replace_if_different(self, self.rows_in(NEW))])

    def _is_active(self, link: InputRows) -> Expr | None:
        """Whether any effectivity's last row for the pair says so."""
        needs, active = self.needs()[1:], []
        for need in needs:
            rows, (hash_key, load_date, flag) = self.rows(need), need.columns
            key, date = (
                rows.value(hash_key, self.key_type, "e"),
                rows.value(load_date, TIMESTAMP, "e"),
            )
            began = sql.fn("MAX", sql.case((rows.value(flag, BOOLEAN, "e"), date)))
            is_last = sql.eq(began, sql.fn("MAX", date))
            active.append(select({"pair": key}, rows.source("e"), group_by=[key], having=is_last))
        if not active:
            return None
        pairs = select([sql.col("pair")], sql.stage("active_pairs", sql.union_all(active), "a"))
        return sql.is_in(link.value(needs[0].columns[0], self.key_type, "r"), pairs)

    def _input(self) -> InputRows:
        if self._query:
            return self.feed_rows(self._query, str(self.table))
        if not self.table.sql:
            return self.rows(self.needs()[0])
        query = users_query(target_sql(self.model, self.table, self.context))
        return InputRows(
            self.dialect, str(self.table), self.target, select([STAR], sub(query, "q"))
        )
