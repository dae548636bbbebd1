"""Hop's data quality rule sets: their rules, bindings and dispositions, and its quality tables."""

import json

from support import hop
from support.commands import vaultflow
from support.warehouse import bag, day
from vaultflow.core.export.reports import write_metrics
from vaultflow.core.model.verdicts import Judgement
from vaultflow.core.run import update

FIELDS = ["id:Integer", "name", "tier", "mail", "credit:Integer", "note"]
GOOD = [
    (1, "Ann", "gold", "a@x", 0, None),
    (2, "Bob", "silver", "b@x", 100, " "),
    (3, "Cleo", None, None, None, "n"),
    (4, "Dan", "gold", "d@x", 5, "n"),
]
BAD = [
    (1, None, "Gold", "a@x!", -1, None),
    (2, "B", "gold", "B@X", 101, None),
    (3, "Cleopatra", None, "cx", None, ""),
    (4, " ", "tin", None, 5, "n"),
    (5, "Eve", "silver", "e@x", 5, "n"),
]
COUNT = "SELECT count(*) FROM ${schemaTable}"


def rule(id_, kind, field="", severity="BLOCKING", **parameters):
    own = {"id": id_, "type": kind, "fieldName": field, "severity": severity, "enabled": True}
    return own | {"parameters": parameters}


# Each rule passes GOOD at its very limit. Beside it: how many rows of BAD fail, if it counts any.
RULES = [
    (rule("named", "NOT_NULL", "name"), 1),
    (rule("noted", "NOT_EMPTY_STRING", "note"), 1),
    (rule("not blank", "NOT_EMPTY_STRING", "name", trim="true"), 1),
    (rule("tier", "ALLOWED_VALUES", "tier", values="gold, silver"), 2),
    (rule("people", "ALLOWED_VALUES", "name", values="Ann,Bob;Cleo|Dan", nullAllowed="false"), 5),
    (rule("credit", "RANGE", "credit", min="0", max="100"), 2),
    (rule("no debt", "RANGE", "credit", min="0"), 1),
    (rule("mail", "REGEX", "mail", pattern="[a-z]@x"), 3),
    (rule("any case", "REGEX", "mail", pattern="[A-Z]@X", caseSensitive="false"), 2),
    (rule("has at", "REGEX", "mail", pattern="@", matchMode="FIND"), 1),
    (rule("letters", "REGEX", "name", pattern="[A-Za-z]+", nullAllowed="N"), 2),
    (rule("long", "MIN_LENGTH", "name", min="3"), 2),
    (rule("short", "MAX_LENGTH", "name", max="4"), 1),
    (rule("few nulls", "NULL_RATIO_MAX", "note", maxRatio="0.25"), None),
    (rule("varied", "MIN_DISTINCT", "id", min="4"), "passes"),
    (rule("few tiers", "MAX_DISTINCT", "tier", max="2"), None),
    (rule("enough", "MIN_ROW_COUNT", min="4"), "passes"),
    (rule("not too many", "MAX_ROW_COUNT", max="4"), None),
    (rule("none", "SQL_ASSERTION", sql="SELECT id FROM ${schemaTable} WHERE credit < 0;"), None),
    (rule("true", "SQL_ASSERTION", sql="SELECT max(id) < 5 FROM f", expect="ONE_ROW_TRUE"), None),
    (rule("four", "SQL_ASSERTION", sql=COUNT, expect="SCALAR_EQ", expectValue="4"), None),
]
# A second feed has too few rows for the two rules that BAD passes.
OF_SECOND = [{"ruleSetName": "basics", "ruleId": id_} for id_ in ("varied", "enough")]
WHOLE_SET = [{"ruleSetName": "basics"}]


def bind(warehouse, key, bindings):
    path = warehouse.folder / f"catalog-data/hop/project/{key}.json"
    record = json.loads(path.read_text()) if path.exists() else {}
    warehouse.write(path, json.dumps(record | {"qualityRules": bindings}))


def project(warehouse, rules, bindings=WHOLE_SET, rows=BAD, feeds=("f",)):
    """The feeds are on CRM, so a SQL assertion finds them only there."""
    warehouse.metadata("data-quality-rule-set", "basics", rule=rules)
    for feed in feeds:
        warehouse.feed(feed, FIELDS, rows, on="CRM")
    bind(warehouse, "sources/f", bindings)
    satellite = hop.satellite("sat", "hub_c", "f", ["tier"])
    warehouse.model("v.hdv", hop.hub("hub_c", ["id:Integer"], feeds), satellite)


def all_rules(warehouse):
    project(warehouse, [own for own, _ in RULES], feeds=("f", "g"))
    warehouse.fill("g", [BAD[0], BAD[1], (None, *BAD[2][1:])], on="CRM")
    bind(warehouse, "sources/g", OF_SECOND)


def failures(result):
    assert Judgement.BROKEN not in {verdict.judgement for verdict in result.verdicts}
    return {(v.subject, v.test): v for v in result.verdicts if not v.passed}


