"""Reports as self-contained pages."""

from vaultflow.core.actions import markdown


def page(template: str, **values: object) -> str:
    """`template` is a path under core."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("vaultflow.core", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = markdown.cell
    return environment.get_template(template).render(**values)
