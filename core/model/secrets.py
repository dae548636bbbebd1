"""Keeping known secrets out of text."""

import re
from urllib.parse import quote, quote_plus

MASK = "********"


class Secrets:
    def __init__(self) -> None:
        self._spellings: frozenset[str] = frozenset()

    def add(self, secret: str | None) -> None:
        if secret and secret.strip():
            self._spellings |= {secret, quote(secret, safe=""), quote_plus(secret), quote(secret)}

    def mask(self, text: str) -> str:
        for secret in sorted(self._spellings, key=len, reverse=True):
            if secret in text:
                # A very short one would otherwise blot out parts of ordinary words.
                edge = (r"(?<!\w)", r"(?!\w)") if len(secret) < 6 else ("", "")
                text = re.sub(f"{edge[0]}{re.escape(secret)}{edge[1]}", MASK, text)
        return text
