"""The variables that a conversion adds, and those that it cannot keep."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from vaultflow.core.formats.hop.elements import read_xml
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.model.base import Finding, Location, VaultflowError, warning
from vaultflow.core.model.variables import Variables


def pipeline_parameters(home: HopHome, notes: list[Finding]) -> dict[str, str]:
    """Each with its default. One variable cannot have two, so such a name is left out."""
    found: dict[str, str] = {}
    conflicting = set()
    for path in sorted(home.folder.rglob("*.hpl")):
        with suppress(VaultflowError):  # The feed that names a broken pipeline reports it.
            pipeline = read_xml(path, "pipeline", home.variables)
            if not any(step.text("type") == "getXMLData" for step in pipeline.all("transform")):
                continue
            for parameter in pipeline.all("info/parameters/parameter"):
                name, default = parameter.text("name"), parameter.text("default_value")
                if found.setdefault(name, default) != default:
                    conflicting.add(name)
                    problem = f"pipelines have different defaults for {name}, so it is no variable"
                    remedy = "Each feed has its own value. If that must vary, give it a variable."
                    notes.append(warning(parameter.at, problem, remedy))
    return {name: default for name, default in found.items() if name not in conflicting}


@dataclass(frozen=True)
class NotingVariables(Variables):
    """Notes each variable that is lost. Hop's readers expand those in a number, date or code."""

    notes: list[Finding] = field(default_factory=list)

    def expand(self, text: str, at: Location | None = None) -> str:
        if Variables().names_behind(text):
            problem = f"{text} is written as its present value"
            remedy = "YAML takes a variable there too. If it must vary, put it back."
            self.notes.append(warning(at, problem, remedy))
        return super().expand(text, at)


@contextmanager
def reading_with(home: HopHome, variables: Variables) -> Iterator[None]:
    before, home.variables = home.variables, variables
    try:
        yield
    finally:
        home.variables = before
