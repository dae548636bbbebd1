"""What a project has to run: its groups and its model files."""

from contextlib import suppress
from pathlib import Path

from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError


def grouped_models(project: Project) -> list[Path]:
    paths: list[Path] = []
    for name in project.groups.names():
        with suppress(VaultflowError):  # The group's own check or run reports it.
            paths += project.group_paths(project.group(name))
    return list(dict.fromkeys(paths))


def model_files(project: Project) -> list[Path]:
    """Those that a group lists, and those under the project's folder."""
    return sorted({*project.model_files(), *grouped_models(project)})


def relative(project: Project, path: Path) -> str:
    inside = path.is_relative_to(project.folder)
    return (path.relative_to(project.folder) if inside else path).as_posix()
