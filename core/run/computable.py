"""Whether the rows that a table has now could be computed again, once its inputs are undone."""

from collections.abc import Iterator

from vaultflow.core.engines.database import Database
from vaultflow.core.ledger.loads import TableLoad
from vaultflow.core.model.business.tables import SqlTable
from vaultflow.core.model.feeds import QuerySource, Source, TableSource
from vaultflow.core.model.graph import built_by, source_reads
from vaultflow.core.model.tables import Layer, Model, ModelTable, TableId
from vaultflow.core.run.recipes import model_stamp, tables_behind
from vaultflow.core.run.state import Run


class Computations:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._built = {
            place: (model, table)
            for model in run.models
            for place, table in built_by(model).items()
        }

    def of(self, model: Model, table: ModelTable) -> str | None:
        """A hash of how its rows follow from the run's other tables. None if more has a say."""
        run, settings = self.run, model.settings
        if run.has_run_variables:
            return None
        if model.layer is Layer.DATA_VAULT or any(feed.tests for feed in model.feeds_of(table)):
            return None
        # Its inputs lose their rows first, which a foreign key would not allow.
        if settings.load_cycle or settings.foreign_keys:
            return None
        facts: list[object] = [run.project.options.time_zone, settings, table.but(tests=())]
        seen, pending = set[TableId](), [(model, table)]
        while pending:
            owner, reader = pending.pop()
            sources = list(owner.sources(reader))
            if not all(_is_pure(source, run.target(model)) for source in sources):
                return None
            facts.append(sources)
            for place in sorted(_reads(owner, reader) - seen):
                if place not in self._built or place.connection != settings.target:
                    return None
                seen.add(place)
                facts.append((read := self._built[place][1]).but(tests=()))
                if _is_view(read):
                    pending.append(self._built[place])  # It shows what it reads.
        return model_stamp(run, facts)

    def views_behind(self, model: Model, table: ModelTable) -> Iterator[tuple[Model, ModelTable]]:
        """Those that it reads its rows through, each after the ones that it reads itself."""
        for place in sorted(_reads(model, table)):
            if (read := self._built.get(place)) and _is_view(read[1]):
                yield from self.views_behind(*read)
                yield read

    def is_current(self, last: TableLoad) -> bool:
        """Whether an earlier run made it, and no other has loaded since and left it behind."""
        # With a selection, the ledgers of its inputs may not be open.
        if self.run.selection is not None or last.run_id == self.run.id:
            return False
        ledgers = list(self.run.ledgers.values())
        later = (load for ledger in ledgers for load in ledger.seen_since(last.recorded_at))
        return all(load.run_id in (last.run_id, self.run.id) for load in later)


def table_stamp(run: Run, table: ModelTable) -> str:
    return model_stamp(run, table.but(tests=()))


def _reads(model: Model, table: ModelTable) -> set[TableId]:
    return set(model.reads(table)).union(*map(source_reads, model.sources(table)))


def _is_view(table: ModelTable) -> bool:
    return isinstance(table, SqlTable) and table.materialization == "view"


def _is_pure(source: Source, database: Database) -> bool:
    if isinstance(source, QuerySource):
        follows = any(marked.is_changed for marked in source.marked)
        is_here = source.connection == database.address.name
        return is_here and not follows and tables_behind(source.sql, database) is not None
    return isinstance(source, TableSource)
