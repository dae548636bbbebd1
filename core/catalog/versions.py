"""Catalog versions: frozen copies of a group's source records, under a tag."""

import getpass
import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.actions.scope import Scope
from vaultflow.core.catalog.records import Record, encoded
from vaultflow.core.catalog.subjects import Subject, subjects
from vaultflow.core.formats.files import read_bytes
from vaultflow.core.formats.hop.elements import Element, read_json
from vaultflow.core.model.base import Location, Value, VaultflowError, choices
from vaultflow.core.model.sources import FileSource, IcebergSource
from vaultflow.core.run.state import Run

MAX_TAG_LENGTH = 100
_FOLDER = "catalog-versions"


class Version(Value):
    tag: str
    snapshot_id: str
    created_at: str
    created_by: str
    group: str
    records: int
    description: str


class VersionsResult(ActionResult):
    versions: tuple[Version, ...]

    @property
    def headline(self) -> str:
        return f"Catalog versions for {self.group}: {len(self.versions)}"

    def sections(self) -> Sections:
        rows = (version.model_dump(exclude={"snapshot_id"}) for version in self.versions)
        return {"Versions": [{k.replace("_", " "): v for k, v in row.items()} for row in rows]}


class TagResult(VersionsResult):
    @property
    def headline(self) -> str:
        return f"Tagged the sources of {self.group} as {self.versions[0].tag}"


class VersionStore:
    def __init__(self, scope: Scope) -> None:
        self.variables, self.folder = scope.run.project.variables, scope.catalog / _FOLDER
        self.index = self.folder / "versions.json"

    def read(self) -> Element:
        if not self.index.exists():
            return Element({"schemaVersion": 1}, self.index, self.variables)
        index = read_json(self.index, "the list of versions", self.variables)
        if not isinstance(index.node.get("versions") or [], list):
            raise VaultflowError("versions is not a JSON list", "Restore the file.", index.at)
        return index

    def listed(self) -> list[Version]:
        return [_version(entry) for entry in self.read().all("versions")]

    def snapshot(self, tag: str) -> "Snapshot":
        entries = {entry.text("tag"): entry for entry in self.read().all("versions")}
        if (entry := entries.get(tag := self.variables.expand(tag).strip())) is None:
            problem = f"the catalog has no version '{tag}'"
            raise VaultflowError(problem, choices(tag, entries, "tags"))
        name = entry.required("snapshotId", f"version '{tag}'")
        folder = self.folder / "snapshots" / name / "records"
        if Path(name).name != name or name == ".." or not folder.is_dir():
            problem = f"version '{tag}' names the snapshot '{name}', which is not there"
            raise VaultflowError(problem, "Restore it from version control.", entry.at)
        return Snapshot(tag, folder, entry)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Two tags at once would otherwise drop one from the list."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = self.folder / ".tagging"
        try:
            lock.mkdir()
        except FileExistsError:
            remedy = f"Try again. If none is, remove {lock}."
            raise VaultflowError("another version is being tagged", remedy) from None
        try:
            yield
        finally:
            lock.rmdir()


@dataclass(frozen=True)
class Snapshot:
    tag: str
    folder: Path
    entry: Element

    def file(self, subject: Subject) -> Path:
        return self.folder / subject.file_name

    def warnings(self) -> list[str]:
        files = (file for file in self.folder.rglob("*") if file.suffix in (".json", ".yaml"))
        found = {
            file.relative_to(self.folder).as_posix(): read_bytes(file, "record") for file in files
        }
        intact = self.entry.text("contentHash") in ("", _content_hash(found))
        return [] if intact else [f"the records of version '{self.tag}' do not match their hash"]


def list_versions(run: Run) -> VersionsResult:
    """List the versions in the group's catalog, oldest first."""
    scope = Scope.opened(run)
    return VersionsResult(group=scope.name, versions=tuple(VersionStore(scope).listed()))


