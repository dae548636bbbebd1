"""Stages and the layout change how a statement reads, and never its rows or its plan."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlglot import exp

from vaultflow.core.engines.duck.dialect import DuckDialect
from vaultflow.core.engines.maria.dialect import MariaDialect
from vaultflow.core.engines.postgres.dialect import PostgresDialect
from vaultflow.core.engines.trino.dialect import TrinoDialect
from vaultflow.core.model.types import INTEGER
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Change
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import col, select, stage, sub, table

DIALECTS = {
    "duckdb": DuckDialect(),
    "postgresql": PostgresDialect(),
    "mariadb": MariaDialect(),
    "trino": TrinoDialect(),
}


@pytest.fixture
def dialect(warehouse):
    warehouse.execute("CREATE TABLE numbers (n INT)", "INSERT INTO numbers VALUES (1), (2), (3)")
    return DIALECTS[warehouse.engine]


def above(number, source=None):
    return select([col("n")], source or table("numbers"), where=sql.op(col("n"), ">", number))


def paired(one, other):
    return select([col("n", "a")], one, sql.join(other, sql.eq(col("n", "a"), col("n", "b"))))


def found(warehouse, text):
    return sorted(row[0] for row in warehouse.rows(text))


def test_a_stage_hides_no_table_and_no_other_stage(warehouse, dialect):
    def beside(other):
        everything = sql.union_all([above(0, stage("numbers", above(2), "a")), above(0, other)])
        return found(warehouse, dialect.render(everything))

    assert beside(table("numbers")) == [1, 2, 3, 3]
    assert beside(stage("numbers", above(1), "b")) == [2, 3, 3]
    own = sub(sql.verbatim("SELECT n FROM numbers -- it's (all"), "b")
    constant = stage("numbers", select({"n": 7}), "a")
    both = sql.union_all([above(0, constant), above(0, own)])
    assert found(warehouse, dialect.render(both)) == [1, 2, 3, 7]


def test_a_stage_that_stands_twice_is_written_once(warehouse, dialect):
    def high(alias):
        return stage("high", above(2, stage("middle", above(1), "m")), alias)

    text = dialect.render(paired(high("a"), high("b")))
    assert (text.count("> 1"), text.count("> 2")) == (1, 1)
    assert found(warehouse, text) == [3]


def test_stages_keep_their_place_among_named_queries(warehouse, dialect):
    named = {"given": above(1, stage("early", above(0), "e"))}
    query = sql.with_(named, above(0, stage("late", above(2, table("given")), "l")))
    assert found(warehouse, dialect.render(query)) == [3]


def test_more_stages_than_a_with_clause_takes(warehouse, dialect):
    parts = (above(-1, stage("one", select({"n": n}), "s")) for n in range(70))
    assert found(warehouse, dialect.render(sql.union_all(parts))) == list(range(70))


@pytest.mark.parametrize("engine", ["duckdb", "postgresql"])
def test_stages_are_planned_as_subqueries(warehouse_on, engine):
    warehouse = warehouse_on(engine)
    warehouse.execute("CREATE TABLE numbers AS SELECT n FROM generate_series(1, 999) AS s(n)")
    dialect, stored = DIALECTS[engine], Table(Relation("numbers"), (Column("n", INTEGER),))
    refusal = dialect.fail(sql.concat("no ", sql.cast_as(col("n"), "TEXT")), INTEGER)
    checked = select({"n": sql.coalesce(col("n"), refusal)}, table("numbers"))
    grouped = select([col("n")], table("numbers"), group_by=[col("n")])

    def plans(source):
        match = sql.eq(col("n", "t"), col("n", "s"))
        for rows in (above(1), dialect.fence(above(1)), grouped, checked):
            twice = paired(source(rows, "a"), source(rows, "b"))
            unseen = sql.not_exists(source(rows, "s"), match)
            removal = Change(
                stored, "remove", above(5, source(rows, "a")), match, counter=None, title=""
            )
            for text in (
                dialect.render(above(5, source(rows, "a"))),
                dialect.render(twice),
                dialect.render(select([sql.STAR], table("numbers", "t"), where=unseen)),
                *dialect.change_sql(removal),
            ):
                form = "FORMAT JSON" if engine == "duckdb" else "FORMAT YAML"
                plan = str(warehouse.rows(f"EXPLAIN ({form}) {text}"))
                steps = re.findall(r'(?:"name"|Node Type): "([^"]+)"', plan)
                assert steps
                yield [step for step in steps if step.upper() != "PROJECTION"]

    assert list(plans(lambda rows, alias: stage("given", rows, alias))) == list(plans(sub))


WORDS = ["'", '"', "`", "\\", "(", ")", ", ", " AND ", " CASE ", " END", " FROM ", "\n", "--", "x"]


@pytest.mark.parametrize("engine", DIALECTS)
@given(texts=st.lists(st.lists(st.sampled_from(WORDS), min_size=20).map("".join), min_size=3))
def test_the_layout_leaves_texts_and_names_alone(engine, texts):
    dialect = DIALECTS[engine]
    text = dialect.render(select([sql.fn("F", value, col(value)) for value in texts]))
    for value in texts:
        assert sql.lit(value).sql(dialect.name) in text
        assert sql.name(value).sql(dialect.name) in text


@pytest.mark.parametrize("negations", [1, 2, 3])
def test_a_negation_is_kept_alone_and_within_another(duck, negations):
    condition = sql.is_in(1, [1, 2])
    for _ in range(negations):
        condition = sql.not_(exp.Paren(this=condition))
    dialect, expected = DIALECTS["duckdb"], negations % 2 == 0
    assert duck.value(f"SELECT {dialect.render(condition)}") is expected
    assert duck.value(dialect.render(select([condition]))) is expected
