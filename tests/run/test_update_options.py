"""The options of every update, the group, and what bad input leaves behind."""

from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest

from support.hop import hub, satellite
from support.warehouse import day


@pytest.fixture
def shop(duck):
    duck.feed("f", ["id", "x", "n"], [("C1", "x", "1")], on="CRM")
    satellites = (
        satellite("sat_x", "hub_c", "f", ["x"]),
        satellite("sat_n", "hub_c", "f", ["n:Integer"]),
    )
    duck.model("v.hdv", *satellites, hub("hub_c", ["id"], ["f"]))
    duck.model("w.hdv", hub("hub_w", ["x"], ["f"]))
    duck.group("all", "v.hdv", "w.hdv")
    return duck


def states(result):
    return {table.name: table.state for table in result.tables}


def test_a_group_loads_under_one_load_date_and_leaves_no_work_behind(shop):
    result = shop.update("all")
    dates = shop.rows("SELECT load_date FROM sat_x UNION SELECT load_date FROM hub_w")
    assert dates == [(result.load_date,)]
    assert abs(result.load_date - datetime.now(UTC).replace(tzinfo=None)) < timedelta(minutes=5)
    assert shop.tables() == {"hub_c", "hub_w", "sat_x", "sat_n", "vaultflow_rejects"}
    assert list((shop.folder.parent / "staging").iterdir()) == []


def test_a_failed_table_stops_later_models_and_keeps_its_sql(shop):
    shop.fill("f", [("C1", "x", "one")], on="CRM")
    staging = {"pipeline_staging_folder": "${PROJECT_HOME}/${DIR}"}
    result = shop.refused(
        "all",
        settings=staging,
        variables={"DIR": "sql"},
        match=r"(?s)^\S+v.hdv:\d+: satellite 'sat_n' was not loaded.*\(2 of 4\): sat_n, hub_w",
    )
    loaded = dict.fromkeys(("hub_c", "sat_x"), "completed")
    assert states(result) == loaded | {"sat_n": "failed", "hub_w": "skipped"}
    folder = Path(result.staging_folder)
    assert (folder.parent, folder.stat().st_mode & 0o077) == (shop.folder / "sql", 0)
    (staged,) = folder.glob("*/*sat_n.sql")
    assert 'INSERT INTO "main"."sat_n"' in staged.read_text()
    assert "hub_w" not in shop.tables()


def test_the_readers_of_a_failed_table_are_skipped(shop):
    shop.model(
        "v.hdv", hub("hub_c", ["id:Integer"], ["f"]), satellite("sat_x", "hub_c", "f", ["x"])
    )
    result = shop.refused("v.hdv", match=r"Not loaded \(2 of 2\): hub_c, sat_x")
    assert states(result) == {"hub_c": "failed", "sat_x": "skipped"}


def test_selected_tables_limit_ddl_and_loads(shop):
    shop.refused("all", selected_table_names=["hub_cc"], match="Did you mean 'hub_c'")
    assert states(shop.update("all", selected_table_names=["hub_w"])) == {"hub_w": "completed"}
    assert shop.tables() == {"hub_w", "vaultflow_rejects"}


def test_without_updating_the_target_only_the_ddl_runs(shop):
    result = shop.update("all", do_not_update_target_database=True)
    assert [model.ddl_executed for model in result.models] == [True, True]
    assert shop.tables() == {"hub_c", "hub_w", "sat_x", "sat_n"}
    assert shop.rows("SELECT * FROM hub_c") == []


def test_the_ddl_file_holds_what_a_guarded_load_needs(shop):
    settings = {"update_target_database_structure": False, "ddl_sql_filename": "${OUT}/ddl.sql"}
    arguments = {"variables": {"OUT": "out"}, "do_not_update_target_database": True}
    shop.update("all", settings=settings, **arguments)
    assert shop.tables() == set()
    shop.execute((shop.folder / "out/ddl.sql").read_text())
    assert shop.update("all", settings={"fail_if_ddl_needed": True}).counts["inserted"] == 4


def test_ddl_that_a_later_model_needs_stops_the_first_from_loading(shop):
    shop.update("v.hdv", do_not_update_target_database=True)
    shop.refused("all", settings={"fail_if_ddl_needed": True}, match="CREATE TABLE.*hub_w")
    assert shop.rows("SELECT * FROM hub_c") == []


