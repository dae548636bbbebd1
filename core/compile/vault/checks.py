"""The checks of a Data Vault model that need no database."""

from collections.abc import Iterator, Sequence

from vaultflow.core.model.base import Finding, VaultflowError, choices, error, repeated, warning
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import Model, TableId, table_id
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import (
    Hub,
    Link,
    LinkedTable,
    Ownership,
    Reference,
    Satellite,
    VaultTable,
)

_ALIKE = ({Kind.NUMBER, Kind.DECIMAL}, {Kind.DATE, Kind.TIMESTAMP})
_WIDER = {(Kind.INTEGER, Kind.NUMBER), (Kind.INTEGER, Kind.DECIMAL)}


def check_vault(model: VaultModel) -> Iterator[Finding]:
    hashing = model.settings.hashing
    if hashing.composed and hashing.suffix:
        problem = "composed business keys are hashed with a suffix"
        yield warning(model.at, problem, "Check that the vault you continue was built so.")
    statuses = [t.status.table_name for t in model.tables if isinstance(t, Satellite) and t.status]
    real = [t.table_name for t in model.tables if not isinstance(t, LinkedTable)]
    for name in repeated([*set(map(str.lower, real)), *statuses]):
        problem = f"status table '{name}' has the name of another table"
        yield error(model.at, problem, "Give each satellite a status table of its own.")
    for table in model.tables:
        try:
            yield from check_structure(model, table)
            if model.owns(table):
                yield from _check_load(model, table)
        except VaultflowError as failure:
            yield failure.finding


def check_shared_statuses(models: Sequence[Model]) -> Iterator[Finding]:
    """Two feeds of one status table would each mark the other's keys deleted."""
    writers: dict[TableId, tuple[Satellite, Model]] = {}
    for model in models:
        for table in filter(model.owns, model.tables):
            if not isinstance(table, Satellite) or not table.status:
                continue
            name, settings = table.status.table_name, model.settings
            stored = table_id(settings.target, settings.schema_name, name)
            first, owner = writers.setdefault(stored, (table, model))
            if first.feed != table.feed:
                problem = f"{table} shares status table '{name}' with {first} of {owner.path.name}"
                yield error(table.at, problem, "Give each satellite a status table of its own.")


def check_structure(model: VaultModel, table: VaultTable) -> Iterator[Finding]:
    if isinstance(table, Hub | Reference) and not table.keys:
        raise VaultflowError(f"{table} has no key", "Add its business key.", table.at)
    if isinstance(table, Link):
        roles = model.roles(table)
        if len(roles) + bool(table.dependent_keys) < 2:
            remedy = "Add a second hub, or a dependent child key."
            yield error(table.at, f"{table} joins fewer than two hubs", remedy)
        for column in repeated(role.column for role in roles):
            remedy = "Give the second role an alias with a hash key name of its own."
            yield error(table.at, f"two hubs of {table} share the column '{column}'", remedy)
    if isinstance(table, Satellite):
        model.parent(table)
        if table.ownership is Ownership.EXTERNAL and not table.attributes:
            yield error(table.at, f"external {table} lists no attributes", "List its columns.")
    if isinstance(table, LinkedTable):
        yield from _check_linked(model, table)


def _check_linked(model: VaultModel, table: LinkedTable) -> Iterator[Finding]:
    target, owner = model.resolve(table.name, table)
    if target.kind != table.target_kind:
        problem = f"{table} expects a {table.target_kind}, but finds {target}"
        yield error(table.at, problem, "Correct the kind that it expects.")
    ours, theirs = model.settings.hashing.model_dump(), owner.settings.hashing.model_dump()
    if differing := [name for name in ours if ours[name] != theirs[name]]:
        problem = (
            f"{table} comes from {owner.path.name}, which has other hash settings: "
            + ", ".join(differing)
        )
        remedy = "Give both the same. Under these, one key can get two hash keys that do not join."
        matters = set(differing) - _idle_settings(target, owner)
        is_hashed = any(
            owner.id_of(target) in model.reads(t) for t in model.tables if model.owns(t)
        )
        yield (error if matters and is_hashed else warning)(table.at, problem, remedy)
    if owner.settings.target != model.settings.target:
        problem = f"{table} is on connection '{owner.settings.target}', not on this model's"
        yield warning(table.at, problem, "Give both models one target.")


def _idle_settings(table: VaultTable, owner: VaultModel) -> set[str]:
    """The hash settings that cannot change this table's hash keys."""
    if not isinstance(table, Hub) or len(table.keys) != 1 or table.keys[0].composite:
        return set()
    idle = {"composed"} if owner.settings.hashing.prefix else {"composed", "delimiter"}
    if table.keys[0].type.kind is Kind.INTEGER:
        idle |= {"casing", "trim"}
    return idle | {"null_placeholder"}


