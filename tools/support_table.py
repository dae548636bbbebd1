"""Write the table of docs/engines.md from the marks on the tests that an engine must fail."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support import gaps  # noqa: E402

PAGE = ROOT / "docs" / "engines.md"
_TITLES = {"duckdb": "DuckDB", "postgresql": "PostgreSQL", "mariadb": "MariaDB", "trino": "Trino"}


def page() -> str:
    tests = "".join(file.read_text() for file in (ROOT / "tests").rglob("test_*.py"))
    lines = [["", *_TITLES.values()], ["---"] * (1 + len(_TITLES))]
    for name in sorted(set(re.findall(r"\bgaps\.([A-Z_]+)", tests))):
        mark = getattr(gaps, name)
        cells = (mark.kwargs["reason"] if engine in mark.args else "Yes" for engine in _TITLES)
        lines.append([mark.kwargs["feature"], *cells])
    lines.append(["Everything else", *["Yes"] * len(_TITLES)])
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return re.sub(
        r"(?s)(?<=<!-- support -->\n).*(?=<!-- end -->)", lambda _: table, PAGE.read_text()
    )


if __name__ == "__main__":
    PAGE.write_text(page())
