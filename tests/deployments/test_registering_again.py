"""What registering again keeps and changes, and what the runs then get. The server is real."""

import json
import threading
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version

import httpx
import pytest
from prefect import get_client
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.schedules import CronSchedule
from prefect.flow_engine import run_flow
from prefect.settings import PREFECT_API_URL, temporary_settings
from prefect.states import Pending, Running, Scheduled

from support.commands import vaultflow
from support.deployed import (
    PRODUCTION,
    bring_next_run_forward,
    edit_time_in_ui,
    loaded,
    next_run,
    two_warehouses,
)
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.deployments.crashes import end_dead_runs
from vaultflow.deployments.definitions import project_deployments
from vaultflow.deployments.overdue import drop_overtaken_runs
from vaultflow.deployments.registration import register
from vaultflow.deployments.updates import edits, pause
from vaultflow.flows import erase_person, resource_group_update

NIGHT, NOON, DUSK = ({"cron": f"0 {hour} 1 1 *"} for hour in (2, 12, 18))


class Site:
    """A project, and the deployment of its group's update."""

    def __init__(self, client, folder):
        self.client, self.folder, self.group = client, folder, f"n{uuid.uuid4().hex[:8]}"
        self.name = f"resource-group-update/{self.group}"

    def declare(self, **options):
        two_warehouses(self.folder, self.group, **options)
        return project_deployments(Project(self.folder))[0]

    def register(self, *, reset=False, **options):
        return register(self.client, [self.declare(**options)], reset=reset)[self.name]

    def live(self):
        return self.client.read_deployment_by_name(self.name)

    def schedule(self, declared):
        return next(s for s in self.live().schedules if s.schedule.cron == declared["cron"])

    def edit(self, **fields):
        self.client.update_deployment(self.live().id, DeploymentUpdate(**fields))

    def pool(self):
        variables = {"properties": {key: {"type": "string"} for key in ("image", "cpu")}}
        job = {"image": "{{ image }}", "cpu": "{{ cpu }}"}
        template = {"job_configuration": job, "variables": variables}
        self.client.create_work_pool(WorkPoolCreate(name=self.group, base_job_template=template))
        return self.group


@pytest.fixture
def site(prefect_api, tmp_path):
    with get_client(sync_client=True) as client:
        yield Site(client, tmp_path / "project")


def times(deployment):
    return {own.schedule.cron: own.active for own in deployment.schedules}


def test_schedules_keep_their_edits_until_the_file_changes_them(site):
    live = site.register(schedules=[NIGHT, NOON, DUSK])
    assert edits(live) == []
    edit_time_in_ui(site.client, live, site.schedule(NIGHT), "15 3 1 1 *")
    site.client.update_deployment_schedule(live.id, site.schedule(NOON).id, active=False)
    site.client.delete_deployment_schedule(live.id, site.schedule(DUSK).id)
    site.client.create_deployment_schedules(live.id, [(CronSchedule(cron="0 9 1 1 *"), True)])
    edited = {"15 3 1 1 *": True, "0 12 1 1 *": False, "0 9 1 1 *": True}
    for order in ([NIGHT, NOON, DUSK], [DUSK, NOON, NIGHT]):
        live = site.register(schedules=order)
        assert (times(live), edits(live)) == (edited, ["schedules"])

    vault_only = NIGHT | {"parameters": {"include_dimensional": False}}
    live = site.register(schedules=[vault_only, {"cron": "0 13 1 1 *"}, DUSK])
    assert times(live) == {"15 3 1 1 *": True, "0 13 1 1 *": False, "0 9 1 1 *": True}
    assert site.schedule({"cron": "15 3 1 1 *"}).parameters["include_dimensional"] is False
    live = site.register(schedules=[vault_only | {"cron": "0 4 1 1 *"}])
    assert times(live) == {"0 4 1 1 *": True, "0 9 1 1 *": True}

    site.client.update_deployment_schedule(live.id, live.schedules[0].id, active=False)
    live = site.register(schedules=[NIGHT, NOON], reset=True)
    assert (times(live), edits(live)) == ({"0 2 1 1 *": True, "0 12 1 1 *": True}, [])


