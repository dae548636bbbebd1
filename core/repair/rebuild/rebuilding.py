"""Making Business Vault and mart tables anew, one by one in load order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from vaultflow.core.compile.definitions import SURROGATES, VERSION_COLUMNS
from vaultflow.core.compile.dimensional.definitions import CONTENT_OF, NATURAL_KEYS
from vaultflow.core.compile.vault.layouts import cycle_control_layout
from vaultflow.core.ledger.loads import ledger_name
from vaultflow.core.ledger.store import KEPT_DAYS
from vaultflow.core.model.base import Finding, VaultflowError
from vaultflow.core.model.dimensional.tables import Dimension, Fact, JunkDimension
from vaultflow.core.model.tables import Layer, Model, TableId
from vaultflow.core.repair.rebuild import scope
from vaultflow.core.repair.rebuild.aside import Built, Place, build_aside, load, place_of
from vaultflow.core.repair.rebuild.columns import after_rows, before_rows
from vaultflow.core.repair.rebuild.holders import Found, refuse_strangers
from vaultflow.core.repair.rebuild.scope import Owned
from vaultflow.core.repair.rebuild.swap import Replacement
from vaultflow.core.repair.results import Repair, TableRepair
from vaultflow.core.run.check import check_models
from vaultflow.core.run.definitions import Definitions
from vaultflow.core.run.layers import open_model
from vaultflow.core.run.ledgers import ledger_of, open_ledgers
from vaultflow.core.run.locks import drop_work_tables, lock_targets
from vaultflow.core.run.opening import bind_run_variables, open_models, other_models
from vaultflow.core.run.overwrites import check_overwrites
from vaultflow.core.run.results import list_errors
from vaultflow.core.run.state import Run, log
from vaultflow.core.run.structure import compare
from vaultflow.core.sql.tables import Layout, Relation, Table


def rebuild(run: Run, tables: list[str] | None = None, confirm: bool = False) -> Repair:
    """Make Business Vault and mart tables anew from their sources, and re-key their facts.

    Args:
        tables: Their names. With a + after it, a name stands for the table's readers too.
        confirm: Change the tables. Without it, only show what would change.
    """
    names = tables or []
    # What a table loses is counted and confirmed, so the guard against mass deletes is off.
    request = run.request.but(allow_deletes=True)
    run = replace(run, request=request, writes=True, models=[])
    rebuilding = _Rebuilding(_opened(run, names, confirm=confirm), names, confirm=confirm)
    failure = None
    try:
        rebuilding.run_all()
    except VaultflowError as stopped:
        if not rebuilding.done:
            raise VaultflowError(run.mask(stopped.problem), stopped.remedy, stopped.at) from None
        failure = run.mask(f"{stopped}\n  Rebuilt before that: {', '.join(rebuilding.done)}.")
    return _Rebuilt(
        group=run.result.name,
        confirmed=confirm,
        purpose=f"rebuild {', '.join(names)}",
        tables=[
            TableRepair(table=n, change="; ".join(dict.fromkeys(w)))
            for n, w in rebuilding.words.items()
        ],
        warnings=tuple(rebuilding.warnings),
        failure=failure,
    )


class _Rebuilt(Repair):
    @property
    def headline(self) -> str:
        return f"Stopped. Repeat it, to {self.purpose}" if self.failure else super().headline


def _raise_errors(findings: Sequence[Finding]) -> None:
    if errors := [finding for finding in findings if finding.is_error]:
        raise VaultflowError(f"nothing can be rebuilt:\n{list_errors(errors)}")


def _opened(run: Run, names: Sequence[str], *, confirm: bool) -> Run:
    """Under the writer's lock, with any other group's marts that hold the tables' keys."""
    _raise_errors(open_models(run))
    _raise_errors(check_models(run, live=False).findings)
    remade, others = scope.to_remake(run.models, names), list(other_models(run))
    run.models += list(_other_marts(run, remade))
    scope.refuse_shared(
        remade, [*run.models, *(m for m in others if m.layer is not Layer.DATA_VAULT)]
    )
    holders = [holder for own in remade for holder in scope.holders_of(own, run.models)]
    run.selection = frozenset(own.table.name for own in (*remade, *holders))
    run.connections.expect({own.model.settings.target for own in (*remade, *holders)}, write=True)
    _raise_errors(check_overwrites(run, live=True))
    lock_targets(run)
    run.ledgers = {}
    if confirm:  # Opening them forgets what is older than undo_days, which is the updates' to say.
        run.settings = run.settings.model_copy(update={"undo_days": KEPT_DAYS})
        open_ledgers(run)
    else:  # No number is drawn for rows that are only counted.
        run.cycle_ids = {model.path: 1 for model in run.models}
    run.settings = run.settings.model_copy(update={"undo_days": 0})
    run.now = run.clock()
    run.result.load_date = _load_date(run)
    bind_run_variables(run)
    return run


