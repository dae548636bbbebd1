"""The date generator: one row per day, with fields that masks describe."""

import re
from calendar import monthrange
from collections.abc import Callable, Collection
from datetime import MAXYEAR, MINYEAR, date, datetime, time, timedelta
from typing import TYPE_CHECKING, Annotated, Any

from vaultflow.core.model.base import AddedLater, Form, Late, Value, VaultflowError, choices
from vaultflow.core.model.feeds import GeneratedSource, QuerySource, Source
from vaultflow.core.model.types import FLOAT, DataType, Kind, SqlType

if TYPE_CHECKING:
    from babel import Locale

MAX_DAYS = 400_000

Rule = Callable[[date], Any]

_PATTERN_PART = re.compile(r"'((?:[^']|'')*)'|([A-Za-z])\2*|[^A-Za-z']+|'")
_WIDTHS: dict[int, Any] = {3: "abbreviated", 4: "wide", 5: "narrow"}
_PERIODS: dict[str, Callable[[date], int]] = {
    "day": date.toordinal,
    "week": lambda day: (day.toordinal() - 1) // 7,  # Day 1 was a Monday.
    "month": lambda day: day.year * 12 + day.month,
    "quarter": lambda day: day.year * 4 + _quarter(day),
    "year": lambda day: day.year,
}


class DateField(Value):
    name: str
    """The name of the field."""
    type: DataType = DataType(kind=Kind.STRING)
    """The type of its values."""
    mask: str = ""
    """What it shows of a day: a Java pattern such as `yyyyMMdd`, or a name such as
    `@fiscal_year`."""
    locale: str = "en_US"
    """The locale that gives the names of months and days, and the numbers of weeks."""

    @property
    def is_now(self) -> bool:
        unmasked = not self.mask and self.type.kind is Kind.TIMESTAMP
        return unmasked or self.mask.lower() in ("@now", "@load_ts")


def _whole(name: str, mask: str, digits: int = 9) -> DateField:
    return DateField(name=name, type=DataType(kind=Kind.INTEGER, length=digits), mask=mask)


def usual_fields() -> tuple[DateField, ...]:
    return (
        _whole("date_key", "yyyyMMdd", 8),
        DateField(name="full_date", type=DataType(kind=Kind.DATE)),
        _whole("day_of_week", "@day_of_week"),
        _whole("day_of_month", "d"),
        _whole("day_of_year", "D"),
        _whole("week_of_year", "w"),
        _whole("month", "M"),
        DateField(name="month_name", type=DataType(kind=Kind.STRING, length=20), mask="MMMM"),
        _whole("quarter", "Q"),
        _whole("year", "yyyy"),
        DateField(name="is_weekend", type=DataType(kind=Kind.BOOLEAN)),
    )


class Calendar(Value):
    """One generated row for each day."""

    form = Form(usual={"fields": (lambda _: usual_fields(), "eleven usual ones")})

    start: date = date(2000, 1, 1)
    """The first day."""
    end: date = date(2030, 12, 31)
    """The last day."""
    reference: date | None = None
    """The day that masks such as `@rel_month` count from. Default: the day of the load date."""
    day_offset: int = 0
    """The days that are added to a day to give its fiscal day."""
    week_offset: int = 0
    """The weeks that are added to a day to give its fiscal day."""
    month_offset: int = 0
    """The months that are added to a day to give its fiscal day."""
    fields: tuple[DateField, ...]
    """The values that each day gets."""
    more_years: Annotated[Late, AddedLater()] = ""
    """A query on the target whose first column names years. Each load adds their days too."""


