"""A group's tables as the sources of a dbt project."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.actions.scope import Scope
from vaultflow.core.engines.registry import written_for
from vaultflow.core.export.lineage import distinct_file_names, gaps
from vaultflow.core.export.places import learn_secrets, stored_name, usual_schema
from vaultflow.core.formats.yaml.writing import dump
from vaultflow.core.lineage.descriptions import Meanings
from vaultflow.core.lineage.nodes import Node
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.state import Run

_HEADING = "Written by `vaultflow export dbt-sources`, which will replace this file."


class DbtSourcesResult(ActionResult):
    file: str
    # By source name: how many tables it has.
    sources: dict[str, int]

    @property
    def title(self) -> str:
        return f"dbt sources of {self.group}"

    @property
    def headline(self) -> str:
        return f"{self.title}, in {self.file}"

    def sections(self) -> Sections:
        return {"Sources": [{"source": name, "tables": n} for name, n in self.sources.items()]}


def export_dbt_sources(run: Run, output: str | None = None) -> DbtSourcesResult:
    """Write a sources.yml, with which a dbt project can read the group's tables.

    Args:
        output: A file that ends in .yml, or the folder for sources.yml. Default: work/dbt/GROUP.
    """
    scope = Scope.opened(run)
    learn_secrets(scope)
    file = run.path(output or f"work/dbt/{next(distinct_file_names([scope.name]))}")
    if file.suffix.lower() not in (".yml", ".yaml"):
        file /= "sources.yml"
    _refuse_another_file(file)
    places: dict[tuple[str, str | None], list[Node]] = defaultdict(list)
    for node in scope.lineage.built:
        assert node.model is not None
        places[node.model.settings.target, stored_name(node)[0]].append(node)
    meanings = Meanings(scope.lineage, scope.models)
    names = _identifiers(schema or scope.name for _, schema in places)
    sources = [
        _source(run, name, *place, nodes, meanings)
        for name, (place, nodes) in zip(names, places.items(), strict=True)
    ]
    write_files({file: dump({"version": 2, "sources": sources}, {(): [_HEADING]}).encode()})
    return DbtSourcesResult(
        group=scope.name,
        file=str(file),
        sources={source["name"]: len(source["tables"]) for source in sources},
        warnings=tuple(gaps(scope)),
    )


def _refuse_another_file(file: Path) -> None:
    if file.is_file() and _HEADING.encode() not in file.read_bytes():
        problem = f"{file} was not written by this command"
        raise VaultflowError(problem, "Name another file, such as vaultflow_sources.yml.")


def _source(
    run: Run, name: str, connection: str, schema: str | None, nodes: list[Node], meanings: Meanings
) -> dict[str, Any]:
    address = run.connections.address_of(connection, None)
    dialect = written_for(address.url.backend)

    def spell(name: str) -> str:
        return dialect.spell(name, address.name_case)

    if not (schema := spell(schema) if schema else usual_schema(address)):
        raise address.fault("names no schema, which dbt needs", "Give it a schema_name.")
    stored = [spell(stored_name(node)[1]) for node in nodes]
    tables = [
        {"name": own}
        | ({} if own == identifier else {"identifier": _as_text(identifier)})
        | _described(run, meanings.of_table(node))
        | {"columns": list(_columns(run, node, meanings, spell))}
        for node, own, identifier in zip(nodes, _identifiers(stored), stored, strict=True)
    ]
    # These are spelled as in the database, whatever the dbt project's own `quoting` says.
    quoting = {"schema": True, "identifier": True}
    return {"name": name, "schema": _as_text(schema), "quoting": quoting, "tables": tables}


def _columns(
    run: Run, node: Node, meanings: Meanings, spell: Callable[[str], str]
) -> Iterator[dict[str, Any]]:
    for column in node.columns.values():
        quote = {} if column.name.isidentifier() else {"quote": True}
        described = _described(run, meanings.of_column(node, column.name))
        yield {"name": _as_text(spell(column.name)), **quote, **described}


def _described(run: Run, text: str) -> dict[str, str]:
    return {"description": _as_text(run.mask(text.strip()))} if text.strip() else {}


def _identifiers(names: Iterable[str]) -> Iterator[str]:
    """Distinct, and without the dots and blanks that dbt's selectors would misread."""
    return distinct_file_names(re.sub(r"\W", "_", name).lower() for name in names)


def _as_text(text: str) -> str:
    """dbt renders every text of the file with Jinja."""
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text)
