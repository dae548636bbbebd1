"""Erasing keys of a hub from every table of the project."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import SecretStr

from vaultflow.core.actions.results import Sections
from vaultflow.core.actions.scope import Scope
from vaultflow.core.compile.erasure import ErasedKeys, Holder
from vaultflow.core.compile.own_tables import REJECTS
from vaultflow.core.engines.digests import DIGESTS
from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.erasures import erasures_layout, hub_name, read_erasures, record_erasures
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import ERASURES
from vaultflow.core.ledger.undo import copies_of, forget_kept, same_history
from vaultflow.core.lineage.graph import Lineage
from vaultflow.core.lineage.nodes import Node
from vaultflow.core.lineage.personal import PersonalData
from vaultflow.core.lineage.personal_feeds import Personal
from vaultflow.core.model.base import VaultflowError, choices, plural
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.dimensional.tables import Fact
from vaultflow.core.model.tables import Model, TableId
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub
from vaultflow.core.repair.erase import limits
from vaultflow.core.repair.erase.columns import Clearing
from vaultflow.core.repair.erase.keys import hash_keys, same_people, stored_hashes
from vaultflow.core.repair.erase.limits import Unreached
from vaultflow.core.repair.erase.outdated import is_outdated, outdated_loads, unreadable_copies
from vaultflow.core.repair.erase.places import Place
from vaultflow.core.repair.erase.rejects import RejectsClearing
from vaultflow.core.repair.results import Repair, TableRepair
from vaultflow.core.run.computable import table_stamp
from vaultflow.core.run.erased import project_models
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.locks import lock_schemas, lock_targets
from vaultflow.core.run.state import Run
from vaultflow.core.run.structure import compare
from vaultflow.core.sql.pipeline import FEED_KIND
from vaultflow.core.sql.tables import Table


class Erasure(Repair):
    # With those that an identity map says are the same people.
    hash_keys: list[str]
    unreached: list[Unreached]

    def sections(self) -> Sections:
        return super().sections() | {
            "Hash keys": [{"hash key": own} for own in self.hash_keys],
            "What it cannot reach": [own.model_dump() for own in self.unreached],
        }


def erase(
    run: Run,
    hub: str = "",
    keys: list[SecretStr] | None = None,
    ahead: bool = False,
    confirm: bool = False,
) -> Erasure:
    """Make the personal fields of some keys NULL, in every table and for every later load.

    Args:
        hub: The hub's name.
        keys: Business keys. Separate the parts of one by commas.
        ahead: Also take keys that the hub lacks, so that their values are never stored.
        confirm: Change the tables. Without it, only show what would change.
    """
    run = Scope.opened(run).run
    own_hub, owner = _find_hub(run.models, hub)
    models = project_models(run)
    data = PersonalData(Lineage(models), models, owner.id_of(own_hub))
    _require_personal_fields(data)
    run = replace(run, models=_concerned(data, owner, run.models, models), selection=None)
    run.connections.expect({model.settings.target for model in run.models}, write=confirm)
    if confirm:
        lock_targets(run)  # It also drops the copies of feeds that a killed run has left.
    else:
        lock_schemas(run, run.models)
    databases = {run.target(model).identity: run.target(model) for model in run.models}
    places = {key: Place(run, database, run.models) for key, database in databases.items()}

    home, hashing = places[run.target(owner).identity], owner.settings.hashing
    home.database.require_digest(hashing.algorithm, install=confirm)
    hashes = hash_keys(home, owner, own_hub, [key.get_secret_value() for key in keys or ()])
    if not ahead:
        _refuse_unknown(home, data, home.keys(hashing, hashes), owner)
    given = set(hashes)
    for place in places.values():
        for stored in filter(None, map(place.stored, data.identity_maps)):
            hashes += same_people(place, stored, place.keys(hashing, hashes))
    hashes = sorted(set(hashes))

    plans = [_Plan(place, data, place.keys(hashing, hashes)) for place in places.values()]
    for plan in plans if confirm else ():
        plan.apply()
    warnings = [line for plan in plans for line in plan.warnings]
    if more := len(hashes) - len(given):
        warnings.append(f"An identity map adds keys of the same people: {more:,}")
    count = plural(len(hashes), "key")
    return Erasure(
        group=run.request.group,
        confirmed=confirm,
        purpose=f"erase {count} of {own_hub.name} from the tables listed",
        tables=[table for plan in plans for table in plan.tables],
        hash_keys=hashes,
        unreached=[
            *limits.in_models(data),
            *(own for plan in plans for own in plan.unreached),
            *limits.EVERYWHERE,
        ],
        warnings=tuple(warnings),
    )


def _find_hub(models: Sequence[Model], name: str) -> tuple[Hub, VaultModel]:
    vaults = (model for model in models if isinstance(model, VaultModel))
    hubs = [(t, model) for model in vaults for t in model.tables if isinstance(t, Hub)]
    named = [(hub, model) for hub, model in hubs if hub.name.lower() == name.lower()]
    if not named:  # The name is not repeated, since a key may have been given in its place.
        remedy = choices(name, (hub.name for hub, _ in hubs), "hubs")
        raise VaultflowError("the group has no hub of the given name", remedy)
    if len({model.id_of(hub) for hub, model in named}) > 1:
        files = ", ".join(model.path.name for _, model in named)
        problem = f"{files} each have a hub '{name}' of their own"
        raise VaultflowError(problem, "Name a group that has only one of them.")
    return named[0]


def _require_personal_fields(data: PersonalData) -> None:
    feeds = (data.of_node[node.id] for node in data.lineage.nodes.values() if node.feed)
    if not any(any(own.columns.values()) or own.keys or own.foreign for own in feeds):
        raise VaultflowError(
            f"no feed that has the key of {data.hub} marks a field as personal",
            "Write `personal: true` on each such field. For a feed of Hop's, list them under "
            "feeds.NAME.personal in vaultflow.yaml.",
            data.hub.at,
        )


def _concerned(
    data: PersonalData, owner: Model, of_group: Sequence[Model], every: Sequence[Model]
) -> list[Model]:
    """The group's models, and any other that holds such values or tells whose they are."""
    nodes = (node for node in data.lineage.nodes.values() if node.table)
    paths = {owner.path, *(model.path for model in of_group)}
    for node in nodes:
        if node.model and (data.of_node[node.id].columns or node.id in data.identity_maps):
            paths.add(node.model.path)
    return [model for model in every if model.path in paths]


