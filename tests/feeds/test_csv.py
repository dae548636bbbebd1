"""CSV files as people save them."""

import csv
import io
from datetime import datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultflow.core.feeds import csv_files

FIELDS = ["id:Integer", "full_name", "born:Date"]
CLEAN = "id,full_name,born\n1,Åsa,2001-02-03\n2,,\n"
ROWS = [(1, "Åsa", datetime(2001, 2, 3)), (2, None, None)]


def test_every_type_loads(things_on_each):
    fields = ["id:Integer", "s", "n:Number", "p:Number:9:2", "d:BigNumber:30:8", "u:BigNumber"]
    fields += ["t:Timestamp", "b:Boolean", "x:Binary"]
    wide = "123456789012345678901234567890.12345678"
    moment = datetime(2024, 1, 2, 3, 4, 5, 678901)
    content = f'id,s,n,p,d,u,t,b,x\n1," a,""b""\r\nc ",0.1,19.99,{wide},1e-18,{moment},Y,é\n'
    numbers = (0.1, Decimal("19.99"), Decimal(wide), Decimal("1e-18"))
    assert things_on_each.csv(fields, content + '2,"",,,,,,,').load() == [
        (1, ' a,"b"\r\nc ', *numbers, moment, True, "é".encode()),
        (2, *[None] * 8),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN.replace("\n", '\n\n,,\n  \n,\n"","",""\n'),
        CLEAN.replace("id,full_name,born", ' ID ,"Full Name",BORN'),
        "born,extra,full_name,id\n2001-02-03,x,Åsa,1\n,y,,2",
        'Things, as of "today\n,,\nid\n' + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").replace("Åsa", '"Åsa"'),
        CLEAN.replace(",", ", ", 2),
        "Printed on Monday,,\n" + CLEAN,
    ],
)
def test_untidy_files_give_the_clean_rows(things, content):
    assert things.csv(FIELDS, content).load() == ROWS


@pytest.mark.parametrize(
    ("layout", "content", "name"),
    [
        ({"delimiter": "$[09]", "headerPresent": False}, "1\ta,b\n", "a,b"),
        ({"headerPresent": False}, "id,name\n1,a\n", "a"),
        ({"delimiter": "||"}, 'id||name\n1||"a||b|\x1f"\n', "a||b|\x1f"),
        ({"delimiter": "§"}, "id§name\n1§é\n", "é"),
        ({}, 'id, name\n1,"Bo, Jr"\n', "Bo, Jr"),
        ({"enclosure": ""}, 'id,name\n1,"a\n', '"a'),
        ({"enclosure": "'"}, "id,name\n1,'it''s'\n", "it's"),
        ({}, 'id,name\n1,5" nail\n', '5" nail'),
        ({"escapeCharacter": "\\"}, 'id,name\n1,"C:\\tmp \\"x\\" \\\\"\n', 'C:\\tmp "x" \\'),
        ({"headerLines": 2}, "id,name\nnumber,text\n1,a\n", "a"),
        ({"encoding": "windows-1252"}, "id,name\n1,€".encode("cp1252"), "€"),
        ({"encoding": "UTF-16"}, "id,name\n1,€".encode("utf-16"), "€"),
        ({"singleFilename": "in/things.csv", "headerLines": 9}, "id,name\n1,a", "a"),
    ],
)
def test_declared_layouts(things, layout, content, name):
    assert things.csv(["id:Integer", "name"], content, layout).load() == [(1, name)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            'Title\nborn,id,full_name\n\n,1,"a\nb"\n,,\n03/04/2025,2,c\n',
            r"things.csv:7: .*'born' in line 7, column 1: '03/04/2025' has two readings",
        ),
        (CLEAN + '"1,234",x,\n', r"things.csv:4: .*column 1: '1,234' has two readings"),
        (CLEAN + "3,a,b,\n", "things.csv:4: .*4 columns where others have 3"),
        (CLEAN + "3,a", "things.csv:4: .*2 columns where others have 3"),
        ('id,born,full_name\n1,,"a\n2,,b\n', "things.csv:2: .*not closed"),
        ('id,born,full_name\n1,,"a\n2,,"b"\n', "things.csv:2: .*not closed"),
        (CLEAN + CLEAN, "things.csv:4: .*header again"),
        (CLEAN.encode("latin-1"), "things.csv:2: .*not UTF-8"),
        (CLEAN.encode("utf-16"), "things.csv:1: .*mark of UTF-16"),
        (CLEAN + "3,\0,\n", "things.csv:4: .*U.0000"),
        ("id,born\n1,\n", "needs the column 'full_name'"),
        (
            "name,id,born\na,1,\n",
            "'full_name', which the header lacks: it has 'name', 'id', 'born'",
        ),
        ("id,name,born\n1,a,\n", '`"sourceStreamName": "name"` to the field .full_name.'),
        ("id,full_name,born,ID\n1,a,,2\n", "two columns named 'id'"),
        ("1,a,2001-02-03\n2,b,\n", '(?s)finds no header.*`"headerPresent": false`'),
        ("", "file is empty"),
    ],
)
def test_faults_are_named_with_their_place(things, content, message):
    things.csv(FIELDS, content).refused(message)


