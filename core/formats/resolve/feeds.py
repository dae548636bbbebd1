"""A feed from the catalog, with what `vaultflow.yaml` adds to it."""

from vaultflow.core.formats.hop.catalog import catalog_root, read_feed, sources_namespace
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import Location
from vaultflow.core.model.feeds import Feed


def find_feed(
    project: Project, name: str, catalog: str | None, at: Location, namespace: str | None = None
) -> Feed:
    """With no namespace, the feed is one of the project's sources."""
    root = catalog_root(project.home, catalog, at)
    namespace = namespace or sources_namespace(project.home, root, project.options.project_key)
    feed = project.variables.expand_all(read_feed(project.home, root, namespace, name, at))
    if options := project.options.feeds.get(name):
        feed = feed.but(
            order_by=options.order_by, timestamp=options.timestamp, allow_empty=options.allow_empty
        )
    return feed
