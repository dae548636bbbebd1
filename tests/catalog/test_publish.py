"""What an update writes to the catalog, and what it leaves alone."""

import json

KEYS = {"namespace", "name", "type", "origin", "physicalTable", "tags", "customProperties"}


def test_a_group_publishes_layouts_lineage_and_its_registry_entry(shop):
    source = shop.files()
    shop.warehouse.update("all")
    published = shop.files()
    names = ["models/v/hub_c", "models/v/sat", "models-registry/dv/v", "sources/f"]
    names += [f"lineage/dv/v/{name}" for name in ("hub_c", "sat", "_snapshot")]
    assert set(published) == set(map(shop.path, names))
    assert source.items() <= published.items()
    record = shop.read("models/v/sat")
    assert (set(record), record["type"]) == (KEYS, "DV_SATELLITE")
    assert record["origin"]["modelFilename"] == "${PROJECT_HOME}/v.hdv"
    fields = [(f["name"], f["hopType"], f["length"]) for f in record["physicalTable"]["fields"]]
    assert fields[:3] == [("c_hk", 2, "32"), ("name", 2, "50"), ("price", 6, "10")]
    lineage = json.loads(shop.read("lineage/dv/v/sat")["customProperties"]["fieldsJson"]["value"])
    (part,) = lineage[0]["contributions"]
    assert (part["sourceCatalogKey"], part["transform"]) == ("hop/project/sources/f", "HASH_INPUT")
    shop.warehouse.update("all")
    assert shop.files() == published


def test_what_people_added_is_kept(small):
    small.warehouse.update("all")
    record = small.read("models/v/sat")
    record["tags"].append("gdpr")
    record["customProperties"]["owner"] = {"type": "STRING", "value": "sales"}
    record["physicalTable"]["fields"][1]["description"] = "As on the invoice"
    record |= {"description": "Customers", "glossaryTerms": ["customer"]}
    record["qualityRules"] = [{"inlineRule": {"type": "MAX_ROW_COUNT", "parameters": {"max": "9"}}}]
    small.path("models/v/sat").write_text(json.dumps(record))
    small.vault(attributes=["name:String:50", "price:BigNumber:10:2", "note"])
    small.warehouse.update("all")
    after = small.read("models/v/sat")
    assert after["physicalTable"]["fields"].pop(3)["name"] == "note"
    assert after["origin"].pop("updatedAt") > record["origin"].pop("updatedAt")
    assert after == record


def test_nothing_is_published_without_a_load_or_a_request(small):
    before, warehouse = small.files(), small.warehouse
    warehouse.update("v.hdv")
    warehouse.update("all", do_not_update_target_database=True)
    warehouse.update("all", settings={"publish_to_catalog": False})
    warehouse.execute("INSERT INTO f (id, name) VALUES ('1', 'a'), ('1', 'b')", on="CRM")
    warehouse.refused("all", settings={"max_reject_share": 0}, match="sat")
    assert small.files() == before
    asked = {"publish_to_catalog": True}
    warehouse.update("all", do_not_update_target_database=True, settings=asked)
    assert small.read("models-registry/dv/v")["type"] == "DV_MODEL"


def test_a_missing_catalog_is_found_before_loading(small):
    small.warehouse.refused(
        "all", settings={"data_catalog_connection": "x"}, match="no catalog 'x'"
    )
    small.group(dataCatalogConnection=None)
    small.warehouse.refused(
        "all", settings={"publish_to_catalog": True}, match="no catalog is named"
    )
    assert small.warehouse.tables() == set()


def test_a_record_that_cannot_be_read_leaves_the_catalog_as_it_was(small):
    small.warehouse.write("catalog-data/hop/project/lineage/dv/v/sat.json", '{"tags": 3}')
    before = small.files()
    small.warehouse.refused("all", match="sat.json: the record's tags is not a JSON list")
    assert small.files() == before
