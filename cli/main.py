"""The entry point. A command's module imports Prefect or a driver only when it is called."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from vaultflow.cli.errors import FAILED, INTERRUPTED, WRONG_CALL, WrongCall
from vaultflow.cli.screen import Screen
from vaultflow.core.model.base import VaultflowError
from vaultflow.deployments import NO_TELEMETRY

# In the order of the help page: the words of a command, its function, and what it does.
_COMMANDS = (
    ("demo", "demo:demo", "Copy a small shop to a folder, and load it."),
    ("init", "projects:init", "Make a project from a database or a folder of files."),
    ("convert", "projects:convert", "Turn a Hop project into a YAML project."),
    ("schema", "projects:schema", "Write the JSON Schemas of the YAML files, for editors."),
    ("check", "check:check", "Check models against their feeds and databases."),
    ("plan", "plan:plan", "Print the DDL and SQL that an update would run."),
    ("group update", "update:group_update", "Load a group: vault, Business Vault, then marts."),
    ("dv update", "update:dv_update", "Load a Data Vault model."),
    ("bv update", "update:bv_update", "Load a Business Vault model."),
    ("dm update", "update:dm_update", "Load a dimensional model."),
    ("dm publish", "projects:dm_publish", "Draft a dimensional model from a Data Vault."),
    ("catalog validate", "catalog:validate", "The schema gate: find harmful changes in sources."),
    ("catalog harvest", "catalog:harvest", "Store the sources' live layouts, and what changed."),
    ("catalog accept", "catalog:accept", "Write a source's changes into its feed."),
    ("catalog tag", "catalog:tag", "Freeze the source records as a version."),
    ("catalog versions", "catalog:versions", "List the versions."),
    ("lineage", "exports:lineage", "Show where a value comes from, and what it feeds."),
    ("export lineage", "exports:export_lineage", "Write or post OpenLineage events."),
    ("export architecture", "exports:export_architecture", "Draw Draw.io and Mermaid diagrams."),
    ("export docs", "exports:export_docs", "Write a static site for analysts."),
    ("export dbt-sources", "exports:export_dbt_sources", "Write a sources.yml for dbt."),
    ("rejects", "audit:rejects", "Show the feed rows that were not loaded, and why."),
    ("test", "quality:test", "Run the data tests, and load nothing."),
    ("verify", "audit:verify", "Audit the warehouse against its models."),
    ("status", "status:status", "Watch the current run, or show the last one."),
    ("history", "history:history", "List earlier runs."),
    ("retry", "retry:retry", "Load what a failed run left out."),
    ("undo", "undo:undo", "Return the tables to before the newest load."),
    ("rebuild", "rebuild:rebuild", "Make Business Vault and mart tables anew."),
    ("erase", "erase:erase", "Erase a person's values from every table."),
    ("connect", "connect:connect", "Save a connection as a Prefect block."),
    ("serve", "serve:serve", "Run the project's deployments and schedules."),
    ("deploy", "serve:deploy", "Send the project's deployments to a work pool."),
    ("stop-server", "server:stop_server", "Stop the local Prefect server."),
)
_FAMILIES = {
    "catalog": "Watch a group's sources for changes.",
    "export": "Export a group's site, lineage, diagrams or dbt sources.",
    "group": "Update a resource definition group.",
    "dv": "Update a Data Vault model.",
    "bv": "Update a Business Vault model.",
    "dm": "Update or draft a dimensional model.",
}


def _app() -> App:
    app = App(
        name="vaultflow",
        help="Load a Data Vault, its Business Vault and Kimball marts from their models.",
        version=lambda: version("vaultflow"),
        default_parameter=Parameter(negative=(), show_default=False),
        help_format="plaintext",
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    families: dict[str, App] = {}
    for position, (words, function, summary) in enumerate(_COMMANDS):
        family, _, name = words.rpartition(" ")
        if family and family not in families:
            families[family] = App(name=family, help=_FAMILIES[family], sort_key=position)
            app.command(families[family])
        parent = families.get(family, app)
        parent.command(f"vaultflow.cli.{function}", name=name, help=summary, sort_key=position)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit code."""
    screen = Screen(as_json="--json" in arguments)
    try:
        return int(_app()(arguments, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as failure:
        command = " ".join(("vaultflow", *(failure.command_chain or ())))
        screen.fail(WrongCall(str(failure), f"See `{command} --help`."))
        return WRONG_CALL
    except VaultflowError as failure:
        screen.fail(failure)
        return WRONG_CALL if isinstance(failure, WrongCall) else FAILED
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except OSError as failure:
        screen.fail(VaultflowError(str(failure), "Check the path and its permissions."))
        return FAILED
    except KeyboardInterrupt:
        screen.note("Interrupted.")
        return INTERRUPTED


def main() -> None:
    # Imports and models make many objects that live on, which the collector would scan in vain.
    # This and the freeze each save some tenths of a second, in the command's own process.
    gc.set_threshold(100_000)
    os.environ |= NO_TELEMETRY | dict(os.environ)
    code = run(sys.argv[1:])
    gc.freeze()  # Or Python would scan them all again on its way out.
    sys.exit(code)