def convert(warehouse):
    new = warehouse.folder.with_name("new")
    outcome = vaultflow("convert", new, "-p", warehouse.folder)
    assert outcome.code == 0, outcome.out
    warehouse.folder = new


def test_each_rule_fails_and_passes(warehouse):
    all_rules(warehouse)
    failed = failures(warehouse.refused("v.hdv", day(1), match="named"))
    expected = {("f", own["id"]) for own, count in RULES if count != "passes"}
    assert set(failed) == expected | {("g", "varied"), ("g", "enough")}
    counts = {own["id"]: count for own, count in RULES if isinstance(count, int)}
    assert {name: failed["f", name].faulty_rows for name in counts} == counts
    assert warehouse.value("SELECT count(*) FROM hub_c") == 0

    for feed in "fg":
        warehouse.fill(feed, GOOD, on="CRM")
    result = warehouse.update("v.hdv", day(2))
    assert (len(result.verdicts), failures(result)) == (len(RULES) + 2, {})
    assert warehouse.value("SELECT count(*) FROM sat") == 4


def test_the_converted_project_gives_the_same_verdicts(duck):
    all_rules(duck)
    limit = "SELECT 1 FROM ${schemaTable} WHERE id > ${MOST}"
    bind(duck, "models/v/hub_c", [{"inlineRule": rule("few", "SQL_ASSERTION", sql=limit)}])
    duck.options(
        variables={"MOST": "4"},
        feeds={"f": {"tests": [{"unique": "tier"}]}},
        tables={"sat": {"tests": [{"not_null": "tier", "severity": "warn"}]}},
    )

    def verdicts(model):
        result = duck.update(model, day(1), {"quality_gate": "ALERT_ONLY"})
        duck.close()
        (duck.folder.parent / "Vault.duckdb").unlink()
        return bag(own.model_dump(exclude={"at"}).items() for own in result.verdicts)

    before = verdicts("v.hdv")
    assert sum(before.values()) == len(RULES) + 5
    convert(duck)
    assert verdicts("v.dv.yaml") == before
    assert "${MOST}" in (duck.folder / "v.dv.yaml").read_text()


def test_the_disposition_says_which_severity_stops_a_load(duck):
    project(duck, [rule("named", "NOT_NULL", "name")])

    def gated(severity, gate):
        bind(duck, "sources/f", [{"ruleSetName": "basics", "severityOverride": severity}])
        return {"settings": {"quality_gate": gate}}

    duck.refused("v.hdv", **gated("WARNING", "FAIL_ON_WARNINGS"), match="named")
    assert failures(duck.update("v.hdv", **gated("INFO", "FAIL_ON_WARNINGS")))
    assert failures(duck.update("v.hdv", **gated("BLOCKING", "ALERT_ONLY")))


def test_bindings_choose_and_override(duck):
    rules = [rule("filled", "NOT_NULL", "name", "WARNING"), rule("rows", "MAX_ROW_COUNT", max="1")]
    rules += [rule("off", "NOT_NULL", "note") | {"enabled": False}]
    rules += [rule("copied", "MIN_LENGTH", "name", min="1")]
    rules += [rule("copied", "MAX_LENGTH", "name", "INFO", max="1")]
    of_set = {"ruleSetName": "basics", "ruleId": None, "inlineRule": None, "enabled": True}
    bindings = [
        of_set | {"ruleId": "rows", "severityOverride": "INFO"},
        of_set | {"ruleId": "filled", "fieldNameOverride": "note"},
        of_set,
        {"ruleSetName": "gone", "enabled": False},
        {"inlineRule": rule("own", "NOT_NULL"), "fieldNameOverride": "id"},
    ]
    project(duck, rules, bindings)
    found = [(v.test, v.fields, v.severity, v.passed) for v in duck.update("v.hdv").verdicts]
    assert sorted(found) == [
        ("copied", ("name",), "error", True),
        ("copied", ("name",), "info", False),
        ("filled", ("name",), "warn", False),
        ("filled (note)", ("note",), "warn", False),
        ("own (id)", ("id",), "error", True),
        ("rows", (), "info", False),
    ]


def test_rules_on_published_records_test_their_tables_and_outlast_a_publish(duck):
    project(duck, [rule("tier", "ALLOWED_VALUES", "tier", values="gold,silver")], [], GOOD)
    query = "SELECT tier FROM sat"
    duck.model(
        "my b.hbv", hop.table("BUSINESS_TABLE", "b", sqlQuery=query, materialization="TABLE")
    )
    duck.group("all", "v.hdv", "my b.hbv")
    publish = {"data_catalog_connection": "local-catalog"}
    bind(duck, "models/v/sat", WHOLE_SET)
    four = rule("four", "SQL_ASSERTION", sql=COUNT, expect="SCALAR_EQ", expectValue="4")
    bind(duck, "business-vault/my_b/b", [{"inlineRule": four}])
    result = duck.update("all", day(1), publish)
    assert [(v.subject, v.passed) for v in result.verdicts] == [("sat", True), ("b", True)]
    duck.fill("f", BAD, on="CRM")
    assert set(failures(duck.refused("all", day(2), settings=publish, match="tier"))) == {
        ("sat", "tier")
    }
    assert duck.value("SELECT count(*) FROM sat") == 4


