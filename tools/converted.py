"""Require every model of a conformance suite to convert to YAML that compiles to the same SQL.

The suite's own runner sets each case up on DuckDB. Before a model's first update, the project is
converted and both are planned; the YAML is what is loaded. A case ends when it has no new model,
unless --rows asks for all its steps and expected rows.
"""

import argparse
import logging
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from support.conversion import as_yaml, compiled
from support.warehouse import Threads
from vaultflow.core.catalog.steps import ACTIONS
from vaultflow.core.convert.project import convert
from vaultflow.core.draft.publish import publish
from vaultflow.core.formats.project import Project
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.results import RunFailed, State
from vaultflow.core.run.state import Request, started
from vaultflow.core.run.update import update

_SWITCHES = ("include_data_vault", "include_business_vault", "include_dimensional")


class Flows:
    """Stands in for `vaultflow.flows`, without Prefect."""

    def __init__(self) -> None:
        # By model file: the most tables whose SQL was compared at once.
        self.compared: dict[str, int] = {}
        self.differences: list[str] = []
        self._seen: set[object] = set()

    def dimensional_publish(self, project: str, variables: dict, model: str, output: str) -> None:
        publish(Project(project, variables), model, output, bridges=True, overwrite=False)

    def update(self, project: str, variables: dict, settings: dict | None = None, **given) -> None:
        old = Project(project, variables)
        layers = tuple(
            own for own, key in zip(Layer, _SWITCHES, strict=True) if given.pop(key, True)
        )
        # A case may edit its project between two updates.
        edited = max(file.stat().st_mtime_ns for file in old.folder.rglob("*.[hjy]*"))
        new = old.folder.with_name(f"yaml-{edited}")
        if not new.exists():
            self.differences += [str(note) for note in convert(old, new).notes if note.is_error]
        model = given.get("model")
        paths = [Path(model)] if model else old.group_paths(old.group(given["group"]))
        for path in paths:
            self.compare(old, new, path, variables)
        if model:
            given["model"] = as_yaml(Path(model).relative_to(old.folder))
        request = Request(project=str(new), variables=variables, layers=layers, **given)
        chosen = Settings(**{"pipeline_staging_folder": str(new)} | (settings or {}))
        with started(request, chosen, {}, writes=True) as run, ThreadPoolExecutor(1) as pool:
            result = update(run, Threads(pool), ACTIONS)
        for path in paths:  # Some can be planned only once the models before them are loaded.
            self.compare(old, new, path, variables)
        if result.state is State.FAILED:
            raise RunFailed(result)

    def compare(self, old: Project, new: Path, path: Path, variables: dict) -> None:
        relative = path.relative_to(old.folder)
        if (content := (relative, path.read_bytes())) in self._seen:
            return
        before = compiled(old.folder, relative, variables=variables)
        after = compiled(new, as_yaml(relative), variables=variables)
        for key in sorted(before.keys() | after.keys()):
            if before.get(key) != after.get(key):
                self.differences.append(f"{relative}: {key} differs")
        if before.get("undescribed") == []:
            self._seen.add(content)
        tables = sum(key.startswith("table") for key in before)
        self.compared[path.name] = max(tables, self.compared.get(path.name, 0))

    data_vault_update = business_vault_update = dimensional_update = resource_group_update = update


def until_nothing_is_new(case: dict, met: set[object]) -> list[dict]:
    steps, end = case["step"], 0
    for number, step in enumerate(steps, 1):
        target = case.get("project"), step.get("model"), step.get("group"), "fails" in step
        if "flow" in step and target not in met:
            met.add(target)
            end = number
    return steps[:end]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("suite", type=Path, help="the folder that holds `run` and the cases")
    parser.add_argument("cases", nargs="*", help="default: all")
    parser.add_argument("--rows", action="store_true", help="run every case to its end")
    options = parser.parse_args()
    logging.getLogger("vaultflow").setLevel(logging.CRITICAL)
    suite, flows = options.suite.resolve(), Flows()
    sys.modules["vaultflow.flows"] = flows
    runner = runpy.run_path(str(suite / "run"))
    met: set[object] = set()
    for name in options.cases or sorted(file.stem for file in suite.glob("cases/*.toml")):
        try:
            with ExitStack() as stack:
                file = suite / f"cases/{name}.toml"
                case = runner["Case"](file, suite / "hop-project", "duckdb", stack)
                if not options.rows:
                    case.spec["step"] = until_nothing_is_new(case.spec, met)
                case.run()
        except runner["CaseError"] as failure:
            flows.differences.append(f"{name}: {failure}")
    models = {file.name for file in suite.rglob("*.h*") if Layer.of(file)}
    missed = [] if options.cases else sorted(models - flows.compared.keys())
    faults = [*dict.fromkeys(flows.differences), *(f"{name}: no case runs it" for name in missed)]
    without = sorted(name for name, tables in flows.compared.items() if not tables)
    counts = f"{len(flows.compared)} models, {sum(flows.compared.values())} tables"
    print(*faults, f"== converted: {counts}, {len(faults)} faults", sep="\n")
    print(f"DDL only: {', '.join(without) or 'none'}")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
