"""Following the columns of a user's query back to the tables that it reads.

The tables' columns may be unknown. A name that several such tables could hold is credited to each,
since an impact that is too wide is safer than one that is too narrow.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations

from sqlglot import exp

from vaultflow.core.compile.compiler import TableInput
from vaultflow.core.lineage.joins import (
    Joined,
    JoinedTable,
    Side,
    bound_by,
    equal_columns,
)
from vaultflow.core.lineage.nodes import Node, NodeId, Nodes, Origin, made
from vaultflow.core.model.base import Finding
from vaultflow.core.model.feeds import Feed, GeneratedSource, QuerySource, TableSource
from vaultflow.core.model.graph import parsed, source_reads
from vaultflow.core.model.tables import table_id
from vaultflow.core.sql.tables import Way

Output = tuple[str, list[Origin]]


@dataclass
class TracedRows:
    """The columns of a table or query. Any other name may be a column of an `open` table."""

    columns: list[Output] = field(default_factory=list)
    open: list[Node] = field(default_factory=list)

    @classmethod
    def of(cls, node: Node) -> "TracedRows":
        # Of a table that no model declares, only the columns that others have asked for are known.
        known = node.columns.values() if node.table or node.feed else ()
        columns = [(column.name, [Origin(node.id, column.name)]) for column in known]
        return cls(columns, [] if node.described else [node])

    def known(self, name: str) -> list[Origin] | None:
        return next((found for own, found in self.columns if own.lower() == name.lower()), None)

    def origins(self, name: str, way: Way = Way.COPIED) -> list[Origin]:
        if not name:
            return []
        known = self.known(name)
        return made([node.origin(name) for node in self.open] if known is None else known, way)

    def renamed(self, names: Sequence[str]) -> "TracedRows":
        given = [(name, self.at(position)) for position, name in enumerate(names)]
        return TracedRows(given + self.columns[len(names) :], self.open)

    def at(self, position: int) -> list[Origin]:
        return self.columns[position][1] if position < len(self.columns) else []

    @property
    def sources(self) -> set[tuple[NodeId, str]]:
        """The columns that it is made from, in lower case. An open table's count as `*`."""
        known = {(own.node, own.column.lower()) for _, found in self.columns for own in found}
        return known | {(node.id, "*") for node in self.open}


def input_rows(nodes: Nodes, reader: Node, name: str, given: TableInput) -> TracedRows:
    """What an input gives the table that reads it. A catalog record is a node of its own."""
    if isinstance(given, Finding):
        reader.gap = given.problem
    elif isinstance(given, QuerySource):
        return _query_rows(nodes, reader, given.sql, given.connection)
    elif isinstance(given, TableSource):
        return TracedRows.of(nodes[source_reads(given).pop()])
    elif given is None or (
        isinstance(given, Feed) and not isinstance(given.source, GeneratedSource)
    ):
        node = nodes.of_feed(name, given)
        reader.reads.append(node.id)
        return TracedRows(TracedRows.of(node).columns, [node])
    return TracedRows()


def _query_rows(nodes: Nodes, reader: Node, sql: str, connection: str) -> TracedRows:
    tree = parsed(sql)
    if isinstance(tree, exp.Query):
        try:
            return _QueryScope(nodes, reader, connection).query(tree)
        except RecursionError:
            pass
    reader.gap = "its SQL cannot be parsed"
    return TracedRows()


