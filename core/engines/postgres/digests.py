"""Row digests on PostgreSQL. A row's place is its `ctid`."""

import struct
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from sqlglot import TokenType, exp, tokenize

from vaultflow.core.engines.digests import DIGESTS, PLACE, DigestBatch, Digests, Scan
from vaultflow.core.engines.postgres.session import DIALECT, PostgresSession
from vaultflow.core.model.graph import parsed
from vaultflow.core.model.types import BIGINT, INTEGER, TEXT, Family
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import Typed
from vaultflow.core.sql.pipeline import FEED, Prepare
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import Expr, Query, col, fn, select

# A batch is 16 MB of the table. A statement makes several, each in a parallel worker.
_BATCH_PAGES, _BATCHES_AT_ONCE = 2048, 8
# With any of these, a row of a query is not one row of its table.
_NOT_ROW_BY_ROW = (exp.Query, exp.AggFunc, exp.Window, exp.Lateral)

_HAS_PLACES = """
SELECT relkind IN ('r', 'm') AND NOT relhassubclass FROM pg_class
WHERE oid = to_regclass(%s) AND has_table_privilege(oid, 'SELECT')"""
_PAGES = "SELECT pg_relation_size(%s::regclass) / current_setting('block_size')::int"


class PostgresDigests(Digests[PostgresSession]):
    @staticmethod
    def placed(feed: Query) -> Query | None:
        source, place = feed.args["from_"].this, col("ctid")
        if not isinstance(source, exp.Table):
            text = sql.users_text(source.this)
            if not (text and _is_row_by_row(text)) or source.alias_column_names:
                return None
            _, first_column, *_ = tokenize(text, DIALECT.name)
            if first_column.token_type in (TokenType.ALL, TokenType.FROM):
                return None
            head, rest = text[: first_column.start], text[first_column.start :]
            source = sql.sub(sql.verbatim(f"{head} ctid AS {PLACE}, {rest}"), source.alias)
            place = col(PLACE)
        return select([*feed.expressions, exp.Alias(this=place, alias=sql.name(PLACE))], source)

    def has_places(self, table: Relation) -> bool:
        name = DIALECT.relation_sql(table)
        if self.session.line.execute(_HAS_PLACES, [name]).fetchall() != [(True,)]:
            return False
        self.session.execute(f"SELECT FROM {name} LIMIT 0")
        return True

    def digest_sql(self, scan: Scan) -> str:
        return DIALECT.render(select(self._digests(scan)))

    def _digests(self, scan: Scan) -> dict[str, Expr]:
        digest = _digest(scan.fields)
        is_sound = sql.case((scan.may_reject, 0), otherwise=1) if scan.may_reject else sql.lit(1)
        even = exp.Paren(this=exp.BitwiseAnd(this=digest, expression=sql.lit(-2)))
        digests = {"digests": sql.op(even, "+", is_sound)}
        return digests | ({"keys": _digest(scan.key, is_key=True)} if scan.key else {})

    def batches(self, scan: Scan) -> Iterator[DigestBatch]:
        digest, *key = (fn("INT8SEND", value) for value in self._digests(scan).values())
        place, empty = col(PLACE, FEED), DIALECT.from_hex("")
        packed = [fn("STRING_AGG", part, empty) for part in (digest, fn("TIDSEND", place), *key)]
        query = DIALECT.render(select(packed, sql.sub(scan.rows, FEED)))
        name, place_sql = DIALECT.relation_sql(scan.table), DIALECT.render(place)
        ((pages,),) = self.session.line.execute(_PAGES, [name]).fetchall()
        queries = [
            f"({query}\nWHERE {place_sql} >= '({first},0)' "
            f"AND {place_sql} < '({first + _BATCH_PAGES},0)')"
            for first in range(0, pages, _BATCH_PAGES)
        ]
        with self._by_place():
            for first in range(0, len(queries), _BATCHES_AT_ONCE):
                self.session.advance()
                statement = "\nUNION ALL\n".join(queries[first : first + _BATCHES_AT_ONCE])
                found = self.session.line.connection.execute(statement, binary=True)
                for digests, places, *keys in found:
                    if digests:
                        yield DigestBatch(digests, places, keys[0] if keys else None)

    @contextmanager
    def _by_place(self) -> Iterator[None]:
        """Or the planner might read the whole table for each batch."""
        self.session.execute("SET LOCAL enable_seqscan = off")
        yield
        self.session.execute("SET LOCAL enable_seqscan TO DEFAULT")

    def fetch(self, scan: Scan, places: Iterable[bytes]) -> None:
        rows = select(sql.cols(scan.columns, FEED), sql.sub(scan.rows, FEED))
        empty = Prepare(scan.delta, rows.limit(0), title="")
        create, analyze = DIALECT.prepare_sql(empty)
        insert = f"INSERT INTO {DIALECT.quote(scan.delta)}\n{DIALECT.render(rows)}"
        self.session.execute(create)
        with self._by_place():
            for batch in places:
                listed = ",".join(['"(%d,%d)"' % own for own in struct.iter_unpack(">IH", batch)])  # noqa: UP031
                self.session.execute(f"{insert}\nWHERE {FEED}.{PLACE} = ANY('{{{listed}}}')")
        self.session.execute(analyze)

    def keep(self, schema: str, name: str, parts: Iterable[bytes]) -> None:
        """Unlogged, since digests that are lost only cost one full load."""
        stored, line = DIALECT.relation_sql(Relation(DIGESTS, schema)), self.session.line
        with self.session.transaction():
            if line.execute("SELECT WHERE to_regclass(%s) IS NULL", [stored]).rowcount:
                self.session.execute(
                    f"""CREATE UNLOGGED TABLE {stored} (
                        name text, part integer, digests bytea, PRIMARY KEY (name, part));
                    ALTER TABLE {stored} ALTER digests SET STORAGE EXTERNAL"""
                )
            if self.session.query(f"SELECT FROM {self._set(schema, name)} LIMIT 1").values:
                return
            statement = f"COPY {stored} FROM STDIN (FORMAT BINARY)"
            with line.connection.cursor() as cursor, cursor.copy(statement) as copy:
                copy.set_types(["text", "int4", "bytea"])
                for number, part in enumerate(parts):
                    self.session.advance()
                    copy.write_row((name, number, part))

    def _set(self, schema: str, name: str) -> str:
        stored = DIALECT.relation_sql(Relation(DIGESTS, schema))
        return f"{stored} WHERE name = {DIALECT.render(sql.lit(name))}"

    def kept(self, schema: str, name: str) -> Generator[bytes, None, None]:
        query = f"SELECT digests FROM {self._set(schema, name)} ORDER BY part"
        connection = self.session.line.connection
        with connection.transaction(), connection.cursor() as cursor:  # A savepoint.
            for (part,) in cursor.stream(query, binary=True):
                self.session.advance()
                yield part

    def keep_only(self, schema: str, names: Collection[str]) -> None:
        is_unused = DIALECT.render(sql.not_(sql.is_in(col("name"), sorted(names))))
        stored = DIALECT.relation_sql(Relation(DIGESTS, schema))
        self.session.execute(f"DELETE FROM {stored} WHERE {is_unused}")


