"""What a project has to run: its groups and its model files."""

from contextlib import suppress
from pathlib import Path

from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Layer

SUFFIXES = {layer.suffix for layer in Layer}


def grouped_models(project: Project) -> list[Path]:
    paths: list[Path] = []
    for name in project.group_names():
        with suppress(VaultflowError):  # The group's own check or run reports it.
            paths += project.group_paths(project.group(name))
    return list(dict.fromkeys(paths))


def model_files(project: Project) -> list[Path]:
    """Those that a group lists, and those under the project's folder but outside hidden ones."""
    found = {
        path
        for path in project.folder.rglob("*.[hH]*")
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(project.folder).parts)
    }
    return sorted(found.union(grouped_models(project)))


def relative(project: Project, path: Path) -> str:
    inside = path.is_relative_to(project.folder)
    return (path.relative_to(project.folder) if inside else path).as_posix()
