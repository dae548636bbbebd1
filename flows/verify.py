"""Auditing a warehouse."""

from vaultflow.core.audit.verify import Verification, verify
from vaultflow.core.model.settings import Settings
from vaultflow.flows.actions import described, group_request
from vaultflow.flows.path import project_flow
from vaultflow.tasks.actions import run_as_task


@project_flow
@described
def verify_warehouse(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    settings: str | Settings | None = None,
) -> Verification:
    """Audit the tables of a group against its models. It fails if it finds a fault."""
    request = group_request(group, project, variables, environments)
    return run_as_task("verify", verify, request, settings)
