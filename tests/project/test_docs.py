"""The manual agrees with the code."""

import re
import runpy
import shutil
from functools import cache

import pytest

from support.manual import PAGES, ROOT, blocks, commands, examples, follow_example
from vaultflow.cli.main import _app
from vaultflow.core.convert.workflows import hop_option
from vaultflow.core.formats.project import Project
from vaultflow.core.model.settings import Settings
from vaultflow.deployments.definitions import project_deployments


def test_the_references_are_those_of_the_models():
    for page, text in runpy.run_path(str(ROOT / "tools/references.py"))["pages"]().items():
        assert page.read_text() == text, "Run `make references`."


def test_the_support_table_is_that_of_the_marks():
    tool = runpy.run_path(str(ROOT / "tools/support_table.py"))
    assert tool["PAGE"].read_text() == tool["page"](), "Run `make references`."


@pytest.mark.parametrize("page", ["yaml-reference.md", "settings.md"])
def test_every_key_of_a_reference_has_a_meaning(page):
    rows = re.findall(r"^\| `(\w+)` \|.* \| (.*) \|$", (ROOT / "docs" / page).read_text(), re.M)
    assert len(rows) > 30
    lacking = [key for key, meaning in rows if not meaning.endswith(".")]
    assert not lacking, "Give each a docstring in core/model, and run `make references`."


def prose(page):
    return re.sub(r"^ *```.*?```", "", page.read_text(), flags=re.M | re.S)


@cache
def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("examples/*/README.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert not broken, "\n".join(broken)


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
    (tutorial,) = examples(ROOT / "docs/tutorial.md")
    follow_example(tutorial, tmp_path, monkeypatch)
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
