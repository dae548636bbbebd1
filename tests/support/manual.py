"""Following a page of the manual, as its reader would."""

import re
import shlex
from pathlib import Path

from support.commands import command, finished, vaultflow

ROOT = Path(__file__).resolve().parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def follow(words, monkeypatch):
    if words[0] == "cd":
        monkeypatch.chdir(words[1])
        return
    if words[0] == "vaultflow":
        outcome = vaultflow(*words[1:])
    else:
        outcome = finished(command(*words) if words[0] == "prefect" else words)
    assert outcome.code == 0, (words, outcome)
