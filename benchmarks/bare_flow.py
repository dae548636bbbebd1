"""A Prefect flow that does nothing, in as many tasks as the update of `suites/idle.py` has."""

import gc

if __name__ == "__main__":
    gc.set_threshold(100_000)  # As the command does.

from prefect import flow, task

TASKS = 25


@task
def nothing() -> None:
    pass


@flow
def bare() -> None:
    for _ in range(TASKS):
        nothing.submit().result()


if __name__ == "__main__":
    bare()
    gc.freeze()