@pytest.mark.parametrize(
    "schedule", [{"interval": 9e6}, {"rrule": "FREQ=YEARLY"}, {"rrule": "FREQ=SECONDLY;BYMONTH=2"}]
)
def test_each_kind_of_schedule_counts_as_unchanged(site, schedule):
    live = site.register(schedules=[schedule])
    assert edits(live) == []
    edit_time_in_ui(site.client, live, live.schedules[0], "15 3 1 1 *")
    time.sleep(1 if "SECONDLY" in str(schedule) else 0)
    assert times(site.register(schedules=[schedule])) == {"15 3 1 1 *": True}


def test_parameters_and_job_variables_keep_their_edits_name_by_name(site):
    pool = site.pool()
    first = {"variables": {"A": "1", "B": "1", "C": "1"}, "include_dimensional": False}
    live = site.register(work_pool=pool, parameters=first, job_variables={"cpu": "1"})
    variables = {"A": "edited", "B": "edited", "C": "1", "D": "added"}
    site.edit(
        parameters=live.parameters | PRODUCTION | {"variables": variables, "group": None},
        job_variables={"cpu": "1", "image": "edw:1"},
        work_pool_name=pool,
        work_queue_name="urgent",
        concurrency_limit=2,
    )
    second = {"variables": {"A": "1", "B": "2"}}
    live = site.register(work_pool=pool, parameters=second, job_variables={"cpu": "4"})
    identity = {"group": site.group, "project": str(site.folder)}
    variables = {"A": "edited", "B": "2", "D": "added"}
    assert live.parameters == identity | PRODUCTION | {"variables": variables}
    assert live.job_variables == {"cpu": "4", "image": "edw:1"}
    assert (live.work_queue_name, live.global_concurrency_limit.limit) == ("urgent", 2)
    assert edits(live) == ["parameter environments", "parameter variables", "job variable image"]
    live = site.register(work_pool=pool, parameters=second, reset=True)
    assert (live.parameters, live.job_variables) == (identity | second, {})


def test_only_the_pause_of_a_stopping_serve_is_undone(site):
    pause(site.client, site.register(schedules=[NIGHT]))
    assert site.live().paused
    assert not site.register(schedules=[NIGHT]).paused
    site.client.pause_deployment(site.live().id)
    pause(site.client, site.live())
    assert site.register(schedules=[NIGHT]).paused
    assert not site.register(schedules=[NIGHT], reset=True).paused


def test_a_deployment_of_the_first_release_continues(site):
    """That release only applied each one, and its `serve` paused them on its way out."""
    site.declare(parameters=PRODUCTION, schedules=[NIGHT, NOON, DUSK]).apply()
    time.sleep(0.1)
    live = site.live()
    edit_time_in_ui(site.client, live, site.schedule(NIGHT), "15 3 1 1 *")
    site.client.update_deployment_schedule(live.id, site.schedule(NOON).id, active=False)
    site.client.pause_deployment(live.id)
    later_dusk = {"cron": "0 19 1 1 *"}
    for _ in range(2):
        live = site.register(parameters=PRODUCTION, schedules=[NIGHT, NOON, later_dusk])
        assert times(live) == {"15 3 1 1 *": True, "0 12 1 1 *": False, "0 19 1 1 *": True}
        assert (live.paused, live.parameters["environments"]) == (False, ["production"])


def test_a_renamed_deployment_does_not_fire_under_both_names(site):
    own = {"work_pool": site.pool(), "parameters": {"group": site.group}, "schedules": [NIGHT]}
    old, new = f"{site.name}-old", f"{site.name}-new"
    for name, other in ((old, None), (new, old), (old, new)):
        site.declare(others={name: own})
        assert vaultflow("deploy", f"--project={site.folder}").code == 0
        assert not site.client.read_deployment_by_name(name).paused
        assert other is None or site.client.read_deployment_by_name(other).paused


