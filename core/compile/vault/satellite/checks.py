"""The checks of a satellite that need no database."""

from collections.abc import Iterator

from vaultflow.core.model.base import Finding, VaultflowError, error, warning
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.hop_hints import for_hop
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Effectivity, Hub, Link, Satellite


def check_satellite(model: VaultModel, satellite: Satellite) -> Iterator[Finding]:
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
    if isinstance(parent, Link):
        yield from _check_driving_key(model, satellite)
    feed = model.feed(satellite.feed)
    if status := satellite.status:
        if not (feed.full_snapshot or feed.operation):
            whole = for_hop(feed.at, "FULL_SNAPSHOT") or "`full_snapshot`"
            problem = f"{satellite} tracks status, but feed '{satellite.feed}' holds only changes"
            remedy = f"Make the feed a {whole}, give it an `operation`, or stop tracking."
            raise VaultflowError(problem, remedy, at)
        yield from check_snapshot_dates(satellite, feed)
        if status.active == status.deleted:
            yield error(at, f"{satellite} has one value for active and deleted", "Change one.")
    elif feed.operation and not isinstance(satellite, Effectivity):
        yield error(
            at,
            f"{satellite} has no status table for the delete rows of feed '{feed.name}'",
            f"Add `status: sts_{satellite.name.removeprefix('sat_')}` to it"
            f"{for_hop(at, ', or in Hop, switch its status tracking on')}.",
        )


def check_snapshot_dates(satellite: Satellite, feed: Feed) -> Iterator[Finding]:
    if feed.full_snapshot and feed.timestamp and not feed.dated_snapshots:
        yield error(
            satellite.at,
            f"{satellite} tracks status, and would take each {feed.timestamp} of feed "
            f"'{feed.name}' for a whole snapshot, deleting the keys that it lacks",
            f"If it dates snapshots, set feeds.{feed.name}.dated_snapshots in vaultflow.yaml. "
            "If it dates single rows, name it as order_by instead of timestamp.",
        )


def _check_driving_key(model: VaultModel, satellite: Satellite) -> Iterator[Finding]:
    """Other tools give that name to the hub whose new pair ends its old one."""
    if not (key := satellite.driving_key):
        return
    for group in model.key_fields(satellite, satellite.feed):
        if not (role := group.role):
            continue
        if key.source.lower() in map(str.lower, (role.name, role.column, *group.names)):
            report = error if is_yaml(model.path) else warning
            yield report(
                satellite.at,
                f"the driving key '{key.name}' of {satellite} is a key of its link. It would make "
                "the satellite multi-active, and end no old pair",
                "Remove it. To end a key's old pair when a new one comes, add a table:\n"
                f"    eff_{satellite.parent.removeprefix('lnk_')}: {{kind: effectivity, link: "
                f"{satellite.parent}, driving: {role.name}, feed: {satellite.feed}}}",
            )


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