class CalendarRows(GeneratedSource):
    calendar: Calendar
    now: datetime
    more_years: Annotated[QuerySource | None, AddedLater()] = None

    def parts(self) -> tuple[Source, ...]:
        return (self.more_years,) if self.more_years else ()

    def column_types(self) -> dict[str, SqlType]:
        self.validate_calendar()
        return {
            field.name: FLOAT if field.type.kind is Kind.NUMBER else field.type.stored()
            for field in self.calendar.fields
        }

    def column_values(self, given: Collection[Any]) -> dict[str, list[Any]]:
        """`given` are the further years. The first and the last that a date can have stand for
        "always" and "never", and lack the days around them that some fields need."""
        try:
            years = {float(value) for value in given if value is not None}
        except (TypeError, ValueError):
            problem = "more_years of the date generator gives a value that is no number"
            raise VaultflowError(problem, "Select EXTRACT(YEAR FROM ...) first.") from None
        whole = (int(year) for year in years if MINYEAR < year < MAXYEAR)
        spans = [(date(year, 1, 1), date(year, 12, 31)) for year in whole]
        numbers: set[int] = set()
        for first, last in (*spans, (self.calendar.start, self.calendar.end)):
            numbers.update(range(first.toordinal(), last.toordinal() + 1))
            if len(numbers) > MAX_DAYS:
                problem = f"with its more_years, the date generator has over {MAX_DAYS:,} days"
                raise VaultflowError(problem, "Leave the stray years out of that query.")
        days = list(map(date.fromordinal, sorted(numbers)))
        return {field.name: self._values(field, days) for field in self.calendar.fields}

    def validate_calendar(self) -> None:
        """Raise for a range or a field that cannot be generated."""
        start, end = self.calendar.start, self.calendar.end
        if not self.calendar.fields:
            raise VaultflowError("the date generator has no fields", "Add one.")
        if start > end:
            problem = f"the date generator starts on {start}, after its end on {end}"
            raise VaultflowError(problem, "Correct its start or end.")
        if (end - start).days >= MAX_DAYS:
            problem = f"the date generator spans more than {MAX_DAYS:,} days"
            raise VaultflowError(problem, "Narrow its start and end.")
        for field in self.calendar.fields:
            self._values(field, [start, end])

    def _values(self, field: DateField, days: list[date]) -> list[Any]:
        try:
            rule, typed = self._rule(field), _typed(field.type.kind)
            return [typed(rule(day)) for day in days]
        except VaultflowError as failure:
            problem = f"field '{field.name}' of the date generator {failure.problem}"
            raise VaultflowError(problem, failure.remedy) from None
        except (ValueError, TypeError, OverflowError) as failure:
            raise VaultflowError(
                f"field '{field.name}' of the date generator cannot make a {field.type} "
                f"of the mask '{field.mask}': {failure}",
                "Correct its type or mask, or the generator's offsets.",
            ) from None

    def _rule(self, field: DateField) -> Rule:
        mask, kind = field.mask, field.type.kind
        if field.is_now:
            return lambda day: self.now
        if mask.startswith("@") or (not mask and kind is Kind.BOOLEAN):
            named = self._named_rules()
            if rule := named.get(mask.lower() or "@is_weekend"):
                return rule
            raise VaultflowError(f"has the unknown mask '{mask}'", choices(mask, named, "masks"))
        if kind in (Kind.DATE, Kind.TIMESTAMP):
            return lambda day: datetime.combine(day, time())
        if mask.lower() == "yyyymmdd" and kind is Kind.INTEGER:
            return lambda day: day.year * 10_000 + day.month * 100 + day.day
        if not mask:
            raise VaultflowError("has no mask", "Give it a mask, such as yyyy-MM-dd.")
        locale = _locale(field.locale)
        parts = [_pattern_part(found, locale) for found in _PATTERN_PART.finditer(mask)]
        return lambda day: "".join(part(day) for part in parts)

    def _named_rules(self) -> dict[str, Rule]:
        today, fiscal = self.calendar.reference or self.now.date(), self._fiscal
        year_ago = _plus_months(today, -12)
        rules: dict[str, Rule] = {
            "@is_weekend": lambda day: day.isoweekday() > 5,
            "@day_of_week": date.isoweekday,
            "@fiscal_year": lambda day: fiscal(day).year,
            "@fiscal_quarter": lambda day: _quarter(fiscal(day)),
            "@fiscal_month": lambda day: fiscal(day).month,
            "@fiscal_week": lambda day: fiscal(day).isocalendar().week,
            "@fiscal_day_of_year": lambda day: _day_of_year(fiscal(day)),
            "@ytd": lambda day: day.year == today.year and day <= today,
            "@ytg": lambda day: day.year == today.year and day > today,
            "@rolling12": lambda day: year_ago <= day <= today,
        }
        for unit in _PERIODS:
            rules |= _relative_rules(unit, today)
        return rules

    def _fiscal(self, day: date) -> date:
        calendar = self.calendar
        shifted = day + timedelta(days=calendar.day_offset, weeks=calendar.week_offset)
        return _plus_months(shifted, calendar.month_offset)


