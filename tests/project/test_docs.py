"""The manual agrees with the code."""

import re
from pathlib import Path

from vaultflow.core.model.settings import Settings

ROOT = Path(__file__).resolve().parents[2]


def test_every_setting_is_described_as_in_the_form():
    rows = re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", (ROOT / "docs/settings.md").read_text(), re.M)
    assert rows == [(name, field.description) for name, field in Settings.model_fields.items()]


def test_every_link_leads_to_a_file():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
