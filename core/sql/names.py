"""Unique names for the tables and columns that a draft makes up."""

from collections.abc import Iterable

# In bytes. PostgreSQL cuts a name at 63, and a draft may add `_key` and a number.
_LONGEST_NAME = 55


class Names:
    """Hands out names that differ in more than their letter case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._taken

    def new(self, *wishes: str) -> str:
        """The first that is free, or else the last with a number."""
        cut = [wish.encode()[:_LONGEST_NAME].decode(errors="ignore") for wish in wishes]
        name, number = next((wish for wish in cut if wish not in self), cut[-1]), 1
        while name in self:
            number += 1
            name = f"{cut[-1]}_{number}"
        self._taken.add(name.lower())
        return name
