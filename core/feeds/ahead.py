"""Reading the next batch while the last one is being written."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


def ahead(items: Generator[T, None, None]) -> Generator[T, None, None]:
    """The same items, made one ahead by one other thread, which also closes the generator."""
    context = copy_context()

    def advance() -> T | None:
        return context.run(lambda: next(items, None))

    with ThreadPoolExecutor(1, "vaultflow-reader") as reader:
        try:
            coming = reader.submit(advance)
            while (item := coming.result()) is not None:
                coming = reader.submit(advance)
                yield item
        finally:
            reader.submit(context.run, items.close).result()
