"""The feeds with tests that some tables read."""

from collections.abc import Iterator, Sequence

from vaultflow.core.compile.context import with_tested_parts
from vaultflow.core.compile.kinds import Compiler
from vaultflow.core.model.feeds import Feed


def tested_feeds(compilers: Sequence[Compiler]) -> Iterator[tuple[Feed, list[Compiler]]]:
    """Each with the tables that read it."""
    found: dict[str, tuple[Feed, list[Compiler]]] = {}
    for compiler in compilers:
        for feed in (use.feed for use in with_tested_parts(compiler.feeds()) if use.feed.tests):
            found.setdefault(feed.name, (feed, []))[1].append(compiler)
    return iter(found.values())


def key_of(feed: Feed, readers: Sequence[Compiler]) -> tuple[str, ...]:
    """The fields that a faulty row is shown by: those of every business key that it holds."""
    direct = (own for own in readers if any(use.feed.name == feed.name for use in own.feeds()))
    return tuple(dict.fromkeys(name for reader in direct for name in reader.key_in(feed)))
