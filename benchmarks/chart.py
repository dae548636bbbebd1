"""The race's result as bars in an SVG file."""

from html import escape
from pathlib import Path
from typing import Any

FILE = Path(__file__).resolve().parents[1] / "docs" / "images" / "race.svg"
_ENGINES = {"postgresql": "PostgreSQL", "duckdb": "DuckDB"}
_LABELS, _PANEL, _BAR, _LINE = 215, 340, 190, 46


def draw(rows: list[dict[str, Any]], file: Path = FILE) -> None:
    """Draws the largest size that both engines ran."""
    sizes = [{row["customers"] for row in rows if row["engine"] == engine} for engine in _ENGINES]
    if not (size := max(set.intersection(*sizes), default=0)):
        return
    raced = {(r["engine"], r["load"]): r for r in rows if "against" in r and r["customers"] == size}
    loads = list(dict.fromkeys(load for _, load in raced))
    width, height = _LABELS + _PANEL * len(_ENGINES), 80 + _LINE * len(loads)
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    parts.append(
        _text(
            10,
            height - 10,
            f"Seconds for {size:,} customers, beside the fastest peer, textbook SQL or 0.1.0.",
        )
    )
    for column, (engine, title) in enumerate(_ENGINES.items()):
        left = _LABELS + _PANEL * column
        parts.append(_text(left, 24, title, "bold"))
        for line, load in enumerate(loads):
            row, top = raced[engine, load], 38 + _LINE * line
            parts += [_text(10, top + 22, load)] * (column == 0)
            rivals = (rival.split() for rival in row["against"].split(", "))
            name, seconds = min(rivals, key=lambda rival: float(rival[1]))
            bars = [("vaultflow", row["command"], "#1f6feb"), (name, float(seconds), "#9aa4af")]
            for number, (who, taken, colour) in enumerate(bars):
                length, y = _BAR * taken / max(bar[1] for bar in bars), top + 18 * number
                parts.append(
                    f'<rect x="{left}" y="{y}" width="{length:.0f}" height="15" fill="{colour}"/>'
                )
                parts.append(_text(left + length + 5, y + 12, f"{taken:.1f} {who}"))
    style = 'font-family="sans-serif" font-size="13"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {style}>'
    file.write_text("\n".join([head, *parts, "</svg>\n"]))


def _text(x: float, y: float, text: str, weight: str = "normal") -> str:
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" font-weight="{weight}" fill="#1f2328">{escape(text)}</text>'
    )
