"""A calculation means the same on every engine."""

from datetime import datetime
from decimal import Decimal

import pytest

from support.business import scd2
from support.warehouse import day

COLUMNS = [
    "t",
    "none",
    "n:Integer",
    "x:Number",
    "price:BigNumber:9:2",
    "at:Timestamp",
    "yes:Boolean",
]
ROW = ("K", day(1), " Größe\t", None, 255, 0.1, 12.5, datetime(2024, 3, 5, 0, 7, 9, 120), True)
MEANINGS = {
    "CASE WHEN none = 'a' THEN 1 WHEN NOT yes OR n < 0 THEN 2 ELSE 3 END": 3,
    "CASE n WHEN 255 THEN 'a' END": "a",
    "NVL(none, 'b') || COALESCE(NULL, \"N\")": "b255",
    "NULLIF(n, 255.0)": None,
    "'a' > 'B' AND 'a' <> 'A'": True,
    "(none = 'a') IS NOT TRUE AND yes IS NOT FALSE AND t IS NOT NULL": True,
    "n IN (1, 255) AND n NOT IN (2) AND price BETWEEN 12 AND 13": True,
    "at > '2024-03-05'": True,
    "'A' = UPPER('a') AND LOWER(t) < UPPER('é')": True,
    "NULL IS NULL AND CAST('y' AS BOOLEAN)": True,
    "LENGTH(c_hk || UPPER(t) || record_source)": 14,
    "CAST(n AS DOUBLE) / 1e9": Decimal("0.000000255"),
    "x + 0.2": Decimal("0.3"),
    "-n * 2 - 1": -511,
    "7 / 2": Decimal("3.5"),
    "-2 / 3": Decimal("-0.6666666666666667"),
    "0.3 / x": 3,
    "0 / n": 0,
    "1000000 / 0.007": Decimal("142857142.8571429"),
    "n / (n - 255)": None,
    "(1000 / 8) * (2001 / 2)": Decimal("125062.5"),
    "price * price": Decimal("156.25"),
    "CEIL(price) + FLOOR(-price)": 0,
    "CAST(price AS INTEGER) + '2'::INT": 15,
    "CAST(price AS DECIMAL(5,1)) :> VARCHAR(3)": "12.",
    "CAST(at AS DATE)": datetime(2024, 3, 5),
    "CONCAT('a', none)": None,
    "CONCAT(price, '/', x, '/', yes)": "12.5/0.1/Y",
    "UPPER(TRIM(t)) || LOWER('ÄB')": "GRÖSSEäb",
    "LENGTH(t) + CHAR_LENGTH('é') + CHARACTER_LENGTH('')": 8,
    "TRIM(LEADING 'x' FROM 'xxaxx') || TRIM(TRAILING 'x' FROM 'xbx')": "axxxb",
    "SUBSTR('abcd', 0, 2) || SUBSTRING('abcd', -2) || SUBSTR('abcd', 9)": "abcd",
    "SUBSTRING('abcd' FROM 2 FOR n)": "bcd",
    "SUBSTR('abcd', none)": None,
    "MD5(price) = MD5('12.5') AND MD5(UNHEX('61')) = MD5('a')": True,
    "MD5('a')": "0cc175b9c0f1b6a831c399e269772661",
    "HEX(n) || HEX('é') || HEX(UNHEX('abc')) || HEX(-1)": "FFC3A90ABC" + "F" * 16,
    "UNHEX('zz')": None,
    "DATE_FORMAT(at, '%Y %y %m %c %M %b %d %e %j')": "2024 24 03 3 March Mar 05 5 065",
    "DATE_FORMAT(at, '%H %k %h %l %i %S %f %p')": "00 0 12 12 07 09 000120 AM",
    "DATE_FORMAT(at, '%r|%T|%W %a %w %%r %q')": "12:07:09 AM|00:07:09|Tuesday Tue 2 %r q",
    "DATE_FORMAT(NULL, 'x')": None,
    "TO_DATE('2024-02-29 13:05:09.5', 'YYYY-MM-DD HH24:MI:SS.FF')": datetime(2024, 2, 29, 13, 5, 9),
    "TO_DATE('Tue 5 mar 99, 12 am', 'DY DD MON RR, HH12 AM')": datetime(1999, 3, 5),
    "TO_DATE('January/24', 'MONTH/YY')": datetime(2024, 1, 1),
    "TO_DATE('20240305', 'YYYYMMDD')": datetime(2024, 3, 5),
    "TO_DATE(t, 'YYYY-MM-DD')": None,
    "'it''s \\ ; --'": "it's \\ ; --",
}


