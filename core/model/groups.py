"""A resource definition group: the model files that load together."""

from vaultflow.core.model.base import Location, Value
from vaultflow.core.model.tables import Layer


class Group(Value):
    name: str
    at: Location
    models: dict[Layer, tuple[str, ...]]
    catalog: str | None = None
