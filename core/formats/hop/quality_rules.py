"""The data quality rules that a catalog record binds, as data tests."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.model import data_tests as dt
from vaultflow.core.model.base import Share, VaultflowError, choices
from vaultflow.core.model.variables import Variables

RULE_SETS = "data-quality-rule-set"
# In an assertion's SQL, the record's own table.
OWN_TABLE = "${schemaTable}"

# Says where an assertion runs, and fills in OWN_TABLE.
Placing = Callable[[dt.Assertion], dt.Assertion]

_SEVERITIES: dict[str, dt.Consequence] = {"BLOCKING": "error", "WARNING": "warn", "INFO": "info"}
_TRUTHS = {"true": True, "Y": True, "yes": True, "false": False, "N": False, "no": False}
_MATCH_MODES: dict[str, Any] = {"FULL": "whole", "FIND": "anywhere", "PARTIAL": "anywhere"}
_EXPECTATIONS: dict[str, Any] = {
    "ZERO_ROWS": "no_rows",
    "ONE_ROW_TRUE": "true",
    "SCALAR_EQ": "value",
}
_USUAL_TIMEOUT = 60
# By Hop's type: the key of the rule. One that starts with MIN_ or MAX_ has only that end.
_RULES = {
    "NOT_NULL": "not_null",
    "NOT_EMPTY_STRING": "not_empty",
    "ALLOWED_VALUES": "accepted_values",
    "RANGE": "range",
    "REGEX": "pattern",
    "NULL_RATIO_MAX": "null_share",
    "SQL_ASSERTION": "sql",
    "MIN_ROW_COUNT": "row_count",
    "MAX_ROW_COUNT": "row_count",
    "MIN_DISTINCT": "distinct",
    "MAX_DISTINCT": "distinct",
    "MIN_LENGTH": "length",
    "MAX_LENGTH": "length",
}


def bound_tests(record: Element, home: HopHome, place: Placing) -> tuple[dt.DataTest, ...]:
    """A rule that is bound twice for one field counts once, with its first binding's severity."""
    tests: dict[object, dt.DataTest] = {}
    for binding in record.all("qualityRules"):
        if not _is_enabled(binding, "a binding of qualityRules"):
            continue
        for rule in _bound_rules(binding, home):
            label = rule.text("name") or rule.text("id") or rule.text("type")
            if not _is_enabled(rule, f"the rule '{label}'"):
                continue
            try:
                test = _test(rule, binding, place)
            except VaultflowError as failure:
                problem = f"the rule '{label}' of {record.file.stem} cannot run: {failure.problem}"
                raise VaultflowError(problem, failure.remedy, failure.at or rule.at) from None
            # An id alone will not do: a rule that was copied and changed may have kept it.
            meant = test.but(name="", severity="error")
            tests.setdefault((label, rule.text("id"), meant), test)
    return tuple(tests.values())


def hop_rule_type(test: dt.DataTest) -> str:
    """Hop's type for a test, or the key of its rule where Hop has no such type."""
    types = [name for name, key in _RULES.items() if key == test.rule]
    if len(types) == 2:
        rule = getattr(test, test.rule)
        stated = [key for key, value in vars(rule).items() if key != "field" and value is not None]
        types = [name for name in types if stated == [name[:3].lower()]]
    return types[0] if types else test.rule.upper()


def _is_enabled(item: Element, what: str) -> bool:
    """Only a plain no turns a rule off, so that no slip of the pen does."""
    try:
        if not isinstance(item.node, dict):
            raise VaultflowError("it is not a JSON object", "Put its keys between { and }.")
        return item.code("enabled", _TRUTHS, True)
    except VaultflowError as failure:
        problem = f"{what} cannot be read: {failure.problem}"
        raise VaultflowError(problem, failure.remedy, item.at) from None


def _bound_rules(binding: Element, home: HopHome) -> Iterator[Element]:
    if inline := binding.first("inlineRule"):
        yield inline
        return
    if not (name := binding.text("ruleSetName")):
        problem = "a binding of qualityRules has neither a ruleSetName nor an inlineRule"
        raise VaultflowError(problem, "Give it one, or remove it.", binding.at)
    rule_set = home.require(RULE_SETS, name, "data quality rule set", binding.at)
    rules = rule_set.all("rule") + rule_set.all("rules")
    if not (wanted := binding.text("ruleId")):
        yield from rules
        return
    found = [rule for rule in rules if rule.text("id") == wanted]
    if not found:
        problem = f"the data quality rule set '{name}' has no rule '{wanted}'"
        known = filter(None, (rule.text("id") for rule in rules))
        raise VaultflowError(problem, choices(wanted, known, "rules"), binding.at)
    if len(found) > 1:
        problem = f"the data quality rule set '{name}' has {len(found)} rules '{wanted}'"
        raise VaultflowError(problem, "Give each an id of its own.", rule_set.at)
    yield found[0]


