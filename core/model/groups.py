"""A resource definition group: the model files that load together."""

from vaultflow.core.model.base import Form, Location, Value


class Group(Value):
    form = Form(short="models")

    name: str
    at: Location
    models: tuple[str, ...]
    catalog: str | None = None
    detailed_types: bool = True
