"""The site for analysts of a generated project, by the whole command."""

import json
import tempfile

from harness import Bench

from suites.large_project import SIZES, TABLES_PER_SUBJECT, generate, timed_command
from support.warehouse import Warehouse

LIMIT_SECONDS = 10


def _describe(warehouse: Warehouse, tables: int) -> None:
    """Each feed, field and fact gets a description, and each fact a test."""
    for file in warehouse.folder.glob("catalog-data/*/*/sources/*.json"):
        record = json.loads(file.read_text())
        for part in (record, *record["dvSource"]["fields"]):
            part["description"] = f"What {part['name']} means in {file.stem}, <b>in a sentence</b>."
        file.write_text(json.dumps(record))
    fact = {"description": "The deals that were closed.", "tests": [{"not_null": "amount"}]}
    warehouse.options(tables={f"fact_{n}": fact for n in range(tables // TABLES_PER_SUBJECT)})


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as bytecode:
        for tables in bench.sizes or SIZES:
            with bench.warehouse("duckdb") as warehouse:
                generate(warehouse, tables)
                _describe(warehouse, tables)
                timed_command(warehouse, "export docs --output warm", bytecode)  # Compiles modules.
                for export in ("first", "again"):
                    times = timed_command(warehouse, "export docs --output site", bytecode)
                    files = list((warehouse.folder / "site").rglob("*.*"))
                    assert sum(file.parent.name == "tables" for file in files) == tables
                    bench.record(
                        tables=tables,
                        export=export,
                        **times,
                        share_of_limit=times["seconds"] / LIMIT_SECONDS,
                        megabytes=sum(file.stat().st_size for file in files) / 2**20,
                    )
