"""A Url means what SQLAlchemy takes the same text for."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sqlalchemy import make_url

from vaultflow.core.engines.url import Url

pieces = st.sampled_from([*":/@?&=[]+ ü", "a", "b", "12", "%40", "%2F", "::1"])


@settings(max_examples=500)
@given(st.lists(pieces, max_size=14).map("".join))
@example("me:p%40ss@[::1]:5432/my%20db?host=a&host=b&sslmode=require&blank=")
@example("//absolute/file.duckdb")
@example("/:memory:")
def test_it_is_read_as_sqlalchemy_reads_it(rest):
    text = f"kind+driver://{rest}"
    try:
        expected = make_url(text)
    except ValueError:
        with pytest.raises(ValueError, match="int"):
            Url.parse(text)
    else:
        url = Url.parse(text)
        assert url == Url.from_sqlalchemy(expected)
        assert (url.for_sqlalchemy(), url.backend) == (expected, "kind")


def test_it_does_not_show_its_secrets():
    assert "hunter2" not in repr(Url.parse("postgresql://me:hunter2@host/db?password=hunter2"))
