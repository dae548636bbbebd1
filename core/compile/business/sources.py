"""Source queries and source calendars, which timelines read and nothing builds."""

from collections.abc import Iterator
from itertools import pairwise

from vaultflow.core.compile.compiler import TableCompiler
from vaultflow.core.model.base import Finding, choices, error, repeated, warning
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import Calendar, SourceQuery
from vaultflow.core.model.hop_hints import for_hop


class SourceQueryCompiler(TableCompiler[BusinessModel, SourceQuery]):
    def check_model(self) -> Iterator[Finding]:
        query = self.table
        names = [column.name.lower() for column in query.columns]
        # Hop lists every column. In YAML the hash key needs no entry, since it takes no type.
        for name in (for_hop(query.at, query.hash_key), query.timestamp):
            if names and name and name.lower() not in names:
                problem = f"{query} uses '{name}', which is not among its columns"
                yield error(query.at, problem, choices(name, names, "columns"))
        for name in repeated(names):
            yield error(query.at, f"{query} lists the column '{name}' twice", "Keep one.")
        for column in query.columns:
            if column.source.lower() != column.name.lower():
                problem = f"{query} cannot fill '{column.name}' from the field '{column.field}'"
                remedy = f"Rename it in SQL. For a type, write {column.name}: {{type: TYPE}}."
                yield warning(query.at, problem, remedy)


class CalendarCompiler(TableCompiler[BusinessModel, Calendar]):
    def check_model(self) -> Iterator[Finding]:
        own = self.table
        if not own.windows:
            yield warning(own.at, f"{own} has no entries", "Add one for each source.")
        windows = sorted(own.windows, key=lambda window: (window.source_id, window.start))
        for window in windows:
            if window.end and window.end <= window.start:
                problem = f"an entry of '{window.source_id}' in {own} does not end after its start"
                yield error(own.at, problem, "Correct its dates.")
        for one, other in pairwise(windows):
            if one.source_id == other.source_id and (one.end is None or other.start < one.end):
                problem = f"two entries of '{one.source_id}' in {own} overlap at {other.start}"
                yield error(own.at, problem, "End one where the next starts.")