def _test(rule: Element, binding: Element, place: Placing) -> dt.DataTest:
    # Hop expands no variable in a number or a code, so none is lost when a rule is converted.
    rule = replace(rule, variables=Variables(partial=True))
    rule.required("type", "it")
    kind = rule.code("type", {name: name for name in _RULES}, "")
    key, parameters = _RULES[kind], rule.child("parameters")
    name, field = rule.text("name") or rule.text("id"), rule.text("fieldName")
    if key not in ("row_count", "sql"):
        if (other := binding.text("fieldNameOverride", field)) != field:
            name, field = name and f"{name} ({other})", other
        if not field:
            remedy = "Fill in its fieldName, or the binding's fieldNameOverride."
            raise VaultflowError("it names no field", remedy)
    severity = rule.code("severity", _SEVERITIES, _SEVERITIES["BLOCKING"])
    found = place(_assertion(parameters)) if key == "sql" else _rule(kind, field, parameters)
    return dt.DataTest(
        name=name,
        severity=binding.code("severityOverride", _SEVERITIES, severity),
        at=rule.at,
        **{key: found},
    )


def _rule(kind: str, field: str, parameters: Element) -> Any:
    allow_null = parameters.code("nullAllowed", _TRUTHS, True)
    match kind:
        case "NOT_NULL":
            return (field,)
        case "NOT_EMPTY_STRING":
            return dt.NotEmpty(field=field, trim=parameters.code("trim", _TRUTHS, False))
        case "ALLOWED_VALUES":
            return dt.AcceptedValues(field=field, values=_values(parameters), allow_null=allow_null)
        case "RANGE":
            low, high = parameters.optional("min"), parameters.optional("max")
            if low is None and high is None:
                raise VaultflowError("it has neither a min nor a max", "Fill in one of them.")
            return dt.Range(field=field, min=low, max=high)
        case "REGEX":
            if not (regex := parameters.raw("pattern")):
                raise VaultflowError("it has no pattern", "Fill in its pattern.")
            return dt.Pattern(
                field=field,
                regex=regex,
                match=parameters.code("matchMode", _MATCH_MODES, "whole"),
                ignore_case=not parameters.code("caseSensitive", _TRUTHS, True),
                allow_null=allow_null,
            )
        case "NULL_RATIO_MAX":
            parameters.required("maxRatio", "it")
            share = parameters.parsed("maxRatio", _share, "a number from 0 to 1")
            return dt.NullShare(field=field, max=Share(share or 0))
        case "MIN_ROW_COUNT":
            return dt.RowCount(min=_count(parameters, "min", usual=1))
        case "MAX_ROW_COUNT":
            return dt.RowCount(max=_count(parameters, "max"))
        case _:
            end, _, measure = kind.lower().partition("_")
            between = dt.Distinct if measure == "distinct" else dt.Length
            return between(field=field, **{end: _count(parameters, end)})


def _values(parameters: Element) -> tuple[str, ...]:
    """Hop also splits at a semicolon or a bar."""
    listed = map(str.strip, re.split(r"[,;|]", ",".join(parameters.texts("values"))))
    if not (values := tuple(dict.fromkeys(filter(None, listed)))):
        raise VaultflowError("it has no values", "List them, between commas.")
    return values


def _assertion(parameters: Element) -> dt.Assertion:
    expect, value = parameters.code("expect", _EXPECTATIONS, "no_rows"), None
    if expect == "value" and (value := parameters.raw("expectValue")) is None:
        raise VaultflowError("it expects SCALAR_EQ, but has no expectValue", "Fill that in.")
    return dt.Assertion(
        query=parameters.required("sql", "it").removesuffix(";").rstrip(),
        expect=expect,
        value=value,
        timeout=_count(parameters, "queryTimeoutSeconds", usual=_USUAL_TIMEOUT) or None,
    )


def _count(parameters: Element, key: str, usual: int | None = None) -> int:
    if usual is not None and not parameters.text(key):
        return usual
    text = parameters.required(key, "it")
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise VaultflowError(f"{key} is '{text}', which is not a count", "Write 0 or more.")
    return int(text)


def _share(text: str) -> float:
    if not 0 <= Decimal(text) <= 1:
        raise ValueError(text)
    return float(text)
