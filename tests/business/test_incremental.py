"""An incremental build equals a rebuild, and touches only what changed."""

import pytest

from support.business import END, START, Vault, scd2
from support.warehouse import day

STORED = [("K1", day(1), "A", 1), ("K2", day(3), "X", 2)]
K1, K2 = ("K1", "A", 1, START, END), ("K2", "X", 2, START, END)


def table(mappings=("sat_a.a", "sat_a.n"), mode="INCREMENTAL"):
    return scd2("bv", ["sat_a"], mappings, buildMode=mode)


@pytest.fixture
def built(vault):
    vault.satellite("sat_a", ["a", "n:BigNumber:20:2"], STORED)
    vault.build(table(), storeLoadCycleId=True)
    return vault


@pytest.mark.parametrize(
    ("rows", "versions", "untouched"),
    [
        (
            [*STORED, ("K1", day(2), "B", 1)],
            [("K1", "A", 1, START, day(2)), ("K1", "B", 1, day(2), END), K2],
            {"K2"},
        ),
        ([*STORED, ("K3", day(3), "C", 3)], [K1, K2, ("K3", "C", 3, START, END)], {"K1", "K2"}),
        (
            [*STORED, ("K2", day(2), "Y", 2)],
            [K1, ("K2", "Y", 2, START, day(3)), ("K2", "X", 2, day(3), END)],
            {"K1"},
        ),
        ([*STORED, ("K1", day(4), "A", 1)], [K1, K2], {"K2"}),
        ([STORED[0], ("K2", day(3), "X", -2)], [K1, ("K2", "X", -2, START, END)], {"K1"}),
        (
            [("K1", day(1), "X", 1), ("K2", day(3), "A", 2)],
            [("K1", "X", 1, START, END), ("K2", "A", 2, START, END)],
            set(),
        ),
        (STORED[:1], [K1], {"K1"}),
    ],
    ids=[
        "late",
        "at the newest date",
        "before the first",
        "same values",
        "sign",
        "swap",
        "removed",
    ],
)
def test_a_change_is_found_and_other_keys_are_left_alone(built, rows, versions, untouched):
    built.fill("sat_a", rows)
    built.build()
    assert built.versions("a, n") == versions
    assert {
        key for (key,) in built.db.rows("SELECT c_hk FROM bv WHERE load_cycle_id = 1")
    } == untouched
    assert built.build().counts == {"read": len(rows)}


def test_a_key_is_written_again_only_from_its_first_version_that_differs(built):
    history = [*STORED, ("K1", day(4), "B", 1), ("K1", day(6), "C", 1)]
    built.fill("sat_a", history)
    built.build()
    built.fill("sat_a", [*history, ("K1", day(5), "late", 1)])
    counts = built.build().counts
    assert (counts["deleted"], counts["inserted"]) == (2, 3)
    assert built.versions("a") == [
        ("K1", "A", START, day(4)),
        ("K1", "B", day(4), day(5)),
        ("K1", "late", day(5), day(6)),
        ("K1", "C", day(6), END),
        ("K2", "X", START, END),
    ]


def test_a_changed_model_is_applied_to_every_key(built):
    built.fill("sat_a", [*STORED, ("K1", day(4), "A", 5)])
    built.build()
    built.build(table(["sat_a.a"]))
    assert built.versions("a") == [("K1", "A", START, END), ("K2", "X", START, END)]


@pytest.mark.parametrize("mode", ["INCREMENTAL", "FULL_REBUILD"])
def test_a_changed_table_or_marker_is_mended(built, mode):
    built.model(table(mode=mode))
    for damage in (
        "UPDATE bv SET a = 'Z' WHERE c_hk = 'K1'",
        "UPDATE bv SET valid_from = NULL WHERE c_hk = 'K1'",
        "UPDATE bv SET c_hk = NULL WHERE c_hk = 'K1'",
        "UPDATE vaultflow_loads SET details = REPLACE(details, '|', '?')",
    ):
        built.db.execute(damage)
        built.build()
        assert built.versions("a, n") == [K1, K2]
    assert built.build().counts == {"read": 2}


def test_markers_spare_the_keys_without_fresh_rows(built, scratch_rows):
    sizes = scratch_rows("_vf_new")
    for number, key in ((4, "K3"), (5, "K4")):
        built.db.execute(f"INSERT INTO sat_a VALUES ('{key}', '2024-01-0{number}', 'N', 1)")
        built.build()
    built.build()
    assert sizes == [1, 1, 0]


def test_a_key_column_may_be_given_another_collation(warehouse_on):
    vault = Vault(warehouse_on("postgresql"))
    vault.satellite("sat_a", ["a", "n:BigNumber:20:2"], STORED)
    vault.build(table())
    vault.db.execute('ALTER TABLE bv ALTER c_hk TYPE VARCHAR(200) COLLATE "POSIX"')
    vault.fill("sat_a", [*STORED, ("K1", day(2), "B", 1)])
    vault.build()
    assert vault.versions("a, n") == [
        ("K1", "A", 1, START, day(2)),
        ("K1", "B", 1, day(2), END),
        K2,
    ]