def _check_load(model: VaultModel, table: VaultTable) -> Iterator[Finding]:
    if table.ownership is Ownership.CUSTOM:
        raise custom_pipelines(table)
    if not table.feed_names:
        raise VaultflowError(f"{table} has no feed", "Name its record source.", table.at)
    if isinstance(table, Hub):
        yield from _check_hub(model, table)
    if isinstance(table, Hub | Reference):
        yield from _check_key_fields(table)
    if isinstance(table, Link):
        yield from _check_link(model, table)
    if isinstance(table, Satellite):
        yield from _check_satellite(model, table)
    if isinstance(table, Link | Satellite):
        yield from _check_orphans(model, table)
    for name in table.feed_names:
        yield from _check_feed(model, table, model.feed(name))
        if isinstance(table, Link | Satellite):
            yield from _check_implied_keys(model, table, model.feed(name))


def custom_pipelines(table: VaultTable) -> VaultflowError:
    return VaultflowError(
        f"{table} is loaded by custom Hop pipelines, which cannot run here",
        f"In vaultflow.yaml, set tables.{table.name}.replacement to 'generated' to load it as its "
        "model describes, or to 'external' if something else loads it.",
        table.at,
    )


def _check_hub(model: VaultModel, hub: Hub) -> Iterator[Finding]:
    for key in hub.keys:
        for feed in key.fields.keys() - {"", *hub.feeds}:
            problem = f"key '{key.name}' of {hub} names feed '{feed}', which the hub does not list"
            yield error(hub.at, problem, choices(feed, hub.feeds, "feeds"))
        for feed in hub.feeds:
            if not key.fields_in(feed):
                problem = f"{hub} has no field for key '{key.name}' in feed '{feed}'"
                raise VaultflowError(problem, "Map the key for that feed.", hub.at)
        if len({len(fields) for fields in key.fields.values()}) > 1:
            problem = f"composite key '{key.name}' of {hub} has more parts in one feed than another"
            yield error(hub.at, problem, "Map the same parts, in the same order, in each feed.")
        if key.type.kind not in (Kind.STRING, Kind.INTEGER, None):
            yield warning(
                hub.at,
                f"key '{key.name}' of {hub} is a {key.type.kind}, which Hop may spell otherwise",
                "A load compares it with the stored hash keys before it continues a vault.",
            )
    hashing = model.settings.hashing
    parts = sum(len(key.first_fields) for key in hub.keys)
    if parts > 1 and not (hashing.delimiter and hashing.null_placeholder):
        yield warning(
            hub.at,
            f"{hub} has a key of several parts, and an empty delimiter or null placeholder",
            "Keys such as (1, 23) and (12, 3) will fail the load. For a new vault, set both.",
        )


def _check_link(model: VaultModel, link: Link) -> Iterator[Finding]:
    for mapping in link.feeds:
        by_hub = {hub.lower(): keys for hub, keys in mapping.keys.items()}
        for role in model.roles(link):
            if role.name.lower() not in by_hub:
                problem = f"{link} does not map hub '{role.name}' in feed '{mapping.feed}'"
                yield error(link.at, problem, "Add the hub to that feed's key fields.")
            keys = {key.name.lower(): key for key in role.hub.keys}
            for name, fields in by_hub.get(role.name.lower(), {}).items():
                key = keys.get(name.lower())
                if key is None:
                    problem = f"{link} maps '{name}', which is no key of {role.hub}"
                    yield error(link.at, problem, choices(name, keys, "keys"))
                elif fields and len(fields) != len(key.first_fields):
                    problem = f"{link} maps {len(fields)} fields to key '{name}' of {role.hub}"
                    yield error(link.at, problem, f"Map {len(key.first_fields)}.")


def _check_satellite(model: VaultModel, satellite: Satellite) -> Iterator[Finding]:
    parent, at = model.parent(satellite)[0], satellite.at
    if isinstance(parent, Link) and not parent.mapping(satellite.feed):
        problem = f"{satellite} reads feed '{satellite.feed}', which {parent} does not map"
        raise VaultflowError(problem, "Add that feed to the link's hub sources.", at)
    if isinstance(parent, Hub):
        parts, listed = sum(len(k.first_fields) for k in parent.keys), satellite.parent_key_fields
        if listed and len(listed) != parts:
            problem = f"{satellite} lists {len(listed)} parent key fields, and {parent} has {parts}"
            raise VaultflowError(problem, "List one for each part, in order, or none.", at)
        passes = model.orphan_policy(satellite) is OrphanPolicy.PASS
        if passes and parent.feeds and satellite.feed not in parent.feeds:
            problem = f"{satellite} reads feed '{satellite.feed}', which does not load {parent}"
            yield warning(at, problem, "Keys that only this feed has will lack a hub row.")
    yield from _check_own_columns(model, satellite)
    if status := satellite.status:
        if not model.feed(satellite.feed).full_snapshot:
            problem = f"{satellite} tracks status, but feed '{satellite.feed}' holds only changes"
            raise VaultflowError(problem, "Make the feed a FULL_SNAPSHOT, or stop tracking.", at)
        feed = model.feed(satellite.feed)
        if feed.timestamp and not feed.dated_snapshots:
            yield error(
                at,
                f"{satellite} tracks status, and would take each {feed.timestamp} of feed "
                f"'{feed.name}' for a whole snapshot, deleting the keys that it lacks",
                f"If it dates snapshots, set feeds.{feed.name}.dated_snapshots in vaultflow.yaml. "
                "If it dates single rows, name it as order_by instead of timestamp.",
            )
        if status.active == status.deleted:
            yield error(at, f"{satellite} has one value for active and deleted", "Change one.")


