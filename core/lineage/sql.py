"""Following the columns of a user's query back to the tables that it reads.

The tables' columns may be unknown. A name that several such tables could hold is credited to each,
since an impact that is too wide is safer than one that is too narrow.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from vaultflow.core.lineage.nodes import Node, Nodes, Origin, Way, made
from vaultflow.core.model.feeds import Feed, GeneratedSource, QuerySource, TableSource
from vaultflow.core.model.graph import parsed, source_reads
from vaultflow.core.model.tables import table_id

Output = tuple[str, list[Origin]]


@dataclass
class Rows:
    """The columns of a table or query. Any other name may be a column of an `open` table."""

    columns: list[Output] = field(default_factory=list)
    open: list[Node] = field(default_factory=list)

    @classmethod
    def of(cls, node: Node) -> "Rows":
        # Of a table that no model declares, only the columns that others have asked for are known.
        known = node.columns.values() if node.table or node.feed else ()
        return cls(
            [(c.name, [Origin(node.id, c.name)]) for c in known], [node] * (not node.described)
        )

    def known(self, name: str) -> list[Origin] | None:
        return next((found for own, found in self.columns if own.lower() == name.lower()), None)

    def origins(self, name: str | None, way: Way = Way.COPIED) -> list[Origin]:
        if not name:
            return []
        known = self.known(name)
        return made([node.origin(name) for node in self.open] if known is None else known, way)

    def renamed(self, names: Sequence[str]) -> "Rows":
        given = [(name, self.at(position)) for position, name in enumerate(names)]
        return Rows(given + self.columns[len(names) :], self.open)

    def at(self, position: int) -> list[Origin]:
        return self.columns[position][1] if position < len(self.columns) else []


def feed_rows(nodes: Nodes, reader: Node, feed: Feed) -> Rows:
    """What a feed gives the table that reads it. A catalog record is a node of its own."""
    source = feed.source
    if isinstance(source, GeneratedSource):
        return Rows()
    if feed.fields:
        node = nodes.of_feed(feed.name, feed)
        reader.reads.append(node.id)
        return Rows(Rows.of(node).columns, [node])
    if isinstance(source, QuerySource):
        return query_rows(nodes, reader, source.sql, source.connection)
    assert isinstance(source, TableSource)
    return Rows.of(nodes[source_reads(source).pop()])


def query_rows(nodes: Nodes, reader: Node, sql: str, connection: str) -> Rows:
    tree = parsed(sql)
    if isinstance(tree, exp.Query):
        try:
            return _Scope(nodes, reader, connection).query(tree)
        except RecursionError:
            pass
    reader.gap = "its SQL cannot be parsed"
    return Rows()


@dataclass
class _Scope:
    nodes: Nodes
    reader: Node
    connection: str
    ctes: Mapping[str, Rows] = field(default_factory=dict)
    outer: "_Scope | None" = None
    sources: dict[str, Rows] = field(default_factory=dict)
    result: Rows = field(default_factory=Rows)

    def query(self, tree: exp.Expr) -> Rows:
        scope = replace(self, outer=self, sources={}, result=Rows())
        for cte in tree.ctes if isinstance(tree, exp.Query) else ():
            scope._define(cte)
        if isinstance(tree, exp.Subquery):
            return scope.query(tree.this)
        if isinstance(tree, exp.SetOperation):
            return scope._combined(tree)
        return scope._select(tree) if isinstance(tree, exp.Select) else Rows()

    def _define(self, cte: exp.CTE) -> None:
        recursive = cte.parent and cte.parent.args.get("recursive")
        anchor = [cte.this.left] if recursive and isinstance(cte.this, exp.SetOperation) else []
        for part in (*anchor, cte.this):
            rows = self.query(part).renamed(cte.alias_column_names)
            self.ctes = {**self.ctes, cte.alias.lower(): rows}

    def _combined(self, tree: exp.SetOperation) -> Rows:
        left, right = self.query(tree.left), self.query(tree.right)
        if not isinstance(tree, exp.Union):
            return left
        by_name = tree.args.get("by_name")
        columns = [
            (name, found + (right.origins(name) if by_name or right.open else right.at(position)))
            for position, (name, found) in enumerate(left.columns)
        ]
        extra = [own for own in right.columns if by_name and left.known(own[0]) is None]
        return Rows(columns + extra, left.open + right.open)

    def _select(self, tree: exp.Select) -> Rows:
        joins = tree.args.get("joins") or []
        for clause in filter(None, (tree.args.get("from_"), *joins)):
            self._join(clause.this)
        for item in tree.expressions:
            if isinstance(item, exp.Star):
                self._expand(item, list(self.sources.values()))
            elif isinstance(item, exp.Column) and isinstance(item.this, exp.Star):
                self._expand(item.this, [self.sources.get(item.table.lower(), Rows())])
            else:
                self.result.columns.append((item.alias_or_name, self._value(item.unalias())))
        for name in ("where", "group", "having", "qualify", "order", "distinct"):
            if clause := tree.args.get(name):
                self.reader.uses += self._origins(clause)
        for join in joins:
            if condition := join.args.get("on"):
                self.reader.uses += self._origins(condition)
            for shared in join.args.get("using") or ():
                self.reader.uses += self._column(shared.name, "")
        return self.result

    def _join(self, source: exp.Expr) -> None:
        inner = source.this
        if isinstance(source, exp.Subquery) and isinstance(inner, exp.Table):
            self._join(inner)  # A join in parentheses.
            return
        if isinstance(source, exp.Table) and isinstance(inner, exp.Identifier):
            cte = None if source.db else self.ctes.get(source.name.lower())
            rows = cte or Rows.of(self.nodes[table_id(self.connection, source.db, source.name)])
        elif isinstance(source, exp.Subquery | exp.Lateral) and isinstance(inner, exp.Query):
            rows = self.query(inner)
        else:  # VALUES or a table function, any of whose arguments may reach any column.
            arguments = made(self._origins(source), Way.DERIVED)
            rows = Rows([(name, arguments) for name in source.alias_column_names or [source.alias]])
        name = source.alias_or_name.lower() or str(len(self.sources))
        self.sources[name] = rows.renamed(source.alias_column_names)
        for join in source.args.get("joins") or ():
            self._join(join.this)

    def _expand(self, star: exp.Star, sources: Sequence[Rows]) -> None:
        left_out = {column.name.lower() for column in star.args.get("except_") or ()}
        replaced = {own.alias.lower(): own.this for own in star.args.get("replace") or ()}
        renamed = {own.this.name.lower(): own.alias for own in star.args.get("rename") or ()}
        for rows in sources:
            self.result.open += rows.open
            for name, found in rows.columns:
                if (key := name.lower()) not in left_out:
                    origins = self._value(replaced[key]) if key in replaced else found
                    self.result.columns.append((renamed.get(key, name), origins))

    def _value(self, value: exp.Expr) -> list[Origin]:
        plain = isinstance(value.unnest(), exp.Column)
        return made(self._origins(value), Way.COPIED if plain else Way.DERIVED)

    def _origins(self, tree: exp.Expr) -> Iterator[Origin]:
        for part in tree.walk(bfs=False, prune=lambda part: isinstance(part, exp.Query)):
            if isinstance(part, exp.Query):
                yield from (origin for _, found in self.query(part).columns for origin in found)
            elif isinstance(part, exp.Column) and not part.is_star:
                yield from self._column(part.name, part.table.lower())

    def _column(self, name: str, table: str) -> list[Origin]:
        """A known column of the nearest query counts before one that a table may have."""
        scopes = [self]
        while outer := scopes[-1].outer:
            scopes.append(outer)
        if table:
            rows = next((scope.sources[table] for scope in scopes if table in scope.sources), None)
            return rows.origins(name) if rows else []
        for scope in scopes:
            sources = list(scope.sources.values())
            holders = [rows for rows in sources if rows.known(name) is not None]
            holders = holders or [rows for rows in [scope.result] if rows.known(name) is not None]
            if holders := holders or [rows for rows in sources if rows.open]:
                return [origin for rows in holders for origin in rows.origins(name)]
        return []
