"""The `vaultflow export` commands, and `lineage`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal, cast

from cyclopts import Parameter

from vaultflow.cli.actions import run_and_print
from vaultflow.cli.errors import blaming_the_call
from vaultflow.cli.options import Group, Options
from vaultflow.cli.runs import RunOpener, requests_but_drafts
from vaultflow.core.actions.scope import Scope
from vaultflow.core.export import architecture, dbt_sources
from vaultflow.core.export import lineage as events
from vaultflow.core.export.site import export as site
from vaultflow.core.lineage.graph import Lineage, TreeLine
from vaultflow.core.model.tables import Layer, Model
from vaultflow.core.sql.tables import Way


def export_lineage(
    group: Group = None,
    /,
    *,
    output: str | None = None,
    url: str | None = None,
    key_header: str = "Authorization",
    job_namespace: str = "hop-data-vault",
    dataset_namespace: str | None = None,
    no_columns: bool = False,
    layer: list[Literal["dv", "bv", "dm"]] | None = None,
    options: Options = Options(),
) -> int:
    """Export OpenLineage events for each table, with the lineage of its columns.

    Args:
        output: The folder for the files. Default: work/lineage, unless --url is given.
        url: Post each event here. The variable LINEAGE_API_KEY holds the key, if any.
        key_header: The header that carries the key. Default: Authorization.
        job_namespace: Default: hop-data-vault. Without a slash, the project's key is appended.
        dataset_namespace: Default: each table's server, and file for files.
        no_columns: Leave the column lineage out.
        layer: Only the tables of this layer. Repeatable.
    """
    action = partial(
        events.export_lineage,
        output_folder=output,
        http_url=url,
        http_api_key_header=key_header,
        job_namespace=job_namespace,
        dataset_namespace=dataset_namespace,
        include_column_lineage=not no_columns,
        layers=[Layer(name) for name in layer or ()],
    )
    return run_and_print("Exporting", action, group, options)


def export_architecture(
    group: Group = None,
    /,
    *,
    output: str | None = None,
    view: list[Literal["solution", "data", "model", "models"]] | None = None,
    options: Options = Options(),
) -> int:
    """Draw a group as Draw.io files, and as Mermaid for a README.

    Args:
        output: The folder for the files. Default: work/architecture.
        view: Only this view. Repeatable.
    """
    views = [cast(architecture.View, name.upper()) for name in view or ()]
    action = partial(architecture.export_architecture, output_folder=output, views=views)
    return run_and_print("Drawing", action, group, options)


def export_docs(
    group: Group = None, /, *, output: str | None = None, options: Options = Options()
) -> int:
    """Write a static site for analysts, which needs no server and no network.

    Args:
        output: The site's folder. Default: work/docs/GROUP.
    """
    action = partial(site.export_docs, output_folder=output)
    return run_and_print("Writing the site", action, group, options)


def export_dbt_sources(
    group: Group = None, /, *, output: str | None = None, options: Options = Options()
) -> int:
    """Write a sources.yml, with which a dbt project can read the group's tables.

    Args:
        output: A file that ends in .yml, or the folder for sources.yml. Default: work/dbt/GROUP.
    """
    action = partial(dbt_sources.export_dbt_sources, output=output)
    return run_and_print("Exporting", action, group, options)


def lineage(
    name: Annotated[str, Parameter(name="TABLE[.COLUMN]")],
    /,
    *targets: str,
    options: Options = Options(),
) -> None:
    """Print where a value comes from, and what it feeds. No database is opened.

    Args:
        name: A table or a feed, or one of its columns.
        targets: The groups and model files to look in. Default: the whole project.
    """
    screen, opener = options.screen(), RunOpener(options)
    models: dict[Path, Model] = {}
    for request in requests_but_drafts(options, targets):
        with opener.open(request) as run:
            models |= {model.path: model for model in Scope.opened(run).models}
    graph = Lineage(sorted(models.values(), key=lambda model: list(Layer).index(model.layer)))
    with blaming_the_call():
        spots = graph.find(name)
    document = []
    for spot in spots:
        sides = {
            "from": list(graph.walk(spot, down=False)),
            "feeds": list(graph.walk(spot, down=True)),
        }
        screen.say(f"{spot} ({spot.node.kind})", "bold")
        for title, steps in zip(("Comes from", "Feeds"), sides.values(), strict=True):
            screen.say(f"{title}{':' if steps else ' nothing.'}")
            for step in steps:
                screen.say(_line(step, of_column=spot.column is not None))
        nodes = dict.fromkeys([spot.node, *(step.spot.node for step in sides["from"])])
        for node in (node for node in nodes if node.gap):
            screen.complain("warning", f"the columns of {node.name} are not followed: {node.gap}")
        trees = {side: list(map(_as_json, steps)) for side, steps in sides.items()}
        document.append({"name": str(spot), "kind": spot.node.kind, **trees})
    screen.json(document)


def _line(step: TreeLine, *, of_column: bool) -> str:
    notes = [step.spot.node.kind]
    if step.way not in (None, Way.COPIED):
        notes.append(str(step.way))
    elif of_column and step.way is None:
        notes.append("rows")
    if step.repeated:
        notes.append("see above")
    return f"{'  ' * step.depth}{step.spot} ({', '.join(notes)})"


def _as_json(step: TreeLine) -> dict[str, object]:
    node, way = step.spot.node, None if step.way is None else str(step.way)
    return {
        "depth": step.depth,
        "name": node.name,
        "column": step.spot.column,
        "kind": node.kind,
        "way": way,
    }
