"""All output. Results go to stdout, and progress, warnings and errors to stderr."""

import json
import logging
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from decimal import Decimal
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from vaultflow.core.actions.markdown import cell
from vaultflow.core.model.base import Finding, VaultflowError

# Users' text could otherwise steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_QUIET_SECONDS = 10
_STYLES = {"error": "bold red", "warning": "yellow", "failed": "red", "skipped": "yellow"}
_STYLES |= {"could not run": "red", "warned": "yellow"}


def _text(content: str, style: str = "") -> Text:
    return Text(_CONTROLS.sub(lambda found: repr(found[0])[1:-1], content), style)


class Screen:
    """With `as_json`, stdout gets one JSON document and nothing else."""

    def __init__(self, *, as_json: bool = False, verbose: bool = False) -> None:
        self.as_json, self.verbose = as_json, verbose
        self._out = Console(soft_wrap=True, quiet=as_json)
        self._err = Console(soft_wrap=True, stderr=True)

    def say(self, line: str = "", style: str = "") -> None:
        self._out.print(_text(line, style))

    def note(self, line: str) -> None:
        self._err.print(_text(line, "dim"))

    def json(self, document: Any) -> None:
        if self.as_json:
            print(json.dumps(document, indent=2, default=str), flush=True)

    def finding(self, finding: Finding) -> None:
        self._out.print(_labelled(finding.severity, str(finding)))

    def complain(self, severity: str, message: str) -> None:
        self._err.print(_labelled(severity, message))

    def fail(self, failure: VaultflowError) -> None:
        self.complain("error", str(failure))
        self.json({"state": "failed", "note": str(failure)})

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Plain columns that are never cut or wrapped. Numbers align to the right."""
        body = [list(row) for row in rows]
        lines = [[_text(heading, "bold") for heading in headings]]
        lines += [[_cell(value) for value in row] for row in body]
        for column in range(len(headings)):
            numeric = any(isinstance(row[column], int | float | Decimal) for row in body)
            width = max(cell_len(line[column].plain) for line in lines)
            for line in lines:
                line[column].align("right" if numeric else "left", width)
        for line in lines:
            joined = Text("  ").join([Text(), *line])
            joined.rstrip()
            self._out.print(joined)

    @contextmanager
    def working(self, title: str) -> Iterator[None]:
        """Show that work goes on, with vaultflow's latest log line. Warnings stay on screen."""
        if self.verbose:  # Prefect prints the whole log.
            self.note(f"{title} ...")
            yield
            return
        progress = Progress(
            SpinnerColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._err,
            transient=True,
            redirect_stdout=False,
        )
        task, screen, live = progress.add_task(_text(title).plain), self, self._err.is_interactive

        class Handler(logging.Handler):
            shown = time.monotonic()

            def emit(self, record: logging.LogRecord) -> None:
                if hasattr(record, "is_sql"):
                    return
                message = record.getMessage()
                if record.levelno >= logging.WARNING:
                    screen.complain(record.levelname.lower(), message)
                elif live:
                    progress.update(task, description=_text(f"{title}. {message}").plain)
                elif time.monotonic() - self.shown > _QUIET_SECONDS:
                    self.shown = time.monotonic()
                    screen.note(message)

        log, handler = logging.getLogger("vaultflow"), Handler(logging.INFO)
        log.addHandler(handler)
        try:
            with progress if live else nullcontext():
                yield
        finally:
            log.removeHandler(handler)


def _labelled(severity: str, message: str) -> Text:
    return Text.assemble((f"{severity}: ", _STYLES.get(severity, "")), _text(message))


def _cell(value: object) -> Text:
    content = cell(value).replace("\n", "\\n")
    return _text(content, _STYLES.get(content, ""))
