"""Let an earlier commit load tests/upgrade/format_N, and keep all that it stores as text.

    PYTHONPATH=tests .venv/bin/python tools/record_format.py 89a41d1 1

For a new format, first copy the last one's project and deliveries, and bring them up to date.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx
from sqlalchemy import make_url
from upgrade import dumps, formats

from support import mariadb, postgres, prefect_server

ROOT = Path(__file__).resolve().parents[1]
SAVE_SETTINGS = """
from vaultflow.blocks import UpdateSettings

UpdateSettings(
    connections={"Vault": "upgrade-vault"},
    execution_metrics_profile="ops",
    parallel_pipeline_copies=2,
    after_sql=[{"sql": "CREATE TABLE after_the_load AS SELECT 1 AS done"}],
).save("upgrade-nightly")
"""


@dataclass(frozen=True)
class Release:
    """The commit's code, with this environment's libraries."""

    code: Path
    api_url: str

    def python(self, script: str, *words: object, url: str = "", cwd: Path | None = None) -> None:
        own = {"PYTHONPATH": str(self.code), "PREFECT_API_URL": self.api_url}
        own |= {"PREFECT_HOME": str(self.code / "prefect"), "VAULTFLOW_CONNECTION_VAULT": url}
        command = [sys.executable, "-c", script, *map(str, words)]
        environment = os.environ | prefect_server.QUIET | own
        subprocess.run(command, check=True, cwd=cwd or self.code, env=environment)

    def vaultflow(self, project: Path, url: str, *words: object) -> None:
        self.python("from vaultflow.cli.main import main; main()", *words, url=url, cwd=project)


def check_out(commit: str, folder: Path, api_url: str) -> Release:
    archive = ["git", "archive", "--prefix=vaultflow/", commit]
    packed = subprocess.run(archive, check=True, cwd=ROOT, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=packed, check=True)
    (folder / "vaultflow/__init__.py").touch()  # Or the installed package would be found first.
    release = Release(folder, api_url)
    is_own = "import sys, vaultflow.core as core; assert core.__file__.startswith(sys.argv[1])"
    release.python(is_own, folder)
    return release


def load(release: Release, folder: Path, project: Path, url: str) -> None:
    shutil.copytree(folder / "project", project)
    release.vaultflow(project, url, "dm", "publish", "models/raw.dv.yaml")
    for day in (1, 2):
        formats.deliver(folder, day, project)
        dated = f"--load-date=2024-01-0{day}", "--settings=execution_metrics_profile=ops"
        release.vaultflow(project, url, "group", "update", *dated)
    release.vaultflow(project, url, "catalog", "tag", "v1")
    release.vaultflow(project, url, "catalog", "harvest")
    release.vaultflow(project, url, "catalog", "harvest", "--history-database=Vault")


def blocks(release: Release, project: Path, url: str) -> str:
    # Nothing connects to the second. It is there for its password and its option.
    urls = {"vault": url, "server": "postgresql://loader:sesame@127.0.0.1:1/edw?sslmode=require"}
    for name, address in urls.items():
        release.vaultflow(project, address, "connect", "Vault", f"--block=upgrade-{name}")
    release.python(SAVE_SETTINGS)
    found = httpx.post(f"{release.api_url}/block_documents/filter", json={"include_secrets": True})
    documents = [
        {
            "name": document["name"],
            "data": document["data"],
            "block_type": {key: document["block_type"][key] for key in ("name", "slug")},
            "block_schema": {
                key: document["block_schema"][key] for key in ("fields", "capabilities", "version")
            },
        }
        for document in found.raise_for_status().json()
    ]
    return json.dumps(sorted(documents, key=lambda document: document["name"]), indent=1) + "\n"


def record(commit: str, folder: Path) -> dict[str, str]:
    """The text of each file under `stored/`."""
    texts = {"COMMIT": f"{commit}\n"}
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        release = check_out(commit, home, stack.enter_context(prefect_server.server()))
        urls = {"duckdb": f"duckdb:///{home}/Vault.duckdb"}
        for engine, kind in (("postgresql", postgres), ("mariadb", mariadb)):
            urls[engine] = stack.enter_context(kind.database(stack.enter_context(kind.server())))
        for engine, url in urls.items():
            load(release, folder, home / engine, url)
            dump = "".join(sql + formats.STATEMENT_END for sql in dumps.statements(url))
            is_server = engine != "duckdb"
            name = make_url(url).database
            texts[f"{engine}.sql"] = dump.replace(name, formats.DATABASE) if is_server else dump
        project = home / "duckdb"
        texts["blocks.json"] = blocks(release, project, urls["duckdb"])
        for file in (file for file in project.rglob("*") if file.is_file()):
            path = file.relative_to(project)
            if path.parts[0] != "data" and not (folder / "project" / path).exists():
                texts[f"files/{path}"] = file.read_text()
    return {name: text.replace(str(home), formats.HOME) for name, text in texts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("format", type=int)
    arguments = parser.parse_args()
    folder = formats.folder_of(arguments.format)
    texts = record(arguments.commit, folder)
    shutil.rmtree(folder / "stored", ignore_errors=True)
    for name, text in texts.items():
        file = folder / "stored" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


if __name__ == "__main__":
    main()
