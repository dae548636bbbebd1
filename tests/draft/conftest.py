from datetime import date

import pytest

from vaultflow.core.draft import dimensions


@pytest.fixture(autouse=True)
def short_calendar(monkeypatch):
    """Two centuries of days would take longer to load than all else in these tests."""
    short = dimensions.CALENDAR.but(start=date(2023, 12, 1), end=date(2024, 12, 31))
    monkeypatch.setattr(dimensions, "CALENDAR", short)
