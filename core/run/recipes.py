"""What a load's rows follow from: its recipe, and the tables that it reads and writes."""

from collections.abc import Iterator, Mapping, Set
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property, partial, reduce
from importlib.metadata import version

from pydantic import BaseModel, SecretStr
from sqlglot import exp

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.own_tables import REJECTS
from vaultflow.core.engines.database import Database
from vaultflow.core.engines.stamps import stamp_of
from vaultflow.core.engines.translating import relation_of
from vaultflow.core.ledger.tables import LEDGER_TABLES
from vaultflow.core.model.base import AddedLater, Finding, ForPeople, Location
from vaultflow.core.model.data_tests import THIS, DataTest
from vaultflow.core.model.dimensional.sources import SqlRows
from vaultflow.core.model.feeds import Feed, Source
from vaultflow.core.model.graph import named_tables, parsed
from vaultflow.core.model.tables import Model
from vaultflow.core.run.state import Run
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.determinism import is_deterministic
from vaultflow.core.sql.pipeline import (
    Change,
    Define,
    Examine,
    Guard,
    Note,
    Pipeline,
    Prepare,
    Step,
)
from vaultflow.core.sql.tables import SCRATCH_PREFIX, Relation

_BOOKKEEPING = {REJECTS, *LEDGER_TABLES}


@dataclass(frozen=True)
class Basis:
    """Two loads with one recipe, that find all of these tables the same, leave the same rows."""

    # None if something else has a say, such as the clock.
    recipe: str | None = None
    inputs: tuple[Relation, ...] = ()
    outputs: tuple[Relation, ...] = ()
    # The inputs of which it reads only the changed keys, and the hash of what it makes of them.
    follows: tuple[Relation, ...] = ()
    shape: str | None = None
    # Another table follows its own, or it follows any: then its stamps are worth any scan.
    needs_stamps: bool = False


class Recipes:
    """For the pipelines of one model. Any change to it, or to one that it refers to, counts."""

    def __init__(self, run: Run, model: Model, context: Context) -> None:
        self.run, self.context = run, context
        self.database = run.target(model)
        self._model, self._shared = model, self._settled(model)

    def _settled(self, model: Model | Feed, left_out: tuple[type, ...] = ()) -> tuple[object, ...]:
        run, variables = self.run, self.context.variables
        text = repr(stamped_content(model, (Location, Finding, *left_out)))
        text = text.replace(str(run.project.folder), "")
        return (
            _release(),
            run.project.options.time_zone,
            run.settings.model_dump(exclude={"before_sql", "after_sql"}),
            text,
            [(name, variables.values.get(name)) for name in sorted(variables.names_behind(text))],
        )

    @cached_property
    def without_sources(self) -> str | None:
        """For digests, which tell of a feed's rows whatever file or query they have come from."""
        return self._hashed(repr(self._settled(self._model, (Source, SqlRows))))

    def feed_basis(self, pipeline: Pipeline, feed: Feed) -> Basis:
        """Of its tests, which follow from the feed alone, whichever model reads it."""
        own = copy(self)
        own._shared = self._settled(feed)
        staged = self.context.feeds[feed.name].staged
        # A file without rows adds none to the copy, and is a delivery all the same.
        return own.basis(pipeline, staged and stamped_content(staged.feed.portion, (datetime,)))

    def basis(self, pipeline: Pipeline, as_of: object) -> Basis:
        steps = [*pipeline.steps, *(step for part in pipeline.partitions for step in part.steps)]
        trees = [tree for step in steps for tree in _trees(step) if tree is not None]
        trees += [part.query for part in pipeline.partitions]
        nodes = [node for tree in trees for node in tree.find_all(exp.Table, exp.Var)]
        defines = [step for step in steps if isinstance(step, Define)]
        queries = {*filter(None, map(sql.users_text, nodes)), *(step.sql for step in defines)}
        tests = [test for step in steps if isinstance(step, Examine) for test in step.rows.tests]
        queries.update(query for test in tests for query in _users_queries(test))
        named = {query: tables_behind(query, self.database) for query in sorted(queries)}

        changed = {step.table.relation for step in steps if isinstance(step, Change)}
        outputs = _stored({pipeline.relation, *changed})
        read = {relation for tables in named.values() for relation in tables or ()}
        if pipeline.looks_up is None:
            read |= self._read_later(pipeline)
        else:
            feeds = (self.context.feeds[name].query for name in pipeline.feed_names)
            nodes = [node for query in feeds for node in query.find_all(exp.Table)]
            read |= pipeline.looks_up
        read |= {relation_of(node) for node in nodes if isinstance(node, exp.Table)}
        against = (own for test in tests for own in test.reads)
        read |= {self.context.relation(own.table, own.schema_name) for own in against}
        inputs = _stored(read - {*outputs, *(part.work_table for part in pipeline.partitions)})

        # A query that reads its own table may give other rows each time that it is loaded.
        is_steady = all(t is not None and t.isdisjoint(outputs) for t in named.values())
        # And no stamp is kept of vaultflow's own tables.
        is_steady &= not any(
            t.name.lower() in _BOOKKEEPING for ts in named.values() for t in ts or ()
        )
        is_steady &= not any(test.sql and test.sql.connection for test in tests)
        is_view = any(step.as_view for step in defines)
        if is_view or not is_steady or not self.run.settings.skip_unchanged_tables:
            return Basis(None, inputs, outputs)
        users_sql = [query for query, tables in named.items() if not _is_scratch_only(tables)]
        choices = [increment.choice for increment in pipeline.increments]
        recipe = repr((self._shared, as_of, users_sql, choices))
        return Basis(self._hashed(recipe), inputs, outputs)

    def shape(self, pipeline: Pipeline) -> str | None:
        """Unlike a recipe, it is of any SQL, since a user who writes `changed()` vouches for it."""
        return self._hashed(repr((*self._shared[:2], pipeline.shape or self._shared)))

    def _hashed(self, text: str) -> str | None:
        """Even as a hash, a secret could be guessed from it."""
        return stamp_of(text) if self.run.mask(text) == text else None

    def _read_later(self, pipeline: Pipeline) -> set[Relation]:
        """A first load may do without a table, such as its hub, that the next one asks about."""
        context, own = self.context, pipeline.relation
        if not (stored := context.stored(own.name, own.schema)) or not stored.is_empty:
            return set()
        near = (read for read in pipeline.reads if read.connection in context.target_names)
        found = (context.stored(read.name, read.schema) for read in near)
        return {table.relation for table in found if table and not table.is_view}


