"""The variables that a conversion cannot keep: those in a number, a date or a code."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.model.base import Finding, Location, warning
from vaultflow.core.model.variables import Variables


@dataclass(frozen=True)
class _Noting(Variables):
    notes: list[Finding] = field(default_factory=list)

    def expand(self, text: str, at: Location | None = None) -> str:
        if Variables().names_behind(text):
            problem = f"{text} is written as its present value"
            remedy = "YAML takes a variable there too. If it must vary, put it back."
            self.notes.append(warning(at, problem, remedy))
        return super().expand(text, at)


@contextmanager
def noting_expansions(home: HopHome, notes: list[Finding]) -> Iterator[None]:
    """Hop's readers leave the variables of text alone, and expand all others."""
    plain = home.variables
    home.variables = _Noting(plain.values, notes=notes)
    try:
        yield
    finally:
        home.variables = plain
