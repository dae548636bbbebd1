"""A model's data tests, with what `vaultflow.yaml` adds, and with the tables that they read."""

from collections.abc import Iterable, Iterator

from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.bound_rules import table_rules
from vaultflow.core.formats.resolve.queries import find_table, rendered
from vaultflow.core.model.base import Finding, Location, VaultflowError, choices
from vaultflow.core.model.data_tests import RULES, THIS, CheckedAgainst, DataTest
from vaultflow.core.model.feeds import Feed, QuerySource, TableSource
from vaultflow.core.model.graph import built_by, checked_id
from vaultflow.core.model.tables import Model, ModelTable


def added_tests(project: Project, model: Model, table: ModelTable) -> tuple[DataTest, ...]:
    """Those that a table has from outside its model's file, with their variables unexpanded."""
    return (*table_rules(project, model, table), *project.options.of_table(table.name).tests)


def with_data_tests(project: Project, model: Model) -> Model:
    """A test that cannot be understood is an error among the model's remarks."""
    errors: list[Finding] = []

    def resolved(tests: Iterable[DataTest], owner: str, at: Location) -> Iterator[DataTest]:
        for test in tests:
            try:
                yield from _resolved(project, model, test.but(at=test.at or at), owner).each()
            except VaultflowError as failure:
                problem = f"a test of {owner} cannot run: {failure.problem}"
                errors.append(VaultflowError(problem, failure.remedy, test.at or at).finding)

    def tested(table: ModelTable) -> ModelTable:
        added = added_tests(project, model, table) if model.owns(table) else ()
        if not (tests := (*table.data_tests, *map(project.variables.expand_all, added))):
            return table
        others = (test for test in table.tests if test not in table.data_tests)
        return table.but(tests=(*others, *resolved(tests, str(table), table.at)))

    def own_tests(feed: Feed) -> Feed:
        return feed.but(
            tests=tuple(resolved(feed.tests, f"feed '{feed.name}'", feed.at or model.at))
        )

    tables = tuple(map(tested, model.tables))
    feeds = {name: own_tests(feed) for name, feed in model.feeds.items() if feed.tests}
    for name, feed in model.feeds.items():
        if parts := [own_tests(_as_feed(part, feed, model)) for part in _tested_parts(feed)]:
            unique = {part.name: part for part in parts}
            feeds[name] = feeds.get(name, feed).but(tested_parts=tuple(unique.values()))
    if not feeds and all(new is old for new, old in zip(tables, model.tables, strict=True)):
        return model
    return model.but(tables=tables, feeds=model.feeds | feeds, remarks=(*model.remarks, *errors))


def _tested_parts(feed: Feed) -> Iterator[Feed]:
    for part in feed.source.part_feeds():
        if part.tests:
            yield part
        yield from _tested_parts(part)


def _as_feed(part: Feed, whole: Feed, model: Model) -> Feed:
    """Unless the model reads it too, and all of it, a part is read once more for its tests."""
    for feed in model.feeds.values():
        is_same = (feed.at, feed.source, feed.tests) == (part.at, part.source, part.tests)
        if is_same and not (feed.incremental or feed.source.part_feeds()):
            return feed
    return part.but(name=f"{part.name} in {whole.name}", incremental=None)


def _resolved(project: Project, model: Model, test: DataTest, owner: str) -> DataTest:
    assert test.at is not None
    if not test.rules:
        raise VaultflowError("it has no rule", choices("", RULES, "rules"))
    if len(test.rules) > 1:
        problem = f"it has the rules {' and '.join(test.rules)}"
        raise VaultflowError(problem, "Start each rule with a dash, as a test of its own.")
    expand = project.variables.expand_code
    test = test.but(where=test.where and expand(test.where, test.at), written_where=test.where)
    assert test.at is not None
    if references := test.references:
        names = tuple(filter(None, (references.model, references.table)))
        return test.but(reads=(_against(model, find_table(project, names, "", test.at, "it")),))
    if not (assertion := test.sql):
        return test
    query = QuerySource(
        connection=assertion.connection or model.settings.target, sql=assertion.query
    )
    query = rendered(project, query, f"a test of {owner}", test.at, this=THIS)
    return test.but(
        sql=assertion.but(query=expand(query.sql, test.at)),
        reads=tuple(_against(model, marked.table, marked.text) for marked in query.marked),
    )


def _against(model: Model, table: TableSource, text: str = "") -> CheckedAgainst:
    against = CheckedAgainst(
        connection=table.connection, schema_name=table.schema_name, table=table.table, text=text
    )
    owner = built_by(model).get(checked_id(against))
    if owner is None or model.id_of(owner) == checked_id(against):
        return against
    connection, schema, name = model.id_of(owner)
    first = CheckedAgainst(connection=connection, schema_name=schema, table=name)
    return against.but(loaded_with=first)
