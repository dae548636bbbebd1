"""The ways in which MariaDB would give wrong rows, or take for ever, without a word."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.business import Vault, sql_table
from support.hop import hub, satellite
from support.runs import eventually
from support.warehouse import Threads, bag, day
from vaultflow.core.catalog.steps import ACTIONS
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.results import State
from vaultflow.core.run.state import Request, started
from vaultflow.core.run.update import update

HUB = hub("hub_c", ["id"], ["f"])


@pytest.fixture
def maria(warehouse_on):
    return warehouse_on("mariadb")


def test_tables_of_another_collation_are_compared_exactly(maria):
    maria.feed("f", ["id", "x"])
    maria.model(
        "v.hdv", HUB, satellite("sat", "hub_c", "f", ["x"]), config={"hashContentCasing": "NONE"}
    )
    maria.update("v.hdv", do_not_update_target_database=True)
    with maria.cursor() as cursor:
        for table in ("hub_c", "sat"):
            cursor.execute(f"ALTER TABLE {table} CONVERT TO CHARACTER SET latin1")
    spellings = ["e", "E", "é", "e "]
    for number, text in enumerate(spellings, 1):
        maria.fill("f", [("k", text), *((key, "same") for key in spellings[:3][:number])])
        maria.update("v.hdv", day(number))
    found = maria.rows("SELECT id, x FROM hub_c JOIN sat USING (c_hk)")
    assert bag(found) == bag(
        [*(("k", t) for t in spellings), *((t, "same") for t in spellings[:3])]
    )


def test_keys_of_unlimited_text_are_joined_without_reading_rows_again_and_again(maria):
    def rows_read():
        with maria.cursor() as cursor:
            cursor.execute("SHOW GLOBAL STATUS LIKE 'Handler_read%'")
            return sum(int(value) for _, value in cursor)

    size = 2000
    maria.feed("f", ["id", "x"], [(f"K{n}", "old") for n in range(size)])
    maria.model("v.hdv", HUB, satellite("sat", "hub_c", "f", ["x"]))
    maria.update("v.hdv", day(1))
    maria.fill("f", [(f"K{n}", "new") for n in range(size // 2, 3 * size // 2)])
    before = rows_read()
    assert maria.update("v.hdv", day(2)).counts["inserted"] == size // 2 + size
    assert rows_read() - before < size * size / 10


def test_a_bulk_load_refuses_what_it_would_cut(maria):
    maria.feed("f", ["id", "x:Number"], [("A", float("inf"))], on="CRM")
    maria.model("v.hdv", HUB, satellite("sat", "hub_c", "f", ["x:Number"]))
    maria.refused("v.hdv", match="column .*x")
    assert maria.rows("SELECT * FROM sat") == []


def test_a_satellite_wider_than_a_row_loads(maria):
    names = [f"c{n}:String:{size}" for n, size in enumerate([2000] * 20 + [50] * 60)]
    maria.feed("f", ["id", *names], [("A", *(["é" * 50] * 80))], on="CRM")
    maria.model("v.hdv", HUB, satellite("sat", "hub_c", "f", names))
    maria.update("v.hdv", day(1))
    maria.fill("f", [("A", *(["é" * 50] * 79), "new")], on="CRM")
    maria.update("v.hdv", day(2), {"fail_if_ddl_needed": True})
    assert maria.bag("SELECT c0, c79 FROM sat") == bag([("é" * 50, "é" * 50), ("é" * 50, "new")])


def test_a_rebuild_in_another_shape_that_fails_keeps_the_table(maria):
    vault = Vault(maria)
    vault.build(sql_table("t", "SELECT 1 AS a", "TABLE"))
    vault.model(sql_table("t", "SELECT CAST('x' AS DATE) AS b", "TABLE"))
    maria.refused("b.hbv", match="'x'")
    assert maria.rows("SELECT a FROM t") == [(1,)]
    vault.build(sql_table("t", "SELECT 'y' AS b", "TABLE"))
    assert (maria.rows("SELECT b FROM t"), maria.tables()) == ([("y",)], {"hub_c", "t"})


def test_widening_keeps_what_users_gave_a_column(maria):
    maria.feed("f", ["id", "x"], [("A", "ab")])
    maria.model("v.hdv", HUB, satellite("sat", "hub_c", "f", ["x:String:2"]))
    maria.update("v.hdv", day(1))
    with maria.cursor() as cursor:
        cursor.execute("ALTER TABLE sat MODIFY x VARCHAR(2) NOT NULL DEFAULT 'no' COMMENT 'mine'")
        maria.model("v.hdv", HUB, satellite("sat", "hub_c", "f", ["x:String:9"]))
        maria.update("v.hdv", day(2))
        cursor.execute("SHOW FULL COLUMNS FROM sat LIKE 'x'")
        _, kind, _, nullable, _, default, *_, comment = cursor.fetchone()
    assert (kind, nullable, default, comment) == ("varchar(9)", "NO", "no", "mine")


def test_a_cancel_stops_the_statement_and_leaves_nothing(maria):
    maria.execute("CREATE VIEW f AS SELECT 'A' AS id FROM seq_1_to_9 WHERE SLEEP(seq * 60) = 0")
    maria.record("f", ["id"], physicalTable={"databaseMetaName": "Vault", "tableName": "f"})
    maria.model("v.hdv", HUB)
    asleep = "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'"
    request = Request(project=str(maria.folder), model="v.hdv")
    with ThreadPoolExecutor(2) as pool, started(request, Settings(), {}, writes=True) as run:
        updating = pool.submit(update, run, Threads(pool), ACTIONS)
        eventually(lambda: maria.rows(asleep))
        run.connections.cancel()
        assert updating.result(timeout=20).state is State.FAILED
    assert (maria.rows(asleep), maria.rows("SELECT * FROM hub_c")) == ([], [])
