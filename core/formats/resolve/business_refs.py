"""Finding the tables that a Business Vault model refers to, in its own file and in others."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vaultflow.core.formats.hop.catalog import registered_models
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.vault import open_vault
from vaultflow.core.model.base import Finding, Location, VaultflowError, choices, error
from vaultflow.core.model.business.model import BusinessModel, Place, Rendering
from vaultflow.core.model.business.tables import Bridge, SqlTable, TableReference
from vaultflow.core.model.feeds import DeclaredSource
from vaultflow.core.model.tables import Layer, ModelTable, model_stem
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import LinkedTable
from vaultflow.core.sql.rendering import plain_name, render_sql

_SUFFIXES = (*Layer.DATA_VAULT.suffixes, *Layer.BUSINESS_VAULT.suffixes)
_AnyModel = BusinessModel | VaultModel


class References:
    def __init__(self, project: Project, model: BusinessModel) -> None:
        self.project, self.model = project, model

    def check_declared(self) -> Iterator[Finding]:
        for reference in self.model.references:
            try:
                yield from self._check(reference)
            except VaultflowError as failure:
                yield failure.finding

    def _check(self, reference: TableReference) -> Iterator[Finding]:
        name, at = reference.name, reference.at
        models = [self._named_by(reference)] if reference.model else self.model.vaults
        table = next(filter(None, (model.find(name) for model in models)), None)
        if table is None:
            where = " or ".join(model.path.name for model in models) or "any Data Vault model"
            known = [other.name for model in models for other in model.tables]
            remedy = choices(name, known, "tables") if models else "Name the model's vault."
            yield error(at, f"'{name}' is not a table of {where}", remedy)
            return
        linked_kind = table.target_kind if isinstance(table, LinkedTable) else None
        if reference.kind not in (None, table.kind, linked_kind):
            yield error(at, f"{table} is referred to as a {reference.kind}", "Correct the type.")

    def render(self, table: SqlTable | Bridge) -> Rendering:
        refs: dict[tuple[str, ...], Place] = {}
        sources: set[DeclaredSource] = set()

        def find(arguments: tuple[str, ...]) -> Place:
            if arguments not in refs:
                refs[arguments] = self._find(arguments, table)
            return refs[arguments]

        followed: list[Place] = []

        def follow(place: Place) -> str:
            followed.append(place)
            return plain_name(place)

        variables = self.project.variables
        sql = render_sql(self.model, table, variables, find, spell_changed=follow, used=sources)
        return Rendering(sql=sql, refs=refs, sources=frozenset(sources), follows=bool(followed))

    def _find(self, arguments: tuple[str, ...], user: ModelTable) -> Place:
        name, known = arguments[-1], []
        models = self._near(name) if len(arguments) == 1 else self._called(arguments[0], user.at)
        for model in models:
            tables = [t for t in model.tables if isinstance(model, VaultModel) or model.owns(t)]
            tables += model.status_tables if isinstance(model, VaultModel) else ()
            known += [table.name for table in tables]
            found = [t for t in tables if t.name.lower() == name.lower()]
            found += [t for t in tables if t.table_name.lower() == name.lower()]
            # A view may carry the name of the raw table that it presents.
            if table := next((table for table in found if table is not user), None):
                if isinstance(model, VaultModel):
                    return self.model.raw_place(*model.resolve(table.name, user))
                return model.place(table)
        if name.lower() in (user.name.lower(), user.table_name.lower()):
            raise VaultflowError("it refers to itself", "Refer to another table.")
        if len(arguments) > 1 and not known:
            problem = f"ref() names the model '{arguments[0]}', which cannot be found"
            raise VaultflowError(problem, "Give the name or the path of a model's file.")
        where = arguments[0] if len(arguments) > 1 else "any model"
        problem = f"ref() names '{name}', which is no table of {where}"
        raise VaultflowError(problem, choices(name, known, "tables"))

    def _near(self, name: str) -> Iterator[_AnyModel]:
        """Where `ref('table')` looks, nearest first."""
        model = self.model
        yield model
        for reference in model.references:
            is_raw = reference.layer is Layer.DATA_VAULT
            if is_raw and reference.model and reference.name.lower() == name.lower():
                yield self._named_by(reference)
        yield from model.vaults
        for folder in (model.path.parent, self.project.folder / "models"):
            for path in sorted(f for f in folder.glob("*") if Layer.of(f) is Layer.BUSINESS_VAULT):
                with suppress(VaultflowError):  # A broken neighbour fails its own update.
                    yield self._open(path, model.at)

    def _called(self, name: str, at: Location) -> Iterator[_AnyModel]:
        """Where `ref('model', 'table')` looks."""
        nearest: list[_AnyModel] = [self.model, *self.model.vaults[:1]]
        for model in nearest:
            if name.lower() in (model.name.lower(), model_stem(model.path).lower()):
                yield model
        for path in self._paths_for(name, at):
            other_formats = (path.with_name(model_stem(path) + suffix) for suffix in _SUFFIXES)
            yield from (self._open(file, at) for file in (path, *other_formats) if file.is_file())

    def _paths_for(self, name: str, at: Location) -> Iterator[Path]:
        """A path counts for the same model in another format too."""
        home = self.project.home
        paths = list(registered_models(home, name, at))
        for base in (self.model.path.parent, home.folder, home.folder / "models"):
            paths += [home.path(name + suffix, base, at) for suffix in ("", *_SUFFIXES)]
        yield from (path for path in paths if path.name.lower().endswith(_SUFFIXES))
        for path in self.project.model_files():
            if model_stem(path).lower() == name.lower() and path.name.lower().endswith(_SUFFIXES):
                yield path

    def _named_by(self, reference: TableReference) -> _AnyModel:
        path = self.project.home.model_path(reference.model or "", reference.at)
        return self._open(path, reference.at)

    def _open(self, path: Path, at: Location) -> _AnyModel:
        """Another Business Vault is only read, so two may refer to each other."""
        if Layer.of(path) is Layer.DATA_VAULT:
            return open_vault(self.project, path, at)
        if path.resolve() == self.model.path.resolve():
            return self.model
        return self.project.read(path, BusinessModel, at)
