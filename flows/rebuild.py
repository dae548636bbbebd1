"""Making Business Vault and mart tables anew."""

from vaultflow.core.repair.rebuild.rebuilding import rebuild
from vaultflow.flows.actions import action_flow

rebuild_tables = action_flow(__name__, "rebuild_tables", rebuild, task="rebuild")
