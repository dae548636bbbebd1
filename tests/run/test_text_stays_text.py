"""Marks that mean something in SQL, paths or templates, through all three layers."""

from pathlib import Path

from support import gaps
from support.hop import hub, satellite, table
from support.warehouse import day

ODD = "ü中'; -- %s {x} /*\\"


def test_names_record_sources_and_delimiters(warehouse):
    column, name = f"c{ODD}", f"../t{ODD}"
    name = "tü中; -- x" if warehouse.engine == "trino" else name
    warehouse.feed("f", ["a", "b", "x"], [(ODD, ODD, ODD)], on="CRM", sourceIndicator=ODD)
    fields = [{"name": "a"}, {"name": "b"}, {"name": column, "sourceStreamName": "x"}]
    located = {"databaseMetaName": "CRM", "tableName": "f"}
    warehouse.record("f", fields, {"sourceIndicator": ODD}, physicalTable=located)
    tables = hub("hub_c", ["a", "b"], ["f"]), satellite(f"{name}s", "hub_c", "f", [column])
    warehouse.model("v.hdv", *tables, config={"businessKeyDelimiter": ODD})
    leg = {"derivative": {"dvTableName": f"{name}s", "dvTableType": "SATELLITE"}}
    warehouse.model("v.hbv", table("SCD2", f"{name}b", derivatives=leg), dataVaultModelPath="v.hdv")
    dimension = table(
        "DIMENSION",
        f"{name}d",
        natural_keys={"natural_key": {"fieldName": column}},
        attributes={"attribute": {"fieldName": "record_source", "scdUpdatePolicy": "TYPE2"}},
        sourceSql=f'SELECT "{column}", record_source FROM "{name}b"',
    )
    warehouse.model("v.hdm", dimension)
    warehouse.group("all", "v.hdv", "v.hbv", "v.hdm")
    for number in (1, 2):
        result = warehouse.update("all", day(number), {"keep_sql": True})
    stored = f'SELECT "{column}", record_source FROM "{name}d" WHERE dim_key > 0'
    assert warehouse.rows(stored) == [(ODD, ODD)]
    staged = set(warehouse.folder.parent.rglob("*.sql"))
    assert len(staged) == 8
    assert {file.parents[2] for file in staged} == {Path(result.staging_folder).parent}


@gaps.ODD_NAMES
def test_a_table_name_with_a_slash(warehouse):
    warehouse.feed("f", ["id"], [("A",)])
    warehouse.model("v.hdv", hub("hub_a/b", ["id"], ["f"]))
    assert warehouse.check("v.hdv") == []
    assert warehouse.update("v.hdv").counts["inserted"] == 1


def named_alike(warehouse, key, *others):
    names = ", ".join(others)
    warehouse.write("feeds/c.yaml", f"source: {{kind: csv, file: c.csv}}\nfields: [{key}, {names}]")
    hub = f"hub_c: {{kind: hub, keys: {key}, feeds: c}}"
    satellite = "vf_batch: {kind: satellite, parent: hub_c, feed: c}"
    warehouse.write("v.dv.yaml", f"tables: {{{hub}, {satellite}}}")
    policies = ", ".join(f"{name}: version" for name in others)
    columns = f"natural_keys: {key}, attributes: {{{policies}}}"
    dimension = f"dim: {{kind: dimension, source: {{kind: record, record: c}}, {columns}}}"
    warehouse.write("m.dm.yaml", f"tables: {{{dimension}}}")
    warehouse.options(groups={"all": "*.*.yaml"})


def test_fields_may_be_named_much_like_scratch_columns(warehouse):
    named_alike(warehouse, "vf_hash", "vf_at", "vf_rank")
    for value in "xy":
        warehouse.write("c.csv", f"vf_hash,vf_at,vf_rank\nA,{value},r\nA,{value},r\n")
        warehouse.update("all")
    for rows in ("vf_batch JOIN hub_c USING (c_hk)", "dim WHERE vf_hash = 'A'"):
        stored = warehouse.rows(f"SELECT vf_hash, vf_at, vf_rank FROM {rows} ORDER BY vf_at")
        assert stored == [("A", "x", "r"), ("A", "y", "r")]


def test_the_prefix_of_scratch_columns_is_refused_by_name(duck):
    named_alike(duck, "id", "_vf_hash")
    duck.write("c.csv", "id,_vf_hash\nA,x\n")
    duck.refused("all", match="'_vf_hash' starts with _vf_")
