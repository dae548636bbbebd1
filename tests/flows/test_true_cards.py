"""The group's page, the other cards, the log and the run's name tell what really happened."""

import json
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
from prefect import flow, get_client
from prefect.states import Running

from support.commands import finished, vaultflow
from support.nights import Nights
from support.runs import eventually, last_run, logs
from support.warehouse import day
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.locks import lock_targets
from vaultflow.core.run.opening import open_models
from vaultflow.core.run.results import RunResult
from vaultflow.core.run.state import Request, started
from vaultflow.deployments.crashes import end_dead_runs
from vaultflow.flows import begin_vault_update, end_vault_update, resource_group_update, undo_load
from vaultflow.tasks.artifacts import Artifacts

pytestmark = [pytest.mark.usefixtures("prefect_api"), pytest.mark.skipping]


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path)


def update(nights, **parameters):
    return resource_group_update(nights.group, str(nights.folder), **parameters, return_state=True)


def story(run):
    eventually(lambda: any("Finished in state" in log.message for log in logs(run)))
    return [(log.level, log.message) for log in logs(run)]


def test_a_night_is_named_and_told_briefly_and_only_a_load_replaces_its_page(nights):
    update(nights, load_date=day(1))
    run = last_run(nights.folder)
    assert run.name == f"{nights.group} {day(1):%Y-%m-%d %H:%M}"
    levels, lines = zip(*story(run), strict=True)
    assert set(levels) == {20} and len("\n".join(lines).splitlines()) < 15
    assert lines[0].startswith("Loading 3 tables") and lines[-2].startswith("Normal. Completed")

    update(nights, do_not_update_target_database=True)
    assert last_run(nights.folder).name == f"structure {nights.group}"
    assert [page.flow_run_id for page in nights.cards("overview")] == [run.id]
    assert len(nights.cards("structure")) == 1

    # With no group named, only its earlier runs tell whose page a broken project has.
    nights.write("vaultflow.yaml", "groups: [")
    assert vaultflow("group", "update", f"--project={nights.folder}").code == 1
    failed, _ = nights.cards("overview")
    assert failed.description.startswith("Failed") and "vaultflow.yaml" in failed.data


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"settings": "absent"}, "no UpdateSettings block 'absent'"),
        ({"variables": {"FOLDER": "sales.dv.yaml"}}, "File exists"),
    ],
)
def test_a_run_that_cannot_begin_says_why_and_names_every_table(tmp_path, parameters, cause):
    nights = Nights(tmp_path, "duckdb:///${FOLDER}/vault.duckdb", variables={"FOLDER": "."})
    assert update(nights, **parameters).is_failed()
    (page,), (progress,) = nights.cards("overview"), nights.cards("progress")
    assert page.description.startswith("Failed") and cause in page.data
    assert "3 of 3 tables not loaded:** hub_customer, sat_customer, hub_product" in page.data
    assert progress.data == 0
    assert last_run(tmp_path).name.startswith(nights.group)


def test_a_retry_leaves_one_set_of_cards_with_the_rows_of_both_tries(nights):
    nights.deliver(["C1,30", "C1,31"], ["P1"])
    assert update(nights).is_failed()
    nights.write("feeds/customers.yaml", "source: [")
    assert vaultflow("retry", nights.group, f"--project={nights.folder}").code == 1
    (page,) = nights.cards("overview")
    assert "customers.yaml" in page.data and "2 of 3 tables not loaded" in page.data

    nights.write_feeds()
    nights.deliver(["C1,30", "C2,40"], ["P1"])
    assert vaultflow("retry", nights.group, f"--project={nights.folder}").code == 0
    (page,), (table,), (_,) = map(nights.cards, ("overview", "metrics", "result"))
    assert page.description.startswith("Normal.")
    written = {row["table"]: row["rows written"] for row in json.loads(table.data) if row["table"]}
    # Each hub has two ghost records. The first try has loaded those and C1, and the third C2.
    assert written == {"hub_customer": 4, "sat_customer": 2, "hub_product": 3}


