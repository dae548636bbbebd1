"""vaultflow and its rivals on one warehouse: timing each, and requiring the same rows of all."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime

from harness import Bench, timed
from peers import Peer
from workload import wave_date

from support.warehouse import Warehouse

_TUNING = "SET work_mem = '128MB'; SET temp_buffers = '128MB'; SET jit = off"
# Scripts. Those of a stage run in two lanes.
Stages = list[list[str]]


@dataclass
class Race:
    bench: Bench
    db: Warehouse
    customers: int
    # By load, the seconds of the fastest rival so far, on this engine and at this size.
    fastest: dict[str, float] = field(default_factory=dict)

    def peer(self, name: str, url: str | None = None) -> Peer:
        return Peer(name, url or self.db.urls["Vault"], self.db.folder.parent)

    def timed(self, action: Callable[[], object]) -> float:
        self.bench.settle(self.db)
        return timed(action)

    def sql(self, stages: Stages) -> float:
        tuning = [_TUNING] * (self.db.engine == "postgresql")

        def execute() -> None:
            with self.db.cursor(), ThreadPoolExecutor(2) as lanes:
                for stage in stages:
                    list(lanes.map(lambda script: self.db.execute(*tuning, script), stage))

        return self.timed(execute)

    def ours(self, model: str, wave: int, *options: str) -> dict[str, float]:
        self.bench.settle(self.db)
        return self.bench.loads(
            self.db, model, "--load-date", wave_date(wave).isoformat(), *options
        )

    def whole(self, what: str, date: datetime, *options: str) -> float:
        """The command for a model or a group, with its indexes."""
        self.bench.settle(self.db)
        return self.bench.command(self.db, what, "--load-date", date.isoformat(), *options)

    def agree(self, *queries: str) -> None:
        """Each query gives one text per row."""
        hashed = "hash(content)" if self.db.engine == "duckdb" else "hashtextextended(content, 0)"
        digest = f"SELECT count(*), sum({hashed}) FROM ({{}}) q(content)"
        first, *others = (self.db.rows(digest.format(query)) for query in queries)
        assert first[0][0] and all(other == first for other in others), (first, others, queries)

    def record(
        self,
        load: str,
        ours: dict[str, float],
        hand: float | None = None,
        rivals: dict[str, float] | None = None,
        floor: float | None = None,
    ) -> None:
        row: dict[str, object] = {k: ours[k] for k in ("command", "indexes") if k in ours}
        if rivals:
            listed = ", ".join(f"{name} {seconds:.1f}" for name, seconds in rivals.items())
            self.fastest[load] = min(rivals.values())
            row |= {"against": listed, "speed-up": self.fastest[load] / ours["command"]}
        if hand:
            row |= {"loads": ours["loads"], "by_hand": hand, "loads_/_hand": ours["loads"] / hand}
        if floor:
            row["floor"] = floor
        place = {"engine": self.db.engine, "load": load}
        for smaller in (earlier for earlier in self.bench.rows if place.items() <= earlier.items()):
            row["growth"] = ours["command"] / smaller["command"]
        self.bench.record(**place, customers=self.customers, **row, peak_mb=ours.get("peak_mb", ""))


def content(columns: list[str], source: str) -> str:
    return f"SELECT concat_ws('|', {', '.join(columns)}) FROM {source}"
