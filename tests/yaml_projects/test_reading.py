"""YAML projects as people write them, mistakes included."""

import hashlib

import pytest

from support.commands import vaultflow
from support.hop import hub, satellite
from support.warehouse import day
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError

FEED = "source: {kind: csv, file: c.csv}\nfields: {id: string, n: integer}\n"
MODEL = """tables:
  hub_c:
    kind: hub
    keys: id
    feeds: c
  sat_c: {kind: satellite, parent: hub_c, feed: c}
"""


@pytest.fixture
def project(duck):
    duck.write("c.csv", "id,n\nab,1\nAB,2\n")
    duck.write("feeds/c.yaml", FEED)
    duck.write("v.dv.yaml", MODEL)
    return duck


def test_defaults_keep_keys_apart_and_take_types_from_the_feed(project):
    project.update("v.dv.yaml")
    rows = project.bag("SELECT c_hk, n, s.record_source FROM hub_c JOIN sat_c s USING (c_hk)")
    assert rows == {(hashlib.sha256(k).hexdigest(), n, "c"): 1 for k, n in ((b"ab", 1), (b"AB", 2))}


@pytest.mark.parametrize(
    "text", ["007", "no", "1.10", "0x1F", "1e3", "2024-01-01", "12:30", "NULL"]
)
def test_a_scalar_stays_as_it_is_written(project, text):
    project.write("feeds/c.yaml", f"{FEED}record_source: {text}\n")
    project.write("vaultflow.yaml", f"variables:\n  X: {text}\n")
    project.update("v.dv.yaml")
    assert project.rows("SELECT DISTINCT record_source FROM sat_c") == [(text,)]
    assert Project(project.folder).variables.expand("${X}") == text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("keys:", "kyes:", "v.dv.yaml:4: tables.hub_c.kyes: unknown key\n  Did you mean 'keys'?"),
        ("kind: hub", "kind: hubb", "v.dv.yaml:3: .*'hubb'.*\n  Did you mean 'hub'?"),
        ("feeds: c", "feeds: C", "v.dv.yaml:2: there is no feed 'C'.*\n  Did you mean 'c'?"),
        ("parent: hub_c", "parent: hub_cc", "v.dv.yaml:6: .*\n  Did you mean 'hub_c'?"),
        ("    keys: id\n", "", "v.dv.yaml:2: tables.hub_c: the key 'keys' is missing"),
        ("sat_c:", "hub_c:", "v.dv.yaml:6: the key 'hub_c' is also on line 2"),
        ("    keys", "\tkeys", "v.dv.yaml:4: this is not valid YAML"),
        ("keys: id", "keys: {id: {type: decimal(9,2)}}", "v.dv.yaml:4: .*\n.*needs quotes"),
        (
            "keys: id",
            "keys: id\n    allow_inferred: maybe",
            "v.dv.yaml:5: .*\n  Write true or false",
        ),
        ("keys: id", "keys: id\n    hash_key: #x", "v.dv.yaml:5: .*it has no value"),
        ("keys: id", "keys: !!python/name:os.system x", "v.dv.yaml:4: the tag"),
        ("keys: id", "keys: &a [*a]", "v.dv.yaml:4: .*alias of nothing"),
        ("feed: c}\n", "feed: c}\n---\ntables: {}\n", "v.dv.yaml:7: a second document"),
    ],
)
def test_a_mistake_has_its_file_line_and_remedy(project, old, new, message):
    project.write("v.dv.yaml", MODEL.replace(old, new))
    project.refused("v.dv.yaml", match=message)
    assert project.tables() == set()


def test_a_group_mixes_both_formats_and_each_uses_the_others_parts(project):
    project.feed("f", ["id", "x"], [("k", "y")], on="CRM")
    project.model(
        "old.hdv", hub("hub_o", ["id"], ["f", "c"]), satellite("sat_o", "hub_o", "f", ["x"])
    )
    project.write("shared.yaml", "valid_from_column: since\n")
    history = "tables:\n  history: {kind: scd2, hub: hub_o, inputs: sat_o}\n"
    project.write("b.bv.yaml", f"vault: old.hdv\nsettings: shared.yaml\n{history}")
    project.write("vaultflow.yaml", "groups:\n  all: [b.bv.yaml, old.hdv, '*.dv.yaml']\n")
    project.update("all", day(1))
    assert project.rows("SELECT x, year(since) FROM history") == [("y", 1900)]
    assert project.value("SELECT count(*) FROM sat_c") == 2
    assert project.bag("SELECT id FROM hub_o").keys() >= {("k",)}


def test_a_pattern_does_not_pass_over_a_misnamed_model(project):
    project.write("models/star.yaml", "tables: {}")
    project.write("vaultflow.yaml", "groups:\n  all: models/*.yaml\n")
    assert "star.yaml: a group's pattern" in vaultflow("check", "-p", project.folder).out


def test_feeds_that_multiply_each_other_are_refused(project):
    for name, part in zip(["c", *range(18)], [*range(18), "last"], strict=True):
        source = f"{{kind: free_sql, sql: x, feeds: [{part}, {part}, {part}]}}"
        project.write(f"feeds/{name}.yaml", f"source: {source}\nfields: id\n")
    project.write("feeds/last.yaml", FEED)
    project.refused("v.dv.yaml", match="is made from more than 1,000 others")


def test_an_environment_beats_the_projects_variables_and_a_password_stays_secret(tmp_path):
    (tmp_path / "environments").mkdir()
    (tmp_path / "environments/test.yaml").write_text("DB: 007\n")
    url = "postgresql://me:${PW}@127.0.0.1/${DB}"
    (tmp_path / "vaultflow.yaml").write_text(f"variables: {{DB: x}}\nconnections:\n  V: {url}\n")
    project = Project(tmp_path, {"PW": "a@b/c:d"}, ["test"])
    found = project.address("V", None).url
    assert (found.password, found.host, found.database) == ("a@b/c:d", "127.0.0.1", "007")
    assert project.secret_variables == {"PW"}
    with pytest.raises(VaultflowError, match="Did you mean 'V'"):
        project.address("v", None)


def test_the_schema_gate_and_versions_read_yaml_feeds(project):
    project.write("vaultflow.yaml", "groups:\n  all: v.dv.yaml\n")
    option = f"--project={project.folder}"
    assert vaultflow("catalog", "tag", "v1", option).code == 0
    assert vaultflow("catalog", "harvest", option).code == 0
    project.write("c.csv", "id\nab\n")
    assert "MAPPING_BROKEN" in vaultflow("catalog", "validate", option).err
    project.write("feeds/c.yaml", FEED.replace("integer", "date"))
    compared = vaultflow("catalog", "validate", option, "--mode=working", "--baseline=v1")
    assert "FIELD_TYPE_CHANGED" in compared.err


def test_schema_overwrites_only_its_own_files(tmp_path):
    assert [vaultflow("schema", tmp_path).code for _ in range(2)] == [0, 0]
    (tmp_path / "feed.json").write_text("mine")
    assert vaultflow("schema", tmp_path).code == 2
    assert (tmp_path / "feed.json").read_text() == "mine"