@pytest.mark.parametrize("rest", ["", "\n", "\n\n\r\n", "\n,,\n \n"])
def test_a_header_alone_is_an_empty_feed(things, rest):
    assert things.csv(FIELDS, "id,full_name,born" + rest).load() == []


def test_a_late_fault_names_its_line_and_nothing_is_written(things_on_each, monkeypatch):
    monkeypatch.setattr(csv_files, "BLOCK_SIZE", 500)
    lines = "".join(f'{n},"a\r\nb",\r\n' for n in range(200))
    things_on_each.csv(FIELDS, f"id,full_name,born\r\n{lines}x,,").refused("things.csv:402: ")


def test_unused_fields_are_neither_parsed_nor_needed(things):
    options = {"born": {"csv": {"format": "QQQ"}}}
    content = "born,full_name,id\nnever,a,1\nonly unused,,\n,,\n"
    things.csv([*FIELDS, "gone"], content, used=FIELDS[:2], options=options)
    assert things.load() == [(1, "a")]
    # The row that has only an unused value is no blank line: it is rejected for its empty key.
    assert things.warehouse.value("SELECT COUNT(DISTINCT table_name) FROM vaultflow_rejects") == 2
    assert "letter Q" in things.model(FIELDS).errors()


def test_formats_come_from_the_catalog(things):
    options = {
        "price": {"csv": {"format": "#,##0.00", "decimalSymbol": ",", "groupingSymbol": "."}},
        "day": {"csv": {"format": "dd/MM/yyyy"}, "conversion": {"conversionMask": "MM/dd/yyyy"}},
    }
    fields = ["id", "price:Number:9:2", "day:Date"]
    assert things.csv(fields, "id;price;day\n007;1.234,50;03/04/2025", options=options).load() == [
        ("007", Decimal("1234.50"), datetime(2025, 4, 3))
    ]


def test_files_are_chosen_by_masks_and_each_has_its_own_header(things):
    things.write("in/sub/b.csv", "name;id\nb;2\n")
    for skipped in ("in/old_c.csv", "in/c.csv.bak"):
        things.write(skipped, "id,name\n3,c\n")
    files = {"excludeFileMask": "old_.*", "includeSubfolders": True}
    things.csv(["id", "name"], "id,name\n1,a\n", files=files)
    assert things.load() == [("1", "a"), ("2", "b")]


def test_no_file_is_an_error_unless_it_is_allowed(things):
    assert "does not exist" in things.files(FIELDS, "CSV").errors()
    things.write("in/things.txt", CLEAN)
    assert "finds no file" in things.errors()
    assert "no regular expression" in things.files(FIELDS, "CSV", {"includeFileMask": "*"}).errors()
    assert things.files(FIELDS, "CSV", {"required": False}).load() == []


@given(
    st.lists(st.text(',;"\r\n aé', min_size=1, max_size=6), min_size=1, max_size=12),
    st.integers(1, 30),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_text_survives_any_block_size(things, monkeypatch, texts, size, quoting):
    things.warehouse.reset()
    monkeypatch.setattr(csv_files, "BLOCK_SIZE", size)
    content = io.StringIO()
    csv.writer(content, quoting=quoting).writerows([("id", "name"), *enumerate(texts)])
    assert things.csv(["id:Integer", "name"], content.getvalue()).load() == list(enumerate(texts))
