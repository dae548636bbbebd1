"""Writing a draft without losing anyone's edits. No database is touched."""

import hashlib
from contextlib import suppress
from pathlib import Path

from vaultflow.core.actions import markdown
from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import ActionResult
from vaultflow.core.compile.vault.checks import check_structure
from vaultflow.core.draft.hdm import draft_xml
from vaultflow.core.draft.queries import Queries
from vaultflow.core.draft.star import Decision, Draft
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.registry import written_for
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.vault import open_vault
from vaultflow.core.formats.yaml.schema import SCHEMAS_FOLDER, editor_line
from vaultflow.core.formats.yaml.writing import to_yaml
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Layer, is_yaml, model_stem
from vaultflow.core.model.vault.tables import Hub


class PublishResult(ActionResult):
    output: str
    decisions: list[Decision]
    to_review: list[str]

    @property
    def headline(self) -> str:
        return f"Wrote {self.output}, with {len(self.to_review)} points to review"

    def markdown(self) -> str:
        rows = ({"origin": d.origin, "became": d.became, "why": d.why} for d in self.decisions)
        review = "\n".join(f"- {markdown.escape(line)}" for line in self.to_review) or "Nothing."
        title = f"# Draft {markdown.escape(Path(self.output).name)}"
        return "\n\n".join([title, markdown.table(rows), "## To review", review]) + "\n"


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
    connection = project.connections.find(vault.settings.target)
    name_case = connection.name_case if connection else None
    queries = Queries(vault, _dialect(project, vault.settings.target), name_case)
    draft = Draft(queries, target, bridges=bridges)
    if target.exists() and not overwrite and not _is_untouched(target):
        raise VaultflowError(
            f"{target} has been edited, or is not a draft",
            "Name another output, or replace it with overwrite (--overwrite).",
        )
    text = _as_yaml(project, draft) if is_yaml(target) else draft_xml(draft.model)
    write_files({target: _sealed(text.encode(), target)})
    return PublishResult(output=str(target), decisions=draft.decisions, to_review=draft.to_review)


def _dialect(project: Project, target: str) -> Dialect:
    """The target's address may not be known here."""
    backend = ""
    with suppress(VaultflowError):
        backend = project.address(target, None).url.backend
    return written_for(backend)


def _as_yaml(project: Project, draft: Draft) -> str:
    path = draft.model.path
    has_schemas = (project.folder / SCHEMAS_FOLDER).is_dir() and path.is_relative_to(project.folder)
    first = editor_line(Layer.DIMENSIONAL, path, project.folder) if has_schemas else ""
    return first + to_yaml(draft.model, {(): [f"DECIDE: {line}" for line in draft.to_review]})


def _sealed(content: bytes, file: Path) -> bytes:
    seal = f"vaultflow draft {hashlib.sha256(content).hexdigest()[:16]}"
    return (f"# {seal}\n" if is_yaml(file) else f"<!-- {seal} -->\n").encode() + content


def _is_untouched(file: Path) -> bool:
    content = file.read_bytes().replace(b"\r\n", b"\n")  # Version control may have changed those.
    return content == _sealed(content.partition(b"\n")[2], file)
