"""A workflow's harvest, schema gate and quality actions, as the settings of its update."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.formats.hop.pipeline import enabled_hops
from vaultflow.core.model.base import Finding, warning
from vaultflow.core.model.settings import FailureSeverity, QualityGate

HARVEST, VALIDATE = "HARVEST_SOURCE_METADATA", "VALIDATE_RESOURCE_DEFINITIONS"
MEASURE, EVALUATE = "MEASURE_DATA_QUALITY", "EVALUATE_QUALITY_GATE"

_MODES = {
    "LIVE_SOURCE": "live",
    "HARVEST_RUN": "harvest",
    "WORKING_VS_VERSION": "working",
    "VERSION_VS_VERSION": "versions",
}
_STRICTEST_FIRST = ("FAIL_ON_WARNINGS", "FAIL_ON_BLOCKING", "ALERT_ONLY", "WARN_ONLY")
_GROUP = "resourceDefinitionGroup"
_OWN_HARVEST = "${DV_SCHEMA_HARVEST_RUN_ID}"
_HARVEST_VARIABLES = {
    "historyDatabase": "SCHEMA_HARVEST_DATABASE",
    "historySchema": "SCHEMA_HARVEST_SCHEMA",
}
_HARVEST_APART = "For that, run the deployment harvest-source-metadata."
_VALIDATE_APART = "For that, run the deployment validate-resource-definitions before the update."


def following(workflow: Element, starts: set[str]) -> set[str]:
    """These actions, and those that enabled hops lead to from them."""
    reached, hops = set(starts), enabled_hops(workflow, "hops/hop")
    while more := {end for start, end in hops if start in reached} - reached:
        reached |= more
    return reached


@dataclass
class Gates:
    """What the actions before and after one update add to its deployment."""

    workflow: Element
    update: Element
    # The update's group. None for an update of one model.
    group: str | None
    notes: list[Finding]
    settings: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    # The names of the actions that have become settings, or notes of their own.
    taken: set[str] = field(default_factory=set)

    def read(self, running: list[Element]) -> "Gates":
        actions = _of_kind(running, HARVEST, VALIDATE, MEASURE, EVALUATE)
        actions = [action for action in actions if self._is_for_it(action, running)]
        before = [action for action in actions if self._leads_to(action, self.update)]
        after = [a for a in actions if self._leads_to(self.update, a) and a not in before]
        for action in _of_kind(before, HARVEST):
            self._harvest(action)
        if severities := [s for a in _of_kind(before, VALIDATE) for s in self._schema_gate(a)]:
            self.settings["schema_gate"] = min(severities, key=_STRICTEST_FIRST.index)
        self._quality(_of_kind(before, MEASURE, EVALUATE), _of_kind(after, MEASURE, EVALUATE))
        self.taken = {a.text("name") for a in (*before, *_of_kind(after, MEASURE, EVALUATE))}
        return self

    def _is_for_it(self, action: Element, running: list[Element]) -> bool:
        """Unless it names another group. A gate judges what was measured last."""
        # A variable without a value costs the update this action, and not its deployment.
        named = replace(action.variables, partial=True).expand(action.text(_GROUP))
        if named or action.text("type") != EVALUATE:
            return not (named and self.group) or named == self.group
        earlier = [own for own in _of_kind(running, MEASURE) if self._leads_to(own, action)]
        last = [own for own in earlier if not any(self._leads_to(own, o) for o in earlier)]
        return not last or any(self._is_for_it(own, running) for own in last)

    def _leads_to(self, action: Element, other: Element) -> bool:
        start, end = action.text("name"), other.text("name")
        return start != end and end in following(self.workflow, {start})

    def _harvest(self, action: Element) -> None:
        self.settings["harvest_sources"] = True
        for option, variable in _HARVEST_VARIABLES.items():
            if (text := action.text(option)) and variable not in text:
                self.variables[variable] = text
        if action.text("baselineMode").upper() == "CATALOG_VERSION":
            self._leave_out(action, "baselineVersionTag", _HARVEST_APART)
        for option in ("recordSourceGroupFilter", "connectionNameFilter"):
            if action.text(option):
                self._leave_out(
                    action, option, "The update harvests all the sources that it reads."
                )
        if action.flag("failOnDiscoveryErrors"):
            remedy = "schema_gate stops an update whose source cannot be described."
            self._leave_out(action, "failOnDiscoveryErrors", remedy)
        if action.text("reportOutputPath"):
            remedy = "For a file, run `vaultflow catalog harvest --report FILE`."
            self._leave_out(action, "reportOutputPath", remedy)

    def _schema_gate(self, action: Element) -> Iterator[str]:
        """Its failure severity, if it compares the live sources, as the setting does."""
        mode = action.code("compareMode", _MODES, "live")
        if mode in ("working", "versions"):
            problem = f"{_title(action)} is left out: schema_gate does not compare catalog versions"
            remedy = (
                f"Run `vaultflow catalog validate --mode {mode}` before the update, with the tags "
                "that `vaultflow catalog tag` gives the new project."
            )
            self.notes.append(warning(action.at, problem, remedy))
            return
        if mode == "live":
            for option in ("targetCatalogVersion", "baselineCatalogVersion"):
                if action.text(option):
                    self._leave_out(
                        action, option, f"It compares with the feeds. {_VALIDATE_APART}"
                    )
        elif action.text("harvestRunId", _OWN_HARVEST) != _OWN_HARVEST:
            self._leave_out(action, "harvestRunId", _VALIDATE_APART)
        elif "harvest_sources" not in self.settings:
            problem = f"{_title(action)} now compares the live sources, and not the latest harvest"
            self.notes.append(warning(action.at, problem, _VALIDATE_APART))
        if action.flag("checkTargetDatabases"):
            remedy = "To stop an update whose tables need DDL, set fail_if_ddl_needed."
            self._leave_out(action, "checkTargetDatabases", remedy)
        if action.text("reportOutputPath"):
            remedy = "For a file, run `vaultflow catalog validate --report FILE`."
            self._leave_out(action, "reportOutputPath", remedy)
        severity = _code(action, "failureSeverity", FailureSeverity)
        if severity == "FAIL_ON_BLOCKING" and action.flag("failOnWarnings"):
            severity = "FAIL_ON_WARNINGS"
        yield "WARN_ONLY" if self._is_passed_anyway(action) else severity

    def _quality(self, before: list[Element], after: list[Element]) -> None:
        """One setting judges feeds and tables alike. A gate before the update decides it."""
        for action in (*before, *after):
            self._note_how_it_measures(action)
        early, late = self._dispositions(before), self._dispositions(after)
        # A measurement without a gate must not switch off the gate after the update.
        is_gated_late = _of_kind(after, EVALUATE) and not _of_kind(before, EVALUATE)
        if not (deciding := late if is_gated_late else early or late):
            return
        chosen = min((mode for _, mode in deciding), key=_STRICTEST_FIRST.index)
        if chosen != "FAIL_ON_BLOCKING":
            self.settings["quality_gate"] = chosen
        for action, mode in (*early, *late):
            if mode != chosen:
                problem = f"{_title(action)} is {mode}, but quality_gate is {chosen} for all tests"
                self.notes.append(warning(action.at, problem, _instead_of(mode, chosen)))

    def _dispositions(self, actions: list[Element]) -> list[tuple[Element, str]]:
        """A measurement without a gate stops nothing, and neither does a gate that is passed."""
        if not (gates := _of_kind(actions, EVALUATE)):
            return [(action, "ALERT_ONLY") for action in actions]
        modes = ((gate, _code(gate, "dispositionMode", QualityGate)) for gate in gates)
        return [(gate, "ALERT_ONLY" if self._is_passed_anyway(gate) else m) for gate, m in modes]

    def _note_how_it_measures(self, action: Element) -> None:
        if action.text("evaluationMode").upper() == "SAMPLE":
            remedy = "Every row is tested. To test fewer, give a test a `where`."
            self._leave_out(action, "sampleLimit", remedy)
        if action.text("ruleSetName"):
            remedy = (
                "Bind that set on the records and convert again, or write its rules as `tests`."
            )
            self._leave_out(action, "ruleSetName", remedy)
        keeps_rows = action.flag("persistHistory") or "ops_table" in action.text("alertSinks")
        if keeps_rows and not self.update.text("executionMetricsProfile"):
            problem = f"{_title(action)} fills the quality tables only with a metrics profile"
            remedy = "Name one in the deployment's setting execution_metrics_profile."
            self.notes.append(warning(action.at, problem, remedy))

    def _is_passed_anyway(self, gate: Element) -> bool:
        """Whether the workflow goes on to the update when the gate fails."""
        after_failure = {
            hop.text("to")
            for hop in self.workflow.all("hops/hop")
            if hop.text("from") == gate.text("name") and hop.flag("enabled", True)
            if hop.flag("unconditional") or not hop.flag("evaluation", True)
        }
        return self.update.text("name") in following(self.workflow, after_failure)

    def _leave_out(self, action: Element, option: str, remedy: str) -> None:
        problem = f"the {option} of {_title(action)} is left out"
        self.notes.append(warning(action.place_of(option), problem, remedy))


def _of_kind(actions: list[Element], *kinds: str) -> list[Element]:
    return [action for action in actions if action.text("type") in kinds]


def _title(action: Element) -> str:
    return f"action '{action.text('name')}'"


def _code(action: Element, option: str, words: Any) -> str:
    return action.code(option, {word: word for word in get_args(words)}, "FAIL_ON_BLOCKING")


def _instead_of(mode: str, chosen: str) -> str:
    if _STRICTEST_FIRST.index(mode) < _STRICTEST_FIRST.index(chosen):
        return f"Set quality_gate to {mode}, and give `severity: info` to the tests that only tell."
    severity = "info" if chosen == "FAIL_ON_WARNINGS" else "warn"
    return f"Give `severity: {severity}` to those of its tests that must not stop a load."
