"""The update actions of a Hop workflow (`.hwf`), as the parameters of vaultflow's flows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vaultflow.core.convert import gates
from vaultflow.core.formats.hop.elements import Element, read_xml
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.formats.hop.pipeline import parameter_defaults
from vaultflow.core.model.base import Finding, Location, VaultflowError, warning
from vaultflow.core.model.settings import Settings, settings_from

GROUP_FLOW = "resource-group-update"

# By action type: the flow, and the option that names what it loads.
_UPDATES = {
    "UPDATE_RESOURCE_DEFINITION_GROUP": (GROUP_FLOW, "resourceDefinitionGroup"),
    "DATA_VAULT_UPDATE": ("data-vault-update", "dataVaultModelFile"),
    "BUSINESS_VAULT_UPDATE": ("business-vault-update", "businessVaultModelFile"),
    "DIMENSIONAL_UPDATE": ("dimensional-update", "dimensionalModelFile"),
}
_LAYER_SWITCHES = ("include_data_vault", "include_business_vault", "include_dimensional")
_WITHOUT_EFFECT = ("SPECIAL", "START", "SUCCESS", "DUMMY")
_INSTEAD = {
    gates.HARVEST: "Set harvest_sources, or run the deployment harvest-source-metadata.",
    gates.VALIDATE: "Set schema_gate, or run the deployment validate-resource-definitions.",
    gates.MEASURE: "Every update runs its tests; so does the deployment measure-data-quality.",
    gates.EVALUATE: "Give an update's deployment its disposition as the setting quality_gate.",
    "DIMENSIONAL_PUBLISH": "Run `vaultflow dm publish`.",
    "EXPORT_DATA_LINEAGE": "Run `vaultflow export lineage`.",
    "EXPORT_ARCHITECTURE": "Run `vaultflow export architecture`.",
    "BEGIN_VAULT_UPDATE": "A group update does this; so does begin_vault_update in your own flow.",
    "END_VAULT_UPDATE": "A group update does this; so does end_vault_update in your own flow.",
    "SQL": "Put its SQL in the setting before_sql or after_sql.",
}


@dataclass(frozen=True)
class Update:
    at: Location
    flow: str
    # A group's name, or a model's file.
    target: str | Path
    parameters: dict[str, Any]
    # The names of the other actions that have become its settings.
    includes: set[str]


def hop_option(name: str) -> str:
    """Hop's name for a setting or a parameter."""
    return re.sub(r"_(\w)", lambda found: found[1].upper(), name)


def read_workflow(path: Path, home: HopHome, notes: list[Finding]) -> list[Update]:
    """Adds to `notes` all that it leaves out."""
    root = read_xml(path, "workflow", home.variables)
    defaults = {name: value for name, value in parameter_defaults(root).items() if value}
    built_in = {"Internal.Workflow.Filename.Folder": str(path.parent)}
    root = Element(root.node, path, home.variables.with_values(defaults | built_in))
    actions, running = root.all("actions/action"), _reached(root)
    for action in actions:
        for name in root.variables.names_behind(action.text("loadDate")):
            defaults.pop(name, None)
    updates, runs = [], [action for action in actions if action.text("name") in running]
    for action in (action for action in runs if action.text("type") in _UPDATES):
        try:
            updates.append(_update(root, action, runs, defaults, home, notes))
        except VaultflowError as failure:
            problem = f"action '{action.text('name')}' is left out: {failure.problem}"
            notes.append(warning(failure.at or action.at, problem, failure.remedy))
    included = {name for update in updates for name in update.includes}
    for action in actions:
        kind, title = action.text("type"), f"action '{action.text('name')}'"
        if action.text("name") not in running:
            notes.append(warning(action.at, f"{title} is left out: no enabled hop leads to it"))
        elif kind in _UPDATES or action.text("name") in included:
            continue
        elif kind not in _WITHOUT_EFFECT:
            remedy = _INSTEAD.get(kind, "Keep it in Hop, or do it in a Prefect flow of your own.")
            notes.append(warning(action.at, f"{title} ({kind}) is left out", remedy))
        elif action.flag("repeat"):
            remedy = "Give the deployment a schedule in vaultflow.yaml."
            notes.append(warning(action.at, f"the repeat of {title} is left out", remedy))
    if len(updates) > 1:
        problem = f"its {len(updates)} updates are deployments of their own, in no order"
        notes.append(warning(root.at, problem, "To load them in turn, list the models in a group."))
    return updates


def _reached(root: Element) -> set[str]:
    actions = root.all("actions/action")
    starts = {a.text("name") for a in actions if a.text("type") in ("SPECIAL", "START")}
    return gates.following(root, starts or {action.text("name") for action in actions})


def _update(
    root: Element,
    action: Element,
    running: list[Element],
    variables: dict[str, str],
    home: HopHome,
    notes: list[Finding],
) -> Update:
    flow, option = _UPDATES[action.text("type")]
    title = f"action '{action.text('name')}'"
    named = action.variables.expand(action.required(option, title), action.at)
    is_group = flow == GROUP_FLOW
    parameters: dict[str, Any] = {
        name: False
        for name in _LAYER_SWITCHES
        if is_group and not action.flag(hop_option(name), True)
    }
    if action.flag("doNotUpdateTargetDatabase"):
        parameters["do_not_update_target_database"] = True
    if tables := action.expanded("selectedTableNames"):
        parameters["selected_table_names"] = [n.strip() for n in tables.split(",") if n.strip()]
    around = gates.Gates(root, action, named if is_group else None, notes).read(running)
    if variables := variables | around.variables:
        parameters["variables"] = variables
    if settings := dict(_settings(action, notes)) | around.settings:
        settings_from(settings)
        parameters["settings"] = settings
    if action.text("loadDate"):
        remedy = "Each run takes its own start time. For one run, give --load-date."
        problem = f"the load date of {title} is left out"
        notes.append(warning(action.place_of("loadDate"), problem, remedy))
    target = named if is_group else home.model_path(named, action.at)
    return Update(action.at, flow, target, parameters, around.taken)


def _settings(action: Element, notes: list[Finding]) -> Iterator[tuple[str, Any]]:
    for name, field in Settings.model_fields.items():
        if not action.text(option := hop_option(name)):
            continue
        value: Any = action.text(option).replace(
            "${Internal.Workflow.Filename.Folder}", str(action.file.parent)
        )
        if field.annotation in (bool, bool | None):
            value = action.flag(option)
        elif field.annotation in (int, int | None):
            value = action.integer(option)
            if action.variables.names_behind(text := action.text(option)):
                problem = f"{text} is written as its present value: {name} takes no variable"
                notes.append(warning(action.place_of(option), problem))
        if value != field.default:
            yield name, value
