"""A workflow's harvest, schema gate and quality actions become settings that do the same."""

import json
from itertools import pairwise

from support import hop
from support.commands import stock, vaultflow
from vaultflow.core.convert.workflows import read_workflow
from vaultflow.core.formats.project import Project
from vaultflow.deployments.definitions import project_deployments


def action(name, kind, **options):
    return {"name": name, "type": kind, "resourceDefinitionGroup": "all", **options}


LOAD = action("Load", "UPDATE_RESOURCE_DEFINITION_GROUP")
HARVEST = action("Harvest", "HARVEST_SOURCE_METADATA")
VALIDATE = action("Validate", "VALIDATE_RESOURCE_DEFINITIONS")
MEASURE = action("Measure", "MEASURE_DATA_QUALITY")


def gate(name, mode):
    return action(name, "EVALUATE_QUALITY_GATE", dispositionMode=mode)


def chain(warehouse, *actions, always_after=()):
    steps = [{"name": "Start", "type": "SPECIAL"}, *actions]
    hops = [
        {"from": first["name"], "to": then["name"], "unconditional": first in always_after}
        for first, then in pairwise(steps)
    ]
    content = {"actions": {"action": steps}, "hops": {"hop": hops}}
    return warehouse.write("night.hwf", hop.xml("workflow", content))


def test_the_converted_update_harvests_and_is_gated(duck):
    stock(duck)
    validate = VALIDATE | {"compareMode": "HARVEST_RUN", "failOnWarnings": True}
    chain(duck, HARVEST, validate, MEASURE, gate("Gate", "FAIL_ON_WARNINGS"), LOAD)
    new = duck.folder.with_name("new")
    assert "left out" not in vaultflow("convert", new, "-p", duck.folder).out
    found = {own.full_name: own.parameters for own in project_deployments(Project(new))}
    settings, duck.folder = found["resource-group-update/all"]["settings"], new
    strict = {"schema_gate": "FAIL_ON_WARNINGS", "quality_gate": "FAIL_ON_WARNINGS"}
    assert settings == {"harvest_sources": True, **strict}

    def harvested_changes():
        files = sorted(new.glob("work/harvests/all/*.json"))
        return [len(json.loads(file.read_text())["schema_harvest_change"]) for file in files]

    duck.update("all", settings=settings, do_not_update_target_database=True)
    duck.update("all", settings={"harvest_sources": True})
    assert harvested_changes() == [0]
    duck.execute("ALTER TABLE f ADD COLUMN fax TEXT", on="CRM")
    duck.refused("all", settings=settings, match="FIELD_ADDED f.fax")
    assert harvested_changes() == [0, 1]


def test_what_cannot_be_a_setting_is_listed_with_what_to_do(duck):
    def read(*actions, **hops):
        notes = []
        updates = read_workflow(chain(duck, *actions, **hops), Project(duck.folder).home, notes)
        return [update.parameters for update in updates], "\n".join(map(str, notes))

    def gives(settings, note, *actions, **hops):
        (parameters,), notes = read(*actions, **hops)
        assert parameters.get("settings", {}) == settings
        assert note in notes if note else not notes

    alerting, stop = {"quality_gate": "ALERT_ONLY"}, gate("Stop", "FAIL_ON_BLOCKING")
    gives({}, "'Tell' is ALERT_ONLY, but quality_gate is", stop, LOAD, gate("Tell", "ALERT_ONLY"))
    gives(alerting, "", LOAD, gate("Tell", "ALERT_ONLY"))
    gives(alerting, "", MEASURE, LOAD)
    gives({}, "'Measure' is ALERT_ONLY, but quality_gate is", MEASURE, LOAD, stop)
    group = "resourceDefinitionGroup"
    tell, other = gate("Tell", "ALERT_ONLY") | {group: ""}, MEASURE | {group: "b", "name": "B"}
    gives({}, "'Tell' (EVALUATE_QUALITY_GATE) is left out", MEASURE, stop, other, tell, LOAD)
    gives(alerting, "'B' (MEASURE_DATA_QUALITY) is left out", other, MEASURE, tell, LOAD)
    gives({}, "Set schema_gate", VALIDATE | {group: "${UNSET}"}, LOAD)
    gives(alerting, "", stop, LOAD, always_after=[stop])
    gives({"schema_gate": "WARN_ONLY"}, "", VALIDATE, LOAD, always_after=[VALIDATE])
    gives({}, "Every row is tested", MEASURE | {"evaluationMode": "SAMPLE"}, stop, LOAD)
    gives({}, "Bind that set", MEASURE | {"ruleSetName": "basics"}, stop, LOAD)
    gives({}, "execution_metrics_profile", MEASURE | {"persistHistory": True}, stop, LOAD)
    gives({}, "--mode working", VALIDATE | {"compareMode": "WORKING_VS_VERSION"}, LOAD)
    gives({}, "Set schema_gate", VALIDATE | {group: "other"}, LOAD)
    gives({}, "Set harvest_sources", LOAD, HARVEST)
    (parameters,), _ = read(HARVEST | {"historyDatabase": "${OPS}"}, LOAD)
    assert parameters["variables"] == {"SCHEMA_HARVEST_DATABASE": "${OPS}"}
    updates, notes = read(gate("Stop", "FAIL_ON_ERRORS"), LOAD)
    assert (updates, "dispositionMode is 'FAIL_ON_ERRORS'" in notes) == ([], True)
