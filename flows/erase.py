"""Erasing a person."""

from prefect.client.orchestration import get_client
from prefect.context import FlowRunContext
from pydantic import SecretStr

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.repair.erase.erasing import erase
from vaultflow.flows.actions import action_flow
from vaultflow.flows.parameters import Parameters

# What Prefect stores of a key that a call has given it as a secret.
_HIDDEN = str(SecretStr("key"))


def _forget_keys(parameters: Parameters) -> None:
    """The server has stored the keys of a deployment's run before that began."""
    keys = [key.get_secret_value() for key in parameters.get("keys") or ()]
    if _HIDDEN in keys:
        raise VaultflowError("this run's keys were not kept", "Start a new run, with the keys.")
    context = FlowRunContext.get()
    if context and context.flow_run and keys:
        with get_client(sync_client=True) as client:
            stored = client.read_flow_run(context.flow_run.id).parameters
            hidden = stored | {"keys": [_HIDDEN] * len(keys)}
            if hidden != stored:
                client.update_flow_run(context.flow_run.id, parameters=hidden)


erase_person = action_flow(__name__, "erase_person", erase, task="erase", first=_forget_keys)
