"""A raw vault whose tables the tests fill themselves, as another loader would."""

from contextlib import contextmanager

import pytest

from support.business import Vault
from vaultflow.core.compile.business import key_ranges
from vaultflow.core.run import load


@pytest.fixture
def vault(warehouse):
    return Vault(warehouse)


@pytest.fixture
def duck_vault(duck):
    return Vault(duck)


@pytest.fixture
def in_key_ranges(monkeypatch):
    """Inside it, every table counts as large."""

    @contextmanager
    def large():
        with monkeypatch.context() as patch:
            patch.setattr(key_ranges, "LARGE_BYTES", 0)
            yield

    return large


@pytest.fixture
def scratch_rows(monkeypatch):
    """From its call on, a list gets the size of a scratch table at the end of each load."""

    def watch(name):
        run_statements, sizes = load.run_statements, []

        def watching(statements, session, *more):
            result = run_statements(statements, session, *more)
            counting = f"SELECT COUNT(*) FROM {session.lender.dialect.quote(name)}"
            sizes.append(session.query(counting).values[0][0])
            return result

        monkeypatch.setattr(load, "run_statements", watching)
        return sizes

    return watch
