"""The FILE data catalog: which one a model uses, and where its records are."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from vaultflow.core.formats.hop.elements import Element, read_json
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.tables import Layer, Model, ModelTable

_KIND, _USUAL, _USUAL_FOLDER = "data-catalog", "local-catalog", "catalog-data"
_TABLE_FOLDERS = dict(zip(Layer, ("models", "business-vault", "dimensional"), strict=True))


def catalog_root(home: HopHome, name: str | None, at: Location | None) -> Path:
    """The folder of the named catalog, else of the only enabled one, else of `local-catalog`."""
    if not (name or home.catalogs or home.names(_KIND)):
        return home.folder / _USUAL_FOLDER
    name = home.variables.expand(name, at) if name else _default_catalog(home, at)
    if name in home.catalogs:
        return home.path(home.catalogs[name], at=at)
    catalog = home.require(_KIND, name, "catalog", at)
    if not catalog.flag("enabled", True):
        raise VaultflowError(f"catalog '{name}' is disabled", "Enable it.", catalog.at)
    if catalog.first("catalog/FILE") is None:
        problem = f"catalog '{name}' is not a FILE catalog"
        raise VaultflowError(problem, 'Put its settings under "catalog", "FILE".', catalog.at)
    return home.path(_storage_folder(catalog), at=catalog.at)


def _storage_folder(catalog: Element) -> str:
    return catalog.text("catalog/FILE/storageDirectory", _USUAL_FOLDER)


def enabled_catalogs(home: HopHome, at: Location | None) -> dict[str, str]:
    """Each one's folder, as it is written."""
    catalogs = {name: home.require(_KIND, name, "catalog", at) for name in home.names(_KIND)}
    folders = {name: _storage_folder(c) for name, c in catalogs.items() if c.flag("enabled", True)}
    return {**folders, **home.catalogs}


def _default_catalog(home: HopHome, at: Location | None) -> str:
    enabled = sorted(enabled_catalogs(home, at))
    if len(enabled) == 1:
        return enabled[0]
    if _USUAL in enabled:
        return _USUAL
    raise VaultflowError(
        f"the project has {len(enabled)} enabled catalogs, and the model names none",
        "Set dataCatalogConnection in the model's configuration. "
        + choices("", enabled, "enabled catalogs"),
        at,
    )


def sources_namespace(home: HopHome, root: Path, project_key: str | None) -> str:
    return f"hop/{key_of_project(home, root, project_key)}/sources"


def key_of_project(home: HopHome, root: Path, project_key: str | None) -> str:
    """Hop files sources under the project folder's name, which a copy or a clone may not have."""
    key = project_key or home.folder.name
    if not project_key and not (root / "hop" / key / "sources").is_dir():
        others = sorted(folder.parent.name for folder in root.glob("hop/*/sources/"))
        if len(others) > 1:
            raise VaultflowError(
                f"the catalog has no sources under the project's name '{key}'",
                f"Set project_key in vaultflow.yaml to one of: {', '.join(others)}",
                Location(file=root / "hop"),
            )
        if others:
            _say_key(home, key := others[0])
    return key


@lru_cache(maxsize=8)  # Once for an open project, not for each of its feeds.
def _say_key(home: HopHome, key: str) -> None:
    logging.getLogger("vaultflow").warning(
        "The catalog has no sources under '%s', so those under '%s' are used. "
        "Set project_key in vaultflow.yaml to confirm it.",
        home.folder.name,
        key,
    )


def flat(name: str) -> str:
    """A model's name as one segment of a key."""
    return name.replace(" ", "_").replace("/", "_").replace("\\", "_")


def model_namespace(project_key: str, folder: str, model: Model) -> str:
    name = model.name if model.layer is Layer.DATA_VAULT else flat(model.name)
    return f"hop/{project_key}/{folder}/{name}"


def tables_namespace(project_key: str, model: Model) -> str:
    """Where a publish puts the records of the model's tables."""
    return model_namespace(project_key, _TABLE_FOLDERS[model.layer], model)


def published_records(
    home: HopHome, project_key: str | None, model: Model, table: ModelTable
) -> Iterator[Element]:
    """From each of Hop's catalogs, since a run's settings may publish to any of them."""
    for root, key in _roots_and_keys(home, project_key):
        try:
            path = record_path(root, tables_namespace(key, model), table.name, table.at)
            is_published = path.is_file()
        except (VaultflowError, OSError):  # No record can have such a name.
            continue
        if is_published:
            yield read_json(path, "the catalog record", home.variables)


@lru_cache(maxsize=8)  # Once for an open project, not for each of its tables.
def _roots_and_keys(home: HopHome, project_key: str | None) -> list[tuple[Path, str]]:
    found = []
    for name in home.names(_KIND):
        with suppress(VaultflowError):  # Nothing is published to one that cannot be opened.
            root = catalog_root(home, name, None)
            found.append((root, key_of_project(home, root, project_key)))
    return found


def record_path(root: Path, namespace: str, name: str, at: Location | None) -> Path:
    key = f"{namespace}/{name}".replace("\\", "/")
    if key.startswith("/") or ".." in key.split("/") or "\0" in key:
        problem = f"the catalog key '{key}' leaves the catalog's folder"
        raise VaultflowError(problem, "Use a name without '..' or a leading slash.", at)
    return root / f"{key.replace('..', '_')}.json"


def read_record(
    home: HopHome, root: Path, namespace: str, name: str, at: Location, also_known: Iterable[str]
) -> Element:
    path = record_path(root, namespace, name, at)
    # Listed rather than opened, so that letter case counts on every file system.
    known = [file.stem for file in path.parent.glob("*.json")]
    if path.stem not in known:
        problem = f"there is no feed '{name}' in {path.parent}"
        raise VaultflowError(problem, choices(name, [*known, *also_known], "feeds"), at)
    return read_json(path, "feed", home.variables, at)


def registered_models(home: HopHome, name: str, at: Location) -> Iterator[Path]:
    """The model files that the catalogs know by this name, Data Vault ones first."""
    for layer in ("dv", "bv"):
        for catalog in home.names(_KIND):
            try:
                root = catalog_root(home, catalog, at)
            except VaultflowError:  # A catalog that cannot be opened registers nothing.
                continue
            for file in sorted(root.glob(f"hop/*/models-registry/{layer}/*.json")):
                if file.stem.lower() == name.lower().replace(" ", "_"):
                    record = read_json(file, "the registry entry", home.variables, at)
                    if path := record.text("origin/modelFilename"):
                        yield home.model_path(path, at)
