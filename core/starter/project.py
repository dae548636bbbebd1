"""Putting a new project together. The source is only read, and the target is not opened."""

import os
import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.database import Address
from vaultflow.core.engines.url import Url
from vaultflow.core.formats.hop.jdbc import is_file, parse_url
from vaultflow.core.formats.yaml.files import FEEDS_FOLDER
from vaultflow.core.formats.yaml.new_project import NewProject
from vaultflow.core.formats.yaml.shapes import written
from vaultflow.core.model.base import Location, Value, VaultflowError
from vaultflow.core.model.feeds import Feed, TableSource
from vaultflow.core.model.project.connections import SECRET_OPTION, Connection
from vaultflow.core.model.project.options import DeploymentOptions, Group, ProjectOptions, Schedule
from vaultflow.core.model.project.secrets import Secrets
from vaultflow.core.model.sources import FileSource, JsonLinesSource
from vaultflow.core.model.variables import literal
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import OrphanPolicy, VaultSettings
from vaultflow.core.sql.plain_names import plain
from vaultflow.core.starter.cursors import cursor_offer
from vaultflow.core.starter.data_tests import DraftedTests, tests_text
from vaultflow.core.starter.evidence import Evidence
from vaultflow.core.starter.files import discover_files
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.keys import find_keys
from vaultflow.core.starter.profile import scratch_database
from vaultflow.core.starter.tables import discover_tables
from vaultflow.core.starter.vault import VaultDraft

SOURCE, TARGET, MODEL = "Source", "Vault", "models/vault.dv.yaml"
DECIDE = "DECIDE: "

_HASHING = "Fixed by the first load. Keys are trimmed, and ab and AB are two keys."
_ORPHANS = "A foreign key that its hub lacks is added there; an empty one is the unknown record."
_SATELLITES = (
    "A satellite that lists no attributes has all of its feed's other fields. Its status table "
    "says which keys the source has deleted, and an effectivity which rows of a link hold."
)
_TIME_ZONE = (
    "Load dates and schedules are in UTC. For another zone, set time_zone before the first load."
)
_GROUP = "Every model in that folder loads with the group, a published draft too."
_SERVE = "`vaultflow serve` loads the group each night at 02:00."


class Started(Value):
    folder: str
    model: str
    # Each feed's name, its key, and the tables that it loads.
    feeds: list[tuple[str, str, str]]
    # How many comments of each file ask for a decision.
    decisions: dict[str, int]
    skipped: list[str]
    variables_to_set: list[str]


def start_project(
    folder: Path, source: str, target: str | None, *, schema: str | None, encoding: str
) -> Started:
    new = NewProject(folder)
    urls = {SOURCE: _url(source, SOURCE, "--from")} if "://" in source else {}
    warehouse = Url("duckdb", database=str(new.folder / "warehouse.duckdb"))
    urls[TARGET] = _url(target, TARGET, "--target") if target else warehouse
    if schema and SOURCE not in urls:
        raise VaultflowError("--schema is for a database, and --from names files", "Leave it out.")
    with closing(_connections(urls)) as connections, scratch_database() as scratch:
        everything, skipped = _discover(connections, urls, source, schema, encoding)
        evidence = Evidence(scratch)
        find_keys(everything, scratch, evidence, connections)
        draft = VaultDraft(everything, Location(file=new.folder / MODEL))
        tests = DraftedTests(draft, scratch, evidence, connections).rules
    if not draft.tables:
        problem = "the source has only views, and nothing tells their keys"
        raise VaultflowError(problem, "Name the schema of their tables with --schema.")
    for found in everything:
        new.add_feed(_as_written(found.feed, new.folder), _feed_comments(found, draft))
        file = new.folder / FEEDS_FOLDER / f"{found.feed.name}.yaml"
        new.files[file] += tests_text(tests.get(found.feed.name, []))
    _add_vault(new, draft)
    secrets = _add_options(new, urls)
    new.write()
    counts = {
        file.relative_to(new.folder).as_posix(): text.count(f"# {DECIDE}")
        for file, text in new.files.items()
    }
    return Started(
        folder=str(new.folder),
        model=MODEL,
        feeds=[
            (name, ", ".join(f.feed.primary_key), ", ".join(draft.tables_of[name]) or "nothing yet")
            for name, f in draft.found.items()
        ],
        decisions={file: count for file, count in counts.items() if count},
        skipped=skipped,
        variables_to_set=[name for name, value in secrets.items() if os.environ.get(name) != value],
    )


def _url(text: str, connection: str, option: str) -> Url:
    url = parse_url(text, option)
    if is_file(url):
        return replace(url, database=str(Path(url.database or "").resolve()))
    return replace(url, password=url.password or os.environ.get(f"{connection.upper()}_PASSWORD"))


