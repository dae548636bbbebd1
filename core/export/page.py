"""The parts of a group's page, in the Markdown that Prefect draws. What is long is folded."""

import re
from collections.abc import Sequence

from vaultflow.core.actions import markdown
from vaultflow.core.actions.markdown import escape
from vaultflow.core.export import figure_rows
from vaultflow.core.export.figure_rows import Row
from vaultflow.core.run.results import RunResult, State
from vaultflow.core.run.review import Figures

_REASONS, _ERRORS, _NAMES, _ROWS = 6, 3, 12, 12
# The start of a word that is wider than the page: up to a slash, if it has one.
_TOO_WIDE = re.compile(r"(?=\S{71})(\S{20,69}/|\S{70})")


def _fitted(text: object) -> str:
    """Prefect lets a long path run off the page, and strips a <wbr>. So the line ends in it."""
    return escape(_TOO_WIDE.sub("\\1\n", str(text)))


def reasons(result: RunResult) -> list[str]:
    """Errors are paragraphs, since Prefect does not wrap the lines of a code block."""
    errors = [f"**Error:** {_fitted(error)}" for error in result.errors]
    concerns = [f"- {_fitted(concern)}" for concern in result.concerns]
    return [
        *errors[:_ERRORS],
        _folded(f"{len(errors[_ERRORS:])} more errors", "\n\n".join(errors[_ERRORS:])),
        *_not_loaded(result),
        "\n".join(concerns[:_REASONS]),
        _folded(f"{len(concerns[_REASONS:])} more reasons", "\n".join(concerns[_REASONS:])),
    ]


def _not_loaded(result: RunResult) -> list[str]:
    if result.verdict != "failed":
        return []
    if not result.tables:
        return ["**No table is known to have loaded.**"]
    left = [table for table in result.tables if table.state is not State.COMPLETED]
    left.sort(key=lambda table: table.state is State.SKIPPED)
    if not left:
        return ["**All tables were loaded.**"]
    names = [t.name if t.state is State.SKIPPED else f"{t.name} ({t.status})" for t in left]
    count = f"**{len(left):,} of {len(result.tables):,} tables not loaded:**"
    first, rest = (escape(", ".join(some)) for some in (names[:_NAMES], names[_NAMES:]))
    if not rest:
        return [f"{count} {first}."]
    others = _folded(f"The other {len(names) - _NAMES:,}", f"Not loaded: {rest}.")
    return [f"{count} {first}, …", others]


def while_running(result: RunResult) -> list[str]:
    if result.verdict:
        return []
    since = f" at {result.started:%Y-%m-%d %H:%M:%S}" if result.started else ""
    # Relative, since only the browser knows the address of the UI.
    link = f"[its flow run](../../runs/flow-run/{escape(result.flow_run_id)})"
    return [
        f"The run began{since} and has not ended. If this page stays as it is, the run may have "
        f"been killed: see {link if result.flow_run_id else 'its log'}."
    ]


def caveats(result: RunResult) -> list[str]:
    """What its verdict and its figures alone would hide."""
    lines = []
    if result.verdict == "undone":
        # Undoing an earlier load too corrects only that one's page, and this one stays the newest.
        lines.append(
            "**This load has been undone.** Below are what it had loaded, and the earlier runs as "
            "they stood then. `vaultflow history` shows which of them have been undone since."
        )
    if result.verdict == "normal" and result.review:
        lines.append(_fitted(result.review.earlier_look))
    if result.is_partial:
        review = None if result.verdict == "undone" else result.review
        others = escape(review.last_whole_run) if review else ""
        lines.append(f"**This run loads only the tables that were chosen.** {others}".rstrip())
    return lines


def place(result: RunResult) -> str:
    lines = [f"**Environment:** {escape(', '.join(result.environments) or 'default')}"]
    if result.warehouses:
        lines.append(f"**Warehouse:** {_fitted(', '.join(result.warehouses))}")
    return "<br>".join(lines)


def reports(result: RunResult) -> str:
    if result.reports:
        return "<br>".join(f"**Report:** {_fitted(path)}" for path in result.reports)
    if not result.verdict:
        return ""
    return "**Report:** none. The setting `write_html_report` writes one, with a timeline."


def figures(result: RunResult, listed: Sequence[Figures], noun: str) -> list[str]:
    """Of a large group, only those that need a look or have rejects are in the open."""
    rows = figure_rows.figure_rows(listed, noun, result)
    notable = sum(map(figure_rows.is_notable, listed))
    return section(f"{noun.capitalize()}s", rows, _ROWS if len(rows) <= _ROWS else notable)


def section(title: str, rows: Sequence[Row], shown: int = _ROWS) -> list[str]:
    if not rows:
        return []
    first, rest = rows[: min(shown, _ROWS)], rows[min(shown, _ROWS) :]
    summary = f"{len(rest):,} more" if first else f"All {len(rest):,}"
    return [f"### {title}", markdown.table(first), _folded(summary, markdown.table(rest))]


def _folded(summary: str, content: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{content}\n\n</details>" if content else ""
