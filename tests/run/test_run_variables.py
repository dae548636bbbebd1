"""The variables and settings of one run."""

from support.warehouse import day

AT = "TIMESTAMP '${DV_LOAD_DATE}'"


def test_the_sql_of_every_layer_has_the_load_date(duck):
    query = f"SELECT 'A' AS id, {AT} AS seen"
    source = f'{{kind: query, connection: Vault, sql: "{query}"}}'
    duck.write("feeds/c.yaml", f"source: {source}\nfields: {{id: string, seen: timestamp}}")
    hub = "hub_c: {kind: hub, keys: id, feeds: c}"
    duck.write("v.dv.yaml", f"tables: {{{hub}, sat: {{kind: satellite, parent: hub_c, feed: c}}}}")
    duck.write("b.bv.yaml", f'tables: {{t: {{sql: "{query}", materialization: table}}}}')
    dimension = f'{{kind: dimension, source: "{query}", natural_keys: id, attributes: [seen]}}'
    duck.write("m.dm.yaml", f"tables: {{dim: {dimension}}}")
    duck.options(groups={"all": "*.*.yaml"})
    for given in (day(1), None):
        load_date = duck.update("all", given).load_date
        for table in ("sat", "t", "dim"):
            assert duck.value(f"SELECT MAX(seen) FROM {table}") == load_date


def test_a_record_source_group_must_be_some_feeds(duck):
    for name in ("crm", "shop"):
        feed = f"source: {{kind: csv, file: c.csv}}\nfields: {{id: string}}\ngroup: {name}"
        duck.write(f"feeds/{name}.yaml", feed)
        duck.write(f"{name}.dv.yaml", f"tables: {{hub: {{kind: hub, keys: id, feeds: {name}}}}}")
    duck.write("c.csv", "id\nA\n")
    duck.refused("crm.dv.yaml", settings={"record_source_group": "shopp"}, match="mean 'shop'")
    assert "read" not in duck.update("crm.dv.yaml", settings={"record_source_group": "shop"}).counts
