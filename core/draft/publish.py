"""Writing a draft without losing anyone's edits. No database is touched."""

import hashlib
from pathlib import Path

from vaultflow.core.draft.hdm import draft_xml
from vaultflow.core.draft.star import Decision, draft_star
from vaultflow.core.export import markdown
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.vault import open_vault
from vaultflow.core.model.base import Value, VaultflowError
from vaultflow.core.model.tables import Layer
from vaultflow.core.model.vault import Hub
from vaultflow.core.model.vault_checks import check_structure


class PublishResult(Value):
    output: str
    decisions: list[Decision]
    to_review: list[str]

    def markdown(self) -> str:
        rows = ({"origin": d.origin, "became": d.became, "why": d.why} for d in self.decisions)
        review = "\n".join(f"- {markdown.escape(line)}" for line in self.to_review) or "Nothing."
        title = f"# Draft {markdown.escape(Path(self.output).name)}"
        return "\n\n".join([title, markdown.table(rows), "## To review", review]) + "\n"


def publish(
    project: Project, model: str, output: str | None, *, bridges: bool, overwrite: bool
) -> PublishResult:
    source = project.model_file(model)
    target = project.home.path(output) if output else source.with_name(f"{source.stem}-draft.hdm")
    for path, layer in ((source, Layer.DATA_VAULT), (target, Layer.DIMENSIONAL)):
        if path.suffix.lower() != layer.suffix:
            problem = f"{path.name} is not a {layer.label} model"
            raise VaultflowError(problem, f"Name a file that ends in {layer.suffix}.")
    vault = open_vault(project, source)
    findings = (finding for table in vault.tables for finding in check_structure(vault, table))
    if fault := next((f for f in (*vault.remarks, *findings) if f.is_error), None):
        raise VaultflowError(fault.problem, fault.remedy, fault.at)
    if not any(isinstance(table, Hub) for table in vault.tables):
        raise VaultflowError("the model has no hub", "Publish a model with hubs.", vault.at)
    connection = project.connection(vault.settings.target)
    draft = draft_star(vault, target, connection.name_case if connection else None, bridges=bridges)
    if target.exists() and not overwrite and not _is_untouched(target.read_bytes()):
        raise VaultflowError(
            f"{target} has been edited, or is not a draft",
            "Name another output, or replace it with overwrite (--overwrite).",
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_name(f".{target.name}.new")
    unfinished.write_bytes(_sealed(draft_xml(draft.model).encode()))
    unfinished.replace(target)
    return PublishResult(output=str(target), decisions=draft.decisions, to_review=draft.to_review)


def _sealed(content: bytes) -> bytes:
    seal = hashlib.sha256(content).hexdigest()[:16]
    return f"<!-- vaultflow draft {seal} -->\n".encode() + content


def _is_untouched(content: bytes) -> bool:
    content = content.replace(b"\r\n", b"\n")  # Version control may have changed those.
    return content == _sealed(content.partition(b"\n")[2])
