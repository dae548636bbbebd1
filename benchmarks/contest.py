"""vaultflow and its rivals on one warehouse: timing each, and requiring the same rows of all."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from harness import Bench, timed
from peers import Peer
from workload import wave_date

from support.warehouse import Warehouse

_TUNING = "SET work_mem = '128MB'; SET temp_buffers = '128MB'; SET jit = off"
# Scripts. Those of a stage run in two lanes.
Stages = list[list[str]]


class Race:
    def __init__(self, bench: Bench, warehouse: Warehouse, customers: int) -> None:
        self.bench, self.db, self.customers = bench, warehouse, customers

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
        row: dict[str, object] = {"command": ours["command"], "indexes": ours["indexes"]}
        if rivals:
            listed = ", ".join(f"{name} {seconds:.1f}" for name, seconds in rivals.items())
            row |= {"against": listed, "speed-up": min(rivals.values()) / ours["command"]}
        if hand:
            row |= {"loads": ours["loads"], "by_hand": hand, "loads_/_hand": ours["loads"] / hand}
        if floor:
            row["floor"] = floor
        place = {"engine": self.db.engine, "load": load}
        for smaller in (earlier for earlier in self.bench.rows if place.items() <= earlier.items()):
            row["growth"] = ours["command"] / smaller["command"]
        self.bench.record(**place, customers=self.customers, **row, peak_mb=ours["peak_mb"])


def content(columns: list[str], source: str) -> str:
    return f"SELECT concat_ws('|', {', '.join(columns)}) FROM {source}"
