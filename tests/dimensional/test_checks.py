from contextlib import suppress

import pytest
from dimensional.stars import MODEL, alias, bridge, dimension, fact, junk, role, said

from support import hop
from vaultflow.core.run.results import RunFailed

SQL = "SELECT 1 AS id, 2 AS n, 'x' AS a, DATE '2024-01-01' AS sold, LOCALTIMESTAMP AS load_dt"
DIMENSIONS = [
    dimension("d_x", ["id"], SQL),
    dimension("d_versions", ["id"], SQL, attributes={"a": "TYPE2"}),
    dimension(
        "d_copied", ["id"], SQL, surrogateKeyStrategy="USE_SOURCE_FIELD", surrogateKeyField="n"
    ),
    dimension("d_text", ["a"], SQL),
    junk("d_junk", ["a"], SQL, hashCodeStrategy="NONE"),
]
SKIP, DATE_KEY = {"skipDimensionLookup": True}, {"truncateToDateKey": True}
JUNK_ROLE = {"junk_dimension_role": {"junkDimensionTableName": "d_junk", "foreignKeyColumn": "j"}}


def sales(*roles, measures=("n",), sql=SQL, mode="replace", **elements):
    sql = f"-- vaultflow: {mode}\n{sql}" if mode else sql
    return fact("f_x", roles or [role("d_x", "k")], measures, sql, **elements)


def incremental(column, **more):
    return {"load_strategy": {"strategy": "INCREMENTAL", "baseline_column": column, **more}}


def bands(*bounds):
    items = [{"lowerBound": low, "upperBound": high, "label": "x"} for low, high in bounds]
    return hop.table("RANGE_DIMENSION", "sizes", bands={"band": items})


ERRORS = {
    "has no natural key": dimension("d_y", [], SQL),
    "two columns named 'ID'": dimension("d_y", ["id"], SQL, attributes={"ID": "TYPE1"}),
    "two columns named 'version'": dimension(
        "d_y", ["id"], "SELECT 1 id, 1 AS version", attributes={"version": "TYPE2"}
    ),
    "'TYPE4', which is not a known value": dimension("d_y", ["id"], attributes={"a": "TYPE4"}),
    "needs the column 'b'": dimension("d_y", ["id"], SQL, attributes={"b": "TYPE1"}),
    "reads 'n' as": dimension("d_y", ["id"], SQL, scdType="TYPE2", effectiveDateSourceField="n"),
    "has no source SQL": dimension("d_y", ["id"], sourceSql=""),
    "names no catalog record": dimension("d_y", ["id"], sourceType="RECORD_DEFINITION"),
    "variable NOT_SET is not set": dimension("d_y", ["id"], "SELECT ${NOT_SET} AS id"),
    "names the dimension 'self'": alias("self", "self"),
    "other.hdm does not exist": alias("far", "d_x", "other.hdm"),
    "has no key fields": junk("d_y", [], SQL),
    "names the fact ''": junk("d_y", ["a"], sourceType="FACT_TABLE"),
    "has no bands": bands(),
    "'NaN', which is not a number": bands(("NaN", 1)),
    "fewer than two dimensions": bridge("b_x", [role("d_x", "id")], SQL),
    "needs the column 'other'": bridge("b_x", [role("d_x", "id"), role("d_x", "other")], SQL),
    "has no dimension roles": fact("f_x", [], ["n"], SQL),
    "has no measures": sales(measures=()),
    "needs the column 'm'": sales(measures=["m"], kind="AGGREGATE_FACT", baseFactTableName="f_x"),
    "names the fact 'gone'": sales(kind="AGGREGATE_FACT", baseFactTableName="gone"),
    "has no snapshotDateField": sales(kind="PERIODIC_SNAPSHOT_FACT"),
    "has no grain_keys": sales(kind="ACCUMULATING_SNAPSHOT_FACT"),
    "two columns named 'n'": sales(degenerates=["n"]),
    "Did you mean 'd_versions'": sales(role("d_version", "k")),
    "both skips and forces": sales(role("d_x", "k", forceDimensionLookup=True, **SKIP)),
    "only a lookup knows the keys": sales(role("d_versions", "k", **SKIP)),
    "also skips its lookup": sales(role("d_x", "k", "sold", **SKIP, **DATE_KEY)),
    "is a date key, but 'a' is": sales(role("d_x", "k", "a", **DATE_KEY)),
    "'d_text' is no number": sales(role("d_text", "k", "sold", **DATE_KEY)),
    "reads 'sold' as date": sales(role("d_x", "k", "sold")),
    "not filled from a fact": sales(junk_dimension_roles=JUNK_ROLE),
    "not its one write mode": sales(mode="upsert"),
    "merges on 'day'": sales(mode="merge key: [day]"),
    "which is only reserved": sales(load_strategy={"strategy": "INITIAL_LOAD"}),
    "names no baseline column": sales(**incremental(None)),
    "which the table does not store": sales(**incremental("sold")),
    "Choose a time or a number": sales(degenerates=["a"], **incremental("a")),
    "replace would delete older rows": sales(
        **incremental(None, baseline_kind="SENTINEL", sentinel_timestamp="2024-01-01")
    ),
}
WARNINGS = {
    "states no grain": sales(grain=None),
    "takes the current version": sales(role("d_versions", "k")),
    "copies the natural key id in place of n": sales(role("d_copied", "k", **SKIP)),
    "is stored as d_x_key": sales(role("d_x", None)),
    "never uses DM_LOAD_FROM": sales(degenerates=["sold"], **incremental("sold")),
    "has no surrogate key": dimension(
        "d_y", ["id"], SQL, scdType="TYPE2", surrogateKeyStrategy="NONE"
    ),
    "every version of a history": dimension(
        "d_y", ["id"], "SELECT id, x_to_ts FROM (SELECT 1 id, 2 x_to_ts) h", scdType="TYPE2"
    ),
    "Hop would not find": junk("d_y", ["a"], SQL),
    "overlap": bands((None, 5), (4, None)),
    "no value falls in band": bands((5, 5)),
}


