"""`notify`: its automations on a real server, and the messages that reach a webhook on loopback."""

import json
import os
import re
import signal
import threading
import uuid
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prefect import get_client
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.events.actions import DoNothing
from prefect.events.schemas.automations import AutomationCore
from prefect.states import AwaitingConcurrencySlot, Failed, Late, Scheduled
from prefect.workers.process import ProcessWorker

from support.commands import command, running, vaultflow
from support.deployed import PRODUCTION, two_warehouses
from support.runs import eventually

ALL = ["failure", "missed", "stall", "test", "unusual"]


class Site:
    """A project that is deployed to a pool of its own, whose name its block has too."""

    def __init__(self, client, folder, url, group=None):
        self.client, self.folder, self.name = client, folder, f"n{uuid.uuid4().hex[:8]}"
        self.group = group or self.name
        template = ProcessWorker.get_default_base_job_template()
        pool = WorkPoolCreate(name=self.name, type="process", base_job_template=template)
        client.create_work_pool(pool)
        message = {"subject": "{{subject}}", "body": "{{body}}"}
        CustomWebhookNotificationBlock(name="", url=url, json_data=message).save(self.name)

    def deploy(self, notify, *options, only="resource-group-update/*", **deployment):
        two_warehouses(self.folder, self.group, **deployment)
        file = self.folder / "vaultflow.yaml"
        # Not as JSON, in which the key `on` would be quoted.
        lines = [f"{key}: {json.dumps(own)}" for key, own in json.loads(file.read_text()).items()]
        if notify is not None:
            lines.append(f"notify: {{block: {self.name}, {notify}}}")
        file.write_text("\n".join(lines))
        where = f"--project={self.folder}", f"--work-pool={self.name}", f"--only={only}"
        return vaultflow("deploy", *where, *options)

    def automations(self):
        found = self.client.read_automations()
        own = [a for a in found if a.name.endswith(f"({self.folder})")]
        return {automation.name.split()[2]: automation for automation in own}

    def start(self, deployment, state=None, **parameters):
        found = self.client.read_deployment_by_name(f"resource-group-update/{deployment}")
        start = self.client.create_flow_run_from_deployment
        return start(found.id, parameters=parameters, state=state).id


@pytest.fixture
def client(prefect_api):
    with get_client(sync_client=True) as client:
        yield client


@pytest.fixture
def webhook():
    """Its address, and the messages that it has had."""
    messages = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", messages
        server.shutdown()


@pytest.mark.slow
def test_the_automations_follow_the_file_and_leave_all_others_alone(client, webhook, tmp_path):
    site, other = (Site(client, tmp_path / name, webhook[0]) for name in "ab")
    assert site.deploy("").code == 0
    first = site.automations()
    assert sorted(first) == ALL
    # On its workers, the other project has the same folder.
    assert other.deploy("on: [stall]", f"--worker-project={site.folder}").code == 0
    users = AutomationCore(name="mine", trigger=first["stall"].trigger, actions=[DoNothing()])
    client.create_automation(users)
    client.pause_automation(first["test"].id)

    def stored():
        found = client.request("POST", "/automations/filter").json()
        return {own["id"]: (own["updated"], own["enabled"]) for own in found}

    before = stored()
    assert site.deploy("").code == 0
    assert stored() == before

    assert site.deploy("on: [test, missed]", only="undo-load/*").code == 0
    after = stored()
    gone = {str(first[cause].id) for cause in ("failure", "stall", "unusual")}
    assert before.keys() - after.keys() == gone
    test = client.read_automation(first["test"].id)
    assert not test.enabled
    assert len(test.trigger.match_related["prefect.resource.id"]) == 2

    for flow in ("resource-group-update", "undo-load"):
        client.delete_deployment(client.read_deployment_by_name(f"{flow}/{site.group}").id)
    assert site.deploy(None).code == 0
    ours = {str(own.id) for own in first.values()}
    assert stored() == {key: value for key, value in before.items() if key not in ours}


def test_a_mistake_in_notify_is_refused_before_anything_is_registered(client, webhook, tmp_path):
    site = Site(client, tmp_path, webhook[0])
    assert "failure" in site.deploy("on: [failures]").err
    assert "Give from 0.2 minutes" in site.deploy("start_minutes: 0").err
    saved, site.name = site.name, "absent"
    refused = site.deploy("")
    assert re.search(r"vaultflow.yaml:\d+: .* no notification block 'absent'", refused.err)
    assert saved in refused.err
    assert site.group not in {own.name for own in client.read_deployments()}


