"""What counts as a secret, and keeping secrets out of text."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, quote_plus, unquote

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.project.connections import URL_PASSWORD, passwords_in

MASK = "********"

# How the name of a secret variable ends. PWD alone is the shell's current folder.
_ENDING = r"secret|passw(?:or)?d|passphrase|_pwd|(?:access|secret|api|private)_?key|token"
SECRET_NAME = re.compile(rf"(?:{_ENDING})$", re.IGNORECASE)
_ASSIGNED = re.compile(rf"((?:{_ENDING})\s*[:=]).+", re.IGNORECASE | re.DOTALL)


def without_passwords(text: str) -> str:
    """For quoting a file that could not be read, whose secrets are known only by their look."""
    text = URL_PASSWORD.sub(lambda found: (found[1] or found[3]) + MASK, text)
    return _ASSIGNED.sub(rf"\1{MASK}", text)


class Secrets:
    def __init__(self) -> None:
        self._spellings: set[str] = set()

    def add(self, secret: str | None) -> None:
        if not (secret and secret.strip()):
            return
        in_urls = quote(secret, safe=""), quote_plus(secret), quote(secret)
        in_sql = secret.replace("'", "''")
        escaped = in_sql.replace("\\", "\\\\"), repr(secret)[1:-1]
        self._spellings.update((secret, secret.strip(), *in_urls, in_sql, *escaped))

    def add_variable(self, name: str, value: str) -> None:
        """All of the value if it is named like a secret, and the password of a URL in it."""
        if SECRET_NAME.search(name):
            self.add(value)
        self.add_passwords_in(value)

    def add_passwords_in(self, url: str) -> None:
        for password in passwords_in(url):
            self.add(password)
            self.add(unquote(password))

    def mask(self, text: str) -> str:
        for secret in sorted(self._spellings, key=len, reverse=True):
            if secret in text:
                # A very short one would otherwise blot out parts of ordinary words.
                edge = (r"(?<!\w)", r"(?!\w)") if len(secret) < 6 else ("", "")
                text = re.sub(f"{edge[0]}{re.escape(secret)}{edge[1]}", MASK, text)
        return text

    @contextmanager
    def kept_out_of(self, log: logging.Logger) -> Iterator[None]:
        """Mask each line of the log, and the error that ends the block."""

        def mask_line(record: logging.LogRecord) -> bool:
            record.msg, record.args = self.mask(record.getMessage()), None
            return True

        log.addFilter(mask_line)
        try:
            yield
        except VaultflowError as failure:
            failure.problem, failure.remedy = self.mask(failure.problem), self.mask(failure.remedy)
            failure.args = tuple(self.mask(a) if isinstance(a, str) else a for a in failure.args)
            raise
        finally:
            log.removeFilter(mask_line)
