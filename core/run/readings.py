"""One reading of a feed per run: its hubs, links and satellites all see the same rows.

A feed that has to be copied is copied once. One on the target stays where it is if the engine can
hold its first reading: each load then checks that it finds the same stamps, and only a source
that has moved is copied, as it was held. Any other is copied within the target.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp

from vaultflow.core.compile.context import Context, FeedUse, FoundFeed, merged_uses
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.engines.database import Database
from vaultflow.core.engines.session import Session
from vaultflow.core.engines.stamps import Found, Stamps, stamps_of
from vaultflow.core.engines.translating import relation_of
from vaultflow.core.feeds.reading import describe_feed
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Layer, Model, ModelTable
from vaultflow.core.run.increments import choose
from vaultflow.core.run.progress import Progress
from vaultflow.core.run.recipes import tables_behind
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.increments import Increment
from vaultflow.core.sql.pipeline import Change, StagedFeed
from vaultflow.core.sql.tables import Relation, Table
from vaultflow.core.sql.trees import Query, cols, select, table

if TYPE_CHECKING:
    from vaultflow.core.ledger.digests import Delta, FeedDigests


class TableUse(NamedTuple):
    model: Model
    table: ModelTable
    use: FeedUse


class FeedMoved(Exception):
    """A load has found other rows than the first reading had, and must wait for their copy."""


@dataclass
class SharedDigests:
    """By the SQL of their scan, and for deltas, by the name of the earlier digests too."""

    feeds: dict[str, "FeedDigests"] = field(default_factory=dict)
    deltas: dict[tuple[str, str], "Delta | None"] = field(default_factory=dict)
    guard: threading.Lock = field(default_factory=threading.Lock)


@dataclass(eq=False)
class Reading:
    database: Database
    users: list[TableUse]
    copied: FoundFeed
    # The same feed where it is, and its tables, for as long as it is read there.
    in_place: FoundFeed | None = None
    tables: frozenset[Relation] = frozenset()
    # How many rows its copy has, once that is filled.
    rows: int | None = None
    stamps: Found | None = None
    # The tables that have loaded from it, or may yet commit.
    read_by: set[str] = field(default_factory=set)
    # Its row digests, which all of its tables would find the same.
    digests: SharedDigests = field(default_factory=SharedDigests)
    _holder: Stamps[Session] | None = None
    _held: ExitStack = field(default_factory=ExitStack)
    guard: threading.Lock = field(default_factory=threading.Lock)

    @property
    def staged(self) -> StagedFeed:
        assert self.copied.staged is not None
        return self.copied.staged

    def hold(self) -> None:
        with self.guard, self.database.translated_errors():
            if self.in_place and self.stamps is None:
                session = self._held.enter_context(closing(self.database.spare_session()))
                self._holder = stamps_of(session)
                self.stamps = self._held.enter_context(self._holder.holding(self.tables))

    def leave_its_place(self) -> None:
        """From now on it is read from its copy. If no table has read it, that can be a new one."""
        with self.guard:
            if self.in_place and self.read_by:
                self._copy_as_held(self.in_place.query)
            self.in_place = None
            self.release()

    def _copy_as_held(self, query: Query) -> None:
        assert self._holder is not None
        staged, database = self.staged, self.database
        try:
            with database.translated_errors():
                self._holder.session.create_work_table(staged.work_table, staged.columns)
                held = _insert_sql(database, staged, self._holder.as_held(query))
                rows = self._holder.session.execute(held)
                self._holder.session.refresh_statistics(staged.work_table, rows)
                self._held.close()
        except VaultflowError as failure:
            raise self.lost(f"its source has moved, and {failure.problem}") from None
        self.rows = rows

    def lost(self, cause: str) -> VaultflowError:
        return VaultflowError(
            f"feed '{self.staged.feed.name}' cannot be read again as {min(self.read_by)} read it: "
            f"{cause}",
            "Retry the run, which loads the feed's tables together.",
        )

    def release(self) -> None:
        with suppress(VaultflowError), self.database.translated_errors():
            self._held.close()


def vault_uses(run: Run) -> dict[tuple[str, str], list[TableUse]]:
    """By target and feed: the raw vault tables of the run that read it."""
    if run.vault_uses[0] is not run.models:
        uses = defaultdict(list)
        for model in (model for model in run.models if model.layer is Layer.DATA_VAULT):
            context = replace(Context.offline(model), settings=run.settings)
            for own in run.wanted(model):
                with suppress(VaultflowError):  # Its check says what is wrong with it.
                    for use in compiler_for(model, own, context).feeds():
                        key = run.target(model).identity, use.feed.name
                        uses[key].append(TableUse(model, own, use))
        run.vault_uses = run.models, dict(uses)
    return run.vault_uses[1]


def describe_once(
    run: Run,
    use: FeedUse,
    database: Database,
    context: Context,
    progress: Callable[[TableUse], Progress],
) -> FoundFeed:
    """For a raw vault's table. A reading that has begun stays as it is, also for later models."""
    key = database.identity, use.feed.name
    users = [own for own in vault_uses(run).get(key, ()) if own.use.feed == use.feed]
    if len(users) < (1 if use.feed.incremental or use.feed.tests else 2):
        _forget(run, key)
        return describe_feed(use, run.connections, database, context)
    reading = run.readings.get(key)
    has_begun = reading and (reading.stamps or reading.staged.work_table in filled_copies(run))
    if not (reading and reading.users == users and has_begun):
        _forget(run, key)
        (whole,) = merged_uses([*(own.use for own in users), use])
        increments: Mapping[str, Increment] = {}
        if use.feed.incremental:
            portion, increments = choose(run, use.feed, list(map(progress, users)))
            whole = replace(whole, feed=whole.feed.but(portion=portion))
        found = describe_feed(whole, run.connections, database, context)
        found = replace(found, increments=increments)
        # A part is copied, since to hold its source in place, all of that would be scanned.
        is_copied = found.staged or whole.feed.portion
        tables = None if is_copied else _held_tables(run, found.query, database)
        if tables == frozenset():
            return found
        reading = Reading(
            database, users, found if found.staged else _copied(found, whole, database, context)
        )
        if tables:
            reading.in_place, reading.tables = found, tables
        run.readings[key] = reading
    return reading.in_place or reading.copied


