"""The options that commands share, and what they ask of a project."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from vaultflow.cli.errors import WrongCall, blaming_the_call
from vaultflow.cli.screen import Screen
from vaultflow.core.formats.project import Project
from vaultflow.core.model.settings import settings_from

Group = Annotated[
    str | None, Parameter(help="The group's name. Default: the project's only group.")
]
Report = Annotated[str | None, Parameter(help="Also write the result to this .md or .html file.")]
Tables = Annotated[
    list[str] | None, Parameter(name="--table", alias="-t", help="Only this table. Repeatable.")
]
Feeds = Annotated[list[str] | None, Parameter(name="--feed", help="Only this feed. Repeatable.")]
LoadDate = Annotated[
    str | None, Parameter(help="The date of the rows written, in ISO 8601. Default: now.")
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ProjectOptions:
    project: Annotated[
        str, Parameter(alias="-p", help="The project's folder. Default: the current one.")
    ] = "."
    var: Annotated[
        list[str], Parameter(help="NAME=VALUE, which beats the project's own. Repeatable.")
    ] = field(default_factory=list)
    env: Annotated[
        list[str], Parameter(help="An environment file, or its name in environments/. Repeatable.")
    ] = field(default_factory=list)
    json: Annotated[bool, Parameter(help="Print the result as JSON.")] = False
    verbose: Annotated[bool, Parameter(alias="-v", help="Print Prefect's whole log.")] = False

    def screen(self) -> Screen:
        return Screen(as_json=self.json, verbose=self.verbose)

    def variables(self) -> dict[str, str]:
        return _pairs(self.var, "--var")

    def environments(self) -> list[str]:
        """A file named from the current folder is found by a run that starts elsewhere too."""
        return [
            str(Path(name).resolve())
            if Path(name).is_file() and not Path(self.project, name).is_file()
            else name
            for name in self.env
        ]

    def open_project(self) -> Project:
        with blaming_the_call():
            return Project(self.project, self.variables(), self.environments())


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Options(ProjectOptions):
    settings: Annotated[
        list[str],
        Parameter(help="An UpdateSettings block's name, or FIELD=VALUE (repeatable), or JSON."),
    ] = field(default_factory=list)

    def chosen_settings(self) -> str | dict[str, Any]:
        """A block's name, or valid fields."""
        names = [item for item in self.settings if "=" not in item and not item.startswith("{")]
        if names and len(self.settings) > 1:
            problem = "--settings takes either one block's name or fields"
            raise WrongCall(problem, "Write each field as FIELD=VALUE, or put them in the block.")
        if names:
            return names[0]
        fields: dict[str, Any] = {}
        blocks: dict[str, str] = {}
        for item in self.settings:
            for key, value in _fields(item).items():
                if key.startswith("connections."):
                    blocks[key.removeprefix("connections.")] = value
                else:
                    fields[key] = value
        with blaming_the_call():
            if blocks:
                fields["connections"] = settings_from(fields).connections | blocks
            return settings_from(fields).model_dump(exclude_unset=True)

    def parameters(self) -> dict[str, Any]:
        """The flow parameters that these options set, but for the project."""
        given = {
            "variables": self.variables(),
            "environments": self.environments(),
            "settings": self.chosen_settings(),
        }
        return {name: value for name, value in given.items() if value}


def parse_load_date(text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        remedy = "Write it as 2025-03-31, 2025-03-31T02:00:00 or 2025-03-31T02:00:00+02:00."
        raise WrongCall(f"--load-date '{text}' is not an ISO 8601 date", remedy) from None


def _fields(item: str) -> dict[str, Any]:
    if not item.startswith("{"):
        return _pairs([item], "--settings")
    try:
        return dict(json.loads(item))
    except ValueError as failure:
        remedy = "Correct it, or write each field as FIELD=VALUE."
        raise WrongCall(f"--settings is not valid JSON: {failure}", remedy) from None


def _pairs(items: list[str], option: str) -> dict[str, str]:
    parts = [item.partition("=") for item in items]
    if not all(name and equals for name, equals, _ in parts):
        # What was given is not repeated, since it may be a password.
        raise WrongCall(f"{option} takes NAME=VALUE", "Put a name and = before the value.")
    return {name: value for name, _, value in parts}
