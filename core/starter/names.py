"""Names that any engine takes without quotes, and what a column's name hints at."""

import re
import unicodedata
from collections.abc import Iterable

from vaultflow.core.sql.tables import shortened

# Leaves room, within PostgreSQL's 63 bytes, for the prefixes and suffixes of derived names.
_LENGTH = 44
KEY_WORDS = ("id", "code", "key", "no", "nr", "num", "number", "uuid", "guid", "ref", "sku")
# Alone, any other key word is the key of whatever feed has it. A `sku` is always a product's.
OWN_KEYS = tuple(word for word in KEY_WORDS if word != "sku")
_CODE = re.compile(
    rf"(^|_)({'|'.join(KEY_WORDS)}|zip|postcode|zipcode|plz|phone|mobile|fax|tel|isbn|ean|iban|version)$"
)
CALENDAR = ("year", "quarter", "month", "week", "day", "hour", "minute")
_POSITIONS = ("line", "seq", "sequence", "pos", "position")
_POSITION = re.compile(rf"(^|_)({'|'.join(_POSITIONS)})(_?(no|nr|num|number))?$")
# Says where a table stands in a pipeline, and not what it holds.
_LAYER = re.compile(r"^(raw|src|stg|staging|tbl|dim|fact|fct)_(?=[^\W\d])")


class Names:
    """Hands out names that differ from each other, and from those that were `taken`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def new(self, text: str) -> str:
        name = stem = plain(text)
        number = 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


def plain(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", unicodedata.normalize("NFKC", text))
    kept = "".join(letter if _is_of_a_word(letter) else "_" for letter in spaced.lower())
    name = re.sub(r"_+", "_", kept).strip("_") or "unnamed"
    return shortened(f"n_{name}" if name[0].isdigit() else name, _LENGTH)


def _is_of_a_word(letter: str) -> bool:
    """To Unicode, the vowel signs of Hindi and Thai are marks, and no letters."""
    return letter.isalnum() or unicodedata.category(letter) in ("Mn", "Mc")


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


def is_position(name: str) -> bool:
    """A row's place under its parent, which is a part of a key but no key."""
    return _POSITION.search(name) is not None


def stem(name: str) -> str:
    """`customer` for `customer_id`."""
    return re.sub(rf"_?({'|'.join(KEY_WORDS)})$", "", name) if is_code(name) else name
