"""How an engine's SQL differs. A Dialect is pure: it builds trees and text, and runs nothing."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from itertools import groupby
from typing import ClassVar, Self

from sqlglot import TokenType, exp, tokenize
from sqlglot.errors import TokenError

from vaultflow.core.model.base import Finding, Location, VaultflowError, error
from vaultflow.core.model.types import FLOAT, TEXT, TIMESTAMP, Family, SqlType
from vaultflow.core.model.vault.settings import Algorithm
from vaultflow.core.sql import trees
from vaultflow.core.sql.layout import laid_out
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Prepare
from vaultflow.core.sql.printing import printed
from vaultflow.core.sql.regexes import Flavour, Regex
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Operand, case, cast_as, col, fn, lit

# Brackets the message that `Dialect.fail` raises, so that it can be cut out of the engine's error.
FAILURE_MARK = "<vaultflow>"
# Its group is hex text without the bytes up to 0x20 at either end.
TRIMMED_HEX = "^(?:[01].|20)*((?:..)*?)(?:[01].|20)*$"
HAS_OFFSET = r":\d\d(\.\d+)?\s*([-+]\d|Z)"

_TYPE = re.compile(r"([^(]+)(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?(.*)", re.DOTALL)
_OPEN_DECIMAL = 38, 18
_INTEGERS = {4: "SMALLINT", 9: "INTEGER", 18: "BIGINT"}
_TYPE_NAMES = {
    name: sql_type
    for names, sql_type in {
        "text,varchar,character varying,string": SqlType(Family.TEXT),
        "char,character,bpchar": SqlType(Family.TEXT, padded=True),
        "smallint,int2": SqlType(Family.INTEGER, 4),
        "integer,int,int4": SqlType(Family.INTEGER, 9),
        "bigint,int8": SqlType(Family.INTEGER, 18),
        "numeric,decimal": SqlType(Family.DECIMAL),
        "double,double precision,float8": SqlType(Family.FLOAT),
        "real,float4": SqlType(Family.FLOAT, 6),
        "boolean,bool": SqlType(Family.BOOLEAN),
        "date": SqlType(Family.DATE),
        "timestamp,timestamp without time zone,datetime": SqlType(Family.TIMESTAMP),
        "timestamptz,timestamp with time zone": SqlType(Family.INSTANT),
        "bytea,blob": SqlType(Family.BINARY),
    }.items()
    for name in names.split(",")
}


class Feature(StrEnum):
    """What some engine lacks."""

    CONVERSIONS = "conversion of a filled column"
    FULL_JOINS = "full joins"
    INDEXES = "indexes"
    KEYS = "primary or foreign keys"
    LONG_KEYS = "foreign keys on text without a length"
    NUL_IN_TEXT = "the character U+0000 in text"
    ODD_NAMES = "table names with marks such as / or %"
    RECURSION = "recursive queries of any depth"
    SHARED_WRITES = "writes from several processes"
    TRANSACTIONS = "transactions over several tables"


@dataclass(frozen=True)
class Command:
    """A statement for `Session.run`."""

    sql: str
    # The scratch table that it fills.
    scratch: str | None = None

    def reworded(self, reword: Callable[[str], str]) -> Self:
        return replace(self, sql=reword(self.sql))


class Dialect(ABC):
    """Compilers call functions by PostgreSQL's names and meanings; `render` sees to the rest."""

    name: ClassVar[str]  # sqlglot's name for it
    title: ClassVar[str]
    # For readers of a load's SQL: what its Session makes of it.
    script_note: ClassVar[str] = ""
    lacks: ClassVar[frozenset[Feature]] = frozenset()
    max_digits: ClassVar[int | None] = None  # of a decimal
    limits_text: ClassVar[bool] = True  # False if every text column takes any length
    max_name_bytes: ClassVar[int]
    stores_rows: ClassVar[bool]  # False for a column store, which scans faster than it seeks
    # Whether a foreign key still counts the rows that the running transaction has changed.
    checks_keys_as_committed: ClassVar[bool] = False
    retypes_deleted_rows: ClassVar[bool] = False  # whether a change of type converts those too
    seeks: ClassVar[bool] = False  # whether a LATERAL query goes through an index, row by row
    limits_stages: ClassVar[bool] = False  # whether a query may have only some 150 joins and sorts
    type_names: ClassVar[Mapping[str, SqlType]] = _TYPE_NAMES
    binary_type: ClassVar[str]
    reads_padded: ClassVar[bool] = True  # whether Hop sees a CHAR with its blanks
    byte_length: ClassVar[str] = "OCTET_LENGTH"  # of text
    materializes: ClassVar[bool] = True  # a WITH query that is read twice, unless told not to
    regex_flavour: ClassVar[Flavour] = Flavour()

    def refusals(
        self, feature: Feature, user: str, at: Location | None, remedy: str
    ) -> list[Finding]:
        """The error for something that needs a feature, if this engine lacks it."""
        problem = f"{user} needs {feature}, which {self.title} does not have"
        return [error(at, problem, remedy)] if feature in self.lacks else []

    def among(self, tables: Iterable[Table], changed: Collection[Relation] = ()) -> Self:
        """The dialect for statements that read these tables, and write to some of them."""
        return self

    # Text

    def render(self, tree: Expr) -> str:
        return printed(tree, self.name, materializes=self.materializes)

    @lru_cache(maxsize=16_384)  # noqa: B019 - a dialect lives as long as the process
    def quote(self, name: str) -> str:
        return self.render(trees.name(name))

    def relation_sql(self, relation: Relation) -> str:
        return self.render(trees.table(relation))

    def fold(self, name: str) -> str:
        """What the engine makes of a name that has no quotes."""
        return name

    def spell(self, name: str, name_case: str | None) -> str:
        """The name that a new object gets: unless a case is forced, one that needs no quotes."""
        if name_case in ("lower", "upper"):
            return name.lower() if name_case == "lower" else name.upper()
        return self.fold(name) if name_case is None and name.isidentifier() else name

    def without_ending(self, sql: str) -> str:
        """A user's query without its last semicolons and comments, fit to be a subquery."""
        try:
            tokens = tokenize(sql, self.name)
        except TokenError:
            return sql.rstrip().rstrip(";") + "\n"  # The engine will say what is wrong with it.
        while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
            tokens.pop()
        if any(token.token_type is TokenType.SEMICOLON for token in tokens):
            raise VaultflowError("the SQL holds several statements", "Keep one query.")
        return sql[: tokens[-1].end + 1] if tokens else sql

    def statements_of(self, sql: str) -> list[str]:
        """A user's script, cut at its semicolons."""
        try:
            tokens = tokenize(sql, self.name)
        except TokenError:
            return [sql]  # The engine will say what is wrong with it.
        runs = groupby(tokens, lambda token: token.token_type is TokenType.SEMICOLON)
        spans = [list(run) for is_end, run in runs if not is_end]
        ends = [t.start for t in tokens if t.token_type is TokenType.SEMICOLON] + [len(sql)]
        return [sql[s[0].start : next(e for e in ends if e > s[0].start)] for s in spans]

    # Types

    def native(self, sql_type: SqlType) -> SqlType:
        """What a column created with this type really holds here."""
        if sql_type.family is Family.TEXT and not self.limits_text:
            return replace(sql_type, length=None, padded=False)
        if sql_type.family is not Family.DECIMAL or self.max_digits is None:
            return sql_type
        digits, decimals = _OPEN_DECIMAL
        if sql_type.length is None:
            return replace(sql_type, length=digits, scale=decimals)
        if sql_type.length > self.max_digits:
            scale = min(sql_type.scale or 0, decimals)
            return replace(sql_type, length=self.max_digits, scale=scale)
        return sql_type

    def storable(self, columns: Sequence[Column], existing: Sequence[Column] = ()) -> list[Column]:
        """New columns in types that let them share a row with each other, and with stored ones."""
        return list(columns)

    def parse_type(self, spelling: str) -> SqlType:
        match = _TYPE.match(spelling.strip().lower())
        base = match and self.type_names.get(" ".join(f"{match[1]} {match[4]}".split()))
        if not match or not base:
            return SqlType(Family.OTHER, spelling=spelling)
        size = int(match[2]) if match[2] else None
        if size is not None and base.family is Family.DECIMAL:
            base = replace(base, length=size, scale=int(match[3] or 0))
        elif size is not None and base.family is Family.TEXT:
            base = replace(base, length=size)
        elif size is not None and size < 6 and base.family in (Family.TIMESTAMP, Family.INSTANT):
            base = replace(base, scale=size)
        return replace(self.native(base), spelling=spelling)

    def type_sql(self, sql_type: SqlType) -> str:
        if sql_type.spelling:
            return sql_type.spelling
        sql_type = self.native(sql_type)
        length = sql_type.length
        match sql_type.family:
            case Family.TEXT | Family.OTHER:
                return f"VARCHAR({length})" if length else "TEXT"
            case Family.INTEGER:
                return _INTEGERS[length or 18]
            case Family.DECIMAL:
                return f"NUMERIC({length},{sql_type.scale or 0})" if length else "NUMERIC"
            case Family.FLOAT:
                return "REAL" if length else "DOUBLE PRECISION"
            case Family.TIMESTAMP if sql_type.scale is not None:
                return f"TIMESTAMP({sql_type.scale})"
            case Family.INSTANT:
                return "TIMESTAMPTZ"
            case Family.BINARY:
                return self.binary_type
            case _:
                return sql_type.family.name

    def cast(self, value: Operand, sql_type: SqlType) -> Expr:
        """A plain cast, which may round but never cuts text. See `compile.convert`."""
        return cast_as(value, "TEXT" if sql_type.family is Family.TEXT else self.type_sql(sql_type))

    def widened(self, value: Expr, source: SqlType, target: SqlType) -> Expr:
        """A value in a type that holds all of its own."""
        return self.cast(value, target)

    def matched(self, number: Expr, source: SqlType, other: SqlType) -> Expr:
        """A number or time that is joined to a column of another type of its kind."""
        return number

    def local(self, instant: Expr) -> Expr:
        """The timestamp of an instant in the project's zone."""
        return self.cast(instant, TIMESTAMP)

    def parse_moment(self, text: Expr) -> Expr:
        """ISO text as a timestamp. An offset counts, where a plain cast drops it."""
        zoned = self.local(self.cast(text, SqlType(Family.INSTANT)))
        return case((self.matches(text, HAS_OFFSET), zoned), otherwise=self.cast(text, TIMESTAMP))

    def shortest(self, single: Expr) -> Expr:
        """A single-precision number as the double of its shortest digits, which it means."""
        return self.cast(self.cast(single, TEXT), FLOAT)

    def feed_type(self, live: SqlType) -> SqlType:
        """The type that a source's column is read in."""
        return live

    def feed_value(self, column: Expr, live: SqlType, wanted: SqlType, label: str) -> Expr:
        """A source's column in its `feed_type`, on its way to the wanted one."""
        return self.uncollated(column) if live.family is Family.TEXT else column

    def java_text(self, double: Expr) -> Expr | None:
        """A double as Java spells it, if the engine can."""
        return None

    # Expressions

    def exact(self, value: Expr, sql_type: SqlType) -> Expr:
        """The value as it must be sorted or grouped: text by code point, on every engine."""
        return value

    @abstractmethod
    def uncollated(self, text: Expr) -> Expr:
        """Text without its column's collation, which might ignore case or accents."""

    def same_key(self, left: Expr, right: Expr, sql_type: SqlType) -> Expr:
        """NULL-safe equality that the engine can join on."""
        return trees.same(left, right)

    def fingerprint(self, key: Expr, sql_type: SqlType) -> Expr:
        """A value that is quicker to group by. Equal keys share it, and others rarely."""
        return key

    def repeated(self, values: trees.Query) -> trees.Query:
        """The first column of the rows that a query gives more than once."""
        columns, several = trees.cols(values.named_selects), trees.op(trees.count(), ">", 1)
        first, source = col(values.named_selects[0]), trees.stage("compared", values, "v")
        return trees.select([first], source, group_by=columns.values(), having=several)

    def row_estimate(self, relation: Relation) -> trees.Query:
        """A query for about how many rows a table has."""
        return trees.row_count(trees.table(relation))

    def is_among_few(self, value: Expr, options: trees.Query) -> Expr:
        """As IN, for a column whose index is to be searched for each of the options."""
        return trees.is_in(value, options)

    def fence(self, query: trees.Query) -> trees.Query:
        """Keep the engine from merging a subquery, and so computing its columns repeatedly."""
        return query

    @abstractmethod
    def fail(self, message: Expr, sql_type: SqlType) -> Expr:
        """An expression of that type which ends the statement. The message must use a column."""

    @abstractmethod
    def matches(self, text: Expr, pattern: str) -> Expr:
        """Whether a regular expression is found in the text."""

    def fits(self, text: Expr, regex: Regex) -> Expr:
        """Whether the text fits a user's regex, with one answer on every engine. NULL for NULL."""
        return self.matches(self.uncollated(text), self.regex_flavour.written(regex))

    def without(self, text: Expr, pattern: str) -> Expr:
        return fn("REGEXP_REPLACE", text, pattern, "", "g")

    def is_plain(self, text: Expr) -> Expr:
        """Whether the text is ASCII, not empty, and has no blank at either end."""
        ends = (trees.op(fn("ASCII", end), ">", 32) for end in (text, fn("RIGHT", text, 1)))
        return trees.all_of(trees.eq(fn(self.byte_length, text), fn("LENGTH", text)), *ends)

    def ascii_cased(self, function: str, text: Expr) -> Expr:
        """UPPER or LOWER, of text that is known to be ASCII."""
        return fn(function, text)

    @abstractmethod
    def trim(self, text: Expr) -> Expr:
        """Remove every character up to U+0020 from both ends."""

    @abstractmethod
    def upper(self, text: Expr) -> Expr:
        """By the full Unicode rules, in which 'ß' gives 'SS'."""

    @abstractmethod
    def lower(self, text: Expr) -> Expr: ...

    @abstractmethod
    def timestamp_text(self, value: Expr) -> Expr:
        """As in `2024/01/31 08:00:00.000000`."""

    @abstractmethod
    def utf8(self, text: Expr) -> Expr: ...

    def to_hex(self, binary: Expr) -> Expr:
        return fn("LOWER", fn("HEX", binary))

    @abstractmethod
    def from_hex(self, text: Operand) -> Expr: ...

    @abstractmethod
    def spell_bytes(self, binary: Expr, spellings: Sequence[str], *, trim: bool) -> Expr:
        """Join the spelling of each byte, after trimming the bytes up to 0x20 if asked."""

    @abstractmethod
    def digest(self, algorithm: Algorithm, value: Expr, *, binary: bool) -> Expr:
        """The digest of text or bytes, as lower-case hex."""

    @abstractmethod
    def dashed(self, hex_digest: Expr, size: int) -> Expr:
        """A digest of `size` bytes as decimal numbers joined by dashes; NULL stays NULL."""

    @abstractmethod
    def json_object(self, values: Mapping[str, tuple[Expr, SqlType]]) -> Expr:
        """The text of an object of texts, numbers and booleans."""

    @abstractmethod
    def json_field(self, document: Expr, name: str, sql_type: SqlType) -> Expr:
        """A value of a `json_object` as text, with all of its digits. NULL if it has none."""

    def constant(self, value: Operand | bytes, sql_type: SqlType) -> Expr:
        """A constant that keeps its type inside a subquery or a union."""
        if isinstance(value, bytes):
            return self.from_hex(value.hex())
        return self.cast(lit(value), sql_type)

    # Statements

    def create_schema_sql(self, schema: str) -> str:
        return f"CREATE SCHEMA IF NOT EXISTS {self.quote(schema)}"

    def view_query(self, sql: str) -> str:
        """A query as a view must hold it."""
        return sql

    def column_sql(self, column: Column) -> str:
        return f"{self.quote(column.name)} {self.type_sql(column.type)}"

    def primary_key_sql(self, columns: Sequence[Column]) -> str:
        return f"PRIMARY KEY ({self.key_sql(columns)})"

    def key_sql(self, columns: Sequence[Column]) -> str:
        """The columns of a key or an index."""
        return ", ".join(self.quote(column.name) for column in columns)

    def spreadable_bytes(self, tables: Sequence[Relation]) -> trees.Query | None:
        """A query for the size of these tables, if queries over them gain by `spread`."""
        return None

    def spread(self, step: Prepare) -> tuple[list[str], Prepare, list[str]]:
        """A Prepare that has `parallel_with` as a plain one, between other statements."""
        raise NotImplementedError

    def commands(self, step: Prepare | Change, number: int = 0) -> list[Command]:
        """What a Session runs for the step of that number in its load."""
        if isinstance(step, Change):
            return list(map(Command, self.change_sql(step)))
        first, *rest = self.prepare_sql(step)
        return [Command(first, step.name), *map(Command, rest)]

    def deferred_sql(self, commands: Iterable[Command]) -> dict[str, str]:
        """By title, what a Session runs by itself after these, if each has found rows."""
        return {}

    def prepare_sql(self, step: Prepare) -> list[str]:
        """The statements of a Prepare; the first one gives the row count."""
        return [f"CREATE TEMPORARY TABLE {self.quote(step.name)} AS\n{self.render(step.query)}"]

    def change_sql(self, change: Change) -> list[str]:
        """The statements of a Change; the last one gives the row count."""
        target = self.relation_sql(change.table.relation)
        if change.action in ("add", "replace"):
            assert change.rows is not None
            names = [self.quote(change.table[name].name) for name in change.rows.named_selects]
            head = laid_out(f"INSERT INTO {target} ({', '.join(names)})")
            insert = f"{head}\n{self.render(change.rows)}"
            return [f"DELETE FROM {target}", insert] if change.action == "replace" else [insert]
        match, collated = trees.all_of(change.match), change.table.collated

        def exactly(node: Expr) -> Expr:
            is_stored = isinstance(node, exp.Column) and node.table == TARGET
            return self.uncollated(node.copy()) if is_stored and node.name in collated else node

        return self._matching_sql(change, match.transform(exactly) if collated else match)

    def _matching_sql(self, change: Change, match: Expr) -> list[str]:
        # As text, since `render` may put a query in the place of a table.
        target = exp.Var(this=f"{self.relation_sql(change.table.relation)} AS {self.quote(TARGET)}")
        if change.rows is None:
            return [self.render(exp.Delete(this=target, where=exp.Where(this=match)))]
        rows = trees.sub(change.rows, ROWS)
        if change.action == "remove":
            matched = exp.Where(this=trees.exists(rows, match))
            return [self.render(exp.Delete(this=target, where=matched))]
        values = [trees.eq(col(change.table[n].name), col(n, ROWS)) for n in change.columns]
        source, where = exp.From(this=rows), exp.Where(this=match)
        return [self.render(exp.Update(this=target, expressions=values, from_=source, where=where))]

    def lookups_sql(self, allowed: bool) -> list[str]:
        """Statements that set, until the transaction ends, whether joins may go row by row."""
        return []


def marked(message: Expr) -> Expr:
    return trees.concat(FAILURE_MARK, message, FAILURE_MARK)


def subscript(array: Expr, index: Operand) -> Expr:
    """The element of an array at a position counted from 1."""
    return exp.Bracket(this=array, expressions=[lit(index)], offset=1)