def test_a_rule_that_cannot_run_is_an_error_of_the_check(duck):
    project(duck, [])

    def errors(rules, bindings, key="sources/f"):
        duck.metadata("data-quality-rule-set", "basics", rule=rules)
        bind(duck, key, bindings)
        return "\n".join(str(found) for found in duck.check("v.hdv") if found.is_error)

    for own, problem in [
        (rule("r", "UNIQUE", "id"), "type is 'UNIQUE'"),
        (rule("r", "NOT_NULL"), "it names no field"),
        (rule("r", "NOT_NULL", "id", "FATAL"), "severity is 'FATAL'"),
        (rule("r", "MAX_LENGTH", "name", min="1"), "it has no max"),
        (rule("r", "MIN_DISTINCT", "name", min="-1"), "min is '-1'"),
        (rule("r", "RANGE", "id"), "it has neither a min nor a max"),
        (rule("r", "NULL_RATIO_MAX", "id", maxRatio="NaN"), "maxRatio is 'NaN'"),
        (rule("r", "ALLOWED_VALUES", "id", values=" , "), "it has no values"),
        (rule("r", "REGEX", "name", pattern="a", nullAllowed="nein"), "nullAllowed is 'nein'"),
        (rule("r", "SQL_ASSERTION", sql=COUNT, expect="SCALAR_EQ"), "it expects SCALAR_EQ"),
    ]:
        assert f"basics.json: the rule 'r' of f cannot run: {problem}" in errors([own], WHOLE_SET)
    assert "basics.json" in errors([rule("r", "REGEX", "name", pattern="(")], WHOLE_SET)
    assert "basics.json" in errors([rule("r", "NOT_NULL", "nmae")], WHOLE_SET)
    assert "f.json: there is no data quality rule set 'x'" in errors([], [{"ruleSetName": "x"}])
    assert "f.json: a binding of qualityRules has neither" in errors([], [{"ruleId": "varied"}])
    assert errors([], []) == ""
    missing = "sat.json: the data quality rule set 'basics' has no rule 'varied'"
    assert missing in errors([], OF_SECOND, "models/v/sat")


def test_results_fill_the_quality_tables(warehouse, monkeypatch):
    rules = [
        rule("named", "NOT_NULL", "name", "WARNING"),
        rule("noted", "NOT_EMPTY_STRING", "note", "INFO"),
        rule("short", "MAX_LENGTH", "name", max="4"),
    ]
    project(warehouse, rules)
    bind(warehouse, "models/v/hub_c", [{"inlineRule": rule("filled", "MIN_ROW_COUNT")}])
    warehouse.metadata("execution-metrics-profile", "p")
    # The flows' last task writes them, which is when the run has ended.
    monkeypatch.setattr(
        update, "record_end", lambda run: write_metrics(run, of_models=True, of_wave=False)
    )
    warehouse.update(
        "v.hdv", settings={"quality_gate": "ALERT_ONLY", "execution_metrics_profile": "p"}
    )

    def rows(columns, table):
        joined = f"{table} AS t JOIN quality_run AS r ON r.quality_run_id = t.quality_run_id"
        return set(warehouse.rows(f"SELECT r.lifecycle, {columns} FROM {joined}"))

    feed, before, after = "hop/project/sources/f", "PRE_UPDATE", "POST_UPDATE"
    counts = "t.finding_count, t.blocking_count, t.warning_count, t.info_count, t.success"
    assert rows(counts, "quality_run") == {(before, 3, 1, 1, 1, True), (after, 0, 0, 0, 0, True)}
    assert rows("subject_key, rule_name, rule_type, severity, field_name", "quality_finding") == {
        (before, feed, "named", "NOT_NULL", "WARNING", "name"),
        (before, feed, "noted", "NOT_EMPTY_STRING", "INFO", "note"),
        (before, feed, "short", "MAX_LENGTH", "BLOCKING", "name"),
    }
    assert "Cleopatra" not in str(warehouse.rows("SELECT * FROM quality_finding"))
    assert rows("subject_key, row_count", "quality_profile_subject") == {
        (before, feed, 5),
        (after, "hop/project/models/v/hub_c", 5),
    }
    measures = "field_name, null_count, non_null_count, empty_string_count"
    assert rows(measures, "quality_profile_field") == {
        (before, "name", 1, 4, None),
        (before, "note", None, None, 1),
    }
    alerts = rows("disposition_mode, disposition_failed", "quality_alert")
    assert alerts == {(before, "ALERT_ONLY", False)}
