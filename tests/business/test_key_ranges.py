"""On PostgreSQL, a large table is computed in ranges of its keys, by parallel workers."""

import pytest

from support.business import END, START, Vault, pit, scd2
from support.warehouse import bag, day

HEX = ["", "0", "3fff", "4000", "7F", "8000", "c", "c000", "Z", "ü"]
KEYS = {
    "HEX": ("TEXT", HEX),
    "STRING": ("TEXT", [f"{byte}-{byte % 2}" for byte in range(256)]),
    "BINARY": ("BYTEA", [b"", *(bytes([byte, byte % 2]) for byte in range(256))]),
}


@pytest.fixture
def postgres(warehouse_on, in_key_ranges):
    with in_key_ranges():
        yield warehouse_on("postgresql")


def is_in_key_ranges(warehouse):
    return ["PARALLEL SAFE" in script.text() for script in warehouse.plan("b.hbv")[0].scripts]


@pytest.mark.parametrize("encoding", KEYS)
def test_each_key_is_in_one_key_range(postgres, encoding):
    key_type, keys = KEYS[encoding]
    vault = Vault(postgres, key_type=key_type, hashKeyDataType=encoding)
    vault.satellite("sat_a", ["a"], [(key, day(1), "A") for key in keys])
    vault.fill("hub_c", [(key, day(1), "K") for key in keys])
    vault.model(scd2("bv", ["sat_a"]), pit("pit", ["hub_c", "sat_a"], "2024-01-02", "2024-01-02"))
    assert is_in_key_ranges(postgres) == [True, True]
    postgres.update("b.hbv")
    for table in ("bv", "pit"):
        assert postgres.bag(f"SELECT c_hk FROM {table}") == bag((key,) for key in keys)


def test_the_server_gives_the_key_ranges_to_parallel_workers(postgres):
    vault = Vault(postgres)
    vault.satellite("sat_a", ["a"], [("K", day(1), "A")])
    vault.model(scd2("bv", ["sat_a"]))
    statements = [statement.sql for statement in postgres.plan("b.hbv")[0].scripts[0].statements]
    *functions, gathering = (sql for sql in statements if '"_vf_new_' in sql)
    with postgres.cursor() as cursor:
        cursor.execute(";".join(["BEGIN", *functions]))
        plan = cursor.execute(f"EXPLAIN (COSTS OFF) {gathering}").fetchall()
    nodes = [line.strip(" ->").split(" on ")[0] for (line,) in plan]
    assert nodes[2:] == ["Parallel Append", *["Function Scan"] * 4]


def test_a_fault_in_a_key_range_is_named_and_leaves_nothing(postgres):
    vault = Vault(postgres)
    vault.satellite("sat_a", ["a"], [("K", day(1), "A")])
    vault.build(scd2("bv", ["sat_a"]))
    vault.fill("sat_a", [("K", day(1), "B"), (None, day(2), "B")])
    postgres.refused("b.hbv", match="satellite 'sat_a' has a NULL hash key")
    assert vault.versions("a") == [("K", "A", START, END)]


def test_tables_that_share_a_connection_do_not_meet_each_others_functions(postgres):
    vault = Vault(postgres)
    vault.satellite("sat_a", ["a"], [("K", day(1), "A")])
    vault.build(scd2("bv", ["sat_a"]), scd2("other", ["sat_a"]))
    assert postgres.rows("SELECT a FROM bv UNION ALL SELECT a FROM other") == [("A",), ("A",)]


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE sat_a ENABLE ROW LEVEL SECURITY",
        "ALTER TABLE sat_a RENAME TO kept; CREATE VIEW sat_a AS SELECT * FROM kept",
    ],
)
def test_an_input_that_a_worker_might_not_read_is_read_whole(postgres, change):
    vault = Vault(postgres)
    vault.satellite("sat_a", ["a"], [("K", day(1), "A")])
    postgres.execute(change)
    vault.model(scd2("bv", ["sat_a"]))
    assert is_in_key_ranges(postgres) == [False]
