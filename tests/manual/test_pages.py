"""Each example of the manual gives the rows and the output that it shows."""

import pytest

from support.manual import PAGES, ROOT, examples, follow_example, without_prefect

TUTORIAL = ROOT / "docs/tutorial.md"  # tests/project/test_docs.py follows it through Prefect.
EXAMPLES = [
    pytest.param(
        example,
        id=f"{page.stem}-{example.name}",
        marks=[pytest.mark.xdist_group("prefect")] if example.needs_prefect else [],
    )
    for page in PAGES
    if page != TUTORIAL
    for example in examples(page)
]


@pytest.mark.skipping
@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_gives_what_it_shows(example, request, tmp_path, monkeypatch):
    if example.needs_prefect:
        request.getfixturevalue("prefect_api")
    without_prefect(monkeypatch)
    follow_example(example, tmp_path / "shop", monkeypatch)