def test_missing_tables_are_created_only_if_a_setting_allows(shop):
    off = {"update_target_database_structure": False}
    shop.refused("w.hdv", settings=off, match="the structure update is off")
    assert shop.update("w.hdv", settings=off | {"create_missing_target_tables": True}).counts[
        "inserted"
    ]


def test_a_check_error_stops_the_run_unless_that_is_switched_off(shop):
    keys = [{"name": "id"}, {"name": "id", "recordSourceName": "unlisted"}]
    shop.model("w.hdv", hub("hub_w", keys, ["f"]))
    shop.refused("all", match="names feed 'unlisted'")
    assert shop.tables() == set()
    result = shop.update("all", settings={"abort_on_model_check_failures": False})
    assert result.table("hub_w").written == 1


def test_a_read_only_vault_is_skipped_by_a_group_and_fails_alone(shop):
    shop.model(
        "v.hdv", hub("hub_c", ["id"], ["no such feed"]), config={"readOnlyExistingVault": True}
    )
    shop.refused("v.hdv", match="read-only")
    assert [model.state for model in shop.update("all").models] == ["skipped", "completed"]
    assert "hub_c" not in shop.tables()


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["catalog-data/f.json"], "f.json, which is a catalog record"),
        (["v.hbv"], "v.hbv as a Data Vault model"),
        (["v.hdv", " ${PROJECT_HOME}/v.hdv "], "twice"),
        (["x.hdv"], r"all.json: the file \S+x.hdv does not exist"),
        (["${NOWHERE}/v.hdv"], "all.json: variable NOWHERE is not set"),
        ([""], "has no model to run"),
    ],
)
def test_a_wrong_group_entry_is_refused_by_name(shop, entries, message):
    shop.metadata("resource-definition-group", "all", data_vault_model=entries)
    shop.refused("all", match=message)
    assert shop.tables() == set()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</tables>", "</table>", r"w.hdv:\d+: this is not well-formed XML"),
        (">hub_w<", ">${NAME}<", r"w.hdv:9: variable NAME is not set"),
        (">HUB<", ">HUBB<", r"(?s)w.hdv:12: tableType is 'HUBB'.*Did you mean 'HUB'"),
        (">x<", ">y<", r"w.hdv:9: hub 'hub_w' needs field 'y', which feed 'f' lacks"),
        (">Vault<", ">Vlt<", "there is no connection 'Vlt'"),
        (
            "<configuration>",
            "<configurationName>c</configurationName><configuration>",
            "no configuration 'c'",
        ),
        ("<configuration>", "<configuration><hashAlgorithm>MD4</hashAlgorithm>", "'MD4'"),
    ],
)
def test_a_fault_in_any_model_is_named_before_anything_is_written(shop, old, new, message):
    file = shop.folder / "w.hdv"
    file.write_text(file.read_text().replace(old, new))
    shop.refused("all", match=message)
    assert shop.tables() == set()


def test_a_database_that_is_down_is_one_message(shop, monkeypatch):
    from support.postgres import free_port

    url = f"postgresql://u:p%40ss%2Fw0rd@127.0.0.1:{free_port()}/d"
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", url)
    result = shop.refused("all", match=r"^connection 'Vault' cannot be opened: .*\n  Check that")
    assert "w0rd" not in result.model_dump_json()


def test_a_load_date_is_taken_in_the_projects_zone_and_not_from_the_future(shop):
    shop.refused("w.hdv", datetime.now(UTC) + timedelta(hours=20), match="is in the future")
    shop.options(time_zone="Europe/Brussels")
    result = shop.update("w.hdv", day(1).replace(tzinfo=timezone(timedelta(hours=-2))))
    assert result.load_date == shop.value("SELECT load_date FROM hub_w") == day(1).replace(hour=3)


def test_check_and_plan_write_nothing(shop):
    plans = shop.plan("all")
    assert [script.table for plan in plans for script in plan.scripts] == [
        "sat_x",
        "sat_n",
        "hub_c",
        "hub_w",
    ]
    assert not (shop.folder.parent / "Vault.duckdb").exists()
