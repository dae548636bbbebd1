"""Following a page of the manual, as its reader would, in an empty folder and on DuckDB.

`tests/manual/test_pages.py` follows each example of every page under docs/. To follow one page:
`pytest tests/manual/test_pages.py -k data-vault`.

HTML comments, which a reader does not see, divide a page. Nothing before the first is run.

    <!-- example NAME -->             Starts an example, in a folder of its own.
    <!-- example NAME from OTHER -->  The same, with the files that the blocks of OTHER write. None
                                      of its commands is run. OTHER is NAME or `page.md#NAME`.
    <!-- not run -->                  Leaves out the next block.

The folder starts with the `vaultflow.yaml` below: the connection `Vault` in `warehouse.duckdb`,
and the group `shop` of `models/*.yaml`. Then each fenced block is a step:

yaml     Writes the file that its first line names. Without such a line it is only an illustration.
             # models/shop.dv.yaml                   The whole file.
             # models/shop.dv.yaml (add)             Mappings are merged into the file's, at every
                                                     depth, and other values replace the file's.
             # models/shop.dv.yaml (replace a, b)    The same, but the keys a and b lose what they
                                                     had. If the block lacks one, it is removed.
csv, tsv, json, jsonl, xml, text
         Writes the last file that the paragraph before it names in backticks, if that paragraph
         ends in a colon. If it starts with "Append", the lines are added. Only `text` and `json`
         may name no file.
sh       Runs each line, which must succeed.
console  Runs each line that starts with `$ `. Each line below it must be in its output, with `...`
         for any text, and any spacing. The command must fail if, and only if, one of those lines
         starts with `error:`.
sql      Runs on `warehouse.duckdb`, or on the file of a first line such as `-- crm.duckdb`. A query
         must be followed at once by a Markdown table of exactly its columns and rows, in order if
         it has an ORDER BY. NULL is an empty cell or `NULL`, and a midnight may be only its date.

A block inside an HTML comment is run too, for a step that the reader has seen often enough.
An example that compares neither rows nor output fails.
"""

import re
import shlex
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from textwrap import dedent

import duckdb
import yaml

from support.commands import command, finished, vaultflow
from support.warehouse import Threads
from vaultflow.cli import update as update_command
from vaultflow.core.catalog.steps import ACTIONS
from vaultflow.core.model.settings import settings_from
from vaultflow.core.run.state import started
from vaultflow.core.run.update import update

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PROJECT = "connections:\n  Vault: duckdb:///warehouse.duckdb\ngroups:\n  shop: models/*.yaml\n"

_EXAMPLE = re.compile(r"^<!-- example (\S+)(?: from (\S+))? -->$", re.M)
_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
_YAML_FILE = re.compile(r"# (\S+\.ya?ml)(?: \((add|replace [^)]+)\))?\n")
_DATA = ("csv", "tsv", "json", "jsonl", "xml", "text")


@dataclass(frozen=True)
class Block:
    at: str
    language: str
    text: str
    paragraph_before: str
    paragraph_after: str

    @property
    def commands(self):
        """Each command line, with the output that is shown for it."""
        text = self.text.replace("\\\n", "")
        if self.language == "sh":
            return [(line, []) for line in text.splitlines() if _words(line)]
        if self.language == "console":
            parts = (part.splitlines() for part in re.split(r"^\$ ", text, flags=re.M)[1:])
            return [(line, [own for own in shown if own.strip()]) for line, *shown in parts]
        return []


@dataclass(frozen=True)
class Example:
    page: Path
    name: str
    base: str | None
    blocks: list[Block]

    @property
    def needs_prefect(self):
        """Updates do without a server, but these commands cannot."""
        lines = (line for block in self.blocks for line, _ in block.commands)
        return any(re.match(r"vaultflow (test|retry|status|connect)\b", line) for line in lines)

    def inherited_blocks(self):
        if not self.base:
            return []
        page, _, name = self.base.rpartition("#")
        others = examples(self.page.parent / page if page else self.page)
        (base,) = (other for other in others if other.name == name)
        return base.inherited_blocks() + base.blocks


def _words(line):
    return shlex.split(line, comments=True)


def _blocks(page, text, start=0, end=None):
    for found in _BLOCK.finditer(text, start, end or len(text)):
        line = text.count("\n", 0, found.start()) + 1
        before = text[: found.start()].rstrip().rpartition("\n\n")[2].strip()
        after = text[found.end() :].lstrip().partition("\n\n")[0]
        yield Block(f"{page.name}:{line}", found[2], dedent(found[3]), before, after)


def blocks(page, language):
    found = _blocks(ROOT / page, (ROOT / page).read_text())
    return [block.text for block in found if block.language == language]


def commands(page):
    found = _blocks(ROOT / page, (ROOT / page).read_text())
    return [_words(line) for block in found for line, _ in block.commands]


def examples(page):
    text = page.read_text()
    marks = list(_EXAMPLE.finditer(text))
    assert len(marks) == text.count("<!-- example"), f"{page.name}: a malformed example comment"
    found = []
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        own = _blocks(page, text, mark.end(), following and following.start())
        steps = [block for block in own if not block.paragraph_before.endswith("<!-- not run -->")]
        found.append(Example(page, mark[1], mark[2], steps))
    return found