def table(calculations, **elements):
    return scd2("bv", ["sat_a"], calculations=calculations, **elements)


def test_each_construct_has_its_meaning(vault):
    vault.satellite("sat_a", COLUMNS, [ROW])
    calculations = {f"c{n}": expression for n, expression in enumerate(MEANINGS)}
    vault.build(table(calculations))
    (row,) = vault.db.rows(f"SELECT {', '.join(calculations)} FROM bv")
    assert dict(zip(MEANINGS, row, strict=True)) == MEANINGS


def test_a_declared_type_rounds_numbers_and_refuses_to_cut_text(vault):
    vault.satellite("sat_a", COLUMNS, [ROW])
    calculations = {
        "third:Number:7:2": "price / 3",
        "twice:Number": "third * 2",
        "open": "valid_to > at",
    }
    vault.build(table(calculations))
    assert vault.db.rows("SELECT third, twice, open FROM bv") == [(Decimal("4.17"), 8.34, True)]
    vault.model(table({"d": "TO_DATE(CONCAT('2023-02-', n - 226), 'YYYY-MM-DD')"}))
    vault.db.refused("b.hbv", match="out of range|2023-0?2-29")
    if vault.db.engine == "postgresql":
        vault.model(table({"short:String:3": "t"}))
        vault.db.refused("b.hbv", match="does not fit")


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("NOW()", "calculations do not have"),
        ("RANDOM()", "calculations do not have"),
        ("(SELECT 1)", "calculations do not have"),
        ("SUM(n) OVER ()", "calculations do not have"),
        ("t LIKE 'a%'", "calculations do not have"),
        ("CAST(t AS JSON)", "casts to JSON"),
        ("{{ var('x') }}", "calculation 'c'"),
        ("1; DROP TABLE sat_a", "not one expression"),
        ("CASE WHEN", "not a valid expression"),
        ("prize", "Did you mean 'price'"),
        ("at + 1", "uses a timestamp value"),
        ("TO_DATE(t, 'DD')", "lacks a year or a month"),
        ("(" * 2000 + "t" + ")" * 2000, "nested too deeply"),
        ("SUBSTR(" * 20 + "t" + ", n)" * 20, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_construct_without_one_meaning_is_a_check_error(duck_vault, expression, message):
    duck_vault.satellite("sat_a", COLUMNS)
    (found,) = duck_vault.errors(table({"c": expression}))
    assert message in str(found)
    assert "<expression>" in found.at.file.read_text().splitlines()[found.at.line - 1]


def test_stored_tests_run_in_the_check(duck_vault):
    def failures(**expected):
        def values(named):
            return [{"name": name, "value": value} for name, value in named.items()]

        inline = {
            "name": "inline",
            "inputs": {"input": values({"PRICE": "3", "at": "2024-01-31 08:00:00"})},
            "expected_values": {"expected": values(expected)},
        }
        files = {"name": "files", "inputCsvPath": "in.csv", "expectedCsvPath": "out.csv"}
        tests = {
            "calculation_tests": {"calculation_test": inline},
            "collapse_tests": {"collapse_test": files},
        }
        calculations = {"half": "price / 2", "loud": "UPPER(t)", "seen": "at"}
        return [found.problem for found in duck_vault.errors(table(calculations, **tests))]

    duck_vault.satellite("sat_a", COLUMNS)
    duck_vault.db.write("in.csv", "t,price\nß,1\n,\n")
    duck_vault.db.write("out.csv", "loud,half\nSS,0.5\n,\n")
    assert failures(half="1.50", loud="", seen="2024-01-31 08:00:00") == []
    duck_vault.db.write("out.csv", "loud,half\nSS,0.5\nA,\n")
    assert failures(half="2") == [
        "test 'inline' of SCD2 table 'bv' fails: half is '1.5', not '2'",
        "test 'files, row 2' of SCD2 table 'bv' fails: loud is NULL, not 'A'",
    ]
    assert "'halve' is no column" in failures(halve="1")[0]
