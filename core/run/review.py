"""What a run has read from the ledger at its end, so that its page needs only its result."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel

# How many runs a trend shows, the newest included.
TREND_RUNS = 14


class Figure(BaseModel):
    """A number of rows. Either is None if it is not known."""

    rows: int | None = None
    usual: int | None = None


class Figures(BaseModel):
    """Of a feed or a table. A feed's rows written are those of the tables that read it."""

    name: str
    status: str
    read: Figure
    written: Figure
    rejected: Figure
    # The load date of the last run that wrote rows.
    last_change: datetime | None = None
    # Oldest first: a feed's rows read, or a table's rows written. None where it did not load.
    trend: list[int | None] = []
    # It is a cause of the run's concerns, and not only behind one.
    needs_look: bool = False


class RunSummary(BaseModel):
    date: datetime
    # A run that fails its check has no load date, and `date` is when it began.
    has_load_date: bool = True
    # Its verdict.
    outcome: str
    read: int
    written: int
    rejected: int
    seconds: float


class SampleReject(BaseModel):
    owner: str
    reason: str
    # Its fields, without the values that must stay in the warehouse.
    row: str
    load_date: datetime


class Review(BaseModel):
    # What the run was compared with, or why it was not, as a sentence.
    basis: str = ""
    # Of a run of some tables: how the last run of all of them went, as a sentence.
    last_whole_run: str = ""
    # That an earlier run of the same day needed a look, and why, in sentences.
    earlier_look: str = ""
    feeds: list[Figures] = []
    tables: list[Figures] = []
    # Oldest first, up to this run.
    runs: list[RunSummary] = []
    rejects: list[SampleReject] = []

    @classmethod
    def of_wave(cls, reviews: Sequence["Review"]) -> "Review":
        """Each update has its own earlier runs, so a wave has no trend of runs."""
        return cls(
            feeds=list({feed.name: feed for own in reviews for feed in own.feeds}.values()),
            tables=[table for own in reviews for table in own.tables],
            rejects=[reject for own in reviews for reject in own.rejects],
        )
