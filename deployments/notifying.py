"""Keeping a project's automations as `notify` in `vaultflow.yaml` says."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.responses import DeploymentResponse
from prefect.events.actions import SendNotification
from prefect.events.schemas.automations import Automation, AutomationCore

from vaultflow.blocks.saved import saved_blocks
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.yaml.files import place_of
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.project.options import Cause, Notify
from vaultflow.deployments import messages
from vaultflow.deployments.triggers import trigger, watched

_PAGE = 100
_NAME = re.compile(r"(?s)vaultflow notify: \w+ \(.*\)")
_DESCRIPTION = (
    "The key notify in vaultflow.yaml has set this up. You can switch it off here. "
    "The next vaultflow serve or deploy undoes any other edit."
)
# Prefect waits no less than 10 s for an event.
_MINUTES = (0.2, 10_080)


def checked_block(client: SyncPrefectClient, project: Project) -> UUID | None:
    """The id of the block that `notify` names, if all that it says can be set up."""
    if not (notify := project.options.notify):
        return None
    file = project.options_at.file
    for key in ("start_minutes", "finish_minutes"):
        if not _MINUTES[0] <= (minutes := getattr(notify, key)) <= _MINUTES[1]:
            remedy = f"Give from {_MINUTES[0]} minutes up to {_MINUTES[1]}, which is a week."
            raise VaultflowError(f"{key} is {minutes:g}", remedy, place_of(file, "notify", key))
    blocks = saved_blocks(client, block_schemas={"block_capabilities": {"all_": ["notify"]}})
    slugs = {f"{own.block_type and own.block_type.slug}/{own.name}": own for own in blocks}
    found = [slug for slug, own in slugs.items() if notify.block in (slug, own.name)]
    if len(found) == 1:
        return slugs[found[0]].id
    if found:
        problem = f"{len(found)} notification blocks are named '{notify.block}'"
        remedy = choices("", found)
    else:
        problem = f"the Prefect server has no notification block '{notify.block}'"
        remedy = "Save one in the Prefect UI, under Blocks. For that, `serve` without `notify`."
        if blocks:
            remedy = choices("", (str(own.name) for own in blocks), "blocks")
    raise VaultflowError(problem, remedy, place_of(file, "notify", "block"))


def set_up(
    client: SyncPrefectClient,
    notify: Notify | None,
    block: UUID | None,
    deployments: Sequence[DeploymentResponse],
    ui_url: str,
    *,
    reset: bool = False,
) -> None:
    """`deployments` are all that the server has of the project, which share one folder."""
    folder = deployments[0].parameters["project"]
    wanted = {
        _name(cause, folder): _automation(cause, notify, block, deployments, ui_url)
        for cause in (notify.on if notify else ())
        if notify and block
    }
    for live in list(_of_project(client, deployments, folder)):
        if not (new := wanted.pop(live.name, None)):
            client.delete_automation(live.id)
            continue
        new.enabled = live.enabled or reset
        # An update makes the server forget which runs it is waiting for.
        if (fields := new.model_dump(exclude={"owner_resource"})) != live.model_dump(
            include=set(fields)
        ):
            # Prefect sends only the fields that were given, so each `type` must be given too.
            client.update_automation(live.id, AutomationCore.model_validate(fields))
    for new in wanted.values():
        client.create_automation(new)


def _name(cause: Cause, folder: str) -> str:
    return f"vaultflow notify: {cause} ({folder})"


def _automation(
    cause: Cause,
    notify: Notify,
    block: UUID,
    deployments: Sequence[DeploymentResponse],
    ui_url: str,
) -> AutomationCore:
    send = SendNotification(
        block_document_id=block,
        subject=messages.subject(cause),
        body=messages.body(cause, notify, ui_url),
    )
    return AutomationCore(
        name=_name(cause, deployments[0].parameters["project"]),
        description=_DESCRIPTION,
        trigger=trigger(cause, notify, deployments),
        actions=[send],
    )


def _of_project(
    client: SyncPrefectClient, deployments: Sequence[DeploymentResponse], folder: str
) -> Iterator[Automation]:
    """The name is not enough: another project may have the same folder on its workers."""
    ours = {str(own.id) for own in deployments}
    for offset in count(0, _PAGE):
        page = client.read_automations(limit=_PAGE, offset=offset)
        for live in page:
            if not _NAME.fullmatch(live.name) or not (ids := watched(live.trigger)):
                continue
            is_named_so = live.name.endswith(f" ({folder})")
            # If it watches only ours under another folder's name, then the project has moved.
            if ids <= ours or (is_named_so and (ids & ours or _are_deleted(client, ids))):
                yield live
        if len(page) < _PAGE:
            return


def _are_deleted(client: SyncPrefectClient, deployments: set[str]) -> bool:
    ids = filters.DeploymentFilterId(any_=[UUID(own) for own in deployments])
    return not client.read_deployments(deployment_filter=filters.DeploymentFilter(id=ids), limit=1)
