"""A resource definition group: the model files that load together."""

from vaultflow.core.model.base import Form, Location, Value


class Group(Value):
    form = Form(short="models")

    name: str
    at: Location
    models: tuple[str, ...]
    """Files, or patterns such as `models/*.yaml`. Each layer loads in this order."""
    catalog: str | None = None
    """Publish to this catalog after a load."""
    detailed_types: bool = True
    """Whether the schema gate also compares lengths and keys."""
