"""The Jinja macros that SQL templates draw on."""

from vaultflow.core.model.base import Form, Late, Location, Value


class Macro(Value):
    form = Form(short="source")

    source: Late
    at: Location


class Macros(Value):
    """Macros, and the values that `var()` gives."""

    macros: tuple[Macro, ...] = ()
    variables: dict[str, str] = {}
