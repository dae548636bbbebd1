"""A Url reads what SQLAlchemy writes, and refuses a password that it might cut in two."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import URL, make_url

from vaultflow.core.engines.url import Url

texts = st.text(":/@?&=[]#%+ üa1", min_size=1, max_size=6)


@settings(max_examples=200)
@given(texts, texts, st.sampled_from(["host", "::1"]), st.sampled_from([None, 5432]), texts, texts)
def test_it_reads_what_sqlalchemy_writes(username, password, host, port, database, option):
    url = URL.create("oracle+cx_oracle", username, password, host, port, database, {"o": option})
    parsed = Url.parse(url.render_as_string(hide_password=False))
    assert (parsed, parsed.backend) == (Url.from_sqlalchemy(url), "oracle")
    assert parsed.for_sqlalchemy() == url


@pytest.mark.parametrize(
    "text",
    [
        "duckdb:////absolute/a@b#c.duckdb?memory_limit=2GB",
        "duckdb:///:memory:",
        "sqlite://",
        "postgresql://me@cloud:secret@host/db",
        "postgresql://me:secret@/db?host=a&host=b&blank=",
    ],
)
def test_usual_urls_mean_what_they_mean_to_sqlalchemy(text):
    assert Url.parse(text) == Url.from_sqlalchemy(make_url(text))


@pytest.mark.parametrize("password", ["a@b", "12/34", "12?34", "1/2?3", "a@b/c"])
def test_a_password_with_a_bare_separator_is_refused(password):
    with pytest.raises(ValueError, match="not a URL"):
        Url.parse(f"postgresql://me:{password}@host/db")


def test_it_does_not_show_its_secrets():
    assert "hunter2" not in repr(Url.parse("postgresql://me:hunter2@host/db?password=hunter2"))
