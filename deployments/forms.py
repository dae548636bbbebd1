"""The form that Prefect's UI shows for a deployment's run, which is its parameters' JSON Schema.

The server also checks each new run against it. So the form offers names, and refuses none.
"""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from prefect import Flow
from prefect.utilities.callables import ParameterSchema

from vaultflow.core.formats.environments import environment_names
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Layer, Model
from vaultflow.core.model.vault.tables import Hub
from vaultflow.core.run.layers import open_model
from vaultflow.flows.parameters import Parameters

Schema = dict[str, Any]

_NULL = {"type": "null"}
# Their flows have defaults for them only to refuse those in words of their own.
_REQUIRED = {
    "rebuild-tables": ["tables"],
    "erase-person": ["hub", "keys"],
    "accept-source-changes": ["feed"],
    "tag-catalog-version": ["tag"],
}
# These come after a flow's own. The UI has no headings, so a title begins with its group.
_GROUPS = {
    "load_date": "One run",
    "allow_deletes": "One run",
    "do_not_update_target_database": "Structure",
    "reread": "Incremental feeds",
    "read_from": "Incremental feeds",
    "read_to": "Incremental feeds",
    "variables": None,
    "settings": None,
}
_TABS = {
    "settings": ("Saved block", "Fields", "Default"),
    "read_from": ("Time", "Number", "Default"),
    "read_to": ("Time", "Number", "Default"),
}


def run_form(project: Project, flow: Flow[..., Any], fixed: Parameters) -> ParameterSchema:
    """The flow's parameters, without the `fixed` ones."""
    form = deepcopy(flow.parameters)
    form.required = _REQUIRED.get(flow.name, [])
    names = [name for name in form.properties if name not in fixed and name not in _GROUPS]
    names.sort(key=lambda name: name not in form.required)
    names += [name for name in _GROUPS if name in form.properties]
    form.properties = {name: form.properties[name] for name in names}
    for position, (name, field) in enumerate(form.properties.items()):
        group = _GROUPS.get(name)
        field.update(position=position, title=f"{group}: {name}" if group else name)
        _simplify(field)
        for tab, title in zip(field.get("anyOf", ()), _TABS.get(name, ()), strict=False):
            tab["title"] = title
        if name in form.required:
            field.pop("default", None)
            field["minItems" if field["type"] == "array" else "minLength"] = 1
        if offered := _offered(project, flow.name, fixed, name):
            _offer(field, offered, required=name in form.required)
    for definition in (form.definitions or {}).values():
        for field in definition.get("properties", {}).values():
            _simplify(field)
    return form


def _simplify(field: Schema) -> None:
    """Show an empty input, and not a tab that says None.

    Prefect lets an optional field be null if it has one type and no default.
    """
    if field.get("default", "") is not None:
        return
    del field["default"]
    kinds = [kind for kind in field.get("anyOf", ()) if kind != _NULL]
    if len(kinds) != 1 or "type" not in kinds[0] or "enum" in kinds[0]:
        return
    if kinds[0]["type"] == "boolean":  # A switch would show "not given" as off.
        field["anyOf"] = [_NULL | {"title": "Default"}, kinds[0] | {"title": "On or off"}]
    else:
        del field["anyOf"]
        field.update(kinds[0])


def _offer(field: Schema, names: Sequence[str], *, required: bool) -> None:
    """One tab to pick from, and one for any other name, such as that of a table added since."""
    typed = {key: field.pop(key) for key in field.keys() - {"title", "description", "position"}}
    listed = {"type": "string", "enum": list(names)}
    picked = typed | ({"items": listed} if typed["type"] == "array" else listed)
    field["anyOf"] = [picked | {"title": "Pick"}, typed | {"title": "Type"}]
    if not required:
        field["anyOf"].append(_NULL | {"title": "Default"})


def _offered(project: Project, flow: str, fixed: Parameters, name: str) -> list[str]:
    if name == "environments":
        return environment_names(project.folder)
    if name not in ("selected_table_names", "tables", "hub", "feed", "feeds"):
        return []
    models = _models(project, fixed)
    if name in ("feed", "feeds"):
        return sorted({feed for model in models for feed in model.feeds})
    if flow == "rebuild-tables":
        models = [model for model in models if model.layer is not Layer.DATA_VAULT]
    tables = [table for model in models for table in model.tables if model.owns(table)]
    names = sorted({table.name for table in tables if name != "hub" or isinstance(table, Hub)})
    if name == "selected_table_names" or flow == "rebuild-tables":
        return [*names, *(f"{table}+" for table in names)]
    return names


def _models(project: Project, fixed: Parameters) -> list[Model]:
    """A broken model offers nothing, and is reported by its own check or run."""
    with suppress(VaultflowError):
        if "model" in fixed:
            return [open_model(project, project.model_file(fixed["model"]))]
        paths = project.group_paths(project.group(fixed["group"]))
        return [open_model(project, path) for path in paths]
    return []
