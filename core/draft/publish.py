"""Writing a draft without losing anyone's edits. No database is touched."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from vaultflow.core.actions import markdown
from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import ActionResult
from vaultflow.core.compile.vault.checks import check_structure
from vaultflow.core.draft.hdm import draft_xml
from vaultflow.core.draft.queries import Spelling
from vaultflow.core.draft.sketch import Decision, Sketch
from vaultflow.core.draft.star import bus_matrix, draft_star
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.registry import written_for
from vaultflow.core.formats.project import Project, model_class
from vaultflow.core.formats.resolve.vault import open_vault
from vaultflow.core.formats.yaml.schema import SCHEMAS_FOLDER, editor_line
from vaultflow.core.formats.yaml.writing import to_yaml
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import BusinessSettings
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.tables import Layer, Model, is_yaml, model_stem
from vaultflow.core.model.variables import literal
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub

_HISTORY_NOTE = "The history of each dimension's hub, which the draft star beside this file reads."


class PublishResult(ActionResult):
    output: str
    # The Business Vault model that the star reads, if the draft has one.
    history: str | None
    decisions: list[Decision]
    # For each fact, how many roles each dimension has in it.
    bus_matrix: dict[str, dict[str, int]]
    to_review: list[str]

    @property
    def headline(self) -> str:
        return f"Wrote {self.output}, with {len(self.to_review)} points to review"

    def bus_rows(self) -> list[list[str]]:
        """A row for each dimension, since there are fewer facts to stand side by side."""
        rows: dict[str, list[str]] = {}
        for roles in self.bus_matrix.values():
            for dimension, count in roles.items():
                mark = {0: "", 1: "x"}.get(count, f"x {count}")
                rows.setdefault(dimension, [dimension]).append(mark)
        return list(rows.values())

    def markdown(self) -> str:
        rows = ({"origin": d.origin, "became": d.became, "why": d.why} for d in self.decisions)
        review = "\n".join(f"- {markdown.escape(line)}" for line in self.to_review) or "Nothing."
        parts = [f"# Draft {markdown.escape(Path(self.output).name)}", markdown.table(rows)]
        if self.bus_matrix:
            parts += ["## Bus matrix", markdown.grid(["", *self.bus_matrix], self.bus_rows())]
        return "\n\n".join([*parts, "## To review", review]) + "\n"


def publish(
    project: Project, model: str, output: str | None, *, bridges: bool, overwrite: bool
) -> PublishResult:
    source = project.model_file(model)
    suffix = Layer.DIMENSIONAL.yaml_suffix if is_yaml(source) else Layer.DIMENSIONAL.suffix
    usual = source.with_name(f"{model_stem(source)}-draft{suffix}")
    target = project.home.path(output) if output else usual
    for path, layer in ((source, Layer.DATA_VAULT), (target, Layer.DIMENSIONAL)):
        if Layer.of(path) is not layer:
            problem = f"{path.name} is not a {layer.label} model"
            raise VaultflowError(
                problem, f"Name a file that ends in {' or '.join(layer.suffixes)}."
            )
    vault = open_vault(project, source)
    findings = (finding for table in vault.tables for finding in check_structure(vault, table))
    if fault := next((f for f in (*vault.remarks, *findings) if f.is_error), None):
        raise VaultflowError(fault.problem, fault.remedy, fault.at)
    if not any(isinstance(table, Hub) for table in vault.tables):
        raise VaultflowError("the model has no hub", "Publish a model with hubs.", vault.at)
    history = target.with_name(model_stem(target) + Layer.BUSINESS_VAULT.yaml_suffix)
    sketch = draft_star(_spelling(project, vault, target, history), target, bridges=bridges)
    star = DimensionalModel(
        name=model_stem(target), at=sketch.at, settings=sketch.settings, tables=tuple(sketch.tables)
    )
    review = [f"DECIDE: {line}" for line in sketch.to_review]
    texts = {target: _as_yaml(project, star, review) if is_yaml(target) else draft_xml(star)}
    if sketch.histories:
        texts[history] = _as_yaml(project, _history_model(sketch, history), [_HISTORY_NOTE])
    for file in texts:
        if file.exists() and not overwrite and not _is_untouched(file):
            raise VaultflowError(
                f"{file} has been edited, or is not a draft",
                "Name another output, or replace it with overwrite (--overwrite).",
            )
    write_files({file: _sealed(text.encode(), file) for file, text in texts.items()})
    if is_yaml(target) and history not in texts and history.exists() and _is_untouched(history):
        history.unlink()  # Of an earlier draft.
    return PublishResult(
        output=str(target),
        history=str(history) if sketch.histories else None,
        decisions=sketch.decisions,
        bus_matrix=bus_matrix(sketch),
        to_review=sketch.to_review,
    )


def _spelling(project: Project, vault: VaultModel, target: Path, history: Path) -> Spelling:
    own = {path.resolve() for path in (vault.path, target, history)}
    others: set[str] = set()
    for path in {*project.model_files(), *project.grouped_paths()}:
        with suppress(VaultflowError):  # A broken model fails its own check.
            if path.resolve() not in own:
                others |= _table_names(project.read(path, model_class(path)))
    connection = project.connections.find(vault.settings.target)
    return Spelling(
        vault,
        project.written(vault.path, VaultModel),
        _dialect(project, vault.settings.target),
        connection.name_case if connection else None,
        has_templates=is_yaml(target),
        other_tables=others,
    )


def _table_names(model: Model) -> set[str]:
    tables = [*model.tables, *(model.status_tables if isinstance(model, VaultModel) else ())]
    return {name.lower() for table in tables for name in (table.name, table.table_name)}


def _history_model(sketch: Sketch, path: Path) -> BusinessModel:
    return BusinessModel(
        name=model_stem(path),
        at=Location(file=path),
        settings=BusinessSettings(target=sketch.settings.target),
        vault=literal(Path(os.path.relpath(sketch.sql.vault.path, path.parent)).as_posix()),
        tables=tuple(sketch.histories.values()),
    )


def _dialect(project: Project, target: str) -> Dialect:
    """The target's address may not be known here."""
    backend = ""
    with suppress(VaultflowError):
        backend = project.address(target, None).url.backend
    return written_for(backend)


def _as_yaml(project: Project, model: Model, comments: list[str]) -> str:
    path = model.path
    has_schemas = (project.folder / SCHEMAS_FOLDER).is_dir() and path.is_relative_to(project.folder)
    first = editor_line(model.layer, path, project.folder) if has_schemas else ""
    return first + to_yaml(model, {(): comments})


def _sealed(content: bytes, file: Path) -> bytes:
    seal = f"vaultflow draft {hashlib.sha256(content).hexdigest()[:16]}"
    return (f"# {seal}\n" if is_yaml(file) else f"<!-- {seal} -->\n").encode() + content


def _is_untouched(file: Path) -> bool:
    content = file.read_bytes().replace(b"\r\n", b"\n")  # Version control may have changed those.
    return content == _sealed(content.partition(b"\n")[2], file)
