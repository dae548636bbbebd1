"""Variables: `${NAME}`, `%%NAME%%` and `$[41,42]`, expanded when a value is used."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

from vaultflow.core.model.base import ExpandedOnUse, Location, Value, VaultflowError
from vaultflow.core.model.project.secrets import Secrets

MAX_DEPTH = 50
MAX_LENGTH = 10_000_000

# The variables that only a run can set.
LOAD_DATE = "DV_LOAD_DATE"
EXECUTION_ID = "DV_WORKFLOW_EXECUTION_ID"
STARTED_AT = "DV_WORKFLOW_EXECUTION_STARTED_AT"

# What they stand for where a model is only looked at, as by `lineage`. Each is well formed, and
# odd enough to show a run that it must open the model again with the real values.
STAND_INS = {
    LOAD_DATE: "2000-01-01 00:00:00.123456",
    EXECUTION_ID: "00000000-0000-4000-8000-000000123456",
    STARTED_AT: "2000-01-01T00:00:00.123Z",
}

_REFERENCE = re.compile(r"\$\{([^}\n]{1,256})\}|%%([A-Za-z_][\w.]{0,255})%%")
HEX_BYTES = re.compile(r"\$\[([0-9A-Fa-f]{2}(?:,[0-9A-Fa-f]{2})*)\]")

V = TypeVar("V", bound=Value)


@dataclass(frozen=True)
class Variables:
    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Leave the variables that are not set as they are, for a later expansion.
    partial: bool = False
    # Learns of each secret as it is used. Masking all those of the process environment would let
    # another program's short password blot out an ordinary word.
    secrets: Secrets = field(default_factory=Secrets, repr=False, compare=False)

    def with_values(self, values: Mapping[str, str]) -> "Variables":
        return replace(self, values={**self.values, **values}, partial=False)

    def expand(self, text: str, at: Location | None = None) -> str:
        expanded = self._substitute(text, at, (), {}, keep_unknown_percent=False)
        return HEX_BYTES.sub(lambda match: hex_bytes(match).decode("latin-1"), expanded)

    def expand_code(self, text: str, at: Location | None = None) -> str:
        """Expand SQL and the like, where `'%%a%%'` and `'$[10]'` have a meaning of their own."""
        return self._substitute(text, at, (), {}, keep_unknown_percent=True)

    def expand_all(self, value: V, at: Location | None = None) -> V:
        """Expand every text of a value, but for its `Late` fields."""
        at = getattr(value, "at", None) or at
        changes = {
            name: expanded
            for name in _expanded_fields(type(value))
            if (item := getattr(value, name))
            and (expanded := self._expand_any(item, at)) is not item
            and expanded != item
        }
        return value.but(**changes) if changes else value

    def names_behind(self, text: str) -> set[str]:
        """The variables that a text uses, directly or through others."""
        names: set[str] = set()
        pending = [text]
        while pending:
            found = {match[1] or match[2] for match in _REFERENCE.finditer(pending.pop())}
            pending += [self.values.get(name, "") for name in found - names]
            names |= found
        return names

    def _expand_any(self, item: Any, at: Location | None) -> Any:
        if isinstance(item, str):
            return self.expand(item, at) if "$" in item or "%%" in item else item
        if isinstance(item, Location):
            return item
        if isinstance(item, Value):
            return self.expand_all(item, at)
        if isinstance(item, tuple):
            return tuple(self._expand_any(part, at) for part in item)
        if isinstance(item, dict):
            return {self._expand_any(k, at): self._expand_any(v, at) for k, v in item.items()}
        return item

    def _substitute(
        self,
        text: str,
        at: Location | None,
        path: tuple[str, ...],
        done: dict[str, str],
        *,
        keep_unknown_percent: bool,
    ) -> str:
        length = len(text)

        def value_of(match: re.Match[str]) -> str:
            nonlocal length
            name = match[1] or match[2]
            if name not in self.values:
                if self.partial or (match[2] and keep_unknown_percent):
                    return match[0]
                raise VaultflowError(
                    f"variable {name} is not set",
                    "Set it in an environment file (--env), with --var, or in the process "
                    "environment.",
                    at,
                )
            if name in path or len(path) >= MAX_DEPTH:
                raise VaultflowError(
                    f"variable {name} refers to itself, or through more than {MAX_DEPTH} others: "
                    + " > ".join((*path[-5:], name)),
                    "Give one of them a plain value.",
                    at,
                )
            if name not in done:
                done[name] = self._substitute(
                    self.values[name], at, (*path, name), done, keep_unknown_percent=True
                )
                self.secrets.add_variable(name, done[name])
            length += len(done[name])
            if length > MAX_LENGTH:
                problem = f"variable {name} expands to more than {MAX_LENGTH:,} characters"
                raise VaultflowError(problem, "Shorten it, or use it less often.", at)
            return done[name]

        return _REFERENCE.sub(value_of, text)


@cache
def _expanded_fields(kind: type[Value]) -> tuple[str, ...]:
    fields = kind.model_fields.items()
    return tuple(n for n, info in fields if not (info.exclude or ExpandedOnUse() in info.metadata))


def literal(text: str) -> str:
    """The text that expands to this one, whatever it holds."""
    return re.sub(r"\$(?=[{\[])|%(?=%)", lambda found: f"$[{ord(found[0]):02X}]", text)


def hex_bytes(match: re.Match[str]) -> bytes:
    return bytes.fromhex(match[1].replace(",", ""))