def test_a_sound_model_has_no_findings(duck):
    duck.model(MODEL, *DIMENSIONS, sales(), bands((None, 5), (5, None)))
    assert duck.check(MODEL) == []


@pytest.mark.parametrize("problem", ERRORS)
def test_errors(duck, problem):
    duck.model(MODEL, *DIMENSIONS, ERRORS[problem])
    assert problem in said(duck.check(MODEL), errors=True)
    # With the check off, the model loads or fails with a message. It never ends in a traceback.
    with suppress(RunFailed):
        duck.update(MODEL, settings={"abort_on_model_check_failures": False})


@pytest.mark.parametrize("problem", WARNINGS)
def test_warnings(duck, problem):
    duck.model(MODEL, *DIMENSIONS, WARNINGS[problem])
    findings = duck.check(MODEL)
    assert problem in said(findings, errors=False)
    assert said(findings, errors=True) == ""


def test_files_that_alias_each_other_are_refused(duck):
    duck.model(MODEL, DIMENSIONS[0], alias("far", "d_text", "other.hdm"))
    duck.model("other.hdm", DIMENSIONS[3], alias("back", "d_x", MODEL))
    assert "refer to each other" in said(duck.check(MODEL), errors=True)


LATEST = "(SELECT MAX(load_date) FROM sat_x m WHERE m.x_hk = s.x_hk)"
RANKED = "SELECT *, ROW_NUMBER() OVER (PARTITION BY x_hk ORDER BY load_date DESC) AS r FROM sat_x"


@pytest.mark.parametrize(
    ("rows", "inflates"),
    [
        ("hub_x h JOIN sat_x s USING (x_hk)", True),
        ("hub_x h JOIN sat_x s USING (x_hk) WHERE h.load_date > '2024-01-01'", True),
        ("hub_x h JOIN (SELECT x_hk, n, load_date FROM sat_x) s USING (x_hk)", True),
        ("hub_x h JOIN sat_x s USING (x_hk) ORDER BY s.load_date", True),
        (f"hub_x h JOIN sat_x s ON s.x_hk = h.x_hk AND s.load_date = {LATEST}", False),
        (f"hub_x h JOIN ({RANKED}) s ON s.x_hk = h.x_hk AND r = 1", False),
        (
            "hub_x h JOIN (SELECT DISTINCT ON (x_hk) * FROM sat_x ORDER BY x_hk, load_date DESC) s "
            "USING (x_hk)",
            False,
        ),
    ],
)
def test_joining_a_satellite_without_choosing_a_version_is_a_warning(duck, rows, inflates):
    duck.model("raw.hdv", hop.hub("hub_x", ["id"], []), hop.satellite("sat_x", "hub_x", "", ["n"]))
    duck.model(MODEL, DIMENSIONS[0], sales(sql=f"SELECT id, n FROM {rows}", mode=None))
    warnings = said(duck.check(MODEL), errors=False)
    assert ("joins the satellite sat_x without choosing" in warnings) == inflates


@pytest.mark.parametrize(
    ("columns", "elements", "is_unordered"),
    [
        ("id, n", {}, True),
        ("id, n, s.load_date", {}, True),
        ("id, n, s.load_date AS load_dt", {}, False),
        ("id, n, s.load_date", {"effectiveDateSourceField": "load_date"}, False),
    ],
)
def test_a_dimension_over_all_of_a_satellite_needs_an_order(duck, columns, elements, is_unordered):
    duck.model("raw.hdv", hop.hub("hub_x", ["id"], []), hop.satellite("sat_x", "hub_x", "", ["n"]))
    sql = f"SELECT {columns} FROM hub_x h JOIN sat_x s USING (x_hk)"
    duck.model(MODEL, dimension("d_y", ["id"], sql, attributes={"n": "TYPE2"}, **elements))
    warnings = said(duck.check(MODEL), errors=False)
    assert ("reads every row of the satellite sat_x" in warnings) == is_unordered
