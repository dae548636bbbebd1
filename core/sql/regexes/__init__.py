"""Regular expressions that mean the same on every engine.

A user's text is read into a tree of code points, and each engine's text is written from that. So
no engine's idea of a digit, a line or a capital letter has any part in the answer.
"""

from vaultflow.core.sql.regexes.nodes import Regex
from vaultflow.core.sql.regexes.reading import parse_regex
from vaultflow.core.sql.regexes.writing import Flavour

__all__ = ["Flavour", "Regex", "parse_regex"]
