from datetime import date

import pytest

from vaultflow.core.draft import calendar


@pytest.fixture(autouse=True)
def short_calendars(monkeypatch):
    """Decades of days would take longer to load than all else in these tests."""
    short = calendar.CALENDAR.but(start=date(2023, 12, 1), end=date(2024, 12, 31))
    monkeypatch.setattr(calendar, "CALENDAR", short)
    monkeypatch.setattr(calendar, "WIDE_CALENDAR", short)
