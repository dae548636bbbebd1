"""A connection's options. Each one is used or refused, since a dropped one may be for TLS."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from vaultflow.core.engines.database import Address

_FLAGS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


def refuse_unknown(address: Address, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            alike = get_close_matches(name.lower(), known, 3, 0.5) or sorted(known)
            remedy = f"Remove it, or use one that it has, such as {', '.join(alike)}."
            raise address.fault(f"has the option '{name}', which its driver lacks", remedy)


def refuse_repeated(address: Address, options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if isinstance(value, tuple):
            raise address.fault(f"has the option '{name}' twice", "Keep one.")


def flag(address: Address, options: Mapping[str, Any], name: str) -> bool | None:
    """None if the option is not given."""
    if options.get(name) is None:
        return None
    if (word := str(options[name]).lower()) not in _FLAGS:
        problem = f"has the option '{name}', which is neither true nor false"
        raise address.fault(problem, f"Write {name}=true or {name}=false.")
    return _FLAGS[word]
