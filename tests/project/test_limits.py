"""Input past a limit is refused at once, in a process whose memory and time are capped."""

import json
import subprocess
import sys

from support.hop import hub, table
from support.warehouse import Warehouse

CHECK = """
import json, resource, sys
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.run import preview
from vaultflow.core.run.state import Request, started

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for folder, model in json.load(sys.stdin):
    try:
        with started(Request(project=folder, model=model), Settings(), {}, writes=False) as run:
            said = [found.problem for found in preview.check(run, live=False) if found.is_error]
    except VaultflowError as failure:
        said = [failure.problem]
    print(json.dumps(" ".join(said)[:1000]))
"""

LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
DOUBLING = [{"name": f"V{n}", "value": f"${{V{n + 1}}}" * 10} for n in range(30)]
DOUBLING += [{"name": "V30", "value": "x"}]
ALIASES = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
FILES = [
    ("v.hdv", " " * (65 * 2**20), "larger than 64 MB"),
    ("v.hdv", "<a>" * 10_000 + "</a>" * 10_000, "not well-formed XML"),
    (
        "v.hdv",
        f'<!DOCTYPE a [<!ENTITY e0 "x">{LAUGHS}]><data-vault-model>&e11;</data-vault-model>',
        "entit",
    ),
    ("project-config.json", "[" * 100_000, "not valid JSON"),
    ("project-config.json", json.dumps({"config": {"variables": DOUBLING}}), "expands to more"),
    ("vaultflow.yaml", "feeds: " + "[" * 100_000, "nesting depth"),
    ("vaultflow.yaml", "feeds: " + "[" * 200 + "]" * 200, "nested too deeply"),
    ("vaultflow.yaml", f"a0: &a0 [x]\n{ALIASES}", "counting its aliases"),
]
TEMPLATES = [
    "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
    "{{ 'x' * 10000000000 }}",
    "{{ 9 ** 999999999 }}",
    "{{ 'x' | center(10000000000) }}",
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    "{{ ''.__class__.__mro__ }}",
    "{% include 'project-config.json' %}",
]


def test_each_is_refused_by_name(tmp_path):
    cases = []
    for number, (path, content, _) in enumerate(FILES):
        project = Warehouse(tmp_path / f"file{number}", "", {})
        project.model("v.hdv", hub("${V0}", ["id"], ["f"]))
        project.write(path, content)
        cases.append((str(project.folder), "v.hdv"))
    for number, template in enumerate(TEMPLATES):
        project = Warehouse(tmp_path / f"template{number}", "", {})
        project.model("v.hbv", table("BUSINESS_TABLE", "t", sqlQuery=f"SELECT 1 {template}"))
        cases.append((str(project.folder), "v.hbv"))
    done = subprocess.run(
        [sys.executable, "-c", CHECK], input=json.dumps(cases), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    expected = [cause for _, _, cause in FILES] + ["template"] * len(TEMPLATES)
    for cause, said in zip(expected, done.stdout.splitlines(), strict=True):
        assert cause in said
