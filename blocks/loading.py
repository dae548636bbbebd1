"""From the names that a run is given to its settings and connections."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from prefect.blocks.core import Block
from prefect.client.orchestration import get_client
from pydantic import ValidationError

from vaultflow.blocks.saved import saved_blocks
from vaultflow.blocks.settings import UpdateSettings
from vaultflow.core.engines.database import Address
from vaultflow.core.engines.url import Url
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.settings import Settings, settings_from

B = TypeVar("B", bound=Block)


def load_settings(settings: str | Settings | Mapping[str, Any] | None) -> Settings:
    """The name of a saved block, or the fields themselves."""
    if isinstance(settings, str):
        settings = _load(UpdateSettings, settings, "Save one in the Prefect UI, under Blocks.")
    if isinstance(settings, UpdateSettings):
        return settings.plain()
    return settings if isinstance(settings, Settings) else settings_from(settings or {})


def load_addresses(settings: Settings) -> dict[str, Address]:
    if not settings.connections:
        return {}
    from prefect_sqlalchemy import ConnectionComponents, SqlAlchemyConnector
    from sqlalchemy import make_url

    addresses = {}
    for name, block_name in settings.connections.items():
        block = _load(SqlAlchemyConnector, block_name, f"Save it with `vaultflow connect {name}`.")
        info = block.connection_info
        url = info.create_url() if isinstance(info, ConnectionComponents) else make_url(str(info))
        addresses[name] = Address(name, Url.from_sqlalchemy(url), block.connect_args or {})
    return addresses


def _load(block_type: type[B], name: str, remedy: str) -> B:
    what = f"{block_type.__name__} block '{name}'"
    try:
        return cast(B, block_type.load(name))
    except ValidationError:
        raise VaultflowError(f"the {what} is invalid", "Correct it in the Prefect UI.") from None
    except ValueError:
        with get_client(sync_client=True) as client:
            of_type = {"slug": {"any_": [block_type.get_block_type_slug()]}}
            if saved := saved_blocks(client, block_types=of_type):
                remedy = f"{choices('', (str(own.name) for own in saved), 'blocks')}. {remedy}"
        raise VaultflowError(f"the Prefect server has no {what}", remedy) from None
    except RuntimeError as failure:
        # Prefect wraps a validation error, whose full text would quote the block's values.
        cause = failure.__cause__
        if not isinstance(cause, ValidationError):
            raise
        problem = f"the {what} is invalid: {cause.errors()[0]['msg']}"
        raise VaultflowError(problem, "Correct it in the Prefect UI.") from None
