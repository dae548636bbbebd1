"""Print each SQL tree once. That is a third of a test's Python, and most trees come many times."""

from sqlglot import exp

from vaultflow.core.sql.printing import printed

_TEXTS = {}


def _content(value):
    """Unlike sqlglot's own hash, it minds letter case."""
    if isinstance(value, exp.Expr):
        return hash((type(value), *value.args, *map(_content, value.args.values())))
    return tuple(map(_content, value)) if isinstance(value, list) else value


def printed_once(tree, dialect, *, materializes):
    key = _content(tree), dialect, materializes
    if key not in _TEXTS:
        _TEXTS[key] = printed(tree, dialect, materializes=materializes)
    return _TEXTS[key]