@cache
def _release() -> str:
    return version("vaultflow")


def tables_behind(query: str, database: Database) -> set[Relation] | None:
    """None unless the rows of a user's query follow from these tables alone."""
    dialect = database.dialect
    # A statement on connecting may give names in a user's SQL another meaning.
    if database.address.on_connect or not is_deterministic(parsed(query, dialect.name)):
        return None

    def spelled(name: exp.Identifier) -> str:
        return name.name if name.quoted else dialect.fold(name.name)

    tables = set()
    for table in named_tables(query, dialect.name):
        if table.catalog or not isinstance(table.this, exp.Identifier):
            return None
        if table.db:
            tables.add(Relation(spelled(table.this), spelled(table.args["db"])))
        elif table.name.startswith(SCRATCH_PREFIX):
            tables.add(Relation(table.name))
        else:
            tables.add(Relation(spelled(table.this), database.default_schema))
    return tables


def _is_scratch_only(tables: set[Relation] | None) -> bool:
    """Such a query is a compiler's own."""
    return bool(tables) and all(relation.schema is None for relation in tables or ())


def _users_queries(test: DataTest) -> Iterator[str]:
    """Without the tables that it names with `ref()`, whose spelling the context knows."""
    if test.where:
        yield f"SELECT 1 FROM {THIS} WHERE {test.where}"
    if test.sql:
        yield reduce(lambda text, own: text.replace(own.text, THIS), test.reads, test.sql.query)


def _trees(step: Step) -> Iterator[exp.Expr | None]:
    if isinstance(step.when, exp.Expr):
        yield step.when
    if isinstance(step, Prepare):
        yield from (step.query, *step.parallel_with)
    elif isinstance(step, Guard | Note):
        yield step.query
    elif isinstance(step, Examine):
        yield step.rows.query
    elif isinstance(step, Change):
        yield from (step.rows, step.match)


def _stored(relations: Set[Relation]) -> tuple[Relation, ...]:
    """Without scratch tables, and those in which vaultflow keeps its books."""
    kept = (own for own in relations if own.schema and own.name.lower() not in _BOOKKEEPING)
    return tuple(sorted(kept, key=repr))


def model_stamp(run: Run, *values: object) -> str:
    """Of parts of a model, wherever its project lies."""
    text = repr(stamped_content(values, (Location, Finding, SecretStr)))
    return stamp_of(run.mask(text.replace(str(run.project.folder), "")))


def stamped_content(value: object, left_out: tuple[type, ...]) -> object:
    """A model's values, alike in every process."""
    content = partial(stamped_content, left_out=left_out)
    match value:
        case str() | None:
            return value
        case _ if isinstance(value, left_out):
            return None
        case BaseModel():
            stamped = (
                getattr(value, name)
                for name, field in type(value).model_fields.items()
                if ForPeople() not in field.metadata
                if AddedLater() not in field.metadata or getattr(value, name) != field.default
            )
            return type(value).__name__, list(map(content, stamped))
        case Mapping():
            return [(content(key), content(item)) for key, item in value.items()]
        case Set():
            return sorted(repr(content(item)) for item in value)
        case list() | tuple():
            return list(map(content, value))
        case _:
            return value
