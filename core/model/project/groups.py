"""A resource definition group: the model files that load together."""

from vaultflow.core.model.base import Form, Location, Value


class Group(Value):
    form = Form(short="models")

    name: str
    at: Location
    # Files, or patterns such as `models/*.yaml`. Each layer loads in this order.
    models: tuple[str, ...]
    # Publish to this catalog after a load.
    catalog: str | None = None
    # Whether the schema gate also compares lengths and keys.
    detailed_types: bool = True
