"""Names that any engine takes without quotes, and what a column's name hints at."""

import re
import unicodedata
from collections.abc import Iterable

from vaultflow.core.sql.tables import shortened

# Leaves room, within PostgreSQL's 63 bytes, for the prefixes and suffixes of derived names.
_LENGTH = 44
KEY_WORDS = ("id", "code", "key", "no", "nr", "num", "number", "uuid", "guid", "ref", "sku")
_CODE = re.compile(
    rf"(^|_)({'|'.join(KEY_WORDS)}|zip|postcode|zipcode|plz|phone|mobile|fax|tel|isbn|ean|iban|version)$"
)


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
    name = re.sub(r"[\W_]+", "_", spaced.lower()).strip("_") or "unnamed"
    return shortened(f"n_{name}" if name[0].isdigit() else name, _LENGTH)


def singular(name: str) -> str:
    if name.endswith(("species", "series", "news")):
        return name
    rules = (r"(?<=[^aeiov])ies$", "y"), (r"(ss|x|ch|sh|tus)es$", r"\1"), (r"(?<=\w[^siu_])s$", "")
    return next((re.sub(end, new, name) for end, new in rules if re.search(end, name)), name)


def is_code(name: str) -> bool:
    """Its values may look like numbers today, and have a leading zero tomorrow."""
    return _CODE.search(name) is not None


def stem(name: str) -> str:
    """`customer` for `customer_id`."""
    return re.sub(rf"_?({'|'.join(KEY_WORDS)})$", "", name) if is_code(name) else name