def _other_marts(run: Run, remade: Sequence[Owned]) -> Iterator[Model]:
    """Those of other groups that hold the keys of these tables."""
    dimensions = [own for own in remade if isinstance(own.table, Dimension | JunkDimension)]
    paths = {path.resolve() for path in run.project.grouped_paths()}
    paths -= {model.path.resolve() for model in run.models}
    for path in sorted(paths):
        if not dimensions or Layer.of(path) is not Layer.DIMENSIONAL:
            continue
        try:
            model = open_model(run.project, path)
            if any(scope.holders_of(own, [model]) for own in dimensions):
                yield model
        except VaultflowError as broken:
            raise VaultflowError(
                f"{path.name} may have tables that need the new keys, but {broken.problem}",
                broken.remedy,
                broken.at,
            ) from None


def _load_date(run: Run) -> datetime:
    """That of the newest load, so that the next one may have any date that it could have had."""
    dates = []
    for model in filter(run.wanted, run.models):
        schema, ledger = model.settings.schema_name, ledger_of(run, model)
        for own in model.tables:
            relation = Relation(own.table_name, schema or ledger.schema)
            if (last := ledger.newest(ledger_name(relation))) and last.latest_load_date:
                dates.append(last.latest_load_date)
    return min(max(dates, default=run.now), run.now)


