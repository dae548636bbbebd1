"""On PostgreSQL, every way of writing to a table changes its stamp, with a trigger or without."""

import uuid

import pytest

from support.club import ran
from support.small_vault import MODEL, as_written, small_vault, values
from support.warehouse import day

pytestmark = pytest.mark.skipping

EDIT = "UPDATE sat_t SET v = 'edited'"
TRIGGER = "TRIGGER vaultflow_note_write"
EDITS = {
    "update": [EDIT],
    "truncate": ["TRUNCATE sat_t"],
    "as a replica": ["SET session_replication_role = replica", EDIT],
    "with triggers off": ["ALTER TABLE sat_t DISABLE TRIGGER USER", EDIT],
    "rewritten": ["ALTER TABLE sat_t ALTER v TYPE text USING 'edited'"],
    "column added anew": ["ALTER TABLE sat_t DROP v", "ALTER TABLE sat_t ADD v text"],
    "restored": [
        "CREATE TABLE copy (LIKE sat_t INCLUDING ALL)",
        "DROP TABLE sat_t",
        "ALTER TABLE copy RENAME TO sat_t",
    ],
    "through a parent": [
        "CREATE TABLE parent (v text)",
        "ALTER TABLE sat_t INHERIT parent",
        "UPDATE parent SET v = 'edited'",
        "ALTER TABLE sat_t NO INHERIT parent",
    ],
}
EDITS_OF_THE_WATCH = {
    "trigger off for a while": [
        f"ALTER TABLE sat_t DISABLE {TRIGGER}",
        EDIT,
        f"ALTER TABLE sat_t ENABLE ALWAYS {TRIGGER}",
    ],
    "notes emptied": [EDIT, "DELETE FROM vaultflow_writes"],
    "notes dropped": ["DROP TABLE vaultflow_writes", EDIT],
    "notes away for a while": [
        "ALTER TABLE vaultflow_writes RENAME TO away",
        EDIT,
        "ALTER TABLE away RENAME TO vaultflow_writes",
    ],
}


@pytest.fixture
def postgres(warehouse_on):
    warehouse = warehouse_on("postgresql")
    warehouse.execute("CREATE TABLE src AS SELECT 1 AS id, 'a' AS v")
    small_vault(warehouse)
    return warehouse


def triggers(warehouse):
    return warehouse.value("SELECT COUNT(*) FROM pg_trigger WHERE NOT tgisinternal")


@pytest.mark.parametrize("has_trigger", [True, False])
def test_each_kind_of_edit_is_noticed(postgres, has_trigger):
    settings = {
        "update_target_database_structure": has_trigger,
        "create_missing_target_tables": True,
    }
    edits = EDITS | EDITS_OF_THE_WATCH if has_trigger else EDITS
    postgres.update(MODEL, day(1), settings)
    assert triggers(postgres) == (2 if has_trigger else 0)
    for number, (name, statements) in enumerate(edits.items(), 1):
        assert "sat_t" not in ran(postgres.update(MODEL, day(2 * number), settings)), name
        as_written(postgres, *statements)
        postgres.update(MODEL, day(2 * number + 1), settings)
        assert values(postgres)[-1] == "a", name


def test_an_edit_that_commits_after_a_load_is_noticed_by_the_next(postgres):
    postgres.update(MODEL, day(1))
    postgres.execute("INSERT INTO src VALUES (2, 'b')")
    with postgres.cursor() as editor:
        editor.execute(f"BEGIN; {EDIT}")
        postgres.update(MODEL, day(2))
        editor.execute("COMMIT")
    postgres.update(MODEL, day(3))
    assert values(postgres) == ["edited", "a", "b"]
    assert postgres.value("SELECT COUNT(*) FROM vaultflow_writes") == 2


def test_another_writer_needs_no_right_on_the_notes(postgres):
    postgres.update(MODEL, day(1))
    role = f"editor_{uuid.uuid4().hex}"
    as_written(postgres, f"CREATE ROLE {role}", f"GRANT UPDATE ON sat_t TO {role}")
    as_written(postgres, f"SET ROLE {role}", EDIT)
    assert ran(postgres.update(MODEL, day(2))) == {"sat_t"}


def test_a_renamed_value_of_an_enum_is_a_change(postgres):
    retyped = "ALTER TABLE src ALTER v TYPE letter USING v::letter"
    as_written(postgres, "CREATE TYPE letter AS ENUM ('a')", retyped)
    postgres.update(MODEL, day(1))
    as_written(postgres, "ALTER TYPE letter RENAME VALUE 'a' TO 'z'")
    postgres.update(MODEL, day(2))
    assert values(postgres) == ["a", "z"]
