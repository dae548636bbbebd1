"""`vaultflow init`, `convert`, `schema` and `dm publish`, which write a project's files."""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from vaultflow.cli.actions import print_json
from vaultflow.cli.errors import FAILED, WrongCall, blaming_the_call
from vaultflow.cli.options import ProjectOptions
from vaultflow.cli.screen import Screen
from vaultflow.cli.server import prefect_server
from vaultflow.core.convert.project import convert as convert_project
from vaultflow.core.formats.yaml.schema import MARK, schema_files
from vaultflow.core.model.base import plural


def init(
    folder: Path,
    /,
    *,
    source: Annotated[str, Parameter(name="--from")],
    target: str | None = None,
    schema: str | None = None,
    encoding: str = "UTF-8",
    json: bool = False,
) -> None:
    """Make a project with feeds and a draft vault, which `vaultflow group update` can load.

    Args:
        folder: A new or empty folder. Its name is also the group's.
        source: A database URL, or a folder of CSV, Excel, JSON Lines or Parquet files. Others can
            read a command line, so give a password in the environment, as SOURCE_PASSWORD.
        target: The warehouse's URL, with its password in VAULT_PASSWORD. Default: a DuckDB file.
        schema: The source database's schema. Default: the connection's own.
        encoding: Of the CSV files. Default: UTF-8.
        json: Print the result as JSON.
    """
    from vaultflow.core.starter.project import start_project  # It imports pyarrow.

    screen = Screen(as_json=json)
    with screen.working("Looking at the source"), blaming_the_call():
        started = start_project(folder, source, target, schema=schema, encoding=encoding)
    screen.json(started.model_dump(mode="json"))
    screen.table(("Feed", "Key", "Becomes"), started.feeds)
    screen.say(f"\nWrote {started.folder}", "green")
    if started.decisions:
        screen.say("Before the first load, read the comments that start with DECIDE:")
        for file, count in started.decisions.items():
            screen.say(f"  {file}: {count}")
    for line in started.skipped:
        screen.complain("warning", line)
    _show_next(screen, folder, started.variables_to_set, "group update")
    screen.say(
        f"  vaultflow dm publish {started.model}\n  vaultflow group update\n  vaultflow serve"
    )


def convert(folder: Path, /, *, options: ProjectOptions = ProjectOptions()) -> int:
    """Write a Hop project as a YAML project. Exits with 1 if a part cannot be converted.

    Args:
        folder: A new or empty folder for the YAML project.
    """
    screen, project = options.screen(), options.open_project()
    with screen.working("Converting"), blaming_the_call():
        done = convert_project(project, folder)
    screen.json(done.model_dump(mode="json"))
    for note in sorted(done.notes, key=lambda note: note.is_error):
        screen.finding(note)
    counts = {"model": done.models, "feed": done.feeds, "deployment": done.deployments}
    listed = ", ".join(plural(len(items), noun) for noun, items in counts.items())
    failed = any(note.is_error for note in done.notes)
    screen.say(f"Wrote {done.folder}: {listed}.", "red" if failed else "green")
    _show_next(screen, folder, done.variables_to_set, "check")
    return FAILED if failed else 0


def schema(folder: Path = Path("schemas"), /) -> None:
    """Write one JSON Schema for each kind of YAML file.

    Args:
        folder: Default: schemas, in the current folder.
    """
    files = schema_files(folder)
    for file in files:
        if file.exists() and MARK.encode() not in file.read_bytes():
            raise WrongCall(f"{file} is not one of vaultflow's schemas", "Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        file.write_text(text, encoding="utf-8")
    Screen().say(
        f"Wrote {', '.join(map(str, files))}. Start a YAML file with a line such as\n"
        f"  # yaml-language-server: $schema=../{folder.name}/dv.json"
    )


def _show_next(screen: Screen, folder: Path, variables: list[str], command: str) -> None:
    screen.say("\nNext", "bold")
    for name in variables:
        screen.say(f"  export {name}=...    # no file holds a password")
    screen.say(f"  cd {shlex.quote(str(folder))}\n  vaultflow {command}")


def dm_publish(
    model: str,
    /,
    *,
    output: str | None = None,
    no_bridges: bool = False,
    overwrite: bool = False,
    options: ProjectOptions = ProjectOptions(),
) -> int:
    """Write a draft star, with its history tables, from a Data Vault. It needs no database.

    Args:
        model: The Data Vault model, relative to the project or to the current folder.
        output: The .dm.yaml or .hdm file to write. Default: NAME-draft, in the model's format.
        no_bridges: Make a link of two hubs a factless fact.
        overwrite: Replace the output even if it has been edited.
    """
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
    if result.bus_matrix:
        screen.say("\nBus matrix", "bold")
        screen.table(("", *result.bus_matrix), result.bus_rows())
    if result.to_review:
        screen.say("\n  ".join(["\nTo review:", *result.to_review]))
    files = [file for file in (result.history, result.output) if file]
    screen.say()
    for file in files:
        screen.say(f"Wrote {file}", "green")
    if {*map(Path, files)} <= {*project.grouped_paths()}:
        screen.say("Its group lists the draft, so `vaultflow group update` loads it.")
    elif result.history:
        screen.say("Load them with `vaultflow bv update` and `dm update`, or add both to a group.")
    else:
        screen.say("Load it with `vaultflow dm update`, or add it to a group.")
    return 0
