"""The check and the group's actions on a generated project, each as a whole command."""

import logging
import os
import subprocess
import tempfile
from functools import partial

from harness import Bench, timed

from support import hop
from support.commands import command
from support.warehouse import SQL_TYPES, Warehouse

SIZES = (500,)
TABLES_PER_SUBJECT, SUBJECTS_PER_MODEL = 10, 10
# The words of a command, and the seconds that it may take for 500 tables.
COMMANDS = {
    "check": 3,
    "check --offline": 3,
    "catalog tag v1": 15,
    "catalog versions": 15,
    "catalog harvest": 15,
    "catalog harvest --history-database Vault": 15,
    "catalog validate": 15,
    "catalog validate --mode harvest": 15,
    "catalog validate --check-targets --expect-new-tables": 15,
    "export lineage": 15,
    "export architecture": 15,
    "lineage fact_0.amount": 15,
}
_DETAILS = [f"detail_{n}" for n in range(8)]


def _subject(n: int) -> dict[str, list[dict]]:
    """Two hubs, a link and three satellites; a timeline and a view; a dimension and a fact."""
    party, deal, parties, deals = f"hub_party_{n}", f"hub_deal_{n}", f"parties_{n}", f"deals_{n}"
    sql = f"""SELECT p.party_no, d.deal_no, s.amount * 2 AS amount
        FROM {{{{ ref('lnk_{n}') }}}} l JOIN {{{{ ref('{party}') }}}} p USING (party_{n}_hk)
        JOIN {{{{ ref('{deal}') }}}} d USING (deal_{n}_hk)
        JOIN {{{{ ref('sat_deal_{n}') }}}} s USING (deal_{n}_hk)"""
    timeline = {"derivative": {"dvTableName": f"sat_party_{n}", "dvTableType": "SATELLITE"}}
    role = {"dimensionTableName": f"dim_{n}", "foreignKeyColumn": "party_no"}
    return {
        "hdv": [
            hop.hub(party, ["party_no"], [parties, deals]),
            hop.hub(deal, ["deal_no"], [deals]),
            hop.link(f"lnk_{n}", {party: {}, deal: {}}, [deals]),
            hop.satellite(f"sat_party_{n}", party, parties, _DETAILS[:4]),
            hop.satellite(f"sat_more_{n}", party, parties, _DETAILS[4:]),
            hop.satellite(f"sat_deal_{n}", deal, deals, ["amount:Integer", *_DETAILS]),
        ],
        "hbv": [
            hop.table("SCD2", f"history_{n}", derivatives=timeline),
            hop.table("BUSINESS_TABLE", f"sales_{n}", sqlQuery=sql, materialization="VIEW"),
        ],
        "hdm": [
            hop.table(
                "DIMENSION",
                f"dim_{n}",
                natural_keys={"natural_key": {"fieldName": "party_no"}},
                sourceType="SQL",
                sourceSql=f"SELECT party_no, load_date AS load_dt FROM {party}",
            ),
            hop.table(
                "FACT",
                f"fact_{n}",
                dimension_roles={"dimension_role": role},
                grain="One deal",
                measures={"measure": {"fieldName": "amount"}},
                sourceType="SQL",
                sourceSql=f"-- vaultflow: replace\nSELECT party_no, amount FROM sales_{n}",
            ),
        ],
    }


def generate(warehouse: Warehouse, tables: int) -> None:
    numbers, creates, files = range(tables // TABLES_PER_SUBJECT), [], []
    for n in numbers:
        for name, own in ((f"parties_{n}", []), (f"deals_{n}", ["deal_no", "amount:Integer"])):
            fields = ["party_no", *own, *_DETAILS]
            warehouse.record(
                name, fields, physicalTable={"databaseMetaName": "CRM", "tableName": name}
            )
            columns = (f"{f['name']} {SQL_TYPES[f['dataType']]}" for f in map(hop.typed, fields))
            creates.append(f"CREATE TABLE {name} ({', '.join(columns)})")
    warehouse.execute(*creates, on="CRM")
    for first in numbers[::SUBJECTS_PER_MODEL]:
        subjects = list(map(_subject, numbers[first : first + SUBJECTS_PER_MODEL]))
        for suffix in subjects[0]:
            vault = {"dataVaultModelPath": f"area_{first}.hdv"} if suffix == "hbv" else {}
            files.append(f"area_{first}.{suffix}")
            warehouse.model(files[-1], *(t for own in subjects for t in own[suffix]), **vault)
    warehouse.group("all", *files)


def _publish(warehouse: Warehouse) -> None:
    """Creates the tables, and publishes them, without loading."""
    settings = {"publish_to_catalog": True, "data_catalog_connection": "local-catalog"}
    logging.disable(logging.WARNING)  # Outside a flow, each table's lines would reach the console.
    warehouse.update("all", settings=settings, do_not_update_target_database=True)
    logging.disable(logging.NOTSET)


def timed_command(warehouse: Warehouse, words: str, bytecode: str) -> dict[str, float]:
    """With compiled modules, as after `pip install`, whatever this environment says."""
    line = command("vaultflow", *words.split(), "--project", warehouse.folder)
    env = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
    before = sum(os.times()[2:4])
    seconds = timed(partial(subprocess.run, line, check=True, capture_output=True, env=env))
    return {"seconds": seconds, "cpu_seconds": sum(os.times()[2:4]) - before}


def _measure(bench: Bench, warehouse: Warehouse, tables: int, bytecode: str) -> None:
    generate(warehouse, tables)
    record = partial(bench.record, engine=warehouse.engine, tables=tables)
    for what in ("check, DDL and first publish", "check and unchanged publish"):
        record(action=what, seconds=timed(partial(_publish, warehouse)))
    assert len(list(warehouse.folder.glob("catalog-data/*/*/lineage/*/*/[!_]*"))) == tables
    timed_command(warehouse, "check", bytecode)  # Compiles the modules.
    for words, limit in COMMANDS.items():
        times = timed_command(warehouse, words, bytecode)
        record(action=words, **times, share_of_limit=times["seconds"] / limit)
    events = list(warehouse.folder.glob("work/lineage/[db][vm]_*"))
    assert len(events) == 2 * tables  # Each table has a START and a COMPLETE event.


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as bytecode:
        for engine in bench.engines:
            for tables in bench.sizes or SIZES:
                with bench.warehouse(engine, crm=engine) as warehouse:
                    _measure(bench, warehouse, tables, bytecode)
