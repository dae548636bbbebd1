"""What every part of the Model shares: frozen values, locations, findings and the error type."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, ClassVar, NewType, Self, cast

from pydantic import BaseModel, ConfigDict, Field

# A part of a whole, from 0 to 1.
Share = NewType("Share", Annotated[float, Field(ge=0, le=1)])
# For a key that is left out: its value, from the keys before it, and that rule in words.
Default = tuple[Callable[[Mapping[str, Any]], Any], str]


@dataclass(frozen=True)
class Form:
    """How a person writes a value in YAML. A subclass adds to the forms of its bases."""

    # The key that a bare text or list stands for.
    short: str = ""
    usual: Mapping[str, Default] = field(default_factory=dict)
    # The keys that a generated file states even when they have their usual values.
    stated: tuple[str, ...] = ()
    # Where one other class may stand in its place: the keys that tell it, in place of a `kind`.
    told_by: tuple[str, ...] = ()
    # Of several kinds: the keys that together make its `kind` needless.
    implied_by: tuple[str, ...] = ()


class Value(BaseModel):
    """A field's docstring is its description in the JSON Schema and the YAML reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
    form: ClassVar[Form] = Form()

    def but(self, **changes: Any) -> Self:
        """A changed copy, without what `cached_property` remembered about this one."""
        fields = {name: self.__dict__[name] for name in type(self).model_fields}
        return cast(Self, self.model_construct(**fields | changes))


@dataclass(frozen=True)
class ExpandedOnUse:
    """Marks a field whose variables are expanded by the code that uses it, not with its model."""


# A text, such as SQL, that keeps its variables when its model is opened.
Late = Annotated[str, ExpandedOnUse()]


@dataclass(frozen=True)
class AddedLater:
    """Marks a field that stored ledgers do not know. While it has its default, stamps omit it."""


@dataclass(frozen=True)
class ForPeople:
    """Marks a field that no row depends on, so stamps always omit it."""


# They are taken as written, so that no variable's value, which may be a secret, gets into one.
Description = Annotated[str, ForPeople(), ExpandedOnUse(), Field(repr=False)]
Descriptions = Annotated[dict[str, str], ForPeople(), ExpandedOnUse(), Field(repr=False)]


@dataclass(frozen=True)
class ForAll:
    """Marks a mapping whose key "" stands for all others. YAML may give just that one's value."""


def spelled(path: Path) -> str:
    """A path that stands for an object on S3 has lost one of the slashes in its URL."""
    return f"s3://{Path(*path.parts[1:]).as_posix()}" if path.parts[:1] == ("s3:",) else str(path)


class Location(Value):
    file: Path
    line: int | None = None

    def __str__(self) -> str:
        return f"{spelled(self.file)}:{self.line}" if self.line else spelled(self.file)


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Finding(Value):
    """Where, what, and what to do."""

    severity: Severity
    problem: str
    remedy: str = ""
    at: Location | None = None

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    def __str__(self) -> str:
        text = f"{self.at}: {self.problem}" if self.at else self.problem
        return f"{text}\n  {self.remedy}" if self.remedy else text


def error(at: Location | None, problem: str, remedy: str = "") -> Finding:
    return Finding(severity=Severity.ERROR, at=at, problem=problem, remedy=remedy)


def warning(at: Location | None, problem: str, remedy: str = "") -> Finding:
    return Finding(severity=Severity.WARNING, at=at, problem=problem, remedy=remedy)


class VaultflowError(Exception):
    """A fault that the user can mend. It is shown without a traceback."""

    # Whether it may pass by itself, as a deadlock or a dropped connection does.
    transient = False

    def __init__(self, problem: str, remedy: str = "", at: Location | None = None) -> None:
        super().__init__(problem, remedy, at)
        self.problem, self.remedy, self.at = problem, remedy, at

    def as_transient(self, transient: bool = True) -> Self:
        self.transient = transient
        return self

    @property
    def finding(self) -> Finding:
        return error(self.at, self.problem, self.remedy)

    def __str__(self) -> str:
        return str(self.finding)


def choices(name: str, known: Iterable[str], what: str = "names") -> str:
    """Word the remedy for a name that is not among `known`."""
    names = sorted(set(known))
    by_lower = {known_name.lower(): known_name for known_name in names}
    if close := get_close_matches(name.lower(), by_lower, n=1, cutoff=0.75):
        return f"Did you mean '{by_lower[close[0]]}'?"
    if not names:
        return f"There are no {what}; add one."
    shown = names if len(names) <= 20 else [*names[:20], "..."]
    return f"Use one of these {what}: {', '.join(shown)}"


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def repeated(names: Iterable[str]) -> list[str]:
    """The names that occur more than once, in any letter case."""
    seen: set[str] = set()
    again: dict[str, str] = {}
    for name in names:
        if name.lower() in seen:
            again.setdefault(name.lower(), name)
        seen.add(name.lower())
    return list(again.values())
