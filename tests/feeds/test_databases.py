"""Tables and queries, on the target's connection and on others."""

import sqlite3
from contextlib import closing
from datetime import datetime
from decimal import Decimal

import pytest

from support import hop
from support.warehouse import day
from vaultflow.core.engines.connections import Connections
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.feeds.typed import TypedReader
from vaultflow.core.formats.project import Project
from vaultflow.core.model.feeds import Feed, QuerySource
from vaultflow.core.run.results import RunFailed

ENGINES = ("duckdb", "postgresql")
FIELDS = ["id:Integer", "s", "n:Number", "d:BigNumber:22:8", "t:Timestamp", "b:Boolean", "x:Binary"]
ROWS = [
    (-(2**63), "", 0.1 + 0.2, Decimal("-0.00000001"), datetime(1, 1, 1), False, b""),
    (1, None, None, None, None, None, None),
    (2, '\\.\r\n"é😀",\\N\t', 5e-324, Decimal("9" * 22 + ".5"), datetime.max, True, b'\0\xff\\",'),
    (3, "NULL", float("inf"), Decimal(0), datetime(1969, 12, 31, 23, 59, 59, 1), True, b"\n"),
]


@pytest.fixture(params=[(a, b) for a in ENGINES for b in ENGINES], ids="<".join)
def across(request, things_on):
    return things_on(*request.param)


@pytest.fixture
def sqlite(things_on_each, tmp_path, monkeypatch):
    monkeypatch.setenv("VAULTFLOW_CONNECTION_OLD", f"sqlite:///{tmp_path}/old.db")

    def run(script):
        with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
            connection.executescript(script)

    return run


def test_every_type_crosses_unchanged(across):
    across.warehouse.feed("things", FIELDS, ROWS, on="CRM")
    assert across.model(FIELDS).load() == ROWS


def test_other_types_cross_as_text_or_in_the_projects_zone(across):
    uuid = "00000000-0000-0000-0000-00000000000a"
    across.execute(
        f"""CREATE TABLE things AS SELECT 1::SMALLINT AS id, '{uuid}'::UUID AS u, 0.1::REAL AS r,
        '{{"a": 1}}'::JSON AS j, DATE '2024-02-29' AS d, 1.50 AS s,
        TIMESTAMPTZ '2024-07-01 10:00:00+00' AS z""",
        on="CRM",
    )
    across.warehouse.options(time_zone="Europe/Brussels")
    assert across.table(["id", "u", "r:Number:5:2", "j", "d:Date", "s", "z:Timestamp"]).load() == [
        (
            "1",
            uuid,
            Decimal("0.1"),
            '{"a": 1}',
            datetime(2024, 2, 29),
            "1.5",
            datetime(2024, 7, 1, 12),
        )
    ]


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        ("1.5::FLOAT8", "Integer", "holds '1.5'"),
        ("1.5", "Integer", "holds '1.5'"),
        ("'1.5'::TEXT", "Integer", "holds '1.5'"),
        ("'infinity'::TIMESTAMP", "Timestamp", "holds infinity"),
    ],
)
def test_no_value_changes_in_silence(things_on, value, kind, message):
    things = things_on("duckdb", "postgresql")
    things.execute(f"CREATE TABLE things AS SELECT 1 AS id, {value} AS v", on="CRM")
    things.table(["id", f"v:{kind}"]).refused(f"field 'v' of feed 'things' {message}")


@pytest.mark.parametrize("crm", ENGINES)
def test_a_fault_after_the_first_batches_is_still_named(things_on, crm):
    things = things_on("duckdb", crm)
    things.execute(
        """CREATE TABLE things AS SELECT n AS id, CASE WHEN n < 600000 THEN 1 ELSE 1.5 END AS v
        FROM generate_series(1, 600000) AS numbers(n)""",
        on="CRM",
    )
    things.table(["id", "v:Integer"]).refused("^field 'v' of feed 'things' holds '1.5'")


def test_an_unsized_numeric_keeps_eighteen_decimals_in_duckdb_and_never_overflows(things_on):
    things = things_on("duckdb", "postgresql")
    things.execute("CREATE TABLE things AS SELECT 1 AS id, 1e25::NUMERIC AS v", on="CRM")
    things.table(["id", "v:BigNumber"]).refused("1000000000")
    things.execute("DROP TABLE sat_thing")
    assert things.table(["id", "v:BigNumber:30:2"]).load() == [("1", 10**25)]
    things.execute("UPDATE things SET v = 2 / 3.0", on="CRM")
    things.execute("DROP TABLE sat_thing")
    assert things.table(["id", "v:BigNumber"]).load() == [("1", Decimal("0.666666666666666667"))]


