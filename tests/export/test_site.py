"""The site for analysts: what it says, what it leaves alone, and how it works in a browser."""

import json
from pathlib import Path

import pytest
from lxml import html

from support import browser
from support.commands import vaultflow
from support.every_kind import VAULT, EveryKind

MARKUP = "</script><img src=x onerror=\"document.title='run'\"> {{ 7 * 7 }} &amp; ${UNSET}"
ODD_NAMES = ["../up", "a b", "a-b", "A_B", "con", "<i>x</i>", "客户", "订单", "n" * 300]


def export(project, code=0):
    outcome = vaultflow("export", "docs", "--output", "site", "--project", project)
    assert outcome.code == code, outcome.err
    return outcome


def read(project, page):
    return html.fromstring((project / "site" / page).read_bytes())


def words(element):
    return " ".join(element.text_content().split())


def columns(page):
    """By name: its type, meaning and lineage."""
    rows = page.xpath("//table[contains(@class, 'columns')]/tbody/tr")
    return {row[0][0].text: [words(cell) for cell in row[1:]] for row in rows}


def assert_links_lead_somewhere(site):
    pages = {file: html.fromstring(file.read_bytes()) for file in site.rglob("*.html")}
    for file, page in pages.items():
        for address in page.xpath("//a/@href | //script/@src | //link[@rel='stylesheet']/@href"):
            path, _, anchor = address.partition("#")
            target = (file.parent / path).resolve()
            assert target.is_file() and target.is_relative_to(site), (file, address)
            assert not anchor or pages[target].get_element_by_id(anchor) is not None


def small_project(folder, tables, **options):
    """One Business Vault model. Gives the project's folder."""
    folder.mkdir(exist_ok=True)
    (folder / "b.bv.yaml").write_text(json.dumps({"tables": tables}, ensure_ascii=False))
    options = {
        "connections": {"Vault": "duckdb:///w.duckdb"},
        "groups": {"g": "*.bv.yaml"},
    } | options
    (folder / "vaultflow.yaml").write_text(json.dumps(options))
    return folder


def test_a_table_has_its_grain_columns_tests_and_lineage(demo):
    export(demo)
    fact = read(demo, "tables/fact_sales.html")
    assert "Grain One order line" in " ".join(fact.xpath("//dl[@class='facts']//text()"))
    _, meaning, lineage = columns(fact)["amount"]
    assert meaning.startswith("The quantity times the price")
    assert "sat_order_line.unit_price derived order_lines.unit_price" in lineage
    assert "Joins dim_customer.customer_key" in columns(fact)["customer_key"][1]
    assert "SELECT * FROM fact_sales WHERE amount < 0" in words(fact)
    dimension = columns(read(demo, "tables/dim_customer.html"))
    assert dimension["segment"][:2] == ["string(20)", "Consumer, Business or Wholesale."]
    assert dimension["is_current"][1] == "Whether this is the current version."
    assert "list_price is at least 0." in words(read(demo, "feeds/products.html"))
    matrix = read(demo, "matrix.html")
    assert sorted(map(words, matrix.xpath("//thead//th"))) == [
        f"dim_{name}" for name in ("customer", "date", "product")
    ]
    assert list(map(words, matrix.xpath("//tbody//td"))) == ["✓"] * 3
    assert_links_lead_somewhere(demo / "site")
    assert not list(demo.rglob("*.duckdb"))


def test_every_kind_has_a_page_that_explains_the_columns_it_adds(duck):
    EveryKind(duck)
    export(duck.folder)
    assert_links_lead_somewhere(duck.folder / "site")
    for name in (name for name, table in VAULT.items() if table["kind"] != "linked"):
        found = columns(read(duck.folder, f"tables/{name}.html"))
        unexplained = [own for own, (_, meaning, lineage) in found.items() if not meaning + lineage]
        assert found["LOAD_DATE"][1] and not unexplained, name


def test_only_a_copy_inherits_and_only_from_origins_that_agree(tmp_path):
    described = {"a": "An a", "b": "A b", "typo": "Lost"}
    both = "SELECT a AS same, a AS mixed, a + 1 AS made, a AS own, c FROM one"
    both += " UNION ALL SELECT a, b, a, a, b FROM one"
    tables = {
        "one": {"sql": "SELECT 1 AS a, 2 AS b, 3 AS c", "column_descriptions": described},
        "two": {"sql": both, "column_descriptions": {"OWN": "Its own"}},
    }
    assert "has no column 'typo' to describe" in export(small_project(tmp_path, tables)).err
    meanings = {name: row[1] for name, row in columns(read(tmp_path, "tables/two.html")).items()}
    assert meanings == {"same": "An a", "mixed": "", "made": "", "own": "Its own", "c": "A b"}


def test_markup_stays_text_names_stay_apart_and_secrets_stay_out(tmp_path):
    table = {
        "sql": 'SELECT 1 AS "<u>c</u>"',
        "description": f"{MARKUP} hunter2secret",
        "column_descriptions": {"<u>c</u>": MARKUP},
        "tests": [{"name": "<img>", "sql": "SELECT 1 WHERE '${API_TOKEN}' = '<img>'"}],
    }
    project = small_project(
        tmp_path / "p",
        dict.fromkeys(ODD_NAMES, table),
        connections={"Vault": "postgresql://me:hunter2secret@127.0.0.1:1/db"},
        variables={"API_TOKEN": "token-of-ours"},
    )
    export(project)
    pages = [read(project, file) for file in (project / "site/tables").iterdir()]
    assert sorted(page.find(".//h1").text.strip() for page in pages) == sorted(ODD_NAMES)
    assert all(columns(page)["<u>c</u>"][1] == MARKUP for page in pages)
    for file in filter(Path.is_file, (project / "site").rglob("*")):
        assert file.name.isascii() and file.name.islower() and file.stem != "con"
        assert "hunter2" not in (text := file.read_text()) and "token-of-ours" not in text
        assert file.suffix != ".html" or not read(project, file).xpath("//img | //u | //i[.='x']")
    assert_links_lead_somewhere(project / "site")


