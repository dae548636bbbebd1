"""Times with a zone or an offset, as the project's clock shows them."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from pyarrow import parquet

from vaultflow.core.feeds.zones import MICROSECONDS, local, universal


def test_summer_time_goes_on_after_2037(feed):
    feed.warehouse.options(time_zone="Europe/Brussels")
    columns = {"code": ["A"], "text": ["2040-07-01T12:00:00Z"], "york": ["2040-03-20 08:00:00"]}
    columns |= {"typed": [datetime(2140, 7, 1, 12, tzinfo=UTC)]}
    parquet.write_table(pa.table(columns), feed.write("t.parquet", ""))
    fields = {"code": "string", "text": "timestamp", "typed": "timestamp"}
    fields |= {"york": {"type": "timestamp", "format": {"time_zone": "America/New_York"}}}
    assert feed.declare({"kind": "parquet", "file": "t.parquet"}, fields).load() == [
        ("A", datetime(2040, 7, 1, 14), datetime(2140, 7, 1, 14), datetime(2040, 3, 20, 13))
    ]


@pytest.mark.parametrize(
    "zone", ["Europe/Dublin", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"]
)
def test_both_directions_agree_with_zoneinfo(zone):
    chance, rules = random.Random(zone), ZoneInfo(zone)
    moments = [datetime(1, 1, 3), datetime(9999, 12, 29), datetime(1969, 12, 31, 23, 59, 59, 1)]
    for year in (1911, 2011, chance.randint(2038, 9000)):
        moments += [datetime(year, 1, 1) + timedelta(minutes=30 * n) for n in range(365 * 48)]
    shown = [
        moment.replace(tzinfo=UTC).astimezone(rules).replace(tzinfo=None) for moment in moments
    ]
    assert local(pa.array([*moments, None], MICROSECONDS), zone).to_pylist() == [*shown, None]

    once, others = {None: None}, []
    for clock in moments:
        early, late = (rules.utcoffset(clock.replace(fold=fold)) for fold in (0, 1))
        if early == late:
            once[clock] = clock - early
        else:
            others.append(clock)
    assert universal(pa.array(list(once), MICROSECONDS), zone).to_pylist() == list(once.values())
    assert others
    for clock in others:
        with pytest.raises(ValueError, match="skipped or repeated"):
            universal(pa.array([clock], MICROSECONDS), zone)
