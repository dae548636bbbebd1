"""Names for feeds and fields, and what a column's name hints at."""

import re
from collections.abc import Iterable

from vaultflow.core.sql import names
from vaultflow.core.sql.plain_names import plain

KEY_WORDS = ("id", "code", "key", "no", "nr", "num", "number", "uuid", "guid", "ref", "sku")
# Alone, any other key word is the key of whatever feed has it. A `sku` is always a product's.
OWN_KEYS = tuple(word for word in KEY_WORDS if word != "sku")
_CODE = re.compile(
    rf"(^|_)({'|'.join(KEY_WORDS)}|zip|postcode|zipcode|plz|phone|mobile|fax|tel|isbn|ean|iban|version)$"
)
CALENDAR = ("year", "quarter", "month", "week", "day", "hour", "minute")
# What a row of a calendar is.
CALENDARS = ("calendar", "date", "day")
_POSITIONS = ("line", "seq", "sequence", "pos", "position")
_POSITION = re.compile(rf"(^|_)({'|'.join(_POSITIONS)})(_?(no|nr|num|number))?$")
# Says where a table stands in a pipeline, and not what it holds.
_LAYER = re.compile(r"^(raw|src|stg|staging|tbl|dim|fact|fct)_(?=[^\W\d])")
# Ends the name of a feed that describes things, as in `customer_details` or `customers_export`.
_DESCRIPTION = re.compile(
    r"((^|_)(detail|profile|info|attribute|setting|master|export|extract|snapshot|dump|delta))+$"
)
# Words that people use for one another.
_SYNONYMS = (
    {"customer", "client", "user", "buyer", "member"},
    {"employee", "staff", "rep", "agent", "salesperson", "manager", "clerk"},
    {"product", "article", "item"},
    {"supplier", "vendor"},
)
_JOINED_KEY = re.compile(rf"(?<!pa)({'|'.join(KEY_WORDS)})$")
_STATE_TIME = re.compile("updat|modif|chang|snapshot|export|extract|as_of|(^|_)last_")


class Names(names.Names):
    """Hands out plain ones."""

    def new(self, *wishes: str) -> str:
        return super().new(*map(plain, wishes))


def quoted(columns: Iterable[str]) -> str:
    """As a list in SQL. Plain names need no escaping."""
    return ", ".join(f'"{name}"' for name in columns)


def entities(feeds: list[str], columns: Iterable[str]) -> dict[str, str]:
    """What a row of each feed is: an `order` in `orders`, `raw_orders` or `shop_orders_export`."""
    words = [_LAYER.sub("", feed).split("_") for feed in feeds]
    short = words
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        while min(map(len, short), default=0) > 1 and len({own[end] for own in short}) == 1:
            short = [own[rest] for own in short]
    whole, bare = ([singular("_".join(own)) for own in every] for every in (words, short))
    # Words that all feeds share are dropped only if the columns do without them too.
    stems = {stem(column) for column in columns if is_code(column)} - set(_POSITIONS)
    is_affix = len(stems.intersection(bare)) > len(stems.intersection(whole))
    return dict(zip(feeds, bare if is_affix else whole, strict=True))


def singular(name: str) -> str:
    if name.endswith(("species", "series", "news")):
        return name
    rules = (r"(?<=[^aeiov])ies$", "y"), (r"(ss|x|ch|sh|tus)es$", r"\1"), (r"(?<=\w[^siu_])s$", "")
    return next((re.sub(end, new, name) for end, new in rules if re.search(end, name)), name)


def is_code(name: str) -> bool:
    """Its values may look like numbers today, and have a leading zero tomorrow."""
    return _CODE.search(name) is not None


def is_id(name: str) -> bool:
    """As `id` and `order_no` are, and `zip` is not."""
    return name.rpartition("_")[2] in KEY_WORDS


def is_key_of(name: str, entity: str) -> bool:
    """As `order_line_id` and `orderlineid` are of an `order_line`."""
    return any(name.replace("_", "") == entity.replace("_", "") + word for word in KEY_WORDS)


def may_be_id(name: str) -> bool:
    """As `empno` and `custid` may, and `paid` may not."""
    return is_code(name) or _JOINED_KEY.search(name) is not None


def are_synonyms(word: str, other: str) -> bool:
    return any({word, other} <= words for words in _SYNONYMS)


def is_often_referred_to(word: str) -> bool:
    """As customers and products are, whether or not a feed lists them."""
    return any(word in words for words in _SYNONYMS)


def is_description(entity: str) -> bool:
    return _DESCRIPTION.search(entity) is not None


def is_id_of(name: str, entity: str) -> bool:
    """As `cust_no` and `clientid` are of a `customer` or a `customer_detail`."""
    word = "product" if name == "sku" else _JOINED_KEY.sub("", name).rstrip("_")
    thing = singular(_DESCRIPTION.sub("", entity))
    is_short = len(word) in (3, 4) and thing.startswith(word) and not is_often_referred_to(word)
    is_word = word == thing or are_synonyms(word, thing) or (is_short and "_" not in thing)
    return word not in ("", name) and is_word


def dates_a_state(name: str) -> bool:
    """As `updated_at` and `last_login` do. Other times may date an event."""
    return _STATE_TIME.search(name) is not None


def is_position(name: str) -> bool:
    """A row's place under its parent, which is a part of a key but no key."""
    return _POSITION.search(name) is not None


def stem(name: str) -> str:
    """`customer` for `customer_id`."""
    return re.sub(rf"_?({'|'.join(KEY_WORDS)})$", "", name) if is_code(name) else name
