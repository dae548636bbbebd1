"""What the ledger keeps of one load of one table."""

import uuid
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from vaultflow.core.ledger.kept import KeptTable
from vaultflow.core.model.verdicts import Verdict
from vaultflow.core.sql.tables import ChangeKey, Relation


def ledger_name(relation: Relation) -> str:
    return str(relation).lower()


def feed_position_name(feed: str) -> str:
    """For its work table, which has another name in each run."""
    return f"feed {feed}"


def position_name(relation: Relation) -> str:
    """In its exact spelling, since two tables may differ only in their letter case."""
    return f"{relation.catalog}.{relation}" if relation.catalog else str(relation)


class TableLoad(BaseModel):
    """The fields up to `recorded_at` are columns of `vaultflow_loads`. The rest are its details."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    load_id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    run_id: str
    table_name: str
    """The stored table, as `ledger_name` spells it."""
    loader: str
    """The model and its table whose load this was. Several models may load one stored table."""
    load_number: int = 0
    """Counts the loads of the stored table."""
    load_date: datetime
    recorded_at: datetime

    kind: str = ""
    counts: dict[str, int] = {}
    seconds: float = 0
    skipped: bool = False
    """Its definition and inputs were unchanged, so no statement ran."""
    definition: dict[str, str] = {}
    """What the meaning of the stored rows depends on."""
    latest_load_date: datetime | None = None
    """Of this load and all before it, since the table was last empty."""
    recipe: str | None = None
    """A hash of all that shapes the load but its inputs. Without one, the next is not skipped."""
    positions: dict[str, str] = {}
    """The stamp of each input as the load read it, and of each table as the load left it."""
    found: dict[str, str] = {}
    """The stamps of the tables that it writes, as it found them, where those were taken."""
    handled_rows: int = 0
    """How many rows the last load that ran has read or written."""
    marks: dict[str, str] = {}
    """What its compiler noted for the next load."""
    verdicts: list[Verdict] = []
    """Of its tests, without their samples."""
    measured: dict[str, str] = {}
    """What its tests have counted. It is among the `marks` once the rows have loaded."""
    fresh_until: datetime | None = None
    """The last load date at which the same rows pass their tests of freshness."""
    kept: list[KeptTable] | None = None
    """How to undo it, for each table that it has written. None if that is not kept."""
    computed_by: str | None = None
    """A hash of how its rows follow from other tables, if nothing else has a say."""
    declared_as: str | None = None
    """A hash of the table in its model, if each load replaces its rows. An erasure asks for it."""
    key: ChangeKey | None = None
    changed_keys: int = 0
    """How many rows it added to `vaultflow_changed_keys`. Without a `key`, any row may be new."""
    shares_key_with: list[str] = []
    """Other tables that it writes, whose changed keys are among its own."""
    follows: list[str] = []
    """The tables of which it read only the changed keys, if it could."""
    shape: str | None = None
    """A hash of what it made of those tables. Under another, all of their rows are read again."""
    digests: dict[str, str] = {}
    """By feed, the name of the digests whose rows the table now holds."""
    digest_recipe: str | None = None
    """A hash of how they were made, and of all that shapes the load but its feeds' sources."""
