"""The date dimension, with every year in which a fact has a date."""

from collections.abc import Iterable
from datetime import date

from vaultflow.core.draft.sketch import Sketch
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.date_generator import Calendar, usual_fields
from vaultflow.core.model.vault.tables import VaultTable

CALENDAR = Calendar(fields=usual_fields())
# Hop's format has no `more_years`.
WIDE_CALENDAR = CALENDAR.but(start=date(1900, 1, 1), end=date(2099, 12, 31))


def add_calendar(sketch: Sketch, columns: Iterable[tuple[VaultTable, str]]) -> dm.Dimension:
    """Facts look their days up, so that an empty date has the unknown row."""
    sql, source = sketch.sql, WIDE_CALENDAR
    why = f"the days from {source.start.year} to {source.end.year}"
    if sql.has_templates:
        years = dict.fromkeys(
            f"SELECT DISTINCT EXTRACT(YEAR FROM {sql.name(name)}) AS yr FROM {sql.table(table)} t"
            for table, name in columns
        )
        source = CALENDAR.but(more_years="\nUNION\n".join(years))
        why = f"the days from {source.start.year} to {source.end.year}, and of the facts' years"
    key, day, *parts = (own.name for own in source.fields)
    calendar = dm.Dimension(
        **sketch.named("dim_date", "d_date"),
        source=source,
        natural_keys=(day,),
        attributes=tuple(dm.DimensionAttribute(name=name) for name in parts),
        surrogate="source",
        surrogate_column=key,
    )
    sketch.add("the facts' dates", calendar, why)
    return calendar
