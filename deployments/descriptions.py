"""What Prefect's UI says of a deployment: its description and its tags."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prefect import Flow

from vaultflow.core.actions.markdown import escape
from vaultflow.flows.parameters import Parameters
from vaultflow.tasks.artifacts import artifact_key
from vaultflow.tasks.run_names import short_environments

TAG = "vaultflow"

_ASK_FIRST = "A run only shows what would change, unless you switch on `confirm`."
_RETRY = "If a run fails, remove the cause and choose **Retry** on that run."
# By flow: the tag of its purpose, and what it does to `{it}`, a group or a model.
_TEXTS = {
    "resource-group-update": (
        "load",
        f"Loads {{it}}: its Data Vault, then its Business Vault, then its marts. {_RETRY}",
    ),
    "data-vault-update": ("load", f"Loads the Data Vault {{it}}, and nothing after it. {_RETRY}"),
    "business-vault-update": (
        "load",
        f"Loads the Business Vault {{it}} from what the Data Vault holds now. {_RETRY}",
    ),
    "dimensional-update": (
        "load",
        f"Loads the dimensional {{it}} from what its sources hold now. {_RETRY}",
    ),
    "verify-warehouse": (
        "check",
        "Audits the tables of {it} against its models, and fails if it finds a fault. "
        "It changes nothing.",
    ),
    "measure-data-quality": (
        "check",
        "Runs the data tests of {it}, and fails if one would stop a load. It loads nothing.",
    ),
    "validate-resource-definitions": (
        "check",
        "Compares the sources of {it} with their feeds, and fails if one has changed in a way "
        "that would hurt a load.",
    ),
    "undo-load": (
        "repair",
        f"Takes back the newest load of {{it}}, for example after a bad delivery. {_ASK_FIRST}",
    ),
    "rebuild-tables": (
        "repair",
        "Makes Business Vault and mart tables of {it} anew, for example after their rules have "
        f"changed. {_ASK_FIRST}",
    ),
    "erase-person": (
        "repair",
        "Erases a person's personal fields from the tables of {it}, and keeps them out of later "
        f"loads. That cannot be undone. {_ASK_FIRST}",
    ),
    "replay-rejects": (
        "repair",
        f"Offers the rejected rows of {{it}} to their tables again. {_ASK_FIRST}",
    ),
    "harvest-source-metadata": (
        "catalog",
        "Records the present columns and keys of the sources of {it}, and what has changed.",
    ),
    "accept-source-changes": (
        "catalog",
        "Writes the changes of a source of {it}, such as a new column, into its feed's file. "
        "`dry_run` only shows them.",
    ),
    "tag-catalog-version": (
        "catalog",
        "Keeps the feeds of {it} as they are now under a tag, to compare with later.",
    ),
    "list-catalog-versions": ("catalog", "Lists the tagged versions in the catalog of {it}."),
    "export-lineage": (
        "export",
        "Writes or sends OpenLineage events for the tables and columns of {it}.",
    ),
    "export-architecture": ("export", "Draws {it} as Draw.io and Mermaid diagrams."),
    "export-docs": (
        "export",
        "Writes a site for analysts about {it}, with a page for each table, the bus matrix and "
        "the diagrams.",
    ),
    "export-dbt-sources": (
        "export",
        "Writes a `sources.yml` with which a dbt project can read the tables of {it}.",
    ),
    "dimensional-publish": (
        "draft",
        "Writes a draft star from the Data Vault {it}, for you to edit. It touches no database.",
    ),
}


def description(flow: Flow[..., Any], parameters: Parameters) -> str:
    """In Markdown."""
    purpose, text = _TEXTS[flow.name]
    kind, name = _target(parameters)
    paragraphs = [text.format(it=f"{kind} **{escape(name)}**")]
    if purpose in ("load", "repair"):
        # Relative to the deployment's page, so it holds on any port, behind a proxy and in Cloud.
        link = f"../../artifacts/key/{artifact_key('overview', _subject(parameters))}"
        paragraphs.append(f"[Was the last load normal? Open the {kind}'s page.]({link})")
    where = f"The project is in {escape(parameters['project'])}."
    if environments := parameters.get("environments"):
        where += f" Its environment is {escape(', '.join(environments))}, unless a run has another."
    return "\n\n".join([*paragraphs, where])


def is_docstring(text: str | None) -> bool:
    """Prefect describes a deployment by its flow's docstring, until someone writes another."""
    return not text or bool(re.fullmatch(r"[^\n]+\n\nArgs:(\n {4}[^\n]+)+\s*", text))


def tags(flow: Flow[..., Any], parameters: Parameters) -> Iterator[str]:
    kind, _ = _target(parameters)
    yield from (TAG, _TEXTS[flow.name][0], f"{kind}:{_subject(parameters)}")
    yield from (f"env:{name}" for name in short_environments(parameters.get("environments") or ()))


def _subject(parameters: Parameters) -> str:
    """As its runs call their group or model."""
    return parameters.get("group") or Path(parameters["model"]).name


def _target(parameters: Parameters) -> tuple[str, str]:
    kind = "group" if parameters.get("group") else "model"
    return kind, parameters[kind]
