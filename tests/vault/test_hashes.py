"""Hash keys are the plugin's, on every engine."""

import hashlib
from datetime import datetime
from decimal import Decimal

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from support.hop import hub, link, satellite, typed
from support.warehouse import bag, day

BARE = {"hashKeyDataType": "STRING", "businessKeyDelimiter": "", "nullPlaceholder": ""}
BARE |= {"trimBusinessKeys": False}
USUAL = {"hashAlgorithm": "MD5", "hashKeyDataType": "HEX", "hashContentCasing": "UPPER"}
USUAL |= {"businessKeyDelimiter": "||", "nullPlaceholder": "^^", "trimBusinessKeys": True}
USUAL |= {"hashContentPrefix": "", "hashContentSuffix": ""}


def expected_hash(values, config):
    config = USUAL | config
    case = {"UPPER": str.upper, "LOWER": str.lower, "NONE": str}[config["hashContentCasing"]]
    texts = [v.decode("latin-1") if isinstance(v, bytes) else v for v in values]
    texts = [text or config["nullPlaceholder"] for text in texts]
    if config["trimBusinessKeys"]:
        texts = [text.strip("".join(map(chr, range(33)))) for text in texts]
    parts = filter(None, [config["hashContentPrefix"], *map(case, texts)])
    content = config["businessKeyDelimiter"].join(parts) + config["hashContentSuffix"]
    digest = hashlib.new(config["hashAlgorithm"], content.encode()).digest()
    forms = {"HEX": digest.hex(), "STRING": "-".join(map(str, digest)), "BINARY": digest}
    return forms[config["hashKeyDataType"]] if content else None


def hub_hash(key, config):
    blanks = "".join(map(chr, range(33))) if (USUAL | config)["trimBusinessKeys"] else ""
    return expected_hash([key], config) if key and key.strip(blanks) else None


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


keys = st.none() | st.text("aZ7 \t\n\x01'\\%ßéÿµİıŉǰΐΣσςΟд中😀ﬃ\u00a0.", max_size=6)
marks = st.sampled_from(["", "||", "#", " x' ", "é\\"])


@pytest.mark.parametrize("encoding", ["HEX", "STRING", "BINARY"])
def test_every_setting_agrees_with_hashlib(warehouse, encoding):
    settings = st.fixed_dictionaries(
        {
            "hashAlgorithm": st.sampled_from(["MD5", "SHA1", "SHA256", "SHA512"]),
            "hashContentCasing": st.sampled_from(["UPPER", "LOWER", "NONE"]),
            "trimBusinessKeys": st.booleans(),
            **dict.fromkeys(["businessKeyDelimiter", "nullPlaceholder"], marks),
            **dict.fromkeys(["hashContentPrefix", "hashContentSuffix"], marks),
        }
    )
    hard = ["straße", "ΟΔΟΣ ΣΟΣ.", "İﬃŉ", " \t", None, "", *map(str, range(40))]
    hard_rows = list(zip(hard, hard[1:], hard[2:], strict=False))

    @given(settings, st.lists(st.tuples(keys, keys, keys), min_size=8, max_size=20))
    @example({"hashAlgorithm": "MD5"}, hard_rows)
    @example({"hashAlgorithm": "SHA1", "hashContentCasing": "LOWER"}, hard_rows)
    @example({"hashAlgorithm": "SHA256", "trimBusinessKeys": False}, hard_rows)
    @example({"hashAlgorithm": "SHA512"}, hard_rows)
    def agrees(config, rows):
        config = config | {"hashKeyDataType": encoding}
        warehouse.reset()
        warehouse.feed("f", ["a", "b", "line"], rows)
        line = {"dependentChildKey": typed("line")}
        joined = link("lnk", {"hub_a": {}, "hub_b": {}}, ["f"], dependentChildKeys=line)
        hubs = hub("hub_a", ["a"], ["f"]), hub("hub_b", ["b"], ["f"])
        warehouse.model("v.hdv", *hubs, joined, config=config)
        warehouse.update("v.hdv", settings={"max_reject_share": 1})
        hashed = [(hub_hash(a, config), hub_hash(b, config), c) for a, b, c in rows]
        assert warehouse.bag("SELECT a_hk FROM hub_a") == bag({(a,) for a, _, _ in hashed if a})
        links = {(expected_hash([a, b, c], config), a, b) for a, b, c in hashed if a and b}
        assert warehouse.bag("SELECT lnk_hk, a_hk, b_hk FROM lnk") == bag(links)

    agrees()


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, "9c586e7dbdd288247686c6a7ec05d45b"),
        (BARE, "141-24-20-163-62-243-88-218-114-127-48-22-25-231-187-182"),
        ({"hashKeyDataType": "BINARY"}, bytes.fromhex("c9e1dd15ee149ffda524be3a92d6dabc")),
    ],
)
def test_known_link_keys(warehouse, config, expected):
    warehouse.feed("f", ["a:Integer", "b", "x"], [(1001, "P001", "x")])
    hubs = hub("hub_a", ["a:Integer"], ["f"]), hub("hub_b", ["b"], ["f"])
    joined = link("lnk", {"hub_a": {}, "hub_b": {}}, ["f"])
    warehouse.model("v.hdv", *hubs, joined, satellite("sat", "lnk", "f", ["x"]), config=config)
    warehouse.update("v.hdv")
    assert (
        warehouse.rows("SELECT lnk_hk FROM lnk UNION ALL SELECT lnk_hk FROM sat")
        == [(expected,)] * 2
    )


