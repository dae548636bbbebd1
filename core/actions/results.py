"""Running an action, and what it tells of itself: as data, as Markdown and as a page."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from pydantic import Field

from vaultflow.core.actions import markdown
from vaultflow.core.actions.files import write_files
from vaultflow.core.model.base import Value, VaultflowError
from vaultflow.core.run.state import Run

if TYPE_CHECKING:
    from jinja2 import Environment

Sections = dict[str, list[dict[str, object]]]


class ActionResult(Value):
    """The command's output, the artifact and the report files are all renderings of it."""

    # None for an action on one model.
    group: str | None = None
    warnings: tuple[str, ...] = ()
    # Why the action fails, which it does only after its result has been shown.
    failure: str | None = None
    # For its Markdown: the title of each, and its text in Mermaid.
    diagrams: tuple[tuple[str, str], ...] = Field(default=(), exclude=True)

    @property
    def headline(self) -> str:
        raise NotImplementedError

    @property
    def title(self) -> str:
        """Shorter than a headline that holds a path, which a heading cannot wrap."""
        return self.headline

    def sections(self) -> Sections:
        return {}

    def markdown(self) -> str:
        parts = [f"# {markdown.escape(self.title)}"]
        if self.title != self.headline:
            parts.append(markdown.escape(self.headline))
        parts += [f"Warning: {markdown.escape(line)}" for line in self.warnings]
        parts += [markdown.diagram(*own) for own in self.diagrams]
        for title, rows in self.sections().items():
            if rows:
                parts += [f"## {title}", markdown.table(rows)]
        return "\n\n".join(parts) + "\n"

    def html(self, execution_id: str) -> str:
        return page("actions/action.html.j2", action=self, execution_id=execution_id)


class ActionFailed(VaultflowError):
    result: ActionResult

    @classmethod
    def of(cls, result: ActionResult) -> "ActionFailed":
        failure = cls(result.failure or result.headline)
        failure.result = result
        return failure


def brief(names: Iterable[str], limit: int = 12) -> str:
    listed = list(names)
    more = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more


def page(template: str, **values: object) -> str:
    """`template` is a path under core."""
    return _templates().get_template(template).render(**values)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("vaultflow.core", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = markdown.cell
    return environment


R = TypeVar("R", bound=ActionResult)


def run_action(run: Run, action: Callable[[Run], R], report: str | None = None) -> R:
    """Run the action, and write its result to the `report` file if one is named."""
    path = run.path(report) if report else None
    if path and path.suffix.lower() not in (".md", ".html"):
        raise VaultflowError(
            f"the report '{report}' has no known format", "End it in .md or .html."
        )
    result = action(run)
    if path:
        is_html = path.suffix.lower() == ".html"
        text = result.html(run.result.execution_id) if is_html else result.markdown()
        write_files({path: text.encode()})
    return result