def test_the_log_has_the_sql_of_a_failure_and_no_other(nights):
    hub = "kind: hub, keys: sku, feeds: products, tests: [row_count: {min: 5}]"
    nights.write("stock.dv.yaml", f"tables: {{hub_product: {{{hub}}}}}")
    assert update(nights).is_failed()
    *lines, (level, summary), (_, last) = story(last_run(nights.folder))
    (sql,) = (line for _, line in lines if "SELECT" in line)
    assert sql.startswith("It stopped at this SQL") and '"hub_product"' in sql
    assert level == 40 and "Not loaded (1 of 3): hub_product." in summary
    assert last == "Finished in state Failed."


def test_a_run_of_some_tables_hides_no_failed_night_and_an_undone_load_says_so(nights):
    assert update(nights, settings="absent").is_failed()  # No ledger knows of it.
    update(nights, selected_table_names=["hub_product"])
    page, _ = nights.cards("overview")
    assert page.description.startswith("Look: A failed run did not load hub_customer, sat_customer")
    assert page.data.startswith("# Look: part of") and "has the verdict failed" in page.data

    undo_load(nights.group, str(nights.folder))
    assert nights.cards("overview")[0].data == page.data
    assert vaultflow("undo", "--yes", f"--project={nights.folder}").code == 0
    page, _ = nights.cards("overview")
    assert page.description.startswith("Undone") and "This load has been undone" in page.data


def test_a_run_says_that_it_waits_for_the_lock_and_needs_no_watchdog_or_card(nights, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(nights.folder / "no-python"))
    request = Request(project=str(nights.folder))
    with ThreadPoolExecutor(1) as pool:
        with started(request, Settings(), {}, writes=True) as other:
            open_models(other)
            other.connections.expect({"Vault"}, write=True)
            lock_targets(other)
            waiting = pool.submit(copy_context().run, update, nights)
            (page,) = eventually(
                lambda: [own for own in nights.cards("overview") if "its turn" in own.description]
            )
            assert page.data.startswith("# Running: ")
            with get_client(sync_client=True) as client:
                client.delete_artifact(page.id)
        assert waiting.result().is_completed()
    assert nights.cards("overview")[0].description.startswith("Normal.")


def test_the_page_of_a_run_that_died_with_its_machine_is_corrected(nights):
    with get_client(sync_client=True) as client:
        own = client.create_deployment(client.create_flow_from_name(nights.group), "nightly")
        run = client.create_flow_run_from_deployment(own, state=Running())
        names = {"name": nights.group, "subject": nights.group, "flow_run_id": str(run.id)}
        Artifacts(client, run.id).show(RunResult(id="lost", **names))
        end_dead_runs(client, [client.read_deployment(own)], all_are_dead=True)
        client.delete_deployment(own)
    (page,) = nights.cards("overview")
    assert page.data.startswith("# Failed: ") and "ended unnoticed" in page.description


def test_a_wave_may_begin_in_another_flow_run_and_is_not_normal_without_updates(nights):
    wave = flow(lambda: begin_vault_update(nights.group, str(nights.folder)), name="begin")()
    assert flow(lambda: end_vault_update(wave), name="end")().verdict == "look"
    (page,) = nights.cards("overview")
    assert page.description.startswith("Look: No update has run")


@pytest.mark.slow
def test_a_run_that_is_killed_before_its_first_card_gets_a_page(nights):
    program = f"""
        import os
        from vaultflow.flows import path, resource_group_update

        path.monitored = lambda *_: os._exit(9)
        resource_group_update({nights.group!r}, {str(nights.folder)!r})
    """
    assert finished([sys.executable, "-c", textwrap.dedent(program)]).code == 9
    eventually(lambda: any("was killed" in page.data for page in nights.cards("overview")), 120)
    assert last_run(nights.folder).state.is_crashed()


@pytest.mark.slow
def test_the_page_of_a_wave_that_never_reaches_its_end_says_so(nights):
    program = f"""
        from prefect import flow
        from vaultflow.flows import begin_vault_update

        @flow
        def nightly():
            begin_vault_update({nights.group!r}, {str(nights.folder)!r})
            raise OSError("the export has not arrived")

        nightly()
    """
    assert finished([sys.executable, "-c", textwrap.dedent(program)]).code == 1
    eventually(lambda: nights.cards("overview")[0].description.startswith("Failed"), 120)
    assert "the export has not arrived" in nights.cards("overview")[0].data
