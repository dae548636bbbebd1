"""The other loaders, each in an environment of its own, and run as its users would run it."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import make_url

HERE = Path(__file__).resolve().parent
ENVIRONMENTS = HERE.parents[1] / ".tools" / "peers"
_PINS = {
    "datavault4sqlglot": ["datavault4sqlglot==0.1.0", "duckdb==2.0.1", "psycopg[binary]==3.3.11"],
    "dbt": ["dbt-core==1.11.17", "dbt-postgres==1.11.0", "dbt-duckdb==1.12.0", "duckdb==2.0.1"],
    "sqlmesh": ["sqlmesh==0.236.4", "duckdb==1.5.6", "psycopg2-binary==2.9.13"],
    "dlt": [
        "dlt[postgres,duckdb]==1.31.0",
        "duckdb==2.0.1",
        "pyarrow==27.0.0",
        "adbc-driver-postgresql",
    ],
}
_QUIET = {"DO_NOT_TRACK": "1", "RUNTIME__DLTHUB_TELEMETRY": "false"}
_QUIET |= {
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
}


def programs(peer: str) -> Path:
    """The peer's bin folder. It is installed on first use."""
    home = ENVIRONMENTS / peer
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run(
            [home / "bin/python", "-m", "pip", "install", "-q", *_PINS[peer]], check=True
        )
        (home / "installed").touch()
    return home / "bin"


@dataclass
class Peer:
    """It reads the sources in the database's default schema, and writes to the schema `name`."""

    name: str
    url: str
    folder: Path

    def __post_init__(self) -> None:
        self.bin = programs(self.name)
        self.folder = self.folder / self.name
        if (HERE / self.name).is_dir():
            shutil.copytree(HERE / self.name, self.folder)
        self.folder.mkdir(exist_ok=True)

    def run(self, program: str, *arguments: object) -> str:
        url = make_url(self.url)
        place = {
            "URL": self.url,
            "ENGINE": url.drivername,
            "PORT": url.port or 0,
            "DATABASE": url.database,
        }
        environment = (
            os.environ | _QUIET | {f"BENCH_{key}": str(value) for key, value in place.items()}
        )
        if self.name == "datavault4sqlglot":
            # With less, PostgreSQL answers its NOT IN over millions of keys in quadratic time.
            environment["PGOPTIONS"] = "-c work_mem=512MB"
        done = subprocess.run(
            [self.bin / program, *map(str, arguments)],
            cwd=self.folder,
            env=environment | {"HOME": str(self.folder)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def load(self, date: datetime, *, first: bool) -> None:
        if self.name == "dbt":
            self.run("dbt", "snapshot")
        elif self.name == "sqlmesh":
            action = ["plan", "--auto-apply", "--no-prompts"] if first else ["run", "--ignore-cron"]
            self.run("sqlmesh", *action, *["--execution-time", date.date()] * first)
        else:
            self.run("python", HERE / f"run_{self.name}.py", date, "first" if first else "next")

    def load_changes(self, date: datetime) -> None:
        """Only the rows from its cursor's mark on."""
        self.run("python", HERE / f"run_{self.name}.py", date, "changes")
