"""The demo's SQL, lineage and catalog records, as files that a reviewer reads in a diff.

`make snapshots` writes them anew.
"""

import json
import os
import re
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from support.shop import deliver, open_shop
from vaultflow.core.actions.scope import Scope
from vaultflow.core.compile.context import FoundFeed
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.engines.duck.dialect import DuckDialect
from vaultflow.core.engines.maria.dialect import MariaDialect
from vaultflow.core.engines.postgres.dialect import PostgresDialect
from vaultflow.core.engines.trino.dialect import TrinoDialect
from vaultflow.core.ledger.keys import recording_keys
from vaultflow.core.model.settings import Settings
from vaultflow.core.run import preview
from vaultflow.core.run.compiling import recall
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.script import render
from vaultflow.core.run.state import Request, started
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import cols, select, table
from vaultflow.examples import shop_data

HERE = Path(__file__).parent
BACKENDS = {
    "duckdb": DuckDialect,
    "postgresql": PostgresDialect,
    "mariadb": MariaDialect,
    "trino": TrinoDialect,
}


def compare(texts, shop):
    stale = []
    for name, text in texts.items():
        file, text = HERE / name, text.replace(str(shop.folder), "shop")
        if os.environ.get("VAULTFLOW_TEST_WRITE_SNAPSHOTS"):
            file.write_text(text)
        if file.read_text() != text:
            stale.append(name)
    assert stale == [], "Run `make snapshots`, and read the diff."


def opened(shop, load_date=None):
    request = Request(project=str(shop.folder), group=shop_data.GROUP, load_date=load_date)
    return started(request, Settings(), {}, writes=False)


def as_on(backend, context):
    """What was found on DuckDB, as that engine would have it. No server is needed to compile."""
    dialect = BACKENDS[backend]()

    def typed(columns):
        return tuple(replace(c, type=dialect.native(c.type.portable())) for c in columns)

    def placed(name):
        return Relation(name, "main")

    tables = {
        key: replace(found, relation=placed(found.relation.name), columns=typed(found.columns))
        for key, found in context.tables.items()
    }
    feeds = {
        name: FoundFeed(
            typed(found.columns),
            select(cols(c.name for c in found.columns), table(placed(f"feed_{name}"))),
        )
        for name, found in context.feeds.items()
    }
    return replace(
        context,
        dialect=dialect,
        tables=tables,
        feeds=feeds,
        now=context.load_date,
        work_prefix=placed("work_"),
        watched=frozenset(own.relation for own in tables.values() if backend == "postgresql"),
    )


def emptied(context):
    tables = {key: replace(found, is_empty=True) for key, found in context.tables.items()}
    return replace(context, tables=tables, answers={}, marks={})


def pipeline_of(model, own, context):
    """With the marks that this engine's own SQL would have left, and the keys that it records."""
    if marks := context.marks.get(own.name):
        shape = compiler_for(model, own, context).pipeline().shape
        # DuckDB's checksums are no part of what a reviewer reads, and change with its version.
        marks = {name: re.sub(r"\|-?\d{9,}$", "|1", value) for name, value in marks.items()}
        context = replace(context, marks={own.name: marks | {"model": shape}})
    compiler = compiler_for(model, own, context)
    pipeline, key = replace(compiler.pipeline(), load_id="0"), compiler.change_key()
    is_recorded = key and pipeline.relation in context.watched and not compiler.target.is_empty
    return recording_keys(pipeline, key, context) if is_recorded else pipeline


def planned(shop, load_date):
    texts = defaultdict(list)
    with opened(shop, load_date) as run:
        assert [finding for finding in preview.check(run) if finding.is_error] == []
        run.result.load_date = load_date
        for model in run.models:
            inspector = TargetInspector(run, model)
            inspector.look()
            inspector.ask_probes()
            recall(inspector)
            states = {"first": emptied(inspector.context), "later": inspector.context}
            for backend, (state, found) in product(BACKENDS, states.items()):
                context = as_on(backend, found)
                pipelines = (pipeline_of(model, own, context) for own in inspector.tables)
                texts[f"{backend}-{state}.sql"] += (render(p, context).text() for p in pipelines)
    return {name: "\n".join(scripts) for name, scripts in texts.items()}


@pytest.fixture
def shop(duck, monkeypatch):
    return open_shop(duck, monkeypatch)


def test_the_sql_of_a_first_and_a_later_load(shop):
    shop.update(shop_data.GROUP, deliver(shop, 1))
    compare(planned(shop, deliver(shop, 2)), shop)


def test_the_lineage(shop):
    lines = []
    with opened(shop) as run:
        lineage = Scope.opened(run).lineage
    for node in lineage.nodes.values():
        uses = sorted({str(lineage.spot(origin)) for origin in node.uses})
        reads = sorted(lineage.nodes[key].name for key in node.reads)
        lines += [f"{node.kind} {node.name}", f"  reads {reads}", f"  uses {uses}"]
        for column in node.columns.values():
            origins = sorted(f"{lineage.spot(origin)} ({origin.way})" for origin in column.origins)
            lines.append(f"  {column.name} {column.type or '?'} < {', '.join(origins)}".rstrip())
    compare({"lineage.txt": "\n".join(lines) + "\n"}, shop)


def test_the_catalog_records(shop):
    before = set(shop.folder.rglob("catalog-data/**/*.json"))
    shop.update(shop_data.GROUP, deliver(shop, 1))
    lines = [
        f"{file.relative_to(shop.folder)} {json.dumps(json.loads(file.read_text()))}\n"
        for file in sorted(set(shop.folder.rglob("catalog-data/**/*.json")) - before)
    ]
    # Times, in milliseconds, and ids differ with each run.
    text = re.sub(r"\b\d{13}\b|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "0", "".join(lines))
    compare({"catalog.txt": text}, shop)
