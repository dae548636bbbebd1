"""A run's opened models, with their group, catalog and lineage."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vaultflow.core.formats.hop.catalog import catalog_root, sources_namespace
from vaultflow.core.lineage.graph import Lineage
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.project.options import Group
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.model.vault.tables import LinkedTable, Reference
from vaultflow.core.run.opening import open_models
from vaultflow.core.run.results import list_errors
from vaultflow.core.run.state import Run

_TABLE_TYPES = {
    Reference.kind: "REFERENCE",
    LinkedTable.kind: "LINKED_TABLE",
    "SCD2 table": "SCD2",
    "PIT table": "PIT",
    "SQL table": "BUSINESS_TABLE",
    "periodic snapshot": "PERIODIC_SNAPSHOT_FACT",
    "accumulating snapshot": "ACCUMULATING_SNAPSHOT_FACT",
}


@dataclass
class Scope:
    """A run's models, with their group if they have one."""

    run: Run

    @classmethod
    def opened(cls, run: Run) -> "Scope":
        """The models need not pass the check: an action may be what tells why they do not."""
        own = replace(run, models=[])
        errors = [finding for finding in open_models(own) if finding.is_error]
        if len(errors) == 1:
            raise VaultflowError(run.mask(errors[0].problem), errors[0].remedy, errors[0].at)
        if errors:
            raise VaultflowError(run.mask(f"the models cannot be opened:\n{list_errors(errors)}"))
        return cls(own)

    @property
    def name(self) -> str:
        return self.group.name if self.group else self.run.result.name

    @property
    def models(self) -> list[Model]:
        return self.run.models

    @cached_property
    def group(self) -> Group | None:
        request, project = self.run.request, self.run.project
        return None if request.model else project.group(self.run.result.name)

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.models)

    @property
    def catalog_name(self) -> str | None:
        """The settings', else the group's, else the one that a model's configuration names."""
        of_group = self.group.catalog if self.group else None
        named = [self.run.settings.data_catalog_connection, of_group]
        return next(filter(None, (*named, *(m.settings.catalog for m in self.models))), None)

    @cached_property
    def catalog(self) -> Path:
        at = self.group.at if self.group else None
        return catalog_root(self.run.project.home, self.catalog_name, at)

    @cached_property
    def project_key(self) -> str:
        project = self.run.project
        key = project.options.project_key
        if not project.home.names("data-catalog"):
            return key or project.folder.name
        namespace = sources_namespace(project.home, self.catalog, key)
        return namespace.removeprefix("hop/").removesuffix("/sources")

    @cached_property
    def _catalogs(self) -> list[Path]:
        home, roots = self.run.project.home, []
        for name in home.names("data-catalog"):
            with suppress(VaultflowError):  # No feed has come from one that cannot be opened.
                roots.append(catalog_root(home, name, None))
        return sorted(roots, reverse=True)

    def record_key(self, record: Path) -> str:
        """A record's `namespace/name`."""
        root = next((root for root in self._catalogs if record.is_relative_to(root)), record.parent)
        return record.relative_to(root).as_posix().removesuffix(".json")


def table_type(table: ModelTable) -> str:
    """Hop's word for a table's kind."""
    return _TABLE_TYPES.get(table.kind) or table.kind.upper().replace(" ", "_")