def _check_own_columns(model: VaultModel, satellite: Satellite) -> Iterator[Finding]:
    """A feed's `load_date` may be the day that a truck was loaded, or the time of its staging."""
    roles = {model.settings.load_date_column.lower(): "timestamp"}
    if satellite.stores_record_source:
        roles[model.record_source_column(satellite).lower()] = "record_source_field"
    for attribute in satellite.attributes:
        if role := roles.get(attribute.name.lower()):
            name, field = attribute.name, attribute.source
            others = ", ".join(a.name for a in satellite.attributes if a.name.lower() not in roles)
            yield error(
                satellite.at,
                f"{satellite} has a column '{name}' of its own, and would also store the field "
                f"'{field}' under that name",
                "Say what the field is, with one of these lines:\n"
                f"    source_{name}: {{source_name: {field}, type: '{attribute.type}'}}"
                "  # as a field, to keep it\n"
                f"    {role}: {field}  # in the feed, to fill that column\n"
                f"    attributes: [{others}]  # in the satellite, to leave it out",
            )


def _check_key_fields(hub: Hub | Reference) -> Iterator[Finding]:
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


def _check_implied_keys(
    model: VaultModel, table: Link | Satellite, feed: Feed
) -> Iterator[Finding]:
    """Unmapped, a key is read from the field of its name, though its hub may read another."""
    if isinstance(table, Satellite):
        is_implied = isinstance(model.parent(table)[0], Hub) and not table.parent_key_fields
        roles = [model.role(table.parent, table)] if is_implied else []
    else:
        mapping = table.mapping(feed.name)
        stated = {hub.lower() for hub, keys in mapping.keys.items() if keys} if mapping else set()
        roles = [role for role in model.roles(table) if role.name.lower() not in stated]
    for role in roles:
        for key in role.hub.keys if feed.name in role.hub.feeds else ():
            own, (hubs, *_) = key.usual_fields(feed.name)[0], key.fields_in(feed.name) or ("",)
            if hubs and own.lower() != hubs.lower() and feed.field(own):
                line = "parent_key_fields" if isinstance(table, Satellite) else "the feed's keys"
                yield error(
                    table.at,
                    f"{table} would read key '{key.name}' from the field '{own}' of feed "
                    f"'{feed.name}', and {role.hub} reads it from '{hubs}'",
                    f"Name the field that is meant in {line}.",
                )


def _check_orphans(model: VaultModel, table: Link | Satellite) -> Iterator[Finding]:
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
            yield error(table.at, problem, "Use the orphan policy PASS.")
        elif policy is OrphanPolicy.INFER and not (owner.owns(hub) and hub.allow_inferred):
            problem = f"{table} infers rows into {hub}, which does not allow that"
            yield error(table.at, problem, "Choose another orphan policy.")


def _check_feed(model: VaultModel, table: VaultTable, feed: Feed) -> Iterator[Finding]:
    stores_source = not isinstance(table, Satellite) or table.stores_record_source
    if stores_source and not (feed.record_source or feed.record_source_field):
        problem = f"feed '{feed.name}' has no record source"
        yield error(feed.at, problem, "Set its record source (Hop: sourceIndicator) or that field.")
    for name in model.fields_read(table, feed):
        if not feed.field(name):
            problem = f"{table} needs field '{name}', which feed '{feed.name}' lacks"
            yield error(table.at, problem, choices(name, (f.name for f in feed.fields), "fields"))
    mapped: list[tuple[str, str, DataType]] = []
    if isinstance(table, Hub | Reference):
        keys = [key for key in table.keys if not key.composite]
        mapped += [(k.name, (k.fields_in(feed.name) or (k.name,))[0], k.type) for k in keys]
    if isinstance(table, Satellite | Reference):
        mapped += [(a.name, a.source, a.type) for a in table.attributes]
    for column, name, declared in mapped:
        if (field := feed.field(name)) and (why := _misfit(field.type, declared)):
            problem = f"column '{column}' of {table} is {declared}, and its field {field.type}"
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
