"""What the benchmark suites share: servers, a project to fill, timers and the table of results."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from record_format import check_out

from support import mariadb, postgres, trino
from support.warehouse import Warehouse

RELEASE = "89a41d1"
_FLOWS = {
    "dv": "data_vault_update",
    "bv": "business_vault_update",
    "dm": "dimensional_update",
    "group": "resource_group_update",
}
_DATABASES = {
    "postgresql": partial(postgres.database, linguistic=False),
    "mariadb": mariadb.database,
    "trino": trino.database,
}
# A process inherits its parent's peak memory, so a small one starts the command and reports on it.
_MEASURE = """import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(used.ru_maxrss, file=sys.stderr)
sys.exit(bool(status))"""


def _family(what: str) -> str:
    """The command for a model file, Hop's or YAML, or for a group."""
    suffixes = Path(what).suffixes
    return suffixes[0][-2:] if suffixes else "group"


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def measured(*arguments: str) -> tuple[str, int]:
    """What a `vaultflow` command prints, and its peak memory in megabytes."""
    program = [sys.executable, "-Sc", _MEASURE, Path(sys.executable).with_name("vaultflow")]
    done = subprocess.run([*program, *arguments], check=False, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    peak = int(done.stderr.split()[-1])
    return done.stdout, peak // (2**20 if sys.platform == "darwin" else 2**10)


@dataclass
class Bench:
    engines: list[str]
    # Overrides a suite's own sizes.
    sizes: list[int] | None
    # The URL of each engine's server.
    servers: dict[str, str]
    # Of a suite that has several; empty for all.
    parts: list[str] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)

    @contextmanager
    def warehouse(self, engine: str, crm: str = "duckdb") -> Iterator[Warehouse]:
        """An empty project, with new databases behind `Vault` and `CRM`."""
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vaultflow-")))
            urls = {
                name: f"duckdb:///{folder / name}.duckdb"
                if kind == "duckdb"
                else stack.enter_context(_DATABASES[kind](self.servers[kind]))
                for name, kind in (("Vault", engine), ("CRM", crm))
            }
            os.environ |= {
                f"VAULTFLOW_CONNECTION_{name.upper()}": url for name, url in urls.items()
            }
            yield Warehouse(folder / "project", engine, urls)

    def limit_memory(self, limit: str) -> None:
        """Of the DuckDB that the next commands load."""
        os.environ["VAULTFLOW_CONNECTION_VAULT"] += f"?memory_limit={limit}"

    def settle(self, warehouse: Warehouse) -> None:
        """Finish the work that setting up has left, so that no timing pays for it."""
        warehouse.execute(*["VACUUM ANALYZE"] * (warehouse.engine == "postgresql"), "CHECKPOINT")

    def flow(
        self, warehouse: Warehouse, what: str, load_date: datetime | None = None, **parameters: Any
    ) -> tuple[float, Any]:
        """Time a model file's or a group's flow call, and give its RunResult too."""
        from vaultflow import flows

        name = _FLOWS[_family(what)]
        parameters.setdefault("settings", {"log_model_check_failures": False})
        began = time.perf_counter()
        result = getattr(flows, name)(
            what, project=str(warehouse.folder), load_date=load_date, **parameters
        )
        return time.perf_counter() - began, result

    def command(self, warehouse: Warehouse, what: str, *options: str) -> float:
        """Time the whole `vaultflow ... update` command."""
        return timed(lambda: self._output(warehouse, what, *options))

    def _output(self, warehouse: Warehouse, what: str, *options: str) -> tuple[str, int]:
        return measured(_family(what), "update", what, "--project", str(warehouse.folder), *options)

    @contextmanager
    def as_released(self) -> Iterator[None]:
        """Meanwhile, a command runs the code of the last release."""
        with tempfile.TemporaryDirectory(prefix="vaultflow-") as folder:
            check_out(RELEASE, Path(folder), os.environ["PREFECT_API_URL"])
            with patch.dict(os.environ, PYTHONPATH=folder):
                yield

    def loads(self, warehouse: Warehouse, model: str, *options: str) -> dict[str, float]:
        """Seconds of a model's command: its indexes, the rest, and its loads alone."""
        from vaultflow.core.run.results import RunResult

        began = time.perf_counter()
        output, peak = self._output(warehouse, model, "--json", *options)
        whole, (result,) = time.perf_counter() - began, RunResult.model_validate_json(output).models
        spans = [
            (p.started.timestamp(), p.started.timestamp() + p.seconds)
            for p in (result, *result.tables)
        ]
        first, last = min(start for start, _ in spans[1:]), max(end for _, end in spans[1:])
        indexes = spans[0][1] - last if any("CREATE INDEX" in sql for sql in result.ddl) else 0.0
        return {
            "command": whole - indexes,
            "indexes": indexes,
            "loads": last - first,
            "peak_mb": peak,
        }

    def wants(self, part: str) -> bool:
        return not self.parts or part in self.parts

    def record(self, **row: Any) -> None:
        """One line of the suite's table. Floats are seconds or ratios."""
        self.rows.append(row)
        print(
            "  ", ", ".join(f"{key} {_cell(value)}" for key, value in row.items()), file=sys.stderr
        )

    def table(self) -> str:
        """The lines recorded since the last call, as Markdown."""
        rows, self.rows = self.rows, []
        names = list(dict.fromkeys(name for row in rows for name in row))
        lines = [
            [name[0].upper() + name[1:].replace("_", " ") for name in names],
            ["---"] * len(names),
        ]
        lines += [[_cell(row.get(name, "")) for name in names] for row in rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
