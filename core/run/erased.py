"""Where a model's feeds and tables would have the values of erased people."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.erasure import ErasedKeys, Mask
from vaultflow.core.compile.hashing import Hasher
from vaultflow.core.engines.database import Database
from vaultflow.core.ledger.erasures import hub_name, read_erasures
from vaultflow.core.ledger.tables import ERASURES
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Layer, Model, TableId
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub
from vaultflow.core.run.opening import other_models
from vaultflow.core.run.state import Run
from vaultflow.core.sql.tables import Table

# By a feed's name or a table's id.
Masks: TypeAlias = dict[str | TableId, list[Mask]]


def project_models(run: Run) -> list[Model]:
    """In load order. A mart that is loaded alone still needs to know its vault."""
    models = [*run.models, *other_models(run)]
    return sorted(models, key=lambda model: list(Layer).index(model.layer))


def find_masks(run: Run, model: Model, context: Context) -> Masks:
    """`context` must have the tables of the model's schema. `with_lookups` completes them."""
    if not (erasures := _erasures(run, model, context)):
        return {}
    # Imported only now, since few updates need them.
    from vaultflow.core.lineage.graph import Lineage
    from vaultflow.core.lineage.personal import PersonalData

    models = project_models(run)
    lineage = Lineage(models)
    masks: Masks = defaultdict(list)
    for name, hashes in sorted(erasures.items()):
        nodes = (node for node in list(lineage.nodes.values()) if isinstance(node.table, Hub))
        hubs = [
            node for node in nodes if isinstance(node.id, TableId) and hub_name(node.id) == name
        ]
        if not hubs and any(feed.personal_fields for own in models for feed in own.feeds.values()):
            raise VaultflowError(
                f"{ERASURES} has keys of the hub '{name}', which no model of the project has, so "
                "a load might bring their values back",
                f"Correct that hub's model. If its table has a new name, put it in {ERASURES}.hub.",
                model.at,
            )
        for hub in hubs:
            assert isinstance(hub.model, VaultModel) and isinstance(hub.id, TableId)
            hasher = Hasher(hub.model.settings.hashing, context.dialect)
            keys = ErasedKeys(hasher, sorted(hashes), lambda _: ())
            data = PersonalData(lineage, models, hub.id)
            for (path, feed), columns in data.of_feeds.items():
                if path == model.path and columns:
                    still_read = frozenset(columns.keys() - data.stored_fields[path, feed])
                    masks[feed].append(Mask(keys, columns, still_read))
            for key in (model.id_of(table) for table in model.tables if table.data_tests):
                if key in data.of_node:
                    masks[key].append(Mask(keys, data.of_node[key].columns))
    return dict(masks)


def with_lookups(masks: Masks, database: Database, context: Context) -> Masks:
    """With the tables that say whose a row is, as they are now. DDL may have just made them."""
    stored: dict[TableId, Sequence[Table]] = {}
    holders = [holder for own in masks.values() for mask in own for holder in mask.holders]
    while holders:
        if lookup := holders.pop().lookup:
            holders += lookup.holders
            key = lookup.table
            if key not in stored and key.connection in context.target_names:
                with database.session() as session:
                    stored[key] = session.tables_of(key.schema or context.default_schema, key.name)

    def completed(mask: Mask) -> Mask:
        return mask._replace(keys=replace(mask.keys, stored=lambda key: stored.get(key, ())))

    return {owner: list(map(completed, own)) for owner, own in masks.items()}


def _erasures(run: Run, model: Model, context: Context) -> dict[str, set[str]]:
    """A model in a schema that is newer than an erasure learns of it from the run's vaults."""
    database = run.target(model)
    if stored := context.stored(ERASURES, context.home_schema):
        with database.session() as session:
            return read_erasures(session, stored)
    found: defaultdict[str, set[str]] = defaultdict(set)
    if not any(feed.personal_fields for own in run.models for feed in own.feeds.values()):
        return found
    for vault in (own for own in run.models if isinstance(own, VaultModel) and run.wanted(own)):
        database = run.target(vault)
        schema = vault.settings.schema_name or database.default_schema
        if (run.target(model).identity, context.home_schema) != (database.identity, schema):
            with database.session() as session:
                for stored in session.tables_of(schema, ERASURES):
                    for hub, hashes in read_erasures(session, stored).items():
                        found[hub] |= hashes
    return found
