"""Auditing a warehouse."""

from vaultflow.core.audit.verify import verify
from vaultflow.flows.actions import action_flow

verify_warehouse = action_flow(__name__, "verify_warehouse", verify, task="verify")