def test_another_export_removes_its_stale_pages_and_nothing_else(tmp_path):
    view, site = {"sql": "SELECT 1 AS a"}, tmp_path / "site"
    export(small_project(tmp_path, dict.fromkeys(["stays", "goes", "edited"], view)))
    (site / "tables/edited.html").write_text("mine")
    (site / "tables/notes.html").write_text("mine")
    export(small_project(tmp_path, {"stays": view}))
    assert {file.stem for file in (site / "tables").iterdir()} == {"stays", "edited", "notes"}
    refused = export(small_project(tmp_path, {"notes": view}), code=1)
    assert "notes.html is not from an earlier export" in " ".join(refused.err.split())
    assert (site / "tables/notes.html").read_text() == "mine"
    assert (site / "tables/stays.html").exists()
    (site / "site.css").write_text("mine")
    refused = export(small_project(tmp_path, {"stays": view}), code=1)
    assert "site.css has been edited" in " ".join(refused.err.split())
    assert (site / "site.css").read_text() == "mine"


def test_every_test_is_told_in_full_and_no_export_shows_a_secret_in_a_path(tmp_path):
    tests = [
        {"pattern": {"field": "id", "regex": "a", "match": "anywhere", "ignore_case": True}},
        {"accepted_values": {"field": "id", "values": ["a or b", ""], "allow_null": False}},
    ]
    feed = {"source": {"kind": "csv", "file": "${API_TOKEN}/f.csv"}, "fields": ["id"]}
    hub = {"kind": "hub", "keys": "id", "feeds": "f", "tests": [{"unique": "id"}]}
    small_project(tmp_path, {}, groups={"g": "*.dv.yaml"}, variables={"API_TOKEN": "token+of+ours"})
    (tmp_path / "feeds").mkdir()
    for name, content in {
        "feeds/f.yaml": feed | {"tests": tests},
        "one.dv.yaml": {"tables": {"hub_p": hub | {"tests": [*hub["tests"], {"not_null": "id"}]}}},
        "two.dv.yaml": {"tables": {"hub_p": hub}},
    }.items():
        (tmp_path / name).write_text(json.dumps(content))
    export(tmp_path)

    def demands(page):
        return list(map(words, read(tmp_path, page).xpath("//table[@class='rows tests']//td[1]")))

    assert demands("tables/hub_p.html") == ["No two rows have the same id.", "id is never NULL."]
    assert demands("feeds/f.html") == [
        "id has a part that matches 'a' in any letter case, or is NULL.",
        "id is 'a or b' or ''.",
    ]
    for other in ("architecture", "lineage"):
        assert vaultflow("export", other, "--project", tmp_path).code == 0
    written = [*tmp_path.glob("work/*/*.*"), *tmp_path.glob("site/**/*.html")]
    assert not [file for file in written if "ours" in file.read_text()]


def test_a_large_model_is_drawn_in_parts_that_hold_every_table(tmp_path):
    tables = {f"t{n}": {"sql": "SELECT a FROM base"} for n in range(45)}
    export(small_project(tmp_path, {"base": {"sql": "SELECT 1 AS a"}, **tables}))
    parts = [
        set(svg.xpath(".//a/text[1]/text()"))
        for svg in read(tmp_path, "models/b_bv.html").iter("svg")
    ]
    assert set().union(*parts) == {"base", *tables}
    assert all("base" in part and len(part) <= 21 for part in parts)
    assert "35 more" in words(read(tmp_path, "tables/base.html"))


@pytest.mark.slow
@pytest.mark.parametrize("size", [browser.DESKTOP, browser.PHONE], ids=["desktop", "phone"])
def test_an_analyst_finds_a_column_and_follows_it(demo, size):
    options = demo / "vaultflow.yaml"
    options.write_text(options.read_text().replace("The number of the order.", json.dumps(MARKUP)))
    export(demo)
    with browser.page(size) as page:
        faults = []
        page.on("pageerror", lambda fault: faults.append(fault))
        page.on("console", lambda message: faults.append(message.text))
        for name in ("matrix", "diagrams", "models/shop_hdv", "tables/fact_sales", "index"):
            page.goto((demo / f"site/{name}.html").as_uri())
            assert not browser.scrolls_sideways(page), name
        found = page.locator("#results a")

        page.keyboard.press("/")
        page.keyboard.type("onerror")
        found.first.wait_for()
        assert found.first.locator(".brief").text_content() == MARKUP
        assert page.locator("img").count() == 0 and not browser.scrolls_sideways(page)
        page.fill("#search", "nothing (like this")
        assert page.locator("#results p").inner_text() == "No matches"
        page.fill("#search", "dim customer")
        assert found.first.locator("b").inner_text() == "dim_customer"
        page.fill("#search", "fact PAID")
        assert found.locator("b").all_inner_texts() == ["fact_sales.amount"]

        page.keyboard.press("Enter")
        page.locator("#column-amount").get_by_text("order_lines.unit_price").click()
        page.wait_for_url("**/feeds/order_lines.html#column-unit_price")
        page.locator("svg a", has_text="sat_order_line").click()
        page.wait_for_url("**/tables/sat_order_line.html")
        assert (faults, page.outside) == ([], [])
