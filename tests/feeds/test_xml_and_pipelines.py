"""XML files, the Hop pipelines that read them, and replacements for the others."""

from datetime import datetime

import pytest

from support import hop

DOCUMENT = """<?xml version="1.0" encoding="ISO-8859-1"?>
<notices xmlns="urn:shop" batch="7">
  <notice>
    <box id="A"><line n="1"><sku> é&amp; </sku></line><line n="02"/></box>
    <order day="03.04.2025"/>
  </notice>
  <notice><order day="04.04.2025"/><box id="B"><line n="3"><sku><![CDATA[<c>]]></sku></line></box>
    <returns><line n="99"/></returns></notice>
  <sender>Hub</sender>
</notices>"""
FIELDS = [
    {"name": "n", "xpath": "n", "element_type": "attribute", "type": "Integer"},
    {"name": "sku", "xpath": "sku", "trim_type": "both"},
    {"name": "box", "xpath": "../@id"},
    {"name": "day", "xpath": "../../order/@day", "type": "Date", "format": "dd.MM.yyyy"},
    {"name": "batch", "xpath": "../../../@batch"},
    {"name": "sender", "xpath": "/notices/sender"},
]
SPECS = ["n", "sku", "box", "day:Date", "batch", "sender", "origin"]


def pipeline(things, document=DOCUMENT, last="Dummy", **xml_input):
    things.write("in/first.xml", document.encode("latin-1"))
    reader = {"name": "read", "type": "getXMLData", "loopxpath": "/notices/notice/box/line"}
    reader |= {"file": {"name": "${PROJECT_HOME}/in/${WAVE}.xml"}, "fields": {"field": FIELDS}}
    constant = {"name": "origin", "type": "String", "nullif": "ASN"}
    content = {
        "info": {"parameters": {"parameter": {"name": "WAVE", "default_value": "first"}}},
        "order": {"hop": [{"from": "mark", "to": "out"}, {"from": "read", "to": "mark"}]},
        "transform": [
            {"name": "out", "type": last},
            {"name": "mark", "type": "Constant", "fields": {"field": constant}},
            reader | xml_input,
        ],
    }
    things.write("parse.hpl", hop.xml("pipeline", content))
    source = {"pipelineFilename": "${PROJECT_HOME}/parse.hpl", "pipelineTransformName": "out"}
    return things.define(SPECS, "PIPELINE", source=source)


@pytest.mark.parametrize(
    "document",
    [
        DOCUMENT,
        DOCUMENT.replace(' xmlns="urn:shop"', ""),
        DOCUMENT.replace(' xmlns="urn:shop"', "").replace('id="B"', 'id="B" xmlns="urn:late"'),
    ],
    ids=["namespace", "none", "late namespace"],
)
def test_xml_input_with_constants_runs_natively(things_on_each, document):
    assert pipeline(things_on_each, document).load() == [
        ("1", "é&", "A", datetime(2025, 4, 3), "7", "Hub", "ASN"),
        ("2", None, "A", datetime(2025, 4, 3), "7", "Hub", "ASN"),
        ("3", "<c>", "B", datetime(2025, 4, 4), "7", "Hub", "ASN"),
    ]


@pytest.mark.parametrize("rows", ["notice/box/Line", "notice/box/lines", "notice/boxes/line"])
def test_a_misspelt_path_is_not_an_empty_feed(things, rows):
    pipeline(things, loopxpath=f"/notices/{rows}")
    things.warehouse.refused("things.hdv", match="first.xml:4: .*finds /notices/notice/box/line")


def test_a_file_may_have_no_rows(things):
    document = '<notices><notice><box id="A"/><order/></notice><sender>Hub</sender></notices>'
    assert pipeline(things, document).load() == []


def test_a_variable_beats_the_pipelines_default(things):
    findings = pipeline(things).warehouse.check("things.hdv", variables={"WAVE": "second"})
    assert "second.xml, which does not exist" in str(findings[0])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"last": "ScriptValueMod"}, "(?s)'out' is a ScriptValueMod.*feeds.things.replacement"),
        ({"limit": 5}, "only Hop can run: its XML input has a limit"),
        ({"loopxpath": "//line"}, "not supported"),
        ({"document": DOCUMENT.replace('"02"', '"x"')}, "first.xml:4: .*'n' .*'x' is not a number"),
        ({"document": DOCUMENT[:-10]}, "first.xml:10: .*not well-formed"),
        ({"document": "<other/>"}, "root element <other>"),
        ({"document": ""}, "not well-formed"),
    ],
)
def test_faults(things, keys, message):
    pipeline(things, **keys).refused(message)


