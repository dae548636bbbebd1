"""Choosing the files that each table loads of a feed that is incremental by files."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from vaultflow.core.engines.stamps import stamp_of
from vaultflow.core.feeds.file_order import file_order
from vaultflow.core.feeds.files import FileReader
from vaultflow.core.feeds.kinds import reader_of_kind
from vaultflow.core.feeds.path_fields import time_of_name
from vaultflow.core.model.base import Location
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.portions import CursorRange, Deliveries, Delivery
from vaultflow.core.model.tables import Writes
from vaultflow.core.run.file_series import Series, series_of
from vaultflow.core.run.progress import Progress, window_of
from vaultflow.core.run.state import Run
from vaultflow.core.sql.increments import AWAITED, Increment, LoadedFile


@dataclass
class _Due:
    """What one table has to load."""

    progress: Progress
    series: Series
    names: set[str] = field(default_factory=set)
    # The undated files up to the last of these are one delivery, of which the last word counts.
    # Loading them one by one would replay a history that the table has.
    seen_before: set[str] = field(default_factory=set)

    @property
    def loaded(self) -> Mapping[str, LoadedFile]:
        return self.series.loaded

    @property
    def is_dated(self) -> bool:
        """A reference table keeps no history, so for it the last file counts."""
        return bool(self.progress.feed.timestamp) and self.progress.table.writes is Writes.HISTORY


def by_files(
    run: Run, feed: Feed, tables: Sequence[Progress]
) -> tuple[Deliveries, dict[str, Increment]]:
    reader = reader_of_kind(feed, run.connections)
    assert isinstance(reader, FileReader)
    due, window = [_Due(own, series_of(own)) for own in tables], window_of(run, feed)
    # Once files have been loaded, they may all have been moved away.
    is_first = not any(own.loaded or own.progress.has_rows for own in due)
    folder = _Folder(run, reader, reader.present(required=reader.source.required and is_first))
    for own in due:
        if window is None:
            folder.choose(own)
        elif own.is_dated:
            own.names = folder.within(window)
    places = folder.places({name for own in due for name in own.names})
    files = tuple(Delivery(file=folder.files[name], place=place) for name, place in places.items())
    is_one = len({*places.values()}) == 1 and all(own.names == places.keys() for own in due)
    first_moment = None if feed.timestamp or is_one else run.result.load_date or run.now
    portion = Deliveries(files=files, first_moment=first_moment)
    return portion, {
        own.progress.loader: folder.increment(own, places, portion, is_recorded=not window)
        for own in due
    }


@dataclass
class _Folder:
    run: Run
    reader: FileReader
    files: Mapping[str, Path]
    _statuses: dict[str, str] = field(default_factory=dict)
    _digests: dict[str, str] = field(default_factory=dict)

    def _status(self, name: str) -> str:
        if name not in self._statuses:
            with self.reader.reading(self.files[name]):
                self._statuses[name] = self.reader.store.status(self.files[name])
        return self._statuses[name]

    def _digest(self, name: str, loaded: LoadedFile | None) -> str:
        """Taken before the file is read, so that one which changes in between is loaded again."""
        file, status = self.files[name], self._status(name)
        if loaded and status and loaded.status == status:
            return loaded.digest
        # The check and the load both ask.
        known, key = (
            (self.run.file_digests, f"{file} {status}") if status else (self._digests, name)
        )
        if key not in known:
            with self.reader.reading(file), self.reader.store.open(file) as stream:
                known[key] = hashlib.file_digest(stream, "sha256").hexdigest()
        return known[key]

    def within(self, window: CursorRange) -> set[str]:
        start, end = window.start or datetime.min, window.end or datetime.max
        assert isinstance(start, datetime) and isinstance(end, datetime)
        return {
            n for n, file in self.files.items() if start <= time_of_name(self.reader, file) < end
        }

    def choose(self, due: _Due) -> None:
        loaded = due.loaded
        for name in self.files:
            is_new = name not in loaded or loaded[name].digest != self._digest(name, loaded[name])
            if is_new or self.run.request.reread:
                due.names.add(name)
        due.names |= self._awaited(due)
        if due.is_dated or not due.names:
            return
        if doubtful := due.names & due.series.doubtful:
            self._refuse_unknown_age(due)
        if loaded:
            self._add_later_files(due)
            due.seen_before = (due.names & loaded.keys()) | doubtful
        elif due.progress.has_rows:
            if due.series.may_be_lost:
                self._refuse_unknown_age(due)
            due.seen_before = set(due.names)

    def _refuse_unknown_age(self, due: _Due) -> None:
        """The files that gave it its newest rows may have been moved away, and older ones not."""
        own = due.progress
        if own.only_gains_keys or self.run.request.reread:
            return
        raise self.reader.fault(
            f"has no timestamp, and the ledger does not know which of its files {own.table} has "
            "had, so they may be older than the table's rows",
            "Put its newest file back, or leave only new files in the folder. Then run once with "
            "--reread.",
        )

    def _awaited(self, due: _Due) -> set[str]:
        """The files with rows that lacked a parent, unless their other rows would outdate newer."""
        loaded = due.loaded
        names = {n for n in self.files if n in loaded and loaded[n].status == AWAITED}
        if due.is_dated or not names:
            return names
        places = file_order([*{*loaded, *due.names}])
        own, others = {places[name] for name in names}, places.keys() - names
        is_unordered = any(places[name] in own for name in others)
        lacks_later = any(places[name] > min(own) for name in others - self.files.keys())
        return set() if is_unordered or lacks_later else names

    def _add_later_files(self, due: _Due) -> None:
        """An undated file that is late, or corrected, must not outdate those after it."""
        places = file_order([*{*due.loaded, *due.names}])
        first = min(due.names, key=places.__getitem__)
        later = [name for name in due.loaded if places[name] > places[first]]
        if gone := [name for name in later if name not in self.files]:
            raise self.reader.fault(
                f"has loaded {gone[0]}, and this earlier file would outdate its rows",
                "Put the later files back, or give this one a name that comes last. With a "
                "timestamp or timestamp_from_name, files may come in any order.",
                Location(file=self.files[first]),
            )
        due.names.update(later)

    def places(self, names: set[str]) -> dict[str, int]:
        places, feed = file_order(list(names)), self.reader.feed
        if feed.full_snapshot and not feed.timestamp and len({*places.values()}) < len(places):
            names_shown = ", ".join([*places][:5])
            problem = f"has new snapshots whose names do not tell their order: {names_shown}"
            raise self.reader.fault(problem, "Name the files by their date, year first.")
        return places

    def increment(
        self, due: _Due, places: Mapping[str, int], portion: Deliveries, *, is_recorded: bool
    ) -> Increment:
        seen_up_to = max((places[name] for name in due.seen_before), default=0)
        names = due.names
        if self.reader.feed.full_snapshot:  # Of several as one delivery, only the last counts.
            names = {name for name in names if places[name] >= seen_up_to}
        numbers = tuple(number for number, name in enumerate(places) if name in names)
        files = self._to_record(due) if is_recorded else ()
        return Increment(
            file_numbers=None if len(numbers) == len(places) else numbers,
            first_moment=portion.moment(seen_up_to)
            if portion.first_moment and seen_up_to
            else None,
            marks=due.series.marks if is_recorded else {},
            files=files,
            choice=stamp_of(sorted(names), seen_up_to, files),
        )

    def _to_record(self, due: _Due) -> tuple[LoadedFile, ...]:
        """What its series lacks. Files that have been moved away come along from an earlier one."""
        series, loaded = due.series.id, due.loaded
        files = {name: file._replace(series=series) for name, file in loaded.items()}
        for name in self.files:
            digest = self._digest(name, loaded.get(name))
            files[name] = LoadedFile(series, name, self._status(name), digest)
        return tuple(file for name, file in sorted(files.items()) if file != loaded.get(name))
