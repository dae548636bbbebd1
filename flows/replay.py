"""Offering rejected rows to their tables again."""

from vaultflow.core.repair.replay import replay
from vaultflow.flows.actions import action_flow

replay_rejects = action_flow(__name__, "replay_rejects", replay, task="replay")
