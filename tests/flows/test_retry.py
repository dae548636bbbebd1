"""What `vaultflow retry` carries over from the failed run, and what it must be told again."""

import uuid

import pytest

from support.commands import vaultflow
from support.deployed import loaded, two_warehouses

pytestmark = pytest.mark.usefixtures("prefect_api")


def test_a_retry_needs_a_secret_variable_again_and_takes_allow_deletes(tmp_path):
    group = f"n{uuid.uuid4().hex[:8]}"
    two_warehouses(tmp_path, group)
    options = tmp_path / "vaultflow.yaml"
    options.write_text(options.read_text().replace("WAREHOUSE", "WAREHOUSE_TOKEN"))
    (tmp_path / f"{group}.dv.yaml").write_text(
        "tables: {hub_c: {kind: reference, keys: id, feeds: c}}"
    )
    project, secret = f"--project={tmp_path}", "--var=WAREHOUSE_TOKEN=production"
    (tmp_path / "c.csv").write_text("id\n" + "".join(f"C{n}\n" for n in range(1, 41)))
    assert vaultflow("group", "update", project, secret).code == 0
    (tmp_path / "c.csv").write_text("id\nC1\n")
    assert "--allow-deletes" in vaultflow("group", "update", project, secret).err

    forgotten = vaultflow("retry", group, project, "--allow-deletes")
    assert (forgotten.code, "--var WAREHOUSE_TOKEN=" in forgotten.err) == (2, True)
    assert vaultflow("retry", group, project, secret).code == 1
    assert len(loaded(tmp_path)["production"]) == 40
    assert vaultflow("retry", group, project, secret, "--allow-deletes").code == 0
    assert loaded(tmp_path) == {"production": [("C1",)]}
