"""The messages of `notify`, as the Jinja templates that Prefect's server fills in.

Names reach a template only as values, when it is filled in. The texts of errors and of stalls are
left to the page, since they can quote a row.
"""

from urllib.parse import quote

from vaultflow.core.export.places import without_credentials
from vaultflow.core.model.project.options import Cause, Notify

# A late run may have been deleted since. A parameter that is null has the deployment's value.
_NAMES = """\
{%- set given = flow_run.parameters.environments -%}
{%- set environments = given if given is defined and given is not none \
else deployment.parameters.environments -%}
{%- set what = deployment.parameters.group or deployment.parameters.model -%}
{%- set environment = (environments or ['default']) | join(', ') -%}
"""
_SHOWN = 5
_HEADLINES: dict[Cause, str] = {
    "failure": "a run {{ 'crashed' if event.event.endswith('Crashed') else 'failed' }}",
    "test": "data tests {{ 'failed' if event.event.endswith('failed') else 'warned' }}",
    "unusual": "the load was unusual",
    "stall": "a load has stalled",
    "missed": "a run did not "
    "{{ 'finish' if event.event.endswith('Running') else 'start' }} in time",
}
_DETAILS: dict[Cause, str] = {
    "failure": "{% if event.event.endswith('Crashed') %}Its process ended before the run did."
    "{% else %}The run's log has the error.{% endif %}",
    "test": "{{ event.payload.summary }}."
    f"{{% for test in event.payload.not_passed[:{_SHOWN}] %}}\n"
    "- {{ test.subject }}: {{ test.test }}{% endfor %}",
    "unusual": "It completed, and needs a look."
    f"{{% for concern in event.payload.concerns[:{_SHOWN}] %}}\n- {{{{ concern }}}}{{% endfor %}}"
    f"{{% if event.payload.count > {_SHOWN} %}}\n"
    f"- The page has {{{{ event.payload.count - {_SHOWN} }}}} more.{{% endif %}}",
    "stall": "{{ event.resource.name }} makes no progress. The run's log says what it waits for.",
}


def subject(cause: Cause) -> str:
    return _NAMES + "{{ what }} ({{ environment }}): " + _HEADLINES[cause]


def body(cause: Cause, notify: Notify, ui_url: str) -> str:
    ui = quote(without_credentials(ui_url).rstrip("/"), safe=":/[]%")
    run = ui + "/runs/flow-run/{{ flow_run.id }}"
    lines = [
        _missed(notify) if cause == "missed" else _DETAILS[cause],
        "",
        f"Cause: {cause}",
        "{{ 'Group' if deployment.parameters.group else 'Model' }}: {{ what }}",
        "Environment: {{ environment }}",
        "Deployment: {{ flow.name }}/{{ deployment.name }}"
        # Not the key of the group's page, which a later run of any environment would head.
        f"{{% if flow_run.start_time %}}\nPage: {run}?tab=Artifacts{{% endif %}}"
        f"{{% if flow_run %}}\nRun: {run}{{% endif %}}",
    ]
    return _NAMES + "\n".join(lines)


def _missed(notify: Notify) -> str:
    return (
        "{% if event.event.endswith('Running') %}"
        f"It has not ended {notify.finish_minutes:g} min after its start. "
        "It is slow, or its machine has gone down.{% else %}"
        f"It has not started {notify.start_minutes:g} min after it was due. "
        "See whether its worker or `vaultflow serve` is running.{% endif %}"
    )