@pytest.mark.parametrize("on", ["Vault", "CRM"])
def test_conversions_parse_text_columns(things_on_each, on):
    things = things_on_each
    things.execute(
        "CREATE TABLE things AS SELECT ' a ' AS id, '03.04.2025' AS d, '1.234,5' AS n, 2 AS k",
        on=on,
    )
    conversions = {
        "id": {"trimType": "both"},
        "d": {"conversionMask": "dd.MM.yyyy"},
        "n": {"decimalSymbol": ",", "groupingSymbol": "."},
    }
    options = {name: {"conversion": conversion} for name, conversion in conversions.items()}
    fields = ["id", "d:Date", "n:Number", "k"]
    things.table(fields, on, options=options | {"k": {"conversion": {"conversionMask": "000"}}})
    assert "mask '000'" in things.errors()
    assert things.table(fields, on, options=options).load() == [
        ("a", datetime(2025, 4, 3), 1234.5, "2")
    ]
    things.execute("UPDATE things SET d = 'soon'", on=on)
    things.warehouse.refused("things.hdv", day(2), match="field 'd' in row 1: 'soon'")


def test_a_feed_on_the_targets_connection_is_not_copied(things):
    things.execute("CREATE TABLE things AS SELECT 1 AS code, 'a' AS name")
    renamed = hop.catalog_field("id") | {"sourceStreamName": "CODE"}
    table = {"databaseMetaName": "Vault", "tableName": "THINGS"}
    things.warehouse.record("things", [renamed, "name"], physicalTable=table)
    assert "vaultflow_work_" not in str(things.model(["id", "name"]).warehouse.plan("things.hdv"))
    assert things.load() == [("1", "a")]


def test_missing_tables_and_columns_fail_the_check(things):
    things.execute("CREATE TABLE thing AS SELECT 1 AS id, 'a' AS nome", on="CRM")
    assert "Did you mean 'thing'" in things.table(["id", "name"]).errors()
    assert "needs the column 'name'" in things.table(["id", "name"], name="thing").errors()


@pytest.mark.parametrize("on", ["Vault", "CRM"])
def test_two_used_columns_of_one_name_must_agree(things_on_each, on):
    things_on_each.execute("SELECT 1", on=on)
    # As a join's key is repeated, also by an outer join that finds no partner.
    sql = """SELECT 1 AS id, 'first' AS name, 1 AS id, CAST(NULL AS INTEGER) AS "ID",
        2 AS unused, 3 AS unused; -- done"""
    things_on_each.table(["id", "name"]).replaced(kind="query", connection=on, sql=sql)
    assert things_on_each.load() == [("1", "first")]
    sql = "SELECT 1 AS id, 'first' AS name, 'second' AS name"
    things_on_each.table(["id", "name"]).replaced(kind="query", connection=on, sql=sql)
    with pytest.raises(RunFailed, match="column 'name', and its query has two of that name"):
        things_on_each.load()


def test_a_table_that_only_sqlalchemy_reaches(things_on_each, sqlite):
    things = things_on_each.table(FIELDS, "OLD")
    assert "old.db, which does not exist" in things.errors()
    sqlite("CREATE TABLE thing (id INT)")
    assert "Did you mean 'thing'" in things.errors()
    sqlite(
        """CREATE TABLE Things (ID INT, s TEXT, n REAL, d NUMERIC, t DATETIME, b BOOL, x BLOB);
        INSERT INTO Things VALUES (1, '', 0.1, 12, '2024-01-02 03:04:05', 1, x'00ff'),
          (2, '50% :x', 2, 0.1, '2024-01-02', 0, x''), (3, NULL, NULL, NULL, NULL, NULL, NULL)"""
    )
    assert things.load() == [
        (1, "", 0.1, 12, datetime(2024, 1, 2, 3, 4, 5), True, b"\0\xff"),
        (2, "50% :x", 2, Decimal("0.1"), datetime(2024, 1, 2), False, b""),
        (3, *[None] * 6),
    ]
    sqlite("INSERT INTO Things (id) VALUES (4.5)")
    things.warehouse.refused("things.hdv", day(2), match="field 'id' in row 4: '4.5'")
    things.replaced(kind="query", connection="OLD", sql="SELECT nope FROM things")
    assert "no such column: nope" in things.errors()


def test_a_foreign_query_without_fields_has_the_types_of_its_values(things_on_each, sqlite):
    sqlite("CREATE TABLE t AS SELECT 1 AS a, 'x%' AS b, 1 AS c UNION ALL SELECT 2, NULL, 2.5")
    project = Project(things_on_each.folder)
    connections = Connections(lambda name, at: project.address(name, None, at), "UTC", str)
    source = QuerySource(connection="OLD", sql="SELECT a, b, c, 0 AS a FROM t WHERE ':a' <> '%';")
    reader = TypedReader(open_reader(Feed(name="q", source=source), connections), ())
    columns = reader.describe(None)
    assert [column.type.family for column in columns] == ["integer", "text", "decimal"]
    assert [batch.to_pydict() for batch in reader.batches(columns)] == [
        {"a": [1, 2], "b": ["x%", None], "c": ["1", "2.5"]}
    ]


def test_a_missing_driver_is_named_without_the_password(things, monkeypatch):
    monkeypatch.setenv("VAULTFLOW_CONNECTION_OLD", "nodriver://user:hunter2pw@/db")
    errors = things.table(["id", "name"], "OLD").errors()
    assert "driver that is not installed" in errors and "hunter2pw" not in errors