def _relative_rules(unit: str, today: date) -> dict[str, Rule]:
    def distance(day: date) -> int:
        return _PERIODS[unit](day) - _PERIODS[unit](today)

    def label(day: date) -> str:
        return unit[0].upper() + (f"{distance(day):+}" if distance(day) else "")

    return {f"@rel_{unit}": distance, f"@rel_label_{unit}": label}


def _typed(kind: Kind | None) -> Callable[[Any], Any]:
    match kind:
        case Kind.INTEGER:
            return int
        case Kind.NUMBER:
            return float
        case Kind.BOOLEAN:
            return lambda value: str(value).lower() in ("y", "yes", "true", "1")
        case Kind.DATE | Kind.TIMESTAMP:
            return lambda value: datetime.fromisoformat(str(value))
        case _:
            return lambda value: "NY"[value] if isinstance(value, bool) else str(value)


def _locale(name: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        problem = f"has the unknown locale '{name}'"
        raise VaultflowError(problem, "Write it as in en_US or de-DE.") from None


def _pattern_part(found: re.Match[str], locale: "Locale") -> Callable[[date], str]:
    """One run of a letter, or one piece of text, of a Java date pattern."""
    text, quoted, letter = found[0], found[1], found[2]
    if text == "'":
        raise VaultflowError("has a mask with an unclosed quote", "Close it.")
    if not letter:
        literal = text if quoted is None else quoted.replace("''", "'") or "'"
        return lambda day: literal
    size = len(text)
    first, least = locale.first_week_day, locale.min_week_days
    numbers: dict[str, Callable[[date], int]] = {
        "y": lambda day: day.year,
        "Y": lambda day: _week_anchor(day, first, least).year,
        "M": lambda day: day.month,
        "d": lambda day: day.day,
        "D": _day_of_year,
        "Q": _quarter,
        "E": date.weekday,
        "e": lambda day: (day.weekday() - first) % 7 + 1,
        "w": lambda day: (_day_of_year(_week_anchor(day, first, least)) - 1) // 7 + 1,
    }
    if letter not in numbers or size > 5:
        remedy = f"Use the letters {' '.join(numbers)}, and put text between single quotes."
        raise VaultflowError(f"has '{text}' in its mask, which is not supported", remedy)
    number = numbers[letter]
    if letter == "E" or (letter in "MQe" and size >= 3):
        names = {"M": locale.months, "Q": locale.quarters}.get(letter, locale.days)
        named, index = names["format"][_WIDTHS[max(size, 3)]], numbers[letter.replace("e", "E")]
        return lambda day: str(named[index(day)])
    if letter in "yY" and size == 2:
        return lambda day: f"{number(day) % 100:02}"
    return lambda day: f"{number(day):0{size}}"


def _week_anchor(day: date, first_weekday: int, least_days: int) -> date:
    """The day of this week that decides its year: week 1 has `least_days` in the new year."""
    return day + timedelta(7 - least_days - (day.weekday() - first_weekday) % 7)


def _quarter(day: date) -> int:
    return (day.month + 2) // 3


def _day_of_year(day: date) -> int:
    return day.timetuple().tm_yday


def _plus_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
