"""The demo's plan, as `test_snapshots.py` keeps it, stays fit for a person to read."""

import re
from pathlib import Path

import pytest

PLANS = [
    f"{engine}-{load}.sql"
    for engine in ("duckdb", "postgresql", "mariadb", "trino")
    for load in ("first", "later")
]
# Statements that belong to the step above them, or to the whole load.
HOUSEKEEPING = ("BEGIN", "COMMIT", "ANALYZE", "SET LOCAL")
TOKEN = re.compile(
    r"""--.*|'[^']*'|"[^"]*"|`[^`]*`|(?P<stage>(?:AS|MATERIALIZED) \()|(?P<open>\()|(?P<close>\))"""
)


def steps(plan):
    """Each with its table's heading. A blank line stands between two steps."""
    for step in Path(__file__).with_name(plan).read_text().split("\n\n"):
        if ", declared at " in step.partition("\n")[0]:
            heading = step.partition(",")[0]
        yield heading, step


def depth(step):
    """Of queries inside each other. A query of a WITH clause is as deep as its statement."""
    depths, deepest = [1], 1
    for token in TOKEN.finditer(step):
        if token.lastgroup == "close":
            depths.pop()
        elif token.lastgroup:
            is_query = re.match(r"\s*(SELECT|WITH)\s", step[token.end() :])
            depths.append(depths[-1] + 1 if is_query and token.lastgroup == "open" else depths[-1])
            deepest = max(deepest, depths[-1])
    return deepest


def test_how_depth_is_counted():
    assert depth("WITH a AS (SELECT '(SELECT ') SELECT MAX((1)) FROM a") == 1
    assert depth("WITH a AS (SELECT 1 WHERE EXISTS(\n  SELECT 1 FROM (SELECT 1))) SELECT 1") == 3


@pytest.mark.parametrize("plan", PLANS)
def test_every_step_has_a_title(plan):
    for heading, step in steps(plan):
        if step.startswith(heading):
            statements = [line for line in step.splitlines() if not line.startswith("-- ")]
            assert all(line.startswith(HOUSEKEEPING) for line in statements), step
        else:
            assert re.match(r"-- [A-Z]\w+ \S", step), f"{heading}\n{step}"


@pytest.mark.parametrize("plan", PLANS)
def test_no_statement_nests_more_than_four_deep(plan):
    deep = [(heading, step.partition("\n")[0]) for heading, step in steps(plan) if depth(step) > 4]
    assert deep == []
