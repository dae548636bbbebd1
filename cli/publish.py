"""`vaultflow dm publish`."""

from pathlib import Path

from vaultflow.cli.actions import print_json
from vaultflow.cli.options import ProjectOptions
from vaultflow.cli.server import prefect_server
from vaultflow.deployments.targets import grouped_models


def dm_publish(
    model: str,
    /,
    *,
    output: str | None = None,
    no_bridges: bool = False,
    overwrite: bool = False,
    options: ProjectOptions | None = None,
) -> int:
    """Write a draft dimensional model from a Data Vault model. It needs no database.

    Args:
        model: The Data Vault model, relative to the project or to the current folder.
        output: The .dm.yaml or .hdm file to write. Default: NAME-draft, in the model's format.
        no_bridges: Make a link of two hubs a factless fact.
        overwrite: Replace the output even if it has been edited.
    """
    options = options or ProjectOptions()
    screen, project = options.screen(), options.open_project()
    with prefect_server(screen):
        from vaultflow.flows import dimensional_publish

        with screen.working("Drafting"):
            result = dimensional_publish(
                model=str(project.model_file(model)),
                output=output,
                project=str(project.folder),
                variables=options.variables(),
                environments=options.environments(),
                bridge_for_two_hub_links=not no_bridges,
                overwrite=overwrite,
            )
    print_json(screen, result)
    screen.table(("From", "Became", "Why"), ((d.origin, d.became, d.why) for d in result.decisions))
    if result.to_review:
        screen.say("\n  ".join(["\nTo review:", *result.to_review]))
    screen.say()
    screen.say(f"Wrote {result.output}", "green")
    if Path(result.output) in grouped_models(project):
        screen.say("Its group lists it, so `vaultflow group update` loads it.")
    else:
        screen.say("Load it with `vaultflow dm update`, or add it to a group.")
    return 0