def follow_example(example, folder, monkeypatch):
    folder.mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))  # A failed load leaves its SQL there.
    Path("vaultflow.yaml").write_text(PROJECT)
    for block in example.inherited_blocks():
        _write_file(block)
    compared = False
    for block in example.blocks:
        _write_file(block)
        for line, shown in block.commands:
            _run(line, shown, monkeypatch, block.at)
            compared |= bool(shown)
        if block.language == "sql":
            compared |= _run_sql(block)
    assert compared, f"{example.page.name}: the example '{example.name}' compares nothing"


def without_prefect(monkeypatch):
    """The update commands run their steps in plain threads, which takes a tenth of the time."""

    def update_flow(request):
        def flow(settings):
            chosen = settings_from(settings or {})
            with started(request, chosen, {}, writes=True) as run, ThreadPoolExecutor(4) as pool:
                return update(run, Threads(pool), ACTIONS)

        return flow, {}

    monkeypatch.setattr(update_command, "prefect_server", lambda _: nullcontext())
    monkeypatch.setattr(update_command, "update_flow", update_flow)


# Files


def _write_file(block):
    if block.language == "yaml" and (named := _YAML_FILE.match(block.text)):
        file, how, text = Path(named[1]), named[2], block.text
        if how:
            replaced = re.split(r",? ", how)[1:]
            text = _merged(file.read_text(), text, replaced, block.at)
    elif block.language in _DATA:
        names = re.findall(r"`([\w./=-]+\.[a-z]+)`", block.paragraph_before)
        if not (names and block.paragraph_before.endswith(":")):
            assert block.language in ("text", "json"), f"{block.at}: no file is named"
            return
        file, text = Path(names[-1]), block.text
        if block.paragraph_before.startswith("Append"):
            text = file.read_text() + text
    else:
        is_meant_as_file = block.language == "yaml" and re.match(r"# \S+\.ya?ml", block.text)
        assert not is_meant_as_file, f"{block.at}: write (add) or (replace KEY) after the name"
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def _merged(old_text, new_text, replaced, at):
    """Nodes are merged, and not values, so that `007` and `no` stay as they are written."""
    unseen = set(replaced)

    def merge(old, new):
        if not isinstance(old, yaml.MappingNode) or not isinstance(new, yaml.MappingNode):
            return new
        added, pairs = {key.value: (key, value) for key, value in new.value}, []
        for key, value in old.value:
            _, given = added.pop(key.value, (None, None))
            if key.value in replaced:
                unseen.discard(key.value)
                pairs += [(key, given)] if given else []
            else:
                pairs.append((key, merge(value, given) if given else value))
        return yaml.MappingNode(old.tag, [*pairs, *added.values()])

    merged = merge(yaml.compose(old_text), yaml.compose(new_text))
    assert not unseen, f"{at}: the file has no {unseen} to replace"
    return yaml.serialize(merged, allow_unicode=True)


# Commands


def follow(words, monkeypatch):
    """Run one command, which must succeed."""
    _run(shlex.join(words), [], monkeypatch, words[0])


def _run(line, shown, monkeypatch, at):
    program, *arguments = _words(line)
    if program == "cd":
        monkeypatch.chdir(arguments[0])
        return
    if program == "vaultflow":
        outcome = vaultflow(*arguments)
    elif program == "prefect":
        outcome = finished(command(program, *arguments))
    else:
        outcome = finished(["sh", "-c", line])
    output = outcome.out + outcome.err
    story = f"{at}: `{line}` ended with {outcome.code}, and printed:\n{output}"
    assert bool(outcome.code) == any(own.startswith("error:") for own in shown), story
    for own in shown:
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in own.split("..."))
        is_printed = re.search(rf"(?<!\w){pattern}(?!\w)", " ".join(output.split()))
        assert is_printed, f"{story}\nIt lacks: {own}"


# Rows


def _run_sql(block):
    """Whether rows were compared."""
    named = re.match(r"-- (\S+\.duckdb)\n", block.text)
    with duckdb.connect(named[1] if named else "warehouse.duckdb") as database:
        result = database.sql(block.text)
        if database.extract_statements(block.text)[-1].type != duckdb.StatementType.SELECT:
            return False
        columns, rows = result.columns, result.fetchall()
    lines = [line.strip() for line in block.paragraph_after.splitlines()]
    table = [_cells(line) for line in lines if line.startswith("|")]
    found = [[_cell(value) for value in row] for row in rows]
    printed = (f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *found])
    story = f"{block.at}: the table after the query must be\n" + "\n".join(printed)
    assert table, story
    shown = table[2:]
    if "ORDER BY" not in block.text.upper():
        shown, found = sorted(shown), sorted(found)
    assert list(map(str.lower, table[0])) == list(map(str.lower, columns)), story
    assert shown == found, story
    return True


def _cells(line):
    cells = (cell.strip().strip("`") for cell in re.split(r"(?<!\\)\|", line)[1:-1])
    return [
        "" if cell == "NULL" else cell.replace("\\|", "|").removesuffix(" 00:00:00")
        for cell in cells
    ]


def _cell(value):
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
