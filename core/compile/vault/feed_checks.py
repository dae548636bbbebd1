"""The checks of keys and fields that several kinds of the raw vault share."""

from collections.abc import Iterable, Iterator

from vaultflow.core.model.base import Finding, VaultflowError, error, warning
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.hop_hints import spelled
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault.model import Role, VaultModel
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Attribute, Hub, Key, Link, Reference, Satellite

_ALIKE = ({Kind.NUMBER, Kind.DECIMAL}, {Kind.DATE, Kind.TIMESTAMP})
_WIDER = {(Kind.INTEGER, Kind.NUMBER), (Kind.INTEGER, Kind.DECIMAL)}


def require_keys(table: Hub | Reference) -> Iterator[Finding]:
    if not table.keys:
        raise VaultflowError(f"{table} has no key", "Add its business key.", table.at)
    return iter(())


def check_key_fields(hub: Hub | Reference) -> Iterator[Finding]:
    for key in hub.keys:
        for fields in key.fields.values():
            if len(fields) > 1 and not (key.composite and isinstance(hub, Hub)):
                yield error(
                    hub.at,
                    f"key '{key.name}' of {hub} lists {len(fields)} fields of one feed: "
                    + ", ".join(fields),
                    "If they are parts of one key, list each as a key, or give a hub's key "
                    "`composite: true`. If each holds a whole key, give each a feed of its own, "
                    "which may read the same source.",
                )


def check_implied_keys(
    table: ModelTable, feed: Feed, roles: Iterable[Role], line: str
) -> Iterator[Finding]:
    """Unmapped, a key is read from the field of its name, though its hub may read another."""
    for role in roles:
        if feed.name not in role.hub.feeds:
            continue
        for key in role.hub.keys:
            own, (hubs, *_) = key.usual_fields(feed.name)[0], key.fields_in(feed.name) or ("",)
            if hubs and own.lower() != hubs.lower() and feed.field(own):
                yield error(
                    table.at,
                    f"{table} would read key '{key.name}' from the field '{own}' of feed "
                    f"'{feed.name}', and {role.hub} reads it from '{hubs}'",
                    f"Name the field that is meant in {line}.",
                )


def check_orphans(model: VaultModel, table: Link | Satellite) -> Iterator[Finding]:
    policy = model.orphan_policy(table)
    if policy is OrphanPolicy.PASS:
        return
    if policy is OrphanPolicy.SENTINEL and not model.settings.unknown:
        problem = f"{table} sends orphans to the unknown record, and there is none"
        yield error(table.at, problem, "Switch the unknown record on, or choose another policy.")
    roles = model.roles(table) if isinstance(table, Link) else [model.role(table.parent, table)]
    for _, _, hub, owner in roles:
        if owner.settings.target != model.settings.target:
            problem = f"{table} must look its keys up in {hub}, which is on another connection"
            passing = spelled(table.at, "`pass`", hop="PASS")
            yield error(table.at, problem, f"Use the orphan policy {passing}.")
        elif policy is OrphanPolicy.INFER and not (owner.owns(hub) and hub.allow_inferred):
            problem = f"{table} infers rows into {hub}, which does not allow that"
            yield error(table.at, problem, "Choose another orphan policy.")


def check_types(table: ModelTable, feed: Feed, copied: Iterable[Attribute]) -> Iterator[Finding]:
    for own in copied:
        if (field := feed.field(own.source)) and (why := _misfit(field.type, own.type)):
            problem = f"column '{own.name}' of {table} is {own.type}, and its field {field.type}"
            yield warning(
                table.at, f"{problem}: {why}", "A value that does not fit fails the load."
            )


def _misfit(source: DataType, target: DataType) -> str | None:
    kinds = (source.kind or Kind.STRING, target.kind or Kind.STRING)
    if kinds[0] != kinds[1] and set(kinds) not in _ALIKE and kinds not in _WIDER:
        return "the types differ"
    sized = kinds[1] in (Kind.STRING, Kind.BINARY)
    if sized and source.length and target.length and source.length > target.length:
        return "the field is longer"
    if target.length and target.scale and (source.scale or 0) > target.scale:
        return "the field has more decimals"
    return None


def key_attributes(keys: Iterable[Key], feed: Feed) -> list[Attribute]:
    """Each key with its first field in the feed."""
    return [
        Attribute(name=key.name, type=key.type, field=(key.fields_in(feed.name) or (key.name,))[0])
        for key in keys
    ]
