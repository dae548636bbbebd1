"""The line to paste for a CSV feed, in the form of the file that declares the feed."""

import json

from vaultflow.core.model.feeds import Feed, Field


def option_line(feed: Feed, key: str, value: str) -> str:
    if _is_hops(feed):
        return f"add `feeds: {{{_text(feed.name)}: {{{key}: {value}}}}}` to vaultflow.yaml"
    return f"add `{key}: {value}` to the feed's source"


def totals_remedy(feed: Feed) -> str:
    return (
        "Export the file without it. To leave such lines out, "
        f"{option_line(feed, 'totals', 'skip')}. If it is a row, write `totals: load` there."
    )


def header_lines_line(feed: Feed, lines: int) -> str:
    if _is_hops(feed):
        setting = f'"headerLines": {lines}' if lines else '"headerPresent": false'
        return f"set `{setting}` in the feed's csvFormat"
    return f"set `header_lines: {lines}` in the feed's source"


def source_name_line(feed: Feed, field: Field, column: str) -> str:
    key = '"sourceStreamName"' if _is_hops(feed) else "source_name"
    return f"add `{key}: {_text(column)}` to the field '{field.name}'"


def _is_hops(feed: Feed) -> bool:
    return feed.at is not None and feed.at.file.suffix == ".json"


def _text(text: str) -> str:
    """Quoted so that both YAML and JSON read it as text."""
    return json.dumps(text, ensure_ascii=False)
