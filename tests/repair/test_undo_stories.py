"""Drawn loads, failures, kills and undos: after each undo, every table equals its earlier copy."""

import os
import random

import pytest

from support.every_kind import FAILING, GROUP, EveryKind
from support.interrupted import PROCESSES, load_and_die
from support.repairs import undo, undo_and_die

pytestmark = [pytest.mark.skipping, pytest.mark.slow]

STORIES = int(os.environ.get("VAULTFLOW_TEST_STORIES", "1"))
KILLED_AT = ["sat_person", "lnk_made", "history", "dim_person", "fact_grown"]


class Story:
    def __init__(self, warehouse, seed):
        self.project, self.warehouse = EveryKind(warehouse, seed), warehouse
        self.random, self.earlier = random.Random(seed), []
        self.can_be_killed = warehouse.engine in ("duckdb", "postgresql")

    def _night(self):
        self.project.deliver()
        self.earlier.append(self.project.contents())

    def _in_a_process(self, function, *arguments):
        own = self.warehouse
        own.close()
        process = PROCESSES.Process(target=function, args=(own.folder, own.urls, *arguments))
        process.start()
        process.join()
        return process.exitcode

    def load(self):
        self._night()
        self.project.load()

    def fail(self):
        self._night()
        self.project.load(failing=self.random.choice(sorted(FAILING)))

    def kill_load(self):
        if not self.can_be_killed:
            self.fail()
            return
        self._night()
        table = self.random.choice(KILLED_AT)
        assert self._in_a_process(load_and_die, GROUP, self.project.load_date, table) == -9

    def undo(self, *, is_done=False):
        if self.earlier:
            if not is_done:
                undo(self.warehouse)
            assert self.project.contents() == self.earlier.pop()

    def kill_undo(self):
        code = -9
        if self.earlier and self.can_be_killed:
            code = self._in_a_process(undo_and_die, self.random.randint(60, 400))
        assert code in (0, -9)
        self.undo(is_done=code == 0)


@pytest.mark.parametrize("number", range(STORIES))
def test_every_table_equals_its_earlier_copy(warehouse, number):
    story = Story(warehouse, f"{warehouse.engine} {number}")
    steps = [story.load, story.fail, story.kill_load, story.undo, story.kill_undo]
    if warehouse.engine == "trino":  # Each of its loads takes minutes.
        steps = [story.fail]
    story.random.shuffle(steps)
    for step in (story.load, story.load, *steps):
        step()
    while story.earlier:
        story.kill_undo()
