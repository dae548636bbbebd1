"""A source model (`.hsm`): its queries and JSON sources, as feeds."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Literal, TypeAlias

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from vaultflow.core.formats.hop.elements import Element, read_xml
from vaultflow.core.formats.hop.feed_fields import text_format
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.formats.hop.types import declared_type
from vaultflow.core.model import sources
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.feeds import Feed, TableSource

# Finds another feed by its name, in a catalog or the same one.
FindFeed: TypeAlias = Callable[[str, str | None, Location], Feed]

MAX_NESTING = 20

_TABLES, _QUERIES, _JSON = "tables/table", "queries/query", "json-sources/json-source"
_MODES = {"AUTO": False, "SQL": False, "PIPELINE": False, "FREE_SQL": True}
_SIDES: tuple[Literal["LEFT", "INNER", "RIGHT", "FULL"], ...] = ("LEFT", "INNER", "RIGHT", "FULL")
_ALIAS_LENGTH = 12


class SourceModel:
    def __init__(self, path: Path, home: HopHome, find_feed: FindFeed, at: Location) -> None:
        self._root = read_xml(path, "source-model", home.variables, at)
        self._settings = home.configuration(self._root, "source-model-configuration", [])
        self._find_feed = find_feed
        self._opening: list[Element] = []

    def table(self, name: str, at: Location) -> Feed:
        with self._named(_TABLES, name, "table", at) as table:
            if table.text("physicalType", "DATABASE").upper() != "DATABASE":
                listed = table.required("catalogSourceName", f"table '{name}'")
                catalog = self._settings.optional("catalogConnection")
                return self._find_feed(listed, catalog, table.at).but(name=name)
            connection = table.text("databaseName", self._settings.text("defaultDatabase"))
            source = TableSource(
                connection=connection or table.required("databaseName", f"table '{name}'"),
                schema_name=table.text("schemaName", self._settings.text("defaultSchema")) or None,
                table=table.text("tableName", name),
            )
            return Feed(name=name, source=source, at=table.at)

    def query(self, name: str, at: Location) -> Feed:
        with self._named(_QUERIES, name, "query", at) as query:
            free = query.code("generationMode", _MODES, False)
            source = self._free_sql(query) if free else self._joins(query)
            return Feed(name=name, source=source, at=query.at)

    def json(self, name: str, at: Location) -> Feed:
        with self._named(_JSON, name, "JSON source", at) as json:
            owner = f"JSON source '{name}'"
            kinds = {"TABLE": self.table, "QUERY": self.query, "JSON": self.json}
            parent = json.code("parentSourceKind", kinds, self.table)
            source = sources.JsonSource(
                parent=parent(json.required("parentSourceName", owner), json.at),
                document=json.required("jsonFieldName", owner),
                fields=tuple(map(_json_field, json.all("fields/field"))),
                ignore_missing=json.flag("ignoreMissingPath", True),
                pad_missing=json.flag("defaultPathLeafToNull", True),
            )
            return Feed(name=name, source=source, at=json.at)

    def pipeline(self, name: str, at: Location) -> tuple[str, str]:
        """The pipeline's file, and the transform whose rows count."""
        with self._named("pipeline-sources/pipeline-source", name, "pipeline", at) as found:
            file = found.required("pipelineFilename", f"pipeline source '{name}'")
            return file, found.text("outputTransformName")

    def _by_name(self, path: str) -> dict[str, Element]:
        return {element.text("name"): element for element in self._root.all(path)}

    @contextmanager
    def _named(self, path: str, name: str, what: str, at: Location) -> Iterator[Element]:
        known, name = self._by_name(path), self._root.variables.expand(name, at)
        if name not in known:
            problem = f"{self._root.file.name} has no {what} '{name}'"
            raise VaultflowError(problem, choices(name, known), at)
        if known[name] in self._opening or len(self._opening) >= MAX_NESTING:
            circle = " > ".join(source.text("name") for source in (*self._opening, known[name]))
            problem = f"these sources read each other, or nest over {MAX_NESTING} deep: {circle}"
            raise VaultflowError(problem, "Let one of them read a table.", known[name].at)
        self._opening.append(known[name])
        try:
            yield known[name]
        finally:
            self._opening.pop()

    def _free_sql(self, query: Element) -> sources.FreeSqlSource:
        owner = f"query '{query.text('name')}'"
        sql = query.required("freeSql", owner)
        try:
            tree = parse_one(query.variables.expand_code(sql, query.at))
        except (SqlglotError, RecursionError) as failure:
            problem = f"the SQL of {owner} cannot be read: {str(failure).splitlines()[0]}"
            raise VaultflowError(problem, "Correct its freeSql.", query.at) from None
        known = {
            name.lower(): (name, read)
            for path, read in ((_QUERIES, self.query), (_JSON, self.json), (_TABLES, self.table))
            for name in self._by_name(path)
        }
        with_queries = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
        feeds = []
        for used in sorted({table.name.lower() for table in tree.find_all(exp.Table)}):
            if used in known:
                name, read = known[used]
                feeds.append(read(name, query.at))
            elif used not in with_queries:
                problem = f"{owner} reads '{used}', which is not in the source model"
                raise VaultflowError(problem, choices(used, known), query.at)
        return sources.FreeSqlSource(sql=sql, feeds=tuple(feeds))

    def _joins(self, query: Element) -> sources.JoinSource:
        owner = f"query '{query.text('name')}'"
        driving = query.required("drivingTableName", owner)
        aliases = {driving: _alias(driving, [])}

        def column(table: str, name: str, at: Location) -> sources.AliasedColumn:
            if table not in aliases:
                problem = f"{owner} uses table '{table}' without joining it first"
                raise VaultflowError(problem, choices(table, aliases, "tables"), at)
            return sources.AliasedColumn(alias=aliases[table], column=name)

        tables = [sources.JoinedTable(alias=aliases[driving], feed=self.table(driving, query.at))]
        for join in query.all("joins/join"):
            name = join.required("tableName", f"a join of {owner}")
            if name in aliases:
                problem = f"{owner} joins table '{name}' twice"
                raise VaultflowError(problem, "Add the table again under another name.", join.at)
            feed, pairs = self.table(name, join.at), self._pairs(join, name, list(aliases))
            on = tuple((column(table, left, join.at), right) for table, left, right in pairs)
            aliases[name] = _alias(name, list(aliases.values()))
            kind = join.code("joinType", {side: side for side in _SIDES}, _SIDES[0])
            tables.append(sources.JoinedTable(alias=aliases[name], feed=feed, kind=kind, on=on))
        columns: dict[str, sources.AliasedColumn] = {}
        for picked in query.all("columns/column"):
            name = picked.required("columnName", f"a column of {owner}")
            label, taken = picked.text("alias", name), {known.lower() for known in columns}
            labels = (label if n == 1 else f"{label}_{n}" for n in count(1))
            free = next(label for label in labels if label.lower() not in taken)
            columns[free] = column(picked.text("tableName", driving), name, picked.at)
        if not columns:
            raise VaultflowError(f"{owner} has no columns", "Add one.", query.at)
        where = re.sub(r"(?i)^where\b", "", query.text("whereClause")).strip()
        return sources.JoinSource(tables=tuple(tables), columns=columns, where=where)

    def _pairs(self, join: Element, name: str, earlier: list[str]) -> list[tuple[str, str, str]]:
        """For each equality: the earlier table, its column, and the joined table's column."""
        left = join.texts("left_columns/left_column")
        right = join.texts("right_columns/right_column")
        tables = [(t.node.text or "").strip() for t in join.all("left_tables/left_table")]
        if not left or not right:
            other, left, right = self._related(join, name, earlier)
            tables = [other] * len(left)
        if not left or len(left) != len(right):
            problem = f"the join of '{name}' pairs {len(left)} columns with {len(right)}"
            raise VaultflowError(problem, "List as many on both sides.", join.at)
        tables += [""] * len(left)
        return [(tables[n] or earlier[0], left[n], right[n]) for n in range(len(left))]

    def _related(
        self, join: Element, name: str, earlier: list[str]
    ) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
        wanted = join.text("relationshipName")
        for relationship in self._root.all("relationships/relationship"):
            ends = [
                (relationship.text(f"{e}TableName"), relationship.texts(f"{e}_columns/{e}_column"))
                for e in ("child", "parent")
            ]
            for (joined, right), (other, left) in (ends, ends[::-1]):
                if (
                    joined == name
                    and other in earlier
                    and wanted in ("", relationship.text("name"))
                ):
                    return other, left, right
        named = f" '{wanted}'" if wanted else ""
        problem = f"no relationship{named} leads from {', '.join(earlier)} to '{name}'"
        raise VaultflowError(problem, "Add one, or list the join's columns.", join.at)


def _alias(name: str, taken: list[str]) -> str:
    """As Hop makes it, because a where clause may use it."""
    stem = re.sub(r"\W", "", name)[:_ALIAS_LENGTH].lower()
    stem = stem if stem and not stem[0].isdigit() else f"t{stem}"
    return next(alias for n in count() if (alias := f"{stem}{n or ''}") not in taken)


def _json_field(field: Element) -> sources.PathField:
    if field.flag("passThrough"):
        parent = field.text("parentFieldName") or field.required("name", "a pass-through field")
        return sources.PathField(name=field.text("name", parent), source_name=parent)
    path = field.required("path", f"field '{field.text('name')}'")
    last_name = (re.findall(r"[^.\[\]'\"*$]*[^\W\d][^.\[\]'\"]*", path) or [path])[-1]
    return sources.PathField(
        name=field.text("name", last_name),
        path=path,
        type=declared_type(field, "hopType"),
        repeated=field.flag("repeated"),
        format=text_format(field, "decimalSymbol", "groupSymbol", "currencySymbol", "trimType"),
    )
