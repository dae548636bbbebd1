"""The manual agrees with the code."""

import re
import runpy
import shutil

import duckdb
import pytest

from support.manual import ROOT, blocks, commands, follow
from vaultflow.cli.main import _app
from vaultflow.core.convert.workflows import hop_option
from vaultflow.core.formats.project import Project
from vaultflow.core.model.settings import Settings
from vaultflow.deployments.definitions import project_deployments

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_references_are_those_of_the_models():
    for page, text in runpy.run_path(str(ROOT / "tools/references.py"))["pages"]().items():
        assert page.read_text() == text, "Run `make references`."


def test_the_support_table_is_that_of_the_marks():
    tool = runpy.run_path(str(ROOT / "tools/support_table.py"))
    assert tool["PAGE"].read_text() == tool["page"](), "Run `make references`."


def test_every_link_leads_to_a_file():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_is_one_that_vaultflow_takes(page):
    for words in (words for words in commands(page) if words[0] == "vaultflow"):
        arguments = words[1 : words.index(">") if ">" in words else None]
        function, _, _ = _app().parse_args(arguments, exit_on_error=False, print_error=False)
        assert function.__module__.startswith("vaultflow.cli"), words


def test_hops_options_are_listed_with_their_settings():
    pairs = re.findall(r"^\| `(\w+)` \| `(\w+)` \|", (ROOT / "docs/hop.md").read_text(), re.M)
    settings = [(option, name) for option, name in pairs if name in Settings.model_fields]
    assert len(settings) > 15
    assert settings == [(hop_option(name), name) for _, name in settings]


def test_the_tutorial_gives_the_rows_that_it_shows(tmp_path, monkeypatch, prefect_api):
    shutil.copytree(ROOT / "examples/bikes", tmp_path / "examples/bikes")
    monkeypatch.chdir(tmp_path)
    *steps, last = commands("docs/tutorial.md")
    for words in steps:
        follow(words, monkeypatch)
    page = (ROOT / "docs/tutorial.md").read_text()
    shown = re.findall(r"```sql\n(.*?)```\n\n.*?\n.*?\n((?:\|[^\n]*\n)+)", page, re.DOTALL)
    assert len(shown) == 2
    with duckdb.connect("warehouse.duckdb") as warehouse:
        for query, table in shown:
            rows = [" | ".join(map(str, row)) for row in warehouse.sql(query).fetchall()]
            assert [f"| {row} |" for row in rows] == table.splitlines()
    assert last == ["vaultflow", "serve"]
    (scheduled,) = (own for own in project_deployments(Project()) if own.schedules)
    assert scheduled.full_name == "resource-group-update/rides"


def test_the_first_yaml_project_of_the_manual_loads(duck):
    for text in blocks("docs/yaml.md", "yaml")[:3]:
        duck.write(text.splitlines()[0].removeprefix("# "), text)
    duck.write("customers.csv", "customer_no,name,credit\n007,Ann,12.50\n")
    duck.update("shop")
    query = (
        "SELECT customer_no, name, credit FROM hub_customer JOIN sat_customer USING (customer_hk)"
    )
    assert duck.rows(query) == [("007", "Ann", 12.5)]
