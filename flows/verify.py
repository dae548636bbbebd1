"""Auditing a warehouse."""

from vaultflow.core.audit.verify import Verification, verify
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.flows.actions import described, group_request, publish_artifact, reading
from vaultflow.flows.path import project_flow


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
    with reading(group_request(group, project, variables, environments), settings) as run:
        result = verify(run)
        publish_artifact("verify", run.result.subject, run.mask(result.markdown()))
        if result.faults:
            raise VaultflowError("\n".join([result.summary, *map(str, result.faults)]))
    return result