class _Rebuilding:
    def __init__(self, run: Run, names: Sequence[str], *, confirm: bool) -> None:
        self.run, self.confirm = run, confirm
        group = {
            path.resolve() for path in run.project.group_paths(run.project.group(run.result.name))
        }
        self.remade = scope.to_remake([m for m in run.models if m.path.resolve() in group], names)
        self.words: defaultdict[str, list[str]] = defaultdict(list)
        self.warnings: list[str] = []
        self.done: list[str] = []
        # The tables that keep their rows, some of which get other keys.
        self._rekeyed: dict[TableId, Owned] = {}
        # Without confirmation, the new rows of earlier tables, in which later ones look keys up.
        self._stand_ins: dict[Place, Table] = {}
        self._work_tables: defaultdict[str, list[Relation]] = defaultdict(list)

    def run_all(self) -> None:
        try:
            for own in self.remade:
                self._refuse_changed_parents(own)
            for number, own in enumerate(self.remade):
                self._one(own, [*self.remade[:number], *self._rekeyed.values()])
                if self.confirm:
                    self.done.append(own.table.name)
                    self._drop_work_tables()
        finally:
            self._drop_work_tables()
        for own in scope.owned_by(self.run.models):
            if own.table.name not in self.words and scope.reads_any(own, self.remade):
                self.words[own.table.name].append("reads a rebuilt table, and keeps its rows")

    def _drop_work_tables(self) -> None:
        while self._work_tables:
            identity, relations = self._work_tables.popitem()
            database = next(db for db in self.run.connections.opened if db.identity == identity)
            drop_work_tables(database, relations)

    def _refuse_changed_parents(self, own: Owned) -> None:
        """Its keys would be looked up in rows of another definition."""
        parents = set(scope.parents_of(own).values()) - {other.id for other in self.remade}
        for parent in (other for other in scope.owned_by(self.run.models) if other.id in parents):
            found = Found(self.run, parent)
            present, recorded = found.compiler.definition(), found.recorded
            names = (
                name for name in (NATURAL_KEYS, SURROGATES, VERSION_COLUMNS) if name in present
            )
            if any(recorded.get(name, present[name]) != present[name] for name in names):
                raise VaultflowError(
                    f"{own.table} holds the keys of {parent.table}, whose definition has changed",
                    f"Name {parent.table.name} too.",
                    own.table.at,
                )

    def _one(self, own: Owned, earlier: Sequence[Owned]) -> None:
        found, say = Found(self.run, own), self.words[own.table.name].append
        if found.compiler.defining_query():
            if self.confirm:
                _raise_errors(list(Definitions(found.inspector).check([own.table])))
                load(found.inspector)
            say("runs its query again, as each load does")
        elif not found.exists:
            say("is left to the next update, since it has never been loaded")
        elif found.stored.is_view:
            problem = f"{found.relation} is a view in the database, and a table in the model"
            raise VaultflowError(problem, "Drop the view, or rename the table.", own.table.at)
        elif not self.confirm and scope.reads_any(own, earlier):
            try:
                self._replace(found)
                say("all as counted before the tables that it reads are rebuilt")
            except VaultflowError as failure:
                say("is made anew, and cannot be counted before the tables that it reads are")
                self.warnings.append(self.run.mask(f"For now, {failure.problem}"))
        else:
            self._replace(found)

    def _replace(self, found: Found) -> None:
        own, database = found.own, found.inspector.database
        if found.last is None:  # It may be somebody else's table of the same name.
            _raise_errors(list(found.compiler.check()))
        if self.confirm and own.model.settings.load_cycle:
            self._create(found, [cycle_control_layout(own.model.settings)])
        log.info("Loading the new rows of %s into a work table.", own.table.name)
        built = build_aside(found.inspector, self._stand_ins, self._work_tables[database.identity])
        replacement = self._replacement(found, built)
        for reshaping in replacement.reshapings():
            reshaping.check(found.context)
        words = list(replacement.in_words())
        if self.confirm:
            self._commit(replacement)
        else:
            self._stand_ins[place_of(found.context, built.tables[0][0])] = replace(
                built.rows, is_empty=False
            )
        for name, change in words:
            self.words[name].append(change)
        self._rekeyed |= {own.id: own for own in replacement.rekeyed()}
        self.warnings += (w for w in self._left_to_do(replacement) if w not in self.warnings)

    def _replacement(self, found: Found, built: Built) -> Replacement:
        holders = [Found(self.run, own) for own in scope.holders_of(found.own, self.run.models)]
        for holder in holders:
            is_apart = holder.inspector.database.identity != found.inspector.database.identity
            if is_apart and holder.exists:
                raise VaultflowError(
                    f"{holder.own.table} holds the keys of {found.own.table} in another database, "
                    "so that the two cannot change together",
                    "Empty both, and load them again.",
                    holder.own.table.at,
                )
        refuse_strangers(found, holders)
        remade = {own.id for own in self.remade}
        return Replacement(found, built, [own for own in holders if own.exists], remade)

    def _create(self, found: Found, layouts: Sequence[Layout]) -> None:
        missing = [(None, own) for own in layouts if not found.context.table(own).exists]
        with found.inspector.database.session() as session:
            structure = compare(missing, found.context, session)
            if statements := structure.creates + structure.on_demand:
                session.change_structure(statements)

    def _commit(self, replacement: Replacement) -> None:
        found, built = replacement.found, replacement.built
        self._create(found, [layout for layout, _ in built.tables])
        with found.inspector.database.session() as session:
            if widening := before_rows(replacement.reshapings(), found.context, session):
                session.change_structure(widening)
        replacement = self._replacement(Found(self.run, found.own), built)
        spare = found.context.work_table("keyed")
        self._work_tables[found.inspector.database.identity].append(spare)
        replacement.commit(spare)
        with found.inspector.database.session() as session:
            if narrowing := after_rows(replacement.reshapings(), found.context, session):
                session.change_structure(narrowing)

    def _left_to_do(self, replacement: Replacement) -> Iterator[str]:
        """New keys do not make up for any other change of a table that keeps its rows."""
        for holder, moves in replacement.moves:
            own, is_versioned = holder.own.table, bool(moves.keys.new.start)
            is_undated = isinstance(own, Fact) and own.lookup_date_field and not moves.held.date
            if is_undated and is_versioned and holder.own.id not in replacement.remade:
                yield (
                    f"{own.name} does not store the date of its lookups, so each row stays with "
                    "its version, or goes to the one that holds where that began"
                )
        for holder in replacement.holders:
            present, name = holder.compiler.definition(), holder.own.table.name
            changed = [
                entry
                for entry, old in holder.recorded.items()
                if present.get(entry, old) != old and not entry.startswith(CONTENT_OF)
            ]
            if changed and holder.own.id not in replacement.remade and not holder.stored.is_empty:
                yield (
                    f"{name} keeps its rows, which were loaded under another {', '.join(changed)}. "
                    f"Name it too, or if they fit, update once with adopt_tables={name}"
                )