def describe_for_mart(run: Run, use: FeedUse, database: Database, context: Context) -> FoundFeed:
    """A feed with tests is copied, so that its tables load the very rows that were tested."""
    found = describe_feed(use, run.connections, database, context)
    return _copied(found, use, database, context) if use.feed.tests and not found.staged else found


def _held_tables(run: Run, query: Query, database: Database) -> frozenset[Relation] | None:
    """Those whose stamps tell if the query has moved: none if it cannot. None if nothing tells."""
    tables = set(map(relation_of, query.find_all(exp.Table)))
    texts = list(filter(None, map(sql.users_text, query.find_all(exp.Var))))
    for text in texts:
        if (named := tables_behind(text, database)) is None:
            return None
        tables |= named
    vaults = (model for model in run.models if model.layer is Layer.DATA_VAULT)
    loaded = {own.table_name.lower() for model in vaults for own in run.wanted(model)}
    if any(relation.name.lower() in loaded for relation in tables):  # The run itself moves it.
        return None
    with database.session() as session:
        stamps = stamps_of(session)
        if not stamps.can_hold(tables, by_query=bool(texts)):
            return None
    return frozenset(() if stamps.is_exclusive else tables)


def _copied(found: FoundFeed, use: FeedUse, database: Database, context: Context) -> FoundFeed:
    work_table = context.work_table(f"feed_{use.feed.name}")
    staged = StagedFeed(use.feed, work_table, tuple(database.dialect.storable(found.columns)))
    dialect = database.dialect.among(context.tables.values())
    (insert,) = dialect.change_sql(_filling(staged, found.query))
    query = select(cols(column.name for column in found.columns), table(work_table))
    return replace(found, query=query, staged=replace(staged, insert_sql=insert))


