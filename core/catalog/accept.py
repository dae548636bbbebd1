"""Accepting a source's changes into its feed's file or catalog record."""

from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.actions.scope import Scope
from vaultflow.core.catalog.comparisons import with_live, with_shape
from vaultflow.core.catalog.harvest import harvested
from vaultflow.core.catalog.harvest_store import HarvestStore
from vaultflow.core.catalog.proposals import Decision, FeedChange, Proposal
from vaultflow.core.catalog.shapes import Difference, Shape
from vaultflow.core.catalog.subjects import Subject, subjects
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.run.state import Run

LATEST = "latest"


class AcceptResult(ActionResult):
    feed: str
    file: str
    # Whether the file was changed.
    written: bool
    changes: tuple[FeedChange, ...]

    def decided(self, decision: Decision) -> list[FeedChange]:
        return [change for change in self.changes if change.decision == decision]

    @property
    def headline(self) -> str:
        if not self.changes:
            return f"Feed {self.feed} has nothing to accept"
        accepted = f"{len(self.decided('accepted'))} of {len(self.changes)} changes"
        if self.written:
            return f"Feed {self.feed} has accepted {accepted}, in {self.file}"
        return f"Feed {self.feed} is unchanged, and could accept {accepted}"

    def sections(self) -> Sections:
        titles: dict[Decision, str] = {
            "accepted": "Accepted" if self.written else "Acceptable",
            "left": "Left as it is",
            "refused": "Refused",
        }
        return {
            title: [
                {"where": own.field or "primary key", "what": own.change, "meaning": own.meaning}
                for own in self.decided(decision)
            ]
            for decision, title in titles.items()
        }


def accept_changes(
    run: Run,
    feed: str = "",
    fields: list[str] | None = None,
    keys: bool = False,
    dry_run: bool = False,
    harvest_run_id: str | None = None,
    history_database: str | None = None,
    history_schema: str | None = None,
) -> AcceptResult:
    """Write a source's changes, such as a new column, into its feed. One refusal stops them all.

    Args:
        feed: The feed's name. It must be given.
        fields: Only these, even if their type is narrower or of another kind.
        keys: Take the primary and foreign keys, and of the fields only those that are named.
        dry_run: Only show the changes.
        harvest_run_id: Take what this harvest has found, or `latest`. Default: the source now.
        history_database: The connection that keeps harvests. Default: OPS, or else files.
        history_schema: Its schema.
    """
    scope = Scope.opened(run)
    subject = _subject(scope, run.project.variables.expand(feed))
    assert subject.feed is not None
    if harvest_run_id:
        store = HarvestStore(run, scope.name, history_database, history_schema)
        actual, differences = _harvested(subject, store, harvest_run_id)
    else:
        actual, differences = _live(subject)
    proposal = Proposal(subject, subject.feed, actual, fields or (), keys=keys)
    known = {name for own in subject.feed.fields for name in (own.name, own.column)}
    known.update(own.name.strip() for own in actual.fields)
    for name in fields or ():
        if name.lower() not in map(str.lower, known):
            problem = f"neither feed '{subject.name}' nor its source has a field '{name}'"
            raise VaultflowError(problem, choices(name, known, "fields"))
    changes = tuple(proposal.judged(differences))
    result = AcceptResult(
        group=scope.name, feed=subject.name, file=str(subject.file), written=False, changes=changes
    )
    if refused := result.decided("refused"):
        lines = "".join(f"\n  {own.field or 'primary key'}: {own.meaning}" for own in refused)
        others = "\n  To accept only other changes, name them with --field."
        failure = f"feed '{subject.name}' cannot take these changes:{lines}"
        return result.but(failure=failure + (others if result.decided("accepted") else ""))
    if not result.decided("accepted"):
        return result
    content = proposal.amendment.applied_to(subject.file)
    if not dry_run:
        write_files({subject.file: content})
    return result.but(written=not dry_run)


def _subject(scope: Scope, name: str) -> Subject:
    """By its name, or where two catalog folders have that name, by its key in a harvest."""
    sources = subjects(scope)
    found = [subject for subject in sources if name in (subject.name, subject.key)]
    if not found:
        problem = f"no table of group '{scope.name}' reads a feed '{name}'"
        remedy = choices(name, {subject.name for subject in sources}, "feeds")
        raise VaultflowError(problem if name else "no feed is named", remedy)
    if len(found) > 1:
        remedy = f"Name one of: {', '.join(subject.key for subject in found)}."
        raise VaultflowError(f"group '{scope.name}' reads several feeds named '{name}'", remedy)
    if broken := found[0].problem:
        raise VaultflowError(scope.run.mask(broken.problem), broken.remedy, broken.at)
    return found[0]


def _live(subject: Subject) -> tuple[Shape, list[Difference]]:
    (now,) = with_live(subject.scope, [subject])
    if now.fault:
        problem = f"the source of feed '{subject.name}' cannot be compared: {now.fault.message}"
        raise VaultflowError(
            problem, f"Correct that, or take a harvest with --harvest-id {LATEST}."
        )
    assert isinstance(now.actual, Shape)
    return now.actual, list(now.differences())


def _harvested(
    subject: Subject, store: HarvestStore, run_id: str
) -> tuple[Shape, list[Difference]]:
    """Those that the harvest saw and that still hold, so that it undoes no later edit."""
    run_id = store.run.project.variables.expand(run_id)
    (then,) = harvested(store.load(None if run_id == LATEST else run_id), [subject])
    now = with_shape(subject, then.actual)
    if fault := then.fault or now.fault:
        problem = f"the harvest has no layout of feed '{subject.name}': {fault.message}"
        raise VaultflowError(problem, "Run `vaultflow catalog harvest` again.")
    assert isinstance(now.actual, Shape)
    seen = {found.issue_id for found in then.differences()}
    return now.actual, [found for found in now.differences() if found.issue_id in seen]
