"""Which run `status`, `retry` and `history` take, among environments and runs of the structure."""

import uuid

import pytest

from support.commands import vaultflow
from support.deployed import loaded, two_warehouses

pytestmark = pytest.mark.usefixtures("prefect_api")


def test_a_failed_load_is_not_hidden_by_the_structure_or_another_environment(tmp_path):
    group = f"n{uuid.uuid4().hex[:8]}"
    two_warehouses(tmp_path, group)
    (tmp_path / "environments").mkdir(exist_ok=True)
    (tmp_path / "environments/other.yaml").write_text("WAREHOUSE: production")

    def run(*words):
        return vaultflow(*words, f"--project={tmp_path}")

    def deliver(*ids):
        (tmp_path / "c.csv").write_text("\n".join(("id", *ids, "")))

    (tmp_path / "c.csv").unlink(missing_ok=True)
    assert run("group", "update", "--load-date=2024-01-01").code == 1
    assert run("group", "update", "--env=other").code == 1
    both = run("retry")
    assert (both.code, "--env default or --env other" in both.err) == (2, True)

    deliver("C1")
    structure = run("group", "update", "--do-not-update")
    assert "no rows were loaded" in structure.out and "normal" not in structure.out
    assert run("retry", "--env=environments/../environments/other.yaml").code == 0
    assert loaded(tmp_path)["production"] == [("C1",)]
    shown = run("status")
    assert (shown.code, "see it with --env other" in shown.err) == (1, True)
    assert run("status", "--env=other").code == 0
    assert len(run("history", "--env=default", "--json").json) == 2
    listed = run("history").out
    assert "Environment" in listed and listed.count("structure only") == 1

    retried = run("retry", "--json").json
    assert (retried["state"], retried["environments"]) == ("completed", [])
    assert retried["load_date"].startswith("2024-01-01")


@pytest.mark.parametrize("away", ["--var=WAREHOUSE=production", "--env=production"])
def test_a_run_in_another_warehouse_neither_hides_a_failed_load_nor_takes_it(tmp_path, away):
    two_warehouses(tmp_path, f"n{uuid.uuid4().hex[:8]}")
    feed = tmp_path / "c.csv"

    def run(*words):
        return vaultflow(*words, f"--project={tmp_path}")

    feed.unlink()
    assert run("group", "update").code == 1
    feed.write_text("id\nC1\n")
    assert run("retry", away).code == 2
    assert run("group", "update", away).code == 0
    assert (run("status").code, run("status", away).code) == (1, 0)
    assert run("retry").code == 0

    feed.unlink()
    assert run("group", "update", away).code == 1
    assert run("status").code == 0
    feed.write_text("id\nC2\n")
    assert run("retry").code == 0
    found = {name: sorted(rows) for name, rows in loaded(tmp_path).items()}
    assert found == {"trial": [("C1",)], "production": [("C1",), ("C2",)]}


def test_a_retry_keeps_to_the_warehouse_and_the_schema_of_its_run(tmp_path, monkeypatch):
    group = f"n{uuid.uuid4().hex[:8]}"
    two_warehouses(tmp_path, group)
    model = tmp_path / f"{group}.dv.yaml"
    model.write_text("settings: {schema_name: '${S}'}\n" + model.read_text())
    (tmp_path / "c.csv").unlink()

    def run(*words):
        return vaultflow(*words, f"--project={tmp_path}")

    with monkeypatch.context() as other:
        other.setenv("VAULTFLOW_CONNECTION_VAULT", f"duckdb:///{tmp_path}/production.duckdb")
        assert run("group", "update", "--var=S=dev").code == 1
        (tmp_path / "c.csv").write_text("id\nC1\n")
        moved = run("retry", "--var=S=prod")
        assert moved.code == 2 and "(prod)" in moved.err
    moved = run("retry", "--var=S=dev")
    assert moved.code == 2 and "trial.duckdb" in moved.err
    assert run("group", "update", "--var=S=dev").code == 0
    shown = run("status", "--var=S=dev")
    assert (shown.code, shown.err) == (0, "")
