"""Exit codes, and the error that tells a wrong call from a failed run."""

from collections.abc import Iterator
from contextlib import contextmanager

from vaultflow.core.model.base import Finding, VaultflowError

FAILED = 1
WRONG_CALL = 2
DDL_PENDING = 3
INTERRUPTED = 130


class WrongCall(VaultflowError):
    """The command line is malformed, or names something that is not there."""


def is_about_the_call(finding: Finding) -> bool:
    """An error that points at none of the project's files is about the command line."""
    return not (finding.at and finding.at.file.exists())


@contextmanager
def blaming_the_call() -> Iterator[None]:
    try:
        yield
    except VaultflowError as failure:
        if not is_about_the_call(failure.finding):
            raise
        raise WrongCall(failure.problem, failure.remedy, failure.at) from None