def tag_version(run: Run, tag: str = "", description: str = "") -> TagResult:
    """Freeze the group's source records under a tag.

    Args:
        tag: The version's name, such as v1.2. It must be given.
        description: Free text.
    """
    tag = run.project.variables.expand(tag).strip()
    if not tag or len(tag) > MAX_TAG_LENGTH or re.search(r"[/\\]|\.\.", tag):
        remedy = f"Give up to {MAX_TAG_LENGTH} characters without /, \\ or '..', such as v1.2."
        raise VaultflowError(f"'{tag[:MAX_TAG_LENGTH]}' cannot be a tag", remedy)
    scope = Scope.opened(run)
    sources, versions = subjects(scope), VersionStore(scope)
    if not sources:
        problem = f"group '{scope.name}' reads no catalog source"
        raise VaultflowError(problem, "Tag a group whose models name one.")
    if broken := next((subject.problem for subject in sources if subject.problem), None):
        raise VaultflowError(run.mask(broken.problem), broken.remedy, broken.at)
    contents = {subject.file_name: read_bytes(subject.file, "record") for subject in sources}
    entry = _entry(scope, tag, description, contents)
    folder = versions.folder / "snapshots" / entry["snapshotId"]
    with versions.locked():
        index = versions.read()
        if tag in (version.tag for version in versions.listed()) or folder.exists():
            remedy = "A version never changes. Choose another tag."
            raise VaultflowError(f"the version '{tag}' exists", remedy, Location(file=index.file))
        files = {folder / "records" / name: content for name, content in contents.items()}
        files[folder / "manifest.json"] = encoded(entry | {"recordRelativePaths": sorted(contents)})
        listed = [*(index.node.get("versions") or ()), entry]
        try:
            write_files(files | {versions.index: encoded(index.node | {"versions": listed})})
        except VaultflowError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    version = _version(Element(entry, index.file, index.variables))
    return TagResult(group=scope.name, versions=(version,), warnings=tuple(_literal_keys(sources)))


def _entry(scope: Scope, tag: str, description: str, contents: dict[str, bytes]) -> Record:
    created = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"
    slug = re.sub(r"[^a-z0-9._-]+", "-", tag.lower())
    keys, user = sorted(name.rpartition(".")[0] for name in contents), "vaultflow"
    with suppress(OSError, KeyError):  # A container's user may have no name.
        user = getpass.getuser()
    return {
        "tag": tag,
        "snapshotId": f"{created.replace(':', '').replace('.', '-')}-{slug}",
        "createdAt": created,
        "createdBy": user,
        "description": description,
        "scope": {
            "resourceDefinitionGroup": scope.name,
            "namespaces": sorted({key.rpartition("/")[0] for key in keys}),
            "recordKeys": keys,
        },
        "recordCount": len(keys),
        "contentHash": _content_hash(contents),
    }


def _version(entry: Element) -> Version:
    return Version(
        tag=entry.text("tag"),
        snapshot_id=entry.text("snapshotId"),
        created_at=entry.text("createdAt"),
        created_by=entry.text("createdBy"),
        group=entry.text("scope/resourceDefinitionGroup"),
        records=entry.integer("recordCount") or 0,
        description=entry.text("description"),
    )


def _content_hash(contents: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(contents):
        digest.update(name.encode() + contents[name])
    return f"sha256:{digest.hexdigest()}"


def _literal_keys(sources: list[Subject]) -> Iterator[str]:
    for subject in sources:
        if not (
            subject.feed and isinstance(source := subject.feed.source, IcebergSource | FileSource)
        ):
            continue
        content = read_bytes(subject.file, "record").decode(errors="replace")
        for name, key in (
            ("s3AccessKey", source.s3_access_key),
            ("s3SecretKey", source.s3_secret_key),
        ):
            if key and (key.get_secret_value() in content or "Encrypted " in content):
                yield (
                    f"feed '{subject.name}' holds its {name} as text, and now so does the version; "
                    "give it through a variable, and change the key"
                )