def run_here(flow_run):
    return run_flow(resource_group_update, flow_run, return_type="state")


def test_a_run_with_a_variable_of_its_own_keeps_the_deployments_others(site):
    live = site.register(parameters={"variables": {"WAREHOUSE": "production"}})
    own = {"variables": {"NOTE": "by hand"}, "allow_deletes": True}
    run = site.client.create_flow_run_from_deployment(live.id, parameters=own, state=Pending())
    assert run_here(run).is_completed()
    assert loaded(site.folder) == {"production": [("C1",)]}


@pytest.mark.parametrize(
    ("place", "parameter"),
    [
        ("deployment", {"allow_deletes": True}),
        ("schedule", {"allow_deletes": True}),
        ("schedule", {"load_date": "2025-01-01T00:00:00"}),
    ],
)
def test_what_is_for_one_run_is_refused_when_the_ui_has_stored_it(site, place, parameter):
    live = site.register(schedules=[NIGHT])
    if place == "deployment":
        site.edit(parameters=live.parameters | parameter)
    else:
        site.client.update_deployment_schedule(live.id, live.schedules[0].id, parameters=parameter)
    state = run_here(bring_next_run_forward(site.client, live))
    assert state.is_failed()
    assert next(iter(parameter)) in state.message
    assert loaded(site.folder) == {}


def test_a_run_whose_lease_is_gone_is_ended_and_a_live_one_is_not(site):
    live = site.register()
    assert live.global_concurrency_limit.slot_decay_per_second == pytest.approx(1 / 3600)
    run = site.client.create_flow_run_from_deployment(live.id, state=Scheduled())
    site.client.set_flow_run_state(run.id, Pending())
    state = site.client.set_flow_run_state(run.id, Running()).state
    assert end_dead_runs(site.client, [live], all_are_dead=False) == []
    # As after a restart of the server: the lease is gone, and the slot is still taken.
    lease = state.state_details.deployment_concurrency_lease_id
    site.client.release_concurrency_slots_with_lease(lease)
    limit = f"/v2/concurrency_limits/{live.global_concurrency_limit.id}"
    site.client.request("PATCH", limit, json={"active_slots": 1})
    assert [dead.id for dead in end_dead_runs(site.client, [live], all_are_dead=False)] == [run.id]
    assert site.client.read_flow_run(run.id).state_name == "Crashed"
    assert site.live().global_concurrency_limit.active_slots == 0


@contextmanager
def plan_of_two_deployments(api, names):
    """The real server, behind a stand-in that refuses a third deployment as Prefect Cloud does."""
    server_url, ours = api.removesuffix("/api"), {"deployments": {"name": {"any_": names}}}

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            creates = (self.command, self.path) == ("POST", "/api/deployments/")
            if creates and real.post("/api/deployments/count", json=ours).json() >= 2:
                said = "You have reached the maximum number of deployments for your workspace."
                answer = httpx.Response(403, json={"detail": said})
            else:
                answer = real.request(self.command, self.path, content=body)
            self.send_response_only(answer.status_code)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = do_PATCH = do_DELETE = relay

    with (
        httpx.Client(base_url=server_url, headers={"Content-Type": "application/json"}) as real,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as relay,
        temporary_settings({PREFECT_API_URL: f"http://127.0.0.1:{relay.server_port}/api"}),
    ):
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            relay.shutdown()


def test_a_plans_limit_is_explained_with_the_option_that_fits_it(site, prefect_api):
    site.declare(schedules=[NIGHT])
    deploy = "deploy", f"--project={site.folder}", f"--work-pool={site.pool()}", "--json"
    with plan_of_two_deployments(prefect_api, [site.group]):
        refused = vaultflow(*deploy)
        assert refused.code == 1
        assert "accepted 2 of 18 new deployments" in refused.err
        assert "maximum number of deployments" in refused.err
        assert refused.err.endswith(f"those that you need: --only {site.name}\n")
        sent = vaultflow(*deploy, "--only", site.name, "--only", "export-lineage/*")
    assert list(json.loads(sent.out)["deployments"]) == [site.name, f"export-lineage/{site.group}"]


