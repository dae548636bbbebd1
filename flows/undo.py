"""Undoing a load."""

from vaultflow.core.repair.undo.undoing import undo
from vaultflow.flows.actions import action_flow

undo_load = action_flow(__name__, "undo_load", undo, task="undo")
