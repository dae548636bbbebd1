"""What a project has to run: its groups and its model files."""

from pathlib import Path

from vaultflow.core.formats.project import Project


def model_files(project: Project) -> list[Path]:
    """Those that a group lists, and those under the project's folder."""
    return sorted({*project.model_files(), *project.grouped_paths()})


def relative(project: Project, path: Path) -> str:
    inside = path.is_relative_to(project.folder)
    return (path.relative_to(project.folder) if inside else path).as_posix()
