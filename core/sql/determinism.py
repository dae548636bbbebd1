"""Whether a user's query gives the same rows whenever its tables hold the same rows."""

import re

from sqlglot import exp

# Any other function may read the clock, a sequence, a setting or a table. By sqlglot's names.
_PURE_NAMES = """
    AND OR XOR CASE IF CAST TRY_CAST COALESCE NULLIF GREATEST LEAST EXISTS COLLATE
    COUNT COUNT_IF SUM MIN MAX AVG LOGICAL_AND LOGICAL_OR GROUP_CONCAT ARRAY_AGG GROUPING
    STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VARIANCE_POP MEDIAN PERCENTILE_CONT PERCENTILE_DISC
    ROW_NUMBER RANK DENSE_RANK NTILE LAG LEAD FIRST_VALUE LAST_VALUE NTH_VALUE ARG_MAX ARG_MIN
    ABS SIGN ROUND FLOOR CEIL TRUNC POWER SQRT LN LOG EXP
    UPPER LOWER INITCAP TRIM LENGTH LEFT RIGHT SUBSTRING CONCAT CONCAT_WS REPLACE TRANSLATE PAD
    REPEAT REVERSE SPLIT_PART STR_POSITION STARTS_WITH REGEXP_LIKE REGEXP_REPLACE REGEXP_EXTRACT
    MD5 SHA SHA2 HEX UNHEX ENCODE DECODE
    EXTRACT YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND LAST_DAY DATE_TRUNC TIMESTAMP_TRUNC
    DATE_ADD DATE_SUB DATEDIFF TIME_TO_STR STR_TO_DATE STR_TO_TIME TS_OR_DS_TO_DATE DATE_FROM_PARTS
"""
_PURE_FUNCTIONS = frozenset(_PURE_NAMES.split())
# Variables, samples and earlier versions of a table.
_UNSTEADY = (exp.Parameter, exp.SessionParameter, exp.TableSample, exp.Version, exp.HistoricalData)
# A text that PostgreSQL reads as a time, and the functions that look like columns.
_CLOCK_TEXT = re.compile(r"\b(now|today|yesterday|tomorrow)\b", re.IGNORECASE)
_BARE_FUNCTION = re.compile(
    r"(current|session|system|utc)_\w+|localtime\w*|sysdate|user|nextval|currval", re.IGNORECASE
)


def is_deterministic(query: exp.Expr | None) -> bool:
    """False in doubt, as for a query that could not be parsed."""
    return isinstance(query, exp.Query) and all(map(_is_steady, query.walk()))


def _is_steady(node: exp.Expr) -> bool:
    if isinstance(node, exp.Func):
        return node.sql_name() in _PURE_FUNCTIONS
    if isinstance(node, exp.Column):
        return bool(node.table) or not _BARE_FUNCTION.fullmatch(node.name)
    if isinstance(node, exp.Literal | exp.RawString | exp.ByteString):
        return not _CLOCK_TEXT.search(node.name)
    return not isinstance(node, _UNSTEADY)
