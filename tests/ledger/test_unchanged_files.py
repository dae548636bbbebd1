"""Files that a feed's tables have loaded are not parsed again, until a table needs their rows."""

import json
import os

import pytest

from support.club import ran
from support.small_vault import MODEL, TABLES, small_vault, values
from support.warehouse import day
from vaultflow.core.feeds.csv_files import CsvReader
from vaultflow.core.run.entries import Entry

pytestmark = pytest.mark.skipping

FOLDER = {"kind": "csv", "folder": "in"}


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files whose rows were read since the last call."""
    names, read_file = [], CsvReader.read_file

    def noting(reader, file, columns):
        names.append(file.name)
        return read_file(reader, file, columns)

    monkeypatch.setattr(CsvReader, "read_file", noting)
    return lambda: [names.pop(0) for _ in list(names)]


def loaded(warehouse, parsed):
    small_vault(warehouse, FOLDER)
    file = warehouse.write("in/2024-01.csv", "id,v\n1,a\n2,b\n")
    warehouse.update(MODEL, day(1))
    assert parsed() == ["2024-01.csv"]
    return file


def test_only_other_bytes_are_parsed(warehouse, parsed):
    file = loaded(warehouse, parsed)
    file.write_bytes(file.read_bytes())
    file = file.rename(file.with_name("2024-02.csv"))
    for number in (2, 3):
        assert (ran(warehouse.update(MODEL, day(number))), parsed()) == (set(), [])

    before = file.stat()
    file.write_text("id,v\n1,c\n2,b\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    warehouse.update(MODEL, day(4))
    assert (values(warehouse), parsed()) == (["a", "c", "b"], ["2024-02.csv"])


def test_the_order_of_the_files_counts(duck, parsed):
    first = loaded(duck, parsed)
    duck.write("in/2024-02.csv", "id,v\n1,c\n")
    for number in (2, 3):
        duck.update(MODEL, day(number), {"max_reject_share": 1})
        first = first.rename(first.with_name(f"2024-0{number + 1}.csv"))
    assert values(duck) == ["a", "c", "a", "b"]


def test_a_table_that_has_to_load_has_them_parsed_once(warehouse, parsed):
    loaded(warehouse, parsed)
    warehouse.execute("DELETE FROM sat_t WHERE v = 'a'", "DELETE FROM hub_t WHERE id = 1")
    assert ran(warehouse.update(MODEL, day(2))) == {"hub_t", "sat_t"}
    assert (values(warehouse), parsed()) == (["a", "b"], ["2024-01.csv"])
    assert warehouse.tables() == {"hub_t", "sat_t", "vaultflow_rejects"}


def test_a_later_model_reads_the_files_that_an_earlier_one_was_skipped_for(duck, parsed):
    loaded(duck, parsed)
    hub, satellite = TABLES.splitlines()[1:]
    linked = f"  hub_t: {{kind: linked, target: hub_t, model: {MODEL}}}"
    duck.write(MODEL, f"tables:\n{hub}")
    duck.update(MODEL, day(2))
    duck.execute("DROP TABLE sat_t")
    duck.write("w.dv.yaml", f"tables:\n{linked}\n{satellite}")
    duck.options(groups={"both": "*.dv.yaml"})
    assert (ran(duck.update("both", day(3))), values(duck)) == ({"sat_t"}, ["a", "b"])


def test_files_that_change_after_a_table_was_skipped_fail_the_others(duck, parsed, monkeypatch):
    file, committed = loaded(duck, parsed), Entry.committed
    duck.execute("DELETE FROM sat_t WHERE v = 'a'")
    with monkeypatch.context() as patched:
        delivery = "id,v\n1,a\n2,b\n3,c\n"
        patched.setattr(Entry, "committed", lambda e: (committed(e), file.write_text(delivery)))
        duck.refused(MODEL, day(2), match="files of feed 't' have changed during the run")
    duck.update(MODEL, day(3))
    assert values(duck) == ["a", "b", "c"]


def test_a_file_that_is_written_while_it_is_read_vouches_for_nothing(duck, parsed, monkeypatch):
    file, read_file, whole = loaded(duck, parsed), CsvReader.read_file, "id,v\n1,a\n2,c\n"

    def while_half_written(*arguments):
        file.write_text("id,v\n1,a\n")
        yield from read_file(*arguments)
        file.write_text(whole)

    file.write_text(whole)
    with monkeypatch.context() as patched:
        patched.setattr(CsvReader, "read_file", while_half_written)
        duck.update(MODEL, day(2))
    duck.update(MODEL, day(3))
    assert values(duck) == ["a", "b", "c"]


def test_a_feed_that_reads_the_same_file_otherwise_is_parsed(duck, parsed):
    loaded(duck, parsed)
    fields = {"id": "integer", "v": {"type": "string", "source_name": "id"}}
    duck.write("feeds/t.yaml", json.dumps({"source": FOLDER, "fields": fields}))
    duck.update(MODEL, day(2))
    assert values(duck) == ["a", "1", "b", "2"]