MOMENT = datetime(2024, 1, 31, 8, 0, 0, 120000)
TEXT_FORMS = {
    "Integer": {-7: "-7", 2**40: "1099511627776"},
    "Number": {1001.0: "1001.0", 12.5: "12.5", 12278170.0: "1.227817E7", 0.0001: "1.0E-4"}
    | {-2.5e-7: "-2.5E-7", 1e21: "1.0E21", 0.0: "0.0", 0.00123: "0.00123", -1e7: "-1.0E7"},
    "BigNumber": {Decimal(1001): "1001.0", Decimal("0.250"): "0.25"},
    "BigNumber:18:2": {
        Decimal(1001): " 0000000000001001.00",
        Decimal("-1.5"): "-0000000000000001.50",
    },
    "BigNumber:20:0": {Decimal(1001): " 00000000000000001001."},
    "Date": {MOMENT: "2024/01/31 08:00:00.120"},
    "Timestamp": {MOMENT: "2024/01/31 08:00:00.120000000"},
    "Boolean": {True: "Y", False: "N"},
    "Boolean:5": {True: "true", False: "false"},
    "Binary": {b"a\x00\xdf": "a\x00ß"},
}


def test_the_text_of_each_key_type(warehouse):
    tables = []
    for number, (spec, forms) in enumerate(TEXT_FORMS.items()):
        warehouse.feed(f"f{number}", [f"k:{spec}"], [(value,) for value in forms])
        tables.append(hub(f"hub_{number}", [f"k:{spec}"], [f"f{number}"], hashKeyFieldName="hk"))
    warehouse.model(
        "v.hdv", *tables, config={"trimBusinessKeys": False, "hashContentCasing": "NONE"}
    )
    warehouse.update("v.hdv", day(1))
    assert warehouse.update("v.hdv", day(2)).counts.keys() == {"read"}
    for number, (spec, forms) in enumerate(TEXT_FORMS.items()):
        stored = dict(warehouse.rows(f"SELECT k, hk FROM hub_{number}"))
        assert stored == {value: md5(text) for value, text in forms.items()}, spec


@pytest.mark.parametrize("declared", ["Integer:9", "String:9"])
def test_one_key_has_one_hash_however_it_arrives(warehouse, declared):
    warehouse.feed("number", ["id:Integer", "x"], [(4711, "a")])
    warehouse.feed("words", ["id", "x"], [("4711", "b"), (" 4711 ", "b")], on="CRM")
    warehouse.write("in/f.csv", "id,x\n4711,c\n")
    file = {"folder": "${PROJECT_HOME}/in", "includeFileMask": "f.csv"}
    warehouse.record("file", ["id:Integer:9", "x"], {"sourceType": "CSV"}, physicalFile=file)
    feeds = ["number", "words", "file"]
    satellites = [satellite(f"sat_{feed}", "hub_c", feed, ["x"]) for feed in feeds]
    warehouse.model("v.hdv", hub("hub_c", [f"id:{declared}"], feeds), *satellites)
    warehouse.update("v.hdv")
    for table in ("hub_c", *(f"sat_{feed}" for feed in feeds)):
        assert warehouse.rows(f"SELECT c_hk FROM {table}") == [
            ("b52340b4de4566b804c9880aa0b4af5f",)
        ]


@pytest.mark.parametrize(("composed", "content"), [(False, "A1"), (True, "A||1")])
def test_children_hash_a_composite_key_as_their_hub_does(warehouse, composed, content):
    warehouse.feed("f", ["p", "q:Integer", "x"], [("a", 1, "x")])
    parts = {"composite": True, "sourceFieldNames": {"sourceFieldName": ["p", "q"]}}
    config = {"businessKeyDelimiter": "", "hashUsesComposedBusinessKey": composed}
    tables = hub("hub_c", [typed("id") | parts], ["f"]), satellite("sat", "hub_c", "f", ["x"])
    warehouse.model("v.hdv", *tables, config=config)
    warehouse.update("v.hdv", day(1))
    assert warehouse.update("v.hdv", day(2)).counts == {"read": 2}
    assert warehouse.rows("SELECT c_hk, id FROM hub_c") == [(md5(content), "a||1")]
    assert warehouse.rows("SELECT c_hk FROM sat") == [(md5(content),)]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"hashAlgorithm": "SHA256"}, "f" * 32 + "0" * 32),
        ({"hashKeyDataType": "STRING"}, "-".join(["255"] * 16)),
        ({"hashKeyDataType": "BINARY", "invalidHashKeyValue": "$[01,FF]"}, b"\x01\xff" + bytes(14)),
        ({"invalidHashKeyValue": "bad"}, b"bad".hex().ljust(32, "0")),
        ({"invalidHashKeyValue": "", "invalidBusinessKeyValue": "n/a"}, md5("N/A||N/A")),
    ],
)
def test_the_hash_of_a_special_record(warehouse, config, expected):
    warehouse.feed("f", ["a", "b"])
    warehouse.model(
        "v.hdv", hub("hub_c", ["a", "b"], ["f"]), config=config | {"generateInvalidRecord": True}
    )
    warehouse.update("v.hdv")
    assert warehouse.rows("SELECT c_hk, record_source FROM hub_c") == [(expected, "INVALID")]


def test_other_hash_settings_do_not_continue_a_vault(warehouse):
    warehouse.feed("f", ["id"], [("a",), ("b",)])
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]))
    warehouse.update("v.hdv")
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]), config={"hashContentCasing": "NONE"})
    warehouse.fill("f", [("c",)])
    warehouse.refused("v.hdv", match="Restore the hash settings")
    assert warehouse.value("SELECT count(*) FROM hub_c") == 2