@dataclass
class _QueryScope:
    nodes: Nodes
    reader: Node
    connection: str
    ctes: Mapping[str, TracedRows] = field(default_factory=dict)
    outer: "_QueryScope | None" = None
    sources: dict[str, TracedRows] = field(default_factory=dict)
    result: TracedRows = field(default_factory=TracedRows)
    # By the same names as `sources`.
    tables: dict[str, JoinedTable] = field(default_factory=dict)
    joined: Joined = field(default_factory=Joined)
    # Whether a RIGHT or FULL join has come.
    keeps_right: bool = False

    def query(self, tree: exp.Expr, part_of: Joined | None = None) -> TracedRows:
        """It is `part_of` the SELECT to which it gives columns row by row."""
        joined = part_of or Joined()
        scope = _QueryScope(
            self.nodes, self.reader, self.connection, self.ctes, self, joined=joined
        )
        if isinstance(tree, exp.Query):
            for cte in tree.ctes:
                scope._define(cte)
        if isinstance(tree, exp.Subquery):
            return scope.query(tree.this, part_of)
        if isinstance(tree, exp.SetOperation):
            return scope._combined(tree, part_of)
        rows = scope._select(tree) if isinstance(tree, exp.Select) else TracedRows()
        if not part_of:
            self.reader.selects.append(joined)
        elif not rows.open:
            for table in scope.tables.values():
                table.gives = {own for own in rows.sources if own[0] in table.nodes}
        return rows

    def _define(self, cte: exp.CTE) -> None:
        recursive = cte.parent and cte.parent.args.get("recursive")
        anchor = [cte.this.left] if recursive and isinstance(cte.this, exp.SetOperation) else []
        for part in (*anchor, cte.this):
            rows = self.query(part).renamed(cte.alias_column_names)
            self.ctes = {**self.ctes, cte.alias.lower(): rows}

    def _combined(self, tree: exp.SetOperation, part_of: Joined | None) -> TracedRows:
        left, right = self.query(tree.left, part_of), self.query(tree.right, part_of)
        if not isinstance(tree, exp.Union):
            return left
        by_name = tree.args.get("by_name")

        def united(position: int, name: str) -> list[Origin]:
            """It is no mere copy if one branch has a constant beside columns that it reads."""
            own = left.at(position)
            other = right.origins(name) if by_name or right.open else right.at(position)
            has_constant = (left.sources and not own) or (right.sources and not other)
            return made(own + other, Way.DERIVED if has_constant else Way.COPIED)

        columns = [(name, united(place, name)) for place, (name, _) in enumerate(left.columns)]
        extra = [own for own in right.columns if by_name and left.known(own[0]) is None]
        return TracedRows(columns + extra, left.open + right.open)

    def _select(self, tree: exp.Select) -> TracedRows:
        joins = tree.args.get("joins") or []
        if first := tree.args.get("from_"):
            self._join(first.this)
        for join in joins:
            earlier = dict(self.tables)
            self._join(join.this)
            self._note_join(join, earlier)
        self._note_equalities(tree.args.get("where"), list(self.tables.values()))
        for item in tree.expressions:
            if isinstance(item, exp.Star):
                self._expand(item, list(self.sources.values()))
            elif isinstance(item, exp.Column) and isinstance(item.this, exp.Star):
                self._expand(item.this, [self.sources.get(item.table.lower(), TracedRows())])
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

    def _note_join(self, join: exp.Join, earlier: Mapping[str, JoinedTable]) -> None:
        new = [name for name in self.tables if name not in earlier]
        bound = bound_by(join, list(earlier.values()), [self.tables[name] for name in new])
        self._note_equalities(join.args.get("on"), bound)
        shared = [own.name for own in join.args.get("using") or ()]
        if join.method == "NATURAL":
            shared = [column for name in new for column, _ in self.sources[name].columns]
        for column in shared:
            self._note_shared(column, new, earlier, bound)
        self.keeps_right |= join.side in ("RIGHT", "FULL")

    def _note_shared(
        self, column: str, new: Iterable[str], earlier: Iterable[str], bound: list[JoinedTable]
    ) -> None:
        """A column of USING, or of a NATURAL join."""

        def sides(names: Iterable[str]) -> list[Side]:
            found = ((self.tables[name], self.sources[name].known(column)) for name in names)
            return [Side(table, origins) for table, origins in found if origins is not None]

        left, right = sides(earlier), sides(new)
        # Of several tables that have the column, the first gives it, unless it may be missing.
        is_sure = len(left) == 1 or not self.keeps_right
        if left and len(right) == 1 and is_sure:
            self.joined.equate(left[0], right[0], bound)
            self.joined.equate(right[0], left[0], bound)

    def _note_equalities(self, condition: exp.Expr | None, bound: list[JoinedTable]) -> None:
        for columns in equal_columns(condition):
            sides = (self._side(own.name, own.table.lower()) for own in columns)
            for own, other in permutations(filter(None, sides), 2):
                self.joined.equate(own, other, bound)

    def _side(self, name: str, table: str) -> Side | None:
        """None unless the table of the column is sure."""
        for scope in self._scopes():
            named = [own for own in scope.sources if table in (own, "")]
            known = [own for own in named if table or scope.sources[own].known(name) is not None]
            if found := known or [own for own in named if scope.sources[own].open]:
                origins = scope.sources[found[0]].origins(name)
                return Side(scope.tables[found[0]], origins) if len(found) == 1 else None
        return None

    def _join(self, source: exp.Expr) -> None:
        inner = source.this
        if isinstance(source, exp.Subquery) and isinstance(inner, exp.Table):
            self._join(inner)  # A join in parentheses.
            return
        if isinstance(source, exp.Table) and isinstance(inner, exp.Identifier):
            cte = None if source.db else self.ctes.get(source.name.lower())
            rows = cte or TracedRows.of(
                self.nodes[table_id(self.connection, source.db, source.name)]
            )
        elif isinstance(source, exp.Subquery | exp.Lateral) and isinstance(inner, exp.Query):
            rows = self.query(inner, self.joined if isinstance(source, exp.Lateral) else None)
        else:  # VALUES or a table function, any of whose arguments may reach any column.
            arguments = made(self._origins(source), Way.DERIVED)
            rows = TracedRows(
                [(name, arguments) for name in source.alias_column_names or [source.alias]]
            )
        name = source.alias_or_name.lower() or str(len(self.sources))
        self._note_met_twice(rows)
        rows = rows.renamed(source.alias_column_names)
        self.sources[name] = rows
        is_lateral = isinstance(source, exp.Lateral) and isinstance(inner, exp.Query)
        gives = set() if is_lateral else rows.sources
        self.tables[name] = JoinedTable({node for node, _ in gives}, gives)
        self.joined.tables.append(self.tables[name])
        for join in source.args.get("joins") or ():
            self._join(join.this)

    def _note_met_twice(self, rows: TracedRows) -> None:
        for earlier in self.sources.values():
            self.reader.met_twice |= earlier.sources & rows.sources

    def _expand(self, star: exp.Star, sources: Sequence[TracedRows]) -> None:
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
                clause = part.find_ancestor(exp.Where, exp.Join, exp.Select)
                rows = self.query(part, self.joined if isinstance(clause, exp.Select) else None)
                if isinstance(part.find_ancestor(exp.Where, exp.Select), exp.Select):
                    self._note_met_twice(rows)
                yield from (origin for _, found in rows.columns for origin in found)
            elif isinstance(part, exp.Column) and not part.is_star:
                found = self._column(part.name, part.table.lower())
                yield from found or ([] if part.table else self._whole_row(part.name))
            elif isinstance(part, exp.Column) and not isinstance(part.parent, exp.Count):
                yield from self._whole_row(part.table)

    def _whole_row(self, table: str) -> list[Origin]:
        """As in `TO_JSON(s)` or `TO_JSON(s.*)`."""
        rows = self.sources.get(table.lower(), TracedRows())
        return made((origin for _, found in rows.columns for origin in found), Way.DERIVED)

    def _scopes(self) -> list["_QueryScope"]:
        """The nearest first."""
        scopes = [self]
        while outer := scopes[-1].outer:
            scopes.append(outer)
        return scopes

    def _column(self, name: str, table: str) -> list[Origin]:
        """A known column of the nearest query counts before one that a table may have."""
        scopes = self._scopes()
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
