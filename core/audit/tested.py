"""Which feeds and tables a run of the tests is about."""

from collections.abc import Iterator, Sequence

from vaultflow.core.model.base import Value, VaultflowError, choices
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import Model, ModelTable


def feeds_behind(model: Model, table: ModelTable) -> Iterator[Feed]:
    """Those that it reads, and the ones with tests that they are made from."""
    for feed in model.feeds_of(table):
        yield from (*feed.tested_parts, feed)


class Choice(Value):
    """Once a feed or a table is named, only the named ones count."""

    feeds: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()
    include_feeds: bool = True
    include_tables: bool = True

    def feeds_in(self, model: Model) -> dict[str, Feed]:
        """Those with tests that its tables read."""
        read = (feed for t in model.tables if model.owns(t) for feed in feeds_behind(model, t))
        tested = (feed for feed in read if feed.tests and self.include_feeds)
        return {feed.name: feed for feed in tested if self._counts(feed.name, self.feeds)}

    def tables_in(self, model: Model) -> list[ModelTable]:
        tested = (t for t in model.tables if t.data_tests and model.owns(t) and self.include_tables)
        return [table for table in tested if self._counts(table.name, self.tables)]

    def _counts(self, name: str, named: Sequence[str]) -> bool:
        return name in named or not (self.feeds or self.tables)

    def finds_tests(self, models: Sequence[Model]) -> bool:
        return any(self.feeds_in(model) or self.tables_in(model) for model in models)

    def within(self, models: Sequence[Model]) -> "Choice":
        """Without the names that these models lack."""
        feeds, tables = _names_in(models)
        return self.but(
            feeds=tuple(name for name in self.feeds if name in feeds),
            tables=tuple(name for name in self.tables if name in tables),
        )

    def check(self, models: Sequence[Model]) -> None:
        """A misspelt name would test nothing, and pass."""
        if not (self.include_feeds or self.include_tables):
            raise VaultflowError("both feeds and tables are left out", "Include one of the two.")
        feeds, tables = _names_in(models)
        for kind, named, is_included, known in (
            ("feed", self.feeds, self.include_feeds, feeds),
            ("table", self.tables, self.include_tables, tables),
        ):
            for name in named:
                if not is_included:
                    problem = f"the {kind} '{name}' is named, and {kind}s are left out"
                    raise VaultflowError(problem, "Remove one of the two.")
                if name not in known:
                    problem = f"there is no {kind} '{name}' that has tests"
                    raise VaultflowError(problem, choices(name, known, f"{kind}s with tests"))


def _names_in(models: Sequence[Model]) -> tuple[set[str], set[str]]:
    """Of the feeds that have tests, and of the tables."""
    every = Choice()
    feeds = {name for model in models for name in every.feeds_in(model)}
    return feeds, {table.name for model in models for table in every.tables_in(model)}
