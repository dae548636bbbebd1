"""Keys and references that nothing declares, found in the rows."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from vaultflow.core.engines.connections import Connections
from vaultflow.core.model.feeds import Field, Format
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.starter.deliveries import settle_deliveries
from vaultflow.core.starter.evidence import Evidence
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import CALENDAR, entities, is_id
from vaultflow.core.starter.profile import Scratch
from vaultflow.core.starter.references import ReferenceFinder, names_key
from vaultflow.core.starter.row_keys import KeyFinder

log = logging.getLogger("vaultflow")


def find_keys(
    everything: list[Found], scratch: Scratch, evidence: Evidence, connections: Connections
) -> None:
    """Single keys come first, since references point to them. Longer keys hold references."""
    columns = [field.name for found in everything for field in found.feed.fields]
    entity = entities([found.feed.name for found in everything], columns)
    tables = [found for found in everything if not found.is_view]
    keyless = [found for found in tables if not found.feed.primary_key]
    searched = _fields_to_search(tables, entity)
    for found in (*keyless, *_excerpts(tables, searched, entity)):
        log.info("Reading %s.", found.feed.name)
        scratch.copy(found, connections)
    finders = []
    for found in keyless:
        own = entity[found.feed.name]
        finders.append(KeyFinder(found, own, set(entity.values()) - {own}, evidence))
        finders[-1].propose()
    _add_references(tables, searched, ReferenceFinder(everything, entity, evidence))
    parents = {key.parent for found in tables for key in found.feed.foreign_keys}
    for finder in finders:
        finder.settle(is_parent=finder.found.table in parents)
    for found in keyless:
        settle_deliveries(found)
        _keep_keys_as_text(found)


def _fields_to_search(tables: list[Found], entity: Mapping[str, str]) -> dict[str, list[str]]:
    """By feed: those that may be references. A schema that declares some is taken at its word."""
    declares_some = any(found.feed.foreign_keys for found in tables)

    def may_refer(field: Field, child: Found) -> bool:
        if not child.feed.primary_key:
            return not child.feed.foreign_keys
        parents = [found.feed for found in tables if found is not child]
        is_named = any(names_key(field.name, feed, entity[feed.name]) for feed in parents)
        is_key = child.feed.primary_key == (field.name,)
        return not declares_some and (is_named or (is_id(field.name) and not is_key))

    return {
        found.feed.name: [field.name for field in found.feed.fields if may_refer(field, found)]
        for found in tables
    }


def _excerpts(
    tables: list[Found], searched: Mapping[str, list[str]], entity: Mapping[str, str]
) -> list[Found]:
    """Of a table that declares its key, only what may refer or be referred to is read."""
    names = {name for fields in searched.values() for name in fields}
    declares_none = not any(found.feed.foreign_keys for found in tables)
    excerpts = []
    for found in (found for found in tables if found.feed.primary_key):
        feed, wanted = found.feed, set(searched[found.feed.name])
        is_named = any(names_key(name, feed, entity[feed.name]) for name in names)
        if len(feed.primary_key) == 1 and (wanted or is_named or (names and declares_none)):
            wanted.update(feed.primary_key)
        if fields := tuple(field for field in feed.fields if field.name in wanted):
            excerpts.append(replace(found, feed=feed.but(fields=fields), decisions={}))
    return excerpts


def _add_references(
    tables: list[Found], searched: Mapping[str, list[str]], finder: ReferenceFinder
) -> None:
    for found in tables:
        if keys := tuple(finder.references(found, searched[found.feed.name])):
            found.feed = found.feed.but(foreign_keys=keys, guessed_keys=True)


def _keep_keys_as_text(found: Found) -> None:
    """As a number, a later 007 would become the key 7."""
    feed = found.feed
    keys = set(feed.primary_key) - set(CALENDAR)
    keys.update(name for key in feed.foreign_keys for name in key.fields)
    fields = (
        field.but(type=DataType(kind=Kind.STRING), format=Format())
        if field.name in keys & found.untyped and field.type.kind is Kind.INTEGER
        else field
        for field in feed.fields
    )
    found.feed = feed.but(fields=tuple(fields))