def _is_row_by_row(text: str) -> bool:
    """Of a deterministic query, and so of one without a function that returns several rows."""
    query = parsed(text, DIALECT.name)
    if not isinstance(query, exp.Select):
        return False
    clauses = {name for name, value in query.args.items() if value}
    inner = (node for node in query.walk() if node is not query)
    return (
        clauses - {"where"} == {"expressions", "from_"}
        and not query.args["from_"].this.alias_column_names  # One of them might be `ctid`.
        and tokenize(text, DIALECT.name)[0].token_type is TokenType.SELECT
        and not any(isinstance(node, _NOT_ROW_BY_ROW) for node in inner)
    )


def _digest(values: Sequence[Typed], *, is_key: bool = False) -> Expr:
    """Each hash has a seed of its own, so that values cannot swap their columns unnoticed."""
    hashes = [own for value in values for own in _hashes(value, is_key=is_key)]
    seeded = [
        # A NULL gets a number that is as unlike any other as a hash.
        sql.coalesce(fn(function, value, seed), seed * 0x9E3779B97F4A7C15 % 2**63)
        for seed, (function, value) in zip(count(1), hashes)
    ]
    return _combined(seeded)


def _combined(hashes: Sequence[Expr]) -> Expr:
    if not (middle := len(hashes) // 2):
        return hashes[0]
    halves = _combined(hashes[:middle]), _combined(hashes[middle:])
    return exp.Paren(this=exp.BitwiseXor(this=halves[0], expression=halves[1]))


def _hashes(typed: Typed, *, is_key: bool) -> list[tuple[str, Expr]]:
    """Functions and their arguments. Equal keys must hash alike, and different fields must not.

    The hash of a bigint or timestamp confuses 1 with 2³², and that of a numeric 5 with -5.
    """
    value, sql_type = typed
    match sql_type.family:
        case Family.INTEGER:
            whole = DIALECT.cast(value, BIGINT)
            upper_half = exp.BitwiseRightShift(this=whole, expression=sql.lit(32))
            halves = [whole] if INTEGER.holds(sql_type) else [whole, upper_half]
            return [("HASHINT8EXTENDED", half) for half in halves]
        case Family.TIMESTAMP:
            seconds = fn("DATE_PART", "epoch", value)
            return [("TIMESTAMP_HASH_EXTENDED", value), ("HASHFLOAT8EXTENDED", seconds)]
        case Family.FLOAT:
            return [("HASHFLOAT8EXTENDED", value)]
        case Family.DECIMAL if is_key:  # 1.0 and 1.00 are one key.
            return [("HASH_NUMERIC_EXTENDED", value)]
        case _:
            return [("HASHTEXTEXTENDED", DIALECT.exact(DIALECT.cast(value, TEXT), TEXT))]