def _secrets(url: Url) -> dict[str, str]:
    """By their place: `password`, or an option's key."""
    options = {key: str(value) for key, value in url.query.items() if SECRET_OPTION.search(key)}
    return ({"password": url.password} if url.password else {}) | options


def _connections(urls: dict[str, Url]) -> Connections:
    secrets = Secrets()
    for url in urls.values():
        for value in _secrets(url).values():
            secrets.add(value)
    return Connections(lambda name, _: Address(name, urls[name]), "UTC", secrets.mask)


def _discover(
    connections: Connections, urls: dict[str, Url], source: str, schema: str | None, encoding: str
) -> tuple[list[Found], list[str]]:
    if not connections.has_engine(TARGET):
        problem = f"a {urls[TARGET].backend} database cannot be the target"
        raise VaultflowError(problem, "docs/engines.md lists those that can.")
    if SOURCE in urls:
        return discover_tables(connections, SOURCE, schema)
    return discover_files(Path(source).expanduser().resolve(), encoding, connections)


def _as_written(feed: Feed, project: Path) -> Feed:
    """A name from the source that looks like a variable is none."""
    source = feed.source
    if isinstance(source, FileSource):
        source = source.but(
            file=source.file and _path(source.file, project),
            folder=source.folder and _path(source.folder, project),
        )
    if isinstance(source, JsonLinesSource) and source.optional:
        source = source.but(optional=tuple(map(literal, source.optional)))
    if isinstance(source, TableSource):
        source = source.but(
            table=literal(source.table),
            schema_name=source.schema_name and literal(source.schema_name),
        )
    fields = (f.but(source_name=f.source_name and literal(f.source_name)) for f in feed.fields)
    keys = (
        key.but(
            parent=literal(key.parent),
            parent_columns=tuple(map(literal, key.parent_columns)),
            constraint=key.constraint and literal(key.constraint),
        )
        for key in feed.foreign_keys
    )
    return feed.but(source=source, fields=tuple(fields), foreign_keys=tuple(keys))


def _path(file: str, project: Path) -> str:
    """Relative if it is beside the project, so that the two can move together."""
    is_near = Path(file).is_relative_to(project.parent)
    return literal(os.path.relpath(file, project) if is_near else file)


def _as_comments(decisions: dict[str, list[str]], key: str) -> dict[tuple[str, ...], list[str]]:
    """Each above its field or table under `key`. Those of "" stand at the top of the file."""
    comments: dict[tuple[str, ...], list[str]] = {}
    for name, texts in decisions.items():
        place = (key, name) if name else ()
        comments[place] = [DECIDE + text for text in texts]
    return comments


def _feed_comments(found: Found, draft: VaultDraft) -> dict[tuple[str, ...], list[str]]:
    comments = _as_comments({name: [text] for name, text in found.decisions.items()}, "fields")
    if offer := cursor_offer(found.feed, draft.tables.values()):
        comments["full_snapshot",] = [DECIDE + offer[0], *offer[1:]]
    return comments


def _add_vault(new: NewProject, draft: VaultDraft) -> None:
    settings = written(VaultSettings, target=TARGET, orphan_policy=OrphanPolicy.INFER)
    model = written(VaultModel, at=draft.at, settings=settings, tables=tuple(draft.tables.values()))
    comments = _as_comments(draft.decisions, "tables")
    comments |= {("settings", "hashing"): [_HASHING], ("settings", "orphan_policy"): [_ORPHANS]}
    comments["tables",] = [_SATELLITES]
    new.add_model(model, comments)


def _add_options(new: NewProject, urls: dict[str, Url]) -> dict[str, str]:
    """Gives the variables that stand for secrets, with their values."""
    at, group = Location(file=new.folder), re.sub(r"[^\w-]+", "-", new.folder.name)
    connections, variables = {}, dict[str, str]()
    for name, url in urls.items():
        secrets = _secrets(url)
        names = {key: f"{name}_{plain(key)}".upper() for key in secrets}
        variables |= {names[key]: value for key, value in secrets.items()}
        references = {key: f"${{{variable}}}" for key, variable in names.items()}
        query = {key: value for key, value in url.query.items() if key not in secrets}
        public = replace(url, password=None, query=query)
        if is_file(url):
            public = replace(public, database=_path(url.database or "", new.folder))
        text = public.for_sqlalchemy().render_as_string(hide_password=False)
        connections[name] = Connection(
            name=name,
            at=at,
            url=text if is_file(url) else literal(text),
            password=references.pop("password", ""),
            options=references,
        )
    nightly = DeploymentOptions(schedules=(Schedule(cron="0 2 * * *"),))
    options = ProjectOptions(
        connections=connections,
        groups={group: Group(name=group, at=at, models=("models/*.yaml",))},
        deployments={f"resource-group-update/{group}": nightly},
    )
    new.add_options(options, {(): [_TIME_ZONE], ("groups",): [_GROUP], ("deployments",): [_SERVE]})
    return variables