def test_tags_and_a_description_keep_their_edits(site):
    group = f"group:{site.group}"
    live = site.register(parameters=PRODUCTION)
    assert set(live.tags) == {"vaultflow", "load", group, "env:production"}
    site.edit(tags=["vaultflow", group, "env:production", "finance"], description="Ours.")
    live = site.register()
    assert (set(live.tags), live.description) == ({"vaultflow", group, "finance"}, "Ours.")
    assert edits(live) == ["description"]
    live = site.register(reset=True)
    assert set(live.tags) == {"vaultflow", group, "finance"}
    assert f"(../../artifacts/key/vaultflow-overview-{site.group})" in live.description


@pytest.mark.parametrize("own_words", [None, "Ask finance first."])
def test_a_deployment_without_a_record_gains_tags_and_loses_only_a_docstring(site, own_words):
    wanted = site.declare()
    resource_group_update.to_deployment(
        site.group, parameters=wanted.parameters, tags=["vaultflow", "ours"], description=own_words
    ).apply()
    live = site.register()
    assert set(live.tags) == {*wanted.tags, "ours"}
    assert live.description == (own_words or wanted.description)


def test_of_the_runs_that_serve_has_missed_only_each_schedules_newest_stays(site):
    live = site.register(schedules=[NIGHT, NOON])
    past = {"start_time": "2020-01-01T00:00Z", "end_time": "2022-06-01T00:00Z", "min_runs": 6}
    site.client.request("POST", f"/deployments/{live.id}/schedule", json=past)
    by_hand = site.client.create_flow_run_from_deployment(live.id)

    def left(live):
        drop_overtaken_runs(site.client, live)
        assert site.client.read_flow_run(by_hand.id)
        own = FlowRunFilter(
            deployment_id={"any_": [live.id]}, expected_start_time={"before_": past["end_time"]}
        )
        runs = site.client.read_flow_runs(flow_run_filter=own)
        return sorted(f"{run.expected_start_time:%Y %H}" for run in runs)

    assert left(live) == ["2022 02", "2022 12"]
    assert left(site.register(schedules=[NIGHT, NOON | {"parameters": PRODUCTION}])) == ["2022 02"]
    site.client.update_deployment_schedule(live.id, site.schedule(NIGHT).id, active=False)
    assert left(site.live()) == []


def test_registering_the_same_again_keeps_the_run_that_is_about_to_start(site):
    live = site.register(parameters=PRODUCTION, schedules=[NIGHT])
    coming = next_run(site.client, live)
    site.register(parameters=PRODUCTION, schedules=[NIGHT])
    assert site.client.read_flow_run(coming.id).state.is_scheduled()
    assert live.version == version("vaultflow")


def test_keys_to_erase_are_refused_in_the_file(site):
    with pytest.raises(VaultflowError, match="would keep them") as refused:
        site.declare(others={f"erase-person/{site.group}": {"parameters": {"keys": ["C1"]}}})
    assert "C1" not in str(refused.value)


def test_an_erasure_that_fails_at_once_leaves_no_key_in_prefect(site):
    site.declare()
    (wanted,) = (d for d in project_deployments(Project(site.folder)) if "erase" in d.full_name)
    (live,) = register(site.client, [wanted]).values()
    given = {"hub": "hub_c", "keys": ["C1"], "settings": "absent"}
    run = site.client.create_flow_run_from_deployment(live.id, parameters=given)
    state = run_flow(erase_person, flow_run=run, parameters=run.parameters, return_type="state")
    assert "block 'absent'" in state.message
    assert site.client.read_flow_run(run.id).parameters["keys"] == ["**********"]
