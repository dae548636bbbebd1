"""The stored tables of the models that an erasure concerns."""

from collections.abc import Sequence

from vaultflow.core.compile.confirmations import PREFIX
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.erasure import ErasedKeys
from vaultflow.core.compile.hashing import Hasher
from vaultflow.core.engines.database import Database
from vaultflow.core.ledger.undo import copies_of
from vaultflow.core.model.tables import Model, TableId
from vaultflow.core.model.vault.settings import Hashing
from vaultflow.core.run.contexts import base_context, with_tables
from vaultflow.core.run.state import Run
from vaultflow.core.sql.tables import Table


class Place:
    """One database, with the tables of those of the models that it is the target of."""

    def __init__(self, run: Run, database: Database, models: Sequence[Model]) -> None:
        self.run, self.database = run, database
        self.models = [own for own in models if run.target(own).identity == database.identity]
        self.connections = {model.settings.target for model in self.models}
        # Each has a ledger and rejects of its own.
        self.homes = sorted({self.home_of(model) for model in self.models})
        self.context = self.described()

    def home_of(self, model: Model) -> str:
        return base_context(self.run, self.database, model.settings.schema_name).home_schema

    def described(self) -> Context:
        context = base_context(self.run, self.database, None)
        ids = (key for own in self.models for table in own.tables for key in own.ids_of(table))
        schemas = {*self.homes, *(key.schema or context.default_schema for key in ids)}
        with self.database.session() as session:
            return with_tables(context, session, schemas)

    def stored(self, table: TableId) -> Table | None:
        if table.connection not in self.connections:
            return None
        return self.context.stored(table.name, table.schema)

    def confirmations(self, stored: Table) -> Table | None:
        name = self.context.derived_name(PREFIX + stored.relation.name)
        return self.context.stored(name, stored.relation.schema)

    def with_copies(self, stored: Table | None) -> list[Table]:
        """With the tables in which undo keeps its earlier rows."""
        return [stored, *copies_of(self.context, stored.relation)] if stored else []

    def keys(self, hashing: Hashing, hashes: Sequence[str]) -> ErasedKeys:
        hasher = Hasher(hashing, self.database.dialect)
        return ErasedKeys(hasher, hashes, lambda table: self.with_copies(self.stored(table)))