def causes(messages, run):
    own = (message["body"] for message in messages if str(run) in message["body"])
    return sorted(re.search(r"Cause: (\w+)", body)[1] for body in own)


@pytest.mark.slow
def test_each_cause_sends_one_message_through_a_worker(client, webhook, tmp_path, prefect_api):
    url, messages = webhook
    group = "{{ 6+7 }} " + uuid.uuid4().hex[:6]
    site = Site(client, tmp_path / "project", url, group)
    neighbour = Site(client, tmp_path / "other", url)
    often, slow = f"{site.name}-often", f"{site.name}-slow"
    nowhere = {"work_pool": neighbour.name, "schedules": [{"cron": "* 3 1 1 *"}]}
    others = {
        f"resource-group-update/{often}": {"parameters": {"group": group}, **nowhere},
        f"resource-group-update/{slow}": {"parameters": {"group": group}},
    }
    waits = "start_minutes: 0.2, finish_minutes: 0.2"
    assert site.deploy(waits, parameters=PRODUCTION, others=others).code == 0
    assert neighbour.deploy(None).code == 0
    (site.folder / "c.csv").write_text("id\nC1\nPRIVATE\n")
    with (site.folder / "feeds/c.yaml").open("a") as feed:
        feed.write("\ntests: [{pattern: {field: id, regex: 'C.'}, severity: reject}]")
    # Outside production, the hub's test waits for an hour.
    asleep = "SELECT 1 WHERE '${WAREHOUSE}' = 'trial' AND sleep_ms(3600000) IS NOT NULL"
    hub = {"kind": "hub", "keys": "id", "feeds": "c", "tests": [{"sql": asleep}]}
    (site.folder / f"{group}.dv.yaml").write_text(json.dumps({"tables": {"hub_c": hub}}))

    def fail(run):
        client.set_flow_run_state(run, Failed(message="PRIVATE"), force=True)
        return run

    overdue = Scheduled(scheduled_time=datetime.now(UTC) - timedelta(minutes=1))
    unstarted = [site.start(often, overdue) for _ in range(3)]
    failing = [fail(site.start(often)) for _ in range(3)]
    foreign = fail(neighbour.start(neighbour.group))
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    queued = site.start(group, Late(scheduled_time=tomorrow))
    client.set_flow_run_state(queued, AwaitingConcurrencySlot(scheduled_time=tomorrow), force=True)
    odd = site.start(group)
    stuck = site.start(slow, settings={"stall_seconds": 1})
    with running(command("prefect", "worker", "start", "--pool", site.name)) as (worker, _):
        try:
            eventually(lambda: causes(messages, stuck) == ["missed", "stall"], seconds=240)
        finally:
            if process := client.read_flow_run(stuck).infrastructure_pid:
                os.kill(int(process.rpartition(":")[2]), signal.SIGKILL)
        eventually(lambda: "failure" in causes(messages, stuck))
        eventually(lambda: "unusual" in causes(messages, odd), seconds=240)
        eventually(lambda: client.read_flow_run(odd).state.is_completed())
        worker.kill()  # Prefect's worker does not always end on SIGTERM.
    eventually(lambda: any(causes(messages, run) for run in unstarted))

    assert [cause for run in unstarted for cause in causes(messages, run)] == ["missed"]
    assert [cause for run in failing for cause in causes(messages, run)] == ["failure"]
    assert causes(messages, foreign) == causes(messages, queued) == []
    # On a busy machine these two are also missed, in a limit of 12 s.
    assert [cause for cause in causes(messages, odd) if cause != "missed"] == ["test", "unusual"]
    assert causes(messages, stuck).count("stall") == 1
    assert {message["subject"] for message in messages} >= {
        f"{group} (default): a run did not start in time",
        f"{group} (default): a run did not finish in time",
        f"{group} (default): a run failed",
        f"{group} (default): a run crashed",
        f"{group} (default): a load has stalled",
        f"{group} (production): data tests warned",
        f"{group} (production): the load was unusual",
    }
    runs = f"{prefect_api.removesuffix('/api')}/runs/flow-run"
    assert any(f"Page: {runs}/{odd}?tab=Artifacts\n" in message["body"] for message in messages)
    assert not any(f"{run}?tab=" in str(messages) for run in unstarted)
    assert "PRIVATE" not in str(messages)
