"""The two sides of a comparison: records, versions or live sources."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultflow.core.actions.scope import Scope
from vaultflow.core.catalog.discovery import UNAVAILABLE, Discovery, NoLayout
from vaultflow.core.catalog.shapes import Difference, Shape, differences, recorded_shape
from vaultflow.core.catalog.subjects import Subject
from vaultflow.core.catalog.versions import Snapshot
from vaultflow.core.model.base import VaultflowError

NO_BASELINE, NO_CONTRACT = "BASELINE_CONTRACT_MISSING", "WORKING_CONTRACT_MISSING"


class Comparison(NamedTuple):
    subject: Subject
    expected: Shape | NoLayout
    actual: Shape | NoLayout

    @property
    def fault(self) -> NoLayout | None:
        faults = (side for side in (self.actual, self.expected) if isinstance(side, NoLayout))
        return next(faults, None)

    def differences(self) -> Iterator[Difference]:
        """What a load reads must not go or change."""
        if isinstance(self.expected, NoLayout) or isinstance(self.actual, NoLayout):
            return
        group = self.subject.scope.group
        detailed = group is None or group.detailed_types
        for found in differences(self.expected, self.actual, detailed=detailed):
            of_field = found.kind in ("FIELD_REMOVED", "FIELD_TYPE_CHANGED")
            if of_field and self.subject.is_mapped(found.field):
                kind = "MAPPING_BROKEN" if found.kind == "FIELD_REMOVED" else found.kind
                found = found._replace(kind=kind, level="BLOCKING")
            yield found


def with_live(
    scope: Scope, sources: Sequence[Subject], version: Snapshot | None = None
) -> list[Comparison]:
    discovery, missing = Discovery(scope.run.connections), NO_BASELINE if version else UNAVAILABLE
    return [
        Comparison(
            subject, _recorded(subject, version, missing, live=True), discovery.shape(subject)
        )
        for subject in sources
    ]


def with_shape(subject: Subject, actual: Shape | NoLayout) -> Comparison:
    """The working catalog against a layout that was found earlier."""
    return Comparison(subject, _recorded(subject, None, UNAVAILABLE, live=True), actual)


def between(
    sources: Sequence[Subject], old: Snapshot, new: Snapshot | None = None
) -> list[Comparison]:
    return [
        Comparison(
            subject,
            _recorded(subject, old, NO_BASELINE, live=False),
            _recorded(subject, new, NO_CONTRACT, live=False),
        )
        for subject in sources
    ]


def _recorded(
    subject: Subject, version: Snapshot | None, kind: str, *, live: bool
) -> Shape | NoLayout:
    """In a version, or else in the working catalog."""
    try:
        file = version.file(subject) if version else subject.file
        if version is None or file.is_file():
            return recorded_shape(file, subject.scope.run.project.home, live=live)
        return NoLayout(kind, f"version '{version.tag}' has no record {subject.key}")
    except VaultflowError as failure:
        return NoLayout(kind, subject.scope.run.mask(str(failure.finding.but(remedy=""))))
