"""Filling a feed's work table. Files that its tables have loaded before are not parsed for it.

Such a copy is put off: its stamp is that of the files, and is enough to skip a table. A table that
has to load all the same fills it first.
"""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from vaultflow.core.engines.database import working_on
from vaultflow.core.feeds.file_stamps import FileState, stamped_files
from vaultflow.core.feeds.reading import copy_feed, files_of
from vaultflow.core.ledger.loads import feed_position_name, ledger_name
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.ledgers import last_load
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.pipeline import StagedFeed
from vaultflow.core.sql.tables import Relation


class Copy(NamedTuple):
    # None if it is put off.
    rows: int | None
    # Of its files, unless it has none, or they changed while they were read.
    stamp: str | None


@dataclass(frozen=True)
class PutOff:
    stamp: str
    guard: threading.Lock = field(default_factory=threading.Lock)


class CopiesNeeded(Exception):
    """A table has to load, and a copy that it reads is put off."""


def loaded_stamp(run: Run, staged: StagedFeed, scripts: Iterable[Script]) -> str | None:
    """The stamp under which all of these tables are likely to be skipped."""
    stamps = set()
    for script in scripts:
        last, recipe = last_load(run, script), script.basis.recipe
        # A partition reads the copy before its table can be skipped.
        if script.partitions or not (last and recipe and recipe == last.recipe):
            return None
        stamps.add(last.positions.get(feed_position_name(staged.feed.name)))
    return stamps.pop() if len(stamps) == 1 else None


def stage_feed(
    run: Run, connection: str, staged: StagedFeed, readers: tuple[str, ...], loaded: str | None
) -> Copy:
    """Copy a feed into its work table, unless its tables have loaded these very files."""
    files = stamped_files(files_of(staged.feed, run.connections))
    if files and files.stamp == loaded:
        log.info("The files of feed '%s' have not changed.", staged.feed.name)
        return Copy(None, loaded)
    return _fill(run, connection, staged, readers, files)


def _fill(
    run: Run, connection: str, staged: StagedFeed, readers: tuple[str, ...], files: FileState | None
) -> Copy:
    with working_on(readers), run.connections.database(connection).session() as session:
        session.create_work_table(staged.work_table, staged.columns)
        if staged.insert_sql:
            with session.transaction():
                count = session.execute(staged.insert_sql)
        else:
            count = copy_feed(staged, run.connections, session)
        session.refresh_statistics(staged.work_table, count)
    log.info("Staged %s rows of feed '%s'.", f"{count:,}", staged.feed.name)
    if files and files.still_are(files_of(staged.feed, run.connections)):
        return Copy(count, files.stamp)
    return Copy(count, None)


def note_copy(run: Run, connection: str, staged: StagedFeed, copy: Copy) -> None:
    identity = run.connections.database(connection).identity
    for reading in run.readings.values():
        if reading.staged == staged:
            reading.rows = copy.rows
    if copy.stamp:
        run.stamps.setdefault(identity, {})[ledger_name(staged.work_table)] = copy.stamp
    if copy.stamp and copy.rows is None:
        run.put_off[staged.work_table] = PutOff(copy.stamp)


def put_off_copies(run: Run, script: Script) -> list[StagedFeed]:
    """Ask before the load's transaction, which would not see a copy that is filled later."""
    return [staged for staged in script.feeds if staged.work_table in run.put_off]


def fill_put_off_copies(run: Run, script: Script) -> None:
    for staged in script.feeds:
        if put_off := run.put_off.get(staged.work_table):
            with put_off.guard:
                if staged.work_table in run.put_off:
                    _fill_as_stamped(run, script, staged, put_off.stamp)


def _fill_as_stamped(run: Run, script: Script, staged: StagedFeed, stamp: str) -> None:
    """Other tables may have been skipped for this stamp, and would lack what other files hold."""
    connection, files = script.target.connection, files_of(staged.feed, run.connections)
    copy = _fill(run, connection, staged, (script.table,), stamped_files(files))
    if copy.stamp != stamp:
        raise VaultflowError(
            f"the files of feed '{staged.feed.name}' have changed during the run",
            "Retry the run, which loads the feed's tables together.",
        )
    note_copy(run, connection, staged, copy)
    del run.put_off[staged.work_table]


def forget_copies(run: Run, work_tables: Iterable[Relation]) -> None:
    """The next model, or the next try, fills work tables of the same names."""
    for relation in work_tables:
        run.put_off.pop(relation, None)
        for known in run.stamps.values():
            known.pop(ledger_name(relation), None)
