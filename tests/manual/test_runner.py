"""A page that says something untrue does not pass."""

from pathlib import Path

import pytest

from support.manual import examples, follow_example

QUERY = "```sql\nSELECT * FROM (VALUES (1, NULL), (2, 'b')) t(n, x) ORDER BY n\n```\n\n"
ROWS = QUERY + "| n | x |\n| --- | --- |\n| 1 | |\n| 2 | b |\n"
FAILURE = "```console\n$ vaultflow plan nothing\nerror: ... 'nothing'\n```\n"


@pytest.fixture
def follow(tmp_path, monkeypatch):
    def last_example(text):
        page = tmp_path / "page.md"
        page.write_text(f"<!-- example first -->\n\n{text}")
        follow_example(examples(page)[-1], tmp_path / "shop", monkeypatch)

    return last_example


@pytest.mark.parametrize("text", [ROWS, FAILURE])
def test_a_true_page_passes(follow, text):
    follow(text)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nmkdir data\n```\n", "compares nothing"),
        (f"<!-- not run -->\n{ROWS}", "compares nothing"),
        (QUERY, "must be"),
        (ROWS.replace("| b |", "| c |"), "must be"),
        (ROWS.replace("| 2 | b |\n", ""), "must be"),
        (ROWS.replace("| x |", "| y |"), "must be"),
        (ROWS.replace("ORDER BY n", "ORDER BY n DESC"), "must be"),
        (FAILURE.replace("'nothing'", "'other'"), "It lacks"),
        (FAILURE.replace("error: ", ""), "ended with 2"),
        ("```console\n$ echo error: none\nerror: none\n```\n", "ended with 0"),
        ("```csv\na,b\n```\n", "no file is named"),
    ],
)
def test_an_untrue_page_fails(follow, text, complaint):
    with pytest.raises(AssertionError, match=complaint):
        follow(text)


def test_blocks_change_the_files_of_an_earlier_example(follow):
    follow(
        "```yaml\n# a.yaml\ntop: {kept: 007, gone: 1, swapped: {x: 1}}\n```\n\n"
        "This is `a.csv`:\n\n```csv\nn\n```\n\n"
        "<!-- example second from first -->\n\n"
        "```yaml\n# a.yaml (replace gone, swapped)\ntop: {swapped: {y: no}}\n```\n\n"
        "```yaml\n# a.yaml (add)\ntop: {swapped: {z: 3}}\n```\n\n"
        f"Append to `a.csv`:\n\n```csv\n1\n```\n\n{ROWS}"
    )
    assert " ".join(Path("a.yaml").read_text().split()) == "top: kept: 007 swapped: y: no z: 3"
    assert Path("a.csv").read_text() == "n\n1\n"