def test_an_external_entity_is_not_read(things):
    secret = things.write("private.txt", "private words")
    doctype = f'<!DOCTYPE notices [<!ENTITY x SYSTEM "{secret.as_uri()}">]><notices '
    pipeline(things, DOCUMENT.replace("<notices ", doctype).replace("Hub", "&x;")).refused("'x'")


def test_a_replacement_stands_in_for_any_pipeline(things):
    pipeline(things, last="ScriptValueMod").model(["n", "sku"])
    things.write("out.csv", "sku|n\na|1\n")
    assert things.replaced(kind="csv", file="out.csv", delimiter="|").load() == [("1", "a")]


def test_many_rows_stream_with_their_ancestors_values(things):
    boxes = "".join(f'<b id="{n}"><l n="{2 * n}"/><l n="{2 * n + 1}"/></b>' for n in range(11_000))
    things.write("in/many.xml", f"<r>{boxes}</r>")
    fields = [{"name": "n", "path": "@n"}, {"name": "box", "path": "../@id"}]
    things.table(["n:Integer", "box:Integer"])
    things.replaced(kind="xml", folder="in", rows="/r/b/l", fields=fields)
    assert things.load() == [(n, n // 2) for n in range(22_000)]


def rows_with(feed, path, document):
    feed.write("t.xml", document)
    fields = [{"name": "code", "path": "@code"}, {"name": "found", "path": path}]
    source = {"kind": "xml", "file": "t.xml", "rows": "/all/row", "fields": fields}
    return feed.declare(source, {"code": "string", "found": "string"})


@pytest.mark.parametrize(
    "path", ["tel[kind='home']/no", "tel[@use='a=b']/no", "tel[p:kind='home']/no"]
)
def test_a_filter_ignores_namespaces(feed, path):
    phones = "<tel><no>1</no></tel><tel q:use='a=b'><kind>home</kind><no>2</no></tel>"
    document = f'<all xmlns="urn:x" xmlns:q="urn:q"><row code="A">{phones}</row></all>'
    assert rows_with(feed, path, document).load() == [("A", "2")]


def test_an_attribute_has_the_default_that_the_file_itself_declares(feed):
    outside = feed.write("outside.dtd", '<!ATTLIST row unit CDATA "private">').as_uri()
    own, rows = (
        '<!ATTLIST row unit CDATA "kg">',
        '<all><row code="A"/><row code="B" unit="g"/></all>',
    )
    for doctype, unit in ((f"[{own}]", "kg"), (f'SYSTEM "{outside}"', None)):
        feed.warehouse.reset()
        rows_with(feed, "@unit", f"<!DOCTYPE all {doctype}>{rows}")
        assert feed.load() == [("A", unit), ("B", "g")]
    included = f'<!DOCTYPE all [<!ENTITY % more SYSTEM "{outside}"> %more;]>{rows}'
    feed.warehouse.reset()
    rows_with(feed, "@unit", included).refused("'more'")


def test_a_text_may_be_very_long_but_entities_may_not_multiply(feed):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(7))
    document = '<all><row code="A"><v>{}</v></row></all>'
    doctype = f'<!DOCTYPE all [<!ENTITY e0 "ha">{entities}]>'
    rows_with(feed, "v", doctype + document.format("&e7;")).refused("amplification")
    ((_, text),) = rows_with(feed, "v", document.format("x" * 11_000_000)).load()
    assert len(text) == 11_000_000


@pytest.mark.parametrize("path", ["tel/no", "tel/@no", "../tel/no"])
def test_a_path_that_finds_different_values_must_say_which(feed, path):
    phones = '<tel no="1"><no>1</no></tel><tel no="2"><no>2</no></tel>'
    document = f'<all>{phones}<row code="A">{phones}</row></all>'
    rows_with(feed, path, document).refused("several values for field 'found'")
    assert rows_with(feed, path.replace("tel", "tel[1]"), document).load() == [("A", "1")]
    feed.warehouse.reset()
    assert rows_with(feed, path, document.replace("1", "2")).load() == [("A", "2")]
