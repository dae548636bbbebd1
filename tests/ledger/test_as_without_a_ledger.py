"""Whatever happens to a warehouse, its ledger only saves work: the rows are those without one."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support import club
from support.club import GROUP, TABLES, contents, deliver_members, lose_ledger, open_club
from support.interrupted import PROCESSES, load_and_die
from support.warehouse import day

pytestmark = pytest.mark.skipping

EDITS = [
    ["UPDATE sat_member SET town = 'Edited' WHERE town = 'Ghent'"],
    ["DELETE FROM sat_visit WHERE minutes = 30"],
    ["UPDATE member_history SET town = 'Edited' WHERE member = 1"],
    ["DELETE FROM member_history"],
    ["UPDATE visits_now SET minutes = 0"],
    ["DELETE FROM fact_visit WHERE visit = 10"],
    ["DELETE FROM member_history", "INSERT INTO member_history SELECT * FROM first_history"],
    ["DELETE FROM sat_member", "INSERT INTO sat_member SELECT * FROM first_members"],
]
ADDED = {
    "dv": "  sat_plan: {kind: satellite, parent: hub_member, feed: members, attributes: [plan]}\n",
    "bv": "  pit_member: {kind: pit, hub: hub_member, inputs: sat_member, end: 2024-01-20}\n",
}

MEMBERS = st.dictionaries(st.integers(1, 4), st.sampled_from(["Ghent", "Liège"]), min_size=1)
VISITS = st.dictionaries(
    st.integers(10, 12), st.tuples(st.integers(1, 4), st.sampled_from([30, 45])), min_size=1
)
NAMES = st.sampled_from(sorted(TABLES))
EVENTS = st.one_of(
    st.tuples(st.just("members"), MEMBERS),
    st.tuples(st.just("visits"), VISITS),
    st.tuples(st.just("edit"), st.sampled_from(EDITS)),
    st.tuples(st.just("add"), st.sampled_from(sorted(ADDED))),
    st.tuples(st.just("select"), st.sets(NAMES, min_size=1, max_size=4).map(sorted)),
    st.tuples(st.just("kill"), NAMES),
    st.tuples(st.sampled_from(["fail", "load"]), st.none()),
)
ONE_OF_EACH = [
    ("members", {1: "Liège", 3: "Ghent"}),
    ("select", ["hub_member", "sat_member"]),
    ("members", {1: "Ghent", 2: "Ghent"}),
    ("kill", "member_history"),
    ("add", "bv"),
    ("load", None),
    ("edit", EDITS[2]),
    ("fail", None),
    ("visits", {12: (3, 45)}),
]


class Story:
    """The events one after another, each on a day of its own."""

    def __init__(self, warehouse, has_ledger):
        warehouse.reset()
        self.warehouse, self.has_ledger = open_club(warehouse), has_ledger
        self.days, self.after_full_runs = iter(range(1, 32)), []
        self.load()
        warehouse.execute(
            "CREATE TABLE first_history AS SELECT * FROM member_history",
            "CREATE TABLE first_members AS SELECT * FROM sat_member",
        )

    def _next_run(self):
        if not self.has_ledger:
            lose_ledger(self.warehouse)
        return day(next(self.days))

    def load(self, _=None):
        self.warehouse.update(GROUP, self._next_run())
        self.after_full_runs.append(contents(self.warehouse))

    def select(self, names):
        self.warehouse.update(GROUP, self._next_run(), selected_table_names=names)

    def fail(self, _):
        """Two rows for one visit stop its satellite, after other tables have loaded."""
        self.warehouse.execute("INSERT INTO visits VALUES (19, 1, 1), (19, 1, 2)")
        self.warehouse.refused(GROUP, self._next_run(), match="sat_visit")
        self.warehouse.execute("DELETE FROM visits WHERE visit = 19")

    def kill(self, table):
        own = self.warehouse
        arguments = own.folder, own.urls, GROUP, self._next_run(), table
        own.close()
        process = PROCESSES.Process(target=load_and_die, args=arguments)
        process.start()
        process.join()
        assert process.exitcode == -9

    def members(self, towns):
        deliver_members(self.warehouse, towns)

    def visits(self, visits):
        self.warehouse.fill("visits", [(visit, *values) for visit, values in visits.items()])

    def edit(self, statements):
        self.warehouse.execute(*statements)

    def add(self, layer):
        usual = {"dv": club.VAULT, "bv": club.BUSINESS}[layer]
        self.warehouse.write(f"models/club.{layer}.yaml", usual + ADDED[layer])


def rows_after_each_full_run(warehouse, events, has_ledger):
    story = Story(warehouse, has_ledger)
    for name, argument in [*events, ("load", None)]:
        getattr(story, name)(argument)
    return story.after_full_runs


# An example loads the group about ten times, so there are a tenth as many as usual.
@settings(max_examples=max(1, settings.default.max_examples // 10))
@given(events=st.lists(EVENTS, min_size=4, max_size=10))
@example(events=ONE_OF_EACH)
def test_every_table_equals_that_of_runs_without_a_ledger(warehouse, events):
    expected = rows_after_each_full_run(warehouse, events, has_ledger=False)
    assert rows_after_each_full_run(warehouse, events, has_ledger=True) == expected
