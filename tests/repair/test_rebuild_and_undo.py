"""What a rebuild leaves of undo."""

import pytest

from support.sales_star import AFTER, CORRECTED, STAR, act, night, rebuilt, two_nights
from support.warehouse import day
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.repair.undo.undoing import undo


@pytest.mark.slow
def test_only_the_rebuilt_tables_stand_in_the_way_of_an_undo(duck):
    other = {"kind": "dimension", "source": "SELECT amount FROM sales", "natural_keys": "amount"}
    two_nights(duck, dim_amount=other)
    duck.fill("customers", CORRECTED)
    rebuilt(duck, "dim_customer")
    with pytest.raises(VaultflowError, match="fact_sales") as refusal:
        act(duck, undo, confirm=True)
    assert "dim_amount" not in str(refusal.value)
    night(duck, 12, (1, "11", day(9), 32))
    act(duck, undo, confirm=True)
    assert duck.rows(STAR) == AFTER


@pytest.mark.slow
def test_no_undo_brings_old_keys_back_to_a_fact_that_was_empty(duck):
    two_nights(duck, {}, {"write_mode": "replace", "merge_key": None, "allow_empty": True})
    night(duck, 12)
    duck.fill("customers", CORRECTED)
    rebuilt(duck, "dim_customer")
    with pytest.raises(VaultflowError, match="fact_sales"):
        act(duck, undo, confirm=True)