def _filling(staged: StagedFeed, query: Query) -> Change:
    return Change(Table(staged.work_table, staged.columns), "add", query, title="Copy the feed")


def _insert_sql(database: Database, staged: StagedFeed, query: Query) -> str:
    return database.dialect.change_sql(_filling(staged, query))[0]


def _readings_of(run: Run, script: Script) -> list[Reading]:
    identity = run.connections.database(script.target.connection).identity
    found = (run.readings.get((identity, name)) for name in script.feed_names)
    if script.is_feed:
        return list(filter(None, found))
    return [own for own in found if own and any(u.table.at == script.at for u in own.users)]


def shared_digests(run: Run, script: Script, feed: str) -> SharedDigests:
    """Once `require_first_reading` has passed."""
    readings = (own for own in _readings_of(run, script) if own.staged.feed.name == feed)
    return next((own.digests for own in readings), None) or SharedDigests()


def _in_place(run: Run, script: Script) -> list[Reading]:
    """Those that the script reads where they are, even if they have left since it was made."""
    copies = {staged.feed.name for staged in script.feeds}
    return [own for own in _readings_of(run, script) if own.staged.feed.name not in copies]


@contextmanager
def one_reading(run: Run, script: Script) -> Iterator[None]:
    """Around a load."""
    for reading in _in_place(run, script):
        reading.hold()
    try:
        yield
    except BaseException as failure:
        for reading in _readings_of(run, script):
            reading.read_by -= _as_reader(script)
        if isinstance(failure, FeedMoved):
            failure.args[0].leave_its_place()
        raise


def require_first_reading(
    run: Run, script: Script, stamp: Callable[[Relation], str | None]
) -> None:
    """In a load's transaction, in which `stamp` tells how it finds a table."""
    for reading in _in_place(run, script):
        found = {relation: stamp(relation) for relation in reading.tables}
        with reading.guard:
            if reading.in_place is None or None in found.values() or found != reading.stamps:
                log.info("Feed '%s' has moved, and is read from a copy.", reading.staged.feed.name)
                raise FeedMoved(reading)
            reading.read_by.update(_as_reader(script))
    for reading in _readings_of(run, script):
        reading.read_by.update(_as_reader(script))


def _as_reader(script: Script) -> set[str]:
    """A feed's tests do not count: if it moves after them, they run again, on its copy."""
    return set() if script.is_feed else {script.table}


def filled_copies(run: Run) -> set[Relation]:
    """With those that are put off, and that the first load to need them fills."""
    filled = (own for own in run.readings.values() if own.rows is not None)
    return {own.staged.work_table for own in filled} | run.put_off.keys()


def check_copies(run: Run) -> None:
    """After a lost connection: a server that has crashed empties its work tables."""
    for reading in run.readings.values():
        if reading.rows is None:
            continue
        count, rows = sql.row_count(table(reading.staged.work_table)), None
        with suppress(VaultflowError), reading.database.session() as session:
            ((rows,),) = session.query(reading.database.dialect.render(count)).values
        if rows != reading.rows:
            reading.rows = None
            if reading.read_by:
                raise reading.lost("its copy is gone")


def release_readings(run: Run, *, all_of_them: bool = False) -> Iterator[Reading]:
    """Give those that no table waits for any more, whose copies can then be dropped."""
    due = {(model.path, own.name) for model in run.models for own in run.selected(model)}
    for key, reading in list(run.readings.items()):
        if all_of_them or due.isdisjoint((u.model.path, u.table.name) for u in reading.users):
            _forget(run, key)
            yield reading


def _forget(run: Run, key: tuple[str, str]) -> None:
    if reading := run.readings.pop(key, None):
        reading.release()
