"""PostgreSQL's SQL."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from vaultflow.core.engines.collations import CollatingDialect
from vaultflow.core.engines.dialect import Feature, marked, subscript
from vaultflow.core.model.types import DECIMAL, TEXT, TIMES, Family, SqlType
from vaultflow.core.model.vault.settings import Algorithm
from vaultflow.core.sql import trees
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.layout import laid_out
from vaultflow.core.sql.pipeline import TARGET, Change, Prepare
from vaultflow.core.sql.regexes import Flavour, Regex
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import Expr, Query, col, eq, select, sub

UNICODE_COLLATION = "und-x-icu"

# Text cannot hold U+0000, so it is not among them.
_BLANKS = exp.Var(this="E'" + "".join(f"\\{code:o}" for code in range(1, 32)) + " '")

_CLASSES = sql.table(Relation("pg_class", "pg_catalog"))


class PostgresDialect(CollatingDialect):
    name, title = "postgres", "PostgreSQL"
    lacks = frozenset({Feature.NUL_IN_TEXT})
    max_name_bytes = 63
    stores_rows = seeks = True
    binary_type = "BYTEA"
    regex_flavour = Flavour(
        end=r"\Z",
        escape=lambda code: rf"\u{code:04X}" if code <= 0xFFFF else rf"\U{code:08X}",
        max_count=255,
    )

    def fold(self, name: str) -> str:
        # As the server does, which leaves letters beyond ASCII alone.
        return name.encode().lower().decode()

    def feed_type(self, live: SqlType) -> SqlType:
        # Its text has a currency and separators, which depend on the server's lc_monetary.
        return DECIMAL if live.spelling == "money" else live

    def feed_value(self, column: Expr, live: SqlType, wanted: SqlType, label: str) -> Expr:
        if live.spelling == "money":
            return self.cast(column, DECIMAL)
        return super().feed_value(column, live, wanted, label)

    def exact(self, value: Expr, sql_type: SqlType) -> Expr:
        return _collated(value, "C") if sql_type.family is Family.TEXT else value

    def uncollated(self, text: Expr) -> Expr:
        return _collated(text, "default")

    def same_key(self, left: Expr, right: Expr, sql_type: SqlType) -> Expr:
        # IS NOT DISTINCT FROM can be neither hashed nor merged, but arrays can, NULLs and all.
        plain = SqlType(sql_type.family) if sql_type.family is not Family.OTHER else sql_type
        return eq(*(exp.Array(expressions=[self.cast(side, plain)]) for side in (left, right)))

    def matched(self, number: Expr, source: SqlType, other: SqlType) -> Expr:
        # Times of two types cannot be hashed alike, so each row would be compared with each.
        if source.family not in TIMES or source.family is other.family:
            return number
        alike = self.cast(number, SqlType(other.family))
        return sql.case((eq(number, alike), alike)) if other.family is Family.DATE else alike

    def fingerprint(self, key: Expr, sql_type: SqlType) -> Expr:
        return sql.fn("HASHTEXTEXTENDED", key, 0) if sql_type.family is Family.TEXT else key

    def repeated(self, values: Query) -> Query:
        # A single column sorts in half the time that it takes to group it by hashing.
        if len(names := values.named_selects) == 1:
            column = [col(names[0])]
            values = self.fence(select(column, sql.stage("unsorted", values, "v"), order_by=column))
        return super().repeated(values)

    def row_estimate(self, relation: Relation) -> Query:
        return select([col("reltuples")], _CLASSES, where=self._is_among([relation]))

    def _is_among(self, tables: Sequence[Relation]) -> Expr:
        return sql.is_in(col("oid"), (sql.fn("TO_REGCLASS", self.relation_sql(t)) for t in tables))

    def is_among_few(self, value: Expr, options: Query) -> Expr:
        # An array needs no nested loop, which a statement with a user's SQL is not allowed.
        return eq(value, sql.fn("ANY", sql.fn("ARRAY", options)))

    def fence(self, query: Query) -> Query:
        return type(query)(**query.args | {"offset": exp.Offset(expression=sql.lit(0))})

    def fail(self, message: Expr, sql_type: SqlType) -> Expr:
        # Plain SQL cannot raise, but a cast that fails quotes its input.
        return self.cast(sql.cast_as(sql.cast_as(marked(message), "INTEGER"), "TEXT"), sql_type)

    def matches(self, text: Expr, pattern: str) -> Expr:
        found = exp.RegexpLike(this=_collated(text, "C"), expression=sql.lit(pattern))
        return exp.Paren(this=found)

    def fits(self, text: Expr, regex: Regex) -> Expr:
        # Without the cast, a CHAR would be matched with its padding, which no other engine has.
        return self.matches(self.cast(text, TEXT), self.regex_flavour.written(regex))

    def trim(self, text: Expr) -> Expr:
        return sql.fn("BTRIM", text, _BLANKS)

    def ascii_cased(self, function: str, text: Expr) -> Expr:
        return _cased(function, text, "C")

    def upper(self, text: Expr) -> Expr:
        return _cased("UPPER", text, UNICODE_COLLATION)

    def lower(self, text: Expr) -> Expr:
        return _cased("LOWER", text, UNICODE_COLLATION)

    def timestamp_text(self, value: Expr) -> Expr:
        return sql.fn("TO_CHAR", value, "YYYY/MM/DD HH24:MI:SS.US")

    def utf8(self, text: Expr) -> Expr:
        return sql.fn("CONVERT_TO", text, "UTF8")

    def to_hex(self, binary: Expr) -> Expr:
        return sql.fn("ENCODE", binary, "hex")

    def from_hex(self, text: sql.Operand) -> Expr:
        return sql.fn("DECODE", text, "hex")

    def spell_bytes(self, binary: Expr, spellings: Sequence[str], *, trim: bool) -> Expr:
        if trim:
            binary = sql.fn("BTRIM", binary, self.from_hex(bytes(range(33)).hex()))
        table = exp.Paren(this=sql.cast_as("{" + ",".join(spellings) + "}", "TEXT[]"))
        byte = sql.fn("GET_BYTE", col("_vf_bytes"), col("_vf_at"))
        spelling = subscript(table, sql.op(byte, "+", 1))
        last = sql.op(sql.fn("LENGTH", col("_vf_bytes")), "-", 1)
        positions = exp.Alias(this=sql.fn("GENERATE_SERIES", 0, last), alias=sql.name("_vf_at"))
        in_order = exp.Order(this=sql.lit(""), expressions=[sql.asc(col("_vf_at"))])
        joined = sql.fn("STRING_AGG", spelling, in_order)
        return computed_once("_vf_bytes", binary, joined, sql.join(positions))

    def digest(self, algorithm: Algorithm, value: Expr, *, binary: bool) -> Expr:
        if algorithm == "md5":
            return sql.fn("MD5", value)
        if algorithm == "sha1":
            return self.to_hex(sql.fn("DIGEST", value, "sha1"))
        return self.to_hex(sql.fn(algorithm.upper(), value if binary else self.utf8(value)))

    def dashed(self, hex_digest: Expr, size: int) -> Expr:
        numbers = exp.Var(this=", ".join(f"GET_BYTE(_vf_digest, {at})" for at in range(size)))
        joined = sql.fn("NULLIF", sql.fn("CONCAT_WS", "-", numbers), "")
        return computed_once("_vf_digest", self.from_hex(hex_digest), joined)

    def json_object(self, values: Mapping[str, tuple[Expr, SqlType]]) -> Expr:
        # A function takes at most 100 arguments, and a row has no such limit.
        row = sub(select({name: value for name, (value, _) in values.items()}), "_vf_json")
        return sql.scalar(select([sql.cast_as(sql.fn("TO_JSON", col("_vf_json")), "TEXT")], row))

    def json_field(self, document: Expr, name: str, sql_type: SqlType) -> Expr:
        return sql.fn("JSON_EXTRACT_PATH_TEXT", sql.cast_as(document, "JSON"), name)

    def spreadable_bytes(self, tables: Sequence[Relation]) -> Query:
        # A view, a foreign table or a policy may do what no parallel worker is allowed to.
        plain = sql.all_of(eq(col("relkind"), "r"), sql.not_(col("relrowsecurity")))
        size = sql.fn("SUM", sql.fn("PG_RELATION_SIZE", col("oid")))
        all_plain = sql.fn("BOOL_AND", plain)
        return select([size], _CLASSES, where=self._is_among(tables), having=all_plain)

    def spread(self, step: Prepare) -> tuple[list[str], Prepare, list[str]]:
        # The planner keeps windows out of parallel workers, but not a function that has them.
        # Its SET clause keeps the function from being inlined.
        # The workers read the transaction's snapshot, and the functions go with their row type.
        no_rows = select([sql.STAR], sub(step.query, "q"), limit=0)
        shape = replace(step, name=f"{step.name}_shape", query=no_rows, parallel_with=())
        before, calls = self.prepare_sql(shape)[:1], []
        for number, query in enumerate((step.query, *step.parallel_with), 1):
            function = f"pg_temp.{self.quote(f'{step.name}_{number}')}()"
            before.append(
                f"CREATE FUNCTION {function} RETURNS SETOF pg_temp.{self.quote(shape.name)}\n"
                "STABLE PARALLEL SAFE COST 1e9 SET jit = off\n"
                f"BEGIN ATOMIC\n{self.render(query)};\nEND"
            )
            calls.append(select([sql.STAR], exp.Var(this=function)))
        # A leader that runs one of the queries keeps the workers waiting to hand their rows over.
        leading = "SET LOCAL parallel_leader_participation TO "
        plain = replace(step, query=sql.union_all(calls), parallel_with=())
        return [*before, f"{leading}off"], plain, [f"{leading}DEFAULT"]

    def prepare_sql(self, step: Prepare) -> list[str]:
        name = self.quote(step.name)
        create = f"CREATE TEMPORARY TABLE {name} ON COMMIT DROP AS\n{self.render(step.query)}"
        return [create, f"ANALYZE {name}"]

    def change_sql(self, change: Change) -> list[str]:
        statements = super().change_sql(change)
        if not change.records:
            return statements
        (statement,), read, inserts = statements, set[str](), []
        for recording, values in change.records:
            read |= {own.name for value in values.values() for own in value.find_all(exp.Column)}
            rows = trees.select(values, trees.table("_vf_written", TARGET))
            inserts += super().change_sql(Change(recording, "add", rows, title=""))
        # An INSERT's table has no alias.
        alias = None if change.action == "add" else TARGET
        returned = ", ".join(self.render(trees.col(name, alias)) for name in sorted(read))
        stages = [f"_vf_written AS (\n{statement}\n{laid_out(f'RETURNING {returned}')}\n)"]
        # PostgreSQL runs a stage that writes, even though nothing reads it.
        stages += (f"_vf_kept_{n} AS (\n{insert}\n)" for n, insert in enumerate(inserts[1:], 1))
        return ["WITH " + ",\n".join(stages) + f"\n{inserts[0]}"]

    def lookups_sql(self, allowed: bool) -> list[str]:
        # A merge join would read a table in the order of its hash keys, which is at random.
        value = "on" if allowed else "off"
        settings = {"enable_nestloop": value, "enable_mergejoin": value}
        # At the usual 4, which suits a spinning disk, a scan wins from one row in 300 on.
        settings["random_page_cost"] = "1.1" if allowed else "DEFAULT"
        return ["; ".join(f"SET LOCAL {name} = {value}" for name, value in settings.items())]


def computed_once(name: str, value: Expr, result: Expr, *joins: exp.Join) -> Expr:
    """The result, in which `name` stands for a value that is computed once."""
    once = sub(PostgresDialect().fence(select({name: value})), "_vf_once")
    return sql.scalar(select([result], once, *joins))


def _collated(text: Expr, collation: str) -> Expr:
    bare = text if isinstance(text, exp.Column | exp.Anonymous) else exp.Paren(this=text)
    return exp.Collate(this=bare, expression=sql.name(collation))


def _cased(function: str, text: Expr, rules: str) -> Expr:
    return _collated(sql.fn(function, _collated(text, rules)), "default")
