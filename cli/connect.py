"""`vaultflow connect`."""

import getpass
import os
import re
import shlex
import sys
from typing import Annotated

from cyclopts import Parameter

from vaultflow.cli.errors import WrongCall, blaming_the_call
from vaultflow.cli.options import ProjectOptions
from vaultflow.cli.server import prefect_server
from vaultflow.core.engines.database import Address
from vaultflow.core.formats.hop.jdbc import environment_variable, parse_url
from vaultflow.core.model.base import VaultflowError


def connect(
    connection: str,
    /,
    *surplus: Annotated[str, Parameter(show=False)],
    prompt: bool = False,
    block: str | None = None,
    overwrite: bool = False,
    options: ProjectOptions = ProjectOptions(),
) -> None:
    """Save a connection as a SqlAlchemyConnector block, with its password masked.

    Args:
        connection: Its name in the models. The URL is that in VAULTFLOW_CONNECTION_<NAME>, or else
            the project's own definition.
        prompt: Ask for the URL without showing it, or read it from standard input.
        block: The block's name. Default: the connection's, in lower case with dashes.
        overwrite: Replace a block of that name.
    """
    if surplus or "://" in connection:
        raise WrongCall(
            "connect takes only the connection's name: others can read a command line",
            "Give the URL with --prompt, or in VAULTFLOW_CONNECTION_<NAME>.",
        )
    name = block or re.sub(r"[^a-z0-9]+", "-", connection.lower()).strip("-")
    if not re.fullmatch(r"[a-z0-9-]+", name):
        remedy = "Give --block a name of lower-case letters, digits and dashes."
        raise WrongCall(f"'{name or connection}' cannot be a block's name", remedy)
    with blaming_the_call():
        address = _prompted(connection) if prompt else _defined(connection, options)
    screen = options.screen()
    with prefect_server(screen):
        from vaultflow.blocks.connections import connector_for, save_connector

        save_connector(connector_for(address), name, overwrite=overwrite)
    setting = f"connections.{connection}={name}"
    screen.say(f"Saved connection '{connection}' as the SqlAlchemyConnector block '{name}'.")
    screen.say("A run uses it when its settings name it, in an UpdateSettings block or inline:")
    screen.say(f"  vaultflow check --settings {shlex.quote(setting)}")
    if os.environ.get(variable := environment_variable(connection)):
        screen.say(f"While {variable} is set, it beats the block.")
    screen.json({"block": name, "settings": {"connections": {connection: name}}})


def _prompted(connection: str) -> Address:
    ask = f"URL of '{connection}' (not shown): "
    text = getpass.getpass(ask) if sys.stdin.isatty() else sys.stdin.readline()
    return Address(connection, parse_url(text.strip(), "the input"))


def _defined(connection: str, options: ProjectOptions) -> Address:
    project = options.open_project()
    address = project.address(connection, None)
    # What the same project would make of the block.
    as_block = project.address(connection, Address(connection, address.url))
    if (as_block.on_connect, as_block.schema) != (address.on_connect, address.schema):
        raise VaultflowError(
            f"a block cannot hold the connect SQL or the currentSchema of '{connection}'",
            "Keep using the project's definition, or give a URL with --prompt.",
            address.at,
        )
    return address
