"""The deliveries that the schema gate judges: those that the next load would read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from vaultflow.core.feeds.kinds import reader_of_kind
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.portions import Deliveries, Delivery
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.run.contexts import base_context, with_tables
from vaultflow.core.run.deliveries import by_files
from vaultflow.core.run.file_series import series_of
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.progress import Progress
from vaultflow.core.run.state import Run


def with_due_files(run: Run, feed: Feed) -> Feed:
    """If all are loaded, the newest stands for the source. Without a ledger, all are due."""
    if not feed.is_by_file:
        return feed
    places = reader_of_kind(feed, run.connections).files()
    if len(places) < 2:
        return feed
    try:
        # An update reads its ledgers later, and through connections of its own.
        tables = list(_readers(replace(run, ledgers={}), feed))
        if not tables or not all(series_of(own).loaded for own in tables):
            return feed
        due, _ = by_files(run, feed, tables)
    except VaultflowError:  # The load's check tells of a target or a file that is at fault.
        return feed
    newest = [file for file, place in places.items() if place == max(places.values())]
    return with_files(feed, [own.file for own in due.files] or newest)


def with_files(feed: Feed, files: Sequence[Path]) -> Feed:
    deliveries = (Delivery(file=file, place=place) for place, file in enumerate(files))
    return feed.but(portion=Deliveries(files=tuple(deliveries)))


def _readers(run: Run, feed: Feed) -> Iterator[Progress]:
    for model in (own for own in run.models if isinstance(own, VaultModel)):
        wanted = run.wanted(model)
        for table in (own for own in model.tables if feed.name in own.feed_names and own in wanted):
            database, places = run.target(model), model.stored_as(table)
            context = base_context(run, database, model.settings.schema_name)
            with database.session() as session:
                context = with_tables(context, session, [context.home_schema])
            stored, *companions = (context.stored(name, schema) for schema, name in places)
            yield Progress(run, model, table, feed, ledger_of(run, model), stored, companions)
