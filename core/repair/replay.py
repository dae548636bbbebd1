"""Offering the open rejects to their tables again, as an update whose feeds hold only those."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from vaultflow.core.actions.results import Sections
from vaultflow.core.actions.scope import Scope
from vaultflow.core.audit.rejects import KeptRejects, kept_rejects
from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.compile.context import FoundFeed
from vaultflow.core.compile.stored_rejects import REJECTED_ON, feed_owner, filed
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.offers import Fate, Offer
from vaultflow.core.ledger.loads import ledger_name
from vaultflow.core.ledger.tables import LOADS
from vaultflow.core.model.base import Value, VaultflowError, plural
from vaultflow.core.model.feeds import DELIVERED, FILE_NUMBER, FILE_ORDER, OF_FILES, Feed
from vaultflow.core.model.portions import CursorRange
from vaultflow.core.model.vault.tables import Reference
from vaultflow.core.repair.in_turn import InTurn
from vaultflow.core.repair.results import Repair, TableRepair
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.locks import lock_schemas
from vaultflow.core.run.results import RunFailed, State
from vaultflow.core.run.state import Run
from vaultflow.core.run.update import Actions, update
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.increments import Increment
from vaultflow.core.sql.pipeline import READ, REJECTED, Change, StagedFeed
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import col, cols, select

# A replay is no delivery, so what comes before and after one is left out. And it is no accident if
# most of its rows are rejected again.
_SETTINGS: dict[str, Any] = {
    "before_sql": [],
    "after_sql": [],
    "record_source_group": None,
    "max_reject_share": 1,
}
_NO_CATALOG = Actions(
    check=lambda _: [], gate=lambda _: None, publishes=lambda _: False, publish=lambda *_: None
)
_NO_RAW_TABLE = "no table of the raw vault reads it here, and only those take single rows"
_OWN_RULES = "this table takes it only when its source gives it again"


class LeftOpen(Value):
    table: str
    rows: int
    why: str


class Replay(Repair):
    left_open: list[LeftOpen] = []

    @property
    def headline(self) -> str:
        if self.failure:
            return "The replay has failed"
        return super().headline if self.tables else "No open reject can be replayed"

    def sections(self) -> Sections:
        return super().sections() | {"Left open": [own.model_dump() for own in self.left_open]}


def replay(run: Run, confirm: bool = False, load_date: datetime | None = None) -> Replay:
    """Offer the open rejects to their tables again.

    Args:
        confirm: Load them. Without it, the run only shows what it would offer.
    """
    settings = run.settings.model_copy(update=_SETTINGS)
    run = Scope.opened(replace(run, writes=confirm, settings=settings)).run
    run.connections.expect({model.settings.target for model in run.models}, write=confirm)
    if confirm:
        lock_schemas(run, filter(run.wanted, run.models))
    survey = _Survey(run)
    tables = [TableRepair(table=name, change=said) for name, said in survey.offered().items()]
    failure = None
    if confirm and tables:
        loading = _load(run, survey, load_date)
        tables = list(_changes(loading))
        if loading.result.state is State.FAILED:
            failure = str(RunFailed(loading.result))
        survey = _Survey(run)
    return Replay(
        group=run.request.group,
        confirmed=confirm,
        purpose="replay the rejects",
        tables=tables,
        left_open=list(survey.left_open(has_run=confirm)),
        failure=failure,
    )


class _Part(NamedTuple):
    """What one table lacks of one feed."""

    offer: Offer
    # By the name that the rejects are filed under, and their fate.
    counts: Counter[tuple[str, Fate]]

    @property
    def compiler(self) -> VaultCompiler[Any]:
        return self.offer.rejected.compiler

    def count(self, fate: Fate) -> int:
        return sum(rows for (_, own), rows in self.counts.items() if own is fate)


@dataclass
class _Survey:
    run: Run
    parts: list[_Part] = field(default_factory=list)
    # The rejects that no raw vault table has a say on.
    others: list[LeftOpen] = field(default_factory=list)

    def __post_init__(self) -> None:
        for kept in kept_rejects(self.run):
            seen: set[str] = set()
            for model, table in kept.tables:
                owners = {table.name, *(feed_owner(own.name) for own in model.feeds_of(table))}
                if table not in self.run.wanted(model) or owners.isdisjoint(kept.owners):
                    continue
                compiler = kept.compiler(model, table)
                if isinstance(compiler, VaultCompiler) and compiler.target.exists:
                    # A reference table keeps its own rejects under its columns' names.
                    seen |= owners - ({table.name} if isinstance(table, Reference) else set())
                    self._add_parts(kept, compiler)
            for owner in (name for name in kept.owners if name not in seen):
                self._add_others(kept, owner)

    def _add_parts(self, kept: KeptRejects, compiler: VaultCompiler[Any]) -> None:
        parts, name = [], compiler.table.name
        try:
            for feed in compiler.all_feeds:
                offer = Offer(kept.rows_of(compiler, feed), _repeats_until(kept, compiler, feed))
                found = kept.ask(offer.counts())
                counts = Counter({(owner, Fate[fate]): rows for owner, fate, rows in found})
                parts.append(_Part(offer, counts))
        except VaultflowError as failure:
            owners = [name, *(feed_owner(feed.name) for feed in compiler.all_feeds)]
            listed = (
                own for owner in owners if owner in kept.owners for own in kept.listed(owner, 1)
            )
            rows, why = sum(own["rows"] for own in listed), self.run.mask(failure.problem)
            self.others.append(LeftOpen(table=name, rows=rows, why=why))
        else:
            self.parts += parts

    def _add_others(self, kept: KeptRejects, owner: str) -> None:
        is_table = any(table.name == owner for _, table in kept.tables)
        if self.run.selection is None or owner in self.run.selection:
            for group in (own for own in kept.listed(owner, 1) if own["rows"]):
                why = f"{group['reason']}: {_OWN_RULES if is_table else _NO_RAW_TABLE}"
                self.others.append(LeftOpen(table=owner, rows=group["rows"], why=why))

    def _by_table(self, fate: Fate) -> Counter[str]:
        counts: Counter[str] = Counter()
        for part in self.parts:
            counts[part.compiler.table.name] += part.count(fate)
        return +counts

    def offered(self) -> dict[str, str]:
        """By table. Orphans are worth a try only if the replay may bring their parents."""
        ready, orphans, said = self._by_table(Fate.OFFERED), self._by_table(Fate.ORPHAN), {}
        gaining = {
            part.compiler.model.id_of(part.compiler.table)
            for part in self.parts
            if part.count(Fate.OFFERED)
        }
        for part in self.parts:  # A link's satellite may wait for a link that waits for a hub.
            model, table = part.compiler.model, part.compiler.table
            if orphans[table.name] and not gaining.isdisjoint(model.reads(table)):
                gaining.add(model.id_of(table))
        for part in self.parts:
            model, table = part.compiler.model, part.compiler.table
            tried = 0 if gaining.isdisjoint(model.reads(table)) else orphans[table.name]
            if rows := ready[table.name] + tried:
                said[table.name] = f"is offered {plural(rows, 'row')}"
                if tried:
                    said[table.name] += f", of which {tried:,} need a parent from this replay"
        return said

    def left_open(self, *, has_run: bool) -> Iterator[LeftOpen]:
        counts: Counter[tuple[str, Fate]] = Counter()
        offered = self.offered()
        for part in self.parts:
            name, rejected = part.compiler.table.name, part.offer.rejected
            is_tried = not has_run and "parent" in offered.get(name, "")
            for (owner, fate), rows in part.counts.items():
                if owner == feed_owner(rejected.feed.name):
                    place = f"{owner}, for {name}"
                elif rejected.twins[0] == rejected.feed.name:
                    place = name
                else:
                    continue
                if (fate is not Fate.OFFERED or has_run) and not (fate is Fate.ORPHAN and is_tried):
                    counts[place, fate] += rows
        for (place, fate), rows in counts.items():
            yield LeftOpen(table=place, rows=rows, why=fate.value or "it has not loaded")
        yield from self.others


def _repeats_until(kept: KeptRejects, compiler: VaultCompiler[Any], feed: Feed) -> datetime | None:
    """The last load that may have rejected a row again, since it counted others than it kept."""
    assert kept.stored is not None
    ledger, dates = ledger_of(kept.run, compiler.model), []
    owner = feed_owner(feed.name)
    relations = {compiler.table.name: compiler.target.relation, owner: Relation(owner)}
    for name in relations.keys() & kept.owners.keys():
        date = col(REJECTED_ON)
        query = select([date, sql.count()], filed(kept.stored, kept.owners[name]), group_by=[date])
        stored, counted = Counter(dict(kept.ask(query))), Counter[datetime]()
        if ledger.tables[LOADS].exists:
            is_own = sql.eq(ledger.column(LOADS, "table_name"), ledger_name(relations[name]))
            with kept.database.session() as session:
                for load in ledger.loads(session, is_own):
                    counted |= Counter({load.load_date: load.counts.get(REJECTED, 0)})
        dates += [own for own in (*stored, *counted) if stored[own] != counted[own]]
    return max(dates, default=None)


def _load(run: Run, survey: _Survey, load_date: datetime | None) -> Run:
    """The update path, under the lock that the survey was made with."""
    names, start = tuple(survey.offered()), load_date or run.clock()
    if start.tzinfo:
        start = start.astimezone(ZoneInfo(run.project.options.time_zone)).replace(tzinfo=None)
    by_feed: dict[tuple[Path, str], list[_Part]] = {}
    for part in (own for own in survey.parts if own.compiler.table.name in names):
        key = part.compiler.model.path, part.offer.rejected.feed.name
        by_feed.setdefault(key, []).append(part)
    loading = replace(
        run,
        request=run.request.but(load_date=start, selected_table_names=names),
        models=[],
        ledgers={},
        replayed={key: _as_feed(run, parts, start) for key, parts in by_feed.items()},
    )
    loading.result.is_replay = True
    update(loading, InTurn(), _NO_CATALOG)
    return loading


def _as_feed(run: Run, parts: Sequence[_Part], start: datetime) -> FoundFeed:
    """One copy, in which each table's rows are numbered like a file that only it has to load."""
    rejected, context = parts[0].offer.rejected, parts[0].compiler.context
    of_files = [Column(name, OF_FILES[name]) for name in (FILE_ORDER, FILE_NUMBER, DELIVERED)]
    columns = tuple(context.dialect.storable([*rejected.columns, *of_files]))
    copy = Table(context.work_table(f"feed_{rejected.feed.name}"), columns)
    deliveries, increments = [], {}
    for number, part in enumerate(parts):
        deliveries.append(part.offer.delivery(number, start))
        loader = loader_name(part.compiler.model, part.compiler.table)
        increments[loader] = Increment(file_numbers=(number,), choice=run.id)
    filling = Change(copy, "add", sql.union_all(deliveries), title="Copy the open rejects")
    (insert,) = context.dialect.among(context.tables.values()).change_sql(filling)
    # The files of a feed that is read in part are not asked for their stamps.
    staged = StagedFeed(rejected.feed.but(portion=CursorRange()), copy.relation, columns, insert)
    query = select(cols(column.name for column in columns), sql.table(copy.relation))
    return FoundFeed(columns, query, staged, increments=increments)


def _changes(run: Run) -> Iterator[TableRepair]:
    for table in run.result.tables:
        counts = {"offered" if name == READ else name: n for name, n in table.counts.items()}
        said = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        is_loaded = table.state is State.COMPLETED
        yield TableRepair(table=table.name, change=said if is_loaded else "was not loaded")
