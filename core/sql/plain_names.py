"""Names that any engine takes without quotes."""

import re
import unicodedata

from vaultflow.core.sql.tables import shortened

# Leaves room, within PostgreSQL's 63 bytes, for the prefixes and suffixes of derived names.
_LENGTH = 44


def plain(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", unicodedata.normalize("NFKC", text))
    kept = "".join(letter if _is_of_a_word(letter) else "_" for letter in spaced.lower())
    name = re.sub(r"_+", "_", kept).strip("_") or "unnamed"
    return shortened(f"n_{name}" if name[0].isdigit() else name, _LENGTH)


def _is_of_a_word(letter: str) -> bool:
    """To Unicode, the vowel signs of Hindi and Thai are marks, and no letters."""
    return letter.isalnum() or unicodedata.category(letter) in ("Mn", "Mc")
