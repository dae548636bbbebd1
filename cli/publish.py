"""`vaultflow dm publish`."""

from vaultflow.cli.options import ProjectOptions


def dm_publish(
    model: str,
    /,
    *,
    output: str | None = None,
    no_bridges: bool = False,
    overwrite: bool = False,
    options: ProjectOptions | None = None,
) -> int:
    """Write a draft dimensional model from a Data Vault model. It needs no database or server.

    Args:
        model: The .hdv file, relative to the project or to the current folder.
        output: The .hdm file, relative to the project. Default: NAME-draft.hdm, beside the model.
        no_bridges: Make a link of two hubs a factless fact.
        overwrite: Replace the output even if it has been edited.
    """
    from vaultflow.core.draft.publish import publish

    options = options or ProjectOptions()
    screen, project = options.screen(), options.open_project()
    result = publish(project, model, output, bridges=not no_bridges, overwrite=overwrite)
    screen.json(result.model_dump(mode="json"))
    screen.table(("From", "Became", "Why"), ((d.origin, d.became, d.why) for d in result.decisions))
    for line in ["", "To review:", *(f"  {line}" for line in result.to_review)] * bool(
        result.to_review
    ):
        screen.say(line)
    screen.say()
    screen.say(f"Wrote {result.output}", "green")
    screen.say("Load it with `vaultflow dm update`, or add it to a group.")
    return 0
