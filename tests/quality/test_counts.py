"""On drawn rows, each rule finds as many faulty ones as Python does."""

from collections import Counter
from datetime import datetime
from decimal import Decimal
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from support.quality import MODEL, write_project
from support.warehouse import day

TEXTS = [None, "", " ", "a", "A", "a ", "ß", "BE", "BE ", "be", "😀😀"]
CREDITS = [None, *map(Decimal, ("-0.01", "0", "1", "1.00", "9.99", "10"))]
TIMES = [None, datetime(2023, 12, 31, 23, 59, 59), day(1), datetime(2024, 1, 1, 23), day(2)]
ROWS = st.lists(st.tuples(*map(st.sampled_from, (TEXTS, CREDITS, TEXTS, TIMES))), max_size=12)
CREATE = """CREATE TABLE src (id BIGINT, name VARCHAR(9), credit DECIMAL(9,2), country VARCHAR(9),
    changed TIMESTAMP, tier VARCHAR(9))"""
KNOWN = {"field": "country", "table": "ref_country", "column": "code"}
# Each rule, the position of its value in a row, and whether a value that is not NULL fails it.
RULES = [
    ({"not_empty": "name"}, 0, lambda v: not v.strip()),
    ({"not_empty": {"field": "name", "trim": False}}, 0, lambda v: not v),
    ({"accepted_values": {"field": "name", "values": ["a", ""]}}, 0, lambda v: v not in ("a", "")),
    ({"length": {"field": "name", "min": 2, "max": 2}}, 0, lambda v: len(v) != 2),
    ({"range": {"field": "credit", "min": 0, "max": 9.99}}, 1, lambda v: not 0 <= v < 10),
    ({"accepted_values": {"field": "credit", "values": [1]}}, 1, lambda v: v != 1),
    ({"references": KNOWN}, 2, lambda v: v != "BE"),
    ({"range": {"field": "changed", "max": "2024-01-01"}}, 3, lambda v: v >= day(2)),
]


def repeated(keys):
    return sum(n for key, n in Counter(keys).items() if n > 1 and {*key} != {None})


def test_the_counts_are_pythons(warehouse):
    tests = [*(rule for rule, *_ in RULES), {"unique": "name"}, {"unique": ["name", "credit"]}]
    # It stops each load, so that an example costs only its tests.
    tests.append({"row_count": {"min": 99}})
    write_project(warehouse, tests, feed={"source": {"connection": "Vault", "table": "src"}})
    warehouse.execute(CREATE)
    days = count(1)

    @settings(max_examples=4)
    @given(
        ROWS.map(
            lambda rows: [*rows, *zip(TEXTS, CREDITS * 2, TEXTS[::-1], TIMES * 3, strict=False)]
        )
    )
    def check(rows):
        warehouse.fill("src", [(n, *row, None) for n, row in enumerate(rows)])
        result = warehouse.refused(MODEL, day(next(days) % 28 + 1), match="below 99")
        expected = [
            sum(row[at] is not None and fails(row[at]) for row in rows) for _, at, fails in RULES
        ]
        expected += [repeated(row[:1] for row in rows), repeated(row[:2] for row in rows)]
        assert [verdict.faulty_rows for verdict in result.verdicts[:-1]] == expected

    check()
