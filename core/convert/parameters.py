"""The parameters of XML pipelines, which become variables of the converted project."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from vaultflow.core.formats.hop.elements import read_xml
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.model.base import Finding, VaultflowError, warning


def pipeline_parameters(home: HopHome, notes: list[Finding]) -> dict[str, str]:
    """Each with its default. One variable cannot have two, so such a name is left out."""
    found: dict[str, str] = {}
    disputed = set()
    for path in sorted(home.folder.rglob("*.hpl")):
        with suppress(VaultflowError):  # The feed that names a broken pipeline reports it.
            pipeline = read_xml(path, "pipeline", home.variables)
            if not any(step.text("type") == "getXMLData" for step in pipeline.all("transform")):
                continue
            for parameter in pipeline.all("info/parameters/parameter"):
                name, default = parameter.text("name"), parameter.text("default_value")
                if found.setdefault(name, default) != default:
                    disputed.add(name)
                    problem = f"pipelines have different defaults for {name}, so it is no variable"
                    remedy = "Each feed has its own value. If that must vary, give it a variable."
                    notes.append(warning(parameter.at, problem, remedy))
    return {name: default for name, default in found.items() if name not in disputed}


@contextmanager
def as_variables(home: HopHome, parameters: Mapping[str, str]) -> Iterator[None]:
    """A pipeline's reader fills in a parameter's default only where no variable has its name."""
    plain = home.variables
    home.variables = plain.with_values({**parameters, **plain.values})
    try:
        yield
    finally:
        home.variables = plain
