"""What the names in a vault say. Publishing reads no rows, so names and types are all it has."""

import re

from vaultflow.core.model.project.secrets import SECRET_NAME
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault.tables import Attribute


def _words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LINES = _words_of("line lineitem detail position")
_EVENTS = _LINES | _words_of("""
    order invoice sale purchase payment refund return transaction transfer shipment delivery rental
    loan booking reservation trip ride flight visit call claim ticket receipt bill charge event
    reading measurement observation review rating session appointment encounter trade bid posting
    movement inspection enrolment enrollment donation header
""")
_THINGS = _words_of("""
    customer client person people member user account employee staff supplier vendor partner
    patient student product item article part sku film movie track album book store shop branch
    warehouse site station airport vehicle plane device category department company organisation
    organization address city country region territory course plan
""")
# As a name's last word, they make its number a label.
_LABELS = _words_of("""
    id key no nr num number code cd flag ind active status type kind class category via version
    seq sequence line position rank priority zip zipcode postcode phone fax year yr quarter month
    week weekday day hour minute date lat latitude lon lng long longitude
""")
_CLOCKS = _words_of("dep departure arr arrival sched scheduled start end open close")
_STATES = _words_of("status type kind channel method mode priority currency category flag")
_SECRET_WORDS = _words_of("pwd pw secret credential credentials")
_SECRET_ENDINGS = _words_of("pin cvv cvc ssn otp salt iban")
# In a name without its underscores and its last digits.
_SECRET_PARTS = re.compile(
    r"passw(or)?d|passphrase|apikey|socialsecurity|securityanswer"
    r"|(tokenhash|pincode|creditcard|card(number|num|no))$"
)
_AUDIT = _words_of("update updated modified changed edited etl extracted synced")
_LIFE = _words_of("""
    birth born dob hire hired release released founded signup registered joined since launch valid
    effective
""")
_LATER = _words_of("""
    due required expected estimated promised ship shipped delivery delivered return returned end
    ended close closed paid cancelled canceled expiry expires receipt commit dropoff
""")
_GENERIC_KEYS = _words_of("id key code name no nr number")
_NUMBERS = (Kind.INTEGER, Kind.NUMBER, Kind.DECIMAL)


def _words(name: str) -> list[str]:
    """`orderDate` and `ORDER_DATE` are both `order` and `date`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return re.findall(r"[^\W_]+", spaced.lower()) or [""]


def _ends_in(name: str, nouns: frozenset[str]) -> bool:
    last = _words(name)[-1]
    return last in nouns or last.removesuffix("s") in nouns


def names_line(entity: str) -> bool:
    """An item is a thing, but an order's item is one of its lines."""
    is_item = _ends_in(entity, _words_of("item")) and not _EVENTS.isdisjoint(_words(entity))
    return is_item or _ends_in(entity, _LINES)


def names_event(entity: str) -> bool:
    return names_line(entity) or _ends_in(entity, _EVENTS)


def names_thing(entity: str) -> bool:
    return _ends_in(entity, _THINGS) and not names_event(entity)


def is_generic_key(name: str) -> bool:
    """An attribute called `code` need not hold the hub key called `code`."""
    return name.lower() in _GENERIC_KEYS


def is_secret(name: str) -> bool:
    words = _words(name.rstrip("0123456789_"))
    is_named = SECRET_NAME.search("_".join(words)) or _SECRET_PARTS.search("".join(words))
    return bool(is_named) or words[-1] in _SECRET_ENDINGS or not _SECRET_WORDS.isdisjoint(words)


def is_amount(attribute: Attribute) -> bool:
    words = _words(attribute.name)
    is_label = words[-1] in _LABELS or words[0] in ("is", "has", "year")
    # PostgreSQL folds `CustomerID` to `customerid`.
    is_key = re.search(r"(?<!pa)(?<!val)(?<!liqu)(?<=....)id$", words[-1])
    # `dep_time` is 517 for 05:17, and `air_time` is a duration.
    is_clock = words[-1] == "time" and not _CLOCKS.isdisjoint(words)
    is_rate = "per" in words[:-1]
    return attribute.type.kind in _NUMBERS and (is_rate or not (is_label or is_key or is_clock))


def is_state(attribute: Attribute) -> bool:
    """One of a few values that analysts filter by, such as an order's status."""
    is_named_so = _words(attribute.name)[-1] in _STATES or attribute.name.lower() == "state"
    return attribute.type.kind is Kind.BOOLEAN or is_named_so


def is_time(attribute: Attribute) -> bool:
    return attribute.type.kind in (Kind.DATE, Kind.TIMESTAMP)


def is_audit_time(name: str) -> bool:
    """When the source last wrote the row, which says nothing of the business."""
    return not _AUDIT.isdisjoint(_words(name))


def is_entry_time(name: str) -> bool:
    """When the row was entered, which is the event's time only if it has no other."""
    return not _words_of("created creation inserted entered").isdisjoint(_words(name))


def is_life_date(name: str) -> bool:
    """A date that a thing has, such as a birthday."""
    return not _LIFE.isdisjoint(_words(name))


def is_later_date(name: str) -> bool:
    """A date that follows the event's own, as shipping follows an order."""
    return not _LATER.isdisjoint(_words(name))


def is_named_after(name: str, entity: str) -> bool:
    return set(_words(entity)) <= set(_words(name))


def prefixed(prefix: str, name: str) -> str:
    """`genre_name` for a genre's `name`, but `genre_id` for its `genre_id`."""
    return name if not prefix or is_named_after(name, prefix) else f"{prefix}_{name}"
