"""The reports as self-contained pages."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from vaultflow.core.actions import markdown
from vaultflow.core.export import charts, overview
from vaultflow.core.run.results import RunResult


def load_report(result: RunResult) -> str:
    return _page("load.html.j2", result)


def validation_report(result: RunResult) -> str:
    return _page("validation.html.j2", result)


def _page(template: str, result: RunResult) -> str:
    environment = Environment(
        loader=PackageLoader(__package__ or "", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = markdown.cell
    return environment.get_template(template).render(
        result=result, overview=overview, charts=charts
    )