def _refuse_unknown(place: Place, data: PersonalData, keys: ErasedKeys, owner: Model) -> None:
    """A mistyped key would otherwise pass for erased."""
    known: set[str] = set()
    if stored := place.stored(data.hub_id):
        known |= stored_hashes(place, stored, data.hub.hash_key, keys)
    if record := place.context.stored(ERASURES, place.home_of(owner)):
        with place.database.session() as session:
            known |= read_erasures(session, record)[hub_name(data.hub_id)]
    if missing := [str(n) for n, own in enumerate(keys.hashes, 1) if own not in known]:
        raise VaultflowError(
            f"{data.hub} lacks key {', '.join(missing)} of the {len(keys.hashes)} given",
            "Correct it. To erase a key before it is loaded, add --ahead (in a flow, ahead).",
        )


class _Plan:
    """What changes in one database."""

    def __init__(self, place: Place, data: PersonalData, keys: ErasedKeys) -> None:
        self.place, self.data, self.keys = place, data, keys
        self.tables: list[TableRepair] = []
        self.unreached: list[Unreached] = []
        self.warnings: list[str] = []
        # Each table with the clearings of itself and of undo's copies.
        self._clearings: list[tuple[Table, list[Clearing]]] = []
        self._rejects: list[RejectsClearing] = []
        # The loads of which undo loses its rows.
        self._outdated: list[tuple[Ledger, list[TableLoad]]] = []
        with place.database.session() as session:
            for node in self._nodes:
                self._add_table(session, node)
            for home in place.homes:
                self._add_rejects(session, home)
        self._digests = list(filter(None, (place.context.stored(DIGESTS, h) for h in place.homes)))
        for stored in self._digests:
            self._note(stored, "forgets all row digests, so the next load reads every row")
        self.unreached.append(limits.old_rows(min(place.connections), place.database.dialect))

    @property
    def _nodes(self) -> Iterator[Node]:
        paths = {model.path for model in self.place.models}
        nodes = self.data.lineage.nodes.values()
        return (node for node in nodes if node.model and node.model.path in paths)

    def _note(self, stored: Table, change: str) -> None:
        self.tables.append(TableRepair(table=stored.relation.name, change=change))

    def _add_table(self, session: Session, node: Node) -> None:
        assert isinstance(node.id, TableId) and node.table and node.model
        place, stored = self.place, self.place.stored(node.id)
        columns = {name: own for name, own in self.data.of_node[node.id].columns.items() if own}
        self.warnings += _warnings(node, self.data.of_node[node.id])
        if not stored or stored.is_view:
            self._add_outdated(session, node, [], columns)  # It may have been a table.
            return
        self._note_copies(node, self._note_unknown_columns(node, stored))
        tables = list(filter(None, (stored, place.confirmations(stored))))
        self._add_outdated(session, node, tables, columns)
        if not columns:
            return
        for table in tables:
            own, *copies = (Clearing(t, self.keys, columns) for t in place.with_copies(table))
            rows, kept = own.rows(session), sum(copy.rows(session) for copy in copies)
            if rows or kept:
                self._clearings.append((table, [own, *copies]))
                for_undo = f", and in {kept:,} kept for undo" if kept else ""
                self._note(
                    table, f"clears {', '.join(own.columns)} in {plural(rows, 'row')}{for_undo}"
                )
        own = Clearing(stored, self.keys, columns)
        reached = set(map(str.lower, own.columns))
        if lost := [name for name in columns if stored.find(name) and name not in reached]:
            why = "The key that says whose they are cannot be read from this database"
            self._miss(f"{node.name}: {', '.join(lost)}", why, "Clear them by hand.")
        if nameless := own.nameless_rows(session):
            why = "These have personal values, and no key or only the unknown one"
            self._miss(f"{node.name}: {plural(nameless, 'row')}", why, "Look at them.")

    def _is_near_values(self, node: Node) -> bool:
        """Whether it, or anything that it is made from, has personal columns."""
        seen, pending = {node.id}, [node.id]
        while pending:
            key = pending.pop()
            if self.data.of_node[key].columns:
                return True
            unseen = {*self.data.lineage.nodes[key].reads} - seen
            seen |= unseen
            pending += unseen
        return False

    def _add_outdated(
        self,
        session: Session,
        node: Node,
        tables: Sequence[Table],
        columns: Mapping[str, tuple[Holder, ...]],
    ) -> None:
        """Under an earlier model, any of its columns may have been filled with the values."""
        assert node.table and node.model
        if not self._is_near_values(node):
            return
        run, context = self.place.run, self.place.context
        relation = context.relation_for(node.model, node.table)
        ledger, declared_as = ledger_of(run, node.model), table_stamp(run, node.table)
        unreadable = [] if tables else [own.relation for own in copies_of(context, relation)]
        for table in tables:
            own, *copies = (Clearing(t, self.keys, columns) for t in self.place.with_copies(table))
            unreadable += unreadable_copies(own, copies)
        if loads := list(outdated_loads(ledger, session, relation, declared_as, unreadable)):
            self._outdated.append((ledger, loads))
            change = (
                "deletes what undo keeps of it from an earlier model, so that the load dated "
                f"{loads[-1].load_date:%Y-%m-%d %H:%M:%S} can no longer be undone"
            )
            self.tables.append(TableRepair(table=relation.name, change=change))
        if tables and is_outdated(ledger.newest(ledger_name(relation)), declared_as):
            why = "It was loaded under an earlier model, so its other columns may have the values"
            self._miss(node.name, why, "Update it, and repeat the erasure.")

    def _note_copies(self, node: Node, has_unknown_columns: bool) -> None:
        """What stays in a table gets into undo's copies of it, at the latest when it is remade."""
        own = self.data.of_node[node.id]
        is_lost = not all(own.columns.values())
        if own.keys or own.has_gap or has_unknown_columns or is_lost:
            why = "It has or will get the earlier rows of that table, with what stays in them"
            remedy = "Undo none of those loads. A load removes the rows after undo_days."
            self._miss(f"What undo keeps of {node.name}", why, remedy)

    def _note_unknown_columns(self, node: Node, stored: Table) -> bool:
        """Whether it has any that its model has dropped, or that its SQL gives no name."""
        own = self.data.of_node[node.id]
        read = () if node.layout else (self.data.of_node[key] for key in node.reads)
        unknown = [c.name for c in stored.columns if c.name.lower() not in node.columns]
        if not unknown or own.has_gap or not any(other.columns for other in (own, *read)):
            return False
        why = "The model does not name these columns, so nothing says what they hold"
        self._miss(f"{node.name}: {', '.join(unknown)}", why, "Look at them.")
        return True

    def _miss(self, place: str, why: str, remedy: str) -> None:
        self.unreached.append(Unreached(place=place, why=why, remedy=remedy))

    def _add_rejects(self, session: Session, home: str) -> None:
        if not (stored := self.place.context.stored(REJECTS, home)):
            return
        tables = self.place.with_copies(stored)
        known = {name for node in self.data.lineage.nodes.values() for name in node.columns}
        clearing = RejectsClearing(session, tables, self.keys, self._by_owner(home), known)
        if clearing.changed:
            self._rejects.append(clearing)
            self._note(
                stored, f"clears the personal fields in {plural(len(clearing.changed), 'row')}"
            )
        if clearing.strays:
            why = "The person's rejects have these fields, which no model names any more"
            remedy = "Look at them with `vaultflow rejects`, and delete the person's."
            self._miss(f"{stored.relation.name}: {', '.join(sorted(clearing.strays))}", why, remedy)
        if clearing.nameless:
            why = "These have personal values, and no key that says whose they are"
            remedy = "Look at them with `vaultflow rejects`, and delete the person's."
            self._miss(f"{stored.relation.name}: {plural(clearing.nameless, 'row')}", why, remedy)

    def _by_owner(self, home: str) -> dict[str, dict[str, tuple[Holder, ...]]]:
        """A reject has the fields of its table's input, or for a dimension, its columns."""
        found: dict[str, dict[str, tuple[Holder, ...]]] = defaultdict(dict)

        def add(owner: str, columns: Mapping[str, tuple[Holder, ...]]) -> None:
            for name, holders in columns.items():
                found[owner][name] = tuple({*found[owner].get(name, ()), *holders})

        for node in self._nodes:
            assert node.table and node.model
            if self.place.home_of(node.model) != home:
                continue
            inputs = self.data.of_inputs.get(node.id, {})
            read = [*inputs.values(), self.data.of_node[node.id]]
            if not inputs:
                read += (self.data.of_node[key] for key in node.reads)
            for personal in read:
                add(node.table.name, personal.columns)
                add(node.table.table_name, personal.columns)
            for name, personal in inputs.items():
                add(f"{FEED_KIND} {name}", personal.columns)
        return found

    def apply(self) -> None:
        place, run, hub = self.place, self.place.run, hub_name(self.data.hub_id)
        ledgers = list({id(own): own for own in (ledger_of(run, m) for m in place.models)}.values())
        layouts = list(map(erasures_layout, place.homes))
        with place.database.session() as session:
            structure = compare([(None, own) for own in layouts], place.context, session)
            session.change_structure(structure.on_demand)
        now = datetime.now(UTC).replace(tzinfo=None)
        with place.database.session() as session, session.transaction():
            # First: where each statement commits, no load may undo what a killed erasure has done.
            for record in map(place.context.table, layouts):
                record_erasures(session, record, hub, self.keys.hashes, now, run.id)
            for ledger, loads in self._outdated:
                forget_kept(ledger, session, loads)
            for stored, clearings in self._clearings:
                with same_history(ledgers, session, stored.relation):
                    for clearing in clearings:
                        clearing.apply(session)
            for rejects in self._rejects:
                with same_history(ledgers, session, rejects.tables[0].relation):
                    for stored in rejects.tables:
                        rejects.apply(session, stored)
            for stored in self._digests:
                session.execute(
                    f"DELETE FROM {place.database.dialect.relation_sql(stored.relation)}"
                )
            place.database.assert_may_commit()


def _warnings(node: Node, personal: Personal) -> Iterator[str]:
    assert node.table
    measures = node.table.measures if isinstance(node.table, Fact) else ()
    if cleared := [name for name in measures if name.lower() in personal.columns]:
        yield (
            f"{node.table} has measures that are made from personal fields, so their totals "
            f"lose the erased rows: {', '.join(cleared)}"
        )
    lost = {name for name, holders in personal.columns.items() if not holders}
    for test in node.table.data_tests:
        if _refuses_nulls(test) and lost & set(map(str.lower, test.fields)):
            yield (
                f"The test '{test.title}' of {node.table} may fail on the erased rows, since "
                "nothing there says which they are. Add the key to the table, or move the test"
            )


def _refuses_nulls(test: DataTest) -> bool:
    allows_null = getattr(getattr(test, test.rule), "allow_null", True)
    return test.rule in ("not_null", "not_empty", "null_share") or not allows_null
