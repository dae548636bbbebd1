"""Asking for a fact's write mode, with the lines to paste."""

from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.dimensional.tables import Fact, PeriodicSnapshot, same_name
from vaultflow.core.model.tables import is_yaml

_SOURCES = {
    "replace": "complete: mirror it",
    "grow": "complete, and never loses a row: refuse a batch that does",
    "merge": "the truth for the keys that it names: replace those",
    "append": "new rows only: insert them",
}


def missing_mode(fact: Fact) -> Finding:
    return error(fact.at, f"{fact} names no write_mode", mode_choices(fact))


def mode_choices(fact: Fact) -> str:
    """The modes that the fact does not have, as its own file would say them."""
    key = f"[{', '.join(_likely_key(fact))}]"
    if is_yaml(fact.at.file):
        place = "in the table"
        lines = {mode: f"write_mode: {mode}" for mode in _SOURCES}
        lines["merge"] += f"\n    merge_key: {key}"
    else:
        place = f"in its SQL (or as write_mode and key under tables.{fact.name} in vaultflow.yaml)"
        lines = {mode: f"-- vaultflow: {mode}" for mode in _SOURCES}
        lines["merge"] += f" key: {key}"
    offers = (
        f"  If it is {source}\n    {lines[mode]}"
        for mode, source in _SOURCES.items()
        if mode != fact.write_mode
    )
    return "\n".join([f"Say what its source delivers, {place}.", *offers])


def _likely_key(fact: Fact) -> list[str]:
    """An example of a merge key: the fact's day, or else its degenerate dimensions."""
    if isinstance(fact, PeriodicSnapshot):
        return [fact.snapshot_date]
    days = [role for role in fact.roles if role.date_key]
    days.sort(key=lambda role: not same_name(role.field, fact.lookup_date_field))
    if days:
        return [days[0].column]
    return [*fact.degenerates] or ["COLUMN"]
