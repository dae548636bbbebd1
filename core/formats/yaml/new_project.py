"""Writing a new YAML project, whole or not at all."""

import shutil
import uuid
from pathlib import Path

from vaultflow.core.formats.yaml.files import FEEDS_FOLDER, OPTIONS_FILE
from vaultflow.core.formats.yaml.schema import SCHEMAS_FOLDER, editor_line, schema_files
from vaultflow.core.formats.yaml.writing import Comments, to_yaml
from vaultflow.core.model.base import Value, VaultflowError
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.project.options import ProjectOptions
from vaultflow.core.model.tables import Model


class NewProject:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        if self.folder.exists() and (not self.folder.is_dir() or any(self.folder.iterdir())):
            problem = f"{folder} is in use, and nothing is overwritten"
            raise VaultflowError(problem, "Name a new or empty folder.")
        self.files: dict[Path, str] = {
            self.folder / ".gitignore": "*.duckdb\n*.duckdb.wal\nwork/\n"
        }

    def add_options(self, options: ProjectOptions, comments: Comments | None = None) -> None:
        self._add("project", self.folder / OPTIONS_FILE, options, comments)

    def add_feed(self, feed: Feed, comments: Comments | None = None) -> None:
        if Path(feed.name).name != feed.name:
            problem = f"the feed '{feed.name}' has a name that no file can have"
            raise VaultflowError(problem, "Rename it.", feed.at)
        self._add("feed", self.folder / FEEDS_FOLDER / f"{feed.name}.yaml", feed, comments)

    def add_model(self, model: Model, comments: Comments | None = None) -> None:
        self._add(model.layer, model.path, model, comments)

    def _add(self, kind: str, file: Path, value: Value, comments: Comments | None) -> None:
        text = to_yaml(value, comments, named=isinstance(value, Feed))
        self.files[file] = editor_line(kind, file, self.folder) + text

    def write(self) -> None:
        staging = self.folder / f".{uuid.uuid4().hex}"
        try:
            for file, text in (self.files | schema_files(self.folder / SCHEMAS_FOLDER)).items():
                staged = staging / file.relative_to(self.folder)
                staged.parent.mkdir(parents=True, exist_ok=True)
                with staged.open("x", encoding="utf-8") as stream:
                    stream.write(text)
            for entry in staging.iterdir():
                entry.rename(self.folder / entry.name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
