"""How an update runs, saved in Prefect."""

from typing import Any

from prefect.blocks.core import Block, schema_extra
from pydantic import model_validator

from vaultflow.core.model.base import choices
from vaultflow.core.model.settings import Settings, in_groups

# What Prefect itself passes when it loads or copies a block.
_PREFECT_KEYS = ("block_type_slug", "_block_document_id", "_block_document_name", "_is_anonymous")


def _block_in_groups(schema: dict[str, Any], block: type[Block]) -> None:
    schema_extra(schema, block)
    in_groups(schema)


class UpdateSettings(Block, Settings):
    """The options of a vaultflow update. Name this block in a flow's `settings` parameter."""

    _block_type_name = "Vaultflow Update Settings"

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        """A Block accepts any key, so a typo could switch a guard off."""
        if not isinstance(values, dict):
            return values
        for key in values:
            if key not in Settings.model_fields and key not in _PREFECT_KEYS:
                hint = choices(key, Settings.model_fields, "settings")
                raise ValueError(f"'{key}' is not a setting. {hint}")
        return values

    model_config = Block.model_config | {
        "extra": "allow",
        "defer_build": False,
        "json_schema_extra": _block_in_groups,
    }

    def plain(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.model_fields})
