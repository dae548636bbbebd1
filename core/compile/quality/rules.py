"""Each rule as SQL, over rows that are called `f`."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

from sqlglot import exp

from vaultflow.core.compile.accidents import latest_date
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import plain_text
from vaultflow.core.compile.erasure import is_erased, values_of
from vaultflow.core.compile.operations import has_code
from vaultflow.core.compile.quality.limits import regex_of, value_of
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.data_tests import AcceptedValues, CheckedAgainst, DataTest, Range
from vaultflow.core.model.graph import checked_id
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.types import FLOAT, NUMBERS, TEXT, TIMES, TIMESTAMP, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.tested_rows import RowsUnderTest
from vaultflow.core.sql.trees import Expr, Join, all_of, any_of, col, op, select

_KNOWN = "_vf_known"
# What lies before it, such as `-infinity`, stands for no time.
_EARLIEST = datetime(1000, 1, 1)


class Rules:
    """It raises on a test that does not fit the columns."""

    def __init__(
        self, rows: RowsUnderTest, context: Context, described: Mapping[TableId, Table]
    ) -> None:
        """`described` has the tables that did not exist yet when the context was made."""
        self.rows, self.context, self.dialect = rows, context, context.dialect
        self.table, self._described = Table(Relation(rows.name), rows.columns or ()), described

    # Values

    def column(self, field: str) -> Column:
        return self.table[field]

    def raw(self, field: str) -> Expr:
        return col(self.column(field).name, FEED)

    def comparable(self, field: str) -> Expr:
        """In a form that is equal for equal values only, and for all of them."""
        return self._comparable(self.raw(field), self.column(field).type)

    def _comparable(self, value: Expr, own: SqlType) -> Expr:
        if own.family in (Family.TEXT, Family.OTHER):
            return self._text(value, own)
        return self.dialect.shortest(value) if own.family is Family.FLOAT and own.length else value

    def as_written(self, field: str) -> Expr:
        """To compare with a test's own values, whose times are local ones."""
        return self._local(self.raw(field), self.column(field).type)

    def _local(self, value: Expr, own: SqlType) -> Expr:
        """Where the clocks go back, two instants have one local time."""
        if own.family is Family.INSTANT:
            return self.dialect.local(value)
        return self._comparable(value, own)

    def shown(self, value: Expr, own: SqlType) -> Expr:
        """For a sample row. Python has no date for `infinity`, so a time is fetched as text."""
        if own.family in TIMES:
            return sql.fn("REPLACE", self.dialect.cast(value, TEXT), ".000000", "")
        return value

    def text(self, field: str) -> Expr:
        return self._text(self.raw(field), self.column(field).type)

    def _text(self, value: Expr, own: SqlType) -> Expr:
        """Without the blanks that pad a CHAR, and without a collation that ignores case."""
        text = plain_text(self.dialect, value, own)
        text = sql.fn("RTRIM", self.dialect.cast(text, TEXT), " ") if own.padded else text
        return self.dialect.uncollated(text)

    def hashable(self, field: str) -> tuple[Expr, SqlType]:
        """Equal values must hash alike, as 1.0 and 1.00 would not, nor 0 and -0."""
        own = self.column(field).type
        if own.family is Family.FLOAT:
            return op(self.comparable(field), "+", 0), FLOAT
        is_open_decimal = own.family is Family.DECIMAL and own.length is None
        if is_open_decimal or own.family in (Family.TEXT, Family.OTHER):
            return self.text(field), TEXT
        return self.raw(field), own

    def past_time(self, field: str) -> Expr:
        """NULL for a time in the future, which would keep the rows fresh for ever."""
        if (own := self.column(field).type).family not in TIMES:
            problem = f"{field} is {own}, and freshness needs a date or a time"
            raise VaultflowError(problem, "Name such a field, or declare this one's type.")
        time = self.dialect.cast(self.as_written(field), TIMESTAMP)
        is_past = all_of(op(time, ">=", _EARLIEST), op(time, "<=", latest_date(self.context)))
        return sql.case((is_past, time))

    # Which rows a test is about

    def applies(self, test: DataTest) -> Expr:
        where = exp.Paren(this=sql.verbatim(test.where)) if test.where else None
        return all_of(where, self._has_values(test), self._is_not_erased(test))

    def _is_not_erased(self, test: DataTest) -> Expr | None:
        """An erased value is NULL whatever was delivered, so nothing can be said of it."""
        users_sql = f"{test.where or ''} {test.sql.query if test.sql else ''}".lower()

        def is_named(name: str) -> bool:
            is_in_sql = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", users_sql)
            return bool(is_in_sql) or name in map(str.lower, test.fields)

        owner = self.rows.places[0] if self.rows.places else self.rows.name
        masks = self.context.masks.get(owner, ())
        erased = is_erased(masks, is_named, values_of(self.table, FEED))
        return None if erased is None else sql.not_(erased)

    def _has_values(self, test: DataTest) -> Expr | None:
        """A row that deletes its key need not have more than that key."""
        feed = self.rows.feed
        if not (feed and feed.operation) or not test.fields or test.unique or test.freshness:
            return None
        telling = (*feed.primary_key, feed.operation.field, feed.timestamp, feed.cursor)
        if test.fields[0].lower() in (name.lower() for name in telling if name):
            return None
        return sql.not_(
            has_code(self.dialect, self.text(feed.operation.field), feed.operation.delete)
        )

    # The rules on single rows

    def fault(self, test: DataTest) -> tuple[Expr, list[Join]]:
        """True for a faulty row, and false or NULL for any other; and the joins that it needs."""
        (field,) = test.fields
        missing, joins = sql.is_null(self.raw(field)), []
        if test.references:
            joins = [self._known_values(test)]
            fault = all_of(sql.not_(missing), sql.is_null(col(_KNOWN, self._alias(test))))
        else:
            fault = self._wrong_value(test, field)
        rule = test.not_empty or test.accepted_values or test.pattern
        if rule and not rule.allow_null:
            fault = any_of(missing, fault)
        return all_of(self.applies(test), fault), joins

    def _wrong_value(self, test: DataTest, field: str) -> Expr:
        if test.accepted_values:
            return self._not_accepted(test.accepted_values)
        if test.range:
            return self._outside(test.range)
        if test.pattern:
            return sql.not_(self.dialect.fits(self.text(field), regex_of(test.pattern)))
        if test.not_empty:
            text = self.dialect.trim(self.text(field)) if test.not_empty.trim else self.text(field)
            return sql.eq(sql.fn("LENGTH", text), 0)
        if test.length:
            length = sql.fn("LENGTH", self.text(field))
            ends = {"<": test.length.min, ">": test.length.max}
            return any_of(*(op(length, sign, end) for sign, end in ends.items() if end is not None))
        return sql.is_null(self.raw(field))

    def _constant(self, text: str, field: str) -> sql.Operand:
        own = self.column(field).type
        value = value_of(text, field, own)
        if isinstance(value, Decimal):
            # Written out, since with an exponent it would be a double, and lose digits.
            number = exp.Literal.number(f"{value:f}")
            return self.dialect.cast(number, FLOAT) if own.family is Family.FLOAT else number
        return value

    def _not_accepted(self, rule: AcceptedValues) -> Expr:
        family, value = self.column(rule.field).type.family, self.as_written(rule.field)
        accepted = [self._constant(text, rule.field) for text in rule.values]
        if family is Family.BINARY:
            value, accepted = self.text(rule.field), [text.lower() for text in rule.values]
        return sql.not_(sql.is_in(value, accepted))

    def _outside(self, rule: Range) -> Expr:
        own, value = self.column(rule.field).type, self.as_written(rule.field)
        if own.family not in NUMBERS | TIMES:
            problem = f"{rule.field} is {own}, and a range needs a number, a date or a time"
            raise VaultflowError(problem, "Declare its type, or use `pattern` or `length`.")
        inside = []
        for sign, text in ((">=", rule.min), ("<=", rule.max)):
            if text is not None:
                end = self._constant(text, rule.field)
                if sign == "<=" and type(end) is date:
                    end = datetime.combine(end, datetime.max.time())
                inside.append(op(value, sign, end))
        if own.family is Family.FLOAT:  # Some engines sort NaN above all numbers.
            inside.append(op(sql.fn("ABS", value), "<=", sys.float_info.max))
        return sql.not_(all_of(*inside))

    # References

    def _alias(self, test: DataTest) -> str:
        return f"k{self.rows.tests.index(test) + 1}"

    def _known_values(self, test: DataTest) -> Join:
        assert test.references is not None
        field, (against,) = test.references.field, test.reads
        source, theirs = self._referred(against, test.references.column or field, field)
        ours, own = self.raw(field), self.column(field).type
        known, families = col(theirs.name, "p"), {own.family, theirs.type.family}
        if len(families) == 1:
            ours, known = self._comparable(ours, own), self._comparable(known, theirs.type)
        elif families <= NUMBERS or families <= TIMES:
            ours = self.dialect.matched(self._local(ours, own), own, theirs.type)
            known = self._local(known, theirs.type)
        else:
            ours, known = self._text(ours, own), self._text(known, theirs.type)
        alias, values = self._alias(test), select({_KNOWN: known}, source, distinct=True)
        listed = sql.stage(f"values_of_{alias}", values, alias)
        return sql.join(listed, sql.eq(ours, col(_KNOWN, alias)), side="LEFT")

    def _referred(self, against: CheckedAgainst, name: str, field: str) -> tuple[Expr, Column]:
        """Its rows, called `p`, and its column."""
        relation = self.relation_of(against)
        if checked_id(against) in self.rows.places[:1]:
            return sql.stage("own_rows", self.rows.query, "p"), self.column(name)
        stored = self._described.get(checked_id(against)) or self.context.stored(
            against.table, against.schema_name
        )
        if stored is None and (layout := self.context.upstream.get(checked_id(against))):
            stored = self.context.table(layout)
        if stored is None:  # As in the plan of a first load.
            assumed = replace(self.column(field), name=self.context.spell(name))
            return sql.table(relation, "p"), assumed
        return sql.table(stored.relation, "p"), stored[name]

    def relation_of(self, against: CheckedAgainst) -> Relation:
        if against.connection not in self.context.target_names:
            problem = (
                f"{against.table} is on '{against.connection}', and SQL cannot cross databases"
            )
            raise VaultflowError(problem, "Name a table of the same warehouse.")
        return self.context.relation(against.table, against.schema_name)
