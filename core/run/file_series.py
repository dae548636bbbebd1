"""The list of the files that a table has had from one feed: its series in the ledger.

Two marks name a series. One has the names of the model, table and feed, and so outlasts a move of
the files. The other has the reading: where the files are, and which of their columns fills which
of the table's. It outlasts new names. Models that read alike share a series, and no others do.
"""

import uuid
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.ledger.files import loaded_files
from vaultflow.core.run.progress import Progress
from vaultflow.core.run.recipes import model_stamp
from vaultflow.core.sql.increments import FILES_MARK, LoadedFile

_READING_MARK = f"{FILES_MARK}reading "
# A series that branches off another has this many of its first characters.
_KIN = 16


class Series(NamedTuple):
    id: str
    # By name. Those that come from another series have yet to be recorded in this one.
    loaded: Mapping[str, LoadedFile]
    # For the ledger, if the load succeeds. An empty one names no series.
    marks: Mapping[str, str]
    # Whether the table's rows may have come from files that the ledger does not have for it.
    may_be_lost: bool
    # The files that it lacks, and that the table may have had from it under other names.
    doubtful: frozenset[str] = frozenset()


def series_of(own: Progress) -> Series:
    stored = {name: text for name, text in (own.marks or {}).items() if name.startswith(FILES_MARK)}
    # A hub or link loses nothing by reading a file again, so it has no mark of its reading.
    names = [own.mark_name(FILES_MARK), *([] if own.only_gains_keys else [_reading_mark(own)])]
    known = list(dict.fromkeys(filter(None, map(stored.get, names))))
    may_be_lost = own.marks is None or (bool(stored) and not known)
    if not (known and own.is_filled):
        new = uuid.uuid4().hex
        return Series(new, {}, dict.fromkeys(names, new), may_be_lost)
    series, is_read_anew = known[-1], not stored.get(names[-1])
    loaded = _files_of(own, known)
    kin = {text for text in stored.values() if is_read_anew and text[:_KIN] == series[:_KIN]}
    doubtful = frozenset(_files_of(own, kin - {series}).keys() - loaded.keys())
    others = [name for name, text in stored.items() if text == series and name not in names]
    if not is_read_anew:
        given_up = []
    elif all(name.startswith(_READING_MARK) for name in others):
        given_up = others  # It reads in a new way, and takes its series along.
    else:  # Another model may still read in the old way.
        series, given_up = series[:_KIN] + uuid.uuid4().hex[_KIN:], []
    marks = dict.fromkeys(given_up, "") | dict.fromkeys(names, series)
    return Series(series, loaded, marks, may_be_lost, doubtful)


def _files_of(own: Progress, series: Iterable[str]) -> dict[str, LoadedFile]:
    files: dict[str, LoadedFile] = {}
    for one in series:
        with own.ledger.database.session() as session:
            files |= loaded_files(own.ledger, session, one)
    return files


def _reading_mark(own: Progress) -> str:
    layout = compiler_for(own.model, own.table, Context.offline(own.model)).layout()
    in_source = {field.name.lower(): field.column for field in own.feed.fields}
    filled_from = [
        (column.name, in_source.get(origin.name.lower(), origin.name))
        for column in layout.columns
        for origin in column.origins
        if origin.input == own.feed.name
    ]
    return _READING_MARK + model_stamp(own.run, own.feed.source, filled_from)
